//! Sequences made of two others.

use granum::{DeviceType, Plain, device};

use crate::access::{Sequence, Sink, Source};
use crate::comparator::Comparator;

/// The pairs of two sequences' items, as far as the shorter goes.
#[derive(Clone, Copy, DeviceType)]
pub struct Zipped<A, B>(pub(crate) A, pub(crate) B);

// SAFETY: its parts' lengths are fixed, and it is not contiguous.
#[device]
unsafe impl<A: Sequence, B: Sequence> Sequence for Zipped<A, B> {
    type Item = (A::Item, B::Item);

    fn len(&self) -> usize {
        self.0.len().min(self.1.len())
    }

    #[host]
    fn label(&self) -> &str {
        self.0.label()
    }

    #[host]
    fn expect_len(&self, expected: usize) -> granum::Result<()> {
        self.0.expect_len(expected)?;
        self.1.expect_len(expected)
    }
}

#[device]
impl<A: Source, B: Source> Source for Zipped<A, B> {
    unsafe fn get(&self, index: usize) -> (A::Item, B::Item) {
        // SAFETY: the caller vouches for it.
        unsafe { (self.0.get(index), self.1.get(index)) }
    }
}

#[device]
impl<A: Sink, B: Sink> Sink for Zipped<A, B> {
    unsafe fn set(&self, index: usize, item: (A::Item, B::Item)) {
        // SAFETY: the caller vouches for it.
        unsafe {
            self.0.set(index, item.0);
            self.1.set(index, item.1);
        }
    }
}

/// One sequence and then another. Their lengths' sum does not overflow.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Chained<A, B>(pub A, pub B);

// SAFETY: its parts' lengths are fixed, and it is not contiguous.
#[device]
unsafe impl<A: Sequence, B: Sequence<Item = A::Item>> Sequence for Chained<A, B> {
    type Item = A::Item;

    fn len(&self) -> usize {
        self.0.len() + self.1.len()
    }

    #[host]
    fn label(&self) -> &str {
        self.0.label()
    }
}

#[device]
impl<A: Source, B: Source<Item = A::Item>> Source for Chained<A, B> {
    unsafe fn get(&self, index: usize) -> A::Item {
        let middle = self.0.len();
        // SAFETY: the caller vouches that the index is in one of the two.
        unsafe { if index < middle { self.0.get(index) } else { self.1.get(index - middle) } }
    }
}

/// The order of pairs by their keys.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct ByKey<C>(pub C);

#[device]
impl<K: Plain, V: Plain, C: Comparator<K>> Comparator<(K, V)> for ByKey<C> {
    fn less(&self, a: (K, V), b: (K, V)) -> bool {
        self.0.less(a.0, b.0)
    }
}
