//! Making views.

use std::alloc;
use std::marker::PhantomData;
use std::sync::Arc;

use super::storage::{Borrowed, Kind, Owned, Readable};
use super::{Contiguous, Layout, RowMajor, View, ViewBase, ViewMut, ViewRef, deep_copy};
use crate::memory::{Allocation, Pointer};
use crate::space::Backend;
use crate::{Error, Host, MemorySpace, Plain, Result};

/// The number of elements, if an array of them could exist.
pub(super) fn count(extents: &[usize]) -> Option<usize> {
    // Strides are products of extents, so those must fit even when another extent is zero.
    let product =
        extents.iter().try_fold(1_usize, |product, &extent| product.checked_mul(extent.max(1)))?;
    Some(if extents.contains(&0) { 0 } else { product })
}

impl<T: Plain, const R: usize, M: MemorySpace, L: Layout> View<T, R, M, L> {
    /// A view without gaps in the memory that `allocate` gives; row-major if `L` is strided.
    pub(crate) fn allocate(
        label: &str,
        extents: [usize; R],
        allocate: impl FnOnce(alloc::Layout) -> Result<Arc<Allocation>>,
    ) -> Result<Self> {
        let Some(layout) = count(&extents).and_then(|len| alloc::Layout::array::<T>(len).ok())
        else {
            let bytes = extents
                .iter()
                .fold(size_of::<T>() as u128, |bytes, &n| bytes.saturating_mul(n.max(1) as u128));
            return Err(Error::OutOfMemory { label: label.into(), bytes, space: M::NAME });
        };
        let strides = super::layout::strides::<L, R>(label, extents)?;
        let allocation = allocate(layout)?;
        let pointer = Pointer::from_address(allocation.memory().address());
        Ok(Self { pointer, extents, strides, storage: Owned(allocation), marker: PhantomData })
    }

    /// Allocates a view of zeros with the given layout.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`], or [`Error::ShapeMismatch`] if the layout fixes another last extent.
    pub fn zeros_in(
        exec: &impl Backend<Memory = M>,
        label: &str,
        extents: [usize; R],
        _layout: L,
    ) -> Result<Self>
    where
        L: Contiguous,
    {
        Self::allocate(label, extents, |layout| exec.allocate(label, layout, true))
    }

    /// Allocates a copy of `source`, wherever that is, in the memory of `exec`: Kokkos's
    /// `create_mirror_view_and_copy`.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`], or those of [`deep_copy`].
    pub fn from_view(
        exec: &impl Backend<Memory = M>,
        label: &str,
        source: &ViewBase<impl Readable, T, R, impl MemorySpace, L>,
    ) -> Result<Self> {
        // A graph puts the copy off, and an earlier fault cancels a kernel that rearranges.
        let zeroed = exec.is_capturing() || !source.is_packed(L::ORDER);
        let mut copy =
            Self::allocate(label, source.extents, |layout| exec.allocate(label, layout, zeroed))?;
        deep_copy(exec, &mut copy, source).map(|()| copy)
    }
}

impl<T: Plain, const R: usize, M: MemorySpace> View<T, R, M> {
    /// Allocates a row-major view of zeros in the memory of `exec`.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`].
    pub fn zeros(
        exec: &impl Backend<Memory = M>,
        label: &str,
        extents: [usize; R],
    ) -> Result<Self> {
        Self::zeros_in(exec, label, extents, RowMajor)
    }

    /// Allocates a row-major view without setting its elements.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`].
    ///
    /// # Safety
    ///
    /// No element is read before it is written, even if the launch that writes it faults.
    pub unsafe fn uninitialized(
        exec: &impl Backend<Memory = M>,
        label: &str,
        extents: [usize; R],
    ) -> Result<Self> {
        Self::allocate(label, extents, |layout| exec.allocate(label, layout, false))
    }

