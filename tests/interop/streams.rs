//! Streams and memory that are shared with code which calls the vendor's interface itself.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::mpsc;

use granum::prelude::*;
use granum::{AnySpace, Error, Result};
use libloading::Library;

type Handle = *mut c_void;

/// Calls a vendor's function, which must succeed.
macro_rules! call {
    ($library:expr, $name:expr, $($argument:expr => $ty:ty),*) => {{
        let function = $library.get::<extern "C" fn($($ty),*) -> i32>($name.as_bytes()).unwrap();
        assert_eq!(function($($argument),*), 0, "{}", $name);
    }};
}

/// Says when it is dropped.
struct Owner(mpsc::Sender<()>);

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.send(()).unwrap();
    }
}

macro_rules! shares {
    ($feature:literal, $test:ident, $space:ident, $library:literal, $names:expr) => {
        #[cfg(feature = $feature)]
        #[test]
        fn $test() -> Result<()> {
            let AnySpace::$space(exec) = AnySpace::from_env()? else { return Ok(()) };
            let [create, destroy, allocate, free, fill] = $names;
            let (len, mut stream, mut memory) = (50_000, null_mut(), null_mut());
            let (dropped, has_dropped) = mpsc::channel();
            // SAFETY: the signatures are the vendor's, and the stream and memory outlive their users.
            unsafe {
                let vendor = Library::new($library).unwrap();
                // A copy makes the device current on this thread.
                View::from_slice(&exec, "first", &[0])?.to_vec()?;
                call!(vendor, create, &raw mut stream => *mut Handle, 1 => u32);
                call!(vendor, allocate, &raw mut memory => *mut Handle, len => usize);
                call!(vendor, fill, memory => Handle, 3 => i32, len => usize, stream => Handle);

                let guest = $space::on_stream(exec.properties().ordinal, stream)?;
                let mut x = guest.adopt("x", memory.cast::<u8>(), [len], RowMajor, Owner(dropped))?;
                guest.parallel_for(&mut x, kernel!(|_, x| *x += 1))?;
                assert_eq!(guest.with_stream((), |own, ()| own)?, stream);
                exec.with_stream(x.slice_mut(10..)?.raw(), |stream, x| {
                    let first = x.pointer().as_ptr();
                    call!(vendor, fill, first => *mut u8, 9 => i32, x.len() => usize, stream => Handle);
                })?;
                let sum = guest.parallel_reduce(0..len, Sum, kernel!(|i| x[i] as usize))?;
                assert_eq!(sum, 4 * 10 + 9 * (len - 10));

                let captured = exec.capture(|exec| exec.with_stream(x.view(), |_, _| ()));
                assert!(matches!(captured, Err(Error::NotCapturable { .. })));
                let host = exec.with_stream(x.mirror()?.view(), |_, _| ());
                assert!(matches!(host, Err(Error::WrongDevice { .. })));
                let null = exec.adopt("null", null_mut::<u8>(), [1], RowMajor, ());
                assert!(matches!(null, Err(Error::InvalidArgument { .. })));

                let graph = guest.capture(|exec| exec.parallel_for(&mut x, kernel!(|_, x| *x += 1)))?;
                drop(x);
                graph.replay()?;
                assert!(has_dropped.try_recv().is_err(), "the graph still uses the memory");
                drop((graph, guest));
                assert!(has_dropped.try_recv().is_ok());
                call!(vendor, free, memory => Handle);
                call!(vendor, destroy, stream => Handle);
            }
            // The next instance must not inherit the destroyed stream.
            assert_eq!(View::from_slice(&exec.instance()?, "y", &[1, 2])?.to_vec()?, [1, 2]);
            Ok(())
        }
    };
}

shares!(
    "cuda",
    cuda_code_shares_streams_and_memory,
    Cuda,
    "libcuda.so.1",
    ["cuStreamCreate", "cuStreamDestroy_v2", "cuMemAlloc_v2", "cuMemFree_v2", "cuMemsetD8Async"]
);
shares!(
    "hip",
    hip_code_shares_streams_and_memory,
    Hip,
    "libamdhip64.so.6",
    ["hipStreamCreateWithFlags", "hipStreamDestroy", "hipMalloc", "hipFree", "hipMemsetAsync"]
);

#[cfg(feature = "hip")]
#[test]
fn hip_code_keeps_its_current_device() -> Result<()> {
    let AnySpace::Hip(_) = AnySpace::from_env()? else { return Ok(()) };
    let exec = Hip::new(Hip::devices()?.len() - 1)?;
    let mut x = View::from_slice(&exec, "x", &[1_u8])?;
    x.fill(&exec, 2)?;
    assert_eq!(x.to_vec()?, [2]);
    let mut current = -1;
    // SAFETY: the signature is the vendor's.
    unsafe {
        let vendor = Library::new("libamdhip64.so.6").unwrap();
        call!(vendor, "hipGetDevice", &raw mut current => *mut i32);
    }
    assert_eq!(current, 0);
    Ok(())
}

#[cfg(feature = "cuda")]
#[test]
#[ignore = "needs cuBLAS 13 and a GPU"]
fn cublas_works_on_views() -> Result<()> {
    let exec = Cuda::new(0)?;
    let x = View::from_slice(&exec, "x", &[1.0, 2.0, 3.0])?;
    let mut y = View::zeros(&exec, "y", [3])?;
    exec.parallel_for(&mut y, kernel!(|i, y| *y = 10.0 * x[i]))?;
    // SAFETY: the signatures are cuBLAS's, and both vectors have three elements.
    unsafe {
        let (blas, mut handle) = (Library::new("libcublas.so.13").unwrap(), null_mut());
        call!(blas, "cublasCreate_v2", &raw mut handle => *mut Handle);
        exec.with_stream((x.view(), y.raw()), |stream, (x, y)| {
            call!(blas, "cublasSetStream_v2", handle => Handle, stream => Handle);
            call!(blas, "cublasDaxpy_v2", handle => Handle, 3 => i32, &2.0 => &f64,
                x.pointer().as_ptr() => *mut f64, 1 => i32, y.pointer().as_ptr() => *mut f64, 1 => i32);
        })?;
        assert_eq!(y.to_vec()?, [12.0, 24.0, 36.0]);
        call!(blas, "cublasDestroy_v2", handle => Handle);
    }
    Ok(())
}
