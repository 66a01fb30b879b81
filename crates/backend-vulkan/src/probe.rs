//! Measures what Vulkan does not report, by running one small kernel when a device is opened.

use granum_core::ir::Scalar::{self, F32, F64, U32};
use granum_core::ir::{Binary, Label, Operand, Operation, Statement};
use granum_core::{DeviceKind, Result};

use crate::assembler::{Assembler, constant};
use crate::device::VulkanDevice;
use crate::error::unavailable;
use crate::profile::Feature;

/// How a device's float arithmetic behaves where Vulkan allows a choice.
///
/// The `f64` fields are false on a device without `f64`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Floats {
    /// Whether `f32` arithmetic keeps denormals. If not, it may take them for zero; loads,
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
    let emulated = adapter.properties.kind == DeviceKind::Emulated;

    // Operands are arguments, so that no compiler can fold them.
    let mut kernel = Assembler::new(device, 1);
    let mut checks = vec![counts_to(&mut kernel, if emulated { 2 * LOOP_LIMIT } else { 1 })];
    for &ty in types {
        checks.extend([keeps_denormals(&mut kernel, ty), fuses(&mut kernel, ty)]);
    }
    for (&holds, index) in checks.iter().zip(0..) {
        let word = kernel.value(U32, Operation::Select(holds, constant(U32, 1), constant(U32, 0)));
        kernel.output(constant(U32, index), word);
    }
    // SAFETY: the kernel writes one word for each check.
    let answers = unsafe { kernel.run(device, 1, checks.len()) }?;
    let [loops, f32_denormals, f32_fused, f64_denormals, f64_fused] =
        std::array::from_fn(|index| answers.get(index) == Some(&1));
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

fn counts_to(kernel: &mut Assembler, iterations: u64) -> Operand {
    let (count, end) = (kernel.variable(constant(U32, 0)), kernel.argument(U32, iterations));
    let body = kernel.nested(|kernel| {
        let counted = kernel.update(count, Binary::Add, constant(U32, 1));
        let done = kernel.binary(Binary::Le, end, counted);
        kernel.push(Statement::If(done, vec![Statement::Break(Label(0))], Vec::new()));
    });
    kernel.push(Statement::Loop(Label(0), body));
    let counted = kernel.value(U32, Operation::Read(count, None));
    kernel.binary(Binary::Eq, counted, constant(U32, iterations))
}

fn keeps_denormals(kernel: &mut Assembler, ty: Scalar) -> Operand {
    let [least, also_least] = [1, 1].map(|bits| kernel.argument(ty, bits));
    let sum = kernel.binary(Binary::Add, least, also_least);
    // NVIDIA's driver keeps them in sums, yet flushes them in comparisons.
    let (adds, compares) = (has_bits(kernel, sum, ty, 2), kernel.binary(Binary::Lt, least, sum));
    kernel.binary(Binary::And, adds, compares)
}

/// (1 + ε)(1 − ε) − 1 is −ε² if it is rounded once, and zero otherwise.
fn fuses(kernel: &mut Assembler, ty: Scalar) -> Operand {
    let epsilon = if ty == F32 { f32::EPSILON.into() } else { f64::EPSILON };
    let bits = |x: f64| if ty == F32 { (x as f32).to_bits().into() } else { x.to_bits() };
    let [a, b, c] = [1.0 + epsilon, 1.0 - epsilon, -1.0].map(|x| kernel.argument(ty, bits(x)));
    let residue = kernel.value(ty, Operation::MulAdd(a, b, c));
    has_bits(kernel, residue, ty, bits(-epsilon * epsilon))
}

fn has_bits(kernel: &mut Assembler, float: Operand, ty: Scalar, bits: u64) -> Operand {
    let found = kernel.value(ty.unsigned(), Operation::Bitcast(float));
    kernel.binary(Binary::Eq, found, constant(ty.unsigned(), bits))
}
