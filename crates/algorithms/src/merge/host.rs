//! Merges and the merge sort in a CPU's native code.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use granum::{ExecutionSpace, Plain, Result, Workers, kernel, share, zeroed};

use super::network::sort_stably;
use super::pass::Pass;
use super::path::{BINARY, split};
use super::tuning::{HOST_LEAF, HOST_ORDER_BLOCK, host_tasks};
use crate::access::{Sink, Source};
use crate::comparator::Comparator;

/// Refuses a pass that no GPU could run. Native jobs are not checked as launches are.
pub(super) fn check_portable<S: Source, D: Sink<Item = S::Item>, C: Comparator<S::Item>>(
    exec: &impl ExecutionSpace,
    pass: Pass<S, D, C>,
) -> Result<()> {
    // SAFETY: it is never called.
    let all_parts = kernel!("merge", |i: usize| unsafe {
        if pass.comparator.less(pass.from.get(i), pass.from.get(0)) {
            pass.to.set(i, pass.from.get(0));
        }
    });
    exec.parallel_for(0..0, all_parts)
}

/// Two sorted runs, and where their merge starts in the sink.
pub(super) struct Part(Range<usize>, Range<usize>, usize);

impl<S: Source, D: Sink<Item = S::Item>, C: Comparator<S::Item>> Pass<S, D, C> {
    /// Merges the runs of each `[start, middle, end]`, cut into `parts` tasks each.
    ///
    /// # Safety
    ///
    /// The pairs are in range and apart, and the source is initialised and apart from the sink.
    pub unsafe fn merge_on(
        self,
        workers: &dyn Workers,
        pairs: impl Iterator<Item = [usize; 3]>,
        parts: usize,
    ) {
        let mut tasks = Vec::new();
        for [start, middle, end] in pairs {
            let mut before = 0;
            for outputs in (0..parts).map(|part| share(end - start, parts, part)) {
                // SAFETY: a merge path stays within its runs.
                let after =
                    split(outputs.end, (middle - start, end - middle), BINARY, |a, b| unsafe {
                        self.comparator.less(self.from.get(middle + b), self.from.get(start + a))
                    });
                // Only an inconsistent comparator makes cuts cross.
                let after = after.clamp(before, before + outputs.len());
                let second = middle + outputs.start - before..middle + outputs.end - after;
                tasks.push(Part(start + before..start + after, second, start + outputs.start));
                before = after;
            }
        }
        workers.run(tasks.len(), &|task| {
            let Part(first, second, at) = &tasks[task];
            // SAFETY: the parts divide their pairs' runs and outputs among them.
            unsafe { self.merge_alone(first.clone(), second.clone(), *at) }
        });
    }

    /// Merges from both ends at once and without branches, so that two chains of loads overlap.
    #[inline]
    unsafe fn merge_alone(self, mut a: Range<usize>, mut b: Range<usize>, mut front: usize) {
        let Self { from, to, comparator, .. } = self;
        // SAFETY: in a round neither end takes more items than the shorter run has.
        unsafe {
            while !a.is_empty()
                && !b.is_empty()
                && comparator.less(from.get(b.start), from.get(a.end - 1))
            {
                let (steps, back) = (a.len().min(b.len()), front + a.len() + b.len() - 1);
                let (mut rest_a, mut rest_b) = (a.clone(), b.clone());
                for step in 0..steps {
                    let (first, second) = (from.get(rest_a.start), from.get(rest_b.start));
                    let is_second = comparator.less(second, first);
                    to.set(front + step, select_unpredictable(is_second, second, first));
                    rest_a.start += usize::from(!is_second);
                    rest_b.start += usize::from(is_second);

                    let (first, second) = (from.get(rest_a.end - 1), from.get(rest_b.end - 1));
                    let is_first = comparator.less(second, first);
                    to.set(back - step, select_unpredictable(is_first, first, second));
                    rest_a.end -= usize::from(is_first);
                    rest_b.end -= usize::from(!is_first);
                }
                if rest_a.start > rest_a.end || rest_b.start > rest_b.end {
                    // An inconsistent comparator has given one item to both ends.
                    break;
                }
                (a, b, front) = (rest_a, rest_b, front + steps);
            }
            for (run, at) in [(a.clone(), front), (b, front + a.len())] {
                run.enumerate().for_each(|(offset, index)| to.set(at + offset, from.get(index)));
            }
        }
    }
}

