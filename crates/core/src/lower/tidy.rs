//! Removes what lowering leaves behind: unused values and variables, and jumps to the next statement.

use std::collections::HashSet;

use crate::ir::{Label, Operand, Operation, Program, Statement, Variable};

pub(super) fn tidy(program: &mut Program) {
    loop {
        let mut uses = Uses { values: vec![false; program.values.len()], ..Uses::default() };
        Statement::walk(&program.body, &mut |statement| match statement {
            Statement::Let(_, Operation::Read(variable, _)) => uses.variables.extend([*variable]),
            Statement::Break(label) => uses.labels.extend([*label]),
            _ => {}
        });
        uses.sweep(&mut program.body, &[]);
        if !uses.changed {
            break;
        }
    }
    drop_unused_variables(program);
}

#[derive(Default)]
struct Uses {
    /// The values that the statements after the current one use.
    values: Vec<bool>,
    variables: HashSet<Variable>,
    labels: HashSet<Label>,
    changed: bool,
}

impl Uses {
    /// Cleans `list`, last statement first. Falling off its end leads where the breaks `ends` do.
    fn sweep(&mut self, list: &mut Vec<Statement>, ends: &[Label]) {
        let mut kept = Vec::with_capacity(list.len());
        while let Some(mut statement) = list.pop() {
            let ends = if kept.is_empty() { ends } else { &[] };
            let is_used = statement.results().iter().any(|value| self.values[value.0 as usize]);
            let is_needed = match &mut statement {
                Statement::Block(label, body) if !self.labels.contains(label) => {
                    // Whatever follows a break that now ends this list is unreachable.
                    if matches!(body.last(), Some(Statement::Break(_))) {
                        kept.clear();
                    }
                    list.append(body);
                    false
                }
                Statement::Block(label, body) => {
                    self.sweep(body, &[ends, &[*label]].concat());
                    true
                }
                Statement::Loop(_, body) => {
                    self.sweep(body, &[]);
                    true
                }
                Statement::If(_, then, otherwise) => {
                    self.sweep(then, ends);
                    self.sweep(otherwise, ends);
                    !(then.is_empty() && otherwise.is_empty())
                }
                Statement::Break(label) => !ends.contains(label),
                Statement::Assign(variable, ..) => self.variables.contains(variable),
                Statement::Let(..)
                | Statement::Load { ordering: None, .. }
                | Statement::Shuffle { .. }
                | Statement::Ballot { .. } => is_used,
                Statement::Atomic { result, .. } => {
                    *result = result.filter(|_| is_used);
                    true
                }
                _ => true,
            };
            if is_needed {
                statement.for_each_operand(|operand| {
                    if let Operand::Value(value) = operand {
                        self.values[value.0 as usize] = true;
                    }
                });
                kept.push(statement);
            }
            self.changed |= !is_needed;
        }
        list.extend(kept.into_iter().rev());
    }
}

fn drop_unused_variables(program: &mut Program) {
    fn renumber(list: &mut [Statement], number: &mut impl FnMut(&mut Variable)) {
        for statement in list {
            match statement {
                Statement::Let(_, Operation::Read(variable, _))
                | Statement::Assign(variable, ..) => number(variable),
                Statement::Block(_, body) | Statement::Loop(_, body) => renumber(body, number),
                Statement::If(_, then, otherwise) => {
                    renumber(then, number);
                    renumber(otherwise, number);
                }
                _ => {}
            }
        }
    }
    let declared = std::mem::take(&mut program.variables);
    let mut numbers = vec![None; declared.len()];
    renumber(&mut program.body, &mut |variable| {
        *variable = *numbers[variable.0 as usize].get_or_insert_with(|| {
            program.variables.push(declared[variable.0 as usize].clone());
            Variable(program.variables.len() as u32 - 1)
        });
    });
}
