//! The numbers that the strategies are tuned by.

use granum_core::{Properties, TeamShape};

/// Threads in a team of a flat launch.
pub(crate) const RANGE_TEAM_SIZE: u32 = 256;

/// Lanes in a team of a reduction or a scan, unless its values are too large.
const TEAM_SIZE: usize = 256;

/// Teams that a long reduction starts for each compute unit: a few times as many as fit at once,
/// so that units that finish early find more to do.
pub(super) const REDUCE_TEAMS_PER_UNIT: usize = 16;

/// The longest chain of additions that counts as pairwise, as in NumPy's blocks.
pub(super) const LONGEST_CHAIN: usize = 16;

/// Warps of a scan's team that look back at once, each at its own levels.
pub(super) const LOOK_BACK_WARPS: usize = 4;

/// Polls of a look-back between checks for a fault, which all teams read from one address.
pub(super) const POLLS_PER_CHECK: u32 = 32;

/// Evaluates `$body` with `$items`, a constant, set to the items that a lane takes at once: those of
/// the first row whose size in bytes is at least that of `$value`, or else one.
macro_rules! with_items {
    (reduce, $($rest:tt)*) => {
        $crate::strategy::tuning::with_items!([4 => 16, 16 => 8, 64 => 2], $($rest)*)
    };
    // A lane's items are neighbours, so more of them spread a warp's load over more cache lines.
    (ordered_reduce, $($rest:tt)*) => {
        $crate::strategy::tuning::with_items!([4 => 8, 16 => 4, 64 => 2], $($rest)*)
    };
    // Odd counts keep lanes that read runs of scratch memory on different banks.
    (scan, $($rest:tt)*) => {
        $crate::strategy::tuning::with_items!([4 => 27, 8 => 15, 16 => 7, 32 => 3], $($rest)*)
    };
    ([$($bytes:literal => $count:literal),*], $value:ty, $items:ident => $body:expr) => {
        $(if const { size_of::<$value>() <= $bytes } {
            const $items: usize = $count;
            $body
        } else)* {
            const $items: usize = 1;
            $body
        }
    };
}
pub(super) use with_items;

/// The largest team, of at least two lanes, whose scratch memory fits on the device.
pub(super) fn team(device: &Properties, scratch_bytes: impl Fn(usize) -> usize) -> TeamShape {
    let mut size = TEAM_SIZE.min(1 << device.max_team_size.ilog2());
    while size > 2 && scratch_bytes(size) > device.scratch_bytes {
        size /= 2;
    }
    TeamShape { size: size as u32, teams_per_unit: 0, large_scratch: true }
}
