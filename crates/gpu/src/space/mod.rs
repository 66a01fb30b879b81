//! The execution space of every GPU backend: a thin generic layer over the runtime.

mod any;
mod arguments;
mod interop;
mod launch;

use std::alloc::Layout;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use granum_core::lower::Grid;
use granum_core::memory::{Access, Allocation, Pointer, Region, steady};
use granum_core::space::{Backend, Graph, Reduction, Strategy, Upcoming};
use granum_core::view::CopyFrom;
use granum_core::{
    Error, Kernel, MemorySpace, Operator, Plain, Prefix, Properties, Result, Team, TeamShape,
};

pub use any::{AnyDriver, AnyGpu, Family};

use self::arguments::Arguments;
use crate::driver::Driver;
use crate::runtime::{Block, Context, Instance};
use crate::strategy::{reduce, scan, tuning};

/// An instance of an execution space on one GPU of driver `D`: a stream of work.
///
/// Clones share the stream, and any thread may use them. [`Backend::instance`] makes another
/// stream, whose work may overlap with this one's.
#[derive(Clone)]
pub struct Gpu<D> {
    instance: Instance,
    driver: PhantomData<D>,
}

/// The memory of a GPU of driver `D`. Host code cannot index it.
#[derive(Clone, Copy, Debug)]
pub struct DeviceMemory<D>(PhantomData<D>);

// SAFETY: it does not claim to be host memory.
unsafe impl<D: Family> MemorySpace for DeviceMemory<D> {
    const NAME: &'static str = match D::DRIVER {
        Some(name) => name,
        None => "GPU",
    };
    const HOST: bool = false;

    fn copy_on_owner<S>(
        allocation: &Allocation,
        destination: &mut impl CopyFrom<S>,
        source: &S,
    ) -> Result<()> {
        destination.copy_from(&Gpu::<D>::owner(Some(allocation))?, source)
    }
}

impl<D: Driver> Gpu<D> {
    /// A new instance on the device that has this position in [`devices`](Self::devices).
    ///
    /// # Errors
    ///
    /// [`Error::Unavailable`], with the cause and what to install.
    pub fn new(ordinal: usize) -> Result<Self> {
        Instance::new(Context::open::<D>(ordinal)?).map(Self::on)
    }

    /// The driver's devices; at least one.
    ///
    /// # Errors
    ///
    /// [`Error::Unavailable`], with the cause and what to install.
    pub fn devices() -> Result<Vec<Properties>> {
        D::devices()
    }
}

impl<D: Family> Gpu<D> {
    /// Gives the memory of dropped views, which the device's pool keeps for reuse, back to the
    /// driver: for another library or process to have.
    pub fn trim(&self) {
        self.instance.context().trim();
    }

    fn on(instance: Instance) -> Self {
        Self { instance, driver: PhantomData }
    }

    fn counter(&self) -> Pointer<u32> {
        Pointer::from_address(self.instance.counter())
    }
}

impl<D: Family> fmt::Debug for Gpu<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Properties { backend, ordinal, name, .. } = self.properties();
        write!(f, "{backend}:{ordinal} ({name})")
    }
}

/// The size of `layout`, if the pools' alignment suits it.
fn aligned_size(label: &str, layout: Layout) -> Result<usize> {
    if layout.align() > Instance::ALIGNMENT {
        let reason = format_args!("a GPU aligns to at most {} bytes", Instance::ALIGNMENT);
        return Err(Error::invalid(label, reason));
    }
    Ok(layout.size())
}

// SAFETY: the runtime orders work, tracks hazards and stages all host memory.
unsafe impl<D: Family> Backend for Gpu<D> {
    type Memory = DeviceMemory<D>;

    fn properties(&self) -> &Properties {
        self.instance.context().properties()
    }

    fn instance(&self) -> Result<Self> {
        self.instance.refuse_capture("instance", "a graph is the work of one instance")?;
        Instance::new(self.instance.context()).map(Self::on)
    }

    fn owner(allocation: Option<&Allocation>) -> Result<Self> {
        let home = allocation.and_then(Allocation::downcast).map(Block::home);
        let is_ours = |backend| D::DRIVER.is_none_or(|name| name == backend);
        match home.filter(|home| is_ours(home.context().properties().backend)) {
            Some(home) => Ok(Self::on(home.clone())),
            None => Err(Error::WrongDevice {
                label: Region { allocation, address: 0 }.label().into(),
                expected: Self::Memory::NAME.into(),
                found: allocation.map_or("host memory".into(), |found| found.memory().place()),
            }),
        }
    }

