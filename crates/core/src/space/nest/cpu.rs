//! A box on a CPU: each index of a flat launch is a tile.

use std::mem::MaybeUninit;

use super::tiling::{Tiling, fill_tile, for_each_row};
use super::tuning::cpu::{CHAINED, DEPTH, FEWEST_TILES, RUN, STAGED, STAGED_VALUE_BYTES};
use crate::space::policy::Destination;
use crate::space::{Backend, Reduction};
use crate::view::Order;
use crate::{Kernel, Operator, Result, device, kernel};

/// The last number of each index that `cell` gets has `bias` added to it, wrapping. If the cell did
/// that, LLVM would keep a whole vector of indices up to date in each row's loop.
#[inline]
pub(super) fn launch<const R: usize>(
    exec: &impl Backend,
    label: &'static str,
    (extents, bias): ([usize; R], usize),
    tile: Option<[usize; R]>,
    cell: impl Kernel<([usize; R], usize), Output = ()>,
) -> Result<()> {
    let tiling = Tiling::new(extents, tile.unwrap_or_else(|| stack(extents)));
    let tile = kernel!(|number: usize| {
        visit(&tiling, (extents, bias), number, |index, position| cell.call(index, position));
    });
    exec.launch_range(label, tiling.count(), tile)
}

#[inline]
pub(super) fn reduce<const R: usize, O: Operator, D: Destination<O>>(
    exec: &impl Backend,
    label: &'static str,
    extents: [usize; R],
    operator: O,
    cell: impl Kernel<([usize; R], usize), Output = O::Value>,
    destination: D,
) -> Result<D::Output> {
    let tiling =
        Tiling::new(extents, run(extents, if is_staged::<O>() { STAGED } else { CHAINED }));
    let item = kernel!(|number: usize| total(&tiling, extents, number, operator, cell));
    let reduction = Reduction { label, len: tiling.count(), operator, item, workspace: None };
    destination.receive(exec, reduction)
}

/// A tile of at most `longest` neighbouring positions. The number of threads has no bearing on it,
/// and so none on how a reduction rounds.
fn run<const R: usize>(extents: [usize; R], longest: usize) -> [usize; R] {
    fill_tile(extents, longest.min(extents.iter().product::<usize>() / FEWEST_TILES))
}

/// The default tile: a few runs, stacked along the next slower axis.
fn stack<const R: usize>(extents: [usize; R]) -> [usize; R] {
    let mut tile = run(extents, RUN);
    if let Some(cut @ 1..) = (0..R).rfind(|&axis| tile[axis] < extents[axis]) {
        let runs = extents.iter().product::<usize>() / tile.iter().product::<usize>();
        tile[cut - 1] = (runs / FEWEST_TILES).min(extents[cut - 1]).clamp(1, DEPTH);
    }
    tile
}

const fn is_staged<O: Operator>() -> bool {
    O::COMMUTATIVE && size_of::<O::Value>() <= STAGED_VALUE_BYTES
}

/// Calls `f` with each index of a tile, plus `bias` on the last axis, and its position, in order.
#[device]
fn visit<const R: usize>(
    tiling: &Tiling<usize, R>,
    (extents, bias): ([usize; R], usize),
    number: usize,
    mut f: impl FnMut([usize; R], usize),
) {
    let (corner, tile) = tiling.bounds(number);
    for_each_row(tile, |row| {
        let first: [usize; R] = std::array::from_fn(|axis| corner[axis] + row[axis]);
        let position = Order::Rows.position(first, extents);
        // LLVM keeps the last turn of a loop with checks scalar, and with it up to a whole vector of
        // indices. Ending the row at the top of a longer loop makes that turn an empty one.
        let (mut index, start) = (first, bias + first[R - 1]);
        index[R - 1] = start;
        while index[R - 1] != start + extents[R - 1] + 1 {
            if index[R - 1] == start + tile[R - 1] {
                break;
            }
            f(index, position + (index[R - 1] - start));
            index[R - 1] += 1;
        }
    });
}

/// The combination of a tile's items.
#[device]
fn total<const R: usize, O: Operator>(
    tiling: &Tiling<usize, R>,
    extents: [usize; R],
    number: usize,
    operator: O,
    cell: impl Kernel<([usize; R], usize), Output = O::Value>,
) -> O::Value {
    __target!(
        if const { is_staged::<O>() } {
            return staged_total(tiling, extents, number, operator, cell);
        },
        ()
    );
    let mut total = operator.identity();
    visit(tiling, (extents, 0), number, |index, position| {
        total = operator.combine(total, cell.call(index, position));
    });
    total
}

/// [`total`] for a run of at most [`STAGED`] positions, in loops that vectorise.
#[inline(always)]
fn staged_total<const R: usize, O: Operator>(
    tiling: &Tiling<usize, R>,
    extents: [usize; R],
    number: usize,
    operator: O,
    cell: impl Kernel<([usize; R], usize), Output = O::Value>,
) -> O::Value {
    let mut stage = [MaybeUninit::uninit(); STAGED];
    let (corner, tile) = tiling.bounds(number);
    let (first, slots) = (Order::Rows.position(corner, extents), stage.as_mut_ptr());
    visit(
        tiling,
        (extents, 0),
        number,
        #[inline(always)]
        move |index, position| {
            // SAFETY: the tile's positions follow each other from `first`, and fit in the stage.
            unsafe { (*slots.add(position - first)).write(cell.run((index, position))) };
        },
    );
    // SAFETY: each position of the tile has been written.
    let mut items = unsafe { stage[..tile.iter().product()].assume_init_mut() };
    while items.len() > 1 {
        let (front, back) = items.split_at_mut(items.len().div_ceil(2));
        for (left, &right) in front.iter_mut().zip(&*back) {
            *left = operator.combine(*left, right);
        }
        items = front;
    }
    items[0]
}
