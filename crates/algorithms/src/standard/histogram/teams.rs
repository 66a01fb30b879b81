//! Histograms on a GPU. Each team counts its keys in scratch memory, and then adds to the totals.

use granum::memory::Pointer;
use granum::{
    DeviceType, ExecutionSpace, Kernel, Lane, MemorySpace, Result, Team, TeamShape, device, kernel,
};

use super::{BYTE_VALUES, Binning, LABEL, Totals};
use crate::access::Source;
use crate::standard::tuning::{
    self, HISTOGRAM_LANES, HISTOGRAMS_PER_UNIT, KEY_BATCH, SLOTS_PER_LANE, VECTOR_BATCH,
};

/// The most keys for a team, whose counters have 32 bits.
const MOST_KEYS: usize = 1 << 31;
/// 2³² over the golden ratio, which spreads bins of any stride over a table.
const HASH_FACTOR: u32 = 0x9e37_79b9;
/// The widest load.
const VECTOR_WORDS: usize = 4;
const VECTOR_BYTES: usize = size_of::<[u32; VECTOR_WORDS]>();

pub(super) fn add<E: ExecutionSpace, S: Source>(
    exec: &E,
    binning: Binning<S, impl Kernel<(S::Item,), Output = usize>>,
    totals: Totals<'_, E::Memory>,
) -> Result<()> {
    let (device, len) = (exec.properties(), binning.keys.len());
    let (scratch, lane_bytes) =
        (device.large_scratch_bytes.max(device.scratch_bytes), SLOTS_PER_LANE * size_of::<u32>());
    // A kernel that can fault needs a little scratch memory besides.
    let lanes = tuning::lanes(device, ((scratch - 1) / lane_bytes).min(HISTOGRAM_LANES));
    let resident = device.compute_units * HISTOGRAMS_PER_UNIT as usize;
    let teams = len.div_ceil(lanes * KEY_BATCH).min(resident).max(len.div_ceil(MOST_KEYS));
    let shape = TeamShape {
        teams_per_unit: HISTOGRAMS_PER_UNIT,
        large_scratch: true,
        ..TeamShape::new(lanes as u32)
    };
    // SAFETY: the table is the team's own, and starts as zeros.
    let count = kernel!(|team: Team| unsafe {
        let slots = team.size() * SLOTS_PER_LANE;
        let table = team.scratch::<u32>(slots);
        if let Some(bytes) = binning.bytes()
            && slots >= BYTE_VALUES
        {
            binning.count_bytes(
                team,
                bytes,
                Copies::new(team, table.pointer(), slots, BYTE_VALUES),
                totals,
            );
        } else if binning.bins <= slots {
            binning.count_in_copies(
                team,
                Copies::new(team, table.pointer(), slots, binning.bins),
                totals,
            );
        } else {
            binning.count_in_cache(team, table.pointer(), slots, totals);
        }
    });
    exec.launch_teams(LABEL, teams, shape, count)
}

/// A table that gives each bin as many counters as fit, up to one for each lane of a warp. Those lie
/// in different banks, so no order of keys makes lanes wait for each other.
#[derive(Clone, Copy, DeviceType)]
struct Copies {
    table: Pointer<u32>,
    /// The logarithm of their number.
    shift: u32,
}

#[device]
impl Copies {
    /// There are at least as many slots as bins.
    fn new(team: Team, table: Pointer<u32>, slots: usize, bins: usize) -> Self {
        Self { table, shift: (slots as u32 / bins as u32).min(team.warp_width() as u32).ilog2() }
    }

    fn counter(self, bin: usize, copy: usize) -> Pointer<u32> {
        self.table
            .offset(copy & ((1 << self.shift) - 1))
            .offset(((bin as u32) << self.shift) as usize)
    }

    /// # Safety
    ///
    /// There is such a bin, and nothing is counting.
    unsafe fn total(self, bin: usize) -> usize {
        // SAFETY: the caller vouches for it. Neighbouring lanes start at different banks.
        let copy = |step: u32| unsafe { *self.counter(bin, bin + step as usize).as_ref() };
        (0..1_u32 << self.shift).fold(0, |sum, step| sum + copy(step)) as usize
    }
}

#[device]
impl<S: Source, B: Kernel<(S::Item,), Output = usize>> Binning<S, B> {
    /// Calls `count` with the bin of each of a lane's keys that has one.
    fn for_each_bin(&self, team: Team, lane: Lane, count: impl Fn(usize)) {
        let (len, size) = (self.keys.len(), team.size());
        let count_key = |key: S::Item| {
            let bin = self.binner.call(key);
            if bin < self.bins {
                count(bin);
            }
        };
        let mut first = team.rank() * size * KEY_BATCH + lane.rank();
        // SAFETY: the indices are in range, and the keys are borrowed.
        unsafe {
            while first + (KEY_BATCH - 1) * size < len {
                let keys: [S::Item; KEY_BATCH] =
                    std::array::from_fn(|key| self.keys.get(first + key * size));
                #[unroll]
                for key in 0..KEY_BATCH {
                    count_key(keys[key]);
                }
                first += team.count() * size * KEY_BATCH;
            }
            while first < len {
                count_key(self.keys.get(first));
                first += size;
            }
        }
    }

