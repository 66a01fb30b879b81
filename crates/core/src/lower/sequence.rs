//! Iterators and `for` loops. An iterator is a count and a way to compute the item at a position.

use std::rc::Rc;

use super::call::Frame;
use super::place::{Outline, Place};
use super::value::{INCLUSIVE_RANGE, Kind, RANGE, known, usize_constant};
use super::{Flow, Lowerer, Value};
use crate::ir::{Binary, Label, Operand, Scalar, Shape, Statement};
use crate::language::syntax::For;

/// The most iterations that `#[unroll]` spells out.
const MAX_UNROLL: u64 = 1024;

pub(crate) enum Sequence {
    Range { start: Operand, end: Operand, inclusive: bool },
    Elements { array: Place, borrowed: bool },
    Reversed(Rc<Sequence>),
    Stepped(Rc<Sequence>, Operand),
    Enumerated(Rc<Sequence>),
    Zipped(Rc<Sequence>, Rc<Sequence>),
    Mapped(Rc<Sequence>, Value),
    Copied(Rc<Sequence>),
    Taken(Rc<Sequence>, Operand),
    Skipped(Rc<Sequence>, Operand),
}

impl Lowerer {
    fn sequence(&mut self, items: &Value) -> Flow<Rc<Sequence>> {
        let place = self.referent(items)?;
        Ok(Rc::new(match items {
            Value::Sequence(sequence) => return Ok(sequence.clone()),
            Value::Record(Kind::Struct(name @ (RANGE | INCLUSIVE_RANGE)), ends) => {
                Sequence::Range {
                    start: self.scalar(&ends[0].1)?,
                    end: self.scalar(&ends[1].1)?,
                    inclusive: *name == INCLUSIVE_RANGE,
                }
            }
            _ if matches!(self.outline(&place), Outline::Array(_)) => {
                Sequence::Elements { array: place, borrowed: matches!(items, Value::Reference(_)) }
            }
            _ => return self.refuse("a loop runs over something other than a range or an array"),
        }))
    }

    /// The number of items, a `U64`.
    fn count(&mut self, sequence: &Sequence) -> Flow<Operand> {
        Ok(match sequence {
            &Sequence::Range { start, end, inclusive } => {
                let span = self.binary(Binary::Sub, end, start);
                let span = self.convert(span, self.type_of(span).unsigned());
                let mut count = self.convert(span, Scalar::U64);
                if inclusive {
                    let fitting = self.with_constant(Binary::Min, count, u64::MAX - 1);
                    count = self.with_constant(Binary::Add, fitting, 1_u64);
                }
                let ordered = self.binary(Binary::Le, start, end);
                self.select(ordered, count, usize_constant(0))
            }
            Sequence::Elements { array, .. } => usize_constant(self.length(array)?),
            Sequence::Reversed(inner)
            | Sequence::Enumerated(inner)
            | Sequence::Copied(inner)
            | Sequence::Mapped(inner, _) => self.count(inner)?,
            Sequence::Taken(inner, most) => {
                let count = self.count(inner)?;
                self.binary(Binary::Min, count, *most)
            }
            Sequence::Skipped(inner, skipped) => {
                let count = self.count(inner)?;
                let skipped = self.binary(Binary::Min, count, *skipped);
                self.binary(Binary::Sub, count, skipped)
            }
            Sequence::Stepped(inner, step) => {
                let count = self.count(inner)?;
                let any = self.with_constant(Binary::Min, count, 1_u64);
                let last = self.binary(Binary::Sub, count, any);
                let steps = self.binary(Binary::Div, last, *step);
                self.binary(Binary::Add, steps, any)
            }
            Sequence::Zipped(a, b) => {
                let (a, b) = (self.count(a)?, self.count(b)?);
                self.binary(Binary::Min, a, b)
            }
        })
    }

