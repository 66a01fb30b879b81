//! The tasks of one launch, and the first panic among them.

use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{mem, panic};

use parking_lot::Mutex;

/// A launch in flight. It lives on its caller's stack.
pub(super) struct Job<'a> {
    task: &'a (dyn Fn(usize) + Sync),
    first: usize,
    /// Whether each lane's tasks start in their order.
    pub is_in_order: bool,
    stopped: AtomicBool,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl<'a> Job<'a> {
    /// The calls of `task` from index `first` on.
    pub fn new(task: &'a (dyn Fn(usize) + Sync), first: usize, is_in_order: bool) -> Self {
        Self { task, first, is_in_order, stopped: AtomicBool::new(false), panic: Mutex::new(None) }
    }

    /// Runs one task, unless another has panicked. Never unwinds.
    pub fn run(&self, index: usize) {
        if self.stopped.load(Ordering::Relaxed) {
            return;
        }
        let task = panic::AssertUnwindSafe(|| (self.task)(self.first + index));
        let Err(payload) = panic::catch_unwind(task) else { return };
        if !self.stopped.swap(true, Ordering::Relaxed) {
            *self.panic.lock() = Some(payload);
        } else if let Err(nested) = panic::catch_unwind(panic::AssertUnwindSafe(|| drop(payload))) {
            // A payload's destructor can panic too, and other threads still borrow this job.
            mem::forget(nested);
        }
    }

    /// Continues the first panic, if there was one, on this thread.
    pub fn resume_panic(self) {
        if let Some(payload) = self.panic.into_inner() {
            panic::resume_unwind(payload);
        }
    }
}
