//! One team's stable sort of a tile, in scratch memory.
//!
//! The codes' range is divided into about as many bins as the tile can have items. The items are
//! dealt into those in any order, and each then counts the few in its bin that belong before it. So
//! the cost does not depend on the keys' width. A tile with a crowded bin is sorted digit by digit.

mod digits;
mod items;

use granum::memory::Pointer;
use granum::{DeviceType, Integer, Number, Plain, Private, Team, device};

use super::bins::{Bins, HALF, bin_words, scan_bins};
use super::pass::Move;
use super::tuning::WINDOW;
use crate::sort::{Coder, RadixBits, RadixKey};

/// An item's position in the unsorted tile.
pub type Origin = u16;

/// The tile in scratch memory. Values stay in their first order, and origins lead to them.
#[derive(Clone, Copy, DeviceType)]
struct Staged<K, V> {
    keys: Pointer<K>,
    origins: Pointer<Origin>,
    values: Pointer<V>,
}

#[device]
impl<K: Plain, V: Plain> Staged<K, V> {
    unsafe fn put(self, position: u32, key: K, origin: u32) {
        // SAFETY: the caller vouches for the position.
        unsafe {
            self.keys.offset(position as usize).write(key);
            if size_of::<V>() > 0 {
                self.origins.offset(position as usize).write(origin as Origin);
            }
        }
    }

    /// A key and its origin or, if there are no values, its position.
    unsafe fn get(self, position: u32) -> (K, u32) {
        // SAFETY: the caller vouches for the position.
        unsafe {
            let origin = match size_of::<V>() {
                0 => position,
                _ => *self.origins.offset(position as usize).as_ref() as u32,
            };
            (*self.keys.offset(position as usize).as_ref(), origin)
        }
    }
}

/// The sort of one tile.
#[derive(Clone, Copy, DeviceType)]
pub struct TileSort<'a, K, V, B> {
    keys: Move<'a, K>,
    values: Move<'a, V>,
    coder: Coder<B>,
    first: usize,
    len: u32,
    is_streamed: bool,
}

#[device]
impl<'a, K: RadixKey, V: Plain> TileSort<'a, K, V, K::Bits> {
    /// The sort of the items in `first..end`.
    pub fn new(
        (keys, values): (Move<'a, K>, Move<'a, V>),
        coder: Coder<K::Bits>,
        first: usize,
        end: usize,
    ) -> Self {
        Self {
            keys,
            values,
            coder: coder.unshifted(),
            first,
            len: (end - first) as u32,
            is_streamed: false,
        }
    }

    /// If this constant holds, only bins are tried, and lanes hold little more than half a tile and
    /// read the rest again for each step. That takes few registers even where nothing bounds them.
    pub fn streamed_if(self, is_streamed: bool) -> Self {
        Self { is_streamed, ..self }
    }

    /// Sorts, and returns the least and the greatest unshifted code. If it is streamed and bins do
    /// not suit the keys, it writes nothing and returns `None`.
    ///
    /// # Safety
    ///
    /// The items exist and are this team's alone. There is at least one, and at most `N` a lane.
    pub unsafe fn run<const BITS: u32, const N: usize>(
        &self,
        team: Team,
    ) -> Option<(K::Bits, K::Bits)> {
        let tile = team.size() * N;
        // SAFETY: only valid items are read, and all before any is written.
        unsafe {
            let key_scratch = team.uninitialized_scratch::<K>(tile);
            let value_scratch = team.uninitialized_scratch::<V>(tile);
            let origin_scratch = team.uninitialized_scratch::<Origin>(tile * size_of::<V>().min(1));
            let staged = Staged {
                keys: key_scratch.pointer(),
                origins: origin_scratch.pointer(),
                values: value_scratch.pointer(),
            };
            let keys = self.hold::<K, N>(team, self.keys);
            let values = self.hold::<V, N>(team, self.values);
            let bounds = team.map(|lane| {
                let mut bounds = (<K::Bits as Integer>::MAX, <K::Bits as Number>::ZERO);
                let mut widen = |key: K, _: u32| {
                    let code = self.coder.code(key);
                    bounds = (bounds.0.min(code), bounds.1.max(code));
                };
                let stage =
                    |value: V, origin: u32| staged.values.offset(origin as usize).write(value);
                self.each_held::<N>(team, lane, |item, origin| {
                    widen(keys[lane][item], origin);
                    stage(values[lane][item], origin);
                });
                self.stream::<K, N>(team, lane, self.keys, widen);
                self.stream::<V, N>(team, lane, self.values, stage);
                bounds
            });
            let bounds = team.reduce_lanes(&bounds, |a, b| (a.0.min(b.0), a.1.max(b.1)));
            // Without values there are no origins, by which keys that differ in ignored bits would
            // keep their order.
            let is_whole = self.coder.bits() == <K::Bits as Integer>::BITS;
            let suits_bins = (size_of::<V>() > 0 || is_whole)
                && bounds.0 < bounds.1
                && self.len >= WINDOW as u32;
            if !(suits_bins && self.by_bins(team, &keys, bounds, staged)) {
                if self.is_streamed {
                    return None;
                }
                self.by_digits::<BITS, N>(team, &keys, bounds, staged);
            }
            Some(bounds)
        }
    }

