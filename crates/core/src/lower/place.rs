//! Places: what a reference refers to, and what can be assigned.

use std::rc::Rc;

use super::cell::{CellId, Content};
use super::value::{Kind, known, usize_constant};
use super::{Flow, Lowerer, Value};
use crate::ir::{AddressSpace, Binary, Operand, Scalar, Shape};
use crate::language::Type;

#[derive(Clone)]
pub(crate) enum Place {
    /// An immutable variable or a temporary.
    Value(Value),
    /// A mutable variable, with its index if it is inside an array.
    Cell(CellId, Option<Operand>),
    Memory(Location),
    /// The place at a position known only at run time.
    Choice(Operand, Rc<[Place]>),
}

/// A plain value in device or scratch memory.
#[derive(Clone)]
pub(crate) struct Location {
    pub space: AddressSpace,
    pub address: Operand,
    pub ty: Type,
    /// A power of two that divides the address.
    pub align: usize,
}

/// The outermost structure of what a place holds.
pub(super) enum Outline {
    Record(Kind, Vec<&'static str>),
    Array(usize),
    Reference,
    Other,
}

const OWN_DEREF: &str = "a type with its own `Deref` is dereferenced";

impl Lowerer {
    pub(super) fn load(&mut self, place: &Place) -> Flow<Value> {
        match place {
            Place::Value(value) => Ok(value.clone()),
            Place::Cell(cell, index) => self.get(*cell, *index),
            Place::Memory(location) => self.load_memory(location),
            Place::Choice(selector, places) => self.choose(*selector, places, &Self::load),
        }
    }

    pub(super) fn store(&mut self, place: &Place, value: &Value) -> Flow<()> {
        match place {
            Place::Value(_) => {
                self.refuse("a temporary, or a `move` closure's own copy, is modified")
            }
            Place::Cell(cell, index) => self.set(*cell, *index, value),
            Place::Memory(location) => self.store_memory(location, value),
            Place::Choice(selector, places) => {
                let store = |this: &mut Self, place: &Place| {
                    this.store(place, value).map(|()| Value::unit())
                };
                self.choose(*selector, places, &store).map(drop)
            }
        }
    }

    /// Does `action` on the place that `selector` picks.
    pub(super) fn choose(
        &mut self,
        selector: Operand,
        places: &[Place],
        action: &dyn Fn(&mut Self, &Place) -> Flow<Value>,
    ) -> Flow<Value> {
        let (last, others) = places.split_last().expect("a choice has places");
        if others.is_empty() {
            return action(self, last);
        }
        let is_last = self.with_constant(Binary::Eq, selector, others.len() as u32);
        self.branch(is_last, |this, is_last| {
            if is_last { action(this, last) } else { this.choose(selector, others, action) }
        })
    }

