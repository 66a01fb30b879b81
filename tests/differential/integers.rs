//! Every operator and method of the integers and of `bool`.

use granum::prelude::*;

use crate::edges;
use crate::harness::exactly;

/// Each pair of edge values; the second again, unless it is zero; and a shift or an exponent.
fn operands<T: Integer>() -> Vec<(T, T, T, u32)> {
    let amounts = [0, 1, 2, 7, 8, 15, 16, 31, 32, 33, 63, 64, u32::MAX].into_iter().cycle();
    (edges::pairs(&edges::integers()).into_iter().zip(amounts))
        .map(|((a, b), n)| (a, b, if b == T::ZERO { T::ONE } else { b }, n))
        .collect()
}

table! {
    operators<T: Integer> for i8, i16, i32, i64, isize, u8, u16, u32, u64, usize;
    operands(), exactly, |(a, b, d, n): (T, T, T, u32)| [
        a + b => a.wrapping_add(b),
        a - b => a.wrapping_sub(b),
        a * b => a.wrapping_mul(b),
        a / d => a.wrapping_div(d),
        a % d => a.wrapping_rem(d),
        a << n => a.wrapping_shl(n),
        a >> n => a.wrapping_shr(n),
        a & b, a | b, a ^ b, !a,
        (a == b) as u8, (a != b) as u8, (a < b) as u8, (a <= b) as u8, (a > b) as u8,
        (a >= b) as u8,
        // A compiler that takes overflow to be impossible folds these.
        (a + T::ONE > a) as u8 => (a != T::MAX) as u8,
        (a * b) >> 1 => a.wrapping_mul(b) >> 1,
        (a + b) / d => a.wrapping_add(b).wrapping_div(d),
        { let mut x = a; x += b; x *= d; x -= a; x }
            => a.wrapping_add(b).wrapping_mul(d).wrapping_sub(a),
        { let mut x = a; x /= d; x ^= b; x %= d; x } => (a.wrapping_div(d) ^ b).wrapping_rem(d),
        { let mut x = a; x <<= n; x |= b; x >>= n; x &= a; x }
            => (a.wrapping_shl(n) | b).wrapping_shr(n) & a,
        a.min(b), a.max(b), a.clamp(b.min(d >> 1), b.max(d >> 1)), a.cmp(&b) as i8,
        std::cmp::min(a, b), std::cmp::max(a, b), (a..b).contains(&d) as u8,
        (a..b).is_empty() as u8,
        // Literals take another path through lowering than values in memory.
        a ^ T::MIN, a.min(T::MAX >> 1), T::MIN / d => T::MIN.wrapping_div(d),
        a / !T::ZERO => a.wrapping_div(!0),
        T::MAX + T::ONE => T::MIN,
        T::MIN >> 1,
    ]
}

table! {
    methods<T: Integer> for i8, i16, i32, i64, u8, u16, u32, u64;
    operands(), exactly, |(a, b, d, n): (T, T, T, u32)| [
        a.count_ones(), a.count_zeros(), a.leading_zeros(), a.trailing_zeros(),
        a.leading_ones(), a.trailing_ones(), a.reverse_bits(), a.swap_bytes(),
        a.rotate_left(n), a.rotate_right(n),
        a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a.wrapping_neg(),
        a.wrapping_div(d), a.wrapping_rem(d), a.wrapping_shl(n), a.wrapping_shr(n),
        a.wrapping_pow(n),
        a.overflowing_add(b).1 as u8, a.overflowing_sub(b).1 as u8, a.overflowing_mul(b).1 as u8,
        a.checked_add(b).unwrap_or(d), a.checked_sub(b).unwrap_or(d), a.checked_mul(b).unwrap_or(d),
        a.checked_div(b).unwrap_or(d), a.checked_rem(b).unwrap_or(d),
        a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b), a.abs_diff(b),
        a.pow(n) => a.wrapping_pow(n),
        a.mul_high(b) => ((a as i128).wrapping_mul(b as i128) >> T::BITS) as T,
        a.div_euclid(d) => a.wrapping_div_euclid(d),
        a.rem_euclid(d) => a.wrapping_rem_euclid(d),
        a.max(T::ONE).ilog2(), a.max(T::ZERO).isqrt(),
    ]
}

table! {
    signed<T: Integer> for i8, i16, i32, i64;
    edges::integers(), exactly, |a: T| [
        a.abs() => a.wrapping_abs(),
        a.wrapping_abs(), a.unsigned_abs(), a.signum(), a.is_negative() as u8,
        a.is_positive() as u8,
        a.abs().is_negative() as u8 => (a == T::MIN) as u8,
    ]
}

table! {
    unsigned<T: Integer> for u8, u16, u32, u64;
    edges::pairs(&edges::integers()), exactly, |(a, b): (T, T)| [
        a.div_ceil(b.max(T::ONE)), a.is_multiple_of(b) as u8, a.is_power_of_two() as u8,
        a.next_multiple_of(b.max(T::ONE)) => a.div_ceil(b.max(1)).wrapping_mul(b.max(1)),
        a.next_power_of_two() => a.checked_next_power_of_two().unwrap_or(0),
    ]
}

table! {
    concrete<T: Integer> for i64;
    edges::pairs(&edges::integers()), exactly, |(a, b): (T, i64)| [
        -b => b.wrapping_neg(),
        -(b as i8) => (b as i8).wrapping_neg(),
        -(b as i32) as i64 => (b as i32).wrapping_neg() as i64,
        b << a.cast::<i8>() => b.wrapping_shl(a as u32),
        (b as u8) >> a.cast::<u64>() => (b as u8).wrapping_shr(a as u32),
        b as u16 * b as u16 => (b as u16).wrapping_mul(b as u16),
        b / 7, b % -7, b as i8 / 3, b as u32 % 10, &b + &0, i64::from(b as u32), u16::from(b > 0),
    ]
}

table! {
    booleans<T: Plain> for bool;
    edges::pairs(&[false, true]), exactly, |(p, q): (bool, bool)| [
        (p & q) as u8, (p | q) as u8, (p ^ q) as u8, !p as u8, (p && q) as u8, (p || q) as u8,
        (p == q) as u8, (p != q) as u8, (p < q) as u8, (p <= q) as u8, (p > q) as u8,
        (p >= q) as u8,
        p.cmp(&q) as i8, p.max(q) as i64, p.then_some(3).unwrap_or(4), q.then(|| 5).unwrap_or(6),
        { let mut r = p; r ^= q; r |= p; r &= q; r as u8 },
    ]
}
