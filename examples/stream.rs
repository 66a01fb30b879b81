//! Memory bandwidth, by STREAM's four loops and a dot product. The arguments are the length of
//! each of the three arrays and the number of rounds.
//!
//! ```sh
//! cargo run --release --example stream
//! cargo run --release --example stream --features cuda -- 134217728 20
//! ```

use std::process::ExitCode;
use std::time::Duration;

use granum::prelude::*;

const DEFAULTS: [usize; 2] = [1 << 25, 10];
/// Each loop's name, and the arrays that it reads or writes.
const LOOPS: [(&str, usize); 5] = [("copy", 2), ("scale", 2), ("add", 3), ("triad", 3), ("dot", 2)];
/// A round multiplies `a` by `SCALAR · (2 + SCALAR)`, so this keeps it near its start.
const SCALAR: f64 = std::f64::consts::SQRT_2 - 1.0;
/// The first values of `a` repeat with this period, so that a misplaced element shows.
const PERIOD: usize = 31;
const DOT_TOLERANCE: f64 = 1e-12;

#[device]
fn first_value(index: usize) -> f64 {
    (1 + index % PERIOD) as f64
}

/// The elements of `a`, `b` and `c` at `index` after `rounds` rounds, by plain arithmetic.
fn expected(index: usize, rounds: usize) -> [f64; 3] {
    (0..rounds).fold([first_value(index), 0.0, 0.0], |[a, ..], _| {
        let b = SCALAR * a;
        [b + SCALAR * (a + b), b, a + b]
    })
}

/// Runs the loops, and says whether every element and the dot product are right.
fn run(exec: &impl ExecutionSpace, [len, rounds]: [usize; 2]) -> granum::Result<bool> {
    let device = exec.properties();
    println!("STREAM: 3 arrays of {len} f64, best of {rounds} rounds");
    println!("device: {} ({}:{})", device.name, device.backend, device.ordinal);

    let mut a = View::<f64, 1, _>::zeros(exec, "a", [len])?;
    let mut b = View::<f64, 1, _>::zeros(exec, "b", [len])?;
    let mut c = View::<f64, 1, _>::zeros(exec, "c", [len])?;
    let mut dot = View::zeros(exec, "dot", [])?;
    exec.parallel_for(&mut a, kernel!(|i, a| *a = first_value(i)))?;

    let mut best = [Duration::MAX; LOOPS.len()];
    for _ in 0..rounds {
        let times = [
            exec.time(|| exec.parallel_for(&mut c, kernel!(|i, c| *c = a[i])))?,
            exec.time(|| exec.parallel_for(&mut b, kernel!(|i, b| *b = SCALAR * c[i])))?,
            exec.time(|| exec.parallel_for(&mut c, kernel!(|i, c| *c = a[i] + b[i])))?,
            exec.time(|| exec.parallel_for(&mut a, kernel!(|i, a| *a = b[i] + SCALAR * c[i])))?,
            exec.time(|| {
                exec.parallel_reduce_into(0..len, Sum, kernel!(|i| a[i] * b[i]), &mut dot)
            })?,
        ];
        best = std::array::from_fn(|at| best[at].min(times[at]));
    }
    for ((name, arrays), time) in LOOPS.into_iter().zip(best) {
        let (bytes, seconds) = (arrays * len * size_of::<f64>(), time.as_secs_f64());
        println!("{name:6}{:9.1} GB/s{:11.3} ms", bytes as f64 / seconds / 1e9, seconds * 1e3);
    }

    // Sums and products round alike on every backend, so the elements must be exact.
    let values: Vec<_> = (0..PERIOD).map(|index| expected(index, rounds)).collect();
    let table = View::from_slice(exec, "expected", &values)?;
    let is_wrong = kernel!(|i: usize| {
        let [right_a, right_b, right_c] = table[i % PERIOD];
        usize::from(a[i] != right_a || b[i] != right_b || c[i] != right_c)
    });
    let wrong = exec.parallel_reduce(0..len, Sum, is_wrong)?;
    let copies = |index: usize| len.saturating_sub(index).div_ceil(PERIOD) as f64;
    let exact: f64 =
        values.iter().enumerate().map(|(index, [a, b, _])| copies(index) * a * b).sum();
    let error = (dot.value()? / exact - 1.0).abs();
    println!("{wrong} elements are wrong, and the dot product is off by {error:.1e}");
    Ok(wrong == 0 && error <= DOT_TOLERANCE)
}

fn sizes() -> Option<[usize; 2]> {
    let mut sizes = DEFAULTS;
    for (at, argument) in std::env::args_os().skip(1).enumerate() {
        *sizes.get_mut(at)? = argument.to_str()?.parse().ok().filter(|&size| size > 0)?;
    }
    Some(sizes)
}

fn main() -> ExitCode {
    let Some(sizes) = sizes() else {
        eprintln!(
            "usage: stream [LENGTH [ROUNDS]], each at least 1; the defaults are {DEFAULTS:?}"
        );
        return ExitCode::FAILURE;
    };
    match with_backend!(|exec| run(exec, sizes)) {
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
fn short_arrays_verify() -> granum::Result<()> {
    assert!(with_backend!(|exec| run(exec, [10_007, 3]))?);
    Ok(())
}
