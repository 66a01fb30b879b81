//! Launches and copies of more than one dimension.

#[path = "../../../examples/heat3d/physics.rs"]
#[allow(dead_code, reason = "the example uses the rest")]
mod physics;

use anyhow::Result;
use granum::prelude::*;

use crate::input::summand;
use crate::measure::{Outcome, digest, time};
use crate::programs::{HEAT, OPENMP, STREAM};
use crate::table::{Table, ask};

pub fn gpu<E: ExecutionSpace>(table: &mut Table<E>) {
    for n in [512].into_iter().chain(table.beyond.then_some(301)) {
        let peer = ask("copy", STREAM, format!("stencil7 {n}"));
        table.add(format!("stencil7_f64_{n}^3"), peer, move |exec| stencil7(exec, n));
    }
    for n in [8192].into_iter().chain(table.beyond.then_some(5003)) {
        let peer = ask("copy", STREAM, format!("relayout {n}"));
        table.add(format!("relayout_f64_{n}^2"), peer, move |exec| relayout(exec, n));
    }
    for n in [128, 512].into_iter().chain(table.beyond.then_some(301)) {
        let peer = ask("plain CUDA", HEAT, format!("heat3d {n}"));
        table.add(format!("heat3d_{n}^3"), peer, move |exec| heat3d(exec, n));
    }
}

pub fn cpu<E: ExecutionSpace>(table: &mut Table<E>) {
    for n in [256].into_iter().chain(table.beyond.then_some(101)) {
        let peer = ask("OpenMP", OPENMP, format!("stencil7 {n}"));
        table.add(format!("stencil7_f64_{n}^3"), peer, move |exec| stencil7(exec, n));
    }
    for n in [64, 128, 256].into_iter().chain(table.beyond.then_some(101)) {
        let peer = ask("OpenMP", OPENMP, format!("heat3d {n}"));
        table.add(format!("heat3d_{n}^3"), peer, move |exec| heat3d(exec, n));
    }
}

/// A cube of summands.
fn cube<E: ExecutionSpace>(exec: &E, n: usize) -> Result<View<f64, 3, E::Memory>> {
    let mut x = View::zeros(exec, "x", [n; 3])?;
    exec.parallel_for(&mut x, kernel!(|[i, j, k], x| *x = summand(0, (i * n + j) * n + k)))?;
    Ok(x)
}

/// A step of the example, less its exchange of ghost cells.
fn heat3d<E: ExecutionSpace>(exec: &E, n: usize) -> Result<Outcome> {
    let u = cube(exec, n + 2)?;
    let mut next = View::zeros(exec, "next", u.extents())?;
    let time = time(exec, || physics::diffuse(exec, physics::cells(&u), &mut next, u.view()))?;
    Ok(Outcome::new(time, digest(exec, next.view().into_shape([next.len()])?)?))
}

fn stencil7<E: ExecutionSpace>(exec: &E, n: usize) -> Result<Outcome> {
    let x = cube(exec, n)?;
    let mut y = View::<f64, 3, _>::zeros(exec, "y", [n; 3])?;
    let mut interior = y.subview_mut::<3>((1..n - 1, 1..n - 1, 1..n - 1))?;
    let time = time(exec, || {
        exec.parallel_for(
            &mut interior,
            kernel!(|[i, j, k], y| {
                let (i, j, k) = (i + 1, j + 1, k + 1);
                *y = x[[i - 1, j, k]]
                    + x[[i + 1, j, k]]
                    + x[[i, j - 1, k]]
                    + x[[i, j + 1, k]]
                    + x[[i, j, k - 1]]
                    + x[[i, j, k + 1]]
                    - 6.0 * x[[i, j, k]];
            }),
        )
    })?;
    Ok(Outcome::new(time, digest(exec, y.view().into_shape([y.len()])?)?))
}

fn relayout<E: ExecutionSpace>(exec: &E, n: usize) -> Result<Outcome> {
    let mut x = View::<f64, 2, _>::zeros(exec, "x", [n; 2])?;
    let mut y = View::zeros_in(exec, "y", [n; 2], ColumnMajor)?;
    exec.parallel_for(&mut x, kernel!(|[i, j], x| *x = summand(0, i * n + j)))?;
    let time = time(exec, || deep_copy(exec, &mut y, &x))?;
    Ok(Outcome::new(time, digest(exec, y.view().into_shape([y.len()])?)?))
}
