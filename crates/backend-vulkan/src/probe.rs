//! Measures what Vulkan does not report, by running one small kernel when a device is opened.

use granum_core::ir::Scalar::{self, Bool, F32, F64, U32, U64};
use granum_core::ir::{
    AddressSpace, Argument, Binary, Constant, Declaration, Label, Operand, Operation, Program,
    Shape, Statement, Value, Variable,
};
use granum_core::{DeviceKind, Result};
use granum_gpu::driver::{Buffer, Command, Device, Placement};

use crate::buffer::VulkanBuffer;
use crate::device::VulkanDevice;
use crate::error::unavailable;
use crate::profile::Feature;

/// How a device's float arithmetic behaves where Vulkan allows a choice.
///
/// The `f64` fields are false on a device without `f64`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Floats {
    /// Whether `f32` arithmetic keeps denormals. If not, it reads and writes them as zero; loads,
    /// stores, sorting and bit casts keep them regardless.
    pub f32_denormals: bool,
    /// Whether `f64` arithmetic keeps denormals.
    pub f64_denormals: bool,
    /// Whether the driver promises to keep signed zeros, infinities and NaNs.
    pub signed_zeros: bool,
    /// Whether `f32::mul_add` is one instruction. If not, Granum computes it exactly in software.
    pub f32_fused: bool,
    /// Whether `f64::mul_add` is one instruction.
    pub f64_fused: bool,
}

/// Old lavapipe silently ends a kernel's loops after this many iterations in all.
const LOOP_LIMIT: u64 = 65535;

/// Checks that the device computes loops properly, and measures its floats.
pub(crate) fn run(device: &VulkanDevice) -> Result<Floats> {
    let adapter = &device.context.adapter;
    let types = if adapter.profile.has(Feature::Float64) { &[F32, F64][..] } else { &[F32] };
    let iterations =
        if adapter.properties.kind == DeviceKind::Emulated { 2 * LOOP_LIMIT } else { 1 };

    let mut kernel = Kernel::default();
    let results =
        VulkanBuffer::internal(&device.context, size_of::<Answers>() as u64, Placement::Mapped)?;
    kernel.results = Some(kernel.argument(U64, results.address()));
    kernel.count_to(iterations);
    types.iter().for_each(|&ty| kernel.test_floats(ty));
    let Kernel { mut program, arguments, answers, .. } = kernel;
    (program.threads, program.subgroup_size) = (1, adapter.properties.warp_width as u32);
    program.argument_bytes = size_of_val(&*arguments) as u32;

    let (source, mut queue) = (device.translate("probe", &program)?, device.queue()?);
    let arguments = bytemuck::cast_slice(&arguments);
    let mut read = Answers::default();
    // SAFETY: the kernel writes `answers` words of the buffer, and both outlive the wait.
    unsafe {
        let function = device.load(&program, &source, &[])?;
        queue.submit(Command::Launch { function: &*function, teams: 1, arguments })?;
        queue.signal(false)?.wait()?;
        let written = results.mapped().expect("a mapped buffer").cast::<u32>();
        read[..answers].copy_from_slice(std::slice::from_raw_parts(written.as_ptr(), answers));
    }
    let [loops, f32_denormals, f32_fused, f64_denormals, f64_fused] = read.map(|word| word != 0);
    if !loops {
        return Err(unavailable(format!(
            "{} ends loops after {LOOP_LIMIT} iterations, which gives wrong results; \
             install a newer Mesa (conda-forge's mesa-lavapipe, for one)",
            adapter.driver
        )));
    }
    let signed_zeros = types.iter().all(|ty| adapter.profile.special_values.contains(&ty.bits()));
    Ok(Floats { f32_denormals, f64_denormals, signed_zeros, f32_fused, f64_fused })
}

type Answers = [u32; 5];

/// The probe, under construction. Its operands are arguments, so that no compiler can fold them.
#[derive(Default)]
struct Kernel {
    program: Program,
    arguments: Vec<u64>,
    results: Option<Operand>,
    answers: usize,
}

impl Kernel {
    fn value(&mut self, ty: Scalar, operation: Operation) -> Operand {
        let value = Value(self.program.values.len() as u32);
        self.program.values.push(ty);
        self.program.body.push(Statement::Let(value, operation));
        Operand::Value(value)
    }

    fn binary(&mut self, op: Binary, a: Operand, b: Operand) -> Operand {
        let ty = if op.is_comparison() { Bool } else { self.program.type_of(a) };
        self.value(ty, Operation::Binary(op, a, b))
    }

    fn argument(&mut self, ty: Scalar, bits: u64) -> Operand {
        let (index, offset) = (self.arguments.len(), size_of_val(&*self.arguments) as u32);
        self.program.arguments.push(Argument { ty, offset });
        self.arguments.push(bits);
        self.value(ty, Operation::Argument(index as u32))
    }

    /// Reports whether `found` has these bits.
    fn answer(&mut self, found: Operand, bits: u64) {
        let ty = self.program.type_of(found);
        let found = if ty.is_float() {
            self.value(ty.unsigned(), Operation::Bitcast(found))
        } else {
            found
        };
        let right = self.binary(Binary::Eq, found, constant(ty.unsigned(), bits));
        let values =
            vec![self.value(U32, Operation::Select(right, constant(U32, 1), constant(U32, 0)))];
        let offset = constant(U64, (self.answers * size_of::<u32>()) as u64);
        let address = self.binary(Binary::Add, self.results.expect("the first argument"), offset);
        let space = AddressSpace::Global;
        self.program.body.push(Statement::Store { values, space, address, ordering: None });
        self.answers += 1;
    }

    fn count_to(&mut self, iterations: u64) {
        let (count, label, end) = (Variable(0), Label(0), self.argument(U32, iterations));
        self.program.variables.push(Declaration { ty: U32, shape: Shape::Single });
        self.program.body.push(Statement::Assign(count, None, constant(U32, 0)));
        let start = self.program.body.len();
        let old = self.value(U32, Operation::Read(count, None));
        let new = self.binary(Binary::Add, old, constant(U32, 1));
        let done = self.binary(Binary::Le, end, new);
        let mut body = self.program.body.split_off(start);
        body.push(Statement::Assign(count, None, new));
        body.push(Statement::If(done, vec![Statement::Break(label)], Vec::new()));
        self.program.body.push(Statement::Loop(label, body));
        let counted = self.value(U32, Operation::Read(count, None));
        self.answer(counted, iterations);
    }

    fn test_floats(&mut self, ty: Scalar) {
        let (least, also_least) = (self.argument(ty, 1), self.argument(ty, 1));
        let sum = self.binary(Binary::Add, least, also_least);
        self.answer(sum, 2);

        // (1 + ε)(1 − ε) − 1 is −ε² if it is rounded once, and zero otherwise.
        let epsilon = if ty == F32 { f32::EPSILON.into() } else { f64::EPSILON };
        let bits = |x: f64| if ty == F32 { (x as f32).to_bits().into() } else { x.to_bits() };
        let [a, b, c] = [1.0 + epsilon, 1.0 - epsilon, -1.0].map(|x| self.argument(ty, bits(x)));
        let residue = self.value(ty, Operation::MulAdd(a, b, c));
        self.answer(residue, bits(-epsilon * epsilon));
    }
}

fn constant(ty: Scalar, bits: u64) -> Operand {
    Operand::Constant(Constant::new(ty, bits))
}
