//! Keys without values, of which few are distinct: they are counted, and written anew.

use std::slice;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::driver::{Buffers, Sorter};
use super::keys::vectorised;
use super::rows::Rows;
use super::tuning::{FEW_BLOCK, FEW_MAX, FEW_MIN_LEN, FEW_PARALLEL_MIN, FEW_SAMPLES};
use crate::sort::RadixBits;
use crate::sort::sample::sample_index;

impl Sorter<'_> {
    /// Sorts the rows and returns true if they are keys alone, and a sample has every distinct one.
    ///
    /// # Safety
    ///
    /// See [`Buffers`].
    pub(super) unsafe fn sort_if_few(self, buffers: Buffers) -> bool {
        let len = buffers.source.len;
        if len < FEW_MIN_LEN || !self.format.is_bare() {
            return false;
        }
        let sorter = if len < FEW_PARALLEL_MIN { self.alone() } else { self };
        // SAFETY: the keys are numbers of that size, so all their bytes are initialised.
        unsafe {
            match buffers.source.keys.size {
                1 => sorter.count_out::<u8>(buffers),
                2 => sorter.count_out::<u16>(buffers),
                4 => sorter.count_out::<u32>(buffers),
                8 => sorter.count_out::<u64>(buffers),
                _ => false,
            }
        }
    }

    /// Keys are told apart by their bits, a `B`, which preserves signs of zeros and NaNs' payloads.
    unsafe fn count_out<B: RadixBits>(self, Buffers { source, destination, .. }: Buffers) -> bool {
        let first = |rows: Rows| rows.keys.at(0).cast::<B>();
        // SAFETY: the source is readable, and the slice is not used once the destination is written.
        let keys = unsafe { slice::from_raw_parts(first(source), source.len) };
        let Some(mut found) = sample(keys) else { return false };
        // SAFETY: as above.
        let code = |index: &usize| unsafe { self.format.code(source, *index) };
        found.sort_by_key(code);
        // Zeros of both signs, and NaNs, keep their order.
        if found.windows(2).any(|pair| code(&pair[0]) == code(&pair[1])) {
            return false;
        }
        let distinct: Vec<B> = found.iter().map(|&index| keys[index]).collect();

        let totals = [const { AtomicUsize::new(0) }; FEW_MAX];
        self.for_each_chunk(source.len, &|_, chunk| {
            for (total, count) in totals.iter().zip(count::<B>(&keys[chunk], &distinct)) {
                total.fetch_add(count, Ordering::Relaxed);
            }
        });
        let totals = totals.map(AtomicUsize::into_inner);
        if totals.iter().sum::<usize>() < source.len {
            return false;
        }
        self.for_each_chunk(source.len, &|_, chunk| {
            let mut end = 0;
            for (&key, total) in distinct.iter().zip(totals) {
                let inside = |index: usize| index.clamp(chunk.start, chunk.end);
                let run = destination.slice(inside(end)..inside(end + total));
                // SAFETY: the destination is writable, and chunks are apart from each other.
                (0..run.len).for_each(|index| unsafe { first(run).add(index).write(key) });
                end += total;
            }
        });
        true
    }
}

/// An index of each distinct key of a sample, unless they are too many.
fn sample<B: RadixBits>(keys: &[B]) -> Option<Vec<usize>> {
    let (mut found, mut len) = ([0; FEW_MAX], 0);
    for number in 0..FEW_SAMPLES {
        let index = sample_index(number, keys.len());
        if !found[..len].iter().any(|&earlier| keys[earlier] == keys[index]) {
            // Few keys repeat early, so most inputs are dismissed after a few samples.
            if len == FEW_MAX || (len == number && len == FEW_MAX / 2) {
                return None;
            }
            (found[len], len) = (index, len + 1);
        }
    }
    Some(found[..len].to_vec())
}

vectorised! {
    /// How often each of `distinct` occurs. It gives up after a block that has another key.
    fn count<B: RadixBits>(keys: &[B], distinct: &[B]) -> [usize; FEW_MAX] {
        let mut counts = [0; FEW_MAX];
        for block in keys.chunks(FEW_BLOCK) {
            let mut left = block.len();
            for (count, &wanted) in counts.iter_mut().zip(distinct) {
                let mut own = 0_u32;
                for &key in block {
                    own += u32::from(key == wanted);
                }
                (*count, left) = (*count + own as usize, left - own as usize);
            }
            if left > 0 {
                break;
            }
        }
        counts
    }
}
