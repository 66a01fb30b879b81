//! Copies between layouts in one memory space.
//!
//! Where the two orders differ, a tile is read in the source's order into a *stage*, a core's cache
//! or a team's scratch memory, and written from there in the destination's.

mod cpu;
mod gpu;
mod tuning;

use std::cmp::Reverse;

pub(super) use cpu::copy_on_host;
use tuning::{LARGEST_STAGED_BYTES, LONG_RUN_BYTES, PADDING};

use super::{RawView, Strided, ViewRef};
use crate::space::{Backend, HostLauncher, Strategy};
use crate::{Plain, Result, device};

/// The copy of one view into another with the same extents.
pub(super) struct Relayout<'a, T, const R: usize, M> {
    pub to: RawView<'a, T, R, M, Strided>,
    pub from: ViewRef<'a, T, R, M, Strided>,
}

impl<E: Backend, T: Plain, const R: usize> Strategy<E> for Relayout<'_, T, R, E::Memory> {
    type Output = Result<()>;

    fn on_teams(self, exec: &E) -> Result<()> {
        gpu::copy(exec, self.to, self.from)
    }

    fn on_host(self, _: &E, host: &impl HostLauncher) -> Result<()> {
        cpu::copy(host, self.to, self.from)
    }
}

/// The extents and strides of a copy, with the axes in the destination's order: its fastest last.
#[derive(Clone, Copy)]
struct Axes<const R: usize> {
    extents: [usize; R],
    to: [usize; R],
    from: [usize; R],
}

/// A tile, and how it lies in the stage.
struct Stage<const R: usize> {
    tile: [usize; R],
    strides: [usize; R],
    /// The axes in the source's order.
    order: [usize; R],
}

/// The axes from the slowest to the fastest. Those of one index come first.
fn order_of<const R: usize>(extents: [usize; R], strides: [usize; R]) -> [usize; R] {
    let mut order = std::array::from_fn(|axis| axis);
    sort_axes(&mut order, &extents, &strides);
    order
}

fn sort_axes(order: &mut [usize], extents: &[usize], strides: &[usize]) {
    order.sort_by_key(|&axis| (extents[axis] > 1, Reverse(strides[axis])));
}

fn permuted<const R: usize>(numbers: [usize; R], order: [usize; R]) -> [usize; R] {
    order.map(|axis| numbers[axis])
}

/// The elements that a stage for tiles of `volume` holds, with its padding.
#[device]
fn capacity(volume: usize) -> usize {
    volume + volume / PADDING
}

impl<const R: usize> Axes<R> {
    fn new(extents: [usize; R], to: [usize; R], from: [usize; R]) -> Self {
        let order = order_of(extents, to);
        let [extents, to, from] = [extents, to, from].map(|numbers| permuted(numbers, order));
        Self { extents, to, from }
    }

    /// The largest tile of up to `volume` elements of this size whose runs are about as long on both
    /// sides, and that `suits` in each side's order; none if a stage would not help.
    fn stage(
        &self,
        element_bytes: usize,
        volume: usize,
        suits: impl Fn([usize; R]) -> bool,
    ) -> Option<Stage<R>> {
        let orders = [order_of(self.extents, self.from), std::array::from_fn(|axis| axis)];
        let differing = (0..R).rfind(|&axis| orders[0][axis] != axis)?;
        let run = self.extents[differing + 1..].iter().product::<usize>();
        if !(1..=LARGEST_STAGED_BYTES).contains(&element_bytes)
            || run * element_bytes >= LONG_RUN_BYTES
        {
            return None;
        }
        let mut stage = Stage::new([1; R], orders[0], volume)?;
        loop {
            // Each side's run of neighbours, and the axis that would lengthen it.
            let runs = orders.into_iter().filter_map(|order| {
                let open = order.iter().rposition(|&axis| stage.tile[axis] < self.extents[axis])?;
                Some((permuted(stage.tile, order)[open..].iter().product::<usize>(), order[open]))
            });
            // Memory gains more from long writes than from long reads.
            let grown =
                runs.min_by_key(|&(len, axis)| (len, Reverse(axis))).and_then(|(_, axis)| {
                    let mut tile = stage.tile;
                    tile[axis] = self.extents[axis].min(2 * tile[axis]);
                    let is_suited = orders.iter().all(|&order| suits(permuted(tile, order)));
                    Stage::new(tile, stage.order, volume).filter(|_| is_suited)
                });
            let Some(grown) = grown else { return Some(stage) };
            stage = grown;
        }
    }
}

impl<const R: usize> Stage<R> {
    /// None unless the tile has at most `volume` elements, and fits in the [`capacity`] for that.
    fn new(tile: [usize; R], order: [usize; R], volume: usize) -> Option<Self> {
        let (mut strides, mut len) = ([0; R], 1);
        for axis in order.into_iter().rev() {
            // An odd stride spreads the destination's neighbours over banks and cache sets.
            strides[axis] = len | usize::from(axis == R - 1);
            len = strides[axis] * tile[axis];
        }
        let fits = tile.iter().product::<usize>() <= volume && len <= capacity(volume);
        fits.then_some(Self { tile, strides, order })
    }
}
