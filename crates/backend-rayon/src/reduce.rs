//! Reductions, as a balanced tree whose shape depends only on the number and size of the items.
//!
//! Threads share out the tree's groups and vectors work across its levels, so neither changes the
//! result.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::slice;

use granum::{Fault, Kernel, Operator};

use crate::loops;
use crate::schedule::Schedule;
use crate::stage::{Evaluate, SharedSlots, Stage};
use crate::tuning::{
    REDUCE_BLOCK_BYTES, REDUCE_FEW_GROUPS, REDUCE_FIELDS_BYTES, REDUCE_GROUP_MIN, REDUCE_GROUPS,
    REDUCE_ROWS, REDUCE_RUN, REDUCE_SHORT, REDUCE_TABLES_MIN, REDUCE_TAIL, REDUCE_TOTALS_BYTES,
};
use crate::vectorise::vectorised;

type Block<T> = Stage<T, REDUCE_BLOCK_BYTES>;
type Totals<T> = Stage<T, REDUCE_TOTALS_BYTES>;

/// Whether values fit in a vector's lanes, and may be combined across them in any order.
const fn is_vectorisable<O: Operator>() -> bool {
    O::COMMUTATIVE && size_of::<O::Value>() <= size_of::<u64>()
}

/// Whether values are too large for that, but vectors of each of their fields fit in registers.
const fn has_vectorisable_fields<O: Operator>() -> bool {
    O::COMMUTATIVE && size_of::<O::Value>() <= REDUCE_FIELDS_BYTES
}

/// Combines the schedule's items.
#[inline]
pub(crate) fn reduce<O: Operator>(
    schedule: &Schedule<'_>,
    operator: O,
    item: impl Kernel<(usize,), Output = O::Value>,
) -> Result<O::Value, Fault> {
    let len = schedule.items;
    if const { is_vectorisable::<O>() } {
        reduce_leaves(schedule, operator, len, &loops::evaluate(item))
    } else if const { has_vectorisable_fields::<O>() } && len >= REDUCE_TABLES_MIN {
        reduce_tables(schedule, operator, item)
    } else {
        // Without vectors, it is cheaper to combine short runs as they come than to stage them.
        let run = (len / REDUCE_FEW_GROUPS).clamp(1, REDUCE_RUN);
        let runs = loops::evaluate_runs(operator, item, len, run);
        reduce_leaves(schedule, operator, len.div_ceil(run), &runs)
    }
}

/// Makes a leaf of each table of [`REDUCE_ROWS`] rows of items.
fn reduce_tables<O: Operator>(
    schedule: &Schedule<'_>,
    operator: O,
    item: impl Kernel<(usize,), Output = O::Value>,
) -> Result<O::Value, Fault> {
    let (len, columns) = (schedule.items, schedule.items / REDUCE_ROWS);
    let width = (columns / REDUCE_FEW_GROUPS).min(Block::<O::Value>::LEN);
    let (tables, singles) = (columns.div_ceil(width), loops::evaluate_runs(operator, item, len, 1));
    // The items that fill no column are the last leaves.
    reduce_leaves(schedule, operator, tables + len % REDUCE_ROWS, &|first, slots| {
        for (leaf, slot) in (first..).zip(slots) {
            if leaf < tables {
                let own = width.min(columns - leaf * width);
                slot.write(table_total(operator, item, leaf * width * REDUCE_ROWS, own));
            } else {
                singles(columns * REDUCE_ROWS + leaf - tables, slice::from_mut(slot));
            }
        }
    })
}

/// Combines the table that starts at `first`. The loop over its columns vectorises with each field
/// in a vector of its own, and only their totals are taken apart for storing.
#[inline(never)]
fn table_total<O: Operator>(
    operator: O,
    item: impl Kernel<(usize,), Output = O::Value>,
    first: usize,
    width: usize,
) -> O::Value {
    vectorised(
        #[inline(always)]
        move || {
            let ((operator, item), mut block) =
                (loops::own((operator, item)), MaybeUninit::uninit());
            let totals = &mut Block::slots(&mut block)[..width];
            for (column, slot) in totals.iter_mut().enumerate() {
                let mut total = operator.identity();
                for row in 0..REDUCE_ROWS {
                    total = operator.combine(total, item.run((first + row * width + column,)));
                }
                slot.write(total);
            }
            // SAFETY: the loop has initialised them.
            fold(operator, unsafe { totals.assume_init_mut() })
        },
    )
}

