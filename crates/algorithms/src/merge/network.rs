//! Sorting networks for one lane's items.
//!
//! Every exchange puts the lesser item at the lower position. So items past the valid ones act as
//! +∞ if their exchanges are skipped, and no sentinel is needed.

use granum::{Plain, device};

/// How many of a lane's items are valid, if not all; it may lie outside `0..=N`.
pub(super) type Valid = Option<i32>;

/// The valid count of the lane whose items start at `first`, in a tile of `valid`.
#[device]
pub(super) fn valid_from(first: u32, valid: Option<u32>) -> Valid {
    Some(valid? as i32 - first as i32)
}

#[device]
pub(super) fn is_valid(item: usize, valid: Valid) -> bool {
    match valid {
        Some(valid) => (item as i32) < valid,
        None => true,
    }
}

#[device]
fn exchange<T: Plain, const N: usize>(
    items: &mut [T; N],
    (low, high): (usize, usize),
    valid: Valid,
    less: &impl Fn(T, T) -> bool,
) {
    if is_valid(high, valid) {
        let (a, b) = (items[low], items[high]);
        let swaps = less(b, a);
        items[low] = if swaps { b } else { a };
        items[high] = if swaps { a } else { b };
    }
}

/// Odd-even transposition, which is stable since it exchanges only neighbours.
#[device]
pub(super) fn sort_stably<T: Plain, const N: usize>(
    items: &mut [T; N],
    valid: Valid,
    less: &impl Fn(T, T) -> bool,
) {
    let round = |items: &mut [T; N], parity: usize| {
        #[unroll]
        for pair in 0..(N.max(1) - parity) / 2 {
            let low = 2 * pair + parity;
            exchange(items, (low, low + 1), valid, less);
        }
    };
    // Not unrolled, or a large comparator would be compiled N² / 2 times.
    for _ in 0..N / 2 {
        round(items, 0);
        round(items, 1);
    }
    if N % 2 == 1 {
        round(items, 0);
    }
}

/// Batcher's odd-even merge sort.
#[device]
pub(super) fn sort_unstably<T: Plain, const N: usize>(
    items: &mut [T; N],
    valid: Valid,
    less: &impl Fn(T, T) -> bool,
) {
    #[unroll]
    for stage in 0..const { N.next_power_of_two().ilog2() } {
        #[unroll]
        for step in 0..stage + 1 {
            let distance = 1_usize << (stage - step);
            #[unroll]
            for low in 0..N - distance {
                let is_in_one_merge = low >> (stage + 1) == (low + distance) >> (stage + 1);
                if is_in_one_merge && (low & distance == 0) == (step == 0) {
                    exchange(items, (low, low + distance), valid, less);
                }
            }
        }
    }
}

/// Sorts a rotation of items that rise and then fall.
#[device]
pub(super) fn sort_bitonic<T: Plain, const N: usize>(
    items: &mut [T; N],
    valid: Valid,
    less: &impl Fn(T, T) -> bool,
) {
    if const { !N.is_power_of_two() } {
        return sort_unstably(items, valid, less);
    }
    #[unroll]
    for step in 0..const { N.next_power_of_two().ilog2() } {
        let distance = N >> (step + 1);
        #[unroll]
        for low in 0..N {
            if low & distance == 0 {
                exchange(items, (low, low + distance), valid, less);
            }
        }
    }
}
