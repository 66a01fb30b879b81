//! Expressions that make and name data.

use super::call::Frame;
use super::place::Place;
use super::value::{INCLUSIVE_RANGE, RANGE, constant, u32_constant};
use super::{Flow, Lowerer, Value};
use crate::FaultCause;
use crate::language::syntax::{Expr, NoteIndex};
use crate::language::witness::Note;
use crate::language::{Record, Type};

impl Lowerer {
    pub(super) fn expr(&mut self, frame: &mut Frame, expr: &'static Expr) -> Flow<Value> {
        match expr {
            Expr::Constant(note) => Ok(frame.constant(*note)),
            Expr::Variable(_) | Expr::Field(..) | Expr::Index(..) | Expr::Deref(_) => {
                let place = self.place(frame, expr, false)?;
                self.load(&place)
            }
            Expr::Borrow(target, mutable) => {
                self.place(frame, target, *mutable).map(Value::reference)
            }
            Expr::Assign(target, value) => {
                let value = self.expr(frame, value)?;
                self.assign(frame, target, &value).map(|()| Value::unit())
            }
            Expr::Cast(operand, ty) => {
                let operand = self.expr(frame, operand)?;
                self.cast(&operand, frame.ty(*ty))
            }
            Expr::Tuple(parts) => {
                let parts = self.exprs(frame, parts)?;
                self.tuple(parts)
            }
            Expr::Array(items) => Ok(Value::Array(self.exprs(frame, items)?.into())),
            Expr::Repeat(item, len) => {
                let item = self.expr(frame, item)?;
                let len = self.compile_time(&frame.constant(*len), "an array's length")?;
                Ok(Value::Array(vec![item; len as usize].into()))
            }
            Expr::Range(start, end, inclusive) => {
                let fields = [("start", self.expr(frame, start)?), ("end", self.expr(frame, end)?)];
                Ok(Value::structure(if *inclusive { INCLUSIVE_RANGE } else { RANGE }, fields))
            }
            Expr::Construct(ty, name, fields, rest) => {
                let fields =
                    fields.iter().map(|(name, value)| Ok((*name, self.expr(frame, value)?)));
                let given = Value::structure("", fields.collect::<Flow<Vec<_>>>()?);
                let rest = rest.map(|rest| self.expr(frame, rest)).transpose()?;
                self.construct(frame.ty(*ty), name, &given, rest.as_ref())
            }
            Expr::Panic(message, line) => {
                self.move_to(frame, *line);
                self.fault(FaultCause::Assertion(message), None)
            }
            Expr::Call(..)
            | Expr::Method(..)
            | Expr::Compare(..)
            | Expr::Update(..)
            | Expr::Closure(..)
            | Expr::Apply(..) => self.invocation(frame, expr),
            _ => self.control(frame, expr),
        }
    }

    pub(super) fn exprs(&mut self, frame: &mut Frame, exprs: &'static [Expr]) -> Flow<Vec<Value>> {
        exprs.iter().map(|expr| self.expr(frame, expr)).collect()
    }

    /// The place that `expr` names, or a temporary that holds its value, writable if `mutable`.
    pub(super) fn place(
        &mut self,
        frame: &mut Frame,
        expr: &'static Expr,
        mutable: bool,
    ) -> Flow<Place> {
        match expr {
            Expr::Variable(variable) => Ok(frame.variable(*variable)),
            Expr::Field(base, name) => {
                let base = self.place(frame, base, mutable)?;
                let base = self.peel(base)?;
                self.field(&base, name)
            }
            Expr::Deref(pointer) => {
                let pointer = self.place(frame, pointer, false)?;
                self.deref(&pointer)
            }
            Expr::Index(target, base, index) => {
                let element = self.index(frame, target, base, index, mutable)?;
                self.deref(&Place::Value(element))
            }
            _ => match self.expr(frame, expr)? {
                value @ Value::Reference(_) => Ok(Place::Value(value)),
                value if mutable => self.materialise(&value),
                value => Ok(Place::Value(value)),
            },
        }
    }

    fn assign(&mut self, frame: &mut Frame, target: &'static Expr, value: &Value) -> Flow<()> {
        if let Expr::Tuple(parts) | Expr::Array(parts) = target {
            let mut parts = parts.iter().zip(value.parts());
            return parts.try_for_each(|(part, value)| self.assign(frame, part, &value));
        }
        let place = self.place(frame, target, true)?;
        self.store(&place, value)
    }

    fn construct(&self, ty: &Type, name: &str, given: &Value, rest: Option<&Value>) -> Flow<Value> {
        let fill = |record: &Record| {
            let fields = record.fields.iter().map(|(name, ..)| {
                let value = given.field(name).or(rest.and_then(|rest| rest.field(name)));
                Some((*name, value?.clone()))
            });
            Some(Value::structure(record.name, fields.collect::<Option<Vec<_>>>()?))
        };
        let value = match ty {
            Type::Record(record) if record.fields.len() >= given.parts().len() => fill(record),
            Type::Enum(ty) => ty.tag(name).and_then(|tag| {
                let payload = fill(&ty.variants[tag].1)?;
                Some(Value::variant(ty, u32_constant(tag as u32), |other, record| {
                    if other == tag { payload.clone() } else { Value::absent(record) }
                }))
            }),
            _ => None,
        };
        let advice =
            "is not a struct or variant under its own name; functions need lower-case names";
        value.map_or_else(|| self.refuse(format!("`{name}` {advice}")), Ok)
    }
}

impl Frame {
    pub(super) fn constant(&self, note: NoteIndex) -> Value {
        let Note::Constant(ty, scalars) = self.note(note) else { unreachable!("not a constant") };
        let mut scalars = scalars.iter();
        Value::unpack(ty, &mut |ty| constant(ty, scalars.next().expect("a packed scalar").bits()))
    }

    fn ty(&self, note: NoteIndex) -> &Type {
        let Note::Type(ty) = self.note(note) else { unreachable!("not a type") };
        ty
    }
}
