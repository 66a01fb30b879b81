//! A view that grows and shrinks without moving its elements.

mod borrow;

use std::ops::{Range, RangeBounds};

pub use borrow::{Chunked, DynamicMut, DynamicRaw, DynamicRef};

use super::copy::{CopyFrom, out_of_reach};
use super::storage::{Readable, Writable};
use super::{Layout, View, ViewBase, deep_copy};
use crate::language::Capture;
use crate::space::Backend;
use crate::{Error, Host, MemorySpace, Plain, Result, kernel};

/// A vector in chunks, which grows up to a bound and shrinks without moving its elements.
///
/// Kernels index it and launches write it like a [`View`]; algorithms take it or a
/// [`slice`](Self::slice) of it; [`deep_copy`] copies it to and from views.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let mut x = DynamicView::new(&exec, "x", 1024, 1 << 20)?;
/// x.resize(&exec, 3)?;
/// exec.parallel_for(&mut x, kernel!(|i, x| *x = i + 1))?;
/// x.resize(&exec, 2000)?;
/// assert_eq!(exec.parallel_reduce(0..x.len(), Sum, kernel!(|i| x[i]))?, 6);
/// # Ok::<(), granum::Error>(())
/// ```
#[derive(Debug)]
pub struct DynamicView<T: Plain, M: MemorySpace = Host> {
    len: usize,
    bound: usize,
    /// A chunk holds two to the power of this many elements.
    shift: u32,
    /// Runs of whole chunks, in order. They grow geometrically, so that a launch has few
    /// allocations to track. Everything past `len` is zero.
    slabs: Vec<View<T, 1, M>>,
    /// The address of each chunk. Each resize makes a new one, so a graph's stays true to its slabs.
    table: View<u64, 1, M>,
}

impl<T: Plain, M: MemorySpace> DynamicView<T, M> {
    /// An empty view that can grow to `bound` elements, in chunks of at least `min_chunk`.
    ///
    /// # Errors
    ///
    /// `min_chunk` has no power of two above it, or memory runs out.
    pub fn new(
        exec: &impl Backend<Memory = M>,
        label: &str,
        min_chunk: usize,
        bound: usize,
    ) -> Result<Self> {
        let chunk = min_chunk.checked_next_power_of_two();
        let shift = chunk.ok_or_else(|| Error::invalid(label, "its chunks are too large"))?.ilog2();
        Ok(Self { len: 0, bound, shift, slabs: Vec::new(), table: View::zeros(exec, label, [0])? })
    }

    /// The name that it was given.
    pub fn label(&self) -> &str {
        self.table.label()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The most elements that it can have.
    pub fn bound(&self) -> usize {
        self.bound
    }

    /// The elements in a chunk: a power of two.
    pub fn chunk_len(&self) -> usize {
        1 << self.shift
    }

    /// Sets the length, in order with the launches of `exec`. New elements are zero. A graph that
    /// captured the view can no longer be replayed.
    ///
    /// # Errors
    ///
    /// `len` is past the bound, memory runs out, or `exec` is capturing or on another device. The
    /// contents are kept.
    pub fn resize(&mut self, exec: &impl Backend<Memory = M>, len: usize) -> Result<()> {
        let (label, chunk) = (self.label(), self.chunk_len());
        if len > self.bound {
            return Err(Error::invalid(
                label,
                format_args!("{len} elements are past its bound of {}", self.bound),
            ));
        }
        if exec.is_capturing() {
            return Err(Error::NotCapturable {
                label: label.into(),
                reason: "a graph cannot resize",
            });
        }
        if let Some(table) = out_of_reach(exec, self.table.region())? {
            let device = exec.properties();
            let expected = format!("{}:{}", device.backend, device.ordinal);
            let found = table.memory().place();
            return Err(Error::WrongDevice { label: label.into(), expected, found });
        }
        if len == self.len {
            return Ok(());
        }
        let kept = self.pieces(0..len).count();
        let capacity: usize = self.slabs[..kept].iter().map(View::len).sum();
        let wanted = len.max(capacity + capacity / 2).min(self.bound);
        let new = (len > capacity).then(|| {
            View::zeros(exec, label, [(wanted - capacity).div_ceil(chunk).saturating_mul(chunk)])
        });
        let new = new.transpose()?;
        let chunks = |slab: &View<T, 1, M>| {
            let first = slab.pointer();
            (0..slab.len()).step_by(chunk).map(move |start| first.offset(start).address())
        };
        let addresses: Vec<_> = self.slabs[..kept].iter().chain(&new).flat_map(chunks).collect();
        let table = View::from_slice(exec, label, &addresses)?;
        if let Some((slab, _, part)) = self.pieces(len..self.len.min(capacity)).next() {
            let given_up = self.slabs[slab].slice_mut(part)?;
            // SAFETY: the region is a slice that is borrowed exclusively.
            unsafe { exec.zero(given_up.region(), given_up.len() * size_of::<T>()) }?;
        }
        self.slabs.truncate(kept);
        self.slabs.extend(new);
        self.len = len;
        std::mem::replace(&mut self.table, table).allocation().inspect(|old| old.retire());
        Ok(())
    }

    /// Each slab that `range` touches: its position, its first element's index, and its part of the range.
    fn pieces(
        &self,
        range: Range<usize>,
    ) -> impl Iterator<Item = (usize, usize, Range<usize>)> + use<T, M> {
        let mut end = 0;
        let pieces = self.slabs.iter().enumerate().filter_map(|(position, slab)| {
            let first = end;
            end += slab.len();
            let (start, stop) = (range.start.max(first), range.end.min(end));
            (start < stop).then(|| (position, first, start - first..stop - first))
        });
        pieces.collect::<Vec<_>>().into_iter()
    }

    /// Borrows it for reading.
    pub fn view(&self) -> DynamicRef<'_, T, M> {
        Chunked::of(self)
    }

