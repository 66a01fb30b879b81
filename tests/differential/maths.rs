//! The maths functions, against correctly rounded ones: `std`'s are among those under test.

use granum::prelude::*;
use granum::{bf16, f16};

use crate::edges;
use crate::floats::within;

/// The most that any function may be off on any backend, in units in the last place.
const ULPS: u64 = 4;

fn rounded<T: Real>(function: impl Fn(f64) -> f64, x: T) -> T {
    T::from_f64(function(x.to_f64()))
}

/// Each pair of edge values, and random pairs of ordinary and of all magnitudes.
fn operands<T: Real>() -> Vec<(T, T)> {
    let limit = T::MAX.to_f64().log2();
    let random = [edges::spread(-6.0..7.0, 4000), edges::spread(-limit..limit, 2000)].concat();
    let random = random.windows(2).map(|pair| (pair[0], pair[1]));
    edges::pairs(&edges::floats()).into_iter().chain(random).collect()
}

table! {
    functions<T: Real> for f16, bf16, f32, f64;
    operands(), within(ULPS), |(a, b): (T, T)| [
        a.exp() => rounded(pxfm::f_exp, a),
        a.exp2() => rounded(pxfm::f_exp2, a),
        a.exp_m1() => rounded(pxfm::f_expm1, a),
        a.ln() => rounded(pxfm::f_log, a),
        a.log2() => rounded(pxfm::f_log2, a),
        a.log10() => rounded(pxfm::f_log10, a),
        a.ln_1p() => rounded(pxfm::f_log1p, a),
        a.cbrt() => rounded(pxfm::f_cbrt, a),
        a.sin() => rounded(pxfm::f_sin, a),
        a.cos() => rounded(pxfm::f_cos, a),
        a.tan() => rounded(pxfm::f_tan, a),
        a.asin() => rounded(pxfm::f_asin, a),
        a.acos() => rounded(pxfm::f_acos, a),
        a.atan() => rounded(pxfm::f_atan, a),
        a.sinh() => rounded(pxfm::f_sinh, a),
        a.cosh() => rounded(pxfm::f_cosh, a),
        a.tanh() => rounded(pxfm::f_tanh, a),
        a.asinh() => rounded(pxfm::f_asinh, a),
        a.acosh() => rounded(pxfm::f_acosh, a),
        a.atanh() => rounded(pxfm::f_atanh, a),
        a.powf(b) => rounded(|a| pxfm::f_pow(a, b.to_f64()), a),
        a.atan2(b) => rounded(|a| pxfm::f_atan2(a, b.to_f64()), a),
        a.hypot(b) => rounded(|a| pxfm::f_hypot(a, b.to_f64()), a),
    ]
}

table! {
    compositions<T: Real> for f32, f64;
    edges::pairs(&edges::spread(1.0..8.0, 48)), within(2 * ULPS), |(a, b): (T, T)| [
        a.log(b), a.sin_cos().0, b.sin_cos().1,
    ]
}
