//! Calls and closures.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Error, Expr, ExprPath, Result, spanned::Spanned};

use super::{Mode, NO_ALLOCATION, Output, Translator, line, refuse};
use crate::names;

/// Types whose constructors allocate.
const ALLOCATING: &[&str] =
    &["Vec", "Box", "String", "Rc", "Arc", "VecDeque", "HashMap", "BTreeMap"];

impl Translator {
    pub(super) fn call(&mut self, call: &syn::ExprCall) -> Result<Output> {
        let at = call.span();
        let mut function = &*call.func;
        while let Expr::Group(group) = function {
            function = &group.expr;
        }
        let path = match function {
            Expr::Path(path) if path.path.get_ident().and_then(|f| self.resolve(f)).is_none() => {
                path
            }
            closure => {
                let Output { code, tree } = self.expr(closure)?;
                let ((arguments, trees), line) = (self.arguments(&call.args)?, line(at));
                return Ok(Output {
                    code: quote_spanned!(at=> #code(#(#arguments),*)),
                    tree: quote!(__granum::Expr::Apply(&#tree, &[#(#trees),*], #line)),
                });
            }
        };
        let name = &names::last(&path.path).ident;
        if call.args.is_empty() && (name == "size_of" || name == "align_of") {
            return Ok(self.constant(at, call));
        }
        if path.path.get_ident().is_some_and(|name| Some(name) == self.own_name.as_ref()) {
            return refuse(call, "recursion");
        }
        if let Some(parent) = path.path.segments.iter().nth_back(1)
            && ALLOCATING.iter().any(|ty| parent.ident == ty)
            && !names::is_capitalised(name)
        {
            return Err(Error::new_spanned(call, NO_ALLOCATION));
        }
        let (arguments, trees) = self.arguments(&call.args)?;
        if names::is_capitalised(name) {
            let code = quote_spanned!(at=> #path(#(#arguments),*));
            let fields = (0..).map(|position: usize| position.to_string()).zip(trees);
            return Ok(self.construct(&path.path, code, fields, None));
        }
        let companion = companion_path(path);
        let (code, target) = self.called(at, quote_spanned!(at=> #companion(#(#arguments),*)));
        Ok(Output { code, tree: quote!(__granum::Expr::Call(#target, &[#(#trees),*])) })
    }

    pub(super) fn method_call(&mut self, call: &syn::ExprMethodCall) -> Result<Output> {
        let at = call.method.span();
        let Output { code: receiver, tree } = self.expr(&call.receiver)?;
        let (mut arguments, mut trees) = self.arguments(&call.args)?;
        if call.method == "call" {
            // A kernel takes any number of arguments, as one tuple.
            arguments = vec![quote_spanned!(at=> (#(#arguments,)*))];
            trees = vec![quote!(__granum::Expr::Tuple(&[#(#trees),*]))];
        }
        let (method, turbofish) = (names::companion(&call.method), &call.turbofish);
        let (code, target) =
            self.called(at, quote_spanned!(at=> #receiver.#method #turbofish(#(#arguments),*)));
        Ok(Output { code, tree: quote!(__granum::Expr::Method(#target, &#tree, &[#(#trees),*])) })
    }

    pub(super) fn closure(&mut self, closure: &syn::ExprClosure) -> Result<Output> {
        if closure.asyncness.is_some() {
            return refuse(closure, "`async`");
        }
        let (first_own, first_mention) = (self.variable_count, self.mentioned.len());
        let outer_jumps = std::mem::take(&mut self.jumps);
        let (parameters, Output { code, tree }) = self.scoped(|this| {
            Ok::<_, Error>((this.patterns(&closure.inputs)?, this.expr(&closure.body)?))
        })?;
        self.jumps = outer_jumps;
        let mut moved = self.mentioned[first_mention..].to_vec();
        moved.retain(|&variable| variable < first_own && closure.capture.is_some());
        moved.sort_unstable();
        moved.dedup();

        let syn::ExprClosure { capture, or1_token, inputs, or2_token, output, .. } = closure;
        // Each closure is borrow-checked by itself, so each needs its own proof that it never runs.
        let unreachable = (self.mode == Mode::Witness).then(|| quote!(__granum::never();));
        let closure = quote_spanned!(closure.span()=>
            #capture #or1_token #inputs #or2_token #output { #unreachable #code }
        );
        Ok(Output {
            code: closure,
            tree: quote!(__granum::Expr::Closure(&[#(#parameters),*], &#tree, &[#(#moved),*])),
        })
    }

    /// Translates a call's argument. A closure is inlined into its caller, which lets the CPU's
    /// run-time choice of vector instructions reach it.
    fn argument(&mut self, argument: &Expr) -> Result<(TokenStream, TokenStream)> {
        let Output { code, tree } = self.expr(argument)?;
        let inline = matches!(argument, Expr::Closure(_)).then(|| quote!(#[inline(always)]));
        Ok((quote!(#inline #code), tree))
    }

    fn arguments<'a>(
        &mut self,
        arguments: impl IntoIterator<Item = &'a Expr>,
    ) -> Result<(Vec<TokenStream>, Vec<TokenStream>)> {
        arguments.into_iter().map(|argument| self.argument(argument)).collect()
    }
}

/// The companion of the function at `path`. That of a free function is an associated function of
/// the type that `#[device]` declares under the function's name, so imports bring both along.
fn companion_path(path: &ExprPath) -> TokenStream {
    let at = path.span();
    let segments: Vec<_> = path.path.segments.iter().collect();
    let (function, parents) = segments.split_last().expect("a path has a segment");
    let (name, generics) = (&function.ident, &function.arguments);
    let companion = names::companion(name);
    let (colon, parent) = (path.path.leading_colon, parents.last());
    match (&path.qself, parent) {
        (qself, Some(parent)) if names::is_mirrored_method(parents, name) => match qself {
            Some(syn::QSelf { ty, .. }) => {
                quote_spanned!(at=> <#ty as ::granum::ops::#parent>::#companion #generics)
            }
            None => quote_spanned!(at=> ::granum::ops::#parent::#companion #generics),
        },
        (None, Some(module)) if ["mem", "cmp", "array"].iter().any(|name| module.ident == name) => {
            // The module may be the user's. A `#[device]` function there hides Granum's namesake,
            // and one of `std` does not, as it declares no type.
            quote_spanned!(at=> ({
                #[allow(unused_imports)]
                use ::granum::__private::#module::*;
                {
                    #[allow(unused_imports)]
                    use #colon #(#parents::)* #name;
                    #name::in_device_code #generics
                }
            }))
        }
        (None, _) if !parent.is_some_and(|parent| names::is_type(&parent.ident)) => {
            quote_spanned!(at=> #colon #(#parents::)* #name::in_device_code #generics)
        }
        _ => {
            let mut path = path.clone();
            path.path.segments.last_mut().expect("a path has a segment").ident = companion;
            quote!(#path)
        }
    }
}
