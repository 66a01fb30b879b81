//! Reductions other than the plain sum, histograms and selections.

use anyhow::Result;
use granum::algorithms::Binnable;
use granum::algorithms::access::IntoSource;
use granum::prelude::*;

use super::segmented::{Lengths, PARETO, spelled_lengths};
use super::stream::argmin;
use crate::input::Distribution::{self, Uniform};
use crate::input::{draw, generate, key, keys, segment_offsets, summands};
use crate::measure::{Outcome, digest, digest_pair, digest_term, time};
use crate::programs::{Program, REDUCTIONS, REDUCTIONS_OPENMP};
use crate::table::{Table, ask, spelled};

type Workload<E> = fn(&E, usize) -> Result<Outcome>;

const BINS: usize = 256;
const SEGMENTS: [Lengths; 6] =
    [(2, 10), (0, 100), (0, 1000), (4000, 8000), (100_000, 200_000), PARETO];

pub fn gpu<E: ExecutionSpace>(table: &mut Table<E>) {
    let rows: [(_, Workload<E>); _] = [
        ("sum_u32_into_u64", widening_sum),
        ("min_f64", min),
        ("minmax_f64", minmax),
        ("argminmax_f64", argminmax),
        ("histogram_f64", histogram_of_floats),
    ];
    add(table, ("CUB", REDUCTIONS), &rows, 1 << 27);
    add_shared(table, ("CUB", REDUCTIONS), 1 << 27);
    for run in [4, 500] {
        let peer = ask("CUB", REDUCTIONS, format!("sum_by_key {} {run}", 1 << 26));
        table.add(format!("sum_by_key_runs_of_{run}_2^26"), peer, move |exec| {
            sum_by_key(exec, run, 1 << 26)
        });
    }
}

pub fn cpu<E: ExecutionSpace>(table: &mut Table<E>) {
    for len in [1 << 20, 1 << 25] {
        add(table, ("OpenMP", REDUCTIONS_OPENMP), &[("min_f64", min), ("argmin_f64", argmin)], len);
    }
    add_shared(table, ("OpenMP", REDUCTIONS_OPENMP), 1 << 25);
}

type Peer = (&'static str, &'static Program);

fn add<E: 'static>(
    table: &mut Table<E>,
    (peer, program): Peer,
    rows: &[(&str, Workload<E>)],
    len: usize,
) {
    for &(name, run) in rows {
        let peer = ask(peer, program, format!("{name} {len}"));
        table.add(format!("{name}_{}", spelled(len)), peer, move |exec| run(exec, len));
    }
}

/// The rows that both kinds of device have.
fn add_shared<E: ExecutionSpace>(table: &mut Table<E>, (peer, program): Peer, len: usize) {
    add(table, (peer, program), &[("copy_if_u32", copy_odd)], len);
    for &kind in [Uniform].iter().chain(table.beyond(&Distribution::BEYOND)) {
        let peer = |name| ask(peer, program, format!("{name} {len} {}", kind as u8));
        let name = |family| super::sort::name(family, kind, len);
        table.add(name("histogram_u8"), peer("histogram_u8"), move |exec| {
            histogram_of_integers::<u8, E>(exec, kind, 8, len)
        });
        table.add(name("histogram_u32"), peer("histogram_u32"), move |exec| {
            histogram_of_integers::<u32, E>(exec, kind, 20, len)
        });
    }
    let len = len / 2;
    for lengths in SEGMENTS {
        let name = format!("segmented_sum_{}_{}", spelled_lengths(lengths), spelled(len));
        let peer = ask(peer, program, format!("segmented_sum {len} {} {}", lengths.0, lengths.1));
        table.add(name, peer, move |exec| segmented_sum(exec, lengths, len));
    }
}

/// Times a reduction into a view, and digests its result.
fn reduction<E: ExecutionSpace, S: IntoSource<E::Memory> + Copy, R: granum::Reducer<S::Item>>(
    exec: &E,
    items: S,
    reducer: R,
    digest: fn(R::Value) -> u64,
) -> Result<Outcome> {
    let mut result = View::zeros(exec, "result", [])?;
    let time = time(exec, || Reduce::new(items, reducer).run_into(exec, &mut result))?;
    Ok(Outcome::new(time, digest(result.value()?)))
}

