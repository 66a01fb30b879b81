//! Writing the segments of a vector, as the rows of a CSR matrix.

use granum::space::Parts;
use granum::view::storage::Writable;
use granum::view::{Layout, Order, ViewBase};
use granum::{
    DeviceType, ExecutionSpace, Host, Integer, MemorySpace, Plain, RawView, Result, Sum, View,
    ViewMut, device, kernel,
};

use super::checked::{Checked, CheckedRef, readable};
use super::{Exclusive, Runs, SegmentAppender, expect_count};
use crate::access::{IntoSource, Sequence, Source, computed};
use crate::exclusive_scan;
use crate::segmented::{IntoSegments, Segments, check_bounds};

/// The n + 1 offsets of n segments, known not to decrease: the row map of a CSR matrix.
///
/// They are checked on the device, so nothing waits and a graph can set them. Offsets that fail are
/// a fault, and so is every write through them until valid ones are assigned. They read as a view.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let rows = Offsets::from_lengths(&exec, "rows", computed(3, kernel!(|i| i as u32 + 1)))?;
/// assert_eq!(rows.to_vec()?, [0, 1, 3, 6]);
/// let mut values = View::zeros(&exec, "values", [6])?;
/// exec.parallel_for(rows.segments_mut(&mut values), kernel!(|i, mut row| {
///     for k in 0..row.len() {
///         row[k] = 10 * i + k;
///     }
/// }))?;
/// assert_eq!(values.to_vec()?, [0, 10, 11, 20, 21, 22]);
/// # Ok::<(), granum::Error>(())
/// ```
#[derive(Debug)]
pub struct Offsets<O: Integer, M: MemorySpace = Host> {
    checked: Checked<O, M>,
}

readable!(Offsets);

impl<O: Integer, M: MemorySpace> Offsets<O, M> {
    /// Allocates a checked copy of `offsets`.
    ///
    /// # Errors
    ///
    /// Memory runs out, or those of [`assign`](Self::assign).
    pub fn new(
        exec: &impl ExecutionSpace<Memory = M>,
        label: &str,
        offsets: impl IntoSource<M, Item = O>,
    ) -> Result<Self> {
        let offsets = offsets.into_source();
        let mut new = Self { checked: Checked::new(exec, label, offsets.len())? };
        new.copy(exec, offsets).map(|()| new)
    }

    /// Allocates the offsets of segments with these lengths, starting at zero.
    ///
    /// # Errors
    ///
    /// Memory runs out, or those of [`assign_lengths`](Self::assign_lengths).
    pub fn from_lengths(
        exec: &impl ExecutionSpace<Memory = M>,
        label: &str,
        lengths: impl IntoSource<M, Item = O>,
    ) -> Result<Self>
    where
        Sum: granum::Reducer<O, Value = O>,
    {
        let lengths = lengths.into_source();
        let mut new = Self { checked: Checked::new(exec, label, lengths.len().saturating_add(1))? };
        new.scan(exec, lengths).map(|()| new)
    }

    /// Replaces them by as many others, without waiting.
    ///
    /// # Errors
    ///
    /// Their number differs, or a launch has faulted. An offset that is negative, or less than the
    /// one before it, is a fault.
    pub fn assign(
        &mut self,
        exec: &impl ExecutionSpace<Memory = M>,
        offsets: impl IntoSource<M, Item = O>,
    ) -> Result<()> {
        self.copy(exec, offsets.into_source())
    }

    /// Replaces them by those of as many segments with these lengths, without waiting.
    ///
    /// # Errors
    ///
    /// Their number differs, or a launch has faulted. A negative length, or a sum that overflows,
    /// is a fault.
    pub fn assign_lengths(
        &mut self,
        exec: &impl ExecutionSpace<Memory = M>,
        lengths: impl IntoSource<M, Item = O>,
    ) -> Result<()>
    where
        Sum: granum::Reducer<O, Value = O>,
    {
        self.scan(exec, lengths.into_source())
    }

    fn copy(
        &mut self,
        exec: &impl ExecutionSpace<Memory = M>,
        source: impl Source<Item = O>,
    ) -> Result<()> {
        source.expect_len(self.len())?;
        self.checked.replace(exec, |offsets| {
            // SAFETY: the source is as long as the offsets.
            let copy = kernel!("offsets", |i: usize, own: &mut O| *own = unsafe { source.get(i) });
            exec.parallel_for(&mut *offsets, copy)?;
            check(exec, offsets)
        })
    }

