//! Indexing in device code.

use super::storage::{Readable, Storage, Writable};
use super::{Layout, ViewBase};
use crate::language::fault::check_index;
use crate::language::witness::{Call, Defined};
use crate::memory::{Access, MemorySpace, Pointer};
use crate::{Plain, device};

/// Checks an index without a loop. LLVM hoists checks out of one in a form that hides the trip
/// count of the launch's own loop, which then cannot be vectorised.
macro_rules! check_dimensions {
    ($coordinates:expr, $extents:expr, $($dimension:literal)*) => {{$(
        if $dimension < R {
            check_index($coordinates.as_slice()[$dimension], $extents.as_slice()[$dimension]);
        }
    )*}};
}

/// An index into a view of rank `R`: `[usize; R]`, or a `usize` if `R` is 1.
#[device]
#[diagnostic::on_unimplemented(
    message = "a view of rank {R} is indexed by `[usize; {R}]`, not `{Self}`"
)]
pub trait ViewIndex<const R: usize>: Plain {
    /// One number for each dimension.
    fn coordinates(self) -> [usize; R];

    /// The index with these numbers.
    fn from_coordinates(coordinates: [usize; R]) -> Self;
}

#[device]
impl<const R: usize> ViewIndex<R> for [usize; R] {
    fn coordinates(self) -> Self {
        self
    }

    fn from_coordinates(coordinates: Self) -> Self {
        coordinates
    }
}

#[device]
impl ViewIndex<1> for usize {
    fn coordinates(self) -> [usize; 1] {
        [self]
    }

    fn from_coordinates([index]: [usize; 1]) -> Self {
        index
    }
}

#[device]
impl<S: Storage, T: Plain, const R: usize, M: MemorySpace, L: Layout> ViewBase<S, T, R, M, L> {
    /// How many elements from the first the one at `index` is. Nothing is checked.
    pub fn offset_of(&self, index: impl ViewIndex<R>) -> usize {
        let (index, mut outer) = (index.coordinates(), 0);
        if R < 2 {
            return if R == 0 { 0 } else { index[0] * self.stride(0) };
        }
        #[unroll]
        for step in 1..R {
            let dimension = L::ORDER.dimension(step, R);
            outer += index[dimension] * self.stride(dimension);
        }
        // Lowering sees the constants in an index only while it stays out of variables.
        let inner = L::ORDER.dimension(0, R);
        outer + index[inner] * self.stride(inner)
    }

    /// The index of the element that comes `position`th in the layout's order, of `len()`.
    pub fn index_at(&self, position: usize) -> [usize; R] {
        L::ORDER.index_at(position, self.extents())
    }

    /// The address `offset` elements from the first, for an access by device code.
    pub(crate) fn element(&self, offset: usize) -> Pointer<T> {
        __target!(const { assert!(M::HOST, "device memory is accessed by host code") }, ());
        self.pointer.offset(offset)
    }

    /// The address of the element at `index`. Out of range, it is a fault.
    #[track_caller]
    pub fn pointer_to(&self, index: impl ViewIndex<R>) -> Pointer<T> {
        let (coordinates, extents) = (index.coordinates(), self.extents());
        __target!(check_dimensions!(coordinates, extents, 0 1 2 3 4 5 6 7), {
            #[unroll]
            for dimension in 0..R {
                check_index(coordinates[dimension], extents[dimension]);
            }
        });
        self.element(self.offset_of(coordinates))
    }

    /// The element at `index`, without a bounds check.
    ///
    /// # Safety
    ///
    /// `index` is in range, and no other lane is writing the element.
    pub unsafe fn read_unchecked(&self, index: impl ViewIndex<R>) -> T {
        // SAFETY: the caller vouches for it.
        unsafe { *self.element(self.offset_of(index)).as_ref() }
    }
}

#[device(mirror)]
impl<S: Readable, T: Plain, const R: usize, M: MemorySpace, L: Layout, I: ViewIndex<R>> Index<I>
    for ViewBase<S, T, R, M, L>
{
    type Output = T;

    #[track_caller]
    fn index(&self, index: I) -> &T {
        __target!(self.admit(Access::Read), ());
        // SAFETY: the index is checked, and nothing writes while the view is borrowed.
        unsafe { self.pointer_to(index).as_ref() }
    }
}

#[device(mirror)]
impl<S: Writable, T: Plain, const R: usize, M: MemorySpace, L: Layout, I: ViewIndex<R>> IndexMut<I>
    for ViewBase<S, T, R, M, L>
{
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut T {
        __target!(self.admit(Access::Write), ());
        // SAFETY: the index is checked, and the borrow is exclusive.
        unsafe { self.pointer_to(index).as_mut() }
    }
}

impl<S: Storage, T: Plain, const R: usize, M: MemorySpace, L: Layout> ViewBase<S, T, R, M, L> {
    /// What native code does before any safe access to an element: see [`Allocation::admit`].
    ///
    /// [`Allocation::admit`]: crate::memory::Allocation::admit
    #[inline(always)]
    #[track_caller]
    pub fn admit(&self, access: Access) {
        if let Some(allocation) = self.allocation() {
            allocation.admit(access);
        }
    }

    /// Outranks the trait's method, so that a write to a captured view gets `Writable`'s advice.
    #[doc(hidden)]
    #[inline(always)]
    #[track_caller]
    pub fn index_mut_in_device_code(
        &mut self,
        index: impl ViewIndex<R>,
    ) -> Call<&mut T, impl Defined>
    where
        S: Writable,
    {
        crate::ops::IndexMut::index_mut_in_device_code(self, index)
    }
}
