//! The HIP runtime's functions, opened at run time, and handles that free themselves.
//!
//! `hip-sys` supplies the types and constants, and vouches for each signature. Calling through it
//! would tie a program to one ROCm major version, stop it in the loader where there is none, and
//! put unknown status codes in a closed enum.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr;
use std::sync::OnceLock;

use granum_core::{Error, Result};
use hip_sys::hiprt::{self as sys, hipError_t};

use crate::dialect::ROCM;

/// A `hipError_t`, as a number.
pub(crate) type Status = c_uint;

const RUNTIMES: [&str; 2] = ["libamdhip64.so.7", "libamdhip64.so.6"];

/// The failures after which a device runs nothing more.
const FATAL: [hipError_t; 6] = [
    hipError_t::hipErrorAssert,
    hipError_t::hipErrorContextIsDestroyed,
    hipError_t::hipErrorECCNotCorrectable,
    hipError_t::hipErrorIllegalAddress,
    hipError_t::hipErrorLaunchFailure,
    hipError_t::hipErrorLaunchTimeOut,
];

/// `hipDeviceProp_t` of ROCm 6 and 7, which `hip-sys` predates.
#[repr(C, align(8))]
pub(crate) struct DeviceProperties {
    pub(crate) name: [u8; 256],
    before: [u8; 904],
    pub(crate) architecture: [u8; 256],
    after: [u8; 56],
}

impl DeviceProperties {
    pub(crate) const EMPTY: Self =
        Self { name: [0; _], before: [0; _], architecture: [0; _], after: [0; _] };
}

macro_rules! functions {
    ($($name:ident($($parameter:ty),*);)*) => {
        #[allow(non_snake_case, reason = "these are HIP's names")]
        pub(crate) struct Api {
            $(pub(crate) $name: unsafe extern "C" fn($($parameter),*) -> Status,)*
            pub(crate) hipGetDevicePropertiesR0600:
                unsafe extern "C" fn(*mut DeviceProperties, c_int) -> Status,
            hipGetErrorName: unsafe extern "C" fn(Status) -> *const c_char,
        }

        $(const _: unsafe extern "C" fn($($parameter),*) -> hipError_t = sys::$name;)*

        impl Api {
            fn open() -> Result<Self> {
                let library = ROCM.load(&ROCM.locate(&RUNTIMES)?)?;
                // SAFETY: the signatures are those of `hip-sys`, or of the header for the last two.
                unsafe {
                    Ok(Self {
                        $($name: ROCM.function(library, stringify!($name))?,)*
                        hipGetDevicePropertiesR0600:
                            ROCM.function(library, "hipGetDevicePropertiesR0600")?,
                        hipGetErrorName: ROCM.function(library, "hipGetErrorName")?,
                    })
                }
            }
        }
    };
}

functions! {
    hipRuntimeGetVersion(*mut c_int);
    hipGetLastError();
    hipGetDeviceCount(*mut c_int);
    hipGetDevice(*mut c_int);
    hipSetDevice(c_int);
    hipDeviceGetAttribute(*mut c_int, sys::hipDeviceAttribute_t, c_int);
    hipDeviceTotalMem(*mut usize, c_int);
    hipMalloc(*mut *mut c_void, usize);
    hipFree(*mut c_void);
    hipHostMalloc(*mut *mut c_void, usize, c_uint);
    hipHostGetDevicePointer(*mut *mut c_void, *mut c_void, c_uint);
    hipHostFree(*mut c_void);
    hipModuleLoadData(*mut sys::hipModule_t, *const c_void);
    hipModuleGetFunction(*mut sys::hipFunction_t, sys::hipModule_t, *const c_char);
    hipModuleUnload(sys::hipModule_t);
    hipModuleLaunchKernel(
        sys::hipFunction_t, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint,
        sys::hipStream_t, *mut *mut c_void, *mut *mut c_void
    );
    hipMemcpyAsync(*mut c_void, *const c_void, usize, sys::hipMemcpyKind, sys::hipStream_t);
    hipMemsetAsync(*mut c_void, c_int, usize, sys::hipStream_t);
    hipStreamCreateWithFlags(*mut sys::hipStream_t, c_uint);
    hipStreamWaitEvent(sys::hipStream_t, sys::hipEvent_t, c_uint);
    hipStreamBeginCapture(sys::hipStream_t, sys::hipStreamCaptureMode);
    hipStreamEndCapture(sys::hipStream_t, *mut sys::hipGraph_t);
    hipStreamDestroy(sys::hipStream_t);
    hipEventCreateWithFlags(*mut sys::hipEvent_t, c_uint);
    hipEventRecord(sys::hipEvent_t, sys::hipStream_t);
    hipEventQuery(sys::hipEvent_t);
    hipEventSynchronize(sys::hipEvent_t);
    hipEventElapsedTime(*mut f32, sys::hipEvent_t, sys::hipEvent_t);
    hipEventDestroy(sys::hipEvent_t);
    hipGraphInstantiateWithFlags(*mut sys::hipGraphExec_t, sys::hipGraph_t, u64);
    hipGraphLaunch(sys::hipGraphExec_t, sys::hipStream_t);
    hipGraphExecDestroy(sys::hipGraphExec_t);
    hipGraphDestroy(sys::hipGraph_t);
}