    fn item(&mut self, sequence: &Sequence, position: Operand) -> Flow<Value> {
        match sequence {
            Sequence::Range { start, .. } => {
                let offset = self.convert(position, self.type_of(*start));
                Ok(Value::Scalar(self.binary(Binary::Add, *start, offset)))
            }
            Sequence::Elements { array, borrowed } => {
                let element = self.element(array, position)?;
                if *borrowed { Ok(Value::reference(element)) } else { self.load(&element) }
            }
            Sequence::Reversed(inner) => {
                let count = self.count(inner)?;
                let last = self.with_constant(Binary::Sub, count, 1_u64);
                let position = self.binary(Binary::Sub, last, position);
                self.item(inner, position)
            }
            Sequence::Stepped(inner, step) => {
                let position = self.binary(Binary::Mul, position, *step);
                self.item(inner, position)
            }
            Sequence::Enumerated(inner) => {
                let item = self.item(inner, position)?;
                self.tuple(vec![Value::Scalar(position), item])
            }
            Sequence::Zipped(a, b) => {
                let pair = vec![self.item(a, position)?, self.item(b, position)?];
                self.tuple(pair)
            }
            Sequence::Mapped(inner, closure) => {
                let item = self.item(inner, position)?;
                self.apply(closure, vec![item])
            }
            Sequence::Copied(inner) => {
                let item = self.item(inner, position)?;
                let target = self.deref(&Place::Value(item))?;
                self.load(&target)
            }
            Sequence::Taken(inner, _) => self.item(inner, position),
            Sequence::Skipped(inner, skipped) => {
                let position = self.binary(Binary::Add, position, *skipped);
                self.item(inner, position)
            }
        }
    }

    pub(super) fn for_loop(&mut self, frame: &mut Frame, each: &'static For) -> Flow<Value> {
        let items = self.expr(frame, &each.items)?;
        self.move_to(frame, each.line);
        let sequence = self.sequence(&items)?;
        let mut run = |this: &mut Self, item: Value, exit: Label| {
            this.destructure(frame, &each.pattern, Place::Value(item))?;
            this.iteration(frame, each.label, exit, &each.body)
        };
        let count = self.count(&sequence)?;
        if each.unroll || known(count).is_some_and(|count| count <= 1) {
            let count =
                self.compile_time(&Value::Scalar(count), "the length of an unrolled loop")?;
            if count > MAX_UNROLL {
                return self
                    .refuse(format!("a loop of more than {MAX_UNROLL} iterations is unrolled"));
            }
            return self.block(|this, exit| {
                for position in 0..count as usize {
                    let item = this.item(&sequence, usize_constant(position))?;
                    run(this, item, exit)?;
                }
                Ok(Value::unit())
            });
        }
        // A plain range counts in its own type, which is the form that device compilers know best.
        let (start, end, is_plain) = match *sequence {
            Sequence::Range { start, end, inclusive: false } => (start, end, true),
            _ => (usize_constant(0), count, false),
        };
        let counter = self.new_variable(self.type_of(start), Shape::Single);
        self.emit(Statement::Assign(counter, None, start));
        self.repeat(|this, exit| {
            let position = this.read(counter, None);
            let remains = this.binary(Binary::Lt, position, end);
            this.require(remains, exit)?;
            let item =
                if is_plain { Value::Scalar(position) } else { this.item(&sequence, position)? };
            run(this, item, exit)?;
            let next = this.with_constant(Binary::Add, position, 1_u64);
            this.emit(Statement::Assign(counter, None, next));
            Ok(())
        })?;
        Ok(Value::unit())
    }
}

/// Which method of an iterator or an array makes a new iterator.
#[derive(Clone, Copy)]
pub(crate) enum Adaptor {
    Same,
    Rev,
    StepBy,
    Enumerate,
    Zip,
    Map,
    Copied,
    Take,
    Skip,
}

pub(crate) fn adapt(lowerer: &mut Lowerer, arguments: &[Value], adaptor: Adaptor) -> Flow<Value> {
    let inner = lowerer.sequence(&arguments[0])?;
    Ok(Value::Sequence(Rc::new(match adaptor {
        Adaptor::Same => return Ok(Value::Sequence(inner)),
        Adaptor::Rev => Sequence::Reversed(inner),
        Adaptor::StepBy => Sequence::Stepped(inner, lowerer.scalar(&arguments[1])?),
        Adaptor::Enumerate => Sequence::Enumerated(inner),
        Adaptor::Zip => Sequence::Zipped(inner, lowerer.sequence(&arguments[1])?),
        Adaptor::Map => Sequence::Mapped(inner, arguments[1].clone()),
        Adaptor::Copied => Sequence::Copied(inner),
        Adaptor::Take => Sequence::Taken(inner, lowerer.scalar(&arguments[1])?),
        Adaptor::Skip => Sequence::Skipped(inner, lowerer.scalar(&arguments[1])?),
    })))
}
