//! CUDA's names for the calls on streams, events and graphs.
//!
//! These go through `cust::sys`: cust's own streams always block on the null stream, its events
//! cannot be waited for twice, and it has no graphs.

use cust::event::EventFlags;
use cust::stream::StreamFlags;
use cust::sys::{self, CUresult, CUstreamCaptureMode};
use granum_core::Result;
use granum_core::ir::Program;
use granum_gpu::driver::Placement;
use granum_gpu::streams::{Call, Kind, StreamApi};

use crate::api::check;
use crate::buffer::CudaBuffer;
use crate::context::Context;
use crate::function::CudaFunction;

impl StreamApi for Context {
    /// The size of a kernel's parameters that every supported driver takes.
    const MAX_ARGUMENT_BYTES: usize = 4096;

    type Function = CudaFunction;
    type Buffer = CudaBuffer;

    unsafe fn load(self, program: &Program, binary: &[u8]) -> Result<CudaFunction> {
        self.with(|| CudaFunction::load(program, binary))
    }

    fn allocate(self, bytes: usize, placement: Placement) -> Result<Option<CudaBuffer>> {
        CudaBuffer::new(self, bytes, placement)
    }

    #[inline]
    unsafe fn call(self, call: Call<'_, CudaFunction>) -> Result<()> {
        // SAFETY: the context is current, and the caller vouches for the rest.
        self.with(|| check(unsafe { dispatch(call) }))
    }
}

/// # Safety
///
/// As for [`StreamApi::call`], with the handles' context current.
#[inline]
unsafe fn dispatch(call: Call<'_, CudaFunction>) -> CUresult {
    // SAFETY: the caller vouches for the handles, outputs and memory.
    unsafe {
        match call {
            Call::CreateStream { out } => {
                sys::cuStreamCreate(out.cast(), StreamFlags::NON_BLOCKING.bits())
            }
            Call::Launch { stream, function, teams, arguments } => {
                function.launch(stream.cast(), teams, arguments)
            }
            Call::Copy { stream, to, from, bytes } => {
                sys::cuMemcpyAsync(to, from, bytes, stream.cast())
            }
            Call::Zero { stream, to, bytes } => sys::cuMemsetD8Async(to, 0, bytes, stream.cast()),
            Call::CreateEvent { out, timed } => {
                let flags = if timed { EventFlags::DEFAULT } else { EventFlags::DISABLE_TIMING };
                sys::cuEventCreate(out.cast(), flags.bits())
            }
            Call::RecordEvent { event, stream } => sys::cuEventRecord(event.cast(), stream.cast()),
            Call::WaitEvent { stream, event } => {
                sys::cuStreamWaitEvent(stream.cast(), event.cast(), 0)
            }
            Call::QueryEvent { pending, event } => {
                let result = sys::cuEventQuery(event.cast());
                *pending = result == CUresult::CUDA_ERROR_NOT_READY;
                if *pending { CUresult::CUDA_SUCCESS } else { result }
            }
            Call::SynchronizeEvent { event } => sys::cuEventSynchronize(event.cast()),
            Call::ElapsedTime { out, start, end } => {
                sys::cuEventElapsedTime(out, start.cast(), end.cast())
            }
            Call::BeginCapture { stream } => {
                let mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
                sys::cuStreamBeginCapture_v2(stream.cast(), mode)
            }
            Call::EndCapture { out, stream } => sys::cuStreamEndCapture(stream.cast(), out.cast()),
            Call::Instantiate { out, graph } => {
                sys::cuGraphInstantiateWithFlags(out.cast(), graph.cast(), 0)
            }
            Call::Replay { executable, stream } => {
                sys::cuGraphLaunch(executable.cast(), stream.cast())
            }
            Call::Destroy(Kind::Stream, raw) => sys::cuStreamDestroy_v2(raw.cast()),
            Call::Destroy(Kind::Event, raw) => sys::cuEventDestroy_v2(raw.cast()),
            Call::Destroy(Kind::Graph, raw) => sys::cuGraphDestroy(raw.cast()),
            Call::Destroy(Kind::Executable, raw) => sys::cuGraphExecDestroy(raw.cast()),
        }
    }
}
