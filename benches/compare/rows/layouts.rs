//! Radix sorts of strided keys and of keys with structs, which `--beyond` adds.

use anyhow::Result;
use granum::prelude::*;

use crate::input::Distribution::Uniform;
use crate::input::{generate, keys};
use crate::measure::{Outcome, digest, digest_pair, median, time, time_once};
use crate::programs::LAYOUTS;
use crate::table::{Table, ask};

const LENS: [usize; 2] = [100_003, 20_000_003];
const STRIDE: usize = 3;

#[derive(Clone, Copy, DeviceType)]
struct Record<const WORDS: usize> {
    words: [u64; WORDS],
}

pub fn gpu<E: ExecutionSpace>(table: &mut Table<E>) {
    for &len in table.beyond(&LENS) {
        let peer = ask("CUB, between copies", LAYOUTS, format!("sort_strided {len} {STRIDE}"));
        table.add(format!("sort_strided_u32_{len}"), peer, move |exec| strided(exec, len));
        struct_row::<2, E>(table, len);
        struct_row::<6, E>(table, len);
    }
}

fn struct_row<const WORDS: usize, E: ExecutionSpace>(table: &mut Table<E>, len: usize) {
    let family = format!("sort_structs_{}", size_of::<Record<WORDS>>());
    let peer = ask("CUB", LAYOUTS, format!("{family} {len}"));
    table.add(format!("{family}B_{len}"), peer, move |exec| structs::<WORDS, E>(exec, len));
}

fn strided<E: ExecutionSpace>(exec: &E, len: usize) -> Result<Outcome> {
    let input = keys::<u32, E>(exec, Uniform, 0, len * STRIDE)?;
    let mut all = View::zeros(exec, "keys", [input.len()])?;
    let time = median(|| {
        deep_copy(exec, &mut all, &input)?;
        time_once(exec, || sort(exec, all.subview_mut::<1>(Step(.., STRIDE))?))
    })?;
    Ok(Outcome::new(time, digest(exec, &all)?))
}

/// Both sides work out of place.
fn structs<const WORDS: usize, E: ExecutionSpace>(exec: &E, len: usize) -> Result<Outcome> {
    let keys = keys::<u32, E>(exec, Uniform, 0, len)?;
    let record = kernel!(|i: usize| Record::<WORDS> {
        words: std::array::from_fn(|word| (i + word) as u64)
    });
    let values = generate(exec, len, record)?;
    let (mut sorted, mut moved) =
        (View::zeros(exec, "sorted", [len])?, View::zeros(exec, "moved", [len])?);
    let time = time(exec, || {
        RadixSort::new((&keys, &mut sorted)).values((&values, &mut moved)).run(exec)
    })?;
    let ends = computed(len, kernel!(|i: usize| moved[i].words[0] + moved[i].words[WORDS - 1]));
    Ok(Outcome::new(time, digest_pair(digest(exec, &sorted)?, digest(exec, ends)?)))
}
