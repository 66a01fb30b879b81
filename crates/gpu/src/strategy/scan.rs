//! A scan in one pass: each team scans a tile in scratch memory, and learns what precedes it from
//! the [`Ledger`].
//!
//! Where a team cannot count on others to progress, it computes the items of a tile that keeps it
//! waiting. If they may be overwritten by then, earlier launches fill the ledger instead, at the cost
//! of a second read of all items, and nothing ever waits.

use granum_core::memory::{Arena, Pointer};
use granum_core::space::{Backend, Reduction};
use granum_core::{
    DeviceType, Kernel, MemorySpace, Operator, Plain, Prefix, Properties, Result, Team, TeamShape,
    Warp, device, kernel,
};

use super::ledger::{Ledger, Tree};
use super::reduce::load;
use super::tuning::{self, Order, with_items};
use super::words::Pieces;

fn plan<V: Plain>(device: &Properties, len: usize) -> (TeamShape, Tree) {
    let items = with_items!(scan, V, ITEMS => ITEMS);
    let width = |lanes: usize| device.warp_width.min(lanes);
    let shape = tuning::team::<V>(device, tuning::SCAN_TEAM, |lanes| {
        let (warps, width) = (lanes / width(lanes), width(lanes));
        let rooms = (look_back_warps(warps) + 1) * width * size_of::<Pieces<V>>();
        (lanes * items + warps + most_parts(width)) * size_of::<V>() + rooms + SCRATCH_PADDING
    });
    let lanes = shape.size as usize;
    (shape, Tree::new(len.div_ceil(lanes * items), width(lanes)))
}

/// What aligning a team's few scratch arrays can add.
const SCRATCH_PADDING: usize = 64;

const TILE_BITS: usize = crate::driver::Command::MAX_TEAMS.ilog2() as usize;

/// The parts of a look-back among the most teams that a launch can have.
#[device]
fn most_parts(width: usize) -> usize {
    TILE_BITS.div_ceil(width.ilog2() as usize) + 1
}

/// The warps that look back, each at its own parts.
#[device]
fn look_back_warps(warps: usize) -> usize {
    warps.min(tuning::LOOK_BACK_WARPS)
}

/// The bytes that [`launch`] needs.
pub(crate) fn workspace<V: Plain, M: MemorySpace>(device: &Properties, len: usize) -> usize {
    Arena::<M>::footprint::<u64>(plan::<V>(device, len).1.words::<V>())
}

/// Queues the scan. If `in_place`, the sink may change what an item is computed from.
pub(crate) fn launch<E: Backend, O: Operator>(
    exec: &E,
    scan: Reduction<'_, E::Memory, O, impl Kernel<(usize,), Output = O::Value>>,
    initial: Option<O::Value>,
    in_place: bool,
    sink: impl Kernel<(usize, Prefix<O::Value>), Output = ()>,
) -> Result<()> {
    let Reduction { label, len, operator, item, workspace: given } = scan;
    let (shape, tree) = plan::<O::Value>(exec.properties(), len);
    let is_single_pass = exec.properties().forward_progress || !in_place;
    let (patience, order) = tuning::look_back(exec.properties());
    Arena::with(
        exec,
        given,
        workspace::<O::Value, E::Memory>(exec.properties(), len),
        |mut arena| {
            // SAFETY: one tile reads no word. Otherwise they are cleared here, or all written by the
            // launches before the one that reads them.
            let mut words = unsafe { arena.take::<u64>(tree.words::<O::Value>()) }?;
            if tree.tiles > 1 && is_single_pass {
                // SAFETY: the range is the view's.
                unsafe { exec.zero(words.region(), words.len() * size_of::<u64>()) }?;
            }
            let ledger = Ledger::new(tree, words.raw(), patience);
            with_items!(scan, O::Value, ITEMS => {
                let scan = |pass| {
                    let kernel = Scan::<_, _, _, _, _, ITEMS> { operator, item, sink, initial, len, ledger, pass, order };
                    exec.launch_teams(label, tree.tiles, shape, kernel)
                };
                if is_single_pass && tree.tiles > 1 {
                    return scan(Pass::Only);
                }
                if tree.tiles > 1 {
                    scan(Pass::Totals)?;
                    (1..tree.levels).try_for_each(|level| fill_level(exec, label, shape, ledger, operator, level))?;
                }
                scan(Pass::Prefixes)
            })
        },
    )
}

