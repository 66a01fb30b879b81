//! What a GPU backend implements: the thin, unsafe layer under the shared runtime.
//!
//! A driver compiles programs, allocates buffers and runs commands in order. Pooling, staging,
//! hazards between queues, fault reporting, caching and graph capture are all done above it.

use std::any::Any;
use std::ptr::NonNull;
use std::sync::Arc;

use granum_core::ir::Program;
use granum_core::lower::Target;
use granum_core::{Properties, Result};

use crate::streams::Handle;

/// A GPU interface, such as CUDA.
///
/// # Safety
///
/// Its devices, and all that they make, do what this module says of them.
pub unsafe trait Driver: Copy + Send + Sync + 'static {
    /// Its name, as `GRANUM_BACKEND` spells it.
    const NAME: &'static str;

    /// Its devices, by ordinal; at least one.
    ///
    /// # Errors
    ///
    /// [`Unavailable`](granum_core::Error::Unavailable), with the cause and what to install.
    fn devices() -> Result<Vec<Properties>>;

    /// Opens one of [`devices`](Self::devices). The runtime does so once a process.
    ///
    /// # Errors
    ///
    /// [`Unavailable`](granum_core::Error::Unavailable), with the cause and what to install.
    ///
    /// # Safety
    ///
    /// The caller treats the device as the runtime does: programs are
    /// [valid](granum_core::ir::validate), a source is its program's translation, sizes and commands
    /// are as this module says, and no object goes to another device.
    ///
    /// ```compile_fail,E0133
    /// fn open<D: granum_gpu::driver::Driver>() {
    ///     _ = D::open(0);
    /// }
    /// ```
    unsafe fn open(ordinal: usize) -> Result<Box<dyn Device>>;
}

/// An open device. Any thread may call any method.
pub trait Device: Send + Sync {
    /// Its identity and limits.
    fn properties(&self) -> &Properties;

    /// What kernels are lowered for.
    fn target(&self) -> Target {
        let &Properties { warp_width, forward_progress, .. } = self.properties();
        Target { forward_progress, ..Target::new(warp_width as u32) }
    }

    /// The most bytes in a launch's argument block.
    fn max_argument_bytes(&self) -> usize;

    /// Everything besides the source that [`compile`](Self::compile)'s output depends on:
    /// architecture, compiler version, options. Part of the disk cache's key.
    fn compiler_identity(&self) -> String;

    /// Emits source code or SPIR-V. `label` is for errors only.
    ///
    /// # Errors
    ///
    /// [`Unsupported`](granum_core::Error::Unsupported) if the device lacks a feature.
    fn translate(&self, label: &str, program: &Program) -> Result<Vec<u8>>;

    /// Turns [`translate`](Self::translate)'s output into what the disk cache keeps.
    ///
    /// # Errors
    ///
    /// The compiler is missing or fails.
    fn compile(&self, label: &str, program: &Program, source: &[u8]) -> Result<Vec<u8>>;

    /// Makes a compiled program launchable.
    ///
    /// # Errors
    ///
    /// The driver refuses it.
    ///
    /// # Safety
    ///
    /// `source` and `binary` are what this device's identity makes of `program`.
    unsafe fn load(
        &self,
        program: &Program,
        source: &[u8],
        binary: &[u8],
    ) -> Result<Arc<dyn Function>>;

    /// Allocates `bytes` uninitialised bytes, a non-zero multiple of 256, aligned to 256.
    /// `None` if there is no room.
    ///
    /// # Errors
    ///
    /// Any other failure of the driver.
    fn allocate(&self, bytes: usize, placement: Placement) -> Result<Option<Arc<dyn Buffer>>>;

    /// A new queue, independent of the others.
    ///
    /// # Errors
    ///
    /// The driver fails.
    fn queue(&self) -> Result<Box<dyn Queue>>;

    /// A queue on another library's stream, if this interface has streams.
    ///
    /// # Safety
    ///
    /// The stream is this device's, and outlives the queue.
    unsafe fn adopt_stream(&self, _stream: Handle) -> Option<Box<dyn Queue>> {
        None
    }
}

/// Where a buffer lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// The device's own memory.
    Device,
    /// Pinned, cached host memory that the device can address, coherent with the host.
    Mapped,
}

