//! The radix sort of a CPU space.

use std::mem::MaybeUninit;
use std::slice;

use granum::memory::Arena;
use granum::space::HostLauncher;
use granum::{ExecutionSpace, Plain, Result};

use super::column::{Buffers, copy};
use super::host::{Items, scratch_bytes};
use super::span::Span;
use super::{Order, RadixKey};
use crate::access::Sequence;

/// Launches the sort, with [`scratch_bytes`] of `arena`. The order suits the keys.
pub(super) fn sort<E: ExecutionSpace, K: RadixKey, V: Plain>(
    (exec, host): (&E, &impl HostLauncher),
    (mut keys, mut values): (Buffers<'_, K>, Buffers<'_, V>),
    order: Order,
    mut arena: Arena<'_, E::Memory>,
) -> Result<()> {
    let scratch = Span::<u8>::take(&mut arena, scratch_bytes::<K, V>(keys.source.len()))?;
    // The host's sort moves both columns alike.
    if size_of::<V>() > 0 && is_in_place(keys) != is_in_place(values) {
        (keys, values) = (in_place(exec, keys)?, in_place(exec, values)?);
    }
    host.launch_job("sort", (keys, values, order, scratch), |job, workers| {
        let (keys, values, order, scratch) = job;
        // SAFETY: the launch holds the spans. Only the destinations and the scratch are written,
        // and a source is borrowed only if it is apart from them.
        let (items, scratch) = unsafe {
            let (sorted_keys, sorted_values) = (write(keys.destination), write(values.destination));
            let items = if is_in_place(keys) {
                Items::pairs(sorted_keys, sorted_values)
            } else {
                Items::pairs_into(
                    read(keys.source),
                    read(values.source),
                    sorted_keys,
                    sorted_values,
                )
            };
            let start = scratch.at(0).as_ptr().cast::<MaybeUninit<u8>>();
            (items, slice::from_raw_parts_mut(start, scratch.len()))
        };
        let sorted = items.and_then(|items| items.sort(order, workers, scratch));
        sorted.expect("lengths and bits are checked before the launch");
    })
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
/// The span is in host memory, and nothing writes it meanwhile.
unsafe fn read<T: Plain>(span: Span<'_, T>) -> &[T] {
    // SAFETY: the caller vouches for it.
    unsafe { slice::from_raw_parts(span.at(0).as_ptr(), span.len()) }
}

/// # Safety
///
/// The span is in host memory, and nothing else accesses it meanwhile.
unsafe fn write<T: Plain>(span: Span<'_, T>) -> &mut [T] {
    // SAFETY: the caller vouches for it.
    unsafe { slice::from_raw_parts_mut(span.at(0).as_ptr(), span.len()) }
}
