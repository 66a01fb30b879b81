//! Copies between layouts in kernels.

use super::tuning::{LANE_BYTES, LARGEST_STAGED_BYTES, MOST_ITEMS, TEAM};
use super::{Axes, Stage, capacity, permuted};
use crate::space::nest::{Radix, Tiling};
use crate::space::{Backend, Policy};
use crate::{
    DeviceType, MdRange, MemorySpace, Plain, RawView, Result, RowMajor, Strided, Team, TeamShape,
    ViewRef, device, kernel, zeroed,
};

const LABEL: &str = "deep_copy";

pub(super) fn copy<E: Backend, T: Plain, const R: usize>(
    exec: &E,
    mut to: RawView<'_, T, R, E::Memory, Strided>,
    mut from: ViewRef<'_, T, R, E::Memory, Strided>,
) -> Result<()> {
    let axes = Axes::new(to.extents, to.strides, from.strides);
    (to.extents, to.strides) = (axes.extents, axes.to);
    (from.extents, from.strides) = (axes.extents, axes.from);
    if const { R > 1 && size_of::<T>() <= LARGEST_STAGED_BYTES } {
        let size = TEAM.min(exec.properties().max_team_size);
        let volume = size * Transpose::<T, R, E::Memory>::ITEMS;
        if let Some(stage) = axes.stage(size_of::<T>(), volume) {
            let kernel = Transpose::new(to, from, &stage);
            let shape = TeamShape::new(size as u32);
            return exec.launch_teams(LABEL, kernel.tiling.count(), shape, kernel);
        }
    }
    // SAFETY: each index comes once, and is in range for both views.
    let copy = kernel!(|index: [usize; R]| unsafe {
        to.write_unchecked(index, from.read_unchecked(index));
    });
    if const { R > 1 } {
        MdRange::new(axes.extents.map(|extent| 0..extent)).order(RowMajor).launch(exec, LABEL, copy)
    } else {
        exec.launch_range(LABEL, to.len(), kernel!(|i: usize| copy.call([i; R])))
    }
}

/// A team for each tile.
#[derive(Clone, Copy, DeviceType)]
struct Transpose<'a, T, const R: usize, M> {
    to: RawView<'a, T, R, M, Strided>,
    from: ViewRef<'a, T, R, M, Strided>,
    tiling: Tiling<usize, R>,
    /// The axes in the source's order.
    order: [usize; R],
    reading: Walk<R>,
    writing: Walk<R>,
}

/// A tile with its axes in the order of one side's memory.
#[derive(Clone, Copy, DeviceType)]
struct Walk<const R: usize> {
    tile: Radix<u32, R>,
    strides: [usize; R],
    stage_strides: [u32; R],
}

#[device]
impl<const R: usize> Walk<R> {
    #[host]
    fn new(stage: &Stage<R>, strides: [usize; R], order: [usize; R]) -> Self {
        Self {
            tile: Radix::new(permuted(stage.tile, order)),
            strides: permuted(strides, order),
            stage_strides: permuted(stage.strides, order).map(|stride| stride as u32),
        }
    }

    /// Whether the element at `position` of a whole tile is in one of these extents, and its offsets
    /// in memory and in the stage.
    fn locate(&self, position: usize, extents: [u32; R]) -> (bool, usize, usize) {
        let index = self.tile.digits(position as u32);
        let (mut is_inside, mut offset, mut slot) = (true, 0, 0);
        #[unroll]
        for axis in 0..R {
            is_inside &= index[axis] < extents[axis];
            offset += index[axis] as usize * self.strides[axis];
            slot += index[axis] * self.stage_strides[axis];
        }
        (is_inside, offset, slot as usize)
    }
}

#[device]
impl<'a, T: Plain, const R: usize, M: MemorySpace> Transpose<'a, T, R, M> {
    /// A lane's elements.
    const ITEMS: usize = if size_of::<T>() * MOST_ITEMS <= LANE_BYTES {
        MOST_ITEMS
    } else {
        LANE_BYTES / size_of::<T>()
    };

    #[host]
    fn new(
        to: RawView<'a, T, R, M, Strided>,
        from: ViewRef<'a, T, R, M, Strided>,
        stage: &Stage<R>,
    ) -> Self {
        Self {
            to,
            from,
            tiling: Tiling::new(to.extents, stage.tile),
            order: stage.order,
            reading: Walk::new(stage, from.strides, stage.order),
            writing: Walk::new(stage, to.strides, std::array::from_fn(|axis| axis)),
        }
    }

    fn call(&self, team: Team) {
        let (corner, extents) = self.tiling.bounds(team.rank());
        let written: [u32; R] = std::array::from_fn(|axis| extents[axis] as u32);
        // Choosing, where indexing would do, keeps the extents in registers.
        let read: [u32; R] = std::array::from_fn(|step| {
            let mut extent = 0;
            #[unroll]
            for axis in 0..R {
                extent = if self.order[step] == axis { written[axis] } else { extent };
            }
            extent
        });
        let from = self.from.element(self.from.offset_of(corner));
        let to = self.to.element(self.to.offset_of(corner));
        // SAFETY: each phase visits each index of the tile once, which is in range of both views and
        // has a slot of its own in the stage. The first fills the slots that the second reads.
        unsafe {
            let scratch = team.uninitialized_scratch::<T>(capacity(team.size() * Self::ITEMS));
            let stage = scratch.pointer();
            team.for_each_lane(|lane| {
                let locate =
                    |item: usize| self.reading.locate(lane.rank() + item * team.size(), read);
                // All are fetched before any is used, so the loads overlap.
                let items: [(bool, usize, T); MOST_ITEMS] = std::array::from_fn(|item| {
                    let (is_inside, offset, slot) =
                        if item < Self::ITEMS { locate(item) } else { (false, 0, 0) };
                    (
                        is_inside,
                        slot,
                        if is_inside { *from.offset(offset).as_ref() } else { zeroed() },
                    )
                });
                #[unroll]
                for (is_inside, slot, item) in items {
                    if is_inside {
                        stage.offset(slot).write(item);
                    }
                }
            });
            team.for_each_lane(|lane| {
                #[unroll]
                for item in 0..Self::ITEMS {
                    let (is_inside, offset, slot) =
                        self.writing.locate(lane.rank() + item * team.size(), written);
                    if is_inside {
                        to.offset(offset).write(*stage.offset(slot).as_ref());
                    }
                }
            });
        }
    }
}
