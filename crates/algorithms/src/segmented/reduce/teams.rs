//! Segmented reduction on a GPU.
//!
//! A lane reduces a tiny segment and a warp a short one. Longer ones are listed in chunks, which a
//! team reduces each; the team that ends a segment's last chunk combines them all, in order.

use granum::memory::Arena;
use granum::reducer::Partial;
use granum::{
    DeviceType, ExecutionSpace, Integer, Kernel, MemorySpace, Plain, RawView, Reducer, Result,
    Team, Teams, device, kernel,
};

use super::ranges::{reduce_range, reduce_tiny};
use super::{Call, LABEL, Reduction};
use crate::access::{Sink, Source};
use crate::segmented::audit::{
    Audit, Counters, audit_words, counter_bytes, expect_disjoint, settled, take_counters, together,
};
use crate::segmented::tuning::{
    LANE_REDUCE_MAX, REDUCE_CHUNK, REDUCE_TEAMS_PER_UNIT, TEAM_SIZE, WARP_REDUCE_ITEMS,
    WARP_REDUCE_MAX,
};

/// A part of a long segment. Those of one segment are listed in a row.
#[derive(Clone, Copy, DeviceType)]
struct Chunk {
    segment: usize,
    /// The segment's bounds. Lavapipe makes a loop's uniform reads once more after its last turn, so
    /// reading them through `segment` would follow an entry that was never listed.
    bounds: (usize, usize),
    /// Where the segment's first chunk is listed.
    first: usize,
}

/// The chunks of the long segments, and their partial results `P`.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Chunks<'a, M: MemorySpace, P: Plain> {
    list: RawView<'a, Chunk, 1, M>,
    partials: RawView<'a, P, 1, M>,
    /// One word: how many are listed.
    count: Counters<'a, M>,
    /// At each segment's first chunk, how many of its chunks are done.
    done: Counters<'a, M>,
}

/// The most chunks that disjoint segments of `len` items have.
fn most_chunks(len: usize) -> usize {
    len / WARP_REDUCE_MAX
}

fn counter_lengths(len: usize, claimed: usize) -> [usize; 3] {
    [audit_words(claimed), 1, most_chunks(len)]
}

/// The workspace of [`Chunks::new`].
pub(super) fn workspace_bytes<M: MemorySpace, P: Plain>(len: usize, claimed: usize) -> usize {
    counter_bytes::<M>(&counter_lengths(len, claimed))
        + Arena::<M>::footprint::<Chunk>(most_chunks(len))
        + Arena::<M>::footprint::<P>(most_chunks(len))
}

#[device]
impl<'a, M: MemorySpace, P: Plain> Chunks<'a, M, P> {
    /// An empty list for `len` items, and the state of an audit that may claim `claimed` of them.
    #[host]
    pub fn new(
        exec: &impl ExecutionSpace<Memory = M>,
        arena: &mut Arena<'a, M>,
        len: usize,
        claimed: usize,
    ) -> Result<(Self, Counters<'a, M>)> {
        let [state, count, done] = take_counters(exec, arena, counter_lengths(len, claimed))?;
        // SAFETY: only listed chunks are read, and their partial results once they are done.
        let (list, partials) =
            unsafe { (arena.take(most_chunks(len))?, arena.take(most_chunks(len))?) };
        Ok((Self { list: list.into_raw(), partials: partials.into_raw(), count, done }, state))
    }

    /// Lists the chunks of a segment, if it is long.
    pub fn add(&self, segment: usize, begin: usize, end: usize) {
        if end - begin > WARP_REDUCE_MAX {
            let count = (end - begin).div_ceil(REDUCE_CHUNK);
            let first = self.count.fetch_add(0, count as u32) as usize;
            expect_disjoint(first + count <= self.list.len());
            for place in first..first + count {
                // SAFETY: the counter gives each segment places of its own, which are in range.
                unsafe {
                    self.list.write_unchecked(place, Chunk { segment, bounds: (begin, end), first })
                };
            }
        }
    }
}

pub(super) fn run<E: ExecutionSpace, S: Source, R: Reducer<S::Item>>(
    exec: &E,
    call: Call<'_, E::Memory, impl Integer, S, impl Sink<Item = R::Value>, R>,
) -> Result<()> {
    let Call { segments, reduction, mut arena } = call;
    let len = reduction.items.len();
    let (chunks, state) =
        Chunks::new(exec, &mut arena, len, if segments.are_chained() { 0 } else { len })?;
    let audit = Audit { segments, len, state };
    // SAFETY: the indices are those of the segments.
    let list = kernel!(|index: usize| unsafe {
        audit.inspect(index, index + 1, |segment, begin, end| chunks.add(segment, begin, end));
    });
    exec.launch_range(LABEL, audit.count(), list)?;
    audit.finish(exec)?;
    // SAFETY: if the audit fails, this does not run.
    unsafe { reduce_listed(exec, audit, kernel!(|all: usize| all), chunks, reduction) }
}

