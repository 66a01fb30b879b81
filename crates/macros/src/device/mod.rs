//! `#[device]`.

mod bounds;
mod derived;
mod function;
mod implementation;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Error, Item, ItemFn, ItemTrait, Result, TraitItem, parse_quote};

pub use bounds::refuse_dyn;
use function::{Function, Style};

/// Expands the attribute. `#[device(mirror)]`, which is Granum's own, declares only companions: it
/// gives device definitions to methods that `std` already has.
pub fn expand(options: TokenStream, mut item: Item) -> Result<TokenStream> {
    let mirror = options.to_string() == "mirror";
    if !mirror && !options.is_empty() {
        return Err(Error::new_spanned(options, "`#[device]` takes no arguments"));
    }
    if matches!(item, Item::Struct(_) | Item::Enum(_)) {
        return derived::expand(&parse_quote!(#item));
    }
    if !mirror {
        bounds::add_twins(&mut item);
    }
    match item {
        Item::Fn(function) => free_function(function),
        Item::Impl(block) => implementation::expand(block, mirror),
        Item::Trait(definition) => trait_definition(definition, mirror),
        other => {
            Err(Error::new_spanned(other, "`#[device]` goes on a function, impl, trait or type"))
        }
    }
}

fn free_function(ItemFn { attrs, vis, sig, block }: ItemFn) -> Result<TokenStream> {
    let name = sig.ident.clone();
    let function = Function::new(attrs, vis.clone(), sig, Some(*block))?.free();
    let (native, conditions) = (function.native()?, function.conditions());
    let companion =
        function.companion(&format_ident!("in_device_code"), &Style::Calls(quote!()))?;
    Ok(quote! {
        #native
        #conditions
        #[doc(hidden)]
        #[allow(non_camel_case_types, dead_code)]
        #vis enum #name {}
        #conditions
        impl #name { #companion }
    })
}

fn trait_definition(mut definition: ItemTrait, mirror: bool) -> Result<TokenStream> {
    let (name, (_, generics, _)) = (&definition.ident, definition.generics.split_for_impl());
    let style =
        if mirror { Style::Holds } else { Style::Calls(quote!(<Self as #name #generics>::)) };
    let (mut items, mut tracked) = (Vec::new(), Vec::new());
    for item in std::mem::take(&mut definition.items) {
        let TraitItem::Fn(method) = item else {
            items.push(item);
            continue;
        };
        if method.sig.ident == "call" && !mirror {
            let advice = "`call` is how device code calls a kernel: take an `impl Kernel<Args>`";
            return Err(Error::new(method.sig.ident.span(), advice));
        }
        let visibility = syn::Visibility::Inherited;
        let function = Function::new(method.attrs, visibility, method.sig, method.default)?;
        tracked.extend(function.tracks_caller().then(|| function.signature.ident.to_string()));
        items.push(TraitItem::Verbatim(function.method(&style)?));
        items.extend(function.host_marker().map(TraitItem::Verbatim));
    }
    if !mirror {
        // Otherwise a plain impl could override a provided method for the CPU alone.
        items.push(parse_quote!(
            #[doc(hidden)]
            const THIS_IMPL_NEEDS_THE_DEVICE_ATTRIBUTE: ();
        ));
        items.push(parse_quote!(
            #[doc(hidden)]
            const METHODS_THAT_TRACK_CALLERS: &'static [&'static str] = &[#(#tracked),*];
        ));
    }
    definition.items = items;
    Ok(quote!(#definition))
}
