//! The first item that meets a condition, and the questions that it answers.

use std::marker::PhantomData;

use granum::memory::steady;
use granum::space::{HostLauncher, Strategy};
use granum::view::storage::Writable;
use granum::view::{Layout, ViewBase};
use granum::{
    AtomicView, ExecutionSpace, Kernel, MemorySpace, Plain, Result, Team, Teams, kernel, ops,
};

use super::condition::{Descends, Differs, Gives};
use super::tile::Tile;
use super::tuning::{self, FIND_LANES, FIND_TEAMS_PER_UNIT, HOST_FIND_BLOCK, with_items};
use super::{Condition, cell, read_back};
use crate::access::{Given, IntoSource, Sequence, Source};
use crate::comparator::Comparator;
use crate::merge::Zipped;

/// The index of the first item that equals `value`.
///
/// # Errors
///
/// As for [`Find::run`].
pub fn find<E: ExecutionSpace, T: Plain + ops::PartialEq>(
    exec: &E,
    items: impl IntoSource<E::Memory, Item = T>,
    value: T,
) -> Result<Option<usize>> {
    find_if(exec, items, kernel!(|item: T| item == value))
}

/// The index of the first item that `predicate` is true of. [`Find`] has the options.
///
/// # Errors
///
/// As for [`Find::run`].
pub fn find_if<E: ExecutionSpace, S: IntoSource<E::Memory>>(
    exec: &E,
    items: S,
    predicate: impl Kernel<(S::Item,), Output = bool>,
) -> Result<Option<usize>> {
    Find::new(items, predicate).run(exec)
}

/// Whether `predicate` is true of some item.
///
/// # Errors
///
/// As for [`Find::run`].
pub fn any<E: ExecutionSpace, S: IntoSource<E::Memory>>(
    exec: &E,
    items: S,
    predicate: impl Kernel<(S::Item,), Output = bool>,
) -> Result<bool> {
    Ok(find_if(exec, items, predicate)?.is_some())
}

/// Whether `predicate` is true of every item.
///
/// # Errors
///
/// As for [`Find::run`].
pub fn all<E: ExecutionSpace, S: IntoSource<E::Memory>>(
    exec: &E,
    items: S,
    predicate: impl Kernel<(S::Item,), Output = bool>,
) -> Result<bool> {
    Ok(Find::with(items.into_source(), Gives::<_, false>(predicate)).run(exec)?.is_none())
}

/// Whether two sequences have the same length and equal items.
///
/// # Errors
///
/// As for [`Find::run`].
pub fn equal<E: ExecutionSpace, T: Plain + ops::PartialEq>(
    exec: &E,
    first: impl IntoSource<E::Memory, Item = T>,
    second: impl IntoSource<E::Memory, Item = T>,
) -> Result<bool> {
    let (first, second) = (first.into_source(), second.into_source());
    Ok(first.checked_len()? == second.checked_len()?
        && Find::mismatch(Given(first), Given(second)).run(exec)?.is_none())
}

/// Whether no item goes before its predecessor in the order of `comparator`.
///
/// # Errors
///
/// As for [`Find::run`].
pub fn is_sorted<E: ExecutionSpace, S: IntoSource<E::Memory>>(
    exec: &E,
    items: S,
    comparator: impl Comparator<S::Item>,
) -> Result<bool> {
    Ok(Find::unsorted(items, comparator).run(exec)?.is_none())
}

/// The search for the first item that meets a condition. It needs no workspace.
///
/// It ends soon after a match, but some later items may be tested too.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let x = View::from_slice(&exec, "x", &[1, 4, 9, 7])?;
/// assert_eq!(find_if(&exec, &x, kernel!(|x| x > 3))?, Some(1));
/// let mut sorted_until = View::zeros(&exec, "sorted until", [])?;
/// Find::unsorted(&x, Ascending).run_into(&exec, &mut sorted_until)?;
/// assert_eq!(sorted_until.value()?, 3);
/// # Ok::<(), granum::Error>(())
/// ```
#[must_use]
pub struct Find<M, S, C> {
    items: S,
    condition: C,
    memory: PhantomData<M>,
}

impl<M: MemorySpace, S: Source, P: Kernel<(S::Item,), Output = bool>> Find<M, S, Gives<P, true>> {
    /// The search for an item that `predicate` is true of.
    pub fn new(items: impl IntoSource<M, Source = S>, predicate: P) -> Self {
        Self::with(items.into_source(), Gives(predicate))
    }
}

impl<M: MemorySpace, S: Source, C: Comparator<S::Item>> Find<M, S, Descends<C>> {
    /// The search for an item that goes before its predecessor in the order of `comparator`.
    pub fn unsorted(items: impl IntoSource<M, Source = S>, comparator: C) -> Self {
        Self::with(items.into_source(), Descends(comparator))
    }
}

