//! Merge paths: where a merge can be cut into independent parts.

use granum::{Integer, Plain, device};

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

/// Where the first `diagonal` items of a stable merge of several runs end in each of them.
///
/// The runs are `starts[i]..ends[i]` among the indices of `get`, and have that many items. The
/// results lie in them and account for exactly `diagonal` items, whatever `less` answers.
///
/// Of the items a stride ahead in each run, the least has fewer than `WAYS` strides before it. While
/// that many are wanted, its run can advance. Each wait for memory serves `AHEAD` such steps, and
/// strides are powers of two so that neighbouring searches read the same items.
#[device]
pub(super) fn select<T: Plain, const WAYS: usize, const AHEAD: usize>(
    diagonal: usize,
    (starts, ends): ([usize; WAYS], [usize; WAYS]),
    get: impl Fn(usize) -> T,
    less: impl Fn(T, T) -> bool,
) -> [usize; WAYS] {
    let (mut cursors, mut wanted) = (starts, diagonal);
    while wanted > 0 {
        let stride = 1_usize << ((wanted - 1) / WAYS + 1).ilog2();
        let mut queues: [[T; AHEAD]; WAYS] = std::array::from_fn(|run| {
            std::array::from_fn(|step| get(ends[run].min(cursors[run] + (step + 1) * stride) - 1))
        });
        for _ in 0..AHEAD {
            if wanted <= WAYS * (stride - 1) {
                break;
            }
            let (mut winner, mut least) = (WAYS as u32, queues[0][0]);
            #[unroll]
            for run in 0..WAYS {
                let wins = (winner == WAYS as u32) | less(queues[run][0], least);
                if wins & (cursors[run] + stride <= ends[run]) {
                    (winner, least) = (run as u32, queues[run][0]);
                }
            }
            #[unroll]
            for run in 0..WAYS {
                if winner == run as u32 {
                    cursors[run] += stride;
                    queues[run] = std::array::from_fn(|at| queues[run][(at + 1).min(AHEAD - 1)]);
                }
            }
            wanted -= stride;
        }
    }
    cursors
}
