//! The merge sort of a whole sequence.

use granum::memory::{Arena, steady};
use granum::space::{HostLauncher, Strategy};
use granum::{DeviceKind, ExecutionSpace, MemorySpace, Plain, Properties, Result, Workspace};

use super::cuts::{Cuts, Runs};
use super::host::check_portable;
use super::pass::Pass;
use super::ranks::Rank;
use super::sequences::{ByKey, Zipped};
use super::tuning::{HOST_LEAF, MEDIUM, Tiling, WAYS, items, with_items};
use crate::access::{IntoSink, Sink, Source};
use crate::comparator::Comparator;
use crate::sort::{Column, IntoColumn, NoValues};

/// Sorts items of any plain type in place, in the order of a comparator. Equivalent items keep
/// their order.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let mut x = View::from_slice(&exec, "x", &[-3_i32, 2, 1, -2])?;
/// sort_by(&exec, &mut x, kernel!(|a: i32, b: i32| a.abs() < b.abs()))?;
/// assert_eq!(x.to_vec()?, [1, 2, -2, -3]);
/// # Ok::<(), granum::Error>(())
/// ```
///
/// # Errors
///
/// As for [`MergeSort::run`].
pub fn sort_by<E: ExecutionSpace, K: IntoSink<E::Memory, Sink: Source>>(
    exec: &E,
    keys: K,
    comparator: impl Comparator<K::Item>,
) -> Result<()> {
    MergeSort::new(keys, comparator).run(exec)
}

/// A stable comparison sort with options. Keys and values each take any form of [`IntoColumn`]; a
/// double buffer keeps its current view.
///
/// It reads nothing back to the host, so a graph can capture it. Its workspace is one copy of the
/// items and under one percent more, and a further copy of a sink that is not contiguous. A GPU
/// sorts a few thousand items in one or two launches.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let keys = View::from_slice(&exec, "keys", &[1.5, 4.0, 1.5])?;
/// let mut sorted = View::zeros(&exec, "sorted", [3])?;
/// let mut values = View::from_slice(&exec, "values", &[10, 20, 30])?;
/// MergeSort::new((&keys, &mut sorted), kernel!(|a, b| a > b)).values(&mut values).run(&exec)?;
/// assert_eq!(sorted.to_vec()?, [4.0, 1.5, 1.5]);
/// assert_eq!(values.to_vec()?, [20, 10, 30]);
/// # Ok::<(), granum::Error>(())
/// ```
#[must_use]
pub struct MergeSort<'a, M: MemorySpace, C, KS, KD, VS = NoValues, VD = NoValues> {
    keys: Column<'a, KS, KD>,
    values: Column<'a, VS, VD>,
    comparator: C,
    workspace: Option<&'a mut Workspace<M>>,
}

impl<'a, M: MemorySpace, C: Comparator<KS::Item>, KS: Source, KD: Sink<Item = KS::Item>>
    MergeSort<'a, M, C, KS, KD>
{
    /// The sort of `keys` in the order of `comparator`.
    pub fn new<Form>(
        keys: impl IntoColumn<'a, M, Form, Source = KS, Sink = KD>,
        comparator: C,
    ) -> Self {
        let keys = keys.into_column();
        Self { values: Column::none(keys.len()), keys, comparator, workspace: None }
    }

    /// Moves `values`, of any plain type, with their keys.
    pub fn values<Form, V: IntoColumn<'a, M, Form>>(
        self,
        values: V,
    ) -> MergeSort<'a, M, C, KS, KD, V::Source, V::Sink> {
        let Self { keys, comparator, workspace, .. } = self;
        MergeSort { keys, values: values.into_column(), comparator, workspace }
    }
}

impl<'a, M: MemorySpace, K: Plain, V: Plain, C: Comparator<K>, KS, KD, VS, VD>
    MergeSort<'a, M, C, KS, KD, VS, VD>
where
    KS: Source<Item = K>,
    KD: Sink<Item = K>,
    VS: Source<Item = V>,
    VD: Sink<Item = V>,
{
    /// Uses `workspace` instead of the space's pool.
    pub fn workspace(self, workspace: &'a mut Workspace<M>) -> Self {
        Self { workspace: Some(workspace), ..self }
    }

    /// The size of the workspace that it needs.
    pub fn workspace_bytes(&self, exec: &impl ExecutionSpace<Memory = M>) -> usize {
        let (own, spare) = need::<(K, V), M>(exec.properties(), self.keys.len());
        own + self.keys.workspace_bytes::<M>(spare) + self.values.workspace_bytes::<M>(spare)
    }

    /// Runs it, without waiting.
    ///
    /// # Errors
    ///
    /// Lengths differ, the workspace is too small, memory runs out, or a launch, such as one of the
    /// comparator, has faulted.
    pub fn run(self, exec: &impl ExecutionSpace<Memory = M>) -> Result<()> {
        let len = self.keys.len();
        self.keys.expect_len(len)?;
        self.values.expect_len(len)?;
        let bytes = self.workspace_bytes(exec);
        let staging = (0, need::<(K, V), M>(exec.properties(), len).1);
        let Self { keys, values, comparator, workspace } = self;
        steady(|| {
            Arena::with(exec, workspace.map(Workspace::arena), bytes, |arena| {
                keys.stage(exec, arena, staging, |keys, arena| {
                    values.stage(exec, arena, staging, |values, arena| {
                        let from = Zipped(keys.source, values.source);
                        let to = Zipped(keys.destination, values.destination);
                        let whole = Pass { from, to, comparator: ByKey(comparator), len };
                        exec.dispatch(Run { whole, spare: Zipped(keys.spare, values.spare), arena })
                    })
                })
            })
        })
    }
}

