//! Logarithms.

use granum::device;

use super::bits::{INFINITE, TINY, magnitude, normalise};
use super::wide::{Wide, add, divide, multiply, ordered_sum, polynomial, round, sum};
use super::{F, LN_2, LOG, LOG2_E, LOG10_E, SQRT_2, TWO_THIRDS};

/// `s` and `e` such that ln |x| = 2 atanh s + e ln 2, with |s| ≤ 3 − 2√2.
#[device]
fn reduce(x: F) -> (Wide, F) {
    let (m, e) = normalise(x);
    let (m, e) = if m > SQRT_2 { (0.5 * m, e + 1) } else { (m, e) };
    (divide((m - 1.0, 0.0), ordered_sum(1.0, m)), e as F)
}

/// 2 atanh s + e ln 2, from the terms of the series after its first.
#[device]
fn restore(s: Wide, rest: Wide, e: F) -> Wide {
    let (head, tail) = ordered_sum(2.0 * s.0, rest.0);
    add(multiply((e, 0.0), LN_2), (head, tail + s.1.mul_add(2.0, rest.1)))
}

/// ln x for a positive finite `x`, good to a few hundredths of a unit in the last place of `F`.
#[device]
pub fn wide_log(x: F) -> Wide {
    let (s, e) = reduce(x);
    let z = s.0 * s.0;
    restore(s, (s.0 * z * polynomial(LOG, z).mul_add(z, TWO_THIRDS.0), 0.0), e)
}

/// ln |x| with enough further bits to be multiplied by any exponent that leaves a finite power.
#[device]
pub fn precise_log(x: F) -> Wide {
    let (s, e) = reduce(x);
    let z = multiply(s, s);
    let series = add(TWO_THIRDS, multiply(z, (polynomial(LOG, z.0), 0.0)));
    restore(s, multiply(multiply(s, z), series), e)
}

/// ln x for a positive `x` that is not within `TINY` of 1, unless it is 1.
#[device]
pub fn log_of_wide(x: Wide) -> F {
    let (head, tail) = wide_log(x.0);
    head + (tail + x.1 / x.0)
}

/// ln x times `factor`, with C's special cases.
#[device]
fn logarithm(x: F, factor: Wide) -> F {
    if x.to_bits().wrapping_sub(1) < INFINITE - 1 {
        round(multiply(wide_log(x), factor))
    } else if magnitude(x) == 0 {
        F::NEG_INFINITY
    } else if x == F::INFINITY {
        x
    } else {
        F::NAN
    }
}

#[device]
pub fn log(x: F) -> F {
    logarithm(x, (1.0, 0.0))
}

#[device]
pub fn log2(x: F) -> F {
    logarithm(x, LOG2_E)
}

#[device]
pub fn log10(x: F) -> F {
    logarithm(x, LOG10_E)
}

#[device]
pub fn log1p(x: F) -> F {
    if x.abs() < TINY * TINY {
        x
    } else if x.abs() < TINY {
        (-0.5 * x).mul_add(x, x)
    } else if x > -1.0 && x < F::INFINITY {
        log_of_wide(sum(1.0, x))
    } else if x == -1.0 {
        F::NEG_INFINITY
    } else if x > 0.0 {
        x
    } else {
        F::NAN
    }
}
