//! Host views to and from `ndarray`'s, without copying.

use std::marker::PhantomData;

use ndarray::{ArrayView, ArrayViewMut, Dim, Dimension, ShapeBuilder, StrideShape};

use crate::memory::Pointer;
use crate::view::storage::{Borrowed, Kind};
use crate::view::{HostRead, HostWrite, Layout, Order, ViewBase};
use crate::{Error, Host, Plain, Result, ViewMut, ViewRef};

type Ix<const R: usize> = Dim<[usize; R]>;

impl<K: Kind, T: Plain, const R: usize, L: Layout> ViewBase<Borrowed<'_, K>, T, R, Host, L> {
    fn over_array(first: *const T, shape: &[usize], steps: &[isize]) -> Result<Self> {
        let extents: [usize; R] = std::array::from_fn(|dimension| shape[dimension]);
        let mut strides = super::layout::strides::<L, R>("ndarray", extents)?;
        let refuse = |reason: &str| {
            Error::invalid("ndarray", format_args!("the strides {steps:?} are {reason}"))
        };
        // A stride that no index multiplies is arbitrary.
        for dimension in (0..R).filter(|&d| extents[d] > 1 && !extents.contains(&0)) {
            let stride = usize::try_from(steps[dimension]).ok().filter(|&stride| stride > 0);
            let stride = stride.ok_or_else(|| refuse("reversed or broadcast"))?;
            if L::ORDER != Order::Unknown && stride != strides[dimension] {
                return Err(refuse("not those of this layout; `Strided` takes them"));
            }
            strides[dimension] = stride;
        }
        let pointer = Pointer::from_host(first);
        Ok(Self { pointer, extents, strides, storage: Borrowed::SLICE, marker: PhantomData })
    }

    fn array_shape(&self) -> StrideShape<Ix<R>>
    where
        Ix<R>: Dimension,
    {
        let dim = |numbers: [usize; R]| {
            let mut dim = Ix::<R>::zeros(R);
            dim.as_array_view_mut().assign(&ndarray::aview1(&numbers));
            dim
        };
        let span: usize = self.extents.iter().map(|&extent| extent.max(1)).product();
        assert!(isize::try_from(span).is_ok(), "`{}` is too large for `ndarray`", self.label());
        // The strides of a view that takes no memory may lead anywhere.
        match self.is_empty() || size_of::<T>() == 0 {
            true => dim(self.extents).into(),
            false => dim(self.extents).strides(dim(self.strides)),
        }
    }
}

impl<'a, T: Plain, const R: usize, L: Layout> ViewRef<'a, T, R, Host, L>
where
    Ix<R>: Dimension,
{
    /// Borrows the elements of an `ndarray` view, which has this layout, without copying.
    ///
    /// ```
    /// # use granum::prelude::*;
    /// # let exec = Rayon::new();
    /// let x = ndarray::array![[1, 2], [3, 4]];
    /// let transposed = ViewRef::from_array(x.t(), Strided)?;
    /// let y = View::from_view(&exec, "y", &transposed)?;
    /// assert_eq!(y.host().as_array(), ndarray::array![[1, 3], [2, 4]]);
    /// # Ok::<(), granum::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] if the layout differs, or an axis is reversed or broadcast.
    pub fn from_array(array: ArrayView<'a, T, Ix<R>>, _layout: L) -> Result<Self> {
        Self::over_array(array.as_ptr(), array.shape(), array.strides())
    }
}

impl<'a, T: Plain, const R: usize, L: Layout> ViewMut<'a, T, R, Host, L>
where
    Ix<R>: Dimension,
{
    /// [`ViewRef::from_array`], for writing.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] if the layout differs, or an axis is reversed.
    pub fn from_array(mut array: ArrayViewMut<'a, T, Ix<R>>, _layout: L) -> Result<Self> {
        Self::over_array(array.as_mut_ptr(), array.shape(), array.strides())
    }
}

impl<T: Plain, const R: usize, L: Layout> HostRead<'_, T, R, L>
where
    Ix<R>: Dimension,
{
    /// The same elements as an `ndarray` view.
    ///
    /// # Panics
    ///
    /// If the extents other than zero multiply to more than `isize::MAX`, which `ndarray` forbids.
    /// Only a view that takes no memory can be so large.
    pub fn as_array(&self) -> ArrayView<'_, T, Ix<R>> {
        // SAFETY: the shape is the view's, and the guard keeps writers away.
        unsafe { ArrayView::from_shape_ptr(self.view.array_shape(), self.view.pointer.as_ptr()) }
    }
}

impl<T: Plain, const R: usize, L: Layout> HostWrite<'_, T, R, L>
where
    Ix<R>: Dimension,
{
    /// The same elements as a mutable `ndarray` view.
    ///
    /// # Panics
    ///
    /// As for [`HostRead::as_array`].
    pub fn as_array_mut(&mut self) -> ArrayViewMut<'_, T, Ix<R>> {
        let (shape, first) = (self.view.array_shape(), self.view.pointer.as_ptr());
        // SAFETY: the shape is the view's, whose elements are distinct; the guard is exclusive.
        unsafe { ArrayViewMut::from_shape_ptr(shape, first) }
    }
}
