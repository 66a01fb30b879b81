//! Solves a sparse system by conjugate gradients, with a matrix product in three-level teams.
//!
//! ```sh
//! cargo run --release --example cg                   # the 27-point Laplacian on 100³ points
//! cargo run --release --example cg -- 8              # on 8³ points
//! cargo run --release --example cg -- bcsstk14.mtx   # a Matrix Market file, which may be gzipped
//! ```

mod market;
mod solver;
mod sparse;
#[cfg(test)]
mod tests;

use std::ffi::OsString;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use granum::prelude::*;

use crate::solver::{Limits, Status, solve};
use crate::sparse::{Csr, Matrix};

const DEFAULT_POINTS: usize = 100;
/// More points along a side have more entries than 32 bits count.
const MOST_POINTS: usize = 540;
/// The relative residual at which the iteration stops.
const TOLERANCE: f64 = 1e-10;
/// What the true residual may be, since the iteration's own drifts away from it.
const ACCEPTED: f64 = 1e-9;

fn load(argument: Option<OsString>) -> Result<Csr> {
    let Some(argument) = argument else { return Ok(Csr::poisson(DEFAULT_POINTS)) };
    match argument.to_string_lossy().parse::<i64>() {
        Ok(n) if (1..=MOST_POINTS as i64).contains(&n) => Ok(Csr::poisson(n as usize)),
        Ok(n) => bail!("a grid's side has 1 to {MOST_POINTS} points, not {n}"),
        Err(_) => {
            let read = || market::parse(fs::read(&argument)?);
            read().with_context(|| format!("cannot use {}", argument.display()))
        }
    }
}

/// For each row, the sum of `term` of its row, columns and values. This is plain Rust on the host.
fn row_sums(a: &Csr, term: impl Fn(usize, usize, f64) -> f64) -> Vec<f64> {
    let entries = |row: usize| a.starts[row] as usize..a.starts[row + 1] as usize;
    let sum = |row| entries(row).map(|k| term(row, a.columns[k] as usize, a.values[k])).sum();
    (0..a.rows()).map(sum).collect()
}

fn norm(items: impl Iterator<Item = f64>) -> f64 {
    items.fold(0.0, f64::hypot)
}

/// Solves for a right-hand side that excites every mode, and checks the true residual.
fn run<E: ExecutionSpace>(exec: &E, a: &Csr) -> Result<()> {
    let (device, n) = (exec.properties(), a.rows());
    println!("device: {} ({}:{})", device.name, device.backend, device.ordinal);
    println!("matrix: {n} rows, {} entries", a.values.len());
    let wanted: Vec<_> = (0..n).map(|i| 1.0 + (i as f64).powi(2).sin()).collect();
    let b = row_sums(a, |_, j, value| value * wanted[j]);
    let diagonal = row_sums(a, |i, j, value| if i == j { value } else { 0.0 });

    let (matrix, start) = (Matrix::new(exec, a)?, Instant::now());
    let limits = Limits { tolerance: TOLERANCE, iterations: (10 * n).clamp(1000, 100_000) };
    let (x, progress) = solve(exec, &matrix, &diagonal, &b, limits)?;
    let iterations = progress.iterations;
    match progress.status {
        Status::Converged => println!("{iterations} iterations in {:.1?}", start.elapsed()),
        Status::Running => {
            bail!("no convergence in {iterations} iterations: the matrix is nearly singular")
        }
        Status::Indefinite => {
            bail!("the matrix is not positive definite: p·Ap <= 0 in iteration {iterations}")
        }
        Status::Overflowed => {
            bail!("the residual overflows in iteration {iterations}: scale the matrix")
        }
    }

    let ax = row_sums(a, |_, j, value| value * x[j]);
    let residual = norm(b.iter().zip(ax).map(|(b, ax)| b - ax)) / norm(b.iter().copied());
    println!("true relative residual: {residual:.2e}");
    ensure!(residual <= ACCEPTED, "the true residual is over {ACCEPTED:e}");
    Ok(())
}

fn main() -> Result<()> {
    ensure!(env::args_os().len() <= 2, "usage: cg [POINTS | FILE.mtx]");
    let matrix = load(env::args_os().nth(1))?;
    with_backend!(|exec| run(exec, &matrix))?;
    println!("verified");
    Ok(())
}
