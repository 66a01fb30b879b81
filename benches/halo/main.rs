//! Times Granum's halo exchange against hand-packed MPI calls on the same field, and checks that
//! both fill the same ghosts. It runs on two ranks or more, and writes CSV.

mod by_hand;

use std::array;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use granum::mpi::{Comm, Decomposition, Halo};
use granum::prelude::*;

use crate::by_hand::{ByHand, Field, Packing};

/// The cells along each edge of a rank's block, unless the arguments give others.
const EDGES: [usize; 5] = [8, 16, 32, 64, 128];
/// Each side is timed in so many batches, by turns.
const BATCHES: usize = 61;
/// How long a batch should take, in seconds.
const BATCH_TIME: f64 = 3e-4;

type Exchange<'a, E> = Box<dyn FnMut(&mut Field<E>) -> granum::Result<()> + 'a>;

/// The slowest rank's time for one exchange, as the mean of `count`.
fn batch<E: ExecutionSpace>(
    (exec, comm): (&E, &Comm),
    exchange: &mut Exchange<'_, E>,
    field: &mut Field<E>,
    count: usize,
) -> granum::Result<f64> {
    // An untimed exchange brings this side's buffers into the caches, and the ranks into step.
    exchange(field)?;
    exec.fence()?;
    let start = Instant::now();
    (0..count).try_for_each(|_| exchange(field))?;
    exec.fence()?;
    comm.all_reduce(start.elapsed().as_secs_f64() / count as f64, Max)
}

/// The median times of Granum and of the fastest way to pack by hand.
fn measure<E: ExecutionSpace>(
    exec: &E,
    comm: &Comm,
    ranks: [usize; 3],
    edge: usize,
) -> Result<(f64, f64)> {
    // Every dimension that is cut is periodic, so all ranks have the same work, all of it messages.
    let grid = Decomposition::of_blocks(comm, [edge; 3], ranks)?.periodic(ranks.map(|n| n > 1));
    let mut halo = Halo::faces(exec, &grid, [1; 3])?;
    let mut field = View::zeros(exec, "field", halo.extents())?;
    let mut sides: Vec<Exchange<'_, E>> = vec![Box::new(|field| halo.exchange(exec, field))];
    for &packing in Packing::all(exec, comm) {
        let mut by_hand = ByHand::new(exec, ranks, grid.coordinates(), edge, packing)?;
        sides.push(Box::new(move |field| by_hand.exchange(field)));
    }

    let (rank, mut expected) = (comm.rank(), None);
    for exchange in &mut sides {
        let number = kernel!(|[i, j, k]: [usize; 3], cell: &mut f64| {
            *cell = (((rank * (edge + 2) + i) * (edge + 2) + j) * (edge + 2) + k) as f64;
        });
        exec.parallel_for(&mut field, number)?;
        exchange(&mut field)?;
        let found = field.to_vec()?;
        ensure!(*expected.get_or_insert_with(|| found.clone()) == found, "the ghosts differ");
    }

    let count = (BATCH_TIME / batch((exec, comm), &mut sides[0], &mut field, 10)?).ceil() as usize;
    let mut times = vec![[0.0; BATCHES]; sides.len()];
    for turn in 0..BATCHES {
        for (exchange, times) in sides.iter_mut().zip(&mut times) {
            times[turn] = batch((exec, comm), exchange, &mut field, count)?;
        }
    }
    let median = |mut times: [f64; BATCHES]| {
        *times.select_nth_unstable_by(BATCHES / 2, f64::total_cmp).1 * 1e6
    };
    let by_hand = times[1..].iter().copied().map(median).fold(f64::INFINITY, f64::min);
    Ok((median(times[0]), by_hand))
}

fn run<E: ExecutionSpace>(exec: &E, comm: &Comm, edges: &[usize]) -> Result<()> {
    let (size, device) = (comm.size(), exec.properties());
    ensure!(size > 1, "start it with `mpirun`, on two ranks or more");
    // Two ranks show each kind of face on its own: planes, rows and single cells.
    let cuts = match size {
        2 => Vec::from_iter((0..3).map(|cut| array::from_fn(|d| if d == cut { 2 } else { 1 }))),
        _ => vec![Decomposition::new(comm, [size; 3])?.ranks()],
    };
    if comm.rank() == 0 {
        println!("backend,ranks,edge,granum_us,by_hand_us,ratio,device");
    }
    for ranks @ [a, b, c] in cuts {
        for &edge in edges {
            let (own, by_hand) = measure(exec, comm, ranks, edge)?;
            if comm.rank() == 0 {
                let (backend, name, ratio) = (device.backend, &device.name, own / by_hand);
                println!("{backend},{a}x{b}x{c},{edge},{own:.2},{by_hand:.2},{ratio:.2},{name:?}");
            }
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    let arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let edges = arguments.map(|edge| edge.parse().ok().filter(|edge| (1..=4096).contains(edge)));
    let edges: Vec<_> =
        edges.collect::<Option<_>>().context("usage: halo [EDGE...], each from 1 to 4096")?;
    let edges = if edges.is_empty() { &EDGES[..] } else { &edges };
    granum::mpi::run(|comm| with_backend!(|exec| run(exec, comm, edges)))
}
