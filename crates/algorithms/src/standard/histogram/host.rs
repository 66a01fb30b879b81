//! Histograms on a CPU.

use granum::memory::Pointer;
use granum::{DeviceType, ExecutionSpace, Integer, Kernel, Properties, Result, device, kernel};

use super::{BYTE_VALUES, Binning, Call, LABEL, Totals};
use crate::access::{Sink, Source};
use crate::cache;
use crate::standard::tuning::{
    HOST_BYTE_COPIES, HOST_COPIES, HOST_KEY_BATCH, HOST_KEYS_AHEAD, HOST_KEYS_MIN,
    HOST_PRIVATE_COUNTERS,
};

/// The counters in a cache line.
const LINE: usize = 8;

/// A table of counters for each task. It has a further bin for the keys that are in none, and
/// copies of each bin, so that equal keys in a row do not wait for each other. Counters of the
/// values of a byte follow, if the keys are such.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Tables {
    tasks: usize,
    /// A power of two.
    copies: usize,
    table_len: usize,
}

impl Tables {
    /// `None` if so many counters would cost more than they save.
    pub fn plan<T>(device: &Properties, keys: usize, bins: usize) -> Option<Self> {
        let tasks = (keys / HOST_KEYS_MIN).clamp(1, device.compute_units);
        if bins.saturating_mul(tasks) > keys.max(HOST_PRIVATE_COUNTERS) {
            return None;
        }
        let copies = 1 << (HOST_COPIES.0 / bins.max(1)).clamp(1, HOST_COPIES.1).ilog2();
        let values = if size_of::<T>() == 1 { BYTE_VALUES * HOST_BYTE_COPIES } else { 0 };
        Some(Self {
            tasks,
            copies,
            table_len: ((bins + 1) * copies + values).next_multiple_of(LINE),
        })
    }

    /// The counters of all tables.
    pub fn len(self) -> usize {
        self.tasks * self.table_len
    }

    pub fn run<E: ExecutionSpace, S: Source>(
        self,
        exec: &E,
        call: Call<
            '_,
            E::Memory,
            S,
            impl Kernel<(S::Item,), Output = usize>,
            impl Sink<Item: Integer>,
        >,
    ) -> Result<()> {
        let Call { binning, counts, mut arena } = call;
        let Binning { keys, binner, bins } = binning;
        let Self { tasks, copies, table_len } = self;
        let (share, shift) = (keys.len().div_ceil(tasks), copies.ilog2());
        // SAFETY: each task clears its table first.
        let tables = unsafe { arena.take::<usize>(self.len()) }?.into_raw();
        // SAFETY: each task has its own keys and table, and bins are cut to the table's.
        let count = kernel!(|task: usize| unsafe {
            let table = tables.pointer().offset(task * table_len);
            for counter in 0..table_len {
                table.offset(counter).write(0);
            }
            let (mut first, end) = (task * share, keys.len().min(task * share + share));
            if let Some(bytes) = binning.bytes() {
                let values = table.offset((bins + 1) * copies);
                count_values(bytes.offset(first), end.saturating_sub(first), values);
                for value in 0..BYTE_VALUES {
                    let own = values.offset(value);
                    let count = (0..HOST_BYTE_COPIES)
                        .fold(0, |sum, copy| sum + *own.offset(copy * BYTE_VALUES).as_ref());
                    if count > 0 {
                        let bin = binning.bin_of_byte(value as u8, own.cast()).min(bins);
                        *table.offset(bin << shift).as_mut() += count;
                    }
                }
                return;
            }
            let mut counters = [0_usize; HOST_KEY_BATCH];
            while first < end {
                let len = HOST_KEY_BATCH.min(end - first);
                __target!(expect(&keys, first + HOST_KEYS_AHEAD), ());
                let (mut any, mut all) = (0, usize::MAX);
                for offset in 0..len {
                    let bin = binner.call(keys.get(first + offset)).min(bins);
                    counters[offset] = (bin << shift) + (offset & (copies - 1));
                    (any, all) = (any | bin, all & bin);
                }
                if any == all {
                    *table.offset(any << shift).as_mut() += len;
                } else {
                    for offset in 0..len {
                        *table.offset(counters[offset]).as_mut() += 1;
                    }
                }
                first += len;
            }
        });
        exec.launch_range(LABEL, tasks, count)?;
        // SAFETY: the tables are complete, and each bin is in range and comes once.
        let write = kernel!("histogram: counts", |bin: usize| unsafe {
            let mut total = 0;
            for task in 0..tasks {
                for copy in 0..copies {
                    total += tables.read_unchecked(task * table_len + bin * copies + copy);
                }
            }
            counts.set(bin, total.cast());
        });
        exec.parallel_for(0..bins, write)
    }
}

/// Asks for a batch of keys, which need not exist, so that memory is busy while others are counted.
#[inline(always)]
fn expect<S: Source>(keys: &S, first: usize) {
    let per_line = (cache::LINE / size_of::<S::Item>().max(1)).max(1);
    (0..HOST_KEY_BATCH).step_by(per_line).for_each(|at| cache::prefetch_item(keys, first + at));
}

/// # Safety
///
/// There are `len` bytes, and the caller has [`HOST_BYTE_COPIES`] rows of counters to itself.
#[device]
#[inline]
unsafe fn count_values(bytes: Pointer<u8>, len: usize, counters: Pointer<usize>) {
    // SAFETY: the caller vouches for both.
    let byte = |index: usize| unsafe { *bytes.offset(index).as_ref() };
    // SAFETY: as above.
    let count = |value: u8, copy: usize, times: usize| unsafe {
        *counters.offset(copy * BYTE_VALUES + usize::from(value)).as_mut() += times;
    };
    for batch in 0..len / HOST_KEY_BATCH {
        let (first, end) = (batch * HOST_KEY_BATCH, (batch + 1) * HOST_KEY_BATCH);
        let value = byte(first);
        if value == byte(end - 1) && (first..end).fold(0, |any, at| any | (byte(at) ^ value)) == 0 {
            count(value, 0, HOST_KEY_BATCH);
            continue;
        }
        for group in 0..HOST_KEY_BATCH / HOST_BYTE_COPIES {
            for copy in 0..HOST_BYTE_COPIES {
                count(byte(first + group * HOST_BYTE_COPIES + copy), copy, 1);
            }
        }
    }
    for index in len - len % HOST_KEY_BATCH..len {
        count(byte(index), 0, 1);
    }
}

/// Adds to counters that all threads share, once for each run of keys in one bin.
pub(super) fn add<E: ExecutionSpace, S: Source>(
    exec: &E,
    Binning { keys, binner, bins }: Binning<S, impl Kernel<(S::Item,), Output = usize>>,
    totals: Totals<'_, E::Memory>,
) -> Result<()> {
    let count = kernel!(|batch: usize| {
        let add = |bin: usize, run: usize| {
            if bin < bins {
                totals.fetch_add(bin, run);
            }
        };
        let (first, mut last, mut run) = (batch * HOST_KEY_BATCH, bins, 0);
        for index in first..keys.len().min(first + HOST_KEY_BATCH) {
            // SAFETY: the index is in range, and the keys are borrowed.
            let bin = binner.call(unsafe { keys.get(index) });
            if bin != last {
                add(last, run);
                (last, run) = (bin, 0);
            }
            run += 1;
        }
        add(last, run);
    });
    exec.launch_range(LABEL, keys.len().div_ceil(HOST_KEY_BATCH), count)
}
