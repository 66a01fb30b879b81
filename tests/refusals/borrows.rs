//! What the borrow checker refuses.

use granum::prelude::*;

fn reads_what_it_writes(exec: &Rayon, mut x: View<f64>) {
    exec.parallel_for(&mut x, kernel!(|i, own| *own = x[i + 1])); //~ also borrowed as mutable
}

fn hands_out_one_view_twice(exec: &Rayon, mut x: View<f64>) {
    exec.parallel_for((&mut x, &mut x), kernel!(|_, _| ())); //~ more than once
}

fn counts_in_a_captured_variable(exec: &Rayon) {
    let mut count = 0;
    exec.parallel_for(0..9, kernel!(|_| count += 1)); //~ cannot borrow `count` as mutable
}

fn writes_shared_scratch_in_a_phase(exec: &Rayon) {
    exec.parallel_for(Teams::new(1, 8), kernel!(|team| {
        let mut tile = team.scratch::<u32>(8);
        team.for_each(0..8, |i| tile[i / 2] = 1); //~ captured variable in a `Fn` closure
    }));
}

fn outlives_its_view(exec: &Rayon, x: View<f64>) {
    let kernel = kernel!(|i: usize| x[i]);
    drop(x); //~ cannot move out of `x` because it is borrowed
    exec.parallel_reduce(0..1, Sum, kernel);
}
