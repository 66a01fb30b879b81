//! Comparison sorts, from one lane's network up to a whole sequence, and merges.

mod cuts;
mod group;
mod host;
mod network;
mod pass;
mod path;
mod ranks;
mod sequences;
mod sort;
mod tile;
mod tuning;
mod two_runs;
mod warp;

pub use group::TileSort;
pub(crate) use sequences::Zipped;
pub use sequences::zip;
pub use sort::{MergeSort, sort_by};
pub use two_runs::{Merge, merge};
