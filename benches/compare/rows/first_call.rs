//! The first sort in a process, which `--beyond` adds. Its peer is the time that it may take.

use std::env;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use granum::prelude::*;

use crate::input::Distribution::Uniform;
use crate::input::key;
use crate::measure::{Outcome, wall_time};
use crate::table::Table;

const LEN: usize = 1_000_003;
/// The rows: their names, whether the caches on disk are filled, and their budgets.
const ROWS: [(&str, bool, Duration); 2] = [
    ("first_sort_cold", false, Duration::from_secs(3)),
    ("first_sort_warm", true, Duration::from_millis(50)),
];
/// Set in a process that is started to sort once.
const IS_FRESH: &str = "GRANUM_COMPARE_FRESH";
/// Where Granum and the drivers keep compiled kernels.
const CACHES: [&str; 4] =
    ["GRANUM_CACHE_DIR", "CUDA_CACHE_PATH", "__GL_SHADER_DISK_CACHE_PATH", "XDG_CACHE_HOME"];

pub fn gpu<E: ExecutionSpace>(table: &mut Table<E>) {
    for &(name, is_warm, budget) in table.beyond(&ROWS) {
        let peer = Box::new(move |_: &mut _| Ok(("budget", Outcome::checked(budget))));
        table.add(name, peer, move |exec| {
            if env::var_os(IS_FRESH).is_some() {
                return sort_once(exec);
            }
            let (row, caches) =
                (format!("^{}/{name}$", exec.properties().backend), tempfile::tempdir()?);
            let cold = in_new_process(&row, caches.path())?;
            Ok(Outcome::checked(if is_warm { in_new_process(&row, caches.path())? } else { cold }))
        });
    }
}

fn in_new_process(row: &str, caches: &Path) -> Result<Duration> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["--beyond", "--alone", row]).env(IS_FRESH, "1");
    let output = command.envs(CACHES.map(|name| (name, caches))).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let record = csv::Reader::from_reader(&output.stdout[..]).into_records().next();
    let microseconds: f64 = record.context("the new process gave no row")??[2].parse()?;
    Ok(Duration::from_secs_f64(microseconds / 1e6))
}

/// The keys come from the host, so that no kernel is compiled before the clock starts.
fn sort_once<E: ExecutionSpace>(exec: &E) -> Result<Outcome> {
    let mut items: Vec<u32> = (0..LEN).map(|index| key(Uniform, 0, index, LEN)).collect();
    let mut keys = View::from_slice(exec, "keys", &items)?;
    exec.fence()?;
    let time = wall_time(|| sort(exec, &mut keys).and_then(|()| exec.fence()))?;
    items.sort_unstable();
    ensure!(keys.to_vec()? == items, "WRONG RESULT: it differs from a sort on the host");
    Ok(Outcome::checked(time))
}
