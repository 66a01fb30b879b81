//! A round in one launch, for items that are too many or too small for a [`onesweep`](super::onesweep).
//!
//! The items are divided into a chunk for each team. A pass has two [`Stage`](crate::stage::Stage)s: the digits of each
//! chunk are counted, and then its tiles are moved one after another. The sort's opening count
//! serves its first pass.

use std::ops::Range;

use granum::{Plain, Private, Team, device};

use super::count::{chunk, tally};
use super::geometry::digit_bits;
use super::job::Job;
use super::pass::{Pass, Round, Tile};
use super::tuning::{ROOMY_LANES, SUMMED_ROWS};
use crate::sort::RadixKey;

/// Takes part in a round, for as long as [`patience`](crate::stage::patience) lasts.
///
/// # Safety
///
/// As for [`Round::of`]. Only the teams of one launch call it, which is the geometry's.
#[device]
pub unsafe fn round<K: RadixKey, V: Plain, const BITS: u32, const N: usize>(
    team: Team,
    job: &Job<'_, K, V, K::Bits>,
    (is_retry, patience): (bool, u32),
) {
    // SAFETY: each stage has its own counters and follows the one before, and each chunk has a row.
    unsafe {
        let round = Round::of(job, is_retry);
        let mut number = !is_retry as u32;
        while number < 2 * round.steps {
            let (index, is_count) = (number / 2, number % 2 == 0);
            let stage = job.stage(is_retry, number, team.count() as u32);
            stage.share(team, |rank| {
                let items = chunk((rank, team.count()), job.len(), team.size() * N);
                let pass = round.step(job, index).roomy_if(team.size() <= ROOMY_LANES);
                if index == round.passes {
                    if !is_count {
                        pass.copy(team, items.start, items.end);
                    }
                } else if is_count {
                    let row = job.chunk_counts(rank, pass.place);
                    let write = |digit: usize, count: u32| row.offset(digit).write(count);
                    let (keys, bits) = ((pass.keys.from.at(0), items), digit_bits(team, BITS));
                    tally::<K, N>(team, keys, (1, bits), |key, _| pass.digit.of(key), write);
                } else {
                    let cursors = cursors::<K, V, BITS>(team, job, rank, pass.place);
                    pass.scatter_all::<BITS, N>(team, items, cursors);
                }
            });
            number += 1;
            if number < 2 * round.steps && !stage.ends(team, patience) {
                return;
            }
        }
    }
}

/// In each digit's lane, the items with a lower digit at `place`, or the same in an earlier chunk.
///
/// # Safety
///
/// The chunks before `rank` have their rows for that place.
#[device]
unsafe fn cursors<K: RadixKey, V: Plain, const BITS: u32>(
    team: Team,
    job: &Job<'_, K, V, K::Bits>,
    rank: usize,
    place: u32,
) -> Private<usize> {
    let bits = digit_bits(team, BITS);
    // SAFETY: the job has these counters, and the caller vouches for the rows.
    let counts = team.map(|lane| unsafe {
        if lane.rank() >= 1 << bits {
            return (0, 0);
        }
        let (low, high) = job.count(((place as usize) << bits) + lane.rank());
        let total = ((*high.as_ref() as usize) << u32::BITS) + *low.as_ref() as usize;
        let mut before = 0;
        for first in (0..rank).step_by(SUMMED_ROWS) {
            let rows: [u32; SUMMED_ROWS] = std::array::from_fn(|row| {
                *job.chunk_counts((first + row).min(rank - 1), place).offset(lane.rank()).as_ref()
            });
            #[unroll]
            for row in 0..SUMMED_ROWS {
                before += if first + row < rank { rows[row] as usize } else { 0 };
            }
        }
        (total, before)
    });
    let (starts, _) = team.scan_lanes(&team.map(|lane| counts[lane].0), 0, |a, b| a + b);
    team.map(|lane| starts[lane] + counts[lane].1)
}

#[device]
impl<K: RadixKey, V: Plain> Pass<'_, K, V, K::Bits> {
    /// Moves these items tile by tile. Each digit's lane has the index that its first goes to.
    ///
    /// # Safety
    ///
    /// They exist, nothing writes them in this pass, and each digit has its own room.
    pub unsafe fn scatter_all<const BITS: u32, const N: usize>(
        &self,
        team: Team,
        items: Range<usize>,
        mut cursors: Private<usize>,
    ) {
        let size = team.size() * N;
        // SAFETY: the caller's promise.
        unsafe {
            let mut tile = self.load::<N>(team, items.start, items.end);
            for first in items.clone().step_by(size) {
                // Loads that start early overlap the ranking too, but take a second tile of registers.
                let is_early = self.is_roomy;
                let load = |is_due: bool| match is_due {
                    true => self.load::<N>(team, first + size, items.end),
                    false => Tile::empty(team),
                };
                let early = load(is_early);
                let (moved, late) = self.scatter::<usize, _, BITS, N>(
                    team,
                    &tile,
                    |_, _| (),
                    |lane, _| cursors[lane],
                    |moved| {
                        (team.map(|lane| cursors[lane] + moved[lane] as usize), load(!is_early))
                    },
                );
                (cursors, tile) = (moved, if is_early { early } else { late });
            }
        }
    }
}
