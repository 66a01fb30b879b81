//! The execution space, and the path that all its work takes.

use std::num::NonZero;
use std::sync::{Arc, OnceLock};
use std::time::Instant;
use std::{env, fmt, fs};

use granum::language::Environment;
use granum::space::Recorder;
use granum::{DeviceKind, Error, Fault, Properties, Result, Workers, profile};

use crate::Pool;
use crate::capture::Recording;
use crate::memory::Allocator;
use crate::registry::WARP_WIDTH;
use crate::tuning::LARGE_SCRATCH_BYTES;
use crate::uses::Uses;

/// The host's cores, as an execution space. Clones share its threads.
///
/// ```
/// # extern crate granum_core as granum;
/// use granum::prelude::*;
/// use granum_backend_rayon::Rayon;
///
/// # fn main() -> granum::Result<()> {
/// let exec = Rayon::with_threads(2);
/// let mut squares = View::zeros(&exec, "squares", [4])?;
/// exec.parallel_for(&mut squares, kernel!(|i, square| *square = i * i))?;
/// assert_eq!(squares.to_vec()?, [0, 1, 4, 9]);
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Rayon {
    pub(crate) device: Arc<Device>,
    pub(crate) recorder: Option<Arc<Recorder<Recording>>>,
    /// The most items in a task, if the user has said.
    pub(crate) chunk: Option<NonZero<usize>>,
}

/// What the instances of a space share.
pub(crate) struct Device {
    pub pool: Pool,
    pub properties: Properties,
    pub allocator: Allocator,
}

impl Rayon {
    /// The space that the whole process shares: `RAYON_NUM_THREADS` threads, or one for each core.
    pub fn new() -> Self {
        static SHARED: OnceLock<Rayon> = OnceLock::new();
        SHARED.get_or_init(|| Self::with_threads(0)).clone()
    }

    /// A space with `threads` threads of its own, the launching one included. Zero means as many as
    /// [`new`](Self::new) has.
    pub fn with_threads(threads: usize) -> Self {
        let pool = Pool::new(threads);
        let properties = Properties {
            backend: "rayon",
            ordinal: 0,
            name: processor_name().unwrap_or_else(|| format!("{} processor", env::consts::ARCH)),
            kind: DeviceKind::Cpu,
            compute_units: pool.count(),
            warp_width: WARP_WIDTH as usize,
            max_team_size: Properties::PORTABLE_TEAM_SIZE,
            scratch_bytes: Properties::PORTABLE_SCRATCH_BYTES,
            large_scratch_bytes: LARGE_SCRATCH_BYTES,
            memory_bytes: None,
            forward_progress: true,
        };
        let device = Device { pool, properties, allocator: Allocator::default() };
        Self { device: Arc::new(device), recorder: None, chunk: None }
    }

    /// Frees the workspace that the space keeps for algorithms' next calls.
    pub fn trim(&self) {
        self.device.allocator.trim();
    }

    /// Runs `work` on `kernels` with their views held, or records it if this instance captures.
    ///
    /// `work` captures nothing that borrows, so all that a recording must keep is in `kernels`.
    #[inline]
    pub(crate) fn submit<K: Environment>(
        &self,
        label: &'static str,
        kernels: K,
        work: impl Fn(&Pool, K) -> Result<(), Fault> + Send + Sync,
    ) -> Result<()> {
        let uses = Uses::of(&kernels);
        // SAFETY: the step borrows only its kernels' views and references, which `uses` lists.
        unsafe { self.submit_step(label, &uses, move |pool| work(pool, kernels)) }
    }

    /// Runs `step` with `uses` held, or records it if this instance captures.
    ///
    /// # Safety
    ///
    /// `step` borrows nothing but what `uses` describes.
    #[inline]
    pub(crate) unsafe fn submit_step(
        &self,
        label: &'static str,
        uses: &Uses<'_>,
        step: impl Fn(&Pool) -> Result<(), Fault> + Send + Sync,
    ) -> Result<()> {
        match self.recorder.as_deref().filter(|recorder| recorder.intercepts()) {
            // SAFETY: the contract is the same.
            Some(recorder) => unsafe { Recording::append(recorder, label, uses, Box::new(step)) },
            None => self.run_now(label, uses, &mut |pool| step(pool)),
        }
    }

    /// Runs `step` with `uses` held.
    pub(crate) fn run_now(
        &self,
        label: &str,
        uses: &Uses<'_>,
        step: &mut dyn FnMut(&Pool) -> Result<(), Fault>,
    ) -> Result<()> {
        uses.while_held(|| self.device.run(label, step))
    }
}

impl Device {
    /// Runs one piece of work, whose allocations are held.
    #[inline]
    pub fn run(&self, label: &str, step: impl FnOnce(&Pool) -> Result<(), Fault>) -> Result<()> {
        let _span = profile::span(&self.properties, label);
        let start = profile::is_on().then(Instant::now);
        let outcome = step(&self.pool);
        if let Some(start) = start {
            profile::record(&self.properties, label, start.elapsed());
        }
        outcome.map_err(|fault| Error::Fault { kernel: label.into(), fault })
    }
}

fn processor_name() -> Option<String> {
    let description = fs::read_to_string("/proc/cpuinfo").ok()?;
    let line = description.lines().find(|line| line.starts_with("model name"))?;
    Some(line.split_once(':')?.1.trim().into())
}

impl Default for Rayon {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Rayon {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rayon").field("threads", &self.device.pool.count()).finish_non_exhaustive()
    }
}
