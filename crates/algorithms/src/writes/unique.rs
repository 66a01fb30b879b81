//! Writing through a permutation, or through any list of distinct indices.

use granum::space::{Parts, Split};
use granum::view::Order;
use granum::{DeviceType, ExecutionSpace, Host, Integer, MemorySpace, Result, device, kernel};

use super::checked::{Checked, CheckedRef, readable};
use super::{Exclusive, expect_count};
use crate::access::{IntoSource, Sequence, Source};
use crate::containers::Bitset;

/// Indices below a bound, known to be distinct: a permutation, one colour of a mesh, a boundary.
///
/// They are checked on the device, so nothing waits and a graph can set them. Indices that fail are
/// a fault, and so is every write through them until valid ones are assigned. They read as a view.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let ends = View::from_slice(&exec, "ends", &[3_u32, 0])?;
/// let ends = UniqueIndices::new(&exec, "ends", &ends, 4)?;
/// let mut x = View::zeros(&exec, "x", [4])?;
/// exec.parallel_for(ends.select(&mut x), kernel!(|i, x| *x = 10 + i))?;
/// assert_eq!(x.to_vec()?, [11, 0, 0, 10]);
/// # Ok::<(), granum::Error>(())
/// ```
#[derive(Debug)]
pub struct UniqueIndices<I: Integer, M: MemorySpace = Host> {
    checked: Checked<I, M>,
    bound: usize,
}

readable!(UniqueIndices);

impl<I: Integer, M: MemorySpace> UniqueIndices<I, M> {
    /// Allocates a checked copy of `indices`, which are below `bound`. With as many indices as
    /// that, they are a permutation.
    ///
    /// # Errors
    ///
    /// As for [`assign`](Self::assign).
    pub fn new(
        exec: &impl ExecutionSpace<Memory = M>,
        label: &str,
        indices: impl IntoSource<M, Item = I>,
        bound: usize,
    ) -> Result<Self> {
        let indices = indices.into_source();
        let mut new = Self { checked: Checked::new(exec, label, indices.len())?, bound };
        new.copy(exec, indices).map(|()| new)
    }

    /// Replaces them by as many others, without waiting.
    ///
    /// # Errors
    ///
    /// Their number differs, memory runs out, or a launch has faulted. An index that is out of
    /// range, or comes twice, is a fault.
    pub fn assign(
        &mut self,
        exec: &impl ExecutionSpace<Memory = M>,
        indices: impl IntoSource<M, Item = I>,
    ) -> Result<()> {
        self.copy(exec, indices.into_source())
    }

    fn copy(
        &mut self,
        exec: &impl ExecutionSpace<Memory = M>,
        source: impl Source<Item = I>,
    ) -> Result<()> {
        source.expect_len(self.len())?;
        let mut seen = Bitset::new(exec, self.label(), self.bound)?;
        let seen = seen.atomic();
        let copy = kernel!("unique indices", |i: usize, own: &mut I| {
            // SAFETY: the source is as long as the indices.
            let index = unsafe { source.get(i) };
            assert!(seen.set(index.cast()), "an index comes twice");
            *own = index;
        });
        self.checked.replace(exec, |indices| exec.parallel_for(indices, copy))
    }

    /// The number that all are below.
    pub fn bound(&self) -> usize {
        self.bound
    }

    /// Hands index `i` of a launch the part of `views` that the `i`th of these indices names.
    ///
    /// The parts are elements of vectors, rows, chunks, segments, lists or tuples of those. A launch
    /// refuses them unless there are [`bound`](Self::bound) of them.
    pub fn select<S: Split<Parts: Parts<Index = usize>>>(
        &self,
        views: S,
    ) -> Exclusive<Selected<'_, I, M, S::Parts>> {
        Exclusive(Selected {
            indices: self.checked.view(),
            bound: self.bound,
            parts: views.split(),
        })
    }
}

/// Some of the parts `P`, from [`UniqueIndices::select`].
#[derive(Clone, Copy, DeviceType)]
pub struct Selected<'a, I, M, P> {
    indices: CheckedRef<'a, I, M>,
    bound: usize,
    parts: P,
}

// SAFETY: indices that have passed are distinct positions of the parts.
#[device]
unsafe impl<I: Integer, M: MemorySpace, P: Parts<Index = usize>> Parts for Selected<'_, I, M, P> {
    type Index = usize;
    type Item = P::Item;
    const ORDER: Order = Order::Rows;

    fn shape(&self) -> usize {
        self.count()
    }

    fn count(&self) -> usize {
        self.indices.numbers.len()
    }

    fn index_at(&self, position: usize) -> usize {
        position
    }

    unsafe fn item(&self, index: usize, _: usize, _: Order) -> P::Item {
        // SAFETY: the caller has this index alone, and so the part that it names.
        unsafe { self.parts.take(self.indices.get(index)).1 }
    }

    fn is_consistent(&self) -> bool {
        self.parts.is_consistent() && self.parts.count() == self.bound
    }

    #[host]
    fn check(&self, expected: usize) -> Result<()> {
        self.parts.check(self.bound)?;
        expect_count(self.indices.numbers.label(), "indices", self.count(), expected)
    }
}
