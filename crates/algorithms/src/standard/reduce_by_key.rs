//! Reduction of each run of equal keys: a compaction finds the runs, and a segmented reduction
//! reduces them.

use std::marker::PhantomData;

use granum::memory::{Arena, steady};
use granum::reducer::Partial;
use granum::view::storage::Writable;
use granum::view::{Layout, ViewBase};
use granum::{
    DeviceType, ExecutionSpace, Integer, Kernel, MemorySpace, RawView, Reducer, Result, Workspace,
    device, ops,
};

use super::compaction::{self, Compaction, Nowhere, Outputs};
use super::condition::{Equal, StartsRun};
use super::{Cell, cell, read_back};
use crate::access::{IntoSink, IntoSource, Sink, Source};
use crate::merge::Zipped;
use crate::segmented::Runs;

/// For each run of equal keys, writes its first key and the reduction of its values to the front
/// of the outputs. Returns the number of runs. [`ReduceByKey`] has the options.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let keys = View::from_slice(&exec, "keys", &[7, 7, 2, 7])?;
/// let values = View::from_slice(&exec, "values", &[1.0, 2.0, 4.0, 8.0])?;
/// let (mut names, mut sums) = (View::zeros(&exec, "names", [3])?, View::zeros(&exec, "sums", [3])?);
/// assert_eq!(reduce_by_key(&exec, (&keys, &mut names), (&values, &mut sums), Sum)?, 3);
/// assert_eq!((names.to_vec()?, sums.to_vec()?), (vec![7, 2, 7], vec![3.0, 4.0, 8.0]));
/// # Ok::<(), granum::Error>(())
/// ```
///
/// # Errors
///
/// As for [`ReduceByKey::run`].
pub fn reduce_by_key<E: ExecutionSpace, K, V, R>(
    exec: &E,
    keys: (K, impl IntoSink<E::Memory, Item = K::Item>),
    values: (V, impl IntoSink<E::Memory, Item = R::Value>),
    reducer: R,
) -> Result<usize>
where
    K: IntoSource<E::Memory, Item: ops::PartialEq>,
    V: IntoSource<E::Memory>,
    R: Reducer<V::Item>,
{
    ReduceByKey::new(keys, values, reducer).run(exec)
}

/// [`reduce_by_key`] with options. Each run is reduced as by a
/// [`SegmentedReduce`](crate::SegmentedReduce).
#[must_use]
pub struct ReduceByKey<'a, M: MemorySpace, K, V, R, Q> {
    keys: K,
    values: V,
    reducer: R,
    same: Q,
    workspace: Option<&'a mut Workspace<M>>,
}

impl<'a, M: MemorySpace, KS: Source, KD, VS: Source, VD, R>
    ReduceByKey<'a, M, (KS, KD), (VS, VD), R, Equal<KS::Item>>
where
    KD: Sink<Item = KS::Item>,
    VD: Sink<Item = R::Value>,
    R: Reducer<VS::Item>,
{
    /// The reduction by `reducer`. `keys` and `values` are each an input and its output. The two
    /// outputs have one length, which need only hold the runs.
    pub fn new(
        keys: (impl IntoSource<M, Source = KS>, impl IntoSink<M, Sink = KD>),
        values: (impl IntoSource<M, Source = VS>, impl IntoSink<M, Sink = VD>),
        reducer: R,
    ) -> Self {
        let keys = (keys.0.into_source(), keys.1.into_sink());
        let values = (values.0.into_source(), values.1.into_sink());
        Self { keys, values, reducer, same: Equal(PhantomData), workspace: None }
    }

    /// Continues a run while `same(predecessor, key)`.
    pub fn by<Q: Kernel<(KS::Item, KS::Item), Output = bool>>(
        self,
        same: Q,
    ) -> ReduceByKey<'a, M, (KS, KD), (VS, VD), R, Q> {
        let Self { keys, values, reducer, workspace, .. } = self;
        ReduceByKey { keys, values, reducer, same, workspace }
    }
}

impl<'a, M: MemorySpace, KS: Source, KD, VS: Source, VD, R, Q>
    ReduceByKey<'a, M, (KS, KD), (VS, VD), R, Q>
