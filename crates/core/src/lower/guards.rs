//! Gathers neighbouring checks into one branch, and neighbouring addresses around one.
//!
//! A device's compiler moves no load above a check, so a checked stencil would wait for each of its
//! loads in turn. Here a *guard*, an `if` that only faults, moves up past plain loads and stores to
//! join the guard before it. Guards keep their order, so the same fault is reported; the stores that
//! it skips are to views whose contents a fault leaves unspecified.

use std::collections::{HashMap, HashSet};

use super::demands::Demands;
use super::neighbours::{Base, Form, Neighbours};
use super::value::{constant, known};
use crate::ir::{
    AddressSpace, Binary, Operand, Operation, Program, Scalar, Statement, Value, Variable,
};

/// The most guards in one branch. What they compare stays in registers until then.
const MOST_GUARDS: usize = 48;

/// `site` is the variable that a fault sets first.
pub(super) fn gather(program: &mut Program, site: Variable) {
    gather_list(&mut program.body, &mut program.values, site);
}

fn gather_list(list: &mut Vec<Statement>, types: &mut Vec<Scalar>, site: Variable) {
    let mut run = Run::default();
    for mut statement in std::mem::take(list) {
        match &mut statement {
            Statement::If(_, fault, other) | Statement::If(_, other, fault)
                if other.is_empty() && is_fault(fault, site) =>
            {
                run.guard(statement, types);
                continue;
            }
            Statement::Load { ordering: None, address, space, .. }
            | Statement::Store { ordering: None, address, space, .. } => {
                if *space != AddressSpace::Scratch {
                    *address = run.rebase(*address, types);
                }
                run.plain(statement, types);
                continue;
            }
            Statement::Let(..) | Statement::Assign(..) => {
                run.plain(statement, types);
                continue;
            }
            Statement::If(_, then, otherwise) => {
                gather_list(then, types, site);
                gather_list(otherwise, types, site);
            }
            Statement::Block(_, body) | Statement::Loop(_, body) => gather_list(body, types, site),
            _ => {}
        }
        run.close(types);
        run.anchors.clear();
        run.plain(statement, types);
    }
    run.close(types);
    *list = run.done;
}

pub(super) fn is_fault(list: &[Statement], site: Variable) -> bool {
    matches!(list, [Statement::Assign(first, ..), details @ .., Statement::Break(_)]
        if *first == site && details.iter().all(|detail| matches!(detail, Statement::Assign(..))))
}

/// A statement that gives `operation` a new value of type `ty`, and that value.
fn define(types: &mut Vec<Scalar>, ty: Scalar, operation: Operation) -> (Statement, Operand) {
    types.push(ty);
    let value = Value(types.len() as u32 - 1);
    (Statement::Let(value, operation), Operand::Value(value))
}

/// Straight-line code, which becomes `done`, one branch for `guards`, and `held`.
#[derive(Default)]
struct Run {
    done: Vec<Statement>,
    guards: Vec<Statement>,
    demands: Demands,
    /// The statements since the first guard, less those that have moved above it.
    held: Vec<Option<Statement>>,
    /// Where each held value that can move is, and how it is computed up there.
    movable: HashMap<Value, (usize, Operation)>,
    /// The held values that cannot move.
    pinned: HashSet<Value>,
    /// The variables that held statements assign.
    assigned: HashSet<Variable>,
    neighbours: Neighbours,
    /// The first address with each base.
    anchors: HashMap<Base, (Operand, Form)>,
}

impl Run {
    fn plain(&mut self, statement: Statement, types: &[Scalar]) {
        if self.guards.is_empty() {
            self.neighbours.note(&statement, types);
            return self.done.push(statement);
        }
        match statement {
            Statement::Assign(variable, ..) => self.assigned.extend([variable]),
            Statement::Let(value, operation) if let Some(early) = self.early(operation) => {
                self.movable.insert(value, (self.held.len(), early));
            }
            _ => self.pinned.extend(statement.results()),
        }
        self.neighbours.note(&statement, types);
        self.held.push(Some(statement));
    }

    /// `address`, as an earlier one plus multiples of strides if it is that. All lanes then share
    /// the multiplications.
    fn rebase(&mut self, address: Operand, types: &mut Vec<Scalar>) -> Operand {
        let mut form = self.neighbours.form(address);
        let (anchor, first) = self.anchors.entry(form.base).or_insert((address, form.clone()));
        if form.terms.is_empty() && first.terms.is_empty() {
            return address;
        }
        form.shift(first, u64::MAX);
        let (mut address, number) = (*anchor, |bits| constant(Scalar::U64, bits));
        let mut binary = |op, a, b| {
            let (statement, value) = define(types, Scalar::U64, Operation::Binary(op, a, b));
            self.plain(statement, types);
            value
        };
        for (factors, multiple) in form.terms {
            let term = factors.into_iter().fold(number(multiple), |a, b| binary(Binary::Mul, b, a));
            address = binary(Binary::Add, address, term);
        }
        if form.constant == 0 {
            address
        } else {
            binary(Binary::Add, address, number(form.constant))
        }
    }

    /// What gives the value of `operation` above the guards, if anything does.
    fn early(&self, operation: Operation) -> Option<Operation> {
        let early = match operation {
            Operation::Read(variable, index) if self.assigned.contains(&variable) => {
                let content = self.neighbours.content(variable, index)?;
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

    fn guard(&mut self, guard: Statement, types: &mut Vec<Scalar>) {
        let Statement::If(condition, ref then, _) = guard else { unreachable!("a guard") };
        let demands = Demands::of(condition, then.is_empty(), &self.neighbours, types);
        if self.demands.imply(&demands) && !self.guards.is_empty() {
            return;
        }
        let mut needed: Vec<_> = demands.operands().collect();
        Statement::walk(std::slice::from_ref(&guard), &mut |statement| {
            statement.for_each_operand(|operand| needed.push(operand));
        });
        if self.guards.len() == MOST_GUARDS || needed.iter().any(|&need| self.is_pinned(need)) {
            self.close(types);
        }
        needed.into_iter().for_each(|operand| self.hoist(operand));
        self.demands.extend(demands);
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
    fn close(&mut self, types: &mut Vec<Scalar>) {
        let (mut guards, demands) =
            (std::mem::take(&mut self.guards), std::mem::take(&mut self.demands));
        if guards.len() > 1 {
            let are_met = demands.test(&mut |ty, operation| {
                let (statement, value) = define(types, ty, operation);
                self.done.push(statement);
                value
            });
            guards = vec![Statement::If(are_met, Vec::new(), guards)];
        }
        self.done.extend(guards.into_iter().chain(self.held.drain(..).flatten()));
        self.movable.clear();
        self.pinned.clear();
        self.assigned.clear();
    }
}
