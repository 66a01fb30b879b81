//! A user's crate of twenty kernels, whose rebuild is timed. It advects and smooths a field.

use granum::prelude::*;

const LEN: usize = 1 << 12;
const SIDE: usize = 1 << 6;

#[device]
fn limiter<T: Real>(a: T, b: T) -> T {
    if a * b <= T::ZERO { T::ZERO } else { (a + a) * b / (a + b) }
}

fn run<E: ExecutionSpace>(exec: &E, dt: f64) -> granum::Result<f64> {
    let zeros = |label| View::<f64, 1, _>::zeros(exec, label, [LEN]);
    let (mut u, mut v, mut flux) = (zeros("u")?, zeros("v")?, zeros("flux")?);
    exec.parallel_for(&mut u, kernel!(|i, u| *u = (i as f64 * 0.01).sin()))?;
    exec.parallel_for(&mut v, kernel!(|i, v| *v = (-u[i] * u[i]).exp()))?;
    let fastest = exec.parallel_reduce(0..LEN, Max, kernel!(|i| v[i].abs()))?;
    exec.parallel_for(
        &mut flux,
        kernel!(|i, flux| {
            let (left, right) = (u[(i + LEN - 1) % LEN], u[(i + 1) % LEN]);
            *flux = v[i] * (u[i] + 0.5 * limiter(u[i] - left, right - u[i]));
        }),
    )?;
    exec.parallel_for(&mut u, kernel!(|i, u| *u -= dt / fastest * (flux[i] - flux[i.max(1) - 1])))?;
    exec.parallel_for((&mut v, &mut flux), kernel!(|i, (v, flux)| (*v, *flux) = (*flux, u[i])))?;
    let mass = exec.parallel_reduce(0..LEN, Sum, kernel!(|i| u[i]))?;
    exec.parallel_for(&mut u, kernel!(|_, u| *u -= mass / LEN as f64))?;
    let norm = exec.parallel_reduce(0..LEN, Sum, kernel!(|i| u[i] * u[i]))?.sqrt();
    exec.parallel_for(&mut v, kernel!(|i, v| *v = (u[i] / norm).mul_add(dt, *v)))?;

    let mut bins = View::<u32, 1, _>::zeros(exec, "bins", [SIDE])?;
    let counts = bins.atomic();
    exec.parallel_for(0..LEN, kernel!(|i| _ = counts.fetch_add((v[i].abs() as usize) % SIDE, 1)))?;
    exec.parallel_scan(&mut flux, Sum, kernel!(|i| v[i]), kernel!(|_, f, sum| *f = sum.inclusive))?;

    let grid = |label| View::<f64, 2, _>::zeros(exec, label, [SIDE, SIDE]);
    let (mut a, mut b) = (grid("a")?, grid("b")?);
    exec.parallel_for(&mut a, kernel!(|[i, j], a| *a = flux[i * SIDE + j]))?;
    let inner = MdRange::new([1..SIDE - 1, 1..SIDE - 1]);
    exec.parallel_for(
        inner.over(&mut b),
        kernel!(|[i, j], b| *b = a[[i - 1, j]] + a[[i + 1, j]] + a[[i, j - 1]] + a[[i, j + 1]]),
    )?;
    let change = exec.parallel_reduce(inner, Max, kernel!(|[i, j]| b[[i, j]] - a[[i, j]]))?;
    exec.parallel_for(&mut a, kernel!(|[i, j], a| *a = b[[j, i]].clamp(-1.0, 1.0)))?;
    let mut rows = View::zeros(exec, "rows", [SIDE])?;
    exec.parallel_for(
        Teams::over(&mut rows, 64),
        kernel!(|team, row| *row = team.reduce(0..SIDE, Sum, |j| a[[team.rank(), j]] * u[j])),
    )?;
    exec.parallel_for(&mut rows, kernel!(|i, row| *row /= f64::from(bins[i] + 1)))?;
    Ok(change + exec.parallel_reduce(0..SIDE, Sum, kernel!(|i| rows[i]))?)
}

fn main() -> granum::Result<()> {
    println!("{}", with_backend!(|exec| run(exec, 0.1))?);
    Ok(())
}