/// Calls a function of an [`Api`], giving a `Result<(), Failure>`.
macro_rules! call {
    ($api:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $crate::api::Failure::check(stringify!($name), ($api.$name)($($argument),*))
    };
}
pub(crate) use call;

impl Api {
    pub(crate) fn get() -> Result<&'static Self> {
        static API: OnceLock<Result<Api>> = OnceLock::new();
        API.get_or_init(Self::open).as_ref().map_err(Error::clone)
    }
}

/// A call that did not succeed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Failure {
    call: &'static str,
    status: Status,
}

impl Failure {
    #[inline]
    pub(crate) fn check(call: &'static str, status: Status) -> Result<(), Self> {
        if status == hipError_t::hipSuccess as Status {
            Ok(())
        } else {
            Err(Self::new(call, status))
        }
    }

    #[cold]
    fn new(call: &'static str, status: Status) -> Self {
        // SAFETY: it has no preconditions. It clears the error, which ROCm 7 would keep for the
        // next library to ask.
        let clear = |api: &Api| unsafe { (api.hipGetLastError)() };
        if status != hipError_t::hipErrorNotReady as Status {
            _ = Api::get().map(clear);
        }
        Self { call, status }
    }

    pub(crate) fn is(self, error: hipError_t) -> bool {
        self.status == error as Status
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // SAFETY: every number has a name, which is a static C string.
        let name =
            Api::get().map(|api| unsafe { CStr::from_ptr((api.hipGetErrorName)(self.status)) });
        let name = name.unwrap_or_default().to_string_lossy();
        write!(f, "{} gave {name} ({})", self.call, self.status)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let (backend, message) = (ROCM.backend, failure.to_string());
        if failure.is(hipError_t::hipErrorOutOfMemory) {
            Self::OutOfMemory { label: failure.call.into(), bytes: 0, space: backend }
        } else if FATAL.into_iter().any(|fatal| failure.is(fatal)) {
            Self::DeviceLost { backend, message }
        } else {
            Self::Driver { backend, message }
        }
    }
}

/// The way to one device's functions.
#[derive(Clone, Copy)]
pub(crate) struct Context {
    pub(crate) api: &'static Api,
    pub(crate) ordinal: c_int,
}

impl Context {
    /// Makes the device the calling thread's current one, until the result is dropped.
    #[inline]
    pub(crate) fn enter(self) -> Result<Entered, Failure> {
        let mut current = 0;
        // SAFETY: the pointer is to a live integer.
        unsafe { call!(self.api, hipGetDevice(&mut current)) }?;
        let previous = (current != self.ordinal).then_some(Self { ordinal: current, ..self });
        previous.map_or(Ok(()), |_| self.set_current())?;
        Ok(Entered { previous })
    }

    fn set_current(self) -> Result<(), Failure> {
        // SAFETY: the runtime checks the ordinal.
        unsafe { call!(self.api, hipSetDevice(self.ordinal)) }
    }
}

/// Gives the thread its device back, which other libraries count on.
#[must_use]
pub(crate) struct Entered {
    previous: Option<Context>,
}

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        // It was current a moment ago.
        _ = self.previous.map(Context::set_current);
    }
}

/// A runtime object, destroyed on drop.
pub(crate) struct Owned<T> {
    pub(crate) context: Context,
    pub(crate) raw: *mut T,
    destroy: unsafe extern "C" fn(*mut T) -> Status,
}

// SAFETY: HIP's handles belong to no thread, and its functions are thread-safe.
unsafe impl<T> Send for Owned<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Owned<T> {}

impl<T> Owned<T> {
    /// # Safety
    ///
    /// When `create` succeeds, it has stored a new handle that `destroy` frees.
    pub(crate) unsafe fn new(
        context: Context,
        destroy: unsafe extern "C" fn(*mut T) -> Status,
        create: impl FnOnce(&Api, &mut *mut T) -> Result<(), Failure>,
    ) -> Result<Self, Failure> {
        let (mut raw, _entered) = (ptr::null_mut(), context.enter()?);
        create(context.api, &mut raw)?;
        Ok(Self { context, raw, destroy })
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        if let Ok(_entered) = self.context.enter() {
            // SAFETY: `new` paired the two, and the handle is not used again. A failure only leaks.
            unsafe { (self.destroy)(self.raw) };
        }
    }
}

#[cfg(test)]
mod tests;
