//! Reductions and scans across a team or a warp. All combine in order, so the operator need only be
//! associative.

use super::{Group, Level, Private, Team, Warp};
use crate::{Plain, device};

#[device]
impl Warp {
    /// The values combined as a balanced tree, in lane 0. Other lanes hold partial results.
    fn reduce_to_first<T: Plain>(
        self,
        values: &Private<T>,
        combine: &impl Fn(T, T) -> T,
    ) -> Private<T> {
        let mut sums = self.map(|lane| values[lane]);
        #[unroll]
        for step in 0..self.size().ilog2() {
            let higher = self.shuffle_down(&sums, 1 << step);
            self.update(&mut sums, |lane, sum| {
                if lane.rank() + (1 << step) < self.size() {
                    *sum = combine(*sum, higher[lane]);
                }
            });
        }
        sums
    }
}

#[device]
impl Team {
    fn reduce_warps<T: Plain>(self, values: &Private<T>, combine: &impl Fn(T, T) -> T) -> T {
        let warps = self.size() / self.warp_width();
        // SAFETY: each warp writes its own element before the next phase reads them all.
        unsafe {
            let mut scratch = self.uninitialized_scratch::<T>(warps);
            let totals = scratch.raw();
            self.for_each_warp(self.warp_width(), |warp| {
                let sums = warp.reduce_to_first(values, combine);
                warp.for_each_lane(|lane| {
                    if lane.rank() == 0 {
                        totals.write_unchecked(warp.rank(), sums[lane]);
                    }
                });
            });
            self.single(|| {
                let first = totals.read_unchecked(0);
                (1..warps).fold(first, |total, warp| combine(total, totals.read_unchecked(warp)))
            })
        }
    }

    fn scan_warps<T: Plain>(
        self,
        values: &Private<T>,
        initial: T,
        combine: &impl Fn(T, T) -> T,
    ) -> (Private<T>, T) {
        let width = self.warp_width();
        let mut within = self.private(initial);
        // SAFETY: each warp writes its own element, then one lane rewrites them, then all read them.
        unsafe {
            let mut scratch = self.uninitialized_scratch::<T>(self.size() / width);
            let totals = scratch.raw();
            self.update_warps(width, &mut within, |warp, within| {
                let sums = warp.inclusive_scan(values, combine);
                *within = warp.shuffle_up(&sums, 1);
                warp.for_each_lane(|lane| {
                    if lane.rank() == width - 1 {
                        totals.write_unchecked(warp.rank(), sums[lane]);
                    }
                });
            });
            let total = self.single(|| {
                (0..self.size() / width).fold(initial, |before, warp| {
                    let own = totals.read_unchecked(warp);
                    totals.write_unchecked(warp, before);
                    combine(before, own)
                })
            });
            let prefixes = self.map(|lane| {
                let before = totals.read_unchecked(lane.rank() / width);
                if lane.rank() % width == 0 { before } else { combine(before, within[lane]) }
            });
            (prefixes, total)
        }
    }
}

#[device]
impl<L: Level> Group<L> {
    /// All lanes' values, combined.
    pub fn reduce_lanes<T: Plain>(self, values: &Private<T>, combine: impl Fn(T, T) -> T) -> T {
        if !L::IS_WARP {
            let team: Team = self.at_level();
            return team.reduce_warps(values, &combine);
        }
        let warp: Warp = self.at_level();
        warp.broadcast(&warp.reduce_to_first(values, &combine), 0)
    }

    /// For each lane, `initial` combined with all lower lanes' values; and `initial` combined with
    /// all values.
    pub fn scan_lanes<T: Plain>(
        self,
        values: &Private<T>,
        initial: T,
        combine: impl Fn(T, T) -> T,
    ) -> (Private<T>, T) {
        if !L::IS_WARP {
            let team: Team = self.at_level();
            return team.scan_warps(values, initial, &combine);
        }
        let warp: Warp = self.at_level();
        let sums = warp.inclusive_scan(values, &combine);
        let lower = warp.shuffle_up(&sums, 1);
        let prefixes =
            warp.map(|lane| if lane.rank() == 0 { initial } else { combine(initial, lower[lane]) });
        (prefixes, combine(initial, warp.broadcast(&sums, warp.size() - 1)))
    }
}
