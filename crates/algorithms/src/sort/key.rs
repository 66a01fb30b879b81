//! The order of radix sort keys.

use std::ops::{BitAnd, BitXor, Shr, Sub};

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
/// count keys in one pass and trust those counts in the next.
pub unsafe trait RadixKey: Copy + Send + Sync + 'static {
    /// The unsigned integer of the same width.
    type Bits: RadixBits;

    /// The bits whose unsigned order is the keys' order.
    fn to_ordered(self) -> Self::Bits;
}

/// The unsigned integers that keys map to.
pub trait RadixBits:
    sealed::Sealed
    + RadixKey<Bits = Self>
    + Ord
    + BitAnd<Output = Self>
    + BitXor<Output = Self>
    + Sub<Output = Self>
    + Shr<u32, Output = Self>
{
    /// The width.
    const BITS: u32;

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
            const BITS: u32 = <$unsigned>::BITS;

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
        unsafe impl RadixKey for $unsigned {
            type Bits = $unsigned;

            #[inline(always)]
            fn to_ordered(self) -> $unsigned {
                self
            }
        }

        // SAFETY: the map is a function of the key's bits.
        unsafe impl RadixKey for $signed {
            type Bits = $unsigned;

            #[inline(always)]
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
        unsafe impl RadixKey for $float {
            type Bits = $unsigned;

            #[inline(always)]
            fn to_ordered(self) -> $unsigned {
                let bits = self.to_bits();
                let magnitude = bits & (<$unsigned>::MAX >> 1);
                let zero = !(<$unsigned>::MAX >> 1);
                if magnitude > <$float>::INFINITY.to_bits() {
                    <$unsigned>::MAX
                } else if bits == magnitude {
                    zero + magnitude
                } else {
                    zero - magnitude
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
