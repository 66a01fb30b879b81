//! Blocks, statements and control flow.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Block, Error, Expr, Result, Stmt, spanned::Spanned};

use super::{Output, Translator, line, optional, refuse};

impl Translator {
    pub(super) fn control(&mut self, expr: &Expr) -> Result<Output> {
        let (code, tree) = match expr {
            Expr::Block(syn::ExprBlock { label: None, block, .. }) => return self.block(block),
            Expr::Block(syn::ExprBlock { label: name, block, .. }) => {
                self.jump_target(name.as_ref(), false, |this, label| {
                    let Output { code, tree } = this.block(block)?;
                    Ok::<_, Error>((quote!(#name #code), quote!(Labelled(#label, &#tree))))
                })?
            }
            Expr::Unsafe(syn::ExprUnsafe { unsafe_token, block, .. }) => {
                let Output { code, tree } = self.block(block)?;
                return Ok(Output { code: quote!(#unsafe_token #code), tree });
            }
            Expr::If(branch) => self.branch(branch)?,
            Expr::Let(test) => {
                let Output { code, tree } = self.expr(&test.expr)?;
                let (keyword, pat, pattern) =
                    (test.let_token, &test.pat, self.refutable(&test.pat)?);
                (quote!(#keyword #pat = #code), quote!(Matches(&#pattern, &#tree)))
            }
            Expr::Match(choice) => self.choice(choice)?,
            Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_) => {
                self.scoped(|this| this.repetition(expr))?
            }
            Expr::Break(syn::ExprBreak { break_token, label: name, expr: value, .. }) => {
                let label = self.resolve_jump(name.as_ref(), &expr.to_token_stream())?;
                let Output { code, tree } = self.or_unit(value.as_deref())?;
                // A macro becomes a block, which rustc would warn of straight after a label.
                let code = value.iter().map(|_| quote!((#code)));
                (quote!(#break_token #name #(#code)*), quote!(Break(#label, &#tree)))
            }
            Expr::Continue(jump) => {
                let label = self.resolve_jump(jump.label.as_ref(), &expr.to_token_stream())?;
                (quote!(#jump), quote!(Continue(#label)))
            }
            Expr::Return(syn::ExprReturn { return_token, expr: value, .. }) => {
                let Output { code, tree } = self.or_unit(value.as_deref())?;
                (quote!(#return_token #code), quote!(Return(&#tree)))
            }
            Expr::Async(_) | Expr::Await(_) => return refuse(expr, "`async`"),
            Expr::RawAddr(_) => return refuse(expr, "a raw pointer"),
            _ => return refuse(expr, "this expression"),
        };
        Ok(Output { code, tree: quote!(__granum::Expr::#tree) })
    }

    fn or_unit(&mut self, expr: Option<&Expr>) -> Result<Output> {
        let unit = || Ok(Output { code: quote!(), tree: quote!(__granum::Expr::Tuple(&[])) });
        expr.map_or_else(unit, |expr| self.expr(expr))
    }

    fn block(&mut self, block: &Block) -> Result<Output> {
        self.scoped(|this| {
            let (mut code, mut trees, mut has_value) = (Vec::new(), Vec::new(), false);
            for statement in &block.stmts {
                let (output, semicolon) = match statement {
                    Stmt::Local(local) => (this.declaration(local)?, Some(local.semi_token)),
                    Stmt::Expr(expr, semicolon) => (this.statement(expr)?, *semicolon),
                    Stmt::Macro(call) => (this.macro_call(&call.mac)?, call.semi_token),
                    Stmt::Item(item) => {
                        let advice = "only `const` and `use` items can stand in device code, and \
                                      only in its outermost block";
                        return Err(Error::new_spanned(item, advice));
                    }
                };
                let statement = output.code;
                code.push(quote!(#statement #semicolon));
                trees.push(output.tree);
                has_value = semicolon.is_none();
            }
            Ok(Output {
                code: quote_spanned!(block.span()=> { #(#code)* }),
                tree: quote!(__granum::Expr::Block(&[#(#trees),*], #has_value)),
            })
        })
    }

    fn statement(&mut self, expr: &Expr) -> Result<Output> {
        // An expression's tokens start with its outer attributes.
        let parser = |input: syn::parse::ParseStream| {
            let attributes = syn::Attribute::parse_outer(input)?;
            input.parse::<TokenStream>().map(|_| attributes)
        };
        check_attributes(&syn::parse::Parser::parse2(parser, expr.to_token_stream())?)?;
        self.expr(expr)
    }

    fn declaration(&mut self, local: &syn::Local) -> Result<Output> {
        check_attributes(&local.attrs)?;
        let init = local.init.as_ref();
        let value = init.map(|init| self.expr(&init.expr)).transpose()?;
        let otherwise = init.and_then(|init| init.diverge.as_ref());
        let otherwise = otherwise.map(|(_, block)| self.expr(block)).transpose()?;
        let (keyword, pat) = (local.let_token, &local.pat);
        let pattern = if otherwise.is_some() { self.refutable(pat) } else { self.pattern(pat) }?;
        let [value_tree, otherwise_tree] = [&value, &otherwise]
            .map(|part| optional(part.as_ref().map(|Output { tree, .. }| quote!(&#tree)).as_ref()));
        let [value, otherwise] =
            [&value, &otherwise].map(|part| part.iter().map(|part| &part.code));
        Ok(Output {
            code: quote!(#keyword #pat #(= #value)* #(else #otherwise)*),
            tree: quote!(__granum::Expr::Let(&#pattern, #value_tree, #otherwise_tree)),
        })
    }

    fn branch(&mut self, branch: &syn::ExprIf) -> Result<(TokenStream, TokenStream)> {
        let (condition, then) = self.scoped(|this| {
            Ok::<_, Error>((this.expr(&branch.cond)?, this.block(&branch.then_branch)?))
        })?;
        let otherwise = self.or_unit(branch.else_branch.as_ref().map(|(_, branch)| &**branch))?;
        let (if_token, else_token) = (branch.if_token, branch.else_branch.as_ref().map(|e| e.0));
        let [(a, a_tree), (b, b_tree), (c, c_tree)] =
            [condition, then, otherwise].map(|part| (part.code, part.tree));
        Ok((quote!(#if_token #a #b #else_token #c), quote!(If(&#a_tree, &#b_tree, &#c_tree))))
    }

    fn choice(&mut self, choice: &syn::ExprMatch) -> Result<(TokenStream, TokenStream)> {
        let Output { code: subject, tree: subject_tree } = self.expr(&choice.expr)?;
        let (mut arms, mut trees) = (Vec::new(), Vec::new());
        for arm in &choice.arms {
            check_attributes(&arm.attrs)?;
            self.scoped(|this| {
                let pat = &arm.pat;
                let pattern =
                    if arm.guard.is_some() { this.guarded(pat) } else { this.refutable(pat) }?;
                let guard = arm.guard.as_ref().map(|(_, guard)| this.expr(guard)).transpose()?;
                let Output { code, tree } = this.expr(&arm.body)?;
                let guard_code = guard.iter().map(|guard| &guard.code);
                arms.push(quote!(#pat #(if #guard_code)* => #code,));
                let guard = optional(guard.as_ref().map(|guard| &guard.tree));
                trees.push(quote!(__granum::Arm { pattern: #pattern, guard: #guard, body: #tree }));
                Ok::<_, Error>(())
            })?;
        }
        Ok((
            quote_spanned!(choice.span()=> match #subject { #(#arms)* }),
            quote!(Match(&#subject_tree, &[#(#trees),*])),
        ))
    }

    fn repetition(&mut self, expr: &Expr) -> Result<(TokenStream, TokenStream)> {
        let line = line(expr.span());
        match expr {
            Expr::Loop(syn::ExprLoop { label: name, loop_token, body, .. }) => {
                self.jump_target(name.as_ref(), true, |this, label| {
                    let Output { code, tree } = this.block(body)?;
                    Ok((quote!(#name #loop_token #code), quote!(Loop(#label, &#tree, #line))))
                })
            }
            Expr::While(syn::ExprWhile { label: name, while_token, cond, body, .. }) => self
                .jump_target(name.as_ref(), true, |this, label| {
                    let Output { code: condition, tree: condition_tree } = this.expr(cond)?;
                    let Output { code, tree } = this.block(body)?;
                    let leave = quote!(__granum::Expr::Break(#label, &__granum::Expr::Tuple(&[])));
                    let step = quote!(__granum::Expr::If(&#condition_tree, &#tree, &#leave));
                    Ok((
                        quote!(#name #while_token #condition #code),
                        quote!(Loop(#label, &#step, #line)),
                    ))
                }),
            Expr::ForLoop(each) => {
                let syn::ExprForLoop { label: name, for_token, pat, body, .. } = each;
                let unroll = each.attrs.iter().any(|attribute| attribute.path().is_ident("unroll"));
                let Output { code: items, tree: items_tree } = self.expr(&each.expr)?;
                let pattern = self.pattern(pat)?;
                self.jump_target(name.as_ref(), true, |this, label| {
                    let Output { code, tree } = this.block(body)?;
                    let tree = quote!(For(&__granum::For {
                        label: #label, pattern: #pattern, items: #items_tree, body: #tree,
                        unroll: #unroll, line: #line,
                    }));
                    Ok((quote!(#name #for_token #pat in #items #code), tree))
                })
            }
            _ => unreachable!("not a loop"),
        }
    }
}

/// Refuses the attributes that would change a statement's meaning, as translation drops them.
fn check_attributes(attributes: &[syn::Attribute]) -> Result<()> {
    let harmless = ["unroll", "allow", "expect", "warn", "doc", "rustfmt"];
    let is_harmless = |attribute: &&syn::Attribute| {
        harmless.iter().any(|name| attribute.path().segments[0].ident == name)
    };
    match attributes.iter().find(|attribute| !is_harmless(attribute)) {
        Some(attribute) => refuse(attribute, "this attribute (for `cfg`, write `if cfg!(...)`)"),
        None => Ok(()),
    }
}
