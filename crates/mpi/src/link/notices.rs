//! What ranks tell each other besides data: that one has failed, or that one has waited long.
//!
//! A run that goes well sends no alarm, and at most one query for each slow wait and peer.

use std::collections::BTreeMap;
use std::slice;

use mpi::Tag;
use mpi::ffi::MPI_Request;

use super::channel::are_complete;
use super::{Link, Message, NOTICE, State, Traffic};

/// What a waiting rank expects of a peer. An empty message is an alarm instead.
#[derive(Clone, Copy)]
#[repr(C)]
struct Query {
    call: u64,
    tag: i64,
    traffic: Traffic,
}

#[derive(Default)]
pub(super) struct Notices {
    /// Whether another rank has failed.
    pub is_alarmed: bool,
    /// How many have gone to each peer.
    pub sent: Vec<u64>,
    /// How many have come from all peers.
    pub received: u64,
    /// The last query of each peer.
    queries: BTreeMap<usize, Query>,
    /// Sends that may be incomplete, with their content.
    outgoing: Vec<(MPI_Request, Vec<Query>)>,
}

impl Notices {
    pub fn new(ranks: usize) -> Self {
        Self { sent: vec![0; ranks], ..Self::default() }
    }

    /// Forgets the sends that are complete, and says whether all are.
    pub fn are_delivered(&mut self) -> bool {
        self.outgoing.retain_mut(|(request, _)| !are_complete(slice::from_mut(request)));
        self.outgoing.is_empty()
    }
}

impl Link {
    /// Tells every other rank that this one has failed.
    pub(super) fn raise_alarm(&self, state: &mut State) {
        for peer in (0..self.size).filter(|&peer| peer != self.rank) {
            self.notify(&mut state.notices, peer, Vec::new());
        }
    }

    /// Tells each peer of a pending request, and the one being `probed`, what is expected of it.
    pub(super) fn ask(&self, state: &mut State, probed: Option<usize>) {
        state.notices.are_delivered();
        let mut peers: Vec<_> = state.posted.iter().map(|posted| posted.0).chain(probed).collect();
        peers.sort_unstable();
        peers.dedup();
        for peer in peers {
            let mut traffic = state.traffic[peer];
            traffic.received += u64::from(probed == Some(peer));
            let query = Query { call: state.call.0, tag: state.call.1.into(), traffic };
            self.notify(&mut state.notices, peer, vec![query]);
        }
    }

    pub(super) fn read_notices(&self, State { notices, .. }: &mut State) {
        while let Some(arrival) = self.channel.probe(None, Some(NOTICE)) {
            let content = self.channel.take(arrival);
            notices.received += 1;
            if content.len() == size_of::<Query>() {
                // SAFETY: a notice of this size is a query, which is all integers.
                let query = unsafe { content.as_ptr().cast::<Query>().read_unaligned() };
                notices.queries.insert(arrival.peer, query);
            } else {
                notices.is_alarmed = true;
            }
        }
    }

    /// Why a peer waits in vain, if it does so in another collective call than this rank's.
    pub(super) fn conflict(&self, state: &State) -> Option<String> {
        let (number, tag) = state.call;
        let differs = |query: &Query| query.call == number && query.tag as Tag != tag;
        let (peer, _) = state.notices.queries.iter().find(|(_, query)| differs(query))?;
        Some(format!(
            "it and rank {peer} make different collective calls, or exchange different halos"
        ))
    }

    /// Why a peer waits in vain, given that this rank posts no more messages.
    pub(super) fn desertion(&self, state: &State) -> Option<String> {
        let (peer, _) = state.notices.queries.iter().find(|&(&peer, query)| {
            let (theirs, own) = (query.traffic, state.traffic[peer]);
            theirs.received > own.sent || theirs.sent > own.received
        })?;
        Some(format!("it has finished, but rank {peer} waits for it in a further call"))
    }

    fn notify(&self, notices: &mut Notices, peer: usize, content: Vec<Query>) {
        // SAFETY: `outgoing` keeps the content until the request is complete.
        let request = unsafe { self.channel.start_send(NOTICE, Message::of(peer, &content[..])) };
        notices.outgoing.push((request, content));
        notices.sent[peer] += 1;
    }
}
