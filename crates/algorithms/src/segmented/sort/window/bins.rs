//! The sort of a window through bins.
//!
//! Each segment divides a range of codes into two bins for each of its items. The items are dealt
//! into those in any order, and each then counts the few in its bin that belong before it. So no lane
//! waits for a longer segment than its own.

use granum::memory::Pointer;
use granum::{DeviceType, Lane, Plain, Private, Team, device, zeroed};

use super::{N, Runs, Tile, WindowSort, each_member, position};
use crate::segmented::sort::marks::Run;
use crate::sort::device::bins::{HALF, scan_bins};
use crate::sort::{RadixBits, RadixKey};

/// A monotone map that stretches a range of codes, however narrow, over all of `u32`.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Fractions<B> {
    least: B,
    zeros: u32,
    scale: u32,
}

#[device]
impl<B: RadixBits> Fractions<B> {
    pub fn new(least: B, greatest: B) -> Self {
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

/// For each of a lane's items, a least code and a factor. Two factors, cut short, share a register.
#[derive(Clone, Copy, DeviceType)]
struct Ranges {
    least: [u32; N],
    scales: [u32; N.div_ceil(2)],
}

#[device]
impl Ranges {
    /// The item has none yet.
    fn set(&mut self, item: usize, least: u32, scale: f32) {
        self.least[item] = least;
        self.scales[item / 2] |= scale.to_bits() >> HALF << (item as u32 % 2 * HALF);
    }

    fn get(&self, item: usize) -> (u32, f32) {
        let half = self.scales[item / 2] >> (item as u32 % 2 * HALF);
        (self.least[item], f32::from_bits(half << HALF))
    }
}

#[device]
impl<K: RadixKey, V: Plain> WindowSort<K, V, K::Bits> {
    /// Sorts with the window's range of codes in each segment, unless a bin is crowded. Returns
    /// whether it has. The table is [`clear`].
    pub(super) unsafe fn by_window_range(
        &self,
        team: Team,
        (runs, keys): (&Runs, &Private<[K; N]>),
        fractions: Fractions<K::Bits>,
        (table, tile): (Pointer<u32>, Tile<K, V>),
    ) -> bool {
        let choose = |_: Lane, _: usize, key: K, bins: u32| {
            fractions.of(self.coder.code(key)).mul_high(bins)
        };
        let held = || team.map(|lane| keys[lane]);
        // SAFETY: the caller vouches for the window.
        unsafe { self.by_bins(team, (runs, &held), &choose, table, tile) }
    }

    /// The same with each segment's own range, which suits banded keys. The keys are staged.
    pub(super) unsafe fn by_segment_ranges(
        &self,
        team: Team,
        runs: &Runs,
        fractions: Fractions<K::Bits>,
        (table, tile): (Pointer<u32>, Tile<K, V>),
    ) -> bool {
        let leading = |key: K| fractions.leading(self.coder.code(key));
        // SAFETY: the caller vouches for the window.
        unsafe {
            // The ranges take the registers that would hold the keys.
            let staged = || tile.own_keys(team, runs);
            let ranges = Self::ranges(team, (runs, &staged()), &leading, table, tile);
            let choose = |lane: Lane, item: usize, key: K, bins: u32| {
                let (least, scale) = ranges[lane].get(item);
                (((leading(key) - least) as f32 * scale) as u32).min(bins - 1)
            };
            self.by_bins(team, (runs, &staged), &choose, table, tile)
        }
    }

    /// For each item, the least `leading` bits in its segment, and the factor that stretches their
    /// range over its bins. The keys are staged, and it leaves the table ready for a count.
    unsafe fn ranges(
        team: Team,
        (runs, keys): (&Runs, &Private<[K; N]>),
        leading: &impl Fn(K) -> u32,
        table: Pointer<u32>,
        tile: Tile<K, V>,
    ) -> Private<Ranges> {
        // The table's words at a segment's two ends collect its least and its greatest.
        let ends = |run: Run| (run.start() as usize, (run.start() + run.len() - 1) as usize);
        // SAFETY: each segment stays in its own positions, and shared words are updated atomically.
        unsafe {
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
                let mut ranges: Ranges = zeroed();
                each_member(team, lane, runs, |item, _, run| {
                    let read = |at: usize| *table.offset(at).as_ref();
                    let (least, greatest) = (read(ends(run).0), read(ends(run).1));
                    let width = (greatest - least) as f32 + 1.0;
                    ranges.set(item, least, (2 * run.len()) as f32 / width);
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
    /// bins. It is monotone in the key's code. `keys` is called only before the tile changes.
    unsafe fn by_bins(
        &self,
        team: Team,
        (runs, keys): (&Runs, &impl Fn() -> Private<[K; N]>),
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
            let counted = keys();
            let places = team.map(|lane| {
                let mut places = [0_u32; N];
                each_member(team, lane, runs, |item, _, _| {
                    let own = bin(lane, item, counted[lane][item]);
                    let shift = own % 2 * HALF;
                    let earlier = table.offset(own as usize / 2).fetch_add(1 << shift) >> shift;
                    places[item] = (earlier << HALF) + own;
                });
                places
            });
            if scan_bins(team, table, N) >> HALF != 0 {
                return false;
            }
            let keys = keys();
            let start = |bin: u32| *table.cast::<u16>().offset(bin as usize).as_ref() as u32;
            team.for_each_lane(|lane| {
                each_member(team, lane, runs, |item, at, _| {
                    let place = places[lane][item];
                    tile.put(start(place % (1 << HALF)) + (place >> HALF), (keys[lane][item], at));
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
}

/// Empties the bins at a lane's positions. A hole counts itself, so that each segment's bins begin at
/// its own position.
#[device]
pub(super) unsafe fn clear(team: Team, lane: Lane, runs: &Runs, table: Pointer<u32>) {
    #[unroll]
    for item in 0..N {
        let word = table.offset(position(team, lane, item) as usize);
        // SAFETY: the caller's table has a word for each position.
        unsafe { word.write(runs[lane][item].is_hole() as u32) }
    }
}
