//! Checks a program against the invariants of the IR.

use super::{
    AddressSpace, AtomicOp, Binary, Group, Label, Operand, Operation, Ordering, Program,
    Scalar::{self, Bool, F32, U16, U32, U64},
    Shape, Statement, Unary, Value, Variable,
};

/// Checks scoping, types and control flow.
///
/// # Errors
///
/// Describes the first statement that breaks an invariant, which is a bug in what made `program`.
pub fn validate(program: &Program) -> Result<(), String> {
    let state = vec![State::Undefined; program.values.len()];
    Validator { program, state, labels: Vec::new() }.list(&program.body)
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Undefined,
    InScope,
    OutOfScope,
}

struct Validator<'a> {
    program: &'a Program,
    state: Vec<State>,
    labels: Vec<Label>,
}

impl Validator<'_> {
    fn list(&mut self, list: &[Statement]) -> Result<(), String> {
        for (position, statement) in list.iter().enumerate() {
            self.statement(statement, position + 1 == list.len())?;
        }
        for value in list.iter().flat_map(Statement::results) {
            self.state[value.0 as usize] = State::OutOfScope;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement, last: bool) -> Result<(), String> {
        let fail = |what| Err(format!("{what} in {:.200}", format!("{statement:?}")));
        let mut in_scope = true;
        statement.for_each_operand(|operand| {
            if let Operand::Value(value) = operand {
                in_scope &= self.state.get(value.0 as usize) == Some(&State::InScope);
            }
        });
        if !in_scope {
            return fail("a value out of scope");
        }
        for value in statement.results() {
            match self.state.get_mut(value.0 as usize) {
                Some(state @ State::Undefined) => *state = State::InScope,
                _ => return fail("a value defined twice"),
            }
        }
        if !self.well_typed(statement) {
            return fail("a wrong type");
        }
        match statement {
            Statement::Break(label) if !last || !self.labels.contains(label) => {
                fail("a misplaced break")
            }
            Statement::Block(label, body) | Statement::Loop(label, body) => {
                self.labels.push(*label);
                self.list(body)?;
                self.labels.pop();
                Ok(())
            }
            _ => statement.lists().try_for_each(|list| self.list(list)),
        }
    }

    fn ty(&self, operand: Operand) -> Scalar {
        self.program.type_of(operand)
    }

    fn result(&self, value: Value) -> Scalar {
        self.ty(Operand::Value(value))
    }

    fn well_typed(&self, statement: &Statement) -> bool {
        match *statement {
            Statement::Let(value, operation) => self.operation(self.result(value), operation),
            Statement::Assign(variable, index, value) => {
                self.element(variable, index) == Some(self.ty(value))
                    && !matches!(self.program.variables[variable.0 as usize].shape, Shape::Table(_))
            }
            Statement::If(condition, ..) => self.ty(condition) == Bool,
            Statement::Block(..) | Statement::Loop(..) | Statement::Break(_) => true,
            Statement::Load { ref results, space, address, ordering } => {
                let types: Vec<_> = results.iter().map(|&value| self.result(value)).collect();
                self.access(&types, space, address, ordering) && ordering != Some(Ordering::Host)
            }
            Statement::Store { ref values, space, address, ordering } => {
                let types: Vec<_> = values.iter().map(|&value| self.ty(value)).collect();
                self.access(&types, space, address, ordering) && space != AddressSpace::ReadOnly
            }
            Statement::Atomic { result, op, space, address, value, ordering } => {
                let ty = self.ty(value);
                self.access(&[ty.unsigned()], space, address, Some(ordering))
                    && ordering != Ordering::Host
                    && result.is_none_or(|result| self.result(result) == ty)
                    && (ty.is_integer() || op == AtomicOp::Add)
                    && !matches!(op, AtomicOp::CompareExchange(old) if self.ty(old) != ty)
            }
            Statement::Barrier(group) => self.group(group),
            Statement::Any(result, group, predicate) => {
                self.group(group) && self.result(result) == Bool && self.ty(predicate) == Bool
            }
            Statement::Ballot { result, width, predicate } => {
                self.group(Group::Lanes(width))
                    && self.result(result) == if width == 64 { U64 } else { U32 }
                    && self.ty(predicate) == Bool
            }
            Statement::Shuffle { result, width, value, lane, .. } => {
                self.group(Group::Lanes(width))
                    && [self.result(result), self.ty(value), self.ty(lane)] == [U32; 3]
            }
        }
    }

    fn group(&self, group: Group) -> bool {
        let Group::Lanes(width) = group else { return true };
        width.is_power_of_two()
            && width <= self.program.subgroup_size
            && self.program.threads.is_multiple_of(width)
    }

    fn access(
        &self,
        types: &[Scalar],
        space: AddressSpace,
        address: Operand,
        ordering: Option<Ordering>,
    ) -> bool {
        let shape = match ordering {
            Some(_) => matches!(types, [U32 | U64]) && space != AddressSpace::ReadOnly,
            None => {
                matches!(types, [U32, U32] | [U32, U32, U32, U32])
                    || matches!(types, [ty] if *ty != Bool)
            }
        };
        shape && self.ty(address) == if space == AddressSpace::Scratch { U32 } else { U64 }
    }

    fn element(&self, variable: Variable, index: Option<Operand>) -> Option<Scalar> {
        let declaration = self.program.variables.get(variable.0 as usize)?;
        let expected = (declaration.shape != Shape::Single).then_some(U32);
        (index.map(|index| self.ty(index)) == expected).then_some(declaration.ty)
    }

    fn operation(&self, ty: Scalar, operation: Operation) -> bool {
        let same = |operand| self.ty(operand) == ty;
        match operation {
            Operation::Argument(index) => {
                self.program.arguments.get(index as usize).is_some_and(|argument| argument.ty == ty)
            }
            Operation::ThreadIndex => ty == U32,
            Operation::TeamIndex => ty == U64,
            Operation::Read(variable, index) => self.element(variable, index) == Some(ty),
            Operation::Unary(op, a) => match op {
                Unary::Neg => same(a) && ty != Bool,
                Unary::Not => same(a) && !ty.is_float(),
                Unary::CountOnes | Unary::LeadingZeros | Unary::TrailingZeros => {
                    ty == U32 && matches!(self.ty(a), U32 | U64)
                }
                Unary::ReverseBits => same(a) && matches!(ty, U32 | U64),
                Unary::Opaque => same(a) && ty == U32,
                Unary::HalfToFloat => (self.ty(a), ty) == (U16, F32),
                Unary::FloatToHalf => (self.ty(a), ty) == (F32, U16),
                _ => same(a) && ty.is_float(),
            },
            Operation::Binary(op, a, b) if op.is_comparison() => {
                ty == Bool && self.ty(a) == self.ty(b) && self.ty(a) != Bool
            }
            Operation::Binary(op, a, b) => {
                same(a)
                    && match op {
                        Binary::Shl | Binary::Shr => ty.is_integer() && self.ty(b) == U32,
                        Binary::And | Binary::Or | Binary::Xor => same(b) && !ty.is_float(),
                        Binary::Rem | Binary::Min | Binary::Max => same(b) && ty.is_integer(),
                        Binary::MulHigh => same(b) && matches!(ty, U32 | U64),
                        _ => same(b) && ty != Bool,
                    }
            }
            Operation::MulAdd(a, b, c) => ty.is_float() && same(a) && same(b) && same(c),
            Operation::Select(condition, a, b) => self.ty(condition) == Bool && same(a) && same(b),
            Operation::Convert(a) => !same(a) && ty != Bool && self.ty(a) != Bool,
            Operation::Bitcast(a) => {
                !same(a) && ty != Bool && self.ty(a) != Bool && self.ty(a).bytes() == ty.bytes()
            }
            Operation::Math(function, a, b) => {
                ty.is_float()
                    && same(a)
                    && b.is_none_or(same)
                    && b.is_some() == function.is_binary()
            }
        }
    }
}
