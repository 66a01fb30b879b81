//! Operators, methods and casts that give numbers and truth values.

use crate::scope::Generator;
use crate::types::Type;

#[rustfmt::skip]
const INTEGER_OPERATORS: &[&str] = &[
    "($T + $T)", "($T + $T)", "($T - $T)", "($T * $T)", "($T & $T)", "($T | $T)", "($T ^ $T)",
    "(!$T)", "($T << $I)", "($T >> $I)", "($T $_/ ($T | 1))", "($T % $_($T | 1))", "($T $_/ $_$T)",
    "($T $_% $T)", "($T / 3)", "($T % 7)", "($T >> 3)", "($T * 3 + 1)",
];

#[rustfmt::skip]
const INTEGER_METHODS: &[&str] = &[
    "$T.min($T)", "std::cmp::max($T, $T)", "$T$_.clamp($T, $T)", "$T.rotate_left($U)",
    "$T.rotate_right($U)", "$T.swap_bytes()", "$T.reverse_bits()", "$T.pow($U % 5)",
    "$T.saturating_add($T)", "$T.saturating_sub($T)", "$T.saturating_mul($T)", "$T.wrapping_neg()",
    "$T$_.rem_euclid($T)", "$T.div_euclid($T | 1)", "($T.abs_diff($T) as $N)",
    "($T.count_ones() as $N)", "($T.leading_zeros() as $N)", "($T.trailing_zeros() as $N)",
    "($T$_.ilog2() as $N)", "$T.checked_add($T).unwrap_or($L)", "$T.checked_sub($T).unwrap_or($L)",
    "$T.checked_mul($T).unwrap_or($L)", "$T.checked_div($T).unwrap_or($L)", "$N::from($B)",
];

#[rustfmt::skip]
const FLOAT_OPERATORS: &[&str] = &[
    "($T + $T)", "($T - $T)", "($T * $T)", "(§watch§($T * $T) + $T)", "(-$T)",
    "§rounded§($T / $T)", "$T.copysign(§signed§($T))",
];

/// `std` leaves open which of two zeros `min` and `max` give, and a sum makes them one.
#[rustfmt::skip]
const FLOAT_METHODS: &[&str] = &[
    "$T.abs()", "$T.floor()", "$T.ceil()", "$T.trunc()", "$T.round()", "$T.round_ties_even()",
    "$T.fract()", "$T.signum()", "$T.mul_add($T, $T)", "($T.min($T) + 0.0)", "($T.max($T) + 0.0)",
    "§rounded§($T.sqrt())", "($T % $T)", "$T.powi(2)", "$T.clamp(-2.0, 100.0)",
];

impl Generator {
    pub fn integer(&mut self, ty: &Type) -> String {
        let templates = match self.rng.u8(..10) {
            0..5 => INTEGER_OPERATORS,
            5..7 => INTEGER_METHODS,
            7 if ty.is_signed() => &["(-$T)", "$T.abs()", "$T.signum()"],
            7 => &["$T.div_ceil($T | 1)", "$T.next_power_of_two()", "$T.isqrt()"],
            _ => return self.cast(ty),
        };
        self.fill_any(templates, ty, ty)
    }

    pub fn float(&mut self, ty: &Type) -> String {
        let text = match self.rng.u8(..10) {
            0..3 => self.cast(ty),
            3..6 if !ty.is_half() => self.fill_any(FLOAT_METHODS, ty, ty),
            _ => self.fill_any(FLOAT_OPERATORS, ty, ty),
        };
        format!("§watch§({text})")
    }

    fn cast(&mut self, to: &Type) -> String {
        let is_source = |from: &Type| match from {
            Type::Bool | Type::Level => matches!(to, Type::Integer(_)),
            _ => from.is_number(),
        };
        let from = self.type_where(is_source).expect("the palette has an integer");
        let template = match (from.is_half(), to.is_half()) {
            (false, false) => "($A as $N)",
            (false, true) => "$N::from_f32($A as f32)",
            (true, false) => "($A.to_f32() as $N)",
            (true, true) => "$N::from_f32($A.to_f32())",
        };
        self.fill(template, to, &from)
    }

    #[rustfmt::skip]
    pub fn condition(&mut self) -> String {
        let other = self.any_type();
        let is_unordered = other.holds(|ty| matches!(ty, Type::Array(..) | Type::Option(_)));
        let templates: &[&str] = match (self.rng.u8(..8), &other) {
            (0 | 1, _) => &["($T && $T)", "($T || $T)", "($T && $T || $T)", "(!$T)", "($T ^ $T)", "($T | $T)"],
            (2, _) => return self.matches(&other),
            (4, _) if self.one_in(3) => {
                let (items, item) = self.frozen(Self::iterator);
                return items + &self.frozen(|this| this.fill_any(&[".any($P)", ".all($P)", ".position($P).is_some_and(|at| at > 0)"], &item, &item));
            }
            (3, Type::Integer(_)) => &["($A & 1 == 0)", "($A..$A).contains(&$a)", "$A.overflowing_sub($A).1", "$A.cmp(&$a).is_le()"],
            (3, Type::Float(_)) => &["$A.is_nan()", "$A.is_finite()", "§signed§($A).is_sign_negative()"],
            (3, Type::Option(part)) => return self.fill_any(&["$T.is_some()", "$T.is_some_and($P)", "$T.is_none_or($P)"], &other, part),
            _ if is_unordered => &["($A == $a)", "($A != $a)"],
            _ => &["($A == $a)", "($A != $a)", "($A < $a)", "($A <= $a)", "($A > $a)", "($A >= $a)"],
        };
        self.fill_any(templates, &Type::Bool, &other)
    }
}
