//! Writes that could race, and handles that could outlive their memory.

use granum::prelude::*;

fn writes_a_captured_view(exec: &Rayon, mut x: View<f64>) {
    exec.parallel_for(0..9, kernel!(|i| x[i / 2] = 1.0)); //~ this view is read-only here
}

fn writes_through_a_raw_view_in_safe_code(exec: &Rayon, mut x: View<f64>) {
    let raw = x.raw();
    exec.parallel_for(0..9, kernel!(|i| assert!(raw[i] > 0.0))); //~ other lanes may be writing this view
}

fn stores_a_lane(exec: &Rayon) {
    exec.parallel_for(Teams::new(1, 8), kernel!(|team| { team.map(|lane| lane); })); //~ cannot be
}

fn carries_team_memory_out_of_a_phase() {
    kernel!(|team: Team| { team.update(&mut team.private(1_u32), |_, own| own); }); //~ not plain data
    kernel!(|team: Team| { team.single(|| team.scratch::<u32>(8)); }); //~ not plain data
    kernel!(|team: Team| { team.single(|| team.private(1_u32)); }); //~ not plain data
}
