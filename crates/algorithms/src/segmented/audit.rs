//! The check of segments, on the device.
//!
//! A first launch [`inspect`](Audit::inspect)s each segment's bounds. If each begins at or after
//! the end of the one before, none overlap. Otherwise a second launch has each claim its items in
//! a bitmap. A failure is a fault, so the launches that follow do nothing.

use granum::memory::Arena;
use granum::{
    AtomicView, DeviceType, ExecutionSpace, Integer, MemorySpace, Private, Result, Team, Teams,
    ViewRef, Warp, device, kernel,
};

use super::Segments;
use super::tuning::{CLAIM_SHARE, HOST_AUDIT_RUN, LANE_CLAIM_MAX, TEAM_SIZE, TEAMS_PER_UNIT};

/// The items that a word of a bitmap stands for.
pub(super) const WORD: usize = u32::BITS as usize;

/// The positions of the flags in an audit's state. The bitmap of claims follows them.
const UNORDERED: usize = 0;
const GAPS: usize = 1;
const FLAGS: usize = 2;

/// Words that start at zero and that any lane may update.
pub(super) type Counters<'a, M> = AtomicView<'a, u32, 1, M>;

/// Takes [`Counters`] of these lengths, all cleared in one step.
pub(super) fn take_counters<'a, E: ExecutionSpace, const N: usize>(
    exec: &E,
    arena: &mut Arena<'a, E::Memory>,
    lengths: [usize; N],
) -> Result<[Counters<'a, E::Memory>; N]> {
    // SAFETY: they are cleared before anything reads them, and `all` is given up for its parts.
    unsafe {
        let all = arena.take::<u32>(lengths.iter().sum())?;
        exec.zero(all.region(), all.len() * size_of::<u32>())?;
        let mut end = 0;
        Ok(lengths.map(|len| {
            end += len;
            all.with_parts(all.pointer().offset(end - len), [len], [1])
        }))
    }
}

/// The workspace that [`take_counters`] uses.
pub(super) fn counter_bytes<M: MemorySpace>(lengths: &[usize]) -> usize {
    Arena::<M>::footprint::<u32>(lengths.iter().sum())
}

/// The [`Counters`] that the audit of segments of `len` items needs.
pub(super) fn audit_words(len: usize) -> usize {
    FLAGS + len.div_ceil(WORD)
}

/// The workspace that [`Audit::passed`] takes.
pub(super) fn audit_bytes<M: MemorySpace>(len: usize) -> usize {
    counter_bytes::<M>(&[audit_words(len)])
}

/// Sets a flag if `is_set`.
#[device]
pub(super) fn raise<M: MemorySpace>(flags: Counters<'_, M>, flag: usize, is_set: bool) {
    // Loads of one word are served far faster than stores to it.
    if is_set && flags.load(flag) == 0 {
        flags.store(flag, 1);
    }
}

/// Reads a counter without the cost of an atomic access.
///
/// # Safety
///
/// No lane of this launch changes it.
#[device]
pub(super) unsafe fn settled<M: MemorySpace>(counters: Counters<'_, M>, index: usize) -> u32 {
    // SAFETY: the index is checked, and the caller rules out a race.
    let view: ViewRef<'_, u32, 1, M> = unsafe { counters.alias() };
    view[index]
}

/// Whether the segments that were audited with this state may leave some items out.
///
/// # Safety
///
/// They were inspected in an earlier launch.
#[device]
pub(super) unsafe fn has_gaps<M: MemorySpace>(state: Counters<'_, M>) -> bool {
    // SAFETY: the caller's promise.
    unsafe { settled(state, GAPS) != 0 }
}

/// Faults unless `begin..end` is a segment of `len` items.
#[device]
pub(crate) fn check_bounds(begin: usize, end: usize, len: usize) {
    assert!(begin <= len && end <= len, "a segment is out of range");
    assert!(begin <= end, "a segment ends before it begins");
}

/// Faults unless a list that disjoint segments cannot overflow has room.
#[device]
pub(super) fn expect_disjoint(is_disjoint: bool) {
    assert!(is_disjoint, "segments overlap");
}

/// Has the whole warp run `work` on each lane's value for which `is_wanted` holds, in turn.
#[device]
pub(super) fn together<T: granum::Plain>(
    warp: Warp,
    values: &Private<T>,
    is_wanted: impl Fn(T) -> bool,
    work: impl Fn(T),
) {
    let mut waiting = warp.ballot(&warp.map(|lane| is_wanted(values[lane])));
    while waiting != 0 {
        work(warp.broadcast(values, waiting.trailing_zeros() as usize));
        waiting &= waiting - 1;
    }
}

/// Segments of a sequence of `len` items, and what is known of them.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Audit<'a, O: Integer, M: MemorySpace> {
    pub segments: Segments<'a, O, M>,
    pub len: usize,
    /// [`audit_words`] of them.
    pub state: Counters<'a, M>,
}

