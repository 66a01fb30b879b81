//! The address of an element, and the accesses that devices can make through it.

#![allow(clippy::missing_safety_doc, reason = "stated once, on the type")]

use std::sync::atomic::Ordering as Native;

use super::streaming;
use crate::ir::{AddressSpace, AtomicOp, Constant, Ordering, Scalar};
use crate::language::{Packer, Type};
use crate::lower::{memory, place};
use crate::number::Word;
use crate::{Atomic, DeviceType, Integer, Plain, bit_cast, device};

/// The address of a `T` in any memory space: the unchecked layer under views.
///
/// A kernel that captures a pointer does not keep its memory alive or order itself against other
/// launches; one that captures a view does.
///
/// # Safety
///
/// Each `unsafe` method needs an aligned address inside live memory of the space that runs it.
/// While one lane writes, no other accesses that memory unless both do so atomically, or a phase's
/// end or a release and an acquire order them.
pub struct Pointer<T>(*mut T);

// SAFETY: every access is `unsafe`, and plain data can be used from any thread.
unsafe impl<T: Plain> Send for Pointer<T> {}
// SAFETY: as above.
unsafe impl<T: Plain> Sync for Pointer<T> {}

impl<T> Clone for Pointer<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Pointer<T> {}

// SAFETY: a pointer is one address.
unsafe impl<T> DeviceType for Pointer<T> {
    fn device_type() -> Type {
        Type::Pointer(AddressSpace::Global)
    }

    #[inline(always)]
    fn pack<'p>(&'p self, packer: &mut impl Packer<'p>) {
        packer.scalar(Constant::new(Scalar::U64, self.0.expose_provenance() as u64));
    }

    fn pack_absent<'p>(packer: &mut impl Packer<'p>) {
        u64::pack_absent(packer);
    }
}

#[device]
impl<T: Plain> Pointer<T> {
    /// The pointer to a device address, or to a host address with exposed provenance.
    #[intrinsic(memory::from_address)]
    pub fn from_address(address: u64) -> Self {
        Self(std::ptr::with_exposed_provenance_mut(address as usize))
    }

    /// The pointer to host memory.
    #[host]
    pub fn from_host(pointer: *const T) -> Self {
        Self(pointer.cast_mut())
    }

    /// It as a Rust pointer, which leads somewhere only in host memory.
    #[host]
    pub fn as_ptr(self) -> *mut T {
        self.0
    }

    /// Its address. In scratch memory, only the alignment means anything.
    #[intrinsic(memory::address)]
    pub fn address(self) -> u64 {
        self.0.expose_provenance() as u64
    }

    /// The pointer `count` elements further on.
    #[intrinsic(|l, a| memory::offset(l, a, size_of::<T>()))]
    pub fn offset(self, count: usize) -> Self {
        Self(self.0.wrapping_add(count))
    }

    /// The same address, as that of a `U`.
    #[intrinsic(place::first)]
    pub fn cast<U: Plain>(self) -> Pointer<U> {
        Pointer(self.0.cast())
    }

    /// A reference to the element.
    #[intrinsic(|l, a| memory::deref::<T>(l, a, align_of::<T>()))]
    pub unsafe fn as_ref<'a>(self) -> &'a T {
        // SAFETY: the caller vouches for the address.
        unsafe { &*self.0 }
    }

    /// An exclusive reference to the element.
    #[intrinsic(|l, a| memory::deref::<T>(l, a, align_of::<T>()))]
    pub unsafe fn as_mut<'a>(self) -> &'a mut T {
        // SAFETY: the caller vouches for the address.
        unsafe { &mut *self.0 }
    }

    /// Writes the element, which need not be initialised.
    pub unsafe fn write(self, value: T) {
        // SAFETY: the caller vouches for the address.
        unsafe { __target!(self.0.write(value), *self.as_mut() = value) }
    }

    /// [`write`](Self::write) for results that are too many to stay in a cache. A CPU then does not
    /// read the old contents first, if neighbouring elements are written one after another.
    ///
    /// Only a kernel calls it, and nothing accesses the element again in that launch.
    pub unsafe fn write_streaming(self, value: T) {
        // SAFETY: the caller vouches for the address, and each part of a launch ends its streaming.
        unsafe { __target!(streaming::write(self.0, value), self.write(value)) }
    }

    /// Reads `N` elements with the widest loads that there are. The address must be a multiple of
    /// [`vector_alignment`](Self::vector_alignment).
    pub unsafe fn read_vector<const N: usize>(self) -> [T; N] {
        // SAFETY: the caller vouches for the address.
        unsafe { __target!(*self.cast().as_ref(), *self.as_vector::<N>()) }
    }

    /// Writes `N` elements with the widest stores that there are. The address must be a multiple of
    /// [`vector_alignment`](Self::vector_alignment).
    pub unsafe fn write_vector<const N: usize>(self, values: [T; N]) {
        // SAFETY: the caller vouches for the address.
        unsafe { __target!(self.cast().write(values), *self.as_vector::<N>() = values) }
    }

    /// The largest power of two up to 16 that divides the size of `N` elements.
    pub const fn vector_alignment<const N: usize>() -> usize {
        1 << (size_of::<[T; N]>() | 16).trailing_zeros()
    }

