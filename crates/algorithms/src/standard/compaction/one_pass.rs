//! Compaction in one launch, on a GPU whose teams may wait for each other.
//!
//! A team stages a tile in scratch memory, where each lane marks a run of items and lists their
//! places, so that neighbouring lanes write neighbouring outputs. Meanwhile its next tile is loading.

use granum::memory::Pointer;
use granum::{
    DeviceType, ExecutionSpace, MemorySpace, Plain, Private, Properties, Result, Team, TeamShape,
    device, kernel, zeroed,
};

use super::ledger::{Entry, Ledger};
use super::{Call, Compaction, Outputs};
use crate::access::{Sequence, Sink, Source};
use crate::standard::Condition;
use crate::standard::tuning::{
    self, COMPACTION_LANES, COMPACTION_RESERVED_BYTES, COMPACTIONS_PER_UNIT, with_items,
};
use crate::team::Arrangement;

/// An item's position in its tile.
type Place = u16;

pub(super) struct Plan {
    lanes: usize,
    tiles: usize,
}

impl Plan {
    /// The plan, unless teams would wait where they may not, or no warp's tile fits scratch memory.
    pub fn new<T>(device: &Properties, len: usize) -> Option<Self> {
        let items = with_items!(staged, T, N => N);
        let lane_bytes = items * (size_of::<T>() + size_of::<Place>()) + COMPACTION_RESERVED_BYTES;
        let most = device.large_scratch_bytes.saturating_sub(size_of::<T>()) / lane_bytes;
        if most < device.warp_width {
            return None;
        }
        let lanes = tuning::lanes(device, COMPACTION_LANES.min(most));
        let tiles = len.div_ceil(lanes * items).max(1);
        (device.forward_progress || tiles == 1).then_some(Self { lanes, tiles })
    }

    pub fn workspace_bytes<M: MemorySpace>(&self) -> usize {
        Ledger::<M>::bytes(self.tiles)
    }
}

pub(super) fn run<E: ExecutionSpace, S: Source>(
    exec: &E,
    call: Call<'_, E::Memory, S, impl Condition<S::Item>, impl Outputs<S::Item>>,
    Plan { lanes, tiles }: Plan,
) -> Result<()> {
    let Call { label, compaction, mut arena } = call;
    let ledger = Ledger::new(exec, &mut arena, tiles, compaction.in_place)?;
    let teams = tiles.min(exec.properties().compute_units * COMPACTIONS_PER_UNIT as usize);
    let shape = TeamShape {
        teams_per_unit: COMPACTIONS_PER_UNIT,
        large_scratch: true,
        ..TeamShape::new(lanes as u32)
    };
    with_items!(staged, S::Item, N => {
        // SAFETY: the ledger is new, and has an entry for each tile of this size.
        let compact = kernel!(|team: Team| unsafe { compaction.take_tiles::<N>(team, ledger) });
        exec.launch_teams(label, teams, shape, compact)
    })
}

/// A tile in scratch memory, after the item before it if there is one.
#[derive(Clone, Copy, DeviceType)]
struct Staged<T> {
    start: Pointer<T>,
    len: usize,
}

// SAFETY: its length is fixed.
#[device]
unsafe impl<T: Plain> Sequence for Staged<T> {
    type Item = T;

    fn len(&self) -> usize {
        self.len
    }

    #[host]
    fn label(&self) -> &str {
        "staged tile"
    }
}

#[device]
impl<T: Plain> Source for Staged<T> {
    unsafe fn get(&self, index: usize) -> T {
        // SAFETY: the caller vouches for it.
        unsafe { *self.start.offset(index).as_ref() }
    }
}

