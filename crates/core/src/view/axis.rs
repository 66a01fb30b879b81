//! Ranges and disjoint halves of views along any axis.

use std::ops::RangeBounds;

use super::storage::{Borrowed, Kind, Readable, Writable};
use super::subview::resolve;
use super::{Layout, Strided, ViewBase, ViewMut, ViewRef};
use crate::{Error, MemorySpace, Plain, Result};

type Halves<'a, K, T, const R: usize, M> =
    (ViewBase<Borrowed<'a, K>, T, R, M, Strided>, ViewBase<Borrowed<'a, K>, T, R, M, Strided>);

impl<'a, K: Kind, T: Plain, const R: usize, M: MemorySpace, L: Layout>
    ViewBase<Borrowed<'a, K>, T, R, M, L>
{
    /// Keeps every `step`th index of a range along `axis`, which must leave the layout true.
    pub(super) fn narrow(
        mut self,
        axis: usize,
        range: impl RangeBounds<usize>,
        step: usize,
    ) -> Result<Self> {
        if axis >= R {
            return Err(Error::invalid(
                self.label(),
                format_args!("it has no axis {axis} at rank {R}"),
            ));
        }
        let range = resolve(self.label(), &range, self.extents[axis])?;
        self.extents[axis] = range.len().div_ceil(step);
        if !self.is_empty() {
            self.pointer = self.pointer.offset(range.start * self.strides[axis]);
            self.strides[axis] = self.strides[axis].wrapping_mul(step.min(range.len()));
        }
        Ok(self)
    }

    /// Two borrows of all the elements.
    ///
    /// # Safety
    ///
    /// They are narrowed to disjoint parts before they are used.
    unsafe fn into_twins(self) -> Halves<'a, K, T, R, M> {
        let whole = self.into_strided();
        // SAFETY: the caller vouches for it.
        (unsafe { whole.alias() }, whole)
    }

    /// The elements before and from `middle` along `axis`, for as long as this borrow lasts. One
    /// half can be written from the other, as ghost cells are from the cells that they copy.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] if the axis or `middle` is outside the view.
    pub fn into_split_along(self, axis: usize, middle: usize) -> Result<Halves<'a, K, T, R, M>> {
        // SAFETY: the two ranges are disjoint.
        let (before, after) = unsafe { self.into_twins() };
        Ok((before.narrow(axis, ..middle, 1)?, after.narrow(axis, middle.., 1)?))
    }

    /// The elements at even and at odd indices along `axis`, for as long as this borrow lasts: the
    /// red and the black ones.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] if the view has no such axis.
    pub fn into_even_odd(self, axis: usize) -> Result<Halves<'a, K, T, R, M>> {
        let first_odd = self.extents.get(axis).map_or(0, |&extent| extent.min(1));
        // SAFETY: no index is both even and odd.
        let (even, odd) = unsafe { self.into_twins() };
        Ok((even.narrow(axis, .., 2)?, odd.narrow(axis, first_odd.., 2)?))
    }
}

impl<S: Readable, T: Plain, const R: usize, M: MemorySpace, L: Layout> ViewBase<S, T, R, M, L> {
    /// Borrows a range along an axis that may be known only at run time.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] if the axis or the range is outside the view.
    pub fn slice_along(
        &self,
        axis: usize,
        range: impl RangeBounds<usize>,
    ) -> Result<ViewRef<'_, T, R, M, Strided>> {
        self.view().into_strided().narrow(axis, range, 1)
    }

    /// [`slice_along`](Self::slice_along), for writing.
    ///
    /// # Errors
    ///
    /// As for [`slice_along`](Self::slice_along).
    pub fn slice_along_mut(
        &mut self,
        axis: usize,
        range: impl RangeBounds<usize>,
    ) -> Result<ViewMut<'_, T, R, M, Strided>>
    where
        S: Writable,
    {
        self.view_mut().into_strided().narrow(axis, range, 1)
    }
}
