//! Appending from any lane.
//!
//! A push takes a slot by an atomic addition to a 64-bit length, which no launch can bring round to
//! the same slot, and writes only if the slot exists. So lengths end up as the sizes that were needed.

use granum::language::Environment;
use granum::view::Layout;
use granum::{AtomicView, DeviceType, MemorySpace, Plain, RawView, device};

/// Writes a slot of a run, if it has one.
///
/// # Safety
///
/// No other lane accesses that slot.
#[device]
pub(super) unsafe fn put<T: Plain, M: MemorySpace, L: Layout>(
    run: RawView<'_, T, 1, M, L>,
    slot: usize,
    item: T,
) -> bool {
    __target!(run.admit(granum::memory::Access::Write), ());
    let fits = slot < run.len();
    if fits {
        // SAFETY: the slot is in range, and the caller has it alone.
        unsafe { run.write_unchecked(slot, item) }
    }
    fits
}

/// Disjoint runs of slots: what a [`SegmentAppender`] fills.
#[device]
pub trait Runs: Environment {
    /// What they hold.
    type Item: Plain;

    /// Writes a slot of a run, if it has one.
    ///
    /// # Safety
    ///
    /// There is such a run, and no other lane accesses that slot.
    unsafe fn put(&self, run: usize, slot: usize, item: Self::Item) -> bool;
}

/// A borrow through which any lane can append to any of several lists or segments. It comes from
/// [`BoundedLists::appender`](super::BoundedLists::appender) or
/// [`Offsets::appender`](super::Offsets::appender).
#[derive(Clone, Copy, DeviceType)]
pub struct SegmentAppender<'a, R, M> {
    /// Borrowed exclusively, like the lengths, of which there is one for each.
    pub(super) runs: R,
    pub(super) lengths: AtomicView<'a, usize, 1, M>,
}

#[device]
impl<R: Runs, M: MemorySpace> SegmentAppender<'_, R, M> {
    /// Appends to one of them, in no fixed order, and returns the item's position there. If that
    /// one is full, the item is only counted.
    #[track_caller]
    pub fn push(&self, segment: usize, item: R::Item) -> Option<usize> {
        let slot = self.lengths.fetch_add(segment, 1);
        // SAFETY: the run has a length, so it exists. No other push gets this slot.
        unsafe { self.runs.put(segment, slot, item) }.then_some(slot)
    }
}

/// A borrow through which any lane can append to a [`BoundedList`](super::BoundedList).
#[derive(Clone, Copy, DeviceType)]
pub struct Appender<'a, T, M>(pub(super) SegmentAppender<'a, super::lists::Slots<'a, T, M>, M>);

#[device]
impl<T: Plain, M: MemorySpace> Appender<'_, T, M> {
    /// Appends, in no fixed order, and returns the item's position. If the list is full, the item
    /// is only counted.
    pub fn push(&self, item: T) -> Option<usize> {
        self.0.push(0, item)
    }
}
