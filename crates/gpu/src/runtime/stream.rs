//! A driver queue, with a count of how far it has got.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use granum_core::{Error, Result, profile};
use parking_lot::{Mutex, MutexGuard};

use super::Context;
use super::fault::{FaultChannel, Witnesses};
use super::print::Printer;
use super::step::Step;
use crate::driver::{Event, Graph, Queue};

/// A queue whose commands are numbered from 1. Streams are reused and never freed.
pub(super) struct Stream {
    pub(super) context: &'static Context,
    pub(super) faults: FaultChannel,
    pub(super) printer: Printer,
    /// The number of the last command. Written under the lock.
    submitted: AtomicU64,
    /// The last command that the host knows to be done.
    completed: AtomicU64,
    /// How many instances have had it, and left it idle.
    tenants: AtomicU64,
    state: Mutex<State>,
}

struct State {
    queue: Box<dyn Queue>,
    /// The stream's own queue, while another library's stands in for it.
    own_queue: Option<Box<dyn Queue>>,
    /// Events not yet seen to be done, each with the number of the command before it.
    events: VecDeque<(u64, Arc<dyn Event>)>,
    witnesses: Witnesses,
}

impl Stream {
    /// A stream that is yet to be [armed](Locked::rearm).
    pub(super) fn new(context: &'static Context) -> Result<&'static Self> {
        let queue = context.with_room(|| context.device.queue())?;
        let state = State {
            queue,
            own_queue: None,
            events: VecDeque::new(),
            witnesses: Witnesses::default(),
        };
        Ok(Box::leak(Box::new(Self {
            context,
            faults: FaultChannel::new(context)?,
            printer: Printer::default(),
            submitted: AtomicU64::new(0),
            completed: AtomicU64::new(0),
            tenants: AtomicU64::new(0),
            state: Mutex::new(state),
        })))
    }

    /// Its present instance's time on it.
    pub(super) fn tenancy(&'static self) -> Tenancy {
        Tenancy { stream: self, tenant: self.tenants.load(Ordering::Acquire) }
    }

    /// Notes that its instance is gone, and that all that instance's work is done.
    pub(super) fn end_tenancy(&self) {
        self.tenants.fetch_add(1, Ordering::Release);
    }

    #[inline]
    pub(super) fn lock(&'static self) -> Locked {
        Locked { stream: self, state: self.state.lock() }
    }

    /// The point after everything submitted so far.
    #[inline]
    pub(super) fn tail(&'static self) -> Mark {
        Mark { stream: self, command: self.submitted.load(Ordering::Acquire) }
    }

    /// The last command that the host knows to be done.
    pub(super) fn completed(&self) -> u64 {
        self.completed.load(Ordering::Acquire)
    }

    /// Records that every command up to `command` is done.
    pub(super) fn advance(&self, command: u64) {
        self.completed.fetch_max(command, Ordering::AcqRel);
    }
}

/// One instance's time on a stream. It does not keep the instance alive.
#[derive(Clone, Copy)]
pub(super) struct Tenancy {
    stream: &'static Stream,
    tenant: u64,
}

impl Tenancy {
    /// The stream, unless the instance and its work have ended.
    pub(super) fn stream(&self) -> Option<&'static Stream> {
        Some(self.stream).filter(|stream| stream.tenancy().tenant == self.tenant)
    }
}

/// The point in a stream after one command.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub(super) stream: &'static Stream,
    pub(super) command: u64,
}

impl Mark {
    /// Whether the host already knows that the stream has passed it.
    pub(super) fn is_passed(&self) -> bool {
        self.stream.completed() >= self.command
    }

    /// Asks the driver whether the stream has passed it. A failure counts as no.
    pub(super) fn poll(&self) -> bool {
        self.is_passed() || self.stream.lock().poll(self.command).unwrap_or(false)
    }

    /// Blocks until the stream has passed it. Other threads can submit meanwhile.
    pub(super) fn wait(&self) -> Result<()> {
        if self.is_passed() {
            return Ok(());
        }
        self.stream.context.unless_lost(|| {
            let (command, event) = self.stream.lock().event_after(self.command)?;
            event.wait().map(|()| self.stream.advance(command))
        })
    }

