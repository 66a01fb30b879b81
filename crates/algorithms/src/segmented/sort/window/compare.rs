//! The sorts of a window that only compare: for tiny segments, for ordered ones, and for any.

use granum::{Plain, Private, Team, device};

use super::{N, Runs, Tile, WindowSort, each_member, position};
use crate::segmented::sort::marks::Run;
use crate::segmented::tuning::{TINY_BATCH, TINY_MAX};
use crate::sort::RadixKey;
use crate::sort::device::tile_sort::is_less;

#[device]
impl<K: RadixKey, V: Plain> WindowSort<K, V, K::Bits> {
    /// Sorts segments of at most [`TINY_MAX`] items: each counts those that belong before it.
    pub(super) unsafe fn by_counts(&self, team: Team, runs: &Runs) {
        // SAFETY: the last batch of a segment ends in the tile, all of which is staged. The ranks
        // permute each segment, and all items are read before any is written.
        unsafe {
            let scratch = team.uninitialized_scratch::<K::Bits>(team.size() * N);
            let codes = scratch.pointer();
            let items = team.map(|lane| {
                let items = self.read(team, lane, runs);
                #[unroll]
                for item in 0..N {
                    let at = position(team, lane, item);
                    codes.offset(at as usize).write(self.coder.code(items.0[item]));
                }
                items
            });
            team.for_each_lane(|lane| {
                each_member(team, lane, runs, |item, at, run| {
                    let (key, value) = (items[lane].0[item], items[lane].1[item]);
                    let own = (self.coder.code(key), at - run.start());
                    let (others, mut before) = (codes.offset(run.start() as usize), 0_u32);
                    #[unroll]
                    for step in 0..TINY_MAX {
                        if step > 0 && step % TINY_BATCH == 0 && step >= run.len() {
                            break;
                        }
                        if is_less((*others.offset(step as usize).as_ref(), step), own) {
                            before += 1 << step;
                        }
                    }
                    let rank = run.start() + (before & ((1 << run.len()) - 1)).count_ones();
                    self.to.0.offset(rank as usize).write(key);
                    self.to.1.offset(rank as usize).write(value);
                });
            });
        }
    }

    /// Stages the keys, and sorts if no segment's ever fall or all always do. Returns whether it has.
    pub(super) unsafe fn if_monotone(
        &self,
        team: Team,
        (runs, keys): (&Runs, &Private<[K; N]>),
        tile: Tile<K, V>,
    ) -> bool {
        // SAFETY: each item stays in its segment, and mirroring permutes that.
        unsafe {
            team.for_each_lane(|lane| {
                each_member(team, lane, runs, |item, at, _| {
                    tile.keys.offset(at as usize).write(keys[lane][item]);
                });
            });
            let steps = team.map(|lane| {
                let (mut falls, mut holds) = (false, false);
                each_member(team, lane, runs, |item, at, run| {
                    if at > run.start() {
                        let before = self.coder.code(*tile.keys.offset(at as usize - 1).as_ref());
                        let is_lower = self.coder.code(keys[lane][item]) < before;
                        (falls, holds) = (falls | is_lower, holds | !is_lower);
                    }
                });
                falls as u32 | (holds as u32) << 1
            });
            let steps = team.reduce_lanes(&steps, |a, b| a | b);
            let (falls, holds) = (steps & 1 != 0, steps >> 1 != 0);
            if falls && holds {
                return false;
            }
            team.for_each_lane(|lane| {
                each_member(team, lane, runs, |item, at, run| {
                    let rank = if falls { 2 * run.start() + run.len() - 1 - at } else { at };
                    self.write(tile, rank, (keys[lane][item], at));
                });
            });
            true
        }
    }

    /// Sorts by merging ever longer parts of each segment: an item's place follows from a binary
    /// search of the other part.
    pub(super) unsafe fn by_merges(
        &self,
        team: Team,
        (runs, keys): (&Runs, &Private<[K; N]>),
        tile: Tile<K, V>,
    ) {
        let mut places =
            team.map(|lane| std::array::from_fn::<_, N, _>(|i| position(team, lane, i)));
        let lengths = team.map(|lane| Run::longest(runs[lane]));
        let (longest, mut part) = (team.reduce_lanes(&lengths, |a, b| a.max(b)), 1_u32);
        // SAFETY: each step permutes each segment's positions.
        unsafe {
            loop {
                team.for_each_lane(|lane| {
                    each_member(team, lane, runs, |item, at, _| {
                        tile.put(places[lane][item], (keys[lane][item], at));
                    });
                });
                if part >= longest {
                    break;
                }
                team.update(&mut places, |lane, places| {
                    each_member(team, lane, runs, |item, at, run| {
                        let offset = places[item] - run.start();
                        let other = run.start() + ((offset ^ part) & !(part - 1));
                        let mut high = (other + part).min(run.start() + run.len());
                        let mut low = other;
                        while low < high {
                            let middle = (low + high) / 2;
                            match self.precedes(tile.get(middle), (keys[lane][item], at)) {
                                true => low = middle + 1,
                                false => high = middle,
                            }
                        }
                        places[item] += low - other - (offset & part);
                    });
                });
                part *= 2;
            }
            team.for_each_lane(|lane| {
                each_member(team, lane, runs, |_, at, _| self.write(tile, at, tile.get(at)));
            });
        }
    }
}
