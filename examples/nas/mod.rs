//! The random numbers of the NAS Parallel Benchmarks: x ← `MULTIPLIER` · x mod 2⁴⁶.

use granum::prelude::*;

/// The bits of a draw.
pub const RANDOM_BITS: u32 = 46;
const MULTIPLIER: u64 = 1_220_703_125;

/// A position in the sequence.
#[derive(Clone, Copy, DeviceType)]
pub struct Random(u64);

#[device]
impl Random {
    /// The position `skipped` draws after `seed`, which a power reaches in logarithmic time.
    pub fn new(seed: u64, skipped: u32) -> Self {
        Self(seed.wrapping_mul(MULTIPLIER.wrapping_pow(skipped)))
    }

    /// The next number, below 2^[`RANDOM_BITS`].
    #[inline]
    pub fn draw(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(MULTIPLIER);
        self.0 % (1 << RANDOM_BITS)
    }
}
