//! `kernel!`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::{ExprClosure, LitStr, Result, Token, spanned::Spanned};

use crate::body::{self, Mode, Translator};
use crate::names;

/// The macro's arguments.
pub struct Input {
    label: Option<LitStr>,
    closure: ExprClosure,
}

impl Parse for Input {
    fn parse(input: ParseStream) -> Result<Self> {
        let label: Option<LitStr> = input.parse()?;
        if label.is_some() {
            input.parse::<Token![,]>()?;
        }
        let closure = input.parse()?;
        input.parse::<Option<Token![,]>>()?;
        Ok(Self { label, closure })
    }
}

/// Builds a `Closure`: the captured values, a function of them, and its definition.
pub fn expand(Input { label, closure }: &Input) -> Result<TokenStream> {
    let parameters: Vec<_> = closure.inputs.iter().cloned().collect();
    let native = Translator::for_kernel(Mode::Native).body(&parameters, &closure.body)?.code;
    let mut translator = Translator::for_kernel(Mode::Witness);
    let body::Output { code: witness, tree } = translator.body(&parameters, &closure.body)?;

    let label = match label {
        Some(label) => quote!(#label),
        None => quote!(::core::concat!(::core::file!(), ":", ::core::line!())),
    };
    let line = body::line(closure.span());
    let definition = translator.definition(&quote! {
        name: #label, file: ::core::file!(), line: #line, tracks_caller: false, #tree
    });

    // Captures form a list of nested pairs, so that one trait impl serves any number of them.
    let (mut values, mut pattern) = (quote!(()), quote!(()));
    for body::Capture { place, name, .. } in translator.captures.iter().flatten().rev() {
        let value = quote_spanned!(place.span()=> ::granum::__private::Grab(&#place).grab());
        (values, pattern) = (quote!((#value, #values)), quote!((#name, #pattern)));
    }

    let (inputs, output, items) = (&closure.inputs, &closure.output, &translator.items);
    let (imports, slots) = (names::imports(), translator.slot_declarations());
    let (allow_routed, allow_generated) = (names::allow_routed(), names::allow_generated());
    Ok(quote_spanned!(Span::mixed_site()=> 'kernel: {
        #imports
        #(#items)*
        #slots
        let shape = __granum::Shape::NEW;
        let captures = #values;
        let captured = __granum::slot_of(&captures);
        // This gives the whole expression its type early, so that the launch's bound on it reaches
        // the closure below and its parameters need no annotations.
        if false {
            break 'kernel shape.placeholder(captured);
        }
        shape.build(
            #label,
            captures,
            #[inline(always)]
            move |captures, #inputs| #output {
                #allow_routed
                let #pattern = __granum::tie(captured, captures);
                #allow_generated
                if false {
                    __granum::never();
                    return (#witness);
                }
                #allow_routed
                { #native }
            },
            move || { #allow_generated #definition },
        )
    }))
}
