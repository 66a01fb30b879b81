//! Reading and writing views from host code.

use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut, Index, IndexMut};

use super::relayout::copy_on_host;
use super::storage::{Readable, Writable};
use super::{Contiguous, Layout, Order, RowMajor, View, ViewBase, ViewIndex, ViewMut, ViewRef};
use crate::memory::{Access, Hold, Pointer};
use crate::{DeviceType, Error, Host, MemorySpace, Plain, Result};

impl<S: Readable, T: Plain, const R: usize, M: MemorySpace, L: Layout> ViewBase<S, T, R, M, L> {
    /// The elements in row-major order, once the launches that write them are done.
    ///
    /// # Errors
    ///
    /// A fault in those launches, or a lack of host memory.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut items = self.host_buffer(self.len())?;
        // SAFETY: the buffer has room for every element, and `download` sets them all.
        unsafe {
            self.download(items.as_mut_ptr(), Order::Rows)?;
            items.set_len(self.len());
        }
        Ok(items)
    }

    /// A [`mirror`](Self::mirror) that holds a copy of the elements.
    ///
    /// # Errors
    ///
    /// As for [`to_vec`](Self::to_vec).
    pub fn to_host(&self) -> Result<View<T, R, Host, L>> {
        let mirror = self.mirror()?;
        // SAFETY: the mirror is new, and has room for every element in that order.
        unsafe { self.download(mirror.pointer.as_ptr(), L::ORDER) }.map(|()| mirror)
    }

    fn host_buffer<U>(&self, len: usize) -> Result<Vec<U>> {
        let mut buffer = Vec::new();
        buffer.try_reserve_exact(len).map(|()| buffer).map_err(|_| Error::OutOfMemory {
            label: self.label().into(),
            bytes: len as u128 * size_of::<U>() as u128,
            space: Host::NAME,
        })
    }

    /// Writes the elements to `destination`, which has room for them, without gaps in `order`.
    unsafe fn download(&self, destination: *mut T, order: Order) -> Result<()> {
        let _hold = self.allocation().map(|allocation| allocation.hold(Access::Read));
        let read = |to: *mut T, len: usize| match self.allocation() {
            // SAFETY: `to` has room for `len` elements, which lie within the view's span.
            Some(all) => unsafe {
                all.memory().read(self.pointer.address(), to.cast(), len * size_of::<T>())
            },
            None => {
                // SAFETY: as above, and a view without an allocation is in host memory.
                unsafe { to.copy_from_nonoverlapping(self.pointer.as_ptr(), len) };
                Ok(())
            }
        };
        if self.is_packed(order) {
            return read(destination, self.len());
        }
        let mut span: Vec<MaybeUninit<T>> = Vec::new();
        let mut source = self.pointer;
        if !M::HOST {
            let len = self.offset_of(self.extents.map(|extent| extent - 1)) + 1;
            span = self.host_buffer(len)?;
            read(span.as_mut_ptr().cast(), len)?;
            source = Pointer::from_host(span.as_ptr().cast());
        }
        // SAFETY: both sides are host memory that holds every element at those strides.
        unsafe {
            copy_on_host(
                self.extents,
                (Pointer::from_host(destination), order.strides(self.extents)),
                (source, self.strides),
            )
        };
        drop(span);
        Ok(())
    }
}

impl<S: Readable, T: Plain, M: MemorySpace, L: Layout> ViewBase<S, T, 0, M, L> {
    /// The one element, once the launches that write it are done.
    ///
    /// # Errors
    ///
    /// A fault in those launches.
    pub fn value(&self) -> Result<T> {
        Ok(self.to_vec()?[0])
    }
}

