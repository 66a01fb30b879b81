//! Write combining: a scatter that writes whole cache lines, so that threads seldom contend for
//! one and a large destination need not be read first.

use std::mem::MaybeUninit;

use super::column::{Column, specialise};
use super::counting;
use super::tuning::BURST_BYTES;
use crate::cache::{self, LINE};

const _: () = assert!(BURST_BYTES.is_power_of_two() && BURST_BYTES <= 1 << u8::BITS);

/// The items that one bucket has collected, placed as they will be in an aligned block of memory.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Burst(#[expect(dead_code, reason = "accessed by pointer")] [MaybeUninit<u8>; BURST_BYTES]);

/// One thread's scatter of one column.
#[derive(Default)]
pub(super) struct Combiner {
    bursts: Vec<Burst>,
    /// For each bucket, the byte of its burst where the next item goes, modulo the size of a burst.
    fills: Vec<u8>,
    /// For each bucket, the first item of the destination that has not been written.
    cursors: Vec<usize>,
    /// Whether items collect in bursts. Otherwise they go straight to the destination.
    combining: bool,
    /// Whether full bursts bypass the cache.
    streaming: bool,
}

impl Combiner {
    /// Starts a scatter to `to` whose buckets start at `cursors`.
    pub fn begin(&mut self, to: Column, cursors: &[usize], stream: bool) {
        self.cursors.clear();
        self.cursors.extend_from_slice(cursors);
        self.combining = LINE.is_multiple_of(to.size) && to.at(0).addr().is_multiple_of(to.size);
        self.streaming = stream;
        if self.combining {
            self.bursts.resize(cursors.len(), Burst([MaybeUninit::uninit(); BURST_BYTES]));
            self.fills.clear();
            self.fills.extend(cursors.iter().map(|&cursor| phase(to.at(cursor)) as u8));
        }
    }

    /// Appends `from[i]` to bucket `buckets[i]`.
    ///
    /// # Safety
    ///
    /// As for [`Column::scatter`]. `to` is the column given to [`begin`](Self::begin), and is not
    /// accessed until this thread has called [`end`](Self::end).
    pub unsafe fn push(&mut self, from: Column, buckets: &[u32], to: Column) {
        if !self.combining {
            // SAFETY: the contract is the same.
            return unsafe { from.scatter(buckets, &mut self.cursors, to) };
        }
        let (size, items) = (from.size, from.at(0));
        let bursts = self.bursts.as_mut_ptr().cast::<u8>();
        let (fills, cursors) = (self.fills.as_mut_slice(), self.cursors.as_mut_slice());
        let streaming = self.streaming;
        specialise!(size in [1, 2, 4, 8, 16] => {
            let take = |bucket| {
                // SAFETY: each bucket has a fill.
                let fill: &mut u8 = unsafe { fills.get_unchecked_mut(bucket) };
                let byte = std::mem::replace(fill, fill.wrapping_add(size as u8));
                bucket * BURST_BYTES + usize::from(byte) % BURST_BYTES
            };
            // SAFETY: the byte lies in its bucket's burst, at least an item from the end. A full
            // burst's items have places in `to`, from the cursor up to an aligned address.
            counting::in_batches(buckets, take, |index, byte| unsafe {
                cache::prefetch(bursts.add(byte));
                bursts.add(byte).copy_from_nonoverlapping(items.add(index * size), size);
                if byte % BURST_BYTES == BURST_BYTES - size {
                    std::hint::cold_path();
                    let cursor = cursors.get_unchecked_mut(byte / BURST_BYTES);
                    let burst = bursts.add(byte + size - BURST_BYTES);
                    *cursor += flush(burst, BURST_BYTES, to.at(*cursor), streaming) / size;
                }
            });
        });
    }

    /// Writes out what the buckets still hold.
    ///
    /// # Safety
    ///
    /// As for [`push`](Self::push).
    pub unsafe fn end(&mut self, to: Column) {
        if self.combining {
            for ((burst, &fill), &cursor) in self.bursts.iter().zip(&self.fills).zip(&self.cursors)
            {
                let burst = std::ptr::from_ref(burst).cast();
                // SAFETY: the items that were pushed have places in `to`.
                unsafe { flush(burst, fill as usize % BURST_BYTES, to.at(cursor), false) };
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
unsafe fn flush(burst: *const u8, end: usize, to: *mut u8, stream: bool) -> usize {
    let bytes = end - phase(to);
    // SAFETY: the caller vouches for `to`, which is aligned if the whole burst goes there.
    unsafe {
        if stream && bytes == BURST_BYTES {
            for line in (0..BURST_BYTES).step_by(LINE) {
                cache::stream_line(burst.add(line), to.add(line));
            }
        } else {
            cache::prefetch_range(to, bytes);
            to.copy_from_nonoverlapping(burst.add(phase(to)), bytes);
        }
    }
    bytes
}