/// A strategy's own workspace, and whether it uses a spare copy of the items.
fn need<T, M: MemorySpace>(device: &Properties, len: usize) -> (usize, bool) {
    if device.kind == DeviceKind::Cpu {
        return (0, len > HOST_LEAF);
    }
    if Tiling::for_few::<T>(device).ranks::<T>(device, len) {
        return (Arena::<M>::footprint::<Rank>(len), false);
    }
    let tiling = Tiling::for_sort::<T>(device, len);
    match tiling.passes(len) {
        0 => (0, false),
        passes => {
            (Cuts::<M, WAYS>::workspace_bytes(len.div_ceil(tiling.merge_tile()), passes), true)
        }
    }
}

/// A sort of a column's buffers, with the spare and the workspace that [`need`] asks for.
struct Run<'a, M: MemorySpace, B, C> {
    whole: Pass<B, B, C>,
    spare: B,
    arena: Arena<'a, M>,
}

impl<M: MemorySpace, T: Plain, B: Source<Item = T> + Sink, C: Comparator<T>> Run<'_, M, B, C> {
    fn in_passes<const N: usize>(mut self, exec: &impl ExecutionSpace<Memory = M>) -> Result<()> {
        let (whole, tiling) =
            (self.whole, Tiling::for_sort::<T>(exec.properties(), self.whole.len));
        let (passes, tile_len) = (tiling.passes(whole.len), tiling.merge_tile());
        let tiles = if passes == 0 { 0 } else { whole.len.div_ceil(tile_len) };
        let mut cuts = Cuts::<M, WAYS>::new(&mut self.arena, tiles, passes)?;
        let (mut sorted, mut other) =
            if passes.is_multiple_of(2) { (whole.to, self.spare) } else { (self.spare, whole.to) };
        // SAFETY: a column's source is one of its other two buffers, or apart from both.
        unsafe {
            Pass { to: sorted, ..whole }.sort_tiles::<N, M>(exec, tiling, &mut cuts.crossed)
        }?;
        for number in 0..passes {
            let run_len = tiling.sort_tile() * WAYS.pow(number as u32);
            let (tiles_per_group, goes_backwards) =
                (WAYS * run_len / tile_len, number.is_multiple_of(2));
            let runs = Runs { len: whole.len, run_len, tiles_per_group, tile_len, goes_backwards };
            let pass = Pass { from: sorted, to: other, ..whole };
            // SAFETY: it reads what the pass before has written, and the cuts were made for it.
            unsafe { pass.merge_runs::<N, WAYS, M>(exec, (runs, tiling), (&mut cuts, number)) }?;
            (sorted, other) = (other, sorted);
        }
        Ok(())
    }
}

impl<E: ExecutionSpace, T: Plain, B: Source<Item = T> + Sink, C: Comparator<T>> Strategy<E>
    for Run<'_, E::Memory, B, C>
{
    type Output = Result<()>;

    fn on_teams(mut self, exec: &E) -> Result<()> {
        const FEW: usize = MEDIUM.0;
        let (whole, few) = (self.whole, Tiling::for_few::<T>(exec.properties()));
        // SAFETY: a column's source is its destination, or apart from it, and no flag is cleared.
        unsafe {
            if const { items::<T>() >= FEW } && few.ranks::<T>(exec.properties(), whole.len) {
                return whole.sort_by_ranks::<FEW, _>(exec, few, &mut self.arena);
            }
            if const { items::<T>() > FEW } && whole.len <= few.sort_tile() {
                return whole.sort_tiles::<FEW, _>(exec, few, &mut self.arena.take(0)?);
            }
        }
        with_items!(T, |N| self.in_passes::<N>(exec))
    }

    fn on_host(self, exec: &E, host: &impl HostLauncher) -> Result<()> {
        check_portable(exec, self.whole)?;
        // SAFETY: the job reaches only a column's buffers, which are as it needs them.
        unsafe {
            host.launch_job("merge sort", (self.whole, self.spare), |(whole, spare), workers| {
                whole.sort_on(workers, spare);
            })
        }
    }
}
