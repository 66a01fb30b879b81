//! Sums.

use std::marker::PhantomData;

use half::{bf16, f16};

use super::{Operator, Reducer};
use crate::language::Compound;
use crate::{DeviceType, Plain, device, ops, zeroed};

/// Adds the items. Integers wrap; floats are as accurate as pairwise summation, and 16-bit floats
/// accumulate in `f32`.
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Sum;

/// What [`Sum`] can add: a number, or a plain struct with a `#[device] impl Add` whose zero is all
/// zeros.
#[device]
pub trait Summand: Plain {
    /// The type of partial sums.
    type Accumulator: Plain + ops::Add<Output = Self::Accumulator>;

    /// One item as a partial sum.
    fn to_accumulator(self) -> Self::Accumulator;

    /// A sum as an item.
    fn from_accumulator(sum: Self::Accumulator) -> Self;
}

macro_rules! summands {
    ($([$($generics:tt)*] $ty:ty => $accumulator:ty, |$value:ident| $convert:expr;)*) => {$(
        #[device]
        impl<$($generics)*> Summand for $ty {
            type Accumulator = $accumulator;

            fn to_accumulator(self) -> $accumulator {
                let $value = self;
                $convert
            }

            fn from_accumulator($value: $accumulator) -> Self {
                $convert
            }
        }
    )*};
    ($($ty:ty)*) => { summands!($([] $ty => Self, |value| value;)*); };
}

summands! {
    [T: Compound + Plain + ops::Add<Output = T>] T => T, |value| value;
    [] f16 => f32, |value| value.cast();
    [] bf16 => f32, |value| value.cast();
}
summands!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize f32 f64);

#[derive(Clone, Copy, DeviceType)]
pub struct Addition<T>(PhantomData<T>);

#[device]
impl<T: Plain + ops::Add<Output = T>> Operator for Addition<T> {
    type Value = T;
    const COMMUTATIVE: bool = true;

    fn identity(&self) -> T {
        zeroed()
    }

    fn combine(&self, a: T, b: T) -> T {
        a + b
    }
}

#[device]
impl<T: Summand> Reducer<T> for Sum {
    type Operator = Addition<T::Accumulator>;
    type Value = T;
    type Output = T;

    fn operator(&self) -> Self::Operator {
        Addition(PhantomData)
    }

    fn lift(&self, _: usize, item: T) -> T::Accumulator {
        item.to_accumulator()
    }

    fn finish(&self, sum: T::Accumulator) -> T {
        T::from_accumulator(sum)
    }

    #[host]
    fn output(sum: T) -> T {
        sum
    }
}
