//! The sort of one tile by a whole GPU, which would otherwise leave all but one unit idle.
//!
//! A first launch compares every item with every other, and so finds its rank. In a second, one team
//! moves the items there.

use granum::memory::{Arena, Pointer};
use granum::{ExecutionSpace, MemorySpace, Result, Team, Teams, device, kernel};

use super::pass::Pass;
use super::tile::Tile;
use super::tuning::{RANK_BATCH, RANKED_PER_TEAM, Tiling};
use crate::access::{Sink, Source};
use crate::comparator::Comparator;

/// An item's place in a tile.
pub(super) type Rank = u16;

#[device]
impl<S: Source, D: Sink<Item = S::Item>, C: Comparator<S::Item>> Pass<S, D, C> {
    /// Sorts all items, with a [`Rank`] for each from the arena.
    ///
    /// # Safety
    ///
    /// As for [`sort_tiles`](Self::sort_tiles). The tiling [ranks](Tiling::ranks) this many.
    #[host]
    pub unsafe fn sort_by_ranks<const N: usize, M: MemorySpace>(
        self,
        exec: &impl ExecutionSpace<Memory = M>,
        tiling: Tiling,
        arena: &mut Arena<'_, M>,
    ) -> Result<()> {
        // SAFETY: the first launch writes them all.
        let mut all = unsafe { arena.take::<Rank>(self.len) }?;
        let (pass, ranks) = (self, all.raw());
        // SAFETY: each team has items of its own, and the caller vouches for the source.
        let rank = kernel!("merge sort: rank", |team: Team| unsafe {
            pass.rank::<N>(team, |index, rank| ranks.write_unchecked(index, rank));
        });
        let teams = self.len.div_ceil(RANKED_PER_TEAM);
        exec.parallel_for(Teams::new(teams, tiling.sort_lanes), rank)?;

        let ranks = all.view();
        // SAFETY: there is one team, and a rank counts only other items.
        let place = kernel!("merge sort: place", |team: Team| unsafe {
            let valid = pass.len as u32;
            let ranks = team.map(|lane| {
                let slot = |item: usize| (lane.rank() + item * team.size()).min(pass.len - 1);
                std::array::from_fn(|item| ranks.read_unchecked(slot(item)) as u32)
            });
            let place = |tile: Tile<S::Item, N>| tile.permute(team, &ranks);
            pass.through_tile(team, (0, valid), |_| 0, place);
        });
        exec.parallel_for(tiling.sorters(self.len), place)
    }

    /// Calls `write` with each of the team's items and how many others precede it.
    ///
    /// # Safety
    ///
    /// There are at most `N` items a lane, and the team's size is a multiple of [`RANKED_PER_TEAM`].
    unsafe fn rank<const N: usize>(&self, team: Team, write: impl Fn(usize, Rank)) {
        let (len, first) = (self.len as u32, team.rank() * RANKED_PER_TEAM);
        // SAFETY: only the staged items are read, and the totals are updated atomically.
        unsafe {
            let item_scratch = team.uninitialized_scratch::<S::Item>(team.size() * N);
            let total_scratch = team.uninitialized_scratch::<u32>(RANKED_PER_TEAM);
            let (items, totals) = (item_scratch.pointer(), total_scratch.pointer());
            team.for_each_lane(|lane| {
                let slot = |item: usize| lane.rank() + item * team.size();
                let own: [S::Item; N] =
                    std::array::from_fn(|item| self.from.get(slot(item).min(self.len - 1)));
                #[unroll]
                for item in 0..N {
                    items.offset(slot(item)).write(own[item]);
                }
                if lane.rank() < RANKED_PER_TEAM {
                    totals.offset(lane.rank()).write(0);
                }
            });
            // Neighbouring lanes compare different items with the same batch.
            team.for_each_lane(|lane| {
                let (column, row) = (lane.rank() % RANKED_PER_TEAM, lane.rank() / RANKED_PER_TEAM);
                let own = ((first + column) as u32).min(len - 1);
                let (mut batch, mut count) = ((row * RANK_BATCH) as u32, 0);
                while batch < len {
                    count += self.count_before(items, own, batch);
                    batch += (team.size() / RANKED_PER_TEAM * RANK_BATCH) as u32;
                }
                totals.offset(column).fetch_add(count);
            });
            team.for_each(first..self.len.min(first + RANKED_PER_TEAM), |index| {
                write(index, *totals.offset(index - first).as_ref() as Rank);
            });
        }
    }

    /// How many of the batch that starts at `first` precede item `at`.
    unsafe fn count_before(&self, items: Pointer<S::Item>, at: u32, first: u32) -> u32 {
        let end = (first + RANK_BATCH as u32).min(self.len as u32);
        let less = |a: S::Item, b: S::Item| self.comparator.less(a, b);
        // SAFETY: the caller has staged all items, and a batch is aligned as scratch memory is.
        unsafe {
            let (own, mut count) = (*items.offset(at as usize).as_ref(), 0);
            if end - first < RANK_BATCH as u32 || (first <= at && at < end) {
                for index in first..end {
                    let (other, is_earlier) = (*items.offset(index as usize).as_ref(), index < at);
                    let (a, b) = if is_earlier { (own, other) } else { (other, own) };
                    count += ((less(a, b) != is_earlier) & (index != at)) as u32;
                }
                return count;
            }
            let others = items.offset(first as usize).read_vector::<RANK_BATCH>();
            if first < at {
                #[unroll]
                for other in 0..RANK_BATCH {
                    count += !less(own, others[other]) as u32;
                }
            } else {
                #[unroll]
                for other in 0..RANK_BATCH {
                    count += less(others[other], own) as u32;
                }
            }
            count
        }
    }
}
