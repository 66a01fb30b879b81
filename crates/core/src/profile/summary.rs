//! The tables that `GRANUM_PROFILE` prints.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

#[derive(Default)]
struct Timing {
    calls: u64,
    total: Duration,
}

#[derive(Default)]
struct Bytes {
    in_use: usize,
    peak: usize,
}

#[derive(Default)]
pub(super) struct Summary {
    /// By space and label.
    times: BTreeMap<(String, String), Timing>,
    memory: BTreeMap<String, Bytes>,
}

impl Summary {
    pub fn add_time(&mut self, space: String, label: &str, time: Duration) {
        let timing = self.times.entry((space, label.into())).or_default();
        timing.calls += 1;
        timing.total += time;
    }

    /// Returns the bytes that are then in use.
    pub fn change_memory(&mut self, space: &str, change: impl FnOnce(usize) -> usize) -> usize {
        let bytes = self.memory.entry(space.into()).or_default();
        bytes.in_use = change(bytes.in_use);
        bytes.peak = bytes.peak.max(bytes.in_use);
        bytes.in_use
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut times: Vec<_> = self.times.iter().collect();
        times.sort_by_key(|(_, timing)| Reverse(timing.total));
        let all: Duration = self.times.values().map(|timing| timing.total).sum();
        writeln!(f, "Granum profile of process {}", std::process::id())?;
        writeln!(f, "    total ms  share      calls      mean µs  space      kernel")?;
        for ((space, label), Timing { calls, total }) in times {
            let share = 100.0 * total.div_duration_f64(all.max(Duration::from_nanos(1)));
            let milliseconds = total.as_secs_f64() * 1e3;
            let mean = milliseconds * 1e3 / *calls as f64;
            // A label stays on its line, and cannot drive the terminal.
            let label = label.replace(char::is_control, " ");
            writeln!(
                f,
                "{milliseconds:12.3} {share:5.1}% {calls:10} {mean:12.1}  {space:10} {label}"
            )?;
        }
        writeln!(f, "    peak MiB  memory")?;
        self.memory.iter().try_for_each(|(space, bytes)| {
            writeln!(f, "{:12.3}  {space}", bytes.peak as f64 / f64::from(1 << 20))
        })
    }
}
