//! Batched searches of a sorted sequence.

mod launch;
mod query;
mod tree;
mod tuning;

use granum::{Error, ExecutionSpace, Integer, MemorySpace, Number, Result, Workspace};

use self::launch::Batch;
pub use self::query::Flag;
use self::query::{Contains, LowerBound, Query, UpperBound};
use self::tuning::Plan;
use crate::access::{IntoSink, IntoSource, Sequence, Sink, Source};
use crate::comparator::{Ascending, Comparator};
use crate::sort::RadixKey;

/// Sets each output to the number of keys that are less than its needle: NumPy's `searchsorted`.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let sorted = View::from_slice(&exec, "sorted", &[1.0, 2.0, 2.0, f64::NAN])?;
/// let needles = View::from_slice(&exec, "needles", &[2.0, 9.0, 0.0])?;
/// let mut positions = View::<u32, 1, _>::zeros(&exec, "positions", [3])?;
/// lower_bound(&exec, &sorted, &needles, &mut positions)?;
/// assert_eq!(positions.to_vec()?, [1, 3, 0]);
/// # Ok::<(), granum::Error>(())
/// ```
///
/// # Errors
///
/// As for [`Search::lower_bound`].
pub fn lower_bound<E: ExecutionSpace, S: IntoSource<E::Memory, Item: RadixKey>>(
    exec: &E,
    sorted: S,
    needles: impl IntoSource<E::Memory, Item = S::Item>,
    output: impl IntoSink<E::Memory, Item: Integer>,
) -> Result<()> {
    Search::new(sorted, needles).lower_bound(exec, output)
}

/// Sets each output to the number of keys that are not greater than its needle.
///
/// # Errors
///
/// As for [`Search::lower_bound`].
pub fn upper_bound<E: ExecutionSpace, S: IntoSource<E::Memory, Item: RadixKey>>(
    exec: &E,
    sorted: S,
    needles: impl IntoSource<E::Memory, Item = S::Item>,
    output: impl IntoSink<E::Memory, Item: Integer>,
) -> Result<()> {
    Search::new(sorted, needles).upper_bound(exec, output)
}

/// Sets each output to whether a key equals its needle, as a `bool` or as 0 or 1.
///
/// # Errors
///
/// As for [`Search::binary_search`].
pub fn binary_search<E: ExecutionSpace, S: IntoSource<E::Memory, Item: RadixKey>>(
    exec: &E,
    sorted: S,
    needles: impl IntoSource<E::Memory, Item = S::Item>,
    output: impl IntoSink<E::Memory, Item: Flag>,
) -> Result<()> {
    Search::new(sorted, needles).binary_search(exec, output)
}

/// A search with options. None of its forms waits for the device.
///
/// Where there are enough needles to repay it, a search first builds an index of the keys in its
/// workspace. Keys that are not sorted give unspecified results that are in range.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let falling = View::from_slice(&exec, "falling", &[9, 7, 7, 1])?;
/// let needles = View::from_slice(&exec, "needles", &[7, 8])?;
/// let mut found = View::zeros(&exec, "found", [2])?;
/// Search::new(&falling, &needles).by(kernel!(|a, b| a > b)).binary_search(&exec, &mut found)?;
/// let found: Vec<bool> = found.to_vec()?;
/// assert_eq!(found, [true, false]);
/// # Ok::<(), granum::Error>(())
/// ```
#[must_use]
pub struct Search<'a, M: MemorySpace, S, N, C = Ascending> {
    sorted: S,
    needles: N,
    comparator: C,
    workspace: Option<&'a mut Workspace<M>>,
}

impl<M: MemorySpace, S: Source, N: Source<Item = S::Item>> Search<'_, M, S, N> {
    /// The search for each of `needles` in `sorted`, whose order is [`Ascending`].
    pub fn new(
        sorted: impl IntoSource<M, Source = S>,
        needles: impl IntoSource<M, Source = N>,
    ) -> Self {
        let (sorted, needles) = (sorted.into_source(), needles.into_source());
        Self { sorted, needles, comparator: Ascending, workspace: None }
    }
}

impl<'a, M: MemorySpace, S: Source, N: Source<Item = S::Item>, C> Search<'a, M, S, N, C> {
    /// Says that the keys are in the order of `comparator`.
    pub fn by<D: Comparator<S::Item>>(self, comparator: D) -> Search<'a, M, S, N, D> {
        let Self { sorted, needles, workspace, .. } = self;
        Search { sorted, needles, comparator, workspace }
    }

    /// Uses `workspace` instead of the space's pool.
    pub fn workspace(self, workspace: &'a mut Workspace<M>) -> Self {
        Self { workspace: Some(workspace), ..self }
    }

    /// The size of the workspace that it needs.
    pub fn workspace_bytes(&self, exec: &impl ExecutionSpace<Memory = M>) -> usize {
        self.plan(exec).shape.workspace_bytes::<S::Item, M>()
    }

    fn plan(&self, exec: &impl ExecutionSpace) -> Plan {
        Plan::new(exec.properties(), size_of::<S::Item>(), self.sorted.len(), self.needles.len())
    }
}

impl<M: MemorySpace, S: Source, N: Source<Item = S::Item>, C: Comparator<S::Item>>
    Search<'_, M, S, N, C>
{
    /// Sets each output to the number of keys that go before its needle.
    ///
    /// # Errors
    ///
    /// There is not one output for each needle, their type cannot hold the number of keys, the
    /// workspace is too small, memory runs out, or a launch has faulted.
    pub fn lower_bound(
        self,
        exec: &impl ExecutionSpace<Memory = M>,
        output: impl IntoSink<M, Item: Integer>,
    ) -> Result<()> {
        let output = holding(self.sorted.len(), output.into_sink())?;
        self.run(exec, LowerBound, output)
    }

    /// Sets each output to the number of keys that its needle does not go before.
    ///
    /// # Errors
    ///
    /// As for [`lower_bound`](Self::lower_bound).
    pub fn upper_bound(
        self,
        exec: &impl ExecutionSpace<Memory = M>,
        output: impl IntoSink<M, Item: Integer>,
    ) -> Result<()> {
        let output = holding(self.sorted.len(), output.into_sink())?;
        self.run(exec, UpperBound, output)
    }

    /// Sets each output to whether some key is equivalent to its needle.
    ///
    /// # Errors
    ///
    /// There is not one output for each needle, the workspace is too small, memory runs out, or a
    /// launch has faulted.
    pub fn binary_search(
        self,
        exec: &impl ExecutionSpace<Memory = M>,
        output: impl IntoSink<M, Item: Flag>,
    ) -> Result<()> {
        self.run(exec, Contains, output.into_sink())
    }

    fn run<D: Sink, Q: Query<D::Item>>(
        self,
        exec: &impl ExecutionSpace<Memory = M>,
        query: Q,
        output: D,
    ) -> Result<()> {
        self.sorted.checked_len()?;
        output.expect_len(self.needles.checked_len()?)?;
        let plan = self.plan(exec);
        let Self { sorted, needles, comparator, workspace } = self;
        let batch = Batch { sorted, needles, comparator, query, output };
        batch.run(exec, plan, workspace.map(Workspace::arena))
    }
}

/// `output`, if its type can hold every position among `keys` keys.
pub(crate) fn holding<D: Sink<Item: Integer>>(keys: usize, output: D) -> Result<D> {
    let greatest = <D::Item as Integer>::MAX;
    if greatest.cast::<u64>() >= keys as u64 {
        return Ok(output);
    }
    let reason = format_args!("positions go up to {keys}, but its type holds at most {greatest}");
    Err(Error::invalid(Sequence::label(&output), reason))
}