impl<M: MemorySpace, A: Source<Item: ops::PartialEq>, B: Source<Item = A::Item>>
    Find<M, Zipped<A, B>, Differs>
{
    /// The search for an index at which two sequences of one length differ.
    pub fn mismatch(
        first: impl IntoSource<M, Source = A>,
        second: impl IntoSource<M, Source = B>,
    ) -> Self {
        Self::with(Zipped(first.into_source(), second.into_source()), Differs)
    }
}

impl<M: MemorySpace, S: Source, C: Condition<S::Item>> Find<M, S, C> {
    fn with(items: S, condition: C) -> Self {
        Self { items, condition, memory: PhantomData }
    }

    /// Runs it, and waits for the index.
    ///
    /// # Errors
    ///
    /// Lengths differ, memory runs out, or a launch has faulted.
    pub fn run(self, exec: &impl ExecutionSpace<Memory = M>) -> Result<Option<usize>> {
        let len = self.items.len();
        let index = read_back(exec, "find", |index| self.run_into(exec, index))?;
        Ok((index < len).then_some(index))
    }

    /// Runs it without waiting, and leaves the index, or else the length, in a view of rank 0.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run).
    pub fn run_into(
        self,
        exec: &impl ExecutionSpace<Memory = M>,
        index: &mut ViewBase<impl Writable, usize, 0, M, impl Layout>,
    ) -> Result<()> {
        let (Self { items, condition, .. }, found) = (self, cell(index).as_atomic());
        steady(|| {
            start(exec, found, items.checked_len()?)?;
            exec.dispatch(Hunt { items, condition, found })
        })
    }
}

fn start<E: ExecutionSpace>(exec: &E, found: Found<'_, E::Memory>, len: usize) -> Result<()> {
    exec.parallel_for(0..1, kernel!("find: start", |_| found.store([], len)))
}

/// The least index that has matched so far, or the length. Reads rely on its never being greater.
type Found<'a, M> = AtomicView<'a, usize, 0, M>;

/// A search of borrowed items.
struct Hunt<'a, M, S, C> {
    items: S,
    condition: C,
    found: Found<'a, M>,
}

impl<M: MemorySpace, S: Source, C: Condition<S::Item>> Hunt<'_, M, S, C> {
    /// Teams start about in order, so those that start after a match leave at once.
    fn in_tiles<const N: usize>(self, exec: &impl ExecutionSpace<Memory = M>) -> Result<()> {
        let (Self { items, condition, found }, device) = (self, exec.properties());
        let (len, lanes) = (items.len(), tuning::lanes(device, FIND_LANES));
        let tiles = len.div_ceil(lanes * N);
        let run = tiles.div_ceil(device.compute_units * FIND_TEAMS_PER_UNIT).max(1);
        let search = kernel!("find", |team: Team| {
            for number in team.rank() * run..tiles.min(team.rank() * run + run) {
                let tile = Tile::<N>::new(team, number, len);
                if team.single(|| found.load([])) < tile.first {
                    return;
                }
                // SAFETY: the tile is in range, and the items are borrowed.
                let marks =
                    unsafe { tile.marks(team, &items, &tile.load(team, &items), &condition) };
                let own = team.map(|lane| match marks[lane] {
                    0 => len,
                    marks => tile.index(team, lane, marks.trailing_zeros() as usize),
                });
                let least = team.reduce_lanes(&own, |a, b| a.min(b));
                if least < len {
                    team.single(|| found.fetch_min([], least));
                    return;
                }
            }
        });
        exec.parallel_for(Teams::new(tiles.div_ceil(run), lanes), search)
    }
}

impl<E: ExecutionSpace, S: Source, C: Condition<S::Item>> Strategy<E>
    for Hunt<'_, E::Memory, S, C>
{
    type Output = Result<()>;

    fn on_teams(self, exec: &E) -> Result<()> {
        with_items!(S::Item, N => self.in_tiles::<N>(exec))
    }

    /// Threads take blocks in turn, so that all advance from the front.
    fn on_host(self, exec: &E, host: &impl HostLauncher) -> Result<()> {
        let (len, Self { items, condition, found }) = (self.items.len(), self);
        let tasks = len.div_ceil(HOST_FIND_BLOCK).min(host.worker_count());
        let search = kernel!("find", |task: usize| {
            let mut first = task * HOST_FIND_BLOCK;
            while first < found.load([]) {
                // A minimum of narrow offsets vectorises, and a loop that stops at a match does not.
                let mut least = u32::MAX;
                for offset in 0..HOST_FIND_BLOCK.min(len - first) {
                    let index = first + offset;
                    // SAFETY: the index is in range, and the items are borrowed.
                    let holds = unsafe { condition.holds(&items, index, items.get(index)) };
                    least = least.min(if holds { offset as u32 } else { u32::MAX });
                }
                if least != u32::MAX {
                    found.fetch_min([], first + least as usize);
                }
                first += tasks * HOST_FIND_BLOCK;
            }
        });
        exec.parallel_for(0..tasks, search)
    }
}
