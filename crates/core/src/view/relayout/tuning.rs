//! How copies between layouts are cut into tiles.

/// Runs of this many bytes that are neighbours on both sides need no stage.
pub const LONG_RUN_BYTES: usize = 256;
/// Nor do elements larger than this, which fill what memory moves at once.
pub const LARGEST_STAGED_BYTES: usize = 32;
/// A stage is larger than its tile by up to one part in this many.
pub const PADDING: usize = 16;

/// The bytes of a CPU's tile, which stays in the first-level cache.
pub const TILE_BYTES: usize = 32 << 10;
/// Fewer elements than this do not repay starting a loop.
pub const SHORT_ROW: usize = 8;
/// The most tasks for a thread.
pub const TASKS_PER_THREAD: usize = 8;

/// The most lanes in a GPU's team.
pub const TEAM: usize = 256;
/// The bytes that a lane has in flight.
pub const LANE_BYTES: usize = 64;
/// The most elements that it has.
pub const MOST_ITEMS: usize = 16;
