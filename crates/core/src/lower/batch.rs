//! Loops over independent items, which read for several items at once.
//!
//! A device's compiler moves no load across a check or a loop's exit, so a lane of a sparse product
//! would wait for each of its loads in turn. An item that only reads, checks and computes is
//! therefore lowered without exits: once it has failed a check, or if it is past the end, it
//! skips its loads. A lane that has failed runs its items again, to fault at the first.

use super::guards::is_fault;
use super::value::{constant, known};
use super::{Flow, Lowerer, Value};
use crate::ir::{self, AddressSpace, Binary, Operand, Operation, Scalar, Shape, Statement, Unary};

/// The loads of a batch, whose results take registers.
const BATCH_LOADS: usize = 12;
/// The most items in a batch. A short loop pays for all of them.
const BATCH_ITEMS: usize = 4;
/// The most statements, before tidying, of an item whose time is that of its loads.
const ITEM_STATEMENTS: usize = 400;

/// One item of a batch.
struct Item {
    value: Value,
    /// Whether its position is before the end.
    exists: Operand,
    /// Whether it exists and has passed the checks that are emitted so far.
    passed: Operand,
    /// What remains to be emitted.
    code: std::vec::IntoIter<Statement>,
}

impl Item {
    fn new(value: Value, exists: Operand, code: Vec<Statement>) -> Self {
        Self { value, exists, passed: exists, code: code.into_iter() }
    }
}

/// Takes the first position, the end, the step, a closure that makes a position's item, and one
/// that consumes it.
pub(crate) fn feed(lowerer: &mut Lowerer, arguments: &[Value]) -> Flow<Value> {
    let [first, end, step] = [0, 1, 2].map(|at| lowerer.scalar(&arguments[at]));
    let (first, end, step, item, consume) = (first?, end?, step?, &arguments[3], &arguments[4]);
    let truth = constant(Scalar::Bool, 1);
    let (clean, mut can_fail) = (lowerer.new_variable(Scalar::Bool, Shape::Single), false);
    lowerer.emit(Statement::Assign(clean, None, truth));
    lowerer.stride_through(first, end, |this, mut position| {
        let (start, faults) = (this.open_list().len(), this.faults.count);
        let value = this.apply(item, vec![Value::Scalar(position)])?;
        let Some(len) = this.batch_len(start) else {
            this.apply(consume, vec![value])?;
            return Ok(this.binary(Binary::Add, position, step));
        };
        can_fail = this.faults.count != faults;
        let mut items = vec![Item::new(value, truth, this.open_list().split_off(start))];
        for _ in 1..len {
            position = this.binary(Binary::Add, position, step);
            let (exists, start) = (this.binary(Binary::Lt, position, end), this.open_list().len());
            let value = this.apply(item, vec![Value::Scalar(position)])?;
            items.push(Item::new(value, exists, this.open_list().split_off(start)));
        }
        while items.iter().any(|item| item.code.len() > 0) {
            items.iter_mut().for_each(|item| this.emit_stage(item));
        }
        let mut all = this.read(clean, None);
        for item in &items {
            let is_absent = this.unary(Unary::Not, item.exists);
            let is_fine = this.binary(Binary::Or, is_absent, item.passed);
            all = this.binary(Binary::And, all, is_fine);
        }
        for Item { value, exists, .. } in items {
            let is_wanted = this.binary(Binary::And, all, exists);
            this.when(is_wanted, true, |this| this.apply(consume, vec![value.clone()]).map(drop))?;
        }
        this.emit(Statement::Assign(clean, None, all));
        Ok(this.binary(Binary::Add, position, step))
    })?;
    if can_fail {
        let is_clean = lowerer.read(clean, None);
        lowerer.when(is_clean, false, |this| {
            this.stride_through(first, end, |this, position| {
                this.apply(item, vec![Value::Scalar(position)])?;
                Ok(this.binary(Binary::Add, position, step))
            })
        })?;
    }
    Ok(Value::unit())
}

