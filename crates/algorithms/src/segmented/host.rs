//! How a CPU's threads share out segments.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use granum::{Integer, MemorySpace, Workers, share};

use super::audit::Audit;
use super::tuning::{HOST_CLASSES, HOST_RUN_MIN, HOST_RUNS_PER_THREAD};

/// The segments that are put in order of length at a time. A byte numbers them.
const BATCH: usize = 1 << u8::BITS;

impl<O: Integer, M: MemorySpace> Audit<'_, O, M> {
    /// Calls `work` in parallel for each segment of at most `longest` items, and returns the others.
    /// It gets a number below [`Workers::count`] that no concurrent call has, and the segment's
    /// index and items. It takes tiny segments out of order, after telling `expect` of an item of each.
    ///
    /// # Safety
    ///
    /// The audit has passed, in host memory.
    pub unsafe fn for_each_on_host(
        self,
        workers: &dyn Workers,
        longest: usize,
        expect: impl Fn(usize) + Copy + Sync,
        work: impl Fn(usize, usize, Range<usize>) + Copy + Sync,
    ) -> Vec<(usize, Range<usize>)> {
        let worthwhile = (self.len + self.count()).div_ceil(HOST_RUN_MIN);
        let runs = worthwhile.min(workers.count() * HOST_RUNS_PER_THREAD).min(self.count());
        let are_tiny = self.len < self.count().saturating_mul(HOST_CLASSES);
        let (next, longer) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        workers.run(runs.min(workers.count()), &|slot| {
            // Through a reference, each store of a result might change the views.
            let (audit, expect, work) = (self, expect, work);
            let mut order = std::array::from_fn(|place| place as u8);
            let items = move |segment: usize| {
                // SAFETY: the runs share the segments.
                let (begin, end) = unsafe { audit.bounds(segment) };
                begin..end
            };
            let tickets = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            for run in tickets.take_while(|&run| run < runs) {
                let segments = share(audit.count(), runs, run);
                for first in segments.clone().step_by(BATCH) {
                    let count = BATCH.min(segments.end - first);
                    if are_tiny {
                        by_length(&mut order, count, |place| {
                            let own = items(first + place);
                            expect(own.start);
                            own.len()
                        });
                    }
                    for segment in order[..count].iter().map(|&place| first + usize::from(place)) {
                        let own = items(segment);
                        if own.len() <= longest {
                            work(slot, segment, own);
                        } else {
                            longer
                                .lock()
                                .unwrap_or_else(PoisonError::into_inner)
                                .push((segment, own));
                        }
                    }
                }
            }
        });
        longer.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Lists `0..count` with equal short lengths together, so that a processor foresees where each of
/// their loops ends.
#[inline(always)]
fn by_length(order: &mut [u8; BATCH], count: usize, length: impl Fn(usize) -> usize) {
    let (mut lists, mut counts) = ([[0; BATCH]; HOST_CLASSES], [0_usize; HOST_CLASSES]);
    for place in 0..count {
        let class = length(place).min(HOST_CLASSES - 1);
        lists[class][counts[class] % BATCH] = place as u8;
        counts[class] += 1;
    }
    let mut end = 0;
    for (list, count) in lists.iter().zip(counts) {
        order[end..][..count].copy_from_slice(&list[..count]);
        end += count;
    }
}
