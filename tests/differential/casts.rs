//! Conversions from every numeric type to every other.

use granum::prelude::*;
use granum::{bf16, f16};

use crate::edges;
use crate::floats::ieee;
use crate::harness::exactly;

/// The table of casts from `$from`, a type of `std` that `$widen` makes of the input.
macro_rules! casts {
    ($name:ident for $($ty:ident),+; $inputs:expr, $tolerance:expr, $widen:expr) => {
        table! {
            $name<T: Number> for $($ty),+;
            $inputs, $tolerance, |a: T| [
                a.cast::<i8>() => $widen(a) as i8,
                a.cast::<i16>() => $widen(a) as i16,
                a.cast::<i32>() => $widen(a) as i32,
                a.cast::<i64>() => $widen(a) as i64,
                a.cast::<isize>() => $widen(a) as isize,
                a.cast::<u8>() => $widen(a) as u8,
                a.cast::<u16>() => $widen(a) as u16,
                a.cast::<u32>() => $widen(a) as u32,
                a.cast::<u64>() => $widen(a) as u64,
                a.cast::<usize>() => $widen(a) as usize,
                a.cast::<f32>() => $widen(a) as f32,
                a.cast::<f64>() => $widen(a) as f64,
                a.cast::<f16>() => f16::from_f32($widen(a) as f32),
                a.cast::<bf16>() => bf16::from_f32($widen(a) as f32),
            ]
        }
    };
}

casts!(from_integers for i8, i16, i32, i64, u8, u16, u32, u64; edges::integers(), exactly, T::from);
casts!(from_floats for f32, f64; edges::floats(), ieee(0, |&a: &T| [a.to_f64()]), T::from);
casts!(from_halves for f16, bf16; (0..=u16::MAX).map(T::from_bits).collect(),
    ieee(0, |&a: &T| [a.to_f64()]), f32::from);

/// Each `f32` that is half way between two neighbouring `T`, and the two beside it.
fn ties<T: Real<Bits = u16>>() -> Vec<f32> {
    let numbers: Vec<_> = (0..=u16::MAX).map(|bits| T::from_bits(bits).to_f64()).collect();
    let ties = numbers.windows(2).map(|pair| pair[0].midpoint(pair[1]) as f32);
    ties.flat_map(|tie| [tie.next_down(), tie, tie.next_up()]).collect()
}

table! {
    to_halves<T: Real> for f16, bf16;
    ties::<T>(), ieee(0, |&a: &f32| [a.into()]), |a: f32| [T::from_f32(a)]
}

table! {
    with_as<T: Plain> for f64;
    edges::floats(), ieee(0, |&a: &f64| [a]), |a: f64| [
        a as i8, a as u16, a as i32, a as u64, a as f32 as i64, a as f32 as u8, a as i64 as f32,
        a as i32 as u8 as i8 as u64, (a > 0.0) as i16,
        // Casts of literals, which the device's compiler folds.
        { let x = 1e30_f32; x as i32 }, { let x = -1.5_f64; x as u64 },
        { let x = f32::NAN; x as i64 },
        { let x = u64::MAX; x as f32 }, { let x = -300.0_f32; x as i8 }, f64::from(-0.0_f32),
    ]
}
