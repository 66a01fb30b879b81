//! The file that `GRANUM_TRACE` names, in Chrome's trace event format. Events are written as they
//! come, so a long run's trace takes no memory.

use std::fmt;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use miniserde::json::to_string as quoted;

pub(super) struct Trace {
    path: PathBuf,
    /// The first failure ends the writing.
    file: io::Result<BufWriter<File>>,
    start: Instant,
    /// A track has the work that one thread gave one space, so its events never overlap.
    tracks: Vec<(String, ThreadId)>,
}

impl Trace {
    /// Creates the file, with `%p` in its name replaced by the process's number.
    pub fn create(path: &Path) -> Option<Self> {
        let numbered = |text: &str| text.replace("%p", &process::id().to_string()).into();
        let path = path.to_str().map_or(path.into(), numbered);
        let file = File::create(&path).map(BufWriter::new);
        let mut trace = Self { path, file, start: Instant::now(), tracks: Vec::new() };
        trace.write(
            "[",
            format_args!(r#""ph":"M","name":"process_name","args":{{"name":"Granum"}}"#),
        );
        if trace.file.is_err() {
            trace.finish();
            return None;
        }
        Some(trace)
    }

    pub fn work(&mut self, space: &str, label: &str, end: Instant, time: Duration) {
        let (name, track, time) = (quoted(label), self.track(space), time.as_secs_f64() * 1e6);
        let start = self.microseconds(end) - time;
        self.add(format_args!(
            r#""ph":"X","name":{name},"tid":{track},"ts":{start:.3},"dur":{time:.3}"#
        ));
    }

    pub fn memory(&mut self, space: &str, bytes: usize) {
        let (name, now) = (quoted(&format!("{space} memory")), self.microseconds(Instant::now()));
        self.add(format_args!(
            r#""ph":"C","name":{name},"ts":{now:.3},"args":{{"bytes":{bytes}}}"#
        ));
    }

    /// Completes the file, or says why it could not be written.
    pub fn finish(self) {
        let written =
            self.file.and_then(|mut file| writeln!(file, "]").and_then(|()| file.flush()));
        if let Err(error) = written {
            super::report(&format!("granum: cannot write the trace {:?}: {error}\n", self.path));
        }
    }

    fn microseconds(&self, instant: Instant) -> f64 {
        instant.duration_since(self.start).as_secs_f64() * 1e6
    }

    fn track(&mut self, space: &str) -> usize {
        let key = (space.into(), thread::current().id());
        self.tracks.iter().position(|track| *track == key).unwrap_or_else(|| {
            let (track, name) = (self.tracks.len(), quoted(space));
            self.tracks.push(key);
            self.add(format_args!(
                r#""ph":"M","name":"thread_name","tid":{track},"args":{{"name":{name}}}"#
            ));
            track
        })
    }

    fn add(&mut self, fields: fmt::Arguments<'_>) {
        self.write(",\n", fields);
    }

    fn write(&mut self, separator: &str, fields: fmt::Arguments<'_>) {
        if let Ok(file) = &mut self.file
            && let Err(error) = write!(file, r#"{separator}{{"pid":{},{fields}}}"#, process::id())
        {
            self.file = Err(error);
        }
    }
}
