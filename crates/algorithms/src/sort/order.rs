//! Which way, and on which bits, keys are compared.

use std::ops::Range;

use granum::{DeviceType, Error, Result, device};

use super::device::levels::Levels;
use super::{RadixBits, RadixKey};

/// The order of a sort. Items that it finds equal stay in their original order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, DeviceType)]
pub struct Order {
    descending: bool,
    bits: (u32, u32),
    has_bits: bool,
}

impl Order {
    /// Smallest key first.
    pub const fn ascending() -> Self {
        Self { descending: false, bits: (0, 0), has_bits: false }
    }

    /// Largest key first.
    pub const fn descending() -> Self {
        Self { descending: true, bits: (0, 0), has_bits: false }
    }

    /// Compares only these bits of [`RadixKey::to_ordered`]; bit 0 is the least significant.
    pub const fn bits(self, bits: Range<u32>) -> Self {
        Self { bits: (bits.start, bits.end), has_bits: true, ..self }
    }

    /// The same bits, largest key first.
    pub(crate) const fn descend(self) -> Self {
        Self { descending: true, ..self }
    }
}

/// An [`Order`] as a map from keys to *codes*: unsigned integers to be sorted ascending.
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Coder<B> {
    shift: u32,
    mask: B,
    flip: B,
}

#[device]
impl<B: RadixBits> Coder<B> {
    /// The coder of `order`.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] if the order's bits are not a range of the key's.
    #[host]
    #[inline]
    pub fn new(order: Order) -> Result<Self> {
        let (start, end) = if order.has_bits { order.bits } else { (0, B::BITS) };
        if start > end || end > B::BITS {
            return Err(bad_bits(start..end, B::BITS));
        }
        let mask = B::truncate(u64::MAX.unbounded_shr(u64::BITS - (end - start)));
        let flip = if order.descending { mask } else { B::ZERO };
        Ok(Self { shift: start % B::BITS, mask, flip })
    }

    /// How many bits a code has.
    pub fn bits(self) -> u32 {
        self.mask.count_ones()
    }

    /// The opposite order.
    pub fn reversed(self) -> Self {
        Self { shift: self.shift, mask: self.mask, flip: self.flip ^ self.mask }
    }

    /// The same order, with codes whose bits stay where they are in the key. That saves a shift.
    pub(crate) fn unshifted(self) -> Self {
        Self { shift: 0, mask: self.mask << self.shift, flip: self.flip << self.shift }
    }

    /// The least significant bit that a code can have set.
    pub(crate) fn lowest_bit(self) -> u32 {
        self.mask.trailing_zeros()
    }

    /// The code of `key`.
    pub fn code<K: RadixKey<Bits = B>>(self, key: K) -> B {
        ((key.to_ordered() >> self.shift) & self.mask) ^ self.flip
    }

    /// The `bits` bits of the codes from bit `first` on, which is below [`bits`](Self::bits).
    pub fn digit(self, first: u32, bits: u32) -> Digit {
        let mask = (self.mask >> first).cast::<u32>() & ((1 << bits) - 1);
        let flip = self.flip.cast::<u32>().min(1) * mask;
        Digit { shift: self.shift + first, mask, flip, levels: None }
    }

    /// The same for the keys' `levels`, which whole codes refine.
    pub(crate) fn level_digit(self, levels: Levels, first: u32, bits: u32) -> Digit {
        Digit { shift: first, levels: Some(levels), ..self.digit(0, bits) }
    }
}

/// A map from keys to a few bits of their codes.
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Digit {
    shift: u32,
    mask: u32,
    flip: u32,
    /// What it takes the bits from instead.
    levels: Option<Levels>,
}

#[device]
impl Digit {
    /// Those bits of `key`.
    pub fn of<K: RadixKey>(self, key: K) -> u32 {
        ((self.source(key) >> self.shift).cast::<u32>() & self.mask) ^ self.flip
    }

    /// The number that it is a part of.
    pub(crate) fn source<K: RadixKey>(self, key: K) -> K::Bits {
        match self.levels {
            Some(levels) if K::IS_REAL => levels.of(key).cast(),
            _ => key.to_ordered(),
        }
    }
}

#[cold]
fn bad_bits(bits: Range<u32>, width: u32) -> Error {
    Error::invalid("sort", format_args!("bits {bits:?} are not a range of a {width}-bit key"))
}
