//! Powers and roots.

use granum::device;

use super::bits::{
    FRACTION, INFINITE, ONE, is_negative, magnitude, normalise, power_of_two, scale, signed,
};
use super::exponential::scaled_exp;
use super::logarithm::precise_log;
use super::wide::{add, multiply, polynomial, product, root, round};
use super::{F, INVERSE_CBRT, INVERSE_CBRT_2};

const THIRD: F = 1.0 / 3.0;

#[device]
pub fn pow(x: F, y: F) -> F {
    let (base, exponent) = (magnitude(x), magnitude(y));
    if exponent == 0 || x == 1.0 || (base == ONE && exponent == INFINITE) {
        return 1.0;
    }
    let whole = exponent >= ONE && y.trunc() == y;
    let extreme = base == 0 || base == INFINITE;
    if base > INFINITE || exponent > INFINITE || (is_negative(x) && !whole && !extreme) {
        return F::NAN;
    }
    let size = if !extreme {
        scaled_exp(multiply(precise_log(x), (y, 0.0)), 0)
    } else if (base == 0) == is_negative(y) {
        F::INFINITY
    } else {
        0.0
    };
    signed(size, is_negative(x) && whole && (0.5 * y).trunc() != 0.5 * y)
}

#[device]
pub fn cbrt(x: F) -> F {
    if magnitude(x).wrapping_sub(1) >= INFINITE - 1 {
        return x;
    }
    let (m, e) = normalise(x);
    let thirds = (e + 3 * F::MAX_EXP) as u32;
    let (whole, extra) = ((thirds / 3) as i32 - F::MAX_EXP, thirds % 3);
    let a = m * power_of_two(extra as i32);

    // Newton's method on the inverse root needs no division, and each step doubles the good bits.
    let shrink = if extra == 0 { 1.0 } else { INVERSE_CBRT_2 };
    let guess = polynomial(INVERSE_CBRT, m) * if extra == 2 { shrink * shrink } else { shrink };
    let inverse = (guess * THIRD).mul_add((-a * guess).mul_add(guess * guess, 1.0), guess);
    let slope = inverse * inverse;
    let near = a * slope;
    let cube = multiply(product(near, near), (near, 0.0));
    let size = ((a - cube.0) - cube.1).mul_add(slope * THIRD, near);
    signed(size * power_of_two(whole), is_negative(x))
}

#[device]
pub fn hypot(x: F, y: F) -> F {
    let (greater, lesser) = (magnitude(x).max(magnitude(y)), magnitude(x).min(magnitude(y)));
    if lesser == INFINITE {
        return F::INFINITY;
    }
    let ((a, e), (b, lesser_e)) =
        (normalise(F::from_bits(greater)), normalise(F::from_bits(lesser)));
    if greater >= INFINITE || lesser == 0 || e - lesser_e > FRACTION as i32 {
        return F::from_bits(greater);
    }
    let b = b * power_of_two(lesser_e - e);
    scale(round(root(add(product(a, a), product(b, b)))), e)
}
