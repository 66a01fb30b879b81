//! Stable partition, in place.

use granum::memory::{Arena, steady};
use granum::view::storage::Writable;
use granum::view::{Layout, ViewBase};
use granum::{ExecutionSpace, Kernel, MemorySpace, Result, Workspace, kernel};

use super::compaction::{self, Compaction, Copies};
use super::condition::Gives;
use super::{cell, read_back};
use crate::access::{IntoSink, Sink, Source};

/// Moves the items that `predicate` is true of before the others, and returns their number. Both
/// parts keep their order. [`Partition`] has the options, and
/// [`Select::rejected`](crate::Select::rejected) partitions into two outputs.
///
/// # Errors
///
/// As for [`Partition::run`].
pub fn partition<E: ExecutionSpace, S: IntoSink<E::Memory, Sink: Source>>(
    exec: &E,
    items: S,
    predicate: impl Kernel<(S::Item,), Output = bool>,
) -> Result<usize> {
    Partition::new(items, predicate).run(exec)
}

/// [`partition`] with options.
#[must_use]
pub struct Partition<'a, M: MemorySpace, S, P> {
    items: S,
    predicate: P,
    workspace: Option<&'a mut Workspace<M>>,
}

impl<'a, M: MemorySpace, S: Source + Sink, P: Kernel<(S::Item,), Output = bool>>
    Partition<'a, M, S, P>
{
    /// The partition of `items`. `predicate` is called once for each.
    pub fn new(items: impl IntoSink<M, Sink = S>, predicate: P) -> Self {
        Self { items: items.into_sink(), predicate, workspace: None }
    }

    /// Uses `workspace` instead of the space's pool.
    pub fn workspace(self, workspace: &'a mut Workspace<M>) -> Self {
        Self { workspace: Some(workspace), ..self }
    }

    /// The size of the workspace that it needs: a copy of the items, and that of a
    /// [`Select`](crate::Select) in place.
    pub fn workspace_bytes(&self, exec: &impl ExecutionSpace<Memory = M>) -> usize {
        let len = self.items.len();
        Arena::<M>::footprint::<S::Item>(len)
            + compaction::workspace_bytes::<S::Item, S::Item, _>(exec, len, true)
    }

    /// Runs it, and waits for the length of the first part.
    ///
    /// # Errors
    ///
    /// The workspace is too small, memory runs out, or a launch has faulted.
    pub fn run(self, exec: &impl ExecutionSpace<Memory = M>) -> Result<usize> {
        read_back(exec, "partition", |count| self.run_into(exec, count))
    }

    /// Runs it without waiting, and leaves that length in a view of rank 0.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    pub fn run_into(
        self,
        exec: &impl ExecutionSpace<Memory = M>,
        count: &mut ViewBase<impl Writable, usize, 0, M, impl Layout>,
    ) -> Result<()> {
        let bytes = self.workspace_bytes(exec);
        let (Self { items, predicate, workspace }, count) = (self, cell(count));
        steady(|| {
            Arena::with(exec, workspace.map(Workspace::arena), bytes, |mut arena| {
                // SAFETY: only the rejected items are read.
                let rejected = unsafe { arena.take(items.len()) }?.into_raw();
                let (condition, outputs) =
                    (Gives::<_, true>(predicate), Copies { kept: items, rejected, count });
                Compaction { items, condition, outputs, in_place: true }.run(
                    exec,
                    "partition",
                    arena,
                )?;
                // SAFETY: the compaction has finished, and each index is in range and comes once.
                let append = kernel!("partition: append", |index: usize| unsafe {
                    if let Some(rank) = index.checked_sub(count.read([])) {
                        items.set(index, rejected.get(rank));
                    }
                });
                exec.parallel_for(0..items.len(), append)
            })
        })
    }
}
