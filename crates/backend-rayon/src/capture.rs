//! Graphs, as lists of launches that own their kernels.

use std::mem;
use std::sync::Arc;

use granum::memory::{Access, Allocation, Claim};
use granum::space::{Recorder, Replay};
use granum::{Fault, Graph, Result};

use crate::Pool;
use crate::space::Device;
use crate::uses::Uses;

type Step<'a> = Box<dyn Fn(&Pool) -> Result<(), Fault> + Send + Sync + 'a>;

#[derive(Default)]
pub(crate) struct Recording {
    steps: Vec<(&'static str, Step<'static>)>,
    uses: Vec<(Arc<Allocation>, Access)>,
    claims: Vec<Claim>,
}

impl Recording {
    /// Appends `step` to the recording of `recorder`.
    ///
    /// # Safety
    ///
    /// It borrows nothing but what `uses` describes.
    pub unsafe fn append(
        recorder: &Recorder<Self>,
        label: &'static str,
        uses: &Uses<'_>,
        step: Step<'_>,
    ) -> Result<()> {
        let shared = uses.share(label)?;
        // SAFETY: `share` refuses every borrow but those of allocations. The graph keeps those
        // alive, and takes the step's access to them for each replay.
        let step = unsafe { mem::transmute::<Step<'_>, Step<'static>>(step) };
        recorder.record(label, |recording| {
            for (allocation, access) in shared {
                recording.claims.push(allocation.claim(access));
                recording.uses.push((allocation, access));
            }
            recording.steps.push((label, step));
        })
    }

    pub fn into_graph(self, device: Arc<Device>) -> Graph {
        let Self { steps, uses, claims } = self;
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
