//! *Levels*: equal parts of the range of real keys.
//!
//! Most floats have one of a few exponents, so their leading bits divide them unevenly. The digits of
//! their levels are counted too, as places above those of the codes, and the plan may use them instead.

use granum::memory::Pointer;
use granum::{DeviceType, Team, device};

use super::tuning::{LEVEL_MARGIN, LEVEL_OFFSET_MAX, LEVEL_PLACES};
use crate::sort::RadixKey;
use crate::sort::sample::sample_index;

/// A monotone map from keys to numbers of [`LEVEL_PLACES`] digits.
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Levels {
    /// Finite.
    low: f32,
    /// Finite and positive.
    scale: f32,
    top: f32,
}

#[device]
impl Levels {
    /// The map that gives all but the most negative keys the last level, so that no plan uses it.
    pub fn none(bits: u32) -> Self {
        Self { low: f32::MIN, scale: 1.0, top: ((1_u32 << (LEVEL_PLACES * bits)) - 1) as f32 }
    }

    /// The levels, in digits of `bits` bits, that a sample of the keys suggests. Teams of one size
    /// all find the same.
    ///
    /// # Safety
    ///
    /// There are `len` keys, at least one, that can be read.
    pub unsafe fn sample<K: RadixKey>(team: Team, keys: Pointer<K>, len: usize, bits: u32) -> Self {
        let none = Self::none(bits);
        if !K::IS_REAL {
            return none;
        }
        let pairs = team.map(|lane| {
            // SAFETY: the index is below the length.
            let key = |number| unsafe { *keys.offset(sample_index(number, len)).as_ref() };
            let real = |number: usize| key(number).to_real();
            let (a, b) = (real(lane.rank()), real(lane.rank() * lane.rank() + team.size()));
            match (a - b).is_finite() {
                true => (a.min(b), a.max(b), (a - b).abs()),
                false => (f32::MAX, f32::MIN, 0.0),
            }
        });
        let (least, greatest, distances) =
            team.reduce_lanes(&pairs, |a, b| (a.0.min(b.0), a.1.max(b.1), a.2 + b.2));
        // Uniform keys are a third of their range apart. Closer ones have tails that a sample misses.
        let range = greatest - least;
        let tails = (range - 3.0 * distances / team.size() as f32).max(0.0);
        let margin = range * LEVEL_MARGIN + tails / 2.0;
        let (low, scale) = (least - margin, none.top / (range + 2.0 * margin));
        let is_resolved = low.abs() < range * LEVEL_OFFSET_MAX;
        if is_resolved && scale.is_normal() && scale > 0.0 {
            Self { low, scale, ..none }
        } else {
            none
        }
    }

    /// The level of `key`.
    pub fn of<K: RadixKey>(self, key: K) -> u32 {
        let level = (key.to_real() - self.low) * self.scale;
        // NaN fails the test, and so is last.
        (if level < self.top { level } else { self.top }) as u32
    }
}
