//! Random numbers.

use anyhow::{Result, ensure};
use granum::algorithms::random::Uniform;
use granum::prelude::*;

use crate::measure::{Outcome, time};
use crate::programs::{RANDOM, STREAM};
use crate::table::{Table, ask};

const LEN: usize = 1 << 27;
const SEED: u64 = 1931;
/// How many items are compared with the host's stream.
const COMPARED: usize = 1 << 16;
/// The integers that a range has.
const SIDES: u32 = 1000;

pub fn gpu<E: ExecutionSpace>(table: &mut Table<E>) {
    table.add("fill_random_f64_2^27", ask("copy", STREAM, format!("copy {LEN}")), fill);
    let peer = |request: &str| ask("cuRAND", RANDOM, format!("{request} {LEN}"));
    table.add("fill_random_u32_2^27", peer("words"), |exec| fill_integers(exec, None));
    let dice = ask("cuRAND", RANDOM, format!("integers {LEN} {SIDES}"));
    table.add("fill_random_range_u32_2^27", dice, |exec| fill_integers(exec, Some(SIDES)));
    table.add("fill_normal_f32_2^27", peer("normal_f32"), fill_normal::<f32, E>);
    table.add("fill_normal_f64_2^27", peer("normal_f64"), fill_normal::<f64, E>);
    table.add("pool_normal_f64_2^27", peer("kicks"), kicks);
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

/// Draws from `0..end`, or from the whole type.
fn fill_integers<E: ExecutionSpace>(exec: &E, end: Option<u32>) -> Result<Outcome> {
    let mut x = View::<u32, 1, _>::zeros(exec, "x", [LEN])?;
    let time = time(exec, || match end {
        Some(end) => FillRandom::new(&mut x, SEED).range(0..end).run(exec),
        None => fill_random(exec, &mut x, SEED),
    })?;
    let count = end.map_or(2_f64.powi(32), f64::from);
    let (mean, deviation) = ((count - 1.0) / 2.0, ((count * count - 1.0) / 12.0).sqrt());
    check_moments(exec, kernel!(|i| (f64::from(x[i]) - mean) / deviation), 1.8)?;
    Ok(Outcome::checked(time))
}

fn fill_normal<T: Real + Uniform, E: ExecutionSpace>(exec: &E) -> Result<Outcome> {
    let mut x = View::<T, 1, _>::zeros(exec, "x", [LEN])?;
    let time = time(exec, || FillRandom::new(&mut x, SEED).normal(T::ZERO, T::ONE).run(exec))?;
    check_moments(exec, kernel!(|i| x[i].cast::<f64>()), 3.0)?;
    Ok(Outcome::checked(time))
}

fn kicks<E: ExecutionSpace>(exec: &E) -> Result<Outcome> {
    let (mut x, pool) = (View::<f64, 1, _>::zeros(exec, "x", [LEN])?, RandomPool::new(SEED));
    let time =
        time(exec, || exec.parallel_for(&mut x, kernel!(|i, x| *x = pool.stream(i).normal())))?;
    check_moments(exec, kernel!(|i| x[i]), 3.0)?;
    Ok(Outcome::checked(time))
}

/// Checks that the items have mean 0, variance 1 and this kurtosis, to six standard deviations.
fn check_moments(
    exec: &impl ExecutionSpace,
    item: impl Kernel<(usize,), Output = f64>,
    kurtosis: f64,
) -> Result<()> {
    let powers = kernel!(|i| {
        let x: f64 = item.call(i);
        (x, x * x - 1.0, x * x * x * x - kurtosis)
    });
    let (mean, variance, fourth) = exec.parallel_reduce(0..LEN, (Sum, Sum, Sum), powers)?;
    // A normal's powers, which vary the most, have these variances.
    let errors = [(mean, 1.0), (variance, 2.0), (fourth, 96.0)];
    let are_small =
        errors.iter().all(|(error, variance)| error * error < 36.0 * variance * LEN as f64);
    ensure!(are_small, "WRONG RESULT: its moments are not the distribution's");
    Ok(())
}
