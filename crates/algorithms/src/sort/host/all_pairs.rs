//! Ordering a handful of prefixes by comparing all pairs in vector registers.

use super::keys::vectorised;
use super::tuning::ALL_PAIRS_MAX;

/// A *tag* is a prefix above an item's index, which makes it unique and the order stable.
const INDEX_BITS: u32 = ALL_PAIRS_MAX.next_power_of_two().ilog2();
/// The most bits in a prefix. Tags are signed, since older vector units compare only those.
pub(super) const PREFIX_BITS: u32 = i32::BITS - 1 - INDEX_BITS;
/// The 32-bit lanes of the widest vector.
const LANES: usize = 16;

vectorised! {
    /// An item's rank is the number of smaller tags. No branch depends on the keys.
    pub(super) fn rank(prefixes: &[u32], order: &mut [u32]) {
        let mut tags = [0_i32; ALL_PAIRS_MAX.next_multiple_of(LANES)];
        for (index, (tag, &prefix)) in tags.iter_mut().zip(prefixes).enumerate() {
            *tag = (prefix << INDEX_BITS | index as u32) as i32;
        }
        let len = prefixes.len();
        for (group, first) in tags.as_chunks::<LANES>().0.iter().zip((0..len).step_by(LANES)) {
            let mut ranks = [0_u32; LANES];
            for &other in &tags[..len] {
                // Opaque, or this loop is vectorised in place of the one inside it.
                let other = std::hint::black_box(other);
                for lane in 0..LANES {
                    ranks[lane] += u32::from(other < group[lane]);
                }
            }
            for (index, rank) in (first..len).zip(ranks) {
                order[rank as usize] = index as u32;
            }
        }
    }
}
