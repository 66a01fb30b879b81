//! Unsynchronised access from many lanes.

use super::{AtomicView, Layout, RawView, ViewIndex, ViewMut};
use crate::{MemorySpace, Plain, device};

#[device]
impl<'a, T: Plain, const R: usize, M: MemorySpace, L: Layout> ViewMut<'a, T, R, M, L> {
    /// [`raw`](Self::raw), for as long as this borrow lasts.
    pub fn into_raw(self) -> RawView<'a, T, R, M, L> {
        // SAFETY: the exclusive borrow is given up for the result.
        unsafe { self.alias() }
    }
}

#[device]
impl<'a, T: Plain, const R: usize, M: MemorySpace, L: Layout> RawView<'a, T, R, M, L> {
    /// Reads an element. Out of range, it is a fault.
    ///
    /// # Safety
    ///
    /// No other lane writes the element in this phase, nor any other team in this launch, unless a
    /// release and an acquire order the two.
    #[track_caller]
    pub unsafe fn read(&self, index: impl ViewIndex<R>) -> T {
        // SAFETY: the index is checked, and the caller rules out a race.
        unsafe { *self.pointer_to(index).as_ref() }
    }

    /// Writes an element. Out of range, it is a fault.
    ///
    /// ```
    /// # use granum::prelude::*;
    /// # let exec = Rayon::new();
    /// let mut reversed = View::zeros(&exec, "reversed", [4])?;
    /// let out = reversed.raw();
    /// // SAFETY: each index writes an element of its own.
    /// exec.parallel_for(0..4, kernel!(|i| unsafe { out.write(3 - i, i) }))?;
    /// assert_eq!(reversed.to_vec()?, [3, 2, 1, 0]);
    /// # Ok::<(), granum::Error>(())
    /// ```
    ///
    /// # Safety
    ///
    /// No other lane accesses the element in this phase, nor any other team in this launch, unless
    /// a release and an acquire order the two.
    #[track_caller]
    pub unsafe fn write(&self, index: impl ViewIndex<R>, value: T) {
        // SAFETY: the index is checked, and the caller rules out a race.
        unsafe { self.pointer_to(index).write(value) }
    }

    /// Writes an element without a bounds check.
    ///
    /// # Safety
    ///
    /// As for [`write`](Self::write), and `index` is in range.
    pub unsafe fn write_unchecked(&self, index: impl ViewIndex<R>, value: T) {
        // SAFETY: the caller vouches for it.
        unsafe { self.element(self.offset_of(index)).write(value) }
    }

    /// The same borrow, for atomic access.
    pub fn as_atomic(&self) -> AtomicView<'a, T, R, M, L> {
        // SAFETY: whoever mixes atomic and other accesses does the others in `unsafe` code.
        unsafe { self.alias() }
    }
}
