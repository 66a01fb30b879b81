//! The segmented sort of a GPU space.
//!
//! A first launch bins the segments by length, into a [`Plan`]:
//!
//! | segment | is sorted |
//! |---|---|
//! | short | with its neighbours, a lane for each item, by the team of its [`window`] |
//! | medium | as a *job*, by one team in scratch memory |
//! | long | by a [`partition`](super::partition) on the whole grid, which leaves jobs |
//!
//! So a short or medium segment is read and written once, and most long ones twice. The launches
//! never depend on the offsets or the keys.

use granum::memory::Arena;
use granum::space::Backend;
use granum::{ExecutionSpace, Plain, Properties, Result, Team, ViewRef, kernel};

use super::marks::Windows;
use super::partition::Partition;
use super::plan::{HAS_SHORT, JOBS, Job, Plan, Sizes};
use super::window::{self, WindowSort};
use super::{Problem, Staged};
use crate::segmented::audit::settled;
use crate::segmented::tuning::{
    BLOCKS, PARTITIONS_PER_UNIT, SMALL_WINDOW_LANES, TILE_ITEMS, TINY_AVERAGE, UNBOUNDED_WINDOW,
    WAVES, WINDOW_ITEMS, WINDOW_LANE_STEP, WINDOW_LANES, WINDOW_RESIDENT_LANES,
};
use crate::sort::device::geometry::{self, Geometry, Grid};
use crate::sort::device::pass::Move;
use crate::sort::device::tile_sort::TileSort;
use crate::sort::device::tuning::{self, DIGIT_BITS, MOVED_VALUE_BYTES, Shape, Shapes, with_items};
use crate::sort::device::wide;
use crate::sort::radix::Need;
use crate::sort::{RadixKey, Tunable, Tune, Tuning};
use crate::stage;

/// What every kernel after the plan's works on.
type Work<'a, E, K, V> = Partition<'a, <E as Backend>::Memory, K, V, <K as RadixKey>::Bits>;

type Launch<E, K, V> = fn(&E, Work<'_, E, K, V>, &Geometry) -> Result<()>;

/// A kernel that is compiled for some tile, and the geometry of that tile.
struct Tiled<E: ExecutionSpace, K: RadixKey, V> {
    geometry: Geometry,
    items: usize,
    launch: Launch<E, K, V>,
}

/// Picks the kernels for a problem whose values move with their keys.
struct Choice<'a, E, K: RadixKey, V, U>(&'a E, Problem<K, V, U>);

impl<E: ExecutionSpace, K: RadixKey, V: Plain, U: Tune> Choice<'_, E, K, V, U> {
    fn tiled(
        self,
        (most_digit_bits, items): (u32, usize),
        pass: Option<Shape>,
        launch: Launch<E, K, V>,
    ) -> Result<Tiled<E, K, V>> {
        let (device, Problem { len, coder, .. }) = (self.0.properties(), self.1);
        let (code_bits, key_bytes, value_bytes) = (coder.bits(), size_of::<K>(), size_of::<V>());
        let problem = geometry::Problem {
            len,
            code_bits,
            is_real: false,
            key_bytes,
            value_bytes,
            most_digit_bits,
            items,
        };
        // The teams of a huge sort: long tiles leave the fewest segments to be partitioned.
        // Those for keys alone, since the wider ones for pairs would be half empty on most ranges.
        let own = tuning::shapes(device, usize::MAX, false);
        let roomy = Shape { per_unit: own.pass.per_unit.min(PARTITIONS_PER_UNIT), ..own.pass };
        let shapes = Shapes { pass: pass.unwrap_or(roomy), ..own };
        Ok(Tiled { geometry: Geometry::new(device, problem, shapes)?, items, launch })
    }

    fn jobs(self) -> Result<Tiled<E, K, V>> {
        macro_rules! jobs {
            ($long:literal, $short:literal) => {{
                const N: usize = capped($long);
                self.tiled((DIGIT_BITS, N), None, sort_jobs::<E, K, V, N>)
            }};
        }
        with_items!(size_of::<K>() + size_of::<V>(), jobs)
    }
}

/// Few tiles for each type keep the compiled code small: teams shrink where one does not fit.
const fn capped(items: usize) -> usize {
    if items < TILE_ITEMS { items } else { TILE_ITEMS }
}

