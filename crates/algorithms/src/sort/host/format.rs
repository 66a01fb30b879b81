//! Everything that depends on the items' types, behind one trait.

use std::marker::PhantomData;
use std::slice;

use super::keys;
use super::order::{Coder, Window};
use super::rows::Rows;
use super::tuning::INSERTION_MAX;
use crate::sort::{RadixBits, RadixKey};

/// The types and the order of a sort's items.
///
/// # Safety
///
/// Every method needs rows of those types that are readable, and writable if it changes them.
pub(super) trait Format: Sync {
    /// Whether the items are numbers alone that are compared whole.
    fn is_bare(&self) -> bool;

    /// The code of one key.
    unsafe fn code(&self, rows: Rows, index: usize) -> u64;

    /// See [`keys::bounds`].
    unsafe fn bounds(&self, rows: Rows) -> (u64, u64);

    /// See [`keys::prefixes`].
    unsafe fn prefixes(&self, rows: Rows, window: Window, prefixes: &mut [u32]);

    /// Whether the rows are in order, or if `reversed` in the opposite order.
    unsafe fn is_sorted(&self, rows: Rows, reversed: bool) -> bool;

    /// Goes on with an insertion sort whose first `sorted` rows, at least one, are done. Gives up
    /// at a row that is far from its place, and returns the index that this row had.
    unsafe fn mend(&self, rows: Rows, sorted: usize) -> Option<usize>;

    /// Copies the runs of equal keys in `from` to `to`, last run first.
    unsafe fn reverse_runs(&self, from: Rows, to: Rows);
}

/// The [`Format`] of keys `K` with values `V`.
pub(super) struct Typed<K: RadixKey, V> {
    coder: Coder<K::Bits>,
    values: PhantomData<fn(V) -> V>,
}

/// # Safety
///
/// The rows are readable for `'a`, and have keys of type `K`.
unsafe fn keys_of<'a, K>(rows: Rows) -> &'a [K] {
    // SAFETY: the caller vouches for them.
    unsafe { slice::from_raw_parts(rows.keys.at(0).cast(), rows.len) }
}

impl<K: RadixKey, V: Copy> Typed<K, V> {
    pub fn new(coder: Coder<K::Bits>) -> Self {
        Self { coder, values: PhantomData }
    }

    /// Sorts at most [`INSERTION_MAX`] rows.
    ///
    /// # Safety
    ///
    /// `from` is readable, and `to` is as long, writable and either the same or apart.
    pub unsafe fn insert_all(&self, from: Rows, to: Rows) {
        for index in 0..from.len {
            // SAFETY: row `index` exists in both, and `from`'s has not been overwritten yet.
            unsafe { self.insert(Self::read(from, index), to, index) };
        }
    }

    /// # Safety
    ///
    /// Row `index` is readable.
    #[inline(always)]
    unsafe fn read(rows: Rows, index: usize) -> (K, V) {
        let (keys, values) = (rows.keys.at(0).cast::<K>(), rows.values.at(0).cast::<V>());
        // SAFETY: the caller vouches for the row. Empty values have no aligned address.
        unsafe { (keys.add(index).read(), values.add(index).read_unaligned()) }
    }

    /// # Safety
    ///
    /// Row `index` is writable.
    #[inline(always)]
    unsafe fn write(rows: Rows, index: usize, (key, value): (K, V)) {
        // SAFETY: as in `read`.
        unsafe {
            rows.keys.at(0).cast::<K>().add(index).write(key);
            rows.values.at(0).cast::<V>().add(index).write_unaligned(value);
        }
    }

    /// Puts `item` in row `hole`, or before the larger keys that precede it, but passes at most
    /// [`INSERTION_MAX`] of them. Returns how many it passed.
    ///
    /// # Safety
    ///
    /// Rows up to `hole` are writable, and those before it readable.
    #[inline(always)]
    unsafe fn insert(&self, item: (K, V), rows: Rows, hole: usize) -> usize {
        let code = self.coder.code(item.0);
        let mut place = hole;
        // SAFETY: `place` stays between 0 and `hole`.
        unsafe {
            while place > hole.saturating_sub(INSERTION_MAX) {
                let before = Self::read(rows, place - 1);
                if self.coder.code(before.0) <= code {
                    break;
                }
                Self::write(rows, place, before);
                place -= 1;
            }
            Self::write(rows, place, item);
        }
        hole - place
    }
}

impl<K: RadixKey, V: Copy> Format for Typed<K, V> {
    fn is_bare(&self) -> bool {
        K::IS_NUMBER && size_of::<V>() == 0 && self.coder.bits() as usize == 8 * size_of::<K>()
    }

    unsafe fn code(&self, rows: Rows, index: usize) -> u64 {
        // SAFETY: the trait's contract.
        self.coder.code(unsafe { keys_of::<K>(rows) }[index]).widen()
    }

    unsafe fn bounds(&self, rows: Rows) -> (u64, u64) {
        // SAFETY: the trait's contract.
        keys::bounds::<K>(self.coder, unsafe { keys_of(rows) })
    }

    unsafe fn prefixes(&self, rows: Rows, window: Window, prefixes: &mut [u32]) {
        // SAFETY: the trait's contract.
        keys::prefixes::<K>(self.coder, unsafe { keys_of(rows) }, window, prefixes);
    }

    unsafe fn is_sorted(&self, rows: Rows, reversed: bool) -> bool {
        let coder = if reversed { self.coder.reversed() } else { self.coder };
        // SAFETY: the trait's contract.
        keys::is_sorted::<K>(coder, unsafe { keys_of(rows) })
    }

    unsafe fn mend(&self, rows: Rows, mut sorted: usize) -> Option<usize> {
        loop {
            // SAFETY: the trait's contract; the slice is gone before rows are written.
            let (start, mut word) =
                keys::descents::<K>(self.coder, unsafe { keys_of(rows) }, sorted)?;
            while word != 0 {
                sorted = sorted.max(start + word.trailing_zeros() as usize);
                // An insertion leaves a larger key behind, which can make a new descent.
                while sorted < rows.len {
                    // SAFETY: the trait's contract, and the row exists.
                    let passed = unsafe { self.insert(Self::read(rows, sorted), rows, sorted) };
                    if passed == INSERTION_MAX {
                        return Some(sorted);
                    }
                    sorted += 1;
                    if passed == 0 {
                        break;
                    }
                }
                word &= u32::MAX.unbounded_shl((sorted - start).min(keys::WORD) as u32);
            }
            sorted = sorted.max(start + keys::WORD);
        }
    }

    unsafe fn reverse_runs(&self, from: Rows, to: Rows) {
        let same = |a: &K, b: &K| self.coder.code(*a) == self.coder.code(*b);
        let mut start = 0;
        // SAFETY: the trait's contract; a run and its mirror image both lie in `0..len`.
        unsafe {
            let keys = keys_of::<K>(from);
            let pairs = keys.iter().zip(keys.iter().skip(1));
            if !pairs.fold(false, |ties, (a, b)| ties | same(a, b)) {
                // Without ties the loop is simple enough for vectors.
                return (0..to.len)
                    .for_each(|i| Self::write(to, to.len - 1 - i, Self::read(from, i)));
            }
            for run in keys.chunk_by(same) {
                let end = start + run.len();
                if run.len() == 1 {
                    Self::write(to, to.len - end, Self::read(from, start));
                } else {
                    from.slice(start..end).copy_to(to.slice(to.len - end..to.len - start));
                }
                start = end;
            }
        }
    }
}
