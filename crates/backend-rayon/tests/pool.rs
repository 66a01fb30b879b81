//! The pool runs every task once, however it is called.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Barrier, mpsc};
use std::thread;
use std::time::Duration;

use granum_backend_rayon::Pool;
use granum_core::Workers;
use rayon::prelude::*;

/// Long enough for idle threads to fall asleep.
const NAP: Duration = Duration::from_millis(10);

fn assert_each_task_runs_once(pool: &Pool, tasks: usize) {
    let visits: Vec<_> = (0..tasks).map(|_| AtomicUsize::new(0)).collect();
    pool.run(tasks, &|task| _ = visits[task].fetch_add(1, Relaxed));
    assert!(visits.iter().all(|count| count.load(Relaxed) == 1), "{tasks} tasks on {pool:?}");
}

#[test]
fn each_task_runs_once_at_any_thread_count() {
    for threads in [1, 2, 3, 16, 67] {
        let pool = Pool::new(threads);
        assert_eq!(pool.count(), threads);
        (0..300).chain([100_003]).for_each(|tasks| assert_each_task_runs_once(&pool, tasks));
    }
}

#[test]
fn sleeping_helpers_all_wake_and_so_does_the_caller() {
    let pool = Pool::new(14);
    let caller = thread::current().id();
    for _ in 0..5 {
        thread::sleep(NAP);
        let (everyone, ended) = (Barrier::new(14), AtomicUsize::new(0));
        pool.run(14, &|_| {
            everyone.wait();
            if thread::current().id() != caller {
                thread::sleep(NAP);
            }
            ended.fetch_add(1, Relaxed);
        });
        assert_eq!(ended.into_inner(), 14);
    }
}

#[test]
fn tasks_behind_a_slow_one_are_stolen() {
    let others = AtomicUsize::new(0);
    Pool::new(2).run(20, &|task| match task {
        0 => {
            while others.load(Relaxed) < 19 {
                thread::yield_now();
            }
        }
        _ => _ = others.fetch_add(1, Relaxed),
    });
    assert_eq!(others.into_inner(), 19);
}

#[test]
fn many_threads_launch_at_once() {
    let pool = Pool::new(4);
    thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| (0..2000).for_each(|i| assert_each_task_runs_once(&pool, i % 37)));
        }
    });
}

#[test]
fn launches_nest_in_each_other_and_in_rayon_jobs() {
    let pool = &Pool::new(3);
    (0..16).into_par_iter().for_each(|_| {
        pool.run(5, &|_| {
            assert_each_task_runs_once(pool, 50);
            assert_eq!((0..100).into_par_iter().sum::<i32>(), 4950);
        });
    });
}

#[test]
fn jobs_that_tasks_spawn_get_to_run() {
    let pool = Pool::new(3);
    let (everyone, (sender, receiver)) = (Barrier::new(3), mpsc::channel());
    pool.run(3, &|task| {
        everyone.wait();
        let sender = sender.clone();
        rayon::spawn(move || sender.send(task).unwrap());
    });
    assert_eq!(receiver.iter().take(3).sum::<usize>(), 3);
}

#[test]
fn a_panic_reaches_the_caller_after_running_tasks_end() {
    let pool = Pool::new(4);
    for culprit in 0..8 {
        let running = AtomicUsize::new(0);
        let task = |task| {
            if task == culprit {
                panic::resume_unwind(Box::new(task));
            }
            running.fetch_add(1, Relaxed);
            thread::sleep(Duration::from_millis(1));
            running.fetch_sub(1, Relaxed);
        };
        let payload = panic::catch_unwind(AssertUnwindSafe(|| pool.run(8, &task))).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&culprit));
        assert_eq!(running.into_inner(), 0);
        assert_each_task_runs_once(&pool, 100);
    }
}

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: it forwards to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the contract is the same.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn launches_do_not_allocate() {
    let pool = Pool::new(4);
    let before = ALLOCATIONS.get();
    for round in 0..1000 {
        if round % 250 == 0 {
            thread::sleep(NAP);
        }
        pool.run(64, &|_| {});
    }
    assert_eq!(ALLOCATIONS.get(), before);
}
