//! Scratch and lane-private values that outlive their owner, and aliased writes in phases.

use granum::prelude::*;
use granum::{Scratch, TeamShape};

#[device]
fn a_view_outlives_its_scratch(team: Team) -> u32 {
    let view = {
        let tile = team.scratch::<u32>(8);
        tile.view() //~ `tile` does not live long enough
    };
    view[0]
}

#[device]
fn an_atomic_view_outlives_its_scratch(team: Team, mut tile: Scratch<u32>) {
    let counts = tile.atomic();
    let moved = tile; //~ cannot move out of `tile` because it is borrowed
    counts.fetch_add(0, 1);
}

#[device]
fn a_lane_keeps_its_reference(team: Team, mut values: Private<u32>) {
    let mut kept = None;
    team.update(&mut values, |_, own| kept = Some(own)); //~ captured variable in a `Fn` closure
}

#[device]
fn a_warp_keeps_its_values(team: Team) {
    let mut kept = None;
    team.for_each_warp(4, |warp| kept = Some(warp.private(1))); //~ captured variable in a `Fn` closure
}

#[device]
fn a_phase_reads_the_scratch_that_it_writes(team: Team, mut tile: Scratch<u32>) {
    team.for_each_mut(&mut tile, |i, x| *x = tile[i / 2]); //~ also borrowed as mutable
}

#[device]
fn a_phase_reads_what_it_adds_to(team: Team, mut tile: Scratch<u32>) {
    let counts = tile.atomic();
    team.for_each(0..8, |i| _ = counts.fetch_add(0, tile[i])); //~ also borrowed as mutable
}

#[device]
fn lanes_write_their_teams_variable(team: Team, own: &mut u32) {
    team.for_each(0..8, |_| *own = 1); //~ `Fn` closure
}

#[device]
fn threads_share_one_view(team: Team, mut tile: Scratch<u32>) {
    team.threads().for_each(0..8, |thread, _| {
        thread.for_each_mut(&mut tile, |_, x| *x = 1); //~ captured variable in a `Fn` closure
    });
}

#[device]
fn lanes_write_their_threads_row(team: Team, mut tile: Scratch<u32, 2>) {
    team.threads().for_each_mut(tile.rows_mut(), |thread, _, mut row| {
        thread.for_each(0..8, |_| row[0] = 1); //~ captured variable in a `Fn` closure
    });
}

#[device]
fn a_lane_gets_its_value_twice(team: Team, mut values: Private<u32>) {
    team.update((&mut values, &mut values), |_, _| ()); //~ more than once
}

fn launches_a_copy_of_a_plan(exec: &Rayon, mut x: View<u32>) {
    use granum::space::{Plan, Work};
    let plan = (&mut x).plan().unwrap();
    plan.launch(exec, "copy", kernel!(|_: usize, x: &mut u32| *x = 1)); //~ call to unsafe function
}

fn host_code_makes_a_team() {
    Team::native(0, 1, TeamShape::new(8)); //~ call to unsafe function
}
