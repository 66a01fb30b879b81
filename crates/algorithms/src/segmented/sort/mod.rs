//! The radix sort of each segment.

mod host;
mod marks;
mod partition;
mod plan;
mod split;
mod teams;
mod window;

use granum::memory::Arena;
use granum::space::{HostLauncher, Strategy};
use granum::{ExecutionSpace, Integer, MemorySpace, Plain, Result, Workspace};

use super::audit::Audit;
use super::{IntoSegments, Segments};
use crate::access::{IntoSink, Sink, Source};
use crate::sort::column::{Buffers, Column};
use crate::sort::radix::Need;
use crate::sort::{Coder, Order, RadixKey, RadixSort, Tune};

const LABEL: &str = "segmented sort";

/// Sorts each segment of `keys` in place, smallest first. [`RadixSort::segments`] has the options.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let mut keys = View::from_slice(&exec, "keys", &[9, 7, 8, 2, 1])?;
/// let offsets = View::from_slice(&exec, "offsets", &[0_u32, 3, 5])?;
/// segmented_sort(&exec, &mut keys, &offsets)?;
/// assert_eq!(keys.to_vec()?, [7, 8, 9, 1, 2]);
/// # Ok::<(), granum::Error>(())
/// ```
///
/// # Errors
///
/// As for [`SegmentedSort::run`].
pub fn segmented_sort<'a, E: ExecutionSpace>(
    exec: &E,
    keys: impl IntoSink<E::Memory, Item: RadixKey, Sink: Source>,
    segments: impl IntoSegments<'a, E::Memory>,
) -> Result<()> {
    RadixSort::new(keys).segments(segments).run(exec)
}

/// Sorts each segment of `keys` in place, and their values with them. Equal keys keep their order.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let rows = View::from_slice(&exec, "rows", &[0_u64, 2, 4])?;
/// let mut columns = View::from_slice(&exec, "columns", &[5, 1, 3, 0])?;
/// let mut entries = View::from_slice(&exec, "entries", &[0.5, 0.1, 0.3, 0.0])?;
/// segmented_sort_by_key(&exec, &mut columns, &mut entries, &rows)?;
/// assert_eq!(entries.to_vec()?, [0.1, 0.5, 0.0, 0.3]);
/// # Ok::<(), granum::Error>(())
/// ```
///
/// # Errors
///
/// As for [`SegmentedSort::run`].
pub fn segmented_sort_by_key<'a, E: ExecutionSpace>(
    exec: &E,
    keys: impl IntoSink<E::Memory, Item: RadixKey, Sink: Source>,
    values: impl IntoSink<E::Memory, Sink: Source>,
    segments: impl IntoSegments<'a, E::Memory>,
) -> Result<()> {
    RadixSort::new(keys).values(values).segments(segments).run(exec)
}

/// A [`RadixSort`] of each of some [`Segments`], which [`RadixSort::segments`] makes.
///
/// Items outside all segments stay where they are, and are copied to a separate sink. The views of
/// a [`DoubleBuffer`](crate::DoubleBuffer) keep their roles, so its current one is still right if
/// the segments turn out bad. A [`Tuning`](crate::sort::Tuning) shapes the passes over segments
/// that are too long for one team. The workspace is one copy of the items and about a byte for each.
#[must_use]
pub struct SegmentedSort<'a, M: MemorySpace, O: Integer, S> {
    sort: S,
    segments: Segments<'a, O, M>,
}

impl<M: MemorySpace, KS, KD, VS, VD, U> RadixSort<'_, M, KS, KD, VS, VD, U> {
    /// Sorts each of `segments` by itself, with the options given so far.
    ///
    /// ```
    /// # use granum::prelude::*;
    /// # let exec = Rayon::new();
    /// let keys = View::from_slice(&exec, "keys", &[1, 2, 9, 3, 4])?;
    /// let mut sorted = View::zeros(&exec, "sorted", [5])?;
    /// let begins = View::from_slice(&exec, "begins", &[3, 0])?;
    /// let ends = View::from_slice(&exec, "ends", &[5, 2])?;
    /// let segments = Segments::new(&begins, &ends)?;
    /// RadixSort::new((&keys, &mut sorted)).descending().segments(segments).run(&exec)?;
    /// assert_eq!(sorted.to_vec()?, [2, 1, 9, 4, 3]);
    /// # Ok::<(), granum::Error>(())
    /// ```
    pub fn segments<'s, G: IntoSegments<'s, M>>(
        self,
        segments: G,
    ) -> SegmentedSort<'s, M, G::Offset, Self> {
        SegmentedSort { sort: self, segments: segments.into_segments() }
    }
}

impl<'a, M: MemorySpace, O: Integer, K: RadixKey, V: Plain, KS, KD, VS, VD, U: Tune>
    SegmentedSort<'_, M, O, RadixSort<'a, M, KS, KD, VS, VD, U>>
