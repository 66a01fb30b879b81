//! Input that is in order already, or in the opposite order.

use std::sync::atomic::{AtomicBool, Ordering};

use granum_core::share;

use super::driver::{Buffers, Sorter};
use super::order::Window;
use super::rows::Rows;
use super::tuning::ORDER_PROBES;

impl Sorter<'_> {
    /// Sorts the rows and returns true if they are sorted or reversed. There are some.
    ///
    /// # Safety
    ///
    /// See [`Buffers`].
    pub(super) unsafe fn sort_if_monotone(self, buffers: Buffers) -> bool {
        let Buffers { source, destination, .. } = buffers;
        // SAFETY: the source is readable, and the destination writable and the same or apart.
        unsafe {
            let reversed = self.format.code(source, source.len - 1) < self.format.code(source, 0);
            if !self.is_sorted(source, reversed) {
                return false;
            }
            if reversed { self.reverse(buffers) } else { self.copy(source, destination) }
        }
        true
    }

    /// # Safety
    ///
    /// The rows are readable.
    unsafe fn is_sorted(self, rows: Rows, reversed: bool) -> bool {
        let probes = (0..ORDER_PROBES).map(|probe| probe * (rows.len / ORDER_PROBES));
        // SAFETY: the caller vouches for the rows.
        let codes = probes.map(|index| unsafe { self.format.code(rows, index) });
        if !codes.map(|code| if reversed { !code } else { code }).is_sorted() {
            return false;
        }
        let sorted = AtomicBool::new(true);
        self.for_each_chunk(rows.len, &|_, chunk| {
            let overlapping = rows.slice(chunk.start.saturating_sub(1)..chunk.end);
            // SAFETY: as above.
            if !unsafe { self.format.is_sorted(overlapping, reversed) } {
                sorted.store(false, Ordering::Relaxed);
            }
        });
        sorted.into_inner()
    }

    /// Reverses the rows, but not the order of equal keys.
    ///
    /// # Safety
    ///
    /// See [`Buffers`]. Equal keys are adjacent.
    unsafe fn reverse(self, buffers: Buffers) {
        // SAFETY: the contract is the same.
        let Buffers { source, destination, .. } = unsafe { self.vacate_destination(buffers) };
        let (len, whole) = (source.len, Window::new(0, u64::MAX));
        let chunks = self.chunks(len);
        // SAFETY: the source is readable.
        let run_end = |end: usize| unsafe { self.ties(source, whole, end - 1) }.end;
        self.for_each(chunks, &|chunk| {
            let even = share(len, chunks, chunk);
            let (start, end) =
                (if chunk == 0 { 0 } else { run_end(even.start) }, run_end(even.end));
            let (from, to) = (source.slice(start..end), destination.slice(len - end..len - start));
            // SAFETY: neighbouring chunks agree on the run's end between them, so they are apart.
            unsafe { self.format.reverse_runs(from, to) };
        });
    }
}
