//! The sizes of the comparison sorts' parts.

use std::ops::Range;

use granum::{DeviceKind, Properties, Teams};

use super::ranks::Rank;
use super::tile::scratch_bytes;

/// Items a lane, for items of up to so many bytes. Odd counts keep lanes in different banks.
pub(super) const NARROW: (usize, usize) = (17, 4);
pub(super) const MEDIUM: (usize, usize) = (9, 16);
/// Items a lane, for larger items.
pub(super) const WIDE: usize = 3;
/// A warp's stable sort is unrolled if a lane's keys have at most this many bytes.
pub(super) const UNROLLED_BYTES: usize = 16;
/// The runs that a sort merges at once. Each doubling halves the passes over memory.
pub(super) const WAYS: usize = 4;
/// The most lanes of a team that sorts a tile, and of one that merges it.
const SORT_LANES: usize = 512;
const MERGE_LANES: usize = 256;
/// With this many tiles for each compute unit, a sort doubles them if that saves it a pass.
const TILES_TO_DOUBLE: usize = 8;
/// One lane in this many has no items, so that each merge within a tile can start at a lane.
const LANES_PER_SPARE: usize = 64;
/// The lanes that a compute unit should hold as they sort and merge narrow items. This caps their
/// registers; wider items need more of those.
const RESIDENT_SORT_LANES: usize = 1536;
const RESIDENT_MERGE_LANES: usize = 2048;
/// The lanes of a team that cuts merges of two runs into tiles.
const CUT_LANES: usize = 64;
/// The parts that such a cut divides its range into for each wait for memory.
pub(super) const CUT_WAYS: u32 = 4;
/// The lanes that share a cut of more runs, and the cuts of their team.
pub(super) const CUT_WIDTH: usize = 32;
const CUT_WARPS: usize = 8;

/// The lanes of a team that cuts merges of `ways` runs, and the cuts that it searches for.
pub(super) const fn cutters(ways: usize) -> (usize, usize) {
    if ways == 2 { (CUT_LANES, CUT_LANES) } else { (CUT_WARPS * CUT_WIDTH, CUT_WARPS) }
}

/// The fewest items whose ranks repay a second launch.
const RANKED_MIN: usize = 2048;
/// The items that a team ranks, and how many such teams a compute unit may get.
pub(super) const RANKED_PER_TEAM: usize = 32;
const RANKERS_PER_UNIT: usize = 2;
/// The items that a lane compares its own with at a time.
pub(super) const RANK_BATCH: usize = 16;

/// The items that a CPU sorts with a network.
pub(super) const HOST_LEAF: usize = 8;
/// The neighbours that a CPU compares at a time to see whether its input is in order.
pub(super) const HOST_ORDER_BLOCK: usize = 64;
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
    pub sort_lanes: usize,
    merge_lanes: usize,
    items: usize,
    /// The lanes whose tiles fit in a compute unit's scratch memory.
    fitting_lanes: usize,
}

impl Tiling {
    /// The tiling for many items of type `T`.
    pub fn of<T>(device: &Properties) -> Self {
        Self::within::<T>(device, items::<T>(), (SORT_LANES, device.scratch_bytes))
    }

    /// The tiling for a sort of `len` of them.
    pub fn for_sort<T>(device: &Properties, len: usize) -> Self {
        let usual = Self::of::<T>(device);
        let limits = (2 * usual.sort_lanes, device.large_scratch_bytes);
        let doubled = Self::within::<T>(device, items::<T>(), limits);
        let is_long = len / usual.sort_tile() >= device.compute_units * TILES_TO_DOUBLE;
        if is_long && doubled.passes(len) < usual.passes(len) { doubled } else { usual }
    }

    /// The tiling for few: the fewer items a lane has, the sooner one team is done.
    pub fn for_few<T>(device: &Properties) -> Self {
        Self::within::<T>(device, items::<T>().min(MEDIUM.0), (SORT_LANES, device.scratch_bytes))
    }

    /// The largest teams with at most so many lanes and bytes of scratch memory.
    fn within<T>(device: &Properties, items: usize, (most, bytes): (usize, usize)) -> Self {
        let fits = |&lanes: &usize| {
            lanes <= device.max_team_size && scratch_bytes(lanes, items, size_of::<T>()) <= bytes
        };
        let sizes = ((WAYS / 2).ilog2()..=most.ilog2()).rev().map(|bits| 1 << bits);
        let sort_lanes = sizes.into_iter().find(fits).unwrap_or(WAYS / 2);
        let fitting_lanes = device.large_scratch_bytes / (items * size_of::<T>()).max(1);
        Self { sort_lanes, merge_lanes: sort_lanes.min(MERGE_LANES), items, fitting_lanes }
    }

    pub fn sort_tile(&self) -> usize {
        self.sort_lanes / self.merge_lanes * self.merge_tile()
    }

    pub fn merge_tile(&self) -> usize {
        (self.merge_lanes - (self.merge_lanes / LANES_PER_SPARE).max(WAYS / 2 - 1)) * self.items
    }

    /// The teams that sort the tiles of `len` items.
    pub fn sorters(&self, len: usize) -> Teams<Range<usize>> {
        self.teams(len.div_ceil(self.sort_tile()), self.sort_lanes, RESIDENT_SORT_LANES)
    }

    /// The teams that merge them.
    pub fn mergers(&self, len: usize) -> Teams<Range<usize>> {
        self.teams(len.div_ceil(self.merge_tile()), self.merge_lanes, RESIDENT_MERGE_LANES)
    }

    fn teams(&self, count: usize, lanes: usize, resident: usize) -> Teams<Range<usize>> {
        // Asking for more teams than scratch memory admits would only cost registers.
        let most = resident.div_ceil(lanes).min(self.fitting_lanes / lanes);
        let per_unit = if self.items == NARROW.0 { most } else { 0 };
        Teams::new(count, lanes).per_unit(per_unit as u32).large_scratch()
    }

    /// The merge passes that follow the sort of the tiles.
    pub fn passes(&self, len: usize) -> usize {
        len.div_ceil(self.sort_tile()).next_power_of_two().ilog2().div_ceil(WAYS.ilog2()) as usize
    }

    /// Whether `len` items of type `T` are one tile that is best sorted [by ranks](super::ranks).
    pub fn ranks<T>(&self, device: &Properties, len: usize) -> bool {
        // An emulator's time is its teams' in any case, so it takes the path that GPUs take.
        let has_units = device.kind == DeviceKind::Emulated
            || len <= device.compute_units * RANKERS_PER_UNIT * RANKED_PER_TEAM;
        has_units
            && (RANKED_MIN..=self.sort_tile()).contains(&len)
            && (size_of::<Rank>()..=MEDIUM.1).contains(&size_of::<T>())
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