impl<S: Readable, T: Plain, const R: usize, L: Layout> ViewBase<S, T, R, Host, L> {
    /// Lets host code index it. Until the result is dropped, no graph can write to it.
    pub fn host(&self) -> HostRead<'_, T, R, L> {
        HostRead { view: self.view(), _hold: self.allocation().map(|all| all.hold(Access::Read)) }
    }

    /// Lets host code index and modify it. Until the result is dropped, no graph can use it.
    ///
    /// ```
    /// # use granum::prelude::*;
    /// # let exec = Rayon::new();
    /// let mut matrix = View::<f64, 2, _>::zeros(&exec, "matrix", [2, 2])?;
    /// let mut mirror = matrix.mirror()?;
    /// mirror.host_mut()[[1, 0]] = 5.0;
    /// deep_copy(&exec, &mut matrix, &mirror)?;
    /// assert_eq!(matrix.to_vec()?, [0.0, 0.0, 5.0, 0.0]);
    /// # Ok::<(), granum::Error>(())
    /// ```
    pub fn host_mut(&mut self) -> HostWrite<'_, T, R, L>
    where
        S: Writable,
    {
        // SAFETY: the exclusive borrow of `self` lasts as long as the result.
        let view = unsafe { self.alias() };
        HostWrite { view, _hold: self.allocation().map(|all| all.hold(Access::Write)) }
    }
}

/// A host view that host code can index. Without gaps, it is also a slice in memory order.
#[derive(Debug)]
pub struct HostRead<'a, T: Plain, const R: usize = 1, L: Layout = RowMajor> {
    pub(super) view: ViewRef<'a, T, R, Host, L>,
    _hold: Option<Hold<'a>>,
}

/// A host view that host code can index and modify. Without gaps, it is also a slice in memory order.
#[derive(Debug)]
pub struct HostWrite<'a, T: Plain, const R: usize = 1, L: Layout = RowMajor> {
    pub(super) view: ViewMut<'a, T, R, Host, L>,
    _hold: Option<Hold<'a>>,
}

macro_rules! readable {
    ($($guard:ident),*) => {$(
        impl<T: Plain, const R: usize, L: Layout, I: ViewIndex<R>> Index<I> for $guard<'_, T, R, L> {
            type Output = T;

            #[track_caller]
            fn index(&self, index: I) -> &T {
                // SAFETY: the index is checked, and the guard keeps writers away.
                unsafe { self.view.pointer_to(index).as_ref() }
            }
        }

        impl<T: Plain, const R: usize, L: Contiguous> Deref for $guard<'_, T, R, L> {
            type Target = [T];

            fn deref(&self) -> &[T] {
                // SAFETY: the elements have no gaps, and the guard keeps writers away.
                unsafe { std::slice::from_raw_parts(self.view.pointer.as_ptr(), self.view.len()) }
            }
        }
    )*};
}

readable!(HostRead, HostWrite);

impl<T: Plain, const R: usize, L: Layout> HostRead<'_, T, R, L> {
    /// A view that host code can pass to `#[device]` functions, even if a graph writes it.
    pub fn view(&self) -> ViewRef<'_, T, R, Host, L> {
        let mut view = self.view;
        // SAFETY: the guard holds the allocation, and outlives the result.
        unsafe { view.detach() };
        view
    }
}

impl<T: Plain, const R: usize, L: Layout> HostWrite<'_, T, R, L> {
    /// A view that host code can pass to `#[device]` functions, even if a graph uses it.
    pub fn view_mut(&mut self) -> ViewMut<'_, T, R, Host, L> {
        let mut view = self.view.view_mut();
        // SAFETY: the guard holds the allocation, and outlives the result.
        unsafe { view.detach() };
        view
    }
}

impl<T: Plain, const R: usize, L: Layout, I: ViewIndex<R>> IndexMut<I> for HostWrite<'_, T, R, L> {
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut T {
        // SAFETY: the index is checked, and the guard is exclusive.
        unsafe { self.view.pointer_to(index).as_mut() }
    }
}

impl<T: Plain, const R: usize, L: Contiguous> DerefMut for HostWrite<'_, T, R, L> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: the elements have no gaps, and the guard is exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.view.pointer.as_ptr(), self.view.len()) }
    }
}
