//! Operators, casts and functions on numbers, with Rust's semantics.

use super::place::Place;
use super::value::{BRAIN_HALF, HALF, Kind, TAG, constant};
use super::{Callee, Flow, Lowerer, Value};
use crate::FaultCause;
use crate::ir::{Binary, Math, Operand, Operation, Scalar, Unary};
use crate::language::{DeviceType, Enum, Type};

/// The name of the 16-bit float type that a value has, if it is one. Those compute in `f32`.
type Narrow = Option<&'static str>;

impl Lowerer {
    fn widen(&mut self, value: &Value) -> Flow<(Operand, Narrow)> {
        match self.peeled(value)? {
            Value::Record(Kind::Struct(name @ (HALF | BRAIN_HALF)), fields) => {
                let bits = self.scalar(&fields[0].1)?;
                if name == HALF {
                    return Ok((self.unary(Unary::HalfToFloat, bits), Some(name)));
                }
                let bits = self.convert(bits, Scalar::U32);
                let bits = self.with_constant(Binary::Shl, bits, 16_u32);
                Ok((self.reinterpret(bits, Scalar::F32), Some(name)))
            }
            other => Ok((self.scalar(&other)?, None)),
        }
    }

    fn narrow(&mut self, number: Operand, narrow: Narrow) -> Value {
        let Some(name) = narrow.filter(|_| self.type_of(number) == Scalar::F32) else {
            return Value::Scalar(number);
        };
        let bits = if name == HALF {
            self.unary(Unary::FloatToHalf, number)
        } else {
            self.round_to_bfloat(number)
        };
        Value::structure(name, [("0", Value::Scalar(bits))])
    }

    /// The upper half of an `F32`, rounded to even. A NaN stays one.
    fn round_to_bfloat(&mut self, number: Operand) -> Operand {
        let bits = self.reinterpret(number, Scalar::U32);
        let upper = self.with_constant(Binary::Shr, bits, 16_u32);
        let odd = self.with_constant(Binary::And, upper, 1_u32);
        let bias = self.with_constant(Binary::Add, odd, 0x7fff_u32);
        let biased = self.binary(Binary::Add, bits, bias);
        let rounded = self.with_constant(Binary::Shr, biased, 16_u32);
        let quiet = self.with_constant(Binary::Or, upper, 0x40_u32);
        let is_nan = self.binary(Binary::Ne, number, number);
        let result = self.select(is_nan, quiet, rounded);
        self.convert(result, Scalar::U16)
    }

    /// The discriminant, as a `ty`, of the variant with this tag.
    pub(super) fn discriminant(&mut self, of: &Enum, tag: Operand, ty: Scalar) -> Operand {
        let mut result = self.convert(tag, ty);
        for (position, &(discriminant, _)) in (0_u32..).zip(&of.variants) {
            if discriminant != i64::from(position) {
                let is_it = self.with_constant(Binary::Eq, tag, position);
                result = self.select(is_it, constant(ty, discriminant as u64), result);
            }
        }
        result
    }

    pub(super) fn cast(&mut self, value: &Value, ty: &Type) -> Flow<Value> {
        let (scalar, narrow) = match ty {
            Type::Scalar(scalar) => (*scalar, None),
            Type::Record(record) if [HALF, BRAIN_HALF].contains(&record.name) => {
                (Scalar::F32, Some(record.name))
            }
            _ => return Ok(value.clone()),
        };
        if let (Value::Record(Kind::Enum(of), _), Some(tag)) = (value, value.field(TAG)) {
            return Ok(Value::Scalar(self.discriminant(of, self.scalar(tag)?, scalar)));
        }
        let (number, from) = self.widen(value)?;
        if from.is_some() && from == narrow {
            return self.peeled(value);
        }
        let number = self.convert(number, scalar);
        Ok(self.narrow(number, narrow))
    }

    fn arithmetic(&mut self, op: Binary, a: &Value, b: &Value) -> Flow<Value> {
        let ((a, narrow), (b, _)) = (self.widen(a)?, self.widen(b)?);
        let ty = self.type_of(a);
        let result = match op {
            Binary::Rem if ty.is_float() => self.math(Math::Fmod, a, Some(b))?,
            Binary::Div | Binary::Rem if ty.is_integer() => self.divide(op, a, b)?,
            Binary::Shl | Binary::Shr => {
                let amount = self.convert(b, Scalar::U32);
                let amount = self.with_constant(Binary::And, amount, ty.bits() - 1);
                self.binary(op, a, amount)
            }
            _ => self.binary(op, a, b),
        };
        Ok(self.narrow(result, narrow))
    }

