//! Compaction on a CPU, in one pass through memory. A thread compacts a tile into its own buffer,
//! without branches, and copies that out once it knows what precedes it.

use granum::memory::{Arena, Pointer};
use granum::{ExecutionSpace, MemorySpace, Plain, Result, device, kernel};

use super::ledger::{Entry, Ledger};
use super::{Call, Compaction, Outputs};
use crate::access::{Sink, Source};
use crate::standard::Condition;
use crate::standard::tuning::HOST_TILE_BYTES;

/// The length of a tile, the number of tiles, and the threads that share them.
fn plan<R>(exec: &impl ExecutionSpace, len: usize) -> (usize, usize, usize) {
    let tile_len = (HOST_TILE_BYTES / size_of::<R>().max(size_of::<u32>())).min(len).max(1);
    let tiles = len.div_ceil(tile_len).max(1);
    (tile_len, tiles, tiles.min(exec.properties().compute_units))
}

pub(super) fn workspace_bytes<R: Plain, E: ExecutionSpace>(exec: &E, len: usize) -> usize {
    let (tile_len, tiles, tasks) = plan::<R>(exec, len);
    Ledger::<E::Memory>::bytes(tiles) + Arena::<E::Memory>::footprint::<R>(2 * tile_len * tasks)
}

pub(super) fn run<E: ExecutionSpace, S: Source, O: Outputs<S::Item>>(
    exec: &E,
    call: Call<'_, E::Memory, S, impl Condition<S::Item>, O>,
) -> Result<()> {
    let Call { label, compaction, mut arena } = call;
    let (tile_len, tiles, tasks) = plan::<O::Record>(exec, compaction.items.len());
    let ledger = Ledger::new(exec, &mut arena, tiles, compaction.in_place)?;
    // SAFETY: a task reads only what it has written.
    let buffers = unsafe { arena.take::<O::Record>(2 * tile_len * tasks) }?.into_raw();
    let work = kernel!(|task: usize| {
        let buffer = buffers.pointer().offset(2 * tile_len * task);
        let mut tile = ledger.take_ticket();
        while tile < tiles {
            // SAFETY: the task has the tile's ticket, and a buffer of its own.
            unsafe { compact(compaction, ledger, tile, tile_len, buffer) };
            tile = if tile + 1 == tiles { tiles } else { ledger.take_ticket() };
        }
    });
    exec.launch_range(label, tasks, work)
}

/// # Safety
///
/// The caller has the tile's ticket, and `buffer` for twice `tile_len` records to itself.
#[device]
#[inline(always)]
unsafe fn compact<M: MemorySpace, S: Source, C: Condition<S::Item>, O: Outputs<S::Item>>(
    compaction: Compaction<S, C, O>,
    ledger: Ledger<'_, M>,
    tile: usize,
    tile_len: usize,
    buffer: Pointer<O::Record>,
) {
    let Compaction { items, condition, outputs, .. } = compaction;
    let (first, others) = (tile * tile_len, buffer.offset(tile_len));
    let (len, has_rejected) =
        (tile_len.min(items.len() - first), const { size_of::<O::Rejected>() > 0 });
    // SAFETY: the tile is in range. What it writes is its own by the counts, and has been read by
    // the time that the tiles up to here have posted.
    unsafe {
        let mut kept = 0;
        for offset in 0..len {
            let item = items.get(first + offset);
            let is_kept = condition.holds(&items, first + offset, item);
            let record = outputs.record(first + offset, item);
            buffer.offset(kept).write(record);
            if has_rejected {
                others.offset(offset - kept).write(record);
            }
            kept += usize::from(is_kept);
        }
        ledger.post(tile, Entry::partial(kept));
        let (mut earlier, mut back) = (Entry::partial(0), 0);
        while !earlier.is_complete() {
            earlier = earlier.extended(ledger.before(tile, back));
            back += 1;
        }
        let before = earlier.count();
        ledger.post(tile, Entry::complete(before + kept));
        if compaction.writes(first + len, before + kept) {
            for rank in 0..kept {
                outputs.kept().set(before + rank, *buffer.offset(rank).as_ref());
            }
            for rank in 0..if has_rejected { len - kept } else { 0 } {
                outputs.rejected().set(first - before + rank, *others.offset(rank).as_ref());
            }
        }
        if tile + 1 == ledger.tiles() {
            compaction.finish(before + kept);
        }
    }
}
