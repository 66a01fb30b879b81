//! Inputs of a few tiles, whose time is mostly that of launches: each tile is sorted on chip, and
//! each item then finds its place by a search in all of them.

use granum::{DeviceType, ExecutionSpace, Plain, Result, Team, device, kernel};

use super::geometry::{Geometry, Grid};
use super::pass::Move;
use super::tile_sort::TileSort;
use super::tuning::SEARCHED_TILES;
use crate::access::{Sequence, Sink, Source};
use crate::sort::column::Buffers;
use crate::sort::span::Span;
use crate::sort::{Coder, RadixKey};

/// Launches the sort. The spares are used only if there are several tiles.
pub fn launch<K: RadixKey, V: Plain, const BITS: u32, const N: usize>(
    exec: &impl ExecutionSpace,
    (keys, values): (Buffers<'_, K>, Buffers<'_, V>),
    coder: Coder<K::Bits>,
    geometry: &Geometry,
) -> Result<()> {
    let (len, size) = (keys.source.len(), geometry.capacity);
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
    if teams > 1 { merge(exec, (keys, values), coder, size as u32) } else { Ok(()) }
}

/// Merges the sorted tiles of `size` items in the spares into the destinations.
fn merge<K: RadixKey, V: Plain>(
    exec: &impl ExecutionSpace,
    (keys, values): (Buffers<'_, K>, Buffers<'_, V>),
    coder: Coder<K::Bits>,
    size: u32,
) -> Result<()> {
    let tiles = SortedTiles { keys: keys.spare, coder, size };
    // SAFETY: the tiles are sorted, so the ranks are a permutation of the indices.
    let place = kernel!("sort: merge", |index: usize| unsafe {
        let rank = tiles.rank(index as u32) as usize;
        keys.destination.set(rank, keys.spare.get(index));
        values.destination.set(rank, values.spare.get(index));
    });
    exec.parallel_for(0..keys.source.len(), place)
}

#[derive(Clone, Copy, DeviceType)]
struct SortedTiles<'a, K, B> {
    keys: Span<'a, K>,
    coder: Coder<B>,
    size: u32,
}

#[device]
impl<K: RadixKey> SortedTiles<'_, K, K::Bits> {
    /// How many keys belong before the one at `index`, which exists.
    unsafe fn rank(&self, index: u32) -> u32 {
        let (len, size, coder) = (self.keys.len() as u32, self.size, self.coder.unshifted());
        // SAFETY: the index is brought into range.
        let code = |at: u32| coder.code(unsafe { self.keys.get(at.min(len - 1) as usize) });
        let (own, mut rank, mut first) = (code(index), 0, 0);
        while first < len {
            // Each search ends at one of the `rest` indices from its start on.
            let mut starts: [u32; SEARCHED_TILES] =
                std::array::from_fn(|tile| first + tile as u32 * size);
            let precedes = |at: u32| {
                let other = code(at);
                (at < len) & ((other < own) | ((other == own) & (at < index)))
            };
            let mut rest = size + 1;
            while rest > 1 {
                let half = rest / 2;
                #[unroll]
                for tile in 0..SEARCHED_TILES {
                    starts[tile] += precedes(starts[tile] + half - 1) as u32 * half;
                }
                rest -= half;
            }
            #[unroll]
            for tile in 0..SEARCHED_TILES {
                rank += starts[tile] - first;
                first += size;
            }
        }
        rank
    }
}
