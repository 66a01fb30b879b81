//! Streams, events and graphs.
//!
//! These go through `cust::sys`: cust's own streams always block on the null stream, its events
//! cannot be waited for twice, and it has no graphs.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use cust::event::EventFlags;
use cust::stream::StreamFlags;
use cust::sys::{self, CUresult, CUstreamCaptureMode};
use granum_core::Result;
use granum_gpu::driver::{Command, Event, Graph, Queue, Span};

use crate::api::check;
use crate::context::{Context, Owned};
use crate::function::CudaFunction;

pub(crate) struct CudaQueue(Owned<sys::CUstream_st>);
struct CudaEvent(Owned<sys::CUevent_st>);
struct CudaGraph(Owned<sys::CUgraphExec_st>);

impl Graph for CudaGraph {}

#[inline]
fn ours<T: Any>(object: &dyn Any) -> &T {
    object.downcast_ref().expect("the runtime gives a driver only its own objects")
}

impl CudaQueue {
    pub(crate) fn new(context: Context) -> Result<Self> {
        // SAFETY: these are a stream's two ends.
        unsafe {
            let make = |stream| sys::cuStreamCreate(stream, StreamFlags::NON_BLOCKING.bits());
            Owned::new(context, make, sys::cuStreamDestroy_v2).map(Self)
        }
    }

    #[inline]
    fn call(&self, call: impl FnOnce(sys::CUstream) -> CUresult) -> Result<()> {
        self.0.context.with(|| check(call(self.0.raw)))
    }
}

impl Queue for CudaQueue {
    unsafe fn submit(&mut self, command: Command<'_>) -> Result<()> {
        let address = |span: Span<'_>| span.buffer.address() + span.offset as u64;
        // SAFETY: the caller keeps the function and the memory alive.
        self.call(|stream| unsafe {
            match command {
                Command::Launch { function, teams, arguments } => {
                    ours::<CudaFunction>(function).launch(stream, teams, arguments)
                }
                Command::Copy { destination, source, bytes } => {
                    sys::cuMemcpyAsync(address(destination), address(source), bytes, stream)
                }
                Command::Zero { destination, bytes } => {
                    sys::cuMemsetD8Async(address(destination), 0, bytes, stream)
                }
            }
        })
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn signal(&mut self, timed: bool) -> Result<Arc<dyn Event>> {
        let flags = if timed { EventFlags::DEFAULT } else { EventFlags::DISABLE_TIMING };
        // SAFETY: these are an event's two ends, and it may be destroyed while pending.
        unsafe {
            let make = |event| sys::cuEventCreate(event, flags.bits());
            let event = Owned::new(self.0.context, make, sys::cuEventDestroy_v2)?;
            self.call(|stream| sys::cuEventRecord(event.raw, stream))?;
            Ok(Arc::new(CudaEvent(event)))
        }
    }

    fn wait_for(&mut self, event: &dyn Event) -> Result<()> {
        // SAFETY: both handles are alive, and the driver does not need the event afterwards.
        self.call(|stream| unsafe {
            sys::cuStreamWaitEvent(stream, ours::<CudaEvent>(event).0.raw, 0)
        })
    }

    fn elapsed(&mut self, start: &dyn Event, end: &dyn Event) -> Result<Duration> {
        let [start, end] = [start, end].map(|event| ours::<CudaEvent>(event).0.raw);
        let mut milliseconds = 0.0;
        // SAFETY: both events are alive, and the call writes one live local.
        self.call(|_| unsafe { sys::cuEventElapsedTime(&mut milliseconds, start, end) })?;
        Ok(Duration::from_secs_f64(f64::from(milliseconds.max(0.0)) / 1e3))
    }

    fn instantiate(&mut self, commands: &[Command<'_>]) -> Result<Box<dyn Graph>> {
        // On a stream of its own, and relaxed, a capture constrains no other thread or event.
        let (context, mode) = (self.0.context, CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED);
        let mut recorder = Self::new(context)?;
        // SAFETY: a capturing stream runs nothing, and each handle is paired with its destructor.
        unsafe {
            recorder.call(|stream| sys::cuStreamBeginCapture_v2(stream, mode))?;
            let recorded = commands.iter().try_for_each(|&command| recorder.submit(command));
            let end = |graph| sys::cuStreamEndCapture(recorder.0.raw, graph);
            let graph = recorded.and(Owned::new(context, end, sys::cuGraphDestroy))?;
            let make = |executable| sys::cuGraphInstantiateWithFlags(executable, graph.raw, 0);
            Ok(Box::new(CudaGraph(Owned::new(context, make, sys::cuGraphExecDestroy)?)))
        }
    }

    unsafe fn replay(&mut self, graph: &dyn Graph) -> Result<()> {
        // SAFETY: the caller keeps the graph and its memory alive.
        self.call(|stream| unsafe { sys::cuGraphLaunch(ours::<CudaGraph>(graph).0.raw, stream) })
    }
}

impl Event for CudaEvent {
    fn is_done(&self) -> Result<bool> {
        // SAFETY: the event is alive.
        self.0.context.with(|| match unsafe { sys::cuEventQuery(self.0.raw) } {
            CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            result => check(result).map(|()| true),
        })
    }

    fn wait(&self) -> Result<()> {
        // SAFETY: the event is alive.
        self.0.context.with(|| check(unsafe { sys::cuEventSynchronize(self.0.raw) }))
    }
}
