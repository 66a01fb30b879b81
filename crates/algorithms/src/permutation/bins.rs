//! Sorting items into bins, as for cell lists.

use granum::memory::{Arena, steady};
use granum::{DeviceType, Error, ExecutionSpace, Integer, Kernel, MemorySpace, Result, Workspace};
use granum::{ViewRef, device, kernel};

use super::argsort::{Indices, ignored, indices};
use crate::access::{Computed, Given, IntoSink, IntoSource, Sequence, Sink, Source, computed};
use crate::search::holding;
use crate::sort::RadixSort;

/// The most offsets that a lane sets to one position. It is a power of two.
const GROUP: usize = 32;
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
    bin_of: BinOf<S, B>,
    offsets: O,
    permutation: P,
    workspace: Option<&'a mut Workspace<M>>,
}

/// The kernel that gives the bin of the key at an index.
#[derive(Clone, Copy, DeviceType)]
struct BinOf<S, B> {
    keys: S,
    binner: B,
    bins: usize,
}

#[device]
impl<S: Source, B: Kernel<(S::Item,), Output = usize>> BinOf<S, B> {
    fn call(&self, index: usize) -> u32 {
        granum::language::check_index(index, self.keys.len());
        // SAFETY: the index is checked, and nothing writes the keys.
        let bin = self.binner.call(unsafe { self.keys.get(index) });
        granum::language::check_index(bin, self.bins);
        bin as u32
    }
}

/// The sort of the keys' indices by their bins.
type ByBin<'a, M, S, B, D, P> =
    RadixSort<'a, M, Computed<u32, BinOf<S, B>>, D, Indices<<P as Sequence>::Item>, P>;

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
        let bin_of =
            BinOf { keys: keys.into_source(), binner, bins: offsets.len().wrapping_sub(1) };
        Self { bin_of, offsets, permutation, workspace: None }
    }

    /// Uses `workspace` instead of the space's pool.
    pub fn workspace(self, workspace: &'a mut Workspace<M>) -> Self {
        Self { workspace: Some(workspace), ..self }
    }

    /// The size of the workspace that it needs; 0 if it cannot run.
    pub fn workspace_bytes(&self, exec: &impl ExecutionSpace<Memory = M>) -> usize {
        // A sort that drops its keys holds them in its workspace, as this does.
        self.sort(ignored(self.bin_of.keys.len())).map_or(0, |sort| sort.workspace_bytes(exec))
    }

    /// Runs it, without waiting.
    ///
    /// # Errors
    ///
    /// There are no offsets or over 2³², the permutation is not as long as the keys, an output's
    /// type is too narrow, the workspace is too small, memory runs out, or a launch has faulted. A
    /// bin out of range is a fault.
    pub fn run(mut self, exec: &impl ExecutionSpace<Memory = M>) -> Result<()> {
        let len = self.bin_of.keys.len();
        let bytes = self.sort(ignored(len))?.workspace_bytes(exec);
        steady(|| {
            Arena::with(exec, self.workspace.take().map(Workspace::arena), bytes, |mut arena| {
                // SAFETY: the sort writes every item before anything reads one.
                let mut sorted = unsafe { arena.take::<u32>(len) }?;
                self.sort(sorted.raw())?.run_in(exec, Some(arena))?;
                find_starts(exec, sorted.view(), self.offsets)
            })
        })
    }

    /// Checks the arguments, and gives the sort that leaves the keys' bins in `sorted`.
    fn sort<'w, D: Sink<Item = u32>>(&self, sorted: D) -> Result<ByBin<'w, M, S, B, D, P>> {
        let (len, offsets) = (self.bin_of.keys.checked_len()?, self.offsets);
        let Ok(bins) = u32::try_from(self.bin_of.bins) else {
            let reason = "there must be one offset more than there are bins, and at most 2³²";
            return Err(Error::invalid(offsets.label(), reason));
        };
        holding(len, offsets)?;
        self.permutation.expect_len(len)?;
        let permutation = Given(holding(len.saturating_sub(1), self.permutation)?);
        let sort = RadixSort::new((computed(len, self.bin_of), Given(sorted)));
        Ok(sort.values((indices(len), permutation)).bits(0..(bins.max(2) - 1).ilog2() + 1))
    }
}

/// Sets each offset to the number of `sorted` bins that are less than its index.
///
/// A position sets the offsets that point to it, which are many after a run of empty bins. So it
/// stops at the end of a group, and a search finds the position for each group's first offsets.
fn find_starts<E: ExecutionSpace>(
    exec: &E,
    sorted: ViewRef<'_, u32, 1, E::Memory>,
    offsets: impl Sink<Item: Integer>,
) -> Result<()> {
    let (len, groups) = (sorted.len(), offsets.len().div_ceil(GROUP));
    let find = kernel!("bin sort: offsets", |index: usize| {
        // The last offset that may point to a position.
        let last = |position: usize| {
            if position < len { sorted[position] } else { (offsets.len() - 1) as u32 }
        };
        let point = |first: usize, end: usize, position: usize| {
            for bin in first..end {
                // SAFETY: the bins are checked and sorted, so each is in range and comes once.
                unsafe { offsets.set(bin, position.cast()) };
            }
        };
        if let Some(batch) = index.checked_sub(groups) {
            let start = batch * BATCH;
            let lasts: [u32; BATCH] = std::array::from_fn(|step| last(start + step));
            let mut before = last(start.saturating_sub(1));
            #[unroll]
            for step in 0..BATCH {
                if lasts[step] != before {
                    let end = (before as usize | (GROUP - 1)).min(lasts[step] as usize) + 1;
                    point(before as usize + 1, end, start + step);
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
            point(first, (first + GROUP).min(last(low) as usize + 1), low);
        }
    });
    exec.parallel_for(0..groups + (len + 1).div_ceil(BATCH), find)
}
