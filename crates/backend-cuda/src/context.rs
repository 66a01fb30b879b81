//! A device's primary context.

use cust::device::Device;
use cust::sys::{self, CUcontext};
use granum_core::Result;

use crate::api::{check, create};

/// The context that CUDA's runtime and libraries also use. It is retained for good.
#[derive(Clone, Copy)]
pub(crate) struct Context(CUcontext);

// SAFETY: any thread may use a context.
unsafe impl Send for Context {}
// SAFETY: as above, and at once.
unsafe impl Sync for Context {}

impl Context {
    pub(crate) fn retain(device: Device) -> Result<Self> {
        // SAFETY: the device exists.
        create(|context| unsafe { sys::cuDevicePrimaryCtxRetain(context, device.as_raw()) })
            .map(Self)
    }

    /// Runs `work` with this context current, then restores the thread's own, if it had one.
    #[inline]
    pub(crate) fn with<R>(self, work: impl FnOnce() -> Result<R>) -> Result<R> {
        // SAFETY: the driver is initialised.
        let previous = create(|context| unsafe { sys::cuCtxGetCurrent(context) })?;
        if previous == self.0 {
            return work();
        }
        // SAFETY: this context is never released.
        check(unsafe { sys::cuCtxSetCurrent(self.0) })?;
        let outcome = work();
        if !previous.is_null() {
            // SAFETY: it was current a moment ago.
            unsafe { sys::cuCtxSetCurrent(previous) };
        }
        outcome
    }
}
