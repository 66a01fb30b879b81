//! What counts, searches and selections ask of each item.

use std::marker::PhantomData;

use granum::language::Environment;
use granum::{DeviceType, Kernel, Plain, device, ops};

use crate::access::Source;
use crate::comparator::Comparator;

/// A question about an item and its predecessor. Builders make one from their arguments.
#[device]
pub trait Condition<T>: Environment {
    /// Whether it holds for `item`, which is that of `items` at `index`.
    ///
    /// # Safety
    ///
    /// [`Source::get`] may read the item before, if there is one.
    unsafe fn holds(&self, items: &impl Source<Item = T>, index: usize, item: T) -> bool;
}

/// A predicate gives `VERDICT` for the item.
#[derive(Clone, Copy, DeviceType)]
pub struct Gives<P, const VERDICT: bool>(pub(super) P);

#[device]
impl<T: Plain, P: Kernel<(T,), Output = bool>, const VERDICT: bool> Condition<T>
    for Gives<P, VERDICT>
{
    #[inline]
    unsafe fn holds(&self, _: &impl Source<Item = T>, _: usize, item: T) -> bool {
        self.0.call(item) == VERDICT
    }
}

/// The item is the first, or a kernel says that it is not the same as its predecessor.
#[derive(Clone, Copy, DeviceType)]
pub struct StartsRun<K>(pub(super) K);

#[device]
impl<T: Plain, K: Kernel<(T, T), Output = bool>> Condition<T> for StartsRun<K> {
    #[inline]
    unsafe fn holds(&self, items: &impl Source<Item = T>, index: usize, item: T) -> bool {
        // SAFETY: the caller vouches for it.
        index == 0 || !self.0.call(unsafe { items.get(index - 1) }, item)
    }
}

/// The item goes before its predecessor.
#[derive(Clone, Copy, DeviceType)]
pub struct Descends<C>(pub(super) C);

#[device]
impl<T: Plain, C: Comparator<T>> Condition<T> for Descends<C> {
    #[inline]
    unsafe fn holds(&self, items: &impl Source<Item = T>, index: usize, item: T) -> bool {
        // SAFETY: the caller vouches for it.
        index != 0 && self.0.less(item, unsafe { items.get(index - 1) })
    }
}

/// The two halves of a pair differ.
#[derive(Clone, Copy, DeviceType)]
pub struct Differs;

#[device]
impl<T: Plain + ops::PartialEq> Condition<(T, T)> for Differs {
    #[inline]
    unsafe fn holds(&self, _: &impl Source<Item = (T, T)>, _: usize, item: (T, T)) -> bool {
        item.0 != item.1
    }
}

/// The kernel `|a, b| a == b`.
#[derive(Clone, Copy, DeviceType)]
pub struct Equal<T>(pub(super) PhantomData<T>);

#[device]
impl<T: Plain + ops::PartialEq> Equal<T> {
    #[inline]
    fn call(&self, a: T, b: T) -> bool {
        a == b
    }
}
