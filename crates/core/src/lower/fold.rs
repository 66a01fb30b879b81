//! Constant folding. Float arithmetic is left to the device.

use super::value::{constant, known};
use crate::ir::{Binary, Constant, Operand, Operation, Scalar, Unary};

/// The operand that `operation`, of type `ty`, is known to equal.
pub(super) fn fold(ty: Scalar, operation: Operation) -> Option<Operand> {
    match operation {
        Operation::Select(_, a, b) if a == b => Some(a),
        Operation::Select(condition, a, b) => known(condition).map(|c| if c == 1 { a } else { b }),
        Operation::Bitcast(a) => known(a).map(|bits| constant(ty, bits)),
        Operation::Convert(a) if ty.is_integer() => {
            Some(constant(ty, integer(a)?.integer() as u64))
        }
        Operation::Unary(op, a) => Some(constant(ty, unary(op, integer(a)?)?)),
        Operation::Binary(op, a, b) => match (integer(a), integer(b)) {
            (Some(a), Some(b)) => Some(constant(ty, binary(op, a, b)? as u64)),
            (None, Some(known)) => identity(op, a, known),
            (Some(known), None) if commutes(op) => identity(op, b, known),
            _ => None,
        },
        _ => None,
    }
}

fn integer(operand: Operand) -> Option<Constant> {
    match operand {
        Operand::Constant(constant) if !constant.ty().is_float() => Some(constant),
        _ => None,
    }
}

fn unary(op: Unary, a: Constant) -> Option<u64> {
    let (bits, width) = (a.bits(), a.ty().bits());
    Some(match op {
        Unary::Neg => bits.wrapping_neg(),
        Unary::Not => !bits,
        Unary::CountOnes => bits.count_ones().into(),
        Unary::LeadingZeros => (bits.leading_zeros() - (64 - width)).into(),
        Unary::TrailingZeros => bits.trailing_zeros().min(width).into(),
        Unary::ReverseBits => bits.reverse_bits() >> (64 - width),
        _ => return None,
    })
}

fn binary(op: Binary, a: Constant, b: Constant) -> Option<i128> {
    let (width, a, b) = (a.ty().bits(), a.integer(), b.integer());
    Some(match op {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a.wrapping_mul(b),
        Binary::MulHigh => ((a as u128 * b as u128) >> width) as i128,
        Binary::Div => a.checked_div(b)?,
        Binary::Rem => a.checked_rem(b)?,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << b,
        Binary::Shr => a >> b,
        Binary::Min => a.min(b),
        Binary::Max => a.max(b),
        Binary::Eq => (a == b).into(),
        Binary::Ne => (a != b).into(),
        Binary::Lt => (a < b).into(),
        Binary::Le => (a <= b).into(),
    })
}

fn commutes(op: Binary) -> bool {
    matches!(op, Binary::Add | Binary::Mul | Binary::And | Binary::Or | Binary::Xor)
}

/// `unknown op known`, where that needs no computation.
fn identity(op: Binary, unknown: Operand, known: Constant) -> Option<Operand> {
    let ones = known == Constant::new(known.ty(), u64::MAX);
    match (op, known.bits()) {
        (Binary::Add | Binary::Sub | Binary::Or | Binary::Xor | Binary::Shl | Binary::Shr, 0)
        | (Binary::Mul | Binary::Div, 1) => Some(unknown),
        (Binary::Mul | Binary::And, 0) => Some(Operand::Constant(known)),
        (Binary::And, _) if ones => Some(unknown),
        (Binary::Or, _) if ones => Some(Operand::Constant(known)),
        (Binary::Lt, 0) if !known.ty().is_signed() => Some(constant(Scalar::Bool, 0)),
        _ => None,
    }
}