    /// Borrows it for writing.
    pub fn view_mut(&mut self) -> DynamicMut<'_, T, M> {
        Chunked::of(self)
    }

    /// Borrows a range of it for reading.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] if the range reaches outside the view.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<DynamicRef<'_, T, M>> {
        self.view().into_slice(range)
    }

    /// Borrows a range of it for writing.
    ///
    /// # Errors
    ///
    /// As for [`slice`](Self::slice).
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<DynamicMut<'_, T, M>> {
        self.view_mut().into_slice(range)
    }

    /// A host view of zeros with the same label and length.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`].
    pub fn mirror(&self) -> Result<View<T>> {
        View::allocate(self.label(), [self.len], |layout| {
            Host::allocate(self.label(), layout, true)
        })
    }

    /// The elements, once the launches that write them are done.
    ///
    /// # Errors
    ///
    /// As for [`ViewBase::to_vec`].
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let pieces =
            self.pieces(0..self.len).map(|(slab, _, part)| self.slabs[slab].slice(part)?.to_vec());
        Ok(pieces.collect::<Result<Vec<_>>>()?.concat())
    }

    fn expect_len(&self, expected: usize) -> Result<()> {
        Error::expect_shape(self.label(), &[self.len], &[expected])
    }

    /// Makes a graph that `exec` is capturing hold the table, by which it learns of a resize. A copy
    /// goes straight to the slabs.
    fn record_table(&self, exec: &impl Backend) -> Result<()> {
        if !exec.is_capturing() {
            return Ok(());
        }
        let table = self.table.view();
        exec.launch_range("deep_copy", 1, kernel!(|_: usize| _ = table.len()))
    }
}

impl<T: Plain, M: MemorySpace> Capture for DynamicView<T, M> {
    type Handle<'a> = DynamicRef<'a, T, M>;

    fn capture(&self) -> Self::Handle<'_> {
        self.view()
    }
}

impl<S: Readable, T: Plain, M: MemorySpace, N: MemorySpace, L: Layout>
    CopyFrom<ViewBase<S, T, 1, N, L>> for DynamicView<T, M>
{
    fn copy_from(&mut self, exec: &impl Backend, source: &ViewBase<S, T, 1, N, L>) -> Result<()> {
        self.expect_len(source.len())?;
        self.pieces(0..self.len).try_for_each(|(slab, first, part)| {
            deep_copy(
                exec,
                &mut self.slabs[slab].slice_mut(part.clone())?,
                &source.slice(first..first + part.end)?,
            )
        })?;
        self.record_table(exec)
    }
}

impl<S: Writable, T: Plain, M: MemorySpace, N: MemorySpace, L: Layout> CopyFrom<DynamicView<T, N>>
    for ViewBase<S, T, 1, M, L>
{
    fn copy_from(&mut self, exec: &impl Backend, source: &DynamicView<T, N>) -> Result<()> {
        self.expect_extents([source.len])?;
        source.pieces(0..source.len).try_for_each(|(slab, first, part)| {
            deep_copy(
                exec,
                &mut self.slice_mut(first..first + part.end)?,
                &source.slabs[slab].slice(part)?,
            )
        })?;
        source.record_table(exec)
    }
}
