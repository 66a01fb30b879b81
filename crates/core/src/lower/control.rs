//! Blocks, branches and jumps.

use super::call::Frame;
use super::place::Place;
use super::value::constant;
use super::{Flow, Lowerer, Stop, Value};
use crate::ir::{Label, Scalar};
use crate::language::syntax::{Arm, Expr, LabelIndex, Pattern};

impl Lowerer {
    pub(super) fn control(&mut self, frame: &mut Frame, expr: &'static Expr) -> Flow<Value> {
        match expr {
            Expr::Block(statements, has_value) => self.scratch_scope(|this| {
                let last = this.exprs(frame, statements)?.pop();
                Ok(last.filter(|_| *has_value).unwrap_or_else(Value::unit))
            }),
            Expr::Labelled(label, body) => self.block(|this, exit| {
                this.with_jump(frame, (*label, exit, exit), |this, frame| this.expr(frame, body))
            }),
            Expr::Let(pattern, value, otherwise) => {
                self.declare(frame, pattern, *value, *otherwise).map(|()| Value::unit())
            }
            Expr::And(a, b) | Expr::Or(a, b) => {
                let (first, decides) = (self.expr(frame, a)?, matches!(expr, Expr::Or(..)));
                self.branch(self.scalar(&first)?, |this, truth| match truth == decides {
                    true => Ok(Value::Scalar(constant(Scalar::Bool, decides.into()))),
                    false => this.expr(frame, b),
                })
            }
            Expr::If(condition, then, otherwise) if binds(condition) => self.attempt(
                frame,
                |this, frame, failed| this.condition(frame, condition, failed),
                |this, frame, passed| this.expr(frame, if passed { then } else { otherwise }),
            ),
            Expr::If(condition, then, otherwise) => {
                let condition = self.expr(frame, condition)?;
                self.branch(self.scalar(&condition)?, |this, truth| {
                    this.expr(frame, if truth { then } else { otherwise })
                })
            }
            Expr::Match(subject, arms) => {
                let subject = self.place(frame, subject, false)?;
                self.arms(frame, &subject, arms)
            }
            Expr::Loop(label, body, line) => {
                self.move_to(frame, *line);
                self.repeat(|this, exit| this.iteration(frame, *label, exit, body))
            }
            Expr::For(each) => self.for_loop(frame, each),
            Expr::Break(label, value) => {
                let value = self.expr(frame, value)?;
                self.leave(jump(frame, *label).0, value)
            }
            Expr::Continue(label) => self.leave(jump(frame, *label).1, Value::unit()),
            Expr::Return(value) => {
                let value = self.expr(frame, value)?;
                self.leave(frame.exit.expect("a function has an exit"), value)
            }
            _ => self.refuse("`let` stands outside a condition"),
        }
    }

    fn with_jump(
        &mut self,
        frame: &mut Frame,
        jump: (LabelIndex, Label, Label),
        body: impl FnOnce(&mut Self, &mut Frame) -> Flow<Value>,
    ) -> Flow<Value> {
        frame.jumps.push(jump);
        let result = body(self, frame);
        frame.jumps.pop();
        result
    }

    /// One run of the body of the loop that `exit` leaves.
    pub(super) fn iteration(
        &mut self,
        frame: &mut Frame,
        label: LabelIndex,
        exit: Label,
        body: &'static Expr,
    ) -> Flow<()> {
        let run = |this: &mut Self, next| {
            this.with_jump(frame, (label, exit, next), |this, frame| this.expr(frame, body))
        };
        self.scratch_scope(|this| this.block(run)).map(drop)
    }

