//! Segmented reduction on a CPU: runs of segments are tasks, and so are a huge segment's chunks.

use std::ops::Range;
use std::sync::OnceLock;

use granum::reducer::Partial;
use granum::space::HostLauncher;
use granum::{ExecutionSpace, Integer, MemorySpace, Operator, Reducer, Result, Workers, kernel};

use super::{Call, LABEL, Reduction};
use crate::access::{Sink, Source};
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
    launcher.launch_job(LABEL, (audit, reduction), |(audit, reduction), workers| {
        // SAFETY: the audit has passed.
        unsafe { reduce_each(workers, audit, reduction) }
    })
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
    let huge = audit.for_each_on_host(workers, HOST_SERIAL_MAX, &|_, segment, items| {
        let total = match items.len() < 2 * HOST_ACCUMULATORS {
            true => chained(operator, operator.identity(), items, item),
            false => pairwise(operator, items, item),
        };
        // SAFETY: each segment comes once.
        unsafe { reduction.finish(segment, total) }
    });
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
    let combine = |a, b| operator.combine(a, b);
    let Range { start: mut next, end } = indices;
    if end - next > HOST_LEAF {
        let middle = next + (end - next).next_power_of_two() / 2;
        return combine(
            pairwise(operator, next..middle, item),
            pairwise(operator, middle..end, item),
        );
    }
    let mut total = operator.identity();
    if O::COMMUTATIVE && end - next >= 2 * HOST_ACCUMULATORS {
        let mut sums = [total; HOST_ACCUMULATORS];
        while end - next >= HOST_ACCUMULATORS {
            sums = std::array::from_fn(|lane| combine(sums[lane], item(next + lane)));
            next += HOST_ACCUMULATORS;
        }
        total = sums.into_iter().fold(total, combine);
    }
    chained(operator, total, next..end, item)
}

/// Combines `total` with each item in turn. Tiny segments cost no call.
#[inline(always)]
fn chained<O: Operator>(
    operator: O,
    total: O::Value,
    indices: Range<usize>,
    item: impl Fn(usize) -> O::Value,
) -> O::Value {
    indices.fold(total, |total, index| operator.combine(total, item(index)))
}
