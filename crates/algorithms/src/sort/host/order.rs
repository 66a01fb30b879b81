//! The leading bits of codes.

pub(super) use crate::sort::order::Coder;
pub use crate::sort::order::Order;

/// A map from codes to their leading bits within a range. It never reverses two codes.
#[derive(Clone, Copy)]
pub(super) struct Window {
    /// Codes below this count as this.
    pub min: u64,
    /// Codes above this count as this.
    pub max: u64,
    /// How many trailing bits are dropped.
    pub shift: u32,
}

impl Window {
    /// The window that keeps every bit of `min..=max`.
    pub fn new(min: u64, max: u64) -> Self {
        Self { min, max, shift: 0 }
    }

    /// How many bits a prefix has.
    pub fn bits(self) -> u32 {
        u64::BITS - ((self.max - self.min) >> self.shift).leading_zeros()
    }

    /// The same range, with prefixes of at most `bits` bits. `bits` is not zero.
    pub fn leading(self, bits: u32) -> Self {
        Self { shift: self.shift + self.bits().saturating_sub(bits), ..self }
    }

    pub fn prefix(self, code: u64) -> usize {
        ((code.clamp(self.min, self.max) - self.min) >> self.shift) as usize
    }
}
