//! Sine, cosine and tangent.

use granum::device;

use super::bits::{
    FRACTION, LARGE, TINY, is_negative, long_product, long_signed, long_sum, power_of_two, signed,
    unpack, widen, window,
};
use super::wide::{Wide, add, divide, multiply, ordered_sum, polynomial, product, round, times};
use super::{COS, F, HALF_PI, SIN, TWO_OVER_PI, TWO_OVER_PI_WORDS};

/// `r` and `q` such that `a` = r + qπ/2 modulo 2π, with |r| ≤ π/4. NaN unless `a` is finite.
#[device]
fn reduce(a: F) -> (Wide, u32) {
    if a >= LARGE && a < F::INFINITY {
        return reduce_large(a);
    }
    let k = (a * TWO_OVER_PI).round_ties_even();
    let (head, tail) = add(((-k).mul_add(HALF_PI.0, a), 0.0), product(-k, HALF_PI.1));
    ((head, (-k).mul_add(HALF_PI.2, tail)), k as u32)
}

/// The 64 bits of 2/π from `position` on, counted from the start of its table.
#[device]
fn two_over_pi(position: u32) -> u64 {
    let word = (position / u64::BITS) as usize;
    window((TWO_OVER_PI_WORDS[word], TWO_OVER_PI_WORDS[word + 1]), position % u64::BITS)
}

/// Payne and Hanek's reduction: only 192 bits of 2/π bear on the product's quadrant and fraction.
#[device]
fn reduce_large(a: F) -> (Wide, u32) {
    let (m, exponent) = unpack(a);
    let (m, first) = (widen(m), (exponent - FRACTION as i32 + 62) as u32);
    let outer = (m.wrapping_mul(two_over_pi(first)), long_product(m, two_over_pi(first + 128)).0);
    let turns = long_sum(outer, long_product(m, two_over_pi(first + 64)));

    // Below the quadrant's two bits lies a signed fraction, which no float brings under 2⁻⁶⁴.
    let fraction = (window(turns, 2), turns.1 << 2);
    let negative = (fraction.0 as i64) < 0;
    let fraction = long_signed(fraction, negative);
    let zeros = fraction.0.leading_zeros();
    let top = window(fraction, zeros);
    let rest = top & (u64::MAX >> F::MANTISSA_DIGITS);
    let unit = signed(power_of_two(-64 - zeros as i32), negative);
    let r = multiply(times(((top - rest) as F, rest as F), unit), (HALF_PI.0, HALF_PI.1));
    (ordered_sum(r.0, r.1), (turns.0 >> 62) as u32 + negative as u32)
}

/// sin(r + qπ/2).
#[device]
fn sine(r: Wide, q: u32) -> Wide {
    let (z, z_tail) = product(r.0, r.0);
    let (one_less, lost) = ordered_sum(1.0, -0.5 * z);
    let (head, tail) = if q & 1 == 0 {
        let cube = multiply((z, z_tail), (r.0, 0.0));
        let series = polynomial(SIN, z);
        (r.0, cube.0.mul_add(series, cube.1.mul_add(series, r.1 * one_less)))
    } else {
        let small = (-r.0).mul_add(r.1, z_tail.mul_add(-0.5, lost));
        (one_less, (z * z).mul_add(polynomial(COS, z), small))
    };
    times(ordered_sum(head, tail), if q & 2 == 0 { 1.0 } else { -1.0 })
}

#[device]
pub fn sin(x: F) -> F {
    let (r, q) = reduce(x.abs());
    if x.abs() < TINY { x } else { signed(sine(r, q).0, is_negative(x)) }
}

#[device]
pub fn cos(x: F) -> F {
    let (r, q) = reduce(x.abs());
    sine(r, q.wrapping_add(1)).0
}

#[device]
pub fn tan(x: F) -> F {
    let (r, q) = reduce(x.abs());
    let (sin, cos) = (sine(r, 0), sine(r, 1));
    let (above, below) = if q & 1 == 0 { (sin, cos) } else { (times(cos, -1.0), sin) };
    if x.abs() < TINY { x } else { signed(round(divide(above, below)), is_negative(x)) }
}
