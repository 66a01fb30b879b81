//! The twins of `std`'s traits, through which device code's operators and conversions go.
//!
//! `#[device]` on an `impl` of a trait of `std` implements its twin, and on a bound adds it. Only
//! ordinary generic code around a `kernel!` has to name one: `T: granum::ops::Add<Output = T>`.

mod arithmetic;
mod compare;
pub(crate) mod functions;
pub(crate) mod iterator;
pub(crate) mod option;
pub(crate) mod print;

pub use arithmetic::*;
pub use compare::{Ord, PartialEq, PartialOrd};

use crate::device;
use crate::lower::{arithmetic::cast, place};
use crate::number::{Number, Primitive};

/// Declares a trait of companions and implements it for one type, from one list of methods.
macro_rules! methods {
    ($name:ident $(<$parameter:ident: $bound:path>)? for $ty:ty {
        $($(#[$attribute:meta])* fn $method:ident $([$($generics:tt)*])? ($($inputs:tt)*) -> $result:ty $body:block)*
    }) => {
        #[device(mirror)]
        pub trait $name $(<$parameter: $bound>)?: Sized {
            $(fn $method $(<$($generics)*>)? ($($inputs)*) -> $result;)*
        }

        #[device(mirror)]
        impl $(<$parameter: $bound>)? $name $(<$parameter>)? for $ty {
            $($(#[$attribute])* fn $method $(<$($generics)*>)? ($($inputs)*) -> $result $body)*
        }
    };
}

pub(crate) use methods;

/// `a[i]` in device code.
#[device(mirror)]
pub trait Index<I> {
    /// The element.
    type Output: ?Sized;

    #[track_caller]
    fn index(&self, index: I) -> &Self::Output;
}

/// `a[i] = x` in device code.
#[device(mirror)]
pub trait IndexMut<I>: Index<I> {
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut Self::Output;
}

#[inline(always)]
#[track_caller]
fn checked(index: usize, extent: usize) -> usize {
    crate::language::fault::check_index(index, extent);
    index
}

#[device(mirror)]
impl<T> Index<usize> for [T] {
    type Output = T;

    #[track_caller]
    #[intrinsic(place::index)]
    fn index(&self, index: usize) -> &T {
        &self[checked(index, self.len())]
    }
}

#[device(mirror)]
impl<T> IndexMut<usize> for [T] {
    #[track_caller]
    #[intrinsic(place::index)]
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self[checked(index, self.len())]
    }
}

/// `T::default()` in device code.
#[device(mirror)]
#[diagnostic::on_unimplemented(note = "put `#[device]` on the impl, or above the `#[derive]`")]
pub trait Default: std::default::Default {
    fn default() -> Self;
}

#[device(mirror)]
impl<T: Primitive + std::default::Default> Default for T {
    fn default() -> Self {
        crate::zeroed()
    }
}

/// `T::from(x)` in device code.
#[device(mirror)]
#[diagnostic::on_unimplemented(note = "put `#[device]` on the impl")]
pub trait From<T>: std::convert::From<T> {
    fn from(value: T) -> Self;
}

#[device(mirror)]
impl<T: Primitive, U: Number + std::convert::From<T>> From<T> for U {
    #[intrinsic(cast::<U>)]
    fn from(value: T) -> Self {
        U::narrow(T::widen(value))
    }
}

/// `x.into()` in device code.
#[device(mirror)]
pub trait Into<T>: std::convert::Into<T> {
    fn into(self) -> T;
}

#[device(mirror)]
impl<T, U: From<T>> Into<U> for T {
    fn into(self) -> U {
        From::from(self)
    }
}