/// Allocated memory, freed on drop. The runtime drops it only when no command uses it.
pub trait Buffer: Any + Send + Sync {
    /// The address at which kernels see it.
    fn address(&self) -> u64;

    /// The address at which the host sees a [`Placement::Mapped`] buffer.
    fn mapped(&self) -> Option<NonNull<u8>>;
}

/// A loaded program. It knows its own team size and scratch size.
pub trait Function: Any + Send + Sync {}

/// A point in a queue's order.
pub trait Event: Any + Send + Sync {
    /// Whether the queue has passed it.
    ///
    /// # Errors
    ///
    /// The driver fails.
    fn is_done(&self) -> Result<bool>;

    /// Blocks until the queue has passed it; what came before is then visible in mapped buffers.
    ///
    /// # Errors
    ///
    /// The driver fails.
    fn wait(&self) -> Result<()>;
}

/// Commands prepared for replay. The runtime drops it only when no replay is in flight.
pub trait Graph: Any + Send + Sync {}

/// A place in a buffer.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    /// The buffer.
    pub buffer: &'a dyn Buffer,
    /// The byte offset in it, of any alignment.
    pub offset: usize,
}

/// Work for a queue. No count in it is zero.
#[derive(Clone, Copy)]
pub enum Command<'a> {
    /// Runs at least `teams` teams, with indices from 0 and no index twice.
    Launch {
        /// The program.
        function: &'a dyn Function,
        /// The number of teams, up to [`Command::MAX_TEAMS`].
        teams: u64,
        /// The argument block, which the driver copies.
        arguments: &'a [u8],
    },
    /// Copies between ranges that do not overlap.
    Copy {
        /// Where to.
        destination: Span<'a>,
        /// Where from.
        source: Span<'a>,
        /// How many bytes.
        bytes: usize,
    },
    /// Fills a range with zeros.
    Zero {
        /// Where.
        destination: Span<'a>,
        /// How many bytes.
        bytes: usize,
    },
}

impl Command<'_> {
    /// The most teams in a launch.
    pub const MAX_TEAMS: u64 = 1 << 37;
}

/// Runs commands in order, each seeing the writes of those before it: a stream.
///
/// Every method fails with [`Driver`](granum_core::Error::Driver) if the driver does, or with
/// [`DeviceLost`](granum_core::Error::DeviceLost) if no command will ever run again. One that gives
/// [`OutOfMemory`](granum_core::Error::OutOfMemory) has done nothing, and the runtime calls it again
/// with its pools trimmed. The runtime drops a queue only when it is idle.
#[allow(clippy::missing_errors_doc, reason = "stated once above")]
pub trait Queue: Send {
    /// Adds a command. The driver may hold it back for a while to batch it with later ones.
    ///
    /// # Safety
    ///
    /// Its function and buffers are this device's, and they and all the memory that its arguments
    /// address stay alive, and free of conflicting accesses, until it is done.
    unsafe fn submit(&mut self, command: Command<'_>) -> Result<()>;

    /// The stream that other libraries know it as, if this interface has streams.
    fn stream(&self) -> Option<Handle> {
        None
    }

    /// Starts whatever is held back.
    fn flush(&mut self) -> Result<()>;

    /// Flushes, and marks the end of what has been submitted. A `timed` event can be given to
    /// [`elapsed`](Self::elapsed).
    fn signal(&mut self, timed: bool) -> Result<Arc<dyn Event>>;

    /// Makes later commands wait for an event of another queue of this device.
    fn wait_for(&mut self, event: &dyn Event) -> Result<()>;

    /// The device's time between two of this queue's timed events, both done.
    fn elapsed(&mut self, start: &dyn Event, end: &dyn Event) -> Result<std::time::Duration>;

    /// Prepares `commands`, at least one, for replay in order. Nothing runs.
    fn instantiate(&mut self, commands: &[Command<'_>]) -> Result<Box<dyn Graph>>;

    /// Adds the commands of a graph that this queue instantiated; an earlier replay may be pending.
    ///
    /// # Safety
    ///
    /// As for [`submit`](Self::submit), for each of its commands.
    unsafe fn replay(&mut self, graph: &dyn Graph) -> Result<()>;
}
