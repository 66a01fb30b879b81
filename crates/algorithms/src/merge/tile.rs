//! Merges of a team's tile in scratch memory.
//!
//! Each lane finds where its `N` outputs start on the merge path, and merges them alone. Under an
//! inconsistent comparator the lanes' parts may not meet, which would lose items. So each lane
//! checks that it stopped where the next one started, and callers discard a tile that is not sound.

use granum::memory::Pointer;
use granum::{DeviceType, Lane, Plain, Private, Team, device, zeroed};

use super::network::{is_valid, sort_stably, valid_from};
use super::path::{BINARY, split};

/// The scratch memory of a tile of `lanes` lanes, with room for alignment.
pub(super) const fn scratch_bytes(lanes: usize, items: usize, item_bytes: usize) -> usize {
    const ALIGNMENT: usize = 16;
    ((lanes + 1) * items + 1) * item_bytes + (lanes + 1) * size_of::<u32>() + 2 * ALIGNMENT
}

/// Two sorted ranges of slots, and the slot from which their merge is written: a lane's first.
#[derive(Clone, Copy, DeviceType)]
struct Pair {
    first: (u32, u32),
    second: (u32, u32),
    to: u32,
}

/// `N` slots for each lane that merges, and `N + 1` more that a lane may read past its runs. During
/// merges every slot holds a copy of some valid item, so that a lane can compare before it tests its
/// bounds.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Tile<T, const N: usize> {
    slots: Pointer<T>,
    /// Each lane's cursor into its first run, as it starts.
    starts: Pointer<u32>,
    is_broken: Pointer<u32>,
    /// The lanes' slots. Lanes past them have none.
    len: u32,
    valid: u32,
}

