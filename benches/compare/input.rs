//! Inputs, each item a hash of its index, so that both sides of a row make them where they need
//! them. `peers/common.h` has their twins.

use granum::Result;
use granum::prelude::*;

pub const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// SplitMix64's output number `x`.
#[device]
pub fn hash(x: u64) -> u64 {
    let x = x.wrapping_add(1).wrapping_mul(GOLDEN);
    let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}

#[device]
pub fn draw(stream: u64, index: usize) -> u64 {
    hash(stream << 48 | index as u64)
}

/// A multiple of 2⁻¹⁰ in −1000..1000. Sums of these are exact, so they agree in any order.
#[device]
pub fn summand(stream: u64, index: usize) -> f64 {
    ((((draw(stream, index) >> 32) * 2_048_000) >> 32) as i64 - 1_024_000) as f64 / 1024.0
}

/// One of `len` ascending keys that are spread over their type.
#[device]
pub fn ascending_key(index: usize, len: usize) -> u32 {
    (((index as u64) << 32 | draw(0, index) >> 32) / len as u64) as u32
}

/// A type of key.
#[device]
pub trait Key: Number {
    const NAME: &'static str;
    const UNUSED_BITS: u32;

    /// Maps words to keys, in order.
    fn from_word(word: u64) -> Self;

    fn bits(self) -> u64;
}

macro_rules! keys {
    ($($ty:ident: |$word:ident| $from_word:expr, |$key:ident| $bits:expr;)*) => {$(
        #[device]
        impl Key for $ty {
            const NAME: &'static str = stringify!($ty);
            const UNUSED_BITS: u32 = 64 - 8 * size_of::<$ty>() as u32;

            fn from_word($word: u64) -> Self {
                $from_word
            }

            fn bits(self) -> u64 {
                let $key = self;
                $bits
            }
        }
    )*};
}

const SIGN: u64 = 1 << 63;

keys! {
    u32: |word| (word >> 32) as u32, |key| key as u64;
    i32: |word| ((word ^ SIGN) >> 32) as i32, |key| key as u32 as u64;
    u64: |word| word, |key| key;
    f64: |word| (word ^ SIGN) as i64 as f64 * (1000.0 / SIGN as f64), |key| granum::bit_cast::<f64, u64>(key);
}

/// How keys are drawn. Peers know each by its number.
#[derive(Clone, Copy, Debug, DeviceType)]
pub enum Distribution {
    Uniform,
    Low16,
    Sorted,
    Reversed,
    Equal,
    /// Sixteen values.
    Few,
    /// The mean of four uniform keys.
    Normal,
    /// A million values, each octave of their ranks as likely as any other.
    Zipf,
}

impl Distribution {
    /// Those that nothing is tuned to.
    pub const BEYOND: [Self; 6] =
        [Self::Sorted, Self::Reversed, Self::Equal, Self::Few, Self::Normal, Self::Zipf];

    /// Its part of a row's name.
    pub fn infix(self) -> String {
        match self {
            Self::Uniform => String::new(),
            other => format!("_{other:?}").to_lowercase(),
        }
    }
}

#[device]
pub fn key<T: Key>(distribution: Distribution, stream: u64, index: usize, len: usize) -> T {
    let word = draw(stream, index);
    T::from_word(match distribution {
        Distribution::Uniform => word,
        Distribution::Low16 => (word & 0xffff) << T::UNUSED_BITS,
        Distribution::Sorted => index as u64 * (u64::MAX / len as u64),
        Distribution::Reversed => (len - 1 - index) as u64 * (u64::MAX / len as u64),
        Distribution::Equal => GOLDEN,
        Distribution::Few => hash(word % 16),
        Distribution::Normal => word / 4 + hash(word) / 4 + hash(word + 1) / 4 + hash(word + 2) / 4,
        Distribution::Zipf => {
            let octave = 1_u64 << ((word >> 32) % 20);
            hash(octave | (word & (octave - 1)))
        }
    })
}

/// A view of what `item` gives for each index.
pub fn generate<E: ExecutionSpace, T: Plain>(
    exec: &E,
    len: usize,
    item: impl Kernel<(usize,), Output = T>,
) -> Result<View<T, 1, E::Memory>> {
    let mut view = View::zeros(exec, "input", [len])?;
    exec.parallel_for(&mut view, kernel!(|i, x| *x = item.call(i)))?;
    Ok(view)
}

pub fn summands<E: ExecutionSpace>(
    exec: &E,
    stream: u64,
    len: usize,
) -> Result<View<f64, 1, E::Memory>> {
    generate(exec, len, kernel!(|i| summand(stream, i)))
}

pub fn keys<T: Key, E: ExecutionSpace>(
    exec: &E,
    distribution: Distribution,
    stream: u64,
    len: usize,
) -> Result<View<T, 1, E::Memory>> {
    generate(exec, len, kernel!(|i| key::<T>(distribution, stream, i, len)))
}

/// The values of pairs, which count up from 0.
pub fn indices<E: ExecutionSpace>(exec: &E, len: usize) -> Result<View<u32, 1, E::Memory>> {
    generate(exec, len, kernel!(|i| i as u32))
}

/// The n + 1 offsets of segments that cover `len` items. Their lengths are uniform in
/// `shortest..=longest` or, where `longest` is 0, ⌊1/u⌋ up to an eighth of the items.
pub fn segment_offsets(len: usize, shortest: u64, longest: u64) -> Vec<u32> {
    let (len, mut end, mut offsets) = (len as u64, 0, vec![0]);
    while end < len {
        let word = draw(2, offsets.len()) >> 32;
        end += match longest {
            0 => ((1 << 32) / (word + 1)).min(len / 8),
            _ => shortest + ((word * (longest - shortest + 1)) >> 32),
        };
        offsets.push(end.min(len) as u32);
    }
    offsets
}
