//! Sequences made of two others.

use granum::{DeviceType, Plain, device};

use crate::access::{IntoSink, IntoSource, Sequence, Sink, Source};
use crate::comparator::Comparator;

/// The pairs of two sequences' items. Algorithms refuse it if their lengths differ.
#[derive(Clone, Copy, DeviceType)]
pub struct Zipped<A, B>(pub(crate) A, pub(crate) B);

/// Two inputs, or two outputs, of one length as a sequence of pairs. Either may itself be zipped.
pub fn zip<A, B>(first: A, second: B) -> Zipped<A, B> {
    Zipped(first, second)
}

// SAFETY: its parts vouch for themselves.
unsafe impl<M, A: IntoSource<M>, B: IntoSource<M>> IntoSource<M> for Zipped<A, B> {
    type Item = (A::Item, B::Item);
    type Source = Zipped<A::Source, B::Source>;

    fn into_source(self) -> Self::Source {
        Zipped(self.0.into_source(), self.1.into_source())
    }
}

// SAFETY: as above.
unsafe impl<M, A: IntoSink<M>, B: IntoSink<M>> IntoSink<M> for Zipped<A, B> {
    type Item = (A::Item, B::Item);
    type Sink = Zipped<A::Sink, B::Sink>;

    fn into_sink(self) -> Self::Sink {
        Zipped(self.0.into_sink(), self.1.into_sink())
    }
}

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
