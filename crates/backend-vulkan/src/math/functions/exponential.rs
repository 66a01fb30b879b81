//! Exponentials.

use granum::device;

use super::bits::{FRACTION, TINY, power_of_two, scale};
use super::wide::{Wide, add, multiply, ordered_sum, polynomial, product, round, sum, times};
use super::{EXP, F, LN_2, LOG2_E};

/// Beyond this, both eˣ and 2ˣ overflow or vanish.
pub const EXP_LIMIT: F = (F::MAX_EXP + 2 * FRACTION as i32) as F;
/// Beyond this, 1 vanishes beside eˣ, and e⁻ˣ beside 1.
pub const EXP_DOMINATES: F = FRACTION as F;

/// eʳ − 1 for |r| ≤ ln 2 / 2.
#[device]
fn reduced_expm1(r: Wide) -> Wide {
    let square = product(r.0, r.0);
    let (head, tail) = ordered_sum(r.0, 0.5 * square.0);
    let small = square.1.mul_add(0.5, r.1.mul_add(head, r.1) + tail);
    (head, (square.0 * r.0).mul_add(polynomial(EXP, r.0), small))
}

/// `m` and `k` such that eˣ = (1 + m) · 2ᵏ.
#[device]
fn reduce(x: Wide) -> (Wide, i32) {
    let k = (x.0 * LOG2_E.0).round_ties_even();
    let r = sum((-k).mul_add(LN_2.0, x.0), (-k).mul_add(LN_2.1, x.1));
    (reduced_expm1(r), k as i32)
}

/// (1 + m) · 2ᵏ.
#[device]
fn restore(m: Wide, k: i32) -> F {
    let (head, tail) = ordered_sum(1.0, m.0);
    scale(head + (tail + m.1), k)
}

/// The result for an argument that is NaN or beyond [`EXP_LIMIT`].
#[device]
fn saturated(x: F) -> F {
    if x < 0.0 { 0.0 } else { x * F::INFINITY }
}

/// eˣ · 2ⁿ, for a small `n`.
#[device]
pub fn scaled_exp(x: Wide, n: i32) -> F {
    if x.0.abs() < EXP_LIMIT {
        let (m, k) = reduce(x);
        return restore(m, k + n);
    }
    saturated(x.0)
}

/// eˣ − 1, for |x| up to twice [`EXP_DOMINATES`].
#[device]
pub fn wide_expm1(x: F) -> Wide {
    let (m, k) = reduce((x, 0.0));
    let power = power_of_two(k);
    add(sum(power, -1.0), times(m, power))
}

#[device]
pub fn exp(x: F) -> F {
    scaled_exp((x, 0.0), 0)
}

#[device]
pub fn exp2(x: F) -> F {
    if x.abs() < EXP_LIMIT {
        let k = x.round_ties_even();
        return restore(reduced_expm1(multiply((x - k, 0.0), LN_2)), k as i32);
    }
    saturated(x)
}

#[device]
pub fn expm1(x: F) -> F {
    if x.abs() < TINY * TINY {
        x
    } else if x.abs() < EXP_DOMINATES {
        round(wide_expm1(x))
    } else {
        exp(x) - 1.0
    }
}
