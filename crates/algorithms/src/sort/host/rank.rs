//! Ordering a cache-sized array by short prefixes, without moving the items.
//!
//! A *tag* is a prefix, or its upper digit, above an item's index. Moving four-byte tags keeps the
//! passes small whatever the items are.

use super::cache;
use super::keys::vectorised;
use super::tuning::{ALL_PAIRS_MAX, DIGIT_BITS, LEAF_MAX, SLACK_BITS, STRETCH_BITS};

const DIGITS: usize = 1 << DIGIT_BITS;
const INDEX_BITS: u32 = u32::BITS - DIGIT_BITS;
const _: () = assert!(LEAF_MAX <= 1 << INDEX_BITS);
const ALL_PAIRS_INDEX_BITS: u32 = ALL_PAIRS_MAX.next_power_of_two().ilog2();
/// The 32-bit lanes of the widest vector.
const LANES: usize = 16;

/// One thread's buffers for ranking.
#[derive(Default)]
pub(super) struct Ranker {
    prefixes: Vec<u32>,
    tags: Vec<u32>,
    counts: Vec<u32>,
}

/// How many leading bits of `width` to rank `len` items on.
pub(super) fn prefix_bits(len: usize, width: u32) -> u32 {
    if len <= ALL_PAIRS_MAX {
        return width.min(i32::BITS - 1 - ALL_PAIRS_INDEX_BITS);
    }
    let wanted = len.next_power_of_two().ilog2() + SLACK_BITS;
    (if width <= wanted + STRETCH_BITS { width } else { wanted }).min(2 * DIGIT_BITS)
}

impl Ranker {
    /// Lists `0..len` in stable order of the prefixes that `fill` writes, which have `bits` bits.
    ///
    /// `len` is at most [`LEAF_MAX`], and `bits` at most what [`prefix_bits`] gives for it. Whatever
    /// `fill` writes, the result is a permutation.
    pub fn rank(&mut self, len: usize, bits: u32, fill: impl FnOnce(&mut [u32])) -> &[u32] {
        assert!(len <= LEAF_MAX);
        if self.tags.len() < len {
            self.prefixes.resize(len.next_power_of_two(), 0);
            self.tags.resize(len.next_power_of_two(), 0);
            self.counts.resize(2 * DIGITS, 0);
        }
        let (prefixes, tags) = (&mut self.prefixes[..len], &mut self.tags[..len]);
        fill(prefixes);
        if len <= ALL_PAIRS_MAX {
            all_pairs(prefixes, tags);
            tags
        } else if bits <= DIGIT_BITS.min(len.ilog2() + STRETCH_BITS) {
            one_pass(prefixes, tags, &mut self.counts[..1 << bits]);
            tags
        } else {
            let (low, high) = self.counts.split_at_mut(DIGITS);
            let low_bits = bits / 2;
            two_passes(
                prefixes,
                tags,
                &mut low[..1 << low_bits],
                &mut high[..1 << (bits - low_bits)],
            );
            prefixes
        }
    }
}

vectorised! {
    /// An item's rank is the number of smaller tags. No branch depends on the keys.
    fn all_pairs(prefixes: &[u32], order: &mut [u32]) {
        // Signed, since older vector units have no unsigned comparison.
        let mut tags = [0_i32; ALL_PAIRS_MAX.next_multiple_of(LANES)];
        for (index, (tag, &prefix)) in tags.iter_mut().zip(prefixes).enumerate() {
            *tag = (prefix << ALL_PAIRS_INDEX_BITS | index as u32) as i32;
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

    /// A counting sort. `counts` has a power-of-two length.
    fn one_pass(prefixes: &[u32], order: &mut [u32], counts: &mut [u32]) {
        assert!(counts.len().is_power_of_two() && order.len() == prefixes.len());
        let mask = counts.len() - 1;
        counts.fill(0);
        for &prefix in prefixes {
            counts[prefix as usize & mask] += 1;
        }
        to_starts(counts);
        for (index, &prefix) in prefixes.iter().enumerate() {
            // SAFETY: these are the digits that were counted.
            unsafe { append(order, counts, prefix as usize & mask, index as u32) };
        }
    }

    /// Two counting sorts, low digit first. The order replaces the prefixes.
    fn two_passes(prefixes: &mut [u32], tags: &mut [u32], low: &mut [u32], high: &mut [u32]) {
        assert!(low.len().is_power_of_two() && high.len().is_power_of_two());
        assert!(high.len() <= DIGITS && tags.len() == prefixes.len());
        let (low_mask, high_mask) = (low.len() - 1, high.len() - 1);
        let shift = low.len().ilog2();
        let digits = |prefix: u32| (prefix as usize & low_mask, (prefix >> shift) as usize & high_mask);
        low.fill(0);
        high.fill(0);
        for &prefix in &*prefixes {
            let (low_digit, high_digit) = digits(prefix);
            low[low_digit] += 1;
            high[high_digit] += 1;
        }
        to_starts(low);
        to_starts(high);
        for (index, &prefix) in prefixes.iter().enumerate() {
            let (low_digit, high_digit) = digits(prefix);
            // SAFETY: these are the low digits that were counted.
            unsafe { append(tags, low, low_digit, (high_digit << INDEX_BITS | index) as u32) };
        }
        for &tag in &*tags {
            // SAFETY: the tags hold the high digits that were counted.
            unsafe { append(prefixes, high, (tag >> INDEX_BITS) as usize, tag % (1 << INDEX_BITS)) };
        }
    }
}

/// Replaces each count with the sum of those before it.
#[inline(always)]
fn to_starts(counts: &mut [u32]) {
    let mut start = 0;
    for count in counts {
        start += std::mem::replace(count, start);
    }
}

/// # Safety
///
/// `cursors[digit]` exists and is an index of `words`.
#[inline(always)]
unsafe fn append(words: &mut [u32], cursors: &mut [u32], digit: usize, word: u32) {
    // SAFETY: the caller vouches for both indices.
    unsafe {
        let cursor = cursors.get_unchecked_mut(digit);
        let place = words.as_mut_ptr().add(*cursor as usize);
        *cursor += 1;
        cache::prefetch(place);
        place.write(word);
    }
}
