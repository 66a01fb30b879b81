//! Atomic access from many lanes.

use super::{AtomicView, Layout, ViewIndex};
use crate::memory::{Access, Pointer};
use crate::{Atomic, Integer, MemorySpace, bit_cast, device};

/// Defines the methods that call their namesakes of [`Pointer`] on a checked index.
macro_rules! checked {
    ($bound:path: $($(#[$doc:meta])* fn $name:ident($($argument:ident),*) $(-> $result:ty)?;)*) => {
        #[device]
        impl<T: Atomic + $bound, const R: usize, M: MemorySpace, L: Layout> AtomicView<'_, T, R, M, L> {$(
            $(#[$doc])*
            #[track_caller]
            pub fn $name(&self, index: impl ViewIndex<R> $(, $argument: T)*) $(-> $result)? {
                __target!(self.admit(Access::Write), ());
                // SAFETY: the index is checked, and all accesses through the view are atomic.
                unsafe { self.pointer_to(index).$name($($argument),*) }
            }
        )*}
    };
}

checked! { crate::Plain:
    /// Reads an element. Like each method here, it is relaxed unless its name says otherwise, and
    /// faults if `index` is out of range.
    fn load() -> T;
    /// Reads an element, and sees what preceded the release that wrote it.
    fn load_acquire() -> T;
    /// Writes an element.
    fn store(value);
    /// Writes an element, and publishes this lane's earlier writes and those of earlier phases.
    fn store_release(value);
    /// Adds to an element, and returns its old value. Floats add in no fixed order.
    fn fetch_add(value) -> T;
    /// [`fetch_add`](Self::fetch_add) that both acquires and releases.
    fn fetch_add_acq_rel(value) -> T;
}

checked! { Integer:
    /// Keeps the lesser integer, and returns the old one.
    fn fetch_min(value) -> T;
    /// Keeps the greater integer, and returns the old one.
    fn fetch_max(value) -> T;
    /// ANDs into an element, and returns its old value.
    fn fetch_and(value) -> T;
    /// ORs into an element, and returns its old value.
    fn fetch_or(value) -> T;
    /// XORs into an element, and returns its old value.
    fn fetch_xor(value) -> T;
    /// Writes an element, and returns its old value.
    fn swap(value) -> T;
    /// Writes `new` if `expected` is there, and returns the old value.
    fn compare_and_swap(expected, new) -> T;
}

#[device]
impl<T: Atomic, const R: usize, M: MemorySpace, L: Layout> AtomicView<'_, T, R, M, L> {
    /// Subtracts from an element, and returns its old value.
    #[track_caller]
    pub fn fetch_sub(&self, index: impl ViewIndex<R>, value: T) -> T {
        self.fetch_add(index, T::ZERO - value)
    }

    /// Replaces an element by a function of it, which may be called more than once, and returns its
    /// old value. A float minimum is `fetch_update(i, |old| old.min(x))`.
    #[track_caller]
    pub fn fetch_update(&self, index: impl ViewIndex<R>, update: impl Fn(T) -> T) -> T {
        __target!(self.admit(Access::Write), ());
        let word: Pointer<T::Word> = self.pointer_to(index).cast();
        // SAFETY: the index is checked, and all accesses through the view are atomic.
        let mut old = unsafe { word.load() };
        loop {
            let new: T::Word = bit_cast(update(bit_cast(old)));
            // SAFETY: as above.
            let found = if new == old { old } else { unsafe { word.compare_and_swap(old, new) } };
            if found == old {
                return bit_cast(old);
            }
            old = found;
        }
    }
}
