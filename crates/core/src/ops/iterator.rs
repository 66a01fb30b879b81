//! The methods of arrays and iterators that device code can call.

#![allow(missing_docs, reason = "each method is that of `std`")]

use std::iter::{Copied, Enumerate, Map, Rev, Skip, StepBy, Take, Zip};
use std::slice::{Iter, IterMut};

use crate::lower::place;
use crate::lower::sequence::{Adaptor, adapt};
use crate::{DeviceType, Number, Plain, device, ops, zeroed};

#[device(mirror)]
pub trait SliceMethods<T> {
    fn len(&self) -> usize;
    fn iter(&self) -> Iter<'_, T>;
    fn iter_mut(&mut self) -> IterMut<'_, T>;
    #[track_caller]
    fn swap(&mut self, a: usize, b: usize)
    where
        T: Copy;
    fn fill(&mut self, value: T)
    where
        T: Copy;
    fn reverse(&mut self)
    where
        T: Copy;
    fn contains(&self, value: &T) -> bool
    where
        T: ops::PartialEq;
}

#[device(mirror)]
impl<T> SliceMethods<T> for [T] {
    #[intrinsic(place::len)]
    fn len(&self) -> usize {
        self.len()
    }

    #[intrinsic(|l, a| adapt(l, a, Adaptor::Same))]
    fn iter(&self) -> Iter<'_, T> {
        self.iter()
    }

    #[intrinsic(|l, a| adapt(l, a, Adaptor::Same))]
    fn iter_mut(&mut self) -> IterMut<'_, T> {
        self.iter_mut()
    }

    #[track_caller]
    fn swap(&mut self, a: usize, b: usize)
    where
        T: Copy,
    {
        (self[a], self[b]) = (self[b], self[a]);
    }

    fn fill(&mut self, value: T)
    where
        T: Copy,
    {
        for item in self.iter_mut() {
            *item = value;
        }
    }

    fn reverse(&mut self)
    where
        T: Copy,
    {
        let len = self.len();
        for low in 0..len / 2 {
            self.swap(low, len - 1 - low);
        }
    }

    fn contains(&self, value: &T) -> bool
    where
        T: ops::PartialEq,
    {
        self.iter().any(|item| *item == *value)
    }
}

#[device(mirror)]
pub trait ArrayMethods<T, const N: usize>: Sized {
    fn map<U>(self, f: impl FnMut(T) -> U) -> [U; N];
}

#[device(mirror)]
impl<T: Copy, const N: usize> ArrayMethods<T, N> for [T; N] {
    fn map<U>(self, mut f: impl FnMut(T) -> U) -> [U; N] {
        std::array::from_fn(|i| f(self[i]))
    }
}

#[device(mirror)]
pub trait IteratorMethods: Iterator + Sized {
    #[intrinsic(|l, a| adapt(l, a, Adaptor::Rev))]
    fn rev(self) -> Rev<Self>
    where
        Self: DoubleEndedIterator,
    {
        self.rev()
    }

    #[track_caller]
    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step != 0, "the step of `step_by` is zero");
        stepped(self, step)
    }

    #[intrinsic(|l, a| adapt(l, a, Adaptor::Enumerate))]
    fn enumerate(self) -> Enumerate<Self> {
        self.enumerate()
    }

    #[intrinsic(|l, a| adapt(l, a, Adaptor::Zip))]
    fn zip<I: IntoIterator>(self, other: I) -> Zip<Self, I::IntoIter> {
        self.zip(other)
    }

    #[intrinsic(|l, a| adapt(l, a, Adaptor::Map))]
    fn map<U, F: Fn(Self::Item) -> U>(self, f: F) -> Map<Self, F> {
        self.map(f)
    }

    #[intrinsic(|l, a| adapt(l, a, Adaptor::Copied))]
    fn copied<'a, T: Copy + 'a>(self) -> Copied<Self>
    where
        Self: Iterator<Item = &'a T>,
    {
        self.copied()
    }

    #[intrinsic(|l, a| adapt(l, a, Adaptor::Take))]
    fn take(self, count: usize) -> Take<Self> {
        self.take(count)
    }

    #[intrinsic(|l, a| adapt(l, a, Adaptor::Skip))]
    fn skip(self, count: usize) -> Skip<Self> {
        self.skip(count)
    }

    fn for_each(self, mut f: impl FnMut(Self::Item)) {
        for item in self {
            f(item);
        }
    }

    fn fold<U>(self, mut result: U, mut f: impl FnMut(U, Self::Item) -> U) -> U {
        for item in self {
            result = f(result, item);
        }
        result
    }

    fn sum<T: Plain + ops::Add<Self::Item, Output = T>>(self) -> T {
        self.fold(zeroed::<T>(), |sum, item| crate::ops::Add::<Self::Item>::add(sum, item))
    }

    fn product<T: Number + ops::Mul<Self::Item, Output = T>>(self) -> T {
        self.fold(T::ONE, |product, item| crate::ops::Mul::<Self::Item>::mul(product, item))
    }

    fn position(self, mut test: impl FnMut(Self::Item) -> bool) -> Option<usize> {
        for (position, item) in self.enumerate() {
            if test(item) {
                return Some(position);
            }
        }
        None
    }

    fn find(self, mut test: impl FnMut(&Self::Item) -> bool) -> Option<Self::Item>
    where
        Self::Item: DeviceType,
    {
        for item in self {
            if test(&item) {
                return Some(item);
            }
        }
        None
    }

    fn any(self, mut test: impl FnMut(Self::Item) -> bool) -> bool {
        for item in self {
            if test(item) {
                return true;
            }
        }
        false
    }

    fn all(self, mut test: impl FnMut(Self::Item) -> bool) -> bool {
        !self.any(|item| !test(item))
    }
}

impl<I: Iterator> IteratorMethods for I {}

#[device]
#[intrinsic(|l, a| adapt(l, a, Adaptor::StepBy))]
fn stepped<I: Iterator>(items: I, step: usize) -> StepBy<I> {
    items.step_by(step)
}
