//! A pass, which orders all items by one digit, and the work of one of its tiles.

use granum::memory::Pointer;
use granum::{DeviceType, Integer, Lane, Number, Plain, Private, Team, device, zeroed};

use super::geometry::digit_bits;
use super::job::{Job, Signal};
use super::levels::Levels;
use crate::access::{Sink, Source};
use crate::sort::column::Buffers;
use crate::sort::span::Span;
use crate::sort::{Coder, Digit, RadixKey};
use crate::team::{Arrangement, RadixRank};

/// Where one column's items are, and where they go next.
#[derive(Clone, Copy, DeviceType)]
pub struct Move<'a, T> {
    pub from: Span<'a, T>,
    pub to: Span<'a, T>,
}

#[device]
impl<'a, T: Plain> Move<'a, T> {
    /// The move that follows `done` of a round's `passes`. After the last, it leads to the
    /// destination, where the items are already unless their source stood in the way.
    pub fn after(column: Buffers<'a, T>, is_retry: bool, done: u32, passes: u32) -> Self {
        let Buffers { destination, spare, .. } = column;
        let source = if is_retry { destination } else { column.source };
        let spare_first = source.is(&destination) || (!source.is(&spare) && passes % 2 == 0);
        let (latest, other) = if spare_first == (done % 2 == 1) {
            (spare, destination)
        } else {
            (destination, spare)
        };
        let from = if done == 0 { source } else { latest };
        Self { from, to: if done == passes { destination } else { other } }
    }

    /// Copies the items in `first..end`, unless they are there already.
    ///
    /// # Safety
    ///
    /// They exist, and no other team copies them.
    pub unsafe fn copy(self, team: Team, first: usize, end: usize) {
        if size_of::<T>() > 0 && !self.from.is(&self.to) {
            // SAFETY: the caller vouches for the range.
            team.for_each(first..end, |index| unsafe { self.to.set(index, self.from.get(index)) });
        }
    }
}

/// Up to `N` items for each lane, in registers.
#[derive(DeviceType)]
pub struct Tile<K, V, const N: usize> {
    keys: Private<[K; N]>,
    values: Private<[V; N]>,
    /// The index of its first item.
    first: u32,
    /// How many items it has.
    pub valid: usize,
    /// Its first and its last key, if there are no values.
    ends: (K, K),
}

#[device]
impl<K: Plain, V: Plain, const N: usize> Tile<K, V, N> {
    pub fn empty(team: Team) -> Self {
        Self {
            keys: team.private(zeroed()),
            values: team.private(zeroed()),
            first: 0,
            valid: 0,
            ends: zeroed(),
        }
    }
}

/// A series of passes, least significant digit first.
#[derive(Clone, Copy, DeviceType)]
pub struct Round {
    places: u64,
    levels: Levels,
    is_retry: bool,
    /// Its passes.
    pub passes: u32,
    /// Its passes, and the copy to the destination if one follows.
    pub steps: u32,
    /// The passes of the round before it.
    pub earlier: u32,
}

/// One step of a [`Round`].
#[derive(Clone, Copy, DeviceType)]
pub struct Pass<'a, K, V, B> {
    pub keys: Move<'a, K>,
    values: Move<'a, V>,
    /// Whether the values are their indices, as `u32`s, and not yet in memory.
    is_counting: bool,
    pub place: u32,
    pub digit: Digit,
    coder: Coder<B>,
    /// The bits of the digit's source that the round has sorted so far.
    sorted: B,
    /// Whether its lanes have registers to spare, and few others hide their waits. A constant.
    pub is_roomy: bool,
}

#[device]
impl Round {
    /// The first round, or the one that follows a failed finish and is otherwise empty.
    ///
    /// # Safety
    ///
    /// The job's plan is made, and before a retry its finish has ended.
    pub unsafe fn of<K: RadixKey, V: Plain>(job: &Job<'_, K, V, K::Bits>, is_retry: bool) -> Self {
        // SAFETY: no launch that calls this writes either.
        let (plan, unsorted) = unsafe { (job.plan.get(0), *job.signal(Signal::Unsorted).as_ref()) };
        let places = match is_retry {
            false => plan.leading,
            true if unsorted != 0 => plan.varying,
            true => 0,
        };
        let passes = places.count_ones();
        let keys = Move::after(job.keys, is_retry, passes, passes);
        let values = Move::after(job.values, is_retry, passes, passes);
        let has_arrived = keys.from.is(&keys.to)
            && values.from.is(&values.to)
            && !(job.values.is_counting && !is_retry && passes == 0);
        let copies = !has_arrived && (is_retry || !plan.has_finish());
        let earlier = if is_retry { plan.leading.count_ones() } else { 0 };
        let steps = passes + copies as u32;
        Self { places, levels: plan.levels, is_retry, passes, steps, earlier }
    }