impl<T: Plain, B: Source<Item = T> + Sink, C: Comparator<T>> Pass<B, B, C> {
    /// Sorts the source into the sink.
    ///
    /// # Safety
    ///
    /// The source is initialised, and is the sink, is `spare` or is apart from both. `spare` is as
    /// long, and apart from the sink unless there is only a leaf to sort.
    pub unsafe fn sort_on(self, workers: &dyn Workers, spare: B) {
        let chunks = host_tasks(self.len, workers.count());
        // SAFETY: the caller vouches for the source.
        if self.len > HOST_ORDER_BLOCK && unsafe { self.sort_if_monotone(workers, chunks) } {
            return;
        }
        let start = |chunk: usize| share(self.len, chunks, chunk).start;
        let (mut sorted, mut other) =
            if chunks.ilog2().is_multiple_of(2) { (self.to, spare) } else { (spare, self.to) };
        // SAFETY: the chunks are apart, and each pass reads what the one before has written.
        unsafe {
            let sort = |chunk| self.sort_alone(share(self.len, chunks, chunk), sorted, other);
            if chunks == 1 {
                sort(0)
            } else {
                workers.run(chunks, &sort)
            }
            for run in (0..chunks.ilog2()).map(|pass| 1 << pass) {
                let pairs = (0..chunks).step_by(2 * run);
                let pairs = pairs.map(|first| [first, first + run, first + 2 * run].map(start));
                Self { from: sorted, to: other, ..self }.merge_on(workers, pairs, 2 * run);
                (sorted, other) = (other, sorted);
            }
        }
    }

    /// Sorts and returns true if the items never fall, or always do. They are more than a block.
    unsafe fn sort_if_monotone(&self, workers: &dyn Workers, chunks: usize) -> bool {
        let (len, last) = (self.len, self.len - 1);
        // SAFETY: indices are in range. Each item, or mirrored pair, is read and written by one task.
        unsafe {
            let falls = |at: usize| self.comparator.less(self.from.get(at + 1), self.from.get(at));
            let is_reversed = falls(0);
            let agrees =
                |block: Range<usize>| block.fold(true, |all, at| all & (falls(at) == is_reversed));
            if !agrees(0..HOST_ORDER_BLOCK) {
                return false;
            }
            let is_monotone = AtomicBool::new(true);
            workers.run(chunks, &|chunk| {
                let Range { start, end } = share(last, chunks, chunk);
                let mut starts = (start..end).step_by(HOST_ORDER_BLOCK);
                if !starts.all(|start| agrees(start..end.min(start + HOST_ORDER_BLOCK))) {
                    is_monotone.store(false, Ordering::Relaxed);
                }
            });
            if !is_monotone.into_inner() {
                return false;
            }
            workers.run(chunks, &|chunk| {
                let Self { from, to, .. } = *self;
                if !is_reversed {
                    return share(len, chunks, chunk).for_each(|at| to.set(at, from.get(at)));
                }
                for at in share(len.div_ceil(2), chunks, chunk) {
                    let (front, back) = (from.get(at), from.get(last - at));
                    to.set(at, back);
                    to.set(last - at, front);
                }
            });
            true
        }
    }

    /// Sorts `range` of the source into that of `into`, depth first, which suits every cache.
    unsafe fn sort_alone(&self, range: Range<usize>, into: B, other: B) {
        let (start, len) = (range.start, range.len());
        // SAFETY: a leaf is read before anything is written in its range.
        unsafe {
            if len > HOST_LEAF {
                let middle = start + (len / 2).next_multiple_of(HOST_LEAF);
                self.sort_alone(start..middle, other, into);
                self.sort_alone(middle..range.end, other, into);
                let pass = Self { from: other, to: into, ..*self };
                pass.merge_alone(start..middle, middle..range.end, start);
            } else if len == HOST_LEAF {
                self.sort_leaf(start, HOST_LEAF, into);
            } else {
                self.sort_leaf(start, len, into);
            }
        }
    }

    #[inline(always)]
    unsafe fn sort_leaf(&self, start: usize, len: usize, into: B) {
        // SAFETY: the caller vouches for the range.
        unsafe {
            let read = |item| if item < len { self.from.get(start + item) } else { zeroed() };
            let mut items: [T; HOST_LEAF] = std::array::from_fn(read);
            sort_stably(&mut items, Some(len as i32), &|a, b| self.comparator.less(a, b));
            (0..len).for_each(|item| into.set(start + item, items[item]));
        }
    }
}
