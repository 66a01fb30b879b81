//! Bytes between ranks, in waits that another rank's failure can end.
//!
//! Everything is built on point-to-point messages, since MPI cannot abandon a collective. A wait
//! polls, and now and then looks for [`notices`]. After a failure, all ranks go through the
//! [`ending`] together, which settles every request.

mod channel;
mod ending;
mod notices;

use std::cell::RefCell;
use std::fmt::Display;
use std::mem::MaybeUninit;
use std::panic::{self, AssertUnwindSafe};
use std::time::Instant;

use granum::{Error, Result};
use mpi::Tag;
use mpi::ffi::MPI_Request;
use mpi::topology::SimpleCommunicator;
use mpi::traits::Communicator;

use self::channel::{Channel, are_complete};
use self::notices::Notices;
use crate::tuning::{PATIENCE, TESTS_PER_LOOK};

const NOTICE: Tag = 0;
/// The tag of sends and receives.
pub(crate) const DIRECT: Tag = 1;
/// The tag of collectives. Each halo has one of the tags above it.
pub(crate) const COLLECTIVE: Tag = 2;

/// Memory to send to a peer, or to receive into.
#[derive(Clone, Copy)]
pub(crate) struct Message {
    pub peer: usize,
    /// A host address with exposed provenance, or a device address for a GPU-aware MPI.
    pub address: usize,
    pub bytes: usize,
}

impl Message {
    /// The bytes of `items`.
    pub fn of<T>(peer: usize, items: *const [T]) -> Self {
        Self { peer, address: items.expose_provenance(), bytes: items.len() * size_of::<T>() }
    }

    /// It in messages of at most `piece` bytes; none if it is empty.
    pub fn pieces(self, piece: usize) -> impl Iterator<Item = Self> {
        (0..self.bytes).step_by(piece).map(move |start| Self {
            address: self.address + start,
            bytes: piece.min(self.bytes - start),
            ..self
        })
    }
}

/// Counts of the messages that have been posted to and from one peer.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Traffic {
    sent: u64,
    received: u64,
}

#[derive(Default)]
struct State {
    /// The requests of all unfinished transfers, the innermost last.
    requests: Vec<MPI_Request>,
    /// Each request's peer, and whether it receives.
    posted: Vec<(usize, bool)>,
    traffic: Vec<Traffic>,
    bytes_sent: u64,
    /// How many collective calls have begun, and the tag of the last.
    call: (u64, Tag),
    tests: u32,
    notices: Notices,
    /// What the ranks agreed on when they ended the link.
    ending: Option<Result<()>>,
}

/// A private communicator, and what is in flight on it.
pub(crate) struct Link {
    channel: Channel,
    pub rank: usize,
    pub size: usize,
    /// The most bytes of data in one message: a multiple of 64, and the same on all ranks.
    pub piece: usize,
    state: RefCell<State>,
}

impl Link {
    pub fn new(communicator: SimpleCommunicator, piece: usize) -> Self {
        let (rank, size) = (communicator.rank() as usize, communicator.size() as usize);
        let traffic = vec![Traffic::default(); size];
        let state = State { traffic, notices: Notices::new(size), ..State::default() };
        Self { channel: Channel::new(communicator), rank, size, piece, state: RefCell::new(state) }
    }

    pub fn bytes_sent(&self) -> u64 {
        self.state.borrow().bytes_sent
    }

    /// Notes the start of a call that all ranks make.
    #[inline]
    pub fn begin(&self, tag: Tag) {
        let call = &mut self.state.borrow_mut().call;
        *call = (call.0 + 1, tag);
    }

    /// The error that has ended the link, if one has.
    #[inline]
    pub fn check(&self) -> Result<()> {
        self.state.borrow().ending.clone().unwrap_or(Ok(()))
    }

    /// Runs `work` unless the link has failed. Its error or panic ends the link on all ranks.
    #[inline]
    pub fn guard<R, E>(&self, work: impl FnOnce() -> Result<R, E>) -> Result<R, E>
    where
        E: From<Error> + Display,
    {
        self.check()?;
        // Formatting the program's error can panic too.
        let work = AssertUnwindSafe(|| work().inspect_err(|error| self.fail(error)));
        panic::catch_unwind(work).unwrap_or_else(|payload| {
            self.fail_by_panic(&*payload);
            panic::resume_unwind(payload)
        })
    }

    /// Posts the messages, runs `meanwhile`, and waits for them. However it ends, MPI is done with
    /// their memory by then.
    ///
    /// # Safety
    ///
    /// Until then that memory is valid, nothing writes what is sent, and nothing accesses what is
    /// received. Each message fits a C `int`, and a received one is as its peer sends it.
    #[inline]
    pub unsafe fn transfer<R>(
        &self,
        tag: Tag,
        sends: &[Message],
        receives: &[Message],
        meanwhile: impl FnOnce() -> Result<R>,
    ) -> Result<R> {
        self.guard(|| {
            // SAFETY: the caller's promise. The requests end in `finish`, or else with the link.
            let first = unsafe { self.post(tag, sends, receives) };
            let outcome = meanwhile()?;
            self.finish(first).map(|()| outcome)
        })
    }

    /// Receives the next message from `peer`, whatever its size.
    pub fn receive_any(&self, tag: Tag, peer: usize) -> Result<Box<[MaybeUninit<u8>]>> {
        let mut found = None;
        self.wait(Some(peer), |_| {
            found = self.channel.probe(Some(peer), Some(tag));
            found.is_some()
        })?;
        self.state.borrow_mut().traffic[peer].received += 1;
        Ok(self.channel.take(found.expect("the wait is over")))
    }

    /// Returns the position of the first request.
    unsafe fn post(&self, tag: Tag, sends: &[Message], receives: &[Message]) -> usize {
        let state = &mut *self.state.borrow_mut();
        let first = state.requests.len();
        for &message in receives {
            // SAFETY: the caller vouches for the memory.
            state.requests.push(unsafe { self.channel.start_receive(tag, message) });
            state.posted.push((message.peer, true));
            state.traffic[message.peer].received += 1;
        }
        for &message in sends {
            // SAFETY: the caller vouches for the memory.
            state.requests.push(unsafe { self.channel.start_send(tag, message) });
            state.posted.push((message.peer, false));
            state.traffic[message.peer].sent += 1;
            state.bytes_sent += message.bytes as u64;
        }
        first
    }

    /// Waits for the requests from `first` on.
    fn finish(&self, first: usize) -> Result<()> {
        self.wait(None, |state| {
            let is_done = are_complete(&mut state.requests[first..]);
            if is_done {
                state.requests.truncate(first);
                state.posted.truncate(first);
            }
            is_done
        })
    }

    /// Polls until `is_done`, or until a notice shows that the link must end.
    fn wait(
        &self,
        probed: Option<usize>,
        mut is_done: impl FnMut(&mut State) -> bool,
    ) -> Result<()> {
        self.check()?;
        let mut state = self.state.borrow_mut();
        let (mut start, mut has_asked) = (None, false);
        loop {
            state.tests = state.tests.wrapping_add(1);
            if state.tests.is_multiple_of(TESTS_PER_LOOK) {
                self.read_notices(&mut state);
                let conflict = self.conflict(&state);
                if conflict.is_some() || state.notices.is_alarmed {
                    drop(state);
                    return self.end(conflict);
                }
                if !has_asked && start.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                    self.ask(&mut state, probed);
                    has_asked = true;
                }
            }
            if is_done(&mut state) {
                return Ok(());
            }
        }
    }
}
