//! Comparisons.

use std::cmp::Ordering;

use half::{bf16, f16};

use crate::ir::Binary;
use crate::lower::{Flow, Lowerer, Value, arithmetic::binary};
use crate::{DeviceType, device};

/// `==` and `!=` in device code.
#[device(mirror)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be compared in device code",
    note = "put `#[device]` above its `#[derive(PartialEq)]`, or on its impl"
)]
pub trait PartialEq<R: ?Sized = Self>: std::cmp::PartialEq<R> {
    fn eq(&self, other: &R) -> bool;

    fn ne(&self, other: &R) -> bool {
        !(*self == *other)
    }
}

/// `<` and its kin in device code.
#[device(mirror)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be ordered in device code",
    note = "put `#[device]` above its `#[derive(PartialOrd)]`, or on its impl"
)]
pub trait PartialOrd<R: ?Sized = Self>: std::cmp::PartialOrd<R> + PartialEq<R> {
    fn partial_cmp(&self, other: &R) -> Option<Ordering>;

    fn lt(&self, other: &R) -> bool {
        matches!(PartialOrd::partial_cmp(self, other), Some(Ordering::Less))
    }

    fn le(&self, other: &R) -> bool {
        matches!(PartialOrd::partial_cmp(self, other), Some(Ordering::Less | Ordering::Equal))
    }

    fn gt(&self, other: &R) -> bool {
        matches!(PartialOrd::partial_cmp(self, other), Some(Ordering::Greater))
    }

    fn ge(&self, other: &R) -> bool {
        matches!(PartialOrd::partial_cmp(self, other), Some(Ordering::Greater | Ordering::Equal))
    }
}

/// `cmp`, `min`, `max` and `clamp` in device code.
#[device(mirror)]
pub trait Ord: std::cmp::Ord + PartialOrd + Sized {
    fn cmp(&self, other: &Self) -> Ordering {
        PartialOrd::partial_cmp(self, other).unwrap_or(Ordering::Equal)
    }

    fn min(self, other: Self) -> Self {
        if other < self { other } else { self }
    }

    fn max(self, other: Self) -> Self {
        if other < self { self } else { other }
    }

    #[track_caller]
    fn clamp(self, min: Self, max: Self) -> Self {
        assert!(min <= max, "the limits of `clamp` are reversed");
        Ord::min(Ord::max(self, min), max)
    }
}

fn swapped(lowerer: &mut Lowerer, arguments: &[Value], op: Binary) -> Flow<Value> {
    binary(lowerer, &[arguments[1].clone(), arguments[0].clone()], op)
}

#[device]
fn by_operators<T: self::PartialOrd>(a: &T, b: &T) -> Option<Ordering> {
    if *a < *b {
        Some(Ordering::Less)
    } else if *a == *b {
        Some(Ordering::Equal)
    } else {
        (*a > *b).then_some(Ordering::Greater)
    }
}

macro_rules! scalars {
    ($($ty:ty)*) => {$(
        #[device(mirror)]
        impl PartialEq for $ty {
            #[intrinsic(|l, a| binary(l, a, Binary::Eq))]
            fn eq(&self, other: &Self) -> bool { *self == *other }
            #[intrinsic(|l, a| binary(l, a, Binary::Ne))]
            fn ne(&self, other: &Self) -> bool { *self != *other }
        }

        #[device(mirror)]
        impl PartialOrd for $ty {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> { by_operators(self, other) }
            #[intrinsic(|l, a| binary(l, a, Binary::Lt))]
            fn lt(&self, other: &Self) -> bool { *self < *other }
            #[intrinsic(|l, a| binary(l, a, Binary::Le))]
            fn le(&self, other: &Self) -> bool { *self <= *other }
            #[intrinsic(|l, a| swapped(l, a, Binary::Lt))]
            fn gt(&self, other: &Self) -> bool { *self > *other }
            #[intrinsic(|l, a| swapped(l, a, Binary::Le))]
            fn ge(&self, other: &Self) -> bool { *self >= *other }
        }
    )*};
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        scalars!($ty);

        #[device(mirror)]
        impl Ord for $ty {
            #[intrinsic(|l, a| binary(l, a, Binary::Min))]
            fn min(self, other: Self) -> Self { std::cmp::min(self, other) }
            #[intrinsic(|l, a| binary(l, a, Binary::Max))]
            fn max(self, other: Self) -> Self { std::cmp::max(self, other) }
        }
    )*};
}

integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
scalars!(bool f16 bf16 f32 f64);

impl Ord for bool {}

macro_rules! references {
    ($($a:ty, $b:ty;)*) => {$(
        #[device(mirror)]
        impl<A: PartialEq<B> + ?Sized, B: ?Sized> PartialEq<$b> for $a {
            fn eq(&self, other: &$b) -> bool { **self == **other }
        }

        #[device(mirror)]
        impl<A: PartialOrd<B> + ?Sized, B: ?Sized> PartialOrd<$b> for $a {
            fn partial_cmp(&self, other: &$b) -> Option<Ordering> { PartialOrd::partial_cmp(&**self, &**other) }
            fn lt(&self, other: &$b) -> bool { **self < **other }
            fn le(&self, other: &$b) -> bool { **self <= **other }
            fn gt(&self, other: &$b) -> bool { **self > **other }
            fn ge(&self, other: &$b) -> bool { **self >= **other }
        }
    )*};
}

references!(&A, &B; &mut A, &mut B;);

macro_rules! tuples {
    ($(($($part:ident $index:tt),*))*) => {$(
        #[device(mirror)]
        impl<$($part: PartialEq),*> PartialEq for ($($part,)*) {
            fn eq(&self, other: &Self) -> bool { $(self.$index == other.$index)&&* }
        }

        #[device(mirror)]
        impl<$($part: PartialOrd),*> PartialOrd for ($($part,)*) {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                $(if self.$index != other.$index {
                    return PartialOrd::partial_cmp(&self.$index, &other.$index);
                })*
                Some(Ordering::Equal)
            }
        }

        impl<$($part: Ord),*> Ord for ($($part,)*) {}
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

#[device(mirror)]
impl<T: PartialEq, const N: usize> PartialEq for [T; N] {
    fn eq(&self, other: &Self) -> bool {
        (0..N).all(|i| self[i] == other[i])
    }
}

#[device(mirror)]
impl<T: PartialEq + DeviceType> PartialEq for Option<T> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Some(a), Some(b)) => *a == *b,
            (a, b) => a.is_none() && b.is_none(),
        }
    }
}

#[device(mirror)]
impl PartialEq for Ordering {
    fn eq(&self, other: &Self) -> bool {
        *self as i8 == *other as i8
    }
}
