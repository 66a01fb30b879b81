//! Flat parallelism: what a kernel is called with at each position of a launch.

use std::ops::Range;

use super::nest::Coordinates;
use super::policy::{Destination, launch_flat, reduce_flat};
use super::{Backend, Parts, Split};
use crate::language::Environment;
use crate::{DeviceType, Error, Kernel, Reducer, Result, device};

/// The indices of a flat launch: a range, or views to write ([`Split`]).
///
/// # Safety
///
/// Nothing else can reach what the plan's arguments borrow, and those at different positions below
/// its count share no memory.
pub unsafe trait Work {
    /// What the kernel is called with.
    type Args;
    /// The form that every lane can hold.
    type Plan: Plan<Args = Self::Args>;

    /// Checks the work and gives it that form.
    ///
    /// # Errors
    ///
    /// A range is reversed, or views differ in shape.
    fn plan(self) -> Result<Self::Plan>;
}

/// Checked [`Work`].
#[device]
pub trait Plan: Environment {
    /// What the kernel is called with.
    type Args;

    /// The number of calls.
    fn count(&self) -> usize;

    /// The index by which reducers know the call at `position`.
    fn ordinal(&self, position: usize) -> usize;

    /// The arguments of the call at `position`.
    ///
    /// # Safety
    ///
    /// `position` is below the count, and no other lane has those arguments.
    unsafe fn arguments(&self, position: usize) -> Self::Args;

    /// # Safety
    ///
    /// The plan comes straight from [`Work::plan`], and no copy of it is used again.
    #[doc(hidden)]
    #[host]
    #[inline]
    unsafe fn launch(
        self,
        exec: &impl Backend,
        label: &'static str,
        kernel: impl Kernel<Self::Args, Output = ()>,
    ) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe { launch_flat(self, exec, label, kernel) }
    }

    #[doc(hidden)]
    #[host]
    #[inline]
    fn reduce<T, R: Reducer<T>, D: Destination<R::Operator>>(
        self,
        exec: &impl Backend,
        reducer: R,
        kernel: impl Kernel<Self::Args, Output = T>,
        destination: D,
    ) -> Result<D::Output> {
        reduce_flat(self, exec, kernel.label(), reducer, kernel, destination)
    }
}

#[derive(Clone, Copy, DeviceType)]
pub struct Indices {
    start: usize,
    count: usize,
}

// SAFETY: indices borrow nothing.
unsafe impl Work for Range<usize> {
    type Args = (usize,);
    type Plan = Indices;

    #[inline]
    fn plan(self) -> Result<Indices> {
        match self.end.checked_sub(self.start) {
            Some(count) => Ok(Indices { start: self.start, count }),
            None => Err(Error::invalid(&format!("{self:?}"), "the range ends before it starts")),
        }
    }
}

#[device]
impl Plan for Indices {
    type Args = (usize,);

    fn count(&self) -> usize {
        self.count
    }

    fn ordinal(&self, position: usize) -> usize {
        self.start + position
    }

    unsafe fn arguments(&self, position: usize) -> (usize,) {
        (self.start + position,)
    }
}

/// Parts that are known to be consistent.
#[derive(Clone, Copy, DeviceType)]
pub struct Checked<P>(pub(super) P);

// SAFETY: split views are exclusive.
unsafe impl<S: Split> Work for S {
    type Args = (<S::Parts as Parts>::Index, <S::Parts as Parts>::Item);
    type Plan = Checked<S::Parts>;

    #[inline]
    fn plan(self) -> Result<Self::Plan> {
        let parts = self.split();
        parts.check(parts.shape()).map(|()| Checked(parts))
    }
}

#[device]
impl<P: Parts> Plan for Checked<P> {
    type Args = (P::Index, P::Item);

    fn count(&self) -> usize {
        self.0.count()
    }

    fn ordinal(&self, position: usize) -> usize {
        position
    }

    unsafe fn arguments(&self, position: usize) -> Self::Args {
        // SAFETY: the parts are consistent, and the caller vouches for the position.
        unsafe { self.0.take(position) }
    }

    #[host]
    #[inline]
    unsafe fn launch(
        self,
        exec: &impl Backend,
        label: &'static str,
        kernel: impl Kernel<Self::Args, Output = ()>,
    ) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe { Coordinates::launch(self, exec, label, kernel) }
    }

    #[host]
    #[inline]
    fn reduce<T, R: Reducer<T>, D: Destination<R::Operator>>(
        self,
        exec: &impl Backend,
        reducer: R,
        kernel: impl Kernel<Self::Args, Output = T>,
        destination: D,
    ) -> Result<D::Output> {
        Coordinates::reduce(self, exec, kernel.label(), reducer, kernel, destination)
    }
}

/// A tuple of arguments that can take one more.
#[device]
pub trait Append<T> {
    /// The longer tuple.
    type Output;

    /// Puts `last` at the end.
    fn append(self, last: T) -> Self::Output;
}

macro_rules! appends {
    ($(($($part:ident $index:tt),*))*) => {$(
        #[device]
        impl<$($part,)* T> Append<T> for ($($part,)*) {
            type Output = ($($part,)* T);

            fn append(self, last: T) -> Self::Output {
                ($(self.$index,)* last)
            }
        }
    )*};
}

appends!((A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4));
