//! Integers and their methods.

use std::ops::{
    BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not, Shl, ShlAssign, Shr,
    ShrAssign,
};

use super::Number;
use crate::device;
use crate::ir::{Binary, Unary};
use crate::lower::arithmetic::{binary, unary};

/// A signed or unsigned integer of 8 to 64 bits.
///
/// Each method is that of `std` with overflow checks off, and is what device code calls for
/// concrete integers too. A shift takes its amount modulo the width.
#[device]
#[allow(missing_docs, reason = "each method is that of `std`")]
pub trait Integer:
    Number
    + Ord
    + std::hash::Hash
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + BitAndAssign
    + BitOrAssign
    + BitXorAssign
    + ShlAssign<u32>
    + ShrAssign<u32>
{
    /// The unsigned integer of the same width.
    type Unsigned: Integer;
    const BITS: u32;
    const MIN: Self;
    const MAX: Self;

    fn count_ones(self) -> u32 {
        if Self::BITS == 64 { ones::<u64>(self.cast()) } else { ones(zero_extend(self)) }
    }

    fn count_zeros(self) -> u32 {
        (!self).count_ones()
    }

    fn leading_zeros(self) -> u32 {
        if Self::BITS == 64 {
            leading::<u64>(self.cast())
        } else {
            leading(zero_extend(self)) - (32 - Self::BITS)
        }
    }

    fn trailing_zeros(self) -> u32 {
        if Self::BITS == 64 {
            trailing::<u64>(self.cast())
        } else {
            trailing(zero_extend(self)).min(Self::BITS)
        }
    }

    fn leading_ones(self) -> u32 {
        (!self).leading_zeros()
    }

    fn trailing_ones(self) -> u32 {
        (!self).trailing_zeros()
    }

    fn reverse_bits(self) -> Self {
        if Self::BITS == 64 {
            reversed::<u64>(self.cast()).cast()
        } else {
            (reversed(zero_extend(self)) >> (32 - Self::BITS)).cast()
        }
    }

    fn swap_bytes(self) -> Self {
        let mut swapped = Self::ZERO;
        #[unroll]
        for byte in 0..Self::BITS / 8 {
            let bits: u8 = (self >> (8 * byte)).cast();
            swapped |= bits.cast::<Self>() << (Self::BITS - 8 - 8 * byte);
        }
        swapped
    }

    fn rotate_left(self, n: u32) -> Self {
        let bits: Self::Unsigned = self.cast();
        ((bits << n) | (bits >> (0 - n))).cast()
    }

    fn rotate_right(self, n: u32) -> Self {
        self.rotate_left(0 - n)
    }

    fn wrapping_add(self, other: Self) -> Self {
        self + other
    }

    fn wrapping_sub(self, other: Self) -> Self {
        self - other
    }

    fn wrapping_mul(self, other: Self) -> Self {
        self * other
    }

    fn wrapping_neg(self) -> Self {
        Self::ZERO - self
    }

    #[track_caller]
    fn wrapping_div(self, other: Self) -> Self {
        self / other
    }

    #[track_caller]
    fn wrapping_rem(self, other: Self) -> Self {
        self % other
    }

    fn wrapping_shl(self, n: u32) -> Self {
        self << n
    }

    fn wrapping_shr(self, n: u32) -> Self {
        self >> n
    }

    fn wrapping_abs(self) -> Self {
        self.abs()
    }

    fn overflowing_add(self, other: Self) -> (Self, bool) {
        (self + other, (self + other < self) != other.is_negative())
    }

    fn overflowing_sub(self, other: Self) -> (Self, bool) {
        (self - other, (self - other > self) != other.is_negative())
    }

    fn overflowing_mul(self, other: Self) -> (Self, bool) {
        let product = self * other;
        let sign = if product.is_negative() { !Self::ZERO } else { Self::ZERO };
        (product, self.mul_high(other) != sign)
    }

    /// The high half of the full product.
    fn mul_high(self, other: Self) -> Self {
        if Self::BITS < 32 || (Self::BITS == 32 && Self::MIN != Self::ZERO) {
            return ((self.cast::<i64>() * other.cast::<i64>()) >> Self::BITS).cast();
        }
        let unsigned: Self = high::<Self::Unsigned>(self.cast(), other.cast()).cast();
        let correction = |a: Self, b: Self| if a.is_negative() { b } else { Self::ZERO };
        unsigned - correction(self, other) - correction(other, self)
    }

    fn checked_add(self, other: Self) -> Option<Self> {
        unless(self.overflowing_add(other))
    }

    fn checked_sub(self, other: Self) -> Option<Self> {
        unless(self.overflowing_sub(other))
    }

    fn checked_mul(self, other: Self) -> Option<Self> {
        unless(self.overflowing_mul(other))
    }

    fn checked_div(self, other: Self) -> Option<Self> {
        let overflows = self.is_negative() && self == Self::MIN && other == !Self::ZERO;
        if other == Self::ZERO || overflows { None } else { Some(self / other) }
    }

    fn checked_rem(self, other: Self) -> Option<Self> {
        Some(self - self.checked_div(other)? * other)
    }

    fn saturating_add(self, other: Self) -> Self {
        self.checked_add(other).unwrap_or(if other.is_negative() { Self::MIN } else { Self::MAX })
    }

    fn saturating_sub(self, other: Self) -> Self {
        self.checked_sub(other).unwrap_or(if other.is_negative() { Self::MAX } else { Self::MIN })
    }

    fn saturating_mul(self, other: Self) -> Self {
        let is_negative = self.is_negative() != other.is_negative();
        self.checked_mul(other).unwrap_or(if is_negative { Self::MIN } else { Self::MAX })
    }

    fn pow(self, exponent: u32) -> Self {
        super::power(self, exponent)
    }

    fn wrapping_pow(self, exponent: u32) -> Self {
        self.pow(exponent)
    }

    fn is_negative(self) -> bool {
        self < Self::ZERO
    }

    fn is_positive(self) -> bool {
        self > Self::ZERO
    }

    fn signum(self) -> Self {
        if self.is_negative() { !Self::ZERO } else { self.min(Self::ONE) }
    }

    fn abs(self) -> Self {
        if self.is_negative() { Self::ZERO - self } else { self }
    }

    fn unsigned_abs(self) -> Self::Unsigned {
        self.abs().cast()
    }

    fn abs_diff(self, other: Self) -> Self::Unsigned {
        (self.max(other) - self.min(other)).cast()
    }

    #[track_caller]
    fn div_euclid(self, other: Self) -> Self {
        if (self % other).is_negative() { self / other - other.signum() } else { self / other }
    }

    #[track_caller]
    fn rem_euclid(self, other: Self) -> Self {
        let remainder = self % other;
        if remainder.is_negative() { remainder + other.abs() } else { remainder }
    }

    #[track_caller]
    fn div_ceil(self, other: Self) -> Self {
        let remainder = self % other;
        let rounds_up = remainder != Self::ZERO && remainder.is_negative() == other.is_negative();
        if rounds_up { self / other + Self::ONE } else { self / other }
    }

    #[track_caller]
    fn next_multiple_of(self, other: Self) -> Self {
        self.div_ceil(other) * other
    }

    fn is_multiple_of(self, other: Self) -> bool {
        (if other == Self::ZERO { self } else { self % other }) == Self::ZERO
    }

    fn is_power_of_two(self) -> bool {
        self.count_ones() == 1
    }

    fn next_power_of_two(self) -> Self {
        if self <= Self::ONE { Self::ONE } else { (Self::ONE << (self - Self::ONE).ilog2()) << 1 }
    }

    #[track_caller]
    fn ilog2(self) -> u32 {
        assert!(self.is_positive(), "the argument of an integer logarithm must be positive");
        Self::BITS - 1 - self.leading_zeros()
    }

    #[track_caller]
    fn isqrt(self) -> Self {
        assert!(!self.is_negative(), "the argument of an integer square root cannot be negative");
        let (square, mut root) = (self.cast::<u64>(), 0_u64);
        for bit in (0..Self::BITS / 2).rev() {
            let larger = root | (1 << bit);
            root = if larger * larger <= square { larger } else { root };
        }
        root.cast()
    }
}

