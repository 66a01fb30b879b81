//! Ordering a cache-sized array by short prefixes, without moving the items.
//!
//! Counting sorts move four-byte *tags*, each an item's index below its leading digit, which keeps
//! the passes small whatever the items are.

use super::all_pairs;
use super::digit::{Digit, Stage};
use super::keys::vectorised;
use super::tuning::{ALL_PAIRS_MAX, CROWDING, DIGIT_BITS, LEAF_MAX, SLACK_BITS, STRETCH_BITS};

const DIGITS: usize = 1 << DIGIT_BITS;
const INDEX_BITS: u32 = u32::BITS - DIGIT_BITS;
const _: () = assert!(LEAF_MAX <= 1 << INDEX_BITS);

/// One thread's buffers for ranking.
#[derive(Default)]
pub(super) struct Ranker {
    prefixes: Vec<u32>,
    tags: Vec<u32>,
    presorted: Vec<u32>,
    counts: Vec<u32>,
}

/// The items' indices, in stable order of their prefixes less the last `ignored_bits` bits.
pub(super) struct Ranking<'a> {
    pub order: &'a [u32],
    pub ignored_bits: u32,
}

/// The most bits that the prefixes of `len` items may have.
pub(super) fn prefix_bits(len: usize) -> u32 {
    if len <= ALL_PAIRS_MAX { all_pairs::PREFIX_BITS } else { u32::BITS }
}

impl Ranker {
    /// Ranks `len` items, at most [`LEAF_MAX`], by the prefixes of `bits` bits that `fill` writes.
    pub fn rank(&mut self, len: usize, bits: u32, fill: impl FnOnce(&mut [u32])) -> Ranking<'_> {
        assert!(len <= LEAF_MAX);
        if self.tags.len() < len {
            self.prefixes.resize(len.next_power_of_two(), 0);
            self.tags.resize(len.next_power_of_two(), 0);
            self.counts.resize(3 * DIGITS, 0);
        }
        let (prefixes, tags) = (&mut self.prefixes[..len], &mut self.tags[..len]);
        fill(prefixes);
        if len <= ALL_PAIRS_MAX {
            all_pairs::rank(prefixes, tags);
            Ranking { order: tags, ignored_bits: 0 }
        } else if bits <= DIGIT_BITS.min(len.ilog2() + STRETCH_BITS) {
            one_pass(prefixes, tags, &mut self.counts, bits);
            Ranking { order: tags, ignored_bits: 0 }
        } else {
            let (presorted, counts) = (&mut self.presorted, &mut self.counts);
            let ignored_bits = passes(prefixes, tags, presorted, counts, bits);
            Ranking { order: prefixes, ignored_bits }
        }
    }
}

vectorised! {
    fn one_pass(prefixes: &[u32], order: &mut [u32], counts: &mut [u32], bits: u32) {
        let mut stage = Stage::new();
        let mut digit = Digit::new(counts, 0, bits);
        digit.count(prefixes, &mut stage);
        // SAFETY: these prefixes were counted, and `order` is as long.
        unsafe { digit.sort(prefixes, order, &mut stage, |index, prefix| (prefix, index)) };
    }

    /// Sorts on the two leading digits, and first on a third if those leave many ties that it can
    /// break. The order replaces the prefixes. Returns how many trailing bits were ignored.
    fn passes(
        prefixes: &mut [u32],
        tags: &mut [u32],
        presorted: &mut Vec<u32>,
        counts: &mut [u32],
        bits: u32,
    ) -> u32 {
        let (len, stage) = (prefixes.len(), &mut Stage::new());
        let wanted = len.next_power_of_two().ilog2() + SLACK_BITS;
        let used = (if bits <= wanted + STRETCH_BITS { bits } else { wanted }).min(2 * DIGIT_BITS);
        let mut ignored = bits - used;
        let [high, low, extra] = counts.as_chunks_mut::<DIGITS>().0 else { unreachable!() };
        let mut low = Digit::new(low, ignored, used / 2);
        let mut high = Digit::new(high, ignored + used / 2, used - used / 2);
        low.count(prefixes, stage);
        high.count(prefixes, stage);

        let mut is_presorted = false;
        let ties = (ignored > 0).then(|| (high.tie_chance(len), low.tie_chance(len)));
        if let Some((high, low)) = ties.filter(|(high, low)| high * low * len as f32 > CROWDING) {
            let extra_bits = ignored.min(DIGIT_BITS).min(len.ilog2() + 1);
            let mut extra = Digit::new(extra, ignored - extra_bits, extra_bits);
            extra.count(prefixes, stage);
            // Keys that are simply equal tie as often on this digit as on any other.
            is_presorted = extra.tie_chance(len) < CROWDING * high.max(low);
            if is_presorted {
                ignored -= extra_bits;
                presorted.resize(len, 0);
                // SAFETY: these prefixes were counted, and `presorted` is as long.
                unsafe { extra.sort(prefixes, presorted, stage, |i, prefix| (prefix, i)) };
            }
        }

        let field = high.field;
        let tag = |index, prefix| (prefix, field.of(prefix) << INDEX_BITS | index);
        let untag = |_, tag: u32| (tag >> INDEX_BITS << field.shift, tag % (1 << INDEX_BITS));
        // SAFETY: each pass meets every counted prefix, or its high digit, once, since `presorted`
        // is a permutation. All the arrays are as long as each other.
        unsafe {
            if is_presorted {
                let tag = |_, index| tag(index, *prefixes.get_unchecked(index as usize));
                low.sort(presorted, tags, stage, tag);
            } else {
                low.sort(prefixes, tags, stage, tag);
            }
            high.sort(tags, prefixes, stage, untag);
        }
        ignored
    }
}
