//! The Lennard-Jones force, in reduced units.

use granum::Result;
use granum::prelude::*;

use super::geometry::{Domain, Vector};

pub const CUTOFF: f64 = 2.5;

/// Sets the force on each atom from those on its list.
pub fn compute_forces<E: ExecutionSpace>(
    exec: &E,
    domain: Domain,
    lists: &BoundedLists<u32, E::Memory>,
    x: &View<Vector, 1, E::Memory>,
    f: &mut View<Vector, 1, E::Memory>,
) -> Result<()> {
    // A CPU computes a batch as vectors. A GPU overlaps its loads, and keeps it in registers.
    if E::Memory::HOST {
        in_batches::<E, 16>(exec, domain, lists, x, f)
    } else {
        in_batches::<E, 4>(exec, domain, lists, x, f)
    }
}

fn in_batches<E: ExecutionSpace, const BATCH: usize>(
    exec: &E,
    domain: Domain,
    lists: &BoundedLists<u32, E::Memory>,
    x: &View<Vector, 1, E::Memory>,
    f: &mut View<Vector, 1, E::Memory>,
) -> Result<()> {
    exec.parallel_for(
        f,
        kernel!("force", |i, f| {
            let (own, list) = (x[i], lists.items(i));
            let mut sums = [[0.0; BATCH]; 3];
            for first in (0..list.len()).step_by(BATCH) {
                let mut others = [[0.0; BATCH]; 3];
                #[unroll]
                for k in 0..BATCH {
                    // The atom itself fills the last batch, and exerts no force.
                    let j = if first + k < list.len() { list[first + k] as usize } else { i };
                    let [x, y, z] = x[j].0;
                    (others[0][k], others[1][k], others[2][k]) = (x, y, z);
                }
                #[unroll]
                for k in 0..BATCH {
                    let other = Vector([others[0][k], others[1][k], others[2][k]]);
                    let d = domain.separation(own, other);
                    let r2 = d.norm2();
                    let is_near = (r2 < CUTOFF * CUTOFF) & (r2 > 0.0);
                    let s2 = 1.0 / if is_near { r2 } else { 1.0 };
                    let s6 = s2 * s2 * s2;
                    let strength = if is_near { s6.mul_add(48.0, -24.0) * s6 * s2 } else { 0.0 };
                    #[unroll]
                    for axis in 0..3 {
                        sums[axis][k] = d.0[axis].mul_add(strength, sums[axis][k]);
                    }
                }
            }
            *f = Vector(std::array::from_fn(|axis| sums[axis].iter().sum()));
        }),
    )
}
