//! Merge paths: where a merge can be cut into independent parts.

use granum::{Integer, Plain, Private, Warp, device};

/// The `ways` of a search that does the least work.
pub(super) const BINARY: u32 = 2;

/// How many of the first `diagonal` items of a stable merge come from its first run.
///
/// `overtakes(i, j)` says whether item `j` of the second run goes before item `i` of the first.
/// Both are in range, and so is the result, whatever it answers. Each step narrows the search to
/// one of `ways` parts, a constant, with questions that do not wait for each other.
#[device]
pub(super) fn split<I: Integer>(
    diagonal: I,
    (first_len, second_len): (I, I),
    ways: u32,
    overtakes: impl Fn(I, I) -> bool,
) -> I {
    let (mut low, mut high) = (diagonal - diagonal.min(second_len), diagonal.min(first_len));
    while ways > BINARY && high - low >= ways.cast::<I>() {
        let (step, mut passed) = ((high - low) / ways.cast::<I>(), 0_u32);
        #[unroll]
        for part in 1..ways {
            let end = low + part.cast::<I>() * step;
            passed += !overtakes(end - I::ONE, diagonal - end) as u32;
        }
        low += passed.cast::<I>() * step;
        high = if passed == ways - 1 { high } else { low + step - I::ONE };
    }
    while low < high {
        let middle = (low + high) >> 1_u32;
        let is_past = overtakes(middle, diagonal - I::ONE - middle);
        high = if is_past { middle } else { high };
        low = if is_past { low } else { middle + I::ONE };
    }
    low
}

/// [`split`] at a multiple of `tile`, or at the end of the merge.
///
/// It first searches among whole tiles. All such searches then read the same few items, which a cache
/// holds, and only the rest of each goes to memory.
#[device]
pub(super) fn split_at_tile(
    diagonal: usize,
    tile: usize,
    (first_len, second_len): (usize, usize),
    ways: u32,
    overtakes: impl Fn(usize, usize) -> bool,
) -> usize {
    let tiles = (first_len / tile, second_len.div_ceil(tile));
    let by_tile = |a: usize, b: usize| overtakes((a + 1) * tile - 1, b * tile);
    let passed = tile * split(diagonal / tile, tiles, ways, by_tile);
    let lens = ((first_len - passed).min(tile + diagonal % tile), second_len);
    passed + split(diagonal - passed, lens, ways, |a, b| overtakes(passed + a, b))
}

/// Advances a warp's cursors past the first `wanted` items of a stable merge of `WAYS` runs. Returns
/// false if `less` turns out to be inconsistent.
///
/// Each run has an equal share of the lanes, a power of two, which hold its cursor and its end among
/// the indices of `get`. The runs have that many items. If it returns true, the cursors are within
/// their runs and have passed exactly that many, whatever `less` has answered.
///
/// The lanes sample their runs a stride apart. If `n` samples precede one, at most
/// `n * stride + WAYS * (stride - 1)` items do; if more are wanted, its run can advance past it.
/// Strides are powers of two, so that neighbouring searches read the same items.
#[device]
pub(super) fn select<T: Plain, const WAYS: usize>(
    warp: Warp,
    mut wanted: usize,
    (cursors, ends): (&mut Private<usize>, &Private<usize>),
    get: impl Fn(usize) -> T,
    less: impl Fn(T, T) -> bool,
) -> bool {
    let ahead = warp.size() / WAYS;
    while wanted > 0 {
        // A run has lanes for twice its even share of what is wanted.
        let bits = usize::BITS - ((wanted - 1) / (warp.size() / 2)).leading_zeros();
        let stride = 1_usize << bits;
        let room = (((wanted - 1 - WAYS * (stride - 1)) >> bits) + 1) as u32;
        let reach = warp.map(|lane| cursors[lane] + (lane.rank() % ahead + 1) * stride);
        let samples = warp.map(|lane| get(reach[lane].min(ends[lane]) - 1));
        let present = warp.ballot(&warp.map(|lane| reach[lane] <= ends[lane]));
        let ranks = rank_samples::<T, WAYS>(warp, (&samples, present), &less);
        let passed = present & warp.ballot(&warp.map(|lane| ranks[lane] < room));
        if passed == 0 || passed.count_ones() > room {
            break;
        }
        warp.update(&mut *cursors, |lane, cursor| {
            let own = (passed >> (lane.rank() / ahead * ahead)) & ((1 << ahead) - 1);
            *cursor += own.count_ones() as usize * stride;
        });
        wanted -= passed.count_ones() as usize * stride;
    }
    wanted == 0
}

/// How many of the `present` samples precede each. It is at least the warp's size for one that
/// samples beyond the warp's may precede too.
#[device]
fn rank_samples<T: Plain, const WAYS: usize>(
    warp: Warp,
    (samples, present): (&Private<T>, u64),
    less: &impl Fn(T, T) -> bool,
) -> Private<u32> {
    let ahead = warp.size() / WAYS;
    let mut ranks = warp.map(|lane| (lane.rank() % ahead) as u32);
    #[unroll]
    for turn in 1..WAYS {
        // A binary search of another run's lanes.
        let mut next = warp.map(|lane| (lane.rank() / ahead + turn) % WAYS * ahead);
        #[unroll]
        for level in 0..ahead.ilog2() {
            let half = ahead >> (level + 1);
            let probes = warp.map(|lane| next[lane] + half - 1);
            let others = warp.shuffle(samples, &probes);
            warp.update(&mut next, |lane, next| {
                let (own, other) = (samples[lane], others[lane]);
                let is_earlier = *next < lane.rank();
                let (a, b) = if is_earlier { (own, other) } else { (other, own) };
                let precedes = (less(a, b) != is_earlier) & ((present >> probes[lane]) & 1 != 0);
                *next += if precedes { half } else { 0 };
            });
        }
        warp.update(&mut ranks, |lane, rank| {
            let count = next[lane] % ahead;
            *rank += (if count == ahead - 1 { warp.size() } else { count }) as u32;
        });
    }
    ranks
}
