//! Minima and maxima, and where they are.

use std::marker::PhantomData;

use half::{bf16, f16};

use super::{Operator, Reducer};
use crate::{DeviceType, Plain, device, ops};

/// An ordered type with a least and a greatest value, from which [`Max`] and [`Min`] start.
pub trait Bounded: Plain + ops::PartialOrd {
    /// The least value: −∞ for floats.
    const LEAST: Self;
    /// The greatest value: +∞ for floats.
    const GREATEST: Self;
}

macro_rules! bounded {
    ($least:ident $greatest:ident: $($ty:ty)*) => {$(
        impl Bounded for $ty {
            const LEAST: Self = <$ty>::$least;
            const GREATEST: Self = <$ty>::$greatest;
        }
    )*};
}

bounded!(MIN MAX: i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
bounded!(NEG_INFINITY INFINITY: f16 bf16 f32 f64);

impl Bounded for bool {
    const LEAST: Self = false;
    const GREATEST: Self = true;
}

/// The result of [`ArgMin`] or [`ArgMax`] in device code and in views.
#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
pub struct Extreme<T> {
    /// The item's index; `usize::MAX` if there were no items.
    pub index: usize,
    /// The item.
    pub value: T,
}

/// Keeps the greater value if `MAX`, otherwise the lesser.
#[derive(Clone, Copy, DeviceType)]
pub struct Keep<T, const MAX: bool>(PhantomData<T>);

#[device]
impl<T: Bounded, const MAX: bool> Operator for Keep<T, MAX> {
    type Value = T;
    const COMMUTATIVE: bool = true;

    fn identity(&self) -> T {
        if MAX { T::LEAST } else { T::GREATEST }
    }

    fn combine(&self, a: T, b: T) -> T {
        if (if MAX { b > a } else { b < a }) | (b != b) { b } else { a }
    }
}

/// [`Keep`] with indices.
#[derive(Clone, Copy, DeviceType)]
pub struct Locate<T, const MAX: bool>(PhantomData<T>);

#[device]
impl<T: Bounded, const MAX: bool> Operator for Locate<T, MAX> {
    type Value = Extreme<T>;
    const COMMUTATIVE: bool = true;

    fn identity(&self) -> Extreme<T> {
        Extreme { index: usize::MAX, value: if MAX { T::LEAST } else { T::GREATEST } }
    }

    fn combine(&self, a: Extreme<T>, b: Extreme<T>) -> Extreme<T> {
        let beats = |a: T, b: T| (if MAX { a > b } else { a < b }) | ((a != a) & (b == b));
        if beats(b.value, a.value) | (!beats(a.value, b.value) & (b.index < a.index)) {
            b
        } else {
            a
        }
    }
}

macro_rules! reducers {
    ($($(#[$doc:meta])* $name:ident, $(#[$located_doc:meta])* $located:ident, $max:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, DeviceType)]
        pub struct $name;

        #[device]
        impl<T: Bounded> Reducer<T> for $name {
            type Operator = Keep<T, $max>;
            type Value = T;
            type Output = T;

            fn operator(&self) -> Self::Operator {
                Keep(PhantomData)
            }

            fn lift(&self, _: usize, item: T) -> T {
                item
            }

            fn finish(&self, extreme: T) -> T {
                extreme
            }

            #[host]
            fn output(extreme: T) -> T {
                extreme
            }
        }

        $(#[$located_doc])*
        #[derive(Clone, Copy, Debug, DeviceType)]
        pub struct $located;

        #[device]
        impl<T: Bounded> Reducer<T> for $located {
            type Operator = Locate<T, $max>;
            type Value = Extreme<T>;
            type Output = Option<(usize, T)>;

            fn operator(&self) -> Self::Operator {
                Locate(PhantomData)
            }

            fn lift(&self, index: usize, value: T) -> Extreme<T> {
                Extreme { index, value }
            }

            fn finish(&self, extreme: Extreme<T>) -> Extreme<T> {
                extreme
            }

            #[host]
            fn output(Extreme { index, value }: Extreme<T>) -> Self::Output {
                (index != usize::MAX).then_some((index, value))
            }
        }
    )*};
}

reducers! {
    /// The least item, or NaN if any is NaN. Of no items, the type's greatest value or +∞.
    Min,
    /// The lowest index of the least item, or of a NaN, with that item; `None` if there are none.
    ArgMin, false;
    /// The greatest item, or NaN if any is NaN. Of no items, the type's least value or −∞.
    Max,
    /// The lowest index of the greatest item, or of a NaN, with that item; `None` if there are none.
    ArgMax, true;
}
