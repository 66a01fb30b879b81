//! The operators of complex numbers. They round as `num_complex`'s own do.

use num_complex::Complex;

use super::ComplexPart;
use crate::device;

macro_rules! operators {
    (@ [$($generics:tt)*] $name:ident $method:ident
        |$a:ident: $left:ty, $b:ident: $right:ty| -> $output:ty, ($re:expr, $im:expr)
    ) => {
        #[device(mirror)]
        impl<$($generics)*> $name<$right> for $left {
            fn $method(self, $b: $right) -> $output {
                let $a = self;
                Complex { re: $re, im: $im }
            }
        }
    };
    ($generics:tt $left:ty, $right:ty => $output:ty:
        $($name:ident $method:ident |$a:ident, $b:ident| $parts:tt;)*
    ) => {$(
        operators!(@ $generics $name $method |$a: $left, $b: $right| -> $output, $parts);
    )*};
}

operators! { [T: ComplexPart] Complex<T>, Complex<T> => Complex<T>:
    Add add |a, b| (a.re + b.re, a.im + b.im);
    Sub sub |a, b| (a.re - b.re, a.im - b.im);
    Mul mul |a, b| (a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
    Div div |a, b| (
        (a.re * b.re + a.im * b.im) / b.norm_sqr(),
        (a.im * b.re - a.re * b.im) / b.norm_sqr()
    );
}

operators! { [T: ComplexPart] Complex<T>, T => Complex<T>:
    Add add |a, b| (a.re + b, a.im);
    Sub sub |a, b| (a.re - b, a.im);
    Mul mul |a, b| (a.re * b, a.im * b);
    Div div |a, b| (a.re / b, a.im / b);
}

// `num_complex` cannot put a generic real on the left, so neither can its twins.
macro_rules! real_on_the_left {
    ($($real:ty)*) => {$(
        operators! { [] $real, Complex<$real> => Complex<$real>:
            Add add |a, b| (a + b.re, b.im);
            Sub sub |a, b| (a - b.re, 0.0 - b.im);
            Mul mul |a, b| (a * b.re, a * b.im);
            Div div |a, b| (a * b.re / b.norm_sqr(), 0.0 - a * b.im / b.norm_sqr());
        }
    )*};
}

real_on_the_left!(f32 f64);

macro_rules! updates {
    ($($name:ident $method:ident $op:tt),*) => {$(
        updates!(@ $name $method $op Complex<T>);
        updates!(@ $name $method $op T);
    )*};
    (@ $name:ident $method:ident $op:tt $right:ty) => {
        #[device(mirror)]
        impl<T: ComplexPart> $name<$right> for Complex<T> {
            fn $method(&mut self, other: $right) {
                *self = *self $op other;
            }
        }
    };
}

updates!(AddAssign add_assign +, SubAssign sub_assign -, MulAssign mul_assign *, DivAssign div_assign /);

#[device(mirror)]
impl<T: ComplexPart> Neg for Complex<T> {
    fn neg(self) -> Self {
        Complex { re: -self.re, im: -self.im }
    }
}

#[device(mirror)]
impl<T: ComplexPart> PartialEq for Complex<T> {
    fn eq(&self, other: &Self) -> bool {
        self.re == other.re && self.im == other.im
    }
}

#[device(mirror)]
impl<T: ComplexPart> Default for Complex<T> {
    fn default() -> Self {
        crate::zeroed()
    }
}

#[device(mirror)]
impl<T: ComplexPart> From<T> for Complex<T> {
    fn from(re: T) -> Self {
        Complex { re, im: T::ZERO }
    }
}
