//! The order of radix sort keys.

use granum::{Integer, Plain, bit_cast, device};
use half::{bf16, f16};

/// A key that sorts as an unsigned integer does.
///
/// Floats are ordered as NumPy orders them: −0 equals +0, and all NaNs are equal and follow +∞.
/// The map has no inverse, since sorts move the keys themselves and so preserve their bits.
///
/// ```
/// use granum_algorithms::sort::RadixKey;
///
/// assert!((-1_i32).to_ordered() < 0_i32.to_ordered());
/// assert_eq!((-0.0_f32).to_ordered(), 0.0_f32.to_ordered());
/// assert!(f64::INFINITY.to_ordered() < (-f64::NAN).to_ordered());
/// ```
///
/// # Safety
///
/// [`to_ordered`](Self::to_ordered) always returns, and always gives one key the same bits: sorts
/// count keys in one pass and trust those counts in the next. The same holds for
/// [`to_real`](Self::to_real). The key is as large as its [`Bits`](Self::Bits); if it
/// [`IS_NUMBER`](Self::IS_NUMBER), it is as aligned too and has no padding. Each item is as its
/// documentation says.
#[device]
pub unsafe trait RadixKey: Plain {
    /// The unsigned integer of the same width.
    type Bits: RadixBits;
    /// Whether it is a number, so that keys with equal bits differ at most in a zero's sign or a
    /// NaN's payload.
    const IS_NUMBER: bool = false;

    /// Whether it has a [`to_real`](Self::to_real), by which a GPU may divide keys more evenly than
    /// by their leading bits. Only keys of at least 32 bits may.
    const IS_REAL: bool = false;

    /// The bits whose unsigned order is the keys' order.
    fn to_ordered(self) -> Self::Bits;

    /// Its approximate value, which never falls as the key rises. NaN counts as the greatest.
    fn to_real(self) -> f32 {
        0.0
    }
}

/// The unsigned integers that keys map to.
pub trait RadixBits: sealed::Sealed + RadixKey<Bits = Self> + Integer {
    /// The same number in 64 bits.
    fn widen(self) -> u64;

    /// The low bits of `bits`.
    fn truncate(bits: u64) -> Self;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! integer_keys {
    ($($unsigned:ty, $signed:ty;)*) => {$(
        impl sealed::Sealed for $unsigned {}

        impl RadixBits for $unsigned {
            #[inline(always)]
            fn widen(self) -> u64 {
                self as u64
            }

            #[inline(always)]
            fn truncate(bits: u64) -> Self {
                bits as Self
            }
        }

        // SAFETY: the map is the identity.
        #[device]
        unsafe impl RadixKey for $unsigned {
            type Bits = $unsigned;
            const IS_NUMBER: bool = true;

            fn to_ordered(self) -> $unsigned {
                self
            }
        }

        // SAFETY: the map is a function of the key's bits.
        #[device]
        unsafe impl RadixKey for $signed {
            type Bits = $unsigned;
            const IS_NUMBER: bool = true;

            fn to_ordered(self) -> $unsigned {
                (self ^ <$signed>::MIN) as $unsigned
            }
        }
    )*};
}

integer_keys! {
    u8, i8;
    u16, i16;
    u32, i32;
    u64, i64;
    usize, isize;
}

macro_rules! float_keys {
    ($($float:ty, $unsigned:ty;)*) => {$(
        // SAFETY: the map is a function of the key's bits.
        #[device]
        unsafe impl RadixKey for $float {
            type Bits = $unsigned;
            const IS_NUMBER: bool = true;
            const IS_REAL: bool = size_of::<$float>() >= size_of::<f32>();

            fn to_real(self) -> f32 {
                self.cast()
            }

            fn to_ordered(self) -> $unsigned {
                let bits: $unsigned = bit_cast(self);
                let magnitude = bits & (<$unsigned>::MAX >> 1);
                let zero = !(<$unsigned>::MAX >> 1);
                if magnitude > const { <$float>::INFINITY.to_bits() } {
                    <$unsigned>::MAX
                } else if bits > zero {
                    !bits
                } else {
                    // This maps −0 and +0 alike.
                    bits | zero
                }
            }
        }
    )*};
}

float_keys! {
    f16, u16;
    bf16, u16;
    f32, u32;
    f64, u64;
}
