//! Parts of views.

use std::marker::PhantomData;
use std::ops::{
    Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive,
};

use super::storage::{Borrowed, Kind, Readable, Writable};
use super::{Layout, Strided, ViewBase, ViewMut, ViewRef};
use crate::{Error, MemorySpace, Plain, Result};

/// Every `step`th index of a range, in a [`Selection`]: `Step(.., 2)`.
#[derive(Clone, Copy, Debug)]
pub struct Step<B>(pub B, pub usize);

/// What a subview takes of one dimension: an index, which drops the dimension, a range or a [`Step`].
pub trait Selector {
    #[doc(hidden)]
    type Kept<N>;
    #[doc(hidden)]
    fn pick(self) -> Pick;
}

/// A [`Selector`] for each of `R` dimensions: a tuple, or a lone selector if `R` is 1.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an index or range for each of {R} dimensions"
)]
pub trait Selection<const R: usize> {
    /// The number of dimensions that remain, as a type.
    #[doc(hidden)]
    type Kept;
    #[doc(hidden)]
    fn picks(self) -> [Pick; R];
}

pub struct Pick {
    bounds: (Bound<usize>, Bound<usize>),
    /// `None` for a single index.
    step: Option<usize>,
}

/// One more than `N`; zero is `()`. Counting in types lets rustc infer a subview's rank.
pub struct Next<N>(PhantomData<N>);

pub trait Count<const N: usize> {}

impl Selector for usize {
    type Kept<N> = N;

    fn pick(self) -> Pick {
        Pick { bounds: (Bound::Included(self), Bound::Included(self)), step: None }
    }
}

impl<B: RangeBounds<usize>> Selector for Step<B> {
    type Kept<N> = Next<N>;

    fn pick(self) -> Pick {
        Pick {
            bounds: (self.0.start_bound().cloned(), self.0.end_bound().cloned()),
            step: Some(self.1),
        }
    }
}

macro_rules! ranges {
    ($($range:ty),*) => {$(
        impl Selector for $range {
            type Kept<N> = Next<N>;

            fn pick(self) -> Pick {
                Step(self, 1).pick()
            }
        }
    )*};
}

ranges!(
    Range<usize>,
    RangeInclusive<usize>,
    RangeFrom<usize>,
    RangeTo<usize>,
    RangeToInclusive<usize>,
    RangeFull
);

impl<S: Selector> Selection<1> for S {
    type Kept = S::Kept<()>;

    fn picks(self) -> [Pick; 1] {
        [self.pick()]
    }
}

impl Count<0> for () {}

/// Implements each rank from the one before: its count as a type, and its tuples.
macro_rules! ranks {
    ($count:ty, $kept:ty, [$($selector:ident $index:tt)*]) => {};
    ($count:ty, $kept:ty, [$($selector:ident $index:tt)*] $next:ident $next_index:tt $rank:literal $($rest:tt)*) => {
        impl Count<$rank> for Next<$count> {}

        impl<$($selector: Selector,)* $next: Selector> Selection<$rank> for ($($selector,)* $next,) {
            type Kept = $next::Kept<$kept>;

            fn picks(self) -> [Pick; $rank] {
                [$(self.$index.pick(),)* self.$next_index.pick()]
            }
        }

        ranks!(Next<$count>, $next::Kept<$kept>, [$($selector $index)* $next $next_index] $($rest)*);
    };
}

ranks!((), (), [] A 0 1 B 1 2 C 2 3 D 3 4 E 4 5 F 5 6 G 6 7 H 7 8);

/// `bounds` as a range within `0..extent`.
pub(super) fn resolve(
    label: &str,
    bounds: &impl RangeBounds<usize>,
    extent: usize,
) -> Result<Range<usize>> {
    let limit = |bound: Bound<&usize>, is_end: bool, open| match bound {
        Bound::Included(&at) => at as u128 + u128::from(is_end),
        Bound::Excluded(&at) => at as u128 + u128::from(!is_end),
        Bound::Unbounded => open,
    };
    let (start, end) =
        (limit(bounds.start_bound(), false, 0), limit(bounds.end_bound(), true, extent as u128));
    if start > end || end > extent as u128 {
        return Err(Error::invalid(
            label,
            format_args!("{start}..{end} is not within 0..{extent}"),
        ));
    }
    Ok(start as usize..end as usize)
}

