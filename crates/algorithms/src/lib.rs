//! Granum's sorts, reductions, scans, searches and random numbers.

pub mod sort;
