//! A view with a copy on the host.

use std::any::Any;
use std::sync::Arc;

use granum::memory::{Access, Allocation};
use granum::view::storage::Readable;
use granum::view::{Contiguous, HostRead, HostWrite, ViewBase};
use granum::{
    ExecutionSpace, Host, MemorySpace, Plain, Result, RowMajor, View, ViewMut, ViewRef, deep_copy,
};

/// An array on a device and on the host, which copies itself when the side asked for is stale.
///
/// Each borrow says whether it writes, so there are no flags to set. Replays of graphs that have
/// captured the device's side count too. On a CPU space there is one array and no copy.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let mut x = DualView::<f64, 1, _>::zeros(&exec, "x", [3])?;
/// x.modify_host(|x| x[1] = 2.0)?;
/// exec.parallel_for(&mut x.device_mut()?, kernel!(|_, x| *x += 1.0))?;
/// assert_eq!(*x.host()?, [1.0, 3.0, 1.0]);
/// # Ok::<(), granum::Error>(())
/// ```
pub struct DualView<T: Plain, const R: usize, E: ExecutionSpace, L: Contiguous = RowMajor> {
    /// The instance that copies. It never captures, since a copy is needed once and at once.
    exec: E,
    device: View<T, R, E::Memory, L>,
    /// None if the device's side is in host memory.
    mirror: Option<View<T, R, Host, L>>,
    newer: Option<Side>,
    /// The replays that had written the device's side when `newer` was last brought up to date.
    replays: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Side {
    Host,
    Device,
}

impl<T: Plain, const R: usize, E: ExecutionSpace> DualView<T, R, E> {
    /// Allocates a row-major array of zeros.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](granum::Error::OutOfMemory).
    pub fn zeros(exec: &E, label: &str, extents: [usize; R]) -> Result<Self> {
        Self::zeros_in(exec, label, extents, RowMajor)
    }
}

impl<T: Plain, const R: usize, E: ExecutionSpace, L: Contiguous> DualView<T, R, E, L> {
    /// Allocates an array of zeros with the given layout.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](granum::Error::OutOfMemory).
    pub fn zeros_in(exec: &E, label: &str, extents: [usize; R], layout: L) -> Result<Self> {
        Self::over(View::zeros_in(exec, label, extents, layout)?, None)
    }

    /// Allocates a copy of `source`, which is in host memory or in that of `exec`.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](granum::Error::OutOfMemory), or those of [`deep_copy`].
    pub fn from_view(
        exec: &E,
        label: &str,
        source: &ViewBase<impl Readable, T, R, impl MemorySpace, L>,
    ) -> Result<Self> {
        Self::over(View::from_view(exec, label, source)?, Some(Side::Device))
    }

    fn over(device: View<T, R, E::Memory, L>, newer: Option<Side>) -> Result<Self> {
        let is_on_host = (&device as &dyn Any).is::<View<T, R, Host, L>>();
        let mirror = (!is_on_host).then(|| device.mirror()).transpose()?;
        Ok(Self { exec: E::of(&device)?, device, mirror, newer, replays: 0 })
    }

    /// The length of each dimension.
    pub fn extents(&self) -> [usize; R] {
        self.device.extents()
    }

    /// Whether the next borrow of the host's side will copy.
    pub fn is_host_stale(&self) -> bool {
        let is_replayed = self.allocation().replayed_writes() != self.replays;
        self.mirror.is_some() && (self.newer == Some(Side::Device) || is_replayed)
    }

    /// Whether the next borrow of the device's side will copy.
    pub fn is_device_stale(&self) -> bool {
        self.mirror.is_some() && self.newer == Some(Side::Host)
    }

    /// Borrows the device's side for kernels to read.
    ///
    /// # Errors
    ///
    /// Those of [`deep_copy`].
    pub fn device(&mut self) -> Result<ViewRef<'_, T, R, E::Memory, L>> {
        self.upload().map(|()| self.device.view())
    }

    /// Borrows the device's side for writing, which leaves the host's stale.
    ///
    /// # Errors
    ///
    /// Those of [`deep_copy`].
    pub fn device_mut(&mut self) -> Result<ViewMut<'_, T, R, E::Memory, L>> {
        self.upload()?;
        self.newer = Some(Side::Device);
        Ok(self.device.view_mut())
    }

    /// Lets host code index it.
    ///
    /// # Errors
    ///
    /// Those of [`deep_copy`], such as a fault in the launches that wrote it.
    pub fn host(&mut self) -> Result<HostRead<'_, T, R, L>> {
        self.download()?;
        Ok(self.host_side().host())
    }

    /// Lets host code modify it, which leaves the device's side stale. If a graph has captured that
    /// side, it is brought up to date at once, so that replays see the change.
    ///
    /// # Errors
    ///
    /// Those of [`deep_copy`], such as a fault in the launches that wrote it.
    pub fn modify_host<U>(
        &mut self,
        modify: impl FnOnce(&mut HostWrite<'_, T, R, L>) -> U,
    ) -> Result<U> {
        // What a replay wrote meanwhile would be lost, so it is refused.
        let allocation = self.allocation().share();
        let _hold = allocation.hold(Access::Write);
        self.download()?;
        self.newer = Some(Side::Host);
        let result = modify(&mut self.host_side().host_mut());
        // Beside the view and this call, only graphs keep an allocation.
        if Arc::strong_count(&allocation) > 2 {
            self.upload()?;
        }
        Ok(result)
    }

    fn allocation(&self) -> &Allocation {
        self.device.allocation().expect("a view that owns its memory has an allocation")
    }

    fn host_side(&mut self) -> &mut View<T, R, Host, L> {
        let device = (&mut self.device as &mut dyn Any).downcast_mut();
        self.mirror.as_mut().or(device).expect("a view outside host memory has a mirror")
    }

    fn upload(&mut self) -> Result<()> {
        if let (true, Some(mirror)) = (self.is_device_stale(), &self.mirror) {
            deep_copy(&self.exec, &mut self.device, mirror)?;
            self.newer = None;
        }
        Ok(())
    }

    fn download(&mut self) -> Result<()> {
        // Counted first, so that a replay which comes in between leaves the host's side stale.
        let replays = self.allocation().replayed_writes();
        if let (true, Some(mirror)) = (self.is_host_stale(), &mut self.mirror) {
            deep_copy(&self.exec, mirror, &self.device)?;
            (self.newer, self.replays) = (None, replays);
        }
        Ok(())
    }
}

impl<T: Plain, const R: usize, E: ExecutionSpace, L: Contiguous> std::fmt::Debug
    for DualView<T, R, E, L>
{
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "dual {:?}", self.device)
    }
}
