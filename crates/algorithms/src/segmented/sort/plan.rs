//! The binning of segments by length, and the lists that it fills.

use granum::memory::Arena;
use granum::{
    DeviceType, ExecutionSpace, Integer, MemorySpace, Plain, RawView, Result, device, kernel,
};

use super::LABEL;
use super::marks::{Marker, Windows};
use crate::segmented::Segments;
use crate::segmented::audit::{
    Audit, Counters, audit_words, counter_bytes, expect_disjoint, raise, take_counters,
};
use crate::segmented::tuning::{PLAN_LANES, PLAN_RUN};
use crate::sort::column::Buffers;
use crate::sort::span::Span;

/// Which of a column's buffers holds some items.
#[derive(Clone, Copy, DeviceType)]
pub(super) enum Location {
    Source,
    Spare,
    Destination,
}

#[device]
impl Location {
    /// Where a partition moves the items.
    pub fn next(self) -> Self {
        if matches!(self, Self::Spare) { Self::Destination } else { Self::Spare }
    }

    pub fn of<'a, T: Plain>(self, column: Buffers<'a, T>) -> Span<'a, T> {
        match self {
            Self::Source => column.source,
            Self::Spare => column.spare,
            Self::Destination => column.destination,
        }
    }
}

/// Items that one team sorts into the destination.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Job {
    pub begin: usize,
    pub len: u32,
    pub location: Location,
    /// Whether a copy will do.
    pub is_sorted: bool,
}

/// A part of a range that is too long for a job. Those of one range are listed in a row.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Block {
    /// The whole range.
    pub begin: usize,
    pub end: usize,
    /// Where the range's first block is listed, within its level.
    pub first: u32,
    pub location: Location,
}

/// How one sort is divided.
#[derive(Clone, Copy, Debug, DeviceType)]
pub(super) struct Sizes {
    pub len: usize,
    /// The items for each segment.
    pub average: usize,
    pub windows: Windows,
    /// The most items of a job.
    pub job_len: usize,
    /// The most items of a block.
    pub block_len: usize,
    pub code_bits: u32,
    pub digit_bits: u32,
    /// How often a range may be partitioned.
    pub levels: usize,
}

#[device]
impl Sizes {
    /// Whether the segments are so many that some must be short.
    pub fn expects_short(self) -> bool {
        self.average <= self.windows.longest
    }
}

impl Sizes {
    /// The copy of gaps, and a count and a scatter for each level.
    pub fn stages(self) -> usize {
        1 + 2 * self.levels
    }

    /// The most blocks of one level.
    pub fn most_blocks(self) -> usize {
        self.most_ranges() + self.len / self.block_len
    }

    fn most_ranges(self) -> usize {
        self.len / (self.job_len + 1)
    }

    /// Partitions make a binary tree of prefixes for each long segment, with no more inner nodes at
    /// one depth than there can be long ranges. Each leaf is a job, or a range that is cut into jobs.
    pub fn most_jobs(self) -> usize {
        let medium = self.len / (self.windows.longest + 1);
        let leaves = (self.code_bits as usize + 1) * self.most_ranges();
        medium + leaves + self.len / self.job_len
    }

    fn counter_lengths(self) -> [usize; 6] {
        let (marks, stages) = (self.windows.mark_words(self.len), self.stages());
        [audit_words(self.len), marks, TOTALS, self.levels + 1, stages, stages]
    }

    /// The workspace that [`make`] takes.
    pub fn bytes<M: MemorySpace>(self) -> usize {
        let blocks = self.most_blocks();
        counter_bytes::<M>(&self.counter_lengths())
            + Arena::<M>::footprint::<Job>(self.most_jobs())
            + Arena::<M>::footprint::<Block>(2 * blocks)
            + Arena::<M>::footprint::<u32>(2 * blocks)
            + Arena::<M>::footprint::<usize>(blocks << self.digit_bits)
    }
}

/// The positions in [`Plan::totals`]: the listed jobs, and whether any segment is short against
/// [expectation](Sizes::expects_short). Lanes would otherwise queue to say so.
pub(super) const JOBS: usize = 0;
pub(super) const HAS_SHORT: usize = 1;
const TOTALS: usize = 2;

