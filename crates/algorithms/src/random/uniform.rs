//! From random bits to uniform numbers.

use std::ops::Bound;

use granum::{Integer, Number, bf16, device, f16};

/// A number that can be drawn uniformly: every integer and float type.
#[device]
pub trait Uniform: Number {
    /// The unsigned integer of the same size.
    #[doc(hidden)]
    type Word: Integer;

    /// Any integer, or a float in `0..1`.
    #[doc(hidden)]
    fn from_random(bits: Self::Word) -> Self;

    /// A number in `low..high`, and what is left of the bits. An integer's `high` may have wrapped.
    #[doc(hidden)]
    fn scaled(bits: Self::Word, low: Self, high: Self) -> (Self, Self::Word);

    /// Using a [`scaled`](Self::scaled) number is a bias if less than this is left.
    #[doc(hidden)]
    fn threshold(low: Self, high: Self) -> Self::Word;

    /// That number, or `None` if it would be a bias.
    #[doc(hidden)]
    fn between(bits: Self::Word, low: Self, high: Self) -> Option<Self>;

    /// Whether a range can end at it.
    #[doc(hidden)]
    fn is_bound(number: Self) -> bool;

    /// The arguments of `between` for a range, unless it is empty or infinite.
    #[doc(hidden)]
    #[host]
    fn limits(start: Bound<Self>, end: Bound<Self>) -> Option<(Self, Self)>;
}

fn integer_limits<T: Integer>(start: Bound<T>, end: Bound<T>) -> Option<(T, T)> {
    let inclusive = |bound, step: fn(T, T) -> Option<T>, extreme| match bound {
        Bound::Included(number) => Some(number),
        Bound::Excluded(number) => step(number, T::ONE),
        Bound::Unbounded => Some(extreme),
    };
    let first = inclusive(start, T::checked_add, T::MIN)?;
    let last = inclusive(end, T::checked_sub, T::MAX)?;
    (first <= last).then(|| (first, last.wrapping_add(T::ONE)))
}

fn float_limits<T: Uniform>(start: Bound<T>, end: Bound<T>) -> Option<(T, T)> {
    let (low, high) = match (start, end) {
        (Bound::Included(low), Bound::Included(high)) if low <= high => (low, high),
        (Bound::Included(low), Bound::Excluded(high)) if low < high => (low, high),
        _ => return None,
    };
    (T::is_bound(low) && T::is_bound(high)).then_some((low, high))
}

macro_rules! integers {
    ($($word:ty: $($ty:ty),*;)*) => {$($(
        #[device]
        impl Uniform for $ty {
            type Word = $word;

            #[inline]
            fn from_random(bits: $word) -> Self {
                bits as $ty
            }

            /// Lemire's method: the halves of a product. A span of 0 stands for the whole type.
            #[inline]
            fn scaled(bits: $word, low: Self, high: Self) -> (Self, $word) {
                let span = high.wrapping_sub(low) as $word;
                let offset = if span == 0 { bits } else { bits.mul_high(span) };
                (low.wrapping_add(offset as $ty), bits.wrapping_mul(span))
            }

            #[inline]
            fn threshold(low: Self, high: Self) -> $word {
                let span = high.wrapping_sub(low) as $word;
                if span == 0 { 0 } else { span.wrapping_neg() % span }
            }

            #[inline]
            fn between(bits: $word, low: Self, high: Self) -> Option<Self> {
                let (number, left) = Self::scaled(bits, low, high);
                // The threshold takes a division, and is less than the span.
                let span = high.wrapping_sub(low) as $word;
                (left >= span || left >= Self::threshold(low, high)).then_some(number)
            }

            #[inline]
            fn is_bound(_: Self) -> bool {
                true
            }

            #[host]
            fn limits(start: Bound<Self>, end: Bound<Self>) -> Option<(Self, Self)> {
                integer_limits(start, end)
            }
        }
    )*)*};
}

integers!(u8: u8, i8; u16: u16, i16; u32: u32, i32; u64: u64, i64; usize: usize, isize;);

/// `$wide` is the type in which a range is scaled.
macro_rules! floats {
    ($($ty:ty: $word:ty, $wide:ty;)*) => {$(
        #[device]
        impl Uniform for $ty {
            type Word = $word;

            #[inline]
            fn from_random(bits: $word) -> Self {
                let whole = bits >> const { <$word>::BITS - <$ty>::MANTISSA_DIGITS };
                (whole as $wide * const { 1.0 / (1_u64 << <$ty>::MANTISSA_DIGITS) as $wide }).cast()
            }

            #[inline]
            fn scaled(bits: $word, low: Self, high: Self) -> (Self, $word) {
                let (a, b): ($wide, $wide) = (low.cast(), high.cast());
                let unit: $wide = Self::from_random(bits).cast();
                // A range whose width overflows is taken at half its size.
                let (shrink, grow) = if (b - a).is_finite() { (1.0, 1.0) } else { (0.5, 2.0) };
                let (a, b): ($wide, $wide) = (a * shrink, b * shrink);
                let number: Self = ((a + unit * (b - a)) * grow).cast();
                // What rounds up to `high` makes up for `low`, to which nothing rounds up.
                (if number < high { number } else { low }, 0)
            }

            #[inline]
            fn threshold(_: Self, _: Self) -> $word {
                0
            }

            #[inline]
            fn between(bits: $word, low: Self, high: Self) -> Option<Self> {
                Some(Self::scaled(bits, low, high).0)
            }

            #[inline]
            fn is_bound(number: Self) -> bool {
                number.cast::<$wide>().is_finite()
            }

            #[host]
            fn limits(start: Bound<Self>, end: Bound<Self>) -> Option<(Self, Self)> {
                float_limits(start, end)
            }
        }
    )*};
}

floats! {
    f16: u16, f32;
    bf16: u16, f32;
    f32: u32, f32;
    f64: u64, f64;
}
