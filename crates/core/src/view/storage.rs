//! Who owns a view's elements, and what may be done with them.

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::Arc;

use crate::language::{Packer, Type};
use crate::lower::place;
use crate::memory::{Access, Allocation};
use crate::{DeviceType, device};

pub(crate) mod sealed {
    pub trait Sealed {}
}

/// The storage of a [`ViewBase`](super::ViewBase).
pub trait Storage: sealed::Sealed {
    /// The allocation, unless the memory is a borrowed slice or scratch.
    fn allocation(&self) -> Option<&Allocation>;
}

/// Storage whose elements stay as they are while it is borrowed.
#[diagnostic::on_unimplemented(
    message = "other lanes may be writing this view",
    note = "read an atomic view with `load`, and a raw one with the `unsafe` method `read`"
)]
pub trait Readable: Storage {}

/// Storage that is the only way to its elements.
#[diagnostic::on_unimplemented(
    message = "this view is read-only here",
    note = "a kernel reads the views that it captures; to write one, launch over `&mut view` or capture `view.atomic()`"
)]
pub trait Writable: Readable {}

/// The storage of a [`View`](super::View).
pub struct Owned(pub(super) Arc<Allocation>);

impl sealed::Sealed for Owned {}
impl Readable for Owned {}
impl Writable for Owned {}

impl Storage for Owned {
    #[inline(always)]
    fn allocation(&self) -> Option<&Allocation> {
        Some(&self.0)
    }
}

/// A borrow of kind `K`.
#[derive(Clone, Copy)]
pub struct Borrowed<'a, K> {
    /// Not a reference, since a graph keeps copies beyond `'a`, along with the allocation.
    allocation: Option<NonNull<Allocation>>,
    marker: PhantomData<(&'a Allocation, K)>,
}

// SAFETY: it stands for a shared reference to an `Allocation`, which is `Sync`.
unsafe impl<K> Send for Borrowed<'_, K> {}
// SAFETY: as above.
unsafe impl<K> Sync for Borrowed<'_, K> {}

/// The kinds of borrow.
pub trait Kind: sealed::Sealed + 'static {
    /// How a launch that holds such a borrow uses the memory.
    const ACCESS: Access;
}

macro_rules! kinds {
    ($($(#[$attribute:meta])* $name:ident: $access:ident;)*) => {$(
        $(#[$attribute])*
        pub enum $name {}

        impl sealed::Sealed for $name {}

        impl Kind for $name {
            const ACCESS: Access = Access::$access;
        }
    )*};
}

kinds! {
    /// The kind of a [`ViewRef`](super::ViewRef).
    #[derive(Clone, Copy)]
    Shared: Read;
    /// The kind of a [`ViewMut`](super::ViewMut).
    Unique: Write;
    /// The kind of an [`AtomicView`](super::AtomicView).
    #[derive(Clone, Copy)]
    Atomic: Write;
    /// The kind of a [`RawView`](super::RawView).
    #[derive(Clone, Copy)]
    Raw: Write;
}

impl<K> sealed::Sealed for Borrowed<'_, K> {}
impl Readable for Borrowed<'_, Shared> {}
impl Readable for Borrowed<'_, Unique> {}
impl Writable for Borrowed<'_, Unique> {}

impl<K> Storage for Borrowed<'_, K> {
    #[inline(always)]
    fn allocation(&self) -> Option<&Allocation> {
        // SAFETY: the allocation outlives every use of the borrow.
        self.allocation.map(|allocation| unsafe { allocation.as_ref() })
    }
}

#[device]
impl<K> Borrowed<'_, K> {
    pub(super) const SLICE: Self = Self { allocation: None, marker: PhantomData };

    #[intrinsic(place::nothing)]
    pub(super) fn of(storage: &impl Storage) -> Self {
        Self { allocation: storage.allocation().map(NonNull::from), marker: PhantomData }
    }
}

// SAFETY: a device sees nothing of it.
unsafe impl<K: Kind> DeviceType for Borrowed<'_, K> {
    fn device_type() -> Type {
        <()>::device_type()
    }

    #[inline(always)]
    fn pack<'p>(&'p self, packer: &mut impl Packer<'p>) {
        packer.view(self.allocation(), K::ACCESS);
    }

    fn pack_absent<'p>(_: &mut impl Packer<'p>) {}

    #[inline(always)]
    unsafe fn detach(&mut self) {
        self.allocation = None;
    }
}
