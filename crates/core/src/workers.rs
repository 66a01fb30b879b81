//! Threads for algorithms that have a native strategy on CPUs.

use std::ops::Range;

/// The threads of a CPU space.
///
/// # Safety
///
/// [`count`](Self::count) is at least 1 and never changes, and [`run`](Self::run) does as it says.
/// Sorts give each task memory of its own, and then read what it has written.
///
/// ```compile_fail,E0200
/// struct Idle;
///
/// impl granum_core::Workers for Idle {
///     fn count(&self) -> usize { 1 }
///     fn run(&self, _: usize, _: &(dyn Fn(usize) + Sync)) {}
/// }
/// ```
pub unsafe trait Workers: Sync {
    /// How many threads run tasks.
    fn count(&self) -> usize;

    /// Calls `task(i)` once for each `i` in `0..tasks`, in parallel, and returns when all are done.
    ///
    /// Tasks may run one after another, so they must not wait for each other. A panic in one is
    /// resumed in the caller once the others have ended.
    fn run(&self, tasks: usize, task: &(dyn Fn(usize) + Sync));
}

/// Part `index` of `0..len` cut into `parts` runs whose lengths differ by at most one.
///
/// ```
/// assert_eq!([0, 1, 2].map(|index| granum_core::share(10, 3, index)), [0..4, 4..7, 7..10]);
/// ```
#[inline]
pub fn share(len: usize, parts: usize, index: usize) -> Range<usize> {
    let start = |index: usize| index * (len / parts) + index.min(len % parts);
    start(index)..start(index + 1)
}