/// The work of one sort, as the device finds it.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Plan<'a, M: MemorySpace> {
    pub sizes: Sizes,
    pub audit: Counters<'a, M>,
    pub marks: Counters<'a, M>,
    pub totals: Counters<'a, M>,
    /// For each level, its blocks.
    pub listed: Counters<'a, M>,
    /// For each stage, the tasks that are taken and those that are done.
    pub taken: Counters<'a, M>,
    pub done: Counters<'a, M>,
    pub jobs: RawView<'a, Job, 1, M>,
    /// The lists of even and of odd levels, interleaved.
    pub blocks: RawView<'a, Block, 1, M>,
    /// Beside each range's first block, how many of its blocks are counted.
    pub arrivals: RawView<'a, u32, 1, M>,
    /// For each block of the current level, a number for each digit.
    pub rows: RawView<'a, usize, 1, M>,
}

/// The position in [`Plan::blocks`] of a level's block `index`.
#[device]
pub(super) fn slot(level: usize, index: usize) -> usize {
    2 * index + level % 2
}

#[device]
impl<M: MemorySpace> Plan<'_, M> {
    pub fn add_job(&self, begin: usize, end: usize, location: Location, is_sorted: bool) {
        let place = self.totals.fetch_add(JOBS, 1) as usize;
        expect_disjoint(place < self.jobs.len());
        let job = Job { begin, len: (end - begin) as u32, location, is_sorted };
        // SAFETY: the place is in range, and this lane's alone.
        unsafe { self.jobs.write_unchecked(place, job) }
    }

    /// Lists a range of more than a job's items, to be partitioned at `level`.
    ///
    /// # Safety
    ///
    /// All work of the level two before it has ended.
    pub unsafe fn add_range(&self, level: usize, begin: usize, end: usize, location: Location) {
        let count = (end - begin).div_ceil(self.sizes.block_len);
        let first = self.listed.fetch_add(level, count as u32);
        let places = first as usize..first as usize + count;
        expect_disjoint(2 * places.end <= self.blocks.len());
        // SAFETY: the places are in range, and this lane's alone.
        unsafe {
            self.arrivals.write_unchecked(slot(level, places.start), 0);
            for place in places {
                let block = Block { begin, end, first, location };
                self.blocks.write_unchecked(slot(level, place), block);
            }
        }
    }
}

/// Audits the segments, and bins them: short ones are marked, and the others listed.
pub(super) fn make<'a, E: ExecutionSpace>(
    exec: &E,
    sizes: Sizes,
    segments: Segments<'a, impl Integer, E::Memory>,
    arena: &mut Arena<'a, E::Memory>,
) -> Result<Plan<'a, E::Memory>> {
    let [audit, marks, totals, listed, taken, done] =
        take_counters(exec, arena, sizes.counter_lengths())?;
    let most = sizes.most_blocks();
    // SAFETY: only what is listed is read, and each view is given up for its alias.
    let (jobs, blocks, arrivals, rows) = unsafe {
        (
            arena.take(sizes.most_jobs())?.alias(),
            arena.take(2 * most)?.alias(),
            arena.take(2 * most)?.alias(),
            arena.take(most << sizes.digit_bits)?.alias(),
        )
    };
    let plan =
        Plan { sizes, audit, marks, totals, listed, taken, done, jobs, blocks, arrivals, rows };
    let audit = Audit { segments, len: sizes.len, state: audit };
    let run = (audit.count() / PLAN_LANES).clamp(1, PLAN_RUN);
    // SAFETY: the runs share the segments, and no level has begun.
    let bin = kernel!(|number: usize| unsafe {
        let (mut marker, first) = (Marker::new(), number * run);
        audit.inspect(first, audit.count().min(first + run), |_, begin, end| {
            if end - begin <= plan.sizes.windows.longest {
                marker.mark(plan.marks, begin, end);
            } else if end - begin <= plan.sizes.job_len {
                plan.add_job(begin, end, Location::Source, false);
            } else {
                plan.add_range(0, begin, end, Location::Source);
            }
        });
        raise(plan.totals, HAS_SHORT, marker.flush(plan.marks) && !plan.sizes.expects_short());
    });
    exec.launch_range(LABEL, audit.count().div_ceil(run), bin)?;
    audit.finish(exec).map(|()| plan)
}
