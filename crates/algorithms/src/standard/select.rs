//! Keeping some items, in order.

use std::marker::PhantomData;

use granum::memory::Arena;
use granum::view::storage::Writable;
use granum::view::{Layout, ViewBase};
use granum::{ExecutionSpace, Kernel, MemorySpace, Result, Workspace, ops};

use super::compaction::{self, Compaction, Copies, Nowhere};
use super::condition::{Equal, Gives, StartsRun};
use super::{Condition, cell, read_back};
use crate::access::{IntoSink, IntoSource, Sink, Source};

/// Copies the items that `predicate` is true of to the front of `output`, and returns their number.
/// [`Select`] has the options.
///
/// # Errors
///
/// As for [`Select::run`].
pub fn copy_if<E: ExecutionSpace, S: IntoSource<E::Memory>>(
    exec: &E,
    items: S,
    output: impl IntoSink<E::Memory, Item = S::Item>,
    predicate: impl Kernel<(S::Item,), Output = bool>,
) -> Result<usize> {
    Select::new(items, output).when(predicate).run(exec)
}

/// Moves the items that `predicate` is false of to the front, and returns their number.
///
/// # Errors
///
/// As for [`Select::run`].
pub fn remove_if<E: ExecutionSpace, S: IntoSink<E::Memory, Sink: Source>>(
    exec: &E,
    items: S,
    predicate: impl Kernel<(S::Item,), Output = bool>,
) -> Result<usize> {
    Select::in_place(items).unless(predicate).run(exec)
}

/// Moves the first of each run of equal items to the front, and returns their number.
///
/// # Errors
///
/// As for [`Select::run`].
pub fn unique<E: ExecutionSpace>(
    exec: &E,
    items: impl IntoSink<E::Memory, Item: ops::PartialEq, Sink: Source>,
) -> Result<usize> {
    Select::in_place(items).unique().run(exec)
}

/// A selection with options. One of [`when`](Self::when), [`unless`](Self::unless),
/// [`unique`](Self::unique) and [`unique_by`](Self::unique_by) says which items are kept.
///
/// They keep their order, and the rest of the output stays as it is. A predicate is called once for
/// each item.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let x = View::from_slice(&exec, "x", &[3, 8, 5, 2, 6])?;
/// let (mut even, mut odd) = (View::zeros(&exec, "even", [4])?, View::zeros(&exec, "odd", [2])?);
/// let split = Select::new(&x, &mut even).when(kernel!(|x| x % 2 == 0)).rejected(&mut odd);
/// assert_eq!(split.run(&exec)?, 3);
/// assert_eq!((even.to_vec()?, odd.to_vec()?), (vec![8, 2, 6, 0], vec![3, 5]));
/// # Ok::<(), granum::Error>(())
/// ```
#[must_use]
pub struct Select<'a, M: MemorySpace, S, D, C, R> {
    items: S,
    kept: D,
    rejected: R,
    condition: C,
    in_place: bool,
    workspace: Option<&'a mut Workspace<M>>,
}

impl<M: MemorySpace, S: Source + Sink> Select<'_, M, S, S, (), Nowhere<S::Item>> {
    /// The selection that moves items to the front of their own sequence.
    pub fn in_place(items: impl IntoSink<M, Sink = S>) -> Self {
        let (items, rejected) = (items.into_sink(), Nowhere(PhantomData));
        Self { items, kept: items, rejected, condition: (), in_place: true, workspace: None }
    }
}

impl<M: MemorySpace, S: Source, D: Sink<Item = S::Item>> Select<'_, M, S, D, (), Nowhere<S::Item>> {
    /// The selection from `items` into the front of `output`, which need only hold those kept.
    pub fn new(items: impl IntoSource<M, Source = S>, output: impl IntoSink<M, Sink = D>) -> Self {
        let (items, kept, rejected) =
            (items.into_source(), output.into_sink(), Nowhere(PhantomData));
        Self { items, kept, rejected, condition: (), in_place: false, workspace: None }
    }
}

