//! How views get into kernels.

use std::marker::PhantomData;

use super::storage::{Borrowed, Kind, Owned, Shared, Unique};
use super::{Layout, ViewBase, ViewRef};
use crate::ir::AddressSpace;
use crate::language::{Capture, Packer, Type};
use crate::memory::{Access, Pointer};
use crate::team::{Local, TeamMemory};
use crate::{DeviceType, MemorySpace, Plain};

fn describe<const R: usize>(space: AddressSpace) -> Type {
    let (numbers, nothing) = (<[usize; R]>::device_type(), <()>::device_type());
    let fields = [
        ("pointer", 0, Type::Pointer(space)),
        ("extents", 0, numbers.clone()),
        ("strides", 0, numbers),
        ("storage", 0, nothing.clone()),
        ("marker", 0, nothing),
    ];
    Type::structure(crate::lower::VIEW, fields)
}

// SAFETY: the fields are packed as described. Nothing writes what a shared borrow covers.
unsafe impl<K: Kind, T, const R: usize, M, L> DeviceType for ViewBase<Borrowed<'_, K>, T, R, M, L> {
    fn device_type() -> Type {
        describe::<R>(if K::ACCESS == Access::Read {
            AddressSpace::ReadOnly
        } else {
            AddressSpace::Global
        })
    }

    #[inline(always)]
    fn pack<'p>(&'p self, packer: &mut impl Packer<'p>) {
        self.pointer.pack(packer);
        self.extents.pack(packer);
        self.strides.pack(packer);
        self.storage.pack(packer);
        packer.strides(&self.strides);
    }

    #[inline(always)]
    unsafe fn detach(&mut self) {
        // SAFETY: the caller's promise.
        unsafe { self.storage.detach() }
    }

    fn pack_absent<'p>(packer: &mut impl Packer<'p>) {
        <(Pointer<T>, [[usize; R]; 2])>::pack_absent(packer);
    }
}

// SAFETY: scratch memory is not `Copy` and no constant, so it is never packed.
unsafe impl<T, const R: usize, L> DeviceType for ViewBase<Local, T, R, TeamMemory, L> {
    fn device_type() -> Type {
        describe::<R>(AddressSpace::Scratch)
    }

    fn pack<'p>(&'p self, _: &mut impl Packer<'p>) {}

    fn pack_absent<'p>(packer: &mut impl Packer<'p>) {
        <(Pointer<T>, [[usize; R]; 2])>::pack_absent(packer);
    }
}

#[crate::device]
impl<T: Plain, const R: usize> ViewBase<Local, T, R, TeamMemory, super::RowMajor> {
    pub(crate) fn in_scratch((pointer, storage): (Pointer<T>, Local), extents: [usize; R]) -> Self {
        let strides = std::array::from_fn(|dimension| {
            (dimension + 1..R).fold(1, |stride, later| stride * extents[later])
        });
        ViewBase { pointer, extents, strides, storage, marker: PhantomData }
    }
}

/// Lets `kernel!` borrow views for reading.
macro_rules! captured {
    ($([$($lifetime:lifetime)?] $storage:ty, $borrow:lifetime;)*) => {$(
        impl<$($lifetime,)? T: Plain, const R: usize, M: MemorySpace, L: Layout> Capture
            for ViewBase<$storage, T, R, M, L>
        {
            type Handle<'a> = ViewRef<$borrow, T, R, M, L> where Self: 'a;

            #[inline(always)]
            fn capture(&self) -> Self::Handle<'_> {
                // SAFETY: nothing writes through the view for as long as the handle lives.
                unsafe { self.alias() }
            }
        }
    )*};
}

captured! {
    [] Owned, 'a;
    ['b] Borrowed<'b, Unique>, 'a;
    ['b] Borrowed<'b, Shared>, 'b;
}
