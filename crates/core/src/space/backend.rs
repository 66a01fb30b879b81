//! What an execution space implements.

use std::alloc::Layout;
use std::sync::Arc;
use std::time::Duration;

use super::{Graph, Prefix, TeamShape};
use crate::language::{Entry, Environment};
use crate::lower::Grid;
use crate::memory::{Allocation, Arena, MemorySpace, Region};
use crate::{Kernel, Operator, Plain, Properties, Result, Team, Workers};

/// The primitives of an execution space, on which [`ExecutionSpace`](super::ExecutionSpace) and all
/// algorithms are built. A value is a handle to one *instance*: an ordered stream of work.
///
/// Each launch [`pack`](crate::DeviceType::pack)s its kernels to learn their views. It refuses a
/// view that it cannot reach with [`WrongDevice`](crate::Error::WrongDevice), a kernel that does
/// not [`lower`](crate::lower::lower) with [`InvalidKernel`](crate::Error::InvalidKernel), and
/// holds each allocation ([`Allocation::hold`]) while native code or a submission uses it. A
/// [`Fault`](crate::Error::Fault) is reported by the launch itself or, at the latest, by the next
/// call that waits; launches in between do nothing. Any count may be zero.
///
/// # Safety
///
/// Kernels are called exactly as each method says, and so are the jobs and tasks of the
/// [`HostLauncher`] that [`dispatch`](Self::dispatch) hands out. Work on one instance runs in order;
/// work on different instances that conflicts on an allocation runs in the order of the calls; memory
/// is freed only after the work that uses it. No call returns while anything can still touch host
/// memory that it was given.
#[allow(clippy::missing_errors_doc, reason = "stated once above")]
pub unsafe trait Backend: Clone + Send + Sync + 'static {
    /// Where its views live.
    type Memory: MemorySpace;

    /// Its device's identity and limits.
    fn properties(&self) -> &Properties;

    /// Another instance on the same device, whose work may overlap with this one's.
    fn instance(&self) -> Result<Self>;

    /// This instance, but its CPU threads claim at most `items` indices, rows or teams at a time:
    /// OpenMP's `schedule(dynamic, items)`. Zero restores the default. A GPU needs no such help.
    ///
    /// Idle threads always take work from busy ones, by default in up to 32 pieces a thread, so
    /// this is for a launch in which a few neighbouring items hold most of the work. It changes no
    /// result, so a long reduction or scan is still claimed in whole groups of its fixed tree.
    #[must_use]
    fn with_chunk(&self, items: usize) -> Self {
        _ = items;
        self.clone()
    }

    /// The instance that made `allocation` or, if that means nothing here, one that can use it.
    /// `None` stands for borrowed host memory.
    fn owner(allocation: Option<&Allocation>) -> Result<Self>;

    /// Waits for all work on this instance, and reports its fault. Needed only for timing.
    fn fence(&self) -> Result<()>;

    /// Runs `work`, waits for it, and returns the time that it took: by the device's clock on a
    /// GPU, so that the host's share is left out as far as it overlaps.
    fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration>;

    /// Allocates memory, aligned to at least 64 bytes. If `zeroed`, it reads as zeros from now on,
    /// even after a fault or during capture; a graph also clears it at this point of each replay.
    fn allocate(&self, label: &str, layout: Layout, zeroed: bool) -> Result<Arc<Allocation>>;

    /// Allocates uninitialised memory for a [`Workspace`](crate::Workspace). No view owns it, so
    /// none resizes it, and a space may hand the same allocation out again once it is idle.
    fn allocate_workspace(&self, label: &str, layout: Layout) -> Result<Arc<Allocation>> {
        self.allocate(label, layout, false)
    }

    /// Allocates uninitialised memory of this space that host code can address too, and gives that
    /// address. On a GPU it is pinned host memory. No pending work uses it yet.
    fn allocate_pinned(&self, label: &str, layout: Layout) -> Result<(Arc<Allocation>, usize)> {
        if !Self::Memory::HOST {
            return Err(crate::Error::invalid(label, "this space has no pinned host memory"));
        }
        let allocation = self.allocate(label, layout, false)?;
        let address = allocation.memory().address() as usize;
        Ok((allocation, address))
    }

    /// Copies bytes. Each region is in this space's memory or in the host's.
    ///
    /// # Safety
    ///
    /// Both hold `bytes` bytes, do not overlap, and are borrowed as the copy uses them.
    unsafe fn copy(&self, destination: Region<'_>, source: Region<'_>, bytes: usize) -> Result<()>;

    /// Sets bytes of this space's memory to zero.
    ///
    /// # Safety
    ///
    /// The region holds `bytes` bytes and is borrowed exclusively.
    unsafe fn zero(&self, destination: Region<'_>, bytes: usize) -> Result<()>;

    /// Calls `kernel` once for each index in `0..len`.
    fn launch_range(
        &self,
        label: &'static str,
        len: usize,
        kernel: impl Kernel<(usize,), Output = ()>,
    ) -> Result<()>;

    /// Calls `kernel` once for each of `teams` teams. The size is at least 1.
    fn launch_teams(
        &self,
        label: &'static str,
        teams: usize,
        shape: TeamShape,
        kernel: impl Kernel<(Team,), Output = ()>,
    ) -> Result<()>;

    /// Compiles side by side those of the `launches` that it has yet to compile, which would
    /// otherwise each wait in turn. It launches nothing, and leaves errors for them to report.
    ///
    /// ```
    /// # use granum::prelude::*;
    /// # let exec = Rayon::new();
    /// let (teams, first, second) = (Teams::new(8, 64), kernel!(|_| {}), kernel!(|_| {}));
    /// exec.prepare([teams.clone().upcoming(&exec, first)?, teams.clone().upcoming(&exec, second)?]);
    /// exec.parallel_for(teams.clone(), first)?;
    /// exec.parallel_for(teams, second)?;
    /// # Ok::<(), granum::Error>(())
    /// ```
    fn prepare(&self, launches: impl IntoIterator<Item = Upcoming>) {
        _ = launches;
    }

    /// The workspace that a reduction of `len` values of type `V` needs.
    fn reduce_workspace<V: Plain>(&self, len: usize) -> usize;

    /// Combines the reduction's items, and calls `sink` once with the result.
    fn launch_reduce<O: Operator>(
        &self,
        reduction: Reduction<'_, Self::Memory, O, impl Kernel<(usize,), Output = O::Value>>,
        sink: impl Kernel<(O::Value,), Output = ()>,
    ) -> Result<()>;

    /// Combines the reduction's items, and waits for the result.
    fn reduce_to_host<O: Operator>(
        &self,
        reduction: Reduction<'_, Self::Memory, O, impl Kernel<(usize,), Output = O::Value>>,
    ) -> Result<O::Value>;

    /// The workspace that a scan of `len` values of type `V` needs.
    fn scan_workspace<V: Plain>(&self, len: usize) -> usize;

    /// Calls `sink` once for each index, with the combination of `initial`, if any, and the items
    /// before it and up to it.
    ///
    /// The item at an index may be computed more than once, even after `sink` has had that index.
    /// If `in_place`, `sink` may overwrite what that item reads, so it is not computed afterwards.
    fn launch_scan<O: Operator>(
        &self,
        scan: Reduction<'_, Self::Memory, O, impl Kernel<(usize,), Output = O::Value>>,
        initial: Option<O::Value>,
        in_place: bool,
        sink: impl Kernel<(usize, Prefix<O::Value>), Output = ()>,
    ) -> Result<()>;

    /// Records the work that `record` gives to the instance that it is handed, without running it.
    ///
    /// The graph keeps the allocations that the work uses. Borrowed host memory, a Rust reference in
    /// a kernel and anything that waits are [`NotCapturable`](crate::Error::NotCapturable). Replays
    /// run in order with the work of `self`.
    ///
    /// ```
    /// # use granum::prelude::*;
    /// # fn run(exec: &impl ExecutionSpace) -> granum::Result<()> {
    /// let mut x = View::<usize, 1, _>::zeros(exec, "x", [4])?;
    /// let graph = exec.capture(|exec| exec.parallel_for(&mut x, kernel!(|i, x| *x += i)))?;
    /// graph.replay()?;
    /// graph.replay()?;
    /// assert_eq!(x.to_vec()?, [0, 2, 4, 6]);
    /// # Ok(()) }
    /// # run(&Rayon::new()).unwrap();
    /// ```
    fn capture(&self, record: impl FnOnce(&Self) -> Result<()>) -> Result<Graph>;

    /// Whether this instance records work instead of running it.
    fn is_capturing(&self) -> bool;

    /// Runs the strategy that suits this space, [`steady`](crate::memory::steady). The other is not
    /// even compiled.
    fn dispatch<S: Strategy<Self>>(&self, strategy: S) -> S::Output;
}

