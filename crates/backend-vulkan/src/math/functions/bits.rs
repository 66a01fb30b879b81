//! Floats taken apart and put together in integers, which no device flushes.

use granum::device;

use super::{Bits, F};

/// The stored bits of the significand.
pub const FRACTION: u32 = F::MANTISSA_DIGITS - 1;
const BIAS: i32 = F::MAX_EXP - 1;
const UNIT: Bits = 1 << FRACTION;
const SIGN: Bits = 1 << (Bits::BITS - 1);
pub const ONE: Bits = (1.0 as F).to_bits();
pub const INFINITE: Bits = F::INFINITY.to_bits();
/// The exponent given to infinity, and negated to zero: far beyond any product's or quotient's.
const ENDLESS: i32 = 16 * F::MAX_EXP;
/// Below this, x² vanishes beside 1.
pub const TINY: F = 1.0 / LARGE;
/// Above this, 1 vanishes beside x².
pub const LARGE: F = (1u64 << (FRACTION / 2 + 3)) as F;

#[device]
pub fn magnitude(x: F) -> Bits {
    x.to_bits() & !SIGN
}

#[device]
pub fn is_negative(x: F) -> bool {
    x.to_bits() >= SIGN
}

/// `x`, negated if `negate` holds.
#[device]
pub fn signed(x: F, negate: bool) -> F {
    if negate { -x } else { x }
}

/// 2ⁿ, for `n` in the normal range.
#[device]
pub fn power_of_two(n: i32) -> F {
    F::from_bits(((n + BIAS) as Bits) << FRACTION)
}

/// |x| as `m · 2^(e − FRACTION)`, with bit `FRACTION` of `m` the highest set, unless `x` is zero.
#[device]
pub fn unpack(x: F) -> (Bits, i32) {
    let bits = magnitude(x);
    if bits >= UNIT {
        let exponent = if bits >= INFINITE { ENDLESS } else { (bits >> FRACTION) as i32 - BIAS };
        return ((bits & (UNIT - 1)) | UNIT, exponent);
    }
    let shift = bits.leading_zeros() - UNIT.leading_zeros();
    (bits << shift, if bits == 0 { -ENDLESS } else { 1 - BIAS - shift as i32 })
}

/// |x| as `m · 2^e`, with 1 ≤ `m` < 2.
#[device]
pub fn normalise(x: F) -> (F, i32) {
    let (significand, exponent) = unpack(x);
    (F::from_bits(significand | ONE), exponent)
}

/// The float nearest to `top · 2^(exponent − 63)`, where the highest bit of `top` is set.
#[device]
pub fn pack(top: u64, exponent: i32) -> F {
    let field = exponent + BIAS;
    let below_half = 62 - FRACTION + (1 - field).max(0) as u32;
    if exponent > BIAS {
        return F::INFINITY;
    }
    if below_half >= u64::BITS {
        return 0.0;
    }
    let halves = top >> below_half;
    let sticky = (halves << below_half != top) as u64;
    let kept = halves >> 1;
    let rounded = kept + (halves & (sticky | kept) & 1);
    // The leading bit, and any carry out of it, count towards the exponent field.
    F::from_bits((((field - 1).max(0) as Bits) << FRACTION) + rounded as Bits)
}

/// `x · 2ⁿ`, for a positive normal `x`.
#[device]
pub fn scale(x: F, n: i32) -> F {
    let bits = x.to_bits();
    let exponent = (bits >> FRACTION) as i32 - BIAS + n;
    if exponent > -BIAS && exponent <= BIAS {
        return F::from_bits(bits.wrapping_add((n as Bits) << FRACTION));
    }
    pack(widen(bits | UNIT) << (63 - FRACTION), exponent)
}

#[device]
#[allow(clippy::unnecessary_cast, reason = "it is needed in single precision")]
pub fn widen(bits: Bits) -> u64 {
    bits as u64
}

/// An unsigned 128-bit integer, high word first.
pub type Long = (u64, u64);

#[device]
pub fn long_product(a: u64, b: u64) -> Long {
    (a.mul_high(b), a.wrapping_mul(b))
}

/// The wrapping sum.
#[device]
pub fn long_sum(a: Long, b: Long) -> Long {
    let low = a.1.wrapping_add(b.1);
    (a.0.wrapping_add(b.0).wrapping_add((low < a.1) as u64), low)
}

/// The two's complement of `a` if `negate` holds, otherwise `a`.
#[device]
pub fn long_signed(a: Long, negate: bool) -> Long {
    if negate { long_sum((!a.0, !a.1), (0, 1)) } else { a }
}

/// The high word of `a << shift`, for a shift below 64.
#[device]
pub fn window(a: Long, shift: u32) -> u64 {
    (a.0 << shift) | (a.1 >> 1 >> (63 - shift))
}
