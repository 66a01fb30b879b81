//! Which way, and on which bits, keys are compared.

use std::ops::Range;

use granum_core::{Error, Result};

use crate::sort::{RadixBits, RadixKey};

/// The order of a sort. Items that it finds equal stay in their original order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Order {
    descending: bool,
    bits: Option<(u32, u32)>,
}

impl Order {
    /// Smallest key first.
    pub const fn ascending() -> Self {
        Self { descending: false, bits: None }
    }

    /// Largest key first.
    pub const fn descending() -> Self {
        Self { descending: true, bits: None }
    }

    /// Compares only these bits of [`RadixKey::to_ordered`]; bit 0 is the least significant.
    pub const fn bits(self, bits: Range<u32>) -> Self {
        Self { bits: Some((bits.start, bits.end)), ..self }
    }
}

/// An [`Order`] as a map from keys to *codes*: unsigned integers to be sorted ascending.
#[derive(Clone, Copy)]
pub(super) struct Coder<B> {
    shift: u32,
    mask: B,
    flip: B,
}

impl<B: RadixBits> Coder<B> {
    #[inline]
    pub fn new(order: Order) -> Result<Self> {
        let (start, end) = order.bits.unwrap_or((0, B::BITS));
        if start > end || end > B::BITS {
            return Err(bad_bits(start..end, B::BITS));
        }
        let mask = B::truncate(u64::MAX.unbounded_shr(u64::BITS - (end - start)));
        let flip = if order.descending { mask } else { B::truncate(0) };
        Ok(Self { shift: start % B::BITS, mask, flip })
    }

    /// The opposite order.
    pub fn reversed(self) -> Self {
        Self { flip: self.flip ^ self.mask, ..self }
    }

    #[inline(always)]
    pub fn code<K: RadixKey<Bits = B>>(self, key: K) -> B {
        ((key.to_ordered() >> (self.shift % B::BITS)) & self.mask) ^ self.flip
    }
}

#[cold]
fn bad_bits(bits: Range<u32>, width: u32) -> Error {
    Error::invalid("sort", format_args!("bits {bits:?} are not a range of a {width}-bit key"))
}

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
