//! Granum's CPU backend: kernels run as native code on a rayon pool.
//!
//! Launches have finished when they return. Short ones stay on the calling thread, and others start
//! on all cores in a few microseconds. Kernels are compiled for the baseline, AVX2 and AVX-512, and
//! the best is chosen at run time. `RAYON_NUM_THREADS` sets the number of threads.
//!
//! A kernel's first launch also compiles it as for a GPU, so a kernel that runs here is portable.

extern crate granum_core as granum;

mod backend;
mod bytes;
mod capture;
mod job;
mod loops;
mod memory;
mod pool;
mod reduce;
mod registry;
mod scan;
mod schedule;
mod space;
mod stage;
mod tuning;
mod uses;
mod vectorise;

pub use pool::Pool;
pub use space::Rayon;
