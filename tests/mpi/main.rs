//! Granum on several ranks, against what plain Rust gives on one. Every rank can compute every
//! other's input. Run it under `.ci/mpirun`; arguments name the cases to run.

#[path = "../common/mod.rs"]
mod common;
mod failures;
mod halos;
mod messages;
mod reductions;
mod sorts;

use granum::mpi::rsmpi::topology::{Color, SimpleCommunicator};
use granum::mpi::rsmpi::traits::{Communicator, Destination, Source};
use granum::mpi::{Comm, rsmpi, run_on};
use granum::prelude::*;
use granum::{DeviceKind, Result};

type Case<E> = (&'static str, fn(&E, &Comm) -> Result<()>);

fn suite<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let world = &SimpleCommunicator::world();
    let names: Vec<_> = std::env::args().skip(1).collect();
    let is_named = |name: &str| names.iter().any(|given| given == name);
    let cases: [Case<E>; _] = [
        ("placement", placement),
        ("point_to_point", messages::point_to_point),
        ("collectives", messages::collectives),
        ("reductions", reductions::of_items),
        ("reductions", reductions::of_views),
        ("halos", halos::all),
        ("sorts", sorts::all),
    ];
    if names.is_empty() || is_named("failures") {
        // These go first, so that the others show that a failure leaves nothing behind.
        failures::all(exec, world);
        own_communicator(world)?;
    }
    for (name, case) in cases {
        if names.is_empty() || is_named(name) {
            run_on(world, |comm| case(exec, comm)).inspect_err(|_| eprintln!("in case {name}"))?;
        }
    }
    if is_named("huge") {
        run_on(world, |comm| messages::huge(exec, comm))?;
    }
    let is_direct = run_on(world, |comm| Ok::<_, granum::Error>(comm.is_direct(exec)))?;
    if world.rank() == 0 {
        let route = if is_direct { "direct" } else { "staged" };
        println!("{} ranks on {}, {route}: ok", world.size(), exec.properties().backend);
    }
    Ok(())
}

/// All ranks are on one host, and the launcher binds none.
fn placement<E: ExecutionSpace>(exec: &E, comm: &Comm) -> Result<()> {
    let device = exec.properties();
    if device.kind == DeviceKind::Cpu {
        let cores = std::thread::available_parallelism().unwrap().get();
        if std::env::var_os("RAYON_NUM_THREADS").is_none() {
            assert_eq!(comm.all_reduce(device.compute_units, Sum)?, cores.max(comm.size()));
        }
        return Ok(());
    }
    let devices = granum::devices().find(|backend| backend.0 == device.backend).unwrap().1?;
    let named = std::env::var("GRANUM_BACKEND").ok();
    let named = named.and_then(|name| name.split_once(':')?.1.parse().ok());
    let alike: Vec<_> = devices.iter().filter(|other| other.kind == device.kind).collect();
    assert_eq!(device.ordinal, named.unwrap_or(alike[comm.rank() % alike.len()].ordinal));
    let is_forced = std::env::var("GRANUM_MPI_GPU_AWARE").ok().map(|value| value == "1");
    assert!(is_forced.is_none_or(|is_direct| comm.is_direct(exec) == is_direct));
    // An Open MPI that is built for CUDA claims support for it even when that is turned off.
    if is_forced.is_none() && std::env::var("OMPI_MCA_opal_cuda_support").is_ok_and(|on| on == "0")
    {
        assert!(device.backend != "cuda" || !comm.is_direct(exec));
    }
    Ok(())
}

/// Halves of the world run apart, around messages of the program's own with the same tags.
fn own_communicator(world: &SimpleCommunicator) -> Result<()> {
    let half = world.split_by_color(Color::with_value(world.rank() % 2)).unwrap();
    let (rank, size) = (half.rank(), half.size());
    rsmpi::request::scope(|scope| {
        let next = half.process_at_rank((rank + 1) % size);
        let sends = [0, 1, 2].map(|tag| next.immediate_send_with_tag(scope, &7_u8, tag));
        let sum = run_on(&half, |comm| comm.all_reduce(world.rank(), Sum));
        assert_eq!(sum?, (world.rank() % 2..world.size()).step_by(2).sum());
        for _ in &sends {
            assert_eq!(half.any_process().receive::<u8>().0, 7);
        }
        sends.into_iter().for_each(|send| send.wait_without_status());
        Ok(())
    })
}

fn main() -> Result<()> {
    let (universe, _) = rsmpi::initialize_with_threading(rsmpi::Threading::Funneled).unwrap();
    let world = universe.world();
    assert!(granum::mpi::run(|_| Ok::<_, granum::Error>(())).is_err(), "MPI starts only once");
    // The first run divides the node, and so comes before the choice of a space.
    run_on(&world, |comm| comm.barrier())?;
    common::spaces::run(suite, suite)
}
