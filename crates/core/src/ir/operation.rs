//! Operations that yield one value and have no effect.

use super::{Operand, Variable};

/// The right-hand side of a [`Statement::Let`](super::Statement::Let).
///
/// Float operations round to nearest even, keep denormals and signed zeros, and are never fused or
/// reassociated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// The scalar with this index in [`Program::arguments`](super::Program::arguments).
    Argument(u32),
    /// The thread's index in its team, a `U32`.
    ThreadIndex,
    /// The team's index in the launch, a `U64`.
    TeamIndex,
    /// The current content of a variable, or of the element that the `U32` index names.
    Read(Variable, Option<Operand>),
    /// An operation on one operand.
    Unary(Unary, Operand),
    /// An operation on two operands.
    Binary(Binary, Operand, Operand),
    /// `a * b + c` on floats, rounded once.
    MulAdd(Operand, Operand, Operand),
    /// The second operand if the first, a `Bool`, holds; otherwise the third.
    Select(Operand, Operand, Operand),
    /// Rust's `as` from one numeric type to another, the value's: integers truncate or extend by
    /// the source's sign, and floats saturate to integers, NaN giving 0. Never involves `Bool`.
    Convert(Operand),
    /// The same bits as the value's type, which has the same size. Never involves `Bool`.
    Bitcast(Operand),
    /// A maths function of one or two floats of the value's type.
    Math(Math, Operand, Option<Operand>),
}

/// Operations on one operand. The result has the operand's type unless stated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Wrapping negation of an integer; the sign bit of a float flipped.
    Neg,
    /// Bitwise complement of an integer; negation of a `Bool`.
    Not,
    /// A float with its sign bit cleared.
    Abs,
    /// Square root of a float.
    Sqrt,
    /// A float rounded towards −∞.
    Floor,
    /// A float rounded towards +∞.
    Ceil,
    /// A float rounded towards zero.
    Trunc,
    /// A float rounded to the nearest integer, ties to even.
    RoundEven,
    /// The set bits of a `U32` or `U64`, as a `U32`.
    CountOnes,
    /// The leading zeros of a `U32` or `U64`, as a `U32`; the width for zero.
    LeadingZeros,
    /// The trailing zeros of a `U32` or `U64`, as a `U32`; the width for zero.
    TrailingZeros,
    /// A `U32` or `U64` with its bits in reverse order.
    ReverseBits,
    /// This `U32`, with a hint that a device's compiler should not look at how it was made.
    Opaque,
    /// The `F32` equal to the IEEE binary16 number whose bits are this `U16`.
    HalfToFloat,
    /// The bits, as a `U16`, of the binary16 number nearest to this `F32`, ties to even.
    FloatToHalf,
}

/// Operations on two operands. Both and the result have one type unless stated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// Sum of numbers. Integers wrap, signed ones too.
    Add,
    /// Difference of numbers. Integers wrap.
    Sub,
    /// Product of numbers. Integers wrap.
    Mul,
    /// The high half of the full product of two `U32` or two `U64`.
    MulHigh,
    /// Quotient of numbers. Integers truncate; their quotient is known to exist and to fit.
    Div,
    /// Remainder of integers, with the dividend's sign; their quotient is known to exist and fit.
    Rem,
    /// Conjunction of integers or of `Bool`s.
    And,
    /// Disjunction of integers or of `Bool`s.
    Or,
    /// Exclusive disjunction of integers or of `Bool`s.
    Xor,
    /// An integer shifted left by a `U32` below its width.
    Shl,
    /// An integer shifted right, arithmetically if signed, by a `U32` below its width.
    Shr,
    /// The lesser of two integers.
    Min,
    /// The greater of two integers.
    Max,
    /// Whether two numbers are equal, a `Bool`. False with a NaN.
    Eq,
    /// Whether two numbers differ, a `Bool`. True with a NaN.
    Ne,
    /// Whether the first number is less, a `Bool`. False with a NaN.
    Lt,
    /// Whether the first number is less or equal, a `Bool`. False with a NaN.
    Le,
}

impl Binary {
    /// Whether the result is a `Bool` whatever the operands are.
    pub const fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le)
    }
}

/// Maths functions, with the special cases of their namesakes in C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each variant is the C function of that name")]
pub enum Math {
    Exp,
    Exp2,
    Expm1,
    Log,
    Log2,
    Log10,
    Log1p,
    Cbrt,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    Pow,
    Atan2,
    Hypot,
    /// Rust's `%` on floats, which is exact.
    Fmod,
}

impl Math {
    /// Whether the function takes two arguments.
    pub const fn is_binary(self) -> bool {
        matches!(self, Self::Pow | Self::Atan2 | Self::Hypot | Self::Fmod)
    }
}

/// How a shuffle's lane operand names the source, within the group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ShuffleMode {
    /// The lane with that index.
    Index,
    /// The lane whose index is the reader's XOR the operand.
    Xor,
    /// The lane that far below the reader, or the reader itself if there is none.
    Up,
    /// The lane that far above the reader, or the reader itself if there is none.
    Down,
}

impl Operation {
    /// The same operation on what `replace` makes of each operand, in order.
    #[must_use]
    pub fn map_operands(self, mut replace: impl FnMut(Operand) -> Operand) -> Self {
        match self {
            Self::Argument(_) | Self::ThreadIndex | Self::TeamIndex => self,
            Self::Read(variable, index) => Self::Read(variable, index.map(replace)),
            Self::Unary(op, a) => Self::Unary(op, replace(a)),
            Self::Convert(a) => Self::Convert(replace(a)),
            Self::Bitcast(a) => Self::Bitcast(replace(a)),
            Self::Binary(op, a, b) => Self::Binary(op, replace(a), replace(b)),
            Self::MulAdd(a, b, c) => Self::MulAdd(replace(a), replace(b), replace(c)),
            Self::Select(a, b, c) => Self::Select(replace(a), replace(b), replace(c)),
            Self::Math(function, a, b) => Self::Math(function, replace(a), b.map(replace)),
        }
    }

    /// Calls `visit` on each operand.
    pub fn for_each_operand(&self, mut visit: impl FnMut(Operand)) {
        let _ = self.map_operands(|operand| {
            visit(operand);
            operand
        });
    }
}