fn widening_sum<E: ExecutionSpace>(exec: &E, len: usize) -> Result<Outcome> {
    let x = keys::<u32, E>(exec, Uniform, 0, len)?;
    reduction(exec, computed(len, kernel!(|i| u64::from(x[i]))), Sum, |sum| digest_term(0, sum))
}

fn min<E: ExecutionSpace>(exec: &E, len: usize) -> Result<Outcome> {
    reduction(exec, &summands(exec, 0, len)?, Min, |least| digest_term(0, least))
}

fn minmax<E: ExecutionSpace>(exec: &E, len: usize) -> Result<Outcome> {
    reduction(exec, &summands(exec, 0, len)?, MinMax, |(least, greatest)| {
        digest_pair(digest_term(0, least), digest_term(0, greatest))
    })
}

fn argminmax<E: ExecutionSpace>(exec: &E, len: usize) -> Result<Outcome> {
    reduction(exec, &summands(exec, 0, len)?, ArgMinMax, |(least, greatest)| {
        digest_pair(digest_term(0, least.index as u64), digest_term(0, greatest.index as u64))
    })
}

fn segmented_sum<E: ExecutionSpace>(
    exec: &E,
    (shortest, longest): Lengths,
    len: usize,
) -> Result<Outcome> {
    let offsets = View::from_slice(exec, "offsets", &segment_offsets(len, shortest, longest))?;
    let (x, mut sums) = (summands(exec, 0, len)?, View::zeros(exec, "sums", [offsets.len() - 1])?);
    let time = time(exec, || segmented_reduce(exec, &x, &offsets, &mut sums, Sum))?;
    Ok(Outcome::new(time, digest(exec, &sums)?))
}

/// The runs of keys have an average length of `run`.
fn sum_by_key<E: ExecutionSpace>(exec: &E, run: usize, len: usize) -> Result<Outcome> {
    let keys = generate(
        exec,
        len,
        kernel!(|i| (i / run) as u32 + u32::from(i % run >= draw(2, i / run) as usize % run)),
    )?;
    let (x, mut count) = (summands(exec, 0, len)?, View::zeros(exec, "count", [])?);
    let (mut names, mut sums) =
        (View::zeros(exec, "names", [len])?, View::zeros(exec, "sums", [len])?);
    let time = time(exec, || {
        ReduceByKey::new((&keys, &mut names), (&x, &mut sums), Sum).run_into(exec, &mut count)
    })?;
    let digest = digest_pair(digest(exec, &names)?, digest(exec, &sums)?);
    Ok(Outcome::new(time, digest.wrapping_add(count.value()? as u64)))
}

fn copy_odd<E: ExecutionSpace>(exec: &E, len: usize) -> Result<Outcome> {
    let (x, is_odd) = (keys::<u32, E>(exec, Uniform, 0, len)?, kernel!(|x: u32| x % 2 == 1));
    let (mut odd, mut count) = (View::zeros(exec, "odd", [len])?, View::zeros(exec, "count", [])?);
    let time = time(exec, || Select::new(&x, &mut odd).when(is_odd).run_into(exec, &mut count))?;
    Ok(Outcome::new(time, digest(exec, &odd)?.wrapping_add(count.value()? as u64)))
}

/// The keys are the top `bits` bits of words.
fn histogram_of_integers<T: Binnable, E: ExecutionSpace>(
    exec: &E,
    kind: Distribution,
    bits: u32,
    len: usize,
) -> Result<Outcome> {
    let keys =
        generate(exec, len, kernel!(|i| (key::<u32>(kind, 0, i, len) >> (32 - bits)).cast::<T>()))?;
    count_keys(exec, &keys, (T::ZERO, ((1_u32 << bits) - 1).cast()))
}

fn histogram_of_floats<E: ExecutionSpace>(exec: &E, len: usize) -> Result<Outcome> {
    count_keys(exec, &summands(exec, 0, len)?, (-1024.0, 1024.0))
}

fn count_keys<T: Binnable, E: ExecutionSpace>(
    exec: &E,
    keys: &View<T, 1, E::Memory>,
    (low, high): (T, T),
) -> Result<Outcome> {
    let mut counts = View::<u32, 1, _>::zeros(exec, "counts", [BINS])?;
    let time = time(exec, || histogram(exec, keys, low..=high, &mut counts))?;
    Ok(Outcome::new(time, digest(exec, &counts)?))
}
