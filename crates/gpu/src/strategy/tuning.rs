//! The numbers that the strategies are tuned by.

use granum_core::lower::Grid;
use granum_core::{DeviceKind, DeviceType, Properties, TeamShape};

/// Threads in a team of a flat launch.
const FLAT_TEAM_SIZE: u32 = 256;
/// Indices for each thread of a long flat launch.
const FLAT_ROUNDS: u32 = 4;
/// Indices for each compute unit from which a launch is long: its last teams then hardly matter.
const LONG_LAUNCH: usize = 1 << 16;

/// How a flat launch of `len` indices is divided.
#[inline]
pub(crate) fn flat_grid(device: &Properties, len: usize) -> Grid {
    if len < device.compute_units * LONG_LAUNCH {
        Grid::Range(FLAT_TEAM_SIZE)
    } else {
        Grid::Rounds { threads: FLAT_TEAM_SIZE, rounds: FLAT_ROUNDS }
    }
}

/// Lanes in a team, unless its values are too large, and the teams that share a compute unit's
/// scratch memory and registers. A scan's tiles wait for earlier ones, so only large tiles keep
/// enough data in flight.
pub(super) const REDUCE_TEAM: (usize, u32) = (256, 0);
pub(super) const SCAN_TEAM: (usize, u32) = (512, 2);

/// A device that gives a team no more scratch memory than this has room for several on a unit.
const SHARED_UNIT_SCRATCH: usize = 48 << 10;

/// Values larger than this need too many registers to be held to a share of them.
const LARGEST_BOUNDED_VALUE: usize = 16;

/// Teams that a long reduction starts for each compute unit: a few times as many as fit at once,
/// so that units that finish early find more to do.
pub(super) const REDUCE_TEAMS_PER_UNIT: usize = 32;

/// The longest chain of additions that counts as pairwise, as in NumPy's blocks.
pub(super) const LONGEST_CHAIN: usize = 16;

/// Warps of a scan's team that look back at once, each at its own parts.
pub(super) const LOOK_BACK_WARPS: usize = 5;

/// Polls of a look-back between checks for a fault, which all teams read from one address.
pub(super) const POLLS_PER_CHECK: u32 = 32;

/// Polls after which a team stops waiting for one that may not be running: far more than a running
/// one ever takes.
const PATIENCE: u32 = 1024;

/// Which of a scan's tiles a team takes.
#[derive(Clone, Copy, DeviceType)]
pub(super) enum Order {
    /// The next, when it starts. Every earlier tile then has a team.
    Start,
    /// That of its rank, which saves the ticket. GPUs start teams in that order without promising to.
    Launch,
    /// The last tile goes to the first team.
    Backwards,
}

/// The patience and the order of a scan's teams. An emulator that lets them stall gets the worst
/// case, which a GPU meets too rarely to test it.
pub(super) fn look_back(device: &Properties) -> (Option<u32>, Order) {
    match (device.forward_progress, device.kind) {
        (true, _) => (None, Order::Start),
        (false, DeviceKind::Emulated) => (Some(0), Order::Backwards),
        (false, _) => (Some(PATIENCE), Order::Launch),
    }
}

/// Evaluates `$body` with `$items`, a constant, set to the items that a lane takes at once: those of
/// the first row whose size in bytes is at least that of `$value`, or else one.
macro_rules! with_items {
    (reduce, $($rest:tt)*) => {
        $crate::strategy::tuning::with_items!([4 => 16, 16 => 8, 32 => 4, 64 => 2], $($rest)*)
    };
    // A lane's items are neighbours, so more of them spread a warp's load over more cache lines.
    (ordered_reduce, $($rest:tt)*) => {
        $crate::strategy::tuning::with_items!([4 => 8, 16 => 4, 64 => 2], $($rest)*)
    };
    // Odd counts keep lanes that read runs of scratch memory on different banks.
    (scan, $($rest:tt)*) => {
        $crate::strategy::tuning::with_items!([4 => 47, 8 => 23, 16 => 11, 32 => 5, 64 => 3], $($rest)*)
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

/// The largest team up to the one tuned, of at least two lanes, whose scratch memory fits.
pub(super) fn team<V>(
    device: &Properties,
    (lanes, per_unit): (usize, u32),
    scratch_bytes: impl Fn(usize) -> usize,
) -> TeamShape {
    let share = device.large_scratch_bytes / per_unit.max(1) as usize;
    let budget = match device.scratch_bytes {
        bytes @ ..=SHARED_UNIT_SCRATCH => share.max(bytes),
        _ => share.max(Properties::PORTABLE_SCRATCH_BYTES),
    };
    let mut size = lanes.min(1 << device.max_team_size.ilog2());
    while size > 2 && scratch_bytes(size) > budget {
        size /= 2;
    }
    let teams_per_unit = if size_of::<V>() <= LARGEST_BOUNDED_VALUE { per_unit } else { 0 };
    TeamShape { teams_per_unit, large_scratch: true, ..TeamShape::new(size as u32) }
}