    /// Waits, and says whether the commands before it are sure to touch nothing more.
    pub(super) fn outwait(&self) -> bool {
        matches!(self.wait(), Ok(()) | Err(Error::DeviceLost { .. }))
    }
}

/// Exclusive use of a stream's queue.
pub(super) struct Locked {
    pub(super) stream: &'static Stream,
    state: MutexGuard<'static, State>,
}

impl Locked {
    /// Queues `step`.
    ///
    /// # Safety
    ///
    /// As for [`Queue::submit`].
    #[inline]
    pub(super) unsafe fn submit(&mut self, step: &Step<'_>) -> Result<Mark> {
        let _span = profile::span(self.stream.context.properties(), step.label());
        let start = profile::is_on().then(|| self.state.queue.signal(true)).transpose()?;
        // SAFETY: the caller's promise.
        unsafe { self.state.queue.submit(step.command()) }?;
        let mark = self.count_command();
        start.map_or(Ok(()), |start| self.profile(step.label(), &*start)).map(|()| mark)
    }

    /// Waits for the last command, which followed `start`, and records its time.
    #[cold]
    fn profile(&mut self, label: &str, start: &dyn Event) -> Result<()> {
        let end = self.state.queue.signal(true)?;
        end.wait()?;
        let time = self.state.queue.elapsed(start, &*end)?;
        profile::record(self.stream.context.properties(), label, time);
        Ok(())
    }

    /// Sends later commands to `queue`. The stream is idle.
    pub(super) fn divert(&mut self, queue: Box<dyn Queue>) {
        self.state.own_queue = Some(std::mem::replace(&mut self.state.queue, queue));
    }

    /// Undoes any [`divert`](Self::divert). The stream is idle.
    pub(super) fn end_diversion(&mut self) {
        if let Some(queue) = self.state.own_queue.take() {
            self.state.queue = queue;
        }
    }

    /// Queues a graph as one command.
    ///
    /// # Safety
    ///
    /// As for [`Queue::replay`].
    pub(super) unsafe fn replay(&mut self, graph: &dyn Graph) -> Result<Mark> {
        let _span = profile::span(self.stream.context.properties(), "graph");
        // SAFETY: the caller's promise.
        unsafe { self.state.queue.replay(graph) }?;
        Ok(self.count_command())
    }

    /// Makes later commands wait for `mark`, of another stream. Needs the crossing lock.
    pub(super) fn wait_for(&mut self, mark: Mark) -> Result<()> {
        if !mark.is_passed() {
            let (_, event) = mark.stream.lock().event_after(mark.command)?;
            self.state.queue.wait_for(&*event)?;
            // The wait counts as a command, so that this stream's tail covers what it waits for.
            self.count_command();
        }
        Ok(())
    }

    /// An event that is done only once `command` is, and the last command before that event.
    pub(super) fn event_after(&mut self, command: u64) -> Result<(u64, Arc<dyn Event>)> {
        let State { queue, events, .. } = &mut *self.state;
        let completed = self.stream.completed();
        events.drain(..events.partition_point(|event| event.0 <= completed));
        let index = events.partition_point(|event| event.0 < command);
        if index == events.len() {
            // Events that only other streams wait for are retired here, or they would pile up.
            while events.len() > 1 && events[0].1.is_done()? {
                self.stream.advance(events[0].0);
                events.pop_front();
            }
            events.push_back((self.stream.tail().command, queue.signal(false)?));
        }
        Ok(events[index.min(events.len() - 1)].clone())
    }

    /// The driver's queue, for calls that add no command.
    pub(super) fn queue(&mut self) -> &mut dyn Queue {
        &mut *self.state.queue
    }

    #[inline]
    pub(super) fn witnesses(&mut self) -> &mut Witnesses {
        &mut self.state.witnesses
    }

    fn poll(&mut self, command: u64) -> Result<bool> {
        let (last, event) = self.event_after(command)?;
        let done = event.is_done()?;
        if done {
            self.stream.advance(last);
        }
        Ok(done)
    }

    #[inline]
    pub(super) fn count_command(&mut self) -> Mark {
        let command = self.stream.tail().command + 1;
        self.stream.submitted.store(command, Ordering::Release);
        Mark { stream: self.stream, command }
    }
}
