//! Emits operations and structured control flow.

use super::cell::CellId;
use super::scratch::may_hold_scratch;
use super::value::{constant, known};
use super::{Flow, Lowerer, Stop, Value, fold};
use crate::ir::{
    self, Binary, Declaration, Label, Operand, Operation, Scalar, Shape, Statement, Unary, Variable,
};

/// A block or loop that can be left with a value.
pub(super) struct Exit {
    /// The depth of its list, if leaving from there needs no jump.
    straight_from: Option<usize>,
    /// The value with which it was left without a jump. That keeps constants constant.
    straight: Option<Value>,
    jumped: bool,
    result: CellId,
}

impl Lowerer {
    pub(super) fn emit(&mut self, statement: Statement) {
        self.lists.last_mut().expect("an open list").1.push(statement);
    }

    pub(super) fn type_of(&self, operand: Operand) -> Scalar {
        self.program.type_of(operand)
    }

    pub(super) fn new_value(&mut self, ty: Scalar) -> ir::Value {
        self.program.values.push(ty);
        ir::Value(self.program.values.len() as u32 - 1)
    }

    pub(super) fn new_variable(&mut self, ty: Scalar, shape: Shape) -> Variable {
        self.program.variables.push(Declaration { ty, shape });
        Variable(self.program.variables.len() as u32 - 1)
    }

    pub(super) fn compute(&mut self, ty: Scalar, operation: Operation) -> Operand {
        fold::fold(ty, operation).unwrap_or_else(|| {
            let value = self.new_value(ty);
            self.emit(Statement::Let(value, operation));
            if let Operation::Binary(Binary::Add, a, b) = operation
                && ty.is_integer()
            {
                self.note_sum(value, a, b);
            }
            Operand::Value(value)
        })
    }

    pub(super) fn read(&mut self, variable: Variable, index: Option<Operand>) -> Operand {
        self.compute(
            self.program.variables[variable.0 as usize].ty,
            Operation::Read(variable, index),
        )
    }

    pub(super) fn unary(&mut self, op: Unary, a: Operand) -> Operand {
        let ty = match op {
            Unary::CountOnes | Unary::LeadingZeros | Unary::TrailingZeros => Scalar::U32,
            Unary::HalfToFloat => Scalar::F32,
            Unary::FloatToHalf => Scalar::U16,
            _ => self.type_of(a),
        };
        self.compute(ty, Operation::Unary(op, a))
    }

    pub(super) fn binary(&mut self, op: Binary, a: Operand, b: Operand) -> Operand {
        if !op.is_comparison() {
            return self.compute(self.type_of(a), Operation::Binary(op, a, b));
        }
        let [a, b] = [a, b].map(|operand| match self.type_of(operand) {
            Scalar::Bool => self.convert(operand, Scalar::U32),
            _ => operand,
        });
        self.compute(Scalar::Bool, Operation::Binary(op, a, b))
    }

    /// `a op b`, for a constant `b` of the type that `op` needs.
    pub(super) fn with_constant(&mut self, op: Binary, a: Operand, b: impl Into<u64>) -> Operand {
        let ty =
            if matches!(op, Binary::Shl | Binary::Shr) { Scalar::U32 } else { self.type_of(a) };
        self.binary(op, a, constant(ty, b.into()))
    }

    pub(super) fn select(&mut self, condition: Operand, a: Operand, b: Operand) -> Operand {
        self.compute(self.type_of(a), Operation::Select(condition, a, b))
    }

    /// Rust's `as`. An integer becomes a `Bool` by not being zero.
    pub(super) fn convert(&mut self, a: Operand, ty: Scalar) -> Operand {
        match (self.type_of(a), ty) {
            (from, to) if from == to => a,
            (Scalar::Bool, _) => {
                let number = self.select(a, constant(Scalar::U32, 1), constant(Scalar::U32, 0));
                self.convert(number, ty)
            }
            (_, Scalar::Bool) => self.with_constant(Binary::Ne, a, 0_u64),
            _ => self.compute(ty, Operation::Convert(a)),
        }
    }

    /// The same bits as another type of that size.
    pub(super) fn reinterpret(&mut self, a: Operand, ty: Scalar) -> Operand {
        match self.type_of(a) {
            from if from.is_float() != ty.is_float() => self.compute(ty, Operation::Bitcast(a)),
            _ => self.convert(a, ty),
        }
    }

