//! The float operators and methods whose results are the same everywhere.

use granum::prelude::*;
use granum::{bf16, f16};

use crate::edges;
use crate::harness::{NAN, Tolerance, properties};

/// What Vulkan allows a division or a square root, and what is built on them, in units in the last
/// place. Every other backend rounds them correctly.
fn division_ulps() -> u64 {
    if properties().backend == "vulkan" { 3 } else { 0 }
}

/// Whether the device reads and writes `f32` denormals as zero, which only Vulkan's may.
fn flushes_denormals() -> bool {
    #[cfg(feature = "vulkan")]
    if let granum::Properties { backend: "vulkan", ordinal, .. } = properties() {
        return !granum_backend_vulkan::VulkanDriver::floats(ordinal).unwrap().f32_denormals;
    }
    false
}

/// Accepts results that are at most `ulps` apart. On a device that flushes denormals, it also
/// accepts any result of `operands` so small that a denormal may be among or come of them.
pub fn ieee<I, const N: usize>(ulps: u64, operands: impl Fn(&I) -> [f64; N]) -> impl Tolerance<I> {
    let flushes = flushes_denormals();
    let smallest = f64::from(f32::MIN_POSITIVE);
    let is_extreme =
        move |x: f64| x != 0.0 && x.is_finite() && x.abs().min(x.abs().recip()) < smallest.sqrt();
    move |input: &I, actual: u64, expected: u64| {
        // Floats of one sign are in the order of their bits.
        let is_near = actual.abs_diff(expected) <= ulps && (actual == NAN) == (expected == NAN);
        is_near || (flushes && operands(input).into_iter().any(is_extreme))
    }
}

pub fn within<T: Real>(ulps: u64) -> impl Tolerance<(T, T)> {
    ieee(ulps, |&(a, b): &(T, T)| [a.to_f64(), b.to_f64()])
}

fn operands<T: Real>() -> Vec<(T, T)> {
    [edges::pairs(&edges::floats()), edges::pairs(&edges::spread(-8.0..8.0, 48))].concat()
}

table! {
    operators<T: Real> for f16, bf16, f32, f64;
    operands(), within(0), |(a, b): (T, T)| [
        a + b, a - b, a * b, a % b, -a,
        (a == b) as u8, (a != b) as u8, (a < b) as u8, (a <= b) as u8, (a > b) as u8,
        (a >= b) as u8,
        !(a < b) as u8, a.partial_cmp(&b).map_or(2, |order| order as i8), a.total_cmp(&b) as i8,
        { let mut x = a; x += b; x *= a; x -= b; x },
        // None of these may be fused, reassociated or simplified.
        a * b + a, a * a - b * b, (a + b) - a, a + T::ZERO, a * T::ZERO, a - a, T::ZERO - a,
        a.is_nan() as u8, a.is_infinite() as u8, a.is_finite() as u8, a.is_normal() as u8,
        a.is_sign_negative() as u8, a.is_sign_positive() as u8, a.copysign(b), a.signum(),
        a.to_bits(), T::from_bits(a.to_bits() >> 1),
        // `std` leaves open which of two zeros these give.
        a.min(b) + T::ZERO, a.max(b) + T::ZERO, a.clamp(-T::ONE, T::PI),
        T::MAX, T::MIN_POSITIVE, T::EPSILON, T::NEG_INFINITY, T::NAN, -T::ZERO,
    ]
}

table! {
    methods<T: Real> for f32, f64;
    operands(), within(0), |(a, b): (T, T)| [
        a.abs(), a.floor(), a.ceil(), a.trunc(), a.round(), a.round_ties_even(), a.fract(),
        a.mul_add(b, a), a.mul_add(b, -(a * b)), a.rem_euclid(b), a.to_degrees(), a.to_radians(),
        a.powi(0), a.powi(2),
    ]
}

table! {
    methods_of_halves<T: Real> for f16, bf16;
    operands(), within(0), |(a, b): (T, T)| [
        a.abs() => T::from_f32(a.to_f32().abs()),
        a.floor() => T::from_f32(a.to_f32().floor()),
        a.ceil() => T::from_f32(a.to_f32().ceil()),
        a.trunc() => T::from_f32(a.to_f32().trunc()),
        a.round() => T::from_f32(a.to_f32().round()),
        a.round_ties_even() => T::from_f32(a.to_f32().round_ties_even()),
        a.mul_add(b, a) => T::from_f32(a.to_f32().mul_add(b.to_f32(), a.to_f32())),
    ]
}

table! {
    division<T: Real> for f16, bf16, f32, f64;
    operands(), within(division_ulps()), |(a, b): (T, T)| [
        a / b, a / T::PI, { let mut x = a; x /= b; x },
        a.recip() => T::ONE / a,
        a.sqrt() => T::from_f64(a.to_f64().sqrt()),
    ]
}

table! {
    built_on_division<T: Real> for f32, f64;
    edges::pairs(&edges::spread(-4.0..4.0, 48)), within(division_ulps()), |(a, b): (T, T)| [
        a.div_euclid(b),
        a.powi(5) => a * ((a * a) * (a * a)),
        a.powi(-3) => 1.0 / (a * (a * a)),
    ]
}