    /// Its step `index`. For the copy, only the moves mean anything.
    pub fn step<'a, K: RadixKey, V: Plain>(
        self,
        job: &Job<'a, K, V, K::Bits>,
        index: u32,
    ) -> Pass<'a, K, V, K::Bits> {
        let place = (0..index).fold(self.places, |rest, _| rest & (rest - 1)).trailing_zeros();
        let (digit, end) = job.digit(self.levels, place);
        let start = job.digit(self.levels, self.places.trailing_zeros()).1;
        let below = |bit: u32| (<K::Bits as Number>::ONE << bit) - <K::Bits as Number>::ONE;
        Pass {
            keys: Move::after(job.keys, self.is_retry, index, self.passes),
            values: Move::after(job.values, self.is_retry, index, self.passes),
            is_counting: size_of::<V>() == size_of::<u32>()
                && job.values.is_counting
                && !self.is_retry
                && index == 0,
            place,
            digit,
            coder: job.coder,
            sorted: below(end) ^ below(start),
            is_roomy: false,
        }
    }
}

#[device]
impl<'a, K: RadixKey, V: Plain> Pass<'a, K, V, K::Bits> {
    /// A pass on `digit` that has no order of earlier passes to keep.
    pub fn first(
        (keys, values): (Move<'a, K>, Move<'a, V>),
        coder: Coder<K::Bits>,
        digit: Digit,
    ) -> Self {
        Self {
            keys,
            values,
            is_counting: false,
            place: 0,
            digit,
            coder,
            sorted: <K::Bits as Number>::ZERO,
            is_roomy: false,
        }
    }

    pub fn roomy_if(self, is_roomy: bool) -> Self {
        Self { is_roomy, ..self }
    }

    /// Copies the items in `first..end` as they are.
    ///
    /// # Safety
    ///
    /// They exist, and no other team copies them.
    pub unsafe fn copy(&self, team: Team, first: usize, end: usize) {
        // SAFETY: the caller vouches for them.
        unsafe {
            self.keys.copy(team, first, end);
            if const { size_of::<V>() == size_of::<u32>() } && self.is_counting {
                team.for_each(first..end, |at| {
                    self.values.to.at(at).cast::<u32>().write(at as u32)
                });
            } else {
                self.values.copy(team, first, end);
            }
        }
    }

    /// Starts to read the tile at `first`, which ends by `end`. It may be empty.
    ///
    /// # Safety
    ///
    /// There are items, and at least `end`. Nothing writes them in this pass.
    pub unsafe fn load<const N: usize>(
        &self,
        team: Team,
        first: usize,
        end: usize,
    ) -> Tile<K, V, N> {
        let (first, order) = (first.min(end), Arrangement::WarpStriped(team.warp_width()));
        let valid = (end - first).min(team.size() * N);
        let last = (first + valid).max(1) - 1;
        // SAFETY: the caller vouches for the items.
        unsafe {
            let ends = match size_of::<V>() {
                0 => (self.keys.from.get(first.min(last)), self.keys.from.get(last)),
                _ => zeroed(),
            };
            let keys = order.load_unchecked(team, &self.keys.from, first, Some(valid));
            let stored = if self.is_counting { 0 } else { valid };
            let values = order.load_unchecked(team, &self.values.from, first, Some(stored));
            Tile { keys, values, first: first as u32, valid, ends }
        }
    }

