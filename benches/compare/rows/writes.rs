//! Gathering through neighbour lists, and accumulating anywhere.

#[path = "../../../examples/lj_md/force.rs"]
mod force;
#[path = "../../../examples/lj_md/geometry.rs"]
#[allow(dead_code, reason = "the example uses the rest")]
mod geometry;
#[path = "../../../examples/lj_md/neighbours.rs"]
mod neighbours;

use anyhow::Result;
use granum::prelude::*;

use self::geometry::{Domain, Vector};
use self::neighbours::Neighbours;
use crate::input::{Distribution, generate, key, summand, summands};
use crate::measure::{Outcome, digest, time};
use crate::programs::{Program, WRITES, WRITES_OPENMP};
use crate::table::{Table, ask, spelled};

pub fn gpu<E: ExecutionSpace>(table: &mut Table<E>) {
    rows(table, ("plain CUDA", WRITES), [20, 64], 1 << 24);
}

pub fn cpu<E: ExecutionSpace>(table: &mut Table<E>) {
    rows(table, ("OpenMP", WRITES_OPENMP), [20, 40], 1 << 22);
}

fn rows<E: ExecutionSpace>(
    table: &mut Table<E>,
    (peer, program): (&'static str, &'static Program),
    lattices: [usize; 2],
    updates: usize,
) {
    for cubes in lattices.into_iter().chain(table.beyond.then_some(31)) {
        let name = format!("lj_force_{}", spelled(Domain::new(cubes).atoms()));
        let peer = ask(peer, program, format!("lj_force {cubes}"));
        table.add(name, peer, move |exec| lj_force(exec, Domain::new(cubes)));
    }
    let beyond = [(updates, 3), (updates, 3001), (10_007, 100), (10_007, 500_009)];
    let cases = [256, 1 << 14, 1 << 19].map(|bins| (updates, bins));
    for &(len, bins) in cases.iter().chain(table.beyond(&beyond)) {
        let name = format!("scatter_f64_{}_into_{}", spelled(len), spelled(bins));
        let peer = ask(peer, program, format!("scatter {len} {bins}"));
        table.add(name, peer, move |exec| scatter(exec, len, bins));
    }
}

/// The forces in a lattice whose atoms are shaken about as far as in the melt. None stays on its
/// site, which can be on the border of a cell.
fn lj_force<E: ExecutionSpace>(exec: &E, domain: Domain) -> Result<Outcome> {
    let shaken = kernel!(|i: usize| {
        let shift = std::array::from_fn(|axis| (summand(axis as u64, i) + 1.0 / 2048.0) * 1.5e-4);
        domain.site(i) + Vector(shift)
    });
    let mut x = generate(exec, domain.atoms(), shaken)?;
    let mut f = View::zeros(exec, "f", [x.len()])?;
    let mut neighbours = Neighbours::new(exec, domain)?;
    neighbours.rebuild(exec, &mut x, &mut f)?;
    let time = time(exec, || force::compute_forces(exec, domain, &neighbours.lists, &x, &mut f))?;
    // Sums differ in their last bits with the order of their terms.
    let rounded = kernel!(|at: usize| (f[at / 3].0[at % 3] * 256.0).floor() as i32);
    Ok(Outcome::new(time, digest(exec, computed(3 * f.len(), rounded))?))
}

/// Clears the bins and adds each item to a random one.
fn scatter<E: ExecutionSpace>(exec: &E, len: usize, bins: usize) -> Result<Outcome> {
    let place = kernel!(|i: usize| key::<u32>(Distribution::Uniform, 1, i, len) % bins as u32);
    let (places, x) = (generate(exec, len, place)?, summands(exec, 0, len)?);
    let mut sums = View::zeros(exec, "sums", [bins])?;
    let time = time(exec, || {
        sums.fill(exec, 0.0)?;
        ScatterView::scope(exec, &mut sums, Sum, |sums| {
            exec.parallel_for(0..len, kernel!("scatter", |i| sums.add(places[i] as usize, x[i])))
        })
    })?;
    Ok(Outcome::new(time, digest(exec, &sums)?))
}
