//! Prefix sums, for any operator.

use granum::reducer::Partial;
use granum::space::Reduction;
use granum::{ExecutionSpace, MemorySpace, Prefix, Reducer, Result, Workspace, kernel};

use crate::access::{IntoSink, IntoSource, Sink, Source};

/// A CPU writes this many bytes of results around its caches, which would not hold them.
const STREAMED_BYTES: usize = 64 << 20;

/// Sets each output to the reduction of the items up to and including its own.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let x = View::from_slice(&exec, "x", &[3, 1, 4])?;
/// let mut y = View::zeros(&exec, "y", [3])?;
/// inclusive_scan(&exec, &x, &mut y, Sum)?;
/// assert_eq!(y.to_vec()?, [3, 4, 8]);
/// # Ok::<(), granum::Error>(())
/// ```
///
/// # Errors
///
/// As for [`Scan::run`].
pub fn inclusive_scan<E: ExecutionSpace, S: IntoSource<E::Memory>, R: Reducer<S::Item>>(
    exec: &E,
    items: S,
    output: impl IntoSink<E::Memory, Item = R::Value>,
    reducer: R,
) -> Result<()> {
    Scan::new(items, output, reducer).run(exec)
}

/// Sets each output to the reduction of the items before its own.
///
/// # Errors
///
/// As for [`Scan::run`].
pub fn exclusive_scan<E: ExecutionSpace, S: IntoSource<E::Memory>, R: Reducer<S::Item>>(
    exec: &E,
    items: S,
    output: impl IntoSink<E::Memory, Item = R::Value>,
    reducer: R,
) -> Result<()> {
    Scan::new(items, output, reducer).exclusive().run(exec)
}

/// A scan with options, inclusive unless told otherwise. Its results repeat bit for bit on one device.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let mut x = View::from_slice(&exec, "x", &[3, 1, 4])?;
/// Scan::in_place(&mut x, Sum).exclusive().initial(10).run(&exec)?;
/// assert_eq!(x.to_vec()?, [10, 13, 14]);
/// # Ok::<(), granum::Error>(())
/// ```
#[must_use]
pub struct Scan<
    'a,
    M: MemorySpace,
    S: Source,
    D,
    R: Reducer<S::Item>,
    const EXCLUSIVE: bool = false,
> {
    items: S,
    output: D,
    in_place: bool,
    reducer: R,
    initial: Option<Partial<R, S::Item>>,
    workspace: Option<&'a mut Workspace<M>>,
}

impl<M: MemorySpace, S: Source + Sink, R: Reducer<S::Item, Value = S::Item>> Scan<'_, M, S, S, R> {
    /// The scan that replaces `items`.
    pub fn in_place(items: impl IntoSink<M, Sink = S>, reducer: R) -> Self {
        let items = items.into_sink();
        Self { items, output: items, in_place: true, reducer, initial: None, workspace: None }
    }
}

impl<'a, M: MemorySpace, S: Source, D: Sink<Item = R::Value>, R: Reducer<S::Item>>
    Scan<'a, M, S, D, R>
{
    /// The scan of `items` into `output`.
    pub fn new(
        items: impl IntoSource<M, Source = S>,
        output: impl IntoSink<M, Sink = D>,
        reducer: R,
    ) -> Self {
        let (items, output) = (items.into_source(), output.into_sink());
        Self { items, output, in_place: false, reducer, initial: None, workspace: None }
    }

    /// Leaves each output's own item out of it.
    pub fn exclusive(self) -> Scan<'a, M, S, D, R, true> {
        let Self { items, output, in_place, reducer, initial, workspace } = self;
        Scan { items, output, in_place, reducer, initial, workspace }
    }
}

impl<
    'a,
    M: MemorySpace,
    S: Source,
    D: Sink<Item = R::Value>,
    R: Reducer<S::Item>,
    const EXCLUSIVE: bool,
> Scan<'a, M, S, D, R, EXCLUSIVE>
{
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
        exec.scan_workspace::<Partial<R, S::Item>>(self.items.len())
    }

    /// Runs it, without waiting.
    ///
    /// # Errors
    ///
    /// The lengths differ, the workspace is too small, memory runs out, or a launch has faulted.
    pub fn run(self, exec: &impl ExecutionSpace<Memory = M>) -> Result<()> {
        let Self { items, output, in_place, reducer, initial, workspace } = self;
        output.expect_len(items.checked_len()?)?;
        // SAFETY: a scan asks for indices in range, and not for one that it has overwritten.
        let item = kernel!(|index: usize| reducer.lift(index, unsafe { items.get(index) }));
        let workspace = workspace.map(Workspace::arena);
        let scan = Reduction {
            label: "scan",
            len: items.len(),
            operator: reducer.operator(),
            item,
            workspace,
        };
        let streams =
            !in_place && items.len().saturating_mul(size_of::<R::Value>()) >= STREAMED_BYTES;
        let write = kernel!(|index: usize, prefix: Prefix<Partial<R, S::Item>>| {
            let partial = if EXCLUSIVE { prefix.exclusive } else { prefix.inclusive };
            // SAFETY: each index is in range and comes once.
            unsafe {
                match output.contiguous() {
                    Some(first) if M::HOST && streams => {
                        first.offset(index).write_streaming(reducer.finish(partial));
                    }
                    _ => output.set(index, reducer.finish(partial)),
                }
            }
        });
        exec.launch_scan(scan, initial, in_place, write)
    }
}
