//! Bins of equal width.

use std::ops::RangeInclusive;

use granum::{DeviceType, Error, Number, Result, device};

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
        let (low, high) = range.into_inner();
        let is_finite = [low, high].iter().all(|end| end.cast::<f64>().is_finite());
        if count == 0 || !is_finite || low > high {
            let reason = format_args!("{count} bins cannot cover {low}..={high}");
            return Err(Error::invalid("bins", reason));
        }
        Ok(Self { low, high, last: count - 1, scale: T::scale(low, high, count) })
    }

    /// The bin of `key`.
    pub fn call(&self, key: T) -> usize {
        if key <= self.low {
            0
        } else if key <= self.high {
            key.bin(self.low, self.scale).min(self.last)
        } else {
            self.last
        }
    }
}

/// A number that [`UniformBins`] takes: an integer, `f32` or `f64`.
#[device]
pub trait Binnable: Number {
    /// What is worked out once for a range.
    type Scale: granum::Plain + std::fmt::Debug;

    /// The scale of `count` bins over `low..=high`.
    #[host]
    fn scale(low: Self, high: Self, count: usize) -> Self::Scale;

    /// The bin of a number in the range, but for a clamp to the last.
    fn bin(self, low: Self, scale: Self::Scale) -> usize;
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        #[device]
        impl Binnable for $ty {
            /// A bin's width.
            type Scale = u64;

            #[host]
            fn scale(low: Self, high: Self, count: usize) -> u64 {
                (high.abs_diff(low) as u64 / count as u64).saturating_add(1)
            }

            fn bin(self, low: Self, width: u64) -> usize {
                (self.abs_diff(low) as u64 / width) as usize
            }
        }
    )*};
}

integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

macro_rules! floats {
    ($($ty:ty)*) => {$(
        #[device]
        impl Binnable for $ty {
            /// A factor that keeps differences finite, the range's width times it, and the count.
            type Scale = ($ty, $ty, $ty);

            #[host]
            fn scale(low: Self, high: Self, count: usize) -> Self::Scale {
                let factor = if (high - low).is_finite() { 1.0 } else { 0.5 };
                (factor, high * factor - low * factor, count as $ty)
            }

            fn bin(self, low: Self, (factor, width, count): ($ty, $ty, $ty)) -> usize {
                ((self * factor - low * factor) / width * count) as usize
            }
        }
    )*};
}

floats!(f32 f64);
