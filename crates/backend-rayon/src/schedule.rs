//! Cutting a launch into tasks, by what its kernel cost before.

use std::num::NonZero;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::{Duration, Instant};

use granum::language::catch_fault;
use granum::{Fault, Workers, share};

use crate::Pool;
use crate::tuning::{
    DOUBTFUL, INLINE, INLINE_OVERRUN, RETRIES, RETRY_PERIOD, TASK, TASKS_PER_THREAD,
};

/// What a kernel has cost lately.
#[derive(Debug, Default)]
pub(crate) struct Cost {
    /// Seconds for one item, as `f32` bits; zero until it has run.
    seconds: AtomicU32,
    /// How many launches have seemed only a little too long to run inline.
    doubts: AtomicU32,
}

impl Cost {
    fn get(&self) -> f32 {
        f32::from_bits(self.seconds.load(Ordering::Relaxed))
    }

    /// Whether a launch that should take `expected` seconds stays on its caller's thread.
    ///
    /// Sharing a tiny launch makes it look dearer, as its data then moves between cores. So now and
    /// then a few that seem just too long run inline, until the estimate has had time to fall.
    fn is_inline(&self, expected: f32) -> bool {
        let is_retried = || self.doubts.fetch_add(1, Ordering::Relaxed) % RETRY_PERIOD < RETRIES;
        expected > 0.0
            && (expected < INLINE.as_secs_f32()
                || expected < DOUBTFUL.as_secs_f32() && is_retried())
    }

    /// Rises at once and falls by halves: needless threads cost less than missing ones.
    fn record(&self, time: Duration, items: f32) {
        let old = self.get();
        let new = (time.as_secs_f32() / items).max(old / 2.0).max(f32::MIN_POSITIVE);
        // Small changes are not worth taking the cache line from other launching threads.
        if !(0.75 * old..1.25 * old).contains(&new) {
            self.seconds.store(new.to_bits(), Ordering::Relaxed);
        }
    }
}

/// One launch of a kernel over `items` items.
pub(crate) struct Schedule<'a> {
    pool: &'a Pool,
    cost: &'a Cost,
    pub items: usize,
    /// The most items in a task, if that does not follow from the cost.
    pub chunk: Option<NonZero<usize>>,
    stop: AtomicBool,
    fault: OnceLock<Fault>,
}

impl<'a> Schedule<'a> {
    pub fn new(
        pool: &'a Pool,
        cost: &'a Cost,
        items: usize,
        chunk: Option<NonZero<usize>>,
    ) -> Self {
        Self { pool, cost, items, chunk, stop: AtomicBool::new(false), fault: OnceLock::new() }
    }

    /// Whether a fault or a panic has made further work pointless.
    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// Calls `part` on ranges that together make `0..units`, where the units share the items about
    /// evenly. A part may return early if the launch [is stopped](Self::is_stopped).
    pub fn run(&self, units: usize, part: &(dyn Fn(Range<usize>) + Sync)) -> Result<(), Fault> {
        let expected = self.cost.get() * self.items as f32;
        if units == 0 {
            return Ok(());
        }
        if units == 1 || self.pool.count() == 1 {
            self.guarded(|| part(0..units));
        } else if let Some(chunk) = self.chunk {
            let tasks = self.items.div_ceil(chunk.get()).min(units);
            self.pool.deal(tasks, true, &|task| self.guarded(|| part(share(units, tasks, task))));
        } else if self.cost.is_inline(expected) {
            self.run_inline(units, part);
        } else {
            self.run_shared(0..units, units, expected, part);
        }
        self.fault.get().map_or(Ok(()), |&fault| Err(fault))
    }

    /// Runs device code as a part of this launch, on this thread.
    pub fn serial<R>(&self, work: impl FnOnce() -> R) -> Result<R, Fault> {
        let mut result = None;
        self.guarded(|| result = Some(work()));
        result.ok_or_else(|| *self.fault.get().expect("only a fault stops a launch that goes on"))
    }

    /// A kernel's cost can depend on its data, so one thread's share is run first as a probe.
    fn run_inline(&self, units: usize, part: &(dyn Fn(Range<usize>) + Sync)) {
        let probe = (units / self.pool.count()).max(1);
        let start = Instant::now();
        self.guarded(|| part(0..probe));
        if start.elapsed() > INLINE_OVERRUN {
            return self.run_shared(probe..units, units, 0.0, part);
        }
        self.guarded(|| part(probe..units));
        self.cost.record(start.elapsed(), self.items as f32);
    }

    /// `expected` is the seconds that one thread would take, or zero if that is unknown.
    fn run_shared(
        &self,
        range: Range<usize>,
        units: usize,
        expected: f32,
        part: &(dyn Fn(Range<usize>) + Sync),
    ) {
        let threads = self.pool.count();
        let rounds = match expected {
            0.0 => TASKS_PER_THREAD,
            _ => (expected / (TASK.as_secs_f32() * threads as f32)) as usize,
        };
        // A multiple of the threads gives each the same items whatever the kernel.
        let tasks = (threads * rounds.clamp(1, TASKS_PER_THREAD)).min(range.len());
        let first_task = OnceLock::new();
        let start = Instant::now();
        self.pool.run(tasks, &|task| {
            let own = share(range.len(), tasks, task);
            let began = (task == 0).then(Instant::now);
            self.guarded(|| part(range.start + own.start..range.start + own.end));
            if let Some(began) = began {
                first_task.get_or_init(|| began.elapsed());
            }
        });
        // The first task shows the cost without the launch's own. But the others may be dearer,
        // which a launch that takes longer than waking its threads can explain gives away.
        let even = first_task.get().map_or(Duration::ZERO, |&time| time * tasks as u32);
        let uneven = start.elapsed().saturating_sub(TASK);
        self.cost.record(even.max(uneven), self.items as f32 * range.len() as f32 / units as f32);
    }

    /// Runs device code unless the launch is stopped, and notes its fault.
    pub fn guarded(&self, work: impl FnOnce()) {
        if self.is_stopped() {
            return;
        }
        // SAFETY: a schedule runs only in a launch or a replay, which holds the views.
        if let Some(fault) = unsafe { catch_fault(&self.stop, work) } {
            self.fault.get_or_init(|| fault);
        }
    }
}
