//! The methods of complex numbers that device code can call.

#![allow(missing_docs, reason = "each method is that of `num_complex`")]

use num_complex::Complex;

use super::ComplexPart;
use crate::device;
use crate::ops::methods;

methods!(ComplexMethods<T: ComplexPart> for Complex<T> {
    fn new(re: T, im: T) -> Self { Complex { re, im } }
    fn i() -> Self { Self::new(T::ZERO, T::ONE) }
    fn cis(phase: T) -> Self { Self::new(phase.cos(), phase.sin()) }
    fn from_polar(r: T, theta: T) -> Self { Self::cis(theta) * r }
    fn to_polar(self) -> (T, T) { (self.norm(), self.arg()) }
    fn conj(&self) -> Self { Self::new(self.re, -self.im) }
    fn norm_sqr(&self) -> T { self.re * self.re + self.im * self.im }
    fn norm(self) -> T { self.re.hypot(self.im) }
    fn l1_norm(&self) -> T { self.re.abs() + self.im.abs() }
    fn arg(self) -> T { self.im.atan2(self.re) }
    fn scale(&self, factor: T) -> Self { *self * factor }
    fn unscale(&self, divisor: T) -> Self { *self / divisor }
    fn inv(&self) -> Self { self.conj() / self.norm_sqr() }
    fn is_nan(self) -> bool { self.re.is_nan() || self.im.is_nan() }
    fn is_finite(self) -> bool { self.re.is_finite() && self.im.is_finite() }
    fn is_infinite(self) -> bool { !self.is_nan() && !self.is_finite() }

    fn exp(self) -> Self {
        let r = self.re.exp();
        // An infinite length has no imaginary part on the real axis, and a zero one has no angle.
        if self.im == T::ZERO {
            Self::new(r, self.im)
        } else if self.re == T::NEG_INFINITY && !self.im.is_finite() {
            Self::new(T::ZERO, T::ZERO)
        } else {
            Self::from_polar(r, self.im)
        }
    }
    fn ln(self) -> Self { Self::new(self.norm().ln(), self.arg()) }
    fn sqrt(self) -> Self {
        let half = T::from_f32(0.5);
        if self.im == T::ZERO {
            let root = self.re.abs().sqrt();
            let is_real = self.re.is_sign_positive();
            return if is_real { Self::new(root, self.im) } else { Self::new(T::ZERO, root.copysign(self.im)) };
        }
        // The root's greater part is a sum of positive terms, and gives the lesser by a division.
        let greater = (half * self.norm() + half * self.re.abs()).sqrt();
        let lesser = if self.im.is_infinite() { greater } else { half * (self.im.abs() / greater) };
        let (re, im) = if self.re < T::ZERO { (lesser, greater) } else { (greater, lesser) };
        Self::new(re, im.copysign(self.im))
    }
    fn powu(&self, exponent: u32) -> Self { power(*self, exponent) }
    fn powi(&self, exponent: i32) -> Self {
        power(if exponent < 0 { self.inv() } else { *self }, exponent.unsigned_abs())
    }
    fn powf(self, exponent: T) -> Self {
        if exponent == T::ZERO {
            return Self::new(T::ONE, T::ZERO);
        }
        Self::from_polar(self.norm().powf(exponent), self.arg() * exponent)
    }
    fn powc(self, exponent: Self) -> Self {
        let is_zero = exponent.l1_norm() == T::ZERO;
        if is_zero { Self::new(T::ONE, T::ZERO) } else { (exponent * self.ln()).exp() }
    }

    fn sinh(self) -> Self { Self::new(self.re.sinh() * self.im.cos(), self.re.cosh() * self.im.sin()) }
    fn cosh(self) -> Self { Self::new(self.re.cosh() * self.im.cos(), self.re.sinh() * self.im.sin()) }
    fn sin(self) -> Self { Self::new(self.re.sin() * self.im.cosh(), self.re.cos() * self.im.sinh()) }
    fn cos(self) -> Self { Self::new(self.re.cos() * self.im.cosh(), -self.re.sin() * self.im.sinh()) }
});

/// `base` to the power `exponent`, by repeated squaring.
#[device]
fn power<T: ComplexPart>(mut base: Complex<T>, mut exponent: u32) -> Complex<T> {
    let mut result = Complex::new(T::ONE, T::ZERO);
    while exponent > 0 {
        if exponent & 1 == 1 {
            result *= base;
        }
        exponent >>= 1;
        base *= base;
    }
    result
}
