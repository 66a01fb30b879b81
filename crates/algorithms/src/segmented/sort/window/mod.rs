//! One team's stable sort of all the short segments of a window, however many there are.
//!
//! Tiny segments are sorted by counting. Others get the first of these that suits their keys:
//!
//! 1. [`bins`] over the window's range of codes;
//! 2. a copy or a reversal;
//! 3. bins over each segment's own range;
//! 4. merges.

mod bins;
mod compare;

use granum::memory::Pointer;
use granum::{
    DeviceType, Integer, Lane, MemorySpace, Number, Plain, Private, Team, ViewRef, device, zeroed,
};

use self::bins::{Fractions, clear};
use super::marks::{Run, Stretch, Windows};
use crate::segmented::audit::WORD;
use crate::segmented::tuning::{TINY_MAX, WINDOW_ITEMS as N};
use crate::sort::device::tile_sort::is_less;
use crate::sort::device::tuning::RESERVED_BYTES_PER_WARP;
use crate::sort::{Coder, RadixKey};

/// The run of each of a lane's positions in the tile of a window.
type Runs = Private<[Run; N]>;

/// The scratch memory for each lane of warps of `width`, where a key and a value take `item_bytes`.
pub(super) fn lane_bytes(item_bytes: usize, width: usize) -> usize {
    let collectives = RESERVED_BYTES_PER_WARP.div_ceil(width) + 1;
    N * (item_bytes + size_of::<u16>() + size_of::<u32>()) + collectives
}

/// The runs of a window, and whether all are tiny.
///
/// # Safety
///
/// As for [`WindowSort::run`].
#[device]
unsafe fn find_runs<M: MemorySpace>(
    team: Team,
    marks: ViewRef<'_, u32, 1, M>,
    window: (Windows, usize),
) -> (Runs, bool) {
    let row = team.size() / WORD;
    // SAFETY: a team has more lanes than its tile has words, and each writes its own.
    unsafe {
        let stretch_scratch = team.uninitialized_scratch::<Stretch>(row * N);
        let flag_scratch = team.uninitialized_scratch::<u32>(1);
        let (stretches, has_longer) = (stretch_scratch.pointer(), flag_scratch.pointer());
        team.for_each_lane(|lane| {
            if lane.rank() < row * N {
                let own = Stretch::read(marks, window, lane.rank() as u32);
                stretches.offset(lane.rank()).write(own);
            } else if lane.rank() == row * N {
                has_longer.write(0);
            }
        });
        let runs: Runs = team.map(|lane| {
            let runs: [Run; N] = std::array::from_fn(|item| {
                let stretch = *stretches.offset(lane.rank() / WORD + item * row).as_ref();
                stretch.run(position(team, lane, item), (lane.rank() % WORD) as u32)
            });
            if Run::longest(runs) > TINY_MAX {
                has_longer.store(1);
            }
            runs
        });
        (runs, *has_longer.as_ref() == 0)
    }
}

#[device]
fn position(team: Team, lane: Lane, item: usize) -> u32 {
    (lane.rank() + item * team.size()) as u32
}

/// The tile in scratch memory. Values stay in their first order, and origins lead to them.
#[derive(Clone, Copy, DeviceType)]
struct Tile<K, V> {
    keys: Pointer<K>,
    origins: Pointer<u16>,
    values: Pointer<V>,
}

#[device]
impl<K: Plain, V: Plain> Tile<K, V> {
    unsafe fn put(self, position: u32, (key, origin): (K, u32)) {
        // SAFETY: the caller vouches for the position.
        unsafe {
            self.keys.offset(position as usize).write(key);
            self.origins.offset(position as usize).write(origin as u16);
        }
    }

    /// The staged key at each lane's positions, with zeros for holes.
    unsafe fn own_keys(self, team: Team, runs: &Runs) -> Private<[K; N]> {
        team.map(|lane| {
            let mut keys: [K; N] = zeroed();
            // SAFETY: the caller has staged the members.
            each_member(team, lane, runs, |item, at, _| unsafe {
                keys[item] = *self.keys.offset(at as usize).as_ref();
            });
            keys
        })
    }

    unsafe fn get(self, position: u32) -> (K, u32) {
        let at = position as usize;
        // SAFETY: the caller vouches for the position.
        unsafe { (*self.keys.offset(at).as_ref(), *self.origins.offset(at).as_ref() as u32) }
    }
}

/// The sort of one window: where its tile is read and where it is written.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct WindowSort<K, V, B> {
    pub from: (Pointer<K>, Pointer<V>),
    pub to: (Pointer<K>, Pointer<V>),
    pub coder: Coder<B>,
}

