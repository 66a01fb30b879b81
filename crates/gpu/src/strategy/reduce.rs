//! A reduction in one kernel: each team reduces a run of tiles, and the last to finish reduces the
//! teams' results. Which team that is does not change the order of any operation.

use granum_core::memory::{Arena, Pointer};
use granum_core::space::{Backend, Reduction};
use granum_core::{
    DeviceType, Kernel, MemorySpace, Operator, Plain, Properties, RawView, Result, Team, TeamShape,
    device,
};

use super::tuning::{self, LONGEST_CHAIN, REDUCE_TEAMS_PER_UNIT, with_items};
use super::words::Pieces;

/// How a reduction is divided.
struct Plan {
    shape: TeamShape,
    teams: usize,
    /// Items for each team: a whole number of tiles.
    run: usize,
}

impl Plan {
    fn new<V>(device: &Properties, len: usize, items: usize) -> Self {
        let shape = tuning::team::<V>(device, tuning::REDUCE_TEAM, |lanes| {
            (lanes / device.warp_width + 2) * size_of::<V>()
        });
        let tile = shape.size as usize * items;
        let tiles = len.div_ceil(tile);
        // A team chains its tiles, and the last team chains tiles of results. Where both chains
        // cannot be short, they are equal.
        let longest = LONGEST_CHAIN.max((tiles / tile).isqrt());
        let chain = tiles.div_ceil(device.compute_units * REDUCE_TEAMS_PER_UNIT).clamp(1, longest);
        Self { shape, teams: tiles.div_ceil(chain).max(1), run: chain * tile }
    }
}

/// The bytes that [`launch`] needs, whether or not the operator commutes.
pub(crate) fn workspace<V: Plain, M: MemorySpace>(device: &Properties, len: usize) -> usize {
    let items =
        [with_items!(reduce, V, ITEMS => ITEMS), with_items!(ordered_reduce, V, ITEMS => ITEMS)];
    let [strided, ordered] = items.map(|items| Plan::new::<V>(device, len, items).teams);
    Arena::<M>::footprint::<V>(strided.max(ordered))
}

/// Queues the reduction.
///
/// # Safety
///
/// `counter` is zero whenever a launch of `exec` starts, and nothing else uses it meanwhile.
pub(crate) unsafe fn launch<E: Backend, O: Operator>(
    exec: &E,
    counter: Pointer<u32>,
    reduction: Reduction<'_, E::Memory, O, impl Kernel<(usize,), Output = O::Value>>,
    finish: impl Finish<O::Value>,
) -> Result<()> {
    let Reduction { label, len, operator, item, workspace: given } = reduction;
    let bytes = workspace::<O::Value, E::Memory>(exec.properties(), len);
    Arena::with(exec, given, bytes, |mut arena| {
        macro_rules! launch {
            ($items:ident) => {{
                let Plan { shape, teams, run } =
                    Plan::new::<O::Value>(exec.properties(), len, $items);
                // SAFETY: each team writes its element before the last reads them.
                let mut results = unsafe { arena.take(teams) }?;
                let results = results.raw();
                let kernel = Reduce::<_, _, _, _, _, $items> {
                    operator,
                    item,
                    finish,
                    len,
                    run,
                    results,
                    counter,
                };
                exec.launch_teams(label, teams, shape, kernel)
            }};
        }
        if const { O::COMMUTATIVE } {
            with_items!(reduce, O::Value, ITEMS => launch!(ITEMS))
        } else {
            with_items!(ordered_reduce, O::Value, ITEMS => launch!(ITEMS))
        }
    })
}

/// What the last team does with the result.
#[device]
pub(crate) trait Finish<V>: DeviceType + Copy + Send + Sync {
    fn finish(&self, team: Team, result: V);
}

/// Calls a kernel with it.
#[derive(Clone, Copy, DeviceType)]
pub(crate) struct ToSink<K>(pub(crate) K);

#[device]
impl<V: Plain, K: Kernel<(V,), Output = ()>> Finish<V> for ToSink<K> {
    fn finish(&self, team: Team, result: V) {
        team.single(|| self.0.call(result));
    }
}

/// Sends it to the words of a mailbox.
#[derive(Clone, Copy, DeviceType)]
pub(crate) struct ToHost(pub(crate) Pointer<u64>);

