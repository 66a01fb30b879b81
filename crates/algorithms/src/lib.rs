//! Granum's sorts, reductions, scans, searches and random numbers.
//!
//! Each is written once, on the public interface of `granum-core`, and runs on every backend. The
//! simple call is a function; its options are in a builder of the same name.

extern crate granum_core as granum;

pub mod access;
mod cache;
mod comparator;
pub mod containers;
mod merge;
mod permutation;
pub mod random;
mod reduce;
mod scan;
mod search;
pub mod segmented;
pub mod sort;
mod stage;
mod standard;
pub mod team;
pub mod writes;

pub use access::{computed, constant, consumer};
pub use comparator::{Ascending, Comparator, Descending};
pub use merge::{Merge, MergeSort, TileSort, merge, sort_by, zip};
pub use permutation::{BinSort, Binnable, Permutable, Permute, UniformBins, argsort, permute};
pub use random::{FillRandom, RandomPool, fill_random};
pub use reduce::{Reduce, reduce};
pub use scan::{Scan, exclusive_scan, inclusive_scan};
pub use search::{Flag, Search, binary_search, lower_bound, upper_bound};
pub use segmented::{SegmentedReduce, Segments, segmented_reduce};
pub use segmented::{SegmentedSort, segmented_sort, segmented_sort_by_key};
pub use sort::{DoubleBuffer, RadixSort, sort, sort_by_key};
pub use standard::*;

/// What `granum::prelude` takes from this crate.
pub mod prelude {
    pub use crate::containers::{
        Bitset, DualView, MapKey, ScatterView, UnorderedMap, UnorderedSet,
    };
    pub use crate::sort::{DoubleBuffer, RadixSort, sort, sort_by_key};
    pub use crate::writes::{BoundedList, BoundedLists, Offsets, UniqueIndices};
    pub use crate::{Ascending, Descending, Search, binary_search, lower_bound, upper_bound};
    pub use crate::{BinSort, Permute, UniformBins, argsort, permute};
    pub use crate::{Count, Find, all, any, count, count_if, equal, find, find_if, is_sorted};
    pub use crate::{FillRandom, RandomPool, fill_random};
    pub use crate::{Histogram, ReduceByKey, histogram, reduce_by_key};
    pub use crate::{Merge, MergeSort, TileSort, merge, sort_by};
    pub use crate::{Partition, Select, copy_if, partition, remove_if, unique};
    pub use crate::{Reduce, Scan, exclusive_scan, inclusive_scan, reduce};
    pub use crate::{SegmentedReduce, Segments, segmented_reduce};
    pub use crate::{adjacent_difference, fill, reverse, rotate, transform};
    pub use crate::{computed, constant, consumer, zip};
    pub use crate::{segmented_sort, segmented_sort_by_key};
}
