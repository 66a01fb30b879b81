//! The launches of a search.

use granum::memory::{Arena, steady};
use granum::space::{HostLauncher, Strategy};
use granum::{DeviceType, ExecutionSpace, MemorySpace, Plain, Result, Team, Teams, device, kernel};

use super::query::Query;
use super::tree::{Keys, NODE_BITS, NodeIndex, Shape};
use super::tuning::{HOST_BATCH, NODE_KEY_BYTES, Plan, TEAM_SIZE, TEAMS_PER_UNIT, scratch_levels};
use crate::access::{Sink, Source};
use crate::comparator::Comparator;

/// A query for each needle. There are as many outputs as needles.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Batch<S, N, C, Q, D> {
    pub sorted: S,
    pub needles: N,
    pub comparator: C,
    pub query: Q,
    pub output: D,
}

impl<S, N, C, Q, D> Batch<S, N, C, Q, D>
where
    S: Source,
    N: Source<Item = S::Item>,
    C: Comparator<S::Item>,
    Q: Query<D::Item>,
    D: Sink,
{
    pub fn run<M: MemorySpace>(
        self,
        exec: &impl ExecutionSpace<Memory = M>,
        plan: Plan,
        workspace: Option<Arena<'_, M>>,
    ) -> Result<()> {
        let Self { sorted, needles, comparator, query, output } = self;
        let Some(keys) = Keys::new(sorted, plan.shape.levels) else {
            // SAFETY: each index is in range and comes once.
            let nowhere = kernel!("search", |i: usize| unsafe {
                output.set(i, query.answer(sorted, comparator, needles.get(i), 0));
            });
            return exec.parallel_for(0..needles.len(), nowhere);
        };
        steady(|| {
            Arena::with(exec, workspace, plan.shape.workspace_bytes::<S::Item, M>(), |mut arena| {
                let index = keys.index(exec, &mut arena)?;
                let Plan { teams, is_sparse, .. } = plan;
                exec.dispatch(Searcher { batch: self, keys, index, teams, is_sparse })
            })
        })
    }
}

#[derive(Clone, Copy, DeviceType)]
struct Searcher<'a, B, S, T: Plain, M: MemorySpace> {
    batch: B,
    keys: Keys<S>,
    index: NodeIndex<'a, T, M>,
    teams: usize,
    is_sparse: bool,
}

