//! Parts of views that device code can take. Out of range, each is a fault, or a panic on the host.

use std::ops::Range;

use super::rank::{Above, Rank};
use super::storage::{Borrowed, Kind, Readable, Storage, Writable};
use super::{Layout, Strided, ViewBase, ViewMut, ViewRef};
use crate::language::fault::check_index;
use crate::memory::Access;
use crate::{MemorySpace, Plain, device};

#[device]
impl<S: Storage, T: Plain, const R: usize, M: MemorySpace, L: Layout> ViewBase<S, T, R, M, L> {
    /// Any borrow of the elements at `index` along `axis`.
    ///
    /// # Safety
    ///
    /// Both are in range, `Q` is `R - 1`, and the rest is as for [`with_parts`](Self::with_parts).
    pub(crate) unsafe fn section<'a, K: Kind, const Q: usize, N: Layout>(
        &self,
        axis: usize,
        index: usize,
    ) -> ViewBase<Borrowed<'a, K>, T, Q, M, N> {
        let extents =
            std::array::from_fn(|d| if d < axis { self.extent(d) } else { self.extent(d + 1) });
        let strides =
            std::array::from_fn(|d| if d < axis { self.stride(d) } else { self.stride(d + 1) });
        let first = self.pointer.offset(index * self.stride(axis));
        // SAFETY: the caller vouches for it.
        unsafe { self.with_parts(first, extents, strides) }
    }

    /// Any borrow of the elements in a box.
    ///
    /// # Safety
    ///
    /// The box is in range, and the rest is as for [`with_parts`](Self::with_parts).
    pub(crate) unsafe fn block<'a, K: Kind, N: Layout>(
        &self,
        corner: [usize; R],
        extents: [usize; R],
    ) -> ViewBase<Borrowed<'a, K>, T, R, M, N> {
        let first = self.pointer.offset(self.offset_of(corner));
        // SAFETY: the caller vouches for it.
        unsafe { self.with_parts(first, extents, std::array::from_fn(|axis| self.stride(axis))) }
    }

    /// [`section`](Self::section) that checks the axis and the index.
    #[track_caller]
    unsafe fn checked_section<'a, K: Kind, const Q: usize, N: Layout>(
        &self,
        axis: usize,
        index: usize,
    ) -> ViewBase<Borrowed<'a, K>, T, Q, M, N> {
        check_index(index, self.extent(axis));
        // SAFETY: the caller vouches for what is not checked.
        unsafe { self.section(axis, index) }
    }

    /// [`block`](Self::block) that checks the box.
    #[track_caller]
    unsafe fn checked_block<'a, K: Kind, N: Layout>(
        &self,
        corner: [usize; R],
        extents: [usize; R],
    ) -> ViewBase<Borrowed<'a, K>, T, R, M, N> {
        #[unroll]
        for axis in 0..R {
            let (start, extent) = (corner[axis], self.extent(axis));
            expect_inside((start <= extent) & (extents[axis] <= extent.wrapping_sub(start)));
        }
        // SAFETY: the caller vouches for what is not checked.
        unsafe { self.block(corner, extents) }
    }

    /// [`block`](Self::block) of a range of the outermost dimension, which it checks.
    #[track_caller]
    unsafe fn checked_span<'a, K: Kind>(
        &self,
        range: Range<usize>,
    ) -> ViewBase<Borrowed<'a, K>, T, R, M, L> {
        let (outermost, len) = (Self::OUTERMOST, range.end.wrapping_sub(range.start));
        expect_inside(range.start <= range.end && range.end <= self.extent(outermost));
        let corner = std::array::from_fn(|axis| if axis == outermost { range.start } else { 0 });
        let extents =
            std::array::from_fn(|axis| if axis == outermost { len } else { self.extent(axis) });
        // SAFETY: a range of that dimension keeps the layout; the caller vouches for the borrow.
        unsafe { self.block(corner, extents) }
    }
}

