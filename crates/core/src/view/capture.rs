//! How views get into kernels.

use std::marker::PhantomData;

use super::storage::{Borrowed, Kind, Owned, Unique};
use super::{Layout, ViewBase, ViewRef};
use crate::ir::AddressSpace;
use crate::language::closure::Grab;
use crate::language::{Packer, Type};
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
    Type::structure("View", fields)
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
impl<T: Plain> ViewBase<Local, T, 1, TeamMemory, super::RowMajor> {
    pub(crate) fn in_scratch((pointer, storage): (Pointer<T>, Local), len: usize) -> Self {
        ViewBase { pointer, extents: [len], strides: [1], storage, marker: PhantomData }
    }
}

/// Lets `kernel!` borrow these views, and references to them, for reading.
macro_rules! borrowed_by_kernels {
    ($([$($lifetime:lifetime),*] $captured:ty;)*) => {$(
        impl<'a, $($lifetime,)* T: Plain, const R: usize, M: MemorySpace, L: Layout> Grab<'a, $captured> {
            #[doc(hidden)]
            #[inline(always)]
            pub fn grab(self) -> ViewRef<'a, T, R, M, L> {
                self.0.view()
            }
        }
    )*};
}

borrowed_by_kernels! {
    [] ViewBase<Owned, T, R, M, L>;
    ['b] &'b ViewBase<Owned, T, R, M, L>;
    ['b] &'b mut ViewBase<Owned, T, R, M, L>;
    ['b] ViewBase<Borrowed<'b, Unique>, T, R, M, L>;
    ['b, 'c] &'c ViewBase<Borrowed<'b, Unique>, T, R, M, L>;
    ['b, 'c] &'c mut ViewBase<Borrowed<'b, Unique>, T, R, M, L>;
    ['b, 'c] &'c ViewRef<'b, T, R, M, L>;
}