#[device]
impl<S: Source, C: Condition<S::Item>, O: Outputs<S::Item>> Compaction<S, C, O> {
    /// Compacts tiles of `N` items a lane until none is left.
    ///
    /// # Safety
    ///
    /// Only the teams of one launch use the ledger, which is empty and has an entry for each tile.
    unsafe fn take_tiles<const N: usize>(&self, team: Team, ledger: Ledger<'_, impl MemorySpace>) {
        let (items, size, tiles) = (self.items, team.size() * N, ledger.tiles());
        let len = |tile: usize| items.len().saturating_sub(tile * size).min(size);
        // SAFETY: a team reads only the tiles whose tickets it has, and the item before each. In
        // place, it writes after all tiles up to its own have posted, and so have read their items.
        unsafe {
            let load = |tile: usize| -> (Private<[S::Item; N]>, Private<S::Item>) {
                let own =
                    Arrangement::Striped.load_unchecked(team, &items, tile * size, Some(len(tile)));
                let edge = team.map(|lane| match lane.rank() == 0 && tile > 0 && tile < tiles {
                    true => items.get(tile * size - 1),
                    false => zeroed(),
                });
                (own, edge)
            };
            let item_scratch = team.uninitialized_scratch::<S::Item>(1 + size);
            let place_scratch = team.uninitialized_scratch::<Place>(size);
            let (copies, places) = (item_scratch.pointer().offset(1), place_scratch.pointer());
            let mut tile = team.single(|| ledger.take_ticket());
            let (mut own, mut edge) = load(tile);
            while tile < tiles {
                team.for_each_lane(|lane| {
                    if lane.rank() == 0 {
                        item_scratch.pointer().write(edge[lane]);
                    }
                    #[unroll]
                    for item in 0..N {
                        copies.offset(lane.rank() + item * team.size()).write(own[lane][item]);
                    }
                });
                let skipped = usize::from(tile > 0);
                let staged = Staged {
                    start: item_scratch.pointer().offset(1 - skipped),
                    len: skipped + len(tile),
                };
                let marks = self.marks::<N>(team, staged, skipped);
                let (ranks, kept) =
                    team.scan_lanes(&team.map(|lane| marks[lane].count_ones()), 0, |a, b| a + b);
                let next = team.single(|| {
                    ledger.post(tile, Entry::partial(kept as usize));
                    if tile + 1 == tiles { tiles } else { ledger.take_ticket() }
                });
                (own, edge) = load(next);
                Self::list::<N>(team, places, (&marks, &ranks), kept);
                let before = look_back(team, ledger, tile, kept as usize);
                let (first, kept) = (tile * size, kept as usize);
                let record = |rank: usize| {
                    let place = *places.offset(rank).as_ref() as usize;
                    self.outputs.record(first + place, *copies.offset(place).as_ref())
                };
                if self.writes(first + len(tile), before + kept) {
                    team.for_each(0..kept, |rank| {
                        self.outputs.kept().set(before + rank, record(rank))
                    });
                    if const { size_of::<O::Rejected>() > 0 } {
                        team.for_each(0..len(tile) - kept, |rank| {
                            self.outputs.rejected().set(first - before + rank, record(kept + rank));
                        });
                    }
                }
                if tile + 1 == tiles {
                    team.single(|| self.finish(before + kept));
                }
                tile = next;
            }
        }
    }

    /// For each lane, a bit for each of its run of items that is kept. The first run starts at `first`.
    ///
    /// # Safety
    ///
    /// The items are staged.
    unsafe fn marks<const N: usize>(
        &self,
        team: Team,
        staged: Staged<S::Item>,
        first: usize,
    ) -> Private<u32> {
        team.map(|lane| {
            let (own, mut marks) = (first + lane.rank() * N, 0_u32);
            let mut mark = |item: usize| {
                // SAFETY: the item and the one before it are staged.
                if unsafe { self.condition.holds(&staged, own + item, staged.get(own + item)) } {
                    marks |= 1 << item;
                }
            };
            if own + N <= staged.len {
                #[unroll]
                for item in 0..N {
                    mark(item);
                }
            } else {
                for item in 0..staged.len.saturating_sub(own) {
                    mark(item);
                }
            }
            marks
        })
    }

    /// Lists the places of the `kept` marked items, and after them, if they are wanted, the others'.
    ///
    /// # Safety
    ///
    /// There is room for the tile, and `ranks` counts the marks of lower lanes.
    unsafe fn list<const N: usize>(
        team: Team,
        places: Pointer<Place>,
        (marks, ranks): (&Private<u32>, &Private<u32>),
        kept: u32,
    ) {
        team.for_each_lane(|lane| {
            let own = (lane.rank() * N) as u32;
            let append = |mut bits: u32, mut to: Pointer<Place>| {
                while bits != 0 {
                    // SAFETY: the counts give each item an entry of its own.
                    unsafe { to.write((own + bits.trailing_zeros()) as Place) };
                    (bits, to) = (bits & (bits - 1), to.offset(1));
                }
            };
            append(marks[lane], places.offset(ranks[lane] as usize));
            if const { size_of::<O::Rejected>() > 0 } {
                append(
                    marks[lane] ^ ((1 << N) - 1),
                    places.offset((kept + own - ranks[lane]) as usize),
                );
            }
        });
    }
}

/// Returns how many items are kept before a tile that keeps `kept`, and posts the sum.
///
/// # Safety
///
/// The team has the tile's ticket, and has posted its count.
#[device]
unsafe fn look_back<M: MemorySpace>(
    team: Team,
    ledger: Ledger<'_, M>,
    tile: usize,
    kept: usize,
) -> usize {
    // SAFETY: the holders of earlier tickets have started, and wait only for tiles before their own.
    unsafe {
        let (mut earlier, mut back) = (Entry::partial(0), 0);
        while !earlier.is_complete() {
            let entries = team.map(|lane| ledger.before(tile, back + lane.rank()));
            earlier = earlier.extended(team.reduce_lanes(&entries, |near, far| near.extended(far)));
            back += team.size();
        }
        let before = earlier.count();
        team.single(|| ledger.post(tile, Entry::complete(before + kept)));
        before
    }
}
