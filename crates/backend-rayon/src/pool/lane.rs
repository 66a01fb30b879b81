//! One thread's share of a launch.

use std::ops::Range;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize, Ordering};

use super::job::Job;

/// A run of tasks that its owner takes from the front, and thieves mostly from the back.
///
/// It has a pair of cache lines to itself, since processors fetch lines in pairs.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Lane {
    /// The unclaimed tasks: the first in the low half, the end in the high half.
    unclaimed: AtomicU64,
    /// How many tasks have yet to finish, claimed or not.
    unfinished: AtomicUsize,
    /// The [`Job`], which is alive while `unfinished` is not zero.
    job: AtomicPtr<()>,
    /// Whether thieves take from the front too.
    is_in_order: AtomicBool,
}

fn pack(tasks: Range<usize>) -> u64 {
    tasks.start as u64 | (tasks.end as u64) << u32::BITS
}

fn unpack(tasks: u64) -> Range<usize> {
    tasks as u32 as usize..(tasks >> u32::BITS) as usize
}

impl Lane {
    /// Task indices stay below this.
    pub const MAX_TASKS: usize = u32::MAX as usize;

    /// Offers `tasks` of `job`.
    ///
    /// # Safety
    ///
    /// The lane is finished, no other thread fills it, and `job` lives until it is finished again.
    pub unsafe fn fill(&self, job: &Job<'_>, tasks: Range<usize>) {
        self.job.store(ptr::from_ref(job).cast_mut().cast(), Ordering::Relaxed);
        self.is_in_order.store(job.is_in_order, Ordering::Relaxed);
        self.unfinished.store(tasks.len(), Ordering::Relaxed);
        self.unclaimed.store(pack(tasks), Ordering::Release);
    }

    pub fn has_work(&self) -> bool {
        !unpack(self.unclaimed.load(Ordering::Relaxed)).is_empty()
    }

    /// Whether every task has ended. If so, their writes are visible.
    pub fn is_finished(&self) -> bool {
        self.unfinished.load(Ordering::Acquire) == 0
    }

    /// Claims and runs one task, if there is one, and says whether the lane is then finished.
    pub fn run_one(&self, is_owner: bool) -> Option<bool> {
        let (mut index, takes_first) = (0, is_owner || self.is_in_order.load(Ordering::Relaxed));
        let claim = |packed| {
            let mut tasks = unpack(packed);
            index = if takes_first { tasks.next() } else { tasks.next_back() }?;
            Some(pack(tasks))
        };
        self.unclaimed.fetch_update(Ordering::Acquire, Ordering::Relaxed, claim).ok()?;
        // SAFETY: the claimed task is unfinished, so the job that offered it is alive and still in
        // the lane. Reading the pointer after the claim makes a refill before it harmless.
        unsafe { &*self.job.load(Ordering::Relaxed).cast::<Job<'_>>() }.run(index);
        Some(self.unfinished.fetch_sub(1, Ordering::SeqCst) == 1)
    }
}
