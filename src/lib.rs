//! Performance portability for Rust: write a kernel once, and run it on a CPU's cores or on a GPU
//! through CUDA, HIP or Vulkan.
//!
//! ```
//! use granum::prelude::*;
//!
//! #[device]
//! fn lennard_jones<T: Real>(r2: T) -> T {
//!     let s6 = r2.powi(-3);
//!     T::from_f64(4.0) * s6 * (s6 - T::ONE)
//! }
//!
//! fn run<E: ExecutionSpace>(exec: &E, a: f64, input: &[f64]) -> granum::Result<f64> {
//!     let x = View::from_slice(exec, "x", input)?;
//!     let mut y = View::zeros(exec, "y", [x.len()])?;
//!     exec.parallel_for(&mut y, kernel!(|i, y| *y = a * lennard_jones(x[i])))?;
//!     sort(exec, &mut y)?;
//!     exec.parallel_reduce(0..x.len(), Sum, kernel!(|i| x[i] * y[i]))
//! }
//!
//! fn main() -> granum::Result<()> {
//!     println!("{}", with_backend!(|exec| run(exec, 2.0, &[1.0, 1.5, 2.0]))?);
//!     Ok(())
//! }
//! ```
//!
//! The features `cuda`, `hip` and `vulkan` add up; [`Rayon`] is always there.
//! The feature `mpi` adds the module of that name, for runs on several ranks.

mod choice;

pub use choice::{AnySpace, DefaultSpace, devices};
pub use granum_algorithms as algorithms;
#[cfg(feature = "cuda")]
pub use granum_backend_cuda::Cuda;
#[cfg(feature = "hip")]
pub use granum_backend_hip::Hip;
pub use granum_backend_rayon::Rayon;
#[cfg(feature = "vulkan")]
pub use granum_backend_vulkan::Vulkan;
pub use granum_core::*;
#[cfg(any(feature = "cuda", feature = "hip", feature = "vulkan"))]
pub use granum_gpu::AnyGpu;
#[cfg(feature = "mpi")]
pub use granum_mpi as mpi;

#[cfg(not(feature = "cuda"))]
#[doc(hidden)]
pub use __drop as __if_cuda;
#[cfg(not(feature = "hip"))]
#[doc(hidden)]
pub use __drop as __if_hip;
#[cfg(not(feature = "vulkan"))]
#[doc(hidden)]
pub use __drop as __if_vulkan;
#[cfg(feature = "cuda")]
#[doc(hidden)]
pub use __keep as __if_cuda;
#[cfg(feature = "hip")]
#[doc(hidden)]
pub use __keep as __if_hip;
#[cfg(feature = "vulkan")]
#[doc(hidden)]
pub use __keep as __if_vulkan;

/// What most programs need.
pub mod prelude {
    pub use granum_algorithms::prelude::*;
    pub use granum_core::prelude::*;

    #[cfg(feature = "cuda")]
    pub use crate::Cuda;
    #[cfg(feature = "hip")]
    pub use crate::Hip;
    #[cfg(feature = "vulkan")]
    pub use crate::Vulkan;
    pub use crate::{DefaultSpace, Rayon, with_backend};
}

/// Runs the manual's snippets as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/guide.md")]
    struct Guide;
    #[doc = include_str!("../docs/views.md")]
    struct Views;
    #[doc = include_str!("../docs/kernel-language.md")]
    struct KernelLanguage;
    #[doc = include_str!("../docs/teams.md")]
    struct Teams;
    #[doc = include_str!("../docs/algorithms.md")]
    struct Algorithms;
    #[doc = include_str!("../docs/safe-writes.md")]
    struct SafeWrites;
    #[doc = include_str!("../docs/containers.md")]
    struct Containers;
    #[doc = include_str!("../docs/kokkos.md")]
    struct Kokkos;
}
