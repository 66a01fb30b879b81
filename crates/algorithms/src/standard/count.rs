//! Counting the items that meet a condition.

use granum::space::Reduction;
use granum::view::storage::Writable;
use granum::view::{Layout, ViewBase};
use granum::{
    ExecutionSpace, Kernel, MemorySpace, Operator, Plain, Reducer, Result, Sum, Workspace, kernel,
    ops,
};

use super::cell;
use crate::access::{IntoSource, Source};

/// How many items equal `value`.
///
/// # Errors
///
/// As for [`Count::run`].
pub fn count<E: ExecutionSpace, T: Plain + ops::PartialEq>(
    exec: &E,
    items: impl IntoSource<E::Memory, Item = T>,
    value: T,
) -> Result<usize> {
    count_if(exec, items, kernel!(|item: T| item == value))
}

/// How many items `predicate` is true of. [`Count`] has the options.
///
/// # Errors
///
/// As for [`Count::run`].
pub fn count_if<E: ExecutionSpace, S: IntoSource<E::Memory>>(
    exec: &E,
    items: S,
    predicate: impl Kernel<(S::Item,), Output = bool>,
) -> Result<usize> {
    Count::new(items, predicate).run(exec)
}

/// [`count_if`] with options.
#[must_use]
pub struct Count<'a, M: MemorySpace, S, P> {
    items: S,
    predicate: P,
    workspace: Option<&'a mut Workspace<M>>,
}

impl<'a, M: MemorySpace, S: Source, P: Kernel<(S::Item,), Output = bool>> Count<'a, M, S, P> {
    /// The count of the items that `predicate` is true of.
    pub fn new(items: impl IntoSource<M, Source = S>, predicate: P) -> Self {
        Self { items: items.into_source(), predicate, workspace: None }
    }

    /// Uses `workspace` instead of the space's pool.
    pub fn workspace(self, workspace: &'a mut Workspace<M>) -> Self {
        Self { workspace: Some(workspace), ..self }
    }

    /// The size of the workspace that it needs.
    pub fn workspace_bytes(&self, exec: &impl ExecutionSpace<Memory = M>) -> usize {
        exec.reduce_workspace::<usize>(self.items.len())
    }

    /// Runs it, and waits for the count.
    ///
    /// # Errors
    ///
    /// The workspace is too small, memory runs out, or a launch has faulted.
    pub fn run(self, exec: &impl ExecutionSpace<Memory = M>) -> Result<usize> {
        exec.reduce_to_host(self.reduction()?)
    }

    /// Runs it without waiting, and leaves the count in a view of rank 0.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    pub fn run_into(
        self,
        exec: &impl ExecutionSpace<Memory = M>,
        count: &mut ViewBase<impl Writable, usize, 0, M, impl Layout>,
    ) -> Result<()> {
        let count = cell(count);
        // SAFETY: the sink is called once.
        exec.launch_reduce(self.reduction()?, kernel!(|total| unsafe { count.write([], total) }))
    }

    fn reduction(
        self,
    ) -> Result<Reduction<'a, M, impl Operator<Value = usize>, impl Kernel<(usize,), Output = usize>>>
    {
        let Self { items, predicate, workspace } = self;
        Ok(Reduction {
            label: "count",
            len: items.checked_len()?,
            operator: Reducer::<usize>::operator(&Sum),
            // SAFETY: a reduction asks for indices in range, and the items are borrowed.
            item: kernel!(|index: usize| usize::from(predicate.call(unsafe { items.get(index) }))),
            workspace: workspace.map(Workspace::arena),
        })
    }
}
