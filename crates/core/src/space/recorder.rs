//! Whose work a capture takes, and for how long.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use crate::{Error, Result};

/// A backend's [`capture`](super::Backend::capture) into an `R`, which the handles that it was given
/// to may outlive. They then run their work as usual, except on other threads that have recorded.
pub struct Recorder<R>(Mutex<State<R>>);

struct State<R> {
    /// The work so far; `None` once the capture has ended.
    recording: Option<R>,
    /// The threads that have recorded, less the one that ended the capture. They may be midway through
    /// an algorithm, whose later steps must not run without the earlier ones.
    threads: Vec<ThreadId>,
}

impl<R: Default> Recorder<R> {
    /// Hands `work` a new recorder, and gives what has been recorded when it returns.
    ///
    /// # Errors
    ///
    /// Those of `work`.
    pub fn capture(work: impl FnOnce(Arc<Self>) -> Result<()>) -> Result<R> {
        let state = State { recording: Some(R::default()), threads: Vec::new() };
        let recorder = Arc::new(Self(Mutex::new(state)));
        // Even after a panic the capture ends, or a handle that outlives it would swallow work.
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(Arc::clone(&recorder))));
        let mut state = recorder.lock();
        state.threads.retain(|&other| other != thread::current().id());
        let recording = state.recording.take().unwrap_or_default();
        drop(state);
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload)).map(|()| recording)
    }

    /// Whether the calling thread's work comes here, to be recorded or else refused.
    pub fn intercepts(&self) -> bool {
        let state = self.lock();
        state.recording.is_some() || state.threads.contains(&thread::current().id())
    }

    /// Lets `append` add the work called `label` to the recording.
    ///
    /// # Errors
    ///
    /// [`Error::NotCapturable`] once the capture has ended.
    pub fn record(&self, label: &str, append: impl FnOnce(&mut R)) -> Result<()> {
        let State { recording, threads } = &mut *self.lock();
        let ended =
            || Error::NotCapturable { label: label.into(), reason: "the capture has ended" };
        let recording = recording.as_mut().ok_or_else(ended)?;
        if !threads.contains(&thread::current().id()) {
            threads.push(thread::current().id());
        }
        append(recording);
        Ok(())
    }

    fn lock(&self) -> MutexGuard<'_, State<R>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
