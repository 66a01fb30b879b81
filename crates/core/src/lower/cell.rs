//! Mutable storage: a tree of IR variables in the shape of the values that it holds.
//!
//! A cell takes its shape from the first value stored. An array of structs is a struct of arrays,
//! and nested arrays share one index.

use std::rc::Rc;

use super::place::{Location, Place};
use super::value::{Kind, u32_constant};
use super::{Flow, Lowerer, Value};
use crate::ir::{AddressSpace, Binary, Operand, Shape, Statement, Variable};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) struct CellId(pub(super) usize);

#[derive(Clone)]
pub(super) struct Cell {
    pub content: Content,
    /// How many values it holds, if it is inside an array.
    count: Option<u32>,
    /// The outermost cell that it is a part of.
    pub root: CellId,
    loop_depth: usize,
    /// Whether a loop reads it, so that a later store reaches a read that is already lowered.
    read_in_loop: bool,
}

#[derive(Clone)]
pub(super) enum Content {
    Unshaped,
    Scalar(Variable),
    Pointer(AddressSpace, CellId),
    Record(Kind, Rc<[(&'static str, CellId)]>),
    Array(usize, CellId),
    /// The position of the current target, and each place that it can be with its run-time part.
    Reference(CellId, Vec<(Place, CellId)>),
    /// A closure or an iterator, which has no run-time form.
    Fixed(Value),
}

impl Lowerer {
    pub(super) fn new_cell(&mut self) -> CellId {
        let (root, loop_depth) = (CellId(self.cells.len()), self.loop_depth);
        let content = Content::Unshaped;
        self.cells.push(Cell { content, count: None, root, loop_depth, read_in_loop: false });
        root
    }

    /// A new cell that holds `value`.
    pub(super) fn materialise(&mut self, value: &Value) -> Flow<Place> {
        let cell = self.new_cell();
        self.set(cell, None, value)?;
        Ok(Place::Cell(cell, None))
    }

    fn child(&mut self, parent: CellId, repeat: Option<usize>) -> CellId {
        let parent = &self.cells[parent.0];
        let count = repeat.map(|len| parent.count.unwrap_or(1) * len as u32).or(parent.count);
        self.cells.push(Cell { content: Content::Unshaped, count, ..*parent });
        CellId(self.cells.len() - 1)
    }

    /// The index of element `position` of the array of `len` that is at `index`.
    pub(super) fn element_index(
        &mut self,
        index: Option<Operand>,
        len: usize,
        position: Operand,
    ) -> Operand {
        let first = self.with_constant(Binary::Mul, index.unwrap_or(u32_constant(0)), len as u32);
        self.binary(Binary::Add, first, position)
    }

    fn reshape(&mut self, cell: CellId, content: Content) -> Flow<()> {
        if self.cells[cell.0].read_in_loop {
            return self.refuse(
                "a reference or view is carried from one iteration of a loop to the next; carry an \
                 index instead",
            );
        }
        self.cells[cell.0].content = content;
        Ok(())
    }

    fn shape_for(&mut self, cell: CellId, value: &Value) -> Content {
        match value {
            Value::Undefined => Content::Unshaped,
            Value::Scalar(operand) => {
                let shape = self.cells[cell.0].count.map_or(Shape::Single, Shape::Array);
                Content::Scalar(self.new_variable(self.type_of(*operand), shape))
            }
            Value::Pointer(space, _) => Content::Pointer(*space, self.child(cell, None)),
            Value::Record(kind, fields) => Content::Record(
                kind.clone(),
                fields.iter().map(|(name, _)| (*name, self.child(cell, None))).collect(),
            ),
            Value::Array(items) => Content::Array(items.len(), self.child(cell, Some(items.len()))),
            Value::Reference(_) => Content::Reference(self.child(cell, None), Vec::new()),
            Value::Closure(_) | Value::Sequence(_) => Content::Fixed(value.clone()),
        }
    }

    pub(super) fn set(&mut self, cell: CellId, index: Option<Operand>, value: &Value) -> Flow<()> {
        if matches!(value, Value::Undefined) {
            return Ok(());
        }
        if let Value::Pointer(AddressSpace::Scratch, _) | Value::Closure(_) | Value::Sequence(_) =
            value
        {
            self.team.note_scratch_holder(self.cells[cell.0].root);
        }
        if matches!(self.cells[cell.0].content, Content::Unshaped) {
            let content = self.shape_for(cell, value);
            self.reshape(cell, content)?;
        }
        match (self.cells[cell.0].content.clone(), value) {
            (Content::Scalar(variable), Value::Scalar(operand)) => {
                self.emit(Statement::Assign(variable, index, *operand));
            }
            (Content::Pointer(held, address), &Value::Pointer(space, operand)) => {
                if (held == AddressSpace::Scratch) != (space == AddressSpace::Scratch) {
                    return self.refuse("one variable holds both scratch and device memory");
                }
                if held == AddressSpace::ReadOnly && space == AddressSpace::Global {
                    self.reshape(cell, Content::Pointer(space, address))?;
                }
                self.set(address, index, &Value::Scalar(operand))?;
            }
            (Content::Record(_, cells), Value::Record(_, fields))
                if cells.len() == fields.len() =>
            {
                for ((_, cell), (_, value)) in cells.iter().zip(fields.iter()) {
                    self.set(*cell, index, value)?;
                }
            }
            (Content::Array(len, element), Value::Array(items)) if len == items.len() => {
                for (position, item) in (0..).zip(items.iter()) {
                    let index = self.element_index(index, len, u32_constant(position));
                    self.set(element, Some(index), item)?;
                }
            }
            (Content::Reference(..), Value::Reference(place)) => {
                self.set_target(cell, index, place)?
            }
            (Content::Fixed(Value::Closure(a)), Value::Closure(b)) if Rc::ptr_eq(&a, b) => {}
            (Content::Fixed(Value::Sequence(a)), Value::Sequence(b)) if Rc::ptr_eq(&a, b) => {}
            _ => {
                return self
                    .refuse("a closure, an iterator or a slice's length is chosen at run time");
            }
        }
        Ok(())
    }

    fn set_target(&mut self, cell: CellId, index: Option<Operand>, place: &Place) -> Flow<()> {
        let run_time_part = match place {
            Place::Value(value) => value.clone(),
            Place::Cell(_, element) => element.map_or(Value::Undefined, Value::Scalar),
            Place::Memory(location) => Value::Pointer(location.space, location.address),
            Place::Choice(selector, places) => {
                let set = |this: &mut Self, place: &Place| {
                    this.set_target(cell, index, place).map(|()| Value::unit())
                };
                return self.choose(*selector, places, &set).map(drop);
            }
        };
        let Content::Reference(selector, mut targets) = self.cells[cell.0].content.clone() else {
            unreachable!("the caller matched a reference")
        };
        let position = targets.iter().position(|(target, _)| match (target, place) {
            (Place::Value(_), Place::Value(_)) => true,
            (Place::Cell(a, _), Place::Cell(b, _)) => a == b,
            (Place::Memory(a), Place::Memory(b)) => {
                (a.space, a.align, &a.ty) == (b.space, b.align, &b.ty)
            }
            _ => false,
        });
        let position = position.unwrap_or(targets.len());
        if position == targets.len() {
            targets.push((place.clone(), self.child(cell, None)));
            self.reshape(cell, Content::Reference(selector, targets.clone()))?;
        }
        self.set(selector, index, &Value::Scalar(u32_constant(position as u32)))?;
        self.set(targets[position].1, index, &run_time_part)
    }

    pub(super) fn get(&mut self, cell: CellId, index: Option<Operand>) -> Flow<Value> {
        let in_loop = self.loop_depth > self.cells[cell.0].loop_depth;
        self.cells[cell.0].read_in_loop |= in_loop;
        Ok(match self.cells[cell.0].content.clone() {
            Content::Unshaped => Value::Undefined,
            Content::Fixed(value) => value,
            Content::Scalar(variable) => Value::Scalar(self.read(variable, index)),
            Content::Pointer(space, address) => {
                Value::Pointer(space, self.get_scalar(address, index)?)
            }
            Content::Record(kind, cells) => {
                let fields = cells.iter().map(|(name, cell)| Ok((*name, self.get(*cell, index)?)));
                Value::Record(kind, fields.collect::<Flow<_>>()?)
            }
            Content::Array(len, element) => {
                let items = (0..len as u32).map(|position| {
                    let index = self.element_index(index, len, u32_constant(position));
                    self.get(element, Some(index))
                });
                Value::Array(items.collect::<Flow<_>>()?)
            }
            Content::Reference(selector, targets) => {
                let places = targets.into_iter().map(|(target, part)| {
                    Ok(match (target, self.get(part, index)?) {
                        (Place::Cell(cell, Some(_)), Value::Scalar(at)) => {
                            Place::Cell(cell, Some(at))
                        }
                        (Place::Memory(location), Value::Pointer(_, address)) => {
                            Place::Memory(Location { address, ..location })
                        }
                        (Place::Value(_), value) => Place::Value(value),
                        (target, _) => target,
                    })
                });
                let places: Rc<[Place]> = places.collect::<Flow<_>>()?;
                Value::reference(match &*places {
                    [only] => only.clone(),
                    _ => Place::Choice(self.get_scalar(selector, index)?, places),
                })
            }
        })
    }

    fn get_scalar(&mut self, cell: CellId, index: Option<Operand>) -> Flow<Operand> {
        let value = self.get(cell, index)?;
        self.scalar(&value)
    }
}
