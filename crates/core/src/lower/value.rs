//! Symbolic values.

use std::rc::Rc;

use super::call::Closure;
use super::place::Place;
use super::sequence::Sequence;
use super::{Flow, Lowerer};
use crate::ir::{AddressSpace, Constant, Operand, Scalar};
use crate::language::{Enum, Record, Type};

// No Rust type has any of these names.
pub(crate) const HALF: &str = "half::f16";
pub(crate) const BRAIN_HALF: &str = "half::bf16";
pub(crate) const VIEW: &str = "granum::View";
pub(crate) const RANGE: &str = "..";
pub(super) const INCLUSIVE_RANGE: &str = "..=";
/// The field of an enum's value that holds its tag, a `U32`. Each variant's payload follows.
pub(super) const TAG: &str = "";

const POSITIONS: [&str; 16] =
    ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12", "13", "14", "15"];

/// A Rust value whose structure is known, and whose scalars are operands.
#[derive(Clone)]
pub(crate) enum Value {
    /// What a variable holds before it is assigned, and a reference in a variant that is not there.
    Undefined,
    Scalar(Operand),
    Pointer(AddressSpace, Operand),
    Record(Kind, Rc<[(&'static str, Value)]>),
    Array(Rc<[Value]>),
    Reference(Rc<Place>),
    Closure(Rc<Closure>),
    Sequence(Rc<Sequence>),
}

/// What a [`Value::Record`] is.
#[derive(Clone)]
pub(crate) enum Kind {
    /// A struct of this name, or a tuple.
    Struct(&'static str),
    Enum(Rc<Enum>),
}

pub(super) fn constant(ty: Scalar, bits: u64) -> Operand {
    Operand::Constant(Constant::new(ty, bits))
}

pub(super) fn u32_constant(value: u32) -> Operand {
    constant(Scalar::U32, value.into())
}

pub(super) fn usize_constant(value: usize) -> Operand {
    constant(Scalar::U64, value as u64)
}

/// The bits of `operand`, if they are known.
pub(super) fn known(operand: Operand) -> Option<u64> {
    match operand {
        Operand::Constant(constant) => Some(constant.bits()),
        Operand::Value(_) => None,
    }
}

impl Value {
    pub(super) fn unit() -> Self {
        Self::structure("", [])
    }

    pub(super) fn structure(
        name: &'static str,
        fields: impl IntoIterator<Item = (&'static str, Value)>,
    ) -> Self {
        Self::Record(Kind::Struct(name), fields.into_iter().collect())
    }

    pub(super) fn reference(place: Place) -> Self {
        Self::Reference(Rc::new(place))
    }

    pub(super) fn field(&self, name: &str) -> Option<&Value> {
        let Self::Record(_, fields) = self else { return None };
        fields.iter().find(|(field, _)| *field == name).map(|(_, value)| value)
    }

    /// The fields or elements.
    pub(super) fn parts(&self) -> Vec<Value> {
        match self {
            Self::Record(_, fields) => fields.iter().map(|(_, value)| value.clone()).collect(),
            Self::Array(elements) => elements.to_vec(),
            _ => Vec::new(),
        }
    }

    /// A value of type `ty` made of the scalars that `next` gives, in the order of packing.
    pub(super) fn unpack(ty: &Type, next: &mut impl FnMut(Scalar) -> Operand) -> Self {
        Self::build(ty, true, next)
    }

    /// A stand-in for the payload of a variant that is not there.
    pub(super) fn absent(payload: &Rc<Record>) -> Self {
        Self::build(&Type::Record(payload.clone()), false, &mut |ty| constant(ty, 0))
    }

    fn build(ty: &Type, present: bool, next: &mut impl FnMut(Scalar) -> Operand) -> Self {
        match ty {
            Type::Scalar(scalar) => Self::Scalar(next(*scalar)),
            Type::Pointer(_) | Type::Reference(_) if !present => Self::Undefined,
            Type::Pointer(space) => Self::Pointer(*space, next(Scalar::U64)),
            Type::Reference(target) => {
                Self::reference(Place::Value(Self::build(target, present, next)))
            }
            Type::Record(record) => Self::structure(
                record.name,
                record.fields.iter().map(|(name, _, ty)| (*name, Self::build(ty, present, next))),
            ),
            Type::Array(element, len, _) => {
                Self::Array((0..*len).map(|_| Self::build(element, present, next)).collect())
            }
            Type::Enum(ty) => {
                let tag = next(Scalar::U32);
                Self::variant(ty, tag, |_, payload| {
                    Self::build(&Type::Record(payload.clone()), present, next)
                })
            }
        }
    }

    /// A value of the enum `ty`, with the payload that `payload` gives for each tag.
    pub(super) fn variant(
        ty: &Rc<Enum>,
        tag: Operand,
        mut payload: impl FnMut(usize, &Rc<Record>) -> Value,
    ) -> Self {
        let variants = ty.variants.iter().enumerate();
        let payloads = variants.map(|(tag, (_, record))| (record.name, payload(tag, record)));
        let fields = [(TAG, Self::Scalar(tag))].into_iter().chain(payloads);
        Self::Record(Kind::Enum(ty.clone()), fields.collect())
    }

    /// The operands of a plain value.
    pub(super) fn scalars(&self) -> Vec<Operand> {
        match self {
            Self::Scalar(operand) => vec![*operand],
            _ => self.parts().iter().flat_map(Self::scalars).collect(),
        }
    }

    /// A plain value of the same type, made of `scalars`.
    pub(super) fn with_scalars(&self, scalars: &mut impl Iterator<Item = Operand>) -> Self {
        match self {
            Self::Scalar(_) => Self::Scalar(scalars.next().expect("as many scalars as before")),
            Self::Array(items) => {
                Self::Array(items.iter().map(|v| v.with_scalars(scalars)).collect())
            }
            Self::Record(kind, fields) => Self::Record(
                kind.clone(),
                fields.iter().map(|(name, value)| (*name, value.with_scalars(scalars))).collect(),
            ),
            other => other.clone(),
        }
    }
}

impl Lowerer {
    pub(super) fn tuple(&self, parts: Vec<Value>) -> Flow<Value> {
        if parts.len() > POSITIONS.len() {
            return self.refuse(format!("a tuple has more than {} parts", POSITIONS.len()));
        }
        Ok(Value::structure("", POSITIONS.into_iter().zip(parts)))
    }

    /// The operand of a number or `bool`.
    pub(super) fn scalar(&self, value: &Value) -> Flow<Operand> {
        match value {
            Value::Scalar(operand) => Ok(*operand),
            _ => self.refuse("a type with its own `Deref` is used as a number"),
        }
    }

    /// A number that must be known now. `what` names it for the user.
    pub(super) fn compile_time(&self, value: &Value, what: &str) -> Flow<u64> {
        known(self.scalar(value)?).map_or_else(
            || self.refuse(format!("{what} must follow from constants and the team's size")),
            Ok,
        )
    }
}
