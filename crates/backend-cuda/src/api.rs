//! The driver's functions, defined here and forwarded to a library that is opened at run time.
//!
//! cust calls them by name, and would otherwise make the loader demand a driver. Its result type
//! is also a closed enum that lacks newer codes, so it sees only the few that callers tell apart.
//! The real code is kept for [`failure`].

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::{LazyLock, OnceLock};

use cust::sys::*;
use granum_core::{Error, Result};
use libloading::Library;

pub(crate) const BACKEND: &str = "cuda";

/// The codes after which the driver's manual says that a context runs nothing more, and the
/// hardware's uncorrectable errors.
const FATAL: [c_int; 16] =
    [214, 220, 226, 700, 702, 709, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911];

static LIBRARY: LazyLock<Result<Library, libloading::Error>> = LazyLock::new(|| {
    // SAFETY: the driver has no initialisers with preconditions, and is never unloaded.
    unsafe { Library::new("libcuda.so.1") }
});

thread_local! {
    /// The function that last failed on this thread, and its code.
    static LAST_FAILURE: Cell<(&'static str, c_int)> = const { Cell::new(("", 0)) };
}

/// Opens and initialises the driver.
pub(crate) fn start() -> Result<()> {
    let unavailable = |reason| Error::Unavailable { backend: BACKEND, reason };
    if let Err(cause) = &*LIBRARY {
        return Err(unavailable(format!("{cause}; install NVIDIA's driver")));
    }
    cust::init(cust::CudaFlags::empty()).map_err(|_| {
        let advice = "check that `nvidia-smi` lists a GPU, and CUDA_VISIBLE_DEVICES if it is set";
        unavailable(format!("{}; {advice}", describe_failure()))
    })
}

/// The error for the call that has just failed on this thread, given cust's vaguer one.
pub(crate) fn failure<E>(_: E) -> Error {
    let (function, code) = LAST_FAILURE.get();
    if code == CUresult::CUDA_ERROR_OUT_OF_MEMORY as c_int {
        Error::OutOfMemory { label: function.into(), bytes: 0, space: BACKEND }
    } else if FATAL.contains(&code) {
        Error::DeviceLost { backend: BACKEND, message: describe_failure() }
    } else {
        Error::Driver { backend: BACKEND, message: describe_failure() }
    }
}

/// The outcome of a call made through `cust::sys`.
#[inline]
pub(crate) fn check(result: CUresult) -> Result<()> {
    if result == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(failure(result)) }
}

/// The handle that a call through `cust::sys` writes.
pub(crate) fn create<T>(call: impl FnOnce(*mut *mut T) -> CUresult) -> Result<*mut T> {
    let mut handle = std::ptr::null_mut();
    check(call(&mut handle)).map(|()| handle)
}

fn describe_failure() -> String {
    type Describe = unsafe extern "C" fn(c_int, *mut *const c_char) -> c_int;
    let (function, code) = LAST_FAILURE.get();
    let mut text = std::ptr::null();
    // SAFETY: this is the documented signature. It gives static text, or null for an unknown code.
    let words = unsafe {
        find::<Describe>("cuGetErrorString").map(|describe| describe(code, &mut text));
        if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
    };
    format!("{function} failed: {} (code {code})", words.to_string_lossy())
}

/// # Safety
///
/// `F` is the function's type.
unsafe fn find<F: Copy>(name: &str) -> Option<F> {
    // SAFETY: the caller gives the type.
    unsafe { LIBRARY.as_ref().ok()?.get::<F>(name.as_bytes()) }.ok().map(|symbol| *symbol)
}

/// A result that cust's enum has, for any code of the driver's.
#[inline]
fn known(function: &'static str, code: c_int) -> CUresult {
    use cudaError_enum::*;
    if code == CUDA_SUCCESS as c_int {
        return CUDA_SUCCESS;
    }
    LAST_FAILURE.set((function, code));
    let told_apart = [CUDA_ERROR_OUT_OF_MEMORY, CUDA_ERROR_NOT_READY];
    told_apart.into_iter().find(|&known| known as c_int == code).unwrap_or(CUDA_ERROR_UNKNOWN)
}