/// Combines the `len` items that are the tree's leaves.
fn reduce_leaves<T: Copy + Send, O: Operator<Value = T>>(
    schedule: &Schedule<'_>,
    operator: O,
    len: usize,
    evaluate: Evaluate<'_, T>,
) -> Result<T, Fault> {
    if len == 0 {
        return schedule.serial(|| operator.identity());
    }
    // Each item of a short reduction is a group, since it may be a lot of work.
    let group_len = match len {
        ..=REDUCE_SHORT => 1,
        _ => {
            let few = len.div_ceil(REDUCE_FEW_GROUPS).next_power_of_two().min(REDUCE_SHORT);
            few.max(len.div_ceil(REDUCE_GROUPS)).next_multiple_of(REDUCE_GROUP_MIN)
        }
    };
    let groups = len.div_ceil(group_len);
    let (mut stack, mut heap) = (MaybeUninit::uninit(), None);
    let totals = match Totals::slots(&mut stack).get_mut(..groups) {
        Some(totals) => totals,
        None => heap.insert(Box::new_uninit_slice(groups)),
    };

    let shared = SharedSlots::new(totals);
    schedule.run(groups, &|part| {
        // SAFETY: parts do not overlap.
        let totals = unsafe { shared.slice(part.clone()) };
        if group_len == 1 {
            return evaluate(part.start, totals);
        }
        let mut block = MaybeUninit::uninit();
        let mut tree = Tree { schedule, operator, evaluate, block: Block::slots(&mut block) };
        for (group, total) in part.zip(totals) {
            let start = group * group_len;
            let Some(value) = tree.total(start..start + group_len.min(len - start)) else { return };
            total.write(value);
        }
    })?;
    // SAFETY: nothing stopped the launch, so every group has its total.
    schedule.serial(|| fold(operator, unsafe { totals.assume_init_mut() }))
}

/// One thread's means to total a group.
struct Tree<'a, T, O> {
    schedule: &'a Schedule<'a>,
    operator: O,
    evaluate: Evaluate<'a, T>,
    block: &'a mut [MaybeUninit<T>],
}

impl<T: Copy, O: Operator<Value = T>> Tree<'_, T, O> {
    /// `None` if the launch has stopped.
    fn total(&mut self, items: Range<usize>) -> Option<T> {
        if let Some(block) = self.block.get_mut(..items.len()) {
            if self.schedule.is_stopped() {
                return None;
            }
            (self.evaluate)(items.start, block);
            // SAFETY: `evaluate` has initialised them.
            return Some(fold(self.operator, unsafe { block.assume_init_mut() }));
        }
        let middle = items.start + (1 << (items.len() - 1).ilog2());
        let (left, right) = (self.total(items.start..middle)?, self.total(middle..items.end)?);
        Some(self.operator.combine(left, right))
    }
}

/// Combines `items` pairwise, overwriting them.
#[inline(never)]
fn fold<T: Copy, O: Operator<Value = T>>(operator: O, items: &mut [T]) -> T {
    if const { !has_vectorisable_fields::<O>() } {
        return fold_neighbours(operator, items);
    }
    vectorised(
        #[inline(always)]
        move || {
            let items = halve(operator, items, REDUCE_TAIL);
            match <[T; REDUCE_TAIL]>::try_from(&*items) {
                // The same tree, but at a constant length it stays in registers.
                Ok(mut tail) => halve(operator, &mut tail, 1)[0],
                Err(_) => halve(operator, items, 1)[0],
            }
        },
    )
}

/// Folds the back half onto the front half until at most `limit` items are left.
#[inline(always)]
fn halve<T: Copy>(
    operator: impl Operator<Value = T>,
    mut items: &mut [T],
    limit: usize,
) -> &mut [T] {
    while items.len() > limit {
        let (front, back) = items.split_at_mut(items.len().div_ceil(2));
        for (left, &right) in front.iter_mut().zip(&*back) {
            *left = operator.combine(*left, right);
        }
        items = front;
    }
    items
}

#[inline(always)]
fn fold_neighbours<T: Copy>(operator: impl Operator<Value = T>, mut items: &mut [T]) -> T {
    while items.len() > 1 {
        let len = items.len();
        for pair in 0..len / 2 {
            items[pair] = operator.combine(items[2 * pair], items[2 * pair + 1]);
        }
        if len % 2 == 1 {
            items[len / 2] = items[len - 1];
        }
        items = &mut items[..len.div_ceil(2)];
    }
    items[0]
}
