//! The recursion: which method sorts which rows, and on how many threads.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use granum_core::{Workers, share};

use super::format::Format;
use super::order::Window;
use super::rows::Rows;
use super::splitter::Splitter;
use super::tuning::{
    BUCKET_BITS, BUCKET_ITEMS, BUCKETS_PER_THREAD, CHEAP_BUCKET_BITS, CHUNK_ITEMS,
    CHUNKS_PER_THREAD, EQUAL_PARALLEL_MIN, LARGE_BUCKET_ITEMS, LEAF_MAX, PARALLEL_MIN,
    PROBED_ITEMS, TASK_MIN,
};

/// Where some items are, where they must end up, and room to work in.
///
/// # Safety
///
/// Functions that take this need three rows of the sorter's format and of one length. The source is
/// readable. The other two are writable and apart; the source is one of them, or apart from both.
#[derive(Clone, Copy)]
pub(super) struct Buffers {
    pub source: Rows,
    pub destination: Rows,
    pub spare: Rows,
}

impl Buffers {
    pub fn slice(self, range: Range<usize>) -> Self {
        Self {
            source: self.source.slice(range.clone()),
            destination: self.destination.slice(range.clone()),
            spare: self.spare.slice(range),
        }
    }
}

/// A sort in progress.
#[derive(Clone, Copy)]
pub(super) struct Sorter<'a> {
    pub format: &'a dyn Format,
    /// `None` keeps the work on the calling thread.
    pub workers: Option<&'a dyn Workers>,
}

