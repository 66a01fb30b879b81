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