impl<E: ExecutionSpace, K: RadixKey, V: Plain, U: Tune> Tunable for Choice<'_, E, K, V, U> {
    type Output = Result<Tiled<E, K, V>>;

    fn automatic(self) -> Self::Output {
        macro_rules! passes {
            ($long:literal, $short:literal) => {{
                const N: usize = capped($long);
                // Elsewhere a long tile does not fit the registers.
                if tuning::has_long_tiles(self.0.properties(), usize::MAX) {
                    self.tiled((DIGIT_BITS, N), None, partition::<E, K, V, DIGIT_BITS, N>)
                } else {
                    const N: usize = (capped($long) / 2) | 1;
                    self.tiled((DIGIT_BITS, N), None, partition::<E, K, V, DIGIT_BITS, N>)
                }
            }};
        }
        with_items!(size_of::<K>() + size_of::<V>(), passes)
    }

    fn tuned<const BITS: u32, const N: usize>(self, tuning: Tuning<BITS, N>) -> Self::Output {
        let shape = Shape { size: tuning.team_size, per_unit: tuning.teams_per_unit };
        self.tiled((BITS, N), Some(shape), partition::<E, K, V, BITS, N>)
    }
}

impl<K: RadixKey, V: Plain, U: Tune> Problem<K, V, U> {
    /// Whether the values' indices are sorted in their place.
    const IS_WIDE: bool = size_of::<V>() > MOVED_VALUE_BYTES;

    fn of_indices(self) -> Problem<K, usize, U> {
        let Self { len, average, order, coder, tuning, .. } = self;
        Problem { len, average, order, coder, tuning, values: [] }
    }

    /// The kernels that partition and that sort jobs.
    fn kernels<E: ExecutionSpace>(self, exec: &E) -> Result<[Tiled<E, K, V>; 2]> {
        Ok([self.tuning.apply(Choice(exec, self))?, Choice(exec, self).jobs()?])
    }
}

/// The teams that sort the windows of keys `K` and values `V`, in segments of this `average` length.
fn window_shape<K, V>(device: &Properties, average: usize) -> Shape {
    let lane_bytes = window::lane_bytes(size_of::<K>() + size_of::<V>(), device.warp_width);
    let fitting = device.large_scratch_bytes / lane_bytes;
    let most = match (average <= TINY_AVERAGE, tuning::bounds_registers(device)) {
        (true, _) => SMALL_WINDOW_LANES,
        (false, true) => WINDOW_LANES,
        (false, false) => UNBOUNDED_WINDOW.size,
    };
    let steps = fitting.min(most).min(device.max_team_size) / WINDOW_LANE_STEP;
    let size = steps.max(1) * WINDOW_LANE_STEP;
    if !tuning::bounds_registers(device) {
        return Shape { size, ..UNBOUNDED_WINDOW };
    }
    // Asking for more teams than scratch memory admits would only cost registers.
    let per_unit = (WINDOW_RESIDENT_LANES / most).min(fitting / size).max(1) as u32;
    tuning::with_more_registers(device, Shape { size, per_unit })
}

pub(super) fn sizes<K: RadixKey, V: Plain, U: Tune>(
    exec: &impl ExecutionSpace,
    problem: Problem<K, V, U>,
) -> Result<Sizes> {
    if const { Problem::<K, V, U>::IS_WIDE } {
        return sizes(exec, problem.of_indices());
    }
    let [passes, jobs] = problem.kernels(exec)?;
    let (len, job_len) = (problem.len, jobs.geometry.capacity);
    let tile = passes.geometry.pass.shape.size * passes.items;
    let lanes = window_shape::<K, V>(exec.properties(), problem.average).size;
    Ok(Sizes {
        len,
        average: problem.average,
        windows: Windows::new(lanes * WINDOW_ITEMS, problem.average),
        job_len,
        block_len: (len / BLOCKS).max(job_len).next_multiple_of(tile),
        code_bits: problem.coder.bits(),
        digit_bits: passes.geometry.digit_bits,
        levels: if len > job_len { passes.geometry.places.max(1) as usize } else { 0 },
    })
}

pub(super) fn need<E: ExecutionSpace, K: RadixKey, V: Plain, U: Tune>(
    exec: &E,
    problem: Problem<K, V, U>,
) -> Result<Need> {
    let sizes = sizes(exec, problem)?;
    let own = Need { bytes: sizes.bytes::<E::Memory>(), spare: sizes.levels > 0 };
    Ok(if Problem::<K, V, U>::IS_WIDE {
        wide::with_indices::<E::Memory>(own, sizes.len)
    } else {
        own
    })
}