    pub(super) fn outline(&self, place: &Place) -> Outline {
        fn names<T>(fields: &[(&'static str, T)]) -> Vec<&'static str> {
            fields.iter().map(|(name, _)| *name).collect()
        }
        match place {
            Place::Value(Value::Record(kind, fields)) => {
                Outline::Record(kind.clone(), names(fields))
            }
            Place::Value(Value::Array(items)) => Outline::Array(items.len()),
            Place::Value(Value::Reference(_)) => Outline::Reference,
            Place::Cell(cell, _) => match &self.cells[cell.0].content {
                Content::Record(kind, fields) => Outline::Record(kind.clone(), names(fields)),
                Content::Array(len, _) => Outline::Array(*len),
                Content::Reference(..) => Outline::Reference,
                _ => Outline::Other,
            },
            Place::Memory(Location { ty: Type::Record(record), .. }) => Outline::Record(
                Kind::Struct(record.name),
                record.fields.iter().map(|(name, ..)| *name).collect(),
            ),
            Place::Memory(Location { ty: Type::Enum(ty), .. }) => {
                Outline::Record(Kind::Enum(ty.clone()), vec![])
            }
            Place::Memory(Location { ty: Type::Array(_, len, _), .. }) => Outline::Array(*len),
            Place::Choice(_, places) => self.outline(&places[0]),
            _ => Outline::Other,
        }
    }

    pub(super) fn deref(&mut self, place: &Place) -> Flow<Place> {
        match self.load(place)? {
            Value::Reference(target) => Ok((*target).clone()),
            _ => self.refuse(OWN_DEREF),
        }
    }

    /// The place behind any number of references.
    pub(super) fn peel(&mut self, mut place: Place) -> Flow<Place> {
        while matches!(self.outline(&place), Outline::Reference) {
            place = self.deref(&place)?;
        }
        Ok(place)
    }

    /// The value behind any number of references.
    pub(super) fn peeled(&mut self, value: &Value) -> Flow<Value> {
        let place = self.peel(Place::Value(value.clone()))?;
        self.load(&place)
    }

    pub(super) fn field(&mut self, place: &Place, name: &str) -> Flow<Place> {
        let field = match place {
            Place::Value(value) => value.field(name).cloned().map(Place::Value),
            Place::Cell(cell, index) => match &self.cells[cell.0].content {
                Content::Record(_, fields) => (fields.iter().find(|(field, _)| *field == name))
                    .map(|(_, cell)| Place::Cell(*cell, *index)),
                _ => None,
            },
            Place::Memory(location @ Location { ty: Type::Record(record), .. }) => {
                let field = record.fields.iter().find(|(field, ..)| *field == name);
                field.map(|(_, offset, ty)| self.part(location, usize_constant(1), *offset, ty))
            }
            // An enum in memory has only its tag to offer, which is computed, not stored.
            Place::Memory(location) => {
                self.load_memory(location)?.field(name).cloned().map(Place::Value)
            }
            Place::Choice(selector, places) => {
                let fields = places.iter().map(|place| self.field(place, name));
                Some(Place::Choice(*selector, fields.collect::<Flow<_>>()?))
            }
        };
        field.map_or_else(|| self.refuse(OWN_DEREF), Ok)
    }

    /// The `ty` that lies `count` times `stride` bytes into `whole`.
    fn part(&mut self, whole: &Location, count: Operand, stride: usize, ty: &Type) -> Place {
        let step = stride * known(count).unwrap_or(1) as usize;
        let align = 1 << (whole.align | step).trailing_zeros();
        let address = self.advance(whole.address, count, stride);
        Place::Memory(Location { space: whole.space, address, ty: ty.clone(), align })
    }

    pub(super) fn length(&self, array: &Place) -> Flow<usize> {
        match (self.outline(array), array) {
            (Outline::Array(len), Place::Choice(_, places)) => {
                let same =
                    places.iter().all(|place| self.length(place).is_ok_and(|other| other == len));
                if same { Ok(len) } else { self.refuse("a slice's length is chosen at run time") }
            }
            (Outline::Array(len), _) => Ok(len),
            _ => self.refuse(OWN_DEREF),
        }
    }

    /// An element of an array, at a `U64` position that is in range.
    pub(super) fn element(&mut self, array: &Place, position: Operand) -> Flow<Place> {
        match (array, known(position)) {
            (Place::Value(Value::Array(items)), Some(position)) => {
                Ok(Place::Value(items[position as usize].clone()))
            }
            (Place::Value(value), None) => match self.table(value) {
                Some(table) => {
                    let position = self.convert(position, Scalar::U32);
                    Ok(Place::Value(Value::Scalar(self.read(table, Some(position)))))
                }
                None => {
                    let copy = self.materialise(value)?;
                    let element = self.element(&copy, position)?;
                    self.load(&element).map(Place::Value)
                }
            },
            (Place::Cell(cell, index), _) => {
                let Content::Array(len, element) = self.cells[cell.0].content else {
                    return self.refuse(OWN_DEREF);
                };
                let position = self.convert(position, Scalar::U32);
                Ok(Place::Cell(element, Some(self.element_index(*index, len, position))))
            }
            (Place::Memory(location @ Location { ty: Type::Array(ty, _, stride), .. }), _) => {
                Ok(self.part(location, position, *stride, ty))
            }
            (Place::Choice(selector, places), _) => {
                let elements = places.iter().map(|place| self.element(place, position));
                Ok(Place::Choice(*selector, elements.collect::<Flow<_>>()?))
            }
            _ => self.refuse(OWN_DEREF),
        }
    }

    /// The table that holds `array`, if its elements are constant scalars.
    fn table(&mut self, array: &Value) -> Option<crate::ir::Variable> {
        let constants = array.parts().into_iter().map(|item| match item {
            Value::Scalar(Operand::Constant(constant)) => Some(constant),
            _ => None,
        });
        let constants: Vec<_> = constants.collect::<Option<_>>()?;
        let (ty, shape) = (constants.first()?.ty(), Shape::Table(constants));
        let known = self.program.variables.iter().position(|variable| variable.shape == shape);
        Some(
            known.map_or_else(|| self.new_variable(ty, shape), |at| crate::ir::Variable(at as u32)),
        )
    }

    /// The place that a reference, such as a `self` argument, leads to in the end.
    pub(super) fn referent(&mut self, reference: &Value) -> Flow<Place> {
        self.peel(Place::Value(reference.clone()))
    }
}

/// `&array[index]`.
pub(crate) fn index(lowerer: &mut Lowerer, arguments: &[Value]) -> Flow<Value> {
    let array = lowerer.referent(&arguments[0])?;
    let len = Value::Scalar(usize_constant(lowerer.length(&array)?));
    super::fault::check_index(lowerer, &[arguments[1].clone(), len])?;
    let position = lowerer.scalar(&arguments[1])?;
    lowerer.element(&array, position).map(Value::reference)
}

/// `array.len()`.
pub(crate) fn len(lowerer: &mut Lowerer, arguments: &[Value]) -> Flow<Value> {
    let array = lowerer.referent(&arguments[0])?;
    Ok(Value::Scalar(usize_constant(lowerer.length(&array)?)))
}

/// `mem::swap(a, b)`.
pub(crate) fn swap(lowerer: &mut Lowerer, arguments: &[Value]) -> Flow<Value> {
    let a = lowerer.deref(&Place::Value(arguments[0].clone()))?;
    let b = lowerer.deref(&Place::Value(arguments[1].clone()))?;
    let (old_a, old_b) = (lowerer.load(&a)?, lowerer.load(&b)?);
    lowerer.store(&a, &old_b)?;
    lowerer.store(&b, &old_a)?;
    Ok(Value::unit())
}

/// `array::from_fn(f)`.
pub(crate) fn from_fn<const N: usize>(lowerer: &mut Lowerer, arguments: &[Value]) -> Flow<Value> {
    let items =
        (0..N).map(|i| lowerer.apply(&arguments[0], vec![Value::Scalar(usize_constant(i))]));
    items.collect::<Flow<_>>().map(Value::Array)
}

/// The first argument: a conversion that changes only the Rust type.
pub(crate) fn first(_: &mut Lowerer, arguments: &[Value]) -> Flow<Value> {
    Ok(arguments[0].clone())
}

/// Something that exists only in native code.
pub(crate) fn nothing(_: &mut Lowerer, _: &[Value]) -> Flow<Value> {
    Ok(Value::unit())
}
