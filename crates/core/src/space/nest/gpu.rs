//! A box on a GPU.
//!
//! A team takes a tile, and each lane a *pencil* of it: a few neighbours along a slow axis.
//! Its code is unrolled, so that their loads overlap and what they share is done once. A loop over
//! several pencils would cost more in registers than it saves.

use super::radix::Radix;
use super::tiling::{Tiling, fill_tile};
use super::tuning::gpu::{
    LARGEST_VALUE_BYTES, NARROW, PENCIL, ROUNDS, SHORT_LAUNCH, TEAM, TEAMS_PER_UNIT, WIDTH,
};
use crate::space::policy::Destination;
use crate::space::{Backend, Reduction};
use crate::view::Order;
use crate::{
    DeviceType, Kernel, Operator, Properties, Result, Team, TeamShape, View, device, kernel, lower,
};

#[inline]
pub(super) fn launch<const R: usize>(
    exec: &impl Backend,
    label: &'static str,
    extents: [usize; R],
    tile: Option<[usize; R]>,
    cell: impl Kernel<([usize; R], usize), Output = ()>,
) -> Result<()> {
    let Some((pencils, shape)) = Pencils::new(exec.properties(), extents, tile) else {
        return exec.launch_range(label, extents.iter().product(), flat(extents, cell));
    };
    let tile = kernel!(|team: Team| {
        team.for_each_lane(|lane| {
            pencils.visit(team.rank(), lane.rank(), |index, position| cell.call(index, position));
        });
    });
    exec.launch_teams(label, pencils.tiling.count(), shape, tile)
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
    if const { O::COMMUTATIVE && size_of::<O::Value>() <= LARGEST_VALUE_BYTES }
        && let Some((pencils, shape)) = Pencils::new(exec.properties(), extents, None)
    {
        let tiles = pencils.tiling.count();
        let rounds = (tiles / (exec.properties().compute_units * TEAMS_PER_UNIT)).clamp(1, ROUNDS);
        let len = tiles.div_ceil(rounds);
        // SAFETY: the first launch writes every element; if it faults, the second does not run.
        let mut totals: View<O::Value, 1, _> = unsafe { View::uninitialized(exec, label, [len]) }?;
        let slots = totals.raw();
        let tile = kernel!(|team: Team| {
            let own = team.map(|lane| {
                let mut own = operator.identity();
                for tile in team.rank() * rounds..tiles.min((team.rank() + 1) * rounds) {
                    pencils.visit(tile, lane.rank(), |index, position| {
                        own = operator.combine(own, cell.call(index, position));
                    });
                }
                own
            });
            let total = team.reduce_lanes(&own, |a, b| operator.combine(a, b));
            // SAFETY: each team's rank comes once, and is in range.
            unsafe { slots.write_unchecked(team.rank(), total) }
        });
        exec.launch_teams(label, len, shape, tile)?;
        // SAFETY: the rank is in range, and nothing writes any more.
        let item = kernel!(|rank: usize| unsafe { totals.read_unchecked(rank) });
        return destination
            .receive(exec, Reduction { label, len, operator, item, workspace: None });
    }
    let (len, item) = (extents.iter().product(), flat(extents, cell));
    destination.receive(exec, Reduction { label, len, operator, item, workspace: None })
}

/// `cell` as a kernel of the position alone.
#[inline]
fn flat<const R: usize, T>(
    extents: [usize; R],
    cell: impl Kernel<([usize; R], usize), Output = T>,
) -> impl Kernel<(usize,), Output = T> {
    let radix = Radix::<usize, R>::new(extents);
    kernel!(|position: usize| cell.call(radix.digits(position), position))
}

/// A box whose extents and tiles can be counted in 31 bits.
#[derive(Clone, Copy, DeviceType)]
struct Pencils<const R: usize> {
    tiling: Tiling<u32, R>,
    /// Those of a whole tile.
    pencils: Radix<u32, R>,
    /// Of positions in the box.
    strides: [usize; R],
}

#[device]
impl<const R: usize> Pencils<R> {
    /// The axis that pencils lie along: lanes span the two faster ones.
    const AXIS: usize = R.saturating_sub(3);

    /// None if the box is better off without tiles, or too large for them.
    #[host]
    fn new(
        device: &Properties,
        extents: [usize; R],
        tile: Option<[usize; R]>,
    ) -> Option<(Self, TeamShape)> {
        let mut tile = tile.or_else(|| Self::default_tile(device, extents))?;
        let mut pencils = tile;
        pencils[Self::AXIS] = tile[Self::AXIS].div_ceil(PENCIL);
        let pencils = fill_tile(pencils, TEAM.min(1 << device.max_team_size.ilog2()));
        for (axis, extent) in tile.iter_mut().enumerate() {
            *extent = (pencils[axis] * if axis == Self::AXIS { PENCIL } else { 1 }).min(*extent);
        }
        let tiling = Tiling::new(extents, tile);
        let fits = |number: &usize| *number <= i32::MAX as usize;
        extents.iter().chain(&[tiling.count()]).all(fits).then(|| {
            let size = pencils.iter().product::<usize>().next_power_of_two().max(device.warp_width);
            let (pencils, strides) = (Radix::new(pencils), Order::Rows.strides(extents));
            (Self { tiling, pencils, strides }, TeamShape::new(size as u32))
        })
    }

    /// Like a caller's tile, it is then cut down to what a team takes.
    #[host]
    fn default_tile(device: &Properties, mut extents: [usize; R]) -> Option<[usize; R]> {
        let per_unit = extents.iter().product::<usize>() / device.compute_units;
        if per_unit < SHORT_LAUNCH || extents[Self::AXIS + 1..].iter().product::<usize>() < NARROW {
            return None;
        }
        // In a thin box, only a longer row fills a team.
        let rows = extents[..R - 1].iter().product::<usize>();
        if extents[R - 1] > 2 * WIDTH && rows >= TEAM / WIDTH * PENCIL {
            extents[R - 1] = WIDTH;
        }
        Some(extents)
    }

    /// Calls `f` with each index of a pencil of a tile, if it has that many, and its position.
    fn visit(&self, tile: usize, pencil: usize, mut f: impl FnMut([usize; R], usize)) {
        let (corner, extents) = self.tiling.bounds(tile);
        let mut within = self.pencils.digits(pencil as u32);
        within[Self::AXIS] *= PENCIL as u32;
        let (mut is_inside, mut position) = (true, 0);
        let first: [usize; R] = std::array::from_fn(|axis| {
            let number = (corner[axis] + within[axis]) as usize;
            is_inside &= within[axis] < extents[axis];
            position += number * self.strides[axis];
            number
        });
        if !is_inside {
            return;
        }
        let mut at = |step: usize| {
            let along = |axis: usize| first[axis] + if axis == Self::AXIS { step } else { 0 };
            f(std::array::from_fn(|axis| along(axis)), position + step * self.strides[Self::AXIS]);
        };
        let len = (extents[Self::AXIS] - within[Self::AXIS]).min(PENCIL as u32);
        if is_light(|| at(0)) && len == PENCIL as u32 {
            #[unroll]
            for step in 0..PENCIL {
                at(step);
            }
        } else {
            for step in 0..len {
                at(step as usize);
            }
        }
    }
}

/// Whether `code`, which is not run, is short and straight enough to be worth unrolling.
#[device]
#[intrinsic(lower::weight::is_light)]
fn is_light(_code: impl FnMut()) -> bool {
    false
}
