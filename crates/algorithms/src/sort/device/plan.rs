//! Which digits get a pass, decided on the device from their counts.

use granum::{DeviceType, Min, Number, Plain, Sum, Team, bit_cast, device};

use super::job::Job;
use super::levels::Levels;
use super::tuning::{
    FEW_DIGITS_DIVISOR, FEW_REPEATS, FEW_SAMPLES, PEAK_DEVIATIONS, RUN_DEVIATIONS, RUN_MARGIN,
    SAVED_CROWDED_PASSES, SAVED_PASSES, SPIKE_DEVIATIONS, WEAK_DIGIT_SHARE,
};
use crate::access::Source;
use crate::sort::RadixKey;
use crate::sort::sample::sample_index;

/// The passes of a sort. Sets of places are masks, in which bit 0 is the least significant digit.
#[derive(Clone, Copy, DeviceType)]
pub struct Plan {
    /// The places at which the keys differ.
    pub varying: u64,
    /// The places that the first round sorts: the most significant varying ones, or of the levels.
    pub leading: u64,
    pub levels: Levels,
    /// The distance between the points from which the finish looks for the end of a run.
    pub stride: u32,
    /// How far it looks.
    pub reach: u32,
}

#[device]
impl Plan {
    /// Whether a finish follows the first round.
    pub fn has_finish(self) -> bool {
        self.leading != self.varying
    }

    /// The plan with a finish after the `leading` places, which leave runs of at most `needed` items.
    fn finishing(self, leading: u64, needed: f32, limits: Limits) -> Self {
        let needed = (needed as u32).min(limits.capacity - limits.min_stride);
        let stride = (limits.capacity - needed).min(limits.max_stride);
        Self { leading, stride, reach: limits.capacity - stride, ..self }
    }

    /// Whether at least `passes` of its passes would be saved by these places instead.
    fn gains_by(self, leading: u64, passes: u32) -> bool {
        leading != 0 && leading.count_ones() + passes <= self.leading.count_ones()
    }
}

/// What a finish can do.
#[derive(Clone, Copy, DeviceType)]
pub struct Limits {
    /// The most items in a tile.
    pub capacity: u32,
    /// The least stride; the capacity if there is to be no finish.
    pub min_stride: u32,
    /// The greatest stride.
    pub max_stride: u32,
}

/// Stands for the greatest count of a digit that all keys share.
const CONSTANT: u32 = u32::MAX;

/// Writes the job's plan.
///
/// # Safety
///
/// One team calls it, after all have counted.
#[device]
pub unsafe fn make<K: RadixKey, V: Plain>(
    team: Team,
    job: &Job<'_, K, V, K::Bits>,
    (levels, limits): (Levels, Limits),
) {
    let (peak_scratch, used_scratch) =
        (team.scratch::<u32>(u64::BITS as usize), team.scratch::<u32>(u64::BITS as usize));
    // For each place, its greatest count and how many of its digits occur.
    let (peaks, used) = (peak_scratch.pointer(), used_scratch.pointer());
    // SAFETY: the job has these counters, and no more places than a mask has bits. No other lane
    // uses the plan in this launch.
    unsafe {
        team.for_each(0..(job.all_places as usize) << job.digit_bits, |counter| {
            let (low, high) = job.count(counter);
            let count = ((high.load() as usize) << u32::BITS) + low.load() as usize;
            // Positive floats are ordered as their bits are.
            let peak = if count == job.len() { CONSTANT } else { bit_cast(count as f32) };
            if count > 0 {
                peaks.offset(counter >> job.digit_bits).fetch_max(peak);
                used.offset(counter >> job.digit_bits).fetch_add(1);
            }
        });
        let (plan, are_few, digits) = team.single(|| {
            let peak = |place: u32| *peaks.offset(place as usize).as_ref();
            let plan = choose(
                job.len(),
                (job.places, job.all_places, job.digit_bits),
                peak,
                (levels, limits),
            );
            job.plan.at(0).write(plan);
            let (most, digits) =
                (0..job.places as usize).fold((0_u32, 0_u32), |(most, sum), place| {
                    let own = *used.offset(place).as_ref();
                    (most.max(own), sum + own)
                });
            (plan, most * FEW_DIGITS_DIVISOR <= 1 << job.digit_bits, digits)
        });
        if are_few && !plan.has_finish() && plan.varying.count_ones() > SAVED_PASSES {
            let leading = plan.varying & telling_places(team, job, digits);
            if plan.gains_by(leading, SAVED_PASSES) {
                job.plan.at(0).write(plan.finishing(leading, 0.0, limits));
            }
        }
    }
}

