//! Keeps each `f32` as its bits, except inside the operation that computes with it.
//!
//! A driver that flushes denormals may do so in any instruction on floats, even one that only
//! selects or moves, and differently in each place. Integers come through all of those intact.

use granum_core::ir::Scalar::{F32, U32};
use granum_core::ir::{
    Binary, Constant, Operand, Operation, Program, Scalar, Shape, Statement, Unary, Value,
};

use super::rewrite::rewrite;

const SIGN: u64 = 1 << 31;

/// The same program, with `U32` wherever an `F32` is only held or moved.
pub(super) fn as_bits(original: &Program) -> Program {
    let mut program = original.clone();
    let arguments = program.arguments.iter_mut().map(|argument| &mut argument.ty);
    program.values.iter_mut().chain(arguments).for_each(|ty| *ty = held(*ty));
    for variable in &mut program.variables {
        variable.ty = held(variable.ty);
        if let Shape::Table(items) = &mut variable.shape {
            items.iter_mut().for_each(|item| *item = Constant::new(variable.ty, item.bits()));
        }
    }
    let mut rewriter = Rewriter { original, values: &mut program.values };
    program.body =
        rewrite(&original.body, &mut |statement, list| rewriter.statement(statement, list));
    program
}

fn held(ty: Scalar) -> Scalar {
    if ty == F32 { U32 } else { ty }
}

fn bits(operand: Operand) -> Operand {
    match operand {
        Operand::Constant(constant) => {
            Operand::Constant(Constant::new(held(constant.ty()), constant.bits()))
        }
        value => value,
    }
}

struct Rewriter<'a> {
    original: &'a Program,
    values: &'a mut Vec<Scalar>,
}

impl Rewriter<'_> {
    fn statement(&mut self, statement: &Statement, list: &mut Vec<Statement>) {
        let rewritten = match statement {
            Statement::Let(result, operation) => return self.definition(*result, *operation, list),
            Statement::Assign(variable, index, value) => {
                Statement::Assign(*variable, *index, bits(*value))
            }
            &Statement::Store { ref values, space, address, ordering } => Statement::Store {
                values: values.iter().copied().map(bits).collect(),
                space,
                address,
                ordering,
            },
            &Statement::Atomic { result, op, space, address, value, ordering }
                if self.is_single(value) =>
            {
                let (value, old) = (self.number(value, list), result.map(|_| self.new_single()));
                list.push(Statement::Atomic { result: old, op, space, address, value, ordering });
                let Some((result, old)) = result.zip(old) else { return };
                Statement::Let(result, Operation::Bitcast(Operand::Value(old)))
            }
            other => other.clone(),
        };
        list.push(rewritten);
    }

    fn definition(&mut self, result: Value, operation: Operation, list: &mut Vec<Statement>) {
        let gives_single = self.is_single(Operand::Value(result));
        let masked = |op, a, mask| {
            Operation::Binary(op, bits(a), Operand::Constant(Constant::new(U32, mask)))
        };
        let on_bits = match operation {
            Operation::Select(condition, a, b) => Operation::Select(condition, bits(a), bits(b)),
            Operation::Unary(Unary::Neg, a) if gives_single => masked(Binary::Xor, a, SIGN),
            Operation::Unary(Unary::Abs, a) if gives_single => masked(Binary::And, a, !SIGN),
            Operation::Bitcast(a)
                if held(self.original.type_of(a)) == self.values[result.0 as usize] =>
            {
                masked(Binary::Or, a, 0)
            }
            Operation::Bitcast(a) => Operation::Bitcast(bits(a)),
            Operation::Argument(_)
            | Operation::ThreadIndex
            | Operation::TeamIndex
            | Operation::Read(..) => operation,
            _ => {
                let computed = operation.map_operands(|operand| self.number(operand, list));
                if !gives_single {
                    return list.push(Statement::Let(result, computed));
                }
                let single = self.new_single();
                list.push(Statement::Let(single, computed));
                Operation::Bitcast(Operand::Value(single))
            }
        };
        list.push(Statement::Let(result, on_bits));
    }

    fn is_single(&self, operand: Operand) -> bool {
        self.original.type_of(operand) == F32
    }

    fn new_single(&mut self) -> Value {
        self.values.push(F32);
        Value(self.values.len() as u32 - 1)
    }

    /// `operand` in its original type.
    fn number(&mut self, operand: Operand, list: &mut Vec<Statement>) -> Operand {
        if !self.is_single(operand) || matches!(operand, Operand::Constant(_)) {
            return operand;
        }
        let single = self.new_single();
        list.push(Statement::Let(single, Operation::Bitcast(operand)));
        Operand::Value(single)
    }
}
