//! The sizes at which segmented algorithms change method.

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

/// The most items that a CPU reduces without halving them.
pub const HOST_LEAF: usize = 256;
/// The accumulators that a CPU interleaves for a commutative operator.
pub const HOST_ACCUMULATORS: usize = 16;
/// The fewest items and segments that are worth a task.
pub const HOST_TASK_MIN: usize = 1 << 12;
/// The most tasks for each thread.
pub const HOST_TASKS_PER_THREAD: usize = 32;
/// The longest segment that a CPU reduces on one thread.
pub const HOST_SERIAL_MAX: usize = 1 << 18;
