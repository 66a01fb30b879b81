//! The naming conventions by which a macro, which sees no types, tells things apart.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Ident, Member, Path, PathSegment, ext::IdentExt};

/// The traits of `std` that have a twin in `granum::ops`.
const MIRRORED: &[&str] = &[
    "Add",
    "Sub",
    "Mul",
    "Div",
    "Rem",
    "BitAnd",
    "BitOr",
    "BitXor",
    "Shl",
    "Shr",
    "Neg",
    "Not",
    "PartialEq",
    "PartialOrd",
    "Ord",
    "Default",
    "From",
    "Into",
    "Index",
    "IndexMut",
];

const PRIMITIVES: &[&str] = &[
    "bool", "i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize", "f16", "bf16",
    "f32", "f64",
];

/// The method that device code calls in place of `name`. It also carries the callee's definition,
/// so the CPU and the GPU cannot end up in different functions.
pub fn companion(name: &Ident) -> Ident {
    format_ident!("{}_in_device_code", name.unraw(), span = name.span())
}

/// The constant that a trait declares beside its `#[host]` method `name`, and that each impl of that
/// method defines.
pub fn host_marker(name: &Ident) -> Ident {
    format_ident!("{}_is_host_code", name.unraw(), span = name.span())
}

/// Whether `name` is that of a type, a variant or a constant.
pub fn is_capitalised(name: &Ident) -> bool {
    name.unraw().to_string().trim_start_matches('_').starts_with(char::is_uppercase)
}

/// Whether `name` is that of a type or a trait, not of a module.
pub fn is_type(name: &Ident) -> bool {
    is_capitalised(name) || PRIMITIVES.iter().any(|primitive| name == primitive)
}

/// Whether the path segments name a trait of `std` that has a twin.
pub fn is_mirrored<'a>(path: impl IntoIterator<Item = &'a PathSegment>) -> bool {
    let names: Vec<_> = path.into_iter().map(|segment| segment.ident.to_string()).collect();
    let Some((name, modules)) = names.split_last() else { return false };
    let standard = ["std", "core", "ops", "cmp", "convert", "default"];
    MIRRORED.contains(&name.strip_suffix("Assign").unwrap_or(name))
        && modules.iter().all(|module| standard.contains(&module.as_str()))
}

/// Whether `path::method` is a method of such a trait, and not of a user's type with the same name.
pub fn is_mirrored_method(path: &[&PathSegment], method: &Ident) -> bool {
    let Some(name) = path.last().map(|segment| segment.ident.to_string()) else { return false };
    let method = method.to_string();
    let is_its_own = match name.as_str() {
        "PartialEq" => ["eq", "ne"].contains(&method.as_str()),
        "PartialOrd" => ["partial_cmp", "lt", "le", "gt", "ge"].contains(&method.as_str()),
        "Ord" => ["cmp", "min", "max", "clamp"].contains(&method.as_str()),
        _ => method.replace('_', "").eq_ignore_ascii_case(&name),
    };
    is_its_own && is_mirrored(path.iter().copied())
}

/// The last segment of a path.
pub fn last(path: &Path) -> &PathSegment {
    path.segments.last().expect("a path has a segment")
}

/// A field's name, or its position in a tuple, as text.
pub fn member(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(position) => position.index.to_string(),
    }
}

/// What generated bodies need in scope.
pub fn imports() -> TokenStream {
    quote! {
        #[allow(unused_imports)]
        use ::granum::__private::{self as __granum, methods::*};
    }
}

/// Silences the lints that routing provokes in native code. The user's own warnings remain.
pub fn allow_routed() -> TokenStream {
    quote!(#[allow(unused_parens, unused_braces, unreachable_code, non_snake_case, clippy::all, clippy::pedantic)])
}

/// Silences every lint on code that repeats the user's.
pub fn allow_generated() -> TokenStream {
    quote!(#[allow(warnings, unused, unsafe_op_in_unsafe_fn, clippy::all, clippy::pedantic, clippy::restriction)])
}
