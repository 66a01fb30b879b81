//! Contiguous items, whatever they came from.

use granum::language::{Packer, Type};
use granum::memory::{Access, Allocation, Arena, Pointer, Region};
use granum::{DeviceType, MemorySpace, Plain, Result, device, ir};

use crate::access::{Sequence, Sink, Source};

/// Items that lie side by side. Its type says nothing of layout, borrow or memory space, so one
/// compiled kernel serves all of them. Only a span of a sink may be written.
#[derive(Clone, Copy, DeviceType)]
pub struct Span<'a, T> {
    pointer: Pointer<T>,
    len: usize,
    hold: Hold<'a>,
}

/// What a launch must hold for a span: the one view of its sequence, if it has one.
#[derive(Clone, Copy, Default)]
struct Hold<'a> {
    view: Option<(Option<&'a Allocation>, Access)>,
    is_partial: bool,
}

impl<'a> Packer<'a> for Hold<'a> {
    fn scalar(&mut self, _: ir::Constant) {}

    fn view(&mut self, allocation: Option<&'a Allocation>, access: Access) {
        self.is_partial |= self.view.replace((allocation, access)).is_some();
    }

    fn reference(&mut self) {
        self.is_partial = true;
    }
}

// SAFETY: a device sees nothing of it.
unsafe impl DeviceType for Hold<'_> {
    fn device_type() -> Type {
        <()>::device_type()
    }

    fn pack<'p>(&'p self, packer: &mut impl Packer<'p>) {
        if let Some((allocation, access)) = self.view {
            packer.view(allocation, access);
        }
    }

    fn pack_absent<'p>(_: &mut impl Packer<'p>) {}
}

#[device]
impl<'a, T: Plain> Span<'a, T> {
    /// The items of `sequence`, if they lie side by side in one view.
    #[host]
    pub fn of(sequence: &'a impl Sequence<Item = T>) -> Option<Self> {
        let (pointer, mut hold) = (sequence.contiguous()?, Hold::default());
        sequence.pack(&mut hold);
        (!hold.is_partial).then(|| Self { pointer, len: sequence.len(), hold })
    }

    /// Room for `len` items. Reading a span is `unsafe`, and its callers write them first.
    ///
    /// # Errors
    ///
    /// The arena has too little left.
    #[host]
    pub fn take<M: MemorySpace>(arena: &mut Arena<'a, M>, len: usize) -> Result<Self> {
        // SAFETY: as stated above.
        let view = unsafe { arena.take::<T>(len) }?;
        // SAFETY: the allocation is the workspace's, which the arena borrows for `'a`.
        let allocation = view.allocation().map(|own| unsafe { &*std::ptr::from_ref(own) });
        let hold = Hold { view: Some((allocation, Access::Write)), is_partial: false };
        Ok(Self { pointer: view.pointer(), len, hold })
    }

    /// Where its first item is, for a backend's copies.
    #[host]
    pub fn region(&self) -> Region<'a> {
        let allocation = self.hold.view.and_then(|(allocation, _)| allocation);
        Region { allocation, address: self.pointer.address() }
    }

    /// The address of item `index`.
    pub fn at(&self, index: usize) -> Pointer<T> {
        self.pointer.offset(index)
    }

    /// Whether both start at the same address.
    pub fn is(&self, other: &Self) -> bool {
        self.pointer.address() == other.pointer.address()
    }
}

impl Span<'static, ()> {
    /// The values of a sort that has none.
    pub fn nothing(len: usize) -> Self {
        Self { pointer: Pointer::from_host(std::ptr::dangling()), len, hold: Hold::default() }
    }
}

// SAFETY: its length is fixed, and it was made from that many contiguous items.
#[device]
unsafe impl<T: Plain> Sequence for Span<'_, T> {
    type Item = T;

    fn len(&self) -> usize {
        self.len
    }

    fn contiguous(&self) -> Option<Pointer<T>> {
        Some(self.pointer)
    }

    #[host]
    fn label(&self) -> &str {
        "sorted items"
    }
}

#[device]
impl<T: Plain> Source for Span<'_, T> {
    unsafe fn get(&self, index: usize) -> T {
        // SAFETY: the caller vouches for it.
        unsafe { *self.at(index).as_ref() }
    }
}

#[device]
impl<T: Plain> Sink for Span<'_, T> {
    unsafe fn set(&self, index: usize, item: T) {
        // SAFETY: the caller vouches for it.
        unsafe { self.at(index).write(item) }
    }
}
