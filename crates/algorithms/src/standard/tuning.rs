//! The numbers that the standard algorithms are tuned by.

use granum::Properties;

/// The lanes of a team that compacts a tile. Tiles wait for earlier ones, so only large ones keep
/// enough data in flight.
pub const COMPACTION_LANES: usize = 512;
/// How many such teams a compute unit should hold at once.
pub const COMPACTIONS_PER_UNIT: u32 = 2;
/// Scratch memory that is left for such a team's scans and broadcasts, in bytes for each lane.
pub const COMPACTION_RESERVED_BYTES: usize = 8;
/// Polls of a look-back between checks for a fault.
pub const POLLS_PER_CHECK: u32 = 256;
/// The bytes of a CPU's tile, which stays in a core's cache.
pub const HOST_TILE_BYTES: usize = 64 << 10;

/// The lanes of a team that searches.
pub const FIND_LANES: usize = 256;
/// The most such teams for each compute unit. Each costs a little even after a match.
pub const FIND_TEAMS_PER_UNIT: usize = 32;
/// The items that a CPU thread searches between looks at the others' result.
pub const HOST_FIND_BLOCK: usize = 1 << 13;

/// The most lanes of a team that counts keys.
pub const HISTOGRAM_LANES: usize = 1024;
/// The words of scratch memory for each of them.
pub const SLOTS_PER_LANE: usize = 16;
/// The vectors of keys of one byte that a lane loads before it counts any.
pub const VECTOR_BATCH: usize = 2;
/// The most teams that count on each compute unit.
pub const HISTOGRAMS_PER_UNIT: usize = 2;
/// The keys whose bins a CPU computes, in vectors, before it counts any. If they are all in one,
/// it counts them at once.
pub const HOST_KEY_BATCH: usize = 256;
/// It asks for a line of later keys each time that it has counted this many.
pub const HOST_KEY_GROUP: usize = 16;
/// How much later they are.
pub const HOST_KEYS_AHEAD: usize = 4 * HOST_KEY_BATCH;
/// A CPU thread's copies of each counter, so that equal keys close together do not wait for each other.
pub const HOST_COPIES: usize = 4;
/// The most bins that get such copies.
pub const HOST_COPIED_BINS: usize = 512;
/// The fewest keys that are worth a CPU thread's own counters.
pub const HOST_KEYS_MIN: usize = 1 << 13;
/// CPU threads share their counters if they would otherwise have more than the keys and than this.
pub const HOST_PRIVATE_COUNTERS: usize = 1 << 20;

/// The lanes that count keys on each compute unit. Only bytes leave registers for two full teams.
pub const fn histogram_lanes_per_unit<T>() -> usize {
    if size_of::<T>() == 1 { 2 * HISTOGRAM_LANES } else { HISTOGRAM_LANES }
}

/// The largest team of a power of two lanes, up to `wanted`.
pub fn lanes(device: &Properties, wanted: usize) -> usize {
    1 << wanted.min(device.max_team_size).ilog2()
}

/// Evaluates `$body` with `$items`, a constant, set to how many `$item`s a lane holds of a tile.
macro_rules! with_items {
    (histogram, $item:ty, $items:ident => $body:expr) => {
        with_items!(@[4 => 16, 8 => 8, 32 => 2], $item, $items => $body)
    };
    // Odd counts keep lanes that read runs of scratch memory on different banks.
    (staged, $item:ty, $items:ident => $body:expr) => {
        with_items!(@[4 => 31, 8 => 17, 16 => 9, 32 => 5], $item, $items => $body)
    };
    ($item:ty, $items:ident => $body:expr) => {
        with_items!(@[4 => 32, 8 => 16, 16 => 8, 32 => 4], $item, $items => $body)
    };
    (@[$($bytes:literal => $count:literal),*], $item:ty, $items:ident => $body:expr) => {
        $(if const { size_of::<$item>() <= $bytes } {
            const $items: usize = $count;
            $body
        } else)* {
            const $items: usize = 1;
            $body
        }
    };
}
pub(super) use with_items;