#[device]
fn unless<T: Integer>((result, overflowed): (T, bool)) -> Option<T> {
    if overflowed { None } else { Some(result) }
}

#[device]
fn zero_extend<T: Integer>(value: T) -> u32 {
    value.cast::<T::Unsigned>().cast()
}

/// Defines the operations that devices have on `u32` and `u64` alone.
macro_rules! word_operations {
    ($($name:ident($($argument:ident),*) -> $result:ty, $lower:expr, $narrow:expr, $wide:expr;)*) => {$(
        #[device]
        #[intrinsic($lower)]
        fn $name<T: Integer>($($argument: T),*) -> $result {
            let (narrow, wide) = ($narrow, $wide);
            if T::BITS == 64 { wide($($argument.cast::<u64>()),*).cast() } else { narrow($($argument.cast::<u32>()),*).cast() }
        }
    )*};
}

word_operations! {
    ones(a) -> u32, |l, a| unary(l, a, Unary::CountOnes), u32::count_ones, u64::count_ones;
    leading(a) -> u32, |l, a| unary(l, a, Unary::LeadingZeros), u32::leading_zeros, u64::leading_zeros;
    trailing(a) -> u32, |l, a| unary(l, a, Unary::TrailingZeros), u32::trailing_zeros, u64::trailing_zeros;
    reversed(a) -> T, |l, a| unary(l, a, Unary::ReverseBits), u32::reverse_bits, u64::reverse_bits;
    high(a, b) -> T, |l, a| binary(l, a, Binary::MulHigh),
        |a: u32, b| a.carrying_mul(b, 0).1, |a: u64, b| a.carrying_mul(b, 0).1;
}

macro_rules! integers {
    ($($unsigned:ty: $($ty:ty),*;)*) => {$($(
        #[device]
        impl Number for $ty {
            const ZERO: Self = 0;
            const ONE: Self = 1;
        }

        #[device]
        impl Integer for $ty {
            type Unsigned = $unsigned;
            const BITS: u32 = <$ty>::BITS;
            const MIN: Self = <$ty>::MIN;
            const MAX: Self = <$ty>::MAX;
        }
    )*)*};
}

integers!(u8: u8, i8; u16: u16, i16; u32: u32, i32; u64: u64, i64; usize: usize, isize;);
