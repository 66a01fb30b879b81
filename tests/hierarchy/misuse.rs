//! Mistakes that compile: each gives an error or an unspecified value, and the space goes on.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use granum::TeamShape;
use granum::prelude::*;

use crate::common::*;
use crate::suite;

/// Its formatting is the only host code that a kernel can reach.
#[derive(Clone, Copy, DeviceType)]
struct Unprintable(u32);

impl fmt::Display for Unprintable {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        panic!("unprintable {}", self.0)
    }
}

suite! {
    fn a_lying_reducer_leaves_each_part_written_once_and_lanes_agreed(exec) {
        // It has no identity, and neither associates nor commutes.
        let liar = Fold::new(7, kernel!(|a: u32, b: u32| a * 3 - b)).commutative();
        let mut visits = View::<u32, 2, _>::zeros(exec, "visits", [6, 70])?;
        let teams = Teams::over(visits.rows_mut(), 32).vector_width(4);
        let dissenters = exec.parallel_reduce(teams, Sum, kernel!(|team, mut row| {
            let visit = |x: &mut u32| { *x += 1; *x };
            let a = team.reduce_mut(&mut row, liar, |_, x| visit(x));
            let b = team.scan_mut(&mut row, liar, |_, x| visit(x), |_, x, _| *x += 10);
            let c = team.threads().reduce_mut(row.chunks_mut(9), liar, |thread, _, mut run| {
                thread.scan_mut(&mut run, liar, |_, x| visit(x), |_, x, _| *x += 10)
            });
            let first = team.single(|| (a, b, c));
            team.reduce(0..32, Sum, |_| u32::from((a, b, c) != first))
        }))?;
        assert_eq!((dissenters, visits.to_vec()?), (0, vec![23; 6 * 70]));
    }

    fn a_panic_in_host_code_that_a_kernel_calls_reaches_the_caller(exec) {
        let mut y = View::<u32, 1, _>::zeros(exec, "y", [3000])?;
        let panic = catch_unwind(AssertUnwindSafe(|| {
            let prints = kernel!(|i: usize, _: &mut u32| if i == 2900 { println!("{}", Unprintable(5)) });
            exec.parallel_for(&mut y, prints).and_then(|()| exec.fence())
        }));
        assert_eq!(panic.unwrap_err().downcast_ref::<String>().unwrap(), "unprintable 5");
        y.fill(exec, 1)?;
        assert_eq!(y.to_vec()?, [1; 3000]);
    }

    fn teams_that_no_device_has_are_refused_by_name(exec) {
        let nothing = kernel!("idle", |_: Team| ());
        let huge = kernel!("idle", |team: Team| _ = team.scratch_view::<u64, 2>([1 << 40, 1 << 40]));
        let reserving = |reserved_scratch| TeamShape { reserved_scratch, ..TeamShape::new(8) };
        for (outcome, cause) in [
            (exec.parallel_for(Teams::new(1, 0), nothing), "at least one lane"),
            (exec.launch_teams("idle", 1, TeamShape::new(0), nothing), "no lanes"),
            (exec.parallel_for(Teams::new(1, 1 << 32), nothing), "lanes"),
            (exec.parallel_for(Teams::new(1, usize::MAX), nothing), "lanes"),
            (exec.parallel_for(Teams::new(1, 8), huge), "gigabytes of scratch"),
            (exec.launch_teams("idle", 1, reserving(u32::MAX), nothing), "gigabytes of scratch"),
            (exec.launch_teams("idle", 1, reserving(3 << 30), nothing), "gigabytes of scratch"),
        ] {
            let error = outcome.unwrap_err().to_string();
            assert!(error.contains("idle") && error.contains(cause), "{error}");
        }
        // Launch bounds are a wish, so one that cannot be met changes no result.
        let crowded = Teams::new(3, 64).per_unit(u32::MAX);
        assert_eq!(exec.parallel_reduce(crowded, Sum, kernel!(|team| team.size()))?, 192);
    }

    fn a_phase_at_the_wrong_level_is_refused(exec) {
        let teams = || Teams::new(1, 8).vector_width(4);
        for (outcome, cause) in [
            (exec.parallel_for(teams(), kernel!(|team| team.for_each(0..2, |_| team.single(|| ())))), "a lane's phase"),
            (exec.parallel_for(teams(), kernel!(|team| team.threads().for_each(0..2, |_, _| _ = team.scratch::<u8>(1)))), "a warp's phase"),
        ] {
            assert!(matches!(&outcome, Err(Error::InvalidKernel { reason, .. }) if reason.contains(cause)), "{outcome:?}");
        }
    }
}
