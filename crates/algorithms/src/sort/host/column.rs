//! Moving items whose type is known only by its size.
//!
//! Items move as untyped bytes, so they may have padding or hold pointers.

use std::ptr;

use super::counting;
use crate::cache;

/// An array of items of `size` bytes.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Column {
    start: *mut u8,
    pub size: usize,
}

// SAFETY: the items are `Send` and `Sync`, and whoever accesses them vouches for the access.
unsafe impl Send for Column {}
// SAFETY: as above.
unsafe impl Sync for Column {}

/// Evaluates `$body` with `$size` a constant if it is a common one, so that copies are plain moves.
macro_rules! specialise {
    ($size:ident => $body:expr) => {
        specialise!($size in [1, 2, 4, 8, 12, 16, 24, 32] => $body)
    };
    ($size:ident in [$($common:literal),*] => $body:expr) => {
        match $size {
            $($common => {
                let $size: usize = $common;
                $body
            })*
            _ => $body,
        }
    };
}
pub(super) use specialise;

impl Column {
    /// The values of a sort that has none.
    pub const NONE: Self = Self { start: ptr::dangling_mut(), size: 0 };

    pub fn of<T>(start: *const T) -> Self {
        Self { start: start.cast_mut().cast(), size: size_of::<T>() }
    }

    /// A column of the same item size that starts less than one item after `address`, aligned to
    /// the largest power of two that divides that size, and so to the items' type.
    pub fn like_at(self, address: *mut u8) -> Self {
        let alignment = 1 << self.size.max(1).trailing_zeros();
        Self { start: address.map_addr(|address| address.next_multiple_of(alignment)), ..self }
    }

    #[inline]
    pub fn at(self, index: usize) -> *mut u8 {
        self.start.wrapping_add(index * self.size)
    }

    #[inline]
    pub fn skip(self, count: usize) -> Self {
        Self { start: self.at(count), ..self }
    }

    /// Sets `to[i] = self[indices[i]]`.
    ///
    /// # Safety
    ///
    /// Those items of `self` are readable, and those of `to` writable and apart from them.
    pub unsafe fn gather(self, indices: &[u32], to: Self) {
        let size = self.size;
        specialise!(size => counting::in_batches(indices, |index| index, |place, index| {
            // SAFETY: the caller vouches for both items.
            unsafe {
                let item = self.start.add(index * size);
                to.start.add(place * size).copy_from_nonoverlapping(item, size);
            }
        }));
    }

    /// Moves `self[i]` to `to[cursors[buckets[i]]]`, and advances that cursor.
    ///
    /// # Safety
    ///
    /// Each bucket has a cursor. Those items of `self` are readable, and those of `to` writable.
    pub unsafe fn scatter(self, buckets: &[u32], cursors: &mut [usize], to: Self) {
        let size = self.size;
        let mut take = |bucket| {
            // SAFETY: the caller vouches for the cursor.
            let cursor: &mut usize = unsafe { cursors.get_unchecked_mut(bucket) };
            std::mem::replace(cursor, *cursor + 1)
        };
        specialise!(size => counting::in_batches(buckets, &mut take, |index, place| {
            // SAFETY: the caller vouches for both items.
            unsafe {
                let place = to.start.add(place * size);
                cache::prefetch(place);
                place.copy_from_nonoverlapping(self.start.add(index * size), size);
            }
        }));
    }
}
