//! Batched searches.

use anyhow::Result;
use granum::prelude::*;
use rayon::prelude::*;

use crate::cpu_sorts::digest_by;
use crate::input::Distribution::Uniform;
use crate::input::{ascending_key, generate, key, keys};
use crate::measure::{Outcome, digest, digest_term, median, time, wall_time};
use crate::programs::COMPARISON;
use crate::table::{Table, ask};

const NEEDLES: usize = 1 << 24;
/// The numbers of keys and of needles that `--beyond` adds.
const BEYOND: [(usize, usize); 3] = [(1000, 100_003), (3_000_017, 1009), (3_000_017, 1_000_003)];

fn cases<E>(table: &Table<E>, powers: &[u32]) -> Vec<(String, usize, usize)> {
    let listed = powers.iter().map(|power| (format!("lower_bound_2^{power}"), 1 << power, NEEDLES));
    let named = |&(len, count)| (format!("lower_bound_{count}_in_{len}"), len, count);
    listed.chain(table.beyond(&BEYOND).iter().map(named)).collect()
}

pub fn gpu<E: ExecutionSpace>(table: &mut Table<E>) {
    for (name, len, count) in cases(table, &[12, 20, 26]) {
        let peer = ask("Thrust", COMPARISON, format!("lower_bound {len} {count}"));
        table.add(name, peer, move |exec| search(exec, len, count));
    }
}

pub fn cpu<E: ExecutionSpace>(table: &mut Table<E>) {
    for (name, len, count) in cases(table, &[26]) {
        let peer =
            move |_: &mut _| Ok(("rayon over partition_point", partition_points(len, count)?));
        table.add(name, Box::new(peer), move |exec| search(exec, len, count));
    }
}

fn search<E: ExecutionSpace>(exec: &E, len: usize, count: usize) -> Result<Outcome> {
    let sorted = generate(exec, len, kernel!(|i| ascending_key(i, len)))?;
    let needles = keys::<u32, E>(exec, Uniform, 1, count)?;
    let mut ranks = View::<u32, 1, _>::zeros(exec, "ranks", [count])?;
    let time = time(exec, || lower_bound(exec, &sorted, &needles, &mut ranks))?;
    Ok(Outcome::new(time, digest(exec, &ranks)?))
}

fn partition_points(len: usize, count: usize) -> Result<Outcome> {
    let sorted: Vec<_> = (0..len).into_par_iter().map(|i| ascending_key(i, len)).collect();
    let needles: Vec<u32> = (0..count).into_par_iter().map(|i| key(Uniform, 1, i, count)).collect();
    let mut ranks = Vec::new();
    let rank = |needle| sorted.partition_point(|key| key < needle) as u32;
    let time = median(|| {
        wall_time(|| {
            needles.par_iter().map(rank).collect_into_vec(&mut ranks);
            Ok(())
        })
    })?;
    Ok(Outcome::new(time, digest_by(&ranks, |&rank, i| digest_term(i, rank))))
}
