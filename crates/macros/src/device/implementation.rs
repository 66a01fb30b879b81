//! `#[device] impl`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Error, FnArg, ImplItem, ItemImpl, PathArguments, PathSegment, Result, parse_quote};

use super::function::{Function, Style};
use crate::names;

pub fn expand(mut block: ItemImpl, mirror: bool) -> Result<TokenStream> {
    let (mut functions, mut others) = (Vec::new(), Vec::new());
    for item in std::mem::take(&mut block.items) {
        match item {
            ImplItem::Fn(f) => functions.push(Function::new(f.attrs, f.vis, f.sig, Some(f.block))?),
            ImplItem::Macro(call) if block.trait_.is_some() => {
                let advice = "a macro here could override a method for the CPU alone; let it \
                              write the whole `#[device] impl`";
                return Err(Error::new_spanned(call, advice));
            }
            other => others.push(quote!(#other)),
        }
    }
    let implemented = block.trait_.as_ref().map(|(_, path, _)| path.clone());
    let style = match &implemented {
        _ if mirror => Style::Holds,
        Some(path) => Style::Calls(quote!(<Self as #path>::)),
        None => Style::Calls(quote!(Self::)),
    };
    let standard = implemented.as_ref().filter(|path| names::is_mirrored(&path.segments));
    let tracked = match standard {
        Some(_) => Some(quote!(&["index", "index_mut"])),
        None => {
            implemented.as_ref().map(|path| quote!(<Self as #path>::METHODS_THAT_TRACK_CALLERS))
        }
    };
    for function in &mut functions {
        function.tracked_by_trait = tracked.clone().filter(|_| !mirror);
    }
    if let Some(path) = standard {
        return standard_trait(&block, names::last(path), &functions, &others, &style);
    }

    let mut kernel = None;
    for function in &functions {
        if implemented.is_none() && function.signature.ident == "call" && !function.host_only {
            kernel = Some(functor(&block, function)?);
            others.push(function.native()?);
        } else {
            others.push(function.method(&style)?);
            others.extend(function.host_marker().filter(|_| implemented.is_some()));
        }
    }
    if implemented.is_some() && !mirror {
        others.push(quote!(
            const THIS_IMPL_NEEDS_THE_DEVICE_ATTRIBUTE: () = ();
        ));
    }
    block.items = others.into_iter().map(ImplItem::Verbatim).collect();
    Ok(quote!(#block #kernel))
}

/// A trait of `std` cannot take companions, so they go in its twin.
fn standard_trait(
    block: &ItemImpl,
    name: &PathSegment,
    functions: &[Function],
    others: &[TokenStream],
    style: &Style,
) -> Result<TokenStream> {
    let original = match style {
        Style::Holds => None,
        _ => {
            let natives = functions.iter().map(Function::native).collect::<Result<Vec<_>>>()?;
            let items = others.iter().chain(&natives).cloned().map(ImplItem::Verbatim).collect();
            Some(ItemImpl { items, ..block.clone() })
        }
    };
    let companion = |f: &Function| f.companion(&names::companion(&f.signature.ident), style);
    let companions = functions.iter().map(companion).collect::<Result<Vec<_>>>()?;
    let ((generics, _, conditions), ty) = (block.generics.split_for_impl(), &block.self_ty);
    let is_index = name.ident == "Index";
    let types = others.iter().filter(|_| is_index);
    let token_impl = index_by_token(name, others)
        .map(|(path, items)| quote!(impl #generics #path for #ty #conditions { #items }));
    Ok(quote! {
        #original
        impl #generics ::granum::ops::#name for #ty #conditions { #(#types)* #(#companions)* }
        #token_impl
    })
}

/// The trait and items by which native code's `x[At(i)]` reaches the twin of `Index` or `IndexMut`.
fn index_by_token(name: &PathSegment, types: &[TokenStream]) -> Option<(TokenStream, TokenStream)> {
    let PathArguments::AngleBracketed(arguments) = &name.arguments else { return None };
    let (index, name) = (&arguments.args, &name.ident);
    let (method, mutability) = match name.to_string().as_str() {
        "Index" => (format_ident!("index"), quote!()),
        "IndexMut" => (format_ident!("index_mut"), quote!(mut)),
        _ => return None,
    };
    let (token, companion) = (quote!(::granum::__private::At<#index>), names::companion(&method));
    let items = quote! {
        #(#types)*
        #[inline(always)]
        #[track_caller]
        fn #method(&#mutability self, at: #token) -> &#mutability Self::Output {
            <Self as ::granum::ops::#name<#index>>::#companion(self, at.0).into_value()
        }
    };
    Some((quote!(::core::ops::#name<#token>), items))
}

/// Implements `Kernel` for a type with a method `call`.
fn functor(block: &ItemImpl, call: &Function) -> Result<TokenStream> {
    let signature = &call.signature;
    let shared = |r: &syn::Receiver| r.reference.is_some() && r.mutability.is_none();
    if !signature.receiver().is_some_and(shared)
        || !signature.generics.params.is_empty()
        || signature.unsafety.is_some()
    {
        let advice = "`call` makes this type a kernel, so it must be safe, take `&self` and leave \
                      generic parameters to the impl";
        return Err(Error::new_spanned(signature, advice));
    }
    let (patterns, types): (Vec<_>, Vec<_>) = (signature.inputs.iter())
        .filter_map(|input| if let FnArg::Typed(t) = input { Some((&t.pat, &t.ty)) } else { None })
        .unzip();
    let (receiver, result) = (signature.receiver(), call.result());
    let tupled = call.with_signature(parse_quote! {
        fn call(#receiver, (#(#patterns,)*): (#(#types,)*)) -> #result
    });
    let companion =
        tupled.companion(&names::companion(&signature.ident), &Style::Spreads(types.len()))?;
    let mut generics = block.generics.clone();
    generics
        .make_where_clause()
        .predicates
        .push(parse_quote!(Self: ::granum::__private::Environment));
    let ((generics, _, conditions), ty) = (generics.split_for_impl(), &block.self_ty);
    Ok(quote! {
        impl #generics ::granum::Kernel<(#(#types,)*)> for #ty #conditions {
            type Output = #result;
            #companion
        }
    })
}
