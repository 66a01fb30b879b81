//! Writes and runs small programs directly in the IR, below the runtime and the kernel language.

use granum_core::Result;
use granum_core::ir::Scalar::{self, Bool, U32, U64};
use granum_core::ir::{
    AddressSpace, Argument, Binary, Constant, Declaration, Operand, Operation, Program, Shape,
    Statement, Value, Variable,
};
use granum_gpu::driver::{Buffer, Command, Device, Placement, Span};

use crate::buffer::VulkanBuffer;
use crate::device::VulkanDevice;

pub(crate) fn constant(ty: Scalar, bits: u64) -> Operand {
    Operand::Constant(Constant::new(ty, bits))
}

/// A program under construction, which writes an array of `U32`.
pub(crate) struct Assembler {
    pub program: Program,
    /// The argument block. Its first word is the address of the output.
    arguments: Vec<u64>,
}

impl Assembler {
    pub fn new(device: &VulkanDevice, threads: u32) -> Self {
        let subgroup_size = device.properties().warp_width as u32;
        let program = Program { threads, subgroup_size, ..Program::default() };
        let mut assembler = Self { program, arguments: Vec::new() };
        assembler.argument(U64, 0);
        assembler
    }

    pub fn push(&mut self, statement: Statement) {
        self.program.body.push(statement);
    }

    /// The statements that `write` adds, taken out to be nested in another.
    pub fn nested(&mut self, write: impl FnOnce(&mut Self)) -> Vec<Statement> {
        let start = self.program.body.len();
        write(self);
        self.program.body.split_off(start)
    }

    /// Adds the statement that `define` makes for a new value.
    pub fn define(&mut self, ty: Scalar, define: impl FnOnce(Value) -> Statement) -> Operand {
        let value = Value(self.program.values.len() as u32);
        self.program.values.push(ty);
        self.push(define(value));
        Operand::Value(value)
    }

    pub fn value(&mut self, ty: Scalar, operation: Operation) -> Operand {
        self.define(ty, |value| Statement::Let(value, operation))
    }

    pub fn binary(&mut self, op: Binary, a: Operand, b: Operand) -> Operand {
        let ty = if op.is_comparison() { Bool } else { self.program.type_of(a) };
        self.value(ty, Operation::Binary(op, a, b))
    }

    pub fn argument(&mut self, ty: Scalar, bits: u64) -> Operand {
        let index = self.arguments.len() as u32;
        self.program.arguments.push(Argument { ty, offset: self.program.argument_bytes });
        self.program.argument_bytes += U64.bytes();
        self.arguments.push(bits);
        self.value(ty, Operation::Argument(index))
    }

    pub fn variable(&mut self, initial: Operand) -> Variable {
        let variable = Variable(self.program.variables.len() as u32);
        let ty = self.program.type_of(initial);
        self.program.variables.push(Declaration { ty, shape: Shape::Single });
        self.push(Statement::Assign(variable, None, initial));
        variable
    }

    /// `variable op= operand`, which yields the new content.
    pub fn update(&mut self, variable: Variable, op: Binary, operand: Operand) -> Operand {
        let old = self.value(self.program.type_of(operand), Operation::Read(variable, None));
        let new = self.binary(op, old, operand);
        self.push(Statement::Assign(variable, None, new));
        new
    }

    /// Stores `word` at the `U32` index in the output.
    pub fn output(&mut self, index: Operand, word: Operand) {
        let base = self.value(U64, Operation::Argument(0));
        let index = self.value(U64, Operation::Convert(index));
        let offset = self.binary(Binary::Mul, index, constant(U64, U32.bytes().into()));
        let (address, space) = (self.binary(Binary::Add, base, offset), AddressSpace::Global);
        self.push(Statement::Store { values: vec![word], space, address, ordering: None });
    }

    /// Runs the program on an output of `words` zeros, and returns that.
    ///
    /// # Safety
    ///
    /// The program keeps the IR's invariants, given an output of that length.
    pub unsafe fn run(
        mut self,
        device: &VulkanDevice,
        teams: u64,
        words: usize,
    ) -> Result<Vec<u32>> {
        let bytes = words * size_of::<u32>();
        let output = VulkanBuffer::internal(&device.context, bytes as u64, Placement::Mapped)?;
        self.arguments[0] = output.address();
        let arguments = bytemuck::cast_slice(&self.arguments);
        let (source, mut queue) = (device.translate("probe", &self.program)?, device.queue()?);
        // SAFETY: the function and the buffer outlive the wait, after which the buffer is idle.
        unsafe {
            let function = device.load(&self.program, &source, &[])?;
            let zero = Command::Zero { destination: Span { buffer: &output, offset: 0 }, bytes };
            let launch = Command::Launch { function: &*function, teams, arguments };
            let submitted = queue.submit(zero).and_then(|()| queue.submit(launch));
            submitted.and(queue.signal(false).and_then(|end| end.wait()))?;
            let written = output.mapped().expect("a mapped buffer").cast::<u32>();
            Ok(std::slice::from_raw_parts(written.as_ptr(), words).to_vec())
        }
    }
}
