//! Sorting items into bins, as for cell lists.

use granum::{DeviceType, Error, ExecutionSpace, Integer, Kernel, MemorySpace, Result, Workspace};
use granum::{device, kernel};

use super::argsort::{Given, IndexSort, indices};
use crate::access::{Computed, IntoSink, IntoSource, Sink, Source, computed};
use crate::search::{Search, holding};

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
type ByBin<'a, M, S, B, P> =
    IndexSort<'a, M, Computed<u32, BinOf<S, B>>, u32, <P as crate::access::Sequence>::Item, P>;

impl<'a, M: MemorySpace, S: Source, B, O, P> BinSort<'a, M, S, B, O, P>
where
    B: Kernel<(S::Item,), Output = usize>,
    O: Sink<Item: Integer>,
    P: Sink<Item: Integer> + Source,
{
    /// The sort of `keys` into the bins that `binner`, such as a
    /// [`UniformBins`](crate::UniformBins), gives for each. It may be called more than once for a
    /// key.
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
        let search = self.search().workspace_bytes(exec);
        self.sort().map_or(0, |sort| sort.workspace_bytes(exec).max(search))
    }

    /// Runs it, without waiting.
    ///
    /// # Errors
    ///
    /// There are no offsets or over 2³², the permutation is not as long as the keys, an output's
    /// type is too narrow, the workspace is too small, memory runs out, or a launch has faulted. A
    /// bin out of range is a fault.
    pub fn run(mut self, exec: &impl ExecutionSpace<Memory = M>) -> Result<()> {
        let sort = self.sort()?;
        let (bytes, mut pooled) = (self.workspace_bytes(exec), None);
        let workspace = match self.workspace.take() {
            Some(given) => given,
            None => pooled.insert(Workspace::new(exec, bytes)?),
        };
        workspace.arena().split(bytes)?;
        sort.workspace(workspace).run(exec)?;
        self.search().workspace(workspace).lower_bound(exec, Given(self.offsets))
    }

    /// Checks the arguments.
    fn sort<'w>(&self) -> Result<ByBin<'w, M, S, B, P>> {
        let (len, offsets) = (self.bin_of.keys.len(), self.offsets);
        let Ok(bins) = u32::try_from(self.bin_of.bins) else {
            let reason = "there must be one offset more than there are bins, and at most 2³²";
            return Err(Error::invalid(offsets.label(), reason));
        };
        holding(len, offsets)?;
        self.permutation.expect_len(len)?;
        let bits = (bins.max(2) - 1).ilog2() + 1;
        Ok(IndexSort::indices(computed(len, self.bin_of), Given(self.permutation))?.bits(0..bits))
    }

    /// The search for where each bin starts among the sorted keys.
    fn search<'w>(
        &self,
    ) -> Search<
        'w,
        M,
        impl Source<Item = u32> + use<M, S, B, O, P>,
        impl Source<Item = u32> + use<M, S, B, O, P>,
    > {
        let (bin_of, permutation) = (self.bin_of, self.permutation);
        // SAFETY: a search asks for indices in range, after the sort has written them.
        let sorted_bin = kernel!(|i: usize| unsafe { bin_of.call(permutation.get(i).cast()) });
        Search::new(computed(permutation.len(), sorted_bin), indices::<u32>(self.offsets.len()))
    }
}
