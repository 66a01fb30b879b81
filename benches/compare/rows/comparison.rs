//! Comparison sorts: of a whole sequence, in warps, and in a graph.

use anyhow::Result;
use granum::algorithms::team::Arrangement::Blocked;
use granum::prelude::*;
use rayon::prelude::*;

use crate::cpu_sorts::digest_by;
use crate::input::Distribution::{self, Uniform};
use crate::input::{generate, key, keys};
use crate::measure::{Outcome, digest, digest_pair, digest_term, median, time, wall_time};
use crate::programs::COMPARISON;
use crate::table::{TENFOLD, Table, ask, spelled};

const LEN: usize = 1 << 26;
const TEAM: usize = 256;
const WARP: usize = 32;

/// The names, distributions and lengths of the merge sorts.
fn cases<E>(table: &Table<E>, len: usize) -> Vec<(String, Distribution, usize)> {
    let lens = table.beyond(&[4096, 29_241, 1_000_000]).iter().map(|&len| (Uniform, len));
    let skewed = table.beyond(&Distribution::BEYOND).iter().map(|&kind| (kind, 5_000_211));
    let named = |(kind, len): (Distribution, _)| {
        (format!("merge_sort_i32{}_{}", kind.infix(), spelled(len)), kind, len)
    };
    [(Uniform, len)].into_iter().chain(lens).chain(skewed).map(named).collect()
}

pub fn gpu<E: ExecutionSpace>(table: &mut Table<E>) {
    let named = |&len| (format!("merge_sort_i32_{}", spelled(len)), Uniform, len);
    let tenfold = table.beyond(&[TENFOLD]).iter().map(named);
    for (name, kind, len) in cases(table, LEN).into_iter().chain(tenfold) {
        let peer = ask("CUB", COMPARISON, format!("merge_sort {len} {}", kind as u8));
        table.add(name, peer, move |exec| merge_sort(exec, kind, len));
    }
    warp_rows::<1, E>(table);
    warp_rows::<4, E>(table);
    warp_rows::<8, E>(table);
    let peer = ask("CUB + Thrust in a graph", COMPARISON, "graph_sort_search 4096 100".into());
    table.add("graph_sort_search_4096", peer, |exec| sort_and_search(exec, 4096, 100));
}

pub fn cpu<E: ExecutionSpace>(table: &mut Table<E>) {
    for (name, kind, len) in cases(table, 5_000_211) {
        let peer = move |_: &mut _| Ok(("rayon's stable sort", rayon_sort(kind, len)?));
        table.add(name, Box::new(peer), move |exec| merge_sort(exec, kind, len));
    }
}

fn warp_rows<const N: usize, E: ExecutionSpace>(table: &mut Table<E>) {
    let peer = || ask("CUB", COMPARISON, format!("warp_sort_{WARP}x{N} {LEN}"));
    table.add(format!("warp_sort_{WARP}x{N}_2^26"), peer(), warp_sort::<N, false, E>);
    if table.beyond {
        table.add(format!("warp_sort_by_{WARP}x{N}_2^26"), peer(), warp_sort::<N, true, E>);
    }
}

fn merge_sort<E: ExecutionSpace>(exec: &E, kind: Distribution, len: usize) -> Result<Outcome> {
    let (keys, less) = (keys::<i32, E>(exec, kind, 0, len)?, kernel!(|a: i32, b: i32| a < b));
    let mut sorted = View::zeros(exec, "sorted", [len])?;
    let time = time(exec, || MergeSort::new((&keys, &mut sorted), less).run(exec))?;
    Ok(Outcome::new(time, digest(exec, &sorted)?))
}

fn rayon_sort(kind: Distribution, len: usize) -> Result<Outcome> {
    let keys: Vec<i32> = (0..len).into_par_iter().map(|i| key(kind, 0, i, len)).collect();
    let mut sorted = keys.clone();
    let time = median(|| {
        sorted.copy_from_slice(&keys);
        wall_time(|| {
            sorted.par_sort();
            Ok(())
        })
    })?;
    Ok(Outcome::new(time, digest_by(&sorted, |&key, i| digest_term(i, key))))
}

/// Sorts in the keys' own order or, if `BY`, with a comparator, which must keep ties in order.
fn warp_sort<const N: usize, const BY: bool, E: ExecutionSpace>(exec: &E) -> Result<Outcome> {
    let keys = keys::<u32, E>(exec, Uniform, 0, LEN)?;
    let mut sorted = View::zeros(exec, "sorted", [LEN])?;
    let time = time(exec, || {
        let teams = Teams::over(sorted.chunks_mut(TEAM * N), TEAM);
        exec.parallel_for(
            teams,
            kernel!(|team, mut chunk| {
                let first = team.rank() * TEAM * N;
                let mut tile: Private<[u32; N]> = Blocked.load(team, &keys, first, None);
                team.update_warps(WARP, &mut tile, |warp, tile| {
                    if BY { warp.sort_by(tile, None, |a, b| a < b) } else { warp.sort(tile, None) }
                });
                Blocked.store(team, &mut chunk, 0, None, &tile);
            }),
        )
    })?;
    Ok(Outcome::new(time, digest(exec, &sorted)?))
}

fn sort_and_search<E: ExecutionSpace>(exec: &E, len: usize, count: usize) -> Result<Outcome> {
    let (keys, less) = (keys::<i32, E>(exec, Uniform, 0, len)?, kernel!(|a: i32, b: i32| a < b));
    let needles = generate(exec, count, kernel!(|i| key::<i32>(Uniform, i as u64 % 2, i, len)))?;
    let mut sorted = View::zeros(exec, "sorted", [len])?;
    let mut found = View::<u32, 1, _>::zeros(exec, "found", [count])?;
    let graph = exec.capture(|exec| {
        MergeSort::new((&keys, &mut sorted), less).run(exec)?;
        Search::new(&sorted, &needles).by(less).binary_search(exec, &mut found)
    })?;
    let time = time(exec, || graph.replay())?;
    Ok(Outcome::new(time, digest_pair(digest(exec, &sorted)?, digest(exec, &found)?)))
}
