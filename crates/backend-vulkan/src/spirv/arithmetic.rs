//! Unary and binary operations.

use granum_core::ir::Scalar::{self, Bool, U32, U64};
use granum_core::ir::{Binary, Unary};
use rspirv::spirv::{Decoration, GlslStd450Op, Op};

use super::module::{Id, Module};

impl Module<'_> {
    pub fn unary(&mut self, op: Unary, a: Id) -> Id {
        let sign = 1 << (a.ty.bits() - 1);
        match op {
            // Float negation may flush a denormal or change a NaN; the IR's touches one bit.
            Unary::Neg if a.ty.is_float() => self.on_bits(Binary::Xor, a, sign),
            Unary::Abs => self.on_bits(Binary::And, a, !sign),
            Unary::Neg => self.value(Op::SNegate, a.ty, &[a.word]),
            Unary::Not if a.ty == Bool => self.value(Op::LogicalNot, Bool, &[a.word]),
            Unary::Not => self.value(Op::Not, a.ty, &[a.word]),
            Unary::Sqrt => self.extended(GlslStd450Op::Sqrt, &[a]),
            Unary::Floor | Unary::Ceil | Unary::Trunc | Unary::RoundEven
                if self.profile.misrounds =>
            {
                self.round_by_addition(op, a)
            }
            Unary::Floor => self.extended(GlslStd450Op::Floor, &[a]),
            Unary::Ceil => self.extended(GlslStd450Op::Ceil, &[a]),
            Unary::Trunc => self.extended(GlslStd450Op::Trunc, &[a]),
            Unary::RoundEven => self.extended(GlslStd450Op::RoundEven, &[a]),
            Unary::Opaque => a,
            Unary::HalfToFloat => self.half_to_float(a),
            Unary::FloatToHalf => self.float_to_half(a),
            _ if a.ty == U64 => self.wide_bit_operation(op, a),
            Unary::CountOnes => self.value(Op::BitCount, U32, &[a.word]),
            Unary::ReverseBits => self.value(Op::BitReverse, U32, &[a.word]),
            // Both searches give −1 for zero.
            Unary::LeadingZeros => {
                let (top, found) = (self.u32(31), self.extended(GlslStd450Op::FindUMsb, &[a]));
                self.binary(Binary::Sub, top, found)
            }
            Unary::TrailingZeros => {
                let found = self.extended(GlslStd450Op::FindILsb, &[a]);
                self.with(Binary::Min, found, 32)
            }
        }
    }

    fn on_bits(&mut self, op: Binary, float: Id, mask: u64) -> Id {
        let bits = self.bitcast(float, float.ty.unsigned());
        let bits = self.with(op, bits, mask);
        self.bitcast(bits, float.ty)
    }

    /// Vulkan counts and reverses the bits of 32-bit integers only.
    fn wide_bit_operation(&mut self, op: Unary, a: Id) -> Id {
        let [low, high] = self.split(a).map(|half| self.unary(op, half));
        let first = match op {
            Unary::ReverseBits => return self.join(high, low),
            Unary::CountOnes => return self.binary(Binary::Add, low, high),
            Unary::LeadingZeros => high,
            _ => low,
        };
        let (empty, both) = (self.with(Binary::Eq, first, 32), self.binary(Binary::Add, low, high));
        self.select(empty, both, first)
    }

    /// The low and high words of a `U64`.
    fn split(&mut self, a: Id) -> [Id; 2] {
        [a, self.with(Binary::Shr, a, 32)].map(|half| self.convert(half, U32))
    }

    /// The `U64` made of two words.
    pub fn join(&mut self, low: Id, high: Id) -> Id {
        let [low, high] = [low, high].map(|half| self.convert(half, U64));
        let high = self.with(Binary::Shl, high, 32);
        self.binary(Binary::Or, low, high)
    }

    /// A binary operation whose second operand is the constant with these bits.
    pub fn with(&mut self, op: Binary, a: Id, bits: u64) -> Id {
        let ty = if matches!(op, Binary::Shl | Binary::Shr) { U32 } else { a.ty };
        let b = self.constant(ty, bits);
        self.binary(op, a, b)
    }

    pub fn binary(&mut self, op: Binary, a: Id, b: Id) -> Id {
        let ty = a.ty;
        let signed = |signed, unsigned| if ty.is_signed() { signed } else { unsigned };
        let float = |float, integer| if ty.is_float() { float } else { integer };
        let logical = |logical, bitwise| if ty == Bool { logical } else { bitwise };
        let opcode = match op {
            Binary::Add => float(Op::FAdd, Op::IAdd),
            Binary::Sub if self.profile.missubtracts && ty.is_integer() && ty.bytes() == 8 => {
                return self.subtract_by_words(a, b);
            }
            Binary::Sub => float(Op::FSub, Op::ISub),
            Binary::Mul => float(Op::FMul, Op::IMul),
            Binary::Div => float(Op::FDiv, signed(Op::SDiv, Op::UDiv)),
            // Vulkan leaves `OpSRem` undefined for negative operands.
            Binary::Rem if ty.is_signed() => {
                let quotient = self.binary(Binary::Div, a, b);
                let multiple = self.binary(Binary::Mul, quotient, b);
                return self.binary(Binary::Sub, a, multiple);
            }
            Binary::Rem => Op::UMod,
            Binary::MulHigh => return self.mul_high(a, b),
            Binary::And => logical(Op::LogicalAnd, Op::BitwiseAnd),
            Binary::Or => logical(Op::LogicalOr, Op::BitwiseOr),
            Binary::Xor => logical(Op::LogicalNotEqual, Op::BitwiseXor),
            Binary::Shl => Op::ShiftLeftLogical,
            Binary::Shr => signed(Op::ShiftRightArithmetic, Op::ShiftRightLogical),
            Binary::Min | Binary::Max => return self.extended(extremum(op, ty), &[a, b]),
            Binary::Eq => float(Op::FOrdEqual, Op::IEqual),
            Binary::Ne => float(Op::FUnordNotEqual, Op::INotEqual),
            Binary::Lt => float(Op::FOrdLessThan, signed(Op::SLessThan, Op::ULessThan)),
            Binary::Le => {
                float(Op::FOrdLessThanEqual, signed(Op::SLessThanEqual, Op::ULessThanEqual))
            }
        };
        let result_ty = if op.is_comparison() { Bool } else { ty };
        let result = self.value(opcode, result_ty, &[a.word, b.word]);
        self.precise(result)
    }

    fn subtract_by_words(&mut self, a: Id, b: Id) -> Id {
        let [[a0, a1], [b0, b1]] = [a, b].map(|x| self.split(Id { ty: U64, ..x }));
        let (low, high) = (self.binary(Binary::Sub, a0, b0), self.binary(Binary::Sub, a1, b1));
        let (borrows, less) = (self.binary(Binary::Lt, a0, b0), self.with(Binary::Sub, high, 1));
        let high = self.select(borrows, less, high);
        Id { ty: a.ty, ..self.join(low, high) }
    }

    fn mul_high(&mut self, a: Id, b: Id) -> Id {
        if a.ty == U32 {
            let word = self.scalar(U32);
            let pair = self.builder.type_struct([word, word]);
            let product = self.instruction(Op::UMulExtended, pair, &[a.word, b.word]);
            return self.component(product, 1);
        }
        // Long multiplication by words, in which no sum overflows.
        let [[a0, a1], [b0, b1]] = [a, b].map(|x| self.split(x).map(|x| self.convert(x, U64)));
        let [low, cross, other_cross, high] =
            [(a0, b0), (a1, b0), (a0, b1), (a1, b1)].map(|(x, y)| self.binary(Binary::Mul, x, y));
        let cross = self.add_carry(cross, low);
        let cross_low = self.with(Binary::And, cross, u32::MAX.into());
        let middle = self.binary(Binary::Add, other_cross, cross_low);
        let high = self.add_carry(high, cross);
        self.add_carry(high, middle)
    }

    /// `sum` plus the high word of `column`.
    fn add_carry(&mut self, sum: Id, column: Id) -> Id {
        let carry = self.with(Binary::Shr, column, 32);
        self.binary(Binary::Add, sum, carry)
    }

    /// Fused on most devices. Lowering replaces it on those where the probe finds that it is not.
    pub fn mul_add(&mut self, a: Id, b: Id, c: Id) -> Id {
        let result = self.extended(GlslStd450Op::Fma, &[a, b, c]);
        self.precise(result)
    }

    /// Forbids the driver to fuse or reassociate a float result.
    fn precise(&mut self, result: Id) -> Id {
        if result.ty.is_float() {
            self.builder.decorate(result.word, Decoration::NoContraction, []);
        }
        result
    }

    pub fn select(&mut self, condition: Id, then: Id, otherwise: Id) -> Id {
        self.value(Op::Select, then.ty, &[condition.word, then.word, otherwise.word])
    }
}

fn extremum(op: Binary, ty: Scalar) -> GlslStd450Op {
    match (op, ty.is_signed()) {
        (Binary::Min, true) => GlslStd450Op::SMin,
        (Binary::Min, false) => GlslStd450Op::UMin,
        (_, true) => GlslStd450Op::SMax,
        (_, false) => GlslStd450Op::UMax,
    }
}
