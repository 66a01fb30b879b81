//! The methods of `Option`, `Ordering`, `bool` and ranges that device code can call.

#![allow(missing_docs, reason = "each method is that of `std`")]

use std::cmp::Ordering;
use std::ops::Range;

use super::methods;
use crate::{DeviceType, Integer, device};

methods!(OptionMethods<T: DeviceType> for Option<T> {
    fn is_some(&self) -> bool { matches!(self, Some(_)) }
    fn is_none(&self) -> bool { matches!(self, None) }
    fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool { self.map_or(false, test) }
    fn is_none_or(self, test: impl FnOnce(T) -> bool) -> bool { self.map_or(true, test) }
    #[track_caller]
    fn unwrap(self) -> T {
        let Some(value) = self else { panic!("called `unwrap` on `None`") };
        value
    }
    fn unwrap_or(self, default: T) -> T { self.map_or(default, |value| value) }
    fn unwrap_or_else(self, default: impl FnOnce() -> T) -> T {
        if let Some(value) = self { value } else { default() }
    }
    fn map_or[U](self, default: U, f: impl FnOnce(T) -> U) -> U {
        if let Some(value) = self { f(value) } else { default }
    }
    fn map[U: DeviceType](self, f: impl FnOnce(T) -> U) -> Option<U> { Some(f(self?)) }
    fn and_then[U: DeviceType](self, f: impl FnOnce(T) -> Option<U>) -> Option<U> { f(self?) }
    fn filter(self, test: impl FnOnce(&T) -> bool) -> Option<T> {
        self.and_then(|value| test(&value).then_some(value))
    }
    fn or(self, other: Option<T>) -> Option<T> { if self.is_some() { self } else { other } }
    fn take(&mut self) -> Option<T> { std::mem::replace(self, None) }
});

methods!(OrderingMethods for Ordering {
    fn is_eq(self) -> bool { self as i8 == 0 }
    fn is_ne(self) -> bool { self as i8 != 0 }
    fn is_lt(self) -> bool { (self as i8) < 0 }
    fn is_le(self) -> bool { self as i8 <= 0 }
    fn is_gt(self) -> bool { self as i8 > 0 }
    fn is_ge(self) -> bool { self as i8 >= 0 }
    fn then(self, other: Ordering) -> Ordering { if self.is_eq() { other } else { self } }
    fn reverse(self) -> Ordering { 0_i8.cmp(&(self as i8)) }
});

methods!(BoolMethods for bool {
    fn then_some[T: DeviceType](self, value: T) -> Option<T> { if self { Some(value) } else { None } }
    fn then[T: DeviceType](self, f: impl FnOnce() -> T) -> Option<T> { if self { Some(f()) } else { None } }
});

methods!(RangeMethods<T: Integer> for Range<T> {
    fn contains(&self, item: &T) -> bool { self.start <= *item && *item < self.end }
    fn is_empty(&self) -> bool { self.start >= self.end }
    fn len(&self) -> usize { self.end.max(self.start).abs_diff(self.start).cast() }
    fn clone(&self) -> Range<T> { self.start..self.end }
});

methods!(CopyMethods<T: Copy> for T {
    fn clone(&self) -> T { *self }
});
