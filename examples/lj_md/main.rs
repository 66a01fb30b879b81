//! The Lennard-Jones melt of the LAMMPS benchmarks, with binned cells and neighbour lists. It
//! checks the published values at step 0, and that energy is conserved.
//!
//! ```sh
//! cargo run --release --example lj_md                            # 32000 atoms, 100 steps
//! cargo run --release --example lj_md --features cuda -- 64 100  # 4 × 64³ atoms
//! ```

mod force;
mod geometry;
mod melt;
mod neighbours;

use std::process::ExitCode;
use std::time::Instant;

use granum::prelude::*;

use crate::geometry::{DENSITY, Domain};
use crate::melt::{Melt, TEMPERATURE, Thermo};

const USAGE: &str = "usage: lj_md [CUBES [STEPS]], for 4 × CUBES³ atoms; CUBES is 4 to 1000";
/// The box must be twice as wide as the lists' reach, and atoms are numbered in 32 bits.
const CUBES: std::ops::RangeInclusive<usize> = 4..=1000;

/// At step 0, for 32000 atoms, to seven decimals.
const PUBLISHED: Thermo = Thermo {
    temperature: TEMPERATURE,
    pair_energy: -6.773_368_1,
    total_energy: -4.613_435_6,
    pressure: -5.019_707_3,
    neighbours: 54.0,
};
/// How far the energy of an atom may move.
const TOLERATED_DRIFT: f64 = 2e-3;

fn matches_published(found: &Thermo, atoms: usize) -> bool {
    // The centre of mass is at rest, which takes one atom's thermal motion out of the totals.
    let motion = TEMPERATURE * (1.0 / 32_000.0 - 1.0 / atoms as f64);
    let errors = [
        found.temperature - PUBLISHED.temperature,
        found.pair_energy - PUBLISHED.pair_energy,
        found.total_energy - (PUBLISHED.total_energy + 1.5 * motion),
        found.pressure - (PUBLISHED.pressure + DENSITY * motion),
        found.neighbours - PUBLISHED.neighbours,
    ];
    errors.iter().all(|error| error.abs() < 1e-7)
}

fn print(step: usize, thermo: &Thermo) {
    let Thermo { temperature, pair_energy, total_energy, pressure, neighbours } = thermo;
    println!(
        "{step:6} {temperature:12.7} {pair_energy:12.7} {total_energy:12.7} {pressure:12.7} \
         {neighbours:11.3}"
    );
}

/// Runs the melt, and says whether its results are right.
fn run<E: ExecutionSpace>(melt: &mut Melt<E>, steps: usize) -> granum::Result<bool> {
    let atoms = melt.domain.atoms();
    println!("  step  temperature  pair energy total energy     pressure  neighbours");
    let first = melt.thermo()?;
    print(0, &first);
    let start = Instant::now();
    (0..steps).try_for_each(|_| melt.step())?;
    let last = melt.thermo()?;
    let seconds = start.elapsed().as_secs_f64();
    print(steps, &last);

    let rate = atoms as f64 * steps as f64 / seconds / 1e6;
    println!("time: {:.3} ms\nrate: {rate:.1} million atom steps a second", seconds * 1e3);
    println!("lists: built {} times, {} long", melt.builds, melt.neighbours.lists.capacity());
    let is_published = matches_published(&first, atoms);
    let drift = last.conserved_energy() - first.conserved_energy();
    println!("step 0 {} the published values", if is_published { "has" } else { "LACKS" });
    println!("energy drift: {drift:.1e} an atom, with the potential shifted to zero at the cutoff");
    Ok(is_published && drift.abs() < TOLERATED_DRIFT)
}

fn start(exec: &impl ExecutionSpace, cubes: usize, steps: usize) -> granum::Result<bool> {
    let (device, domain) = (exec.properties(), Domain::new(cubes));
    println!("Lennard-Jones melt: {} atoms, {steps} steps", domain.atoms());
    println!("device: {} ({}:{})", device.name, device.backend, device.ordinal);
    run(&mut Melt::new(exec, domain)?, steps)
}

fn arguments() -> Option<(usize, usize)> {
    let numbers = std::env::args_os().skip(1).map(|text| text.to_str()?.parse().ok());
    let (cubes, steps) = match numbers.collect::<Option<Vec<usize>>>()?[..] {
        [] => (20, 100),
        [cubes] => (cubes, 100),
        [cubes, steps] => (cubes, steps),
        _ => return None,
    };
    CUBES.contains(&cubes).then_some((cubes, steps))
}

fn main() -> ExitCode {
    let Some((cubes, steps)) = arguments() else {
        eprintln!("{USAGE}");
        return ExitCode::FAILURE;
    };
    match with_backend!(|exec| start(exec, cubes, steps)) {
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
fn a_small_melt_verifies_and_its_lists_miss_no_pair() -> granum::Result<()> {
    fn check(exec: &impl ExecutionSpace) -> granum::Result<()> {
        let mut melt = Melt::new(exec, Domain::new(7))?;
        assert!(run(&mut melt, 15)?);
        assert!(melt.builds > 1);
        let x = melt.x.to_vec()?;
        let pairs = x.iter().flat_map(|&a| x.iter().map(move |&b| (a, b)));
        let near = pairs.filter(|&(a, b)| melt.domain.separation(a, b).norm2() < 2.5 * 2.5).count();
        assert_eq!(melt.thermo()?.neighbours, (near - x.len()) as f64 / x.len() as f64);
        assert!(!run(&mut melt, 0)?, "it is no longer the lattice");
        Ok(())
    }
    with_backend!(|exec| check(exec))
}
