//! How a launch's caller and its helpers share out the tasks.

use std::sync::atomic::{self, AtomicBool, Ordering};
use std::time::Duration;

use granum::share;
use parking_lot::Mutex;

use super::job::Job;
use super::lane::Lane;
use super::wait::{self, Bed};

/// How long an idle thread leaves tasks to their owners, whose caches hold their data.
const GRACE: Duration = Duration::from_micros(4);
/// How long an idle thread stays awake. Waking one takes tens of microseconds.
const VIGIL: Duration = Duration::from_millis(1);
/// How many sleepers each thread wakes, so that no thread makes all the system calls.
const FAN_OUT: usize = 3;
/// The lane of the thread that launches.
const CALLER: usize = 0;

/// A lock that its neighbours' readers do not share a cache line with.
#[derive(Default)]
#[repr(align(128))]
struct Turn(Mutex<()>);

/// What a pool's threads share. Thread `i` owns `lanes[i]` and `beds[i]`.
pub(super) struct Crew {
    lanes: Box<[Lane]>,
    beds: Box<[Bed]>,
    crowded: bool,
    dismissed: AtomicBool,
    /// Held by the launch that the lanes belong to.
    turn: Turn,
}

impl Crew {
    pub fn new(size: usize, crowded: bool) -> Self {
        Self {
            lanes: (0..size).map(|_| Lane::default()).collect(),
            beds: (0..size).map(|_| Bed::default()).collect(),
            crowded,
            dismissed: AtomicBool::new(false),
            turn: Turn::default(),
        }
    }

    pub fn size(&self) -> usize {
        self.lanes.len()
    }

    /// Runs the first `tasks` tasks of `job`, or returns false if another launch has the helpers.
    pub fn try_run(&self, job: &Job<'_>, tasks: usize) -> bool {
        let Some(_turn) = self.turn.0.try_lock() else { return false };
        let lanes = &self.lanes[..tasks.min(self.size())];
        // Backwards, so that a thread that sees its tasks also sees those of the threads it wakes.
        for (index, lane) in lanes.iter().enumerate().rev() {
            // SAFETY: the turn is ours, and it is only given up with every lane finished: nothing
            // below unwinds, and the loop at the end waits.
            unsafe { lane.fill(job, share(tasks, lanes.len(), index)) };
        }
        atomic::fence(Ordering::SeqCst);
        self.drain(CALLER, CALLER);

        let mut open = lanes;
        let mut finished = || {
            open = &open[open.iter().take_while(|lane| lane.is_finished()).count()..];
            open.is_empty()
        };
        if !wait::watch(GRACE, self.crowded, &mut finished) {
            self.steal(CALLER);
            while !wait::watch(VIGIL, self.crowded, &mut finished) {
                self.beds[CALLER].sleep_unless(&mut finished);
            }
        }
        true
    }

    /// The life of helper `me`.
    pub fn serve(&self, me: usize) {
        let dismissed = || self.dismissed.load(Ordering::Relaxed);
        let called = || self.lanes[me].has_work() || dismissed();
        while !dismissed() {
            self.drain(me, me);
            if wait::watch(GRACE, self.crowded, called) {
                continue;
            }
            self.steal(me);
            if !wait::watch(VIGIL, self.crowded, called) {
                // Jobs that tasks spawned through rayon are queued on this very pool.
                while rayon::yield_now() == Some(rayon::Yield::Executed) {}
                self.beds[me].sleep_unless(called);
            }
        }
    }

    /// Lets the helpers end.
    pub fn dismiss(&self) {
        self.dismissed.store(true, Ordering::SeqCst);
        self.beds.iter().for_each(Bed::wake);
    }

    /// Runs the unclaimed tasks of `owner`'s lane on thread `me`.
    fn drain(&self, owner: usize, me: usize) {
        // A thief takes over the duty of waking too, since the owner may have no core.
        for next in (owner * FAN_OUT + 1..self.size()).take(FAN_OUT) {
            if self.beds[next].is_occupied() && self.lanes[next].has_work() {
                self.beds[next].wake();
            }
        }
        while let Some(finished) = self.lanes[owner].run_one(owner == me) {
            if finished {
                return self.beds[CALLER].wake();
            }
        }
    }

    /// Empties the other lanes, until the next launch gives `me` tasks of its own.
    fn steal(&self, me: usize) {
        for owner in (me + 1..self.size()).chain(0..me) {
            if self.lanes[owner].has_work() {
                if self.lanes[me].has_work() {
                    return;
                }
                self.drain(owner, me);
            }
        }
    }
}
