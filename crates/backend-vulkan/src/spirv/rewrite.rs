//! What the passes that rewrite a program share.

use std::collections::HashMap;

use granum_core::ir::Scalar::{U32, U64};
use granum_core::ir::{
    Binary, Constant, FaultState, Operand, Operation, Program, Scalar, Statement, Unary, Value,
};

/// `statements`, with what `replace` appends in place of each that holds no others.
pub(super) fn rewrite(
    statements: &[Statement],
    replace: &mut impl FnMut(&Statement, &mut Vec<Statement>),
) -> Vec<Statement> {
    let mut list = Vec::with_capacity(statements.len());
    for statement in statements {
        match statement {
            Statement::If(condition, then, otherwise) => {
                let (then, otherwise) = (rewrite(then, replace), rewrite(otherwise, replace));
                list.push(Statement::If(*condition, then, otherwise));
            }
            Statement::Block(label, body) => {
                list.push(Statement::Block(*label, rewrite(body, replace)));
            }
            Statement::Loop(label, body) => {
                list.push(Statement::Loop(*label, rewrite(body, replace)));
            }
            _ => replace(statement, &mut list),
        }
    }
    list
}

/// A program that gains values, some of them constants that a driver cannot see through.
pub(super) struct Editor {
    pub program: Program,
    /// What computes the hidden constants.
    prologue: Vec<Statement>,
    hidden: HashMap<Constant, Operand>,
}

impl Editor {
    pub fn new(program: Program) -> Self {
        Self { program, prologue: Vec::new(), hidden: HashMap::new() }
    }

    pub fn value(&mut self, ty: Scalar) -> Value {
        self.program.values.push(ty);
        Value(self.program.values.len() as u32 - 1)
    }

    pub fn compute(&mut self, ty: Scalar, what: Operation, list: &mut Vec<Statement>) -> Operand {
        let value = self.value(ty);
        list.push(Statement::Let(value, what));
        Operand::Value(value)
    }

    /// A value that equals the integer `constant`, and of whose low word the driver knows nothing.
    pub fn hidden(&mut self, constant: Constant) -> Operand {
        if let Some(&known) = self.hidden.get(&constant) {
            return known;
        }
        let (ty, word_zero) = (constant.ty(), Constant::new(U32, 0));
        let operation = if constant == word_zero {
            // The first argument is an aligned address.
            let address = self.hoist(U64, Operation::Argument(0));
            let address = self.hoist(U32, Operation::Convert(address));
            let mask = Operand::Constant(Constant::new(U32, align_of::<FaultState>() as u64 - 1));
            let offset = self.hoist(U32, Operation::Binary(Binary::And, address, mask));
            Operation::Unary(Unary::Neg, offset)
        } else {
            let zero = self.hidden(word_zero);
            let zero = self.hoist(ty, Operation::Convert(zero));
            Operation::Binary(Binary::Xor, zero, Operand::Constant(constant))
        };
        let value = self.hoist(ty, operation);
        self.hidden.insert(constant, value);
        value
    }

    fn hoist(&mut self, ty: Scalar, operation: Operation) -> Operand {
        let value = self.value(ty);
        self.prologue.push(Statement::Let(value, operation));
        Operand::Value(value)
    }

    /// The program, with `body` as its own.
    pub fn finish(mut self, body: Vec<Statement>) -> Program {
        self.prologue.extend(body);
        Program { body: self.prologue, ..self.program }
    }
}
