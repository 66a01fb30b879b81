//! Operations with one right answer, computed in integers.

use granum::device;

use super::F;
use super::bits::{
    FRACTION, INFINITE, Long, is_negative, long_product, long_signed, long_sum, magnitude, pack,
    signed, unpack, widen, window,
};

/// How far a significand can be shifted up within 64 bits.
const HEADROOM: u32 = 63 - FRACTION;

#[device]
pub fn fmod(x: F, y: F) -> F {
    if magnitude(x) >= INFINITE || magnitude(y) > INFINITE || magnitude(y) == 0 {
        return F::NAN;
    }
    if magnitude(x) < magnitude(y) {
        return x;
    }
    let ((dividend, e), (divisor, unit)) = (unpack(x), unpack(y));
    let (mut remainder, mut places) = (widen(dividend), (e - unit) as u32);
    loop {
        let step = places.min(HEADROOM);
        remainder = (remainder << step) % widen(divisor).max(1);
        places -= step;
        if places == 0 {
            break;
        }
    }
    let zeros = remainder.leading_zeros();
    let exponent = unit + HEADROOM as i32 - zeros as i32;
    signed(if remainder == 0 { 0.0 } else { pack(remainder << zeros, exponent) }, is_negative(x))
}

/// `a >> shift`, with its lowest bit set if any set bit was lost.
#[device]
fn shift_sticky(a: Long, shift: u32) -> Long {
    let shift = shift.min(127);
    let a = if shift >= u64::BITS { (0, a.0 | (a.1 != 0) as u64) } else { a };
    let shift = shift % u64::BITS;
    let lost = (a.1 >> shift << shift != a.1) as u64;
    (a.0 >> shift, (a.0 << 1 << (63 - shift)) | (a.1 >> shift) | lost)
}

/// `a * b + c` rounded once, for devices that do not fuse it.
#[device]
pub fn mul_add(a: F, b: F, c: F) -> F {
    let (greater, lesser) = (magnitude(a).max(magnitude(b)), magnitude(a).min(magnitude(b)));
    if greater >= INFINITE || lesser == 0 {
        return a * b + c;
    }
    if magnitude(c) >= INFINITE {
        return c;
    }
    // Both terms become integers in which bit 124 is worth two to their exponent.
    let ((ma, ea), (mb, eb), (mc, ec)) = (unpack(a), unpack(b), unpack(c));
    let product = long_product(widen(ma) << (HEADROOM - 1), widen(mb) << (HEADROOM - 1));
    let exponent = (ea + eb).max(ec);
    let product = shift_sticky(product, (exponent - ea - eb) as u32);
    let addend = shift_sticky((widen(mc) << (HEADROOM - 3), 0), (exponent - ec) as u32);

    let negative = is_negative(a) != is_negative(b);
    let total = long_sum(product, long_signed(addend, negative != is_negative(c)));
    let flipped = (total.0 as i64) < 0;
    let total = long_signed(total, flipped);
    let (total, exponent) =
        if total.0 == 0 { ((total.1, 0), exponent - 64) } else { (total, exponent) };
    if total.0 == 0 {
        return 0.0;
    }
    let zeros = total.0.leading_zeros();
    let top = window(total, zeros) | (total.1 << zeros != 0) as u64;
    signed(pack(top, exponent + 3 - zeros as i32), negative != flipped)
}
