//! The merge of two sorted sequences.

use granum::memory::Arena;
use granum::space::{HostLauncher, Strategy};
use granum::{DeviceKind, ExecutionSpace, MemorySpace, Result, Workspace};

use super::cuts::{Cuts, Runs};
use super::host::check_portable;
use super::pass::Pass;
use super::sequences::{ByKey, Chained, Zipped};
use super::tuning::{Tiling, host_tasks, with_items};
use crate::access::{IntoSink, IntoSource, Sequence, Sink, Source};
use crate::comparator::Comparator;
use crate::sort::NoValues;

/// Merges two sequences that are in the order of a comparator. Among equivalent items, those of
/// `first` come first.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let a = View::from_slice(&exec, "a", &[1, 4, 9])?;
/// let b = View::from_slice(&exec, "b", &[2, 4])?;
/// let mut both = View::zeros(&exec, "both", [5])?;
/// merge(&exec, &a, &b, &mut both, Ascending)?;
/// assert_eq!(both.to_vec()?, [1, 2, 4, 4, 9]);
/// # Ok::<(), granum::Error>(())
/// ```
///
/// # Errors
///
/// As for [`Merge::run`].
pub fn merge<E: ExecutionSpace, S: IntoSource<E::Memory>>(
    exec: &E,
    first: S,
    second: impl IntoSource<E::Memory, Item = S::Item>,
    output: impl IntoSink<E::Memory, Item = S::Item>,
    comparator: impl Comparator<S::Item>,
) -> Result<()> {
    Merge::new(first, second, output, comparator).run(exec)
}

/// A stable merge with options. Unsorted inputs give their items in an unspecified order.
#[must_use]
pub struct Merge<'a, M: MemorySpace, C, K, V = (NoValues, NoValues, NoValues)> {
    keys: K,
    values: V,
    comparator: C,
    workspace: Option<&'a mut Workspace<M>>,
}

impl<'a, M: MemorySpace, C, A, B, D> Merge<'a, M, C, (A, B, D)>
where
    C: Comparator<A::Item>,
    A: Source,
    B: Source<Item = A::Item>,
    D: Sink<Item = A::Item>,
{
    /// The merge of `first` and `second` into `output`.
    pub fn new(
        first: impl IntoSource<M, Source = A>,
        second: impl IntoSource<M, Source = B>,
        output: impl IntoSink<M, Sink = D>,
        comparator: C,
    ) -> Self {
        let keys = (first.into_source(), second.into_source(), output.into_sink());
        let values = [keys.0.len(), keys.1.len(), keys.2.len()].map(NoValues::nothing).into();
        Self { keys, values, comparator, workspace: None }
    }

    /// Moves values, of any plain type, with their keys.
    #[allow(clippy::type_complexity, reason = "each sequence has a type of its own")]
    pub fn values<F: Source, S: Source<Item = F::Item>, O: Sink<Item = F::Item>>(
        self,
        first: impl IntoSource<M, Source = F>,
        second: impl IntoSource<M, Source = S>,
        output: impl IntoSink<M, Sink = O>,
    ) -> Merge<'a, M, C, (A, B, D), (F, S, O)> {
        let Self { keys, comparator, workspace, .. } = self;
        let values = (first.into_source(), second.into_source(), output.into_sink());
        Merge { keys, values, comparator, workspace }
    }
}

impl<'a, M: MemorySpace, C, A, B, D, F, S, O> Merge<'a, M, C, (A, B, D), (F, S, O)>
where
    C: Comparator<A::Item>,
    A: Source,
    B: Source<Item = A::Item>,
    D: Sink<Item = A::Item>,
    F: Source,
    S: Source<Item = F::Item>,
    O: Sink<Item = F::Item>,
{
    /// Uses `workspace` instead of the space's pool.
    pub fn workspace(self, workspace: &'a mut Workspace<M>) -> Self {
        Self { workspace: Some(workspace), ..self }
    }

    /// The size of the workspace that it needs: a few bytes for every thousand items.
    pub fn workspace_bytes(&self, exec: &impl ExecutionSpace<Memory = M>) -> usize {
        if exec.properties().kind == DeviceKind::Cpu {
            return 0;
        }
        let tile_len = Tiling::of::<(A::Item, F::Item)>(exec.properties()).merge_tile();
        Cuts::<M, 2>::workspace_bytes(self.keys.2.len().div_ceil(tile_len), 1)
    }

    /// Runs it, without waiting.
    ///
    /// # Errors
    ///
    /// An output is not as long as its inputs together, values are not as many as their keys, the
    /// workspace is too small, memory runs out, or a launch has faulted.
    pub fn run(self, exec: &impl ExecutionSpace<Memory = M>) -> Result<()> {
        let bytes = self.workspace_bytes(exec);
        let Self { keys, values, comparator, workspace } = self;
        let (first, second) = (Zipped(keys.0, values.0), Zipped(keys.1, values.1));
        let (middle, to) = (keys.0.len(), Zipped(keys.2, values.2));
        let len = middle.saturating_add(keys.1.len());
        first.expect_len(middle)?;
        second.expect_len(keys.1.len())?;
        to.expect_len(len)?;
        let pass = Pass { from: Chained(first, second), to, comparator: ByKey(comparator), len };
        Arena::with(exec, workspace.map(Workspace::arena), bytes, |arena| {
            exec.dispatch(Run { pass, middle, arena })
        })
    }
}

/// A merge of the runs either side of `middle`. The sink is borrowed exclusively, so it is apart
/// from them.
struct Run<'a, M: MemorySpace, P> {
    pass: P,
    middle: usize,
    arena: Arena<'a, M>,
}

impl<E: ExecutionSpace, S: Source, D: Sink<Item = S::Item>, C: Comparator<S::Item>> Strategy<E>
    for Run<'_, E::Memory, Pass<S, D, C>>
{
    type Output = Result<()>;

    fn on_teams(mut self, exec: &E) -> Result<()> {
        let tiling = Tiling::of::<S::Item>(exec.properties());
        let tiles = self.pass.len.div_ceil(tiling.merge_tile());
        let runs = Runs::<2> {
            len: self.pass.len,
            run_len: self.middle,
            tiles_per_group: tiles.next_power_of_two(),
            tile_len: tiling.merge_tile(),
            goes_backwards: false,
        };
        let (pass, mut cuts) = (self.pass, Cuts::new(&mut self.arena, tiles, 1)?);
        cuts.reset(exec)?;
        // SAFETY: the runs are apart from the sink, and the cuts were made for them.
        unsafe {
            with_items!(S::Item, |N| pass.merge_runs::<N, 2, _>(
                exec,
                (runs, tiling),
                (&mut cuts, 0)
            ))
        }
    }

    fn on_host(self, exec: &E, host: &impl HostLauncher) -> Result<()> {
        check_portable(exec, self.pass)?;
        // SAFETY: the job reaches only its arguments, and the runs are apart from the sink.
        unsafe {
            host.launch_job("merge", (self.pass, self.middle), |(pass, middle), workers| {
                let parts = host_tasks(pass.len, workers.count());
                pass.merge_on(workers, [[0, middle, pass.len]].into_iter(), parts)
            })
        }
    }
}
