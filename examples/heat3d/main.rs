//! Heat diffusing in a periodic cube: a 7-point stencil with ghost cells, checked against the
//! analytic solution. It draws a slice of the final field.
//!
//! ```sh
//! cargo run --release --example heat3d
//! cargo run --release --example heat3d --features cuda -- 512 2000 slice.png
//! ```

mod physics;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result};
use granum::prelude::*;
use indicatif::ProgressBar;
use physics::{Heat, cells, diffuse};

const USAGE: &str = "usage: heat3d [N [STEPS [PNG]]], by default 128 200 heat3d.png";
/// Launches are asynchronous, so the progress bar waits for the device this many times.
const UPDATES: usize = 20;

/// Copies the cells at each face into the ghost cells at the opposite one.
fn wrap_around<E: ExecutionSpace>(exec: &E, u: &mut View<f64, 3, E::Memory>) -> granum::Result<()> {
    for axis in 0..3 {
        let n = u.extent(axis) - 2;
        let (mut low, rest) = u.view_mut().into_split_along(axis, 1)?;
        let (cells, mut high) = rest.into_split_along(axis, n)?;
        deep_copy(exec, &mut low, &cells.slice_along(axis, n - 1..)?)?;
        deep_copy(exec, &mut high, &cells.slice_along(axis, ..1)?)?;
    }
    Ok(())
}

/// The field after `steps`, with its ghost cells.
fn solve<E: ExecutionSpace>(exec: &E, n: usize, steps: usize) -> Result<View<f64, 3, E::Memory>> {
    let (heat, extents) = (Heat::new(n), [n.saturating_add(2); 3]);
    let (mut u, mut next) = (View::zeros(exec, "u", extents)?, View::zeros(exec, "next", extents)?);
    exec.parallel_for(
        cells(&u).over(&mut u),
        kernel!(|[i, j, k], u| *u = heat.initial([i - 1, j - 1, k - 1])),
    )?;

    let progress = ProgressBar::new(steps as u64);
    let mut start = Instant::now();
    for step in 1..=steps {
        wrap_around(exec, &mut u)?;
        diffuse(exec, cells(&u), &mut next, u.view())?;
        std::mem::swap(&mut u, &mut next);
        if step == 1 || step == steps || step.is_multiple_of(steps.div_ceil(UPDATES)) {
            exec.fence()?;
            progress.set_position(step as u64);
        }
        // The first step compiles the kernels.
        if step == 1 {
            start = Instant::now();
        }
    }
    progress.finish_and_clear();
    if steps > 1 {
        let time = start.elapsed().div_f64((steps - 1) as f64);
        let rate = (n as f64).powi(3) / time.as_secs_f64() / 1e6;
        println!("time: {time:.1?} a step, {rate:.0} million cells a second");
    }
    Ok(u)
}

/// Says whether `u` is the analytic solution after `steps`, within the scheme's error.
fn check<E: ExecutionSpace>(exec: &E, u: &View<f64, 3, E::Memory>, steps: usize) -> Result<bool> {
    let heat = Heat::new(u.extent(0) - 2);
    let (decay, tolerance) = (heat.decay(steps), heat.tolerance(steps));
    let (error, digest) = exec.parallel_reduce(
        cells(u),
        (Max, Sum),
        kernel!(|[i, j, k]| {
            let (cell, u) = ([i - 1, j - 1, k - 1], u[[i, j, k]]);
            (heat.error(cell, u, decay), heat.digest(cell, u))
        }),
    )?;
    println!("amplitude: {decay:.6}\nerror: {error:.3e}, of at most {tolerance:.3e}");
    println!("digest: {digest:016x}");
    Ok(error <= tolerance)
}

/// Draws the first plane of cells, from blue at its coldest through white to red at its hottest.
fn draw<M: MemorySpace>(u: &View<f64, 3, M>, path: &Path) -> Result<()> {
    let n = u.extent(0) - 2;
    let plane = u.subview((1, 1..=n, 1..=n))?.to_vec()?;
    let least = plane.iter().copied().fold(f64::INFINITY, f64::min);
    let greatest = plane.iter().copied().fold(least, f64::max);
    let colour = |u: &f64| {
        let heat = 2.0 * (u - least) / (greatest - least).max(f64::MIN_POSITIVE);
        [heat, heat.min(2.0 - heat), 2.0 - heat].map(|channel| (255.0 * channel) as u8)
    };
    let mut image = Vec::new();
    let mut encoder = png::Encoder::new(&mut image, n as u32, n as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&plane.iter().flat_map(colour).collect::<Vec<_>>())?;
    writer.finish()?;
    fs::write(path, image).with_context(|| format!("cannot write {}", path.display()))
}

fn run<E: ExecutionSpace>(exec: &E, n: usize, steps: usize, image: &Path) -> Result<bool> {
    let device = exec.properties();
    println!("heat3d: {n}³ cells, {steps} steps");
    println!("device: {} ({}:{})", device.name, device.backend, device.ordinal);
    let u = solve(exec, n, steps)?;
    let is_right = check(exec, &u, steps)?;
    draw(&u, image)?;
    println!("slice: {}", image.display());
    Ok(is_right)
}

fn arguments() -> Option<(usize, usize, PathBuf)> {
    let mut arguments = std::env::args_os().skip(1);
    let mut number = |default| arguments.next().map_or(Some(default), |n| n.to_str()?.parse().ok());
    let (n, steps) = (number(128)?, number(200)?);
    let image = arguments.next().unwrap_or("heat3d.png".into());
    (n > 0 && arguments.next().is_none()).then(|| (n, steps, image.into()))
}

fn main() -> ExitCode {
    let Some((n, steps, image)) = arguments() else {
        eprintln!("{USAGE}");
        return ExitCode::FAILURE;
    };
    match with_backend!(|exec| run(exec, n, steps, &image)) {
        Ok(true) => {
            println!("verified");
            return ExitCode::SUCCESS;
        }
        Ok(false) => println!("FAILED"),
        Err(error) => eprintln!("error: {error:#}"),
    }
    ExitCode::FAILURE
}

#[test]
fn the_field_is_the_solution_at_its_own_time_and_is_drawn() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("slice.png");
    assert!(with_backend!(|exec| run(exec, 20, 10, &path))?);
    assert!(!with_backend!(|exec| check(exec, &solve(exec, 20, 10)?, 11))?);

    let mut reader = png::Decoder::new(std::io::Cursor::new(fs::read(path)?)).read_info()?;
    let mut pixels = vec![0; 20 * 20 * 3];
    reader.next_frame(&mut pixels)?;
    // A crest is at the corner, and a trough a quarter of the way along the first row.
    assert_eq!((&pixels[..3], &pixels[15..18]), (&[255, 0, 0][..], &[0, 0, 255][..]));
    Ok(())
}
