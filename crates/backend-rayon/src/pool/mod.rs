//! Threads that start a parallel loop in about a microsecond.
//!
//! Forking through rayon's deques costs tens of microseconds a loop, and time-stepping codes launch
//! constantly. So each thread of a rayon pool serves one [`Lane`], which it watches for a while
//! after every launch, and the caller serves lane 0. A launch deals its tasks to the lanes in
//! order, so the same part of an array meets the same cache each time. Whoever runs out of tasks
//! steals, so a launch never waits for a thread that is asleep or has no core.

mod crew;
mod job;
mod lane;
mod wait;

use std::num::NonZero;
use std::sync::Arc;
use std::{env, fmt, thread};

use granum::{NodeShare, Workers};

use self::crew::Crew;
use self::job::Job;
use self::lane::Lane;

/// Kernels keep arrays on the stack, so helpers get as much of it as a main thread does.
const STACK_BYTES: usize = 8 << 20;

/// The threads of a CPU space: the caller of a launch, and helpers from a rayon pool.
///
/// Any number of threads may launch at once, from inside a task too. The helpers serve one launch
/// at a time; the others advance on their callers' threads until the helpers are free.
///
/// ```
/// use std::sync::atomic::{AtomicUsize, Ordering};
///
/// use granum_backend_rayon::Pool;
/// use granum_core::Workers;
///
/// let sum = AtomicUsize::new(0);
/// Pool::new(4).run(100, &|task| _ = sum.fetch_add(task, Ordering::Relaxed));
/// assert_eq!(sum.into_inner(), 4950);
/// ```
pub struct Pool {
    crew: Arc<Crew>,
}

impl Pool {
    /// A pool of `threads` threads, the caller's included.
    ///
    /// As in rayon, zero means `RAYON_NUM_THREADS` if that is set, else one for each core of the
    /// process's [`NodeShare`]. If the system refuses to start threads, callers work alone and
    /// [`count`](Workers::count) is 1.
    pub fn new(threads: usize) -> Self {
        let claimed = NodeShare::get().map(|share| share.cores);
        let cores =
            claimed.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get);
        let from_environment = || env::var("RAYON_NUM_THREADS").ok()?.parse().ok();
        let threads = NonZero::new(threads).or_else(from_environment).map_or(cores, NonZero::get);
        let helpers = NonZero::new(threads - 1).and_then(|helpers| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(helpers.get())
                .stack_size(STACK_BYTES)
                .thread_name(|index| format!("granum-{}", index + 1))
                .build()
                .ok()
        });
        let lanes = 1 + helpers.as_ref().map_or(0, rayon::ThreadPool::current_num_threads);
        let crew = Arc::new(Crew::new(lanes, lanes > cores));
        if let Some(helpers) = helpers {
            // A dropped rayon pool lives on until `Crew::dismiss` ends this job.
            let crew = Arc::clone(&crew);
            helpers.spawn_broadcast(move |helper| crew.serve(helper.index() + 1));
        }
        Self { crew }
    }

    /// [`run`](Workers::run), in which thieves take a lane's first tasks if `is_in_order`. Otherwise
    /// the tasks beside a long one that its owner is running would be left for last.
    pub(crate) fn deal(&self, tasks: usize, is_in_order: bool, task: &(dyn Fn(usize) + Sync)) {
        let mut next = 0;
        while next < tasks {
            let count = (tasks - next).min(Lane::MAX_TASKS);
            if count > 1 && self.count() > 1 {
                let job = Job::new(task, next, is_in_order);
                if self.crew.try_run(&job, count) {
                    job.resume_panic();
                    next += count;
                    continue;
                }
            }
            task(next);
            next += 1;
        }
    }
}

// SAFETY: a crew has a fixed size, and hands out each task once and waits for all, or starts none.
unsafe impl Workers for Pool {
    fn count(&self) -> usize {
        self.crew.size()
    }

    fn run(&self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        self.deal(tasks, false, task);
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.crew.dismiss();
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool").field("threads", &self.count()).finish()
    }
}
