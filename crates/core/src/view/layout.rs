//! How indices map to memory.

use std::marker::PhantomData;

use super::rank::check_rank;
use super::storage::sealed::Sealed;
use crate::{DeviceType, Error, Result, device};

/// A view's layout, which tells the compiler what is contiguous.
pub trait Layout: Sealed + Copy + Send + Sync + 'static {
    /// The order of the elements in memory.
    const ORDER: Order;
    /// Whether the last extent is a constant: see [`Fixed`].
    const IS_FIXED: bool = false;
    /// That constant.
    const LAST: usize = 0;
    /// The layout of a [`row`](super::ViewBase::row).
    type Row: Layout;
    /// The layout of a [`column`](super::ViewBase::column).
    type Column: Layout;
}

/// A layout without gaps.
pub trait Contiguous: Layout {
    /// [`RowMajor`] or [`ColumnMajor`]: the same order, with no [`Fixed`] extent.
    type Unfixed: Contiguous;
}

/// The order of a view's elements in memory.
#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, DeviceType)]
pub enum Order {
    /// That of [`RowMajor`].
    Rows,
    /// That of [`ColumnMajor`].
    Columns,
    /// That of [`Strided`]: nothing is known.
    Unknown,
}

macro_rules! layouts {
    ($($(#[$doc:meta])* $name:ident: $order:ident, $row:ident, $column:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        impl Sealed for $name {}

        impl Layout for $name {
            const ORDER: Order = Order::$order;
            type Row = $row;
            type Column = $column;
        }
    )*};
}

layouts! {
    /// The last index is contiguous, as in C and NumPy; Kokkos's `LayoutRight`. The default.
    RowMajor: Rows, RowMajor, Strided;
    /// The first index is contiguous, as in Fortran; Kokkos's `LayoutLeft`.
    ColumnMajor: Columns, Strided, ColumnMajor;
    /// Each dimension has a stride of its own, as in a subview.
    Strided: Unknown, Strided, Strided;
}

impl Contiguous for RowMajor {
    type Unfixed = Self;
}

impl Contiguous for ColumnMajor {
    type Unfixed = Self;
}

/// Layout `L` for a view, of rank 2 or more, whose last extent is `N`: Kokkos's `View<double*[N]>`.
///
/// Kernels know that extent as a constant, so its bounds checks fold away and its loops unroll.
/// Row-major, it is an array of structures; column-major, a structure of arrays.
#[derive(Clone, Copy, Debug)]
pub struct Fixed<const N: usize, L = RowMajor>(PhantomData<L>);

impl<const N: usize> Fixed<N> {
    /// The layout that is otherwise `layout`.
    pub const fn last<L: Contiguous>(_layout: L) -> Fixed<N, L> {
        Fixed(PhantomData)
    }
}

impl<const N: usize, L> Sealed for Fixed<N, L> {}

impl<const N: usize, L: Contiguous> Contiguous for Fixed<N, L> {
    type Unfixed = L::Unfixed;
}

impl<const N: usize, L: Contiguous> Layout for Fixed<N, L> {
    const ORDER: Order = L::ORDER;
    const IS_FIXED: bool = true;
    const LAST: usize = N;
    type Row = L::Row;
    type Column = L::Column;
}

/// The strides of a view with these extents and no gaps.
///
/// # Errors
///
/// The extents contradict a [`Fixed`] layout.
pub(super) fn strides<L: Layout, const R: usize>(
    label: &str,
    extents: [usize; R],
) -> Result<[usize; R]> {
    check_rank::<R>();
    const { assert!(!L::IS_FIXED || R > 1, "a `Fixed` layout needs a rank of 2 or more") };
    if L::IS_FIXED {
        let mut expected = extents;
        expected[R - 1] = L::LAST;
        Error::expect_shape(label, &extents, &expected)?;
    }
    Ok(L::ORDER.strides(extents))
}

#[device]
impl Order {
    /// The dimension that comes `step`th, counting from the one that varies fastest.
    pub(crate) fn dimension(self, step: usize, rank: usize) -> usize {
        if self == Self::Columns { step } else { rank - 1 - step }
    }

    /// The index that comes `position`th among those below `extents`.
    pub(crate) fn index_at<const R: usize>(
        self,
        mut position: usize,
        extents: [usize; R],
    ) -> [usize; R] {
        let mut index = [0; R];
        #[unroll]
        for step in 0..R {
            let dimension = self.dimension(step, R);
            let extent = extents[dimension].max(1);
            index[dimension] = if step + 1 == R { position } else { position % extent };
            position /= extent;
        }
        index
    }

    /// The inverse of [`index_at`](Self::index_at).
    pub(crate) fn position<const R: usize>(self, index: [usize; R], extents: [usize; R]) -> usize {
        let mut position = 0;
        #[unroll]
        for step in (0..R).rev() {
            let dimension = self.dimension(step, R);
            position = position * extents[dimension] + index[dimension];
        }
        position
    }

    /// The strides of a view without gaps; row-major if the order is unknown.
    #[host]
    pub(crate) fn strides<const R: usize>(self, extents: [usize; R]) -> [usize; R] {
        let (mut strides, mut stride) = ([0; R], 1_usize);
        for dimension in (0..R).map(|step| self.dimension(step, R)) {
            strides[dimension] = stride;
            stride = stride.wrapping_mul(extents[dimension]);
        }
        strides
    }
}
