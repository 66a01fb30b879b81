//! Multi-dimensional arrays in a memory space.
//!
//! [`View`] owns its elements. [`ViewRef`], [`ViewMut`], [`AtomicView`] and [`RawView`] borrow
//! them, as `&[T]` and `&mut [T]` do those of a `Vec`. All are [`ViewBase`], which has the methods.

mod atomic;
mod axis;
mod capture;
mod copy;
mod create;
mod dynamic;
mod foreign;
mod host;
mod index;
mod layout;
#[cfg(feature = "ndarray")]
mod ndarray;
mod offset;
mod param;
pub(crate) mod rank;
mod raw;
mod relayout;
mod reshape;
mod section;
pub mod storage;
mod subview;

use std::fmt;
use std::marker::PhantomData;

pub use copy::{CopyFrom, deep_copy};
pub use dynamic::{Chunked, DynamicMut, DynamicRaw, DynamicRef, DynamicView};
pub use host::{HostRead, HostWrite};
pub use index::ViewIndex;
pub use layout::{ColumnMajor, Contiguous, Fixed, Layout, Order, RowMajor, Strided};
pub use offset::{Offset, OffsetIndex, OffsetRef, OffsetView};
pub use param::{Param, ParamRef};
use storage::{Borrowed, Kind, Owned, Readable, Storage, Writable};
pub use subview::{Selection, Selector, Step};

use crate::memory::{Allocation, Host, MemorySpace, Pointer, Region};
use crate::{Plain, device};

/// An array of rank `R` (0 to 8) of `T`, in memory space `M` with layout `L`, that owns its memory.
///
/// A kernel that names a view reads it; to write, it is handed `&mut view` by its launch.
///
/// ```
/// # use granum::prelude::*;
/// let exec = Rayon::new();
/// let x = View::from_slice(&exec, "x", &[1.0, 2.0, 3.0])?;
/// let mut table = View::zeros(&exec, "table", [3, 3])?;
/// exec.parallel_for(&mut table, kernel!(|[i, j], product| *product = x[i] * x[j]))?;
/// assert_eq!(table.subview((.., 1))?.to_vec()?, [2.0, 4.0, 6.0]);
/// # Ok::<(), granum::Error>(())
/// ```
pub type View<T, const R: usize = 1, M = Host, L = RowMajor> = ViewBase<Owned, T, R, M, L>;

/// A shared borrow of a view: what a kernel reads, and what a struct holds to be used in one.
pub type ViewRef<'a, T, const R: usize = 1, M = Host, L = RowMajor> =
    ViewBase<Borrowed<'a, storage::Shared>, T, R, M, L>;

/// An exclusive borrow of a view.
pub type ViewMut<'a, T, const R: usize = 1, M = Host, L = RowMajor> =
    ViewBase<Borrowed<'a, storage::Unique>, T, R, M, L>;

/// A borrow through which any lane can update any element atomically.
pub type AtomicView<'a, T, const R: usize = 1, M = Host, L = RowMajor> =
    ViewBase<Borrowed<'a, storage::Atomic>, T, R, M, L>;

/// A borrow through which any lane can access any element, in `unsafe` code.
pub type RawView<'a, T, const R: usize = 1, M = Host, L = RowMajor> =
    ViewBase<Borrowed<'a, storage::Raw>, T, R, M, L>;

/// A view with [`storage`] `S`. See [`View`].
#[derive(Clone, Copy)]
pub struct ViewBase<S, T, const R: usize, M, L> {
    /// Distinct indices within the extents lead to distinct elements of the storage.
    pointer: Pointer<T>,
    extents: [usize; R],
    /// In elements. They agree with `L`.
    strides: [usize; R],
    storage: S,
    marker: PhantomData<(M, L)>,
}

#[device]
impl<S: Storage, T: Plain, const R: usize, M: MemorySpace, L: Layout> ViewBase<S, T, R, M, L> {
    /// The dimension whose stride is known to be one; out of range if there is none.
    const UNIT: usize = match L::ORDER {
        Order::Rows => R.wrapping_sub(1),
        Order::Columns => 0,
        Order::Unknown => usize::MAX,
    };

    /// The dimension whose ranges have the view's own layout.
    const OUTERMOST: usize = {
        let is_columns = matches!(L::ORDER, Order::Columns);
        assert!(R > 0, "a view of rank 0 cannot be sliced");
        assert!(!(is_columns && L::IS_FIXED), "a fixed extent cannot be sliced; take a subview");
        if is_columns { R - 1 } else { 0 }
    };

    /// The length of each dimension.
    pub fn extents(&self) -> [usize; R] {
        if L::IS_FIXED {
            std::array::from_fn(|dimension| self.extent(dimension))
        } else {
            self.extents
        }
    }