#[device]
impl<V: Plain> Finish<V> for ToHost {
    fn finish(&self, team: Team, result: V) {
        // SAFETY: one lane uses the room, and the mailbox is made for a `V`.
        unsafe {
            let room = team.uninitialized_scratch::<Pieces<V>>(1);
            team.single(|| Pieces::send(room.pointer(), result, self.0));
        }
    }
}

#[derive(Clone, Copy, DeviceType)]
struct Reduce<'a, V, O, K, F, M, const ITEMS: usize> {
    operator: O,
    item: K,
    finish: F,
    len: usize,
    run: usize,
    results: RawView<'a, V, 1, M>,
    /// How many teams have finished.
    counter: Pointer<u32>,
}

#[device]
impl<V, O, K, F, M, const ITEMS: usize> Reduce<'_, V, O, K, F, M, ITEMS>
where
    V: Plain,
    O: Operator<Value = V>,
    K: Kernel<(usize,), Output = V>,
    F: Finish<V>,
    M: MemorySpace,
{
    fn call(&self, team: Team) {
        let start = team.rank() * self.run;
        let len = self.run.min(self.len - start);
        let mut total = self.reduce(team, len, &|offset| self.item.call(start + offset));
        if team.count() > 1 {
            // SAFETY: each team writes its own result, and the counter orders that before the last
            // team's reads.
            let is_last = team.single(|| unsafe {
                self.results.write_unchecked(team.rank(), total);
                let is_last = self.counter.fetch_add_acq_rel(1) as usize == team.count() - 1;
                if is_last {
                    self.counter.store(0);
                }
                is_last
            });
            if !is_last {
                return;
            }
            // SAFETY: as above.
            let result = |rank: usize| unsafe { self.results.read_unchecked(rank) };
            total = self.reduce(team, team.count(), &result);
        }
        self.finish.finish(team, total);
    }

    /// The combination of `len` items.
    fn reduce(&self, team: Team, len: usize, item: &impl Fn(usize) -> V) -> V {
        let (operator, tile) = (self.operator, team.size() * ITEMS);
        let combine = |a: V, b: V| operator.combine(a, b);
        if O::COMMUTATIVE {
            let sums = team.map(|lane| {
                let (mut sum, mut first) = (operator.identity(), 0);
                while first < len {
                    sum = combine(
                        sum,
                        self.share(first, len, tile, (lane.rank(), team.size()), item),
                    );
                    first += tile;
                }
                sum
            });
            return team.reduce_lanes(&sums, combine);
        }
        let (mut sum, mut first) = (operator.identity(), 0);
        while first < len {
            let sums =
                team.map(|lane| self.share(first, len, tile, (lane.rank() * ITEMS, 1), item));
            sum = combine(sum, team.reduce_lanes(&sums, combine));
            first += tile;
        }
        sum
    }

    /// A lane's items of the tile at `first`, as a balanced tree.
    fn share(
        &self,
        first: usize,
        len: usize,
        tile: usize,
        lane: (usize, usize),
        item: &impl Fn(usize) -> V,
    ) -> V {
        let mut values: [V; ITEMS] =
            load(first, len - first, tile, lane, self.operator.identity(), item);
        #[unroll]
        for level in 0..ITEMS.ilog2() {
            #[unroll]
            for pair in 0..ITEMS >> (level + 1) {
                values[pair] = self.operator.combine(values[2 * pair], values[2 * pair + 1]);
            }
        }
        values[0]
    }
}

/// The items at `offset`, `offset + step` and so on, in a tile that starts at `first`. Only `valid`
/// exist, and `filler` stands for the rest. All are fetched before any is used, so loads overlap.
#[device]
pub(super) fn load<V: Plain, const ITEMS: usize>(
    first: usize,
    valid: usize,
    tile: usize,
    (offset, step): (usize, usize),
    filler: V,
    item: &impl Fn(usize) -> V,
) -> [V; ITEMS] {
    let own = first + offset;
    if valid >= tile {
        return std::array::from_fn(|k| item(own + k * step));
    }
    let left = valid.saturating_sub(offset) as u32;
    std::array::from_fn(|k| if ((k * step) as u32) < left { item(own + k * step) } else { filler })
}
