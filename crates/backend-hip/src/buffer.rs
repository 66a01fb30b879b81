//! Device memory and pinned host memory.
//!
//! These are plain allocations, which the shared runtime pools: `hipMallocAsync` has corrupted
//! memory in several ROCm releases.

use std::ffi::c_void;
use std::ptr::{self, NonNull};

use granum_gpu::driver::{Buffer, Placement};
use hip_sys::hiprt as sys;

use crate::api::{Context, Failure, Owned, call};

const MAPPED: u32 =
    sys::hipHostMallocMapped | sys::hipHostMallocCoherent | sys::hipHostMallocPortable;

pub(crate) struct HipBuffer {
    memory: Owned<c_void>,
    address: u64,
    placement: Placement,
}

impl HipBuffer {
    /// `None` if there is no room.
    pub(crate) fn new(
        context: Context,
        bytes: usize,
        placement: Placement,
    ) -> Result<Option<Self>, Failure> {
        let _entered = context.enter()?;
        // SAFETY: each allocator is paired with its own way to free.
        let memory = unsafe {
            match placement {
                Placement::Device => Owned::new(context, context.api.hipFree, |api, raw| {
                    call!(api, hipMalloc(raw, bytes))
                }),
                Placement::Mapped => Owned::new(context, context.api.hipHostFree, |api, raw| {
                    call!(api, hipHostMalloc(raw, bytes, MAPPED))
                }),
            }
        };
        let memory = match memory {
            Err(failure) if failure.is(sys::hipError_t::hipErrorOutOfMemory) => return Ok(None),
            memory => memory?,
        };
        let mut address = ptr::null_mut();
        match placement {
            Placement::Device => address = memory.raw,
            // SAFETY: the memory is live and mapped.
            Placement::Mapped => unsafe {
                call!(context.api, hipHostGetDevicePointer(&mut address, memory.raw, 0))?;
            },
        }
        Ok(Some(Self { memory, address: address as u64, placement }))
    }
}

impl Buffer for HipBuffer {
    fn address(&self) -> u64 {
        self.address
    }

    fn mapped(&self) -> Option<NonNull<u8>> {
        NonNull::new(self.memory.raw.cast()).filter(|_| self.placement == Placement::Mapped)
    }
}
