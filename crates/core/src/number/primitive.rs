//! Native arithmetic with the kernel language's semantics.

use std::ops::{Add, Div, Mul, Neg, Rem, Sub};

use half::{bf16, f16};

use crate::language::fault::raise;
use crate::{FaultCause, Plain};

/// A number or a `bool`, or a reference to one: what the built-in operators take.
pub trait Operand {
    type Scalar: Primitive;

    fn scalar(operand: Self) -> Self::Scalar;
}

impl<T: Primitive> Operand for &T {
    type Scalar = T;

    #[inline(always)]
    fn scalar(operand: Self) -> T {
        *operand
    }
}

/// A number or a `bool`.
pub trait Primitive: Plain + Operand<Scalar = Self> {
    fn widen(value: Self) -> Wide;
}

/// A number in the widest type from which `as` gives the same results as from its own.
#[derive(Clone, Copy)]
pub enum Wide {
    Signed(i64),
    Unsigned(u64),
    Single(f32),
    Double(f64),
}

/// The operators of a number.
pub trait Arithmetic: Primitive {
    fn narrow(wide: Wide) -> Self;
    fn native_neg(a: Self) -> Self;
    fn native_add(a: Self, b: Self) -> Self;
    fn native_sub(a: Self, b: Self) -> Self;
    fn native_mul(a: Self, b: Self) -> Self;
    #[track_caller]
    fn native_div(a: Self, b: Self) -> Self;
    #[track_caller]
    fn native_rem(a: Self, b: Self) -> Self;
}

macro_rules! primitives {
    ($wide:ident, $convert:expr; $($ty:ty)*) => {$(
        impl Operand for $ty {
            type Scalar = Self;

            #[inline(always)]
            fn scalar(operand: Self) -> Self {
                operand
            }
        }

        impl Primitive for $ty {
            #[inline(always)]
            fn widen(value: Self) -> Wide {
                Wide::$wide($convert(value) as _)
            }
        }
    )*};
}

primitives!(Signed, std::convert::identity; i8 i16 i32 i64 isize);
primitives!(Unsigned, std::convert::identity; bool u8 u16 u32 u64 usize);
primitives!(Single, f32::from; f16 bf16 f32);
primitives!(Double, std::convert::identity; f64);

macro_rules! arithmetic {
    (integers $($ty:ty)*) => {$(
        arithmetic!(@ $ty, $ty, std::convert::identity, <$ty>::wrapping_neg,
            native_add <$ty>::wrapping_add, native_sub <$ty>::wrapping_sub, native_mul <$ty>::wrapping_mul;
            native_div <$ty>::wrapping_div, native_rem <$ty>::wrapping_rem);
    )*};
    (floats $($ty:ty: $through:ty, $convert:expr;)*) => {$(
        arithmetic!(@ $ty, $through, $convert, Neg::neg, native_add Add::add, native_sub Sub::sub,
            native_mul Mul::mul, native_div Div::div, native_rem Rem::rem;);
    )*};
    (@ $ty:ty, $through:ty, $convert:expr, $neg:expr, $($name:ident $op:expr),*; $($division:ident $divide:expr),*) => {
        impl Arithmetic for $ty {
            #[inline(always)]
            fn narrow(wide: Wide) -> Self {
                $convert(match wide {
                    Wide::Signed(value) => value as $through,
                    Wide::Unsigned(value) => value as $through,
                    Wide::Single(value) => value as $through,
                    Wide::Double(value) => value as $through,
                })
            }

            #[inline(always)]
            fn native_neg(a: Self) -> Self {
                $neg(a)
            }

            $(#[inline(always)]
            fn $name(a: Self, b: Self) -> Self {
                $op(a, b)
            })*

            $(#[inline(always)]
            fn $division(a: Self, b: Self) -> Self {
                if b == 0 {
                    raise(FaultCause::DivisionByZero);
                }
                $divide(a, b)
            })*
        }
    };
}

arithmetic!(integers i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
arithmetic! { floats
    f16: f32, f16::from_f32;
    bf16: f32, bf16::from_f32;
    f32: f32, std::convert::identity;
    f64: f64, std::convert::identity;
}
