//! Keeps each 8- and 16-bit integer in a 32-bit word, extended by its sign.
//!
//! NVIDIA's driver holds them in words too, but leaves garbage in the high bits after negations,
//! quotients, byte swaps and saturating sums. Here every result that may not fit is wrapped, by a
//! hidden mask or shift, so that no optimiser can bring the narrow operation back.

use granum_core::ir::Binary::{Add, And, Mul, Shl, Shr, Sub};
use granum_core::ir::Scalar::{I32, U32};
use granum_core::ir::{
    Constant, Operand, Operation, Program, Scalar, Shape, Statement, Unary, Value,
};

use super::rewrite::{Editor, rewrite};

/// The same program, with narrow integers only where they enter and leave it.
pub(super) fn in_words(original: &Program) -> Program {
    let mut program = original.clone();
    program.values.iter_mut().for_each(|ty| *ty = held(*ty));
    for variable in &mut program.variables {
        variable.ty = held(variable.ty);
        if let Shape::Table(items) = &mut variable.shape {
            items.iter_mut().for_each(|item| *item = extended(*item));
        }
    }
    let mut widener = Widener { original, editor: Editor::new(program) };
    let body = rewrite(&original.body, &mut |statement, list| widener.statement(statement, list));
    widener.editor.finish(body)
}

fn held(ty: Scalar) -> Scalar {
    match ty {
        Scalar::I8 | Scalar::I16 => I32,
        Scalar::U8 | Scalar::U16 => U32,
        _ => ty,
    }
}

fn extended(constant: Constant) -> Constant {
    Constant::new(held(constant.ty()), constant.integer() as u64)
}

fn word(operand: Operand) -> Operand {
    match operand {
        Operand::Constant(constant) => Operand::Constant(extended(constant)),
        value => value,
    }
}

struct Widener<'a> {
    original: &'a Program,
    editor: Editor,
}

impl Widener<'_> {
    /// The original type of `operand`, if it is narrow.
    fn narrow(&self, operand: Operand) -> Option<Scalar> {
        Some(self.original.type_of(operand)).filter(|&ty| held(ty) != ty)
    }

    fn statement(&mut self, statement: &Statement, list: &mut Vec<Statement>) {
        match *statement {
            Statement::Let(result, operation) => self.definition(result, operation, list),
            Statement::Assign(variable, index, value) => {
                list.push(Statement::Assign(variable, index, word(value)));
            }
            Statement::Load { ref results, space, address, ordering }
                if let Some(ty) = self.narrow(Operand::Value(results[0])) =>
            {
                let loaded = self.editor.value(ty);
                list.push(Statement::Load { results: vec![loaded], space, address, ordering });
                self.wrap(results[0], ty, Operation::Convert(Operand::Value(loaded)), list);
            }
            Statement::Store { ref values, space, address, ordering }
                if let Some(ty) = self.narrow(values[0]) =>
            {
                let stored = self.editor.compute(ty, Operation::Convert(word(values[0])), list);
                list.push(Statement::Store { values: vec![stored], space, address, ordering });
            }
            _ => list.push(statement.clone()),
        }
    }

    fn definition(&mut self, result: Value, operation: Operation, list: &mut Vec<Statement>) {
        let on_words = operation.map_operands(word);
        let Some(ty) = self.narrow(Operand::Value(result)) else {
            return list.push(Statement::Let(result, on_words));
        };
        let enters = match operation {
            Operation::Argument(_) | Operation::Unary(Unary::FloatToHalf, _) => true,
            Operation::Convert(a) => self.original.type_of(a).is_float(),
            Operation::Unary(..) | Operation::Bitcast(_) => false,
            Operation::Binary(Add | Sub | Mul | Shl, ..) => false,
            _ => return list.push(Statement::Let(result, on_words)),
        };
        let unwrapped = match enters {
            true => Operation::Convert(self.editor.compute(ty, on_words, list)),
            false => on_words,
        };
        self.wrap(result, ty, unwrapped, list);
    }

    /// Defines `result` as the `ty` in the low bits of what `operation` gives.
    fn wrap(&mut self, result: Value, ty: Scalar, operation: Operation, list: &mut Vec<Statement>) {
        let (editor, spare) = (&mut self.editor, U32.bits() - ty.bits());
        let unwrapped = editor.compute(held(ty), operation, list);
        let wrapped = if ty.is_signed() {
            let spare = editor.hidden(Constant::new(U32, spare.into()));
            let raised = editor.compute(I32, Operation::Binary(Shl, unwrapped, spare), list);
            Operation::Binary(Shr, raised, spare)
        } else {
            let mask = editor.hidden(Constant::new(U32, (u32::MAX >> spare).into()));
            Operation::Binary(And, unwrapped, mask)
        };
        list.push(Statement::Let(result, wrapped));
    }
}
