//! Native algorithms, run as launches.

use granum::language::{Environment, spin_wait};
use granum::space::HostLauncher;
use granum::{Result, Workers};

use crate::loops::own;
use crate::schedule::{Cost, Schedule};
use crate::{Pool, Rayon};

impl HostLauncher for Rayon {
    fn worker_count(&self) -> usize {
        self.device.pool.count()
    }

    unsafe fn launch_job<A: Environment>(
        &self,
        label: &'static str,
        arguments: A,
        job: fn(A, &dyn Workers),
    ) -> Result<()> {
        self.submit(label, arguments, move |pool, arguments| {
            let cost = Cost::default();
            let schedule = Schedule::new(pool, &cost, 0, None);
            schedule.serial(|| job(own(arguments), &JobWorkers { pool, schedule: &schedule }))
        })
    }
}

/// The pool, with a fault in any task ending the whole job.
struct JobWorkers<'a> {
    pool: &'a Pool,
    schedule: &'a Schedule<'a>,
}

// SAFETY: the pool runs the tasks, and `run` does not return if any was skipped.
unsafe impl Workers for JobWorkers<'_> {
    fn count(&self) -> usize {
        self.pool.count()
    }

    fn run(&self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        self.pool.run(tasks, &|index| self.schedule.guarded(|| task(index)));
        if self.schedule.is_stopped() {
            // The job counts on tasks that did not run, so this must not return. On the job's own
            // threads `spin_wait` unwinds to the launch.
            spin_wait();
            panic!("a task faulted, in a call from a thread that the job started itself");
        }
    }
}
