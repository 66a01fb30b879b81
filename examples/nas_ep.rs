//! The "embarrassingly parallel" kernel of the NAS Parallel Benchmarks: it sums Gaussian deviates,
//! and compares the sums with the published ones. Given a number M instead of a class, it draws 2^M
//! pairs and compares with a serial loop.
//!
//! ```sh
//! cargo run --release --example nas_ep -- S
//! cargo run --release --example nas_ep --features cuda -- A
//! ```

#[path = "nas/ep.rs"]
mod ep;
mod nas;

use std::ops::RangeInclusive;
use std::process::ExitCode;
use std::time::Instant;

use granum::prelude::*;

use crate::ep::{BATCH, SEED, deviates, tally};
use crate::nas::Random;

const TOLERANCE: f64 = 1e-8;
const POWERS: RangeInclusive<u32> = BATCH.ilog2()..=31;

/// The binary logarithm of the number of pairs, and the sums that they must give.
type Problem = (u32, [f64; 2]);

#[allow(clippy::excessive_precision, reason = "the digits are as published")]
const CLASSES: [(&str, Problem); 3] = [
    ("S", (24, [-3.247834652034740e3, -6.958407078382297e3])),
    ("W", (25, [-2.863319731645753e3, -6.320053679109499e3])),
    ("A", (28, [-4.295875165629892e3, -1.580732573678431e4])),
];

fn problem(name: &str) -> Option<Problem> {
    if let Some(&(_, problem)) = CLASSES.iter().find(|class| name.eq_ignore_ascii_case(class.0)) {
        return Some(problem);
    }
    let power = name.parse().ok().filter(|power| POWERS.contains(power))?;
    let (sum_x, sum_y, _) = deviates(Random::new(SEED, 0), 1 << power);
    Some((power, [sum_x, sum_y]))
}

/// Runs the benchmark, and says whether the sums are right.
fn run(exec: &impl ExecutionSpace, (power, expected): Problem) -> granum::Result<bool> {
    let (device, pairs) = (exec.properties(), 1_usize << power);
    println!("NAS EP: 2^{power} pairs");
    println!("device: {} ({}:{})", device.name, device.backend, device.ordinal);

    // An untimed batch compiles the kernel.
    tally(exec, BATCH)?;
    let start = Instant::now();
    let (sum_x, sum_y, accepted) = tally(exec, pairs)?;
    let seconds = start.elapsed().as_secs_f64();
    let rate = 2.0 * pairs as f64 / seconds / 1e6;
    println!("time: {:.3} ms\nrate: {rate:.0} million random numbers a second", seconds * 1e3);
    println!("Gaussian pairs: {accepted}");

    let is_right = |name, sum: f64, expected: f64| {
        let error = ((sum - expected) / expected).abs();
        println!("sum of {name}: {sum:.15e}, off by {error:.1e} of {expected:.15e}");
        error <= TOLERANCE
    };
    Ok(is_right("x", sum_x, expected[0]) & is_right("y", sum_y, expected[1]))
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let problem = match &arguments[..] {
        [] => problem("S"),
        [name] => name.to_str().and_then(problem),
        _ => None,
    };
    let Some(problem) = problem else {
        eprintln!("usage: nas_ep [S | W | A | M], where S is the default and M is in {POWERS:?}");
        return ExitCode::FAILURE;
    };
    match with_backend!(|exec| run(exec, problem)) {
        Ok(true) => {
            println!("verified");
            return ExitCode::SUCCESS;
        }
        Ok(false) => println!("FAILED"),
        Err(error) => eprintln!("error: {error}"),
    }
    ExitCode::FAILURE
}

#[test]
fn the_serial_sums_pass_and_others_do_not() -> granum::Result<()> {
    let (power, [sum_x, sum_y]) = problem("14").unwrap();
    assert!(with_backend!(|exec| run(exec, (power, [sum_x, sum_y])))?);
    assert!(!with_backend!(|exec| run(exec, (power, [sum_x, sum_y * (1.0 + 1e-7)])))?);
    Ok(())
}