/// Computes a level of the ledger from the one below, with a warp for each entry.
fn fill_level<E: Backend, V: Plain>(
    exec: &E,
    label: &'static str,
    shape: TeamShape,
    ledger: Ledger<'_, V, E::Memory>,
    operator: impl Operator<Value = V>,
    level: usize,
) -> Result<()> {
    let shape = TeamShape { size: 1 << ledger.tree.shift, ..shape };
    // SAFETY: the level below is complete, and the warp is alone in its team.
    let fill = kernel!(|team: Team| unsafe {
        let room = team.uninitialized_scratch::<Pieces<V>>(team.size());
        team.for_each_warp(team.size(), |warp| {
            let first = team.rank() * warp.size();
            let group = (level - 1, (first, warp.size()));
            let (_, total) = ledger.gather(warp, room.pointer(), group, operator);
            ledger.publish(warp, room.pointer(), level, team.rank(), total);
        });
    });
    exec.launch_teams(label, ledger.tree.ancestor(ledger.tree.tiles, level), shape, fill)
}

/// What a launch of [`Scan`] does. One kernel has them all, so it is compiled once.
#[device]
#[derive(Clone, Copy, PartialEq, DeviceType)]
enum Pass {
    /// Publishes totals, looks back and calls the sink.
    Only,
    /// Publishes the totals of level 0.
    Totals,
    /// Looks back at a complete ledger and calls the sink.
    Prefixes,
}

#[derive(Clone, Copy, DeviceType)]
struct Scan<'a, V, O, K, S, M, const ITEMS: usize> {
    operator: O,
    item: K,
    sink: S,
    initial: Option<V>,
    len: usize,
    ledger: Ledger<'a, V, M>,
    pass: Pass,
    order: Order,
}

