//! Merge paths: where a merge can be cut into independent parts.

use granum::{Integer, device};

/// How many of the first `diagonal` items of a stable merge come from its first run.
///
/// `overtakes(i, j)` says whether item `j` of the second run goes before item `i` of the first. Both
/// are in range, and so is the result, whatever it answers.
#[device]
pub(super) fn split<I: Integer>(
    diagonal: I,
    (first_len, second_len): (I, I),
    overtakes: impl Fn(I, I) -> bool,
) -> I {
    let (mut low, mut high) = (diagonal - diagonal.min(second_len), diagonal.min(first_len));
    while low < high {
        let middle = (low + high) >> 1_u32;
        let is_past = overtakes(middle, diagonal - I::ONE - middle);
        high = if is_past { middle } else { high };
        low = if is_past { low } else { middle + I::ONE };
    }
    low
}
