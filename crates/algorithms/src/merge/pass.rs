//! A GPU's passes over memory: one that sorts tiles, and ones that merge groups of runs.

use granum::{
    DeviceType, ExecutionSpace, Lane, MemorySpace, Result, Team, ViewMut, device, kernel,
};

use super::cuts::{Cuts, Runs, Shares};
use super::tile::Tile;
use super::tuning::Tiling;
use crate::access::{Sink, Source};
use crate::comparator::Comparator;
use crate::team::Arrangement;

/// Where a pass reads and writes. Both have `len` items.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Pass<S, D, C> {
    pub from: S,
    pub to: D,
    pub comparator: C,
    pub len: usize,
}

#[device]
impl<S: Source, D: Sink<Item = S::Item>, C: Comparator<S::Item>> Pass<S, D, C> {
    /// Sorts each tile of `N` items a lane, and clears the flags of [`Cuts`] on the way.
    ///
    /// # Safety
    ///
    /// The source is initialised, and either is the sink or is apart from it.
    #[host]
    pub unsafe fn sort_tiles<const N: usize, M: MemorySpace>(
        self,
        exec: &impl ExecutionSpace<Memory = M>,
        tiling: Tiling,
        crossed: &mut ViewMut<'_, u32, 1, M>,
    ) -> Result<()> {
        let (pass, crossed, tile_len) = (self, crossed.raw(), tiling.sort_tile());
        // SAFETY: each team reads and writes its own tile, and only the first writes the flags.
        let sort = kernel!("merge sort: tiles", |team: Team| unsafe {
            if team.rank() == 0 {
                team.for_each(0..crossed.len(), |number| crossed.write_unchecked(number, 0));
            }
            let first = team.rank() * tile_len;
            let less = |a: S::Item, b: S::Item| pass.comparator.less(a, b);
            let sort = |tile: Tile<S::Item, N>| tile.sort(team, &less);
            pass.through_tile(team, (first, pass.valid(first, tile_len)), |_| first, sort);
        });
        exec.parallel_for(tiling.sorters(self.len), sort)
    }

    /// Merges each group of `runs`, as pass `number` of `cuts`.
    ///
    /// # Safety
    ///
    /// As for [`Cuts::find`]. The source is apart from the sink, and the tiling is that of the runs,
    /// with `N` items a lane.
    #[host]
    pub unsafe fn merge_runs<const N: usize, const WAYS: usize, M: MemorySpace>(
        self,
        exec: &impl ExecutionSpace<Memory = M>,
        (runs, tiling): (Runs<WAYS>, Tiling),
        (cuts, number): (&mut Cuts<'_, M, WAYS>, usize),
    ) -> Result<()> {
        // SAFETY: the caller vouches for it.
        unsafe { cuts.find(exec, (self.from, self.comparator), (runs, number)) }?;
        let (pass, shares, crossed) = (self, cuts.shares.view(), cuts.crossed.view());
        // SAFETY: shares that do not cross lie within their runs, and each team has its own tile.
        let merge = kernel!("merge: tiles", |team: Team| unsafe {
            let own =
                if runs.goes_backwards { team.count() - 1 - team.rank() } else { team.rank() };
            let (first, mut shares) = (own * runs.tile_len, shares.read_unchecked(own));
            let valid = pass.valid(first, runs.tile_len);
            if crossed.read_unchecked(number) != 0 {
                shares = Shares::copy(first, valid);
            }
            let less = |a: S::Item, b: S::Item| pass.comparator.less(a, b);
            let merge = |tile: Tile<S::Item, N>| tile.merge(team, shares.lens, &less);
            pass.through_tile(team, (first, valid), |slot| shares.lead(slot), merge);
        });
        exec.parallel_for(tiling.mergers(self.len), merge)
    }

    fn valid(&self, first: usize, tile_len: usize) -> u32 {
        (self.len - first).min(tile_len) as u32
    }

    /// Fills `valid` items of the sink from `first` on, with a tile that `work` has reordered. Each
    /// slot starts with the source's item at that number plus its `lead`.
    ///
    /// # Safety
    ///
    /// The sink's items are this team's alone, at least one and at most `N` a lane. Each valid slot's
    /// item can be read, and the lead never falls as the slot rises.
    pub unsafe fn through_tile<const N: usize>(
        &self,
        team: Team,
        (first, valid): (usize, u32),
        lead: impl Fn(u32) -> usize,
        work: impl Fn(Tile<S::Item, N>),
    ) {
        // Most warps then read from one run only.
        let stripe =
            |lane: Lane| Arrangement::WarpStriped(team.warp_width()).stripe::<N>(team, lane);
        let last = |lane: Lane| (stripe(lane).0 + (N - 1) * stripe(lane).1) as u32;
        // SAFETY: the stripes cover the tile, and each lane writes its own valid slots.
        unsafe {
            let read = |slot: u32| self.from.get(lead(slot) + slot as usize);
            let fill = |lane: Lane| -> [S::Item; N] {
                let (own, step) = stripe(lane);
                if last(lane) < valid && lead(own as u32) == lead(last(lane)) {
                    let start = lead(own as u32) + own;
                    return std::array::from_fn(|item| self.from.get(start + item * step));
                }
                // Clamped indices would let a compiler join both paths, and spill their addresses.
                let copy = read(0);
                std::array::from_fn(|item| match ((own + item * step) as u32) < valid {
                    true => read((own + item * step) as u32),
                    false => copy,
                })
            };
            Tile::with(team, valid, &stripe, fill, |tile| {
                work(tile);
                team.for_each_lane(|lane| {
                    let ((own, step), is_sound) = (stripe(lane), tile.is_sound());
                    if last(lane) < valid && is_sound {
                        #[unroll]
                        for item in 0..N {
                            let slot = own + item * step;
                            self.to.set(first + slot, tile.get(slot as u32));
                        }
                        return;
                    }
                    let mut slot = own as u32;
                    while slot < valid.min(last(lane) + 1) {
                        let item = if is_sound { tile.get(slot) } else { read(slot) };
                        self.to.set(first + slot as usize, item);
                        slot += step as u32;
                    }
                });
            });
        }
    }
}