    /// Allocates an [`uninitialized`](Self::uninitialized) view that kernels and copies use like
    /// any other, and gives the pointer at which host code sees it. On a GPU it lies in pinned host
    /// memory, for staging what another library sends or receives.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`].
    ///
    /// # Safety
    ///
    /// As for [`uninitialized`](Self::uninitialized). A fence separates work on the view from a
    /// later use of the pointer.
    pub unsafe fn pinned(
        exec: &impl Backend<Memory = M>,
        label: &str,
        extents: [usize; R],
    ) -> Result<(Self, *mut T)> {
        let mut host = std::ptr::null_mut();
        let view = Self::allocate(label, extents, |layout| {
            let (allocation, address) = exec.allocate_pinned(label, layout)?;
            host = std::ptr::with_exposed_provenance_mut(address);
            Ok(allocation)
        })?;
        Ok((view, host))
    }
}

impl<T: Plain, M: MemorySpace> View<T, 1, M> {
    /// Allocates a copy of `items` in the memory of `exec`.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`], or a driver's failure.
    pub fn from_slice(exec: &impl Backend<Memory = M>, label: &str, items: &[T]) -> Result<Self> {
        Self::from_view(exec, label, &ViewRef::from(items))
    }
}

impl<S: Readable, T: Plain, const R: usize, M: MemorySpace, L: Layout> ViewBase<S, T, R, M, L> {
    /// A host view of zeros with the same label, extents and layout.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`].
    pub fn mirror(&self) -> Result<View<T, R, Host, L>> {
        View::allocate(self.label(), self.extents, |layout| {
            Host::allocate(self.label(), layout, true)
        })
    }
}

impl<K: Kind, T: Plain, const R: usize, L: Contiguous> ViewBase<Borrowed<'_, K>, T, R, Host, L> {
    fn over(items: *const T, extents: [usize; R]) -> Self {
        let (pointer, strides) = (Pointer::from_host(items), L::ORDER.strides(extents));
        Self { pointer, extents, strides, storage: Borrowed::SLICE, marker: PhantomData }
    }

    fn shaped(items: *const T, len: usize, extents: [usize; R]) -> Result<Self> {
        if count(&extents) != Some(len) {
            let label = "borrowed slice".into();
            return Err(Error::ShapeMismatch { label, expected: extents.into(), found: vec![len] });
        }
        super::layout::strides::<L, R>("borrowed slice", extents)?;
        Ok(Self::over(items, extents))
    }
}

impl<'a, T: Plain, const R: usize, L: Contiguous> ViewRef<'a, T, R, Host, L> {
    /// Borrows `items` as a host view of this shape. `ViewRef::from` makes one of rank 1.
    ///
    /// # Errors
    ///
    /// [`Error::ShapeMismatch`] unless the extents multiply to the slice's length.
    pub fn from_shape(items: &'a [T], extents: [usize; R], _layout: L) -> Result<Self> {
        Self::shaped(items.as_ptr(), items.len(), extents)
    }
}

impl<'a, T: Plain, const R: usize, L: Contiguous> ViewMut<'a, T, R, Host, L> {
    /// Borrows `items` as a host view of this shape. `ViewMut::from` makes one of rank 1.
    ///
    /// # Errors
    ///
    /// [`Error::ShapeMismatch`] unless the extents multiply to the slice's length.
    pub fn from_shape(items: &'a mut [T], extents: [usize; R], _layout: L) -> Result<Self> {
        Self::shaped(items.as_mut_ptr(), items.len(), extents)
    }
}

impl<'a, T: Plain> From<&'a [T]> for ViewRef<'a, T> {
    fn from(items: &'a [T]) -> Self {
        Self::over(items.as_ptr(), [items.len()])
    }
}

impl<'a, T: Plain> From<&'a mut [T]> for ViewMut<'a, T> {
    fn from(items: &'a mut [T]) -> Self {
        Self::over(items.as_mut_ptr(), [items.len()])
    }
}
