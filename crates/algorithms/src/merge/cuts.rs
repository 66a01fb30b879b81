//! The cutting of merges into tiles, which teams then merge independently.

use granum::memory::Arena;
use granum::{DeviceType, ExecutionSpace, MemorySpace, Plain, Result, Team, Teams, ViewMut};
use granum::{RawView, device, kernel};

use super::path::{select, split};
use super::tuning::{CUT_AHEAD, CUT_LANES, CUT_WAYS, CUT_WIDTH, MEDIUM};
use crate::access::Source;
use crate::comparator::Comparator;

/// Groups of `WAYS` sorted runs, back to back, and the tiles that their merges are cut into.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Runs<const WAYS: usize> {
    /// The items of all groups.
    pub len: usize,
    /// The items in each run of a group but the last, unless the sequence ends before.
    pub run_len: usize,
    /// The tiles in a group: a power of two.
    pub tiles_per_group: usize,
    /// The items in a tile.
    pub tile_len: usize,
    /// Whether to start from the last tile, as after a pass that left the last ones in the cache.
    pub goes_backwards: bool,
}

#[device]
impl<const WAYS: usize> Runs<WAYS> {
    /// The starts and the ends of the runs of the group that `tile` is in.
    fn around(&self, tile: usize) -> ([usize; WAYS], [usize; WAYS]) {
        let start = (tile & !(self.tiles_per_group - 1)) * self.tile_len;
        let bound = |run: usize| match run < WAYS {
            true => self.len.min(start + run * self.run_len),
            false => self.len.min(start + self.tiles_per_group * self.tile_len),
        };
        (std::array::from_fn(|run| bound(run)), std::array::from_fn(|run| bound(run + 1)))
    }

    /// The index in each run at which `tile` starts.
    fn search<T: Plain>(
        &self,
        tile: usize,
        get: impl Fn(usize) -> T,
        less: impl Fn(T, T) -> bool,
    ) -> [usize; WAYS] {
        let (starts, ends) = self.around(tile);
        let diagonal = self.len.min(tile * self.tile_len) - starts[0];
        if const { WAYS == 2 } {
            let overtakes = |a: usize, b: usize| less(get(starts[1] + b), get(starts[0] + a));
            let lens = (ends[0] - starts[0], ends[1] - starts[1]);
            let taken = split(diagonal, lens, CUT_WAYS, overtakes);
            std::array::from_fn(|run| starts[run] + if run == 0 { taken } else { diagonal - taken })
        } else if const { size_of::<T>() <= MEDIUM.1 } {
            select::<T, WAYS, CUT_AHEAD>(diagonal, (starts, ends), get, less)
        } else {
            select::<T, WAYS, 1>(diagonal, (starts, ends), get, less)
        }
    }

    /// Writes the shares of a team's tiles. A warp's last lane only finds where the tile before it
    /// ends.
    ///
    /// # Safety
    ///
    /// The source has these runs, and each team of one launch calls it.
    unsafe fn cut<S: Source, M: MemorySpace>(
        &self,
        team: Team,
        (source, comparator): (S, impl Comparator<S::Item>),
        shares: RawView<'_, Shares<WAYS>, 1, M>,
        report_crossing: impl Fn(),
    ) {
        // SAFETY: a search stays within its runs, and one lane writes for each tile.
        team.for_each_warp(CUT_WIDTH, |warp| unsafe {
            let first_tile = (team.rank() * warp.count() + warp.rank()) * (CUT_WIDTH - 1);
            let starts = warp.map(|lane| {
                let less = |a: S::Item, b: S::Item| comparator.less(a, b);
                self.search(first_tile + lane.rank(), |index| source.get(index), less)
            });
            let next = warp.shuffle_down(&starts, 1);
            warp.for_each_lane(|lane| {
                let tile = first_tile + lane.rank();
                if lane.rank() < CUT_WIDTH - 1 && tile < shares.len() {
                    let (starts, last) = (starts[lane], self.around(tile).1);
                    let is_last = (tile + 1) * self.tile_len >= last[WAYS - 1];
                    let lens = std::array::from_fn(|run| {
                        let len = (if is_last { last[run] } else { next[lane][run] }) - starts[run];
                        if len > self.tile_len {
                            report_crossing();
                        }
                        len as u32
                    });
                    shares.write_unchecked(tile, Shares { starts, lens });
                }
            });
        });
    }
}

/// The part of each run that goes into one tile.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Shares<const WAYS: usize> {
    starts: [usize; WAYS],
    pub lens: [u32; WAYS],
}

#[device]
impl<const WAYS: usize> Shares<WAYS> {
    /// The shares of a tile that is only a copy of `len` items.
    pub fn copy(first: usize, len: u32) -> Self {
        let lens = std::array::from_fn(|run| if run == 0 { len } else { 0 });
        Self { starts: [first; WAYS], lens }
    }

    /// How far an item's index is ahead of its `slot`, when the shares lie back to back. It never
    /// falls as the slot rises.
    pub fn lead(&self, slot: u32) -> usize {
        let (mut lead, mut first) = (self.starts[0], 0);
        #[unroll]
        for run in 1..WAYS {
            first += self.lens[run - 1];
            lead = if slot >= first { self.starts[run] - first as usize } else { lead };
        }
        lead
    }
}

/// The workspace of merge passes.
pub(super) struct Cuts<'a, M: MemorySpace, const WAYS: usize> {
    pub shares: ViewMut<'a, Shares<WAYS>, 1, M>,
    /// For each pass, whether an inconsistent comparator has made its cuts cross.
    pub crossed: ViewMut<'a, u32, 1, M>,
}

impl<'a, M: MemorySpace, const WAYS: usize> Cuts<'a, M, WAYS> {
    pub fn workspace_bytes(tiles: usize, passes: usize) -> usize {
        Arena::<M>::footprint::<Shares<WAYS>>(tiles) + Arena::<M>::footprint::<u32>(passes)
    }

    /// Cuts that are yet to be reset.
    pub fn new(arena: &mut Arena<'a, M>, tiles: usize, passes: usize) -> Result<Self> {
        // SAFETY: a pass needs reset flags, and writes the shares before it reads them.
        unsafe { Ok(Self { shares: arena.take(tiles)?, crossed: arena.take(passes)? }) }
    }

    pub fn reset(&mut self, exec: &impl ExecutionSpace<Memory = M>) -> Result<()> {
        exec.parallel_for(&mut self.crossed, kernel!("merge: reset", |_, flag: &mut u32| *flag = 0))
    }

    /// Finds the shares of pass `number`.
    ///
    /// # Safety
    ///
    /// The source is initialised and has these runs. The cuts are reset, and made for their tiles
    /// and more passes than `number`.
    pub unsafe fn find<S: Source>(
        &mut self,
        exec: &impl ExecutionSpace<Memory = M>,
        items: (S, impl Comparator<S::Item>),
        (runs, number): (Runs<WAYS>, usize),
    ) -> Result<()> {
        let (shares, crossed) = (self.shares.raw(), self.crossed.raw());
        let teams = shares.len().div_ceil(CUT_LANES / CUT_WIDTH * (CUT_WIDTH - 1));
        // SAFETY: the caller vouches for the source and for the flag, which is written atomically.
        let cut = kernel!("merge: cut", |team: Team| unsafe {
            runs.cut(team, items, shares, || crossed.pointer().offset(number).store(1));
        });
        exec.parallel_for(Teams::new(teams, CUT_LANES), cut)
    }
}
