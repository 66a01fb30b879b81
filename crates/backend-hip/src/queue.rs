//! Streams, events and graphs.

use std::any::Any;
use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use granum_core::Result;
use granum_gpu::cpp;
use granum_gpu::driver::{Command, Event, Graph, Queue, Span};
use hip_sys::hiprt as sys;

use crate::api::{Context, Failure, Owned, call};
use crate::device::HipFunction;

/// The markers `HIP_LAUNCH_PARAM_BUFFER_POINTER`, `_BUFFER_SIZE` and `_END`.
const BUFFER_POINTER: *mut c_void = ptr::without_provenance_mut(1);
const BUFFER_SIZE: *mut c_void = ptr::without_provenance_mut(2);
const END: *mut c_void = ptr::without_provenance_mut(3);

pub(crate) struct HipQueue(Owned<sys::ihipStream_t>);
struct HipEvent(Owned<sys::ihipEvent_t>);
struct HipGraph {
    executable: Owned<sys::hipGraphExec>,
    /// Some ROCm releases refer to a graph's nodes from its executable.
    _graph: Owned<sys::ihipGraph>,
}

fn own<T: Any>(object: &dyn Any) -> &T {
    object.downcast_ref().expect("the runtime gives a queue only its own driver's objects")
}

fn pointer(span: Span<'_>) -> *mut c_void {
    (span.buffer.address() + span.offset as u64) as *mut c_void
}

impl HipQueue {
    pub(crate) fn new(context: Context) -> Result<Self, Failure> {
        // SAFETY: the two functions are a pair.
        let stream = unsafe {
            Owned::new(context, context.api.hipStreamDestroy, |api, raw| {
                call!(api, hipStreamCreateWithFlags(raw, sys::hipStreamNonBlocking))
            })
        };
        stream.map(Self)
    }

    /// # Safety
    ///
    /// As for [`Queue::submit`].
    unsafe fn launch(
        &self,
        function: &HipFunction,
        teams: u64,
        arguments: &[u8],
    ) -> Result<(), Failure> {
        let &HipFunction { raw, threads, scratch_bytes, .. } = function;
        // The hardware counts a grid in threads, with 32 bits a dimension.
        let [x, y] = cpp::grid(teams, i32::MAX as u32 / threads.div_ceil(2));
        let mut size = arguments.len();
        let block = arguments.as_ptr().cast_mut().cast();
        let mut extra = [BUFFER_POINTER, block, BUFFER_SIZE, (&raw mut size).cast(), END];
        let (stream, extra) = (self.0.raw, extra.as_mut_ptr());
        // SAFETY: the caller vouches for the arguments, which the runtime only copies.
        unsafe {
            call!(
                self.0.context.api,
                hipModuleLaunchKernel(
                    raw,
                    x,
                    y,
                    1,
                    threads,
                    1,
                    1,
                    scratch_bytes,
                    stream,
                    ptr::null_mut(),
                    extra
                )
            )
        }
    }
}

impl Queue for HipQueue {
    unsafe fn submit(&mut self, command: Command<'_>) -> Result<()> {
        let (api, stream) = (self.0.context.enter()?, self.0.raw);
        // SAFETY: the caller keeps the memory alive and free of conflicting accesses.
        Ok(unsafe {
            match command {
                Command::Launch { function, teams, arguments } => {
                    self.launch(own(function), teams, arguments)
                }
                Command::Copy { destination, source, bytes } => {
                    let (to, from) = (pointer(destination), pointer(source));
                    let kind = sys::hipMemcpyKind::hipMemcpyDefault;
                    call!(api, hipMemcpyAsync(to, from, bytes, kind, stream))
                }
                Command::Zero { destination, bytes } => {
                    call!(api, hipMemsetAsync(pointer(destination), 0, bytes, stream))
                }
            }
        }?)
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn signal(&mut self, timed: bool) -> Result<Arc<dyn Event>> {
        let context = self.0.context;
        let flags = if timed { sys::hipEventDefault } else { sys::hipEventDisableTiming };
        // SAFETY: the first two functions are a pair, and the event and the stream are live.
        unsafe {
            let event = Owned::new(context, context.api.hipEventDestroy, |api, raw| {
                call!(api, hipEventCreateWithFlags(raw, flags))
            })?;
            call!(context.api, hipEventRecord(event.raw, self.0.raw))?;
            Ok(Arc::new(HipEvent(event)))
        }
    }

    fn wait_for(&mut self, event: &dyn Event) -> Result<()> {
        let event = own::<HipEvent>(event).0.raw;
        // SAFETY: both are live, and the runtime keeps what it needs of the event.
        Ok(unsafe { call!(self.0.context.enter()?, hipStreamWaitEvent(self.0.raw, event, 0)) }?)
    }

    fn elapsed(&mut self, start: &dyn Event, end: &dyn Event) -> Result<Duration> {
        let [start, end] = [start, end].map(|event| own::<HipEvent>(event).0.raw);
        let mut ms = 0.0;
        // SAFETY: the events are live, and the pointer is to a live float.
        unsafe { call!(self.0.context.enter()?, hipEventElapsedTime(&mut ms, start, end)) }?;
        Ok(Duration::try_from_secs_f64(f64::from(ms) / 1e3).unwrap_or_default())
    }

    fn instantiate(&mut self, commands: &[Command<'_>]) -> Result<Box<dyn Graph>> {
        let context = self.0.context;
        // Other threads may be waiting on this queue's events, which a capture on it would break.
        // The relaxed mode lets them allocate meanwhile.
        let mut recorder = Self::new(context)?;
        let (stream, mode) =
            (recorder.0.raw, sys::hipStreamCaptureMode::hipStreamCaptureModeRelaxed);
        // SAFETY: captured commands do not run, and each handle is paired with its destructor.
        unsafe {
            call!(context.api, hipStreamBeginCapture(stream, mode))?;
            let recorded = commands.iter().try_for_each(|&command| recorder.submit(command));
            let graph = Owned::new(context, context.api.hipGraphDestroy, |api, raw| {
                call!(api, hipStreamEndCapture(stream, raw))
            });
            recorded?;
            let graph = graph?;
            let executable = Owned::new(context, context.api.hipGraphExecDestroy, |api, raw| {
                call!(api, hipGraphInstantiateWithFlags(raw, graph.raw, 0))
            })?;
            Ok(Box::new(HipGraph { executable, _graph: graph }))
        }
    }

    unsafe fn replay(&mut self, graph: &dyn Graph) -> Result<()> {
        let graph = own::<HipGraph>(graph).executable.raw;
        // SAFETY: the caller vouches for the graph's commands.
        Ok(unsafe { call!(self.0.context.enter()?, hipGraphLaunch(graph, self.0.raw)) }?)
    }
}

impl Event for HipEvent {
    fn is_done(&self) -> Result<bool> {
        // SAFETY: the event is live.
        match unsafe { call!(self.0.context.enter()?, hipEventQuery(self.0.raw)) } {
            Err(failure) if failure.is(sys::hipError_t::hipErrorNotReady) => Ok(false),
            outcome => Ok(outcome.map(|()| true)?),
        }
    }

    fn wait(&self) -> Result<()> {
        // SAFETY: the event is live.
        Ok(unsafe { call!(self.0.context.enter()?, hipEventSynchronize(self.0.raw)) }?)
    }
}

impl Graph for HipGraph {}
