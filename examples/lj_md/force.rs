//! The Lennard-Jones force, in reduced units.

use granum::Result;
use granum::prelude::*;

use super::geometry::{Domain, Vector};

pub const CUTOFF: f64 = 2.5;
/// Neighbours that a CPU computes at once, as vectors.
const LANES: usize = 16;
/// Neighbours whose loads a GPU overlaps.
const LOADS: usize = 4;

/// The force between two atoms, divided by their distance.
#[device]
fn strength(r2: f64) -> f64 {
    let s2 = 1.0 / r2;
    let s6 = s2 * s2 * s2;
    s6.mul_add(48.0, -24.0) * s6 * s2
}

/// Sets the force on each atom from those on its list.
pub fn compute_forces<E: ExecutionSpace>(
    exec: &E,
    domain: Domain,
    lists: &BoundedLists<u32, E::Memory>,
    x: &View<Vector, 1, E::Memory>,
    f: &mut View<Vector, 1, E::Memory>,
) -> Result<()> {
    let force = kernel!("force", |i: usize, f: &mut Vector| {
        let (own, list) = (x[i], lists.items(i));
        // The atom itself fills the last batch, and exerts no force.
        let neighbour = |k: usize| if k < list.len() { list[k] as usize } else { i };
        if E::Memory::HOST {
            // Each lane has its own sums, and nothing branches.
            let mut sums = [[0.0; LANES]; 3];
            for first in (0..list.len()).step_by(LANES) {
                let mut others = [[0.0; LANES]; 3];
                for k in 0..LANES {
                    let [x, y, z] = x[neighbour(first + k)].0;
                    (others[0][k], others[1][k], others[2][k]) = (x, y, z);
                }
                for k in 0..LANES {
                    let other = Vector([others[0][k], others[1][k], others[2][k]]);
                    let d = domain.separation(own, other);
                    let r2 = d.norm2();
                    let is_near = (r2 < CUTOFF * CUTOFF) & (r2 > 0.0);
                    let any = strength(if is_near { r2 } else { 1.0 });
                    let near = if is_near { any } else { 0.0 };
                    for axis in 0..3 {
                        sums[axis][k] = d.0[axis].mul_add(near, sums[axis][k]);
                    }
                }
            }
            *f = Vector(std::array::from_fn(|axis| sums[axis].iter().sum()));
        } else {
            let mut sum = Vector([0.0; 3]);
            for first in (0..list.len()).step_by(LOADS) {
                let js: [usize; LOADS] = std::array::from_fn(|k| neighbour(first + k));
                let others: [Vector; LOADS] = std::array::from_fn(|k| x[js[k]]);
                #[unroll]
                for k in 0..LOADS {
                    let d = domain.separation(own, others[k]);
                    let r2 = d.norm2();
                    if r2 < CUTOFF * CUTOFF && r2 > 0.0 {
                        let near = strength(r2);
                        sum = Vector(std::array::from_fn(|axis| {
                            d.0[axis].mul_add(near, sum.0[axis])
                        }));
                    }
                }
            }
            *f = sum;
        }
    });
    exec.parallel_for(f, force)
}
