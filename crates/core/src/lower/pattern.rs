//! Pattern matching.

use super::call::Frame;
use super::place::{Outline, Place};
use super::value::{Kind, TAG, constant, usize_constant};
use super::{Flow, Lowerer, Value};
use crate::ir::{Binary, Label, Operand, Scalar};
use crate::language::syntax::{Binding, Literal, Pattern, VariableIndex};

/// A place being matched.
#[derive(Clone)]
struct Subject {
    place: Place,
    /// Whether it was reached through a reference, so that names bind to references.
    borrowed: bool,
    /// Where to go if it does not match; `None` if it is known to.
    failed: Option<Label>,
}

impl Lowerer {
    /// Binds the variables of a pattern that always matches.
    pub(super) fn destructure(
        &mut self,
        frame: &mut Frame,
        pattern: &'static Pattern,
        place: Place,
    ) -> Flow<()> {
        self.test(frame, pattern, place, None)
    }

    /// Binds the variables of `pattern`, or leaves by `failed` if it does not match.
    pub(super) fn test(
        &mut self,
        frame: &mut Frame,
        pattern: &'static Pattern,
        place: Place,
        failed: Option<Label>,
    ) -> Flow<()> {
        self.pattern(frame, pattern, Subject { place, borrowed: false, failed })
    }

    fn pattern(
        &mut self,
        frame: &mut Frame,
        pattern: &'static Pattern,
        mut subject: Subject,
    ) -> Flow<()> {
        match pattern {
            Pattern::Wildcard | Pattern::Rest => return Ok(()),
            Pattern::Bind(variable, binding, inner) => {
                self.pattern(frame, inner, subject.clone())?;
                let place = match binding {
                    Binding::Mutable => {
                        let value = self.load(&subject.place)?;
                        self.materialise(&value)?
                    }
                    Binding::Immutable if !subject.borrowed => {
                        Place::Value(self.load(&subject.place)?)
                    }
                    _ => Place::Value(Value::reference(subject.place)),
                };
                frame.bind(*variable, place);
                return Ok(());
            }
            Pattern::Deref(inner) => {
                let place = self.deref(&subject.place)?;
                return self.pattern(frame, inner, Subject { place, borrowed: false, ..subject });
            }
            Pattern::Or(cases, variables) => {
                let bound =
                    self.alternatives(frame, cases, variables, &|this, frame, case, next| {
                        let failed = next.or(subject.failed);
                        this.pattern(frame, case, Subject { failed, ..subject.clone() })
                    })?;
                return self.scatter(frame, variables, &bound);
            }
            _ => {}
        }
        subject.borrowed |= matches!(self.outline(&subject.place), Outline::Reference);
        subject.place = self.peel(subject.place)?;
        match pattern {
            Pattern::Equal(literal) => {
                let value = self.load(&subject.place)?;
                self.equal(frame, &value, literal, subject.failed)
            }
            Pattern::Range(start, end, inclusive) => {
                let value = self.load(&subject.place)?;
                let value = self.scalar(&value)?;
                if let Some(start) = start {
                    self.compare(
                        Binary::Le,
                        self.literal(frame, start, value)?,
                        value,
                        subject.failed,
                    )?;
                }
                let below = if *inclusive { Binary::Le } else { Binary::Lt };
                end.as_ref().map_or(Ok(()), |end| {
                    self.compare(below, value, self.literal(frame, end, value)?, subject.failed)
                })
            }
            Pattern::Positional(name, parts) => {
                let whole = self.payload(name, &subject)?;
                self.positional(frame, parts, &Subject { place: whole, ..subject })
            }
            Pattern::Named(name, fields, parts) => {
                let whole = self.payload(name, &subject)?;
                fields.iter().zip(*parts).try_for_each(|(field, part)| {
                    let place = self.field(&whole, field)?;
                    self.pattern(frame, part, Subject { place, ..subject })
                })
            }
            _ => unreachable!("handled above"),
        }
    }

    fn compare(&mut self, op: Binary, a: Operand, b: Operand, failed: Option<Label>) -> Flow<()> {
        let holds = self.binary(op, a, b);
        failed.map_or(Ok(()), |failed| self.require(holds, failed))
    }

    /// `literal` as a number of the type of `like`.
    fn literal(&self, frame: &Frame, literal: &Literal, like: Operand) -> Flow<Operand> {
        let ty = self.type_of(like);
        match *literal {
            Literal::Integer(value) if ty == Scalar::F32 => {
                Ok(constant(ty, (value as f32).to_bits().into()))
            }
            Literal::Integer(value) if ty == Scalar::F64 => {
                Ok(constant(ty, (value as f64).to_bits()))
            }
            Literal::Integer(value) => Ok(constant(ty, value as u64)),
            Literal::Float(single, _) if ty == Scalar::F32 => Ok(constant(ty, single.into())),
            Literal::Float(_, double) => Ok(constant(ty, double)),
            Literal::Constant(note) => self.scalar(&frame.constant(note)),
        }
    }

    fn equal(
        &mut self,
        frame: &Frame,
        value: &Value,
        literal: &Literal,
        failed: Option<Label>,
    ) -> Flow<()> {
        let expected = match literal {
            Literal::Constant(note) => frame.constant(*note),
            _ => Value::Scalar(self.literal(frame, literal, self.scalar(value)?)?),
        };
        self.same(value, &expected, failed)
    }

