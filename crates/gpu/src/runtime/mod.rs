//! The runtime that every GPU backend shares, over the [driver](crate::driver) traits.
//!
//! A [`Context`] is an open device, with its memory pools and compiled kernels. An [`Instance`] is
//! a counted handle on one of its streams. A [`Block`] is the memory behind a view, and knows the
//! instances that use it.
//!
//! Locks are taken in this order: a pool or the context's crossing lock, a stream, a block's users.
//! Only the holder of the crossing lock ever holds two streams.

mod block;
mod context;
mod disk_cache;
mod fault;
mod foreign;
mod graph;
mod instance;
mod kernels;
mod mailbox;
mod order;
mod pool;
mod print;
mod settings;
mod step;
mod stream;
#[cfg(test)]
mod tests;
mod transfer;

pub use block::Block;
pub use context::Context;
pub use instance::Instance;
pub use kernels::{Compiled, Key};

use granum_core::memory::{Access, Allocation};

/// An allocation that a command touches, and how.
pub type Use<'a> = (&'a Allocation, Access);
