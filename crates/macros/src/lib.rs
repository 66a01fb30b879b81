//! The macros of Granum's kernel language. Use them through the `granum` crate.
//!
//! Each body is expanded three ways: *native* code for the CPU, with operators and calls routed
//! through Granum's traits; a *syntax tree* for the GPU compiler; and a *witness*, a copy of the
//! body that never runs, from which rustc infers the types and callees that the tree refers to.

mod body;
mod derive;
mod device;
mod kernel;
mod names;

use proc_macro::TokenStream;
use syn::parse_macro_input;

/// Turns a closure into a kernel that runs on every backend.
///
/// `kernel!(|i| ...)` is labelled with its file and line, `kernel!("axpy", |i| ...)` by name.
/// Variables from outside are captured by copy, views by shared borrow, and of a struct only the
/// fields that the body names.
#[proc_macro]
pub fn kernel(input: TokenStream) -> TokenStream {
    let expanded = kernel::expand(&parse_macro_input!(input));
    expanded
        .unwrap_or_else(|error| {
            let errors = error.into_compile_error();
            quote::quote!({ #errors })
        })
        .into()
}

/// Makes a function, an `impl` block or a trait callable from kernels. It stays callable on the
/// host.
///
/// - An inherent method `call(&self, ...)` makes its type a kernel.
/// - A method marked `#[host]` is left alone.
/// - Above a type's `#[derive(...)]`, it makes the derived `PartialEq`, `PartialOrd` and `Default`
///   usable in kernels.
#[proc_macro_attribute]
pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    let expanded = device::expand(options.into(), parse_macro_input!(item));
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Lets a struct or an enum be used in kernels, and stored in views if it is plain data.
#[proc_macro_derive(DeviceType)]
pub fn derive_device_type(item: TokenStream) -> TokenStream {
    derive::expand(&parse_macro_input!(item)).unwrap_or_else(syn::Error::into_compile_error).into()
}
