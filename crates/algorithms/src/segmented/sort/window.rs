//! One team's stable sort of all the short segments of a window, however many there are.
//!
//! Each segment divides the range of the codes into two bins for each of its items. The items are
//! dealt into those in any order, and each then counts the few in its bin that belong before it. So
//! no lane waits for a longer segment than its own. If a bin is crowded, each segment divides its
//! own range instead, which suits banded keys. If one still is, the window is merged.

use granum::memory::Pointer;
use granum::{
    DeviceType, Integer, Lane, MemorySpace, Number, Plain, Private, Team, ViewRef, device, zeroed,
};

use super::marks::{Run, Stretch, Windows};
use crate::segmented::audit::WORD;
use crate::segmented::tuning::{WINDOW_ITEMS as N, WINDOW_RESERVED_BYTES};
use crate::sort::device::bins::{HALF, scan_bins};
use crate::sort::device::tile_sort::is_less;
use crate::sort::{Coder, RadixBits, RadixKey};

/// The scratch memory for each lane, where a key and a value take `item_bytes`.
pub(super) fn lane_bytes(item_bytes: usize) -> usize {
    N * (item_bytes + size_of::<u16>() + size_of::<u32>()) + WINDOW_RESERVED_BYTES
}

/// The run of each of a lane's positions in the tile of a window.
///
/// # Safety
///
/// The team's size is a multiple of 32, the windows are those of its tile, and the marks those of
/// disjoint short segments.
#[device]
pub(super) unsafe fn runs<M: MemorySpace>(
    team: Team,
    marks: ViewRef<'_, u32, 1, M>,
    window: (Windows, usize),
) -> Private<[Run; N]> {
    let row = team.size() / WORD;
    // SAFETY: a team has more lanes than its tile has words, and each writes its own.
    unsafe {
        let scratch = team.uninitialized_scratch::<Stretch>(row * N);
        let stretches = scratch.pointer();
        team.for_each_lane(|lane| {
            if lane.rank() < row * N {
                stretches.offset(lane.rank()).write(Stretch::read(
                    marks,
                    window,
                    lane.rank() as u32,
                ));
            }
        });
        team.map(|lane| {
            std::array::from_fn(|item| {
                let stretch = *stretches.offset(lane.rank() / WORD + item * row).as_ref();
                stretch.run(position(team, lane, item), (lane.rank() % WORD) as u32)
            })
        })
    }
}

#[device]
fn position(team: Team, lane: Lane, item: usize) -> u32 {
    (lane.rank() + item * team.size()) as u32
}

/// A monotone map that stretches a range of codes, however narrow, over all of `u32`.
#[derive(Clone, Copy, DeviceType)]
struct Fractions<B> {
    least: B,
    zeros: u32,
    scale: u32,
}

#[device]
impl<B: RadixBits> Fractions<B> {
    fn new(least: B, greatest: B) -> Self {
        let zeros = (greatest - least).leading_zeros();
        let unscaled = Self { least, zeros, scale: 1 };
        Self { least, zeros, scale: u32::MAX / (unscaled.of(greatest) + 1) }
    }

    /// The leading 32 bits of a code's distance from the least.
    fn leading(self, code: B) -> u32 {
        let distance = (code - self.least) << self.zeros;
        match B::BITS > u32::BITS {
            true => (distance >> (B::BITS - u32::BITS)).cast(),
            false => distance.cast::<u32>() << (u32::BITS - B::BITS),
        }
    }

