//! The methods of arrays and iterators that device code can call.

#![allow(missing_docs, reason = "each method is that of `std`")]

use std::iter::{Enumerate, Map, Rev, StepBy, Zip};
use std::slice::{Iter, IterMut};

use crate::lower::place;
use crate::lower::sequence::{Adaptor, adapt};
use crate::{Number, device};

#[device(mirror)]
pub trait SliceMethods<T> {
    fn len(&self) -> usize;
    fn iter(&self) -> Iter<'_, T>;
    fn iter_mut(&mut self) -> IterMut<'_, T>;
    #[track_caller]
    fn swap(&mut self, a: usize, b: usize)
    where
        T: Copy;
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

    fn fold<U>(self, mut result: U, mut f: impl FnMut(U, Self::Item) -> U) -> U {
        for item in self {
            result = f(result, item);
        }
        result
    }

    fn sum<T: Number + crate::ops::Add<Self::Item, Output = T>>(self) -> T {
        self.fold(T::ZERO, |sum, item| crate::ops::Add::<Self::Item>::add(sum, item))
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
