//! Expressions that make and name data.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, Lit, RangeLimits, Result, UnOp, spanned::Spanned};

use super::{Mode, Output, Translator, optional, refuse};
use crate::names;

impl Translator {
    pub(super) fn expr(&mut self, expr: &Expr) -> Result<Output> {
        self.place(expr, false)
    }

    pub(super) fn exprs<'a>(
        &mut self,
        exprs: impl IntoIterator<Item = &'a Expr>,
    ) -> Result<(Vec<TokenStream>, Vec<TokenStream>)> {
        exprs.into_iter().map(|expr| self.expr(expr).map(|out| (out.code, out.tree))).collect()
    }

    /// Translates `expr`, which is assigned to or borrowed mutably if `mutable`.
    pub(super) fn place(&mut self, expr: &Expr, mutable: bool) -> Result<Output> {
        if let Some(variable) = self.variable(expr)? {
            return Ok(variable);
        }
        let at = expr.span();
        let (code, tree) = match expr {
            Expr::Lit(syn::ExprLit {
                lit: Lit::Str(_) | Lit::ByteStr(_) | Lit::Char(_), ..
            }) => {
                return refuse(expr, "text");
            }
            Expr::Path(_) | Expr::Const(_) => return Ok(self.constant(at, expr)),
            Expr::Cast(cast) if is_literal(&cast.expr) => return Ok(self.constant(at, expr)),
            _ if is_literal(expr) => return Ok(self.constant(at, expr)),
            Expr::Paren(syn::ExprParen { expr: inner, .. })
            | Expr::Group(syn::ExprGroup { expr: inner, .. }) => {
                let Output { code, tree } = self.place(inner, mutable)?;
                (quote_spanned!(at=> (#code)), tree)
            }
            Expr::Field(field) => {
                let Output { code, tree } = self.place(&field.base, mutable)?;
                let (member, name) = (&field.member, names::member(&field.member));
                (quote_spanned!(at=> #code.#member), quote!(__granum::Expr::Field(&#tree, #name)))
            }
            Expr::Index(index) => return self.index(index, mutable),
            Expr::Unary(syn::ExprUnary { op: op @ UnOp::Deref(_), expr: inner, .. }) => {
                let Output { code, tree } = self.place(inner, mutable)?;
                (quote!(#op #code), quote!(__granum::Expr::Deref(&#tree)))
            }
            Expr::Reference(reference) => {
                let (and, mutability) = (reference.and_token, reference.mutability);
                let mutable = mutability.is_some();
                let Output { code, tree } = self.place(&reference.expr, mutable)?;
                (quote!(#and #mutability #code), quote!(__granum::Expr::Borrow(&#tree, #mutable)))
            }
            Expr::Assign(assign) => {
                let (target, value) = (self.assignee(&assign.left)?, self.expr(&assign.right)?);
                let (target_code, equals, value_code) = (target.code, assign.eq_token, value.code);
                let (target, value) = (target.tree, value.tree);
                (
                    quote!(#target_code #equals #value_code),
                    quote!(__granum::Expr::Assign(&#target, &#value)),
                )
            }
            Expr::Cast(cast) => {
                let outer = std::mem::replace(&mut self.in_cast, true);
                let Output { code, tree } = self.expr(&cast.expr)?;
                self.in_cast = outer;
                let ty = &cast.ty;
                let (code, note) = self.typed(at, quote_spanned!(at=> (#code as #ty)));
                (code, quote!(__granum::Expr::Cast(&#tree, #note)))
            }
            Expr::Tuple(tuple) => {
                let (code, trees) = self.exprs(&tuple.elems)?;
                (quote_spanned!(at=> (#(#code,)*)), quote!(__granum::Expr::Tuple(&[#(#trees),*])))
            }
            Expr::Array(array) => {
                let (code, trees) = self.exprs(&array.elems)?;
                (quote_spanned!(at=> [#(#code),*]), quote!(__granum::Expr::Array(&[#(#trees),*])))
            }
            Expr::Repeat(repeat) => {
                let (Output { code, tree }, len) = (self.expr(&repeat.expr)?, &repeat.len);
                let note =
                    self.known_constant(at, &quote!(::core::convert::identity::<usize>(#len)));
                (quote_spanned!(at=> [#code; #len]), quote!(__granum::Expr::Repeat(&#tree, #note)))
            }
            Expr::Range(syn::ExprRange { start: Some(start), limits, end: Some(end), .. }) => {
                let (code, trees) = self.exprs([&**start, &**end])?;
                let (start, end) = (&code[0], &code[1]);
                let inclusive = matches!(limits, RangeLimits::Closed(_));
                (
                    quote!(#start #limits #end),
                    quote!(__granum::Expr::Range(#(&#trees,)* #inclusive)),
                )
            }
            Expr::Range(_) => return refuse(expr, "a range without both ends"),
            Expr::Struct(literal) => return self.struct_literal(literal),
            Expr::Unary(unary) => return self.unary(unary),
            Expr::Binary(binary) => return self.binary(binary),
            Expr::Call(call) => return self.call(call),
            Expr::MethodCall(call) => return self.method_call(call),
            Expr::Closure(closure) => return self.closure(closure),
            Expr::Macro(call) => return self.macro_call(&call.mac),
            Expr::Try(question) => return self.question_mark(question),
            _ => return self.control(expr),
        };
        Ok(Output { code, tree })
    }

    /// The left of `=`, which may take a tuple or an array apart.
    fn assignee(&mut self, target: &Expr) -> Result<Output> {
        let parts = match target {
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. }) => {
                elems.iter().map(|part| self.assignee(part)).collect::<Result<Vec<_>>>()?
            }
            Expr::Infer(_) => {
                return Ok(Output { code: quote!(_), tree: quote!(__granum::Expr::Tuple(&[])) });
            }
            Expr::Struct(_) | Expr::Call(_) => {
                return refuse(target, "assignment to a struct pattern");
            }
            _ => return self.place(target, true),
        };
        let (code, trees): (Vec<_>, Vec<_>) = parts.into_iter().map(|p| (p.code, p.tree)).unzip();
        let (code, kind) = match target {
            Expr::Tuple(_) => (quote!((#(#code,)*)), quote!(Tuple)),
            _ => (quote!([#(#code),*]), quote!(Array)),
        };
        Ok(Output { code, tree: quote!(__granum::Expr::#kind(&[#(#trees),*])) })
    }

    fn index(&mut self, index: &syn::ExprIndex, mutable: bool) -> Result<Output> {
        if matches!(*index.index, Expr::Range(_)) {
            return refuse(&index.index, "slicing by a range");
        }
        let at = index.bracket_token.span.join();
        let Output { code: base, tree: base_tree } = self.place(&index.expr, mutable)?;
        let Output { code: position, tree: position_tree } = self.expr(&index.index)?;
        let method = syn::Ident::new(if mutable { "index_mut" } else { "index" }, at);
        let method = names::companion(&method);
        // An array's index may read the array, so it comes before the borrow where that is unseen.
        let call = if mutable && is_named_place(&index.expr) {
            let name = syn::Ident::new("position", Span::mixed_site().located_at(at));
            quote_spanned!(at=> (match (#position,) { (#name,) => #base.#method(#name) }))
        } else {
            quote_spanned!(at=> #base.#method(#position))
        };
        let (element, target) = self.called(at, call);
        // Only rustc knows whether a method borrows its receiver mutably, so it picks the trait.
        let code = if self.mode == Mode::Native && !mutable {
            quote_spanned!(at=> #base[::granum::__private::At(#position)])
        } else {
            quote_spanned!(at=> (*#element))
        };
        let tree = quote!(__granum::Expr::Index(#target, &#base_tree, &#position_tree));
        Ok(Output { code, tree })
    }

    fn struct_literal(&mut self, literal: &syn::ExprStruct) -> Result<Output> {
        let (values, trees) = self.exprs(literal.fields.iter().map(|field| &field.expr))?;
        let rest = literal.rest.as_ref().map(|rest| self.expr(rest)).transpose()?;
        let (path, members) = (&literal.path, literal.fields.iter().map(|field| &field.member));
        let rest_code = rest.iter().map(|rest| &rest.code);
        let code =
            quote_spanned!(literal.span()=> #path { #(#members: #values,)* #(..#rest_code)* });
        let names = literal.fields.iter().map(|field| names::member(&field.member));
        Ok(self.construct(path, code, names.zip(trees), rest.as_ref().map(|rest| &rest.tree)))
    }

    /// A struct or an enum variant, made by `code` from `fields`.
    pub(super) fn construct(
        &mut self,
        path: &syn::Path,
        code: TokenStream,
        fields: impl Iterator<Item = (String, TokenStream)>,
        rest: Option<&TokenStream>,
    ) -> Output {
        let (code, note) = self.typed(path.span(), code);
        let name = names::last(path).ident.to_token_stream().to_string();
        let fields = fields.map(|(name, tree)| quote!((#name, #tree)));
        let rest = optional(rest.map(|rest| quote!(&#rest)).as_ref());
        Output {
            code,
            tree: quote!(__granum::Expr::Construct(#note, #name, &[#(#fields),*], #rest)),
        }
    }
}

/// Whether `expr` is a literal number or truth value, perhaps negated.
fn is_literal(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) => true,
        Expr::Paren(inner) => is_literal(&inner.expr),
        Expr::Group(inner) => is_literal(&inner.expr),
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && is_literal(&unary.expr),
        _ => false,
    }
}

/// Whether `expr` is a variable or a field of one, so that evaluating it has no effect.
fn is_named_place(expr: &Expr) -> bool {
    match expr {
        Expr::Path(_) => true,
        Expr::Field(field) => is_named_place(&field.base),
        Expr::Paren(inner) => is_named_place(&inner.expr),
        Expr::Group(inner) => is_named_place(&inner.expr),
        _ => false,
    }
}
