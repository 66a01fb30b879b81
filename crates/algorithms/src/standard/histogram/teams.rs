//! Histograms on a GPU. Each team counts its keys in scratch memory, and then adds to the totals.

use granum::memory::Pointer;
use granum::{
    DeviceType, ExecutionSpace, Kernel, Lane, MemorySpace, Result, Team, TeamShape, device, kernel,
};

use super::{BYTE_VALUES, Binning, LABEL, Totals};
use crate::access::Source;
use crate::standard::tuning::{
    self, HISTOGRAM_LANES, HISTOGRAMS_PER_UNIT, SLOTS_PER_LANE, with_items,
};

/// The most keys for a team, whose counters have 32 bits.
const MOST_KEYS: usize = 1 << 31;
/// 2³² over the golden ratio, which spreads bins of any stride over a table.
const HASH_FACTOR: u32 = 0x9e37_79b9;

pub(super) fn add<E: ExecutionSpace, S: Source>(
    exec: &E,
    binning: Binning<S, impl Kernel<(S::Item,), Output = usize>>,
    totals: Totals<'_, E::Memory>,
) -> Result<()> {
    with_items!(histogram, S::Item, N => add_batches::<N, _, _>(exec, binning, totals))
}

/// A lane loads `N` keys before it counts any.
fn add_batches<const N: usize, E: ExecutionSpace, S: Source>(
    exec: &E,
    binning: Binning<S, impl Kernel<(S::Item,), Output = usize>>,
    totals: Totals<'_, E::Memory>,
) -> Result<()> {
    let (device, len) = (exec.properties(), binning.keys.len());
    let (scratch, lane_bytes) =
        (device.large_scratch_bytes.max(device.scratch_bytes), SLOTS_PER_LANE * size_of::<u32>());
    // A kernel that can fault needs a little scratch memory besides.
    let lanes = tuning::lanes(device, ((scratch - 1) / lane_bytes).min(HISTOGRAM_LANES));
    let per_unit = (tuning::histogram_lanes_per_unit::<S::Item>() / lanes).min(HISTOGRAMS_PER_UNIT);
    let teams =
        len.div_ceil(lanes * N).min(device.compute_units * per_unit).max(len.div_ceil(MOST_KEYS));
    let shape = TeamShape {
        teams_per_unit: per_unit as u32,
        large_scratch: true,
        ..TeamShape::new(lanes as u32)
    };
    // SAFETY: the table is the team's own, and starts as zeros.
    let count = kernel!(|team: Team| unsafe {
        let slots = team.size() * SLOTS_PER_LANE;
        let scratch = team.scratch::<u32>(slots);
        let table = scratch.pointer();
        if let Some(bytes) = binning.bytes()
            && slots >= BYTE_VALUES
        {
            binning.count_bytes(team, bytes, Copies::new(team, table, slots, BYTE_VALUES), totals);
        } else if binning.bins < slots {
            let copies = Copies::new(team, table, slots, binning.bins + 1);
            binning.count_in_copies::<N>(team, copies, totals);
        } else {
            binning.count_in_cache::<N>(team, table, slots, totals);
        }
    });
    exec.launch_teams(LABEL, teams, shape, count)
}

/// A table that gives each bin as many counters as fit, up to one for each lane of a warp. Those lie
/// in different banks, so no order of keys makes lanes wait for each other.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Copies {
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

    fn count(self) -> u32 {
        1 << self.shift
    }

    pub fn counter(self, bin: usize, copy: usize) -> Pointer<u32> {
        self.table
            .offset(copy & ((1 << self.shift) - 1))
            .offset(((bin as u32) << self.shift) as usize)
    }

    /// # Safety
    ///
    /// There is such a bin, and nothing is counting.
    pub unsafe fn total(self, bin: usize) -> usize {
        // SAFETY: the caller vouches for it. Neighbouring lanes start at different banks.
        let copy = |step: u32| unsafe { *self.counter(bin, bin + step as usize).as_ref() };
        (0..self.count()).fold(0, |sum, step| sum + copy(step)) as usize
    }
}

#[device]
impl<S: Source, B: Kernel<(S::Item,), Output = usize>> Binning<S, B> {
    /// Calls `count` with the bin of each of a lane's keys.
    fn for_each_bin<const N: usize>(&self, team: Team, lane: Lane, count: impl Fn(usize)) {
        let (len, size) = (self.keys.len(), team.size());
        let count_key = |key: S::Item| count(self.binner.call(key));
        let mut first = team.rank() * size * N + lane.rank();
        // SAFETY: the indices are in range, and the keys are borrowed.
        unsafe {
            while first + (N - 1) * size < len {
                let keys: [S::Item; N] =
                    std::array::from_fn(|key| self.keys.get(first + key * size));
                #[unroll]
                for key in 0..N {
                    count_key(keys[key]);
                }
                first += team.count() * size * N;
            }
            while first < len {
                count_key(self.keys.get(first));
                first += size;
            }
        }
    }

    /// # Safety
    ///
    /// `copies` has zeros for each bin and for one more, which takes the other keys without a branch.
    unsafe fn count_in_copies<const N: usize>(
        &self,
        team: Team,
        copies: Copies,
        totals: Totals<'_, impl MemorySpace>,
    ) {
        // SAFETY: the counters are in range; the first phase is atomic, and the second only reads.
        unsafe {
            team.for_each_lane(|lane| {
                let own = copies.counter(0, lane.rank());
                self.for_each_bin::<N>(team, lane, |bin| {
                    own.offset((bin.min(self.bins) as u32 * copies.count()) as usize).fetch_add(1);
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

    /// Gives each slot of a hash table to the first bin that asks for it, and sends the others'
    /// keys straight to the totals. Frequent bins, whose totals would be fought over, ask early.
    ///
    /// # Safety
    ///
    /// `table` has `slots` zeros, a power of two.
    unsafe fn count_in_cache<const N: usize>(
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
                self.for_each_bin::<N>(team, lane, |bin| {
                    if bin >= self.bins {
                        return;
                    }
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
