//! The orders of comparison sorts and searches.

use granum::language::Environment;
use granum::{DeviceType, Kernel, device};

use crate::sort::RadixKey;

/// A strict weak order of `T`: [`Ascending`], [`Descending`], or any kernel such as
/// `kernel!(|a, b| a < b)` that says whether its first argument goes before its second.
///
/// One that is inconsistent, as `<` is among NaNs, is safe: a sort then leaves the same items in an
/// unspecified order, and a search gives unspecified positions that are in range.
#[device]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot order items of type `{T}`",
    note = "pass `kernel!(|a, b| a < b)`, or `Ascending` or `Descending` for numbers"
)]
pub trait Comparator<T>: Environment {
    /// Whether `a` goes strictly before `b`.
    fn less(&self, a: T, b: T) -> bool;
}

#[device]
impl<T, K: Kernel<(T, T), Output = bool>> Comparator<T> for K {
    fn less(&self, a: T, b: T) -> bool {
        self.call(a, b)
    }
}

/// The order of the radix sort. Floats are as in NumPy: −0 equals +0, and NaNs follow +∞.
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Ascending;

#[device]
impl<T: RadixKey> Comparator<T> for Ascending {
    fn less(&self, a: T, b: T) -> bool {
        a.to_ordered() < b.to_ordered()
    }
}

/// The reverse of [`Ascending`].
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Descending;

#[device]
impl<T: RadixKey> Comparator<T> for Descending {
    fn less(&self, a: T, b: T) -> bool {
        b.to_ordered() < a.to_ordered()
    }
}
