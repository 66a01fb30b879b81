//! Streams, events and graphs.

use std::any::Any;
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use granum_core::Result;

use super::{Call, Handle, Kind, StreamApi};
use crate::driver::{Command, Event, Graph, Queue, Span};

/// A handle that is destroyed on drop.
struct Owned<A: StreamApi> {
    api: A,
    /// None for another library's stream, which is left alone.
    kind: Option<Kind>,
    raw: Handle,
}

// SAFETY: a `StreamApi`'s handles belong to no thread, and its functions lock them.
unsafe impl<A: StreamApi> Send for Owned<A> {}
// SAFETY: as above.
unsafe impl<A: StreamApi> Sync for Owned<A> {}

impl<A: StreamApi> Owned<A> {
    /// # Safety
    ///
    /// `create` gives a sound call that writes a new handle of that `kind`.
    unsafe fn new(
        api: A,
        kind: Kind,
        create: impl FnOnce(*mut Handle) -> Call<'static, A::Function>,
    ) -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: the caller vouches for the call, and its output is a live local.
        unsafe { api.call(create(&raw mut raw)) }?;
        Ok(Self { api, kind: Some(kind), raw })
    }
}

impl<A: StreamApi> Drop for Owned<A> {
    fn drop(&mut self) {
        let Some(kind) = self.kind else { return };
        // A failure here means a dead device, which the next call that can fail reports.
        // SAFETY: the handle is of this kind, and is not used again.
        let _ = unsafe { self.api.call(Call::Destroy(kind, self.raw)) };
    }
}

pub(super) struct Stream<A: StreamApi>(Owned<A>);
struct Marker<A: StreamApi>(Owned<A>);
struct Replayable<A: StreamApi> {
    executable: Owned<A>,
    /// Kept in case the executable refers to its nodes.
    _graph: Owned<A>,
}

impl<A: StreamApi> Graph for Replayable<A> {}

#[inline]
fn ours<T: Any>(object: &dyn Any) -> &T {
    object.downcast_ref().expect("the runtime gives a driver only its own objects")
}

impl<A: StreamApi> Stream<A> {
    pub(super) fn new(api: A) -> Result<Self> {
        // SAFETY: the call makes a stream.
        unsafe { Owned::new(api, Kind::Stream, |out| Call::CreateStream { out }) }.map(Self)
    }

    pub(super) fn borrowed(api: A, raw: Handle) -> Self {
        Self(Owned { api, kind: None, raw })
    }
}

impl<A: StreamApi> Queue for Stream<A> {
    unsafe fn submit(&mut self, command: Command<'_>) -> Result<()> {
        let stream = self.0.raw;
        let address = |span: Span<'_>| span.buffer.address() + span.offset as u64;
        let call = match command {
            Command::Launch { function, teams, arguments } => {
                Call::Launch { stream, function: ours(function), teams, arguments }
            }
            Command::Copy { destination, source, bytes } => {
                Call::Copy { stream, to: address(destination), from: address(source), bytes }
            }
            Command::Zero { destination, bytes } => {
                Call::Zero { stream, to: address(destination), bytes }
            }
        };
        // SAFETY: the caller keeps the function and the memory alive.
        unsafe { self.0.api.call(call) }
    }

    fn stream(&self) -> Option<Handle> {
        Some(self.0.raw)
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn signal(&mut self, timed: bool) -> Result<Arc<dyn Event>> {
        let api = self.0.api;
        // SAFETY: the first call makes an event, and the stream is live.
        unsafe {
            let event = Owned::new(api, Kind::Event, |out| Call::CreateEvent { out, timed })?;
            api.call(Call::RecordEvent { event: event.raw, stream: self.0.raw })?;
            Ok(Arc::new(Marker(event)))
        }
    }

    fn wait_for(&mut self, event: &dyn Event) -> Result<()> {
        let event = ours::<Marker<A>>(event).0.raw;
        // SAFETY: both handles are live, and the driver does not need the event afterwards.
        unsafe { self.0.api.call(Call::WaitEvent { stream: self.0.raw, event }) }
    }

    fn elapsed(&mut self, start: &dyn Event, end: &dyn Event) -> Result<Duration> {
        let [start, end] = [start, end].map(|event| ours::<Marker<A>>(event).0.raw);
        let mut milliseconds = 0.0;
        // SAFETY: both events are live, and the output is a live local.
        unsafe { self.0.api.call(Call::ElapsedTime { out: &raw mut milliseconds, start, end }) }?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    fn instantiate(&mut self, commands: &[Command<'_>]) -> Result<Box<dyn Graph>> {
        // On a stream of its own, a capture disturbs no thread that waits on this one's events.
        let mut recorder = Self::new(self.0.api)?;
        let Owned { api, raw: stream, .. } = recorder.0;
        // SAFETY: a capturing stream runs nothing, and each call makes the kind beside it.
        unsafe {
            api.call(Call::BeginCapture { stream })?;
            let recorded = commands.iter().try_for_each(|&command| recorder.submit(command));
            let end = |out| Call::EndCapture { out, stream };
            let graph = recorded.and(Owned::new(api, Kind::Graph, end))?;
            let instantiate = |out| Call::Instantiate { out, graph: graph.raw };
            let executable = Owned::new(api, Kind::Executable, instantiate)?;
            Ok(Box::new(Replayable { executable, _graph: graph }))
        }
    }

    unsafe fn replay(&mut self, graph: &dyn Graph) -> Result<()> {
        let executable = ours::<Replayable<A>>(graph).executable.raw;
        // SAFETY: the caller keeps the graph and its memory alive.
        unsafe { self.0.api.call(Call::Replay { executable, stream: self.0.raw }) }
    }
}

impl<A: StreamApi> Event for Marker<A> {
    fn is_done(&self) -> Result<bool> {
        let mut pending = false;
        // SAFETY: the event is live.
        unsafe { self.0.api.call(Call::QueryEvent { pending: &mut pending, event: self.0.raw }) }?;
        Ok(!pending)
    }

    fn wait(&self) -> Result<()> {
        // SAFETY: the event is live.
        unsafe { self.0.api.call(Call::SynchronizeEvent { event: self.0.raw }) }
    }
}
