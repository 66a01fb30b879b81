//! Merges of a team's tile in scratch memory.
//!
//! Each lane finds where its `N` outputs start on the merge path, and merges them alone. Under an
//! inconsistent comparator the lanes' parts may not meet, which would lose items. So each lane
//! checks that it stopped where the next one started, and callers discard a tile that is not sound.

use granum::memory::Pointer;
use granum::{DeviceType, Lane, Plain, Team, device, zeroed};

use super::network::{sort_stably, valid_from};
use super::path::split;

/// The scratch memory of a tile of `lanes` lanes, with room for alignment.
pub(super) const fn scratch_bytes(lanes: usize, items: usize, item_bytes: usize) -> usize {
    const ALIGNMENT: usize = 16;
    ((lanes + 1) * items + 1) * item_bytes + (lanes + 1) * size_of::<u32>() + 2 * ALIGNMENT
}

/// `N` slots for each lane, and `N + 1` more that a lane may read, but not use, past its runs.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Tile<T, const N: usize> {
    slots: Pointer<T>,
    /// Where each lane starts in its first run.
    starts: Pointer<u32>,
    is_broken: Pointer<u32>,
    valid: u32,
}

#[device]
impl<T: Plain, const N: usize> Tile<T, N> {
    /// Calls `work` with a tile of `valid` items, at most `N` a lane. `fill(lane)` gives the lane's
    /// items, which go to the slots `first + item * step` of `stripe(lane)`.
    ///
    /// # Safety
    ///
    /// The stripes cover each slot once, and `work` does not keep the tile.
    pub unsafe fn with<R>(
        team: Team,
        valid: u32,
        stripe: impl Fn(Lane) -> (usize, usize),
        fill: impl Fn(Lane) -> [T; N],
        work: impl Fn(Self) -> R,
    ) -> R {
        let len = team.size() * N;
        // SAFETY: this phase writes all slots and the flag, and a merge writes the starts that it reads.
        unsafe {
            let slots = team.uninitialized_scratch::<T>(len + N + 1);
            let words = team.uninitialized_scratch::<u32>(team.size() + 1);
            let (starts, is_broken) = (words.pointer(), words.pointer().offset(team.size()));
            let tile = Self { slots: slots.pointer(), starts, is_broken, valid };
            team.for_each_lane(|lane| {
                let (first, step) = stripe(lane);
                tile.put(first, step, fill(lane));
                if lane.rank() == 0 {
                    tile.put(len, 1, zeroed());
                    tile.slots.offset(len + N).write(zeroed());
                    is_broken.write(0);
                }
            });
            work(tile)
        }
    }

    /// # Safety
    ///
    /// The slot is in range, and no lane writes it in this phase.
    pub unsafe fn get(&self, slot: u32) -> T {
        // SAFETY: the caller vouches for it.
        unsafe { *self.slots.offset(slot as usize).as_ref() }
    }

    unsafe fn put(&self, first: usize, step: usize, items: [T; N]) {
        #[unroll]
        for item in 0..N {
            // SAFETY: the caller vouches that the slots are its own.
            unsafe { self.slots.offset(first + item * step).write(items[item]) }
        }
    }

    /// Whether it still holds the items that it was filled with. For the phases after its merges.
    pub fn is_sound(&self) -> bool {
        // SAFETY: only merges write the flag.
        unsafe { *self.is_broken.as_ref() == 0 }
    }

    /// Sorts the tile stably.
    pub fn sort(&self, team: Team, less: &impl Fn(T, T) -> bool) {
        // SAFETY: each lane keeps to its own slots.
        team.for_each_lane(|lane| unsafe {
            let first = (lane.rank() * N) as u32;
            let mut items: [T; N] = std::array::from_fn(|item| self.get(first + item as u32));
            if first + N as u32 <= self.valid {
                sort_stably(&mut items, None, less);
            } else if first < self.valid {
                sort_stably(&mut items, valid_from(first, Some(self.valid)), less);
            }
            self.put(first as usize, 1, items);
        });
        let mut lanes = 1_u32;
        while lanes * (N as u32) < self.valid {
            let (run, mask) = (lanes * N as u32, !(2 * lanes - 1));
            self.merge_runs(team, less, |lane| {
                let start = (lane & mask) * N as u32;
                (
                    start.min(self.valid),
                    (start + run).min(self.valid),
                    (start + 2 * run).min(self.valid),
                )
            });
            lanes *= 2;
        }
    }

    /// Merges the sorted runs before and after `middle`.
    pub fn merge(&self, team: Team, middle: u32, less: &impl Fn(T, T) -> bool) {
        self.merge_runs(team, less, |_| (0, middle.min(self.valid), self.valid));
    }

    /// `runs(lane)` gives the start, middle and end of the valid runs that the lane's slots lie in.
    fn merge_runs(
        &self,
        team: Team,
        less: &impl Fn(T, T) -> bool,
        runs: impl Fn(u32) -> (u32, u32, u32),
    ) {
        // SAFETY: a cursor starts within the valid slots and moves at most `N` times. Only `starts`
        // is written, by each lane for itself.
        let merged = team.map(|lane| unsafe {
            let (start, middle, end) = runs(lane.rank() as u32);
            let diagonal = ((lane.rank() * N) as u32).min(end) - start;
            let overtakes = |a: u32, b: u32| less(self.get(middle + b), self.get(start + a));
            let taken = split(diagonal, (middle - start, end - middle), overtakes);
            let (mut a, mut b) = (start + taken, middle + diagonal - taken);
            self.starts.offset(lane.rank()).write(a);
            let (mut first, mut second) = (self.get(a), self.get(b));
            let mut items: [T; N] = zeroed();
            #[unroll]
            for item in 0..N {
                let is_second = b < end && (a >= middle || less(second, first));
                items[item] = if is_second { second } else { first };
                a += !is_second as u32;
                b += is_second as u32;
                let next = self.get(if is_second { b } else { a });
                first = if is_second { first } else { next };
                second = if is_second { next } else { second };
            }
            (items, a, start + diagonal + (N as u32) < end)
        });
        // SAFETY: each lane writes its own slots, and a lane that has a successor is not the last.
        team.for_each_lane(|lane| unsafe {
            let (items, stop, has_successor) = merged[lane];
            self.put(lane.rank() * N, 1, items);
            if has_successor && *self.starts.offset(lane.rank() + 1).as_ref() != stop {
                self.is_broken.store(1);
            }
        });
    }
}
