//! Merges of a team's tile in scratch memory.
//!
//! Each lane finds where its `N` outputs start on the merge path, and merges them alone. Under an
//! inconsistent comparator the lanes' parts may not meet, which would lose items. So each lane
//! checks that it stopped where the next one started, and callers discard a tile that is not sound.

use granum::memory::Pointer;
use granum::{DeviceType, Lane, Plain, Team, device, zeroed};

use super::network::{is_valid, sort_stably, valid_from};
use super::path::{BINARY, split};

/// The scratch memory of a tile of `lanes` lanes, with room for alignment.
pub(super) const fn scratch_bytes(lanes: usize, items: usize, item_bytes: usize) -> usize {
    const ALIGNMENT: usize = 16;
    ((lanes + 1) * items + 1) * item_bytes + (lanes + 1) * size_of::<u32>() + 2 * ALIGNMENT
}

/// `N` slots for each lane, and `N + 1` more that a lane may read past its runs. During merges
/// every slot holds a copy of some valid item, so that a lane can compare before it tests its
/// bounds.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Tile<T, const N: usize> {
    slots: Pointer<T>,
    /// Each lane's cursor into its first run, as it starts.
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
    /// The stripes cover each slot once, lane 0 has slot 0, and `work` does not keep the tile.
    pub unsafe fn with<R>(
        team: Team,
        valid: u32,
        stripe: impl Fn(Lane) -> (usize, usize),
        fill: impl Fn(Lane) -> [T; N],
        work: impl Fn(Self) -> R,
    ) -> R {
        const { assert!(N > 0, "a tile has at least one item a lane") };
        let len = team.size() * N;
        // SAFETY: this phase writes all slots and the flag; a merge writes the starts that it
        // reads.
        unsafe {
            let slots = team.uninitialized_scratch::<T>(len + N + 1);
            let words = team.uninitialized_scratch::<u32>(team.size() + 1);
            let (starts, is_broken) = (words.pointer(), words.pointer().offset(team.size()));
            let tile = Self { slots: slots.pointer(), starts, is_broken, valid };
            team.for_each_lane(|lane| {
                let ((first, step), items) = (stripe(lane), fill(lane));
                tile.put(first, step, items);
                if lane.rank() == 0 {
                    tile.put(len, 1, [items[0]; N]);
                    tile.slots.offset(len + N).write(items[0]);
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
        // SAFETY: each lane writes only its own slots, and reads those and one that no lane has.
        team.for_each_lane(|lane| unsafe {
            let first = (lane.rank() * N) as u32;
            if first + N as u32 <= self.valid {
                let mut items: [T; N] = std::array::from_fn(|item| self.get(first + item as u32));
                sort_stably(&mut items, None, less);
                return self.put(first as usize, 1, items);
            }
            let (valid, copy) = (valid_from(first, Some(self.valid)), (team.size() * N) as u32);
            let slot = |item: usize| if is_valid(item, valid) { first + item as u32 } else { copy };
            let mut items: [T; N] = std::array::from_fn(|item| self.get(slot(item)));
            if first + 1 < self.valid {
                sort_stably(&mut items, valid, less);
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

    /// Merges the sorted runs before and after `middle`. It was filled with valid items only.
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
        let is_idle = |lane: Lane| (lane.rank() * N) as u32 >= self.valid;
        // SAFETY: a merge path stays within its runs. Each lane writes only its own start.
        let merged = team.map(|lane| unsafe {
            if is_idle(lane) {
                return zeroed();
            }
            let (first, (start, middle, end)) =
                ((lane.rank() * N) as u32, runs(lane.rank() as u32));
            let overtakes = |a: u32, b: u32| less(self.get(middle + b), self.get(start + a));
            let taken = split(first - start, (middle - start, end - middle), BINARY, overtakes);
            let (a, b) = (start + taken, middle + first - start - taken);
            self.starts.offset(lane.rank()).write(a * Self::STEP);
            let (items, stop) = self.merge_items((a, middle), (b, end), less);
            (items, stop, first + (N as u32) < end)
        });
        // SAFETY: each lane writes its own slots, and a lane's successor is in the team and not
        // idle.
        team.for_each_lane(|lane| unsafe {
            let (items, stop, has_successor) = merged[lane];
            if !is_idle(lane) {
                self.put(lane.rank() * N, 1, items);
            }
            if has_successor && *self.starts.offset(lane.rank() + 1).as_ref() != stop {
                self.is_broken.store(1);
            }
        });
    }

    /// The bytes from one slot to the next. Cursors count in bytes, which saves a shift at each
    /// read.
    const STEP: u32 = if size_of::<T>() == 0 { align_of::<T>() } else { size_of::<T>() } as u32;

    /// The first `N` items of the merge of two ranges of slots, and the first one's cursor after
    /// them.
    ///
    /// # Safety
    ///
    /// Neither range starts past the valid slots, and no lane writes a slot in this phase.
    unsafe fn merge_items(
        &self,
        (a, a_end): (u32, u32),
        (b, b_end): (u32, u32),
        less: &impl Fn(T, T) -> bool,
    ) -> ([T; N], u32) {
        // SAFETY: a cursor moves at most `N` times, and there are that many slots to spare.
        let read = |cursor: u32| unsafe {
            *self.slots.cast::<u8>().offset(cursor as usize).cast::<T>().as_ref()
        };
        let (mut a, mut b) = (a * Self::STEP, b * Self::STEP);
        let (a_end, b_end) = (a_end * Self::STEP, b_end * Self::STEP);
        let (mut first, mut second) = (read(a), read(b));
        let mut items: [T; N] = zeroed();
        #[unroll]
        for item in 0..N {
            let is_second = (b < b_end) & ((a >= a_end) | less(second, first));
            items[item] = if is_second { second } else { first };
            let cursor = (if is_second { b } else { a }) + Self::STEP;
            let next = read(cursor);
            a = if is_second { a } else { cursor };
            b = if is_second { cursor } else { b };
            first = if is_second { first } else { next };
            second = if is_second { next } else { second };
        }
        (items, a)
    }
}
