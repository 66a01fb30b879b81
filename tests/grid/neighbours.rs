//! Accesses that share their bounds checks and their address on a GPU.

use granum::FaultCause;
use granum::prelude::*;

use crate::common::*;
use crate::{counting, indices, suite};

/// Out of order and with repeats, so that the range that is checked grows at both ends.
const STEPS: [[isize; 2]; 6] = [[0, 1], [1, 0], [0, -2], [0, 1], [-1, 2], [0, 0]];

suite! {
    fn the_first_neighbour_out_of_range_faults_and_no_other(exec) {
        // The last two are narrower than the stencil.
        for extents @ [_, width] in [[3, 6], [3, 2], [3, 0]] {
            let x = counting(exec, extents, RowMajor)?;
            for [i, j] in indices([3, width + 1]).chain([[1, usize::MAX], [usize::MAX, 2]]) {
                let found = exec.parallel_reduce(0..1, Sum, kernel!(|_| {
                    let (mut at, mut total) = ([i, j], 0);
                    #[unroll]
                    for [down, right] in STEPS {
                        at = [i + down as usize, j + right as usize];
                        total = 20 * total + x[at];
                    }
                    at[1] += 3;
                    20 * total + x[at]
                }));
                let expected = STEPS.iter().chain(&[[0, 3]]).try_fold(0, |total, &[down, right]| {
                    let at = [i.wrapping_add_signed(down), j.wrapping_add_signed(right)];
                    match at.into_iter().zip(extents).find(|(index, extent)| index >= extent) {
                        Some((index, extent)) => Err(FaultCause::IndexOutOfRange { index, extent }),
                        None => Ok(20 * total + (at[0] * width + at[1] + 1) as u32),
                    }
                });
                let found = found.map_err(|error| match error {
                    Error::Fault { fault, .. } => fault.cause,
                    error => panic!("{error}"),
                });
                assert_eq!(found, expected, "at {:?} of {extents:?}", [i, j]);
            }
        }
    }
}
