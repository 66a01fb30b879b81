//! Loaded kernels.

use std::ffi::c_void;
use std::ptr;

use granum_core::ir::Program;
use granum_gpu::cpp;
use granum_gpu::driver::Function;
use hip_sys::hiprt as sys;

use crate::api::{Context, Failure, Owned, call};

/// The markers `HIP_LAUNCH_PARAM_BUFFER_POINTER`, `_BUFFER_SIZE` and `_END`.
const BUFFER_POINTER: *mut c_void = ptr::without_provenance_mut(1);
const BUFFER_SIZE: *mut c_void = ptr::without_provenance_mut(2);
const END: *mut c_void = ptr::without_provenance_mut(3);

pub(crate) struct HipFunction {
    raw: sys::hipFunction_t,
    threads: u32,
    scratch_bytes: u32,
    max_grid_x: u32,
    module: Owned<sys::ihipModule_t>,
    /// The runtime does not promise to copy a code object.
    _binary: Box<[u8]>,
}

// SAFETY: `raw` is an immutable part of the module, which belongs to no thread.
unsafe impl Send for HipFunction {}
// SAFETY: as above.
unsafe impl Sync for HipFunction {}

impl Function for HipFunction {}

impl HipFunction {
    /// # Safety
    ///
    /// `binary` is the code object of `program`.
    pub(crate) unsafe fn load(
        context: Context,
        program: &Program,
        binary: &[u8],
    ) -> Result<Self, Failure> {
        let (binary, mut raw) = (Box::<[u8]>::from(binary), ptr::null_mut());
        let _entered = context.enter()?;
        // SAFETY: the code object outlives the module, and the name is a C string.
        let module = unsafe {
            let module = Owned::new(context, context.api.hipModuleUnload, |api, module| {
                call!(api, hipModuleLoadData(module, binary.as_ptr().cast()))
            })?;
            call!(context.api, hipModuleGetFunction(&mut raw, module.raw, cpp::ENTRY.as_ptr()))?;
            module
        };
        let &Program { threads, scratch_bytes, .. } = program;
        // The hardware counts a grid in threads, with 32 bits a dimension.
        let max_grid_x = (u32::MAX / threads).min(i32::MAX as u32);
        Ok(Self { raw, threads, scratch_bytes, max_grid_x, module, _binary: binary })
    }

    /// # Safety
    ///
    /// As for a [`Command::Launch`](granum_gpu::driver::Command::Launch) on `stream`, whose device
    /// is current.
    #[inline]
    pub(crate) unsafe fn launch(
        &self,
        stream: sys::hipStream_t,
        teams: u64,
        arguments: &[u8],
    ) -> Result<(), Failure> {
        let Self { raw, threads, scratch_bytes: scratch, .. } = *self;
        let [x, y] = cpp::grid(teams, self.max_grid_x);
        let (block, mut size) = (arguments.as_ptr().cast_mut().cast(), arguments.len());
        let mut extra = [BUFFER_POINTER, block, BUFFER_SIZE, (&raw mut size).cast(), END];
        let (none, extra) = (ptr::null_mut(), extra.as_mut_ptr());
        // SAFETY: the caller vouches for the arguments, which the runtime only copies.
        unsafe {
            call!(
                self.module.context.api,
                hipModuleLaunchKernel(raw, x, y, 1, threads, 1, 1, scratch, stream, none, extra)
            )
        }
    }
}
