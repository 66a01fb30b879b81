//! Values that are too large to move in every pass: their indices are sorted, and they move once.

use granum::memory::Arena;
use granum::{ExecutionSpace, MemorySpace, Plain, Result, kernel};

use crate::access::{Sequence, Source, computed};
use crate::sort::column::{Buffers, copy};
use crate::sort::radix::Need;
use crate::sort::span::Span;
use crate::sort::{Coder, RadixKey, Tune};

pub fn need<E: ExecutionSpace, K: RadixKey>(
    exec: &E,
    len: usize,
    coder: Coder<K::Bits>,
    tuning: impl Tune,
) -> Result<Need> {
    Ok(with_indices::<E::Memory>(super::need::<E, K, usize>(exec, len, coder, tuning)?, len))
}

/// What [`through_indices`] asks for, if its sort asks for `need`.
pub fn with_indices<M: MemorySpace>(need: Need, len: usize) -> Need {
    Need { bytes: need.bytes + 2 * Arena::<M>::footprint::<usize>(len), spare: true }
}

/// # Safety
///
/// As for [`sort`](super::sort).
pub unsafe fn sort<E: ExecutionSpace, K: RadixKey, V: Plain>(
    exec: &E,
    (keys, values): (Buffers<'_, K>, Buffers<'_, V>),
    coder: Coder<K::Bits>,
    tuning: impl Tune,
    arena: Arena<'_, E::Memory>,
) -> Result<()> {
    // SAFETY: the indices are as many as the values, and have a spare.
    through_indices(exec, values, arena, |indices, arena| unsafe {
        super::sort(exec, (keys, indices), coder, tuning, arena)
    })
}

/// Has `sort` permute the values' indices in place, and then moves the values alike.
pub fn through_indices<E: ExecutionSpace, V: Plain>(
    exec: &E,
    values: Buffers<'_, V>,
    mut arena: Arena<'_, E::Memory>,
    sort: impl FnOnce(Buffers<'_, usize>, Arena<'_, E::Memory>) -> Result<()>,
) -> Result<()> {
    let Buffers { source, destination, spare, .. } = values;
    let len = source.len();
    let (origins, other) = (Span::take(&mut arena, len)?, Span::take(&mut arena, len)?);
    // SAFETY: all spans have one length, the origins are a permutation of its indices, and no copy
    // writes the span that it reads.
    unsafe {
        copy(exec, computed(len, kernel!(|index| index)), origins)?;
        sort(
            Buffers { source: origins, destination: origins, spare: other, is_counting: false },
            arena,
        )?;
        let gathered = computed(len, kernel!(|index| source.get(origins.get(index))));
        if !source.is(&destination) {
            return copy(exec, gathered, destination);
        }
        copy(exec, gathered, spare)?;
        copy(exec, spare, destination)
    }
}
