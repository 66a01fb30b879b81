//! Bins of equal width.

use std::ops::RangeInclusive;

use granum::{DeviceType, Error, Integer, Number, Result, device};

/// The kernel that gives a number's bin, among bins of equal width that cover a range.
///
/// Numbers below the range are in the first bin; those above it, and NaNs, are in the last. Any
/// range works, up to its type's extremes. For integers the width is rounded up, so the last bins
/// may be short or empty.
///
/// ```
/// # use granum::prelude::*;
/// let bins = UniformBins::new(i64::MIN..=i64::MAX, 4)?;
/// assert_eq!([i64::MIN, -1, 0, i64::MAX].map(|key| bins.call(key)), [0, 1, 2, 3]);
/// # Ok::<(), granum::Error>(())
/// ```
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct UniformBins<T: Binnable> {
    low: T,
    high: T,
    last: usize,
    scale: T::Scale,
}

#[device]
impl<T: Binnable> UniformBins<T> {
    /// `count` bins over `range`.
    ///
    /// # Errors
    ///
    /// There are no bins, or the range is reversed or not finite.
    #[host]
    pub fn new(range: RangeInclusive<T>, count: usize) -> Result<Self> {
        Self::scaled(range, count, true)
    }

    #[host]
    fn scaled(range: RangeInclusive<T>, count: usize, has_whole_width: bool) -> Result<Self> {
        let (low, high) = range.into_inner();
        let is_finite = [low, high].iter().all(|end| end.cast::<f64>().is_finite());
        if count == 0 || !is_finite || low > high {
            let reason = format_args!("{count} bins cannot cover {low}..={high}");
            return Err(Error::invalid("bins", reason));
        }
        Ok(Self { low, high, last: count - 1, scale: T::scale(low, high, count, has_whole_width) })
    }

    /// The bin of `key`.
    #[inline]
    pub fn call(&self, key: T) -> usize {
        if key <= self.low {
            0
        } else if key <= self.high {
            key.bin(self.low, self.scale, self.last)
        } else {
            self.last
        }
    }
}

/// The kernel that gives a number's bin in a histogram, or none that exists if it is outside the
/// range. The bins share the range as evenly as they can.
#[derive(Clone, Copy, DeviceType)]
pub struct EvenBins<T: Binnable>(UniformBins<T>);

#[device]
impl<T: Binnable> EvenBins<T> {
    #[host]
    pub(crate) fn new(range: RangeInclusive<T>, count: usize) -> Result<Self> {
        UniformBins::scaled(range, count, false).map(Self)
    }

    #[inline]
    fn call(&self, key: T) -> usize {
        let UniformBins { low, high, last, scale } = self.0;
        let bin = key.bin(low, scale, last);
        if (low <= key) & (key <= high) { bin } else { usize::MAX }
    }
}

/// A number that [`UniformBins`] and [`histogram`](crate::histogram) take: an integer, `f32` or `f64`.
#[device]
pub trait Binnable: Number {
    /// What is worked out once for a range.
    #[doc(hidden)]
    type Scale: granum::Plain + std::fmt::Debug;

    /// The scale of `count` bins over `low..=high`. If `has_whole_width`, all bins of integers
    /// are equally wide.
    #[doc(hidden)]
    #[host]
    fn scale(low: Self, high: Self, count: usize, has_whole_width: bool) -> Self::Scale;

    /// The bin of a number in the range, which is at most `last`. Others give any value.
    #[doc(hidden)]
    fn bin(self, low: Self, scale: Self::Scale, last: usize) -> usize;
}

/// A ratio in fixed point, rounded up, so that multiplying by it takes no division. Its error times
/// any integer is less than one over its denominator, so the product's floor is exact.
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Ratio {
    whole: u64,
    /// The high and the low word. Integers of up to 32 bits need only the first.
    fraction: (u64, u64),
}

#[device]
impl Ratio {
    /// For integers of `bits` bits. The denominator is at most 2 to that power.
    #[host]
    fn new(numerator: u128, denominator: u128, bits: u32) -> Self {
        let rest = (numerator % denominator) << u64::BITS;
        let (high, low) =
            (rest / denominator, ((rest % denominator) << u64::BITS).div_ceil(denominator));
        let rounding = u128::from(bits <= u32::BITS && low > 0);
        Self {
            whole: (numerator / denominator) as u64,
            fraction: ((high + rounding) as u64, low as u64),
        }
    }

    /// Whether multiplying a 32-bit integer by it drops some of its bits, but not all.
    #[inline]
    fn is_shift(self) -> bool {
        self.whole == 0 && self.fraction.0.is_power_of_two() && self.fraction.0 > 1 << u32::BITS
    }

    #[inline]
    fn times<T: Integer>(self, factor: T) -> u64 {
        let (factor, (high, low)) = (factor.cast::<u64>(), self.fraction);
        if __target!(T::BITS <= u32::BITS && self.is_shift(), false) {
            // A CPU's loop then works in vectors of 32-bit lanes.
            return u64::from(factor as u32 >> (high.leading_zeros() + 1));
        }
        let part = if T::BITS <= u32::BITS {
            (factor * (high >> 32) + ((factor * (high as u32 as u64)) >> 32)) >> 32
        } else {
            factor.mul_high(high)
                + u64::from((factor * high).overflowing_add(factor.mul_high(low)).1)
        };
        factor * self.whole + part
    }
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        #[device]
        impl Binnable for $ty {
            /// The bins for each integer.
            type Scale = Ratio;

            #[host]
            fn scale(low: Self, high: Self, count: usize, has_whole_width: bool) -> Ratio {
                let (span, count) = (high.abs_diff(low) as u128 + 1, count as u128);
                match has_whole_width {
                    true => Ratio::new(1, span.div_ceil(count), <$ty>::BITS),
                    false => Ratio::new(count, span, <$ty>::BITS),
                }
            }

            #[inline]
            fn bin(self, low: Self, ratio: Ratio, _: usize) -> usize {
                ratio.times(self.wrapping_sub(low) as <$ty as Integer>::Unsigned) as usize
            }
        }
    )*};
}

integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

macro_rules! floats {
    ($($ty:ty)*) => {$(
        #[device]
        impl Binnable for $ty {
            /// A power of two that keeps the others finite and normal; and, in those units, a bin's
            /// width and its inverse.
            type Scale = ($ty, $ty, $ty);

            #[host]
            fn scale(low: Self, high: Self, count: usize, _: bool) -> Self::Scale {
                let (count, huge) = (count as $ty, u64::MAX as $ty);
                if low == high {
                    return (1.0, <$ty>::INFINITY, 0.0);
                }
                let factor = match (high - low) / count {
                    width if width > huge => 1.0 / huge,
                    width if width < <$ty>::MIN_POSITIVE => huge,
                    _ => 1.0,
                };
                let span = high * factor - low * factor;
                (factor, span / count, count / span)
            }

            /// An estimate, corrected by the edges of its bin as NumPy computes them.
            #[inline]
            fn bin(self, low: Self, scale: ($ty, $ty, $ty), last: usize) -> usize {
                let (factor, width, inverse) = scale;
                let (key, low) = (self * factor, low * factor);
                let guess = ((key - low) * inverse).floor();
                let is_below = key < guess * width + low;
                let is_above = key >= (guess + 1.0) * width + low;
                (guess as usize + usize::from(is_above) - usize::from(is_below)).min(last)
            }
        }
    )*};
}

floats!(f32 f64);