impl<'a, K: Kind, T: Plain, const R: usize, M: MemorySpace, L: Layout>
    ViewBase<Borrowed<'a, K>, T, R, M, L>
{
    /// [`subview`](Self::subview), for as long as this borrow lasts.
    ///
    /// # Errors
    ///
    /// As for [`subview`](Self::subview).
    pub fn into_subview<const Q: usize>(
        self,
        selection: impl Selection<R, Kept: Count<Q>>,
    ) -> Result<ViewBase<Borrowed<'a, K>, T, Q, M, Strided>> {
        let (mut offset, mut extents, mut strides, mut kept) = (0_usize, [0; Q], [0; Q], 0);
        for (dimension, Pick { bounds, step }) in selection.picks().into_iter().enumerate() {
            let (range, stride) =
                (resolve(self.label(), &bounds, self.extents[dimension])?, self.strides[dimension]);
            offset = offset.wrapping_add(range.start.wrapping_mul(stride));
            match step {
                Some(0) => return Err(Error::invalid(self.label(), "a subview's step is zero")),
                Some(step) => {
                    extents[kept] = range.len().div_ceil(step);
                    strides[kept] = stride.wrapping_mul(step.min(range.len().max(1)));
                    kept += 1;
                }
                None => {}
            }
        }
        let offset = if extents.contains(&0) { 0 } else { offset };
        // SAFETY: the selected elements are this borrow's, which is given up.
        Ok(unsafe { self.with_parts(self.pointer.offset(offset), extents, strides) })
    }

    /// The same borrow with the layout forgotten, to stand beside strided views.
    pub fn into_strided(self) -> ViewBase<Borrowed<'a, K>, T, R, M, Strided> {
        // SAFETY: the parts are this borrow's, which is given up.
        unsafe { self.with_parts(self.pointer, self.extents, self.strides) }
    }

    /// [`slice`](Self::slice), for as long as this borrow lasts.
    ///
    /// # Errors
    ///
    /// As for [`slice`](Self::slice).
    pub fn into_slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        self.narrow(Self::OUTERMOST, range, 1)
    }

    /// The [`slice`](Self::slice)s before and from `middle`, for as long as this borrow lasts.
    ///
    /// # Errors
    ///
    /// As for [`slice`](Self::slice).
    pub fn into_split_at(self, middle: usize) -> Result<(Self, Self)> {
        // SAFETY: the two parts are disjoint.
        let first: Self = unsafe { self.alias() };
        Ok((first.into_slice(..middle)?, self.into_slice(middle..)?))
    }
}

impl<S: Readable, T: Plain, const R: usize, M: MemorySpace, L: Layout> ViewBase<S, T, R, M, L> {
    /// Borrows a part: for each dimension an index, a range or a [`Step`].
    ///
    /// ```
    /// # use granum::prelude::*;
    /// let numbers: Vec<u32> = (0..12).collect();
    /// let matrix = ViewRef::from_shape(&numbers, [3, 4], RowMajor)?;
    /// assert_eq!(matrix.subview((1.., 2))?.to_vec()?, [6, 10]);
    /// assert_eq!(matrix.subview((0, Step(.., 2)))?.to_vec()?, [0, 2]);
    /// # Ok::<(), granum::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] if the selection reaches outside the view.
    pub fn subview<const Q: usize>(
        &self,
        selection: impl Selection<R, Kept: Count<Q>>,
    ) -> Result<ViewRef<'_, T, Q, M, Strided>> {
        self.view().into_subview(selection)
    }

    /// Borrows a range of the outermost dimension (the last if column-major, otherwise the first).
    /// That keeps the layout, so kernels index it faster than a subview.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] if the range reaches outside the view.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<ViewRef<'_, T, R, M, L>> {
        self.view().into_slice(range)
    }
}

impl<S: Writable, T: Plain, const R: usize, M: MemorySpace, L: Layout> ViewBase<S, T, R, M, L> {
    /// [`subview`](Self::subview), for writing.
    ///
    /// # Errors
    ///
    /// As for [`subview`](Self::subview).
    pub fn subview_mut<const Q: usize>(
        &mut self,
        selection: impl Selection<R, Kept: Count<Q>>,
    ) -> Result<ViewMut<'_, T, Q, M, Strided>> {
        self.view_mut().into_subview(selection)
    }

    /// [`slice`](Self::slice), for writing.
    ///
    /// # Errors
    ///
    /// As for [`slice`](Self::slice).
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T, R, M, L>> {
        self.view_mut().into_slice(range)
    }
}
