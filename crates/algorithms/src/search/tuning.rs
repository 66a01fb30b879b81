//! How a search is laid out for its sizes and its device.

use granum::{DeviceKind, Properties};

use super::tree::{LEAF_BITS, NODE_BITS, Shape};

/// Needles that a CPU thread follows in step, so that their cache misses overlap.
pub(super) const HOST_BATCH: usize = 32;
/// The lanes of a team that shares the top of the tree.
pub(super) const TEAM_SIZE: usize = 1024;
/// The teams that a compute unit holds. Each serves many needles.
pub(super) const TEAMS_PER_UNIT: u32 = 2;
/// The needles that each lane must serve to repay copying the top of the tree.
const NEEDLES_PER_LANE: usize = 2;
/// The most needles for each compute unit that leave its memory system idle.
const SPARSE_NEEDLES: usize = 16;
/// Keys above this size are compared one at a time, never by nodes.
pub(super) const NODE_KEY_BYTES: usize = 8;
/// An index repays its building with one needle for this many keys.
const KEYS_PER_NEEDLE: usize = 64;
/// A CPU needs no index for keys that its nearest caches hold.
const HOST_CACHED_BYTES: usize = 256 << 10;

/// The most levels of a binary tree of `key_bytes` keys that every device's scratch memory holds.
pub(super) const fn scratch_levels(key_bytes: usize) -> u32 {
    let key_bytes = if key_bytes < 4 { 4 } else { key_bytes };
    match (Properties::PORTABLE_SCRATCH_BYTES / key_bytes).checked_ilog2() {
        Some(levels) => levels,
        None => 0,
    }
}

/// The layout of one search.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub shape: Shape,
    /// The teams that share the top of the tree; none if each needle goes its own way.
    pub teams: usize,
    /// Whether a GPU has so few needles that fewer waits are worth more reads. There is no index.
    pub is_sparse: bool,
}

impl Plan {
    pub fn new(device: &Properties, key_bytes: usize, keys: usize, needles: usize) -> Self {
        let mut shape = Shape { last: keys.saturating_sub(1), levels: 0 };
        let resident = device.compute_units * TEAMS_PER_UNIT as usize;
        let (teams, cached_bits) = if device.kind == DeviceKind::Cpu {
            let is_cached = keys.saturating_mul(key_bytes) <= HOST_CACHED_BYTES;
            (0, if is_cached { shape.bits() } else { 0 })
        } else {
            let fits = device.max_team_size >= TEAM_SIZE && scratch_levels(key_bytes) > 0;
            let repays = needles >= resident * TEAM_SIZE * NEEDLES_PER_LANE;
            if fits && repays { (resident, scratch_levels(key_bytes)) } else { (0, shape.bits()) }
        };
        if key_bytes <= NODE_KEY_BYTES && needles >= keys / KEYS_PER_NEEDLE {
            shape.levels = shape.bits().saturating_sub(cached_bits + LEAF_BITS).div_ceil(NODE_BITS);
        }
        let is_sparse = needles <= device.compute_units * SPARSE_NEEDLES && shape.levels == 0;
        Self { shape, teams, is_sparse }
    }
}