    /// Moves a tile.
    ///
    /// The lane of each digit calls `counted` with that count, and as late as possible `locate`,
    /// which gives the index that the tile's first item with that digit goes to. Once the tile
    /// has left its registers, the team calls `next` with the counts, so that it can load another
    /// while this one is written. Returns what `next` does.
    ///
    /// # Safety
    ///
    /// The tile is not empty, and `locate` gives each tile and digit its own room.
    pub unsafe fn scatter<O: Integer, R, const BITS: u32, const N: usize>(
        &self,
        team: Team,
        items: &Tile<K, V, N>,
        counted: impl Fn(Lane, u32),
        locate: impl Fn(Lane, u32) -> O,
        next: impl Fn(&Private<u32>) -> R,
    ) -> R {
        let (bits, tile, valid) = (digit_bits(team, BITS), team.size() * N, items.valid);
        // SAFETY: the ranks are a permutation of the tile, so each staged item is written once, and
        // each digit has an offset before any is read. The caller vouches for global memory.
        unsafe {
            let key_scratch = team.uninitialized_scratch::<K>(tile);
            let value_scratch = team.uninitialized_scratch::<V>(tile);
            let offset_scratch = team.uninitialized_scratch::<O>(1 << bits);
            let (staged_keys, staged_values) = (key_scratch.pointer(), value_scratch.pointer());
            let offsets = offset_scratch.pointer();

            let may_reorder = size_of::<V>() == 0 && self.is_order_free(items.ends);
            let digit = |lane: Lane, item: usize| self.digit.of(items.keys[lane][item]);
            let rank = RadixRank::<N>::count(team, bits, Some(valid), &digit);
            team.for_each_lane(|lane| {
                if lane.rank() < 1 << bits {
                    counted(lane, rank.counts[lane]);
                }
            });
            let keys = rank.afresh(&items.keys);
            let digit = |lane: Lane, item: usize| self.digit.of(keys[lane][item]);
            rank.place_unstable_if(may_reorder, &digit, &|lane: Lane, item: usize, rank: u32| {
                staged_keys.offset(rank as usize).write(keys[lane][item]);
                let value = staged_values.offset(rank as usize);
                if const { size_of::<V>() == size_of::<u32>() } && self.is_counting {
                    let (own, step) = Arrangement::WarpStriped(team.warp_width())
                        .stripe::<N>(team, lane.in_team());
                    value.cast::<u32>().write(items.first + (own + item * step) as u32);
                } else {
                    value.write(items.values[lane][item]);
                }
            });
            team.for_each_lane(|lane| {
                if lane.rank() < 1 << bits {
                    let offset = locate(lane, rank.counts[lane]) - rank.starts[lane].cast::<O>();
                    offsets.offset(lane.rank()).write(offset);
                }
            });
            let result = next(&rank.counts);
            self.write_out::<O, N>(team, valid, (staged_keys, staged_values), offsets);
            result
        }
    }

    /// Whether nobody can tell if keys with one digit change places within a tile: they are
    /// compared whole, and agree on all that the round has sorted.
    fn is_order_free(&self, ends: (K, K)) -> bool {
        let differing = self.digit.source(ends.0) ^ self.digit.source(ends.1);
        self.coder.bits() == <K::Bits as Integer>::BITS
            && differing & self.sorted == <K::Bits as Number>::ZERO
    }

    /// Writes each staged item to its position plus its digit's offset.
    unsafe fn write_out<O: Integer, const N: usize>(
        &self,
        team: Team,
        valid: usize,
        (keys, values): (Pointer<K>, Pointer<V>),
        offsets: Pointer<O>,
    ) {
        // SAFETY: the caller vouches for the staged tile and the offsets.
        team.for_each_lane(|lane| unsafe {
            let write = |position: usize, is_valid: bool| {
                let (key, value) =
                    (*keys.offset(position).as_ref(), *values.offset(position).as_ref());
                let offset = *offsets.offset(self.digit.of(key) as usize).as_ref();
                let index = (offset + position.cast::<O>()).cast::<usize>();
                if is_valid {
                    self.keys.to.set(index, key);
                    self.values.to.set(index, value);
                }
            };
            // Without a test for each item, all their reads overlap.
            if self.is_roomy && valid < team.size() * N {
                return (lane.rank()..valid)
                    .step_by(team.size())
                    .fold((), |(), at| write(at, true));
            }
            #[unroll]
            for item in 0..N {
                let is_valid = Arrangement::Striped.is_valid::<N>(team, (lane, item), Some(valid));
                write(lane.rank() + item * team.size(), self.is_roomy || is_valid);
            }
        });
    }
}