    fn of(self, code: B) -> u32 {
        (self.leading(code) >> HALF) * self.scale
    }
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
    /// The items of the runs exist and are this team's alone. The tile's last position is a hole.
    pub unsafe fn run(&self, team: Team, runs: &Private<[Run; N]>) {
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

            let mut keys = team.private::<[K; N]>(zeroed());
            let bounds = team.update(&mut keys, |lane, keys| {
                let mut values: [V; N] = zeroed();
                let own = (self.from.0.offset(lane.rank()), self.from.1.offset(lane.rank()));
                each_member(team, lane, runs, |item, _, _| {
                    keys[item] = *own.0.offset(item * team.size()).as_ref();
                    values[item] = *own.1.offset(item * team.size()).as_ref();
                });
                let mut bounds = (<K::Bits as Integer>::MAX, <K::Bits as Number>::ZERO);
                clear(team, lane, runs, table);
                each_member(team, lane, runs, |item, at, _| {
                    tile.values.offset(at as usize).write(values[item]);
                    let code = self.coder.code(keys[item]);
                    bounds = (bounds.0.min(code), bounds.1.max(code));
                });
                bounds
            });
            let (least, greatest) = team.reduce_lanes(&bounds, |a, b| (a.0.min(b.0), a.1.max(b.1)));
            if least > greatest {
                return;
            }
            if least < greatest {
                let (fractions, items) = (Fractions::new(least, greatest), (runs, &keys));
                let of_window = |_: Lane, _: usize, key: K, bins: u32| {
                    fractions.of(self.coder.code(key)).mul_high(bins)
                };
                if self.by_bins(team, items, &of_window, table, tile) {
                    return;
                }
                let leading = |key: K| fractions.leading(self.coder.code(key));
                let ranges = Self::ranges(team, items, &leading, table, tile);
                let of_segment = |lane: Lane, item: usize, key: K, bins: u32| {
                    let (least, scale) = ranges[lane][item];
                    (((leading(key) - least) as f32 * scale) as u32).min(bins - 1)
                };
                if self.by_bins(team, items, &of_segment, table, tile) {
                    return;
                }
            }
            self.by_merges(team, (runs, &keys), least < greatest, tile);
        }
    }

    /// For each item, the least `leading` bits in its segment, and the factor that stretches their
    /// range over its bins. It leaves the table ready for another count.
    unsafe fn ranges(
        team: Team,
        (runs, keys): (&Private<[Run; N]>, &Private<[K; N]>),
        leading: &impl Fn(K) -> u32,
        table: Pointer<u32>,
        tile: Tile<K, V>,
    ) -> Private<[(u32, f32); N]> {
        // The table's words at a segment's two ends collect its least and its greatest.
        let ends = |run: Run| (run.start() as usize, (run.start() + run.len() - 1) as usize);
        // SAFETY: each segment stays in its own positions, and shared words are updated atomically.
        unsafe {
            team.for_each_lane(|lane| {
                each_member(team, lane, runs, |item, at, _| {
                    tile.keys.offset(at as usize).write(keys[lane][item]);
                });
            });
            team.for_each_lane(|lane| {
                each_member(team, lane, runs, |_, at, run| {
                    let (first, last) = ends(run);
                    if at as usize == first {
                        let own = |at: usize| leading(*tile.keys.offset(at).as_ref());
                        table.offset(first).write(own(first).min(own(last)));
                        table.offset(last).write(own(first).max(own(last)));
                    }
                });
            });
            team.for_each_lane(|lane| {
                each_member(team, lane, runs, |item, _, run| {
                    let (own, (first, last)) = (leading(keys[lane][item]), ends(run));
                    // Updates of one word take turns, so most are better not tried.
                    if own < table.offset(first).load() {
                        table.offset(first).fetch_min(own);
                    } else if own > table.offset(last).load() {
                        table.offset(last).fetch_max(own);
                    }
                });
            });
            let ranges = team.map(|lane| {
                let mut ranges = [(0_u32, 0.0_f32); N];
                each_member(team, lane, runs, |item, _, run| {
                    let read = |at: usize| *table.offset(at).as_ref();
                    let (least, greatest) = (read(ends(run).0), read(ends(run).1));
                    let width = (greatest - least) as f32 + 1.0;
                    ranges[item] = (least, (2 * run.len()) as f32 / width);
                });
                ranges
            });
            team.for_each_lane(|lane| clear(team, lane, runs, table));
            ranges
        }
    }

    /// Sorts through bins, unless one is crowded. Returns whether it has.
    ///
    /// `choose` takes a lane, its item, any key of that item's segment and the segment's number of
    /// bins. It is monotone in the key's code.
    unsafe fn by_bins(
        &self,
        team: Team,
        (runs, keys): (&Private<[Run; N]>, &Private<[K; N]>),
        choose: &impl Fn(Lane, usize, K, u32) -> u32,
        table: Pointer<u32>,
        tile: Tile<K, V>,
    ) -> bool {
        let bin = |lane: Lane, item: usize, key: K| {
            let run = runs[lane][item];
            2 * run.start() + choose(lane, item, key, 2 * run.len())
        };
        // SAFETY: each item has a bin of its segment, and the counts give it a position there.
        unsafe {
            let places = team.map(|lane| {
                let mut places = [0_u32; N];
                each_member(team, lane, runs, |item, _, _| {
                    let own = bin(lane, item, keys[lane][item]);
                    let shift = own % 2 * HALF;
                    let earlier = table.offset(own as usize / 2).fetch_add(1 << shift) >> shift;
                    places[item] = (earlier << HALF) + own;
                });
                places
            });
            if scan_bins(team, table, N) >> HALF != 0 {
                return false;
            }
            let start = |bin: u32| *table.cast::<u16>().offset(bin as usize).as_ref() as u32;
            team.for_each_lane(|lane| {
                each_member(team, lane, runs, |item, at, _| {
                    let place = places[lane][item];
                    tile.put(start(place as u16 as u32) + (place >> HALF), (keys[lane][item], at));
                });
            });
            team.for_each_lane(|lane| {
                each_member(team, lane, runs, |item, at, _| {
                    let own = tile.get(at);
                    let shared = bin(lane, item, own.0);
                    let (first, end) = (start(shared), start(shared + 1));
                    let (mut rank, mut other) = (first, first + (first == at) as u32);
                    while other < end {
                        rank += self.precedes(tile.get(other), own) as u32;
                        other += 1 + (other + 1 == at) as u32;
                    }
                    self.write(tile, rank, own);
                });
            });
            true
        }
    }

    /// Sorts by merging ever longer parts of each segment: an item's place follows from a binary
    /// search of the other part.
    unsafe fn by_merges(
        &self,
        team: Team,
        (runs, keys): (&Private<[Run; N]>, &Private<[K; N]>),
        do_codes_differ: bool,
        tile: Tile<K, V>,
    ) {
        let mut places =
            team.map(|lane| std::array::from_fn::<_, N, _>(|i| position(team, lane, i)));
        let lengths = team.map(|lane| {
            let mut longest = 0_u32;
            each_member(team, lane, runs, |_, _, run| longest = longest.max(run.len()));
            if do_codes_differ { longest } else { 0 }
        });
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

/// Empties the bins at a lane's positions. A hole counts itself, so that each segment's bins begin at
/// its own position.
#[device]
unsafe fn clear(team: Team, lane: Lane, runs: &Private<[Run; N]>, table: Pointer<u32>) {
    #[unroll]
    for item in 0..N {
        let word = table.offset(position(team, lane, item) as usize);
        // SAFETY: the caller's table has a word for each position.
        unsafe { word.write(runs[lane][item].is_hole() as u32) }
    }
}

/// Calls `f` with each of a lane's items that is no hole, its position and its run.
#[device]
fn each_member(
    team: Team,
    lane: Lane,
    runs: &Private<[Run; N]>,
    mut f: impl FnMut(usize, u32, Run),
) {
    #[unroll]
    for item in 0..N {
        if !runs[lane][item].is_hole() {
            f(item, position(team, lane, item), runs[lane][item]);
        }
    }
}
