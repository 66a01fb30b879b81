//! Instances: counted handles on a stream, through which all work is queued.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use granum_core::ir::Header;
use granum_core::memory::{Access, Allocation};
use granum_core::space::Recorder;
use granum_core::{Error, Result};

use super::fault::Tag;
use super::graph::Recording;
use super::step::Step;
use super::stream::Stream;
use super::{Block, Compiled, Context, Use};
use crate::driver::{Command, Placement};

/// An ordered sequence of work on one device. Clones share the sequence, from any thread.
#[derive(Clone)]
pub struct Instance {
    owner: Arc<Owner>,
    /// Where work goes instead of the stream, on the handle that a capture hands out.
    pub(super) recorder: Option<Arc<Recorder<Recording>>>,
}

/// Hands the stream on when the last handle, and the last block that it wrote, is gone.
struct Owner(&'static Stream);

impl Drop for Owner {
    fn drop(&mut self) {
        let is_idle = self.0.tail().wait().and_then(|()| self.0.print()).is_ok();
        self.0.lock().end_diversion();
        if is_idle {
            self.0.end_tenancy();
            self.0.retire();
            self.0.context.spare_streams.lock().push(self.0);
        }
    }
}

impl Instance {
    /// Every allocation starts at a multiple of this.
    pub const ALIGNMENT: usize = 256;

    /// A new instance, independent of the others on `context`.
    ///
    /// # Errors
    ///
    /// The driver fails.
    pub fn new(context: &'static Context) -> Result<Self> {
        let mut spares = context.spare_streams.lock();
        let spare = spares.iter().rposition(|spare| !spare.faults.is_awaited());
        let spare = spare.map(|position| spares.swap_remove(position));
        drop(spares);
        let stream = spare.map_or_else(|| Stream::new(context), Ok)?;
        let instance = Self { owner: Arc::new(Owner(stream)), recorder: None };
        if stream.tail().command == 0 || stream.faults.is_raised() {
            context.with_room(|| stream.lock().rearm())?;
        }
        Ok(instance)
    }

    /// Its device.
    #[inline]
    pub fn context(&self) -> &'static Context {
        self.stream().context
    }

    /// Whether it records work instead of queueing it.
    pub fn is_capturing(&self) -> bool {
        self.open_recorder().is_some()
    }

    /// Allocates `bytes` bytes from the pool.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`], or the driver fails.
    pub fn allocate(&self, label: &str, bytes: usize, zeroed: bool) -> Result<Arc<Allocation>> {
        let piece = self.context().take(Placement::Device, label, bytes, Some(self.stream()))?;
        let address = piece.address();
        let allocation = Allocation::new(label, Block::new(piece, self.direct()));
        if zeroed {
            // SAFETY: the range is the allocation's.
            unsafe { self.zero(&allocation, address, bytes) }?;
            if self.is_capturing() {
                // The view may outlive the capture, and be read before the first replay.
                // SAFETY: as above.
                unsafe { self.direct().zero(&allocation, address, bytes) }?;
            }
        }
        Ok(allocation)
    }

    /// Allocates `bytes` idle bytes of mapped host memory, and gives their host address too.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`], or the driver fails.
    pub fn allocate_mapped(&self, label: &str, bytes: usize) -> Result<(Arc<Allocation>, usize)> {
        let piece = self.context().take(Placement::Mapped, label, bytes, None)?;
        let host = piece.host().as_ptr().expose_provenance();
        Ok((Allocation::new(label, Block::new(piece, self.direct())), host))
    }

    /// Fills `bytes` bytes at `address` with zeros.
    ///
    /// # Errors
    ///
    /// [`Error::WrongDevice`], or the driver fails.
    ///
    /// # Safety
    ///
    /// The range lies in `allocation`, and the caller may write it.
    pub unsafe fn zero(&self, allocation: &Allocation, address: u64, bytes: usize) -> Result<()> {
        let destination = Block::on(self.context(), allocation)?.place_of(address);
        let uses = [(allocation, Access::Write)];
        if bytes == 0 {
            return self.skip(&uses);
        }
        allocation.launched();
        // SAFETY: the caller's promise.
        unsafe { self.run(Step::Zero { destination, bytes }, &uses) }
    }

    /// Queues `teams` teams of `kernel`, after completing the [`Header`] that starts `arguments`
    /// with `count`.
    ///
    /// # Errors
    ///
    /// [`Error::WrongDevice`], too many teams, an earlier fault, or the driver fails.
    ///
    /// # Safety
    ///
    /// `kernel` is this device's, `arguments` is its argument block, and `uses` lists every
    /// allocation that it accesses.
    pub unsafe fn launch(
        &self,
        kernel: &'static Compiled,
        count: u64,
        teams: u64,
        arguments: &mut [u8],
        uses: &[Use<'_>],
    ) -> Result<()> {
        if teams > Command::MAX_TEAMS {
            return Err(Error::Unsupported {
                kernel: kernel.label().into(),
                need: format!("{teams} teams in one launch"),
                device: self.context().properties().name.clone(),
            });
        }
        if teams == 0 {
            return self.skip(uses);
        }
        let stamp = |arguments: &mut [u8], command| {
            let fault_state = self.stream().faults.address;
            let header = Header { fault_state, count, program: Tag::of(kernel, command) };
            arguments[..size_of::<Header>()].copy_from_slice(bytemuck::bytes_of(&header));
        };
        if let Some(recorder) = self.open_recorder() {
            stamp(arguments, 0);
            let arguments = Cow::Owned(arguments.to_vec());
            return self.record(recorder, Some(Step::Launch { kernel, teams, arguments }), uses);
        }
        uses.iter().for_each(|used| used.0.launched());
        self.ordered(self.blocks(uses), |locked| {
            locked.witnesses().settle()?;
            stamp(arguments, locked.stream.tail().command + 1);
            let step = Step::Launch { kernel, teams, arguments: Cow::Borrowed(arguments) };
            // SAFETY: the stream is ordered after other uses, and the pool keeps released memory
            // from others until it has passed this command.
            let mark = unsafe { locked.submit(&step) }?;
            locked.witnesses().launched(mark);
            Ok(())
        })?;
        self.fence_if_synchronous()
    }

    /// Waits for all work queued so far.
    ///
    /// # Errors
    ///
    /// A fault in that work, [`Error::NotCapturable`], or the driver fails.
    pub fn fence(&self) -> Result<()> {
        self.refuse_capture("fence", "the host cannot wait inside a graph")?;
        self.stream().tail().wait()?;
        self.stream().check()
    }

    /// The device's time for the work that `work` queues on this instance.
    ///
    /// # Errors
    ///
    /// Those of `work` and of [`fence`](Self::fence).
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        self.refuse_capture("timer", "the host cannot wait inside a graph")?;
        let signal = || self.stream().lock().queue().signal(true);
        let start = signal()?;
        work()?;
        let end = signal()?;
        end.wait()?;
        self.fence()?;
        self.stream().lock().queue().elapsed(&*start, &*end)
    }

    /// The device address of a `u32` that is zero when a launch of this instance starts. A launch
    /// that changes it must restore it, unless it faults.
    pub fn counter(&self) -> u64 {
        self.stream().faults.counter()
    }

    #[inline]
    pub(super) fn stream(&self) -> &'static Stream {
        self.owner.0
    }

    /// The recorder that takes the calling thread's work, if it is not to be queued.
    #[inline]
    fn open_recorder(&self) -> Option<&Recorder<Recording>> {
        self.recorder.as_deref().filter(|recorder| recorder.intercepts())
    }

    /// The handle that queues work rather than recording it.
    pub(super) fn direct(&self) -> Self {
        Self { owner: Arc::clone(&self.owner), recorder: None }
    }

    pub(crate) fn refuse_capture(&self, label: &str, reason: &'static str) -> Result<()> {
        match self.open_recorder() {
            Some(_) => Err(Error::NotCapturable { label: label.into(), reason }),
            None => Ok(()),
        }
    }

    #[inline]
    pub(super) fn fence_if_synchronous(&self) -> Result<()> {
        if self.context().settings.synchronous { self.fence() } else { Ok(()) }
    }

    /// Stands for work of size zero. A graph still holds its `uses`, by which it learns of a resize.
    pub(super) fn skip(&self, uses: &[Use<'_>]) -> Result<()> {
        match self.open_recorder() {
            Some(recorder) => self.record(recorder, None, uses),
            None => self.blocks(uses).try_for_each(|block| block.map(drop)),
        }
    }

    /// Queues or records a copy or a fill.
    ///
    /// # Safety
    ///
    /// It stays inside `uses`.
    pub(super) unsafe fn run(&self, step: Step<'static>, uses: &[Use<'_>]) -> Result<()> {
        match self.open_recorder() {
            Some(recorder) => self.record(recorder, Some(step), uses),
            // SAFETY: as in `launch`.
            None => self.ordered(self.blocks(uses), |on| unsafe { on.submit(&step) }.map(drop)),
        }
    }
}
