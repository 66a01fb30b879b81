//! What launches and allocations cost the host.

use anyhow::Result;
use granum::prelude::*;

use crate::measure::{Outcome, digest, median, wall_time};
use crate::programs::STREAM;
use crate::table::{Table, ask};

const LAUNCH_LEN: usize = 256;
/// Launches timed together: too few to fill the driver's queue.
const BATCH: u32 = 100;
const VIEW_BYTES: usize = 8 << 20;

pub fn gpu<E: ExecutionSpace>(table: &mut Table<E>) {
    let peer = ask("plain CUDA launch", STREAM, format!("launch {LAUNCH_LEN} {BATCH}"));
    table.add("launch_cost", peer, launch);
    let peer = ask("cudaMallocAsync + memset + free", STREAM, format!("allocate {VIEW_BYTES}"));
    table.add("allocate_8MiB", peer, allocate);
}

fn launch<E: ExecutionSpace>(exec: &E) -> Result<Outcome> {
    let mut y = View::<u32, 1, _>::zeros(exec, "y", [LAUNCH_LEN])?;
    let time = median(|| {
        exec.fence()?;
        let launch = |_| exec.parallel_for(&mut y, kernel!(|i, y| *y = i as u32));
        Ok(wall_time(|| (0..BATCH).try_for_each(launch))? / BATCH)
    })?;
    Ok(Outcome::new(time, digest(exec, &y)?))
}

fn allocate<E: ExecutionSpace>(exec: &E) -> Result<Outcome> {
    let zeros = || View::<f64, 1, _>::zeros(exec, "x", [VIEW_BYTES / size_of::<f64>()]);
    let time = median(|| {
        exec.fence()?;
        wall_time(|| zeros().map(drop))
    })?;
    Ok(Outcome::new(time, digest(exec, &zeros()?)?))
}