    fn fence(&self) -> Result<()> {
        self.instance.fence()
    }

    fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        self.instance.time(work)
    }

    fn allocate(&self, label: &str, layout: Layout, zeroed: bool) -> Result<Arc<Allocation>> {
        self.instance.allocate(label, aligned_size(label, layout)?, zeroed)
    }

    fn allocate_pinned(&self, label: &str, layout: Layout) -> Result<(Arc<Allocation>, usize)> {
        self.instance.allocate_mapped(label, aligned_size(label, layout)?)
    }

    unsafe fn copy(&self, destination: Region<'_>, source: Region<'_>, bytes: usize) -> Result<()> {
        // A CPU space's graph could be writing a host view.
        let _holds = [(destination, Access::Write), (source, Access::Read)]
            .map(|(region, access)| region.allocation.map(|allocation| allocation.hold(access)));
        // SAFETY: the caller's promise.
        unsafe { self.instance.copy(destination, source, bytes) }
    }

    unsafe fn zero(&self, destination: Region<'_>, bytes: usize) -> Result<()> {
        let allocation = destination.allocation.ok_or_else(|| self.instance.borrowed_slice())?;
        // SAFETY: the caller's promise.
        unsafe { self.instance.zero(allocation, destination.address, bytes) }
    }

    #[inline]
    fn launch_range(
        &self,
        label: &'static str,
        len: usize,
        kernel: impl Kernel<(usize,), Output = ()>,
    ) -> Result<()> {
        self.instance.launch_kernel(label, tuning::flat_grid(self.properties(), len), len, &kernel)
    }

    #[inline]
    fn launch_teams(
        &self,
        label: &'static str,
        teams: usize,
        shape: TeamShape,
        kernel: impl Kernel<(Team,), Output = ()>,
    ) -> Result<()> {
        self.instance.launch_kernel(label, Grid::Teams(shape), teams, &kernel)
    }

    fn prepare(&self, launches: impl IntoIterator<Item = Upcoming>) {
        self.instance.prepare(&mut launches.into_iter());
    }

    fn reduce_workspace<V: Plain>(&self, len: usize) -> usize {
        reduce::workspace::<V, Self::Memory>(self.properties(), len)
    }

    fn launch_reduce<O: Operator>(
        &self,
        reduction: Reduction<'_, Self::Memory, O, impl Kernel<(usize,), Output = O::Value>>,
        sink: impl Kernel<(O::Value,), Output = ()>,
    ) -> Result<()> {
        // SAFETY: the counter is this instance's.
        unsafe { reduce::launch(self, self.counter(), reduction, reduce::ToSink(sink)) }
    }

    fn reduce_to_host<O: Operator>(
        &self,
        reduction: Reduction<'_, Self::Memory, O, impl Kernel<(usize,), Output = O::Value>>,
    ) -> Result<O::Value> {
        let mailbox = self.instance.mailbox(reduction.label, size_of::<O::Value>())?;
        let finish = reduce::ToHost(Pointer::from_address(mailbox.address()));
        // SAFETY: the counter is this instance's, and the kernel sends a value to the mailbox.
        unsafe {
            reduce::launch(self, self.counter(), reduction, finish)?;
            mailbox.receive()
        }
    }

    fn scan_workspace<V: Plain>(&self, len: usize) -> usize {
        scan::workspace::<V, Self::Memory>(self.properties(), len)
    }

    fn launch_scan<O: Operator>(
        &self,
        scan: Reduction<'_, Self::Memory, O, impl Kernel<(usize,), Output = O::Value>>,
        initial: Option<O::Value>,
        in_place: bool,
        sink: impl Kernel<(usize, Prefix<O::Value>), Output = ()>,
    ) -> Result<()> {
        // An item that holds an atomic view can see what the sink stores there.
        let in_place = in_place || Arguments::may_write(&scan.item);
        steady(|| scan::launch(self, scan, initial, in_place, sink))
    }

    fn capture(&self, record: impl FnOnce(&Self) -> Result<()>) -> Result<Graph> {
        self.instance.capture(|capturing| record(&Self::on(capturing)))
    }

    fn is_capturing(&self) -> bool {
        self.instance.is_capturing()
    }

    fn dispatch<S: Strategy<Self>>(&self, strategy: S) -> S::Output {
        steady(|| strategy.on_teams(self))
    }
}
