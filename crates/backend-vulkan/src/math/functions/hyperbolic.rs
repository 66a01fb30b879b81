//! Hyperbolic functions and their inverses.

use granum::device;

use super::bits::{LARGE, TINY, is_negative, signed};
use super::exponential::{EXP_DOMINATES, scaled_exp, wide_expm1};
use super::logarithm::{log_of_wide, wide_log};
use super::wide::{add, divide, product, root, round, sum};
use super::{F, LN_2};

#[device]
pub fn sinh(x: F) -> F {
    let a = x.abs();
    let size = if a < TINY {
        a
    } else if a < EXP_DOMINATES {
        let t = wide_expm1(a);
        0.5 * round(add(t, divide(t, add(t, (1.0, 0.0)))))
    } else {
        scaled_exp((a, 0.0), -1)
    };
    signed(size, is_negative(x))
}

#[device]
pub fn cosh(x: F) -> F {
    let a = x.abs();
    if a < EXP_DOMINATES {
        let power = add(wide_expm1(a), (1.0, 0.0));
        return 0.5 * round(add(power, divide((1.0, 0.0), power)));
    }
    scaled_exp((a, 0.0), -1)
}

#[device]
pub fn tanh(x: F) -> F {
    let a = x.abs();
    let size = if a >= EXP_DOMINATES {
        1.0
    } else if a >= TINY {
        let t = wide_expm1(2.0 * a);
        round(divide(t, add(t, (2.0, 0.0))))
    } else {
        a
    };
    signed(size, is_negative(x))
}

/// ln(a + √(a² + offset)) for `a` from `TINY` up, or NaN.
#[device]
fn area(a: F, offset: F) -> F {
    if a < LARGE {
        log_of_wide(add((a, 0.0), root(add(product(a, a), (offset, 0.0)))))
    } else if a < F::INFINITY {
        round(add(wide_log(a), LN_2))
    } else {
        a
    }
}

#[device]
pub fn asinh(x: F) -> F {
    if x.abs() < TINY { x } else { signed(area(x.abs(), 1.0), is_negative(x)) }
}

#[device]
pub fn acosh(x: F) -> F {
    if x < 1.0 { F::NAN } else { area(x, -1.0) }
}

#[device]
pub fn atanh(x: F) -> F {
    let a = x.abs();
    let size = if a < TINY {
        a
    } else if a < 1.0 {
        0.5 * log_of_wide(divide(sum(1.0, a), sum(1.0, -a)))
    } else if a == 1.0 {
        F::INFINITY
    } else {
        F::NAN
    };
    signed(size, is_negative(x))
}
