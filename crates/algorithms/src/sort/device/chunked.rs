//! A pass in two launches, in which no team waits for another, for any number of items.
//!
//! Each team has a chunk of the items. It counts its chunk's digits in the first launch, and moves
//! its tiles one after another in the second. The sort's opening count serves its first pass.

use granum::{Plain, Team, device};

use super::count::{chunk, tally};
use super::geometry::digit_bits;
use super::job::Job;
use super::pass::Round;
use crate::sort::RadixKey;

/// Writes the team's row of the ledger, if the round has a pass `index`.
///
/// # Safety
///
/// As for [`Round::of`]. The round's earlier steps are done, and the launch is the geometry's.
#[device]
pub unsafe fn count<K: RadixKey, V: Plain, const BITS: u32, const N: usize>(
    team: Team,
    job: &Job<'_, K, V, K::Bits>,
    (is_retry, index): (bool, u32),
) {
    let bits = digit_bits(team, BITS);
    // SAFETY: the chunk is a part of the items, and each team has a row.
    unsafe {
        let round = Round::of(job, is_retry);
        if index < round.passes {
            let pass = round.step(job, index);
            let row = job.chunk_counts(team.rank(), pass.place);
            let keys = (pass.keys.from.at(0), chunk(team, job.len(), team.size() * N));
            let write = |digit: usize, count: u32| row.offset(digit).write(count);
            tally(team, keys, (1, bits), |key, _| pass.digit.of(key), write);
        }
    }
}

/// Moves the team's chunk, if the round has a step `index`.
///
/// # Safety
///
/// As for [`count`], whose launch comes before this one unless the step is the sort's first or can
/// only be a copy.
#[device]
pub unsafe fn scatter<K: RadixKey, V: Plain, const BITS: u32, const N: usize>(
    team: Team,
    job: &Job<'_, K, V, K::Bits>,
    (is_retry, index): (bool, u32),
) {
    let (bits, size) = (digit_bits(team, BITS), team.size() * N);
    let items = chunk(team, job.len(), size);
    // SAFETY: the counts of lower digits and of earlier chunks and tiles give each its own room.
    unsafe {
        let round = Round::of(job, is_retry);
        if index >= round.steps {
            return;
        }
        let pass = round.step(job, index);
        if index == round.passes {
            return pass.copy(team, items.start, items.end);
        }
        let counts = team.map(|lane| {
            if lane.rank() >= 1 << bits {
                return (0, 0);
            }
            let (low, high) = job.count(((pass.place as usize) << bits) + lane.rank());
            let total = ((*high.as_ref() as usize) << u32::BITS) + *low.as_ref() as usize;
            let row =
                |rank: usize| *job.chunk_counts(rank, pass.place).offset(lane.rank()).as_ref();
            (total, (0..team.rank()).fold(0, |before, rank| before + row(rank) as usize))
        });
        let (starts, _) = team.scan_lanes(&team.map(|lane| counts[lane].0), 0, |a, b| a + b);
        let mut cursors = team.map(|lane| starts[lane] + counts[lane].1);
        let mut tile = pass.load::<N>(team, items.start, items.end);
        for first in items.clone().step_by(size) {
            (cursors, tile) = pass.scatter::<usize, _, BITS, N>(
                team,
                &tile,
                |_, _| (),
                |lane, _| cursors[lane],
                |moved| {
                    let cursors = team.map(|lane| cursors[lane] + moved[lane] as usize);
                    (cursors, pass.load::<N>(team, first + size, items.end))
                },
            );
        }
    }
}
