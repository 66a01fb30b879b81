//! Borrows of a [`DynamicView`], which device code indexes through the chunk table.

use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::ptr::NonNull;

use super::DynamicView;
use crate::language::fault::{check_index, is_in_launch};
use crate::language::{Packer, Type};
use crate::lower::place;
use crate::memory::{Access, Pointer};
use crate::space::{Parts, Split};
use crate::view::storage::{Borrowed, Kind, Raw, Readable, Shared, Unique};
use crate::view::{Order, View, ViewRef, subview};
use crate::{DeviceType, Error, MemorySpace, Plain, Result, device};

/// A shared borrow of a range of a [`DynamicView`]: what a kernel reads.
pub type DynamicRef<'a, T, M> = Chunked<'a, Shared, T, M>;

/// An exclusive borrow of a range of a [`DynamicView`].
pub type DynamicMut<'a, T, M> = Chunked<'a, Unique, T, M>;

/// A borrow of a range of a [`DynamicView`] through which any lane can access any element, in
/// `unsafe` code.
pub type DynamicRaw<'a, T, M> = Chunked<'a, Raw, T, M>;

/// A borrow of kind `K` of a range of a [`DynamicView`].
#[derive(Clone, Copy, DeviceType)]
pub struct Chunked<'a, K, T, M> {
    table: ViewRef<'a, u64, 1, M>,
    shift: u32,
    start: usize,
    len: usize,
    slabs: Slabs<'a, K, T, M>,
}

/// Tells a launch about the memory that the table leads to.
#[derive(Clone, Copy)]
struct Slabs<'a, K, T, M>(NonNull<[View<T, 1, M>]>, PhantomData<Borrowed<'a, K>>);

// SAFETY: it stands for a shared reference to views of plain data.
unsafe impl<K, T: Plain, M: MemorySpace> Send for Slabs<'_, K, T, M> {}
// SAFETY: as above.
unsafe impl<K, T: Plain, M: MemorySpace> Sync for Slabs<'_, K, T, M> {}

// SAFETY: a device sees nothing of it.
unsafe impl<K: Kind, T: Plain, M: MemorySpace> DeviceType for Slabs<'_, K, T, M> {
    fn device_type() -> Type {
        <()>::device_type()
    }

    fn pack<'p>(&'p self, packer: &mut impl Packer<'p>) {
        // SAFETY: the view is still borrowed, since the copies that a replay runs are detached.
        for slab in unsafe { self.0.as_ref() } {
            packer.view(slab.allocation(), K::ACCESS);
        }
    }

    fn pack_absent<'p>(_: &mut impl Packer<'p>) {}

    #[inline(always)]
    unsafe fn detach(&mut self) {
        self.0 = NonNull::from(&[][..]);
    }
}

#[device]
impl<'a, K: Kind, T: Plain, M: MemorySpace> Slabs<'a, K, T, M> {
    #[intrinsic(place::nothing)]
    fn as_kind<N>(&self) -> Slabs<'a, N, T, M> {
        Slabs(self.0, PhantomData)
    }
}

#[device]
impl<'a, K: Kind, T: Plain, M: MemorySpace> Chunked<'a, K, T, M> {
    /// The caller holds the borrow of `view` that `K` stands for.
    #[host]
    pub(super) fn of(view: &'a DynamicView<T, M>) -> Self {
        let slabs = Slabs(NonNull::from(&view.slabs[..]), PhantomData);
        Self { table: view.table.view(), shift: view.shift, start: 0, len: view.len, slabs }
    }

    /// As [`ViewBase::admit`](crate::view::ViewBase::admit).
    #[host]
    #[inline(always)]
    #[track_caller]
    fn admit(&self, access: Access) {
        if self.table.allocation().is_some() && !is_in_launch() {
            // SAFETY: outside a launch, and so outside a replay, the view is still borrowed.
            for slab in unsafe { self.slabs.0.as_ref() } {
                slab.admit(access);
            }
        }
    }

    /// The view's label.
    #[host]
    pub fn label(&self) -> &str {
        self.table.label()
    }

    /// A range of this range.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`] if it reaches outside.
    #[host]
    pub fn into_slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let range = subview::resolve(self.label(), &range, self.len)?;
        Ok(Self { start: self.start + range.start, len: range.len(), ..self })
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The address of an element.
    ///
    /// # Safety
    ///
    /// `index` is in range.
    pub unsafe fn pointer_to_unchecked(&self, index: usize) -> Pointer<T> {
        let index = self.start + index;
        // SAFETY: the table has an entry for each chunk of the view.
        let chunk =
            Pointer::from_address(unsafe { self.table.read_unchecked(index >> self.shift) });
        chunk.offset(index & ((1 << self.shift) - 1))
    }

    /// The address of an element. Out of range, it is a fault.
    #[track_caller]
    pub fn pointer_to(&self, index: usize) -> Pointer<T> {
        check_index(index, self.len);
        // SAFETY: the index is checked.
        unsafe { self.pointer_to_unchecked(index) }
    }
}

#[device]
impl<'a, T: Plain, M: MemorySpace> DynamicMut<'a, T, M> {
    /// Gives up this borrow for one through which any lane can access any element.
    pub fn into_raw(self) -> DynamicRaw<'a, T, M> {
        Chunked {
            table: self.table,
            shift: self.shift,
            start: self.start,
            len: self.len,
            slabs: self.slabs.as_kind(),
        }
    }
}

#[device(mirror)]
impl<'a, K: Kind, T: Plain, M: MemorySpace> Index<usize> for Chunked<'a, K, T, M>
where
    Borrowed<'a, K>: Readable,
{
    type Output = T;

    #[track_caller]
    fn index(&self, index: usize) -> &T {
        __target!(self.admit(Access::Read), ());
        // SAFETY: the index is checked, and nothing writes while the view is borrowed.
        unsafe { self.pointer_to(index).as_ref() }
    }
}

// SAFETY: different indices are different elements.
#[device]
unsafe impl<'a, T: Plain, M: MemorySpace> Parts for DynamicRaw<'a, T, M> {
    type Index = usize;
    type Item = &'a mut T;
    const ORDER: Order = Order::Rows;

    fn shape(&self) -> usize {
        self.len
    }

    fn count(&self) -> usize {
        self.len
    }

    fn index_at(&self, position: usize) -> usize {
        position
    }

    unsafe fn item(&self, index: usize, _: usize, _: Order) -> &'a mut T {
        // SAFETY: the element is in range, and the caller has it alone.
        unsafe { self.pointer_to_unchecked(index).as_mut() }
    }

    #[host]
    fn check(&self, expected: usize) -> Result<()> {
        Error::expect_shape(self.label(), &[self.len], &[expected])
    }
}

// SAFETY: the borrow is exclusive.
#[device]
unsafe impl<'a, T: Plain, M: MemorySpace> Split for DynamicMut<'a, T, M> {
    type Parts = DynamicRaw<'a, T, M>;

    fn split(self) -> Self::Parts {
        self.into_raw()
    }
}

// SAFETY: the borrow is exclusive.
#[device]
unsafe impl<'a, T: Plain, M: MemorySpace> Split for &'a mut DynamicView<T, M> {
    type Parts = DynamicRaw<'a, T, M>;

    fn split(self) -> Self::Parts {
        __target!(self.view_mut().into_raw(), unreachable!("device code cannot own a view"))
    }
}
