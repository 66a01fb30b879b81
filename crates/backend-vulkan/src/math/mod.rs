//! The maths library, in the kernel language.
//!
//! GLSL.std.450 has no `f64` functions, and promises too little of its `f32` ones, so lowering
//! inlines these instead. The `f32` functions use no `f64`.

mod double;
mod single;
#[cfg(test)]
mod tests;

use granum_core::callee;
use granum_core::ir::{Math, Scalar};
use granum_core::lower::{Callee, Target};

use crate::probe::Floats;

/// What to lower kernels for, on a device with these floats.
pub(crate) fn target(subgroup_size: u32, floats: Floats) -> Target {
    let mul_add: fn(Scalar) -> Option<Callee> = match (floats.f32_fused, floats.f64_fused) {
        (true, true) => |_| None,
        (true, false) => |ty| (ty == Scalar::F64).then(|| software_mul_add(ty)),
        (false, true) => |ty| (ty == Scalar::F32).then(|| software_mul_add(ty)),
        (false, false) => |ty| Some(software_mul_add(ty)),
    };
    let math = |function, ty| Some(library(function, ty));
    Target { subgroup_size, forward_progress: false, math, mul_add }
}

/// The function of this name for the type `$ty`. The arguments only stand for its parameters.
macro_rules! at_precision {
    ($ty:expr, $name:ident $arguments:tt) => {
        match $ty {
            Scalar::F32 => callee!(single::functions::$name::in_device_code $arguments),
            _ => callee!(double::functions::$name::in_device_code $arguments),
        }
    };
}

fn software_mul_add(ty: Scalar) -> Callee {
    at_precision!(ty, mul_add(0.0, 0.0, 0.0))
}

fn library(function: Math, ty: Scalar) -> Callee {
    match function {
        Math::Exp => at_precision!(ty, exp(0.0)),
        Math::Exp2 => at_precision!(ty, exp2(0.0)),
        Math::Expm1 => at_precision!(ty, expm1(0.0)),
        Math::Log => at_precision!(ty, log(0.0)),
        Math::Log2 => at_precision!(ty, log2(0.0)),
        Math::Log10 => at_precision!(ty, log10(0.0)),
        Math::Log1p => at_precision!(ty, log1p(0.0)),
        Math::Cbrt => at_precision!(ty, cbrt(0.0)),
        Math::Sin => at_precision!(ty, sin(0.0)),
        Math::Cos => at_precision!(ty, cos(0.0)),
        Math::Tan => at_precision!(ty, tan(0.0)),
        Math::Asin => at_precision!(ty, asin(0.0)),
        Math::Acos => at_precision!(ty, acos(0.0)),
        Math::Atan => at_precision!(ty, atan(0.0)),
        Math::Sinh => at_precision!(ty, sinh(0.0)),
        Math::Cosh => at_precision!(ty, cosh(0.0)),
        Math::Tanh => at_precision!(ty, tanh(0.0)),
        Math::Asinh => at_precision!(ty, asinh(0.0)),
        Math::Acosh => at_precision!(ty, acosh(0.0)),
        Math::Atanh => at_precision!(ty, atanh(0.0)),
        Math::Pow => at_precision!(ty, pow(0.0, 0.0)),
        Math::Atan2 => at_precision!(ty, atan2(0.0, 0.0)),
        Math::Hypot => at_precision!(ty, hypot(0.0, 0.0)),
        Math::Fmod => at_precision!(ty, fmod(0.0, 0.0)),
    }
}
