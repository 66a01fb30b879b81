//! Three levels of parallelism, scratch that a launch sizes, scheduling, printing, complex numbers.

#[path = "../common/mod.rs"]
mod common;

mod complex;
mod print;
mod schedule;
mod scratch;
mod threads;