#[device]
impl<O: Integer, M: MemorySpace> Audit<'_, O, M> {
    /// How many segments there are.
    pub fn count(&self) -> usize {
        self.segments.begins.len()
    }

    /// The bounds of a segment. A negative offset comes out beyond any length.
    ///
    /// # Safety
    ///
    /// There is such a segment.
    pub unsafe fn bounds(&self, index: usize) -> (usize, usize) {
        let Segments { begins, ends } = self.segments;
        // SAFETY: the caller vouches for the index.
        unsafe { (begins.read_unchecked(index).cast(), ends.read_unchecked(index).cast()) }
    }

    /// Checks the segments `first..last`, and calls `visit` with each one's index and bounds.
    ///
    /// # Safety
    ///
    /// There are such segments.
    pub unsafe fn inspect(
        &self,
        first: usize,
        last: usize,
        mut visit: impl FnMut(usize, usize, usize),
    ) {
        // SAFETY: the caller vouches for the indices.
        let bounds = |index: usize| unsafe { self.bounds(index) };
        let mut reached = if first == 0 { 0 } else { bounds(first - 1).1 };
        let (mut is_unordered, mut has_gaps) = (false, false);
        for index in first..last {
            let (begin, end) = bounds(index);
            check_bounds(begin, end, self.len);
            is_unordered |= begin < reached;
            has_gaps |= begin != reached;
            reached = end;
            visit(index, begin, end);
        }
        raise(self.state, UNORDERED, is_unordered);
        raise(self.state, GAPS, has_gaps || (last == self.count() && reached != self.len));
    }

    /// Claims the items `begin..end` in every `step`th word that holds some, after `skipped`.
    fn claim(&self, (begin, end): (usize, usize), skipped: usize, step: usize) {
        let (mut word, mut taken) = (begin / WORD + skipped, 0);
        while begin < end && word * WORD < end {
            let below = begin.saturating_sub(word * WORD) as u32;
            let above = (word * WORD + WORD).saturating_sub(end) as u32;
            let bits = (u32::MAX << below) & (u32::MAX >> above);
            taken |= self.state.fetch_or(FLAGS + word, bits) & bits;
            word += step;
        }
        expect_disjoint(taken == 0);
    }
}

impl<'a, O: Integer, M: MemorySpace> Audit<'a, O, M> {
    /// The whole audit, on a CPU.
    pub fn passed(
        exec: &impl ExecutionSpace<Memory = M>,
        label: &'static str,
        (segments, len): (Segments<'a, O, M>, usize),
        arena: &mut Arena<'a, M>,
    ) -> Result<Self> {
        let claimed = if segments.are_chained() { 0 } else { len };
        let [state] = take_counters(exec, arena, [audit_words(claimed)])?;
        let audit = Self { segments, len, state };
        // SAFETY: the runs share the segments.
        let inspect = kernel!(|run: usize| unsafe {
            let first = run * HOST_AUDIT_RUN;
            audit.inspect(first, audit.count().min(first + HOST_AUDIT_RUN), |_, _, _| ());
        });
        exec.launch_range(label, audit.count().div_ceil(HOST_AUDIT_RUN), inspect)?;
        audit.finish(exec).map(|()| audit)
    }

    /// Looks for overlaps, once an earlier launch has inspected every segment.
    pub fn finish(self, exec: &impl ExecutionSpace<Memory = M>) -> Result<()> {
        let audit = self;
        if self.count() == 0 {
            return exec
                .parallel_for(0..1, kernel!("segment gaps", |_| raise(audit.state, GAPS, true)));
        }
        if self.count() == 1 || self.segments.are_chained() {
            return Ok(());
        }
        let shares = (self.len / self.count()).div_ceil(CLAIM_SHARE).max(1);
        let parts = self.count() * shares;
        let most = exec.properties().compute_units * TEAMS_PER_UNIT;
        let claim = kernel!("segment overlaps", |team: Team| {
            // SAFETY: only the inspection raises that flag.
            if unsafe { settled(audit.state, UNORDERED) } == 0 {
                return;
            }
            for first in (team.rank() * TEAM_SIZE..parts).step_by(team.count() * TEAM_SIZE) {
                team.for_each_warp(team.warp_width(), |warp| {
                    let ranges = warp.map(|lane| {
                        let part = first + lane.team_rank();
                        if part >= parts {
                            return (0, 0);
                        }
                        // SAFETY: each segment has `shares` parts.
                        let (begin, end) = unsafe { audit.bounds(part / shares) };
                        let share = (end - begin).div_ceil(shares);
                        let from = end.min(begin + part % shares * share);
                        (from, end.min(from + share))
                    });
                    let is_long = |(begin, end): (usize, usize)| end - begin > LANE_CLAIM_MAX;
                    warp.for_each_lane(|lane| {
                        if !is_long(ranges[lane]) {
                            audit.claim(ranges[lane], 0, 1);
                        }
                    });
                    together(warp, &ranges, is_long, |range| {
                        warp.for_each_lane(|lane| audit.claim(range, lane.rank(), warp.size()));
                    });
                });
            }
        });
        exec.parallel_for(Teams::new(parts.div_ceil(TEAM_SIZE).min(most), TEAM_SIZE), claim)
    }
}
