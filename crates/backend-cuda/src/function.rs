//! Loaded kernels.

use std::ffi::{c_int, c_void};
use std::ptr;

use cust::module::Module;
use cust::sys::{self, CUfunction, CUfunction_attribute, CUresult, CUstream};
use granum_core::Result;
use granum_core::ir::Program;
use granum_gpu::cpp;
use granum_gpu::driver::Function;

use crate::api::{check, failure};

/// The most teams along a grid's x axis.
const MAX_GRID_X: u32 = i32::MAX as u32;

pub(crate) struct CudaFunction {
    raw: CUfunction,
    threads: u32,
    scratch_bytes: u32,
    _module: Module,
}

// SAFETY: any thread may launch a function, and nothing changes it once it is loaded.
unsafe impl Send for CudaFunction {}
// SAFETY: as above.
unsafe impl Sync for CudaFunction {}

impl Function for CudaFunction {}

impl CudaFunction {
    /// Loads a cubin or PTX into the current context.
    pub(crate) fn load(program: &Program, binary: &[u8]) -> Result<Self> {
        let module = Module::from_cubin(binary, &[]).map_err(failure)?;
        let raw = module.get_function(cpp::ENTRY.to_string_lossy()).map_err(failure)?.to_raw();
        // A launch gets more than 48 KiB only if its function has asked.
        let limit = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the function is alive.
        check(unsafe { sys::cuFuncSetAttribute(raw, limit, program.scratch_bytes as c_int) })?;
        Ok(Self {
            raw,
            threads: program.threads,
            scratch_bytes: program.scratch_bytes,
            _module: module,
        })
    }

    /// # Safety
    ///
    /// As for a [`Command::Launch`](granum_gpu::driver::Command::Launch) on `stream`, whose
    /// context is current.
    #[inline]
    pub(crate) unsafe fn launch(&self, stream: CUstream, teams: u64, arguments: &[u8]) -> CUresult {
        let [x, y] = cpp::grid(teams, MAX_GRID_X);
        let mut block = arguments.as_ptr().cast_mut().cast::<c_void>();
        let Self { raw, threads, scratch_bytes, .. } = *self;
        // SAFETY: the kernel's one parameter is the argument block, which the driver only reads.
        unsafe {
            sys::cuLaunchKernel(
                raw,
                x,
                y,
                1,
                threads,
                1,
                1,
                scratch_bytes,
                stream,
                &mut block,
                ptr::null_mut(),
            )
        }
    }
}
