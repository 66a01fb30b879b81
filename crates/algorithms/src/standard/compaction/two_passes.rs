//! Compaction on a GPU where [one pass](super::one_pass) is not possible. A first launch saves each
//! tile's marks and count. A second reads the items again, and its warps rank them by ballots.

use granum::memory::Arena;
use granum::space::Reduction;
use granum::{
    ExecutionSpace, MemorySpace, Plain, Prefix, Private, Properties, Reducer, Result, Sum, Team,
    TeamShape, device, kernel,
};

use super::{Call, Compaction, Outputs};
use crate::access::{Sink, Source};
use crate::standard::Condition;
use crate::standard::tile::Tile;
use crate::standard::tuning::{self, COMPACTION_LANES, COMPACTIONS_PER_UNIT, with_items};

struct Plan {
    lanes: usize,
    tiles: usize,
}

impl Plan {
    fn new<T>(device: &Properties, len: usize) -> Self {
        let lanes = tuning::lanes(device, COMPACTION_LANES);
        let tiles = len.div_ceil(lanes * with_items!(T, N => N)).max(1);
        Self { lanes, tiles }
    }

    fn shape(&self) -> TeamShape {
        TeamShape { teams_per_unit: COMPACTIONS_PER_UNIT, ..TeamShape::new(self.lanes as u32) }
    }
}

pub(super) fn workspace_bytes<T: Plain, E: ExecutionSpace>(
    exec: &E,
    len: usize,
    in_place: bool,
) -> usize {
    let Plan { lanes, tiles } = Plan::new::<T>(exec.properties(), len);
    Arena::<E::Memory>::footprint::<u32>(tiles * lanes)
        + Arena::<E::Memory>::footprint::<usize>(tiles)
        + Arena::<E::Memory>::footprint::<T>(if in_place { len } else { 0 })
        + exec.scan_workspace::<usize>(tiles)
}

pub(super) fn run<E: ExecutionSpace, S: Source>(
    exec: &E,
    call: Call<'_, E::Memory, S, impl Condition<S::Item>, impl Outputs<S::Item>>,
) -> Result<()> {
    let plan = Plan::new::<S::Item>(exec.properties(), call.compaction.items.len());
    with_items!(S::Item, N => call.in_two_passes::<N>(exec, &plan))
}

impl<M: MemorySpace, S: Source, C: Condition<S::Item>, O: Outputs<S::Item>> Call<'_, M, S, C, O> {
    fn in_two_passes<const N: usize>(
        self,
        exec: &impl ExecutionSpace<Memory = M>,
        plan: &Plan,
    ) -> Result<()> {
        let Self { label, compaction, mut arena } = self;
        let Compaction { items, condition, in_place, .. } = compaction;
        let (len, tiles) = (items.len(), plan.tiles);
        // SAFETY: the first launch writes every element; if it faults, the others do not run.
        let (saved, counts, copy) = unsafe {
            (
                arena.take::<u32>(tiles * plan.lanes)?.into_raw(),
                arena.take::<usize>(tiles)?.into_raw(),
                arena.take::<S::Item>(if in_place { len } else { 0 })?.into_raw(),
            )
        };
        // SAFETY: each team writes the elements of its own tile.
        let mark = kernel!(|team: Team| unsafe {
            let tile = Tile::<N>::new(team, team.rank(), len);
            let own = tile.load(team, &items);
            let marks = tile.marks(team, &items, &own, &condition);
            if in_place {
                tile.store(team, &copy, &own);
            }
            let kept = team.map(|lane| {
                saved.write_unchecked(team.rank() * team.size() + lane.rank(), marks[lane]);
                marks[lane].count_ones()
            });
            let kept = team.reduce_lanes(&kept, |a, b| a + b);
            team.single(|| counts.write_unchecked(team.rank(), kept as usize));
        });
        exec.launch_teams(label, tiles, plan.shape(), mark)?;
        // SAFETY: the first launch has written the counts.
        unsafe { sum_before(exec, counts, arena) }?;
        // SAFETY: each team has a tile. In place, it reads the copy and writes the source.
        let scatter = kernel!(|team: Team| unsafe {
            let tile = Tile::<N>::new(team, team.rank(), len);
            let marks =
                team.map(|lane| saved.read_unchecked(team.rank() * team.size() + lane.rank()));
            let own = if in_place { tile.load(team, &copy) } else { tile.load(team, &items) };
            compaction.scatter(team, tile, &own, &marks, counts.read_unchecked(team.rank()));
        });
        exec.launch_teams(label, tiles, plan.shape(), scatter)
    }
}

/// Replaces each count by the sum of those before it.
///
/// # Safety
///
/// They are initialised.
unsafe fn sum_before<E: ExecutionSpace>(
    exec: &E,
    counts: granum::RawView<'_, usize, 1, E::Memory>,
    arena: Arena<'_, E::Memory>,
) -> Result<()> {
    let scan = Reduction {
        label: "compaction: counts",
        len: counts.len(),
        operator: Reducer::<usize>::operator(&Sum),
        // SAFETY: a scan asks for indices in range, and not for one that it has overwritten.
        item: kernel!(|tile: usize| unsafe { counts.read_unchecked(tile) }),
        workspace: Some(arena),
    };
    // SAFETY: each index is in range and comes once.
    let write = kernel!(|tile: usize, sum: Prefix<usize>| unsafe {
        counts.write_unchecked(tile, sum.exclusive)
    });
    exec.launch_scan(scan, None, true, write)
}

#[device]
impl<S: Source, C: Condition<S::Item>, O: Outputs<S::Item>> Compaction<S, C, O> {
    /// Writes a tile's items, `before` kept ones having come earlier.
    ///
    /// # Safety
    ///
    /// One team has each tile. In place, nothing reads the source any more.
    unsafe fn scatter<const N: usize>(
        &self,
        team: Team,
        tile: Tile<N>,
        items: &Private<[S::Item; N]>,
        marks: &Private<u32>,
        before: usize,
    ) {
        let (ranks, kept) =
            team.scan_lanes(&team.map(|lane| marks[lane].count_ones()), 0, |a, b| a + b);
        let end = tile.first + tile.len;
        let (through, outputs) = (before + kept as usize, self.outputs);
        if self.writes(end, through) {
            team.for_each_warp(team.warp_width(), |warp| {
                let mut next = warp.broadcast(&ranks, 0);
                #[unroll]
                for item in 0..N {
                    let is_kept = warp.map(|lane| marks[lane] & 1 << item != 0);
                    let ballot = warp.ballot(&is_kept);
                    // SAFETY: the counts give each item a place of its own, and those fit.
                    warp.for_each_lane(|lane| unsafe {
                        let lower = ballot & ((1 << lane.rank()) - 1);
                        let rank = before + (next + lower.count_ones()) as usize;
                        let index = tile.index(team, lane, item);
                        let record = outputs.record(index, items[lane][item]);
                        if is_kept[lane] {
                            outputs.kept().set(rank, record);
                        } else if tile.has(team, lane, item) {
                            outputs.rejected().set(index - rank, record);
                        }
                    });
                    next += ballot.count_ones();
                }
            });
        }
        if end == self.items.len() {
            // SAFETY: only the last tile gets here.
            team.single(|| unsafe { self.finish(through) });
        }
    }
}
