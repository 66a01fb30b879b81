//! A warp's sort: bitonic merges of ever more lanes, by shuffles alone.

use granum::{Plain, Private, Warp, device};

use super::network::{is_valid, sort_bitonic, sort_unstably, valid_from};
use super::tuning::UNROLLED_BYTES;

/// Sorts keys among which ties do not matter.
#[device]
pub(super) fn sort_keys<K: Plain, const N: usize>(
    warp: Warp,
    keys: &mut Private<[K; N]>,
    valid: Option<u32>,
    less: &impl Fn(K, K) -> bool,
) {
    // In this form a compiler sees a minimum and a maximum.
    let keep = |own: K, other: K, is_low: bool| {
        let least = if less(other, own) { other } else { own };
        let greatest = if less(own, other) { other } else { own };
        if is_low { least } else { greatest }
    };
    network(warp, keys, (valid, true), less, &keep);
}

/// Sorts keys stably, and gives the position that each came from.
#[device]
pub(super) fn sort_tracked<K: Plain, const N: usize>(
    warp: Warp,
    keys: &mut Private<[K; N]>,
    valid: Option<u32>,
    less: &impl Fn(K, K) -> bool,
) -> Private<[u32; N]> {
    let mut items: Private<[(K, u32); N]> = warp.map(|lane| {
        std::array::from_fn(|item| (keys[lane][item], (lane.rank() * N + item) as u32))
    });
    // Of two items exactly one goes first, whatever `less` says, so two lanes never keep the same.
    let precedes = |a: (K, u32), b: (K, u32)| {
        let (is_less, is_greater, is_earlier) = (less(a.0, b.0), less(b.0, a.0), a.1 < b.1);
        (is_less & !is_greater) | ((is_less | !is_greater) & is_earlier)
    };
    let keep = |own: (K, u32), other: (K, u32), is_low: bool| {
        if precedes(other, own) == is_low { other } else { own }
    };
    // Unrolled, the stages of larger tiles would hold a user's comparator hundreds of times, and be
    // slow to compile.
    let unrolls = N * size_of::<K>() <= UNROLLED_BYTES;
    network(warp, &mut items, (valid, unrolls), &precedes, &keep);
    warp.update(keys, |lane, keys| {
        *keys = std::array::from_fn(|item| items[lane][item].0);
        std::array::from_fn(|item| items[lane][item].1)
    })
}

/// Replaces each value by the one at its origin.
#[device]
pub(super) fn gather<V: Plain, const N: usize>(
    warp: Warp,
    values: &mut Private<[V; N]>,
    origins: &Private<[u32; N]>,
) {
    let before = warp.map(|lane| values[lane]);
    #[unroll]
    for item in 0..N {
        let lanes = warp.map(|lane| (origins[lane][item] / N as u32) as usize);
        let offered = warp.shuffle(&before, &lanes);
        warp.update(&mut *values, |lane, values| {
            #[unroll]
            for candidate in 0..N {
                let is_it = origins[lane][item] % N as u32 == candidate as u32;
                values[item] = if is_it { offered[lane][candidate] } else { values[item] };
            }
        });
    }
}

/// Calls `f` with `0..count`, as constants if `unrolls`.
#[device]
fn repeat(count: u32, unrolls: bool, mut f: impl FnMut(u32)) {
    if unrolls {
        #[unroll]
        for turn in 0..count {
            f(turn);
        }
    } else {
        for turn in 0..count {
            f(turn);
        }
    }
}

/// `keep(own, other, is_low)` is what a lane keeps from an exchange with another.
#[device]
fn network<T: Plain, const N: usize>(
    warp: Warp,
    items: &mut Private<[T; N]>,
    (valid, unrolls): (Option<u32>, bool),
    less: &impl Fn(T, T) -> bool,
    keep: &impl Fn(T, T, bool) -> T,
) {
    let valid_in = |lane: usize| valid_from((lane * N) as u32, valid);
    let exchange = |items: &mut Private<[T; N]>, distance: usize, mirrors: bool| {
        let mask = if mirrors { 2 * distance - 1 } else { distance };
        let others = warp.shuffle_xor(&*items, mask);
        warp.update(items, |lane, own| {
            let is_low = lane.rank() & distance == 0;
            let (own_valid, other_valid) = (valid_in(lane.rank()), valid_in(lane.rank() ^ mask));
            #[unroll]
            for item in 0..N {
                let partner = if mirrors { N - 1 - item } else { item };
                if is_valid(item, own_valid) && is_valid(partner, other_valid) {
                    own[item] = keep(own[item], others[lane][partner], is_low);
                }
            }
        });
    };
    warp.update(&mut *items, |lane, own| sort_unstably(own, valid_in(lane.rank()), less));
    repeat(warp.size().ilog2(), unrolls, |stage| {
        // A merge starts by pairing each item with its mirror image in the other run.
        exchange(&mut *items, 1 << stage, true);
        repeat(stage, unrolls, |step| exchange(&mut *items, 1 << (stage - 1 - step), false));
        warp.update(&mut *items, |lane, own| sort_bitonic(own, valid_in(lane.rank()), less));
    });
}
