//! The atoms, their motion by velocity Verlet, and what is measured of them.

use granum::Result;
use granum::prelude::*;

use crate::force::{CUTOFF, compute_forces};
use crate::geometry::{DENSITY, Domain, Vector};
use crate::neighbours::{Neighbours, SKIN};

pub const TEMPERATURE: f64 = 1.44;
const TIME_STEP: f64 = 0.005;
const SEED: u64 = 87_287;

pub struct Melt<E: ExecutionSpace> {
    exec: E,
    pub domain: Domain,
    pub x: View<Vector, 1, E::Memory>,
    v: View<Vector, 1, E::Memory>,
    f: View<Vector, 1, E::Memory>,
    /// The positions that the lists were built from.
    listed: View<Vector, 1, E::Memory>,
    pub neighbours: Neighbours<E::Memory>,
    pub builds: usize,
}

/// Means over the atoms.
pub struct Thermo {
    pub temperature: f64,
    pub pair_energy: f64,
    pub total_energy: f64,
    pub pressure: f64,
    /// Atoms within the cutoff.
    pub neighbours: f64,
}

impl Thermo {
    /// The total energy without the jumps of pairs that cross the cutoff.
    pub fn conserved_energy(&self) -> f64 {
        self.total_energy - self.neighbours / 2.0 * pair(CUTOFF * CUTOFF).0
    }
}

/// The energy and the virial of two atoms.
#[device]
fn pair(r2: f64) -> (f64, f64) {
    let s6 = 1.0 / (r2 * r2 * r2);
    (4.0 * s6 * (s6 - 1.0), 48.0 * s6 * (s6 - 0.5))
}

impl<E: ExecutionSpace> Melt<E> {
    /// A lattice at rest as a whole, with random velocities of the given temperature.
    pub fn new(exec: &E, domain: Domain) -> Result<Self> {
        let (atoms, pool) = (domain.atoms(), RandomPool::new(SEED));
        let vectors = |label| View::zeros(exec, label, [atoms]);
        let (mut x, mut v) = (vectors("positions")?, vectors("velocities")?);
        let draw = kernel!("lattice", |i: usize, (x, v): (&mut Vector, &mut Vector)| {
            let mut random = pool.stream(i);
            *x = domain.site(i);
            *v = Vector([random.normal(), random.normal(), random.normal()]);
            (*v, v.norm2())
        });
        let (momentum, squares) = exec.parallel_reduce((&mut x, &mut v), (Sum, Sum), draw)?;
        let drift = momentum * (atoms as f64).recip();
        let thermal = squares - drift.norm2() * atoms as f64;
        let scale = (TEMPERATURE * 3.0 * (atoms - 1) as f64 / thermal).sqrt();
        exec.parallel_for(&mut v, kernel!("thermalise", |_, v| *v = (*v - drift) * scale))?;

        let (f, listed) = (vectors("forces")?, vectors("listed positions")?);
        let neighbours = Neighbours::new(exec, domain)?;
        let mut melt = Self { exec: exec.clone(), domain, x, v, f, listed, neighbours, builds: 0 };
        melt.update_forces(true).map(|()| melt)
    }

    pub fn step(&mut self) -> Result<()> {
        let drift = kernel!("drift", |i: usize, (x, v): (&mut Vector, &mut Vector)| {
            *v = *v + self.f[i] * (TIME_STEP / 2.0);
            *x = *x + *v * TIME_STEP;
            (*x - self.listed[i]).norm2()
        });
        let farthest = self.exec.parallel_reduce((&mut self.x, &mut self.v), Max, drift)?;
        self.update_forces(farthest.sqrt() > SKIN / 2.0)?;
        let kick = kernel!("kick", |i: usize, v: &mut Vector| {
            *v = *v + self.f[i] * (TIME_STEP / 2.0);
        });
        self.exec.parallel_for(&mut self.v, kick)
    }

    fn update_forces(&mut self, lists_are_stale: bool) -> Result<()> {
        if lists_are_stale {
            self.neighbours.rebuild(&self.exec, &mut self.x, &mut self.v)?;
            deep_copy(&self.exec, &mut self.listed, &self.x)?;
            self.builds += 1;
        }
        compute_forces(&self.exec, self.domain, &self.neighbours.lists, &self.x, &mut self.f)
    }

    pub fn thermo(&self) -> Result<Thermo> {
        let tally = kernel!("thermo", |i: usize| {
            let list = self.neighbours.lists.items(i);
            let (mut energy, mut virial, mut near) = (0.0, 0.0, 0_usize);
            for k in 0..list.len() {
                let r2 = self.domain.separation(self.x[i], self.x[list[k] as usize]).norm2();
                if r2 < CUTOFF * CUTOFF {
                    // The pair is on both atoms' lists.
                    let (u, w) = pair(r2);
                    (energy, virial, near) = (energy + u / 2.0, virial + w / 2.0, near + 1);
                }
            }
            (self.v[i].norm2(), energy, virial, near)
        });
        let (squares, energy, virial, near) =
            self.exec.parallel_reduce(0..self.x.len(), (Sum, Sum, Sum, Sum), tally)?;
        let atoms = self.x.len() as f64;
        Ok(Thermo {
            temperature: squares / (3.0 * (atoms - 1.0)),
            pair_energy: energy / atoms,
            total_energy: (energy + squares / 2.0) / atoms,
            pressure: DENSITY * (squares + virial) / (3.0 * atoms),
            neighbours: near as f64 / atoms,
        })
    }
}
