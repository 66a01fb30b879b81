//! The free functions of `std` that device code can call.

#![allow(missing_docs, reason = "each function is that of `std`")]

use std::cmp::Ordering;

use crate::device;
use crate::lower::arithmetic;

pub mod mem {
    use crate::device;

    #[device]
    #[intrinsic(crate::lower::place::swap)]
    pub fn swap<T>(a: &mut T, b: &mut T) {
        std::mem::swap(a, b);
    }

    #[device]
    pub fn replace<T>(place: &mut T, mut value: T) -> T {
        swap(place, &mut value);
        value
    }
}

pub mod cmp {
    use crate::device;

    #[device]
    pub fn min<T: Ord>(a: T, b: T) -> T {
        a.min(b)
    }

    #[device]
    pub fn max<T: Ord>(a: T, b: T) -> T {
        a.max(b)
    }
}

pub mod array {
    use crate::device;

    #[device]
    #[intrinsic(crate::lower::place::from_fn::<N>)]
    pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(f: F) -> [T; N] {
        std::array::from_fn(f)
    }
}

/// The derived order of two different variants of an enum.
#[device]
pub fn compare_variants<T: crate::ops::PartialOrd>(a: &T, b: &T) -> Option<Ordering> {
    __target!(
        std::cmp::PartialOrd::partial_cmp(a, b),
        discriminant(a).partial_cmp(&discriminant(b))
    )
}

#[device]
#[intrinsic(arithmetic::discriminant)]
fn discriminant<T>(_: &T) -> i64 {
    unreachable!("only GPUs compare discriminants")
}
