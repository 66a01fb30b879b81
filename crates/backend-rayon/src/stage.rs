//! Room on the stack for items between their kernel and their operator.
//!
//! A loop that only stores a kernel's results vectorises even with bounds checks in it, and one
//! that joins them in a fixed tree vectorises without changing how floats round. It also means that
//! operators are compiled once for all kernels.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::slice;

/// Evaluates items: `evaluate(first, items)` initialises `items[i]` with item `first + i`.
pub(crate) type Evaluate<'a, T> = &'a (dyn Fn(usize, &mut [MaybeUninit<T>]) + Sync);

/// At least `BYTES` bytes and two items.
#[repr(C, align(64))]
pub(crate) struct Stage<T, const BYTES: usize>([T; 2], [u8; BYTES]);

impl<T, const BYTES: usize> Stage<T, BYTES> {
    /// The items that fit: a power of two.
    pub const LEN: usize = match BYTES.checked_div(size_of::<T>()) {
        Some(0..2) | None => 2,
        Some(len) => 1 << len.ilog2(),
    };

    #[inline(always)]
    pub fn slots(stage: &mut MaybeUninit<Self>) -> &mut [MaybeUninit<T>] {
        // SAFETY: the stage is large enough and aligned for `T`, and slots need no initialising.
        unsafe { slice::from_raw_parts_mut(stage.as_mut_ptr().cast(), Self::LEN) }
    }
}

/// Slots that several threads fill.
pub(crate) struct SharedSlots<'a, T> {
    slots: *mut [MaybeUninit<T>],
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: it only hands out exclusive access, to parts that its users keep apart.
unsafe impl<T: Send> Sync for SharedSlots<'_, T> {}

impl<'a, T> SharedSlots<'a, T> {
    pub fn new(slots: &'a mut [MaybeUninit<T>]) -> Self {
        Self { slots, borrow: PhantomData }
    }

    /// # Safety
    ///
    /// No other call's range overlaps this one.
    pub unsafe fn slice(&self, range: Range<usize>) -> &'a mut [MaybeUninit<T>] {
        assert!(range.start <= range.end && range.end <= self.slots.len());
        // SAFETY: the range is in bounds, and the caller vouches that it is handed out once.
        unsafe {
            slice::from_raw_parts_mut(
                self.slots.cast::<MaybeUninit<T>>().add(range.start),
                range.len(),
            )
        }
    }
}
