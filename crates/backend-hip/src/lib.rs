//! Granum's HIP backend.
