//! Counter-based random numbers: one seed gives the same streams on every backend, at any number
//! of threads, and on the host.

mod fill;
mod flat;
mod generator;
mod normal;
mod philox;
mod uniform;

pub use fill::{FillRandom, fill_random};
pub use flat::Fillable;
pub use generator::{Generator, RandomPool};
pub use normal::FillNormal;
pub use philox::philox4x32_10;
pub use uniform::Uniform;
