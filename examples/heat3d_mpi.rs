//! `heat3d` on the ranks of an MPI job. Each has a block of the cube, and updates its interior while
//! the ghost cells travel. The digest of the final field is `heat3d`'s at any number of ranks.
//!
//! ```sh
//! cargo build --release --example heat3d_mpi --features mpi
//! mpirun -n 4 target/release/examples/heat3d_mpi 256 100
//! ```

#[path = "heat3d/physics.rs"]
mod physics;

use std::process::ExitCode;
use std::time::Instant;

use granum::Result;
use granum::mpi::{Comm, Decomposition, Halo};
use granum::prelude::*;
use physics::{Heat, cells, diffuse};

const USAGE: &str = "usage: heat3d_mpi [N [STEPS]], by default 128 200";

/// Takes the steps, and says whether the field is then the analytic solution.
fn run<E: ExecutionSpace>(exec: &E, comm: &Comm, n: usize, steps: usize) -> Result<bool> {
    let grid = Decomposition::new(comm, [n; 3])?.periodic([true; 3]);
    let mut halo = Halo::faces(exec, &grid, [1; 3])?;
    let (heat, [x, y, z]) = (Heat::new(n), grid.block().map(|range| range.start));
    let mut u = View::zeros(exec, "u", halo.extents())?;
    let mut next = View::zeros(exec, "next", halo.extents())?;
    exec.parallel_for(
        cells(&u).over(&mut u),
        kernel!(|[i, j, k], u| *u = heat.initial([x + i - 1, y + j - 1, z + k - 1])),
    )?;

    let interior = MdRange::new(halo.interior());
    let (mut start, mut sent) = (Instant::now(), 0);
    for step in 1..=steps {
        halo.exchange_while(exec, &mut u, |u| diffuse(exec, interior, &mut next, u))?;
        for slab in halo.boundary() {
            diffuse(exec, MdRange::new(slab), &mut next, u.view())?;
        }
        std::mem::swap(&mut u, &mut next);
        // The first step compiles the kernels.
        if step == 1 {
            exec.fence()?;
            comm.barrier()?;
            (start, sent) = (Instant::now(), comm.bytes_sent());
        }
    }
    exec.fence()?;
    let spent = (start.elapsed().as_secs_f64(), comm.bytes_sent() - sent);
    let (seconds, sent) = comm.all_reduce(spent, (Max, Max))?;

    let (decay, tolerance) = (heat.decay(steps), heat.tolerance(steps));
    let own = exec.parallel_reduce(
        cells(&u),
        (Max, Sum),
        kernel!(|[i, j, k]| {
            let (cell, u) = ([x + i - 1, y + j - 1, z + k - 1], u[[i, j, k]]);
            (heat.error(cell, u, decay), heat.digest(cell, u))
        }),
    )?;
    let (error, digest) = comm.all_reduce(own, (Max, Sum))?;

    if comm.rank() == 0 {
        let device = exec.properties();
        println!("heat3d_mpi: {n}³ cells, {steps} steps");
        println!("ranks: {:?}, the first on {} ({})", grid.ranks(), device.name, device.backend);
        if let timed @ 1.. = steps.saturating_sub(1) {
            let time = seconds / timed as f64;
            let rate = (n as f64).powi(3) / time / 1e6;
            println!("time: {:.3} ms a step, {rate:.0} million cells a second", time * 1e3);
            println!("sent: at most {} bytes a rank and step", sent / timed as u64);
        }
        println!("amplitude: {decay:.6}\nerror: {error:.3e}, of at most {tolerance:.3e}");
        println!("digest: {digest:016x}");
        println!("{}", if error <= tolerance { "verified" } else { "FAILED" });
    }
    Ok(error <= tolerance)
}

fn arguments() -> Option<(usize, usize)> {
    let mut arguments = std::env::args_os().skip(1);
    let mut number = |default| arguments.next().map_or(Some(default), |n| n.to_str()?.parse().ok());
    let (n, steps) = (number(128)?, number(200)?);
    (n > 0 && arguments.next().is_none()).then_some((n, steps))
}

fn main() -> ExitCode {
    let Some((n, steps)) = arguments() else {
        eprintln!("{USAGE}");
        return ExitCode::FAILURE;
    };
    let outcome = granum::mpi::run(|comm| with_backend!(|exec| run(exec, comm, n, steps)));
    if let Err(error) = &outcome {
        // In one write, so that it does not mix with other ranks' lines.
        let line = format!("error: {error}\n");
        eprint!("{line}");
    }
    if outcome == Ok(true) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
