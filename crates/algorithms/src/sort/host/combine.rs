//! Write combining: a scatter that reaches memory in whole cache lines.

use std::mem::MaybeUninit;

use super::cache::{self, LINE};
use super::column::{Column, specialise};
use super::tuning::BURST_BYTES;

/// The items that one bucket has collected, placed as they will be in an aligned block of memory.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Burst(#[expect(dead_code, reason = "accessed by pointer")] [MaybeUninit<u8>; BURST_BYTES]);

/// One thread's scatter of one column.
#[derive(Default)]
pub(super) struct Combiner {
    bursts: Vec<Burst>,
    /// For each bucket, the byte of `bursts` where its next item goes.
    fills: Vec<u32>,
    /// For each bucket, the first item of the destination that has not been written.
    cursors: Vec<usize>,
    /// Whether items collect in bursts. Otherwise they go straight to the destination.
    streaming: bool,
}

impl Combiner {
    /// Starts a scatter to `to` whose buckets start at `cursors`.
    pub fn begin(&mut self, to: Column, cursors: &[usize], stream: bool) {
        self.cursors.clear();
        self.cursors.extend_from_slice(cursors);
        let items_tile_lines =
            LINE.is_multiple_of(to.size) && to.at(0).addr().is_multiple_of(to.size);
        self.streaming = stream && items_tile_lines;
        if self.streaming {
            self.bursts.resize(cursors.len(), Burst([MaybeUninit::uninit(); BURST_BYTES]));
            let fill = |(bucket, &cursor)| (bucket * BURST_BYTES + phase(to.at(cursor))) as u32;
            self.fills.clear();
            self.fills.extend(cursors.iter().enumerate().map(fill));
        }
    }

    /// Appends `from[i]` to bucket `buckets[i]`.
    ///
    /// # Safety
    ///
    /// As for [`Column::scatter`]. `to` is the column given to [`begin`](Self::begin), and is not
    /// accessed until this thread has called [`end`](Self::end).
    pub unsafe fn push(&mut self, from: Column, buckets: &[u32], to: Column) {
        if !self.streaming {
            // SAFETY: the contract is the same.
            return unsafe { from.scatter(buckets, &mut self.cursors, to) };
        }
        let (size, items) = (from.size, from.at(0));
        let bursts = self.bursts.as_mut_ptr().cast::<u8>();
        let (fills, cursors) = (self.fills.as_mut_slice(), self.cursors.as_mut_slice());
        specialise!(size in [1, 2, 4, 8, 16] => for (index, &bucket) in buckets.iter().enumerate() {
            // SAFETY: each bucket has a fill, which lies in its burst at least an item from the end.
            // A full burst's items have places in `to`, from the cursor up to an aligned address.
            unsafe {
                let fill = fills.get_unchecked_mut(bucket as usize);
                let (place, next) = (bursts.add(*fill as usize), *fill as usize + size);
                cache::prefetch(place);
                place.copy_from_nonoverlapping(items.add(index * size), size);
                *fill = next as u32;
                if next.is_multiple_of(BURST_BYTES) {
                    *fill -= BURST_BYTES as u32;
                    let cursor = cursors.get_unchecked_mut(bucket as usize);
                    let burst = bursts.add(next - BURST_BYTES);
                    *cursor += flush(burst, BURST_BYTES, to.at(*cursor)) / size;
                }
            }
        });
    }

    /// Writes out what the buckets still hold.
    ///
    /// # Safety
    ///
    /// As for [`push`](Self::push).
    pub unsafe fn end(&mut self, to: Column) {
        if self.streaming {
            for ((burst, &fill), &cursor) in self.bursts.iter().zip(&self.fills).zip(&self.cursors)
            {
                let burst = std::ptr::from_ref(burst).cast();
                // SAFETY: the items that were pushed have places in `to`.
                unsafe { flush(burst, fill as usize % BURST_BYTES, to.at(cursor)) };
            }
            cache::end_streaming();
        }
    }
}

/// The byte of a burst that belongs at `address`.
fn phase(address: *mut u8) -> usize {
    address.addr() % BURST_BYTES
}

/// Writes `burst[phase(to)..end]` to `to`, and returns how many bytes that is.
///
/// # Safety
///
/// That many bytes of `to` are writable, and [`cache::end_streaming`] follows.
#[inline(always)]
unsafe fn flush(burst: *const u8, end: usize, to: *mut u8) -> usize {
    let bytes = end - phase(to);
    // SAFETY: the caller vouches for `to`, which is aligned if the whole burst goes there.
    unsafe {
        if bytes == BURST_BYTES {
            for line in (0..BURST_BYTES).step_by(LINE) {
                cache::stream_line(burst.add(line), to.add(line));
            }
        } else {
            to.copy_from_nonoverlapping(burst.add(phase(to)), bytes);
        }
    }
    bytes
}
