//! The stable partition of long ranges by their leading digits, on the whole grid.
//!
//! Each *level* takes one digit, in two *stages*: teams count blocks, and the one that ends a
//! range's last block [`split`](Plan::split)s it; then they scatter the blocks. Buckets that are
//! still long are the next level's ranges. All are [`Stage`]s of one launch.

use granum::{DeviceType, MemorySpace, Plain, Private, Team, device};

use super::plan::{Block, Plan, slot};
use super::split::UNMOVED;
use crate::segmented::audit::has_gaps;
use crate::sort::column::Buffers;
use crate::sort::device::geometry::digit_bits;
use crate::sort::device::pass::{Move, Pass};
use crate::sort::{Coder, Digit, RadixKey};
use crate::stage::Stage;
use crate::team::Arrangement;

#[derive(Clone, Copy, DeviceType)]
pub(super) struct Partition<'a, M: MemorySpace, K, V, B> {
    pub plan: Plan<'a, M>,
    pub keys: Buffers<'a, K>,
    pub values: Buffers<'a, V>,
    pub coder: Coder<B>,
}

/// One block, ready to be worked on.
#[derive(Clone, Copy, DeviceType)]
struct Task {
    level: usize,
    index: usize,
    range: Block,
    begin: usize,
    end: usize,
}

#[device]
impl<M: MemorySpace> Plan<'_, M> {
    /// Calls `work` with each stage and task that this team takes, while its patience lasts.
    fn take_tasks(&self, team: Team, patience: u32, copies: usize, work: impl Fn(usize, usize)) {
        for number in (copies == 0) as usize..self.taken.len() {
            let tasks =
                if number == 0 { copies as u32 } else { self.listed.load((number - 1) / 2) };
            if tasks == 0 {
                return;
            }
            let (taken, done) = (self.taken.pointer(), self.done.pointer());
            let stage = Stage { taken: taken.offset(number), done: done.offset(number), tasks };
            // SAFETY: the plan has cleared counters for each stage.
            unsafe {
                stage.share(team, |task| work(number, task));
                if number + 1 < self.taken.len() && !stage.ends(team, patience) {
                    return;
                }
            }
        }
    }

    /// # Safety
    ///
    /// The block is listed.
    unsafe fn task(&self, level: usize, index: usize) -> Task {
        // SAFETY: the caller vouches for it.
        let range = unsafe { self.blocks.read_unchecked(slot(level, index)) };
        let begin = range.begin + (index - range.first as usize) * self.sizes.block_len;
        Task { level, index, range, begin, end: range.end.min(begin + self.sizes.block_len) }
    }

    /// Publishes the counts in a block's row, and splits its range if they are the last.
    unsafe fn arrive(&self, team: Team, radix: usize, task: Task) {
        let Task { level, range, .. } = task;
        let arrivals = self.arrivals.as_atomic();
        let before = arrivals.fetch_add_acq_rel(slot(level, range.first as usize), 1) as usize;
        if (before + 1) * self.sizes.block_len >= range.end - range.begin {
            // SAFETY: the arrivals order all rows' writes before this, and one team is the last.
            unsafe { self.split(team, radix, level, range) }
        }
    }

    /// In each digit's lane, where the block's first item with that digit goes.
    unsafe fn cursors(&self, team: Team, radix: usize, task: Task) -> Private<usize> {
        let first = task.range.first as usize;
        // SAFETY: the caller vouches that the range is split, and a row has `radix` cells.
        team.map(|lane| unsafe {
            let read = |block: usize| self.rows.read_unchecked(self.cell(block, lane.rank()));
            match lane.rank() < radix {
                true => read(first) + if task.index == first { 0 } else { read(task.index) },
                false => 0,
            }
        })
    }
}