    /// # Safety
    ///
    /// `copies` has zeros for each bin.
    unsafe fn count_in_copies(
        &self,
        team: Team,
        copies: Copies,
        totals: Totals<'_, impl MemorySpace>,
    ) {
        // SAFETY: the counters are in range; the first phase is atomic, and the second only reads.
        unsafe {
            team.for_each_lane(|lane| {
                self.for_each_bin(team, lane, |bin| {
                    copies.counter(bin, lane.rank()).fetch_add(1);
                });
            });
            team.for_each(0..self.bins, |bin| {
                let count = copies.total(bin);
                if count > 0 {
                    totals.fetch_add(bin, count);
                }
            });
        }
    }

    /// Counts each value of a byte, in vectors from the first aligned one on, and then bins those.
    ///
    /// # Safety
    ///
    /// `bytes` are the keys, and `copies` has zeros for each value.
    unsafe fn count_bytes(
        &self,
        team: Team,
        bytes: Pointer<u8>,
        copies: Copies,
        totals: Totals<'_, impl MemorySpace>,
    ) {
        let (len, step) = (self.keys.len(), team.count() * team.size());
        let head = len.min((bytes.address().wrapping_neg() % VECTOR_BYTES as u64) as usize);
        let (words, vectors) = (bytes.offset(head).cast::<u32>(), (len - head) / VECTOR_BYTES);
        // SAFETY: keys and counters are in range; the first phase is atomic, and in the second a lane
        // has the counters of its value to itself.
        unsafe {
            team.for_each_lane(|lane| {
                let count = |byte: u8| {
                    copies.counter(usize::from(byte), lane.rank()).fetch_add(1);
                };
                let load = |vector: usize| {
                    words.offset(vector * VECTOR_WORDS).read_vector::<VECTOR_WORDS>()
                };
                let count_vector = |vector: [u32; VECTOR_WORDS]| {
                    #[unroll]
                    for byte in 0..VECTOR_BYTES {
                        count((vector[byte / 4] >> (byte % 4 * 8)) as u8);
                    }
                };
                let own = team.rank() * team.size() + lane.rank();
                let mut next = own;
                while next + (VECTOR_BATCH - 1) * step < vectors {
                    let batch: [[u32; VECTOR_WORDS]; VECTOR_BATCH] =
                        std::array::from_fn(|vector| load(next + vector * step));
                    #[unroll]
                    for vector in 0..VECTOR_BATCH {
                        count_vector(batch[vector]);
                    }
                    next += VECTOR_BATCH * step;
                }
                for vector in (next..vectors).step_by(step) {
                    count_vector(load(vector));
                }
                for rest in (own..len - vectors * VECTOR_BYTES).step_by(step) {
                    count(
                        *bytes
                            .offset(if rest < head { rest } else { rest + vectors * VECTOR_BYTES })
                            .as_ref(),
                    );
                }
            });
            team.for_each(0..BYTE_VALUES, |value| {
                let count = copies.total(value);
                if count > 0 {
                    let bin = self.bin_of_byte(value as u8, copies.counter(value, 0).cast());
                    if bin < self.bins {
                        totals.fetch_add(bin, count);
                    }
                }
            });
        }
    }

    /// Gives each slot of a hash table to the first bin that asks for it, and sends the others'
    /// keys straight to the totals. Frequent bins, whose totals would be fought over, ask early.
    ///
    /// # Safety
    ///
    /// `table` has `slots` zeros, a power of two.
    unsafe fn count_in_cache(
        &self,
        team: Team,
        table: Pointer<u32>,
        slots: usize,
        totals: Totals<'_, impl MemorySpace>,
    ) {
        let entries = slots / 2;
        // An owner is one more than its bin.
        let (owners, counts) = (table, table.offset(entries));
        // SAFETY: the entries are in range; the first phase is atomic, and the second only reads.
        unsafe {
            team.for_each_lane(|lane| {
                self.for_each_bin(team, lane, |bin| {
                    let name = bin as u32 + 1;
                    let entry = ((name * HASH_FACTOR) >> (u32::BITS - entries.ilog2())) as usize;
                    let mut is_cached = false;
                    if bin < u32::MAX as usize {
                        let mut owner = owners.offset(entry).load();
                        if owner == 0 {
                            owner = owners.offset(entry).compare_and_swap(0, name);
                        }
                        is_cached = owner == 0 || owner == name;
                    }
                    if is_cached {
                        counts.offset(entry).fetch_add(1);
                    } else {
                        totals.pointer().offset(bin).fetch_add(1);
                    }
                });
            });
            team.for_each(0..entries, |entry| {
                let owner = *owners.offset(entry).as_ref();
                if owner != 0 {
                    totals.fetch_add(owner as usize - 1, *counts.offset(entry).as_ref() as usize);
                }
            });
        }
    }
}
