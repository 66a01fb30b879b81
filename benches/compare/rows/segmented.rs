//! Stable sorts of segments of `u32` pairs.

use anyhow::Result;
use granum::prelude::*;

use super::sort::time_pairs;
use crate::input::Distribution::{self, Uniform};
use crate::input::{keys, segment_offsets};
use crate::measure::Outcome;
use crate::programs::SEGMENTED;
use crate::table::{TENFOLD, Table, ask, spelled};

/// The shortest and the longest segment, as for [`segment_offsets`].
pub type Lengths = (u64, u64);

pub const PARETO: Lengths = (0, 0);
const SMALL: [Lengths; 3] = [(2, 10), (0, 1000), (100, 100_000)];
const LARGE: [Lengths; 8] = [
    (2, 10),
    (0, 100),
    (0, 1000),
    (0, 10_000),
    (4000, 8000),
    (100, 100_000),
    (100_000, 200_000),
    PARETO,
];
/// The segments and the items with which `--beyond` runs every distribution.
const BEYOND: [Lengths; 5] = [(2, 10), (0, 100), (0, 1000), (4000, 8000), (100, 100_000)];
const BEYOND_LEN: usize = 20_000_003;

pub fn spelled_lengths(lengths: Lengths) -> String {
    if lengths == PARETO { "pareto".into() } else { format!("{:?}", lengths.0..lengths.1) }
}

fn name(lengths: Lengths, keys: Distribution, len: usize) -> String {
    format!("segmented{}_{}_{}", keys.infix(), spelled_lengths(lengths), spelled(len))
}

pub fn gpu<E: ExecutionSpace>(table: &mut Table<E>) {
    let small = SMALL.map(|lengths| (lengths, Uniform, 1_000_000));
    let large = LARGE.map(|lengths| (lengths, Uniform, 1 << 26));
    let beyond = table.beyond(&Distribution::BEYOND).iter();
    let beyond = beyond.flat_map(|&keys| BEYOND.map(|lengths| (lengths, keys, BEYOND_LEN)));
    let tenfold = table.beyond(&[(0, 10_000), (100, 100_000)]).iter();
    let beyond = beyond.chain(tenfold.map(|&lengths| (lengths, Uniform, TENFOLD)));
    for (lengths, keys, len) in small.into_iter().chain(large).chain(beyond) {
        let request = format!("segmented {len} {} {} {}", lengths.0, lengths.1, keys as u8);
        let peer = ask("best CUB", SEGMENTED, request);
        table.add(name(lengths, keys, len), peer, move |exec| pairs(exec, lengths, keys, len));
    }
}

pub fn cpu<E: ExecutionSpace>(table: &mut Table<E>) {
    let (lengths, len) = ((0, 1000), 1 << 26);
    let peer = Box::new(move |_: &mut _| {
        let offsets = segment_offsets(len, lengths.0, lengths.1);
        Ok(("rayon over segments, std stable sort", crate::cpu_sorts::each_segment(&offsets)?))
    });
    table.add(name(lengths, Uniform, len), peer, move |exec| pairs(exec, lengths, Uniform, len));
}

fn pairs<E: ExecutionSpace>(
    exec: &E,
    (shortest, longest): Lengths,
    distribution: Distribution,
    len: usize,
) -> Result<Outcome> {
    let input = keys::<u32, E>(exec, distribution, 0, len)?;
    let offsets = View::from_slice(exec, "offsets", &segment_offsets(len, shortest, longest))?;
    time_pairs(exec, &input, |keys, values| segmented_sort_by_key(exec, keys, values, &offsets))
}
