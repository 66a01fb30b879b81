//! The radix sort of a CPU space.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::slice;

use granum::memory::Arena;
use granum::space::HostLauncher;
use granum::{ExecutionSpace, Plain, Result};

use super::column::{Buffers, copy};
use super::host::{Items, scratch_bytes};
use super::span::Span;
use super::{Order, RadixKey};
use crate::access::Sequence;

/// Why the host's sort cannot fail inside a job.
pub(crate) const CHECKED: &str = "lengths and bits are checked before the launch";

/// Launches the sort, with [`scratch_bytes`] of `arena`. The order suits the keys.
///
/// # Safety
///
/// The columns have one length, and nothing else uses them.
pub(super) unsafe fn sort<E: ExecutionSpace, K: RadixKey, V: Plain>(
    (exec, host): (&E, &impl HostLauncher),
    columns: (Buffers<'_, K>, Buffers<'_, V>),
    order: Order,
    mut arena: Arena<'_, E::Memory>,
) -> Result<()> {
    let scratch = Span::take(&mut arena, scratch_bytes::<K, V>(columns.0.source.len()))?;
    // SAFETY: the job reaches only the spans, which nothing else uses.
    unsafe {
        host.launch_job("sort", (alike(exec, columns)?, order, scratch), |job, workers| {
            let (columns, order, scratch) = job;
            let (items, scratch) =
                (items(columns, 0..columns.0.source.len()), bytes(scratch, 0..scratch.len()));
            items.sort(order, workers, scratch).expect(CHECKED);
        })
    }
}

/// The columns both in place, or both apart: the host's sort moves them alike.
pub(crate) fn alike<'a, K: Plain, V: Plain>(
    exec: &impl ExecutionSpace,
    (keys, values): (Buffers<'a, K>, Buffers<'a, V>),
) -> Result<(Buffers<'a, K>, Buffers<'a, V>)> {
    if size_of::<V>() > 0 && is_in_place(keys) != is_in_place(values) {
        return Ok((in_place(exec, keys)?, in_place(exec, values)?));
    }
    Ok((keys, values))
}

/// A range of columns that are [`alike`].
///
/// # Safety
///
/// The range is in the columns, which are in host memory. Nothing else accesses it meanwhile.
#[inline]
pub(crate) unsafe fn items<'a, K: RadixKey, V: Plain>(
    (keys, values): (Buffers<'a, K>, Buffers<'a, V>),
    range: Range<usize>,
) -> Items<'a, K, V> {
    // SAFETY: only the destinations are written, and a source is borrowed only if it is apart.
    let items = unsafe {
        let sorted = (write(keys.destination, &range), write(values.destination, &range));
        if is_in_place(keys) {
            Items::pairs(sorted.0, sorted.1)
        } else {
            let (keys, values) = (read(keys.source, &range), read(values.source, &range));
            Items::pairs_into(keys, values, sorted.0, sorted.1)
        }
    };
    items.expect(CHECKED)
}

/// A range of a sort's scratch.
///
/// # Safety
///
/// As for [`items`].
#[inline]
pub(crate) unsafe fn bytes(scratch: Span<'_, u8>, range: Range<usize>) -> &mut [MaybeUninit<u8>] {
    // SAFETY: the caller vouches for it.
    unsafe { slice::from_raw_parts_mut(scratch.at(range.start).as_ptr().cast(), range.len()) }
}

fn is_in_place<T: Plain>(column: Buffers<'_, T>) -> bool {
    column.source.is(&column.destination)
}

fn in_place<'a, T: Plain>(
    exec: &impl ExecutionSpace,
    column: Buffers<'a, T>,
) -> Result<Buffers<'a, T>> {
    if !is_in_place(column) {
        // SAFETY: a column's spans have one length, and these two are apart.
        unsafe { copy(exec, column.source, column.destination) }?;
    }
    Ok(Buffers { source: column.destination, ..column })
}

/// # Safety
///
/// The range is in the span, in host memory, and nothing writes it meanwhile.
unsafe fn read<'a, T: Plain>(span: Span<'a, T>, range: &Range<usize>) -> &'a [T] {
    // SAFETY: the caller vouches for it.
    unsafe { slice::from_raw_parts(span.at(range.start).as_ptr(), range.len()) }
}

/// # Safety
///
/// The range is in the span, in host memory, and nothing else accesses it meanwhile.
unsafe fn write<'a, T: Plain>(span: Span<'a, T>, range: &Range<usize>) -> &'a mut [T] {
    // SAFETY: the caller vouches for it.
    unsafe { slice::from_raw_parts_mut(span.at(range.start).as_ptr(), range.len()) }
}
