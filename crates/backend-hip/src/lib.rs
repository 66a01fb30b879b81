//! Granum's backend for AMD GPUs, on ROCm 6 or 7.
//!
//! The HIP runtime and hipRTC are opened at run time, so a program started where there is no ROCm
//! or no GPU gets an error value. This backend has not run on AMD hardware; `docs/hip.md` says how
//! it is tested.

#[cfg(feature = "driver")]
mod api;
#[cfg(feature = "driver")]
mod buffer;
#[cfg(feature = "driver")]
mod device;
pub mod dialect;
#[cfg(feature = "driver")]
mod function;
#[cfg(feature = "driver")]
mod queue;

#[cfg(feature = "driver")]
pub use device::HipDriver;

/// An execution space on an AMD GPU.
#[cfg(feature = "driver")]
pub type Hip = granum_gpu::Gpu<HipDriver>;
