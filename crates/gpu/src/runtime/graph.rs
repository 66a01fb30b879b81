//! Capturing work as a list of commands, and replaying it.
//!
//! The driver sees only the finished list, so allocating, compiling and other threads' work cannot
//! invalidate a capture, and a refused call leaves nothing to clean up.

use std::sync::Arc;

use granum_core::memory::{Access, Allocation, Claim};
use granum_core::space::{Graph, Recorder, Replay};
use granum_core::{Result, profile};

use super::step::Step;
use super::{Block, Instance, Use};
use crate::driver;

#[derive(Default)]
pub(super) struct Recording {
    steps: Vec<Step<'static>>,
    /// Each allocation once, with its strongest access.
    uses: Vec<(Arc<Allocation>, Access)>,
}

impl Instance {
    /// Adds `uses` to a capture, with their step unless there is nothing to do.
    pub(super) fn record(
        &self,
        recorder: &Recorder<Recording>,
        step: Option<Step<'static>>,
        uses: &[Use<'_>],
    ) -> Result<()> {
        self.blocks(uses).try_for_each(|block| block.map(drop))?;
        recorder.record("graph", |recording| {
            for &(allocation, access) in uses {
                match recording.uses.iter_mut().find(|used| std::ptr::eq(&*used.0, allocation)) {
                    Some(used) => used.1 = used.1.max(access),
                    None => recording.uses.push((allocation.share(), access)),
                }
            }
            recording.steps.extend(step);
        })
    }

    /// Hands `work` a handle on this instance that records work instead of running it.
    ///
    /// # Errors
    ///
    /// [`NotCapturable`](granum_core::Error::NotCapturable) if this one is such a handle, those of
    /// `work`, or the driver fails.
    pub fn capture(&self, work: impl FnOnce(Self) -> Result<()>) -> Result<Graph> {
        self.refuse_capture("graph", "captures do not nest")?;
        let recording = Recorder::capture(|recorder| {
            let mut capturing = self.direct();
            capturing.recorder = Some(recorder);
            work(capturing)
        });
        self.instantiate(recording?)
    }

    fn instantiate(&self, Recording { steps, uses }: Recording) -> Result<Graph> {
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
