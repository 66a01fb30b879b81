//! The numbers that have atomic operations.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use super::{Integer, Number};

/// A 32- or 64-bit integer or float: what an [`AtomicView`](crate::AtomicView) can update.
pub trait Atomic: Number {
    /// The unsigned integer of the same size.
    type Word: Word;
    /// Whether it is `f32` or `f64`.
    const IS_FLOAT: bool;
}

/// Native atomics. Each needs a pointer that is valid, and accessed only atomically meanwhile.
#[allow(clippy::missing_safety_doc, reason = "stated once above")]
pub trait Word: Integer + Atomic {
    unsafe fn load(at: *mut Self, ordering: Ordering) -> Self;
    unsafe fn store(at: *mut Self, word: Self, ordering: Ordering);
    unsafe fn fetch_add(at: *mut Self, word: Self, ordering: Ordering) -> Self;
    unsafe fn fetch_update(
        at: *mut Self,
        ordering: Ordering,
        update: impl Fn(Self) -> Option<Self>,
    ) -> Self;
}

macro_rules! atomics {
    ($($word:ty, $atomic:ty: $($ty:ty, $is_float:literal),*;)*) => {$(
        impl Word for $word {
            #[inline(always)]
            unsafe fn load(at: *mut Self, ordering: Ordering) -> Self {
                // SAFETY: the caller vouches for the pointer.
                unsafe { <$atomic>::from_ptr(at) }.load(ordering)
            }

            #[inline(always)]
            unsafe fn store(at: *mut Self, word: Self, ordering: Ordering) {
                // SAFETY: as above.
                unsafe { <$atomic>::from_ptr(at) }.store(word, ordering);
            }

            #[inline(always)]
            unsafe fn fetch_add(at: *mut Self, word: Self, ordering: Ordering) -> Self {
                // SAFETY: as above.
                unsafe { <$atomic>::from_ptr(at) }.fetch_add(word, ordering)
            }

            #[inline(always)]
            unsafe fn fetch_update(at: *mut Self, ordering: Ordering, update: impl Fn(Self) -> Option<Self>) -> Self {
                let reading = if ordering == Ordering::Relaxed { ordering } else { Ordering::Acquire };
                // SAFETY: as above.
                let (Ok(old) | Err(old)) = unsafe { <$atomic>::from_ptr(at) }.fetch_update(ordering, reading, update);
                old
            }
        }

        $(impl Atomic for $ty {
            type Word = $word;
            const IS_FLOAT: bool = $is_float;
        })*
    )*};
}

atomics! {
    u32, AtomicU32: u32, false, i32, false, f32, true;
    u64, AtomicU64: u64, false, i64, false, usize, false, isize, false, f64, true;
}
