//! Granum's CUDA backend.