/// The leading places that tell the keys apart, if a sample seems to have them all: it has each of
/// the `digits` that occur in all places together. Runs then hold equal keys, however long they are.
#[device]
unsafe fn telling_places<K: RadixKey, V: Plain>(
    team: Team,
    job: &Job<'_, K, V, K::Bits>,
    digits: u32,
) -> u64 {
    let (bits, word) = (job.digit_bits, u32::BITS);
    let one = <K::Bits as Number>::ONE;
    // SAFETY: the sample is written before it is read, and each place has a bit for each digit.
    unsafe {
        let code_scratch = team.uninitialized_scratch::<K::Bits>(FEW_SAMPLES);
        let seen_scratch = team.scratch::<u32>((size_of::<K>() << u8::BITS) / word as usize);
        let (codes, seen) = (code_scratch.pointer(), seen_scratch.pointer());
        let found = team.reduce(0..FEW_SAMPLES, Sum, |number| {
            let code = job.coder.code(job.keys.source.get(sample_index(number, job.len())));
            codes.offset(number).write(code);
            (0..job.places).fold(0_u32, |found, place| {
                let digit = (code >> (place * bits)).cast::<u32>() & ((1 << bits) - 1);
                let (at, bit) = ((place << bits) + digit, 1 << (((place << bits) + digit) % word));
                found + (seen.offset((at / word) as usize).fetch_or(bit) & bit == 0) as u32
            })
        });
        if found != digits {
            return u64::MAX;
        }
        // Equal codes wrap around to the greatest.
        let closest = team.reduce(0..FEW_SAMPLES * FEW_SAMPLES / 2, Min, |pair| {
            let code = |number: usize| *codes.offset(number % FEW_SAMPLES).as_ref();
            ((code(pair) ^ code(pair + 1 + pair / FEW_SAMPLES)) - one).cast::<u64>()
        });
        u64::MAX << (((closest + 1) | 1).ilog2() / bits)
    }
}

/// The standard deviation of a `count` of keys that come `repeats` times each.
#[device]
fn deviation(count: f32, repeats: f32) -> f32 {
    (count * repeats.max(1.0)).sqrt()
}

/// The room for runs of such keys that have an average length of `run`.
#[device]
pub fn reach(run: f32, repeats: f32) -> f32 {
    run * RUN_MARGIN + (deviation(run, repeats) + repeats) * RUN_DEVIATIONS
}

/// Picks the fewest leading places after which runs of equal prefixes are expected to fit a tile.
/// A wrong guess costs time only: the finish notices, and all varying places are sorted after all.
#[device]
fn choose(
    len: usize,
    (places, all_places, bits): (u32, u32, u32),
    peak: impl Fn(u32) -> u32,
    (levels, limits): (Levels, Limits),
) -> Plan {
    let (len, max_reach) = (len as f32, (limits.capacity - limits.min_stride) as f32);
    let radix = (1_u32 << bits) as f32;
    let mean = len / radix;
    let greatest = |place: u32| if peak(place) == CONSTANT { len } else { bit_cast(peak(place)) };
    // Keys that come many times each make even the most uniform place's counts uneven.
    let (mut varying, mut repeats) = (0_u64, len);
    for place in 0..places {
        if peak(place) != CONSTANT {
            let excess = (greatest(place) - mean) / PEAK_DEVIATIONS;
            varying |= 1 << place;
            repeats = repeats.min(excess * excess / mean);
        }
    }
    let reach = |run: f32| reach(run, repeats);
    let worthwhile = if repeats > FEW_REPEATS { SAVED_CROWDED_PASSES } else { SAVED_PASSES };
    let all = Plan { varying, leading: varying, levels, stride: 0, reach: 0 };

    let (mut leading, mut run) = (0_u64, len);
    for place in (0..places).rev() {
        if peak(place) != CONSTANT && reach(run) > max_reach {
            let share = greatest(place) / len;
            leading |= 1 << place;
            run *= if share > WEAK_DIGIT_SHARE { 1.0 } else { share };
        }
    }
    let plan = if all.gains_by(leading, worthwhile) {
        all.finishing(leading, reach(run), limits)
    } else {
        all
    };

    // A further digit divides a run of levels evenly, except for spikes, which its counts show.
    (leading, run) = (0, len);
    for place in (places..all_places).rev() {
        if reach(run) > max_reach {
            let spike =
                (greatest(place) - mean - deviation(mean, repeats) * SPIKE_DEVIATIONS).max(0.0);
            run = if leading == 0 { greatest(place) } else { run / radix + spike };
            leading |= 1 << place;
        }
    }
    let is_better =
        reach(run) <= max_reach && all.gains_by(leading, worthwhile) && plan.gains_by(leading, 1);
    if is_better { all.finishing(leading, reach(run), limits) } else { plan }
}
