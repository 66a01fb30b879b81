//! What follows from a long range's counts: where its blocks' items go, and what is left to sort.

use granum::{MemorySpace, Private, Team, device};

use super::plan::{Block, Location, Plan, slot};
use crate::segmented::tuning::ROW_BATCH;

/// What replaces a range's arrivals if all its keys have one digit, so that nothing is to be moved.
pub(super) const UNMOVED: u32 = u32::MAX;

#[device]
impl<M: MemorySpace> Plan<'_, M> {
    /// The position in the rows of a block's number for `digit`.
    pub fn cell(&self, block: usize, digit: usize) -> usize {
        (block << self.sizes.digit_bits) + digit
    }

    /// Turns the counts of `range` into positions, and lists the work that its buckets leave.
    ///
    /// The first block's row gets each bucket's start, and the others their offsets from it.
    ///
    /// # Safety
    ///
    /// The counts of all its blocks are visible, and no other team splits it. `radix` is a constant,
    /// the number of digits, and at most the team's size.
    pub unsafe fn split(&self, team: Team, radix: usize, level: usize, range: Block) {
        let (first, len) = (range.first as usize, range.end - range.begin);
        // SAFETY: each digit's lane has a column of the rows, and an element of the bounds.
        unsafe {
            let totals = team.map(|lane| match lane.rank() < radix {
                true => self.accumulate(first, len.div_ceil(self.sizes.block_len), lane.rank()),
                false => 0,
            });
            let (starts, _) = team.scan_lanes(&totals, range.begin, |a, b| a + b);
            let mut scratch = team.uninitialized_scratch::<usize>(radix + 1);
            let bounds = scratch.raw();
            let is_whole: Private<u32> = team.map(|lane| {
                if lane.rank() < radix {
                    self.rows.write_unchecked(self.cell(first, lane.rank()), starts[lane]);
                    bounds.write_unchecked(lane.rank(), starts[lane]);
                }
                if lane.rank() == 0 {
                    bounds.write_unchecked(radix, range.end);
                }
                (totals[lane] == len) as u32
            });
            let is_unmoved = team.reduce_lanes(&is_whole, |a, b| a | b) != 0;
            let location = if is_unmoved { range.location } else { range.location.next() };
            team.for_each_lane(|lane| {
                if is_unmoved && lane.rank() == 0 {
                    self.arrivals.write_unchecked(slot(level, first), UNMOVED);
                }
                if level + 1 == self.sizes.levels {
                    self.list_copies(range, location, lane.rank(), team.size());
                } else if lane.rank() < radix {
                    let bound = |digit: usize| bounds.read_unchecked(digit);
                    self.list_bucket(level + 1, location, lane.rank(), bound);
                }
            });
        }
    }

    /// Replaces each of `count` blocks' counts of `digit` by the sum of those before it, and
    /// returns their total.
    unsafe fn accumulate(&self, first: usize, count: usize, digit: usize) -> usize {
        let mut total = 0;
        for batch in (0..count).step_by(ROW_BATCH) {
            let cell = |row: usize| self.cell(first + (count - 1).min(batch + row), digit);
            // SAFETY: the caller vouches for the column.
            let read = |row: usize| unsafe { self.rows.read_unchecked(cell(row)) };
            let counts: [usize; ROW_BATCH] = std::array::from_fn(read);
            #[unroll]
            for row in 0..ROW_BATCH {
                if batch + row < count {
                    // SAFETY: as above.
                    unsafe { self.rows.write_unchecked(cell(row), total) };
                    total += counts[row];
                }
            }
        }
        total
    }

    /// Lists the bucket of `digit` for `level` if it is long. Otherwise it shares a job with as many
    /// neighbours as fit, in an aligned power of two of digits, and the first of them lists that.
    unsafe fn list_bucket(
        &self,
        level: usize,
        location: Location,
        digit: usize,
        bound: impl Fn(usize) -> usize,
    ) {
        let group = |size: usize| (bound(digit & !(size - 1)), bound((digit | (size - 1)) + 1));
        let fits = |(begin, end): (usize, usize)| end - begin <= self.sizes.job_len;
        let mut size = 1;
        // The group of all digits is the whole range, which does not fit.
        while fits(group(2 * size)) {
            size *= 2;
        }
        let (begin, end) = group(size);
        if !fits((begin, end)) {
            // SAFETY: the level before the one that is being counted has ended.
            unsafe { self.add_range(level, begin, end, location) };
        } else if digit & (size - 1) == 0 && begin < end {
            self.add_job(begin, end, location, false);
        }
    }

    /// Lists every `step`th of the jobs that bring a sorted range home, after `skipped`.
    fn list_copies(&self, range: Block, location: Location, skipped: usize, step: usize) {
        let (len, mut begin) = (self.sizes.job_len, range.begin + skipped * self.sizes.job_len);
        while begin < range.end && !matches!(location, Location::Destination) {
            self.add_job(begin, range.end.min(begin + len), location, true);
            begin += step * len;
        }
    }
}
