//! The C++ that kernels become. After a change that is meant to alter it, run this test with
//! `UPDATE_EXPECT=1` and read the difference in `golden/`.

extern crate granum_core as granum;

use expect_test::expect_file;
use granum::language::Entry;
use granum::lower::{Grid, Target, lower};
use granum::prelude::*;
use granum::{Result, TeamShape, f16};
use granum_gpu::cpp;

fn emit<Args, K: Kernel<Args>>(grid: Grid, _: K) -> Result<String> {
    Ok(cpp::emit_kernel(&lower("golden", Entry::of::<Args, K>(), grid, &Target::new(32))?))
}

#[test]
fn arithmetic_wraps_and_casts_saturate() -> Result<()> {
    const WEIGHTS: [f32; 2] = [-0.0, f32::NAN];
    let (small, scale, mut out) = (-3_i8, f16::ONE, [0_i64]);
    let mut out = ViewMut::from(&mut out[..]);
    let out = out.raw();
    let kernel = kernel!(|i: usize| {
        let x = WEIGHTS[i % 2].mul_add(scale.to_f32(), 0.1) * 2.0 + 1.0;
        let narrow = (small * x as i8) as u16 * i as u16;
        // SAFETY: it never runs.
        unsafe { out.write_unchecked(i, i64::MIN - x.sqrt() as i64 + narrow as i64) }
    });
    expect_file!["golden/arithmetic.cpp"].assert_eq(&emit(Grid::Range(256), kernel)?);
    Ok(())
}

#[test]
fn jumps_leave_several_loops() -> Result<()> {
    let (limits, mut counts) = (ViewRef::from(&[1_u32][..]), [0_u32]);
    let mut counts = ViewMut::from(&mut counts[..]);
    let counts = counts.atomic();
    let kernel = kernel!(|i: usize| {
        'rows: for row in 0..limits[i] {
            for column in 0..row {
                if counts.fetch_add(0, column) == 7 {
                    break 'rows;
                }
            }
        }
    });
    expect_file!["golden/control.cpp"].assert_eq(&emit(Grid::Range(256), kernel)?);
    Ok(())
}

#[test]
fn teams_use_scratch_and_narrow_warps() -> Result<()> {
    let mut out = [0_u64];
    let mut out = ViewMut::from(&mut out[..]);
    let out = out.raw();
    let kernel = kernel!(|team: Team| {
        let tile = team.scratch::<u32>(64);
        team.for_each_warp(8, |warp| {
            let items = warp.shuffle_xor(&warp.map(|lane| tile[lane.team_rank()]), 1);
            let votes = warp.ballot(&warp.map(|lane| items[lane] > 0));
            // SAFETY: it never runs.
            warp.single(|| unsafe { out.write_unchecked(warp.rank(), votes) });
        });
    });
    let shape = TeamShape { teams_per_unit: 4, ..TeamShape::new(64) };
    expect_file!["golden/teams.cpp"].assert_eq(&emit(Grid::Teams(shape), kernel)?);
    Ok(())
}
