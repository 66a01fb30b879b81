//! The values at which arithmetic goes wrong.

use granum::prelude::*;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

pub fn pairs<T: Copy>(values: &[T]) -> Vec<(T, T)> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).collect()
}

/// Small numbers, the neighbours of each type's limits and of each float's last exact integer, ties
/// for conversion to floats, and some random ones, all cut to the width of `T`.
pub fn integers<T: Number>() -> Vec<T> {
    let powers = [0, 3, 7, 8, 11, 15, 16, 24, 31, 32, 53, 63].map(|exponent| 1_u64 << exponent);
    let neighbours = powers.into_iter().flat_map(|power| [power - 1, power, power + 1]);
    let ties = [(1 << 24) + 3, (1 << 53) + 3, (1 << 60) + (1 << 36) + 1, 65519, 65520];
    let mut random = StdRng::seed_from_u64(1);
    let mut values = Vec::new();
    for magnitude in neighbours.chain(ties).chain([10, 100]).chain((0..4).map(|_| random.random()))
    {
        for value in [magnitude, magnitude.wrapping_neg()].map(Number::cast::<T>) {
            if !values.contains(&value) {
                values.push(value);
            }
        }
    }
    values
}

/// Both signs of zeros, denormals, limits, infinities, NaNs, ties for rounding, the neighbours of
/// each integer type's limits, and some random numbers.
pub fn floats<T: Real>() -> Vec<T> {
    let beside = |x: T| [x.to_bits() - T::Bits::ONE, x.to_bits(), x.to_bits() + T::Bits::ONE];
    let centres = [0.5, 1.0, 128.0, 256.0, 32768.0, 65520.0].into_iter();
    let centres = centres.chain([23, 31, 32, 52, 63, 64].map(|exponent| 2_f64.powi(exponent)));
    let centres = centres.map(T::from_f64).chain([T::MIN_POSITIVE, T::MAX]);
    let mut random = StdRng::seed_from_u64(2);
    let ordinary = [0.0, 0.1, 1.5, 2.0, 2.5, 3.0, 127.5, 255.5, 1e-7, 1e-40, 1e40].into_iter();
    let ordinary = ordinary.chain((0..4).map(|_| random.random_range(0.0..1000.0)));
    (centres.flat_map(beside).chain([T::Bits::ONE]).map(T::from_bits))
        .chain(ordinary.map(T::from_f64))
        .chain([T::NAN, T::EPSILON, T::PI])
        .flat_map(|magnitude| [magnitude, -magnitude])
        // What follows an infinity is a signalling NaN, which `min` and `max` treat as they like.
        .map(|x| if x.is_nan() { T::NAN.copysign(x) } else { x })
        .collect()
}

/// Numbers of both signs whose magnitudes are spread evenly over the exponents in `range`.
pub fn spread<T: Real>(range: std::ops::Range<f64>, count: usize) -> Vec<T> {
    let mut random = StdRng::seed_from_u64(3);
    let sign = |negative| if negative { -1.0 } else { 1.0 };
    (0..count)
        .map(|_| T::from_f64(random.random_range(range.clone()).exp2() * sign(random.random())))
        .collect()
}
