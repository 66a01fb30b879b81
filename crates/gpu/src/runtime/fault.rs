//! How a fault in a kernel becomes an error on the host.
//!
//! The first faulting thread raises the stream's [`FaultState`], which makes later launches do
//! nothing, and fills in a [`FaultRecord`] in mapped memory, which the host tests for the cost of a
//! load. Copies and zero-fills run regardless. Whoever finds the record rearms the stream; other
//! threads that lost a launch get the same error from their next call.

use std::mem::offset_of;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread::{self, ThreadId};

use granum_core::ir::{FaultRecord, FaultState};
use granum_core::{Error, Result};

use super::pool::Lease;
use super::step::Step;
use super::stream::{Locked, Mark, Stream};
use super::{Compiled, Context};
use crate::driver::Placement;

/// What a stream keeps in device memory, and restores after a fault.
#[derive(Clone, Copy)]
#[repr(C)]
struct Control {
    state: FaultState,
    /// Keeps the counter's traffic off the cache line that every kernel reads.
    padding: [u8; 256 - size_of::<FaultState>()],
    /// Zero between launches.
    counter: u32,
}

/// What a stream keeps in mapped memory.
#[repr(C)]
struct Shared {
    record: FaultRecord,
    initial: Control,
}

/// The memory through which a stream's kernels report.
pub(super) struct FaultChannel {
    control: Lease,
    shared: Lease,
    /// The device address of the [`FaultState`].
    pub(super) address: u64,
    /// Counts the [`Upstream`]s that name this stream.
    watchers: Arc<()>,
}

impl FaultChannel {
    pub(super) fn new(context: &'static Context) -> Result<Self> {
        let control = context.take(Placement::Device, "fault state", size_of::<Control>(), None)?;
        let shared = context.take(Placement::Mapped, "fault record", size_of::<Shared>(), None)?;
        let state = FaultState { record: shared.address(), ..FaultState::default() };
        let initial = Control { state, padding: [0; _], counter: 0 };
        // SAFETY: the piece is idle, large enough, and aligned to 256.
        unsafe { shared.host().cast().write(Shared { record: FaultRecord::default(), initial }) };
        Ok(Self { address: control.address(), control, shared, watchers: Arc::default() })
    }

    /// The device address of a `u32` that is zero whenever a launch starts, provided that each
    /// launch that does not fault leaves it so.
    pub(super) fn counter(&self) -> u64 {
        self.address + offset_of!(Control, counter) as u64
    }

    /// Whether a kernel has faulted.
    #[inline]
    pub(super) fn is_raised(&self) -> bool {
        self.written().load(Ordering::Acquire) != 0
    }

    /// Whether it holds a fault that a stream which read its output may yet report.
    pub(super) fn is_awaited(&self) -> bool {
        self.is_raised() && Arc::strong_count(&self.watchers) > 1
    }

    /// The record of a fault whose kernel has ended.
    fn record(&self) -> FaultRecord {
        // SAFETY: the piece starts with the record, which is not written again until rearmed.
        unsafe { self.shared.host().cast().read_volatile() }
    }

    fn written(&self) -> &AtomicU32 {
        // SAFETY: the piece starts with `FaultRecord::written`, which is only accessed atomically.
        unsafe { self.shared.host().cast().as_ref() }
    }
}

/// What a launch puts in `Header::program`: the kernel's index, and above it the low bits of its
/// command's number, or zero in a graph.
pub(super) struct Tag;

impl Tag {
    const KERNEL_BITS: u32 = 24;

    #[inline]
    pub(super) fn of(kernel: &Compiled, command: u64) -> u64 {
        command << Self::KERNEL_BITS | kernel.index as u64
    }

    pub(super) fn kernel(tag: u64) -> usize {
        (tag & ((1 << Self::KERNEL_BITS) - 1)) as usize
    }

    /// The number of the command, given that it is at most `last`.
    fn command(tag: u64, last: u64) -> Option<u64> {
        let low = tag >> Self::KERNEL_BITS;
        (low != 0).then(|| last - (last.wrapping_sub(low) & (u64::MAX >> Self::KERNEL_BITS)))
    }
}

/// Work of another stream whose output a stream reads.
#[derive(Clone)]
struct Upstream {
    mark: Mark,
    /// The first command that reads it.
    first_reader: u64,
    _watcher: Arc<()>,
}

/// Who must hear of a stream's faults, and whose faults it must pass on.
#[derive(Default)]
pub(super) struct Witnesses {
    /// The last launch of each thread.
    launches: Vec<(ThreadId, u64)>,
    /// Faults that cost a thread its launch, but that another thread found.
    owed: Vec<(ThreadId, Error)>,
    upstream: Vec<Upstream>,
    /// The last command known not to have left a fault.
    clean: u64,
}

