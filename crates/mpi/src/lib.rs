//! Granum across the ranks of an MPI job: messages and collectives of views, reductions, halo
//! exchange and sorting.
// What follows this, the example too, exists only with an MPI.
#![cfg(feature = "system")]
//!
//! [`run`] or [`run_on`] hands a closure a [`Comm`], whose methods are the operations. An error on
//! one rank, or arguments that disagree across ranks, ends the run with an error on every rank.
//!
//! ```no_run
//! use granum::prelude::*;
//!
//! fn main() -> granum::Result<()> {
//!     granum::mpi::run(|comm| {
//!         with_backend!(|exec| {
//!             let keys = View::from_slice(exec, "keys", &[comm.rank(), 7])?;
//!             let sorted = comm.sort(exec, &keys)?;
//!             println!("{:?} of {}", sorted.to_vec()?, comm.reduce(exec, &keys, Sum)?);
//!             Ok(())
//!         })
//!     })
//! }
//! ```

extern crate granum_core as granum;

mod collectives;
mod comm;
mod decomposition;
mod envelope;
mod gpu_aware;
mod halo;
mod link;
mod messages;
mod node;
mod packing;
mod reductions;
mod route;
mod sort;
mod splitters;
mod tree;
mod tuning;

pub use comm::{Comm, run, run_on};
pub use decomposition::Decomposition;
pub use halo::Halo;
/// The `mpi` crate, whose communicators [`run_on`] takes.
pub use mpi as rsmpi;

/// Tests the manual's snippets.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/mpi.md")]
struct Manual;
