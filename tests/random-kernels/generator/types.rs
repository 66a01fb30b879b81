//! The types that generated code uses, and their literals.

use std::fmt::{self, Display};

use fastrand::Rng;

pub const INTEGERS: [&str; 10] =
    ["i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize"];
pub const FLOATS: [&str; 6] = ["f32", "f32", "f64", "f64", "f16", "bf16"];

/// `Level`, `Pair` and `Choice` are those of `harness/library.rs`.
#[derive(Clone, PartialEq)]
pub enum Type {
    Bool,
    Integer(&'static str),
    Float(&'static str),
    Level,
    Tuple(Vec<Type>),
    Array(Box<Type>, usize),
    Option(Box<Type>),
    Pair(Box<Type>),
    Choice(Box<Type>),
}

impl Type {
    pub fn is_signed(&self) -> bool {
        matches!(self, Self::Integer(name) if name.starts_with('i'))
    }

    pub fn is_half(&self) -> bool {
        matches!(self, Self::Float("f16" | "bf16"))
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Integer(_) | Self::Float(_))
    }

    /// Whether it, or a type within it, passes `test`.
    pub fn holds(&self, test: fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Tuple(parts) => parts.iter().any(|part| part.holds(test)),
                Self::Array(part, _)
                | Self::Option(part)
                | Self::Pair(part)
                | Self::Choice(part) => part.holds(test),
                _ => false,
            }
    }

    /// The least and the greatest value of an integer type.
    pub fn limits(&self) -> (i128, i128) {
        let Self::Integer(name) = self else { unreachable!("not an integer") };
        let values = 1_i128 << name[1..].parse().unwrap_or(64);
        if self.is_signed() { (-values / 2, values / 2 - 1) } else { (0, values - 1) }
    }

    /// A value of an integer type: mostly small, else at a limit or anywhere.
    pub fn integer(&self, rng: &mut Rng) -> i128 {
        let (least, greatest) = self.limits();
        match rng.u8(..10) {
            0 => least + rng.i128(0..2),
            1 => greatest - rng.i128(0..2),
            2 => rng.i128(least..=greatest),
            3 => (1 << rng.u32(..=greatest.ilog2())) - rng.i128(0..2),
            _ => rng.i128(least.max(-4)..10),
        }
    }

    /// An expression for a value, which needs no inference.
    pub fn literal(&self, rng: &mut Rng) -> String {
        const NUMBERS: [&str; 12] = [
            "0.0",
            "-0.0",
            "1.0",
            "-1.0",
            "0.5",
            "-2.5",
            "0.1",
            "3.0",
            "255.5",
            "1e-3",
            "-1e10",
            "16777217.0",
        ];
        let number = NUMBERS[rng.usize(..NUMBERS.len())];
        match self {
            Self::Bool => rng.bool().to_string(),
            Self::Integer(name) => format!("({}_{name})", self.integer(rng)),
            Self::Float(name) if rng.u8(..8) == 0 => {
                format!("{name}::{}", ["NAN", "INFINITY", "MAX", "EPSILON"][rng.usize(..4)])
            }
            Self::Float(name) if self.is_half() => format!("{name}::from_f32({number})"),
            Self::Float(name) => format!("({number}_{name})"),
            Self::Level => format!("Level::{}", ["Low", "Zero", "High"][rng.usize(..3)]),
            Self::Tuple(parts) => format!("({})", list(parts.iter().map(|part| part.literal(rng)))),
            Self::Array(part, len) => format!("[{}]", list((0..*len).map(|_| part.literal(rng)))),
            Self::Option(part) if rng.u8(..3) == 0 => format!("None::<{part}>"),
            Self::Option(part) => format!("Some({})", part.literal(rng)),
            Self::Pair(part) => {
                format!("(Pair {{ first: {}, r#do: {} }})", part.literal(rng), part.literal(rng))
            }
            Self::Choice(part) if rng.bool() => format!("Choice::<{part}>::Nothing"),
            Self::Choice(part) => format!("Choice::One({})", part.literal(rng)),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => write!(f, "bool"),
            Self::Integer(name) | Self::Float(name) => write!(f, "{name}"),
            Self::Level => write!(f, "Level"),
            Self::Tuple(parts) => write!(f, "({})", list(parts.iter().map(Self::to_string))),
            Self::Array(part, len) => write!(f, "[{part}; {len}]"),
            Self::Option(part) => write!(f, "Option<{part}>"),
            Self::Pair(part) => write!(f, "Pair<{part}>"),
            Self::Choice(part) => write!(f, "Choice<{part}>"),
        }
    }
}

pub fn list(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}