/// Launches what follows the plan. The columns and the arena are as [`need`] asks.
pub(super) fn sort<E: ExecutionSpace, K: RadixKey, V: Plain, U: Tune>(
    exec: &E,
    problem: Problem<K, V, U>,
    plan: Plan<'_, E::Memory>,
    (keys, values): Staged<'_, K, V>,
    arena: Arena<'_, E::Memory>,
) -> Result<()> {
    if const { Problem::<K, V, U>::IS_WIDE } {
        return wide::through_indices(exec, values, arena, |indices, arena| {
            sort(exec, problem.of_indices(), plan, (keys, indices), arena)
        });
    }
    let work = Partition { plan, keys, values, coder: problem.coder };
    // The likely bulk of the work goes first, to run while the host launches the rest. But windows
    // must follow the copy of gaps.
    let windows_lead = work.is_in_place() && plan.sizes.expects_short();
    if windows_lead {
        sort_windows(exec, work)?;
    }
    for Tiled { geometry, launch, .. } in problem.kernels(exec)? {
        launch(exec, work, &geometry)?;
    }
    if windows_lead { Ok(()) } else { sort_windows(exec, work) }
}

/// As many teams of `shape` as the device holds at once, `waves` times over, and at most `tasks`.
fn grid(exec: &impl ExecutionSpace, shape: Shape, waves: usize, tasks: usize) -> Grid {
    let resident = exec.properties().compute_units * shape.per_unit.max(1) as usize;
    Grid { teams: tasks.min(resident * waves), shape }
}

fn partition<E: ExecutionSpace, K: RadixKey, V: Plain, const BITS: u32, const N: usize>(
    exec: &E,
    work: Work<'_, E, K, V>,
    geometry: &Geometry,
) -> Result<()> {
    let sizes = work.plan.sizes;
    if sizes.levels == 0 && work.is_in_place() {
        return Ok(());
    }
    let grid = grid(exec, geometry.pass.shape, 1, sizes.most_blocks().max(1));
    let patience = stage::patience(exec.properties());
    // SAFETY: the plan is made for these columns and teams.
    let kernel = kernel!("segmented sort: partition", |team: Team| unsafe {
        work.run::<BITS, N>(team, patience);
    });
    exec.parallel_for(grid.policy(), kernel)
}

fn sort_jobs<E: ExecutionSpace, K: RadixKey, V: Plain, const N: usize>(
    exec: &E,
    work: Work<'_, E, K, V>,
    geometry: &Geometry,
) -> Result<()> {
    let Partition { plan: Plan { sizes, totals, jobs, .. }, keys, values, coder } = work;
    // SAFETY: the list is complete, so nothing writes it any more.
    let jobs: ViewRef<'_, Job, 1, E::Memory> = unsafe { jobs.alias() };
    // SAFETY: jobs are disjoint, and each has some items and fits a team.
    let kernel = kernel!("segmented sort: jobs", |team: Team| unsafe {
        let (mut index, count) = (team.rank(), settled(totals, JOBS) as usize);
        while index < count {
            let Job { begin, len, location, is_sorted } = jobs.read_unchecked(index);
            let end = begin + len as usize;
            let keys = Move { from: location.of(keys), to: keys.destination };
            let values = Move { from: location.of(values), to: values.destination };
            if is_sorted {
                keys.copy(team, begin, end);
                values.copy(team, begin, end);
            } else {
                TileSort::new((keys, values), coder, begin, end).run::<DIGIT_BITS, N>(team);
            }
            index += team.count();
        }
    });
    // Most jobs are at least half full, and a team that finds none still takes time to start.
    let likely = sizes.most_jobs().min(2 * sizes.len.div_ceil(sizes.job_len));
    exec.parallel_for(grid(exec, geometry.finish.shape, WAVES, likely).policy(), kernel)
}

fn sort_windows<E: ExecutionSpace, K: RadixKey, V: Plain>(
    exec: &E,
    work: Work<'_, E, K, V>,
) -> Result<()> {
    let Partition { plan: Plan { sizes, totals, marks, .. }, keys, values, coder } = work;
    let (windows, count, coder) =
        (sizes.windows, sizes.windows.count(sizes.len), coder.unshifted());
    // SAFETY: the plan is made, so nothing writes the marks any more.
    let marks: ViewRef<'_, u32, 1, E::Memory> = unsafe { marks.alias() };
    // SAFETY: the windows are those of these teams, and each short segment belongs to one.
    let kernel = kernel!("segmented sort: windows", |team: Team| unsafe {
        let has_work = sizes.expects_short() || settled(totals, HAS_SHORT) != 0;
        let mut index = if has_work { team.rank() } else { count };
        while index < count {
            let first = index * windows.stride;
            let from = (keys.source.at(first), values.source.at(first));
            let to = (keys.destination.at(first), values.destination.at(first));
            WindowSort { from, to, coder }.run(team, marks, (windows, index));
            index += team.count();
        }
    });
    let shape = window_shape::<K, V>(exec.properties(), sizes.average);
    exec.parallel_for(grid(exec, shape, WAVES, count).policy(), kernel)
}
