//! The integer sort of the NAS Parallel Benchmarks, on the processes of an MPI job. Ten times over,
//! they sort the keys together, and each ranks every possible key in the range that it then holds.
//!
//! ```sh
//! cargo build --release --example nas_is_mpi --features mpi
//! mpirun -n 4 target/release/examples/nas_is_mpi A
//! ```

#[path = "nas/is.rs"]
mod is;
mod nas;

use std::process::ExitCode;
use std::time::Instant;

use granum::mpi::Comm;
use granum::prelude::*;

use crate::is::{CHECKS, Class, ITERATIONS, count_matches, key};

/// The first and the last of `sorted`, or else a range that holds no key.
fn ends<E: ExecutionSpace>(
    exec: &E,
    sorted: &View<u32, 1, E::Memory>,
) -> granum::Result<(u32, u32)> {
    let end = kernel!(|i: usize| sorted[i * (sorted.len() - 1)]);
    exec.parallel_reduce(0..sorted.len().min(2), MinMax, end)
}

/// Runs the benchmark, and says whether every result is right.
fn run<E: ExecutionSpace>(exec: &E, comm: &Comm, class: &Class) -> granum::Result<bool> {
    let &Class { name, len, key_bits, indices, .. } = class;
    let (device, limit) = (exec.properties(), 1_u32 << key_bits);
    let own = granum::share(len, comm.size(), comm.rank());
    let first = own.start;

    let mut keys = View::zeros(exec, "keys", [own.len()])?;
    let mut ranks = View::<u32, 1, _>::zeros(exec, "ranks", [limit as usize])?;
    let mut found = View::zeros(exec, "found", [ITERATIONS, CHECKS])?;
    exec.parallel_for(&mut keys, kernel!(|i, k| *k = key(first + i, key_bits)))?;
    let checked = indices.map(|index| key(index, key_bits));

    let mut iterate = |t: usize| -> granum::Result<_> {
        for (index, value) in [(t, t as u32), (t + ITERATIONS, limit - t as u32)] {
            if own.contains(&index) {
                let mut changed = keys.slice_mut(index - first..=index - first)?;
                exec.parallel_for(&mut changed, kernel!(|_, k| *k = value))?;
            }
        }
        let sorted = comm.sort(exec, &keys)?;
        let (low, high) = ends(exec, &sorted)?;
        let held = (low..high + 1).len();
        let needles = computed(held, kernel!(|k| low + k as u32));
        lower_bound(exec, &sorted, needles, &mut ranks.slice_mut(..held)?)?;
        // A key's rank is the sum over the processes of how many smaller keys each holds.
        exec.parallel_for(
            &mut found.subview_mut::<1>((t - 1, ..))?,
            kernel!(|i, smaller| {
                *smaller = match checked[i] {
                    k if k < low => 0,
                    k if k > high => sorted.len() as u32,
                    k => ranks[(k - low) as usize],
                }
            }),
        )?;
        Ok(sorted)
    };
    // As in the reference code, an untimed iteration comes first. It compiles the kernels.
    let mut sorted = iterate(1)?;
    exec.fence()?;
    comm.barrier()?;
    let (start, sent) = (Instant::now(), comm.bytes_sent());
    for t in 1..=ITERATIONS {
        sorted = iterate(t)?;
    }
    exec.fence()?;
    let spent = (start.elapsed().as_secs_f64(), (comm.bytes_sent() - sent) / ITERATIONS as u64);
    let (seconds, sent) = comm.all_reduce(spent, (Max, Max))?;

    comm.all_reduce_each(exec, &mut found, Sum)?;
    let (low, high) = ends(exec, &sorted)?;
    let is_descent = kernel!(|i: usize| u32::from(i > 0 && sorted[i - 1] > sorted[i]));
    let descents = exec.parallel_reduce(0..sorted.len(), Sum, is_descent)?
        + u32::from(comm.scan(high, Max)?.exclusive > low);
    let (descents, total) = comm.all_reduce((descents, sorted.len()), (Sum, Sum))?;

    let mut matches = 0;
    if comm.rank() == 0 {
        let (size, rate) = (comm.size(), (ITERATIONS * len) as f64 / seconds / 1e6);
        println!("NAS IS class {name}: {len} keys below {limit}, {ITERATIONS} iterations");
        println!("processes: {size}, the first on {} ({})", device.name, device.backend);
        println!("time: {:.3} ms\nrate: {rate:.0} million keys ranked a second", seconds * 1e3);
        println!("sent: at most {sent} bytes a process and iteration");
        matches = count_matches(class, &found.to_vec()?);
        println!("{matches} of {} published ranks match", ITERATIONS * CHECKS);
        println!("{descents} of {total} keys are out of order");
    }
    Ok(comm.broadcast_value(matches, 0)? == ITERATIONS * CHECKS && descents == 0 && total == len)
}

fn main() -> ExitCode {
    let Some(class) = Class::from_arguments("nas_is_mpi") else { return ExitCode::FAILURE };
    let outcome = granum::mpi::run(|comm| -> granum::Result<_> {
        let is_right = with_backend!(|exec| run(exec, comm, class))?;
        if comm.rank() == 0 {
            println!("{}", if is_right { "verified" } else { "FAILED" });
        }
        Ok(is_right)
    });
    if let Err(error) = &outcome {
        // In one write, so that it does not mix with other ranks' lines.
        let line = format!("error: {error}\n");
        eprint!("{line}");
    }
    if outcome == Ok(true) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
