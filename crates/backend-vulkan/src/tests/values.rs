//! Arguments, indices and the conversions that the emitter spells out.

use granum_core::Error;
use granum_core::ir::Scalar::{F32, F64, U8, U16, U32, U64};
use granum_core::ir::{Binary, Operation, Unary};
use granum_gpu::driver::Device;
use half::f16;

use super::{open, run, word};
use crate::assembler::Assembler;
use crate::profile::{Feature, Profile};
use crate::spirv;

#[test]
fn arguments_arrive_on_both_sides_of_the_push_constant_limit() {
    let device = open();
    let pushed = device.context.adapter.profile.push_bytes / 8 - 1;
    for count in [pushed - 1, pushed, pushed + 1, 3 * pushed] {
        let mut kernel = Assembler::new(&device, 1);
        let row = (0..count).zip([U64, U8, U16].into_iter().cycle()).map(|(index, ty)| {
            let argument = kernel.argument(ty, u64::from(index % 251));
            kernel.value(U32, Operation::Convert(argument))
        });
        let row: Vec<_> = row.collect();
        kernel.output_row(word(0), &row);
        let expected: Vec<_> = (0..count).map(|index| index % 251).collect();
        assert_eq!(run(&device, kernel, 1, expected.len()), expected);
    }
}

/// Also a launch of more teams than most devices take in one dimension.
#[test]
fn every_half_converts_exactly_and_its_neighbourhood_rounds_to_even() {
    let (device, halves) = (open(), 1 << 16);
    let nudges = [0, 0x0fff, 0x1000, 0x1001, 0x7f_0000, 0x3000_0000];
    let mut kernel = Assembler::new(&device, 1);
    let team = kernel.value(U64, Operation::TeamIndex);
    let [half, index] = [U16, U32].map(|ty| kernel.value(ty, Operation::Convert(team)));
    let float = kernel.value(F32, Operation::Unary(Unary::HalfToFloat, half));
    let bits = kernel.value(U32, Operation::Bitcast(float));
    let mut row = vec![bits];
    row.extend(nudges.map(|nudge| {
        let near = kernel.binary(Binary::Xor, bits, word(nudge));
        let near = kernel.value(F32, Operation::Bitcast(near));
        let half = kernel.value(U16, Operation::Unary(Unary::FloatToHalf, near));
        kernel.value(U32, Operation::Convert(half))
    }));
    kernel.output_row(index, &row);

    let found = run(&device, kernel, halves as u64, halves * row.len());
    for (half, found) in (0..=u16::MAX).map(f16::from_bits).zip(found.chunks(row.len())) {
        let float = f32::from_bits(found[0]);
        assert!(found[0] == half.to_f32().to_bits() || float.is_nan() && half.is_nan(), "{half}");
        let near = |nudge| f16::from_f32(f32::from_bits(found[0] ^ nudge)).to_bits().into();
        assert_eq!(found[1..], nudges.map::<_, u32>(near), "near {half}");
    }
}

#[test]
fn only_kernels_that_need_a_missing_feature_are_refused() {
    let device = open();
    let bare = Profile { features: Vec::new(), ..device.context.adapter.profile.clone() };
    for (ty, feature) in [(U8, Some(Feature::Int8)), (F64, Some(Feature::Float64)), (F32, None)] {
        let mut kernel = Assembler::new(&device, 1);
        kernel.argument(ty, 0);
        let need = feature.map(|feature| format!("the Vulkan feature {}", feature.name()));
        assert_eq!(spirv::emit(&kernel.program, &bare).err(), need);
    }

    let mut kernel = Assembler::new(&device, 1);
    let x = kernel.argument(F32, 0);
    kernel.value(F32, Operation::Math(granum_core::ir::Math::Exp, x, None));
    let refusal = device.translate("raw", &kernel.program).unwrap_err();
    assert!(matches!(refusal, Error::Unsupported { kernel, .. } if kernel == "raw"));
}
