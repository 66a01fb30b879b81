//! The kernel of the NAS "embarrassingly parallel" benchmark.

use granum::prelude::*;

use crate::nas::{RANDOM_BITS, Random};

pub const SEED: u64 = 271_828_183;
/// The pairs that one index draws, which share the cost of jumping to them.
pub const BATCH: usize = 256;

/// The sums of the deviates' two coordinates, and how many pairs gave one.
pub type Tally = (f64, f64, u64);

/// Draws `pairs` points in a square, and turns those inside its circle into Gaussian deviates.
#[device]
#[inline]
pub fn deviates(mut random: Random, pairs: usize) -> Tally {
    let coordinate = |draw: u64| draw as f64 * const { 2.0 / (1_u64 << RANDOM_BITS) as f64 } - 1.0;
    let (mut sum_x, mut sum_y, mut accepted) = (0.0, 0.0, 0);
    for _ in 0..pairs {
        let (x, y): (f64, f64) = (coordinate(random.draw()), coordinate(random.draw()));
        let t = x * x + y * y;
        if t <= 1.0 {
            let factor = (-2.0 * t.ln() / t).sqrt();
            sum_x += x * factor;
            sum_y += y * factor;
            accepted += 1;
        }
    }
    (sum_x, sum_y, accepted)
}

/// The tally of the first `pairs` pairs: a multiple of [`BATCH`], up to 2³¹.
pub fn tally(exec: &impl ExecutionSpace, pairs: usize) -> granum::Result<Tally> {
    exec.parallel_reduce(
        0..pairs / BATCH,
        (Sum, Sum, Sum),
        kernel!("deviates", |batch| deviates(Random::new(SEED, (2 * BATCH * batch) as u32), BATCH)),
    )
}
