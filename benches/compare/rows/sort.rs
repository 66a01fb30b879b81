//! Radix sorts of a whole sequence.

use anyhow::Result;
use granum::algorithms::sort::RadixKey;
use granum::prelude::*;
use granum::view::DynamicView;

use crate::cpu_sorts::{self, Pair};
use crate::input::Distribution::{self, Low16, Uniform};
use crate::input::{Key, indices, keys};
use crate::measure::{Outcome, digest, digest_pair, median, time_once};
use crate::programs::{Programs, RADIX};
use crate::table::{TENFOLD, Table, ask, spelled};

type Workload<E> = fn(&E, Distribution, usize) -> Result<Outcome>;

/// The lengths at which `--beyond` runs every distribution.
const GPU_BEYOND: [usize; 3] = [100_003, 3_000_017, 50_000_017];
const CPU_BEYOND: [usize; 2] = [100_003, 3_000_017];
const DYNAMIC_CHUNK: usize = 1024;

/// The rows' inputs: uniform keys at `lengths`, and every distribution at `beyond`.
pub fn inputs(lengths: &[usize], beyond: &[usize]) -> Vec<(Distribution, usize)> {
    let distributions = [Uniform].into_iter().chain(Distribution::BEYOND);
    let beyond = distributions.flat_map(|keys| beyond.iter().map(move |&len| (keys, len)));
    lengths.iter().map(|&len| (Uniform, len)).chain(beyond).collect()
}

pub fn name(family: &str, distribution: Distribution, len: usize) -> String {
    format!("{family}{}_{}", distribution.infix(), spelled(len))
}

pub fn gpu<E: ExecutionSpace>(table: &mut Table<E>) {
    let families: [(_, &[usize], Workload<E>); _] = [
        ("sort_u32", &[4096, 29_241, 1_000_000, 5_000_211, 1 << 28], sort_keys::<u32, E>),
        ("sort_u64", &[1 << 27], sort_keys::<u64, E>),
        ("sort_f64", &[1 << 27], sort_keys::<f64, E>),
        ("sort_pairs_u32", &[1 << 27], sort_pairs::<u32, E>),
        ("sort_pairs_u64", &[1 << 27], sort_pairs::<u64, E>),
    ];
    let beyond = table.beyond(&GPU_BEYOND);
    let tenfold = table.beyond(&[TENFOLD / 10, TENFOLD]);
    let mut add = |family, request, (distribution, len), run: Workload<E>| {
        let peer = ask("CUB", RADIX, format!("{request} {len} {}", distribution as u8));
        table.add(name(family, distribution, len), peer, move |exec| run(exec, distribution, len));
    };
    for (family, lengths, run) in families {
        inputs(lengths, beyond).into_iter().for_each(|input| add(family, family, input, run));
    }
    for &len in tenfold {
        add("sort_u32", "sort_u32", (Uniform, len), sort_keys::<u32, E>);
        add("sort_pairs_u32", "sort_pairs_u32", (Uniform, len), sort_pairs::<u32, E>);
    }
    add("sort_u32", "sort_u32", (Low16, 1 << 28), sort_keys::<u32, E>);
    add("sort_dynamic_u32", "sort_u32", (Uniform, 5_000_211), sort_dynamic);
}

pub fn cpu<E: ExecutionSpace>(table: &mut Table<E>) {
    type Best = fn(&mut Programs, &str, Distribution, usize) -> Result<(&'static str, Outcome)>;
    let families: [(_, &[usize], Best, Workload<E>); _] = [
        ("sort_u32", &[29_241, 5_000_211, 1 << 26], cpu_sorts::best::<u32>, sort_keys::<u32, E>),
        ("sort_u64", &[1 << 26], cpu_sorts::best::<u64>, sort_keys::<u64, E>),
        ("sort_pairs_u32", &[5_000_211], cpu_sorts::best::<Pair>, sort_pairs::<u32, E>),
    ];
    for (family, lengths, best, run) in families {
        for (keys, len) in inputs(lengths, table.beyond(&CPU_BEYOND)) {
            let peer = Box::new(move |programs: &mut Programs| best(programs, family, keys, len));
            table.add(name(family, keys, len), peer, move |exec| run(exec, keys, len));
        }
    }
}

fn sort_keys<T: Key + RadixKey, E: ExecutionSpace>(
    exec: &E,
    distribution: Distribution,
    len: usize,
) -> Result<Outcome> {
    let input = keys::<T, E>(exec, distribution, 0, len)?;
    let mut keys = View::zeros(exec, "keys", [len])?;
    let time = median(|| {
        deep_copy(exec, &mut keys, &input)?;
        time_once(exec, || sort(exec, &mut keys))
    })?;
    Ok(Outcome::new(time, digest(exec, &keys)?))
}

fn sort_pairs<T: Key + RadixKey, E: ExecutionSpace>(
    exec: &E,
    distribution: Distribution,
    len: usize,
) -> Result<Outcome> {
    let input = keys::<T, E>(exec, distribution, 0, len)?;
    time_pairs(exec, &input, |keys, values| sort_by_key(exec, keys, values))
}

/// Times a sort in place of `input` with values that count up.
pub fn time_pairs<T: Key, E: ExecutionSpace>(
    exec: &E,
    input: &View<T, 1, E::Memory>,
    sort: impl Fn(&mut View<T, 1, E::Memory>, &mut View<u32, 1, E::Memory>) -> granum::Result<()>,
) -> Result<Outcome> {
    let indices = indices(exec, input.len())?;
    let mut keys = View::zeros(exec, "keys", [input.len()])?;
    let mut values = View::zeros(exec, "values", [input.len()])?;
    let time = median(|| {
        deep_copy(exec, &mut keys, input)?;
        deep_copy(exec, &mut values, &indices)?;
        time_once(exec, || sort(&mut keys, &mut values))
    })?;
    Ok(Outcome::new(time, digest_pair(digest(exec, &keys)?, digest(exec, &values)?)))
}

fn sort_dynamic<E: ExecutionSpace>(
    exec: &E,
    distribution: Distribution,
    len: usize,
) -> Result<Outcome> {
    let input = keys::<u32, E>(exec, distribution, 0, len)?;
    let mut keys = DynamicView::new(exec, "keys", DYNAMIC_CHUNK, 2 * len)?;
    keys.resize(exec, len)?;
    let time = median(|| {
        deep_copy(exec, &mut keys, &input)?;
        time_once(exec, || sort(exec, &mut keys))
    })?;
    Ok(Outcome::new(time, digest(exec, &keys)?))
}
