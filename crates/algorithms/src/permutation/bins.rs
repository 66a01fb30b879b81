//! Sorting items into bins, as for cell lists.

use std::marker::PhantomData;

use granum::memory::{Arena, steady};
use granum::{DeviceType, Error, ExecutionSpace, Integer, Kernel, MemorySpace, Result, Workspace};
use granum::{ViewRef, device, kernel};

use super::argsort::{Indices, ignored};
use crate::access::{Computed, Given, IntoSink, IntoSource, Sequence, Sink, Source, computed};
use crate::search::holding;
use crate::sort::{RadixKey, RadixSort};

/// The most offsets that a lane sets to one position. It is a power of two.
const GROUP: usize = 256;
/// The positions that a lane looks at.
const BATCH: usize = 8;

/// Groups keys by bin, and leaves the keys as they are.
///
/// Afterwards the keys of bin `b` are those whose indices are `permutation[offsets[b]..offsets[b +
/// 1]]`, which rise. So there is one bin fewer than there are offsets. [`permute`](crate::permute)
/// then puts views in that order.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let positions = View::from_slice(&exec, "positions", &[[9.0, 1.0], [1.0, 1.0], [7.0, 2.0]])?;
/// let axis = UniformBins::new(0.0..=10.0, 2)?;
/// let cell = kernel!(|p: [f64; 2]| 2 * axis.call(p[0]) + axis.call(p[1]));
/// let mut offsets = View::<u32, 1, _>::zeros(&exec, "offsets", [2 * 2 + 1])?;
/// let mut permutation = View::<u32, 1, _>::zeros(&exec, "permutation", [3])?;
/// BinSort::new(&positions, cell, &mut offsets, &mut permutation).run(&exec)?;
/// assert_eq!(offsets.to_vec()?, [0, 1, 1, 3, 3]);
/// assert_eq!(permutation.to_vec()?, [1, 0, 2]);
/// # Ok::<(), granum::Error>(())
/// ```
#[must_use]
pub struct BinSort<'a, M: MemorySpace, S, B, O, P> {
    keys: S,
    binner: B,
    offsets: O,
    permutation: P,
    workspace: Option<&'a mut Workspace<M>>,
}

/// The kernel that gives the bin of the key at an index, as a `K`.
#[derive(Clone, Copy, DeviceType)]
struct BinOf<S, B, K> {
    keys: S,
    binner: B,
    bins: usize,
    bin: PhantomData<K>,
}

#[device]
impl<S: Source, B: Kernel<(S::Item,), Output = usize>, K: Integer> BinOf<S, B, K> {
    fn call(&self, index: usize) -> K {
        granum::language::check_index(index, self.keys.len());
        // SAFETY: the index is checked, and nothing writes the keys.
        let bin = self.binner.call(unsafe { self.keys.get(index) });
        granum::language::check_index(bin, self.bins);
        bin.cast()
    }
}

/// The sort of the keys' indices by their bins.
type ByBin<'a, M, S, B, K, D, P> =
    RadixSort<'a, M, Computed<K, BinOf<S, B, K>>, D, Indices<<P as Sequence>::Item>, P>;

