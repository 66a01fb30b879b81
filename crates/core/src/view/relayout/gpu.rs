//! Copies between layouts in kernels.

use super::tuning::{LANE_BYTES, LARGEST_STAGED_BYTES, MOST_ITEMS, TEAM};
use super::{Axes, Stage, capacity, permuted};
use crate::space::nest::{Radix, Tiling};
use crate::space::{Backend, Policy};
use crate::{
    DeviceType, Lane, MdRange, MemorySpace, Plain, RawView, Result, RowMajor, Strided, Team,
    TeamShape, ViewRef, device, kernel, zeroed,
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
        let items = Transpose::<T, R, E::Memory>::ITEMS;
        let deal = |tile| Deal::new(tile, size, items);
        if let Some(stage) = axes.stage(size_of::<T>(), size * items, |tile| deal(tile).is_some()) {
            let kernel = Transpose::new(to, from, &stage, |tile| deal(tile).expect("it suits"));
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

/// How a tile is dealt out: the lanes cover a slab of it, which their items repeat along one axis.
struct Deal<const R: usize> {
    slab: [usize; R],
    axis: usize,
}

impl<const R: usize> Deal<R> {
    /// Along the slowest axis that allows it, so that neighbouring lanes stay neighbours in memory.
    fn new(tile: [usize; R], lanes: usize, items: usize) -> Option<Self> {
        (0..R).find_map(|axis| {
            let mut slab = tile;
            slab[axis] = tile[axis].div_ceil(items);
            (slab.iter().product::<usize>() <= lanes).then_some(Self { slab, axis })
        })
    }
}

/// A dealt tile, with its axes in the order of one side's memory.
#[derive(Clone, Copy, DeviceType)]
struct Walk<const R: usize> {
    slab: Radix<u32, R>,
    lanes: u32,
    axis: u32,
    /// In memory and in the stage.
    strides: [(usize, u32); R],
    /// From one item to the next: along the axis, in memory and in the stage.
    step: (u32, usize, u32),
}

#[device]
impl<const R: usize> Walk<R> {
    #[host]
    fn new(
        stage: &Stage<R>,
        strides: [usize; R],
        order: [usize; R],
        deal: impl Fn([usize; R]) -> Deal<R>,
    ) -> Self {
        let Deal { slab, axis } = deal(permuted(stage.tile, order));
        let strides = order.map(|axis| (strides[axis], stage.strides[axis] as u32));
        let (depth, (in_memory, in_stage)) = (slab[axis], strides[axis]);
        Self {
            slab: Radix::new(slab),
            lanes: slab.iter().product::<usize>() as u32,
            axis: axis as u32,
            strides,
            step: (depth as u32, depth.wrapping_mul(in_memory), depth as u32 * in_stage),
        }
    }

    /// Where a lane starts in a tile of these extents: how much of the axis is left, which is none
    /// outside the tile, and the offsets in memory and in the stage.
    fn start(&self, lane: Lane, extents: [u32; R]) -> (u32, usize, u32) {
        let index = self.slab.digits(lane.rank() as u32);
        let mut is_inside = (lane.rank() as u32) < self.lanes;
        let (mut left, mut offset, mut slot) = (0, 0, 0);
        #[unroll]
        for axis in 0..R {
            is_inside &= index[axis] < extents[axis];
            left = if self.axis == axis as u32 { extents[axis] - index[axis] } else { left };
            offset += index[axis] as usize * self.strides[axis].0;
            slot += index[axis] * self.strides[axis].1;
        }
        (if is_inside { left } else { 0 }, offset, slot)
    }

    /// Moves a lane's items, which are at most `most`. Both closures take an item's offsets in
    /// memory and in the stage.
    fn transfer<T: Plain>(
        &self,
        (left, offset, slot): (u32, usize, u32),
        most: usize,
        read: impl Fn(usize, usize) -> T,
        write: impl Fn(usize, usize, T),
    ) {
        let (along, in_memory, in_stage) = self.step;
        let offset = |item: usize| offset + item * in_memory;
        let slot = |item: usize| (slot + item as u32 * in_stage) as usize;
        if (most as u32 - 1) * along < left {
            // All are fetched before any is used, so the loads overlap.
            let items: [T; MOST_ITEMS] = std::array::from_fn(|item| {
                if item < most { read(offset(item), slot(item)) } else { zeroed() }
            });
            #[unroll]
            for item in 0..most {
                write(offset(item), slot(item), items[item]);
            }
        } else {
            let mut item = 0;
            while item as u32 * along < left {
                write(offset(item), slot(item), read(offset(item), slot(item)));
                item += 1;
            }
        }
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
        deal: impl Fn([usize; R]) -> Deal<R> + Copy,
    ) -> Self {
        Self {
            to,
            from,
            tiling: Tiling::new(to.extents, stage.tile),
            order: stage.order,
            reading: Walk::new(stage, from.strides, stage.order, deal),
            writing: Walk::new(stage, to.strides, std::array::from_fn(|axis| axis), deal),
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
                self.reading.transfer(
                    self.reading.start(lane, read),
                    Self::ITEMS,
                    |offset, _| *from.offset(offset).as_ref(),
                    |_, slot, item| stage.offset(slot).write(item),
                );
            });
            team.for_each_lane(|lane| {
                self.writing.transfer(
                    self.writing.start(lane, written),
                    Self::ITEMS,
                    |_, slot| *stage.offset(slot).as_ref(),
                    |offset, _, item| to.offset(offset).write(item),
                );
            });
        }
    }
}
