//! `#[derive(DeviceType)]`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Data, DataEnum, DeriveInput, Error, Fields, Generics, Lifetime, Result, Type};
use syn::{parse_quote, spanned::Spanned, visit_mut::VisitMut};

use crate::names;

pub fn expand(item: &DeriveInput) -> Result<TokenStream> {
    let (types, methods, can_be_plain): (Vec<&Type>, _, _) = match &item.data {
        Data::Struct(data) => (
            data.fields.iter().map(|field| &field.ty).collect(),
            structure(item, &data.fields),
            true,
        ),
        Data::Enum(data) => {
            let types: Vec<_> =
                data.variants.iter().flat_map(|v| &v.fields).map(|f| &f.ty).collect();
            // Rust leaves the layout of a payload open, and views start out as zeros.
            let can_be_plain = types.is_empty() && has_zero_variant(data) && is_one_integer(item);
            (types, enumeration(data), can_be_plain)
        }
        Data::Union(_) => return Err(Error::new(item.ident.span(), "a union is no device type")),
    };
    let (name, (_, arguments, _)) = (&item.ident, item.generics.split_for_impl());

    let bounds = types.iter().map(|ty| device_bound(ty, &item.generics));
    let generics = with_bounds(&item.generics, bounds);
    let (parameters, _, conditions) = generics.split_for_impl();
    let mut output = quote! {
        #[automatically_derived]
        unsafe impl #parameters ::granum::DeviceType for #name #arguments #conditions { #methods }
        #[automatically_derived]
        impl #parameters ::granum::__private::Compound for #name #arguments #conditions {}
        #[automatically_derived]
        impl #parameters ::granum::__private::DeviceTypesCannotImplementDrop
            for #name #arguments #conditions {}
    };
    if can_be_plain && item.generics.lifetimes().next().is_none() {
        // The idle lifetime lets a bound be false: the type is then just not plain.
        let bounds = types.iter().map(|ty| quote!(for<'__idle> #ty: ::granum::Plain));
        let own = quote!(for<'__idle> Self: ::granum::__private::Environment + 'static);
        let generics = with_bounds(&item.generics, bounds.chain([own]));
        let (parameters, _, conditions) = generics.split_for_impl();
        output.extend(quote! {
            #[automatically_derived]
            unsafe impl #parameters ::granum::Plain for #name #arguments #conditions {}
        });
    }
    Ok(output)
}

/// rustc cannot choose between bounds that differ only in a lifetime, so several become one.
fn device_bound(ty: &Type, generics: &Generics) -> TokenStream {
    struct Merger<'a>(&'a Generics);
    impl VisitMut for Merger<'_> {
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            if self.0.lifetimes().any(|parameter| parameter.lifetime == *lifetime) {
                *lifetime = parse_quote!('__any);
            }
        }
    }
    if generics.lifetimes().count() < 2 {
        return quote_spanned!(ty.span()=> #ty: ::granum::DeviceType);
    }
    let mut merged = ty.clone();
    Merger(generics).visit_type_mut(&mut merged);
    quote_spanned!(ty.span()=> for<'__any> #merged: ::granum::DeviceType)
}

fn with_bounds(generics: &Generics, bounds: impl Iterator<Item = TokenStream>) -> Generics {
    let mut generics = generics.clone();
    for bound in bounds {
        generics.make_where_clause().predicates.push(parse_quote!(#bound));
    }
    generics
}

fn has_zero_variant(data: &DataEnum) -> bool {
    let mut values = data.variants.iter().map(|variant| variant.discriminant.as_ref());
    values.clone().next().is_some_and(|first| first.is_none())
        || values.any(|value| value.is_some_and(|(_, v)| v.to_token_stream().to_string() == "0"))
}

/// Whether an enum without fields is stored as an integer of up to 64 bits, with no padding.
fn is_one_integer(item: &DeriveInput) -> bool {
    let mut hints = item.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
    !hints.any(|hint| {
        let text = hint.meta.to_token_stream().to_string();
        text.contains("align") || text.contains("128")
    })
}

fn structure(item: &DeriveInput, fields: &Fields) -> TokenStream {
    let name = item.ident.to_string();
    let members: Vec<_> = fields.members().collect();
    let (texts, types) = (members.iter().map(names::member), fields.iter().map(|field| &field.ty));
    let absent = pack_absent(fields);
    quote! {
        fn device_type() -> ::granum::language::Type {
            ::granum::language::Type::structure(#name, [#((
                #texts,
                ::core::mem::offset_of!(Self, #members),
                <#types as ::granum::DeviceType>::device_type(),
            )),*])
        }
        #[inline(always)]
        fn pack<'__packed>(&'__packed self, packer: &mut impl ::granum::language::Packer<'__packed>) {
            #(::granum::DeviceType::pack(&self.#members, packer);)*
        }
        #[inline(always)]
        fn pack_absent<'__packed>(packer: &mut impl ::granum::language::Packer<'__packed>) { #absent }
        #[inline(always)]
        #[allow(unused_unsafe)]
        unsafe fn detach(&mut self) {
            unsafe { #(::granum::DeviceType::detach(&mut self.#members);)* }
        }
    }
}

fn pack_absent(fields: &Fields) -> TokenStream {
    let types = fields.iter().map(|field| &field.ty);
    quote!(#(<#types as ::granum::DeviceType>::pack_absent(packer);)*)
}

fn enumeration(data: &DataEnum) -> TokenStream {
    let (mut variants, mut tags, mut payloads, mut absent) = (vec![], vec![], vec![], vec![]);
    let (mut discriminant, mut detached) = (quote!(-1), vec![]);
    for (tag, variant) in (0_u32..).zip(&data.variants) {
        let (name, text) = (&variant.ident, variant.ident.to_string());
        discriminant = match &variant.discriminant {
            Some(_) if data.variants.iter().all(|v| matches!(v.fields, Fields::Unit)) => {
                quote!(Self::#name as i64)
            }
            Some((_, value)) => quote!((#value) as i64),
            None => quote!(#discriminant + 1),
        };
        let members: Vec<_> = variant.fields.members().collect();
        let (texts, types) =
            (members.iter().map(names::member), variant.fields.iter().map(|f| &f.ty));
        variants.push(quote!((#discriminant, ::granum::language::Type::structure(#text, [
            #((#texts, 0, <#types as ::granum::DeviceType>::device_type())),*
        ]))));
        let values: Vec<_> = (0..members.len()).map(|i| format_ident!("field{i}")).collect();
        let zeros = pack_absent(&variant.fields);
        tags.push(quote!(Self::#name { .. } => #tag));
        payloads.push(quote!(match self {
            Self::#name { #(#members: #values),* } => {
                #(::granum::DeviceType::pack(#values, packer);)*
            }
            #[allow(unreachable_patterns)]
            _ => { #zeros }
        }));
        absent.push(zeros);
        detached.push(quote!(Self::#name { #(#members: ref mut #values),* } => {
            #(::granum::DeviceType::detach(#values);)*
        }));
    }
    quote! {
        fn device_type() -> ::granum::language::Type {
            ::granum::language::Type::enumeration(::core::mem::size_of::<Self>(), [#(#variants),*])
        }
        #[inline(always)]
        fn pack<'__packed>(&'__packed self, packer: &mut impl ::granum::language::Packer<'__packed>) {
            ::granum::language::pack_tag(match *self { #(#tags,)* }, packer);
            #(#payloads)*
        }
        #[inline(always)]
        fn pack_absent<'__packed>(packer: &mut impl ::granum::language::Packer<'__packed>) {
            ::granum::language::pack_tag(0, packer);
            #(#absent)*
        }
        #[inline(always)]
        #[allow(unused_unsafe)]
        unsafe fn detach(&mut self) {
            unsafe { match *self { #(#detached)* } }
        }
    }
}
