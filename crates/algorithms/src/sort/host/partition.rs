//! One stable pass that deals rows into buckets.

use std::sync::OnceLock;

use super::buffers::with_thread_buffers;
use super::counting;
use super::driver::Sorter;
use super::rows::Rows;
use super::splitter::Splitter;
use super::tuning::{BLOCK, PREFETCH_BLOCKS, SERIAL_STREAM_MIN_BYTES, STREAM_MIN_BYTES};
use crate::cache;

impl Sorter<'_> {
    /// Moves the rows of `from` to their buckets in `to`, and returns where each bucket starts,
    /// followed by the end of the last.
    ///
    /// # Safety
    ///
    /// `from` is readable, and `to` is as long, writable and apart from it.
    pub(super) unsafe fn partition(self, from: Rows, to: Rows, splitter: &Splitter) -> Vec<usize> {
        let counts: Vec<_> = (0..self.chunks(from.len)).map(|_| OnceLock::new()).collect();
        self.for_each_chunk(from.len, &|chunk, rows| {
            // SAFETY: the caller vouches for the rows.
            counts[chunk].get_or_init(|| unsafe { self.count(from.slice(rows), splitter) });
        });
        let mut cursors: Vec<_> = counts.into_iter().filter_map(OnceLock::into_inner).collect();
        let starts = to_cursors(&mut cursors, splitter.buckets());
        // One thread reads its own writes back, so it keeps more of them in its cache.
        let limit = if cursors.len() > 1 { STREAM_MIN_BYTES } else { SERIAL_STREAM_MIN_BYTES };
        let stream = from.bytes() >= limit;
        self.for_each_chunk(from.len, &|chunk, rows| {
            // SAFETY: the cursors give each chunk room of its own for the rows that it counted.
            unsafe { self.deal(from.slice(rows), to, splitter, &cursors[chunk], stream) };
        });
        starts
    }

    /// How many rows belong in each bucket.
    ///
    /// # Safety
    ///
    /// The rows are readable.
    unsafe fn count(self, rows: Rows, splitter: &Splitter) -> Vec<usize> {
        let mut counts = vec![0; splitter.buckets()];
        let mut buckets = [0; BLOCK];
        for block in rows.blocks(BLOCK) {
            cache::prefetch_range(block.keys.at(PREFETCH_BLOCKS * BLOCK), BLOCK * block.keys.size);
            // SAFETY: the caller vouches for the rows, and there is a count for each bucket.
            unsafe {
                counting::count(splitter.classify(self.format, block, &mut buckets), &mut counts)
            };
        }
        counts
    }

    /// Appends each row to its bucket in `to`.
    ///
    /// # Safety
    ///
    /// The rows are readable. From each cursor on, as many rows of `to` are writable as
    /// [`count`](Self::count) finds for that bucket.
    unsafe fn deal(
        self,
        rows: Rows,
        to: Rows,
        splitter: &Splitter,
        cursors: &[usize],
        stream: bool,
    ) {
        with_thread_buffers(|local| {
            for ((_, to), combiner) in rows.columns(to).zip(&mut local.combiners) {
                combiner.begin(to, cursors, stream);
            }
            let mut buckets = [0; BLOCK];
            // SAFETY: keys are classified as they were when they were counted.
            unsafe {
                for block in rows.blocks(BLOCK) {
                    let buckets = splitter.classify(self.format, block, &mut buckets);
                    for ((from, to), combiner) in block.columns(to).zip(&mut local.combiners) {
                        cache::prefetch_range(from.at(PREFETCH_BLOCKS * BLOCK), BLOCK * from.size);
                        combiner.push(from, buckets, to);
                    }
                }
                rows.columns(to).zip(&mut local.combiners).for_each(|((_, to), last)| last.end(to));
            }
        });
    }
}

/// Replaces each chunk's counts with where its rows go: by bucket, and within that by chunk.
/// Returns where each bucket starts, followed by the end of the last.
fn to_cursors(chunks: &mut [Vec<usize>], buckets: usize) -> Vec<usize> {
    let mut starts = vec![0; buckets + 1];
    for counts in &*chunks {
        starts[1..].iter_mut().zip(counts).for_each(|(total, count)| *total += count);
    }
    for bucket in 0..buckets {
        starts[bucket + 1] += starts[bucket];
    }
    let mut next = starts.clone();
    for counts in chunks {
        for (count, next) in counts.iter_mut().zip(&mut next) {
            *next += std::mem::replace(count, *next);
        }
    }
    starts
}