    /// The length of one dimension.
    #[track_caller]
    pub fn extent(&self, dimension: usize) -> usize {
        if L::IS_FIXED && dimension == R - 1 { L::LAST } else { self.extents[dimension] }
    }

    /// One of the [`strides`](Self::strides), as a constant if the layout decides it.
    fn stride(&self, dimension: usize) -> usize {
        if dimension == Self::UNIT {
            1
        } else if L::IS_FIXED && dimension + 1 == Self::UNIT {
            L::LAST
        } else {
            self.strides[dimension]
        }
    }

    /// The distance between neighbours in each dimension, in elements.
    pub fn strides(&self) -> [usize; R] {
        self.strides
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        let mut len = 1;
        #[unroll]
        for dimension in 0..R {
            len *= self.extent(dimension);
        }
        len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The address of the first element.
    pub fn pointer(&self) -> Pointer<T> {
        self.pointer
    }

    /// The name that it was given when it was made.
    #[host]
    pub fn label(&self) -> &str {
        self.region().label()
    }

    /// The allocation that it is a part of; none for a borrowed slice or scratch memory.
    #[host]
    pub fn allocation(&self) -> Option<&Allocation> {
        self.storage.allocation()
    }

    /// Where its first element is, for a backend's copies.
    #[host]
    pub fn region(&self) -> Region<'_> {
        Region { allocation: self.allocation(), address: self.pointer.address() }
    }

    /// Any borrow of elements in the same storage.
    ///
    /// # Safety
    ///
    /// The parts describe distinct, aligned elements of this view's memory, and agree with `N`, and
    /// `Q` is at most 8. For as long as the result is used, the memory lives and nothing conflicts
    /// with a `K` borrow.
    pub unsafe fn with_parts<'a, K: Kind, U: Plain, const Q: usize, N: Layout>(
        &self,
        pointer: Pointer<U>,
        extents: [usize; Q],
        strides: [usize; Q],
    ) -> ViewBase<Borrowed<'a, K>, U, Q, M, N> {
        ViewBase {
            pointer,
            extents,
            strides,
            storage: Borrowed::of(&self.storage),
            marker: PhantomData,
        }
    }

    /// Any borrow of the same elements.
    ///
    /// # Safety
    ///
    /// For as long as the result is used, the memory lives and nothing conflicts with a `K` borrow.
    pub unsafe fn alias<'a, K: Kind>(&self) -> ViewBase<Borrowed<'a, K>, T, R, M, L> {
        // SAFETY: the parts are this view's own.
        unsafe { self.with_parts(self.pointer, self.extents, self.strides) }
    }

    /// Borrows it for reading.
    pub fn view(&self) -> ViewRef<'_, T, R, M, L>
    where
        S: Readable,
    {
        // SAFETY: nothing writes through a readable view while it is borrowed.
        unsafe { self.alias() }
    }
}

#[device]
impl<S: Writable, T: Plain, const R: usize, M: MemorySpace, L: Layout> ViewBase<S, T, R, M, L> {
    /// Borrows it for writing.
    pub fn view_mut(&mut self) -> ViewMut<'_, T, R, M, L> {
        // SAFETY: the borrow is exclusive.
        unsafe { self.alias() }
    }

    /// Borrows it so that a kernel or a phase, which captures the result, can update any element.
    ///
    /// ```
    /// # use granum::prelude::*;
    /// # let exec = Rayon::new();
    /// let mut histogram = View::<u32>::zeros(&exec, "histogram", [3])?;
    /// let bins = histogram.atomic();
    /// exec.parallel_for(0..100, kernel!(|i| { bins.fetch_add(i % 3, 1); }))?;
    /// assert_eq!(histogram.to_vec()?, [34, 33, 33]);
    /// # Ok::<(), granum::Error>(())
    /// ```
    pub fn atomic(&mut self) -> AtomicView<'_, T, R, M, L> {
        // SAFETY: the borrow is exclusive, and the copies of the result access only atomically.
        unsafe { self.alias() }
    }

    /// Borrows it so that a kernel or a phase, which captures the result, can access any element in
    /// `unsafe` code.
    pub fn raw(&mut self) -> RawView<'_, T, R, M, L> {
        // SAFETY: the borrow is exclusive, and every access through the result is `unsafe`.
        unsafe { self.alias() }
    }
}

impl<S: Storage, T: Plain, const R: usize, M: MemorySpace, L: Layout> fmt::Debug
    for ViewBase<S, T, R, M, L>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let element = std::any::type_name::<T>();
        write!(f, "view {:?} of {:?} {element} in {} memory", self.label(), self.extents, M::NAME)
    }
}