/// Reduces the first segments: as many as `limit` gives for the number of all.
///
/// # Safety
///
/// Those are in range, each has an output, and the long ones are listed once.
pub(super) unsafe fn reduce_listed<E: ExecutionSpace, S: Source, R: Reducer<S::Item>>(
    exec: &E,
    audit: Audit<'_, impl Integer, E::Memory>,
    limit: impl Kernel<(usize,), Output = usize>,
    chunks: Chunks<'_, E::Memory, Partial<R, S::Item>>,
    reduction: Reduction<S, impl Sink<Item = R::Value>, R, Partial<R, S::Item>>,
) -> Result<()> {
    let (device, len) = (exec.properties(), audit.len);
    let most_teams = device.compute_units * REDUCE_TEAMS_PER_UNIT;
    let warps = audit.count().div_ceil(per_warp(len, audit.count(), device.warp_width));
    let short_teams = warps.div_ceil(TEAM_SIZE / device.warp_width).min(most_teams);
    let long_teams = most_chunks(len).min(most_teams);
    let reduce = kernel!("segmented reduce", |team: Team| {
        // SAFETY: each segment is short or is listed, and the teams share each kind.
        unsafe {
            if team.rank() >= long_teams {
                let count = limit.call(audit.count());
                reduce_short(
                    team,
                    (team.rank() - long_teams, short_teams),
                    (audit, count),
                    reduction,
                );
            } else {
                for index in (team.rank()..settled(chunks.count, 0) as usize).step_by(long_teams) {
                    reduce_chunk(team, index, chunks, reduction);
                }
            }
        }
    });
    exec.parallel_for(Teams::new(long_teams + short_teams, TEAM_SIZE), reduce)
}

/// The segments that a warp takes at a time. Long ones keep it busy, so it then takes fewer than it
/// has lanes.
#[device]
fn per_warp(len: usize, count: usize, width: usize) -> usize {
    let average = (len / count.max(1)).clamp(1, WARP_REDUCE_ITEMS);
    (WARP_REDUCE_ITEMS as u32 / average as u32).min(width as u32) as usize
}

/// Reduces the short segments among the first `count`, as the `rank`th of `teams` teams.
///
/// # Safety
///
/// Those are in range, and no other team has this rank.
#[device]
unsafe fn reduce_short<O: Integer, M: MemorySpace, S: Source, D, R: Reducer<S::Item>>(
    team: Team,
    (rank, teams): (usize, usize),
    (audit, count): (Audit<'_, O, M>, usize),
    reduction: Reduction<S, D, R, Partial<R, S::Item>>,
) where
    D: Sink<Item = R::Value>,
{
    let operator = reduction.reducer.operator();
    let per_warp = per_warp(audit.len, count, team.warp_width());
    // SAFETY: the segments are in range, and a lane or its warp finishes each.
    team.for_each_warp(team.warp_width(), |warp| unsafe {
        let mut first = (rank * warp.count() + warp.rank()) * per_warp;
        while first < count {
            let own = warp.map(|lane| {
                let segment = first + lane.rank();
                if lane.rank() >= per_warp || segment >= count {
                    return (segment, 0, 0);
                }
                let (begin, end) = audit.bounds(segment);
                if end - begin <= LANE_REDUCE_MAX {
                    let item = |index: usize| reduction.item(index);
                    reduction.finish(segment, reduce_tiny(begin..end, operator, item));
                }
                (segment, begin, end)
            });
            let fits_warp = |(_, begin, end): (usize, usize, usize)| {
                end - begin > LANE_REDUCE_MAX && end - begin <= WARP_REDUCE_MAX
            };
            together(warp, &own, fits_warp, |(segment, begin, end)| {
                let total = reduce_range(warp, begin..end, operator, |index| reduction.item(index));
                warp.single(|| reduction.finish(segment, total));
            });
            first += teams * warp.count() * per_warp;
        }
    });
}

/// # Safety
///
/// The audit has passed, the chunk is listed, and no other team has it.
#[device]
unsafe fn reduce_chunk<M: MemorySpace, S: Source, D, R: Reducer<S::Item>>(
    team: Team,
    index: usize,
    chunks: Chunks<'_, M, Partial<R, S::Item>>,
    reduction: Reduction<S, D, R, Partial<R, S::Item>>,
) where
    D: Sink<Item = R::Value>,
{
    let operator = reduction.reducer.operator();
    // SAFETY: the count of done chunks orders each partial result's write before its read.
    unsafe {
        let Chunk { segment, bounds: (begin, end), first } = chunks.list.read_unchecked(index);
        let count = (end - begin).div_ceil(REDUCE_CHUNK);
        let begin = begin + (index - first) * REDUCE_CHUNK;
        let items = begin..end.min(begin + REDUCE_CHUNK);
        let mut total = reduce_range(team, items, operator, |index| reduction.item(index));
        if count > 1 {
            let partial = total;
            let done = team.single(|| {
                chunks.partials.write_unchecked(index, partial);
                chunks.done.fetch_add_acq_rel(first, 1) as usize + 1
            });
            if done < count {
                return;
            }
            total = team
                .reduce(first..first + count, operator, |at| chunks.partials.read_unchecked(at));
        }
        team.single(|| reduction.finish(segment, total));
    }
}
