//! The numbers of the kernel language, as traits for generic code.

mod atomic;
pub(crate) mod complex;
mod integer;
mod primitive;
mod real;

use std::fmt::{Debug, Display};
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Rem, RemAssign, Sub, SubAssign};

pub use atomic::Atomic;
pub(crate) use atomic::Word;
pub use complex::ComplexPart;
pub use integer::Integer;
pub(crate) use primitive::{Arithmetic, Operand, Primitive, Wide};
pub use real::Real;

use crate::lower::arithmetic;
use crate::{Plain, device};

/// An integer of 8 to 64 bits, `f16`, `bf16`, `f32` or `f64`.
///
/// In device code integers wrap, in debug builds too, and dividing one by zero is a fault.
///
/// ```
/// # use granum::prelude::*;
/// #[device]
/// fn mean<T: Number>(a: T, b: T) -> T {
///     (a + b) / 2_i32.cast::<T>()
/// }
/// assert_eq!(mean(3, 5), 4);
/// ```
#[device]
pub trait Number:
    Arithmetic
    + bytemuck::Pod
    + Debug
    + Display
    + Default
    + PartialEq
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
{
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;

    /// Rust's `as`. To and from 16-bit floats, it goes through `f32`.
    #[intrinsic(arithmetic::cast::<T>)]
    fn cast<T: Number>(self) -> T {
        T::narrow(Self::widen(self))
    }
}

/// The number of type `U` that has the bits of `number`, which has the same size.
#[device]
#[intrinsic(arithmetic::reinterpret::<U>)]
pub fn bit_cast<T: Number, U: Number>(number: T) -> U {
    bytemuck::cast(number)
}

/// The value whose bytes are all zero.
#[device]
#[intrinsic(arithmetic::zeroed::<T>)]
pub fn zeroed<T: Plain>() -> T {
    // SAFETY: all zeros is a value of every plain type.
    unsafe { std::mem::zeroed() }
}

/// `base` to the power `exponent`, by repeated squaring.
#[device]
fn power<T: Number>(mut base: T, mut exponent: u32) -> T {
    let mut result = T::ONE;
    loop {
        if exponent & 1 == 1 {
            result *= base;
        }
        exponent >>= 1;
        if exponent == 0 {
            return result;
        }
        base *= base;
    }
}
