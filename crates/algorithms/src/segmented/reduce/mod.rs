//! Reduction of each segment.

mod host;
mod ranges;
mod runs;
mod teams;

use granum::memory::Arena;
use granum::reducer::Partial;
use granum::space::{HostLauncher, Strategy};
use granum::{
    DeviceKind, DeviceType, ExecutionSpace, Integer, MemorySpace, Operator, Reducer, Result,
    Workspace, device,
};

use super::{IntoSegments, Segments};
use crate::access::{IntoSink, IntoSource, Sink, Source};

pub(crate) use runs::Runs;

const LABEL: &str = "segmented reduce";

/// Sets each output to the reduction of its segment of `items`. [`SegmentedReduce`] has the options.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let x = View::from_slice(&exec, "x", &[3, 1, 4, 1, 5])?;
/// let offsets = View::from_slice(&exec, "offsets", &[0_u32, 2, 2, 5])?;
/// let mut sums = View::zeros(&exec, "sums", [3])?;
/// segmented_reduce(&exec, &x, &offsets, &mut sums, Sum)?;
/// assert_eq!(sums.to_vec()?, [4, 0, 10]);
/// # Ok::<(), granum::Error>(())
/// ```
///
/// # Errors
///
/// As for [`SegmentedReduce::run`].
pub fn segmented_reduce<'a, E: ExecutionSpace, S: IntoSource<E::Memory>, R: Reducer<S::Item>>(
    exec: &E,
    items: S,
    segments: impl IntoSegments<'a, E::Memory>,
    output: impl IntoSink<E::Memory, Item = R::Value>,
    reducer: R,
) -> Result<()> {
    SegmentedReduce::new(items, segments, output, reducer).run(exec)
}

/// A segmented reduction with options.
///
/// How a segment's items are combined depends on its length alone, so its result repeats bit for
/// bit on one device, wherever it lies and whatever the other segments are. An empty one gives the
/// reducer's identity. [`ArgMin`](granum::ArgMin) and its like give indices into the whole sequence.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let x = View::from_slice(&exec, "x", &[3, 1, 4, 1, 5])?;
/// let offsets = View::from_slice(&exec, "offsets", &[0_u64, 2, 2, 5])?;
/// let mut peaks = View::zeros(&exec, "peaks", [3])?;
/// SegmentedReduce::new(&x, &offsets, &mut peaks, Max).initial(2).run(&exec)?;
/// assert_eq!(peaks.to_vec()?, [3, 2, 5]);
/// # Ok::<(), granum::Error>(())
/// ```
#[must_use]
pub struct SegmentedReduce<'a, M: MemorySpace, O: Integer, S: Source, D, R: Reducer<S::Item>> {
    segments: Segments<'a, O, M>,
    reduction: Reduction<S, D, R, Partial<R, S::Item>>,
    workspace: Option<&'a mut Workspace<M>>,
}

/// What is reduced, how, and where to.
#[derive(Clone, Copy, DeviceType)]
struct Reduction<S, D, R, P> {
    items: S,
    output: D,
    reducer: R,
    initial: Option<P>,
}

#[device]
impl<S: Source, D: Sink<Item = R::Value>, R: Reducer<S::Item>>
    Reduction<S, D, R, Partial<R, S::Item>>
{
    /// # Safety
    ///
    /// `index` is in range.
    unsafe fn item(&self, index: usize) -> Partial<R, S::Item> {
        // SAFETY: the caller vouches for the index, and the items are borrowed.
        self.reducer.lift(index, unsafe { self.items.get(index) })
    }

    /// # Safety
    ///
    /// There is such a segment, and it is finished once.
    unsafe fn finish(&self, segment: usize, total: Partial<R, S::Item>) {
        let operator = self.reducer.operator();
        let total = self.initial.map_or(total, |initial| operator.combine(initial, total));
        // SAFETY: there is an output for each segment.
        unsafe { self.output.set(segment, self.reducer.finish(total)) }
    }
}

impl<'a, M: MemorySpace, O: Integer, S: Source, D: Sink<Item = R::Value>, R: Reducer<S::Item>>
    SegmentedReduce<'a, M, O, S, D, R>
{
    /// The reduction of each segment of `items` into its element of `output`.
    pub fn new(
        items: impl IntoSource<M, Source = S>,
        segments: impl IntoSegments<'a, M, Offset = O>,
        output: impl IntoSink<M, Sink = D>,
        reducer: R,
    ) -> Self {
        let (items, output) = (items.into_source(), output.into_sink());
        let reduction = Reduction { items, output, reducer, initial: None };
        Self { segments: segments.into_segments(), reduction, workspace: None }
    }

    /// Starts each segment from `initial`, which is combined once, before its items.
    pub fn initial(mut self, initial: S::Item) -> Self
    where
        R: Reducer<S::Item, Value = S::Item>,
    {
        self.reduction.initial = Some(self.reduction.reducer.lift(0, initial));
        self
    }

    /// Uses `workspace` instead of the space's pool.
    pub fn workspace(self, workspace: &'a mut Workspace<M>) -> Self {
        Self { workspace: Some(workspace), ..self }
    }

    /// The size of the workspace that it needs.
    pub fn workspace_bytes(&self, exec: &impl ExecutionSpace<Memory = M>) -> usize {
        let len = self.reduction.items.len();
        match exec.properties().kind {
            DeviceKind::Cpu => super::audit::audit_bytes::<M>(len),
            _ => teams::workspace_bytes::<M, Partial<R, S::Item>>(len, len),
        }
    }

    /// Runs it, without waiting.
    ///
    /// # Errors
    ///
    /// There is not one output for each segment, the [`Segments`] are bad, the workspace is too
    /// small, memory runs out, or a launch has faulted.
    pub fn run(self, exec: &impl ExecutionSpace<Memory = M>) -> Result<()> {
        self.reduction.output.expect_len(self.segments.count())?;
        self.reduction.items.checked_len()?;
        let bytes = self.workspace_bytes(exec);
        let Self { segments, reduction, workspace } = self;
        Arena::with(exec, workspace.map(Workspace::arena), bytes, |arena| {
            exec.dispatch(Call { segments, reduction, arena })
        })
    }
}

/// A reduction with an output for each segment, and its workspace.
struct Call<'a, M: MemorySpace, O: Integer, S: Source, D, R: Reducer<S::Item>> {
    segments: Segments<'a, O, M>,
    reduction: Reduction<S, D, R, Partial<R, S::Item>>,
    arena: Arena<'a, M>,
}

impl<E: ExecutionSpace, O: Integer, S: Source, D: Sink<Item = R::Value>, R: Reducer<S::Item>>
    Strategy<E> for Call<'_, E::Memory, O, S, D, R>
{
    type Output = Result<()>;

    fn on_teams(self, exec: &E) -> Result<()> {
        teams::run(exec, self)
    }

    fn on_host(self, exec: &E, launcher: &impl HostLauncher) -> Result<()> {
        host::run(exec, launcher, self)
    }
}
