//! Three levels of parallelism, scratch that a launch sizes, scheduling, printing, complex numbers,
//! and mistakes in their use.

#[path = "../common/mod.rs"]
mod common;

mod complex;
mod misuse;
mod print;
mod schedule;
mod scratch;
mod threads;
