//! Filling a view with random numbers.

use std::ops::{Bound, RangeBounds};

use granum::{DeviceType, Error, ExecutionSpace, Number, Real, Result, bit_cast, device, kernel};

use super::philox::join;
use super::{FillNormal, Fillable, RandomPool, Uniform};
use crate::access::{Sequence, Sink};

const BLOCK_BYTES: usize = size_of::<[u64; 2]>();
/// A lane takes several blocks, to share the key schedule among them.
const BLOCKS_PER_LANE: usize = 4;
/// The lanes that write neighbouring blocks at each step.
pub(super) const GROUP_LANES: usize = 32;
/// The label of the pool that replaces rejected bits.
const RETRY_FORK: u64 = u64::MAX;

/// Fills a view with integers from their whole type, or floats in `0..1`. `pool` is a seed or a
/// [`RandomPool`], and [`FillRandom`] takes a range or a normal distribution.
///
/// The elements, in row-major order, use up the bits of the pool's stream 0. So they depend on
/// neither the backend nor the layout, and a longer view starts with the same ones.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let mut x = View::<f64, 2, _>::zeros(&exec, "x", [3, 5])?;
/// fill_random(&exec, &mut x, 1931)?;
/// assert_eq!(x.to_vec()?[0], RandomPool::new(1931).stream(0).uniform::<f64>());
/// # Ok::<(), granum::Error>(())
/// ```
///
/// # Errors
///
/// As for [`FillRandom::run`].
pub fn fill_random<E: ExecutionSpace>(
    exec: &E,
    output: impl Fillable<E::Memory, Item: Uniform>,
    pool: impl Into<RandomPool>,
) -> Result<()> {
    FillRandom::new(output, pool).run(exec)
}

/// [`fill_random`] with options.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let mut dice = View::<u8, 1, _>::zeros(&exec, "dice", [1000])?;
/// FillRandom::new(&mut dice, 7).range(1..=6).run(&exec)?;
/// assert_eq!((reduce(&exec, &dice, Min)?, reduce(&exec, &dice, Max)?), (1, 6));
/// # Ok::<(), granum::Error>(())
/// ```
#[must_use]
pub struct FillRandom<M, F: Fillable<M>> {
    output: F::Sink,
    pool: RandomPool,
    range: Option<Bounds<F::Item>>,
}

type Bounds<T> = (Bound<T>, Bound<T>);

impl<M, T: Uniform, F: Fillable<M, Item = T>> FillRandom<M, F> {
    /// The fill of `output` from a seed or a pool.
    pub fn new(output: F, pool: impl Into<RandomPool>) -> Self {
        Self { output: output.into_flat(), pool: pool.into(), range: None }
    }

    /// Draws from `range`, without bias. For floats, `a..=b` is `a..b` that may be a point.
    pub fn range(self, range: impl RangeBounds<T>) -> Self {
        Self { range: Some((range.start_bound().cloned(), range.end_bound().cloned())), ..self }
    }

    /// Draws floats from the normal distribution with this mean and standard deviation instead.
    pub fn normal(self, mean: T, deviation: T) -> FillNormal<M, F>
    where
        T: Real,
    {
        FillNormal {
            output: self.output,
            pool: self.pool,
            mean,
            deviation,
            is_limited: self.range.is_some(),
        }
    }

    /// Runs it, without waiting.
    ///
    /// # Errors
    ///
    /// The range is empty or, for floats, not finite; or a launch has faulted.
    pub fn run(self, exec: &impl ExecutionSpace<Memory = M>) -> Result<()> {
        let Self { output, pool, range } = self;
        let limits = range.map(|(start, end)| {
            T::limits(start, end).ok_or_else(|| {
                let reason =
                    format_args!("the range from {start:?} to {end:?} is empty or infinite");
                Error::invalid(output.label(), reason)
            })
        });
        let blocks = output.len().div_ceil(BLOCK_BYTES / size_of::<T>());
        let limits = limits.transpose()?;
        let threshold = limits.map_or(T::Word::ZERO, |(low, high)| T::threshold(low, high));
        let fill = Fill { output, pool, retry_pool: pool.fork(RETRY_FORK), limits, threshold };
        let lanes = blocks.div_ceil(GROUP_LANES * BLOCKS_PER_LANE) * GROUP_LANES;
        // SAFETY: the output is borrowed exclusively, and each lane comes once.
        exec.parallel_for(0..lanes, kernel!("fill_random", |lane| unsafe { fill.lane(lane) }))
    }
}

