//! Granum's HIP backend.

pub mod dialect;
