//! Address arithmetic.
//!
//! The constants in an index are moved to the end of its address, so that the accesses of an
//! unrolled loop share one base register and differ in an immediate offset. Device compilers do not
//! do that themselves once a bounds check also uses the index.

use super::Lowerer;
use super::value::known;
use crate::ir::{self, Binary, Operand};

/// How many sums deep constants are looked for, which bounds the code that one access adds.
const DEPTH: u32 = 4;

impl Lowerer {
    /// Remembers that `sum` is `a + b`, if that has a constant in it.
    pub(super) fn note_sum(&mut self, sum: ir::Value, a: Operand, b: Operand) {
        if [a, b].into_iter().any(|term| known(term).is_some() || self.terms(term).is_some()) {
            self.offset_sums.insert(sum, [a, b]);
        }
    }

    /// `address + count * stride`.
    pub(super) fn advance(&mut self, address: Operand, count: Operand, stride: usize) -> Operand {
        let ty = self.type_of(address);
        // A narrower sum could wrap where the address does not.
        let depth = if self.type_of(count).bits() >= ty.bits() { DEPTH } else { 0 };
        let (count, more) = self.split_constant(count, depth);
        let (mut address, bytes) = match self.split_constant(address, DEPTH) {
            (Some(variable), bytes) => (variable, bytes),
            (None, bytes) => (super::value::constant(ty, 0), bytes),
        };
        if let Some(count) = count {
            let count = self.convert(count, ty);
            let span = self.with_constant(Binary::Mul, count, stride as u64);
            address = self.binary(Binary::Add, address, span);
        }
        self.with_constant(
            Binary::Add,
            address,
            bytes.wrapping_add(more.wrapping_mul(stride as u64)),
        )
    }

    fn terms(&self, operand: Operand) -> Option<[Operand; 2]> {
        let Operand::Value(value) = operand else { return None };
        self.offset_sums.get(&value).copied()
    }

    /// The variable part of an unsigned integer, if it has one, and the constant added to that.
    fn split_constant(&mut self, operand: Operand, depth: u32) -> (Option<Operand>, u64) {
        if let Some(constant) = known(operand) {
            return (None, constant);
        }
        let Some(terms) = self.terms(operand).filter(|_| depth > 0) else {
            return (Some(operand), 0);
        };
        let [(a, x), (b, y)] = terms.map(|term| self.split_constant(term, depth - 1));
        let variable = a.zip(b).map(|(a, b)| self.binary(Binary::Add, a, b));
        (variable.or(a).or(b), x.wrapping_add(y))
    }
}
