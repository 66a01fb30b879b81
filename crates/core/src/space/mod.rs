//! Execution spaces, and the launches that they offer.

mod backend;
mod graph;
mod md_range;
pub(crate) mod nest;
mod pieces;
mod policy;
mod recorder;
pub(crate) mod shape;
mod split;
mod teams;
mod work;

pub use backend::{Backend, HostLauncher, Reduction, Strategy, Upcoming};
pub use graph::{Graph, Replay};
pub use md_range::MdRange;
pub use pieces::{Chunks, Columns, Rows, Tiles};
pub use policy::Policy;
pub use recorder::Recorder;
pub use shape::{Auto, Lanes, TeamShape};
pub(crate) use split::Elements;
pub use split::{Parts, Split};
pub use teams::Teams;
pub use work::{Append, Plan, Work};

use crate::language::run_on_host;
use crate::view::storage::{Storage, Writable};
use crate::view::{Layout, ViewBase};
use crate::{DeviceType, Kernel, Reducer, Result, kernel};

/// What a scan knows at one index.
#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
pub struct Prefix<T> {
    /// The combination of the items before it.
    pub exclusive: T,
    /// The combination of the items up to and including it.
    pub inclusive: T,
}

/// Where kernels run: the only bound that generic code needs.
///
/// Launches are asynchronous, and ordered within one instance. Whatever reads their results waits
/// for them, and reports a fault of theirs as [`Error::Fault`](crate::Error::Fault).
///
/// The first argument of a launch, its [`Policy`], decides what the kernel is called with:
///
/// | policy | kernel |
/// |---|---|
/// | `a..b` | `\|i\|` |
/// | `&mut view` | `\|i, element\|`, or `\|[i, j], element\|` at rank 2 |
/// | `MdRange::new([a..b, c..d])` | `\|[i, j]\|` |
/// | `MdRange::new([a..b, c..d]).over(&mut view)` | `\|[i, j], element\|` |
/// | `view.rows_mut()`, `view.chunks_mut(n)` | `\|i, part\|` |
/// | `(&mut a, b.rows_mut())` | `\|i, (element, row)\|` |
/// | `Teams::new(count, size)` | `\|team\|` |
/// | `Teams::over(view.rows_mut(), size)` | `\|team, row\|` |
pub trait ExecutionSpace: Backend {
    /// Calls `kernel` for each index or team of `policy`, in parallel.
    ///
    /// ```
    /// # use granum::prelude::*;
    /// # let exec = Rayon::new();
    /// let (a, x) = (2.0, View::from_slice(&exec, "x", &[1.0, 2.0])?);
    /// let mut y = View::from_slice(&exec, "y", &[10.0, 20.0])?;
    /// exec.parallel_for(&mut y, kernel!(|i, y| *y += a * x[i]))?;
    /// assert_eq!(y.to_vec()?, [12.0, 24.0]);
    /// # Ok::<(), granum::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Views of different shapes or on another device, a kernel that is not portable or that the
    /// device cannot run, or a fault.
    fn parallel_for<P: Policy>(
        &self,
        policy: P,
        kernel: impl Kernel<P::Args, Output = ()>,
    ) -> Result<()> {
        policy.launch(self, kernel.label(), kernel)
    }

    /// Reduces what `kernel` returns for each index or team, and waits for the result.
    ///
    /// The result repeats bit for bit from run to run, and at any number of CPU threads.
    ///
    /// ```
    /// # use granum::prelude::*;
    /// # let exec = Rayon::new();
    /// let x = View::from_slice(&exec, "x", &[3.0, -1.0, 2.0])?;
    /// let (sum, least) = exec.parallel_reduce(0..3, (Sum, ArgMin), kernel!(|i| (x[i], x[i])))?;
    /// assert_eq!((sum, least), (4.0, Some((1, -1.0))));
    /// # Ok::<(), granum::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`parallel_for`](Self::parallel_for).
    fn parallel_reduce<P: Policy, T, R: Reducer<T>>(
        &self,
        policy: P,
        reducer: R,
        kernel: impl Kernel<P::Args, Output = T>,
    ) -> Result<R::Output> {
        let partial = policy.reduce(self, reducer, kernel, policy::ToHost)?;
        run_on_host(kernel.label(), || reducer.finish(partial)).map(R::output)
    }

    /// [`parallel_reduce`](Self::parallel_reduce) that leaves the result in a view of rank 0, and
    /// does not wait.
    ///
    /// # Errors
    ///
    /// As for [`parallel_for`](Self::parallel_for).
    fn parallel_reduce_into<P: Policy, T, R: Reducer<T>>(
        &self,
        policy: P,
        reducer: R,
        kernel: impl Kernel<P::Args, Output = T>,
        result: &mut ViewBase<impl Writable, R::Value, 0, Self::Memory, impl Layout>,
    ) -> Result<()> {
        let result = result.raw();
        // SAFETY: a sink is called once.
        let sink = kernel!(|partial| unsafe { result.write([], reducer.finish(partial)) });
        policy.reduce(self, reducer, kernel, policy::ToSink::new(sink))
    }

    /// Scans the items that `item` gives for each index of `work`, and calls `write` with what
    /// [`parallel_for`](Self::parallel_for) would pass and the [`Prefix`] there.
    ///
    /// `item` may be called more than once for an index. Results repeat as a reduction's do.
    ///
    /// ```
    /// # use granum::prelude::*;
    /// # let exec = Rayon::new();
    /// let counts = View::from_slice(&exec, "counts", &[2, 0, 3, 1])?;
    /// let mut starts = View::zeros(&exec, "starts", [4])?;
    /// let write = kernel!(|_: usize, start: &mut i32, sum: granum::Prefix<i32>| *start = sum.exclusive);
    /// exec.parallel_scan(&mut starts, Sum, kernel!(|i| counts[i]), write)?;
    /// assert_eq!(starts.to_vec()?, [0, 2, 2, 5]);
    /// # Ok::<(), granum::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`parallel_for`](Self::parallel_for).
    fn parallel_scan<W: Work<Args: Append<Prefix<R::Value>>>, T, R: Reducer<T>>(
        &self,
        work: W,
        reducer: R,
        item: impl Kernel<(usize,), Output = T>,
        write: impl Kernel<<W::Args as Append<Prefix<R::Value>>>::Output, Output = ()>,
    ) -> Result<()> {
        let (plan, label) = (work.plan()?, item.label());
        let item = kernel!(|position: usize| {
            let index = plan.ordinal(position);
            reducer.lift(index, item.call(index))
        });
        let scan = Reduction {
            label,
            len: plan.count(),
            operator: reducer.operator(),
            item,
            workspace: None,
        };
        self.launch_scan(
            scan,
            None,
            false,
            kernel!(|position, partial| {
                let (exclusive, inclusive) =
                    (reducer.finish(partial.exclusive), reducer.finish(partial.inclusive));
                // SAFETY: the sink is called once for each position.
                write.run(
                    unsafe { plan.arguments(position) }.append(Prefix { exclusive, inclusive }),
                );
            }),
        )
    }

    /// The instance that `view` was made on: the view's own space.
    ///
    /// # Errors
    ///
    /// [`Error::WrongDevice`](crate::Error::WrongDevice) if this backend cannot use the view.
    fn of<const R: usize>(
        view: &ViewBase<impl Storage, impl crate::Plain, R, Self::Memory, impl Layout>,
    ) -> Result<Self> {
        Self::owner(view.allocation())
    }
}

impl<E: Backend> ExecutionSpace for E {}
