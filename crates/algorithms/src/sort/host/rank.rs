//! Ordering a cache-sized array by short prefixes, without moving the items.
//!
//! Counting sorts move four-byte *tags*, each an item's index below its leading digit, which keeps
//! the passes small whatever the items are.

use std::ops::Range;

use super::keys::vectorised;
use super::tuning::{
    ALL_PAIRS_MAX, CROWDING, DIGIT_BITS, LEAF_MAX, PREFETCH_STEP, SLACK_BITS, STRETCH_BITS,
};
use super::{all_pairs, cache};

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

/// Told of each pass's progress through the items, so that it can prefetch at an even pace.
pub(super) trait Pacer {
    fn first_pass(&self, items: Range<usize>);
    fn last_pass(&self, items: Range<usize>);
}

/// The most bits that the prefixes of `len` items may have.
pub(super) fn prefix_bits(len: usize) -> u32 {
    if len <= ALL_PAIRS_MAX { all_pairs::PREFIX_BITS } else { u32::BITS }
}

impl Ranker {
    /// Ranks `len` items, at most [`LEAF_MAX`], by the prefixes of `bits` bits that `fill` writes.
    pub fn rank(
        &mut self,
        len: usize,
        bits: u32,
        fill: impl FnOnce(&mut [u32]),
        pacer: &impl Pacer,
    ) -> Ranking<'_> {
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
            one_pass(prefixes, tags, &mut self.counts, bits, pacer);
            Ranking { order: tags, ignored_bits: 0 }
        } else {
            let (presorted, counts) = (&mut self.presorted, &mut self.counts);
            let ignored_bits = passes(prefixes, tags, presorted, counts, bits, pacer);
            Ranking { order: prefixes, ignored_bits }
        }
    }
}

vectorised! {
    fn one_pass<P: Pacer>(prefixes: &[u32], order: &mut [u32], counts: &mut [u32], bits: u32, pacer: &P) {
        let mut digit = Digit::new(counts, 0, bits);
        prefixes.iter().for_each(|&prefix| digit.count(prefix));
        digit.start();
        for items in steps(prefixes.len()) {
            pacer.first_pass(items.clone());
            pacer.last_pass(items.clone());
            for (index, &prefix) in (items.start as u32..).zip(&prefixes[items]) {
                // SAFETY: each prefix was counted, and `order` is as long as they are.
                unsafe { digit.append(order, digit.of(prefix), index) };
            }
        }
    }

    /// Sorts on the two leading digits, and first on a third if those leave many ties that it can
    /// break. The order replaces the prefixes. Returns how many trailing bits were ignored.
    fn passes<P: Pacer>(
        prefixes: &mut [u32],
        tags: &mut [u32],
        presorted: &mut Vec<u32>,
        counts: &mut [u32],
        bits: u32,
        pacer: &P,
    ) -> u32 {
        let len = prefixes.len();
        let wanted = len.next_power_of_two().ilog2() + SLACK_BITS;
        let used = (if bits <= wanted + STRETCH_BITS { bits } else { wanted }).min(2 * DIGIT_BITS);
        let mut ignored = bits - used;
        let [high, low, extra] = counts.as_chunks_mut::<DIGITS>().0 else { unreachable!() };
        let mut low = Digit::new(low, ignored, used / 2);
        let mut high = Digit::new(high, ignored + used / 2, used - used / 2);
        for &prefix in &*prefixes {
            low.count(prefix);
            high.count(prefix);
        }

        let mut is_presorted = false;
        let ties = (ignored > 0).then(|| (high.tie_chance(len), low.tie_chance(len)));
        if let Some((high, low)) = ties.filter(|(high, low)| high * low * len as f32 > CROWDING) {
            let extra_bits = ignored.min(DIGIT_BITS).min(len.ilog2() + 1);
            let mut extra = Digit::new(extra, ignored - extra_bits, extra_bits);
            prefixes.iter().for_each(|&prefix| extra.count(prefix));
            // Keys that are simply equal tie as often on this digit as on any other.
            is_presorted = extra.tie_chance(len) < CROWDING * high.max(low);
            if is_presorted {
                ignored -= extra_bits;
                presorted.resize(len, 0);
                extra.start();
                for (index, &prefix) in prefixes.iter().enumerate() {
                    // SAFETY: each prefix was counted, and `presorted` is as long as they are.
                    unsafe { extra.append(presorted, extra.of(prefix), index as u32) };
                }
            }
        }

        low.start();
        high.start();
        let mut tag = |index: u32, prefix: u32| {
            // SAFETY: each prefix was counted and comes once, and `tags` is as long as they are.
            unsafe { low.append(tags, low.of(prefix), high.of(prefix) << INDEX_BITS | index) }
        };
        for items in steps(len) {
            pacer.first_pass(items.clone());
            if is_presorted {
                presorted[items].iter().for_each(|&index| tag(index, prefixes[index as usize]));
            } else {
                (items.start as u32..).zip(&prefixes[items]).for_each(|(i, &prefix)| tag(i, prefix));
            }
        }
        for items in steps(len) {
            pacer.last_pass(items.clone());
            for &tag in &tags[items] {
                // SAFETY: the tags hold the high digits that were counted.
                unsafe { high.append(prefixes, tag >> INDEX_BITS, tag % (1 << INDEX_BITS)) };
            }
        }
        ignored
    }
}

#[inline(always)]
fn steps(len: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(PREFETCH_STEP).map(move |start| start..len.min(start + PREFETCH_STEP))
}

/// A counting sort on some bits of the prefixes.
struct Digit<'a> {
    /// For each value of the digit: first its count, then where its next word goes.
    counts: &'a mut [u32],
    shift: u32,
    mask: u32,
}

impl<'a> Digit<'a> {
    #[inline(always)]
    fn new(counts: &'a mut [u32], shift: u32, bits: u32) -> Self {
        let counts = &mut counts[..1 << bits];
        counts.fill(0);
        Self { counts, shift, mask: (1 << bits) - 1 }
    }

    #[inline(always)]
    fn of(&self, prefix: u32) -> u32 {
        (prefix >> self.shift) & self.mask
    }

    #[inline(always)]
    fn count(&mut self, prefix: u32) {
        let digit = self.of(prefix) as usize;
        // SAFETY: there is a count for each value that the mask leaves.
        *unsafe { self.counts.get_unchecked_mut(digit) } += 1;
    }

    /// The chance that two of the `len` counted prefixes have the same digit.
    #[inline(always)]
    fn tie_chance(&self, len: usize) -> f32 {
        let squares: u64 = self.counts.iter().map(|&count| u64::from(count).pow(2)).sum();
        (squares - len as u64) as f32 / (len as f32 * len as f32)
    }

    /// Replaces each count with the sum of those before it.
    #[inline(always)]
    fn start(&mut self) {
        let mut start = 0;
        for count in &mut *self.counts {
            start += std::mem::replace(count, start);
        }
    }

    /// # Safety
    ///
    /// `digit` is appended no more often than it was counted, and `words` has room for all counts.
    #[inline(always)]
    unsafe fn append(&mut self, words: &mut [u32], digit: u32, word: u32) {
        // SAFETY: the caller vouches for both indices.
        unsafe {
            let cursor = self.counts.get_unchecked_mut(digit as usize);
            let place = words.as_mut_ptr().add(*cursor as usize);
            *cursor += 1;
            cache::prefetch(place);
            place.write(word);
        }
    }
}
