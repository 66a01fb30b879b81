//! Compaction on a GPU. A team holds a tile in registers, and its warps rank the items by ballots.
//!
//! Where a team may wait for another, that is one launch. Elsewhere a first launch saves each
//! tile's marks and count, and a second reads the items again.

use granum::memory::Arena;
use granum::space::Reduction;
use granum::{
    ExecutionSpace, MemorySpace, Plain, Prefix, Private, Properties, Reducer, Result, Sum, Team,
    TeamShape, device, kernel,
};

use super::ledger::{Entry, Ledger};
use super::{Call, Compaction, Outputs};
use crate::access::{Sink, Source};
use crate::standard::Condition;
use crate::standard::tile::Tile;
use crate::standard::tuning::{
    self, COMPACTION_LANES, COMPACTIONS_PER_UNIT, LOOK_BACK, with_items,
};

struct Plan {
    lanes: usize,
    tiles: usize,
    is_single_pass: bool,
}

impl Plan {
    fn new<T>(device: &Properties, len: usize) -> Self {
        let lanes = tuning::lanes(device, COMPACTION_LANES);
        let tiles = len.div_ceil(lanes * with_items!(T, N => N)).max(1);
        Self { lanes, tiles, is_single_pass: device.forward_progress || tiles == 1 }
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
    let Plan { lanes, tiles, is_single_pass } = Plan::new::<T>(exec.properties(), len);
    if is_single_pass {
        return Ledger::<E::Memory>::bytes(tiles);
    }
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
    with_items!(S::Item, N => match plan.is_single_pass {
        true => call.in_one_pass::<N>(exec, &plan),
        false => call.in_two_passes::<N>(exec, &plan),
    })
}

impl<M: MemorySpace, S: Source, C: Condition<S::Item>, O: Outputs<S::Item>> Call<'_, M, S, C, O> {
    fn in_one_pass<const N: usize>(
        self,
        exec: &impl ExecutionSpace<Memory = M>,
        plan: &Plan,
    ) -> Result<()> {
        let Self { label, compaction, mut arena } = self;
        let Compaction { items, condition, in_place, .. } = compaction;
        let ledger = Ledger::new(exec, &mut arena, plan.tiles, in_place)?;
        let window = LOOK_BACK.min(plan.lanes);
        // SAFETY: each team has a tile's ticket. In place, it writes after all tiles up to its own
        // have read their items.
        let compact = kernel!(|team: Team| unsafe {
            let number = team.single(|| ledger.take_ticket());
            let tile = Tile::<N>::new(team, number, items.len());
            let own = tile.load(team, &items);
            let marks = tile.marks(team, &items, &own, &condition);
            compaction.scatter(team, tile, &own, &marks, |kept| {
                look_back(team, ledger, number, kept, window)
            });
        });
        exec.launch_teams(label, plan.tiles, plan.shape(), compact)
    }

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
            compaction.scatter(team, tile, &own, &marks, |_| counts.read_unchecked(team.rank()));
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

/// Posts that `kept` items of a tile are kept, and returns how many are before it.
///
/// # Safety
///
/// The team has the tile's ticket.
#[device]
unsafe fn look_back<M: MemorySpace>(
    team: Team,
    ledger: Ledger<'_, M>,
    tile: usize,
    kept: usize,
    window: usize,
) -> usize {
    // SAFETY: the holders of earlier tickets have started, and post before they wait.
    unsafe {
        team.single(|| ledger.post(tile, Entry::partial(kept)));
        let (mut earlier, mut back) = (Entry::partial(0), 0);
        while !earlier.is_complete() {
            let entries = team.map(|lane| match lane.rank() < window {
                true => ledger.before(tile, back + lane.rank()),
                false => Entry::partial(0),
            });
            earlier = earlier.extended(team.reduce_lanes(&entries, |near, far| near.extended(far)));
            back += window;
        }
        let before = earlier.count();
        team.single(|| ledger.post(tile, Entry::complete(before + kept)));
        before
    }
}

#[device]
impl<S: Source, C: Condition<S::Item>, O: Outputs<S::Item>> Compaction<S, C, O> {
    /// Writes a tile's items. `count_before` turns how many of them are kept into how many are
    /// before them.
    ///
    /// # Safety
    ///
    /// One team has each tile. In place, those up to this one are read when `count_before` returns.
    unsafe fn scatter<const N: usize>(
        &self,
        team: Team,
        tile: Tile<N>,
        items: &Private<[S::Item; N]>,
        marks: &Private<u32>,
        count_before: impl Fn(usize) -> usize,
    ) {
        let (ranks, kept) =
            team.scan_lanes(&team.map(|lane| marks[lane].count_ones()), 0, |a, b| a + b);
        let (before, end) = (count_before(kept as usize), tile.first + tile.len);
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
