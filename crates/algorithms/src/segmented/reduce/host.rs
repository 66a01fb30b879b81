//! Segmented reduction on a CPU: runs of segments are tasks, and so are a huge segment's chunks.

use std::array::from_fn;
use std::ops::Range;
use std::sync::OnceLock;

use granum::reducer::Partial;
use granum::space::HostLauncher;
use granum::{ExecutionSpace, Integer, MemorySpace, Operator, Reducer, Result, Workers, kernel};

use super::{Call, LABEL, Reduction};
use crate::access::{Sink, Source};
use crate::cache::prefetch_item;
use crate::segmented::audit::Audit;
use crate::segmented::tuning::{HOST_ACCUMULATORS, HOST_LEAF, HOST_SERIAL_MAX, REDUCE_CHUNK};

pub(super) fn run<E: ExecutionSpace, S: Source, R: Reducer<S::Item>>(
    exec: &E,
    launcher: &impl HostLauncher,
    call: Call<'_, E::Memory, impl Integer, S, impl Sink<Item = R::Value>, R>,
) -> Result<()> {
    let Call { segments, reduction, mut arena } = call;
    check_portable(exec, reduction)?;
    let audit = Audit::passed(exec, LABEL, (segments, reduction.items.len()), &mut arena)?;
    // SAFETY: the job reaches only its arguments, and the audit has passed.
    unsafe {
        launcher.launch_job(LABEL, (audit, reduction), |(audit, reduction), workers| {
            reduce_each(workers, audit, reduction)
        })
    }
}

/// Refuses a reduction that no GPU could run. Native jobs are not checked as launches are.
pub(super) fn check_portable<S: Source, R: Reducer<S::Item>>(
    exec: &impl ExecutionSpace,
    reduction: Reduction<S, impl Sink<Item = R::Value>, R, Partial<R, S::Item>>,
) -> Result<()> {
    // SAFETY: it is never called.
    let all_parts = kernel!(|i: usize| unsafe {
        let operator = reduction.reducer.operator();
        let total = operator.combine(operator.identity(), reduction.item(i));
        reduction.finish(i, operator.combine(total, reduction.item(0)));
    });
    exec.launch_range(LABEL, 0, all_parts)
}

/// # Safety
///
/// The audit has passed, and there is an output for each segment.
pub(super) unsafe fn reduce_each<S: Source, R: Reducer<S::Item>>(
    workers: &dyn Workers,
    audit: Audit<'_, impl Integer, impl MemorySpace>,
    reduction: Reduction<S, impl Sink<Item = R::Value>, R, Partial<R, S::Item>>,
) {
    let operator = reduction.reducer.operator();
    // SAFETY: the segments are in range.
    let item = move |index| unsafe { reduction.item(index) };
    let reduce = move |_, segment, items: Range<usize>| {
        let total = match items.len() <= HOST_LEAF {
            true => leaf(operator, items, item, reduction.items.contiguous().is_some()),
            false => pairwise(operator, items, item),
        };
        // SAFETY: each segment comes once.
        unsafe { reduction.finish(segment, total) }
    };
    let expect = move |index| prefetch_item(&reduction.items, index);
    // SAFETY: the caller's promise.
    let huge = unsafe { audit.for_each_on_host(workers, HOST_SERIAL_MAX, expect, reduce) };
    for (segment, items) in huge {
        // SAFETY: as above.
        unsafe { reduction.finish(segment, in_chunks(workers, operator, items, item)) }
    }
}

fn in_chunks<O: Operator>(
    workers: &dyn Workers,
    operator: O,
    indices: Range<usize>,
    item: impl Fn(usize) -> O::Value + Copy + Sync,
) -> O::Value {
    let partials = vec![OnceLock::new(); indices.len().div_ceil(REDUCE_CHUNK)];
    workers.run(partials.len(), &|chunk| {
        let begin = indices.start + chunk * REDUCE_CHUNK;
        let end = indices.end.min(begin + REDUCE_CHUNK);
        partials[chunk].get_or_init(|| pairwise(operator, begin..end, item));
    });
    let partial = |chunk: usize| *partials[chunk].get().expect("every task has run");
    pairwise(operator, 0..partials.len(), partial)
}

fn pairwise<O: Operator>(
    operator: O,
    indices: Range<usize>,
    item: impl Fn(usize) -> O::Value + Copy,
) -> O::Value {
    if indices.len() <= HOST_LEAF {
        return leaf(operator, indices, item, false);
    }
    let middle = indices.start + indices.len().next_power_of_two() / 2;
    operator.combine(
        pairwise(operator, indices.start..middle, item),
        pairwise(operator, middle..indices.end, item),
    )
}

/// Combines at most [`HOST_LEAF`] items. Short segments cost no call.
///
/// If items may be read twice, the last few take no branch, which a processor would mispredict.
#[inline(always)]
fn leaf<O: Operator>(
    operator: O,
    indices: Range<usize>,
    item: impl Fn(usize) -> O::Value,
    may_reread: bool,
) -> O::Value {
    const N: usize = HOST_ACCUMULATORS;
    let (combine, identity) = (|a, b| operator.combine(a, b), operator.identity());
    if !O::COMMUTATIVE || indices.len() < N {
        return indices.fold(identity, |total, index| combine(total, item(index)));
    }
    let (Range { start: mut next, end }, mut sums) = (indices, [identity; N]);
    while end - next >= N {
        sums = from_fn(|lane| combine(sums[lane], item(next + lane)));
        next += N;
    }
    if may_reread || next < end {
        let (mut window, skipped) = ([[identity; N]; 2], N - (end - next));
        let first = if may_reread { 0 } else { skipped };
        (first..N).for_each(|lane| window[0][lane] = item(end - N + lane));
        let last = &window.as_flattened()[skipped..][..N];
        sums = from_fn(|lane| combine(sums[lane], last[lane]));
    }
    for half in (0..N.ilog2()).rev().map(|level| 1 << level) {
        (0..half).for_each(|lane| sums[lane] = combine(sums[lane], sums[lane + half]));
    }
    sums[0]
}
