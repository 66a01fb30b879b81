//! Loops, reductions and scans over a team's threads and their lanes.

use granum::prelude::*;

use crate::common::*;
use crate::suite;

/// Composes two affine maps. It does not commute.
#[device]
fn then(a: (u32, u32), b: (u32, u32)) -> (u32, u32) {
    (a.0 * b.0, a.1 * b.0 + b.1)
}

/// A ragged row's length, which reaches each path of a CPU's reduction.
#[device]
fn row_len(row: usize) -> usize {
    row * row * 7 % 300
}

suite! {
    fn every_level_reduces_scans_and_writes(exec) {
        const TEAMS: usize = 3;
        const ROWS: usize = 13;
        let items: Vec<u32> = samples(&mut rng(1), 300);
        let x = View::from_slice(exec, "x", &items)?;
        let order = Fold::new((1, 0), kernel!(|a, b| then(a, b)));
        let shapes: &[_] = match is_reduced(exec) {
            true => &[(24, 4), (128, 64)],
            false => &[(1, 1), (40, 1), (24, 4), (32, 32), (128, 64), (256, 8)],
        };
        for &(size, width) in shapes {
            let mut sums = View::zeros(exec, "sums", [TEAMS * ROWS])?;
            let mut starts = View::zeros(exec, "starts", [TEAMS * ROWS])?;
            let mut totals = View::zeros(exec, "totals", [TEAMS])?;
            let parts = (sums.chunks_mut(ROWS), starts.chunks_mut(ROWS), &mut totals);
            let teams = Teams::over(parts, size).vector_width(width);
            exec.parallel_for(teams, kernel!(|team, (mut sums, mut starts, total)| {
                let (threads, first) = (team.threads(), team.rank() * ROWS);
                let composed = threads.reduce_mut(&mut sums, order, |thread, i, sum| {
                    *sum = thread.reduce(0..row_len(first + i), Sum, |k| x[k]);
                    thread.reduce(i..row_len(first + i), order, |k| (x[k] | 1, 1))
                });
                let all = threads.scan_mut(
                    &mut starts,
                    Sum,
                    |thread, i, _| thread.single(|| sums[i]),
                    |_, _, start, sum| *start = (sum.exclusive, sum.inclusive),
                );
                let last = threads.reduce(5..ROWS, ArgMax, |_, i| i / 2);
                *total = (composed, all, last.index, threads.count(), team.vector_width());
            }))?;

            let sum = |row| items[..row_len(row)].iter().fold(0, |a: u32, &b| a.wrapping_add(b));
            let between = |a, b| (a..b).map(sum).fold(0, u32::wrapping_add);
            let rows = || 0..TEAMS * ROWS;
            assert_same(&sums.to_vec()?, &rows().map(sum).collect::<Vec<_>>(), (size, width));
            let prefix = |row| (between(row / ROWS * ROWS, row), between(row / ROWS * ROWS, row + 1));
            assert_same(&starts.to_vec()?, &rows().map(prefix).collect::<Vec<_>>(), (size, width));
            let total = |first| {
                let used = (0..ROWS).flat_map(|i| i..row_len(first + i));
                let composed = used.map(|k| (items[k] | 1, 1)).fold((1, 0), then);
                (composed, between(first, first + ROWS), 12, size / width, width)
            };
            let expected: Vec<_> = rows().step_by(ROWS).map(total).collect();
            assert_same(&totals.to_vec()?, &expected, (size, width));
        }
    }

    fn a_thread_scans_its_own_row_in_place(exec) {
        let mut table = View::<usize, 2, _>::zeros(exec, "table", [2, 5])?;
        let teams = Teams::over(table.rows_mut(), Auto).vector_width_for(27).scratch::<usize, 2>([5, 270]);
        let widths = exec.parallel_reduce(teams, MinMax, kernel!(|team, mut out, mut rows| {
            team.threads().for_each_mut((rows.rows_mut(), &mut out), |thread, i, (mut row, out)| {
                thread.for_each_mut(&mut row, |k, x| *x += k * i + team.rank());
                thread.scan_mut(&mut row, Sum, |_, x| *x, |_, x, sum| *x = sum.exclusive);
                *out = thread.reduce_mut(&mut row, Sum, |_, x| *x);
            });
            team.vector_width()
        }))?;
        let out = |rank: usize, i: usize| (0..270_usize).flat_map(|end| 0..end).map(|k| k * i + rank).sum::<usize>();
        assert_eq!(table.to_vec()?, (0..10).map(|at| out(at / 5, at % 5)).collect::<Vec<_>>());
        assert_eq!(widths, (4, 4));
    }

    fn the_first_fault_of_a_vector_lane_is_reported(exec) {
        let columns = View::from_slice(exec, "columns", &[0, 1, 0, 1, 1, 1, 0, 0, 0, 7, 1_usize])?;
        let x = View::from_slice(exec, "x", &[1.0, 2.0])?;
        let sum = |end: usize| {
            exec.parallel_reduce(Teams::new(1, 16).vector_width(4), Sum, kernel!(|team| {
                team.threads().reduce(0..end + 1, Sum, |thread, i| thread.reduce(0..i, Sum, |k| x[columns[k]]))
            }))
        };
        let Err(Error::Fault { fault, .. }) = sum(10) else { panic!("no fault") };
        assert_eq!(fault.cause, granum::FaultCause::IndexOutOfRange { index: 7, extent: 2 });
        assert_eq!(sum(3)?, 8.0);
    }

    fn reads_for_several_items_at_once_fault_only_where_single_ones_would(exec) {
        let x = View::from_slice(exec, "x", &[1_u32, 10, 100])?;
        // Lane 1 of 2 gets the bad columns. Each length ends at another place in a batch.
        let columns = [0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, usize::MAX / 8, 0, 3, 0, 4];
        let (all, kept) = (View::from_slice(exec, "columns", &columns)?, 11);
        for (columns_len, len) in (0..=kept).map(|len| (len, len)).chain([(9, 10), (16, 12), (16, 16)]) {
            let view = all.slice(..columns_len)?;
            let sum = exec.parallel_reduce(Teams::new(1, 2), Sum, kernel!(|team| {
                let mut tile = team.scratch::<u32>(3);
                team.for_each_mut(&mut tile, |i, item| *item = 2 * x[i]);
                team.reduce(0..len, Sum, |k| tile[view[k]] + x[view[k]])
            }));
            let (index, extent) = if len > columns_len { (9, 9) } else { (columns[kept], 3) };
            match &sum {
                Ok(sum) => assert_eq!(*sum, columns[..len].iter().map(|&c| 3 * 10_u32.pow(c as u32)).sum()),
                Err(Error::Fault { fault, .. }) => assert_eq!(fault.cause, granum::FaultCause::IndexOutOfRange { index, extent }),
                Err(error) => panic!("{error}"),
            }
            assert_eq!(sum.is_ok(), len <= columns_len.min(kept));
        }
    }

    fn a_width_must_divide_its_team(exec) {
        for (size, width) in [(8, 0), (12, 3), (12, 8), (128, 128)] {
            let launch = exec.parallel_for(Teams::new(1, size).vector_width(width), kernel!(|_| ()));
            assert!(launch.unwrap_err().to_string().contains(&format!("{width} in a team of {size}")));
        }
    }
}
