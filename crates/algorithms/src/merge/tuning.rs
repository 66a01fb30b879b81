//! The sizes of the comparison sorts' parts.

use std::ops::Range;

use granum::{Properties, Teams};

use super::tile::scratch_bytes;

/// Items a lane, for items of up to so many bytes. Odd counts keep lanes in different banks.
pub(super) const NARROW: (usize, usize) = (17, 4);
pub(super) const MEDIUM: (usize, usize) = (9, 16);
/// Items a lane, for larger items.
pub(super) const WIDE: usize = 3;
/// The most lanes of a team that sorts a tile. Each doubling saves a pass over memory.
const SORT_LANES: usize = 512;
/// The most lanes of a team that merges a tile.
const MERGE_LANES: usize = 256;
/// The lanes that a compute unit should hold as they sort and merge narrow items. This caps their
/// registers; wider items need more of those.
const RESIDENT_SORT_LANES: usize = 1536;
const RESIDENT_MERGE_LANES: usize = 2048;
/// The lanes of a team that cuts merges into tiles, and of its warps.
pub(super) const CUT_LANES: usize = 64;
pub(super) const CUT_WIDTH: usize = 16;
/// The parts that a cut divides its range into for each wait for memory.
pub(super) const CUT_WAYS: u32 = 4;

/// The items that a CPU sorts with a network.
pub(super) const HOST_LEAF: usize = 8;
/// The fewest items that repay a task of their own.
const HOST_TASK_ITEMS: usize = 2048;
/// Tasks for each thread, which even out their loads.
const HOST_TASKS_PER_WORKER: usize = 4;

/// The tasks, a power of two, that share `len` items.
pub(super) fn host_tasks(len: usize, workers: usize) -> usize {
    1 << (len / HOST_TASK_ITEMS).clamp(1, workers * HOST_TASKS_PER_WORKER).ilog2()
}

/// The teams of a GPU's sort. Their sizes are powers of two, and the first is no smaller.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tiling {
    sort_lanes: usize,
    merge_lanes: usize,
    items: usize,
}

impl Tiling {
    /// The tiling for many items of type `T`.
    pub fn of<T>(device: &Properties) -> Self {
        Self::with_items::<T>(device, items::<T>())
    }

    /// The tiling for few: the fewer items a lane has, the sooner one team is done.
    pub fn for_few<T>(device: &Properties) -> Self {
        Self::with_items::<T>(device, items::<T>().min(MEDIUM.0))
    }

    fn with_items<T>(device: &Properties, items: usize) -> Self {
        let fits = |&lanes: &usize| {
            lanes <= device.max_team_size
                && scratch_bytes(lanes, items, size_of::<T>()) <= device.scratch_bytes
        };
        let sizes = (0..=SORT_LANES.ilog2()).rev().map(|bits| 1 << bits);
        let sort_lanes = sizes.into_iter().find(fits).unwrap_or(1);
        Self { sort_lanes, merge_lanes: sort_lanes.min(MERGE_LANES), items }
    }

    pub fn sort_tile(&self) -> usize {
        self.sort_lanes * self.items
    }

    pub fn merge_tile(&self) -> usize {
        self.merge_lanes * self.items
    }

    /// The teams that sort the tiles of `len` items.
    pub fn sorters(&self, len: usize) -> Teams<Range<usize>> {
        self.teams(len, self.sort_lanes, RESIDENT_SORT_LANES)
    }

    /// The teams that merge them.
    pub fn mergers(&self, len: usize) -> Teams<Range<usize>> {
        self.teams(len, self.merge_lanes, RESIDENT_MERGE_LANES)
    }

    fn teams(&self, len: usize, lanes: usize, resident: usize) -> Teams<Range<usize>> {
        let per_unit = if self.items == NARROW.0 { resident / lanes } else { 0 };
        Teams::new(len.div_ceil(lanes * self.items), lanes).per_unit(per_unit as u32)
    }

    /// The merge passes that follow the sort of the tiles.
    pub fn passes(&self, len: usize) -> usize {
        len.div_ceil(self.sort_tile()).next_power_of_two().ilog2() as usize
    }
}

/// Items a lane, for many items of type `T`.
pub(super) const fn items<T>() -> usize {
    match size_of::<T>() {
        bytes if bytes <= NARROW.1 => NARROW.0,
        bytes if bytes <= MEDIUM.1 => MEDIUM.0,
        _ => WIDE,
    }
}

/// Evaluates `$call` with the constant `$n` set to [`items`] of `$item`. No other is compiled.
macro_rules! with_items {
    ($item:ty, |$n:ident| $call:expr) => {{
        use super::tuning::{MEDIUM, NARROW, WIDE, items};
        if const { items::<$item>() == NARROW.0 } {
            const $n: usize = NARROW.0;
            $call
        } else if const { items::<$item>() == MEDIUM.0 } {
            const $n: usize = MEDIUM.0;
            $call
        } else {
            const $n: usize = WIDE;
            $call
        }
    }};
}
pub(super) use with_items;
