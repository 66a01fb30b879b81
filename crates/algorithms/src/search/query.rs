//! What a search asks about each needle.

use granum::language::Environment;
use granum::{DeviceType, Integer, Plain, device};

use crate::access::Source;
use crate::comparator::Comparator;

/// What `binary_search` can write: a `bool`, or an integer that is 0 or 1.
#[device]
pub trait Flag: Plain {
    /// The value that stands for `truth`.
    fn from_bool(truth: bool) -> Self;
}

macro_rules! flags {
    ($($ty:ty)*) => {$(
        #[device]
        impl Flag for $ty {
            fn from_bool(truth: bool) -> $ty {
                truth as $ty
            }
        }
    )*};
}

flags!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

#[device]
impl Flag for bool {
    fn from_bool(truth: bool) -> bool {
        truth
    }
}

/// A question whose answer, an `R`, follows from how many keys a needle passes.
#[device]
pub(super) trait Query<R>: Environment {
    /// Whether `needle` belongs after `key`.
    fn passes<T, C: Comparator<T>>(&self, comparator: C, needle: T, key: T) -> bool {
        comparator.less(key, needle)
    }

    fn answer<S: Source, C: Comparator<S::Item>>(
        &self,
        sorted: S,
        comparator: C,
        needle: S::Item,
        passed: usize,
    ) -> R;
}

#[derive(Clone, Copy, DeviceType)]
pub(super) struct LowerBound;

#[device]
impl<R: Integer> Query<R> for LowerBound {
    fn answer<S: Source, C: Comparator<S::Item>>(
        &self,
        _: S,
        _: C,
        _: S::Item,
        passed: usize,
    ) -> R {
        passed.cast()
    }
}

#[derive(Clone, Copy, DeviceType)]
pub(super) struct UpperBound;

#[device]
impl<R: Integer> Query<R> for UpperBound {
    fn passes<T, C: Comparator<T>>(&self, comparator: C, needle: T, key: T) -> bool {
        !comparator.less(needle, key)
    }

    fn answer<S: Source, C: Comparator<S::Item>>(
        &self,
        _: S,
        _: C,
        _: S::Item,
        passed: usize,
    ) -> R {
        passed.cast()
    }
}

#[derive(Clone, Copy, DeviceType)]
pub(super) struct Contains;

#[device]
impl<R: Flag> Query<R> for Contains {
    fn answer<S: Source, C: Comparator<S::Item>>(
        &self,
        sorted: S,
        comparator: C,
        needle: S::Item,
        passed: usize,
    ) -> R {
        // SAFETY: the index is tested, and a search does not write its keys.
        R::from_bool(
            passed < sorted.len() && !comparator.less(needle, unsafe { sorted.get(passed) }),
        )
    }
}
