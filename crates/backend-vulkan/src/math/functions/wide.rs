//! Arithmetic in about twice the precision of `F`.

use granum::device;

use super::F;

/// The unevaluated sum of a float and a much smaller one.
pub type Wide = (F, F);

#[device]
pub fn round(a: Wide) -> F {
    a.0 + a.1
}

/// `a · factor`, where that is exact: for a sign or a power of two.
#[device]
pub fn times(a: Wide, factor: F) -> Wide {
    (a.0 * factor, a.1 * factor)
}

/// The exact sum, when `a` is zero or its exponent is at least that of `b`.
#[device]
pub fn ordered_sum(a: F, b: F) -> Wide {
    let head = a + b;
    (head, b - (head - a))
}

/// The exact sum.
#[device]
pub fn sum(a: F, b: F) -> Wide {
    let head = a + b;
    let from_b = head - a;
    (head, (a - (head - from_b)) + (b - from_b))
}

/// The exact product.
#[device]
pub fn product(a: F, b: F) -> Wide {
    let head = a * b;
    (head, a.mul_add(b, -head))
}

#[device]
pub fn add(a: Wide, b: Wide) -> Wide {
    let (head, tail) = sum(a.0, b.0);
    ordered_sum(head, tail + (a.1 + b.1))
}

#[device]
pub fn multiply(a: Wide, b: Wide) -> Wide {
    let (head, tail) = product(a.0, b.0);
    (head, a.0.mul_add(b.1, a.1.mul_add(b.0, tail)))
}

#[device]
pub fn divide(a: Wide, b: Wide) -> Wide {
    let inverse = 1.0 / b.0;
    let head = a.0 * inverse;
    let remainder = (-head).mul_add(b.1, (-head).mul_add(b.0, a.0) + a.1);
    ordered_sum(head, remainder * inverse)
}

#[device]
pub fn root(a: Wide) -> Wide {
    let head = a.0.sqrt();
    let remainder = (-head).mul_add(head, a.0) + a.1;
    ordered_sum(head, if head == 0.0 { 0.0 } else { remainder / (head + head) })
}

/// Horner's rule, highest power first.
#[device]
pub fn polynomial<const N: usize>(coefficients: [F; N], x: F) -> F {
    let mut value = coefficients[0];
    #[unroll]
    for i in 1..N {
        value = value.mul_add(x, coefficients[i]);
    }
    value
}
