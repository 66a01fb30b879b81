//! The integer sort of the NAS Parallel Benchmarks: ten times over, it ranks every possible key by
//! a sort and a search, and compares five of the ranks with the published ones.
//!
//! ```sh
//! cargo run --release --example nas_is -- A
//! cargo run --release --example nas_is --features cuda -- A
//! ```

#[path = "nas/is.rs"]
mod is;
mod nas;

use std::process::ExitCode;
use std::time::Instant;

use granum::prelude::*;

use crate::is::{CHECKS, Class, ITERATIONS, count_matches, key};

/// Runs the benchmark, and says whether every result is right.
fn run<E: ExecutionSpace>(exec: &E, class: &Class) -> granum::Result<bool> {
    let &Class { name, len, key_bits, indices, .. } = class;
    let (device, limit) = (exec.properties(), 1_usize << key_bits);
    println!("NAS IS class {name}: {len} keys below {limit}, {ITERATIONS} iterations");
    println!("device: {} ({}:{})", device.name, device.backend, device.ordinal);

    let mut keys = View::zeros(exec, "keys", [len])?;
    let mut sorted = View::zeros(exec, "sorted", [len])?;
    let mut ranks = View::<u32, 1, _>::zeros(exec, "ranks", [limit])?;
    let mut found = View::zeros(exec, "found", [ITERATIONS, CHECKS])?;
    exec.parallel_for(&mut keys, kernel!(|i, k| *k = key(i, key_bits)))?;

    let mut iterate = |t: usize| {
        exec.parallel_for(
            &mut keys.subview_mut::<1>(Step(t..=t + ITERATIONS, ITERATIONS))?,
            kernel!(|i, k| *k = if i == 0 { t } else { limit - t } as u32),
        )?;
        RadixSort::new((&keys, &mut sorted)).bits(0..key_bits).run(exec)?;
        lower_bound(exec, &sorted, computed(limit, kernel!(|k| k as u32)), &mut ranks)?;
        exec.parallel_for(
            &mut found.subview_mut::<1>((t - 1, ..))?,
            kernel!(|i, rank| *rank = ranks[keys[indices[i]] as usize]),
        )
    };
    // As in the reference code, an untimed iteration comes first. It compiles the kernels.
    iterate(1)?;
    exec.fence()?;
    let start = Instant::now();
    (1..=ITERATIONS).try_for_each(iterate)?;
    exec.fence()?;
    let seconds = start.elapsed().as_secs_f64();
    let rate = (ITERATIONS * len) as f64 / seconds / 1e6;
    println!("time: {:.3} ms\nrate: {rate:.0} million keys ranked a second", seconds * 1e3);

    let descents =
        exec.parallel_reduce(1..len, Sum, kernel!(|i| u32::from(sorted[i - 1] > sorted[i])))?;
    let matches = count_matches(class, &found.to_vec()?);
    println!("{matches} of {} published ranks match", ITERATIONS * CHECKS);
    println!("{descents} keys are out of order");
    Ok(matches == ITERATIONS * CHECKS && descents == 0)
}

fn main() -> ExitCode {
    let Some(class) = Class::from_arguments("nas_is") else { return ExitCode::FAILURE };
    match with_backend!(|exec| run(exec, class)) {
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
fn the_published_ranks_pass_and_others_do_not() -> granum::Result<()> {
    let [mut class, ..] = is::CLASSES;
    assert!(with_backend!(|exec| run(exec, &class))?);
    class.ranks[3] += 1;
    assert!(!with_backend!(|exec| run(exec, &class))?);
    Ok(())
}
