//! Threads for algorithms that have a native strategy on CPUs.

/// The threads of a CPU space.
pub trait Workers: Sync {
    /// How many threads run tasks.
    fn count(&self) -> usize;

    /// Calls `task(i)` once for each `i` in `0..tasks`, in parallel, and returns when all are done.
    ///
    /// Tasks may run one after another, so they must not wait for each other. A panic in one is
    /// resumed in the caller once the others have ended.
    fn run(&self, tasks: usize, task: &(dyn Fn(usize) + Sync));
}
