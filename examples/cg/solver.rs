//! Conjugate gradients with Jacobi's preconditioner. An iteration is a graph, and its scalars stay
//! in the space's memory.

use granum::Result;
use granum::prelude::*;

use crate::sparse::Matrix;

/// The iterations between the host's looks at their progress. Those after the last do nothing.
const BATCH: usize = 16;

#[device]
#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
pub enum Status {
    Running,
    Converged,
    /// A direction `p` has `p·Ap <= 0`.
    Indefinite,
    Overflowed,
}

/// What one iteration leaves to the next.
#[derive(Clone, Copy, DeviceType)]
pub struct Progress {
    pub status: Status,
    pub iterations: usize,
    /// The residual times the preconditioned residual.
    rho: f64,
}

/// When to stop.
pub struct Limits {
    /// The norm of the residual, over that of `b`.
    pub tolerance: f64,
    pub iterations: usize,
}

/// Solves `A x = b`, where `diagonal` is that of `A`.
pub fn solve<E: ExecutionSpace>(
    exec: &E,
    a: &Matrix<E::Memory>,
    diagonal: &[f64],
    b: &[f64],
    limits: Limits,
) -> Result<(Vec<f64>, Progress)> {
    let n = b.len();
    let diagonal = View::from_slice(exec, "diagonal", diagonal)?;
    let mut r = View::from_slice(exec, "r", b)?;
    let mut x = View::<f64, 1, _>::zeros(exec, "x", [n])?;
    let mut p = View::<f64, 1, _>::zeros(exec, "p", [n])?;
    let mut ap = View::zeros(exec, "Ap", [n])?;
    let mut curvature = View::<f64, 0, _>::zeros(exec, "p·Ap", [])?;
    let mut sums = View::<(f64, f64), 0, _>::zeros(exec, "residual sums", [])?;
    let mut progress = View::zeros(exec, "progress", [])?;

    let start = kernel!("start", |i: usize, p: &mut f64| {
        *p = r[i] / diagonal[i];
        (r[i] * *p, r[i] * r[i])
    });
    let (rho, b_squared) = exec.parallel_reduce(&mut p, (Sum, Sum), start)?;
    let enough = limits.tolerance.powi(2) * b_squared;
    progress.fill(exec, Progress { status: Status::Running, iterations: 0, rho })?;

    let iteration = exec.capture(|exec| {
        a.multiply(exec, &mut ap, &p)?;
        exec.parallel_reduce_into(0..n, Sum, kernel!("dot", |i| p[i] * ap[i]), &mut curvature)?;
        let step = kernel!("step", |i: usize, (x, r): (&mut f64, &mut f64)| {
            if progress[[]].status == Status::Running {
                let alpha = progress[[]].rho / curvature[[]];
                *x += alpha * p[i];
                *r -= alpha * ap[i];
            }
            (*r * *r / diagonal[i], *r * *r)
        });
        exec.parallel_reduce_into((&mut x, &mut r), (Sum, Sum), step, &mut sums)?;
        exec.parallel_for(
            &mut p,
            kernel!("turn", |i, p| *p = r[i] / diagonal[i] + sums[[]].0 / progress[[]].rho * *p),
        )?;
        exec.parallel_for(
            &mut progress,
            kernel!("judge", |_, progress| {
                if progress.status == Status::Running {
                    let (rho, r_squared) = sums[[]];
                    let status = match () {
                        _ if curvature[[]] <= 0.0 => Status::Indefinite,
                        _ if !r_squared.is_finite() => Status::Overflowed,
                        _ if r_squared <= enough => Status::Converged,
                        _ => Status::Running,
                    };
                    *progress = Progress { status, iterations: progress.iterations + 1, rho };
                }
            }),
        )
    })?;

    loop {
        (0..BATCH).try_for_each(|_| iteration.replay())?;
        let progress = progress.value()?;
        if progress.status != Status::Running || progress.iterations >= limits.iterations {
            return Ok((x.to_vec()?, progress));
        }
    }
}
