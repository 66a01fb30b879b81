//! How a lane, a warp or a team reduces one range of items.

use std::ops::Range;

use granum::team::{Group, Level};
use granum::{Operator, device};

use crate::segmented::tuning::{BATCHED_BYTES_MAX, LANE_REDUCE_BATCH, REDUCE_BATCH};

/// Reduces `item` over a lane's few `indices`, in order. It loads several before it combines any.
#[device]
pub(super) fn reduce_tiny<O: Operator>(
    indices: Range<usize>,
    operator: O,
    item: impl Fn(usize) -> O::Value,
) -> O::Value {
    let mut total = operator.identity();
    if const { size_of::<O::Value>() > BATCHED_BYTES_MAX } {
        return indices.fold(total, |total, index| operator.combine(total, item(index)));
    }
    let (mut first, mut left) = (indices.start, indices.len() as i32);
    while left > 0 {
        let batch: [O::Value; LANE_REDUCE_BATCH] = std::array::from_fn(|step| {
            if (step as i32) < left { item(first + step) } else { operator.identity() }
        });
        #[unroll]
        for step in 0..LANE_REDUCE_BATCH {
            total = operator.combine(total, batch[step]);
        }
        (first, left) = (first + LANE_REDUCE_BATCH, left - LANE_REDUCE_BATCH as i32);
    }
    total
}

/// Reduces `item` over at most a chunk's `indices`. Where their order is free, a lane loads several
/// before it combines any.
#[device]
pub(super) fn reduce_range<O: Operator>(
    group: Group<impl Level>,
    indices: Range<usize>,
    operator: O,
    item: impl Fn(usize) -> O::Value,
) -> O::Value {
    if const { !O::COMMUTATIVE || size_of::<O::Value>() > BATCHED_BYTES_MAX } {
        return group.reduce(indices, operator, |index| item(index));
    }
    let size = group.size();
    let totals = group.map(|lane| {
        let (mut first, mut total) = (indices.start + lane.rank(), operator.identity());
        let mut left = indices.len() as i32 - lane.rank() as i32;
        while left > 0 {
            let batch: [O::Value; REDUCE_BATCH] =
                std::array::from_fn(|step| match ((step * size) as i32) < left {
                    true => item(first + step * size),
                    false => operator.identity(),
                });
            let mut sum = batch[0];
            #[unroll]
            for step in 1..REDUCE_BATCH {
                sum = operator.combine(sum, batch[step]);
            }
            total = operator.combine(total, sum);
            first += REDUCE_BATCH * size;
            left -= (REDUCE_BATCH * size) as i32;
        }
        total
    });
    group.reduce_lanes(&totals, |a, b| operator.combine(a, b))
}
