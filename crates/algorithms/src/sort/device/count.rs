//! Counting digits.

use std::ops::Range;

use granum::memory::Pointer;
use granum::{Integer, Plain, Team, device, zeroed};

use super::geometry::digit_bits;
use super::job::{Job, Signal};
use super::levels::Levels;
use super::tuning::{COUNTED_ITEMS, COUNTERS_PER_LANE, LEVEL_PLACES};
use crate::sort::RadixKey;

/// How many copies of each of `counters` counters a team of `size` lanes keeps: a power of two.
#[device]
pub fn copies(counters: usize, size: usize, width: usize) -> usize {
    1 << (COUNTERS_PER_LANE * size / counters).clamp(1, width).ilog2()
}

/// The items of chunk `rank` when that many `chunks` share `len` of them in whole tiles.
#[device]
pub fn chunk((rank, chunks): (usize, usize), len: usize, tile: usize) -> Range<usize> {
    let start = |rank: usize| len.min(len.div_ceil(tile) * rank / chunks.max(1) * tile);
    start(rank)..start(rank + 1)
}

/// Counts `digit(key, place)` for these keys and each of `places` places of `bits` bits, both
/// constants. Calls `total` with each `place << bits | digit` and its count. A lane reads `BATCH`
/// keys at a time.
///
/// # Safety
///
/// The keys can be read, and digits have at most `bits` bits.
#[device]
pub unsafe fn tally<K: Plain, const BATCH: usize>(
    team: Team,
    (keys, range): (Pointer<K>, Range<usize>),
    (places, bits): (u32, u32),
    digit: impl Fn(K, u32) -> u32,
    total: impl Fn(usize, u32),
) {
    let (counters, size) = ((places as usize) << bits, team.size());
    let (width, copies) = (team.warp_width(), copies(counters, size, team.warp_width()));
    // Each digit has a slot for each place and copy. If a warp has as many lanes, they take the places
    // in different orders, and so meet in no bank although they share copies.
    let slots = places as usize * copies;
    let takes_turns = places > 1 && slots == width;
    let scratch = team.scratch::<u32>(counters * copies);
    let table = scratch.pointer();
    // SAFETY: keys past the range are not read, and the caller vouches for the rest.
    team.for_each_lane(|lane| unsafe {
        let count = |key: K| {
            #[unroll]
            for step in 0..places {
                let own = lane.rank() as u32 % if takes_turns { width } else { copies } as u32;
                let slot = own + step * copies as u32;
                let slot = if takes_turns { slot % width as u32 } else { slot };
                let place = if takes_turns { slot / copies as u32 } else { step };
                table.offset(slot as usize).offset(digit(key, place) as usize * slots).fetch_add(1);
            }
        };
        let mut first = range.start + lane.rank();
        while first + (BATCH - 1) * size < range.end {
            let batch: [K; BATCH] =
                std::array::from_fn(|item| *keys.offset(first + item * size).as_ref());
            #[unroll]
            for item in 0..BATCH {
                count(batch[item]);
            }
            first += BATCH * size;
        }
        let left = range.end.saturating_sub(first) as u32;
        let is_left = |item: usize| ((item * size) as u32) < left;
        let batch: [K; BATCH] = std::array::from_fn(|item| match is_left(item) {
            true => *keys.offset(first + item * size).as_ref(),
            false => zeroed(),
        });
        #[unroll]
        for item in 0..BATCH {
            if is_left(item) {
                count(batch[item]);
            }
        }
    });
    team.for_each(0..counters, |counter| {
        let (place, digit, mut sum) = (counter >> bits, counter % (1 << bits), 0);
        #[unroll]
        for copy in 0..copies {
            // Neighbouring lanes start at different banks.
            let index = digit * slots + place * copies + (counter + copy) % copies;
            // SAFETY: it is in range, and nothing writes in this phase.
            sum += unsafe { *table.offset(index).as_ref() };
        }
        total(counter, sum);
    });
}

/// Adds the team's share to the counts of every place, and notes it for a chunked first pass.
/// Returns whether it is the last team to do so.
///
/// # Safety
///
/// Each team of one launch calls it, before the job's other kernels.
#[device]
pub unsafe fn count_places<K: RadixKey, V: Plain, const BITS: u32>(
    team: Team,
    job: &Job<'_, K, V, K::Bits>,
    levels: Levels,
) -> bool {
    let bits = digit_bits(team, BITS);
    assert!(bits == job.digit_bits, "the device's warps are not as wide as it reports");
    let keys =
        (job.keys.source.at(0), chunk((team.rank(), team.count()), job.len(), job.chunk_step));
    let places = <K::Bits as Integer>::BITS.div_ceil(bits);
    let digit = |key: K, place: u32| match place < places {
        true => (job.coder.code(key) >> (place * bits)).cast::<u32>() & ((1 << bits) - 1),
        false => job.coder.level_digit(levels, (place - places) * bits, bits).of(key),
    };
    let add = |counter: usize, count: u32| {
        if counter < (job.all_places as usize) << bits {
            let (low, high) = job.count(counter);
            // SAFETY: the job has these counters, which only atomics reach, and the team's own rows.
            unsafe {
                if job.is_chunked {
                    job.chunk_counts(team.rank(), 0).offset(counter).write(count);
                }
                if count > 0 && low.fetch_add(count).overflowing_add(count).1 {
                    high.fetch_add(1);
                }
            }
        }
    };
    // SAFETY: the chunk is a part of the source, and the signal is the job's.
    unsafe {
        let places = places + if K::IS_REAL { LEVEL_PLACES } else { 0 };
        tally::<K, COUNTED_ITEMS>(team, keys, (places, bits), digit, add);
        job.signal(Signal::Counted).fetch_add_acq_rel(1) as usize == team.count() - 1
    }
}