impl Sorter<'_> {
    /// Sorts a caller's rows. There are some.
    ///
    /// # Safety
    ///
    /// See [`Buffers`].
    pub unsafe fn sort_input(self, buffers: Buffers) {
        let len = buffers.source.len;
        let sorter = if len < PARALLEL_MIN { self.alone() } else { self };
        // SAFETY: the contract is the same.
        unsafe {
            if sorter.sort_if_monotone(buffers) || sorter.sort_if_few(buffers) {
                return;
            }
            if sorter.is_leaf(len) {
                sorter.sort(buffers);
            } else {
                // A sample stands in for the key range, which would take a pass to find.
                sorter.sort_buckets(buffers, None);
            }
        }
    }

    /// Sorts any rows.
    ///
    /// # Safety
    ///
    /// See [`Buffers`].
    pub unsafe fn sort(self, buffers: Buffers) {
        // SAFETY: the contract is the same.
        unsafe {
            match self.range(buffers.source) {
                None => self.copy(buffers.source, buffers.destination),
                Some(range) if self.is_leaf(buffers.source.len) => self.sort_leaf(buffers, range),
                range => self.sort_buckets(buffers, range),
            }
        }
    }

    /// Partitions the rows and sorts each bucket.
    ///
    /// # Safety
    ///
    /// See [`Buffers`].
    unsafe fn sort_buckets(self, buffers: Buffers, range: Option<Window>) {
        let Buffers { source, destination, spare } = buffers;
        let target = if source == spare { destination } else { spare };
        // SAFETY: the source is readable, and the target writable and apart from it.
        let starts = unsafe {
            let bits = self.bucket_bits(source.len);
            self.partition(source, target, &Splitter::new(self.format, source, range, bits))
        };

        let buckets = starts.len() - 1;
        let bucket = |index: usize| {
            Buffers { source: target, ..buffers }.slice(starts[index]..starts[index + 1])
        };
        // SAFETY: the target holds the items.
        let is_large = |&index: &usize| unsafe { self.is_large(bucket(index).source, source.len) };
        let large: Vec<_> = (0..buckets).filter(is_large).collect();
        self.for_each(buckets, &|index| {
            if !large.contains(&index) {
                // SAFETY: buckets are apart from each other, and their items are in the target.
                unsafe { self.alone().sort(bucket(index)) };
            }
        });
        for index in large {
            // SAFETY: as above.
            unsafe { self.sort(bucket(index)) };
        }
    }

    /// Whether all threads should share a bucket of so many `items` in all.
    ///
    /// # Safety
    ///
    /// The bucket is readable.
    unsafe fn is_large(self, bucket: Rows, items: usize) -> bool {
        // SAFETY: the caller's promise, and it is only called for a bucket that long.
        let looks_equal = || unsafe { self.alone().range(bucket.slice(0..PROBED_ITEMS)).is_none() };
        bucket.len > (items / self.threads()).max(PARALLEL_MIN)
            && !(bucket.len < EQUAL_PARALLEL_MIN && looks_equal())
    }

    /// The range of the codes, if they differ.
    ///
    /// # Safety
    ///
    /// The rows are readable.
    unsafe fn range(self, rows: Rows) -> Option<Window> {
        // SAFETY: the caller vouches for the rows.
        let bounds = |rows| unsafe { self.format.bounds(rows) };
        let (min, max) = if self.threads() == 1 {
            bounds(rows)
        } else {
            let (min, max) = (AtomicU64::new(u64::MAX), AtomicU64::new(0));
            self.for_each_chunk(rows.len, &|_, chunk| {
                let (least, greatest) = bounds(rows.slice(chunk));
                min.fetch_min(least, Ordering::Relaxed);
                max.fetch_max(greatest, Ordering::Relaxed);
            });
            (min.into_inner(), max.into_inner())
        };
        (min < max).then(|| Window::new(min, max))
    }

    /// Moves the items to the spare rows if they are in the destination.
    ///
    /// # Safety
    ///
    /// See [`Buffers`].
    pub unsafe fn vacate_destination(self, buffers: Buffers) -> Buffers {
        if buffers.source != buffers.destination {
            return buffers;
        }
        // SAFETY: the spare rows are apart from the destination.
        unsafe { self.copy(buffers.source, buffers.spare) };
        Buffers { source: buffers.spare, ..buffers }
    }

    /// # Safety
    ///
    /// `from` is readable, and `to` is as long, writable and either the same or apart.
    pub unsafe fn copy(self, from: Rows, to: Rows) {
        if from != to {
            // SAFETY: the caller vouches for both, and chunks are apart from each other.
            self.for_each_chunk(from.len, &|_, chunk| unsafe {
                from.slice(chunk.clone()).copy_to(to.slice(chunk));
            });
        }
    }

    /// The logarithm of the number of buckets to aim for.
    fn bucket_bits(self, len: usize) -> u32 {
        let small = (len / BUCKET_ITEMS).min(1 << CHEAP_BUCKET_BITS);
        let wanted = small.max(len / LARGE_BUCKET_ITEMS).max(self.threads() * BUCKETS_PER_THREAD);
        wanted.next_power_of_two().ilog2().min(BUCKET_BITS)
    }

    /// Into how many chunks a pass over `len` rows is cut.
    pub fn chunks(self, len: usize) -> usize {
        match self.threads() {
            1 => 1,
            threads => {
                let rounds = (len / threads / CHUNK_ITEMS).clamp(1, CHUNKS_PER_THREAD);
                (threads * rounds).min(len.div_ceil(TASK_MIN))
            }
        }
    }

    /// Calls `work` with the index and the rows of each chunk of a pass over `len` rows.
    #[inline]
    pub fn for_each_chunk(self, len: usize, work: &(impl Fn(usize, Range<usize>) + Sync)) {
        match self.chunks(len) {
            1 => work(0, 0..len),
            chunks => self.for_each(chunks, &|chunk| work(chunk, share(len, chunks, chunk))),
        }
    }

    pub fn for_each(self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        match self.workers {
            Some(workers) => workers.run(tasks, task),
            None => (0..tasks).for_each(task),
        }
    }

    fn threads(self) -> usize {
        self.workers.map_or(1, Workers::count)
    }

    pub fn alone(self) -> Self {
        Self { workers: None, ..self }
    }

    fn is_leaf(self, len: usize) -> bool {
        len <= LEAF_MAX && self.threads() == 1
    }
}
