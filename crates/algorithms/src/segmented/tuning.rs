//! The sizes at which segmented algorithms change method.

use crate::sort::device::tuning::Shape;

/// The lanes of a team that checks or reduces segments.
pub const TEAM_SIZE: usize = 256;
/// The teams for each compute unit in a launch whose work only the device knows.
pub const TEAMS_PER_UNIT: usize = 8;

/// The longest range whose items one lane claims by itself.
pub const LANE_CLAIM_MAX: usize = 256;
/// The fewest items for which a further lane claims a part of the average segment.
pub const CLAIM_SHARE: usize = 1 << 12;

/// The longest segment that one lane reduces.
pub const LANE_REDUCE_MAX: usize = 32;
/// The longest segment that a warp reduces.
pub const WARP_REDUCE_MAX: usize = 2048;
/// The items that a warp aims to reduce, in several segments.
pub const WARP_REDUCE_ITEMS: usize = 1024;
/// A longer segment is reduced in chunks of this many items, by a team or a task each.
pub const REDUCE_CHUNK: usize = 1 << 14;
/// The most teams for each compute unit that reduce short segments, and that reduce chunks.
pub const REDUCE_TEAMS_PER_UNIT: usize = 32;
/// The items that a lane loads at a time.
pub const REDUCE_BATCH: usize = 8;
/// Those of a segment that it has to itself.
pub const LANE_REDUCE_BATCH: usize = 4;
/// The largest partial result for which it loads several.
pub const BATCHED_BYTES_MAX: usize = 16;

/// The segments that a CPU checks in one loop.
pub const HOST_AUDIT_RUN: usize = 1 << 10;
/// The most items that a CPU reduces without halving them.
pub const HOST_LEAF: usize = 256;
/// The accumulators that a CPU interleaves for a commutative operator: a power of two.
pub const HOST_ACCUMULATORS: usize = 8;
/// The fewest items and segments in a run of segments that a thread takes.
pub const HOST_RUN_MIN: usize = 1 << 12;
/// The most such runs for each thread.
pub const HOST_RUNS_PER_THREAD: usize = 32;
/// If segments are shorter than this on average, a CPU takes those of one length together.
pub const HOST_CLASSES: usize = 16;
/// The longest segment that a CPU reduces on one thread.
pub const HOST_SERIAL_MAX: usize = 1 << 18;
/// A CPU sorts a segment on all threads if it has more than a thread's share of the items over this.
pub const HOST_SORT_SLACK: usize = 2;
/// The longest segment that a CPU sorts on one thread, however few items there are.
pub const HOST_SERIAL_SORT: usize = 1 << 13;

/// The most segments that a lane bins, which lets it merge its marks.
pub const PLAN_RUN: usize = 8;
/// The lanes that bin segments before each takes more than one.
pub const PLAN_LANES: usize = 1 << 16;

/// The items for each lane of a window. An odd number keeps lanes that scan in different banks.
pub const WINDOW_ITEMS: usize = 9;
/// The most lanes of a window's team.
pub const WINDOW_LANES: usize = 512;
/// Such teams where nothing bounds registers. Through Vulkan, an H100's unit has the scratch memory for
/// two, and the registers while a lane has at most 80.
pub const UNBOUNDED_WINDOW: Shape = Shape { size: 384, per_unit: 2 };
/// The most lanes if segments are tiny on average.
pub const SMALL_WINDOW_LANES: usize = 256;
/// The greatest average that counts as tiny.
pub const TINY_AVERAGE: usize = 8;
/// Its lanes are a multiple of this.
pub const WINDOW_LANE_STEP: usize = 64;
/// The lanes of such teams that a compute unit should hold at once.
pub const WINDOW_RESIDENT_LANES: usize = 1024;
/// A window whose segments are no longer than this, at most 31, is sorted by counting.
pub const TINY_MAX: u32 = 20;
/// The items that a count takes at a time.
pub const TINY_BATCH: u32 = 5;
/// The longest segment that shares a window with others is this many times the average one.
pub const SHORT_SPREAD: usize = 32;
/// Its bounds. A lower one leaves more of each tile to the window, and more segments to jobs.
pub const SHORT_LIMITS: (usize, usize) = (256, 1024);
/// The most eighths of a window's tile that are kept for the end of its last segment.
pub const OVERHANG_EIGHTHS: usize = 3;

/// The most items for each lane in the library's own tiles of one segment.
pub const TILE_ITEMS: usize = 17;
/// Long segments are cut into blocks, each a whole number of tiles and about this share of all items.
pub const BLOCKS: usize = 4096;
/// The blocks whose counts a lane reads at a time.
pub const ROW_BATCH: usize = 8;
/// A launch that sorts tiles has at most this many teams for each that the device holds at once.
pub const WAVES: usize = 16;
/// The most teams that partition on a compute unit at once. More would leave them too few registers.
pub const PARTITIONS_PER_UNIT: u32 = 2;
