//! Sharing memory and streams with other CUDA or HIP code.

use std::ffi::c_void;

use granum_core::view::Contiguous;
use granum_core::{DeviceType, Error, Plain, Result, View};

use super::arguments::Arguments;
use super::{DeviceMemory, Gpu};
use crate::runtime::{Context, Instance};
use crate::streams::StreamDriver;

impl<D: StreamDriver> Gpu<D> {
    /// A new instance whose work goes to another library's `cudaStream_t` or `hipStream_t`.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    ///
    /// # Safety
    ///
    /// `stream` belongs to device `ordinal` (in CUDA, to its primary context). It is neither
    /// destroyed nor capturing until the instance, and every view and graph that it used, is gone.
    pub unsafe fn on_stream(ordinal: usize, stream: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Instance::on_stream(Context::open::<D>(ordinal)?, stream) }.map(Self::on)
    }

    /// Calls `enqueue` with this instance's `cudaStream_t` or `hipStream_t`, for another library to
    /// put work on. That work is ordered as a launch that uses `views` would be, on other
    /// instances too, and nothing waits.
    ///
    /// `views` is a borrowed view or a tuple of them: `x.view()` to read, `y.raw()` to write.
    /// `enqueue` gets them back, and finds their addresses with `pointer().as_ptr()`.
    ///
    /// # Errors
    ///
    /// [`Error::WrongDevice`], [`Error::NotCapturable`] during a capture, or the driver fails.
    pub fn with_stream<V: DeviceType, R>(
        &self,
        views: V,
        enqueue: impl FnOnce(*mut c_void, &V) -> R,
    ) -> Result<R> {
        let mut arguments = Arguments::default();
        arguments.start();
        views.pack(&mut arguments);
        if arguments.has_borrowed_slice {
            return Err(self.instance.borrowed_slice());
        }
        self.instance.lend_stream(&arguments.uses, |stream| enqueue(stream, &views))
    }

    /// A view of device memory that another library allocated. `owner` is dropped once the view,
    /// its graphs and all work on it are gone, so it can free the memory.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] if `first` is null or misaligned.
    ///
    /// # Safety
    ///
    /// Until `owner` is dropped, `first` is this device's memory and holds that many valid elements.
    /// Other code accesses them only in [`with_stream`](Self::with_stream), or in work that is
    /// otherwise ordered with Granum's.
    pub unsafe fn adopt<T: Plain, const R: usize, L: Contiguous>(
        &self,
        label: &str,
        first: *mut T,
        extents: [usize; R],
        _layout: L,
        owner: impl Send + Sync + 'static,
    ) -> Result<View<T, R, DeviceMemory<D>, L>> {
        if !first.is_aligned() || first.is_null() && !extents.contains(&0) {
            return Err(Error::invalid(label, format_args!("{first:p} is null or misaligned")));
        }
        let address = first.expose_provenance() as u64;
        // SAFETY: the caller's promise.
        unsafe {
            View::with_allocation(label, extents, |layout| {
                Ok(self.instance.adopt(label, address, layout.size(), owner))
            })
        }
    }
}
