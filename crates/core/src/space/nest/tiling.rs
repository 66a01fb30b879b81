//! Boxes cut into tiles. The last axis is the fastest.

use super::radix::Radix;
use crate::{DeviceType, Integer, Number, device};

/// A box and its tiles, which are numbered in row-major order, in numbers of type `T`.
#[derive(Clone, Copy, DeviceType)]
pub(crate) struct Tiling<T, const R: usize> {
    extents: [T; R],
    tile: [T; R],
    tiles: Radix<T, R>,
    count: usize,
}

#[device]
impl<T: Integer, const R: usize> Tiling<T, R> {
    /// Each extent of `tile` is at least one. All extents and the number of tiles have the top bit
    /// of a `T` clear.
    #[host]
    pub(crate) fn new(extents: [usize; R], tile: [usize; R]) -> Self {
        let tiles = std::array::from_fn(|axis| extents[axis].div_ceil(tile[axis]));
        let [extents, tile] = [extents, tile].map(|numbers| numbers.map(Number::cast));
        Self { extents, tile, tiles: Radix::new(tiles), count: tiles.iter().product() }
    }

    /// How many tiles there are.
    pub(crate) fn count(&self) -> usize {
        self.count
    }

    /// The first index of a tile, and its extents.
    pub(crate) fn bounds(&self, number: usize) -> ([T; R], [T; R]) {
        let digits = self.tiles.digits(number.cast());
        let corner: [T; R] = std::array::from_fn(|axis| digits[axis] * self.tile[axis]);
        let extents = std::array::from_fn(|axis| {
            let left = self.extents[axis] - corner[axis];
            if left < self.tile[axis] { left } else { self.tile[axis] }
        });
        (corner, extents)
    }
}

/// A tile of at most `volume` indices, or else one, that takes what `limits` allow of each axis
/// from the fastest on. If those are the box's extents, it is a run of neighbouring positions.
pub(crate) fn fill_tile<const R: usize>(mut limits: [usize; R], mut volume: usize) -> [usize; R] {
    for limit in limits.iter_mut().rev() {
        *limit = volume.min(*limit).max(1);
        volume /= *limit;
    }
    limits
}

/// Calls `f` with the first index of each row, along the last axis, of a box of these extents.
#[device]
pub(crate) fn for_each_row<const R: usize>(extents: [usize; R], mut f: impl FnMut([usize; R])) {
    let (mut index, down) = ([0; R], R.saturating_sub(2));
    for _ in 0..(0..down).fold(1, |planes, axis| planes * extents[axis]) {
        // A plain loop lets the compiler check and multiply once for all the rows of a plane.
        for row in 0..if R > 1 { extents[down] } else { 1 } {
            index[down] = row;
            f(index);
        }
        #[unroll]
        for axis in (0..down).rev() {
            index[axis] += 1;
            if index[axis] < extents[axis] {
                break;
            }
            index[axis] = 0;
        }
    }
}
