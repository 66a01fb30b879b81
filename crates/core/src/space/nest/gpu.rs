//! A box on a GPU.
//!
//! A team takes a tile, and each lane takes *pencils* of it: a few neighbours along a slow axis.
//! Their code is unrolled, so that their loads overlap and what they share is done once.

use super::radix::Radix;
use super::tiling::{Tiling, fill_tile};
use crate::space::policy::Destination;
use crate::space::{Backend, Reduction};
use crate::view::Order;
use crate::{
    DeviceType, Kernel, Lane, Operator, Properties, Result, Team, TeamShape, View, device, kernel,
    lower,
};

/// The most lanes in a team.
const TEAM: usize = 256;
/// Indices in a pencil.
const PENCIL: usize = 4;
/// A default tile's extent along the fastest axis, if the box's is over twice that.
const WIDTH: usize = 64;
/// The most pencils of a default tile for each lane.
const ROUNDS: usize = 4;
/// Teams for each compute unit that a launch needs for each further round.
const TEAMS_PER_UNIT: usize = 32;
/// Indices for each compute unit below which a device needs a lane for each to be busy.
const SHORT_LAUNCH: usize = 8192;
/// Neighbouring indices below which a warp's pencils would scatter its accesses.
const NARROW: usize = 32;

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
            pencils.visit(team, lane, |index, position| cell.call(index, position));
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
    /// A team keeps a value for each warp in scratch memory, which larger ones could overflow.
    const LARGEST_VALUE: usize = 128;
    if const { O::COMMUTATIVE && size_of::<O::Value>() <= LARGEST_VALUE } {
        if let Some((pencils, shape)) = Pencils::new(exec.properties(), extents, None) {
            let len = pencils.tiling.count();
            // SAFETY: the first launch writes every element; if it faults, the second does not run.
            let mut totals: View<O::Value, 1, _> =
                unsafe { View::uninitialized(exec, label, [len]) }?;
            let slots = totals.raw();
            let tile = kernel!(|team: Team| {
                let own = team.map(|lane| {
                    let mut own = operator.identity();
                    pencils.visit(team, lane, |index, position| {
                        own = operator.combine(own, cell.call(index, position));
                    });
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

/// A box whose tiles, and their pencils, can be counted in 31 bits.
#[derive(Clone, Copy, DeviceType)]
struct Pencils<const R: usize> {
    tiling: Tiling<u32, R>,
    /// Those of a whole tile.
    pencils: Radix<u32, R>,
    count: u32,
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
        let tile = tile.or_else(|| Self::default_tile(device, extents))?;
        let mut pencils = tile;
        pencils[Self::AXIS] = tile[Self::AXIS].div_ceil(PENCIL);
        let (tiling, count) = (Tiling::new(extents, tile), pencils.iter().product::<usize>());
        let fits = |number: &usize| *number <= i32::MAX as usize;
        extents.iter().chain(&[tiling.count(), count.saturating_mul(PENCIL)]).all(fits).then(|| {
            let size = count.next_power_of_two().max(device.warp_width);
            let size = size.min(TEAM).min(1 << device.max_team_size.ilog2()) as u32;
            let (pencils, strides) = (Radix::new(pencils), Order::Rows.strides(extents));
            let shape = TeamShape::new(size);
            (Self { tiling, pencils, count: count as u32, strides }, shape)
        })
    }

    #[host]
    fn default_tile(device: &Properties, extents: [usize; R]) -> Option<[usize; R]> {
        let per_unit = extents.iter().product::<usize>() / device.compute_units;
        if per_unit < SHORT_LAUNCH || extents[Self::AXIS + 1..].iter().product::<usize>() < NARROW {
            return None;
        }
        let mut limits = extents;
        if limits[R - 1] > 2 * WIDTH {
            limits[R - 1] = WIDTH;
        }
        if R > 2 {
            limits[R - 2] = limits[R - 2].min(TEAM / limits[R - 1]);
        }
        let rounds = (per_unit / (TEAMS_PER_UNIT * TEAM * PENCIL)).clamp(1, ROUNDS);
        let mut tile = fill_tile(limits, rounds * TEAM * PENCIL);
        if tile[Self::AXIS] < extents[Self::AXIS] {
            tile[Self::AXIS] -= tile[Self::AXIS] % PENCIL;
        }
        Some(tile)
    }

    /// Calls `f` with each index of the lane's pencils, and its position.
    fn visit(&self, team: Team, lane: Lane, mut f: impl FnMut([usize; R], usize)) {
        let (corner, extents) = self.tiling.bounds(team.rank());
        let mut pencil = lane.rank() as u32;
        while pencil < self.count {
            let mut within = self.pencils.digits(pencil);
            within[Self::AXIS] *= PENCIL as u32;
            pencil += team.size() as u32;
            let (mut is_inside, mut position) = (true, 0);
            let first: [usize; R] = std::array::from_fn(|axis| {
                let number = (corner[axis] + within[axis]) as usize;
                is_inside &= within[axis] < extents[axis];
                position += number * self.strides[axis];
                number
            });
            if !is_inside {
                continue;
            }
            let mut at = |step: usize| {
                let along = |axis: usize| first[axis] + if axis == Self::AXIS { step } else { 0 };
                f(
                    std::array::from_fn(|axis| along(axis)),
                    position + step * self.strides[Self::AXIS],
                );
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
}

/// Whether `code`, which is not run, is short and straight enough to be worth unrolling.
#[device]
#[intrinsic(lower::weight::is_light)]
fn is_light(_code: impl FnMut()) -> bool {
    false
}
