//! Graphs, as lists of launches that own their kernels.

use std::mem;
use std::sync::Arc;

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

/// A capture in progress. Once it is closed, handles that outlive it run their work as usual.
pub(crate) struct Recorder(Mutex<Option<Recording>>);

impl Recorder {
    pub fn new() -> Self {
        Self(Mutex::new(Some(Recording::default())))
    }

    pub fn is_open(&self) -> bool {
        self.0.lock().is_some()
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
        let mut recording = self.0.lock();
        let ended =
            || Error::NotCapturable { label: label.into(), reason: "the capture has ended" };
        let recording = recording.as_mut().ok_or_else(ended)?;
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
        let Recording { steps, uses, claims } = self.0.lock().take().unwrap_or_default();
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
