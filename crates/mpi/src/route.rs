//! Runs of a space's memory to and from ranks: straight, or through pinned host memory.

use std::ops::Range;

use granum::memory::{Access, Hold};
use granum::view::storage::{Kind, Raw, Shared};
use granum::{ExecutionSpace, MemorySpace, Result, View, kernel};
use mpi::Tag;

use crate::Comm;
use crate::link::Message;
use crate::packing::Bytes;
use crate::tuning::MOST_SHARES;

/// The bytes that go to a peer, or come from one.
pub(crate) type Part = (usize, Range<usize>);
/// Memory, and its parts.
pub(crate) type Side<'a, K, M> = (Bytes<'a, K, M>, &'a [Part]);

impl Comm {
    /// The bytes that go to each peer in a round, when a rank may have all others as peers.
    pub(crate) fn shared_piece(&self) -> usize {
        (self.link.piece / self.size().min(MOST_SHARES)).next_multiple_of(64)
    }

    /// Sends and receives parts, in rounds of `step` bytes of each, which bounds the memory that is
    /// pinned. A rank's part for itself is copied.
    ///
    /// # Safety
    ///
    /// Parts lie in their memory, and each that is received is as long as its peer's, which uses the
    /// same `step`. The destination is borrowed exclusively, and its parts are apart.
    pub(crate) unsafe fn route<E: ExecutionSpace>(
        &self,
        exec: &E,
        (tag, step): (Tag, usize),
        source: Option<Side<'_, Shared, E::Memory>>,
        destination: Option<Side<'_, Raw, E::Memory>>,
    ) -> Result<()> {
        let own = |parts: &[Part]| parts.iter().find(|part| part.0 == self.rank()).cloned();
        let mut kept = None;
        if let (Some((from, sends)), Some((to, receives))) = (source, destination)
            && let (Some((_, sent)), Some((_, received))) = (own(sends), own(receives))
        {
            kept = Some((from.into_slice(sent)?, to.into_slice(received)?));
        }
        let mut source = source.as_ref().map(|side| Port::open(self, exec, side)).transpose()?;
        let mut destination =
            destination.as_ref().map(|side| Port::open(self, exec, side)).transpose()?;
        for start in (0..).step_by(step) {
            let round = start..start + step;
            let sends = source.as_mut().map_or(Ok(vec![]), |port| port.load(round.clone()))?;
            let receives = destination.as_mut().map_or(Ok(vec![]), |port| port.lay_out(round))?;
            let is_over = sends.is_empty() && receives.is_empty();
            if start == 0 || !is_over {
                exec.fence()?;
            }
            // A copy runs even after a fault, so only the fence shows that its source was written.
            if let Some((from, to)) = kept.take() {
                // SAFETY: the two are as long as each other, and come from different borrows.
                unsafe { exec.copy(to.region(), from.region(), from.len()) }?;
            }
            if is_over {
                break;
            }
            // SAFETY: the ports hold the memory, and the fence has ended all work that conflicts.
            unsafe { self.link.transfer(tag, &sends, &receives, || Ok(())) }?;
            destination.as_ref().map_or(Ok(()), Port::copy_runs)?;
        }
        Ok(())
    }
}

/// Where MPI meets one side of a transfer. A fence must come between it and MPI.
pub(crate) struct Port<'a, E: ExecutionSpace, K> {
    comm: &'a Comm,
    exec: &'a E,
    side: &'a Side<'a, K, E::Memory>,
    /// Pinned memory, and its host address.
    staging: Option<(View<u8, 1, E::Memory>, usize)>,
    /// The runs of bytes that lie side by side in the staging memory in this round.
    runs: Vec<Range<usize>>,
    /// Keeps graphs away from memory that MPI accesses.
    _hold: Option<Hold<'a>>,
}

impl<'a, E: ExecutionSpace, K: Kind + Copy> Port<'a, E, K> {
    pub fn open(comm: &'a Comm, exec: &'a E, side: &'a Side<'a, K, E::Memory>) -> Result<Self> {
        let _hold = side.0.allocation().map(|allocation| allocation.hold(K::ACCESS));
        if !E::Memory::HOST && comm.is_direct(exec) {
            // A launch that names the view follows other instances' work on it; so a fence does too.
            let bytes = side.0;
            exec.launch_range("mpi", 1, kernel!(|_| assert!(bytes.strides()[0] == 1)))?;
        }
        Ok(Self { comm, exec, side, staging: None, runs: Vec::new(), _hold })
    }

    /// The messages for these bytes of each other rank's part.
    fn lay_out(&mut self, round: Range<usize>) -> Result<Vec<Message>> {
        let (bytes, parts) = self.side;
        let is_direct = self.comm.is_direct(self.exec);
        let (mut messages, mut staged) = (Vec::new(), 0);
        self.runs.clear();
        for (peer, part) in parts.iter().filter(|part| part.0 != self.comm.rank()) {
            let (start, end) = (part.start + round.start, part.start + part.len().min(round.end));
            if start >= end {
                continue;
            }
            let mut address = bytes.pointer().address() as usize + start;
            if !is_direct {
                // Parts that follow or repeat each other take one copy.
                if !self.runs.last().is_some_and(|run| (run.start..=run.end).contains(&start)) {
                    self.runs.push(start..start);
                }
                let run = self.runs.last_mut().expect("one was found or added");
                address = staged - (run.end - start);
                staged += end.saturating_sub(run.end);
                run.end = run.end.max(end);
            }
            messages.push(Message { peer: *peer, address, bytes: end - start });
        }
        if staged > self.staging.as_ref().map_or(0, |(view, _)| view.len()) {
            // SAFETY: a copy or MPI writes each run before the other reads it, with a fence between.
            let (view, host) = unsafe { View::pinned(self.exec, bytes.label(), [staged]) }?;
            self.staging = Some((view, host.expose_provenance()));
        }
        if let Some((_, host)) = self.staging {
            messages.iter_mut().for_each(|message| message.address += host);
        }
        Ok(messages)
    }

    /// Copies this round's runs to the staging memory from a source, or from it to a destination.
    fn copy_runs(&self) -> Result<()> {
        let Some((staging, _)) = &self.staging else { return Ok(()) };
        let mut start = 0;
        for run in &self.runs {
            let (own, staged) = (self.side.0.into_slice(run.clone())?, staging.slice(start..)?);
            let (own, staged) = (own.region(), staged.region());
            let (to, from) = if K::ACCESS == Access::Read { (staged, own) } else { (own, staged) };
            // SAFETY: both hold the run, and the one that is written is borrowed exclusively.
            unsafe { self.exec.copy(to, from, run.len()) }?;
            start += run.len();
        }
        Ok(())
    }
}

impl<E: ExecutionSpace> Port<'_, E, Shared> {
    /// Starts to fetch these bytes of each other rank's part, and gives their messages.
    pub fn load(&mut self, round: Range<usize>) -> Result<Vec<Message>> {
        let messages = self.lay_out(round)?;
        self.copy_runs().map(|()| messages)
    }
}
