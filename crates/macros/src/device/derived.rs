//! `#[device]` on a type: device definitions for the traits that it derives.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::punctuated::Punctuated;
use syn::{Data, DeriveInput, Error, Fields, Path, Result, Token, parse_quote};

use crate::names;

pub fn expand(item: &DeriveInput) -> Result<TokenStream> {
    let mut derived = Vec::new();
    for attribute in item.attrs.iter().filter(|attribute| attribute.path().is_ident("derive")) {
        derived.extend(attribute.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated)?);
    }
    let mut twins = TokenStream::new();
    for name in derived.iter().map(|path| &names::last(path).ident) {
        let method = match name.to_string().as_str() {
            "PartialEq" => equality(item),
            "PartialOrd" => order(item),
            "Ord" => quote!(),
            "Default" => default(item),
            _ => continue,
        };
        let mut generics = item.generics.clone();
        for parameter in generics.type_params_mut() {
            parameter.bounds.push(parse_quote!(::granum::ops::#name));
            parameter.bounds.push(parse_quote!(::granum::DeviceType));
        }
        let ((generics, arguments, conditions), ty) = (generics.split_for_impl(), &item.ident);
        let twin = parse_quote!(impl #generics #name for #ty #arguments #conditions { #method });
        twins.extend(super::implementation::expand(twin, true)?);
    }
    if twins.is_empty() {
        let advice = "on a type, `#[device]` goes above a `#[derive]` of `PartialEq`, `PartialOrd` \
                      or `Default`; the type itself needs only `#[derive(DeviceType)]`";
        return Err(Error::new(item.ident.span(), advice));
    }
    Ok(quote!(#item #twins))
}

/// The path and fields of each variant; a struct has one.
fn variants(item: &DeriveInput) -> Vec<(TokenStream, &Fields)> {
    match &item.data {
        Data::Struct(data) => vec![(quote!(Self), &data.fields)],
        Data::Enum(data) => (data.variants.iter())
            .map(|syn::Variant { ident, fields, .. }| (quote!(Self::#ident), fields))
            .collect(),
        Data::Union(_) => vec![],
    }
}

/// A `match` that runs `same` on the fields of two values of one variant, and otherwise `differ`.
fn pairwise(
    item: &DeriveInput,
    same: impl Fn(&[syn::Ident], &[syn::Ident]) -> TokenStream,
    differ: &TokenStream,
) -> TokenStream {
    let arms = variants(item).into_iter().map(|(path, fields)| {
        let members: Vec<_> = fields.members().collect();
        let [a, b] = ["a", "b"]
            .map(|side| (0..members.len()).map(|i| format_ident!("{side}{i}")).collect::<Vec<_>>());
        let body = same(&a, &b);
        quote!((#path { #(#members: #a),* }, #path { #(#members: #b),* }) => #body,)
    });
    quote!(match (self, other) { #(#arms)* _ => #differ })
}

fn equality(item: &DeriveInput) -> TokenStream {
    let body = pairwise(item, |a, b| quote!(#(*#a == *#b &&)* true), &quote!(false));
    quote!(fn eq(&self, other: &Self) -> bool { #body })
}

fn order(item: &DeriveInput) -> TokenStream {
    let equal = quote!(::core::option::Option::Some(::core::cmp::Ordering::Equal));
    let same = |a: &[syn::Ident], b: &[syn::Ident]| {
        quote!({
            #(match ::core::cmp::PartialOrd::partial_cmp(#a, #b) { #equal => {} unequal => return unequal })*
            #equal
        })
    };
    let body = pairwise(item, same, &quote!(::granum::__private::compare_variants(self, other)));
    quote! {
        fn partial_cmp(&self, other: &Self) -> ::core::option::Option<::core::cmp::Ordering> { #body }
    }
}

fn default(item: &DeriveInput) -> TokenStream {
    let value = match &item.data {
        Data::Struct(data) => {
            let members = data.fields.members();
            quote!(Self { #(#members: ::core::default::Default::default()),* })
        }
        Data::Enum(data) => {
            let is_default =
                |v: &&syn::Variant| v.attrs.iter().any(|a| a.path().is_ident("default"));
            let name = data.variants.iter().find(is_default).map(|variant| &variant.ident);
            quote!(Self::#name)
        }
        Data::Union(_) => quote!(),
    };
    quote!(fn default() -> Self { #value })
}
