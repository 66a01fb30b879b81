//! A GPU's passes over memory: one that sorts tiles, and ones that merge pairs of runs.

use granum::memory::Arena;
use granum::{
    DeviceType, ExecutionSpace, Lane, MemorySpace, RawView, Result, Team, Teams, ViewMut,
};
use granum::{device, kernel};

use super::path::split;
use super::tile::Tile;
use super::tuning::{CUT_LANES, CUT_WAYS, CUT_WIDTH, Tiling};
use crate::access::{Sink, Source};
use crate::comparator::Comparator;

/// Where a pass reads and writes. Both have `len` items.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Pass<S, D, C> {
    pub from: S,
    pub to: D,
    pub comparator: C,
    pub len: usize,
}

/// Pairs of sorted runs, back to back, and the tiles that their merges are cut into.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Runs {
    /// The items in the first run of a pair, unless the sequence ends before.
    pub first_len: usize,
    /// The tiles in a pair: a power of two.
    pub tiles_per_pair: usize,
    /// The items in a tile.
    pub tile_len: usize,
    /// Whether to start from the last tile, as after a pass that left the last ones in the cache.
    pub goes_backwards: bool,
}

#[device]
impl Runs {
    /// The start, middle and end of the pair that `tile` is in, among `len` items.
    fn around(&self, tile: usize, len: usize) -> (usize, usize, usize) {
        let start = (tile & !(self.tiles_per_pair - 1)) * self.tile_len;
        let end = start + self.tiles_per_pair * self.tile_len;
        (start.min(len), (start + self.first_len).min(len), end.min(len))
    }
}

/// The workspace of merge passes.
pub(super) struct Cuts<'a, M: MemorySpace> {
    /// For each tile, how much of the first run goes before it, and how much into it.
    shares: ViewMut<'a, (usize, usize), 1, M>,
    /// For each pass, whether an inconsistent comparator has made its cuts cross.
    crossed: ViewMut<'a, u32, 1, M>,
}

impl<'a, M: MemorySpace> Cuts<'a, M> {
    pub fn workspace_bytes(tiles: usize, passes: usize) -> usize {
        Arena::<M>::footprint::<(usize, usize)>(tiles) + Arena::<M>::footprint::<u32>(passes)
    }

    /// Cuts that are yet to be reset.
    pub fn new(arena: &mut Arena<'a, M>, tiles: usize, passes: usize) -> Result<Self> {
        // SAFETY: a pass needs reset flags, and writes the shares before it reads them.
        unsafe { Ok(Self { shares: arena.take(tiles)?, crossed: arena.take(passes)? }) }
    }

    pub fn reset(&mut self, exec: &impl ExecutionSpace<Memory = M>) -> Result<()> {
        exec.parallel_for(&mut self.crossed, kernel!("merge: reset", |_, flag: &mut u32| *flag = 0))
    }
}

#[device]
impl<S: Source, D: Sink<Item = S::Item>, C: Comparator<S::Item>> Pass<S, D, C> {
    /// Sorts each tile of `N` items a lane, and resets `cuts` on the way.
    ///
    /// # Safety
    ///
    /// The source is initialised, and either is the sink or is apart from it.
    #[host]
    pub unsafe fn sort_tiles<const N: usize, M: MemorySpace>(
        self,
        exec: &impl ExecutionSpace<Memory = M>,
        tiling: Tiling,
        cuts: &mut Cuts<'_, M>,
    ) -> Result<()> {
        let (pass, crossed) = (self, cuts.crossed.raw());
        // SAFETY: each team reads and writes its own tile, and only the first writes the flags.
        let sort = kernel!("merge sort: tiles", |team: Team| unsafe {
            if team.rank() == 0 {
                team.for_each(0..crossed.len(), |number| crossed.write_unchecked(number, 0));
            }
            let first = team.rank() * team.size() * N;
            let less = |a: S::Item, b: S::Item| pass.comparator.less(a, b);
            let read = |slot: usize| pass.from.get(first + slot);
            let sort = |tile: Tile<S::Item, N>| tile.sort(team, &less);
            pass.through_tile(team, first, read, sort);
        });
        exec.parallel_for(tiling.sorters(self.len), sort)
    }

