//! The finish: items that are in order by their leading digits are cut into tiles between runs of
//! equal prefixes, and one team sorts each tile.

use granum::{DeviceType, Integer, Number, Plain, Team, device};

use super::job::{Job, Signal};
use super::pass::Move;
use super::plan::Plan;
use super::tile_sort::TileSort;
use super::tuning::PROBES;
use crate::access::{Sequence, Sink, Source};
use crate::sort::RadixKey;

/// Where a tile begins, and what its sides must satisfy for the whole to be in order. That holds by
/// itself unless a run was too long and is cut in two.
#[derive(Clone, Copy, DeviceType)]
pub struct Cut<B> {
    index: usize,
    /// No code in the tile before is greater. Both bounds are unshifted.
    ceiling: B,
    /// No code in the tile after is less.
    floor: B,
}

/// What a launch of the finish does. It is a constant.
#[device]
#[derive(Clone, Copy, PartialEq, DeviceType)]
pub enum Turn {
    /// Sorts the tiles that suit a [streamed](TileSort::streamed_if) sort, and marks the others.
    Streamed,
    /// Sorts the marked tiles, or all if the job has no marks.
    Held,
}

/// The moves that follow the first round.
#[device]
fn moves<'a, K: RadixKey, V: Plain>(
    job: &Job<'a, K, V, K::Bits>,
    plan: Plan,
) -> (Move<'a, K>, Move<'a, V>) {
    let passes = plan.leading.count_ones();
    (Move::after(job.keys, false, passes, passes), Move::after(job.values, false, passes, passes))
}

/// Writes cut `number`, if the plan has it: the first end of a run within reach of that many strides.
/// It clears the mark of the tile that begins there.
///
/// # Safety
///
/// The first round has ended, and each of the job's cuts is given to one lane.
#[device]
pub unsafe fn cut<K: RadixKey, V: Plain>(job: &Job<'_, K, V, K::Bits>, number: usize) {
    // SAFETY: the plan is made, and only keys below the length are read.
    unsafe {
        let (plan, len) = (job.plan.get(0), job.len());
        let start = number * plan.stride as usize;
        if !plan.has_finish() || start >= len + plan.stride as usize {
            return;
        }
        if number < job.marks.len() {
            job.marks.set(number, 0);
        }
        let clean = |index: usize| Cut {
            index,
            ceiling: <K::Bits as Integer>::MAX,
            floor: <K::Bits as Number>::ZERO,
        };
        if start == 0 || start >= len {
            return job.cuts.set(number, clean(start.min(len)));
        }
        let keys = moves(job, plan).0.from;
        let (place, coder) = (plan.leading.trailing_zeros(), job.coder);
        let (digit, shift) = job.digit(plan.levels, place);
        let prefix = |index: usize| match place < job.places {
            true => coder.code(keys.get(index)) >> shift,
            false => digit.source(keys.get(index)) >> shift,
        };
        let run = prefix(start - 1);
        // The run includes all before `low`, and the cut is at most `high`.
        let (mut low, mut high) = (start, len.min(start + plan.reach as usize));
        while low < high {
            let probe = |step: usize| low + (high - low) * (step + 1) / (PROBES + 1);
            let mut inside = 0;
            #[unroll]
            for step in 0..PROBES {
                inside += (prefix(probe(step)) == run) as usize;
            }
            let next_low = if inside == 0 { low } else { probe(inside - 1) + 1 };
            (low, high) = (next_low, probe(inside));
        }
        if low == len || prefix(low) != run {
            return job.cuts.set(number, clean(low));
        }
        let pivot = job.coder.unshifted().code(keys.get(low));
        job.cuts.set(number, Cut { index: low, ceiling: pivot, floor: pivot });
    }
}

/// Sorts the team's tiles into the destination, and signals if that leaves the whole out of order.
///
/// # Safety
///
/// The cuts are written, and the teams have the geometry's shape. A job with marks gets both turns,
/// in order.
#[device]
pub unsafe fn finish<K: RadixKey, V: Plain, const BITS: u32, const N: usize>(
    team: Team,
    job: &Job<'_, K, V, K::Bits>,
    turn: Turn,
) {
    // SAFETY: cuts ascend and are at most a stride and a reach apart, which is a tile's capacity.
    unsafe {
        let plan = job.plan.get(0);
        let (is_streamed, any_marked) = (turn == Turn::Streamed, job.signal(Signal::Marked));
        let takes_all = is_streamed || job.marks.len() == 0;
        if !plan.has_finish() || (!takes_all && *any_marked.as_ref() == 0) {
            return;
        }
        let (keys, values) = moves(job, plan);
        let tiles = job.len().div_ceil(plan.stride as usize);
        let sides = |number: usize| {
            let own = number.min(tiles - 1);
            (job.cuts.get(own), job.cuts.get(own + 1))
        };
        let (mut number, mut next) = (team.rank(), sides(team.rank()));
        while number < tiles {
            // With few teams on a unit, nothing else would hide the wait for the next cuts.
            let (start, end) = if is_streamed { next } else { sides(number) };
            if is_streamed {
                next = sides(number + team.count());
            }
            if start.index < end.index && (takes_all || job.marks.get(number) != 0) {
                let tile = TileSort::new((keys, values), job.coder, start.index, end.index);
                let bounds = tile.streamed_if(is_streamed).run::<BITS, N>(team);
                let (least, greatest) = bounds.unwrap_or((start.floor, end.ceiling));
                let is_unsorted = least < start.floor || greatest > end.ceiling;
                if is_unsorted {
                    job.signal(Signal::Unsorted).store(1);
                }
                if bounds.is_none() {
                    team.single(|| {
                        job.marks.set(number, 1);
                        any_marked.store(1);
                    });
                }
            }
            number += team.count();
        }
    }
}
