//! Permutations: finding the one that sorts or bins keys, and applying one to views.

mod apply;
mod argsort;
mod bins;
mod uniform;

pub use apply::{Permutable, Permute, permute};
pub use argsort::argsort;
pub use bins::BinSort;
pub(crate) use uniform::EvenBins;
pub use uniform::{Binnable, UniformBins};
