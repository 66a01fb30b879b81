//! Granum's CUDA backend: cust for the driver, and NVRTC for kernels.
//!
//! Both are opened at run time, so a program built with this crate starts on any machine, and gets
//! an error value where either is missing.

#[cfg(feature = "driver")]
mod api;
#[cfg(feature = "driver")]
mod buffer;
#[cfg(feature = "driver")]
mod context;
#[cfg(feature = "driver")]
mod device;
pub mod dialect;
#[cfg(feature = "driver")]
mod function;
#[cfg(feature = "driver")]
mod queue;

#[cfg(feature = "driver")]
pub use device::CudaDriver;

/// An execution space on an NVIDIA GPU.
///
/// ```
/// use granum_backend_cuda::Cuda;
///
/// match Cuda::new(0) {
///     Ok(exec) => println!("running on {exec:?}"),
///     Err(reason) => println!("{reason}"),
/// }
/// ```
#[cfg(feature = "driver")]
pub type Cuda = granum_gpu::Gpu<CudaDriver>;
