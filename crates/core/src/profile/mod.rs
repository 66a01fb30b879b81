//! What backends report their work and memory to: `tracing` spans, and `GRANUM_PROFILE`.

mod summary;
mod trace;

use std::env;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use summary::Summary;
use trace::Trace;

use crate::Properties;

/// Everything recorded so far.
struct Profile {
    is_printed: bool,
    summary: Summary,
    trace: Option<Trace>,
}

static PROFILE: LazyLock<Option<Mutex<Profile>>> = LazyLock::new(|| {
    let set = |name| env::var_os(name).filter(|value| !value.is_empty());
    let is_printed = set("GRANUM_PROFILE").is_some_and(|value| value != "0");
    let trace = set("GRANUM_TRACE").and_then(|path| Trace::create(path.as_ref()));
    (is_printed || trace.is_some()).then(|| {
        // SAFETY: `finish` uses only statics, which outlive it, and does not unwind.
        unsafe { libc::atexit(finish) };
        Mutex::new(Profile { is_printed, summary: Summary::default(), trace })
    })
});

fn profile() -> Option<MutexGuard<'static, Profile>> {
    PROFILE.as_ref().map(|profile| profile.lock().unwrap_or_else(PoisonError::into_inner))
}

extern "C" fn finish() {
    let Some(mut profile) = profile() else { return };
    if let Some(trace) = profile.trace.take() {
        trace.finish();
    }
    if profile.is_printed {
        report(&profile.summary.to_string());
    }
}

/// Writes to standard error in one piece, so that the reports of MPI ranks do not interleave.
fn report(text: &str) {
    // There is nowhere else to say that it is closed.
    let _ = std::io::Write::write_all(&mut std::io::stderr(), text.as_bytes());
}

/// Whether backends are to time their work and [`record`] it.
#[inline]
pub fn is_on() -> bool {
    PROFILE.is_some()
}

/// Enters the `tracing` span of a launch, copy or replay, until the result is dropped.
#[inline]
pub fn span(device: &Properties, label: &str) -> tracing::span::EnteredSpan {
    let (backend, ordinal) = (device.backend, device.ordinal);
    tracing::debug_span!(target: "granum", "launch", label, backend, ordinal).entered()
}

/// Notes that work with this label took `time` on `device`, and has just ended.
pub fn record(device: &Properties, label: &str, time: Duration) {
    let (end, space) = (Instant::now(), format!("{}:{}", device.backend, device.ordinal));
    let Some(mut profile) = profile() else { return };
    if let Some(trace) = &mut profile.trace {
        trace.work(&space, label, end, time);
    }
    profile.summary.add_time(space, label, time);
}

/// Bytes that count towards a memory space's peak until this is dropped.
#[derive(Debug)]
pub struct Footprint(Option<(String, usize)>);

impl Footprint {
    /// Counts `bytes` in the memory that `space` names.
    pub fn new(bytes: usize, space: impl FnOnce() -> String) -> Self {
        let footprint = Self(is_on().then(|| (space(), bytes)));
        footprint.count(usize::saturating_add);
        footprint
    }

    fn count(&self, change: fn(usize, usize) -> usize) {
        if let Some((space, bytes)) = &self.0
            && let Some(mut profile) = profile()
        {
            let in_use = profile.summary.change_memory(space, |in_use| change(in_use, *bytes));
            if let Some(trace) = &mut profile.trace {
                trace.memory(space, in_use);
            }
        }
    }
}

impl Drop for Footprint {
    fn drop(&mut self) {
        self.count(usize::saturating_sub);
    }
}
