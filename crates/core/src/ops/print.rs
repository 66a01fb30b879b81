//! What `print!` and its kin become in device code.

#![allow(missing_docs, reason = "only the macros' output names these items")]

use std::fmt::{self, Formatter};

use crate::ir::{Message, PrintHeader};
use crate::{Plain, device, lower};

/// Copies a value out from behind any number of references, as a method call finds it.
#[device(mirror)]
pub trait PrintMethods: Sized {
    fn printed(&self) -> Self;
}

#[device(mirror)]
impl<T: Plain> PrintMethods for T {
    fn printed(&self) -> T {
        *self
    }
}

/// Prints what `format`, a closure of host code that captures nothing, makes of `values`.
#[device]
#[intrinsic(|l, a| lower::print::print(l, a, &V::device_type(), message::<V, F>(IS_ERROR)))]
pub fn print<const IS_ERROR: bool, V: Plain, F: Fn(V, &mut Formatter<'_>) -> fmt::Result + Copy>(
    values: V,
    format: F,
) {
    let text = fmt::from_fn(move |formatter| format(values, formatter));
    if IS_ERROR { eprint!("{text}") } else { print!("{text}") }
}

fn message<V: Plain, F: Fn(V, &mut Formatter<'_>) -> fmt::Result + Copy>(
    is_error: bool,
) -> Message {
    const { assert!(size_of::<F>() == 0, "variables of device code need lower-case names") };
    let header = size_of::<PrintHeader>();
    Message {
        is_error,
        bytes: header + size_of::<V>().next_multiple_of(header),
        // SAFETY: the program has stored a `V` there, and `F` is a `Copy` closure of size zero.
        format: |values, formatter| unsafe {
            std::mem::zeroed::<F>()(values.as_ptr().cast::<V>().read_unaligned(), formatter)
        },
    }
}