where
    KS: Source<Item = K>,
    KD: Sink<Item = K>,
    VS: Source<Item = V>,
    VD: Sink<Item = V>,
{
    /// Uses `workspace` instead of the space's pool.
    pub fn workspace(self, workspace: &'a mut Workspace<M>) -> Self {
        Self { sort: self.sort.workspace(workspace), ..self }
    }

    /// The size of the workspace that it needs, whatever the offsets; 0 if it cannot run.
    pub fn workspace_bytes(&self, exec: &impl ExecutionSpace<Memory = M>) -> usize {
        self.need(exec).map_or(0, |need| need.bytes)
    }

    /// Runs it, without waiting.
    ///
    /// # Errors
    ///
    /// As for [`RadixSort::run`], or the [`Segments`] are bad.
    pub fn run(self, exec: &impl ExecutionSpace<Memory = M>) -> Result<()> {
        let (Need { bytes, spare }, problem) = (self.need(exec)?, self.problem()?);
        let RadixSort { keys, values, workspace, .. } = self.sort;
        Arena::with(exec, workspace.map(Workspace::arena), bytes, |arena| {
            let columns = Columns { keys, values, spare };
            exec.dispatch(Run { problem, segments: self.segments, columns, arena })
        })
    }

    fn problem(&self) -> Result<Problem<K, V, U>> {
        let (coder, sort) = (self.sort.check()?, &self.sort);
        let (len, order, tuning) = (sort.keys.len(), sort.order, sort.tuning);
        let average = len / self.segments.count().max(1);
        Ok(Problem { len, average, order, coder, tuning, values: [] })
    }

    fn need(&self, exec: &impl ExecutionSpace<Memory = M>) -> Result<Need> {
        Ok(self.sort.with_columns(exec.dispatch(self.problem()?)?))
    }
}

/// All that the method and its workspace depend on.
#[derive(Clone, Copy)]
struct Problem<K: RadixKey, V, U> {
    len: usize,
    /// The items for each segment.
    average: usize,
    order: Order,
    coder: Coder<K::Bits>,
    tuning: U,
    values: [V; 0],
}

impl<E: ExecutionSpace, K: RadixKey, V: Plain, U: Tune> Strategy<E> for Problem<K, V, U> {
    type Output = Result<Need>;

    fn on_teams(self, exec: &E) -> Result<Need> {
        teams::need(exec, self)
    }

    fn on_host(self, _: &E, launcher: &impl HostLauncher) -> Result<Need> {
        let Self { len, values: [], .. } = self;
        Ok(host::need::<E::Memory, K, V>(len, launcher.worker_count()))
    }
}

struct Columns<'a, KS, KD, VS, VD> {
    keys: Column<'a, KS, KD>,
    values: Column<'a, VS, VD>,
    spare: bool,
}

/// Staging may write a sink, so each strategy has the segments audited first.
struct Run<'a, M: MemorySpace, O: Integer, K: RadixKey, V, U, C> {
    problem: Problem<K, V, U>,
    segments: Segments<'a, O, M>,
    columns: C,
    arena: Arena<'a, M>,
}

/// The keys and the values in contiguous memory. No source is a spare, unless none is needed.
type Staged<'a, K, V> = (Buffers<'a, K>, Buffers<'a, V>);

impl<KS: Source, KD: Sink<Item = KS::Item>, VS: Source, VD: Sink<Item = VS::Item>>
    Columns<'_, KS, KD, VS, VD>
{
    fn stage<E: ExecutionSpace>(
        self,
        exec: &E,
        arena: Arena<'_, E::Memory>,
        sort: impl FnOnce(Staged<'_, KS::Item, VS::Item>, Arena<'_, E::Memory>) -> Result<()>,
    ) -> Result<()> {
        // As for a sort on no bits, a double buffer's views keep their roles.
        let staging = (0, self.spare);
        self.keys.stage(exec, arena, staging, |keys, arena| {
            self.values.stage(exec, arena, staging, |values, arena| sort((keys, values), arena))
        })
    }
}

impl<E: ExecutionSpace, O: Integer, K: RadixKey, V: Plain, U: Tune, KS, KD, VS, VD> Strategy<E>
    for Run<'_, E::Memory, O, K, V, U, Columns<'_, KS, KD, VS, VD>>
where
    KS: Source<Item = K>,
    KD: Sink<Item = K>,
    VS: Source<Item = V>,
    VD: Sink<Item = V>,
{
    type Output = Result<()>;

    fn on_teams(self, exec: &E) -> Result<()> {
        let Self { problem, segments, columns, mut arena } = self;
        let plan = plan::make(exec, teams::sizes(exec, problem)?, segments, &mut arena)?;
        columns.stage(exec, arena, |staged, arena| teams::sort(exec, problem, plan, staged, arena))
    }

    fn on_host(self, exec: &E, launcher: &impl HostLauncher) -> Result<()> {
        let Self { problem: Problem { len, order, .. }, segments, columns, mut arena } = self;
        let audit = Audit::passed(exec, LABEL, (segments, len), &mut arena)?;
        columns.stage(exec, arena, |staged, arena| {
            host::sort((exec, launcher), audit, staged, order, arena)
        })
    }
}
