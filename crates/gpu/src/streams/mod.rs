//! A [`Device`](crate::driver::Device) for interfaces that are shaped like CUDA's, as HIP's is.
//!
//! The vendor's crate names the function for each [`Call`]; their order and lifetimes are here.

mod device;
mod queue;

use std::ffi::c_void;

use granum_core::Result;
use granum_core::ir::Program;

use crate::driver::{Buffer, Driver, Function, Placement};

pub use device::StreamDevice;

/// A stream, an event or a graph, as the vendor's functions know it.
pub type Handle = *mut c_void;

/// A driver whose devices are [`StreamDevice`]s, and so share streams and memory with other code.
pub trait StreamDriver: Driver {}

/// One device's functions. Any thread may call them, and use any handle.
pub trait StreamApi: Copy + Send + Sync + 'static {
    /// The most bytes in a launch's argument block.
    const MAX_ARGUMENT_BYTES: usize;

    /// A loaded kernel.
    type Function: Function;
    /// Allocated memory.
    type Buffer: Buffer;

    /// Makes a compiled program launchable.
    ///
    /// # Errors
    ///
    /// The driver refuses it.
    ///
    /// # Safety
    ///
    /// `binary` is `program`, compiled for this device.
    unsafe fn load(self, program: &Program, binary: &[u8]) -> Result<Self::Function>;

    /// As [`Device::allocate`](crate::driver::Device::allocate).
    ///
    /// # Errors
    ///
    /// The driver fails for another reason than a lack of room.
    fn allocate(self, bytes: usize, placement: Placement) -> Result<Option<Self::Buffer>>;

    /// Makes the device current, and calls the vendor's function.
    ///
    /// # Errors
    ///
    /// The function fails.
    ///
    /// # Safety
    ///
    /// Handles are live and of the kinds that their fields name, and each output may be written.
    /// Work that runs meets the conditions of [`Queue::submit`](crate::driver::Queue::submit).
    unsafe fn call(self, call: Call<'_, Self::Function>) -> Result<()>;
}

/// A function that CUDA and HIP both have, with its arguments.
#[allow(missing_docs, reason = "each field is the parameter of that name, or the output `out`")]
pub enum Call<'a, F> {
    /// Creates a stream that does not wait for the null stream.
    CreateStream { out: *mut Handle },
    /// Runs at least `teams` teams.
    Launch { stream: Handle, function: &'a F, teams: u64, arguments: &'a [u8] },
    /// Copies between device addresses.
    Copy { stream: Handle, to: u64, from: u64, bytes: usize },
    /// Zeroes memory at a device address.
    Zero { stream: Handle, to: u64, bytes: usize },
    /// Creates an event.
    CreateEvent { out: *mut Handle, timed: bool },
    /// Places an event at the end of a stream.
    RecordEvent { event: Handle, stream: Handle },
    /// Makes a stream wait for an event.
    WaitEvent { stream: Handle, event: Handle },
    /// Sets `pending` if the event has not been passed.
    QueryEvent { pending: &'a mut bool, event: Handle },
    /// Blocks until an event has been passed.
    SynchronizeEvent { event: Handle },
    /// Gives the milliseconds between two events.
    ElapsedTime { out: *mut f32, start: Handle, end: Handle },
    /// Starts a capture in the relaxed mode, which lets other threads allocate meanwhile.
    BeginCapture { stream: Handle },
    /// Ends a capture, giving a graph.
    EndCapture { out: *mut Handle, stream: Handle },
    /// Makes an executable of a graph.
    Instantiate { out: *mut Handle, graph: Handle },
    /// Runs an executable.
    Replay { executable: Handle, stream: Handle },
    /// Destroys a handle.
    Destroy(Kind, Handle),
}

/// What a [`Handle`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A stream.
    Stream,
    /// An event, which may be destroyed while it is pending.
    Event,
    /// A captured graph.
    Graph,
    /// An instantiated graph.
    Executable,
}
