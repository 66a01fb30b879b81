//! Capturing work as a list of commands, and replaying it.
//!
//! The driver sees only the finished list, so allocating, compiling and other threads' work cannot
//! invalidate a capture, and a refused call leaves nothing to clean up.

use std::sync::Arc;
use std::thread::{self, ThreadId};

use granum_core::memory::{Access, Allocation, Claim};
use granum_core::space::{Graph, Replay};
use granum_core::{Error, Result, profile};
use parking_lot::Mutex;

use super::step::Step;
use super::{Block, Instance, Use};
use crate::driver;

#[derive(Default)]
struct Recording {
    steps: Vec<Step<'static>>,
    /// Each allocation once, with its strongest access.
    uses: Vec<(Arc<Allocation>, Access)>,
}

/// A capture, which the handles that it was given to may outlive.
pub(super) struct Recorder(Mutex<State>);

struct State {
    /// The work so far; `None` once the capture has ended.
    recording: Option<Recording>,
    /// The threads that have recorded, less the one that ended the capture. They may be midway through
    /// an algorithm, whose later steps must not run without the earlier ones.
    threads: Vec<ThreadId>,
}

impl Recorder {
    /// Whether the calling thread's work comes here, to be recorded or else refused.
    pub(super) fn intercepts(&self) -> bool {
        let state = self.0.lock();
        state.recording.is_some() || state.threads.contains(&thread::current().id())
    }

    fn close(&self) -> Option<Recording> {
        let mut state = self.0.lock();
        state.threads.retain(|&other| other != thread::current().id());
        state.recording.take()
    }

    pub(super) fn record(
        &self,
        on: &Instance,
        step: Step<'static>,
        uses: &[Use<'_>],
    ) -> Result<()> {
        uses.iter().try_for_each(|used| Block::on(on.context(), used.0).map(drop))?;
        let State { recording, threads } = &mut *self.0.lock();
        let recording = recording.as_mut().ok_or_else(ended)?;
        if !threads.contains(&thread::current().id()) {
            threads.push(thread::current().id());
        }
        for &(allocation, access) in uses {
            match recording.uses.iter_mut().find(|used| std::ptr::eq(&*used.0, allocation)) {
                Some(used) => used.1 = used.1.max(access),
                None => recording.uses.push((allocation.share(), access)),
            }
        }
        recording.steps.push(step);
        Ok(())
    }
}

fn ended() -> Error {
    Error::NotCapturable { label: "graph".into(), reason: "its capture has ended" }
}

impl Instance {
    /// A handle on this instance that records work instead of running it.
    ///
    /// # Errors
    ///
    /// [`Error::NotCapturable`] if this one is such a handle.
    pub fn begin_capture(&self) -> Result<Self> {
        self.refuse_capture("graph", "captures do not nest")?;
        let mut capturing = self.direct();
        let state = State { recording: Some(Recording::default()), threads: Vec::new() };
        capturing.recorder = Some(Arc::new(Recorder(Mutex::new(state))));
        Ok(capturing)
    }

    /// What a handle from [`begin_capture`](Self::begin_capture) has recorded. It and its clones
    /// then run their work as usual, except on other threads that have recorded.
    ///
    /// # Errors
    ///
    /// The capture has already ended, or the driver fails.
    pub fn end_capture(&self) -> Result<Graph> {
        let recording = self.recorder.as_deref().and_then(Recorder::close);
        let Recording { steps, uses } = recording.ok_or_else(ended)?;
        let commands: Vec<_> = steps.iter().map(Step::command).collect();
        let instantiate =
            || self.context().with_room(|| self.stream().lock().queue().instantiate(&commands));
        let graph = (!commands.is_empty() && !profile::is_on()).then(instantiate).transpose()?;
        let steps = if graph.is_some() { Vec::new() } else { steps };
        let _claims = uses.iter().map(|(allocation, access)| allocation.claim(*access)).collect();
        let recorded =
            Recorded { graph, steps, uses: uses.clone(), _claims, instance: self.direct() };
        // SAFETY: each step was recorded with its uses.
        Ok(unsafe { Graph::new(recorded, uses) })
    }
}

/// Captured work.
struct Recorded {
    /// `None` if there was no work, or if the steps are to be timed one by one.
    graph: Option<Box<dyn driver::Graph>>,
    /// The work, if there is no graph of it.
    steps: Vec<Step<'static>>,
    uses: Vec<(Arc<Allocation>, Access)>,
    _claims: Vec<Claim>,
    instance: Instance,
}

impl Replay for Recorded {
    unsafe fn replay(&self) -> Result<()> {
        let context = self.instance.context();
        let blocks = self.uses.iter().map(|used| Ok((Block::on(context, &used.0)?, used.1)));
        self.instance.ordered(blocks, |locked| {
            locked.witnesses().settle()?;
            // SAFETY: this stream instantiated the graph and is ordered after other uses of its
            // allocations. `drop` waits before it frees the graph.
            let mark = unsafe {
                match &self.graph {
                    Some(graph) => locked.replay(&**graph),
                    None => self
                        .steps
                        .iter()
                        .try_fold(locked.stream.tail(), |_, step| locked.submit(step)),
                }
            }?;
            locked.witnesses().launched(mark);
            Ok(())
        })?;
        self.instance.fence_if_synchronous()
    }
}

impl Drop for Recorded {
    fn drop(&mut self) {
        if !self.instance.stream().tail().outwait() {
            std::mem::forget(self.graph.take());
        }
    }
}