    fn declare(
        &mut self,
        frame: &mut Frame,
        pattern: &'static Pattern,
        value: Option<&'static Expr>,
        otherwise: Option<&'static Expr>,
    ) -> Flow<()> {
        let Some(value) = value else {
            for variable in super::pattern::variables(pattern) {
                frame.bind(variable, Place::Cell(self.new_cell(), None));
            }
            return Ok(());
        };
        let subject = self.place(frame, value, false)?;
        let Some(otherwise) = otherwise else { return self.destructure(frame, pattern, subject) };
        let variables = super::pattern::variables(pattern);
        let bound = self.attempt(
            frame,
            |this, frame, failed| this.test(frame, pattern, subject, Some(failed)),
            |this, frame, passed| match passed {
                true => this.gather(frame, &variables),
                false => this.expr(frame, otherwise),
            },
        )?;
        self.scatter(frame, &variables, &bound)
    }

    /// Runs `test`, which leaves by the label that it is given if it fails, and then `arm`.
    pub(super) fn attempt(
        &mut self,
        frame: &mut Frame,
        test: impl FnOnce(&mut Self, &mut Frame, Label) -> Flow<()>,
        mut arm: impl FnMut(&mut Self, &mut Frame, bool) -> Flow<Value>,
    ) -> Flow<Value> {
        self.block(|this, done| {
            let mut certain = false;
            let value = this.block(|this, failed| {
                test(this, frame, failed)?;
                certain = !this.is_jumped_to(failed);
                let value = arm(this, frame, true)?;
                if certain { Ok(value) } else { this.leave(done, value) }
            })?;
            if certain { Ok(value) } else { arm(this, frame, false) }
        })
    }

    /// Goes on only if `condition` holds, with the variables that it binds.
    fn condition(
        &mut self,
        frame: &mut Frame,
        condition: &'static Expr,
        failed: Label,
    ) -> Flow<()> {
        match condition {
            Expr::And(a, b) => {
                self.condition(frame, a, failed)?;
                self.condition(frame, b, failed)
            }
            Expr::Matches(pattern, subject) => {
                let subject = self.place(frame, subject, false)?;
                self.test(frame, pattern, subject, Some(failed))
            }
            _ => {
                let holds = self.expr(frame, condition)?;
                self.require(self.scalar(&holds)?, failed)
            }
        }
    }

    fn arms(&mut self, frame: &mut Frame, subject: &Place, arms: &'static [Arm]) -> Flow<Value> {
        let Some((arm, rest)) = arms.split_first() else { return Err(Stop::Diverged) };
        // A match is exhaustive, so its last arm needs no test.
        let guard = arm.guard.as_ref().filter(|_| !rest.is_empty());
        self.attempt(
            frame,
            |this, frame, failed| match guard {
                Some(guard) => this.guarded(frame, &arm.pattern, subject, guard, failed),
                None => {
                    let failed = Some(failed).filter(|_| !rest.is_empty());
                    this.test(frame, &arm.pattern, subject.clone(), failed)
                }
            },
            |this, frame, passed| match passed {
                true => this.expr(frame, &arm.body),
                false => this.arms(frame, subject, rest),
            },
        )
    }

    /// Goes on only if `pattern` matches and `guard` holds. Each alternative gets its own chance.
    fn guarded(
        &mut self,
        frame: &mut Frame,
        pattern: &'static Pattern,
        subject: &Place,
        guard: &'static Expr,
        failed: Label,
    ) -> Flow<()> {
        let test = |this: &mut Self, frame: &mut Frame, case, next: Option<Label>| {
            let failed = next.unwrap_or(failed);
            this.test(frame, case, subject.clone(), Some(failed))?;
            this.condition(frame, guard, failed)
        };
        let Pattern::Or(cases, variables) = pattern else {
            return test(self, frame, pattern, None);
        };
        let bound = self.alternatives(frame, cases, variables, &test)?;
        self.scatter(frame, variables, &bound)
    }
}

fn binds(condition: &Expr) -> bool {
    match condition {
        Expr::And(a, b) => binds(a) || binds(b),
        other => matches!(other, Expr::Matches(..)),
    }
}

/// Where `break` and `continue` of this label go.
fn jump(frame: &Frame, label: LabelIndex) -> (Label, Label) {
    let jump = frame.jumps.iter().rev().find(|(own, ..)| *own == label);
    jump.map(|(_, exit, next)| (*exit, *next)).expect("the macro resolved the label")
}
