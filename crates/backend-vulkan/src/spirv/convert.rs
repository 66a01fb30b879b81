//! Casts between types.

use granum_core::ir::Binary::{Add, And, Le, Lt, Min, Mul, Ne, Or, Shl, Shr, Sub};
use granum_core::ir::Scalar::{self, F32, I32, U16, U32};
use granum_core::ir::Unary;
use rspirv::spirv::Op;

use super::module::{Id, Module};

/// How many more fraction bits binary32 has than binary16.
const EXTRA_FRACTION: u64 = 13;
/// The difference of the two formats' exponent biases, placed in binary32's exponent field.
const REBIAS: u64 = (127 - 15) << 23;
const HALF_SIGN: u64 = 0x8000;
const HALF_INFINITY: u64 = 0x7c00;
const HALF_QUIET_NAN: u64 = 0x7e00;
const HALF_MIN_NORMAL: u64 = 0x0400;
/// The spacing of binary16 denormals.
const HALF_QUANTUM: f32 = 1.0 / (1 << 24) as f32;
/// The float whose last place is worth [`HALF_QUANTUM`].
const QUANTISER: f32 = HALF_QUANTUM / f32::EPSILON;

impl Module<'_> {
    pub fn bitcast(&mut self, a: Id, ty: Scalar) -> Id {
        if a.ty.is_float() == ty.is_float() {
            return Id { ty, ..a };
        }
        self.value(Op::Bitcast, ty, &[a.word])
    }

    /// Rust's `as`.
    pub fn convert(&mut self, a: Id, ty: Scalar) -> Id {
        let signed = |signed, unsigned| if a.ty.is_signed() { signed } else { unsigned };
        match (a.ty.is_float(), ty.is_float()) {
            (true, false) => self.saturate(a, ty),
            (false, true) => {
                let a = self.convert(a, at_least_a_word(a.ty));
                self.value(signed(Op::ConvertSToF, Op::ConvertUToF), ty, &[a.word])
            }
            _ if a.ty.bytes() == ty.bytes() => Id { ty, ..a },
            (true, true) => self.value(Op::FConvert, ty, &[a.word]),
            (false, false) => self.value(signed(Op::SConvert, Op::UConvert), ty, &[a.word]),
        }
    }

    fn float(&mut self, ty: Scalar, value: f64) -> Id {
        self.constant(ty, if ty == F32 { (value as f32).to_bits().into() } else { value.to_bits() })
    }

    /// SPIR-V's conversion is undefined out of range, so it is never given such a number.
    fn saturate(&mut self, a: Id, ty: Scalar) -> Id {
        let end = 1i128 << (ty.bits() - u32::from(ty.is_signed()));
        let (start, op) =
            if ty.is_signed() { (-end, Op::ConvertFToS) } else { (0, Op::ConvertFToU) };
        let [lower, upper, zero] = [start, end, 0].map(|bound| self.float(a.ty, bound as f64));
        let (above, below) = (self.binary(Lt, lower, a), self.binary(Lt, a, upper));
        let inside = self.binary(And, above, below);
        let safe = self.select(inside, a, zero);
        let wide = self.value(op, at_least_a_word(ty), &[safe.word]);
        let mut result = self.convert(wide, ty);
        let limits = [(upper, a, end - 1), (a, lower, start)];
        for (less, greater, limit) in limits.into_iter().filter(|&(.., limit)| limit != 0) {
            let (past, limit) = (self.binary(Le, less, greater), self.constant(ty, limit as u64));
            result = self.select(past, limit, result);
        }
        result
    }

    /// Rounds to an integer by adding a number so large that no fraction fits beside it.
    pub fn round_by_addition(&mut self, op: Unary, a: Id) -> Id {
        let epsilon = if a.ty == F32 { f32::EPSILON.into() } else { f64::EPSILON };
        let [large, one] = [1.0 / epsilon, 1.0].map(|value| self.float(a.ty, value));
        let size = self.unary(Unary::Abs, a);
        let shifted = self.binary(Add, size, large);
        let nearest = self.binary(Sub, shifted, large);

        let bits = self.bitcast(a, a.ty.unsigned());
        let sign = self.with(And, bits, 1 << (a.ty.bits() - 1));
        let (too_far, too_near) = (self.binary(Lt, size, nearest), self.binary(Lt, nearest, size));
        let (less, more) = (self.binary(Sub, nearest, one), self.binary(Add, nearest, one));
        let (inward, outward) =
            (self.select(too_far, less, nearest), self.select(too_near, more, nearest));
        let negative = self.with(Ne, sign, 0);
        let rounded = match op {
            Unary::Floor => self.select(negative, outward, inward),
            Unary::Ceil => self.select(negative, inward, outward),
            Unary::Trunc => inward,
            _ => nearest,
        };
        let rounded = self.bitcast(rounded, sign.ty);
        let rounded = self.binary(Or, rounded, sign);
        let (rounded, has_fraction) = (self.bitcast(rounded, a.ty), self.binary(Lt, size, large));
        self.select(has_fraction, rounded, a)
    }

    /// In integers, since the built-in conversions may flush denormals and round either way.
    pub fn half_to_float(&mut self, half: Id) -> Id {
        let half = self.convert(half, U32);
        let magnitude = self.with(And, half, HALF_SIGN - 1);
        let aligned = self.with(Shl, magnitude, EXTRA_FRACTION);
        let normal = self.with(Add, aligned, REBIAS);
        let special = self.with(Or, aligned, f32::INFINITY.to_bits().into());
        let quanta = self.convert(magnitude, F32);
        let denormal = self.with(Mul, quanta, HALF_QUANTUM.to_bits().into());
        let denormal = self.bitcast(denormal, U32);

        let [small, finite] =
            [HALF_MIN_NORMAL, HALF_INFINITY].map(|bound| self.with(Lt, magnitude, bound));
        let bits = self.select(finite, normal, special);
        let bits = self.select(small, denormal, bits);
        let sign = self.with(And, half, HALF_SIGN);
        let sign = self.with(Shl, sign, 16);
        let bits = self.binary(Or, bits, sign);
        self.bitcast(bits, F32)
    }

    pub fn float_to_half(&mut self, float: Id) -> Id {
        let bits = self.bitcast(float, U32);
        let magnitude = self.with(And, bits, i32::MAX as u64);
        let kept = self.with(Shr, magnitude, EXTRA_FRACTION);

        // Adding just under half a place, and one more if the last kept bit is odd, ties to even.
        let odd = self.with(And, kept, 1);
        let normal = self.with(Sub, magnitude, REBIAS - ((1 << (EXTRA_FRACTION - 1)) - 1));
        let normal = self.binary(Add, normal, odd);
        let normal = self.with(Shr, normal, EXTRA_FRACTION);
        let normal = self.with(Min, normal, HALF_INFINITY);

        let absolute = self.bitcast(magnitude, F32);
        let quantised = self.with(Add, absolute, QUANTISER.to_bits().into());
        let quantised = self.bitcast(quantised, U32);
        let denormal = self.with(Sub, quantised, QUANTISER.to_bits().into());

        let payload = self.with(And, kept, HALF_MIN_NORMAL - 1);
        let nan = self.with(Or, payload, HALF_QUIET_NAN);

        let small = self.with(Lt, magnitude, (HALF_MIN_NORMAL << EXTRA_FRACTION) + REBIAS);
        let number = self.with(Le, magnitude, f32::INFINITY.to_bits().into());
        let half = self.select(small, denormal, normal);
        let half = self.select(number, half, nan);
        let sign = self.with(Shr, bits, 16);
        let sign = self.with(And, sign, HALF_SIGN);
        let half = self.binary(Or, half, sign);
        self.convert(half, U16)
    }
}

/// The integer type through which `ty` meets floats.
fn at_least_a_word(ty: Scalar) -> Scalar {
    match (ty.bytes() < 4, ty.is_signed()) {
        (true, true) => I32,
        (true, false) => U32,
        (false, _) => ty,
    }
}
