//! The types and functions that generated kernels use.

use std::ops::{Add, Div, Index, IndexMut};

use granum::prelude::*;
use granum::{bf16, f16};

#[device]
#[derive(Clone, Copy, PartialEq, PartialOrd, DeviceType)]
#[repr(i16)]
pub enum Level {
    High = 300,
    Zero = 0,
    Low = -2,
}

#[device]
impl Level {
    pub fn of(number: i8) -> Self {
        match number {
            ..0 => Self::Low,
            0..3 => Self::Zero,
            3.. => Self::High,
        }
    }
}

#[device]
#[derive(Clone, Copy, PartialEq, PartialOrd, DeviceType)]
pub struct Pair<T> {
    pub first: T,
    pub r#do: T,
}

#[device]
impl<T: DeviceType> Pair<T> {
    pub fn new(first: T, r#do: T) -> Self {
        Self { first, r#do }
    }

    pub fn flip(&mut self) -> &mut Self {
        std::mem::swap(&mut self.first, &mut self.r#do);
        self
    }
}

#[device]
impl<T: Integer> Add for Pair<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.first + other.r#do, self.r#do + other.first)
    }
}

#[device]
impl<T: Integer> Div<T> for Pair<T> {
    type Output = Self;

    fn div(self, divisor: T) -> Self {
        Self { first: self.first / divisor, ..self }
    }
}

#[device]
impl<T> Index<usize> for Pair<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        assert!(index < 2, "a pair has two parts");
        if index == 0 { &self.first } else { &self.r#do }
    }
}

#[device]
impl<T> IndexMut<usize> for Pair<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        assert!(index < 2, "a pair has two parts");
        either(&mut self.first, &mut self.r#do, index == 0)
    }
}

#[device]
#[derive(Clone, Copy, PartialEq, PartialOrd, DeviceType)]
pub enum Choice<T> {
    Nothing,
    One(T),
    Two { low: T, count: u8, high: T },
}

#[device]
impl<T: DeviceType + Copy> Choice<T> {
    pub fn of(count: u8, value: T) -> Self {
        match count & 3 {
            0 => Self::Nothing,
            1 => Self::One(value),
            _ => Self::Two { low: value, count, high: value },
        }
    }
}

#[device]
pub fn apply<A, R>(argument: A, mut function: impl FnMut(A) -> R) -> R {
    function(argument)
}

#[device]
pub fn either<'a, T>(first: &'a mut T, second: &'a mut T, is_first: bool) -> &'a mut T {
    if is_first {
        return first;
    }
    second
}

/// How results are compared.
#[device]
pub trait Digest: Copy {
    /// Bits that stand for the value. All NaNs have the same.
    fn digest(self) -> u64;

    /// Whether it holds a float that a Vulkan device may take for zero.
    #[host]
    fn has_denormal(self) -> bool {
        false
    }
}

#[device]
pub fn mix(a: u64, b: u64) -> u64 {
    a * 0x9e37_79b9_7f4a_7c15 + b
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        #[device]
        impl Digest for $ty {
            fn digest(self) -> u64 { self as u64 }
        }
    )*};
}

integers!(bool Level i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

macro_rules! floats {
    ($($ty:ty: $computed_in:ty),*) => {$(
        #[device]
        impl Digest for $ty {
            fn digest(self) -> u64 { if self.is_nan() { u64::MAX } else { self.to_bits() as u64 } }

            #[host]
            fn has_denormal(self) -> bool { <$computed_in>::from(self).is_subnormal() }
        }
    )*};
}

floats!(f16: f32, bf16: f32, f32: f32, f64: f64);

#[device]
impl<A: Digest, B: Digest> Digest for (A, B) {
    fn digest(self) -> u64 {
        mix(self.0.digest(), self.1.digest())
    }

    #[host]
    fn has_denormal(self) -> bool {
        self.0.has_denormal() || self.1.has_denormal()
    }
}

#[device]
impl<T: Digest, const N: usize> Digest for [T; N] {
    fn digest(self) -> u64 {
        let mut digest = 0;
        #[unroll]
        for item in self {
            digest = mix(digest, item.digest());
        }
        digest
    }

    #[host]
    fn has_denormal(self) -> bool {
        self.into_iter().any(T::has_denormal)
    }
}

#[device]
impl<T: Digest> Digest for Option<T> {
    fn digest(self) -> u64 {
        if let Some(value) = self { mix(1, value.digest()) } else { 0 }
    }

    #[host]
    fn has_denormal(self) -> bool {
        self.is_some_and(T::has_denormal)
    }
}

#[device]
impl<T: Digest> Digest for Pair<T> {
    fn digest(self) -> u64 {
        (self.first, self.r#do).digest()
    }

    #[host]
    fn has_denormal(self) -> bool {
        (self.first, self.r#do).has_denormal()
    }
}

#[device]
impl<T: Digest> Digest for Choice<T> {
    fn digest(self) -> u64 {
        match self {
            Self::Nothing => 0,
            Self::One(value) => mix(1, value.digest()),
            Self::Two { low, count, high } => mix((low, high).digest(), count as u64),
        }
    }

    #[host]
    fn has_denormal(self) -> bool {
        match self {
            Self::Nothing => false,
            Self::One(value) => value.has_denormal(),
            Self::Two { low, high, .. } => (low, high).has_denormal(),
        }
    }
}
