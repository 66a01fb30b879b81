//! Sorts and reductions of many segments of one sequence.
//!
//! Every call checks its [`Segments`] on the device before it writes anything, and bins them by
//! length there, so it never waits and can be captured in a graph.

mod audit;
mod host;
mod reduce;
mod segments;
mod sort;
mod tuning;

pub(crate) use audit::check_bounds;
pub(crate) use reduce::Runs;
pub use reduce::{SegmentedReduce, segmented_reduce};
pub use segments::{IntoSegments, Segments};
pub use sort::{SegmentedSort, segmented_sort, segmented_sort_by_key};