macro_rules! forward {
    ($($name:ident($($argument:ident: $ty:ty),*);)*) => {$(
        // Other libraries in the process must keep finding the driver's own function.
        std::arch::global_asm!(concat!(".hidden ", stringify!($name)));

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $ty),*) -> CUresult {
            const _: unsafe extern "C" fn($($ty),*) -> CUresult = cust::sys::$name;
            static REAL: OnceLock<Option<unsafe extern "C" fn($($ty),*) -> c_int>> = OnceLock::new();
            // SAFETY: the constant above proves the signature; the caller vouches for the rest.
            let code = unsafe { REAL.get_or_init(|| find(stringify!($name))).map(|real| real($($argument),*)) };
            known(stringify!($name), code.unwrap_or(CUresult::CUDA_ERROR_NOT_FOUND as c_int))
        }
    )*};
}

forward! {
    cuInit(flags: c_uint);
    cuDriverGetVersion(version: *mut c_int);
    cuDeviceGetCount(count: *mut c_int);
    cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
    cuDeviceGetName(name: *mut c_char, length: c_int, device: CUdevice);
    cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice);
    cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice);
    cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    cuCtxGetCurrent(context: *mut CUcontext);
    cuCtxSetCurrent(context: CUcontext);

    cuModuleLoadDataEx(
        module: *mut CUmodule, image: *const c_void,
        count: c_uint, options: *mut CUjit_option, values: *mut *mut c_void
    );
    cuModuleUnload(module: CUmodule);
    cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    cuFuncSetAttribute(function: CUfunction, attribute: CUfunction_attribute, value: c_int);

    cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
    cuMemFree_v2(address: CUdeviceptr);
    cuMemHostAlloc(pointer: *mut *mut c_void, bytes: usize, flags: c_uint);
    cuMemFreeHost(pointer: *mut c_void);

    cuStreamCreate(stream: *mut CUstream, flags: c_uint);
    cuStreamDestroy_v2(stream: CUstream);
    cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint);
    cuMemcpyAsync(destination: CUdeviceptr, source: CUdeviceptr, bytes: usize, stream: CUstream);
    cuMemsetD8Async(destination: CUdeviceptr, value: u8, bytes: usize, stream: CUstream);
    cuLaunchKernel(
        function: CUfunction, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint,
        block_x: c_uint, block_y: c_uint, block_z: c_uint, shared_bytes: c_uint,
        stream: CUstream, parameters: *mut *mut c_void, extra: *mut *mut c_void
    );

    cuEventCreate(event: *mut CUevent, flags: c_uint);
    cuEventDestroy_v2(event: CUevent);
    cuEventRecord(event: CUevent, stream: CUstream);
    cuEventQuery(event: CUevent);
    cuEventSynchronize(event: CUevent);
    cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);

    cuStreamBeginCapture_v2(stream: CUstream, mode: CUstreamCaptureMode);
    cuStreamEndCapture(stream: CUstream, graph: *mut CUgraph);
    cuGraphInstantiateWithFlags(executable: *mut CUgraphExec, graph: CUgraph, flags: u64);
    cuGraphDestroy(graph: CUgraph);
    cuGraphLaunch(executable: CUgraphExec, stream: CUstream);
    cuGraphExecDestroy(executable: CUgraphExec);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lack_of_memory_and_a_lost_device_are_told_apart() {
        let error = |code| check(known("cuLaunchKernel", code)).unwrap_err();
        assert_eq!(error(2).to_string(), "out of cuda memory in `cuLaunchKernel`");
        assert!(matches!(error(700), Error::DeviceLost { .. }));
        assert!(matches!(error(701), Error::Driver { .. }));
    }

    #[test]
    fn a_code_that_cust_lacks_keeps_its_number() {
        let message = check(known("cuLaunchKernel", 912)).unwrap_err().to_string();
        assert!(
            message.starts_with("cuda: cuLaunchKernel failed") && message.ends_with("(code 912)")
        );
        assert_eq!(known("cuLaunchKernel", 912), CUresult::CUDA_ERROR_UNKNOWN);
    }
}
