//! The bins that a tile's codes are dealt into: 16-bit counters in scratch memory.

use granum::memory::Pointer;
use granum::{DeviceType, Team, device};

use super::tuning::CROWD;
use crate::sort::RadixBits;

/// Two bins share a word.
pub const HALF: u32 = u16::BITS;

/// The words of bins for each lane. An odd number keeps lanes that scan their own in different banks.
#[device]
pub fn bin_words(items: usize) -> usize {
    (items / 2) | 1
}

/// A monotone map from a range of codes to bins.
#[derive(Clone, Copy, DeviceType)]
pub struct Bins<B> {
    least: B,
    shift: u32,
    scale: u32,
}

#[device]
impl<B: RadixBits> Bins<B> {
    pub fn new(least: B, greatest: B, bins: u32) -> Self {
        let width = B::BITS - (greatest - least).leading_zeros();
        let shift = if B::BITS > u32::BITS { width.saturating_sub(u32::BITS) } else { 0 };
        let range = ((greatest - least) >> shift).cast::<u32>() as f32;
        // The spare bin is far wider than any rounding error.
        let scale = (bins - 1) as f32 * const { (1_u64 << u32::BITS) as f32 } / range;
        Self { least, shift, scale: scale as u32 }
    }

    /// The same map, if `zero` is zero. Compilers that knew would keep each item's bin in a register.
    pub fn afresh(self, zero: u32) -> Self {
        Self { least: self.least, shift: self.shift, scale: self.scale + zero }
    }

    pub fn of(self, code: B) -> u32 {
        ((code - self.least) >> self.shift).cast::<u32>().mul_high(self.scale)
    }
}

/// Replaces each bin's count by the sum of those before it, and returns the sum of all. If one is
/// crowded, it returns more than a half word holds instead.
///
/// # Safety
///
/// The table has `words` words for each lane, and counts fewer items than a half word holds.
#[device]
pub unsafe fn scan_bins(team: Team, table: Pointer<u32>, words: usize) -> u32 {
    let both = |half: u32| half * ((1 << HALF) + 1);
    // SAFETY: each lane stays in its own words.
    unsafe {
        let totals = team.map(|lane| {
            let (mut sums, mut bits) = (0, 0);
            #[unroll]
            for word in 0..words {
                let counts = *table.offset(lane.rank() * words + word).as_ref();
                (sums, bits) = (sums + counts, bits | counts);
            }
            let is_crowded = bits & !both(CROWD - 1) != 0;
            (both(sums) >> HALF) + ((is_crowded as u32) << HALF)
        });
        let (starts, total) = team.scan_lanes(&totals, 0, |a, b| a + b);
        if total >> HALF != 0 {
            return total;
        }
        team.for_each_lane(|lane| {
            let mut next = starts[lane];
            #[unroll]
            for word in 0..words {
                let pair = table.offset(lane.rank() * words + word).as_mut();
                let counts = *pair;
                let starts = both(next) + (counts << HALF);
                (*pair, next) = (starts, (starts + counts) >> HALF);
            }
        });
        total
    }
}
