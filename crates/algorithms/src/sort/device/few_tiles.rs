//! Inputs of a few tiles, whose time is mostly that of launches: each tile is sorted on chip, and
//! each item then finds its place by a search in all of them.

use granum::{DeviceType, ExecutionSpace, Plain, Result, Team, Teams, device, kernel};

use super::geometry::{Geometry, Grid};
use super::pass::Move;
use super::tile_sort::TileSort;
use super::tuning::{MERGE_TEAM_SIZE, MERGED_TILES};
use crate::access::{Sequence, Sink, Source};
use crate::sort::column::Buffers;
use crate::sort::span::Span;
use crate::sort::{Coder, RadixKey};

/// Launches the sort. The spares are used only if there are several tiles.
///
/// # Safety
///
/// As for [`launch`](super::launch), with a geometry of few tiles.
pub unsafe fn launch<K: RadixKey, V: Plain, const BITS: u32, const N: usize>(
    exec: &impl ExecutionSpace,
    (keys, values): (Buffers<'_, K>, Buffers<'_, V>),
    coder: Coder<K::Bits>,
    geometry: &Geometry,
) -> Result<()> {
    let len = keys.source.len();
    let size = if len > geometry.capacity { len.div_ceil(MERGED_TILES) } else { geometry.capacity };
    let teams = len.div_ceil(size);
    let to =
        if teams > 1 { (keys.spare, values.spare) } else { (keys.destination, values.destination) };
    let moves = (Move { from: keys.source, to: to.0 }, Move { from: values.source, to: to.1 });
    // SAFETY: each team has a tile of its own, which fits it and is not empty.
    let sort = kernel!("sort: tiles", |team: Team| unsafe {
        let first = team.rank() * size;
        TileSort::new(moves, coder, first, len.min(first + size)).run::<BITS, N>(team);
    });
    exec.parallel_for(Grid { teams, ..geometry.finish }.policy(), sort)?;
    // SAFETY: that launch has left the tiles in the spares.
    if teams > 1 { unsafe { merge(exec, (keys, values), coder, size as u32) } } else { Ok(()) }
}

/// Merges the sorted tiles of `size` items in the spares into the destinations.
///
/// # Safety
///
/// An earlier launch sorts them, and the columns are as for [`launch`].
unsafe fn merge<K: RadixKey, V: Plain>(
    exec: &impl ExecutionSpace,
    (keys, values): (Buffers<'_, K>, Buffers<'_, V>),
    coder: Coder<K::Bits>,
    size: u32,
) -> Result<()> {
    let tiles = SortedTiles { keys: keys.spare, coder, size };
    let (len, items) = (keys.source.len(), MERGE_TEAM_SIZE / MERGED_TILES);
    // SAFETY: the tiles are sorted, so the ranks are a permutation of the indices.
    let place = kernel!("sort: merge", |team: Team| unsafe {
        // A warp has an item, and a lane for each tile.
        team.for_each_warp(MERGED_TILES, |warp| {
            let index = team.rank() * items + warp.rank();
            let before = warp.map(|lane| tiles.count_before(index as u32, lane.rank() as u32));
            let rank = warp.reduce_lanes(&before, |a, b| a + b) as usize;
            warp.for_each_lane(|lane| {
                if lane.rank() == 0 && index < len {
                    keys.destination.set(rank, keys.spare.get(index));
                    values.destination.set(rank, values.spare.get(index));
                }
            });
        });
    });
    exec.parallel_for(Teams::new(len.div_ceil(items), MERGE_TEAM_SIZE), place)
}

#[derive(Clone, Copy, DeviceType)]
struct SortedTiles<'a, K, B> {
    keys: Span<'a, K>,
    coder: Coder<B>,
    size: u32,
}

#[device]
impl<K: RadixKey> SortedTiles<'_, K, K::Bits> {
    /// How many keys of `tile` belong before the one at `index`. There are keys.
    unsafe fn count_before(&self, index: u32, tile: u32) -> u32 {
        let (len, coder) = (self.keys.len() as u32, self.coder.unshifted());
        // SAFETY: the index is brought into range.
        let code = |at: u32| coder.code(unsafe { self.keys.get(at.min(len - 1) as usize) });
        let (own, first) = (code(index), tile * self.size);
        // The search ends at one of the `rest` indices from `start` on.
        let (mut start, mut rest) = (first, self.size + 1);
        while rest > 1 {
            let half = rest / 2;
            let at = start + half - 1;
            let other = code(at);
            let precedes = (at < len) & ((other < own) | ((other == own) & (at < index)));
            (start, rest) = (start + precedes as u32 * half, rest - half);
        }
        start - first
    }
}
