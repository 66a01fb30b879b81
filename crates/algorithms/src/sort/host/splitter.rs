//! Choosing bucket boundaries from a sample.

use super::format::Format;
use super::keys::vectorised;
use super::order::Window;
use super::rows::Rows;
use super::tuning::{BLOCK, CELL_BITS, OVERSAMPLING, PROGRESS_BITS, SKEW};
use crate::cache;
use crate::sort::sample::sample_index;

/// A cell's entry holds a shift in this many bits, below the cell's first bucket.
const SHIFT_BITS: u32 = 5;
/// A map from keys to buckets that never reverses two keys.
///
/// Evenly spread keys are split on their leading bits. Otherwise those bits name a *cell*: a
/// crowded cell is split further on the next bits, and sparse neighbours share a bucket.
pub(super) struct Splitter {
    window: Window,
    buckets: usize,
    /// Empty if a prefix is a bucket.
    cells: Vec<u32>,
    /// The bits of a prefix that follow its cell.
    fine_bits: u32,
}

impl Splitter {
    /// Aims for 2^`bits` buckets of equal size. `range` is that of the codes, if it is known.
    ///
    /// # Safety
    ///
    /// The rows are readable, and of this format.
    pub unsafe fn new(format: &dyn Format, rows: Rows, range: Option<Window>, bits: u32) -> Self {
        let bits = bits.max(PROGRESS_BITS);
        let stride = (rows.len / (OVERSAMPLING << bits)).max(1);
        let index = |stratum| stratum * stride + sample_index(stratum, stride);
        let strata = 0..(rows.len / stride).min((2 * OVERSAMPLING) << bits);
        strata.clone().for_each(|stratum| cache::prefetch_range(rows.keys.at(index(stratum)), 1));
        // SAFETY: the caller vouches for the rows.
        let sample: Vec<_> = strata.map(|i| unsafe { format.code(rows, index(i)) }).collect();
        let range = range.unwrap_or_else(|| {
            let (min, max) = sample.iter().fold((u64::MAX, 0), |(a, b), &c| (a.min(c), b.max(c)));
            Window::new(min, max)
        });
        let fair = sample.len().div_ceil(1 << bits);

        let window = range.leading(bits);
        let counts = histogram(&sample, window);
        if window.shift == 0 || counts.iter().all(|&count| count < SKEW * fair) {
            return Self { window, buckets: counts.len(), cells: Vec::new(), fine_bits: 0 };
        }
        let coarse = range.leading(CELL_BITS.min(bits + PROGRESS_BITS));
        let window = range.leading(coarse.bits() + bits);
        let fine_bits = coarse.shift - window.shift;
        let (cells, buckets) = share_out(&histogram(&sample, coarse), fair, fine_bits);
        Self { window, buckets, cells, fine_bits }
    }

    pub fn buckets(&self) -> usize {
        self.buckets
    }

    /// The buckets of at most [`BLOCK`] rows.
    ///
    /// # Safety
    ///
    /// The rows are readable, and of this format.
    pub unsafe fn classify<'a>(
        &self,
        format: &dyn Format,
        rows: Rows,
        buffer: &'a mut [u32; BLOCK],
    ) -> &'a [u32] {
        let buckets = &mut buffer[..rows.len];
        // SAFETY: the caller vouches for the rows.
        unsafe { format.prefixes(rows, self.window, buckets) };
        if !self.cells.is_empty() {
            look_up(&self.cells, self.fine_bits, buckets);
        }
        buckets
    }
}

/// How often each prefix occurs.
fn histogram(codes: &[u64], window: Window) -> Vec<usize> {
    let mut counts = vec![0; window.prefix(window.max) + 1];
    codes.iter().for_each(|&code| counts[window.prefix(code)] += 1);
    counts
}

/// Gives cells buckets of about `fair` samples. Returns their entries and the number of buckets.
fn share_out(counts: &[usize], fair: usize, fine_bits: u32) -> (Vec<u32>, usize) {
    let most_cells = counts.len() >> PROGRESS_BITS;
    let mut buckets = 0;
    // The samples and the cells in the last bucket, if more cells may join it.
    let mut open: Option<(usize, usize)> = None;
    let entry = |&count: &usize| {
        let split_bits = (count / fair).max(1).ilog2().min(fine_bits);
        let joined = open.filter(|&(samples, cells)| samples + count <= fair && cells < most_cells);
        let first = buckets - usize::from(joined.is_some());
        buckets = first + (1 << split_bits);
        let (samples, cells) = joined.unwrap_or_default();
        open = (split_bits == 0).then_some((samples + count, cells + 1));
        (first as u32) << SHIFT_BITS | (fine_bits - split_bits)
    };
    (counts.iter().map(entry).collect(), buckets)
}

vectorised! {
    /// Replaces prefixes with their buckets.
    fn look_up(cells: &[u32], fine_bits: u32, prefixes: &mut [u32]) {
        let last = cells.len().checked_sub(1).expect("there are cells") as u32;
        let fine_bits = fine_bits % u32::BITS;
        for prefix in prefixes {
            // SAFETY: the index is at most the last. A check would keep the loop scalar.
            let entry = unsafe { *cells.get_unchecked((*prefix >> fine_bits).min(last) as usize) };
            let fine = *prefix & ((1 << fine_bits) - 1);
            *prefix = (entry >> SHIFT_BITS) + (fine >> (entry % (1 << SHIFT_BITS)));
        }
    }
}
