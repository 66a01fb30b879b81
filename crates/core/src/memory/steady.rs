//! Keeping replays from coming between an algorithm's launches.
//!
//! One launch counts keys or checks offsets, and the next trusts the outcome for its addresses. The
//! borrow checker keeps other writers away, but not a graph that another thread replays.

use std::cell::{Cell, RefCell};

use super::Allocation;
use super::allocation::SharedHold;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    static HOLDS: RefCell<Vec<SharedHold>> = const { RefCell::new(Vec::new()) };
}

struct Scope;

impl Drop for Scope {
    #[inline]
    fn drop(&mut self) {
        DEPTH.set(DEPTH.get() - 1);
        if DEPTH.get() == 0 {
            // While the thread ends there may be no list, and then there are no holds.
            _ = HOLDS.try_with(RefCell::take);
        }
    }
}

/// Runs `work`. From its first launch, copy or fill that uses an allocation until it returns, a
/// replay that would write the allocation is [`Error::InUse`](crate::Error::InUse).
///
/// Backends run each [`Strategy`](crate::space::Strategy) so, and any primitive that takes several
/// steps, and call [`Allocation::launched`].
#[inline]
pub fn steady<R>(work: impl FnOnce() -> R) -> R {
    DEPTH.set(DEPTH.get() + 1);
    let _scope = Scope;
    work()
}

#[cold]
pub(super) fn keep(allocation: &Allocation) {
    if DEPTH.get() > 0 {
        HOLDS.with_borrow_mut(|holds| holds.push(SharedHold::new(allocation)));
    }
}
