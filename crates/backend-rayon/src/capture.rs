//! Graphs, as lists of launches that own their kernels.

use std::mem;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use granum::memory::{Access, Allocation, Claim};
use granum::space::Replay;
use granum::{Error, Fault, Graph, Result};
use parking_lot::Mutex;

use crate::Pool;
use crate::space::Device;
use crate::uses::Uses;

type Step<'a> = Box<dyn Fn(&Pool) -> Result<(), Fault> + Send + Sync + 'a>;

#[derive(Default)]
struct Recording {
    steps: Vec<(&'static str, Step<'static>)>,
    uses: Vec<(Arc<Allocation>, Access)>,
    claims: Vec<Claim>,
}

/// A capture, which the handles that it was given to may outlive.
pub(crate) struct Recorder(Mutex<State>);

struct State {
    /// The work so far; `None` once the capture has ended.
    recording: Option<Recording>,
    /// The threads that have recorded, less the one that ended the capture. They may be midway through
    /// an algorithm, whose later steps must not run without the earlier ones.
    threads: Vec<ThreadId>,
}

impl Recorder {
    pub fn new() -> Self {
        Self(Mutex::new(State { recording: Some(Recording::default()), threads: Vec::new() }))
    }

    /// Whether the calling thread's work comes here, to be recorded or else refused.
    pub fn intercepts(&self) -> bool {
        let state = self.0.lock();
        state.recording.is_some() || state.threads.contains(&thread::current().id())
    }

    /// Appends `step`.
    ///
    /// # Safety
    ///
    /// It borrows nothing but what `uses` describes.
    pub unsafe fn record(
        &self,
        label: &'static str,
        uses: &Uses<'_>,
        step: Step<'_>,
    ) -> Result<()> {
        let shared = uses.share(label)?;
        let State { recording, threads } = &mut *self.0.lock();
        let ended =
            || Error::NotCapturable { label: label.into(), reason: "the capture has ended" };
        let recording = recording.as_mut().ok_or_else(ended)?;
        if !threads.contains(&thread::current().id()) {
            threads.push(thread::current().id());
        }
        for (allocation, access) in shared {
            recording.claims.push(allocation.claim(access));
            recording.uses.push((allocation, access));
        }
        // SAFETY: `share` refuses every borrow but those of allocations. The graph keeps those
        // alive, and takes the step's access to them for each replay.
        recording.steps.push((label, unsafe { mem::transmute::<Step<'_>, Step<'static>>(step) }));
        Ok(())
    }

    /// Ends the capture.
    pub fn close(&self, device: Arc<Device>) -> Graph {
        let State { recording, threads } = &mut *self.0.lock();
        threads.retain(|&other| other != thread::current().id());
        let Recording { steps, uses, claims } = recording.take().unwrap_or_default();
        // SAFETY: each step came with its uses.
        unsafe { Graph::new(Steps { device, steps, _claims: claims }, uses) }
    }
}

struct Steps {
    device: Arc<Device>,
    steps: Vec<(&'static str, Step<'static>)>,
    _claims: Vec<Claim>,
}

impl Replay for Steps {
    unsafe fn replay(&self) -> Result<()> {
        self.steps.iter().try_for_each(|(label, step)| self.device.run(label, step))
    }
}