#[device]
impl<M: MemorySpace, K: RadixKey, V: Plain> Partition<'_, M, K, V, K::Bits> {
    pub fn is_in_place(&self) -> bool {
        self.keys.source.is(&self.keys.destination)
            && self.values.source.is(&self.values.destination)
    }

    /// Takes part in all stages, with digits of at most `BITS` bits and `N` items a lane.
    /// Stage 0 copies all items to the destination, if there are gaps and they are not there.
    ///
    /// # Safety
    ///
    /// The plan is made for these columns and this team's size. Only one launch's teams call it.
    pub unsafe fn run<const BITS: u32, const N: usize>(&self, team: Team, patience: u32) {
        let (plan, sizes) = (self.plan, self.plan.sizes);
        // SAFETY: the launches that made the plan inspected the segments.
        let has_copies = !self.is_in_place() && unsafe { has_gaps(plan.audit) };
        let copies = if has_copies { sizes.len.div_ceil(sizes.block_len) } else { 0 };
        // SAFETY: each task comes once, after all those of earlier stages.
        plan.take_tasks(team, patience, copies, |stage, index| unsafe {
            if stage == 0 {
                let begin = index * sizes.block_len;
                let end = sizes.len.min(begin + sizes.block_len);
                Move { from: self.keys.source, to: self.keys.destination }.copy(team, begin, end);
                Move { from: self.values.source, to: self.values.destination }
                    .copy(team, begin, end);
                return;
            }
            let task = plan.task((stage - 1) / 2, index);
            let left = sizes.code_bits - task.level as u32 * sizes.digit_bits;
            let bits = left.min(sizes.digit_bits);
            let digit = self.coder.digit(left - bits, bits);
            if stage % 2 == 1 {
                self.count::<N>(team, 1 << digit_bits(team, BITS), task, digit);
            } else {
                self.scatter::<BITS, N>(team, task, digit);
            }
        });
    }

    unsafe fn count<const N: usize>(&self, team: Team, radix: usize, task: Task, digit: Digit) {
        let (tile, from) = (team.size() * N, task.range.location.of(self.keys));
        // SAFETY: the block's items exist, a digit is below the radix, and the row is the block's.
        unsafe {
            let scratch = team.scratch::<u32>(radix);
            let counts = scratch.pointer();
            team.for_each_lane(|lane| {
                for first in (task.begin..task.end).step_by(tile) {
                    let (own, valid) = (from.at(first + lane.rank()), tile.min(task.end - first));
                    let is_valid = |item: usize| {
                        Arrangement::Striped.is_valid::<N>(team, (lane, item), Some(valid))
                    };
                    let keys: [K; N] = std::array::from_fn(|item| match is_valid(item) {
                        true => *own.offset(item * team.size()).as_ref(),
                        false => granum::zeroed(),
                    });
                    #[unroll]
                    for item in 0..N {
                        if is_valid(item) {
                            counts.offset(digit.of(keys[item]) as usize).fetch_add(1);
                        }
                    }
                }
            });
            team.for_each(0..radix, |own| {
                let count = *counts.offset(own).as_ref() as usize;
                self.plan.rows.write_unchecked(self.plan.cell(task.index, own), count);
            });
            self.plan.arrive(team, radix, task);
        }
    }

    unsafe fn scatter<const BITS: u32, const N: usize>(
        &self,
        team: Team,
        task: Task,
        digit: Digit,
    ) {
        let (from, to) = (task.range.location, task.range.location.next());
        let keys = Move { from: from.of(self.keys), to: to.of(self.keys) };
        let values = Move { from: from.of(self.values), to: to.of(self.values) };
        let pass = Pass::first((keys, values), self.coder, digit);
        // SAFETY: the range is split, which gives each block and digit its own room.
        unsafe {
            let cursors = self.plan.cursors(team, 1 << digit_bits(team, BITS), task);
            let outcome = slot(task.level, task.range.first as usize);
            if self.plan.arrivals.read_unchecked(outcome) == UNMOVED {
                return;
            }
            pass.scatter_all::<BITS, N>(team, task.begin..task.end, cursors);
        }
    }
}
