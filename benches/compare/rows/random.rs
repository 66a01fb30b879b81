//! Random numbers.

use anyhow::{Result, ensure};
use granum::prelude::*;

use crate::measure::{Outcome, time};
use crate::programs::STREAM;
use crate::table::{Table, ask};

const LEN: usize = 1 << 27;
const SEED: u64 = 1931;
/// How many items are compared with the host's stream.
const COMPARED: usize = 1 << 16;

pub fn gpu<E: ExecutionSpace>(table: &mut Table<E>) {
    table.add("fill_random_f64_2^27", ask("copy", STREAM, format!("copy {LEN}")), fill);
}

fn fill<E: ExecutionSpace>(exec: &E) -> Result<Outcome> {
    let mut x = View::<f64, 1, _>::zeros(exec, "x", [LEN])?;
    let time = time(exec, || FillRandom::new(&mut x, SEED).range(-1000.0..1000.0).run(exec))?;
    let mut stream = RandomPool::new(SEED).stream(0);
    let start = x.slice(..COMPARED)?.to_vec()?;
    let is_stream = start.into_iter().all(|x| x == stream.range(-1000.0..1000.0));
    let positive = exec.parallel_reduce(0..LEN, Sum, kernel!(|i| usize::from(x[i] > 0.0)))?;
    // Six standard deviations.
    let is_balanced = positive.abs_diff(LEN / 2) < 3 * LEN.isqrt();
    ensure!(is_stream && is_balanced, "WRONG RESULT: it is not the host's stream");
    Ok(Outcome::checked(time))
}