impl<'a, M: MemorySpace, S: Source, B, O, P> BinSort<'a, M, S, B, O, P>
where
    B: Kernel<(S::Item,), Output = usize>,
    O: Sink<Item: Integer>,
    P: Sink<Item: Integer>,
{
    /// The sort of `keys` into the bins that `binner`, such as a
    /// [`UniformBins`](crate::UniformBins), gives for each. It is called once for a key.
    pub fn new(
        keys: impl IntoSource<M, Source = S>,
        binner: B,
        offsets: impl IntoSink<M, Sink = O>,
        permutation: impl IntoSink<M, Sink = P>,
    ) -> Self {
        let (offsets, permutation) = (offsets.into_sink(), permutation.into_sink());
        Self { keys: keys.into_source(), binner, offsets, permutation, workspace: None }
    }

    /// Uses `workspace` instead of the space's pool.
    pub fn workspace(self, workspace: &'a mut Workspace<M>) -> Self {
        Self { workspace: Some(workspace), ..self }
    }

    /// The size of the workspace that it needs; 0 if it cannot run.
    pub fn workspace_bytes(&self, exec: &impl ExecutionSpace<Memory = M>) -> usize {
        if self.has_few_bins() { self.bytes::<u16>(exec) } else { self.bytes::<u32>(exec) }
            .unwrap_or(0)
    }

    /// Runs it, without waiting.
    ///
    /// # Errors
    ///
    /// There are no offsets or over 2³², the permutation is not as long as the keys, an output's
    /// type is too narrow, the workspace is too small, memory runs out, or a launch has faulted. A
    /// bin out of range is a fault.
    pub fn run(self, exec: &impl ExecutionSpace<Memory = M>) -> Result<()> {
        if self.has_few_bins() { self.run_as::<u16>(exec) } else { self.run_as::<u32>(exec) }
    }

    /// Whether a `u16` holds every bin, which leaves less to move.
    fn has_few_bins(&self) -> bool {
        self.offsets.len() <= (1 << u16::BITS) + 1
    }

    fn bytes<K: Integer + RadixKey>(
        &self,
        exec: &impl ExecutionSpace<Memory = M>,
    ) -> Result<usize> {
        // A sort that drops its keys holds them in its workspace, as this does.
        Ok(self.sort(ignored::<K>(self.keys.len()))?.workspace_bytes(exec))
    }

    /// Runs it with bins of type `K`, which holds each.
    fn run_as<K: Integer + RadixKey>(
        mut self,
        exec: &impl ExecutionSpace<Memory = M>,
    ) -> Result<()> {
        let (len, bytes) = (self.keys.len(), self.bytes::<K>(exec)?);
        steady(|| {
            Arena::with(exec, self.workspace.take().map(Workspace::arena), bytes, |mut arena| {
                // SAFETY: the sort writes every item before anything reads one.
                let mut sorted = unsafe { arena.take::<K>(len) }?;
                self.sort(sorted.raw())?.run_in(exec, Some(arena))?;
                find_starts(exec, sorted.view(), self.offsets)
            })
        })
    }

    /// Checks the arguments, and gives the sort that leaves the keys' bins in `sorted`.
    fn sort<'w, K: Integer + RadixKey, D: Sink<Item = K>>(
        &self,
        sorted: D,
    ) -> Result<ByBin<'w, M, S, B, K, D, P>> {
        let &Self { keys, binner, offsets, .. } = self;
        let (len, bins) = (keys.checked_len()?, offsets.len().wrapping_sub(1));
        if u32::try_from(bins).is_err() {
            let reason = "there must be one offset more than there are bins, and at most 2³²";
            return Err(Error::invalid(offsets.label(), reason));
        }
        holding(len, offsets)?;
        self.permutation.expect_len(len)?;
        let permutation = holding(len.saturating_sub(1), self.permutation)?;
        let bin_of = BinOf { keys, binner, bins, bin: PhantomData };
        let sort = RadixSort::new((computed(len, bin_of), Given(sorted)));
        Ok(sort.origins(len, permutation).bits(0..(bins.max(2) - 1).ilog2() + 1))
    }
}

/// Sets each offset to the number of `sorted` bins, from an arena, that are less than its index.
///
/// A position sets the offsets that point to it, which are many after a run of empty bins. So it
/// stops at the end of a group, and a search finds the position for each group's first offsets.
fn find_starts<E: ExecutionSpace, K: Integer>(
    exec: &E,
    sorted: ViewRef<'_, K, 1, E::Memory>,
    offsets: impl Sink<Item: Integer>,
) -> Result<()> {
    let (len, groups) = (sorted.len(), offsets.len().div_ceil(GROUP));
    let find = kernel!("bin sort: offsets", |index: usize| {
        // The last offset that may point to a position.
        let last = |position: usize| {
            if position < len { sorted[position].cast::<u32>() } else { (offsets.len() - 1) as u32 }
        };
        // Sets the offsets from `first` to `last`, which is no less, or to the end of their group.
        let point = |first: u32, last: u32, position: usize| {
            // SAFETY: the bins are checked and sorted, so each is in range and comes once.
            let set = |bin: u32| unsafe { offsets.set(bin as usize, position.cast()) };
            set(first);
            for bin in first..last.min(first | (GROUP as u32 - 1)) {
                set(bin + 1);
            }
        };
        if let Some(batch) = index.checked_sub(groups) {
            let start = batch * BATCH;
            let lasts: [u32; BATCH] = if start + BATCH <= len {
                // SAFETY: the batch is in range, and an arena's views are aligned for vectors.
                let bins = unsafe { sorted.pointer().offset(start).read_vector::<BATCH>() };
                std::array::from_fn(|step| bins[step].cast::<u32>())
            } else {
                std::array::from_fn(|step| last(start + step))
            };
            let mut before = last(start.saturating_sub(1));
            #[unroll]
            for step in 0..BATCH {
                if lasts[step] > before && !(before + 1).is_multiple_of(GROUP as u32) {
                    point(before + 1, lasts[step], start + step);
                }
                before = lasts[step];
            }
        } else {
            let (first, mut low, mut high) = (index * GROUP, 0, len);
            while low < high {
                let middle = low + (high - low) / 2;
                (low, high) = if (last(middle) as usize) < first {
                    (middle + 1, high)
                } else {
                    (low, middle)
                };
            }
            point(first as u32, last(low), low);
        }
    });
    exec.parallel_for(0..groups + (len + 1).div_ceil(BATCH), find)
}
