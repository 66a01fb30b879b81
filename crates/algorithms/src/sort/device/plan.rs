//! Which digits get a pass, decided on the device from their counts.

use granum::{DeviceType, Plain, Team, bit_cast, device};

use super::job::Job;
use super::tuning::{
    FEW_REPEATS, PEAK_DEVIATIONS, RUN_DEVIATIONS, RUN_MARGIN, SAVED_CROWDED_PASSES, SAVED_PASSES,
    WEAK_DIGIT_SHARE,
};
use crate::sort::RadixKey;

/// The passes of a sort. Sets of places are masks, in which bit 0 is the least significant digit.
#[derive(Clone, Copy, DeviceType)]
pub struct Plan {
    /// The places at which the keys differ.
    pub varying: u64,
    /// The places that the first round sorts: the most significant of the varying ones.
    pub leading: u64,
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
    limits: Limits,
) {
    let scratch = team.scratch::<u32>(u64::BITS as usize);
    let peaks = scratch.pointer();
    // SAFETY: the job has these counters, and no more places than a code has bits.
    team.for_each(0..(job.places as usize) << job.digit_bits, |counter| unsafe {
        let (low, high) = job.count(counter);
        let count = ((high.load() as usize) << u32::BITS) + low.load() as usize;
        // Positive floats are ordered as their bits are.
        let peak = if count == job.len() { CONSTANT } else { bit_cast(count as f32) };
        peaks.offset(counter >> job.digit_bits).fetch_max(peak);
    });
    // SAFETY: as above, and no other lane uses the plan in this launch.
    team.single(|| unsafe {
        let peak = |place: u32| *peaks.offset(place as usize).as_ref();
        job.plan.at(0).write(choose(job.len(), (job.places, job.digit_bits), peak, limits));
    });
}

/// Picks the fewest leading places after which runs of equal prefixes are expected to fit a tile.
/// A wrong guess costs time only: the finish notices, and all varying places are sorted after all.
#[device]
fn choose(
    len: usize,
    (places, bits): (u32, u32),
    peak: impl Fn(u32) -> u32,
    limits: Limits,
) -> Plan {
    let (len, max_reach) = (len as f32, (limits.capacity - limits.min_stride) as f32);
    let mean = len / (1_u32 << bits) as f32;
    // Keys that come many times each make even the most uniform place's counts uneven.
    let (mut varying, mut repeats) = (0_u64, len);
    for place in 0..places {
        if peak(place) != CONSTANT {
            let excess = (bit_cast::<u32, f32>(peak(place)) - mean) / PEAK_DEVIATIONS;
            varying |= 1 << place;
            repeats = repeats.min(excess * excess / mean);
        }
    }
    let reach = |run: f32| {
        run * RUN_MARGIN
            + (run * repeats.max(1.0)).sqrt() * RUN_DEVIATIONS
            + repeats * RUN_DEVIATIONS
    };
    let (mut leading, mut run) = (0_u64, len);
    for place in (0..places).rev() {
        if peak(place) != CONSTANT && reach(run) > max_reach {
            let share = bit_cast::<u32, f32>(peak(place)) / len;
            leading |= 1 << place;
            run *= if share > WEAK_DIGIT_SHARE { 1.0 } else { share };
        }
    }
    let worthwhile = if repeats > FEW_REPEATS { SAVED_CROWDED_PASSES } else { SAVED_PASSES };
    if (varying ^ leading).count_ones() < worthwhile || leading == 0 {
        return Plan { varying, leading: varying, stride: 0, reach: 0 };
    }
    let needed = reach(run).min(max_reach) as u32;
    let stride = (limits.capacity - needed).min(limits.max_stride);
    Plan { varying, leading, stride, reach: limits.capacity - stride }
}
