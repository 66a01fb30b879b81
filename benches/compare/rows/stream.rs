//! Triads, reductions and scans.

use anyhow::Result;
use granum::prelude::*;

use crate::input::{Distribution, Key, keys, summands};
use crate::measure::{Outcome, digest, digest_pair, digest_term, median, time, wall_time};
use crate::programs::{OPENMP, STREAM};
use crate::table::{Table, ask, spelled};

type Workload<E> = fn(&E, usize) -> Result<Outcome>;

/// An odd length for `--beyond`.
const ODD: usize = 5_000_211;

pub fn gpu<E: ExecutionSpace>(table: &mut Table<E>) {
    let rows: [(_, _, _, usize, Workload<E>); _] = [
        ("triad_f64", "plain CUDA kernel", "triad", 1 << 27, triad),
        ("sum_f64", "CUB", "sum", 1 << 27, sum),
        ("argmin_f64", "CUB", "argmin", 1 << 27, argmin),
        ("sum_to_host_f64", "CUB + copy + synchronize", "sum_to_host", 1 << 16, sum_to_host),
        ("scan_f64", "CUB", "scan_f64", 1 << 27, scan_f64),
        ("scan_u32", "CUB", "scan_u32", 1 << 28, scan_u32),
    ];
    for (name, peer, request, len, run) in rows {
        for len in [len].into_iter().chain(table.beyond.then_some(ODD)) {
            let peer = ask(peer, STREAM, format!("{request} {len}"));
            table.add(format!("{name}_{}", spelled(len)), peer, move |exec| run(exec, len));
        }
    }
}

pub fn cpu<E: ExecutionSpace>(table: &mut Table<E>) {
    let rows: [(_, _, &[usize], Workload<E>); _] = [
        ("triad_f64", "triad", &[1 << 10, 1 << 16, 1 << 25], triad),
        ("sum_f64", "sum", &[1 << 16, 1 << 25], sum_to_host),
        ("scan_f64", "scan_f64", &[1 << 25], scan_f64),
    ];
    for (name, request, lengths, run) in rows {
        for len in lengths.iter().copied().chain(table.beyond.then_some(ODD)) {
            let peer = ask("OpenMP", OPENMP, format!("{request} {len}"));
            table.add(format!("{name}_{}", spelled(len)), peer, move |exec| run(exec, len));
        }
    }
}

fn triad<E: ExecutionSpace>(exec: &E, len: usize) -> Result<Outcome> {
    let (b, c) = (summands(exec, 0, len)?, summands(exec, 1, len)?);
    let mut a = View::<f64, 1, _>::zeros(exec, "a", [len])?;
    let time = time(exec, || exec.parallel_for(&mut a, kernel!(|i, a| *a = b[i] + 3.0 * c[i])))?;
    Ok(Outcome::new(time, digest(exec, &a)?))
}

fn sum<E: ExecutionSpace>(exec: &E, len: usize) -> Result<Outcome> {
    let (x, mut total) = (summands(exec, 0, len)?, View::zeros(exec, "total", [])?);
    let time = time(exec, || Reduce::new(&x, Sum).run_into(exec, &mut total))?;
    Ok(Outcome::new(time, digest_term(0, total.value()?)))
}

fn sum_to_host<E: ExecutionSpace>(exec: &E, len: usize) -> Result<Outcome> {
    let (x, mut total) = (summands(exec, 0, len)?, 0.0);
    let time = median(|| wall_time(|| reduce(exec, &x, Sum).map(|sum| total = sum)))?;
    Ok(Outcome::new(time, digest_term(0, total)))
}

pub fn argmin<E: ExecutionSpace>(exec: &E, len: usize) -> Result<Outcome> {
    let (x, mut least) = (summands(exec, 0, len)?, View::zeros(exec, "least", [])?);
    let time = time(exec, || Reduce::new(&x, ArgMin).run_into(exec, &mut least))?;
    let least = least.value()?;
    let digest = digest_pair(digest_term(0, least.index as u64), digest_term(0, least.value));
    Ok(Outcome::new(time, digest))
}

fn scan_f64<E: ExecutionSpace>(exec: &E, len: usize) -> Result<Outcome> {
    scan(exec, &summands(exec, 0, len)?)
}

fn scan_u32<E: ExecutionSpace>(exec: &E, len: usize) -> Result<Outcome> {
    scan::<u32, E>(exec, &keys(exec, Distribution::Uniform, 0, len)?)
}

fn scan<T: Key, E: ExecutionSpace>(exec: &E, x: &View<T, 1, E::Memory>) -> Result<Outcome>
where
    Sum: granum::Reducer<T, Value = T>,
{
    let mut y = View::zeros(exec, "y", [x.len()])?;
    let time = time(exec, || inclusive_scan(exec, x, &mut y, Sum))?;
    Ok(Outcome::new(time, digest(exec, &y)?))
}
