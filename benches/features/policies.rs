//! Launches over each policy, and each form of write.

use granum::Result;
use granum::prelude::*;

use crate::bench::Bench;

const TEAM: usize = 128;

pub fn flat<E: ExecutionSpace>(bench: &mut Bench<'_, E>) -> Result<()> {
    let (exec, len, side) = (bench.exec, bench.len, bench.len.isqrt());
    let (x, mut y) = (bench.keys(0)?, bench.zeros()?);
    bench.time("for", || exec.parallel_for(&mut y, kernel!(|i, y| *y = 3 * x[i])));
    bench.time("for_reduce", || exec.parallel_reduce(0..len, Sum, kernel!(|i| x[i])));
    bench.time("for_scan", || {
        let write = kernel!(|_: usize, y: &mut u32, sum: granum::Prefix<u32>| *y = sum.exclusive);
        exec.parallel_scan(&mut y, Sum, kernel!(|i| x[i]), write)
    });
    let ten_launches = exec.capture(|exec| {
        (0..10).try_for_each(|_| exec.parallel_for(&mut y, kernel!(|i, y| *y += x[i])))
    })?;
    bench.time("graph_of_10", || ten_launches.replay());

    let (a, mut b) = (x.view().into_shape([side, side])?, View::zeros(exec, "b", [side, side])?);
    let inner = MdRange::new([1..side - 1, 1..side - 1]);
    bench.time("md_range_for", || {
        exec.parallel_for(
            inner.over(&mut b),
            kernel!(|[i, j], b| *b = a[[i - 1, j]] + a[[i + 1, j]] + a[[i, j - 1]] + a[[i, j + 1]]),
        )
    });
    bench.time("md_range_reduce", || exec.parallel_reduce(inner, Max, kernel!(|[i, j]| a[[i, j]])));
    Ok(())
}

pub fn teams<E: ExecutionSpace>(bench: &mut Bench<'_, E>) -> Result<()> {
    let (exec, side) = (bench.exec, bench.len.isqrt());
    let (x, mut y) = (bench.keys(0)?, bench.zeros()?);
    let (a, mut sums) = (x.view().into_shape([side, side])?, View::zeros(exec, "sums", [side])?);
    bench.time("team_reduce", || {
        exec.parallel_for(
            Teams::over(&mut sums, Auto),
            kernel!(|team, sum| *sum = team.reduce(0..side, Sum, |j| a[[team.rank(), j]])),
        )
    });
    bench.time("team_scan", || {
        exec.parallel_for(
            Teams::over(y.chunks_mut(side), Auto),
            kernel!(|team, mut row| {
                let from = a.row(team.rank());
                team.scan_mut(&mut row, Sum, |j, _| from[j], |_, y, sum| *y = sum.exclusive);
            }),
        )
    });
    bench.time("team_vector_reduce", || {
        exec.parallel_for(
            Teams::over(sums.chunks_mut(8), TEAM).vector_width(16),
            kernel!(|team, mut sums| {
                team.threads().for_each_mut(&mut sums, |thread, i, sum| {
                    *sum = thread.reduce(0..side, Sum, |j| a[[8 * team.rank() + i, j]]);
                });
            }),
        )
    });
    bench.time("team_scratch", || {
        exec.parallel_for(
            Teams::over(y.chunks_mut(side), TEAM).scratch::<u32, 1>([side]),
            kernel!(|team, mut row, mut tile| {
                team.for_each_mut(&mut tile, |j, item| *item = a[[team.rank(), j]]);
                team.for_each_mut(&mut row, |j, y| *y = tile[side - 1 - j]);
            }),
        )
    });
    Ok(())
}

pub fn writes<E: ExecutionSpace>(bench: &mut Bench<'_, E>) -> Result<()> {
    let (exec, len, side) = (bench.exec, bench.len, bench.len.isqrt());
    let (x, mut y) = (bench.keys(0)?, bench.zeros::<u32>()?);
    bench.time("write_rows", || {
        exec.parallel_for(
            y.view_mut().into_shape([len / 4, 4])?.rows_mut(),
            kernel!(|i, mut row| row.assign([x[i]; 4])),
        )
    });
    bench.time("write_tiles", || {
        exec.parallel_for(
            Teams::over(y.view_mut().into_shape([side, side])?.tiles_mut([32, 32]), TEAM),
            kernel!(|team, (corner, mut tile)| {
                team.for_each_mut(&mut tile, |[i, j], y| *y = (corner[0] + i + j) as u32);
            }),
        )
    });
    let segments = Offsets::new(exec, "segments", &bench.offsets()?)?;
    bench.time("write_segments", || {
        exec.parallel_for(
            Teams::over(segments.segments_mut(&mut y), 32),
            kernel!(|team, mut segment| team.for_each_mut(&mut segment, |j, y| *y = j as u32)),
        )
    });
    let mut order = bench.zeros::<u32>()?;
    argsort(exec, &x, &mut order)?;
    let mut indices = UniqueIndices::new(exec, "indices", &order, len)?;
    bench.time("check_indices", || indices.assign(exec, &order));
    bench.time("write_through_indices", || {
        exec.parallel_for(indices.select(&mut y), kernel!(|i, y| *y = x[i]))
    });
    bench.time("write_atomically", || {
        let y = y.atomic();
        exec.parallel_for(0..len, kernel!(|i| _ = y.fetch_add(x[i] as usize & (len - 1), 1)))
    });
    Ok(())
}