impl<'a, M: MemorySpace, S: Source, D, R> Select<'a, M, S, D, (), R> {
    /// Keeps the items that `predicate` is true of.
    pub fn when<P: Kernel<(S::Item,), Output = bool>>(
        self,
        predicate: P,
    ) -> Select<'a, M, S, D, Gives<P, true>, R> {
        self.meeting(Gives(predicate))
    }

    /// Keeps the items that `predicate` is false of.
    pub fn unless<P: Kernel<(S::Item,), Output = bool>>(
        self,
        predicate: P,
    ) -> Select<'a, M, S, D, Gives<P, false>, R> {
        self.meeting(Gives(predicate))
    }

    /// Keeps the first of each run of equal items. NaNs are not equal.
    pub fn unique(self) -> Select<'a, M, S, D, StartsRun<Equal<S::Item>>, R>
    where
        S::Item: ops::PartialEq,
    {
        self.unique_by(Equal(PhantomData))
    }

    /// Keeps each item unless `same(predecessor, item)`.
    pub fn unique_by<K: Kernel<(S::Item, S::Item), Output = bool>>(
        self,
        same: K,
    ) -> Select<'a, M, S, D, StartsRun<K>, R> {
        self.meeting(StartsRun(same))
    }

    fn meeting<C>(self, condition: C) -> Select<'a, M, S, D, C, R> {
        let Self { items, kept, rejected, in_place, workspace, .. } = self;
        Select { items, kept, rejected, condition, in_place, workspace }
    }
}

impl<'a, M: MemorySpace, S: Source, D, C, R> Select<'a, M, S, D, C, R> {
    /// Copies the other items, in order, to the front of `output`.
    pub fn rejected<O: IntoSink<M, Item = S::Item>>(
        self,
        output: O,
    ) -> Select<'a, M, S, D, C, O::Sink> {
        let Self { items, kept, condition, in_place, workspace, .. } = self;
        Select { items, kept, rejected: output.into_sink(), condition, in_place, workspace }
    }

    /// Uses `workspace` instead of the space's pool.
    pub fn workspace(self, workspace: &'a mut Workspace<M>) -> Self {
        Self { workspace: Some(workspace), ..self }
    }
}

impl<M: MemorySpace, S: Source, D, C, R> Select<'_, M, S, D, C, R>
where
    D: Sink<Item = S::Item>,
    C: Condition<S::Item>,
    R: Sink<Item = S::Item>,
{
    /// The size of the workspace that it needs. In place, on a device without
    /// [`forward_progress`](granum::Properties::forward_progress) or for items so large that a
    /// warp's do not fit scratch memory, that includes a copy of the items.
    pub fn workspace_bytes(&self, exec: &impl ExecutionSpace<Memory = M>) -> usize {
        compaction::workspace_bytes::<S::Item, S::Item, _>(exec, self.items.len(), self.in_place)
    }

    /// Runs it, and waits for the number of items that are kept.
    ///
    /// # Errors
    ///
    /// The workspace is too small, memory runs out, or a launch has faulted. An output that is too
    /// short is the fault [`NoRoom`](granum::FaultCause::NoRoom), which has the size needed.
    pub fn run(self, exec: &impl ExecutionSpace<Memory = M>) -> Result<usize> {
        read_back(exec, "select", |count| self.run_into(exec, count))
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
        let bytes = self.workspace_bytes(exec);
        let Self { items, kept, rejected, condition, in_place, workspace } = self;
        kept.checked_len()?;
        rejected.checked_len()?;
        let outputs = Copies { kept, rejected, count: cell(count) };
        Arena::with(exec, workspace.map(Workspace::arena), bytes, |arena| {
            Compaction { items, condition, outputs, in_place }.run(exec, "select", arena)
        })
    }
}
