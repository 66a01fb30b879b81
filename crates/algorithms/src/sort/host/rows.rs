//! Keys and values with their types erased.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::column::Column;

/// `len` keys and their values. Like a raw pointer, it says nothing about who may access them.
///
/// Rows are *readable* if they hold items that no thread is writing, and *writable* if no other
/// thread accesses them.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Rows {
    pub keys: Column,
    pub values: Column,
    pub len: usize,
}

impl Rows {
    #[inline]
    pub fn new(keys: Column, values: Column, len: usize) -> Self {
        Self { keys, values, len }
    }

    /// Rows of the same types and length in `scratch`, which has room for one more item than that.
    pub fn like_in(self, scratch: &mut [MaybeUninit<u8>]) -> Self {
        let keys = self.keys.like_at(scratch.as_mut_ptr().cast());
        Self { keys, values: self.values.like_at(keys.at(self.len)), len: self.len }
    }

    #[inline]
    pub fn slice(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len);
        Self::new(self.keys.skip(range.start), self.values.skip(range.start), range.len())
    }

    /// Consecutive slices of at most `len` rows.
    pub fn blocks(self, len: usize) -> impl Iterator<Item = Self> {
        (0..self.len).step_by(len).map(move |start| self.slice(start..self.len.min(start + len)))
    }

    pub fn bytes(self) -> usize {
        self.len * (self.keys.size + self.values.size)
    }

    /// The keys and then the values, if there are any, each with its counterpart in `other`.
    pub fn columns(self, other: Self) -> impl Iterator<Item = (Column, Column)> {
        let both = [(self.keys, other.keys), (self.values, other.values)];
        both.into_iter().filter(|(column, _)| column.size > 0)
    }

    /// Copies these rows to `to`.
    ///
    /// # Safety
    ///
    /// They are readable, and `to` is as long, writable and apart from them.
    #[inline]
    pub unsafe fn copy_to(self, to: Self) {
        for (from, to) in self.columns(to) {
            // SAFETY: the caller vouches for both.
            unsafe { to.at(0).copy_from_nonoverlapping(from.at(0), self.len * from.size) };
        }
    }
}
