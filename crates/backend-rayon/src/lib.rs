//! Granum's CPU backend.

mod pool;

pub use pool::Pool;