#[device]
impl<V, O, K, S, M, const ITEMS: usize> Scan<'_, V, O, K, S, M, ITEMS>
where
    V: Plain,
    O: Operator<Value = V>,
    K: Kernel<(usize,), Output = V>,
    S: Kernel<(usize, Prefix<V>), Output = ()>,
    M: MemorySpace,
{
    fn call(&self, team: Team) {
        let (width, preceding) = (team.warp_width(), self.ledger.tree.parts());
        let (warps, run) = (team.size() / width, width * ITEMS);
        let tile = match self.order {
            Order::Start if self.pass == Pass::Only => team.single(|| self.ledger.take_ticket()),
            Order::Start | Order::Launch => team.rank(),
            Order::Backwards => team.count() - 1 - team.rank(),
        };
        let start = |warp: Warp| self.len.min((tile * warps + warp.rank()) * run);
        // SAFETY: each warp has its own run of `sums` and its own rooms. It writes its own `parts`,
        // which others read in later phases.
        unsafe {
            let sums = team.uninitialized_scratch::<V>(team.size() * ITEMS);
            // What precedes the tile, from the farthest part on, and then each warp's total.
            let parts = team.uninitialized_scratch::<V>(most_parts(width) + warps);
            let rooms =
                team.uninitialized_scratch::<Pieces<V>>((look_back_warps(warps) + 1) * width);
            let (sums, parts, rooms) = (sums.pointer(), parts.pointer(), rooms.pointer());
            let own = |warp: Warp| sums.offset(warp.rank() * run);
            // Later tiles wait for this one's total. If that can be had in any order, it goes out
            // before the scan.
            team.for_each_warp(width, |warp| {
                let totals =
                    warp.map(|lane| self.stage(start(warp), own(warp), lane.rank(), width));
                let total = if O::COMMUTATIVE {
                    warp.reduce_lanes(&totals, |a, b| self.operator.combine(a, b))
                } else {
                    self.scan_run(warp, own(warp))
                };
                parts.offset(preceding + warp.rank()).write(total);
            });
            team.for_each_warp(width, |warp| {
                self.publish(warp, tile, parts.offset(preceding), rooms);
                if self.pass != Pass::Totals {
                    if O::COMMUTATIVE {
                        self.scan_run(warp, own(warp));
                    }
                    self.look_back(warp, tile, parts, rooms);
                }
            });
            if self.pass == Pass::Totals {
                return;
            }
            team.for_each_warp(width, |warp| {
                warp.for_each_lane(|lane| {
                    let initial = self.initial.unwrap_or(self.operator.identity());
                    let base = self.fold(initial, parts, preceding + warp.rank());
                    self.emit(start(warp), own(warp), base, lane.rank(), width);
                });
            });
        }
    }

    /// Puts a lane's items of the run at `start` in `sums`, and combines them. Neighbouring lanes
    /// load neighbouring items.
    unsafe fn stage(&self, start: usize, sums: Pointer<V>, lane: usize, width: usize) -> V {
        let (item, identity) = (|index: usize| self.item.call(index), self.operator.identity());
        let items: [V; ITEMS] =
            load(start, self.len - start, width * ITEMS, (lane, width), identity, &item);
        let mut total = identity;
        #[unroll]
        for k in 0..ITEMS {
            // SAFETY: the caller vouches for the run, and the element is this lane's.
            unsafe { sums.offset(k * width + lane).write(items[k]) };
            if O::COMMUTATIVE {
                total = self.operator.combine(total, items[k]);
            }
        }
        total
    }

    /// Replaces the warp's run of items by their inclusive scan, and returns their total. Each lane
    /// scans neighbouring items.
    unsafe fn scan_run(&self, warp: Warp, sums: Pointer<V>) -> V {
        let operator = self.operator;
        // SAFETY: in each phase, each lane accesses elements of its own.
        unsafe {
            let own = warp.map(|lane| {
                let mut own = *sums.offset(lane.rank() * ITEMS).cast::<[V; ITEMS]>().as_ref();
                #[unroll]
                for k in 1..ITEMS {
                    own[k] = operator.combine(own[k - 1], own[k]);
                }
                own
            });
            let totals = warp.map(|lane| own[lane][ITEMS - 1]);
            let totals = warp.inclusive_scan(&totals, |a, b| operator.combine(a, b));
            let lower = warp.shuffle_up(&totals, 1);
            warp.for_each_lane(|lane| {
                let before = if lane.rank() == 0 { operator.identity() } else { lower[lane] };
                #[unroll]
                for k in 0..ITEMS {
                    sums.offset(lane.rank() * ITEMS + k)
                        .write(operator.combine(before, own[lane][k]));
                }
            });
            warp.broadcast(&totals, warp.size() - 1)
        }
    }

    /// The last warp publishes the tile's total, given each warp's.
    unsafe fn publish(
        &self,
        warp: Warp,
        tile: usize,
        totals: Pointer<V>,
        rooms: Pointer<Pieces<V>>,
    ) {
        if warp.rank() != warp.count() - 1 || self.pass == Pass::Prefixes {
            return;
        }
        let room = rooms.offset(look_back_warps(warp.count()) * warp.size());
        let top = if self.pass == Pass::Only { self.ledger.tree.levels } else { 1 };
        // SAFETY: the entries are of this and earlier tiles.
        unsafe {
            let total = warp.single(|| self.fold(self.operator.identity(), totals, warp.count()));
            self.ledger.publish_upwards(warp, room, tile, total, top, self.operator);
        }
    }

    /// The first warps fetch the parts of what precedes the tile.
    unsafe fn look_back(
        &self,
        warp: Warp,
        tile: usize,
        parts: Pointer<V>,
        rooms: Pointer<Pieces<V>>,
    ) {
        let (tree, readers) = (self.ledger.tree, look_back_warps(warp.count()));
        let mut part = warp.rank();
        while warp.rank() < readers && part < tree.parts() {
            let (room, run) = (rooms.offset(warp.rank() * warp.size()), tree.part(tile, part));
            // SAFETY: the entries are of earlier tiles.
            unsafe {
                let tile_total = |tile: usize| self.tile_total(warp, tile);
                let total = self.ledger.combine(warp, room, run, self.operator, tile_total);
                parts.offset(tree.parts() - 1 - part).write(total);
            }
            part += readers;
        }
    }

    /// What the team of a full `tile` publishes, computed by one warp in the same order.
    fn tile_total(&self, warp: Warp, tile: usize) -> V {
        let (identity, width) = (self.operator.identity(), warp.size());
        let combine = |a: V, b: V| self.operator.combine(a, b);
        (tile * warp.count()..(tile + 1) * warp.count()).fold(identity, |before, run| {
            let totals = warp.map(|lane| {
                let (own, step) = if O::COMMUTATIVE { (1, width) } else { (ITEMS, 1) };
                let first = run * width * ITEMS + lane.rank() * own;
                (0..ITEMS).fold(identity, |total, k| {
                    let item = self.item.call(first + k * step);
                    if O::COMMUTATIVE || k > 0 { combine(total, item) } else { item }
                })
            });
            let total = if O::COMMUTATIVE {
                warp.reduce_lanes(&totals, combine)
            } else {
                warp.broadcast(&warp.inclusive_scan(&totals, combine), width - 1)
            };
            combine(before, total)
        })
    }

    /// `first` combined with `count` values.
    unsafe fn fold(&self, first: V, values: Pointer<V>, count: usize) -> V {
        (0..count as u32).fold(first, |sum, i| {
            // SAFETY: the caller vouches for the values.
            self.operator.combine(sum, unsafe { *values.offset(i as usize).as_ref() })
        })
    }

    /// Calls the sink for a lane's items of the run at `start`, which `base` precedes.
    unsafe fn emit(&self, start: usize, sums: Pointer<V>, base: V, lane: usize, width: usize) {
        let through = |position: usize| {
            // SAFETY: the caller vouches for the run.
            self.operator.combine(base, unsafe { *sums.offset(position).as_ref() })
        };
        let emit = |position: usize| {
            let exclusive = if position == 0 { base } else { through(position - 1) };
            self.sink.call(start + position, Prefix { exclusive, inclusive: through(position) });
        };
        let valid = self.len - start;
        if valid >= width * ITEMS {
            #[unroll]
            for k in 0..ITEMS {
                emit(k * width + lane);
            }
        } else {
            (lane..valid).step_by(width).fold((), |(), position| emit(position));
        }
    }
}
