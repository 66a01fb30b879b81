//! The `cg` example's sparse product. `peers/spmv.h` has the matrices' twins.

#[path = "../../../examples/cg/sparse.rs"]
mod sparse;

use anyhow::Result;
use granum::prelude::*;

use self::sparse::{Csr, Matrix};
use crate::input::{hash, summands};
use crate::measure::{Outcome, digest, time};
use crate::programs::{Program, SPMV, SPMV_OPENMP};
use crate::table::{Table, ask, spelled};

#[derive(Clone, Copy)]
enum Family {
    /// The 27-point Laplacian on a cube of this side.
    Poisson(usize),
    /// This many rows, whose lengths are uniform about this mean.
    Ragged(usize, usize),
    /// This many rows, of which the first few percent have half of the entries.
    Skewed(usize),
}

use Family::{Poisson, Ragged, Skewed};

const BEYOND: [Family; 3] = [Poisson(41), Ragged(3_000_001, 5), Ragged(100_003, 200)];

pub fn gpu<E: ExecutionSpace>(table: &mut Table<E>) {
    add(table, "plain kernel", SPMV);
}

pub fn cpu<E: ExecutionSpace>(table: &mut Table<E>) {
    add(table, "OpenMP", SPMV_OPENMP);
}

fn add<E: ExecutionSpace>(table: &mut Table<E>, peer: &'static str, program: &'static Program) {
    for &family in [Poisson(128), Skewed(1 << 20)].iter().chain(table.beyond(&BEYOND)) {
        let (name, request) = match family {
            Poisson(n) => (format!("poisson27_{n}^3"), format!("{n} 0 0")),
            Ragged(n, mean) => (format!("ragged{mean}_{n}"), format!("{n} 1 {mean}")),
            Skewed(n) => (format!("skewed_{}", spelled(n)), format!("{n} 2 0")),
        };
        let peer = ask(peer, program, format!("spmv {request}"));
        table.add(format!("spmv_{name}"), peer, move |exec| spmv(exec, &family.matrix()));
    }
}

impl Family {
    fn matrix(self) -> Csr {
        let draw = |stream: u64, index: usize| hash(stream << 48 | index as u64) as usize;
        let band = |n: usize, len: &dyn Fn(usize) -> usize| {
            Csr::from_rows((0..n).map(|row| {
                (0..len(row)).map(move |k| {
                    let word = draw(4, row << 16 | k);
                    ((row + 4 * k + word % 4) % n, (word >> 61) as f64 - 3.0)
                })
            }))
        };
        match self {
            Poisson(n) => Csr::poisson(n),
            Ragged(n, mean) => band(n, &|row| 1 + draw(3, row) % (2 * mean - 1)),
            Skewed(n) => band(n, &|row| 2 + 4 * n / (row + 1024)),
        }
    }
}

fn spmv<E: ExecutionSpace>(exec: &E, a: &Csr) -> Result<Outcome> {
    let (matrix, x) = (Matrix::new(exec, a)?, summands(exec, 0, a.rows())?);
    let mut y = View::zeros(exec, "y", [a.rows()])?;
    let time = time(exec, || matrix.multiply(exec, &mut y, &x))?;
    Ok(Outcome::new(time, digest(exec, &y)?))
}
