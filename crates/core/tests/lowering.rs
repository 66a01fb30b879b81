//! What lowering makes of kernels, as far as that shows without running them.

use granum::TeamShape;
use granum::ir::{Group, Program, Statement};
use granum::language::Entry;
use granum::lower::{Grid, Target, lower};
use granum::prelude::*;

fn flat<K: Kernel<(usize,), Output = ()>>(_: K) -> granum::Result<Program> {
    lower("test", Entry::of::<_, K>(), Grid::Range(256), &Target::new(32))
}

fn teams<K: Kernel<(Team,), Output = ()>>(
    size: u32,
    subgroup: u32,
    _: K,
) -> granum::Result<Program> {
    let shape = TeamShape::new(size);
    lower("test", Entry::of::<_, K>(), Grid::Teams(shape), &Target::new(subgroup))
}

fn count(program: &Program, is_counted: impl Fn(&Statement) -> bool) -> usize {
    let mut count = 0;
    Statement::walk(&program.body, &mut |statement| count += usize::from(is_counted(statement)));
    count
}

fn team_barriers(program: &Program) -> usize {
    count(program, |s| {
        matches!(s, Statement::Barrier(Group::Team) | Statement::Any(_, Group::Team, _))
    })
}

#[test]
fn a_checked_read_has_one_fault_site_at_its_line() -> granum::Result<()> {
    let (x, mut out) = (ViewRef::from(&[1.0_f64][..]), [0.0]);
    let mut out = ViewMut::from(&mut out[..]);
    let out = out.raw();
    // SAFETY: it never runs.
    let program = flat(kernel!(|i| unsafe { out.write_unchecked(i, 2.0 * x[i]) }))?;
    let line = line!() - 1;
    assert_eq!(program.sites.iter().map(|site| site.location.line).collect::<Vec<_>>(), [line]);
    Ok(())
}

#[test]
fn constant_divisors_and_indices_need_no_check() -> granum::Result<()> {
    let program = flat(kernel!(|i| {
        let mut digits = [0; 4];
        #[unroll]
        for place in 0..4 {
            digits[place] = i / (place + 1) % 10;
        }
        let _ = digits[3];
    }))?;
    assert_eq!(program.sites, []);
    Ok(())
}

#[test]
fn phases_on_registers_need_no_barrier() -> granum::Result<()> {
    let program = teams(
        64,
        32,
        kernel!(|team| {
            let mut ranks = team.map(|lane| lane.rank());
            team.update(&mut ranks, |_, rank| *rank += 1);
        }),
    )?;
    // The one barrier is the check for an earlier fault.
    assert_eq!(team_barriers(&program), 1);
    Ok(())
}

#[test]
fn scratch_is_reused_after_its_scope() -> granum::Result<()> {
    let program = teams(
        64,
        32,
        kernel!(|team| {
            let _kept = team.scratch::<u32>(4);
            {
                let _first = team.scratch::<f64>(100);
            }
            let _second = team.scratch::<u8>(64);
        }),
    )?;
    assert_eq!(program.scratch_bytes, 16 + 800);
    Ok(())
}

#[test]
fn a_warp_wider_than_the_subgroup_gives_each_thread_several_lanes() -> granum::Result<()> {
    let kernel = kernel!(|team: Team| team.for_each_warp(64, |warp| {
        assert!(warp.reduce(0..64, Sum, |i| i) > 0);
    }));
    for (subgroup, threads) in [(4, 8), (32, 64), (64, 128)] {
        assert_eq!(teams(128, subgroup, kernel)?.threads, threads);
    }
    Ok(())
}

#[device]
fn is_even(n: usize) -> bool {
    n == 0 || is_odd(n - 1)
}

#[device]
fn is_odd(n: usize) -> bool {
    n != 0 && is_even(n - 1)
}

#[test]
fn what_no_gpu_can_run_is_refused_at_the_users_line() {
    let refusals = [
        (flat(kernel!(|i| assert!(is_even(i)))), "is recursive"),
        (teams(48, 32, kernel!(|team| team.for_each_warp(32, |_| ()))), "32 in a team of 48"),
        (
            teams(
                8,
                32,
                kernel!(|team| {
                    team.scratch::<u8>(team.rank());
                }),
            ),
            "must follow from constants",
        ),
        (
            teams(8, 32, kernel!(|team| team.for_each(0..2, |_| team.for_each(0..2, |_| ())))),
            "inside a lane's phase",
        ),
    ];
    for (result, reason) in refusals {
        let message = result.expect_err(reason).to_string();
        assert!(message.contains(reason) && message.contains(file!()), "{message}");
    }
}
