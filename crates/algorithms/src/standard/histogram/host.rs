//! Histograms on a CPU.

use granum::memory::Pointer;
use granum::{DeviceType, ExecutionSpace, Integer, Kernel, Properties, Result, device, kernel};

use super::{BYTE_VALUES, Binning, Call, LABEL, Totals};
use crate::access::{Sink, Source};
use crate::cache;
use crate::standard::tuning::{
    HOST_COPIED_BINS, HOST_COPIES, HOST_KEY_BATCH, HOST_KEY_GROUP, HOST_KEYS_AHEAD, HOST_KEYS_MIN,
    HOST_PRIVATE_COUNTERS,
};

/// The counters in a cache line.
const LINE: usize = 8;

/// The counters from one copy of those of a byte's values to the next. Equal values' lie in other
/// cache sets.
const VALUE_PITCH: usize = BYTE_VALUES + LINE;

/// A table of counters for each task. It has a row for each copy, with a further bin for the keys
/// that are in none. Rows for the values of a byte follow, if the keys are such.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Tables {
    tasks: usize,
    /// One, or [`HOST_COPIES`].
    copies: usize,
    table_len: usize,
}

impl Tables {
    /// `None` if so many counters would cost more than they save.
    pub fn plan<T>(device: &Properties, keys: usize, bins: usize) -> Option<Self> {
        let tasks = (keys / HOST_KEYS_MIN).clamp(1, device.compute_units);
        let most = keys.clamp(HOST_PRIVATE_COUNTERS, u32::MAX as usize);
        if bins.saturating_mul(tasks) > most {
            return None;
        }
        let copies = if bins <= HOST_COPIED_BINS { HOST_COPIES } else { 1 };
        let values = if size_of::<T>() == 1 { VALUE_PITCH * HOST_COPIES } else { 0 };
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
        let (share, pitch) = (keys.len().div_ceil(tasks), if copies > 1 { bins + 1 } else { 0 });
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
                let values = Rows { first: table.offset((bins + 1) * copies), pitch: VALUE_PITCH };
                while first < end {
                    let byte = |offset: usize| usize::from(*bytes.offset(first + offset).as_ref());
                    values.count(HOST_KEY_BATCH.min(end - first), byte, (&keys, first));
                    first += HOST_KEY_BATCH;
                }
                for value in 0..BYTE_VALUES {
                    let count = (0..HOST_COPIES)
                        .fold(0, |sum, copy| sum + *values.at(copy, value).as_ref());
                    if count > 0 {
                        let bin = binning.bin_of_byte(value as u8, values.at(0, value).cast());
                        *table.offset(bin.min(bins)).as_mut() += count;
                    }
                }
                return;
            }
            // The plan has bounded the bins. Said here, it keeps the vectors' lanes narrow.
            let outside = bins as u32 as usize;
            let mut batch = [0_u32; HOST_KEY_BATCH];
            while first < end {
                let len = HOST_KEY_BATCH.min(end - first);
                for offset in 0..len {
                    batch[offset] = binner.call(keys.get(first + offset)).min(outside) as u32;
                }
                let bin = |offset: usize| batch[offset % HOST_KEY_BATCH] as usize;
                Rows { first: table, pitch }.count(len, bin, (&keys, first));
                first += len;
            }
        });
        exec.launch_range(LABEL, tasks, count)?;
        // SAFETY: the tables are complete, and each bin is in range and comes once.
        let write = kernel!("histogram: counts", |bin: usize| unsafe {
            let mut total = 0;
            for task in 0..tasks {
                for copy in 0..copies {
                    total += tables.read_unchecked(task * table_len + copy * pitch + bin);
                }
            }
            counts.set(bin, total.cast());
        });
        exec.parallel_for(0..bins, write)
    }
}

/// [`HOST_COPIES`] rows of counters. With no pitch they are all one.
#[derive(Clone, Copy, DeviceType)]
struct Rows {
    first: Pointer<usize>,
    pitch: usize,
}

#[device]
impl Rows {
    #[inline]
    fn at(self, copy: usize, column: usize) -> Pointer<usize> {
        self.first.offset(copy * self.pitch).offset(column)
    }

    /// Counts the column of each of `len` keys, at least one and at most a batch. They begin at `first`
    /// of `keys`, whose later items it asks for meanwhile, so that memory stays busy.
    ///
    /// # Safety
    ///
    /// The rows have those columns, and the caller has them to itself.
    #[inline(always)]
    unsafe fn count(
        self,
        len: usize,
        column: impl Fn(usize) -> usize,
        (keys, first): (&impl Source, usize),
    ) {
        // SAFETY: the caller's promise.
        let add = |copy, column, count: usize| unsafe { *self.at(copy, column).as_mut() += count };
        let own = column(0);
        let seems_one = (column(len / 2) ^ own) | (column(len - 1) ^ own) == 0;
        if seems_one && (0..len).fold(0, |any, key| any | (column(key) ^ own)) == 0 {
            add(0, own, len);
        } else if len < HOST_KEY_BATCH {
            for key in 0..len {
                add(0, column(key), 1);
            }
        } else {
            for group in 0..HOST_KEY_BATCH / HOST_KEY_GROUP {
                let start = group * HOST_KEY_GROUP;
                __target!(
                    cache::prefetch_item(keys, first + start + HOST_KEYS_AHEAD),
                    _ = (keys, first)
                );
                for key in 0..HOST_KEY_GROUP {
                    add(key % HOST_COPIES, column(start + key), 1);
                }
            }
        }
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
