//! Gathers neighbouring checks into one branch.
//!
//! A device's compiler moves no load above a check, so a checked stencil would wait for each of its
//! loads in turn. Here a *guard*, an `if` that only faults, moves up past plain loads and stores to
//! join the guard before it. Guards keep their order, so the same fault is reported; the stores that
//! it skips are to views whose contents a fault leaves unspecified.

use std::collections::{HashMap, HashSet};

use super::value::{constant, known};
use crate::ir::{Binary, Operand, Operation, Program, Scalar, Statement, Unary, Value, Variable};

/// The most guards in one branch. What they compare stays in registers until then.
const MOST_GUARDS: usize = 96;

/// `site` is the variable that a fault sets first.
pub(super) fn gather(program: &mut Program, site: Variable) {
    gather_list(&mut program.body, &mut program.values, site);
}

fn gather_list(list: &mut Vec<Statement>, values: &mut Vec<Scalar>, site: Variable) {
    let mut run = Run::default();
    for mut statement in std::mem::take(list) {
        match &mut statement {
            Statement::If(_, fault, other) | Statement::If(_, other, fault)
                if other.is_empty() && is_fault(fault, site) =>
            {
                run.guard(statement, values);
                continue;
            }
            Statement::Let(..)
            | Statement::Assign(..)
            | Statement::Load { ordering: None, .. }
            | Statement::Store { ordering: None, .. } => {
                run.plain(statement);
                continue;
            }
            Statement::If(_, then, otherwise) => {
                gather_list(then, values, site);
                gather_list(otherwise, values, site);
            }
            Statement::Block(_, body) | Statement::Loop(_, body) => gather_list(body, values, site),
            _ => {}
        }
        run.close(values);
        run.contents.clear();
        run.done.push(statement);
    }
    run.close(values);
    *list = run.done;
}

fn is_fault(list: &[Statement], site: Variable) -> bool {
    matches!(list, [Statement::Assign(first, ..), details @ .., Statement::Break(_)]
        if *first == site && details.iter().all(|detail| matches!(detail, Statement::Assign(..))))
}

/// Straight-line code, which becomes `done`, one branch for `guards`, and `held`.
#[derive(Default)]
struct Run {
    done: Vec<Statement>,
    guards: Vec<Statement>,
    /// The statements since the first guard, less those that have moved above it.
    held: Vec<Option<Statement>>,
    /// Where each held value that can move is, and how it is computed up there.
    movable: HashMap<Value, (usize, Operation)>,
    /// The held values that cannot move.
    pinned: HashSet<Value>,
    /// The variables that held statements assign.
    assigned: HashSet<Variable>,
    /// What variables, or their elements at constant indices, are known to hold.
    contents: HashMap<Variable, HashMap<Option<Operand>, Operand>>,
}

impl Run {
    fn plain(&mut self, statement: Statement) {
        if let Statement::Assign(variable, index, value) = statement {
            let elements = self.contents.entry(variable).or_default();
            if index.is_none_or(|index| known(index).is_some()) {
                elements.insert(index, value);
            } else {
                elements.clear();
            }
        }
        if self.guards.is_empty() {
            return self.done.push(statement);
        }
        match statement {
            Statement::Assign(variable, ..) => self.assigned.extend([variable]),
            Statement::Let(value, operation) if let Some(early) = self.early(operation) => {
                self.movable.insert(value, (self.held.len(), early));
            }
            _ => self.pinned.extend(statement.results()),
        }
        self.held.push(Some(statement));
    }

    /// What gives the value of `operation` above the guards, if anything does.
    fn early(&self, operation: Operation) -> Option<Operation> {
        let early = match operation {
            Operation::Read(variable, index) if self.assigned.contains(&variable) => {
                let content = *self.contents.get(&variable)?.get(&index)?;
                Operation::Select(constant(Scalar::Bool, 1), content, content)
            }
            // These may be defined only because a guard has passed.
            Operation::Read(_, Some(operand))
            | Operation::Binary(Binary::Div | Binary::Rem, _, operand)
                if known(operand).is_none() =>
            {
                return None;
            }
            _ => operation,
        };
        let mut is_free = true;
        early.for_each_operand(|operand| is_free &= !self.is_pinned(operand));
        is_free.then_some(early)
    }

    fn is_pinned(&self, operand: Operand) -> bool {
        matches!(operand, Operand::Value(value) if self.pinned.contains(&value))
    }

    fn guard(&mut self, guard: Statement, values: &mut Vec<Scalar>) {
        let mut needed = Vec::new();
        Statement::walk(std::slice::from_ref(&guard), &mut |statement| {
            statement.for_each_operand(|operand| needed.push(operand));
        });
        if self.guards.len() == MOST_GUARDS || needed.iter().any(|&need| self.is_pinned(need)) {
            self.close(values);
        }
        needed.into_iter().for_each(|operand| self.hoist(operand));
        self.guards.push(guard);
    }

    fn hoist(&mut self, operand: Operand) {
        if let Operand::Value(value) = operand
            && let Some((position, operation)) = self.movable.remove(&value)
        {
            operation.for_each_operand(|operand| self.hoist(operand));
            self.held[position] = None;
            self.done.push(Statement::Let(value, operation));
        }
    }

    /// Emits the branch, whose unlikely arm finds the first guard that fails.
    fn close(&mut self, values: &mut Vec<Scalar>) {
        let mut guards = std::mem::take(&mut self.guards);
        if guards.len() > 1 {
            let mut compute = |operation| {
                values.push(Scalar::Bool);
                let value = Value(values.len() as u32 - 1);
                self.done.push(Statement::Let(value, operation));
                Operand::Value(value)
            };
            let mut all = None;
            for guard in &guards {
                let Statement::If(mut passes, ref then, _) = *guard else {
                    unreachable!("a guard")
                };
                if !then.is_empty() {
                    passes = compute(Operation::Unary(Unary::Not, passes));
                }
                let both = all.map(|all| compute(Operation::Binary(Binary::And, all, passes)));
                all = both.or(Some(passes));
            }
            guards = vec![Statement::If(all.expect("there are guards"), Vec::new(), guards)];
        }
        self.done.extend(guards.into_iter().chain(self.held.drain(..).flatten()));
        self.movable.clear();
        self.pinned.clear();
        self.assigned.clear();
    }
}
