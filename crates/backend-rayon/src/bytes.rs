//! Copying and zeroing on all threads.

use std::ops::Range;
use std::ptr;

use granum::{Workers, share};

use crate::Pool;
use crate::tuning::COPY_TASK_BYTES;

/// Gives each thread the part that a kernel over the same array would, and so its cache and node.
fn for_each_part(pool: &Pool, bytes: usize, part: impl Fn(Range<usize>) + Sync) {
    let tasks = (bytes / COPY_TASK_BYTES).clamp(1, pool.count());
    pool.run(tasks, &|task| part(share(bytes, tasks, task)));
}

/// Copies `bytes` bytes between two host addresses.
///
/// # Safety
///
/// Both are valid for that many bytes and apart, and no other thread writes either or reads `to`.
pub(crate) unsafe fn copy(pool: &Pool, from: usize, to: usize, bytes: usize) {
    // SAFETY: the caller vouches for both, and parts do not overlap.
    for_each_part(pool, bytes, |part| unsafe {
        let from = ptr::with_exposed_provenance::<u8>(from + part.start);
        from.copy_to_nonoverlapping(ptr::with_exposed_provenance_mut(to + part.start), part.len());
    });
}

/// Zeroes `bytes` bytes at a host address.
///
/// # Safety
///
/// It is valid for that many bytes, which no other thread accesses.
pub(crate) unsafe fn zero(pool: &Pool, address: usize, bytes: usize) {
    // SAFETY: the caller vouches for the bytes, and parts do not overlap.
    for_each_part(pool, bytes, |part| unsafe {
        ptr::with_exposed_provenance_mut::<u8>(address + part.start).write_bytes(0, part.len());
    });
}