    /// Faults on zero, and wraps the one quotient that does not fit.
    fn divide(&mut self, op: Binary, a: Operand, b: Operand) -> Flow<Operand> {
        let is_zero = self.with_constant(Binary::Eq, b, 0_u64);
        self.when(is_zero, true, |this| this.fault(FaultCause::DivisionByZero, None))?;
        let ty = self.type_of(a);
        if !ty.is_signed() {
            return Ok(self.binary(op, a, b));
        }
        let negates = self.with_constant(Binary::Eq, b, u64::MAX);
        let negated = self.unary(Unary::Neg, a);
        let (a, b) = (self.select(negates, negated, a), self.select(negates, constant(ty, 1), b));
        Ok(self.binary(op, a, b))
    }

    fn math(&mut self, function: Math, a: Operand, b: Option<Operand>) -> Flow<Operand> {
        let ty = self.type_of(a);
        self.compute_or_call(ty, Operation::Math(function, a, b), (self.target.math)(function, ty))
    }

    /// `operation`, or the target's replacement for it.
    fn compute_or_call(
        &mut self,
        ty: Scalar,
        operation: Operation,
        replacement: Option<Callee>,
    ) -> Flow<Operand> {
        let Some(callee) = replacement else { return Ok(self.compute(ty, operation)) };
        let (callee, mut arguments) = (self.definition(callee), Vec::new());
        operation.for_each_operand(|operand| arguments.push(Value::Scalar(operand)));
        let result = self.call(&callee, arguments)?;
        self.scalar(&result)
    }
}

pub(crate) fn binary(lowerer: &mut Lowerer, arguments: &[Value], op: Binary) -> Flow<Value> {
    lowerer.arithmetic(op, &arguments[0], &arguments[1])
}

/// `a op= b`.
pub(crate) fn update(lowerer: &mut Lowerer, arguments: &[Value], op: Binary) -> Flow<Value> {
    let place: Place = lowerer.referent(&arguments[0])?;
    let old = lowerer.load(&place)?;
    let new = lowerer.arithmetic(op, &old, &arguments[1])?;
    lowerer.store(&place, &new).map(|()| Value::unit())
}

pub(crate) fn unary(lowerer: &mut Lowerer, arguments: &[Value], op: Unary) -> Flow<Value> {
    let (a, narrow) = lowerer.widen(&arguments[0])?;
    let result = lowerer.unary(op, a);
    Ok(lowerer.narrow(result, narrow))
}

pub(crate) fn math(lowerer: &mut Lowerer, arguments: &[Value], function: Math) -> Flow<Value> {
    let (a, narrow) = lowerer.widen(&arguments[0])?;
    let b = arguments.get(1).map(|b| lowerer.widen(b)).transpose()?.map(|(b, _)| b);
    let result = lowerer.math(function, a, b)?;
    Ok(lowerer.narrow(result, narrow))
}

pub(crate) fn mul_add(lowerer: &mut Lowerer, arguments: &[Value]) -> Flow<Value> {
    let (a, narrow) = lowerer.widen(&arguments[0])?;
    let (b, c) = (lowerer.widen(&arguments[1])?.0, lowerer.widen(&arguments[2])?.0);
    let ty = lowerer.type_of(a);
    let replacement = (lowerer.target.mul_add)(ty);
    let result = lowerer.compute_or_call(ty, Operation::MulAdd(a, b, c), replacement)?;
    Ok(lowerer.narrow(result, narrow))
}

/// `a as T`.
pub(crate) fn cast<T: DeviceType>(lowerer: &mut Lowerer, arguments: &[Value]) -> Flow<Value> {
    lowerer.cast(&arguments[0], &T::device_type())
}

/// The bits of a number as a `T` of the same size.
pub(crate) fn reinterpret<T: DeviceType>(
    lowerer: &mut Lowerer,
    arguments: &[Value],
) -> Flow<Value> {
    let bits = arguments[0].scalars()[0];
    Ok(Value::unpack(&T::device_type(), &mut |ty| lowerer.reinterpret(bits, ty)))
}

/// The `T` whose bits are all zero.
pub(crate) fn zeroed<T: DeviceType>(lowerer: &mut Lowerer, _: &[Value]) -> Flow<Value> {
    Ok(lowerer.decode(&T::device_type(), &mut |ty| constant(ty, 0)))
}

/// The discriminant of an enum behind a reference, as an `i64`.
pub(crate) fn discriminant(lowerer: &mut Lowerer, arguments: &[Value]) -> Flow<Value> {
    let value = lowerer.peeled(&arguments[0])?;
    lowerer.cast(&value, &i64::device_type())
}