where
    KD: Sink<Item = KS::Item>,
    VD: Sink<Item = R::Value>,
    R: Reducer<VS::Item>,
    Q: Kernel<(KS::Item, KS::Item), Output = bool>,
{
    /// Uses `workspace` instead of the space's pool.
    pub fn workspace(self, workspace: &'a mut Workspace<M>) -> Self {
        Self { workspace: Some(workspace), ..self }
    }

    /// The size of the workspace that it needs: mostly an index for each run that the outputs hold.
    pub fn workspace_bytes(&self, exec: &impl ExecutionSpace<Memory = M>) -> usize {
        let (len, offsets) = (self.keys.0.len(), self.offsets());
        let finding =
            compaction::workspace_bytes::<KS::Item, (KS::Item, usize), _>(exec, len, false);
        let reducing = Runs::<M, usize>::workspace_bytes::<Partial<R, VS::Item>>(exec, len);
        finding.max(reducing)
            + match self.has_narrow_offsets() {
                true => Arena::<M>::footprint::<u32>(offsets),
                false => Arena::<M>::footprint::<usize>(offsets),
            }
    }

    /// Whether the runs' offsets fit a `u32`. Those of short runs are much of the traffic.
    fn has_narrow_offsets(&self) -> bool {
        u32::try_from(self.keys.0.len()).is_ok()
    }

    /// One more than there can be runs.
    fn offsets(&self) -> usize {
        self.keys.0.len().min(self.keys.1.len()).saturating_add(1)
    }

    /// Runs it, and waits for the number of runs.
    ///
    /// # Errors
    ///
    /// The inputs' or the outputs' lengths differ, the workspace is too small, memory runs out, or a
    /// launch has faulted. Outputs that are too short are the fault
    /// [`NoRoom`](granum::FaultCause::NoRoom), which has the size needed.
    pub fn run(self, exec: &impl ExecutionSpace<Memory = M>) -> Result<usize> {
        read_back(exec, "reduce_by_key", |count| self.run_into(exec, count))
    }

    /// Runs it without waiting, and leaves that number in a view of rank 0.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    pub fn run_into(
        self,
        exec: &impl ExecutionSpace<Memory = M>,
        count: &mut ViewBase<impl Writable, usize, 0, M, impl Layout>,
    ) -> Result<()> {
        match self.has_narrow_offsets() {
            true => self.run_with::<u32>(exec, cell(count)),
            false => self.run_with::<usize>(exec, cell(count)),
        }
    }

    /// Runs it with offsets of type `O`, which holds the number of keys.
    fn run_with<O: Integer>(
        self,
        exec: &impl ExecutionSpace<Memory = M>,
        count: Cell<'_, M>,
    ) -> Result<()> {
        let (bytes, offsets) = (self.workspace_bytes(exec), self.offsets());
        let Self { keys: (items, keys), values: (values, totals), reducer, same, workspace } = self;
        values.expect_len(items.len())?;
        totals.expect_len(keys.checked_len()?)?;
        steady(|| {
            Arena::with(exec, workspace.map(Workspace::arena), bytes, |mut arena| {
                // SAFETY: only the offsets of the runs that are found are read.
                let offsets = unsafe { arena.take::<O>(offsets) }?.into_raw();
                let outputs = Heads { keys, offsets, count, len: items.len() };
                let finding =
                    Compaction { items, condition: StartsRun(same), outputs, in_place: false };
                finding.run(exec, "reduce_by_key", arena.reborrow())?;
                // SAFETY: the compaction finds the runs of as many keys as there are values, and the
                // totals have room for them; if it faults, this does not run.
                unsafe { Runs { offsets, count }.reduce(exec, values, totals, reducer, arena) }
            })
        })
    }
}

/// The first key of each run of `len` keys, and where it is.
#[derive(Clone, Copy, DeviceType)]
struct Heads<'a, M: MemorySpace, D, O: Integer> {
    keys: D,
    offsets: RawView<'a, O, 1, M>,
    count: Cell<'a, M>,
    len: usize,
}

#[device]
impl<'a, M: MemorySpace, D: Sink, O: Integer> Outputs<D::Item> for Heads<'a, M, D, O> {
    type Record = (D::Item, O);
    type Kept = Zipped<D, RawView<'a, O, 1, M>>;
    type Rejected = Nowhere<(D::Item, O)>;

    #[inline]
    fn record(&self, index: usize, key: D::Item) -> (D::Item, O) {
        (key, index.cast())
    }

    fn kept(&self) -> Zipped<D, RawView<'a, O, 1, M>> {
        Zipped(self.keys, self.offsets)
    }

    fn rejected(&self) -> Nowhere<(D::Item, O)> {
        Nowhere(PhantomData)
    }

    unsafe fn finish(&self, count: usize) {
        // SAFETY: the caller is the only writer of the count, and of the offset after the runs'.
        unsafe {
            self.count.write([], count);
            self.offsets.write(count, self.len.cast());
        }
    }
}
