//! The segmented sort of a CPU space: threads take runs of segments, and share each huge one.

use std::ops::Range;

use granum::memory::Arena;
use granum::space::HostLauncher;
use granum::{ExecutionSpace, Integer, MemorySpace, Plain, Result, Workers, share};

use super::{LABEL, Staged};
use crate::access::Sequence;
use crate::cache::prefetch_item;
use crate::segmented::audit::{Audit, audit_bytes, has_gaps};
use crate::segmented::tuning::{HOST_RUN_MIN, HOST_SERIAL_SORT, HOST_SORT_SLACK};
use crate::sort::column::Buffers;
use crate::sort::host::scratch_bytes;
use crate::sort::native::{CHECKED, alike, bytes, items};
use crate::sort::radix::Need;
use crate::sort::span::Span;
use crate::sort::{Order, RadixKey};

/// The longest segment that one of `threads` sorts by itself.
fn serial_max(len: usize, threads: usize) -> usize {
    (len / (threads * HOST_SORT_SLACK)).max(HOST_SERIAL_SORT).min(len)
}

/// Room for the longest segment, and for each thread's longest.
fn scratch<K: RadixKey, V>(len: usize, threads: usize) -> usize {
    scratch_bytes::<K, V>(len).max(threads * scratch_bytes::<K, V>(serial_max(len, threads)))
}

pub(super) fn need<M: MemorySpace, K: RadixKey, V>(len: usize, threads: usize) -> Need {
    let scratch = Arena::<M>::footprint::<u8>(scratch::<K, V>(len, threads));
    Need { bytes: audit_bytes::<M>(len) + scratch, spare: false }
}

pub(super) fn sort<E: ExecutionSpace, K: RadixKey, V: Plain>(
    (exec, launcher): (&E, &impl HostLauncher),
    audit: Audit<'_, impl Integer, E::Memory>,
    columns: Staged<'_, K, V>,
    order: Order,
    mut arena: Arena<'_, E::Memory>,
) -> Result<()> {
    let scratch = Span::take(&mut arena, scratch::<K, V>(audit.len, launcher.worker_count()))?;
    // SAFETY: the job reaches only its arguments, the audit has found the segments in range and
    // disjoint, and each thread has its own part of the scratch.
    unsafe {
        launcher.launch_job(
            LABEL,
            (audit, alike(exec, columns)?, order, scratch),
            |job, workers| {
                let (audit, (mut keys, mut values), order, scratch) = job;
                let longest = serial_max(audit.len, workers.count());
                let room = scratch_bytes::<K, V>(longest);
                if has_gaps(audit.state) {
                    (keys, values) = (moved(workers, keys), moved(workers, values));
                }
                let segment = |range: Range<usize>| items((keys, values), range);
                let expect = |index| {
                    prefetch_item(&keys.source, index);
                    prefetch_item(&values.source, index);
                };
                let huge = audit.for_each_on_host(workers, longest, expect, |slot, _, range| {
                    let own = bytes(scratch, slot * room..(slot + 1) * room);
                    segment(range).sort_serial(order, own).expect(CHECKED);
                });
                for (_, range) in huge {
                    let all = bytes(scratch, 0..scratch.len());
                    segment(range).sort(order, workers, all).expect(CHECKED);
                }
            },
        )
    }
}

/// Copies a column to its destination, where it is then sorted in place.
///
/// # Safety
///
/// It is in host memory, and nothing else accesses the destination meanwhile.
unsafe fn moved<'a, T: Plain>(workers: &dyn Workers, column: Buffers<'a, T>) -> Buffers<'a, T> {
    let Buffers { source, destination, .. } = column;
    if !source.is(&destination) {
        let parts = source.len().div_ceil(HOST_RUN_MIN).min(workers.count());
        workers.run(parts, &|part| {
            let own = share(source.len(), parts, part);
            let (from, to) = (source.at(own.start).as_ptr(), destination.at(own.start).as_ptr());
            // SAFETY: the two are apart and of one length, and the parts are disjoint.
            unsafe { to.copy_from_nonoverlapping(from, own.len()) };
        });
    }
    Buffers { source: destination, ..column }
}
