//! The loops around kernels: all the native code that is compiled for each one.
//!
//! Each loop gets its own copy of the kernel. Through a reference, every store might change the
//! kernel's views, which keeps the loop from being vectorised.

use std::mem::MaybeUninit;
use std::ops::Range;

use granum::{DeviceType, Fault, Kernel, Operator, Prefix, Team, TeamShape};

use crate::schedule::Schedule;
use crate::tuning::{ALIGNED_ITEMS, ALIGNED_MIN_ITEMS, STOP_CHECK_ITEMS};
use crate::vectorise::vectorised;

/// A launch's copy of its kernel, in which the compiler sees that no access needs admitting.
#[inline(always)]
pub(crate) fn own<K: DeviceType>(mut kernel: K) -> K {
    // SAFETY: all that this crate runs has its allocations held, and returns no view.
    unsafe { kernel.detach() };
    kernel
}

/// Calls `kernel` for each of the schedule's items.
#[inline]
pub(crate) fn range(
    schedule: &Schedule<'_>,
    kernel: impl Kernel<(usize,), Output = ()>,
) -> Result<(), Fault> {
    in_strips(schedule, &move |indices| {
        vectorised(
            #[inline(always)]
            move || {
                let kernel = own(kernel);
                for index in indices {
                    kernel.run((index,));
                }
            },
        );
    })
}

fn in_strips(schedule: &Schedule<'_>, strip: &(dyn Fn(Range<usize>) + Sync)) -> Result<(), Fault> {
    let len = schedule.items;
    let grain = if len < ALIGNED_MIN_ITEMS || schedule.chunk.is_some() { 1 } else { ALIGNED_ITEMS };
    schedule.run(len.div_ceil(grain), &|part| {
        let (mut start, end) = (part.start * grain, part.end.saturating_mul(grain).min(len));
        while start < end && !schedule.is_stopped() {
            let next = start + STOP_CHECK_ITEMS.min(end - start);
            strip(start..next);
            start = next;
        }
    })
}

/// Calls `kernel` with a team of `shape` for each of the schedule's items.
#[inline]
pub(crate) fn teams(
    schedule: &Schedule<'_>,
    shape: TeamShape,
    kernel: impl Kernel<(Team,), Output = ()>,
) -> Result<(), Fault> {
    let count = schedule.items;
    schedule.run(count, &move |ranks| {
        vectorised(
            #[inline(always)]
            move || {
                let kernel = own(kernel);
                for rank in ranks.take_while(|_| !schedule.is_stopped()) {
                    // SAFETY: the launch has admitted the kernel for this shape.
                    kernel.run((unsafe { Team::native(rank, count, shape) },));
                }
            },
        );
    })
}

/// `item` as an [`Evaluate`](crate::stage::Evaluate).
#[inline]
pub(crate) fn evaluate<T, K: Kernel<(usize,), Output = T>>(
    item: K,
) -> impl Fn(usize, &mut [MaybeUninit<T>]) + Sync {
    move |first, slots| {
        vectorised(
            #[inline(always)]
            move || {
                let item = own(item);
                for (offset, slot) in slots.iter_mut().enumerate() {
                    slot.write(item.run((first + offset,)));
                }
            },
        );
    }
}

/// An [`Evaluate`](crate::stage::Evaluate) whose items are the totals of `len` items in runs of
/// `run`.
#[inline]
pub(crate) fn evaluate_runs<O: Operator, K: Kernel<(usize,), Output = O::Value>>(
    operator: O,
    item: K,
    len: usize,
    run: usize,
) -> impl Fn(usize, &mut [MaybeUninit<O::Value>]) + Sync {
    move |first, slots| {
        vectorised(
            #[inline(always)]
            move || {
                let (operator, item) = own((operator, item));
                for (offset, slot) in slots.iter_mut().enumerate() {
                    let (start, mut total) = ((first + offset) * run, operator.identity());
                    for index in start..start + run.min(len - start) {
                        total = operator.combine(total, item.run((index,)));
                    }
                    slot.write(total);
                }
            },
        );
    }
}

/// `sink` as an [`Emit`](crate::scan::Emit).
#[inline]
pub(crate) fn emit<T: Copy, K: Kernel<(usize, Prefix<T>), Output = ()>>(
    sink: K,
) -> impl Fn(usize, &[T], &[T]) + Sync {
    move |first, exclusive, inclusive| {
        vectorised(
            #[inline(always)]
            move || {
                let sink = own(sink);
                for (offset, (&exclusive, &inclusive)) in
                    exclusive.iter().zip(inclusive).enumerate()
                {
                    sink.run((first + offset, Prefix { exclusive, inclusive }));
                }
            },
        );
    }
}
