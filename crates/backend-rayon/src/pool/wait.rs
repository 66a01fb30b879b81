//! Waiting: first on the core, then in the scheduler's queue, then asleep.

use std::sync::atomic::{self, AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{hint, thread};

/// How long a waiting thread keeps its core before it offers it to others between looks.
const SPIN: Duration = Duration::from_micros(20);
/// Looks between readings of the clock.
const LOOKS: usize = 8;

/// Watches for `ready` for at most `limit`, and says whether it came.
///
/// A `crowded` pool has more threads than cores, so spinning would hold up the thread awaited.
pub(super) fn watch(limit: Duration, crowded: bool, mut ready: impl FnMut() -> bool) -> bool {
    let mut start = None;
    loop {
        for _ in 0..LOOKS {
            if ready() {
                return true;
            }
            hint::spin_loop();
        }
        let waited = start.get_or_insert_with(Instant::now).elapsed();
        if waited >= limit {
            return false;
        }
        if crowded || waited >= SPIN {
            thread::yield_now();
        }
    }
}

/// Where one thread sleeps. Checking on a thread that is awake costs one cached load.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Bed {
    occupied: AtomicBool,
    lock: Mutex<()>,
    alarm: Condvar,
}

impl Bed {
    /// Sleeps until woken, unless `ready` holds already.
    ///
    /// No wake-up is lost if whoever makes `ready` true then calls [`wake`](Self::wake), with a
    /// sequentially consistent write or fence in between.
    pub fn sleep_unless(&self, ready: impl FnOnce() -> bool) {
        let guard = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        self.occupied.store(true, Ordering::SeqCst);
        atomic::fence(Ordering::SeqCst);
        if !ready() {
            drop(self.alarm.wait(guard));
        }
        self.occupied.store(false, Ordering::Relaxed);
    }

    pub fn is_occupied(&self) -> bool {
        self.occupied.load(Ordering::SeqCst)
    }

    pub fn wake(&self) {
        if self.is_occupied() && self.occupied.swap(false, Ordering::Relaxed) {
            // The sleeper holds the lock until it is waiting for the alarm.
            drop(self.lock.lock());
            self.alarm.notify_one();
        }
    }
}
