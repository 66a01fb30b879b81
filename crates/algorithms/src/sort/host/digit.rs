//! A counting sort on some bits of 32-bit prefixes.

use super::counting;
use super::tuning::RANK_STEP;

/// Where vector code leaves digits and words for the scalar loops, which then do no arithmetic.
#[repr(align(64))]
pub(super) struct Stage {
    digits: [u32; RANK_STEP],
    words: [u32; RANK_STEP],
}

impl Stage {
    #[inline(always)]
    pub fn new() -> Self {
        Self { digits: [0; RANK_STEP], words: [0; RANK_STEP] }
    }
}

/// The bits of a prefix that make a digit.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub shift: u32,
    mask: u32,
}

impl Field {
    #[inline(always)]
    pub fn of(self, prefix: u32) -> u32 {
        (prefix >> self.shift) & self.mask
    }
}

/// A field, and how often each of its values occurs.
pub(super) struct Digit<'a> {
    pub field: Field,
    counts: &'a mut [u32],
}

impl<'a> Digit<'a> {
    #[inline(always)]
    pub fn new(counts: &'a mut [u32], shift: u32, bits: u32) -> Self {
        let counts = &mut counts[..1 << bits];
        counts.fill(0);
        Self { field: Field { shift, mask: (1 << bits) - 1 }, counts }
    }

    #[inline(always)]
    pub fn count(&mut self, prefixes: &[u32], stage: &mut Stage) {
        let field = self.field;
        for prefixes in prefixes.chunks(RANK_STEP) {
            let digits = &mut stage.digits[..prefixes.len()];
            for (digit, &prefix) in digits.iter_mut().zip(prefixes) {
                *digit = field.of(prefix);
            }
            // SAFETY: there is a count for each value that the mask leaves.
            unsafe { counting::count(digits, self.counts) };
        }
    }

    /// The chance that two of the `len` counted prefixes have the same digit.
    #[inline(always)]
    pub fn tie_chance(&self, len: usize) -> f32 {
        let mut squares = 0;
        for &count in &*self.counts {
            squares += u64::from(count).pow(2);
        }
        (squares - len as u64) as f32 / (len as f32 * len as f32)
    }

    /// Turns each index and item of `from` into a prefix and a word with `split`, and lists the
    /// words in `to` in stable order of that prefix's digit.
    ///
    /// # Safety
    ///
    /// Those digits are the counted ones, in any order, and `to` is as long as `from`.
    #[inline(always)]
    pub unsafe fn sort(
        self,
        from: &[u32],
        to: &mut [u32],
        stage: &mut Stage,
        split: impl Fn(u32, u32) -> (u32, u32),
    ) {
        let Self { field, counts: cursors } = self;
        let mut start = 0;
        for count in &mut *cursors {
            start += std::mem::replace(count, start);
        }
        for (step, items) in from.chunks(RANK_STEP).enumerate() {
            let (first, len) = (step * RANK_STEP, items.len());
            let (digits, words) = (&mut stage.digits[..len], &mut stage.words[..len]);
            for index in 0..len {
                let (prefix, word) = split(first as u32 + index as u32, items[index]);
                (digits[index], words[index]) = (field.of(prefix), word);
            }
            // SAFETY: each cursor advances as often as its digit was counted.
            unsafe { counting::distribute(digits, words, cursors, to) };
        }
    }
}