    #[intrinsic(|l, a| memory::deref::<[T; N]>(l, a, Self::vector_alignment::<N>()))]
    unsafe fn as_vector<'a, const N: usize>(self) -> &'a mut [T; N] {
        unreachable!("native code needs no vector accesses")
    }
}

/// Defines atomic methods from how each is lowered and what it does to the native word.
macro_rules! atomics {
    ($bound:path: $($(#[$doc:meta])* fn $name:ident($this:ident $(, $argument:ident)*) $(-> $result:ty)?
        = $lower:expr, $native:expr;)*) => {
        #[device]
        impl<T: Atomic + $bound> Pointer<T> {$(
            $(#[$doc])*
            #[intrinsic($lower)]
            pub unsafe fn $name($this $(, $argument: T)*) $(-> $result)? {
                // SAFETY: the caller vouches for the address.
                unsafe { $native }
            }
        )*}
    };
}

impl<T: Atomic> Pointer<T> {
    #[inline(always)]
    unsafe fn native_load(self, ordering: Native) -> T {
        // SAFETY: the caller vouches for the address, and a word is as aligned as a `T`.
        bit_cast(unsafe { T::Word::load(self.0.cast(), ordering) })
    }

    #[inline(always)]
    unsafe fn native_store(self, value: T, ordering: Native) {
        // SAFETY: as above.
        unsafe { T::Word::store(self.0.cast(), bit_cast(value), ordering) }
    }

    #[inline(always)]
    unsafe fn native_update(self, ordering: Native, update: impl Fn(T) -> Option<T>) -> T {
        let update = |word| update(bit_cast(word)).map(bit_cast);
        // SAFETY: as above.
        bit_cast(unsafe { T::Word::fetch_update(self.0.cast(), ordering, update) })
    }

    #[inline(always)]
    unsafe fn native_add(self, value: T, ordering: Native) -> T {
        // SAFETY: as above.
        unsafe {
            match T::IS_FLOAT {
                true => self.native_update(ordering, |old| Some(old + value)),
                false => bit_cast(T::Word::fetch_add(self.0.cast(), bit_cast(value), ordering)),
            }
        }
    }
}

atomics! { Plain:
    /// Reads atomically.
    fn load(self) -> T = |l, a| memory::atomic_load::<T>(l, a, Ordering::Relaxed), self.native_load(Native::Relaxed);
    /// Reads atomically, and sees what preceded the release that wrote the value.
    fn load_acquire(self) -> T = |l, a| memory::atomic_load::<T>(l, a, Ordering::AcquireRelease), self.native_load(Native::Acquire);
    /// Writes atomically.
    fn store(self, value) = |l, a| memory::atomic_store(l, a, Ordering::Relaxed), self.native_store(value, Native::Relaxed);
    /// Writes atomically, and publishes this lane's earlier writes and those of earlier phases.
    fn store_release(self, value) = |l, a| memory::atomic_store(l, a, Ordering::AcquireRelease), self.native_store(value, Native::Release);
    /// Adds atomically, and returns the old value.
    fn fetch_add(self, value) -> T = |l, a| memory::atomic(l, a, AtomicOp::Add, Ordering::Relaxed), self.native_add(value, Native::Relaxed);
    /// [`fetch_add`](Self::fetch_add) that both acquires and releases.
    fn fetch_add_acq_rel(self, value) -> T = |l, a| memory::atomic(l, a, AtomicOp::Add, Ordering::AcquireRelease), self.native_add(value, Native::AcqRel);
}

atomics! { Integer:
    /// Keeps the lesser integer atomically, and returns the old one.
    fn fetch_min(self, value) -> T = |l, a| memory::atomic(l, a, AtomicOp::Min, Ordering::Relaxed), self.native_update(Native::Relaxed, |old| (value < old).then_some(value));
    /// Keeps the greater integer atomically, and returns the old one.
    fn fetch_max(self, value) -> T = |l, a| memory::atomic(l, a, AtomicOp::Max, Ordering::Relaxed), self.native_update(Native::Relaxed, |old| (value > old).then_some(value));
    /// ANDs atomically, and returns the old value.
    fn fetch_and(self, value) -> T = |l, a| memory::atomic(l, a, AtomicOp::And, Ordering::Relaxed), self.native_update(Native::Relaxed, |old| Some(old & value));
    /// ORs atomically, and returns the old value.
    fn fetch_or(self, value) -> T = |l, a| memory::atomic(l, a, AtomicOp::Or, Ordering::Relaxed), self.native_update(Native::Relaxed, |old| Some(old | value));
    /// XORs atomically, and returns the old value.
    fn fetch_xor(self, value) -> T = |l, a| memory::atomic(l, a, AtomicOp::Xor, Ordering::Relaxed), self.native_update(Native::Relaxed, |old| Some(old ^ value));
    /// Writes atomically, and returns the old value.
    fn swap(self, value) -> T = |l, a| memory::atomic(l, a, AtomicOp::Exchange, Ordering::Relaxed), self.native_update(Native::Relaxed, |_| Some(value));
    /// Writes `new` atomically if `expected` is there, and returns the old value.
    fn compare_and_swap(self, expected, new) -> T = memory::compare_exchange, self.native_update(Native::Relaxed, |old| (old == expected).then_some(new));
}
