//! Makes each phase of a team work out afresh what follows from a thread's index.
//!
//! Vulkan cannot bound a kernel's registers. A driver that sees one index in all phases keeps each
//! address and test that it has derived from it, through later phases and around loops, and then
//! has room for few teams. So the index passes through a zero that is new after each barrier.

use granum_core::ir::Binary::{And, Mul, Xor};
use granum_core::ir::Scalar::U32;
use granum_core::ir::{
    Constant, Declaration, Group, Operand, Operation, Program, Shape, Statement, Variable,
};

use super::rewrite::{Editor, rewrite};

/// A unit has registers enough for this many threads, whatever they keep.
const ROOMY_THREADS: u32 = 256;

/// The same program, in that form if it asks for more threads on a unit: deriving costs a little.
pub(super) fn keep_apart(mut program: Program) -> Program {
    let mut has_phases = false;
    Statement::walk(&program.body, &mut |statement| {
        has_phases |= matches!(statement, Statement::Barrier(Group::Team));
    });
    if !has_phases || program.threads.saturating_mul(program.teams_per_unit) <= ROOMY_THREADS {
        return program;
    }
    let word = |bits: u32| Constant::new(U32, bits.into());
    let (body, mask) = (std::mem::take(&mut program.body), program.threads.next_power_of_two() - 1);
    let zero = Variable(program.variables.len() as u32);
    program.variables.push(Declaration { ty: U32, shape: Shape::Single });
    let mut editor = Editor::new(program);
    let mut all = vec![Statement::Assign(zero, None, editor.hidden(word(0)))];
    all.extend(rewrite(&body, &mut |statement, list| match *statement {
        Statement::Let(result, Operation::ThreadIndex) => {
            let index = editor.compute(U32, Operation::ThreadIndex, list);
            let zero = editor.compute(U32, Operation::Read(zero, None), list);
            let veiled = editor.compute(U32, Operation::Binary(Xor, index, zero), list);
            // The mask tells the driver that the index is small.
            let mask = Operand::Constant(word(mask));
            list.push(Statement::Let(result, Operation::Binary(And, veiled, mask)));
        }
        Statement::Barrier(Group::Team) => {
            let old = editor.compute(U32, Operation::Read(zero, None), list);
            let new =
                editor.compute(U32, Operation::Binary(Mul, old, Operand::Constant(word(3))), list);
            list.extend([statement.clone(), Statement::Assign(zero, None, new)]);
        }
        _ => list.push(statement.clone()),
    }));
    editor.finish(all)
}
