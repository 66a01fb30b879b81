//! How indices map to memory.

use super::storage::sealed::Sealed;
use crate::{DeviceType, device};

/// A view's layout, which tells the compiler what is contiguous.
pub trait Layout: Sealed + Copy + Send + Sync + 'static {
    /// The order of the elements in memory.
    const ORDER: Order;
    /// The layout of one row of a matrix with this layout.
    type Row: Layout;
}

/// A layout without gaps.
pub trait Contiguous: Layout {}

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
    ($($(#[$doc:meta])* $name:ident: $order:ident, $row:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        impl Sealed for $name {}

        impl Layout for $name {
            const ORDER: Order = Order::$order;
            type Row = $row;
        }
    )*};
}

layouts! {
    /// The last index is contiguous, as in C and NumPy; Kokkos's `LayoutRight`. The default.
    RowMajor: Rows, RowMajor;
    /// The first index is contiguous, as in Fortran; Kokkos's `LayoutLeft`.
    ColumnMajor: Columns, Strided;
    /// Each dimension has a stride of its own, as in a subview.
    Strided: Unknown, Strided;
}

impl Contiguous for RowMajor {}
impl Contiguous for ColumnMajor {}

#[device]
impl Order {
    /// The dimension that comes `step`th, counting from the one that varies fastest.
    pub(crate) fn dimension(self, step: usize, rank: usize) -> usize {
        if self == Self::Columns { step } else { rank - 1 - step }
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