    /// Merges each pair of `runs`, as pass `number` of `cuts`.
    ///
    /// # Safety
    ///
    /// The source is initialised and apart from the sink. The tiling is that of the runs, with
    /// `N` items a lane. `cuts` is reset, and made for these tiles and more passes than `number`.
    #[host]
    pub unsafe fn merge_runs<const N: usize, M: MemorySpace>(
        self,
        exec: &impl ExecutionSpace<Memory = M>,
        (runs, tiling): (Runs, Tiling),
        (cuts, number): (&mut Cuts<'_, M>, usize),
    ) -> Result<()> {
        let (pass, tiles) = (self, cuts.shares.len());
        let (shares, crossed) = (cuts.shares.raw(), cuts.crossed.raw());
        let cutters = tiles.div_ceil(CUT_LANES / CUT_WIDTH * (CUT_WIDTH - 1));
        // SAFETY: the caller vouches for the source and for the flag, which is written atomically.
        let cut = kernel!("merge: cut", |team: Team| unsafe {
            pass.cut(team, runs, shares, || crossed.pointer().offset(number).store(1));
        });
        exec.parallel_for(Teams::new(cutters, CUT_LANES), cut)?;

        let (shares, crossed) = (cuts.shares.view(), cuts.crossed.view());
        // SAFETY: shares that do not cross lie within their runs, and each team has its own tile.
        let merge = kernel!("merge: tiles", |team: Team| unsafe {
            let own =
                if runs.goes_backwards { team.count() - 1 - team.rank() } else { team.rank() };
            let (start, middle, _) = runs.around(own, pass.len);
            let first = own * team.size() * N;
            let (diagonal, (mut before, mut share)) = (first - start, shares.read_unchecked(own));
            if crossed.read_unchecked(number) != 0 {
                before = diagonal.min(middle - start);
                share = (middle - start - before).min(team.size() * N);
            }
            let (a, b) = (start + before, middle + diagonal - before - share);
            let share = share as u32;
            let less = |a: S::Item, b: S::Item| pass.comparator.less(a, b);
            let read =
                |slot: usize| pass.from.get((if (slot as u32) < share { a } else { b }) + slot);
            let merge = |tile: Tile<S::Item, N>| tile.merge(team, share, &less);
            pass.through_tile(team, first, read, merge);
        });
        exec.parallel_for(tiling.mergers(self.len), merge)
    }

    /// Finds where tiles start on their merge paths. A warp's last lane only finds where the tile
    /// before it ends.
    unsafe fn cut<M: MemorySpace>(
        &self,
        team: Team,
        runs: Runs,
        shares: RawView<'_, (usize, usize), 1, M>,
        report_crossing: impl Fn(),
    ) {
        // SAFETY: a merge path stays within its runs, and one lane writes for each tile.
        team.for_each_warp(CUT_WIDTH, |warp| unsafe {
            let first_tile = (team.rank() * warp.count() + warp.rank()) * (CUT_WIDTH - 1);
            let before = warp.map(|lane| {
                let tile = first_tile + lane.rank();
                let (start, middle, end) = runs.around(tile, self.len);
                let diagonal = (tile * runs.tile_len).min(end) - start;
                split(diagonal, (middle - start, end - middle), CUT_WAYS, |a: usize, b: usize| {
                    self.comparator.less(self.from.get(middle + b), self.from.get(start + a))
                })
            });
            let after = warp.shuffle_down(&before, 1);
            warp.for_each_lane(|lane| {
                let tile = first_tile + lane.rank();
                if lane.rank() < CUT_WIDTH - 1 && tile < shares.len() {
                    let (start, middle, end) = runs.around(tile, self.len);
                    let is_last = (tile + 1) * runs.tile_len >= end;
                    let share = (if is_last { middle - start } else { after[lane] }) - before[lane];
                    if share > runs.tile_len {
                        report_crossing();
                    }
                    shares.write_unchecked(tile, (before[lane], share));
                }
            });
        });
    }

    /// Fills the sink's tile at `first` with the items that `read` gives, as `work` reorders them.
    unsafe fn through_tile<const N: usize>(
        &self,
        team: Team,
        first: usize,
        read: impl Fn(usize) -> S::Item,
        work: impl Fn(Tile<S::Item, N>),
    ) {
        let valid = (self.len - first).min(team.size() * N) as u32;
        let is_whole = valid as usize == team.size() * N;
        let slot = |lane: Lane, item: usize| lane.rank() + item * team.size();
        let striped = |lane: Lane| (lane.rank(), team.size());
        let fill = |lane: Lane| -> [S::Item; N] {
            if is_whole {
                return std::array::from_fn(|item| read(slot(lane, item)));
            }
            // Clamped indices would let a compiler join both paths, and spill their addresses.
            let copy = read(0);
            std::array::from_fn(|item| match (slot(lane, item) as u32) < valid {
                true => read(slot(lane, item)),
                false => copy,
            })
        };
        // SAFETY: the stripes cover the tile, and each lane writes its own valid slots.
        unsafe {
            Tile::with(team, valid, striped, fill, |tile| {
                work(tile);
                team.for_each_lane(|lane| {
                    let is_sound = tile.is_sound();
                    if is_whole && is_sound {
                        #[unroll]
                        for item in 0..N {
                            self.to
                                .set(first + slot(lane, item), tile.get(slot(lane, item) as u32));
                        }
                        return;
                    }
                    let mut own = lane.rank() as u32;
                    while own < valid {
                        let item = if is_sound { tile.get(own) } else { read(own as usize) };
                        self.to.set(first + own as usize, item);
                        own += team.size() as u32;
                    }
                });
            });
        }
    }
}