impl Lowerer {
    fn open_list(&mut self) -> &mut Vec<Statement> {
        &mut self.lists.last_mut().expect("an open list").1
    }

    /// Repeats `body`, which takes a position and gives the next, from `first` until `end`.
    fn stride_through(
        &mut self,
        first: Operand,
        end: Operand,
        body: impl FnOnce(&mut Self, Operand) -> Flow<Operand>,
    ) -> Flow<()> {
        let counter = self.new_variable(Scalar::U64, Shape::Single);
        self.emit(Statement::Assign(counter, None, first));
        self.repeat(|this, exit| {
            let position = this.read(counter, None);
            let remains = this.binary(Binary::Lt, position, end);
            this.require(remains, exit)?;
            let next = body(this, position)?;
            this.emit(Statement::Assign(counter, None, next));
            Ok(())
        })
        .map(drop)
    }

    /// How many items to take at once, if the one that starts at `start` can do without exits.
    fn batch_len(&mut self, start: usize) -> Option<usize> {
        let site = self.fault_state().1;
        let code = &self.open_list()[start..];
        let is_harmless = |statement: &Statement| match *statement {
            // These may be defined only because a check has passed.
            Statement::Assign(_, Some(operand), _)
            | Statement::Let(_, Operation::Read(_, Some(operand)))
            | Statement::Let(_, Operation::Binary(Binary::Div | Binary::Rem, _, operand)) => {
                known(operand).is_some()
            }
            Statement::Let(_, operation) => !matches!(operation, Operation::Math(..)),
            Statement::Assign(..) | Statement::Load { ordering: None, .. } => true,
            Statement::If(_, ref then, ref otherwise) => [(then, otherwise), (otherwise, then)]
                .iter()
                .any(|(fault, other)| other.is_empty() && is_fault(fault, site)),
            _ => false,
        };
        let loads = code.iter().filter(|s| matches!(s, Statement::Load { .. })).count();
        (loads > 0 && code.len() <= ITEM_STATEMENTS && code.iter().all(is_harmless))
            .then(|| (BATCH_LOADS / loads).clamp(1, BATCH_ITEMS))
    }

    /// Emits an item's code up to where it would wait for a load.
    fn emit_stage(&mut self, item: &mut Item) {
        let mut pending = Vec::new();
        while let Some(next) = item.code.as_slice().first() {
            let mut waits = false;
            next.for_each_operand(|operand| waits |= pending.contains(&operand));
            if waits {
                return;
            }
            match item.code.next().expect("a statement") {
                Statement::If(mut passes, then, _) => {
                    if !then.is_empty() {
                        passes = self.unary(Unary::Not, passes);
                    }
                    item.passed = self.binary(Binary::And, item.passed, passes);
                }
                Statement::Load { results, space, address, .. } => {
                    pending.extend(results.iter().copied().map(Operand::Value));
                    self.load_if(item.passed, &results, space, address);
                }
                statement => self.emit(statement),
            }
        }
    }

    /// Defines `results` as what is at `address` if `condition` holds, and otherwise as zeros.
    fn load_if(
        &mut self,
        condition: Operand,
        results: &[ir::Value],
        space: AddressSpace,
        address: Operand,
    ) {
        let types: Vec<_> =
            results.iter().map(|&result| self.type_of(Operand::Value(result))).collect();
        let variables: Vec<_> =
            types.iter().map(|&ty| self.new_variable(ty, Shape::Single)).collect();
        let assign = |values: Vec<Operand>| {
            variables
                .iter()
                .zip(values)
                .map(|(&variable, value)| Statement::Assign(variable, None, value))
        };
        let start = self.open_list().len();
        let loaded = self.emit_load(&types, space, address, None);
        let mut then = self.open_list().split_off(start);
        then.extend(assign(loaded));
        let otherwise = assign(types.iter().map(|&ty| constant(ty, 0)).collect()).collect();
        self.emit(Statement::If(condition, then, otherwise));
        for (&result, variable) in results.iter().zip(variables) {
            self.emit(Statement::Let(result, Operation::Read(variable, None)));
        }
    }
}