#[device]
impl<T, S, N, C, Q, D, M> Searcher<'_, Batch<S, N, C, Q, D>, S, T, M>
where
    T: Plain,
    S: Source<Item = T>,
    N: Source<Item = T>,
    C: Comparator<T>,
    Q: Query<D::Item>,
    D: Sink,
    M: MemorySpace,
{
    const USES_NODES: bool = size_of::<T>() <= NODE_KEY_BYTES;
    const SCRATCH_LEVELS: u32 = scratch_levels(size_of::<T>());

    fn passes(&self, needle: T, key: T) -> bool {
        self.batch.query.passes(self.batch.comparator, needle, key)
    }

    /// The bits that are open at the top of the index.
    fn indexed_bits(&self) -> u32 {
        if self.keys.shape.levels == 0 { 0 } else { Shape::bits_below(self.keys.shape.levels) }
    }

    /// Settles the `open` low bits of each needle's position, all needles in step.
    fn settle<const B: usize>(&self, needles: [T; B], positions: &mut [usize; B], mut open: u32) {
        if Self::USES_NODES && self.keys.shape.levels > 0 {
            self.probe(needles, positions, open, self.indexed_bits());
            NodeIndex::<T, M>::for_each_level(self.keys.shape, |level| {
                for i in 0..B {
                    let passes = |key| self.passes(needles[i], key);
                    // SAFETY: the levels come in order, after all higher bits.
                    positions[i] = unsafe { self.index.descend(level, positions[i], passes) };
                }
            });
            open = Shape::bits_below(0);
        }
        if Self::USES_NODES && open >= NODE_BITS && self.keys.has_leaves() {
            self.probe(needles, positions, open, NODE_BITS);
            for i in 0..B {
                let passes = |key| self.passes(needles[i], key);
                // SAFETY: there are leaves, and only higher bits are settled.
                positions[i] = unsafe { self.keys.leaf(positions[i], passes) };
            }
        } else {
            self.probe(needles, positions, open, 0);
        }
    }

    /// Settles the bits from `open` down to `left`, one at a time.
    fn probe<const B: usize>(
        &self,
        needles: [T; B],
        positions: &mut [usize; B],
        mut open: u32,
        left: u32,
    ) {
        while open > left {
            open -= 1;
            for i in 0..B {
                positions[i] =
                    self.keys.probe(positions[i], open, |key| self.passes(needles[i], key));
            }
        }
    }

    /// Writes the answer for a needle whose position is settled. The tree has no place for a needle
    /// that passes even the last key.
    ///
    /// # Safety
    ///
    /// `at` is in range and comes once.
    unsafe fn answer(&self, at: usize, needle: T, position: usize, last_key: T) {
        let (batch, last) = (self.batch, self.keys.shape.last);
        let passed = if self.passes(needle, last_key) { last + 1 } else { position.min(last) };
        let answer = batch.query.answer(batch.sorted, batch.comparator, needle, passed);
        // SAFETY: the caller vouches for it.
        unsafe { batch.output.set(at, answer) }
    }

    /// Answers for up to `B` needles, from `first` on.
    ///
    /// # Safety
    ///
    /// `first` is in range, and each needle comes once.
    unsafe fn alone<const B: usize>(&self, first: usize) {
        let count = B.min(self.batch.needles.len() - first);
        // SAFETY: the index is in range.
        let needle = |i: usize| unsafe { self.batch.needles.get(first + i.min(count - 1)) };
        let (needles, mut positions) = (std::array::from_fn(needle), [0; B]);
        let last_key = self.keys.key(self.keys.shape.last);
        let mut open = self.keys.shape.bits();
        while const { B == 1 && Self::USES_NODES } && self.is_sparse && open > NODE_BITS {
            open -= NODE_BITS;
            positions[0] = self.keys.fan(positions[0], open, |key| self.passes(needles[0], key));
        }
        self.settle(needles, &mut positions, open);
        for i in 0..B {
            if i < count {
                // SAFETY: the caller vouches for it.
                unsafe { self.answer(first + i, needles[i], positions[i], last_key) }
            }
        }
    }

    /// Answers for a team's share of the needles, with the top of the tree in scratch memory. It is
    /// stored level by level, so that lanes at one depth read different banks.
    ///
    /// # Safety
    ///
    /// Each team of the launch comes once.
    unsafe fn together(&self, team: Team) {
        let bits = self.keys.shape.bits();
        let depth = bits.saturating_sub(self.indexed_bits()).min(Self::SCRATCH_LEVELS);
        let (open, end) = (bits - depth, 1_u32 << depth);
        // SAFETY: the first phase writes nodes `1..end`, and the second reads no others.
        unsafe {
            let mut scratch = team.uninitialized_scratch::<T>(1 << Self::SCRATCH_LEVELS);
            let top = scratch.raw();
            team.for_each(1..end as usize, |node| {
                let level = (node as u32 | 1).ilog2();
                let block = 2 * (node - (1 << level));
                top.write_unchecked(node, self.keys.separator(block, bits - 1 - level));
            });
            team.for_each_lane(|lane| {
                let last_key = self.keys.key(self.keys.shape.last);
                let mut at = team.rank() * team.size() + lane.rank();
                while at < self.batch.needles.len() {
                    let (needle, mut node) = (self.batch.needles.get(at), 1_u32);
                    #[unroll]
                    for level in 0..Self::SCRATCH_LEVELS {
                        if level < depth {
                            let key = top.read_unchecked(node as usize);
                            node = 2 * node + self.passes(needle, key) as u32;
                        }
                    }
                    let mut position = [((node - end) as usize) << open];
                    self.settle([needle], &mut position, open);
                    self.answer(at, needle, position[0], last_key);
                    at += team.count() * team.size();
                }
            });
        }
    }

    #[host]
    fn in_batches<const B: usize>(self, exec: &impl ExecutionSpace) -> Result<()> {
        let (searcher, batches) = (self, self.batch.needles.len().div_ceil(B));
        // SAFETY: each batch is in range and comes once.
        exec.parallel_for(0..batches, kernel!("search", |i| unsafe { searcher.alone::<B>(i * B) }))
    }
}

impl<E, T, S, N, C, Q, D> Strategy<E> for Searcher<'_, Batch<S, N, C, Q, D>, S, T, E::Memory>
where
    E: ExecutionSpace,
    T: Plain,
    S: Source<Item = T>,
    N: Source<Item = T>,
    C: Comparator<T>,
    Q: Query<D::Item>,
    D: Sink,
{
    type Output = Result<()>;

    fn on_teams(self, exec: &E) -> Result<()> {
        if self.teams == 0 {
            return self.in_batches::<1>(exec);
        }
        let (searcher, teams) = (self, Teams::new(self.teams, TEAM_SIZE).per_unit(TEAMS_PER_UNIT));
        // SAFETY: each team comes once.
        exec.parallel_for(teams, kernel!("search", |team| unsafe { searcher.together(team) }))
    }

    fn on_host(self, exec: &E, _: &impl HostLauncher) -> Result<()> {
        self.in_batches::<HOST_BATCH>(exec)
    }
}
