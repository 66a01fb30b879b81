//! A group's reductions and scans on a CPU: loops whose order depends only on their length.

use std::mem::MaybeUninit;

use crate::Operator;

/// Items are totalled in blocks of this many, which keeps rounding errors of long sums small.
const BLOCK: usize = 256;
/// The independent totals within a block, which fill a few vector registers.
const TOTALS: usize = 16;
/// Fewer items do not repay storing them before they are combined.
const STAGED_ITEMS: usize = 48;
/// The items that a short reduction takes in one turn.
const RUN: usize = 4;
/// Fewer items do not repay a second loop, whose end the processor mispredicts too.
const RUN_ITEMS: usize = 16;
/// Larger values do not fit in vector registers.
const STAGED_BYTES: usize = 32;

/// Combines `item` of each position in `0..len`, in a form that can vectorise if that may be done
/// in any order.
#[inline(always)]
pub(super) fn reduce<O: Operator>(
    operator: O,
    len: usize,
    item: impl Fn(usize) -> O::Value,
) -> O::Value {
    if const { !O::COMMUTATIVE || size_of::<O::Value>() > STAGED_BYTES } {
        return reduce_in_order(operator, len, item);
    }
    if len < STAGED_ITEMS {
        return reduce_short(operator, len, item);
    }
    // A loop that only stores items vectorises even with bounds checks in it.
    let (mut total, mut stage) = (operator.identity(), [MaybeUninit::uninit(); BLOCK]);
    for first in (0..len).step_by(BLOCK) {
        let slots = &mut stage[..BLOCK.min(len - first)];
        for (offset, slot) in slots.iter_mut().enumerate() {
            slot.write(item(first + offset));
        }
        // SAFETY: the loop has written every slot.
        total = operator.combine(total, fold(operator, unsafe { slots.assume_init_ref() }));
    }
    total
}

/// Totals runs of items apart, so that each need not wait for the one before it.
#[inline(always)]
fn reduce_short<O: Operator>(
    operator: O,
    len: usize,
    item: impl Fn(usize) -> O::Value,
) -> O::Value {
    let (mut total, runs) = (operator.identity(), if len < RUN_ITEMS { 0 } else { len / RUN });
    for run in 0..runs {
        let mut within = item(run * RUN);
        for offset in 1..RUN {
            within = operator.combine(within, item(run * RUN + offset));
        }
        total = operator.combine(total, within);
    }
    for position in runs * RUN..len {
        total = operator.combine(total, item(position));
    }
    total
}

#[inline(always)]
fn fold<O: Operator>(operator: O, items: &[O::Value]) -> O::Value {
    let (runs, rest) = items.as_chunks::<TOTALS>();
    let mut totals = [operator.identity(); TOTALS];
    for run in runs {
        for (total, &item) in totals.iter_mut().zip(run) {
            *total = operator.combine(*total, item);
        }
    }
    let mut width = TOTALS;
    while width > 1 {
        width /= 2;
        for low in 0..width {
            totals[low] = operator.combine(totals[low], totals[low + width]);
        }
    }
    rest.iter().fold(totals[0], |total, &item| operator.combine(total, item))
}

/// Combines `item` of each position in `0..len`, one after another.
#[inline(always)]
pub(super) fn reduce_in_order<O: Operator>(
    operator: O,
    len: usize,
    item: impl Fn(usize) -> O::Value,
) -> O::Value {
    scan(operator, len, item, |_, _, _| ())
}

/// Gives `write` each position with the combination of the items before it and up to it. Returns
/// the total.
#[inline(always)]
pub(super) fn scan<O: Operator>(
    operator: O,
    len: usize,
    item: impl Fn(usize) -> O::Value,
    write: impl Fn(usize, O::Value, O::Value),
) -> O::Value {
    let mut total = operator.identity();
    for first in (0..len).step_by(BLOCK) {
        let (before, mut within) = (total, operator.identity());
        for position in first..first + BLOCK.min(len - first) {
            within = operator.combine(within, item(position));
            let inclusive = operator.combine(before, within);
            write(position, total, inclusive);
            total = inclusive;
        }
    }
    total
}