#[device]
#[track_caller]
fn expect_inside(is_inside: bool) {
    assert!(is_inside, "a range is reversed or reaches outside its view");
}

/// Defines each method for reading and, under its second name, for writing.
macro_rules! sections {
    ($($(#[$doc:meta])* fn $read:ident, $write:ident [$($generics:tt)*] ($this:ident, $($name:ident: $ty:ty),*)
        -> [$rank:ident, $layout:ty] [$($conditions:tt)*] = $method:ident($($argument:expr),*);)*) => {
        #[device]
        impl<S: Readable, T: Plain, const R: usize, M: MemorySpace, L: Layout> ViewBase<S, T, R, M, L> {$(
            $(#[$doc])*
            #[track_caller]
            pub fn $read<$($generics)*>(&$this, $($name: $ty),*) -> ViewRef<'_, T, $rank, M, $layout>
            where $($conditions)*
            {
                // SAFETY: the layout is that of the part, and nothing writes while it is borrowed.
                unsafe { $this.$method($($argument),*) }
            }
        )*}

        #[device]
        impl<S: Writable, T: Plain, const R: usize, M: MemorySpace, L: Layout> ViewBase<S, T, R, M, L> {$(
            #[doc = concat!("[`", stringify!($read), "`](Self::", stringify!($read), "), for writing.")]
            #[track_caller]
            pub fn $write<$($generics)*>(&mut $this, $($name: $ty),*) -> ViewMut<'_, T, $rank, M, $layout>
            where $($conditions)*
            {
                // SAFETY: the layout is that of the part, and the borrow is exclusive.
                unsafe { $this.$method($($argument),*) }
            }
        )*}
    };
}

sections! {
    /// The elements whose first index is `i`: a row of a matrix, or a plane of a cube.
    ///
    /// Like the methods that follow it, it works in kernels. Out of range, it is a fault there and a
    /// panic on the host, where [`subview`](Self::subview) gives an error instead.
    fn row, row_mut [const Q: usize] (self, i: usize) -> [Q, L::Row] [Rank<R>: Above<Q>]
        = checked_section(0, i);
    /// The elements whose last index is `j`.
    fn column, column_mut [const Q: usize] (self, j: usize) -> [Q, L::Column] [Rank<R>: Above<Q>]
        = checked_section(Q, j);
    /// The elements at `index` along `axis`.
    fn index_axis, index_axis_mut [const Q: usize] (self, axis: usize, index: usize) -> [Q, Strided]
        [Rank<R>: Above<Q>] = checked_section(axis, index);
    /// A range of the outermost dimension, as for [`slice`](Self::slice).
    fn span, span_mut [] (self, range: Range<usize>) -> [R, L] [] = checked_span(range);
    /// The box of these extents whose first index is `corner`.
    fn window, window_mut [] (self, corner: [usize; R], extents: [usize; R]) -> [R, Strided] []
        = checked_block(corner, extents);
}

#[device]
impl<S: Readable, T: Plain, M: MemorySpace, L: Layout> ViewBase<S, T, 1, M, L> {
    /// The elements as an array, in device code. It is a fault unless there are `N`.
    #[track_caller]
    pub fn to_array<const N: usize>(&self) -> [T; N] {
        assert!(self.extent(0) == N, "the view and the array differ in length");
        __target!(self.admit(Access::Read), ());
        // SAFETY: the index is in range, and nothing writes while the view is borrowed.
        std::array::from_fn(|i| unsafe { self.read_unchecked(i) })
    }

    /// Sets the elements to `items`, in device code. It is a fault unless there are `N`.
    #[track_caller]
    pub fn assign<const N: usize>(&mut self, items: [T; N])
    where
        S: Writable,
    {
        assert!(self.extent(0) == N, "the view and the array differ in length");
        __target!(self.admit(Access::Write), ());
        #[unroll]
        for i in 0..N {
            // SAFETY: the index is in range, and the borrow is exclusive.
            unsafe { self.element(self.offset_of(i)).write(items[i]) }
        }
    }
}