    /// Calls `rank` with each staged item and its position, and writes the item where it says.
    unsafe fn write_out(
        &self,
        team: Team,
        staged: Staged<K, V>,
        rank: impl Fn((K, u32), u32) -> u32,
    ) {
        let (keys, values) = (self.keys.to.at(self.first), self.values.to.at(self.first));
        // SAFETY: the caller has staged the tile, and vouches that the ranks are a permutation.
        team.for_each_lane(|lane| unsafe {
            let mut position = lane.rank() as u32;
            while position < self.len {
                let (key, origin) = staged.get(position);
                let rank = rank((key, origin), position) as usize;
                keys.offset(rank).write(key);
                values.offset(rank).write(*staged.values.offset(origin as usize).as_ref());
                position += team.size() as u32;
            }
        });
    }

    /// Sorts through bins, unless one is crowded. Returns whether it has.
    unsafe fn by_bins<const N: usize>(
        &self,
        team: Team,
        keys: &Private<[K; N]>,
        (least, greatest): (K::Bits, K::Bits),
        staged: Staged<K, V>,
    ) -> bool {
        let words = bin_words(N);
        let bins = Bins::new(least, greatest, (2 * words * team.size()) as u32);
        // SAFETY: each code has a bin, and the bins' counts give each item a position of its own.
        unsafe {
            // A zero before the table stands for the end of the bin before the first.
            let scratch = team.uninitialized_scratch::<u32>(1 + words * team.size());
            let table = scratch.pointer().offset(1);
            team.for_each_lane(|lane| {
                if lane.rank() == 0 {
                    scratch.pointer().write(0);
                }
                #[unroll]
                for word in 0..words {
                    table.offset(lane.rank() * words + word).write(0);
                }
            });
            let advance = |bins: Bins<K::Bits>, key: K| {
                let bin = bins.of(self.coder.code(key));
                let shift = bin % 2 * HALF;
                (table.offset(bin as usize / 2).fetch_add(1 << shift) >> shift) as u16 as u32
            };
            team.for_each_lane(|lane| {
                self.each_key(team, lane, keys, |key, _| {
                    advance(bins, key);
                });
            });
            let counted = scan_bins(team, table, words);
            if counted > self.len {
                return false;
            }
            let bins = bins.afresh(self.len - counted);
            team.for_each_lane(|lane| {
                self.each_key(team, lane, keys, |key, origin| {
                    staged.put(advance(bins, key), key, origin);
                });
            });
            let ends = scratch.pointer().cast::<u16>().offset(1);
            self.write_out(team, staged, |(key, origin), _| {
                let code = self.coder.code(key);
                let precedes = |position: u32| {
                    let other = staged.get(position);
                    is_less((self.coder.code(other.0), other.1), (code, origin)) as u32
                };
                // Items of other bins compare as their bins do, so the window may include some.
                let bin = ends.offset(bins.of(code) as usize);
                let start = (*bin.as_ref() as u32).min(self.len - WINDOW as u32);
                let mut rank = start;
                #[unroll]
                for step in 0..WINDOW as u32 {
                    rank += precedes(start + step);
                }
                let rest = start + WINDOW as u32..*bin.offset(1).as_ref() as u32;
                rest.fold(rank, |rank, position| rank + precedes(position))
            });
            true
        }
    }
}

/// Compares codes, and then origins, without a branch.
#[device]
pub fn is_less<B: RadixBits>(a: (B, u32), b: (B, u32)) -> bool {
    if B::BITS > u32::BITS {
        return (a.0 < b.0) | ((a.0 == b.0) & (a.1 < b.1));
    }
    let join = |(code, origin): (B, u32)| (code.cast::<u64>() << u32::BITS) | origin as u64;
    join(a) < join(b)
}
