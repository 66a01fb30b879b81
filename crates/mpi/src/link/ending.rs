//! How all ranks leave a link together, with nothing in flight and one verdict.
//!
//! A rank comes here when it has finished, has failed, or has heard an alarm. Once all have, no
//! message is posted any more. A send cannot be cancelled, so its peer receives and discards it.

use std::any::Any;
use std::fmt::Display;

use granum::{Error, Result};
use mpi::Rank;
use mpi::collective::SystemOperation;
use mpi::traits::{Communicator, CommunicatorCollectives, Root};

use super::channel::{are_complete, withdraw};
use super::{Link, NOTICE, State};

/// The most bytes of an error's message that other ranks get.
const MESSAGE_BYTES: usize = 1 << 16;

impl Link {
    /// Ends the link because of this rank's `error`, which the caller reports itself.
    #[cold]
    pub(super) fn fail(&self, error: &dyn Display) {
        _ = self.end(Some(error.to_string()));
    }

    #[cold]
    pub(super) fn fail_by_panic(&self, payload: &(dyn Any + Send)) {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        self.fail(&format_args!("it panicked: {text}"));
    }

    /// Ends the link, unless it has ended, and gives the failure of the lowest rank that has one.
    pub fn end(&self, mut failure: Option<String>) -> Result<()> {
        let state = &mut *self.state.borrow_mut();
        if let Some(ending) = &state.ending {
            return ending.clone();
        }
        if failure.is_some() {
            self.raise_alarm(state);
        }
        let mut barrier = [self.channel.start_barrier()];
        while !are_complete(&mut barrier) {
            self.read_notices(state);
            // A peer that waits has yet to enter the barrier, so this alarm is counted in time.
            if failure.is_none() && !state.notices.is_alarmed {
                failure = self.desertion(state).inspect(|_| self.raise_alarm(state));
            }
        }
        let stray =
            self.settle(state).map(|peer| format!("it never received what rank {peer} sent"));
        let ending = self.agree_on(failure).and_then(|()| self.agree_on(stray));
        state.ending.insert(ending).clone()
    }

    /// Completes every request. Returns the sender of some data that nothing received.
    fn settle(&self, state: &mut State) -> Option<usize> {
        let State { requests, posted, traffic, notices, .. } = state;
        // The last goes first, or a message could match a receive that is meant for a later one.
        for (request, &(peer, is_receive)) in requests.iter_mut().zip(&*posted).rev() {
            if is_receive && withdraw(request) {
                traffic[peer].received -= 1;
            }
        }
        let sent: Vec<u64> = traffic.iter().zip(&notices.sent).map(|(a, b)| a.sent + b).collect();
        let mut due = 0_u64;
        self.channel.0.reduce_scatter_block_into(&sent[..], &mut due, SystemOperation::sum());
        due -= notices.received + traffic.iter().map(|peer| peer.received).sum::<u64>();
        let mut stray = None;
        while due > 0 || !are_complete(requests) || !notices.are_delivered() {
            if let Some(arrival) = self.channel.probe(None, None) {
                self.channel.take(arrival);
                stray = stray.or((arrival.tag != NOTICE).then_some(arrival.peer));
                due -= 1;
            }
        }
        stray
    }

    fn agree_on(&self, failure: Option<String>) -> Result<()> {
        let (own, mut rank) = (if failure.is_some() { self.rank } else { self.size }, 0);
        self.channel.0.all_reduce_into(&own, &mut rank, SystemOperation::min());
        if rank == self.size {
            return Ok(());
        }
        let root = self.channel.0.process_at_rank(rank as Rank);
        let mut text = failure.unwrap_or_default().into_bytes();
        let mut len = text.len().min(MESSAGE_BYTES);
        root.broadcast_into(&mut len);
        text.resize(len, 0);
        root.broadcast_into(&mut text[..]);
        Err(Error::RankFailed { rank, message: String::from_utf8_lossy(&text).into() })
    }
}
