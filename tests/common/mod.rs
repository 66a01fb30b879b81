//! What the suite shares. Each test runs on the backend that `with_backend!` chooses.

#![allow(dead_code, unused_imports, reason = "each test program uses a part")]

pub mod spaces;

use std::fmt::Debug;

use granum::prelude::*;
use granum::reducer::Bounded;
pub use granum::{DeviceKind, Error, Result, bf16, f16};
use rand::rngs::StdRng;
pub use rand::{Rng, SeedableRng};

/// Turns each `fn name(exec)` into a test that is generic over the space, which it knows as `E`.
#[macro_export]
macro_rules! suite {
    ($($(#[$attribute:meta])* fn $name:ident($exec:ident) $body:block)*) => {$(
        #[test]
        $(#[$attribute])*
        fn $name() -> granum::Result<()> {
            fn generic<E: granum::ExecutionSpace>($exec: &E) -> granum::Result<()> {
                $body;
                Ok(())
            }
            $crate::common::spaces::run(generic, generic)
        }
    )*};
}

/// Whether the device is too slow for the whole suite: an emulated one, or with `GRANUM_TEST_SLOW` set,
/// one under a sanitizer.
pub fn is_slow(exec: &impl ExecutionSpace) -> bool {
    exec.properties().kind == DeviceKind::Emulated || std::env::var_os("GRANUM_TEST_SLOW").is_some()
}

/// Whether to run at small sizes: on a slow device, unless `GRANUM_TEST_FULL` asks for more than
/// `rows`.
pub fn is_reduced(exec: &impl ExecutionSpace) -> bool {
    is_slow(exec) && std::env::var_os("GRANUM_TEST_FULL").is_none_or(|extent| extent == "rows")
}

/// Whether to run only the rows that cover every code path: on a slow device, unless
/// `GRANUM_TEST_FULL` is set.
pub fn skips_rows(exec: &impl ExecutionSpace) -> bool {
    is_slow(exec) && std::env::var_os("GRANUM_TEST_FULL").is_none()
}

/// A seeded generator. A failing test's output shows the seed.
pub fn rng(seed: u64) -> StdRng {
    println!("seed {seed}");
    StdRng::seed_from_u64(seed)
}

/// A type that tests can draw: integers from their whole range, floats from −1000..1000.
pub trait Sample: Plain + Debug {
    fn sample(rng: &mut StdRng) -> Self;
}

macro_rules! samples {
    ($($ty:ty),* => |$rng:ident| $draw:expr) => {$(
        impl Sample for $ty {
            fn sample($rng: &mut StdRng) -> Self {
                $draw
            }
        }
    )*};
}

samples!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize => |rng| rng.random::<u64>().cast());
samples!(f16, bf16, f32, f64 => |rng| rng.random_range(-1000.0..1000.0_f64).cast());

pub fn samples<T: Sample>(rng: &mut StdRng, len: usize) -> Vec<T> {
    (0..len).map(|_| T::sample(rng)).collect()
}

/// Compares long sequences, and shows only the first difference.
#[track_caller]
pub fn assert_same<T: PartialEq + Debug>(found: &[T], expected: &[T], case: impl Debug) {
    assert_eq!(found.len(), expected.len(), "lengths differ in {case:?}");
    if let Some(at) = found.iter().zip(expected).position(|(a, b)| a != b) {
        panic!("{case:?}: item {at} of {} is {:?}, not {:?}", found.len(), found[at], expected[at]);
    }
}

/// A user's struct: ordered by its first field and then its second, and added field by field.
#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, DeviceType)]
pub struct Pair<T>(pub T, pub T);

#[device]
impl<T: Number> std::ops::Add for Pair<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Pair(self.0 + other.0, self.1 + other.1)
    }
}

impl<T: Bounded> Bounded for Pair<T> {
    const LEAST: Self = Pair(T::LEAST, T::LEAST);
    const GREATEST: Self = Pair(T::GREATEST, T::GREATEST);
}

impl<T: Sample> Sample for Pair<T> {
    fn sample(rng: &mut StdRng) -> Self {
        Pair(T::sample(rng), T::sample(rng))
    }
}