#[device]
impl<T: Plain, const N: usize> Tile<T, N> {
    /// Calls `work` with a tile of `valid` items, at most `FILLED` a lane. `fill(lane)` gives the
    /// lane's items, which go to the slots `first + item * step` of `stripe(lane)`.
    ///
    /// # Safety
    ///
    /// The stripes cover the first `FILLED` slots a lane once, lane 0 has slot 0, and `work` does not
    /// keep the tile. `FILLED` is `N`, or else it is less and `work` starts with a [sort](Self::sort).
    pub unsafe fn with<R, const FILLED: usize>(
        team: Team,
        valid: u32,
        stripe: impl Fn(Lane) -> (usize, usize),
        fill: impl Fn(Lane) -> [T; FILLED],
        work: impl Fn(Self) -> R,
    ) -> R {
        const { assert!(FILLED > 0, "a tile has at least one item a lane") };
        let len = (team.size() * FILLED).div_ceil(N) * N;
        // SAFETY: this phase writes the flag and all slots but those that a sort pads; a merge writes
        // the starts that it reads.
        unsafe {
            let slots = team.uninitialized_scratch::<T>(len + N + 1);
            let words = team.uninitialized_scratch::<u32>(team.size() + 1);
            let (starts, is_broken) = (words.pointer(), words.pointer().offset(team.size()));
            let tile = Self { slots: slots.pointer(), starts, is_broken, len: len as u32, valid };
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

    unsafe fn put<const M: usize>(&self, first: usize, step: usize, items: [T; M]) {
        #[unroll]
        for item in 0..M {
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
            if first >= self.len {
                return;
            }
            let (valid, copy) = (valid_from(first, Some(self.valid)), self.len);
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
            self.merge_pairs(team, less, |lane| {
                let to = (lane & mask) * N as u32;
                let bound = |runs: u32| (to + runs * run).min(self.valid);
                Pair { first: (bound(0), bound(1)), second: (bound(1), bound(2)), to }
            });
            lanes *= 2;
        }
    }

    /// Merges sorted runs of these lengths, which lie back to back and are all its valid items. It
    /// was filled with valid items only, and has `WAYS / 2 - 1` lanes to spare.
    pub fn merge<const WAYS: usize>(
        &self,
        team: Team,
        mut lens: [u32; WAYS],
        less: &impl Fn(T, T) -> bool,
    ) {
        let mut is_aligned = false;
        while lens.iter().all(|len| *len < self.valid) {
            let aligned = |len: u32| len.next_multiple_of(N as u32);
            self.merge_pairs(team, less, |lane| {
                let room = |len: u32| if is_aligned { aligned(len) } else { len };
                let mut own: Pair = zeroed();
                let (mut from, mut to) = (0, 0);
                #[unroll]
                for pair in 0..WAYS / 2 {
                    let (a, b) = (lens[2 * pair], lens[2 * pair + 1]);
                    let middle = from + room(a);
                    if lane * N as u32 >= to {
                        own = Pair { first: (from, from + a), second: (middle, middle + b), to };
                    }
                    (from, to) = (middle + room(b), to + aligned(a + b));
                }
                own
            });
            lens = std::array::from_fn(|run| match run < WAYS / 2 {
                true => lens[2 * run % WAYS] + lens[(2 * run + 1) % WAYS],
                false => 0,
            });
            is_aligned = true;
        }
    }

    /// Moves each valid item to its rank, unless two have the same one. The ranks are
    /// [striped](crate::team::Arrangement::Striped).
    ///
    /// # Safety
    ///
    /// Each rank is a valid slot.
    pub unsafe fn permute(&self, team: Team, ranks: &Private<[u32; N]>) {
        const { assert!(N <= u32::BITS as usize, "a lane's word has a bit for each of its items") };
        let slot = |lane: Lane, item: usize| (lane.rank() + item * team.size()) as u32;
        // SAFETY: the starts serve as a bit for each slot, and only distinct ranks are written.
        unsafe {
            team.for_each_lane(|lane| self.starts.offset(lane.rank()).write(0));
            let items: Private<[T; N]> = team.map(|lane| {
                #[unroll]
                for item in 0..N {
                    let (rank, size) = (ranks[lane][item], team.size() as u32);
                    let (word, bit) =
                        (self.starts.offset((rank % size) as usize), 1 << (rank / size));
                    if slot(lane, item) < self.valid && word.fetch_or(bit) & bit != 0 {
                        self.is_broken.store(1);
                    }
                }
                std::array::from_fn(|item| self.get(slot(lane, item)))
            });
            team.for_each_lane(|lane| {
                let valid = if self.is_sound() { self.valid } else { 0 };
                #[unroll]
                for item in 0..N {
                    if slot(lane, item) < valid {
                        self.slots.offset(ranks[lane][item] as usize).write(items[lane][item]);
                    }
                }
            });
        }
    }

    /// `pair(lane)` gives the merge that the lane's slots lie in, or else one that ends before them.
    fn merge_pairs(&self, team: Team, less: &impl Fn(T, T) -> bool, pair: impl Fn(u32) -> Pair) {
        // SAFETY: a merge path stays within its runs. Each lane writes only its own start.
        let merged = team.map(|lane| unsafe {
            let Pair { first, second, to } = pair(lane.rank() as u32);
            let (diagonal, lens) =
                ((lane.rank() * N) as u32 - to, (first.1 - first.0, second.1 - second.0));
            let left = (lens.0 + lens.1) as i32 - diagonal as i32;
            if left <= 0 {
                return zeroed();
            }
            let overtakes = |a: u32, b: u32| less(self.get(second.0 + b), self.get(first.0 + a));
            let taken = split(diagonal, lens, BINARY, overtakes);
            let (a, b) = (first.0 + taken, second.0 + diagonal - taken);
            self.starts.offset(lane.rank()).write(a * Self::STEP);
            let (items, stop) = self.merge_items((a, first.1), (b, second.1), less);
            (items, stop, left)
        });
        // SAFETY: each lane writes its own slots, and one with more than `N` left has a successor.
        team.for_each_lane(|lane| unsafe {
            let (items, stop, left) = merged[lane];
            if left > 0 {
                self.put(lane.rank() * N, 1, items);
            }
            if left > N as i32 && *self.starts.offset(lane.rank() + 1).as_ref() != stop {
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
    /// Neither range starts past the lanes' slots, and no lane writes a slot in this phase.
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
