//! Granum's CUDA backend.

pub mod dialect;
