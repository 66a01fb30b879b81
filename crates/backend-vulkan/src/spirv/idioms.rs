//! Hides from the driver the idioms that NVIDIA's recognises and then compiles wrongly.
//!
//! | idiom | what that driver computes | what is hidden |
//! |---|---|---|
//! | `(a & 1) * b` | `b` for any `a` but zero | a factor that may be one masked bit |
//! | `x[(i + 256) % 31]` after `x[i % 31]` | another address | the dividend and the result, unless the divisor is a power of two |
//! | a 64-bit sum that saturates | only its low word | the limit, and the sum in its test for a carry |

use std::collections::{HashMap, HashSet};

use granum_core::ir::Binary::{Add, And, Div, Le, Lt, Min, Mul, MulHigh, Or, Rem, Shl, Sub};
use granum_core::ir::Scalar::U64;
use granum_core::ir::{Constant, Operand, Operation, Program, Statement};

use super::rewrite::{Editor, rewrite};

pub(super) fn hide(mut program: Program) -> Program {
    let body = std::mem::take(&mut program.body);
    let (editor, masked) = (Editor::new(program), masked_values(&body));
    let mut hider = Hider { editor, masked, sums: HashMap::new() };
    let body = rewrite(&body, &mut |statement, list| {
        let hidden = match *statement {
            Statement::Let(result, operation) => {
                if let Operation::Binary(Add, a, b) = operation {
                    hider.sums.insert(Operand::Value(result), [a, b]);
                }
                Statement::Let(result, hider.operation(operation, list))
            }
            Statement::Assign(variable, index, value) => {
                Statement::Assign(variable, index, hider.limit(value))
            }
            _ => statement.clone(),
        };
        list.push(hidden);
    });
    hider.editor.finish(body)
}

/// The values that an optimiser may reduce to `a & 1`. Indices, and counters that it must see
/// through to keep arrays in registers, are not among them.
fn masked_values(body: &[Statement]) -> HashSet<Operand> {
    // A variable that is only ever set to 0 or 1 may copy a bit.
    let (mut values, mut are_flags) = (HashSet::new(), HashMap::new());
    Statement::walk(body, &mut |statement| {
        if let Statement::Assign(variable, _, value) = *statement {
            *are_flags.entry(variable).or_insert(true) &= may_be_a_bit(value, &values);
        }
    });
    let mut variables: HashSet<_> = are_flags.keys().copied().filter(|v| are_flags[v]).collect();
    loop {
        let count = values.len() + variables.len();
        Statement::walk(body, &mut |statement| match *statement {
            Statement::Assign(variable, _, value) if values.contains(&value) => {
                variables.insert(variable);
            }
            Statement::Let(result, operation) => {
                let mut inherits = false;
                operation.for_each_operand(|operand| inherits |= values.contains(&operand));
                let is_masked = match operation {
                    Operation::Binary(And | Rem, ..) => true,
                    Operation::Binary(Shl, _, Operand::Constant(by)) if by.bits() % 32 == 31 => {
                        true
                    }
                    Operation::Binary(Add | Sub | Mul | MulHigh, a, b) => {
                        inherits && may_be_a_bit(a, &values) && may_be_a_bit(b, &values)
                    }
                    Operation::Read(variable, _) => variables.contains(&variable),
                    _ => inherits,
                };
                values.extend(is_masked.then_some(Operand::Value(result)));
            }
            _ => {}
        });
        if values.len() + variables.len() == count {
            return values;
        }
    }
}

fn may_be_a_bit(operand: Operand, masked: &HashSet<Operand>) -> bool {
    matches!(operand, Operand::Constant(constant) if constant.bits() <= 1)
        || masked.contains(&operand)
}

fn is_power_of_two(operand: Operand) -> bool {
    matches!(operand, Operand::Constant(constant) if constant.bits().is_power_of_two())
}

struct Hider {
    editor: Editor,
    masked: HashSet<Operand>,
    /// The terms of each sum so far.
    sums: HashMap<Operand, [Operand; 2]>,
}

impl Hider {
    fn operation(&mut self, operation: Operation, list: &mut Vec<Statement>) -> Operation {
        match operation {
            Operation::Select(..) | Operation::Binary(Min, ..) => {
                operation.map_operands(|operand| self.limit(operand))
            }
            Operation::Binary(op @ (Div | Rem), a, b)
                if self.editor.program.type_of(a).is_integer() && !is_power_of_two(b) =>
            {
                let (ty, a) = (self.editor.program.type_of(a), self.veil(a, list));
                let result = self.editor.compute(ty, Operation::Binary(op, a, b), list);
                self.veiling(result)
            }
            Operation::Binary(op @ (Mul | MulHigh | Lt | Le), a, b) => {
                let is_idiom = if op.is_comparison() { Self::tests_carry } else { Self::selects };
                let [a, b] =
                    [(a, b), (b, a)].map(|(own, other)| match is_idiom(self, own, other) {
                        true => self.veil(own, list),
                        false => own,
                    });
                Operation::Binary(op, a, b)
            }
            _ => operation,
        }
    }

    /// Whether a product may become a selection by `factor`. One that is a shift does not.
    fn selects(&self, factor: Operand, other: Operand) -> bool {
        self.masked.contains(&factor)
            && self.editor.program.type_of(factor).is_integer()
            && !is_power_of_two(other)
    }

    fn tests_carry(&self, sum: Operand, other: Operand) -> bool {
        self.editor.program.type_of(sum) == U64
            && self.sums.get(&sum).is_some_and(|terms| terms.contains(&other))
    }

    /// `operand`, hidden if it is a constant near the greatest 64-bit number.
    fn limit(&mut self, operand: Operand) -> Operand {
        match operand {
            Operand::Constant(limit) if limit.ty().is_integer() && !limit.bits() >> 32 == 0 => {
                self.editor.hidden(limit)
            }
            _ => operand,
        }
    }

    /// The same integer, which the driver cannot trace back.
    fn veil(&mut self, operand: Operand, list: &mut Vec<Statement>) -> Operand {
        let (ty, veiling) = (self.editor.program.type_of(operand), self.veiling(operand));
        self.editor.compute(ty, veiling, list)
    }

    /// A value may be veiled twice, so this is no exclusive or, which would then cancel.
    fn veiling(&mut self, operand: Operand) -> Operation {
        let zero = Constant::new(self.editor.program.type_of(operand), 0);
        Operation::Binary(Or, operand, self.editor.hidden(zero))
    }
}
