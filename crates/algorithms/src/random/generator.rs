//! Streams of random numbers.

use std::ops::Range;

use granum::{DeviceType, Real, device};

use super::Uniform;
use super::normal::box_muller;
use super::philox::{join, philox4x32_10, split};

/// Independent streams of random numbers, one for each index.
///
/// A pool is only its seed, so kernels capture it freely and lanes share nothing. It follows that
/// a stream is the same in every launch: [`fork`](Self::fork) a pool for each time step.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let pool = RandomPool::new(1931);
/// let mut walkers = View::<f64, 1, _>::zeros(&exec, "walkers", [1000])?;
/// for step in 0..100 {
///     let pool = pool.fork(step);
///     exec.parallel_for(&mut walkers, kernel!(|i, x| *x += pool.stream(i).normal::<f64>()))?;
/// }
/// let variance = exec.parallel_reduce(0..1000, Sum, kernel!(|i| walkers[i].powi(2)))? / 1000.0;
/// assert!((85.0..115.0).contains(&variance));
/// # Ok::<(), granum::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, DeviceType)]
pub struct RandomPool {
    key: [u32; 2],
}

/// Forks take their keys from the ends of streams, which no generator reaches.
const FORK_BLOCK: u64 = u64::MAX;
const WORDS_PER_BLOCK: u32 = 4;

#[device]
impl RandomPool {
    /// The pool of a seed. Every seed, 0 too, is as good as any other.
    #[inline]
    pub fn new(seed: u64) -> Self {
        Self { key: split(seed) }
    }

    /// The start of stream `index`, which is 2⁶⁶ words long.
    #[inline]
    pub fn stream(&self, index: usize) -> Generator {
        Generator { pool: *self, stream: index as u64, block: 0, words: [0; 4], unused: 0 }
    }

    /// Another pool for each `label`, independent of this one.
    #[inline]
    pub fn fork(&self, label: u64) -> Self {
        let words = self.block(label, FORK_BLOCK);
        Self { key: [words[0], words[1]] }
    }

    #[inline]
    pub(super) fn block(&self, stream: u64, block: u64) -> [u32; 4] {
        let ([a, b], [c, d]) = (split(block), split(stream));
        philox4x32_10([a, b, c, d], self.key)
    }
}

impl From<u64> for RandomPool {
    fn from(seed: u64) -> Self {
        Self::new(seed)
    }
}

/// A position in one stream of a [`RandomPool`]. A copy repeats what the original draws.
///
/// Integers and uniform floats have the same bits on every backend. On the host it is also one of
/// `rand`'s generators, with the same words.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let pool = RandomPool::new(7);
/// let total = exec.parallel_reduce(0..1, Sum, kernel!(|i| {
///     let mut dice = pool.stream(i);
///     dice.range(1..7) + dice.range(1..7)
/// }))?;
/// let mut dice = pool.stream(0);
/// assert_eq!(total, dice.range(1..7) + dice.range(1..7));
/// # Ok::<(), granum::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, DeviceType)]
pub struct Generator {
    pool: RandomPool,
    stream: u64,
    /// The next block's number.
    block: u64,
    /// The unused words come first. They are shifted, since an index would take them out of a
    /// GPU's registers.
    words: [u32; 4],
    unused: u32,
}

#[device]
impl Generator {
    /// The next word.
    #[inline]
    pub fn next_u32(&mut self) -> u32 {
        if self.unused == 0 {
            self.words = self.pool.block(self.stream, self.block);
            self.block += 1;
            self.unused = WORDS_PER_BLOCK;
        }
        let [word, b, c, d] = self.words;
        self.words = [b, c, d, 0];
        self.unused -= 1;
        word
    }

    /// The next two words, the low half first.
    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        let low = self.next_u32();
        join(low, self.next_u32())
    }

    /// Any value of an integer type, or a float in `0..1`, each as likely as any other.
    #[inline]
    pub fn uniform<T: Uniform>(&mut self) -> T {
        T::from_random(self.bits_for::<T>())
    }

    /// A number in `range`, without bias.
    ///
    /// # Panics
    ///
    /// The range is empty or not finite. In a kernel that is a fault.
    #[inline]
    #[track_caller]
    pub fn range<T: Uniform>(&mut self, range: Range<T>) -> T {
        let (low, high) = (range.start, range.end);
        assert!(low < high && T::is_bound(low) && T::is_bound(high), "an empty or infinite range");
        self.between(low, high)
    }

    /// A float from the standard normal distribution, by the Box–Muller transform. It is always
    /// finite, and agrees between backends as closely as `ln` does.
    #[inline]
    pub fn normal<T: Real>(&mut self) -> T {
        if const { size_of::<T>() == size_of::<f64>() } {
            self.normal_in::<f64>().cast()
        } else {
            self.normal_in::<f32>().cast()
        }
    }

    #[inline]
    fn normal_in<T: Real + Uniform>(&mut self) -> T {
        let distance = self.bits_for::<T>();
        box_muller::<T>(distance, self.bits_for::<T>()).0
    }

    #[inline]
    pub(super) fn between<T: Uniform>(&mut self, low: T, high: T) -> T {
        loop {
            if let Some(number) = T::between(self.bits_for::<T>(), low, high) {
                return number;
            }
        }
    }

    #[inline]
    fn bits_for<T: Uniform>(&mut self) -> T::Word {
        if const { size_of::<T>() == size_of::<u64>() } {
            self.next_u64().cast()
        } else {
            self.next_u32().cast()
        }
    }
}

impl rand_core::RngCore for Generator {
    fn next_u32(&mut self) -> u32 {
        Self::next_u32(self)
    }

    fn next_u64(&mut self) -> u64 {
        Self::next_u64(self)
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        rand_core::impls::fill_bytes_via_next(self, bytes);
    }
}

/// A seed gives stream 0 of its pool.
impl rand_core::SeedableRng for Generator {
    type Seed = [u8; 8];

    fn from_seed(seed: Self::Seed) -> Self {
        Self::seed_from_u64(u64::from_le_bytes(seed))
    }

    fn seed_from_u64(seed: u64) -> Self {
        RandomPool::new(seed).stream(0)
    }
}
