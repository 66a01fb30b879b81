//! Fitting in with other tools and libraries.

#[path = "../common/mod.rs"]
mod common;
#[cfg(any(feature = "cuda", feature = "hip"))]
mod streams;

use std::process::Command;
use std::sync::{Arc, Mutex};
use std::{env, fs, io};

use common::*;
use granum::prelude::*;
use serde_json::Value;

const LABEL: &str = "a \"quoted\"\nlabel, é\\";
const MIB: usize = 1 << 20;

/// Launches one kernel five times, twice of them in a graph, with at most 3 MiB in views.
fn workload(exec: &impl ExecutionSpace) -> Result<()> {
    drop(View::<u8, 1, _>::zeros(exec, "early", [2 * MIB])?);
    let _other = View::<u8, 1, _>::zeros(exec, "other", [2 * MIB])?;
    let mut x = View::<u32, 1, _>::zeros(exec, "x", [MIB / 4])?;
    let count = kernel!("a \"quoted\"\nlabel, é\\", |_: usize, x: &mut u32| *x += 1);
    let mut head = x.slice_mut(..2)?;
    (0..3).try_for_each(|_| exec.parallel_for(&mut head, count))?;
    let graph = exec.capture(|exec| exec.parallel_for(&mut head, count))?;
    (0..2).try_for_each(|_| graph.replay())?;
    assert_eq!(head.to_vec()?, [5, 5]);
    Ok(())
}

#[derive(Default)]
struct Log(Mutex<Vec<u8>>);

impl io::Write for &Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

suite! {
    fn launches_are_spans(exec) {
        let log = Arc::new(Log::default());
        let subscriber = tracing_subscriber::fmt()
            .with_max_level(tracing::Level::DEBUG)
            .with_span_events(tracing_subscriber::fmt::format::FmtSpan::NEW)
            .with_writer(Arc::clone(&log));
        // Tests on other threads would keep a subscriber of this thread alone from being asked.
        tracing::subscriber::set_global_default(subscriber.finish()).unwrap();
        tracing::info_span!("step").in_scope(|| workload(exec))?;
        let log = String::from_utf8(log.0.lock().unwrap().clone()).unwrap();
        let span = format!("step:launch{{label={LABEL:?} backend={:?}", exec.properties().backend);
        assert!(log.matches(&span).count() >= 3, "{log}");
    }
}

/// The standard error of a process that runs `workload` with these variables.
fn run_with(variables: &[(&str, &std::ffi::OsStr)]) -> String {
    let mut child = Command::new(env::current_exe().unwrap());
    let output = child.args(["--exact", "launches_are_spans"]).envs(variables.to_vec()).output();
    let output = output.unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_profile_has_each_kernel_and_the_peak_memory() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let pattern = folder.path().join("trace %p.json");
    let report = run_with(&[("GRANUM_PROFILE", "1".as_ref()), ("GRANUM_TRACE", pattern.as_ref())]);
    let row = report.lines().find(|line| line.ends_with(&LABEL.replace('\n', " "))).expect(&report);
    assert_eq!(row.split_whitespace().nth(2), Some("5"), "{report}");
    let peaks = report.split_once("peak MiB").expect(&report).1;
    assert!(peaks.lines().any(|line| line.trim_start().starts_with("3.000 ")), "{report}");

    let process = report.lines().find_map(|line| line.strip_prefix("Granum profile of process "));
    let path = folder.path().join(format!("trace {}.json", process.expect(&report)));
    let events: Vec<Value> = serde_json::from_str(&fs::read_to_string(path)?)?;
    let launches: Vec<_> = events.iter().filter(|event| event["name"] == LABEL).collect();
    assert_eq!(launches.len(), 5);
    assert!(launches.iter().all(|event| event["ph"] == "X" && event["dur"].is_f64()));
    assert!(events.iter().any(|event| event["args"]["bytes"] == 3 * MIB));

    let report = run_with(&[("GRANUM_TRACE", folder.path().join("no/folder").as_ref())]);
    assert!(report.contains("cannot write the trace") && !report.contains("peak"), "{report}");
    Ok(())
}

#[cfg(feature = "ndarray")]
#[test]
#[should_panic = "`vast` is too large for `ndarray`"]
fn ndarray_gets_no_extent_that_it_forbids() {
    let vast = View::<u8, 2, _>::zeros(&Rayon::new(), "vast", [0, usize::MAX]).unwrap();
    _ = vast.host().as_array();
}

#[cfg(feature = "ndarray")]
#[test]
fn ndarray_views_share_their_elements() -> Result<()> {
    use ndarray::{Array, array, s};

    let (exec, mut x) = (Rayon::new(), Array::<usize, _>::zeros((3, 4)));
    let mut odd = ViewMut::from_array(x.slice_mut(s![1.., 1..;2]), Strided)?;
    exec.parallel_for(&mut odd, kernel!(|[i, j], x| *x = 10 * i + j + 1))?;
    odd.host_mut().as_array_mut().row_mut(0)[0] = 7;
    assert_eq!(x, array![[0, 0, 0, 0], [0, 7, 0, 2], [0, 11, 0, 12]]);

    let columns = ViewRef::from_array(x.t(), ColumnMajor)?;
    assert_eq!(columns.host().as_array().as_ptr(), x.as_ptr());
    assert_eq!(columns.host().as_array(), x.t());
    assert_eq!(ViewRef::from_array(x.slice(s![1..2, ..]), ColumnMajor)?.to_vec()?, [0, 7, 0, 2]);
    assert_eq!(
        ViewRef::from_array(x.slice(s![..0, ..;-1]), Strided)?.host().as_array().dim(),
        (0, 4)
    );

    let refusals = [
        ViewRef::from_array(x.t(), RowMajor).map(drop),
        ViewRef::from_array(x.slice(s![..;-1, ..]), Strided).map(drop),
        ViewRef::from_array(x.row(0).broadcast((2, 4)).unwrap(), Strided).map(drop),
    ];
    assert!(refusals.iter().all(|refusal| matches!(refusal, Err(Error::InvalidArgument { .. }))));
    Ok(())
}
