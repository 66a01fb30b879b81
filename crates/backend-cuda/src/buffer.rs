//! Device memory and pinned host memory. Addressing is unified, so each has one address.

use std::ptr::NonNull;

use cust::sys::{self, CUresult};
use granum_core::Result;
use granum_gpu::driver::{Buffer, Placement};

use crate::api::check;
use crate::context::Context;

pub(crate) struct CudaBuffer {
    context: Context,
    address: u64,
    placement: Placement,
}

impl CudaBuffer {
    pub(crate) fn new(
        context: Context,
        bytes: usize,
        placement: Placement,
    ) -> Result<Option<Self>> {
        context.with(|| {
            let (mut address, mut pointer) = (0, std::ptr::null_mut());
            let flags = sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP;
            // SAFETY: each call writes one live local.
            let result = unsafe {
                match placement {
                    Placement::Device => sys::cuMemAlloc_v2(&mut address, bytes),
                    Placement::Mapped => sys::cuMemHostAlloc(&mut pointer, bytes, flags),
                }
            };
            if result == CUresult::CUDA_ERROR_OUT_OF_MEMORY {
                return Ok(None);
            }
            check(result)?;
            if placement == Placement::Mapped {
                address = pointer.expose_provenance() as u64;
            }
            Ok(Some(Self { context, address, placement }))
        })
    }
}

impl Buffer for CudaBuffer {
    fn address(&self) -> u64 {
        self.address
    }

    fn mapped(&self) -> Option<NonNull<u8>> {
        let pointer = std::ptr::with_exposed_provenance_mut(self.address as usize);
        NonNull::new(pointer).filter(|_| self.placement == Placement::Mapped)
    }
}

impl Drop for CudaBuffer {
    fn drop(&mut self) {
        // SAFETY: the memory came from the matching call, and no command uses it.
        let free = || unsafe {
            match self.mapped() {
                Some(pointer) => sys::cuMemFreeHost(pointer.as_ptr().cast()),
                None => sys::cuMemFree_v2(self.address),
            }
        };
        // A failure here means a dead context, which the next call that can fail reports.
        let _ = self.context.with(|| check(free()));
    }
}
