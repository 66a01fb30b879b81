//! HIP's names for the calls on streams, events and graphs.

use granum_core::Result;
use granum_core::ir::Program;
use granum_gpu::driver::Placement;
use granum_gpu::streams::{Call, Kind, StreamApi};
use hip_sys::hiprt as sys;

use crate::api::{Api, Context, Failure, call};
use crate::buffer::HipBuffer;
use crate::function::HipFunction;

impl StreamApi for Context {
    /// The kernel argument segment, less the hidden arguments that the runtime appends.
    const MAX_ARGUMENT_BYTES: usize = 4096 - 256;

    type Function = HipFunction;
    type Buffer = HipBuffer;

    unsafe fn load(self, program: &Program, binary: &[u8]) -> Result<HipFunction> {
        // SAFETY: the caller vouches for the code object.
        Ok(unsafe { HipFunction::load(self, program, binary) }?)
    }

    fn allocate(self, bytes: usize, placement: Placement) -> Result<Option<HipBuffer>> {
        Ok(HipBuffer::new(self, bytes, placement)?)
    }

    #[inline]
    unsafe fn call(self, call: Call<'_, HipFunction>) -> Result<()> {
        let _entered = self.enter()?;
        // SAFETY: the device is current, and the caller vouches for the rest.
        Ok(unsafe { dispatch(self.api, call) }?)
    }
}

/// # Safety
///
/// As for [`StreamApi::call`], with the handles' device current.
#[inline]
unsafe fn dispatch(api: &Api, call: Call<'_, HipFunction>) -> Result<(), Failure> {
    // SAFETY: the caller vouches for the handles, outputs and memory.
    unsafe {
        match call {
            Call::CreateStream { out } => {
                call!(api, hipStreamCreateWithFlags(out.cast(), sys::hipStreamNonBlocking))
            }
            Call::Launch { stream, function, teams, arguments } => {
                function.launch(stream.cast(), teams, arguments)
            }
            Call::Copy { stream, to, from, bytes } => {
                let kind = sys::hipMemcpyKind::hipMemcpyDefault;
                call!(api, hipMemcpyAsync(to as _, from as _, bytes, kind, stream.cast()))
            }
            Call::Zero { stream, to, bytes } => {
                call!(api, hipMemsetAsync(to as _, 0, bytes, stream.cast()))
            }
            Call::CreateEvent { out, timed } => {
                let flags = if timed { sys::hipEventDefault } else { sys::hipEventDisableTiming };
                call!(api, hipEventCreateWithFlags(out.cast(), flags))
            }
            Call::RecordEvent { event, stream } => {
                call!(api, hipEventRecord(event.cast(), stream.cast()))
            }
            Call::WaitEvent { stream, event } => {
                call!(api, hipStreamWaitEvent(stream.cast(), event.cast(), 0))
            }
            Call::QueryEvent { pending, event } => {
                let outcome = call!(api, hipEventQuery(event.cast()));
                *pending =
                    outcome.is_err_and(|failure| failure.is(sys::hipError_t::hipErrorNotReady));
                if *pending { Ok(()) } else { outcome }
            }
            Call::SynchronizeEvent { event } => call!(api, hipEventSynchronize(event.cast())),
            Call::ElapsedTime { out, start, end } => {
                call!(api, hipEventElapsedTime(out, start.cast(), end.cast()))
            }
            Call::BeginCapture { stream } => {
                let mode = sys::hipStreamCaptureMode::hipStreamCaptureModeRelaxed;
                call!(api, hipStreamBeginCapture(stream.cast(), mode))
            }
            Call::EndCapture { out, stream } => {
                call!(api, hipStreamEndCapture(stream.cast(), out.cast()))
            }
            Call::Instantiate { out, graph } => {
                call!(api, hipGraphInstantiateWithFlags(out.cast(), graph.cast(), 0))
            }
            Call::Replay { executable, stream } => {
                call!(api, hipGraphLaunch(executable.cast(), stream.cast()))
            }
            Call::Destroy(Kind::Stream, raw) => call!(api, hipStreamDestroy(raw.cast())),
            Call::Destroy(Kind::Event, raw) => call!(api, hipEventDestroy(raw.cast())),
            Call::Destroy(Kind::Graph, raw) => call!(api, hipGraphDestroy(raw.cast())),
            Call::Destroy(Kind::Executable, raw) => call!(api, hipGraphExecDestroy(raw.cast())),
        }
    }
}
