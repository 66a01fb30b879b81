//! `print!` and its kin. Device code gathers the values, and a closure of host code formats them.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, ExprPath, Ident, LitStr, Macro, Result, Token, parse_quote_spanned};

use super::{Output, Translator};
use crate::names;

/// `value`, or `name = value`.
struct Argument {
    name: Option<Ident>,
    value: Expr,
}

impl Parse for Argument {
    fn parse(input: ParseStream) -> Result<Self> {
        let is_named = input.peek(Ident) && input.peek2(Token![=]) && !input.peek2(Token![==]);
        let name = is_named.then(|| input.parse()).transpose()?;
        is_named.then(|| input.parse::<Token![=]>()).transpose()?;
        Ok(Self { name, value: input.parse()? })
    }
}

/// The format string and its arguments, with those that it names only by itself spelled out.
fn parse(input: ParseStream) -> Result<(LitStr, Vec<Argument>)> {
    let format = if input.is_empty() { LitStr::new("", input.span()) } else { input.parse()? };
    input.parse::<Option<Token![,]>>()?;
    let mut arguments: Vec<_> =
        Punctuated::<Argument, Token![,]>::parse_terminated(input)?.into_iter().collect();
    for name in names_in(&format.value()) {
        // Whatever is no name is a position, or a mistake that `write!` reports.
        let Ok(mut name) = syn::parse_str::<Ident>(name) else { continue };
        name.set_span(format.span());
        if !arguments.iter().any(|argument| argument.name.as_ref() == Some(&name)) {
            let value = parse_quote_spanned!(format.span()=> #name);
            arguments.push(Argument { name: Some(name), value });
        }
    }
    Ok((format, arguments))
}

/// What the placeholders of a format string give as their value, width or precision.
fn names_in(mut format: &str) -> Vec<&str> {
    let mut names = Vec::new();
    while let Some((_, rest)) = format.split_once('{') {
        if let Some(rest) = rest.strip_prefix('{') {
            format = rest;
            continue;
        }
        let (placeholder, rest) = rest.split_once('}').unwrap_or_default();
        let (value, options) = placeholder.split_once(':').unwrap_or((placeholder, ""));
        names.push(value.trim_end());
        for (end, _) in options.match_indices('$') {
            let word = options[..end].rsplit(|c: char| !c.is_alphanumeric() && c != '_').next();
            // A leading zero is the flag that pads with zeros.
            names.extend(word.map(|word| word.trim_start_matches('0')));
        }
        format = rest;
    }
    names
}

/// Whether the host knows `value` without the device's help. That lets it be text.
fn is_constant(value: &Expr) -> bool {
    match value {
        Expr::Lit(_) => true,
        Expr::Path(ExprPath { path, .. }) => names::is_capitalised(&names::last(path).ident),
        Expr::Group(group) => is_constant(&group.expr),
        _ => false,
    }
}

impl Translator {
    /// Translates the macro called `name`.
    pub(super) fn print(&mut self, call: &Macro, name: &str, at: Span) -> Result<Output> {
        let (format, arguments) = call.parse_body_with(parse)?;
        let (mut values, mut variables, mut formatted) = (Vec::new(), Vec::new(), Vec::new());
        for Argument { name, value } in arguments {
            let mut shown = value.to_token_stream();
            if !is_constant(&value) {
                let span = Span::mixed_site().located_at(value.span());
                shown = format_ident!("value{}", values.len(), span = span).into_token_stream();
                variables.push(shown.clone());
                values.push(quote_spanned!(value.span()=> (#value).printed()));
            }
            let name = name.iter();
            formatted.push(quote!(#(#name =)* #shown));
        }
        // Nested pairs hold any number of values.
        let list = |items: &[TokenStream]| {
            items.iter().rfold(quote!(()), |rest, item| quote!((#item, #rest)))
        };
        let Output { code, tree } = self.expr(&syn::parse2(list(&values))?)?;
        let (pattern, is_error) = (list(&variables), name.starts_with('e'));
        let write = if name.ends_with("ln") { quote!(writeln) } else { quote!(write) };
        let out = Ident::new("out", Span::mixed_site());
        let (code, target) = self.called(
            at,
            quote_spanned!(at=> ::granum::__private::print::in_device_code::<#is_error, _, _>(
                #code,
                |#pattern, #out| ::core::#write!(#out, #format #(, #formatted)*),
            )),
        );
        Ok(Output { code, tree: quote!(__granum::Expr::Call(#target, &[#tree])) })
    }
}

#[test]
fn placeholders_name_values_widths_and_precisions() {
    assert_eq!(
        names_in("{{no}} {a} {{{b:>0wide$.digits$e}}} {0:1$} {é :?} {"),
        ["a", "b", "wide", "digits", "0", "1", "é", ""]
    );
}
