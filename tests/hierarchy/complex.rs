//! Complex numbers, against `num_complex` on the host.

use granum::prelude::*;
use granum::{Complex, ComplexPart};

use crate::common::*;
use crate::suite;

/// Defines a device function and a plain twin, which calls `num_complex`, from the same expressions.
macro_rules! twins {
    ($device:ident $host:ident [$len:literal] |$a:ident, $b:ident| $body:block) => {
        #[device]
        fn $device($a: Complex<f64>, $b: Complex<f64>) -> [Complex<f64>; $len] $body

        fn $host($a: Complex<f64>, $b: Complex<f64>) -> [Complex<f64>; $len] $body
    };
}

twins!(exact host_exact [14] |a, b| {
    let mut c = a;
    c += b;
    c *= a;
    c -= b.re;
    c *= 0.5;
    let flags = Complex::new(f64::from(a == b.conj()), f64::from(a.is_finite() && !b.is_nan()));
    let sum: Complex<f64> = [a, b, Complex::I].iter().copied().sum();
    [a + b, a - b, a * b, -a, a + b.re, a * b.im, 2.0 * a, 1.0 - a, c, a.scale(3.0), flags, sum,
     Complex::from(a.norm_sqr()), Complex::i() * b.l1_norm()]
});

twins!(rounded host_rounded [16] |a, b| {
    let (r, theta) = a.to_polar();
    [a / b, 2.0 / b, b.inv(), a.unscale(b.re), a.exp(), b.ln(), a.sqrt(), Complex::new(r, theta),
     Complex::from_polar(b.re, b.im), b.powi(-3), a.powf(1.5), b.powc(a), a.sin(), a.cos(), a.sinh(), a.cosh()]
});

#[device]
fn square<T: ComplexPart>(z: Complex<T>) -> Complex<T> {
    z.powu(2) * T::ONE
}

suite! {
    fn operators_and_methods_agree_with_num_complex(exec) {
        let rng = &mut rng(2);
        let mut draw = || Complex::new(rng.random_range(-3.0..3.0), rng.random_range(-3.0..3.0));
        let mut pairs: Vec<_> = (0..100).map(|_| (draw(), draw())).collect();
        let axes = [(0.0, 0.0), (-4.0, 0.0), (-4.0, -0.0), (4.0, 0.0), (0.0, -2.0), (1.0, -1.0)];
        pairs.extend(axes.map(|(re, im)| (Complex::new(re, im), Complex::new(1.0, 1.0))));
        let (x, mut y) = (View::from_slice(exec, "x", &pairs)?, View::zeros(exec, "y", [pairs.len()])?);
        exec.parallel_for(&mut y, kernel!(|i, y| *y = (exact(x[i].0, x[i].1), rounded(x[i].0, x[i].1))))?;
        for (&(a, b), (exact, rounded)) in pairs.iter().zip(y.to_vec()?) {
            assert_same(&exact, &host_exact(a, b), (a, b));
            for (case, (found, expected)) in rounded.into_iter().zip(host_rounded(a, b)).enumerate() {
                assert!((found - expected).norm() <= 1e-13 * expected.norm(), "{case} of {a}, {b}: {found}, not {expected}");
            }
        }
    }

    fn they_add_up_in_sums_and_atomically(exec) {
        let step = Complex::new(1.0_f32, -2.0);
        let mut bins = View::<Complex<f32>, 1, _>::zeros(exec, "bins", [2])?;
        let atomic = bins.atomic();
        let total = exec.parallel_reduce(0..100, Sum, kernel!(|i| {
            atomic.add_by_parts(i % 2, step * i as f32);
            square(step + i as f32)
        }))?;
        assert_eq!(total, (0..100).map(|i| (step + i as f32).powu(2)).sum());
        assert_eq!(bins.to_vec()?, [step * 2450.0, step * 2500.0]);
    }
}
