//! Sorting.

pub mod host;
mod key;

pub use key::{RadixBits, RadixKey};