    fn scan(
        &mut self,
        exec: &impl ExecutionSpace<Memory = M>,
        lengths: impl Source<Item = O>,
    ) -> Result<()>
    where
        Sum: granum::Reducer<O, Value = O>,
    {
        lengths.expect_len(self.count())?;
        let length = kernel!(|i: usize| {
            // SAFETY: the index is checked.
            if i < lengths.len() { unsafe { lengths.get(i) } } else { O::ZERO }
        });
        self.checked.replace(exec, |offsets| {
            exclusive_scan(exec, computed(offsets.len(), length), &mut *offsets, Sum)?;
            check(exec, offsets)
        })
    }

    /// How many segments there are.
    pub fn count(&self) -> usize {
        self.len().saturating_sub(1)
    }

    /// Divides a vector so that each index, or each team, writes its own segment. A segment that
    /// reaches past the vector's end is a fault.
    pub fn segments_mut<'a, T: Plain, L: Layout>(
        &'a self,
        items: &'a mut ViewBase<impl Writable, T, 1, M, L>,
    ) -> Exclusive<SegmentParts<'a, O, T, M, L>> {
        Exclusive(SegmentParts { offsets: self.checked.view(), items: items.raw() })
    }

    /// Lets any lane append to any segment of a vector. `lengths` has the number of items that each
    /// holds already, and counts every push, so that afterwards it has the size that each needed.
    ///
    /// # Errors
    ///
    /// [`Error::ShapeMismatch`](granum::Error::ShapeMismatch) unless each segment has a length.
    pub fn appender<'a, T: Plain, L: Layout>(
        &'a self,
        items: &'a mut ViewBase<impl Writable, T, 1, M, L>,
        lengths: &'a mut ViewBase<impl Writable, usize, 1, M, granum::RowMajor>,
    ) -> Result<SegmentAppender<'a, SegmentParts<'a, O, T, M, L>, M>> {
        lengths.expect_extents([self.count()])?;
        Ok(SegmentAppender { runs: self.segments_mut(items).0, lengths: lengths.atomic() })
    }
}

/// It reads what is stored, since a computed source need not give the same item twice.
fn check<E: ExecutionSpace>(exec: &E, offsets: &View<impl Integer, 1, E::Memory>) -> Result<()> {
    exec.parallel_for(
        0..offsets.len().saturating_sub(1),
        kernel!("offsets: check", |i| {
            check_bounds(offsets[i].cast(), offsets[i + 1].cast(), isize::MAX as usize);
        }),
    )
}

impl<'a, O: Integer, M: MemorySpace> IntoSegments<'a, M> for &'a Offsets<O, M> {
    type Offset = O;

    fn into_segments(self) -> Segments<'a, O, M> {
        Segments::between(self.checked.numbers())
    }
}

/// The segments of a vector, from [`Offsets::segments_mut`].
#[derive(Clone, Copy, DeviceType)]
pub struct SegmentParts<'a, O, T, M, L> {
    offsets: CheckedRef<'a, O, M>,
    items: RawView<'a, T, 1, M, L>,
}

// SAFETY: offsets that have passed do not decrease, so different segments share no element.
#[device]
unsafe impl<'a, O: Integer, T: Plain, M: MemorySpace, L: Layout> Parts
    for SegmentParts<'a, O, T, M, L>
{
    type Index = usize;
    type Item = ViewMut<'a, T, 1, M, L>;
    const ORDER: Order = Order::Rows;

    fn shape(&self) -> usize {
        self.count()
    }

    fn count(&self) -> usize {
        self.offsets.numbers.len().saturating_sub(1)
    }

    fn index_at(&self, position: usize) -> usize {
        position
    }

    unsafe fn item(&self, segment: usize, _: usize, _: Order) -> Self::Item {
        // SAFETY: there is such a segment, its bounds are checked, and the caller has it alone.
        unsafe {
            let (begin, end) = (self.offsets.get(segment), self.offsets.get(segment + 1));
            check_bounds(begin, end, self.items.len());
            let first = self.items.pointer().offset(self.items.offset_of(begin));
            self.items.with_parts(first, [end - begin], self.items.strides())
        }
    }

    #[host]
    fn check(&self, expected: usize) -> Result<()> {
        expect_count(self.offsets.numbers.label(), "segments", self.count(), expected)
    }
}

#[device]
impl<O: Integer, T: Plain, M: MemorySpace, L: Layout> Runs for SegmentParts<'_, O, T, M, L> {
    type Item = T;

    unsafe fn put(&self, run: usize, slot: usize, item: T) -> bool {
        // SAFETY: the segment exists, and only the slot that the caller has alone is accessed.
        unsafe { super::append::put(self.take(run).1.into_raw(), slot, item) }
    }
}
