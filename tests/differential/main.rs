//! Runs a corpus of kernels on the selected backend, and compares with the same text compiled as
//! plain Rust: bit for bit, NaN payloads aside, unless a table states a bound.

#[macro_use]
mod harness;

mod casts;
mod control;
mod data;
mod edges;
mod floats;
mod generics;
mod idioms;
mod integers;
mod lines;
mod maths;
mod names;
