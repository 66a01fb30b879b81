//! Segmented reduction on a GPU.
//!
//! A lane reduces a tiny segment and a warp a short one. Longer ones are listed in chunks, which a
//! team reduces each; the team that ends a segment's last chunk combines them all, in order.

use granum::memory::Arena;
use granum::reducer::Partial;
use granum::{
    DeviceType, ExecutionSpace, Integer, MemorySpace, Operator, Plain, RawView, Reducer, Result,
    Team, Teams, device, kernel,
};

use super::{Call, LABEL, Reduction};
use crate::access::{Sink, Source};
use crate::segmented::audit::{
    Audit, Counters, audit_words, counter_bytes, expect_disjoint, settled, take_counters, together,
};
use crate::segmented::tuning::{
    LANE_REDUCE_MAX, REDUCE_CHUNK, TEAM_SIZE, TEAMS_PER_UNIT, WARP_REDUCE_ITEMS, WARP_REDUCE_MAX,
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

#[derive(Clone, Copy, DeviceType)]
struct Chunks<'a, M: MemorySpace> {
    list: RawView<'a, Chunk, 1, M>,
    /// One word: how many are listed.
    count: Counters<'a, M>,
    /// At each segment's first chunk, how many of its chunks are done.
    done: Counters<'a, M>,
}

/// The most chunks that disjoint segments of `len` items have.
fn most_chunks(len: usize) -> usize {
    len / WARP_REDUCE_MAX
}

fn counter_lengths(len: usize) -> [usize; 3] {
    [audit_words(len), 1, most_chunks(len)]
}

pub(super) fn workspace_bytes<M: MemorySpace, P: Plain>(len: usize) -> usize {
    counter_bytes::<M>(&counter_lengths(len))
        + Arena::<M>::footprint::<Chunk>(most_chunks(len))
        + Arena::<M>::footprint::<P>(most_chunks(len))
}

pub(super) fn run<E: ExecutionSpace, S: Source, R: Reducer<S::Item>>(
    exec: &E,
    call: Call<'_, E::Memory, impl Integer, S, impl Sink<Item = R::Value>, R>,
) -> Result<()> {
    let Call { segments, reduction, mut arena } = call;
    let len = reduction.items.len();
    let [state, count, done] = take_counters(exec, &mut arena, counter_lengths(len))?;
    // SAFETY: only listed chunks are read, and their partial results once they are done.
    let (mut list, mut partials) =
        unsafe { (arena.take(most_chunks(len))?, arena.take(most_chunks(len))?) };
    let (chunks, partials) = (Chunks { list: list.raw(), count, done }, partials.raw());
    let audit = Audit { segments, len, state };
    list_chunks(exec, audit, chunks)?;

    // Long segments keep a warp busy, so it then takes fewer than it has lanes.
    let properties = exec.properties();
    let average = (len / audit.count().max(1)).clamp(1, WARP_REDUCE_ITEMS);
    let per_warp = (WARP_REDUCE_ITEMS / average).min(properties.warp_width);
    let short_teams = audit.count().div_ceil(per_warp * (TEAM_SIZE / properties.warp_width));
    let long_teams = most_chunks(len).min(properties.compute_units * TEAMS_PER_UNIT);
    let reduce = kernel!("segmented reduce", |team: Team| {
        // SAFETY: the audit has passed, and each segment is short or is listed.
        unsafe {
            let listed = settled(chunks.count, 0) as usize;
            if team.rank() >= long_teams {
                reduce_short(team, team.rank() - long_teams, per_warp, audit, reduction);
            } else {
                for index in (team.rank()..listed).step_by(long_teams) {
                    reduce_chunk(team, index, chunks, partials, reduction);
                }
            }
        }
    });
    exec.parallel_for(Teams::new(long_teams + short_teams, TEAM_SIZE), reduce)
}

/// Audits the segments, and lists the chunks of the long ones.
fn list_chunks<E: ExecutionSpace>(
    exec: &E,
    audit: Audit<'_, impl Integer, E::Memory>,
    chunks: Chunks<'_, E::Memory>,
) -> Result<()> {
    // SAFETY: the indices are those of the segments, and each gets places of its own in the list.
    let list = kernel!(|index: usize| unsafe {
        audit.inspect(index, index + 1, |segment, begin, end| {
            if end - begin > WARP_REDUCE_MAX {
                let count = (end - begin).div_ceil(REDUCE_CHUNK);
                let first = chunks.count.fetch_add(0, count as u32) as usize;
                expect_disjoint(first + count <= chunks.list.len());
                for place in first..first + count {
                    chunks
                        .list
                        .write_unchecked(place, Chunk { segment, bounds: (begin, end), first });
                }
            }
        });
    });
    exec.launch_range(LABEL, audit.count(), list)?;
    audit.finish(exec)
}

/// Reduces the short segments of the `run`th team, `per_warp` for each warp.
///
/// # Safety
///
/// The audit has passed, and no other team has this run.
#[device]
unsafe fn reduce_short<O: Integer, M: MemorySpace, S: Source, D, R: Reducer<S::Item>>(
    team: Team,
    run: usize,
    per_warp: usize,
    audit: Audit<'_, O, M>,
    reduction: Reduction<S, D, R, Partial<R, S::Item>>,
) where
    D: Sink<Item = R::Value>,
{
    let operator = reduction.reducer.operator();
    // SAFETY: the segments are in range, and a lane or its warp finishes each.
    team.for_each_warp(team.warp_width(), |warp| unsafe {
        let first = (run * warp.count() + warp.rank()) * per_warp;
        let own = warp.map(|lane| {
            let segment = first + lane.rank();
            if lane.rank() >= per_warp || segment >= audit.count() {
                return (segment, 0, 0);
            }
            let (begin, end) = audit.bounds(segment);
            if end - begin <= LANE_REDUCE_MAX {
                let add = |total, index| operator.combine(total, reduction.item(index));
                reduction.finish(segment, (begin..end).fold(operator.identity(), add));
            }
            (segment, begin, end)
        });
        let fits_warp = |(_, begin, end): (usize, usize, usize)| {
            end - begin > LANE_REDUCE_MAX && end - begin <= WARP_REDUCE_MAX
        };
        together(warp, &own, fits_warp, |(segment, begin, end)| {
            let total = warp.reduce(begin..end, operator, |index| reduction.item(index));
            warp.single(|| reduction.finish(segment, total));
        });
    });
}

/// # Safety
///
/// The audit has passed, the chunk is listed, and no other team has it.
#[device]
unsafe fn reduce_chunk<M: MemorySpace, S: Source, D, R: Reducer<S::Item>>(
    team: Team,
    index: usize,
    chunks: Chunks<'_, M>,
    partials: RawView<'_, Partial<R, S::Item>, 1, M>,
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
        let mut total = team.reduce(items, operator, |index| reduction.item(index));
        if count > 1 {
            let partial = total;
            let done = team.single(|| {
                partials.write_unchecked(index, partial);
                chunks.done.fetch_add_acq_rel(first, 1) as usize + 1
            });
            if done < count {
                return;
            }
            total = team.reduce(first..first + count, operator, |at| partials.read_unchecked(at));
        }
        team.single(|| reduction.finish(segment, total));
    }
}
