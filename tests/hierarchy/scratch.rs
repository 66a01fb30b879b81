//! Scratch memory of several dimensions, and of sizes that are known only at the launch.

use granum::Scratch;
use granum::prelude::*;

use crate::common::*;
use crate::suite;

#[device]
fn returned(team: Team, value: u32) -> Scratch<u32> {
    let mut tile = team.scratch(4);
    tile[0] = value;
    #[allow(clippy::needless_return, reason = "the case under test")]
    return tile;
}

suite! {
    fn scratch_that_leaves_its_block_keeps_its_memory(exec) {
        let mut out = View::zeros(exec, "out", [1])?;
        exec.parallel_for(Teams::over(&mut out, 8), kernel!(|team, out| {
            let a = returned(team, 1);
            let b = 'made: { break 'made returned(team, 2) };
            let (c, d);
            {
                let tile = returned(team, 3);
                c = move || tile[0];
            }
            { d = returned(team, 4) }
            let e = returned(team, 5);
            *out = [a[0], b[0], c(), d[0], e[0]];
        }))?;
        assert_eq!(out.to_vec()?, [[1, 2, 3, 4, 5]]);

        // One address cannot be both iterations' memory.
        let error = exec.parallel_for(Teams::new(1, 8), kernel!(|team| {
            let mut old = team.scratch::<u32>(4);
            for _ in 0..3 {
                let new = returned(team, old[0] + 1);
                old = new;
            }
        }));
        assert!(error.unwrap_err().to_string().contains("outlives the iteration"));
    }

    fn a_launch_hands_over_separate_zeroed_arrays(exec) {
        for (n, m) in [(0, 4), (3, 5), (7, 11), (30, 41)] {
            let mut out = View::zeros(exec, "out", [40, n * m])?;
            let teams = Teams::over(out.rows_mut(), 32).scratch::<u8, 1>([n]).scratch::<u64, 2>([n, m]);
            exec.parallel_for(teams, kernel!(|team, mut out, mut marks, mut tile| {
                let mut fixed = team.scratch_view::<u64, _>([2, 3, 4]);
                team.for_each_mut(&mut marks, |i, mark| *mark += i as u8 + 1);
                team.for_each_mut(&mut tile, |[i, j], x| *x += (100 * i + j) as u64);
                team.for_each_mut(&mut fixed, |[i, j, k], x| *x += (i + 10 * j + 100 * k) as u64);
                let shift = team.reduce(0..3, Sum, |j| fixed[[1, j, 3]]);
                team.for_each_mut(&mut out, |at, x| *x = (marks[at % n], tile[[at % n, at / n]] + shift));
            }))?;
            let row = (0..n * m).map(|at| ((at % n + 1) as u8, (100 * (at % n) + at / n + 933) as u64));
            assert_same(&out.to_vec()?, &row.collect::<Vec<_>>().repeat(40), (n, m));
        }
    }

    fn a_launch_gets_scratch_up_to_the_limit(exec) {
        let last = |bytes: usize| {
            exec.parallel_reduce(Teams::new(2, 64).scratch::<u8, 1>([bytes]), Sum, kernel!(|_, mut tile| {
                tile[bytes - 1] += 3;
                tile[bytes - 1]
            }))
        };
        // Broadcasts take a few bytes of the limit.
        let (limit, is_cpu) = (exec.properties().scratch_bytes, exec.properties().kind == DeviceKind::Cpu);
        assert_eq!(last(limit - 64)?, 6);
        for (bytes, runs) in [(limit, is_cpu), (limit + 1, is_cpu), (usize::MAX, false)] {
            match last(bytes) {
                Err(error @ Error::Unsupported { .. }) if !runs => assert!(error.to_string().contains("scratch")),
                other => assert!(runs && other == Ok(6), "{bytes}: {other:?}"),
            }
        }
    }
}