#[device]
impl<K: RadixKey, V: Plain> WindowSort<K, V, K::Bits> {
    /// # Safety
    ///
    /// The team's size is a multiple of 32, the windows are those of its tile, and the marks those of
    /// disjoint short segments. The window's items exist and are this team's alone.
    pub unsafe fn run<M: MemorySpace>(
        &self,
        team: Team,
        marks: ViewRef<'_, u32, 1, M>,
        window: (Windows, usize),
    ) {
        // SAFETY: the caller vouches for the window, whose tile's last position is a hole.
        unsafe {
            let (runs, are_tiny) = find_runs(team, marks, window);
            if are_tiny { self.by_counts(team, &runs) } else { self.by_keys(team, &runs) }
        }
    }

    /// Sorts in the way that the keys allow.
    unsafe fn by_keys(&self, team: Team, runs: &Runs) {
        let len = team.size() * N;
        // SAFETY: holes are neither read nor written, and all items are read before any is written.
        unsafe {
            let key_scratch = team.uninitialized_scratch::<K>(len);
            let value_scratch = team.uninitialized_scratch::<V>(len);
            let origin_scratch = team.uninitialized_scratch::<u16>(len);
            let table_scratch = team.uninitialized_scratch::<u32>(len);
            let (origins, table) = (origin_scratch.pointer(), table_scratch.pointer());
            let tile =
                Tile { keys: key_scratch.pointer(), origins, values: value_scratch.pointer() };

            // In a phase of their own, all reads start before any is waited for.
            let items = team.map(|lane| {
                clear(team, lane, runs, table);
                self.read(team, lane, runs)
            });
            let keys = team.map(|lane| items[lane].0);
            let surveys = team.map(|lane| {
                let (own, values) = items[lane];
                let (mut least, mut greatest) =
                    (<K::Bits as Integer>::MAX, <K::Bits as Number>::ZERO);
                let (mut falls, mut rises) = (false, false);
                // Under a test for holes, a compiler would read each value only when it is staged.
                #[unroll]
                for item in 0..N {
                    tile.values.offset(position(team, lane, item) as usize).write(values[item]);
                }
                each_member(team, lane, runs, |item, _, _| {
                    let code = self.coder.code(own[item]);
                    (falls, rises) = (falls | (code < greatest), rises | (code > least));
                    (least, greatest) = (least.min(code), greatest.max(code));
                });
                (least, greatest, falls as u32 | (rises as u32) << 1)
            });
            let (least, greatest, turns) =
                team.reduce_lanes(&surveys, |a, b| (a.0.min(b.0), a.1.max(b.1), a.2 | b.2));
            // If keys move one way along the tile, each segment has only a sliver of their range.
            let is_spread = least < greatest && turns.count_ones() != 1;
            let (fractions, items) = (Fractions::new(least, greatest), (runs, &keys));
            if is_spread && self.by_window_range(team, items, fractions, (table, tile)) {
                return;
            }
            // Compilers that knew this to be a copy would keep all that the bins have derived from it.
            let zero = turns >> 2;
            let runs = team.map(|lane| runs[lane].map(|run| run.afresh(zero)));
            if !(self.if_monotone(team, (&runs, &keys), tile)
                || self.by_segment_ranges(team, &runs, fractions, (table, tile)))
            {
                self.by_merges(team, (&runs, &tile.own_keys(team, &runs)), tile);
            }
        }
    }

    /// A lane's keys and values, with zeros for holes.
    unsafe fn read(&self, team: Team, lane: Lane, runs: &Runs) -> ([K; N], [V; N]) {
        let own = (self.from.0.offset(lane.rank()), self.from.1.offset(lane.rank()));
        let (mut keys, mut values): ([K; N], [V; N]) = (zeroed(), zeroed());
        // SAFETY: the caller vouches for the members.
        each_member(team, lane, runs, |item, _, _| unsafe {
            keys[item] = *own.0.offset(item * team.size()).as_ref();
            values[item] = *own.1.offset(item * team.size()).as_ref();
        });
        (keys, values)
    }

    fn precedes(&self, a: (K, u32), b: (K, u32)) -> bool {
        is_less((self.coder.code(a.0), a.1), (self.coder.code(b.0), b.1))
    }

    unsafe fn write(&self, tile: Tile<K, V>, rank: u32, (key, origin): (K, u32)) {
        // SAFETY: the caller vouches for the rank and the origin.
        unsafe {
            self.to.0.offset(rank as usize).write(key);
            self.to.1.offset(rank as usize).write(*tile.values.offset(origin as usize).as_ref());
        }
    }
}

/// Calls `f` with each of a lane's items that is no hole, its position and its run.
#[device]
fn each_member(team: Team, lane: Lane, runs: &Runs, mut f: impl FnMut(usize, u32, Run)) {
    #[unroll]
    for item in 0..N {
        if !runs[lane][item].is_hole() {
            f(item, position(team, lane, item), runs[lane][item]);
        }
    }
}
