//! Filling a view with random numbers.

use std::ops::{Bound, RangeBounds};

use granum::{DeviceType, Error, ExecutionSpace, Result, bit_cast, device, kernel};

use super::philox::join;
use super::{Fillable, RandomPool, Uniform};
use crate::access::{Sequence, Sink};

const BLOCK_BYTES: usize = size_of::<[u64; 2]>();
/// A lane takes several blocks, to share the key schedule among them.
const BLOCKS_PER_LANE: usize = 8;
/// The lanes that write neighbouring blocks at each step.
const GROUP_LANES: usize = 32;
/// The label of the pool that replaces rejected bits.
const RETRY_FORK: u64 = u64::MAX;

/// Fills a view with integers from their whole type, or floats in `0..1`. `pool` is a seed or a
/// [`RandomPool`], and [`FillRandom`] takes a range.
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
    range: Option<(Bound<F::Item>, Bound<F::Item>)>,
}

impl<M, T: Uniform, F: Fillable<M, Item = T>> FillRandom<M, F> {
    /// The fill of `output` from a seed or a pool.
    pub fn new(output: F, pool: impl Into<RandomPool>) -> Self {
        Self { output: output.into_flat(), pool: pool.into(), range: None }
    }

    /// Draws from `range`, without bias. For floats, `a..=b` is `a..b` that may be a point.
    pub fn range(self, range: impl RangeBounds<T>) -> Self {
        Self { range: Some((range.start_bound().cloned(), range.end_bound().cloned())), ..self }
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
        let fill =
            Fill { output, pool, retry_pool: pool.fork(RETRY_FORK), limits: limits.transpose()? };
        exec.parallel_for(
            0..blocks.div_ceil(GROUP_LANES * BLOCKS_PER_LANE) * GROUP_LANES,
            kernel!("fill_random", |lane: usize| {
                let first = lane / GROUP_LANES * GROUP_LANES * BLOCKS_PER_LANE + lane % GROUP_LANES;
                let mut block = first;
                while block < blocks.min(first + GROUP_LANES * BLOCKS_PER_LANE) {
                    // SAFETY: the output is borrowed exclusively, and each block comes once.
                    unsafe { fill.block(block) };
                    block += GROUP_LANES;
                }
            }),
        )
    }
}

#[derive(Clone, Copy, DeviceType)]
struct Fill<D, T> {
    output: D,
    pool: RandomPool,
    retry_pool: RandomPool,
    limits: Option<(T, T)>,
}

#[device]
impl<T: Uniform, D: Sink<Item = T>> Fill<D, T> {
    const ITEMS: usize = BLOCK_BYTES / size_of::<T>();

    /// Writes the items that one block of the stream gives.
    ///
    /// # Safety
    ///
    /// No other lane accesses those items.
    #[inline]
    unsafe fn block(&self, block: usize) {
        let words = self.pool.block(0, block as u64);
        let bits = [join(words[0], words[1]), join(words[2], words[3])];
        let first = block * Self::ITEMS;
        let count = (self.output.len() - first).min(Self::ITEMS);
        if let Some(start) = self.output.contiguous() {
            let (packed, is_accepted) = self.pack(bits);
            let is_aligned = start.address().is_multiple_of(BLOCK_BYTES as u64);
            if is_accepted & is_aligned & (count == Self::ITEMS) {
                // SAFETY: the items are in range, aligned and the caller's.
                return unsafe { start.offset(first).cast::<u64>().write_vector(packed) };
            }
        }
        let (low, high) = self.limits.unwrap_or((T::ZERO, T::ZERO));
        let mut retries = self.retry_pool.stream(block);
        for slot in 0..count {
            let item = match self.item(bits, slot) {
                Some(item) => item,
                None => retries.between(low, high),
            };
            // SAFETY: the item is in range and the caller's.
            unsafe { self.output.set(first + slot, item) }
        }
    }

    /// A block's items as they lie in little-endian memory, and whether none is rejected.
    #[inline]
    fn pack(&self, bits: [u64; 2]) -> ([u64; 2], bool) {
        let (mut packed, mut is_accepted) = ([0; 2], const { cfg!(target_endian = "little") });
        #[unroll]
        for slot in 0..Self::ITEMS {
            let (item, offset) = (self.item(bits, slot), slot as u32 * T::Word::BITS);
            let word = bit_cast::<T, T::Word>(item.unwrap_or(T::ZERO));
            packed[(offset / u64::BITS) as usize] |= word.cast::<u64>() << (offset % u64::BITS);
            is_accepted &= item.is_some();
        }
        (packed, is_accepted)
    }

    #[inline]
    fn item(&self, bits: [u64; 2], slot: usize) -> Option<T> {
        let offset = slot as u32 * T::Word::BITS;
        let half = if offset < u64::BITS { bits[0] } else { bits[1] };
        let word = (half >> (offset % u64::BITS)).cast();
        match self.limits {
            Some((low, high)) => T::between(word, low, high),
            None => Some(T::from_random(word)),
        }
    }
}
