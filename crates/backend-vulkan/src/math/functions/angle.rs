//! Inverse trigonometric functions, each as the angle of a point.

use granum::device;

use super::bits::{
    FRACTION, LARGE, TINY, is_negative, magnitude, normalise, power_of_two, scale, signed,
};
use super::wide::{Wide, add, divide, polynomial, product, root, round, times};
use super::{ATAN, F, HALF_PI, SQRT_2};

/// A coordinate that is this many binary places below the other barely turns the point.
const NEGLIGIBLE: i32 = FRACTION as i32 + 8;

/// The angle of the point (x, y), or of (−x, y) if it is `mirrored`. Neither is negative.
#[device]
fn angle(y: Wide, x: Wide, mirrored: bool) -> F {
    let (above, below, right_angles) = if y.0 <= (SQRT_2 - 1.0) * x.0 {
        (y, x, 0.0)
    } else if y.0 <= (SQRT_2 + 1.0) * x.0 {
        (add(y, times(x, -1.0)), add(y, x), 0.5)
    } else {
        (times(x, -1.0), y, 1.0)
    };
    let t = divide(above, below);
    let z = t.0 * t.0;
    let turn = (t.0, (t.0 * z).mul_add(polynomial(ATAN, z), (-z).mul_add(t.1, t.1)));
    let right_angles: F = if mirrored { 2.0 - right_angles } else { right_angles };
    let (head, tail) = product(right_angles, HALF_PI.0);
    round(add((head, right_angles.mul_add(HALF_PI.1, tail)), times(turn, signed(1.0, mirrored))))
}

/// √(1 − x²), for |x| ≤ 1.
#[device]
fn other_leg(x: F) -> Wide {
    root(add((1.0, 0.0), product(-x, x)))
}

#[device]
pub fn asin(x: F) -> F {
    if x.abs() < TINY {
        x
    } else if x.abs() <= 1.0 {
        signed(angle((x.abs(), 0.0), other_leg(x), false), is_negative(x))
    } else {
        F::NAN
    }
}

#[device]
pub fn acos(x: F) -> F {
    if x.abs() <= 1.0 { angle(other_leg(x), (x.abs(), 0.0), is_negative(x)) } else { F::NAN }
}

#[device]
pub fn atan(x: F) -> F {
    let a = if x.abs() > LARGE * LARGE { LARGE * LARGE } else { x.abs() };
    if a >= TINY { signed(angle((a, 0.0), (1.0, 0.0), false), is_negative(x)) } else { x }
}

#[device]
pub fn atan2(y: F, x: F) -> F {
    if x.is_nan() || y.is_nan() {
        return F::NAN;
    }
    let ((rise, rise_exponent), (run, run_exponent)) = (normalise(y), normalise(x));
    // A zero rise is the flatter even beside a zero run.
    let slope = if magnitude(y) == 0 { i32::MIN / 2 } else { rise_exponent - run_exponent };
    let size = if slope < -NEGLIGIBLE && !is_negative(x) {
        scale(round(divide((rise, 0.0), (run, 0.0))), slope)
    } else {
        let rise = rise * power_of_two(slope.clamp(-NEGLIGIBLE, NEGLIGIBLE));
        angle((rise, 0.0), (run, 0.0), is_negative(x))
    };
    signed(size, is_negative(y))
}
