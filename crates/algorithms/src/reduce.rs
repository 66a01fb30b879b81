//! Reduction of a sequence.

use granum::language::run_on_host;
use granum::reducer::Partial;
use granum::space::Reduction;
use granum::view::storage::Writable;
use granum::view::{Layout, ViewBase};
use granum::{ExecutionSpace, Kernel, MemorySpace, Operator, Reducer, Result, Workspace, kernel};

use crate::access::{IntoSource, Source};

/// Reduces `items`, and waits for the result. [`Reduce`] has the options.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let x = View::from_slice(&exec, "x", &[4, 1, 1, 9])?;
/// assert_eq!(reduce(&exec, &x, Sum)?, 15);
/// assert_eq!(reduce(&exec, &x, ArgMin)?, Some((1, 1)));
/// # Ok::<(), granum::Error>(())
/// ```
///
/// # Errors
///
/// As for [`Reduce::run`].
pub fn reduce<E: ExecutionSpace, S: IntoSource<E::Memory>, R: Reducer<S::Item>>(
    exec: &E,
    items: S,
    reducer: R,
) -> Result<R::Output> {
    Reduce::new(items, reducer).run(exec)
}

/// A reduction with options.
///
/// Its result repeats bit for bit on one device. To accumulate in a wider type, reduce a
/// [`computed`](crate::computed) source that converts each item.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let bytes = View::from_slice(&exec, "bytes", &[200_u8, 100])?;
/// let mut total = View::zeros(&exec, "total", [])?;
/// Reduce::new(computed(2, kernel!(|i| u32::from(bytes[i]))), Sum).initial(1).run_into(&exec, &mut total)?;
/// assert_eq!(total.value()?, 301);
/// # Ok::<(), granum::Error>(())
/// ```
#[must_use]
pub struct Reduce<'a, M: MemorySpace, S: Source, R: Reducer<S::Item>> {
    items: S,
    reducer: R,
    initial: Option<Partial<R, S::Item>>,
    workspace: Option<&'a mut Workspace<M>>,
}

impl<'a, M: MemorySpace, S: Source, R: Reducer<S::Item>> Reduce<'a, M, S, R> {
    /// The reduction of `items` by `reducer`.
    pub fn new(items: impl IntoSource<M, Source = S>, reducer: R) -> Self {
        Self { items: items.into_source(), reducer, initial: None, workspace: None }
    }

    /// Starts from `initial`, which is combined once, before all items.
    pub fn initial(self, initial: S::Item) -> Self
    where
        R: Reducer<S::Item, Value = S::Item>,
    {
        Self { initial: Some(self.reducer.lift(0, initial)), ..self }
    }

    /// Uses `workspace` instead of the space's pool.
    pub fn workspace(self, workspace: &'a mut Workspace<M>) -> Self {
        Self { workspace: Some(workspace), ..self }
    }

    /// The size of the workspace that it needs.
    pub fn workspace_bytes(&self, exec: &impl ExecutionSpace<Memory = M>) -> usize {
        exec.reduce_workspace::<Partial<R, S::Item>>(self.items.len())
    }

    fn reduction(
        self,
    ) -> Reduction<'a, M, R::Operator, impl Kernel<(usize,), Output = Partial<R, S::Item>>> {
        let Self { items, reducer, workspace, .. } = self;
        // SAFETY: a reduction asks for indices in range, and the items are borrowed.
        let item = kernel!(|index: usize| reducer.lift(index, unsafe { items.get(index) }));
        Reduction {
            label: "reduce",
            len: items.len(),
            operator: reducer.operator(),
            item,
            workspace: workspace.map(Workspace::arena),
        }
    }

    /// Runs it, and waits for the result.
    ///
    /// # Errors
    ///
    /// The workspace is too small, memory runs out, or a launch has faulted.
    pub fn run(self, exec: &impl ExecutionSpace<Memory = M>) -> Result<R::Output> {
        self.items.checked_len()?;
        let reducer = self.reducer;
        if self.initial.is_none() {
            let total = exec.reduce_to_host(self.reduction())?;
            return run_on_host("reduce", || reducer.finish(total)).map(R::output);
        }
        // The operator may read device memory, so the device combines the initial value too.
        let mut result = granum::View::zeros(exec, "reduce", [])?;
        self.run_into(exec, &mut result)?;
        result.value().map(R::output)
    }

    /// Runs it without waiting, and leaves the result in a view of rank 0.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    pub fn run_into(
        self,
        exec: &impl ExecutionSpace<Memory = M>,
        result: &mut ViewBase<impl Writable, R::Value, 0, M, impl Layout>,
    ) -> Result<()> {
        let result = result.raw();
        // SAFETY: the sink is called once.
        self.run_with(exec, kernel!(|value| unsafe { result.write([], value) }))
    }

    /// Runs it without waiting, and calls `sink` with the result, once.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    pub fn run_with(
        self,
        exec: &impl ExecutionSpace<Memory = M>,
        sink: impl Kernel<(R::Value,), Output = ()>,
    ) -> Result<()> {
        self.items.checked_len()?;
        let (reducer, initial) = (self.reducer, self.initial);
        exec.launch_reduce(
            self.reduction(),
            kernel!(|total| {
                let total =
                    initial.map_or(total, |initial| reducer.operator().combine(initial, total));
                sink.call(reducer.finish(total));
            }),
        )
    }
}