#[derive(Clone, Copy, DeviceType)]
struct Fill<D, T: Uniform> {
    output: D,
    pool: RandomPool,
    retry_pool: RandomPool,
    limits: Option<(T, T)>,
    threshold: T::Word,
}

#[device]
impl<T: Uniform, D: Sink<Item = T>> Fill<D, T> {
    const ITEMS: usize = BLOCK_BYTES / size_of::<T>();

    /// Writes a lane's blocks: each in one store where it can, and the rest item by item.
    ///
    /// # Safety
    ///
    /// No other call has the same `lane`, and nothing else accesses the output.
    #[inline]
    unsafe fn lane(&self, lane: usize) {
        let first = lane / GROUP_LANES * GROUP_LANES * BLOCKS_PER_LANE + lane % GROUP_LANES;
        // SAFETY: the blocks are this lane's.
        unsafe {
            let mut pending = match self.limits {
                Some((low, high)) => self.vectors(first, |bits| {
                    let (number, left) = T::scaled(bits, low, high);
                    (number, left >= self.threshold)
                }),
                None => self.vectors(first, |bits| (T::from_random(bits), true)),
            };
            while pending != 0 {
                self.items(first + pending.trailing_zeros() as usize * GROUP_LANES);
                pending &= pending - 1;
            }
        }
    }

    /// Writes the blocks of the lane that starts at block `first`, if they are whole and aligned.
    /// Returns a bit for each that is still to be written, or in which `item` does not accept some bits.
    ///
    /// # Safety
    ///
    /// No other lane accesses those blocks' items.
    #[inline]
    unsafe fn vectors(&self, first: usize, item: impl Fn(T::Word) -> (T, bool)) -> u32 {
        let mut pending: u32 = (1 << BLOCKS_PER_LANE) - 1;
        let Some(start) = self.output.contiguous() else { return pending };
        let last = first + (BLOCKS_PER_LANE - 1) * GROUP_LANES;
        let is_aligned = start.address().is_multiple_of(BLOCK_BYTES as u64);
        let is_whole = last < self.output.len() / Self::ITEMS;
        if !(is_aligned & is_whole & const { cfg!(target_endian = "little") }) {
            return pending;
        }
        #[unroll]
        for step in 0..BLOCKS_PER_LANE {
            let block = first + step * GROUP_LANES;
            let (bits, mut packed, mut is_accepted) = (self.bits(block), [0_u64; 2], true);
            #[unroll]
            for slot in 0..Self::ITEMS {
                let (number, is_fair) = item(Self::word(bits, slot));
                let offset = slot as u32 * T::Word::BITS;
                let word = bit_cast::<T, T::Word>(number).cast::<u64>();
                packed[(offset / u64::BITS) as usize] |= word << (offset % u64::BITS);
                is_accepted &= is_fair;
            }
            // SAFETY: the items are in range, aligned and the caller's.
            unsafe { start.offset(block * Self::ITEMS).cast::<u64>().write_vector(packed) };
            pending ^= u32::from(is_accepted) << step;
        }
        pending
    }

    /// Writes those of a block's items that are in range, and draws rejected ones again.
    ///
    /// # Safety
    ///
    /// No other lane accesses those items.
    unsafe fn items(&self, block: usize) {
        let (bits, first) = (self.bits(block), block * Self::ITEMS);
        let mut retries = self.retry_pool.stream(block);
        for slot in 0..self.output.len().saturating_sub(first).min(Self::ITEMS) {
            let word = Self::word(bits, slot);
            let item = match self.limits {
                Some((low, high)) => match T::between(word, low, high) {
                    Some(item) => item,
                    None => retries.between(low, high),
                },
                None => T::from_random(word),
            };
            // SAFETY: the item is in range and the caller's.
            unsafe { self.output.set(first + slot, item) }
        }
    }

    #[inline]
    fn bits(&self, block: usize) -> [u64; 2] {
        let words = self.pool.block(0, block as u64);
        [join(words[0], words[1]), join(words[2], words[3])]
    }

    /// The share of a block's bits that its item `slot` gets.
    #[inline]
    fn word(bits: [u64; 2], slot: usize) -> T::Word {
        let offset = slot as u32 * T::Word::BITS;
        let half = if offset < u64::BITS { bits[0] } else { bits[1] };
        (half >> (offset % u64::BITS)).cast()
    }
}