    /// Lowers `body` into a list of its own. The result is `None` if its end is never reached.
    pub(super) fn nested<T>(
        &mut self,
        body: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<(Vec<Statement>, Option<T>)> {
        self.list_count += 1;
        self.lists.push((self.list_count, Vec::new()));
        let result = reached(body(self))?;
        Ok((self.lists.pop().expect("the list just pushed").1, result))
    }

    /// `if condition { arm(true) } else { arm(false) }`.
    pub(super) fn branch(
        &mut self,
        condition: Operand,
        mut arm: impl FnMut(&mut Self, bool) -> Flow<Value>,
    ) -> Flow<Value> {
        if let Some(truth) = known(condition) {
            return arm(self, truth == 1);
        }
        let result = self.new_cell();
        let mut side = |this: &mut Self, truth| {
            this.nested(|this| arm(this, truth).and_then(|value| this.set(result, None, &value)))
        };
        let ((then, a), (otherwise, b)) = (side(self, true)?, side(self, false)?);
        self.emit(Statement::If(condition, then, otherwise));
        a.or(b).ok_or(Stop::Diverged)?;
        self.get(result, None)
    }

    /// Runs `action` if `condition` equals `truth`.
    pub(super) fn when(
        &mut self,
        condition: Operand,
        truth: bool,
        mut action: impl FnMut(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        let arm = |this: &mut Self, side| {
            if side == truth {
                action(this)?
            }
            Ok(Value::unit())
        };
        self.branch(condition, arm).map(drop)
    }

    fn new_exit(&mut self, straight_from: Option<usize>) -> Label {
        let result = self.new_cell();
        self.exits.push(Exit { straight_from, straight: None, jumped: false, result });
        Label(self.exits.len() as u32 - 1)
    }

    /// Whether anything has jumped to the end of `exit` yet.
    pub(super) fn is_jumped_to(&self, exit: Label) -> bool {
        self.exits[exit.0 as usize].jumped
    }

    /// Lowers `body`, which may [`leave`](Self::leave) early by the label that it is given.
    pub(super) fn block(
        &mut self,
        body: impl FnOnce(&mut Self, Label) -> Flow<Value>,
    ) -> Flow<Value> {
        let label = self.new_exit(Some(self.lists.len() + 1));
        let result = self.exits[label.0 as usize].result;
        let (list, value) = self.nested(|this| {
            let value = body(this, label)?;
            if this.is_jumped_to(label) {
                this.set(result, None, &value)?;
            }
            Ok(value)
        })?;
        if self.is_jumped_to(label) {
            self.emit(Statement::Block(label, list));
            return self.get(result, None);
        }
        self.lists.last_mut().expect("an open list").1.extend(list);
        self.exits[label.0 as usize].straight.take().or(value).ok_or(Stop::Diverged)
    }

    /// Repeats `body` until it [`leave`](Self::leave)s by the label that it is given.
    pub(super) fn repeat(
        &mut self,
        body: impl FnOnce(&mut Self, Label) -> Flow<()>,
    ) -> Flow<Value> {
        let (label, scratch) = (self.new_exit(None), self.team.scratch_top);
        self.loop_depth += 1;
        let (list, _) = self.nested(|this| body(this, label))?;
        self.loop_depth -= 1;
        if self.team.scratch_top != scratch {
            return self.refuse("scratch memory that a loop allocates outlives the iteration");
        }
        self.emit(Statement::Loop(label, list));
        let Exit { jumped, result, .. } = self.exits[label.0 as usize];
        if jumped { self.get(result, None) } else { Err(Stop::Diverged) }
    }

    /// Leaves a block or loop, whose result is then `value`.
    pub(super) fn leave<T>(&mut self, label: Label, value: Value) -> Flow<T> {
        let exit = &mut self.exits[label.0 as usize];
        if !exit.jumped && exit.straight_from == Some(self.lists.len()) {
            // The scopes that it leaves see no result, so they must not free its scratch.
            if may_hold_scratch(&value) {
                self.team.note_scratch_holder(exit.result);
            }
            exit.straight = Some(value);
        } else {
            exit.jumped = true;
            let result = exit.result;
            self.set(result, None, &value)?;
            self.emit(Statement::Break(label));
        }
        Err(Stop::Diverged)
    }

    /// Goes on only if `condition` holds, and otherwise leaves by `label`.
    pub(super) fn require(&mut self, condition: Operand, label: Label) -> Flow<()> {
        self.when(condition, false, |this| this.leave(label, Value::Undefined))
    }
}

/// Turns divergence into `None`.
pub(super) fn reached<T>(flow: Flow<T>) -> Flow<Option<T>> {
    match flow {
        Err(Stop::Diverged) => Ok(None),
        other => other.map(Some),
    }
}
