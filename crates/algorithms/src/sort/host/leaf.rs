//! Sorting rows that fit in one core's cache.

use std::ops::Range;

use super::buffers::with_thread_buffers;
use super::driver::{Buffers, Sorter};
use super::order::Window;
use super::rank::{Ranking, prefix_bits};
use super::rows::Rows;

impl Sorter<'_> {
    /// Sorts at most `LEAF_MAX` rows whose codes lie in `range`.
    ///
    /// # Safety
    ///
    /// See [`Buffers`].
    pub(super) unsafe fn sort_leaf(self, buffers: Buffers, range: Window) {
        let mut window = range.leading(prefix_bits(buffers.source.len));
        // SAFETY: the source is then apart from the destination, and the order is a permutation of
        // its rows. From there on, the destination holds the items and the spare rows are free.
        unsafe {
            let Buffers { source, destination, .. } = self.vacate_destination(buffers);
            with_thread_buffers(|local| {
                let fill = |prefixes: &mut [u32]| self.format.prefixes(source, window, prefixes);
                let Ranking { order, ignored_bits } =
                    local.ranker.rank(source.len, window.bits(), fill);
                window.shift += ignored_bits;
                source.columns(destination).for_each(|(from, to)| from.gather(order, to));
            });
            if window.shift == 0 {
                return;
            }
            let mut sorted = 1;
            while let Some(stray) = self.format.mend(destination, sorted) {
                let ties = self.ties(destination, window, stray);
                sorted = ties.end;
                self.sort(Buffers { source: destination, ..buffers }.slice(ties));
            }
        }
    }

    /// The rows whose prefix is that of row `index`.
    ///
    /// # Safety
    ///
    /// The rows are readable. They are in order of their prefixes.
    pub(super) unsafe fn ties(self, rows: Rows, window: Window, index: usize) -> Range<usize> {
        // SAFETY: the caller vouches for the rows.
        let prefix =
            |index| (unsafe { self.format.code(rows, index) } - window.min) >> window.shift;
        let own = prefix(index);
        let before = gallop(index + 1, |step| prefix(index - step) == own);
        let after = gallop(rows.len - index, |step| prefix(index + step) == own);
        index + 1 - before..index + after
    }
}

/// The first step below `limit` at which `holds` fails, or `limit`. It holds at 0, and fails for
/// good once it fails. The cost is logarithmic in the result.
fn gallop(limit: usize, holds: impl Fn(usize) -> bool) -> usize {
    let (mut good, mut bad) = (0, 1);
    while bad < limit && holds(bad) {
        (good, bad) = (bad, 2 * bad);
    }
    bad = bad.min(limit);
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        if holds(middle) { good = middle } else { bad = middle }
    }
    bad
}
