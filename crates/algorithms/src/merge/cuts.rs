//! The cutting of merges into tiles, which teams then merge independently.

use granum::memory::Arena;
use granum::{DeviceType, ExecutionSpace, MemorySpace, Plain, Result, Team, Teams, ViewMut};
use granum::{RawView, device, kernel};

use super::path::{select, split_at_tile};
use super::tuning::{CUT_WAYS, CUT_WIDTH, cutters};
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
    /// Where `run` starts in the group that `tile` is in, or for `WAYS` where the group ends.
    fn bound(&self, tile: usize, run: usize) -> usize {
        let start = (tile & !(self.tiles_per_group - 1)) * self.tile_len;
        let group_len = self.tiles_per_group * self.tile_len;
        self.len.min(start + if run < WAYS { run * self.run_len } else { group_len })
    }

    /// The starts and the ends of the runs of that group.
    fn around(&self, tile: usize) -> ([usize; WAYS], [usize; WAYS]) {
        let starts = std::array::from_fn(|run| self.bound(tile, run));
        (starts, std::array::from_fn(|run| self.bound(tile, run + 1)))
    }

    /// How many items of its group's merge precede `tile`.
    fn diagonal(&self, tile: usize) -> usize {
        self.len.min(tile * self.tile_len) - self.around(tile).0[0]
    }

    /// Calls `found` with a number, a run, and the index in it at which the tile starts that is that
    /// many after `first`. A lane searches two runs, and a warp more.
    fn search<T: Plain>(
        &self,
        (team, first): (Team, usize),
        (get, less): (&impl Fn(usize) -> T, &impl Fn(T, T) -> bool),
        found: impl Fn(usize, usize, usize),
        report_crossing: &impl Fn(),
    ) {
        if const { WAYS == 2 } {
            return team.for_each_lane(|lane| {
                let tile = first + lane.rank();
                let ((starts, ends), diagonal) = (self.around(tile), self.diagonal(tile));
                let overtakes = |a: usize, b: usize| less(get(starts[1] + b), get(starts[0] + a));
                let lens = (ends[0] - starts[0], ends[1] - starts[1]);
                let taken = split_at_tile(diagonal, self.tile_len, lens, CUT_WAYS, overtakes);
                found(lane.rank(), 0, starts[0] + taken);
                found(lane.rank(), 1, starts[1] + diagonal - taken);
            });
        }
        team.for_each_warp(CUT_WIDTH, |warp| {
            let (tile, ahead) = (first + warp.rank(), CUT_WIDTH / WAYS);
            let mut cursors = warp.map(|lane| self.bound(tile, lane.rank() / ahead));
            let ends = warp.map(|lane| self.bound(tile, lane.rank() / ahead + 1));
            let is_sound =
                select::<T, WAYS>(warp, self.diagonal(tile), (&mut cursors, &ends), get, less);
            warp.for_each_lane(|lane| {
                if lane.rank() % ahead == 0 {
                    found(warp.rank(), lane.rank() / ahead, cursors[lane]);
                }
                if !is_sound {
                    report_crossing();
                }
            });
        });
    }

    /// Writes the shares of a team's tiles. Its last search only finds where the tile before ends.
    ///
    /// # Safety
    ///
    /// The source has these runs, and each team of one launch calls it, which has the size that
    /// [`cutters`] gives.
    unsafe fn cut<S: Source, M: MemorySpace>(
        &self,
        team: Team,
        (source, comparator): (S, impl Comparator<S::Item>),
        shares: RawView<'_, Shares<WAYS>, 1, M>,
        report_crossing: impl Fn(),
    ) {
        let searches = const { cutters(WAYS).1 };
        let first = team.rank() * (searches - 1);
        // SAFETY: a search stays within its runs and writes its own indices, and one lane writes for
        // each tile.
        unsafe {
            let scratch = team.uninitialized_scratch::<usize>(searches * WAYS);
            let index = |number: usize, run: usize| scratch.pointer().offset(number * WAYS + run);
            let get = |index: usize| source.get(index);
            let less = |a: S::Item, b: S::Item| comparator.less(a, b);
            let found = |number: usize, run: usize, at: usize| index(number, run).write(at);
            self.search((team, first), (&get, &less), found, &report_crossing);
            team.for_each(first..shares.len().min(first + searches - 1), |tile| {
                let start = |tile: usize, run: usize| *index(tile - first, run).as_ref();
                let (starts, last) =
                    (std::array::from_fn(|run| start(tile, run)), self.around(tile).1);
                let is_last = (tile + 1) * self.tile_len >= last[WAYS - 1];
                let lens = std::array::from_fn(|run| {
                    let end = if is_last { last[run] } else { start(tile + 1, run) };
                    let len = end - start(tile, run);
                    if len > self.tile_len {
                        report_crossing();
                    }
                    len as u32
                });
                shares.write_unchecked(tile, Shares { starts, lens });
            });
        }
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
        let (lanes, searches) = cutters(WAYS);
        // SAFETY: the caller vouches for the source and for the flag, which is written atomically.
        let cut = kernel!("merge: cut", |team: Team| unsafe {
            runs.cut(team, items, shares, || crossed.pointer().offset(number).store(1));
        });
        exec.parallel_for(Teams::new(shares.len().div_ceil(searches - 1), lanes), cut)
    }
}