    /// Compares with a constant, part by part.
    fn same(&mut self, value: &Value, expected: &Value, failed: Option<Label>) -> Flow<()> {
        let (value, expected) = (self.peeled(value)?, self.peeled(expected)?);
        let mut parts: Vec<_> = value.parts().into_iter().zip(expected.parts()).collect();
        match (&value, &expected) {
            (Value::Scalar(a), Value::Scalar(b)) => {
                return self.compare(Binary::Eq, *a, *b, failed);
            }
            (Value::Record(Kind::Enum(_), _), _) => {
                let tag = self.compile_time(&parts[0].1, "a constant's variant")?;
                parts = vec![parts[0].clone(), parts[1 + tag as usize].clone()];
            }
            _ => {}
        }
        parts.iter().try_for_each(|(value, expected)| self.same(value, expected, failed))
    }

    /// The struct itself, or the payload of the variant `name` once the tag has matched.
    fn payload(&mut self, name: &str, subject: &Subject) -> Flow<Place> {
        let Outline::Record(Kind::Enum(ty), _) = self.outline(&subject.place) else {
            return Ok(subject.place.clone());
        };
        let Some(expected) = ty.tag(name) else {
            return self.refuse(format!(
                "`{name}` is not a variant under its own name; constants need upper-case names"
            ));
        };
        let tag = self.field(&subject.place, TAG)?;
        let tag = self.load(&tag)?;
        self.compare(
            Binary::Eq,
            self.scalar(&tag)?,
            constant(Scalar::U32, expected as u64),
            subject.failed,
        )?;
        self.field(&subject.place, name)
    }

    fn positional(
        &mut self,
        frame: &mut Frame,
        parts: &'static [Pattern],
        whole: &Subject,
    ) -> Flow<()> {
        let (names, len) = match self.outline(&whole.place) {
            Outline::Record(_, names) => (names.clone(), names.len()),
            Outline::Array(_) => (Vec::new(), self.length(&whole.place)?),
            _ => return self.refuse("constants in patterns need upper-case names"),
        };
        let rest = parts.iter().position(|part| matches!(part, Pattern::Rest));
        let fits = if rest.is_some() { len + 1 >= parts.len() } else { len == parts.len() };
        match whole.failed {
            _ if fits => {}
            Some(failed) if names.is_empty() => return self.leave(failed, Value::Undefined),
            _ => return self.refuse("constants in patterns need upper-case names"),
        }
        for (index, part) in parts.iter().enumerate().filter(|(index, _)| Some(*index) != rest) {
            let position = if rest.is_some_and(|rest| index > rest) {
                len + index - parts.len()
            } else {
                index
            };
            let place = match names.get(position) {
                Some(name) => self.field(&whole.place, name)?,
                None => self.element(&whole.place, usize_constant(position))?,
            };
            self.pattern(frame, part, Subject { place, ..*whole })?;
        }
        Ok(())
    }

    /// Finds the first of `cases` that passes `test`, and yields what it binds. For all but the
    /// last, `test` gets the label that leads to the next.
    pub(super) fn alternatives(
        &mut self,
        frame: &mut Frame,
        cases: &'static [Pattern],
        variables: &[VariableIndex],
        test: &impl Fn(&mut Self, &mut Frame, &'static Pattern, Option<Label>) -> Flow<()>,
    ) -> Flow<Value> {
        let (case, rest) = cases.split_first().expect("an or-pattern has cases");
        self.attempt(
            frame,
            |this, frame, next| test(this, frame, case, Some(next).filter(|_| !rest.is_empty())),
            |this, frame, passed| match passed {
                true => this.gather(frame, variables),
                false => this.alternatives(frame, rest, variables, test),
            },
        )
    }

    /// The values of `variables`, to be carried out of the block that binds them.
    pub(super) fn gather(&mut self, frame: &Frame, variables: &[VariableIndex]) -> Flow<Value> {
        let values =
            variables.iter().map(|&variable| Ok(("", self.load(&frame.variable(variable))?)));
        Ok(Value::structure("", values.collect::<Flow<Vec<_>>>()?))
    }

    /// Binds `variables` again, to what [`gather`](Self::gather) gave.
    pub(super) fn scatter(
        &mut self,
        frame: &mut Frame,
        variables: &[VariableIndex],
        values: &Value,
    ) -> Flow<()> {
        for (&variable, value) in variables.iter().zip(values.parts()) {
            let place = match frame.variable(variable) {
                Place::Cell(..) => self.materialise(&value)?,
                _ => Place::Value(value),
            };
            frame.bind(variable, place);
        }
        Ok(())
    }
}

/// The variables that `pattern` binds.
pub(super) fn variables(pattern: &Pattern) -> Vec<VariableIndex> {
    match pattern {
        Pattern::Bind(variable, _, inner) => [vec![*variable], variables(inner)].concat(),
        Pattern::Deref(inner) => variables(inner),
        Pattern::Positional(_, parts) | Pattern::Named(_, _, parts) => {
            parts.iter().flat_map(variables).collect()
        }
        Pattern::Or(_, bound) => bound.to_vec(),
        Pattern::Wildcard | Pattern::Rest | Pattern::Equal(_) | Pattern::Range(..) => Vec::new(),
    }
}
