//! Merge paths: where a merge can be cut into independent parts.

use granum::{Integer, device};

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
