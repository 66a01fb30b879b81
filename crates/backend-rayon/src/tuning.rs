//! How launches are cut up.

use std::time::Duration;

/// A launch that should take less than this stays on its caller's thread.
pub const INLINE: Duration = Duration::from_micros(4);
/// A launch that seems to take less than this may really be shorter than [`INLINE`].
pub const DOUBTFUL: Duration = Duration::from_micros(16);
/// Of each this many such launches, [`RETRIES`] in a row run inline to find out.
pub const RETRY_PERIOD: u32 = 128;
/// Enough for the estimate to fall from [`DOUBTFUL`], after one run that warms the cache.
pub const RETRIES: u32 = 4;
/// A launch that has been inline for this long was misjudged, and shares out the rest.
pub const INLINE_OVERRUN: Duration = Duration::from_micros(10);
/// The time that a task should take: claiming one then costs under 1%.
pub const TASK: Duration = Duration::from_micros(20);
/// The most tasks for a thread, and the number when a kernel's cost is unknown.
pub const TASKS_PER_THREAD: usize = 32;
/// The most items of a range launch that run between looks at the fault flag.
pub const STOP_CHECK_ITEMS: usize = 1 << 16;
/// Tasks of long loops start on multiples of this, so vectors are aligned and lines not shared.
pub const ALIGNED_ITEMS: usize = 64;
/// The fewest items in such a loop.
pub const ALIGNED_MIN_ITEMS: usize = 1 << 14;

/// How often a scan looks for an earlier tile's total before it offers its core to others.
pub const SCAN_SPINS: usize = 256;

/// The bytes of copying or zeroing that are worth a task.
pub const COPY_TASK_BYTES: usize = 16 << 10;

/// Allocations from this size on ask for huge pages.
pub const HUGE_PAGE_MIN_BYTES: usize = 4 << 20;
/// Workspaces from this size on are kept for reuse. The system allocator reuses smaller ones.
pub const KEPT_WORKSPACE_MIN_BYTES: usize = 64 << 10;
/// The scratch that a team is told it can opt in to: what stays in a core's cache.
pub const LARGE_SCRATCH_BYTES: usize = 256 << 10;

// The numbers below shape the trees of reductions and scans, so they affect how floats round.

/// The bytes of items that a reduction evaluates before it combines them.
pub const REDUCE_BLOCK_BYTES: usize = 8 << 10;
/// The bytes of groups' totals that fit on the stack.
pub const REDUCE_TOTALS_BYTES: usize = 32 << 10;
/// Up to this many items, threads share a reduction item by item.
pub const REDUCE_SHORT: usize = 1 << 10;
/// The most groups, which are what threads share, in a longer reduction.
pub const REDUCE_GROUPS: usize = 256;
/// Their number while groups are shorter than that, since each has a fixed cost.
pub const REDUCE_FEW_GROUPS: usize = 64;
/// The items at which a commutative fold moves to registers.
pub const REDUCE_TAIL: usize = 32;
/// The most items that are combined one after another when vectors cannot combine them.
pub const REDUCE_RUN: usize = 16;
/// The largest values whose fields vectors combine, one field to a vector.
pub const REDUCE_FIELDS_BYTES: usize = 32;
/// The rows of a table of such values, whose columns are combined side by side.
pub const REDUCE_ROWS: usize = 8;
/// The fewest items that make tables wide enough for that.
pub const REDUCE_TABLES_MIN: usize = REDUCE_FEW_GROUPS * REDUCE_ROWS * 32;
/// Groups are a multiple of this long.
pub const REDUCE_GROUP_MIN: usize = 32;
/// The most bytes of items in a tile of a scan.
pub const SCAN_TILE_BYTES: usize = 64 << 10;
/// A short scan is cut into about this many tiles.
pub const SCAN_TILES: usize = 16;
/// The items that a scan combines one after another.
pub const SCAN_RUN: usize = 8;