/// What [`Backend::prepare`] needs to know of a launch: see [`Teams::upcoming`](super::Teams::upcoming).
#[derive(Clone, Copy, Debug)]
pub struct Upcoming {
    /// Its label.
    pub label: &'static str,
    /// The kernel that the backend will be given.
    pub entry: Entry,
    /// How it will be launched.
    pub grid: Grid,
}

/// The items of a reduction or a scan, and how they combine.
///
/// The result repeats bit for bit on one device, whatever the number of threads. Items are combined
/// in order unless the operator is commutative, and in a tree deep enough for pairwise accuracy.
pub struct Reduction<'a, M: MemorySpace, O, K> {
    /// Its name in errors.
    pub label: &'static str,
    /// The number of items.
    pub len: usize,
    /// How they combine.
    pub operator: O,
    /// Gives the item at each index in `0..len`. A reduction calls it once for each.
    pub item: K,
    /// The caller's workspace, if the pool's is not to be used.
    pub workspace: Option<Arena<'a, M>>,
}

/// An algorithm with one form for GPUs and one for CPUs.
pub trait Strategy<E> {
    /// What it returns.
    type Output;

    /// The form made of team launches.
    fn on_teams(self, exec: &E) -> Self::Output;

    /// The form made of native code. The space's memory is the host's.
    fn on_host(self, exec: &E, host: &impl HostLauncher) -> Self::Output;
}

/// Runs native code in a CPU space, as a launch: in order, capturable, and with faults as errors.
pub trait HostLauncher {
    /// The [`Workers::count`] that jobs will see.
    fn worker_count(&self) -> usize;

    /// Calls `job` with `arguments`, which hold the views and kernels that it uses. Kernels that
    /// fault in its tasks end the job.
    ///
    /// The views are held already, and come [detached](crate::DeviceType::detach).
    ///
    /// # Errors
    ///
    /// As for any launch.
    ///
    /// # Safety
    ///
    /// The job accesses no other views, and keeps no reference into these once it returns.
    unsafe fn launch_job<A: Environment>(
        &self,
        label: &'static str,
        arguments: A,
        job: fn(A, &dyn Workers),
    ) -> Result<()>;
}
