//! The loops that read keys, compiled for each key type and vector instruction set.

use super::order::{Coder, Window};
use super::tuning::ORDER_BLOCK;
use granum_core::Integer;

use crate::sort::{RadixBits, RadixKey};

/// The keys that one word of [`descents`] describes.
pub(super) const WORD: usize = u32::BITS as usize;

/// Compiles functions once for each instruction set, and picks among them at run time.
macro_rules! vectorised {
    ($($function:item)*) => {$(
        #[multiversion::multiversion(targets(
            "x86_64+avx512f+avx512bw+avx512dq+avx512vl+bmi2",
            "x86_64+avx2+bmi2",
        ))]
        $function
    )*};
}
pub(super) use vectorised;

vectorised! {
    /// The smallest and the largest code.
    pub(super) fn bounds<K: RadixKey>(coder: Coder<K::Bits>, keys: &[K]) -> (u64, u64) {
        let (mut min, mut max) = (K::Bits::truncate(u64::MAX), K::Bits::truncate(0));
        for &key in keys {
            min = min.min(coder.code(key));
            max = max.max(coder.code(key));
        }
        (min.widen(), max.widen())
    }

    /// Sets `prefixes[i]` to the prefix of `keys[i]`.
    pub(super) fn prefixes<K: RadixKey>(
        coder: Coder<K::Bits>,
        keys: &[K],
        window: Window,
        prefixes: &mut [u32],
    ) {
        let (min, max) = (K::Bits::truncate(window.min), K::Bits::truncate(window.max));
        let shift = window.shift % K::Bits::BITS;
        for (prefix, &key) in prefixes.iter_mut().zip(keys) {
            *prefix = ((coder.code(key).min(max).max(min) - min) >> shift).widen() as u32;
        }
    }

    /// Whether no key is smaller than its predecessor.
    pub(super) fn is_sorted<K: RadixKey>(coder: Coder<K::Bits>, keys: &[K]) -> bool {
        let coder = coder.unshifted();
        for start in (1..keys.len()).step_by(ORDER_BLOCK) {
            let end = keys.len().min(start + ORDER_BLOCK);
            let mut fall = K::Bits::truncate(0);
            for (&before, &key) in keys[start - 1..].iter().zip(&keys[start..end]) {
                let (before, code) = (coder.code(before), coder.code(key));
                fall |= before.max(code) ^ code;
            }
            if fall.widen() != 0 {
                return false;
            }
        }
        true
    }

    /// Finds the first [`WORD`] keys from `start` on of which some are smaller than their
    /// predecessors. Returns where they begin, and a bit for each of those. `start` is not zero.
    pub(super) fn descents<K: RadixKey>(
        coder: Coder<K::Bits>,
        keys: &[K],
        mut start: usize,
    ) -> Option<(usize, u32)> {
        while start < keys.len() {
            let rest = &keys[start - 1..];
            let word = match rest.first_chunk::<{ WORD + 1 }>() {
                Some(whole) => descent_bits(coder, whole),
                None => descent_bits(coder, rest),
            };
            if word != 0 {
                return Some((start, word));
            }
            start += WORD;
        }
        None
    }
}

#[inline(always)]
fn descent_bits<K: RadixKey>(coder: Coder<K::Bits>, keys: &[K]) -> u32 {
    let mut word = 0;
    for index in 0..keys.len() - 1 {
        word |= u32::from(coder.code(keys[index + 1]) < coder.code(keys[index])) << index;
    }
    word
}