impl Witnesses {
    /// The error that the calling thread has yet to hear.
    #[inline]
    pub(super) fn settle(&mut self) -> Result<()> {
        if self.owed.is_empty() {
            return Ok(());
        }
        let index = self.owed.iter().position(|owed| owed.0 == this_thread());
        index.map_or(Ok(()), |index| Err(self.owed.swap_remove(index).1))
    }

    /// Notes that the calling thread queued the launch or replay before `mark`.
    #[inline]
    pub(super) fn launched(&mut self, mark: Mark) {
        let thread = this_thread();
        match self.launches.iter_mut().find(|launch| launch.0 == thread) {
            Some(launch) => launch.1 = mark.command,
            None => {
                self.launches.retain(|launch| launch.1 > self.clean);
                self.launches.push((thread, mark.command));
            }
        }
    }
}

#[inline]
fn this_thread() -> ThreadId {
    thread_local!(static ID: ThreadId = thread::current().id());
    ID.with(|id| *id)
}

impl Locked {
    /// Lets launches run, from here on. No kernel of the stream may be running.
    pub(super) fn rearm(&mut self) -> Result<()> {
        let FaultChannel { control, shared, .. } = &self.stream.faults;
        let (destination, source) = (control.at(0), shared.at(offset_of!(Shared, initial)));
        // SAFETY: both pieces last for ever, and only this stream uses them.
        let mark = unsafe {
            self.submit(&Step::Copy { destination, source, bytes: size_of::<Control>() })
        };
        self.witnesses().clean = mark?.command;
        // Only now: while launches still do nothing, the host must know of the fault.
        self.stream.faults.written().store(0, Ordering::Release);
        Ok(())
    }

    /// Notes that later commands read what `source`, of another stream, wrote. Needs the crossing
    /// lock.
    pub(super) fn depend_on(&mut self, source: Mark) {
        let (stream, first_reader) = (self.stream, self.stream.tail().command + 1);
        let inherited = source.stream.lock().witnesses().upstream.clone();
        let upstream = &mut self.witnesses().upstream;
        for mark in inherited.iter().map(|entry| entry.mark).chain([source]) {
            let new =
                Upstream { mark, first_reader, _watcher: mark.stream.faults.watchers.clone() };
            match upstream.iter_mut().find(|entry| std::ptr::eq(entry.mark.stream, mark.stream)) {
                Some(entry) if entry.mark.command < mark.command => *entry = new,
                None if !std::ptr::eq(mark.stream, stream) => upstream.push(new),
                _ => {}
            }
        }
    }

    /// Reports a fault of this stream at or before `command`, and rearms it.
    fn report(&mut self, command: u64) -> Result<()> {
        if !self.stream.faults.is_raised() {
            return Ok(());
        }
        // Vulkan orders a kernel's writes for the host only when the kernel ends.
        let last = self.stream.tail().command;
        self.event_after(last)?.1.wait()?;
        self.stream.advance(last);
        let record = self.stream.faults.record();
        let first_lost = Tag::command(record.program, last).unwrap_or(self.witnesses().clean + 1);
        if first_lost > command {
            return Ok(());
        }
        self.rearm()?;
        let error = self.stream.context.kernels.get(Tag::kernel(record.program)).error(&record);
        let Witnesses { launches, owed, .. } = self.witnesses();
        let lost = launches
            .drain(..)
            .filter(|&(thread, launch)| launch >= first_lost && thread != this_thread());
        owed.extend(lost.map(|(thread, _)| (thread, error.clone())));
        Err(error)
    }
}

impl Stream {
    /// Shows what the work known to be done has printed. Reports a fault in that work, or in other
    /// streams' work that fed it.
    pub(super) fn check(&'static self) -> Result<()> {
        self.context.unless_lost(|| self.check_faults())
    }

    fn check_faults(&'static self) -> Result<()> {
        self.print()?;
        let completed = self.completed();
        let mut locked = self.lock();
        locked.witnesses().settle()?;
        locked.report(u64::MAX)?;
        let witnesses = locked.witnesses();
        witnesses.clean = witnesses.clean.max(completed);
        let upstream = witnesses.upstream.clone();
        drop(locked);
        for Upstream { mark, .. } in &upstream {
            if mark.stream.faults.is_raised() {
                mark.stream.lock().report(mark.command)?;
            }
        }
        if !upstream.is_empty() {
            self.lock().witnesses().upstream.retain(|entry| entry.first_reader > completed);
        }
        Ok(())
    }

    /// Forgets its last owner's threads and inputs.
    pub(super) fn retire(&'static self) {
        let mut locked = self.lock();
        let witnesses = locked.witnesses();
        let clean = if self.faults.is_raised() { witnesses.clean } else { self.completed() };
        *witnesses = Witnesses { clean, ..Witnesses::default() };
    }
}
