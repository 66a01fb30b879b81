//! Granum's CPU backend.
