//! Cells, and each atom's list of the atoms near it.

use granum::Result;
use granum::prelude::*;

use super::force::CUTOFF;
use super::geometry::{Domain, Vector};

/// Lists reach this far past the cutoff, so they last until an atom has moved half as far.
pub const SKIN: f64 = 0.3;
const REACH: f64 = CUTOFF + SKIN;

pub struct Neighbours<M: MemorySpace> {
    domain: Domain,
    /// Cells along each axis, none narrower than the lists' reach.
    cells: usize,
    /// Where each cell's atoms begin.
    starts: View<u32, 1, M>,
    order: View<u32, 1, M>,
    pub lists: BoundedLists<u32, M>,
}

impl<M: MemorySpace> Neighbours<M> {
    pub fn new(exec: &impl ExecutionSpace<Memory = M>, domain: Domain) -> Result<Self> {
        let cells = (domain.side / REACH) as usize;
        Ok(Self {
            domain,
            cells,
            order: View::zeros(exec, "order", [domain.atoms()])?,
            starts: View::zeros(exec, "cell starts", [cells.pow(3) + 1])?,
            // The first build finds out how long the lists are.
            lists: BoundedLists::new(exec, "neighbours", domain.atoms(), 0)?,
        })
    }

    /// Wraps the atoms into the box, sorts them by cell, and lists the neighbours of each.
    pub fn rebuild(
        &mut self,
        exec: &impl ExecutionSpace<Memory = M>,
        x: &mut View<Vector, 1, M>,
        v: &mut View<Vector, 1, M>,
    ) -> Result<()> {
        let (domain, cells) = (self.domain, self.cells);
        exec.parallel_for(&mut *x, kernel!("wrap", |_, x| *x = domain.wrap(*x)))?;
        let axis = UniformBins::new(0.0..=domain.side, cells)?;
        let cell_of = kernel!(|x: Vector| {
            (axis.call(x.0[2]) * cells + axis.call(x.0[1])) * cells + axis.call(x.0[0])
        });
        BinSort::new(&*x, cell_of, &mut self.starts, &mut self.order).run(exec)?;
        permute(exec, &self.order, (&mut *x, v))?;

        // With under three cells along an axis, the one before a cell is also the one after it.
        let (starts, span) = (&self.starts, cells.min(3));
        self.lists.refill(exec, |lists| {
            exec.parallel_for(
                lists.lists_mut(),
                kernel!("list neighbours", |i, mut list| {
                    let own = x[i];
                    let near = |dimension: usize, step: usize| {
                        (axis.call(own.0[dimension]) + cells - 1 + step % span) % cells
                    };
                    for step in 0..span * span * span {
                        let row = near(2, step / span / span) * cells + near(1, step / span);
                        let cell = row * cells + near(0, step);
                        for j in starts[cell]..starts[cell + 1] {
                            let r2 = domain.separation(own, x[j as usize]).norm2();
                            if r2 < REACH * REACH && j as usize != i {
                                list.push(j);
                            }
                        }
                    }
                }),
            )
        })
    }
}
