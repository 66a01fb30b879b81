//! Performance portability for Rust.
