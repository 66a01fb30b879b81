//! Floating-point numbers and their methods.

use std::ops::Neg;

use half::{bf16, f16};

use super::{Integer, Number, Wide, bit_cast};
use crate::device;
use crate::ir::{Math, Unary};
use crate::lower::arithmetic::{math, mul_add, unary};

/// Calls the method of `f32` or `f64` that fits the first argument.
macro_rules! natively {
    ($method:ident($first:expr $(, $other:expr)*)) => {
        Self::narrow(match Self::widen($first) {
            Wide::Single(a) => Wide::Single(a.$method($($other.cast()),*)),
            Wide::Double(a) => Wide::Double(a.$method($($other.cast()),*)),
            _ => unreachable!("not a float"),
        })
    };
}

/// Declares the trait, with the methods that are single operations on a device listed apart.
macro_rules! real {
    (
        $(#[$attribute:meta])*
        operations { $($name:ident($($argument:ident),*) = $lower:ident($op:expr);)* }
        $($item:tt)*
    ) => {
        $(#[$attribute])*
        #[device]
        #[allow(missing_docs, reason = "each method is that of `std`")]
        pub trait Real: Number + Neg<Output = Self> {
            $(#[intrinsic(|lowerer, arguments| $lower(lowerer, arguments, $op))]
            fn $name(self $(, $argument: Self)*) -> Self {
                natively!($name(self $(, $argument)*))
            })*

            $($item)*
        }
    };
}

real! {
    /// `f16`, `bf16`, `f32` or `f64`.
    ///
    /// Each method is that of `std`, and is what device code calls for concrete floats too. The
    /// 16-bit types compute in `f32` and round after each operation.
    ///
    /// ```
    /// # use granum::prelude::*;
    /// #[device]
    /// fn gaussian<T: Real>(x: T) -> T {
    ///     (-x * x / T::from_f64(2.0)).exp()
    /// }
    /// assert_eq!(gaussian(0.0_f32), 1.0);
    /// ```
    operations {
        abs() = unary(Unary::Abs);
        sqrt() = unary(Unary::Sqrt);
        floor() = unary(Unary::Floor);
        ceil() = unary(Unary::Ceil);
        trunc() = unary(Unary::Trunc);
        round_ties_even() = unary(Unary::RoundEven);
        exp() = math(Math::Exp);
        exp2() = math(Math::Exp2);
        exp_m1() = math(Math::Expm1);
        ln() = math(Math::Log);
        log2() = math(Math::Log2);
        log10() = math(Math::Log10);
        ln_1p() = math(Math::Log1p);
        cbrt() = math(Math::Cbrt);
        sin() = math(Math::Sin);
        cos() = math(Math::Cos);
        tan() = math(Math::Tan);
        asin() = math(Math::Asin);
        acos() = math(Math::Acos);
        atan() = math(Math::Atan);
        sinh() = math(Math::Sinh);
        cosh() = math(Math::Cosh);
        tanh() = math(Math::Tanh);
        powf(exponent) = math(Math::Pow);
        atan2(x) = math(Math::Atan2);
        hypot(other) = math(Math::Hypot);
    }

    /// The unsigned integer of the same size.
    type Bits: Integer;
    const EPSILON: Self;
    const INFINITY: Self;
    const NEG_INFINITY: Self;
    const NAN: Self;
    const MIN_POSITIVE: Self;
    const MAX: Self;
    const PI: Self;

    /// The nearest number to `value`: how generic code writes a literal.
    fn from_f64(value: f64) -> Self {
        value.cast()
    }

    fn from_f32(value: f32) -> Self {
        value.cast()
    }

    fn to_f64(self) -> f64 {
        self.cast()
    }

    fn to_f32(self) -> f32 {
        self.cast()
    }

    fn from_bits(bits: Self::Bits) -> Self {
        bit_cast(bits)
    }

    fn to_bits(self) -> Self::Bits {
        bit_cast(self)
    }

    /// `self * factor + term`, rounded once. Nothing else fuses a product with a sum.
    #[intrinsic(mul_add)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        natively!(mul_add(self, factor, term))
    }

    // `std` composes these three of other functions, which overflow and cancel; GPUs do not.
    #[intrinsic(|lowerer, arguments| math(lowerer, arguments, Math::Asinh))]
    fn asinh(self) -> Self {
        libm::asinh(self.cast()).cast()
    }

    #[intrinsic(|lowerer, arguments| math(lowerer, arguments, Math::Acosh))]
    fn acosh(self) -> Self {
        if self < Self::ONE { Self::NAN } else { libm::acosh(self.cast()).cast() }
    }

    #[intrinsic(|lowerer, arguments| math(lowerer, arguments, Math::Atanh))]
    fn atanh(self) -> Self {
        libm::atanh(self.cast()).cast()
    }

    fn is_nan(self) -> bool {
        self != self
    }

    fn is_infinite(self) -> bool {
        self.abs() == Self::INFINITY
    }

    fn is_finite(self) -> bool {
        self.abs() < Self::INFINITY
    }

    fn is_normal(self) -> bool {
        self.is_finite() && self.abs() >= Self::MIN_POSITIVE
    }

    fn is_sign_negative(self) -> bool {
        self.to_bits() & sign::<Self>() == sign::<Self>()
    }

    fn is_sign_positive(self) -> bool {
        !self.is_sign_negative()
    }

    fn copysign(self, other: Self) -> Self {
        Self::from_bits(self.to_bits() & !sign::<Self>() | other.to_bits() & sign::<Self>())
    }

    fn signum(self) -> Self {
        if self.is_nan() { self } else { Self::ONE.copysign(self) }
    }

    /// The lesser number, ignoring a NaN; `self` if they are equal.
    fn min(self, other: Self) -> Self {
        if (other < self) | self.is_nan() { other } else { self }
    }

    /// The greater number, ignoring a NaN; `self` if they are equal.
    fn max(self, other: Self) -> Self {
        if (other > self) | self.is_nan() { other } else { self }
    }

    #[track_caller]
    fn clamp(self, min: Self, max: Self) -> Self {
        assert!(min <= max, "the limits of `clamp` are reversed or NaN");
        if self < min { min } else if self > max { max } else { self }
    }

    fn total_cmp(&self, other: &Self) -> std::cmp::Ordering {
        let key = |x: Self| if x.is_sign_negative() { !x.to_bits() } else { x.to_bits() | sign::<Self>() };
        key(*self).cmp(&key(*other))
    }

    fn round(self) -> Self {
        let whole = self.trunc();
        if (self - whole).abs() >= Self::from_f32(0.5) { whole + self.signum() } else { whole }
    }

    fn fract(self) -> Self {
        self - self.trunc()
    }

    fn recip(self) -> Self {
        Self::ONE / self
    }

    /// By repeated multiplication, so it gives the same bits on every backend.
    fn powi(self, exponent: i32) -> Self {
        let power = super::power(self, exponent.unsigned_abs());
        if exponent < 0 { power.recip() } else { power }
    }

    fn log(self, base: Self) -> Self {
        self.ln() / base.ln()
    }

    fn sin_cos(self) -> (Self, Self) {
        (self.sin(), self.cos())
    }

    fn to_degrees(self) -> Self {
        self * Self::from_f64(const { 180.0 / std::f64::consts::PI })
    }

    fn to_radians(self) -> Self {
        self * (Self::PI / Self::from_f32(180.0))
    }

    fn rem_euclid(self, other: Self) -> Self {
        let remainder = self % other;
        if remainder < Self::ZERO { remainder + other.abs() } else { remainder }
    }

    fn div_euclid(self, other: Self) -> Self {
        let quotient = (self / other).trunc();
        if self % other < Self::ZERO { quotient - other.signum() } else { quotient }
    }
}

/// The mask of the sign bit.
#[device]
fn sign<T: Real>() -> T::Bits {
    !(<T::Bits as Integer>::MAX >> 1)
}

macro_rules! reals {
    ($($ty:ty: $bits:ty, $zero:expr, $one:expr, $pi:expr;)*) => {$(
        #[device]
        impl Number for $ty {
            const ZERO: Self = $zero;
            const ONE: Self = $one;
        }

        #[device]
        impl Real for $ty {
            type Bits = $bits;
            const EPSILON: Self = <$ty>::EPSILON;
            const INFINITY: Self = <$ty>::INFINITY;
            const NEG_INFINITY: Self = <$ty>::NEG_INFINITY;
            const NAN: Self = <$ty>::NAN;
            const MIN_POSITIVE: Self = <$ty>::MIN_POSITIVE;
            const MAX: Self = <$ty>::MAX;
            const PI: Self = $pi;
        }
    )*};
}

reals! {
    f16: u16, f16::ZERO, f16::ONE, f16::PI;
    bf16: u16, bf16::ZERO, bf16::ONE, bf16::PI;
    f32: u32, 0.0, 1.0, std::f32::consts::PI;
    f64: u64, 0.0, 1.0, std::f64::consts::PI;
}
