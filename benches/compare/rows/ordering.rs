//! Merges, sorts of pairs and into bins, and permutations.

use anyhow::Result;
use granum::prelude::*;
use rayon::prelude::*;

use crate::cpu_sorts::{self, Pair, digest_by};
use crate::input::Distribution::Uniform;
use crate::input::{ascending_key, generate, indices, key, keys, summands};
use crate::measure::{Outcome, digest, digest_pair, digest_term, median, time, wall_time};
use crate::programs::{ORDERING, Programs, RADIX};
use crate::table::{Table, ask};

const LEN: usize = 1 << 26;
const NEEDLES: usize = 1 << 24;
const PARTICLES: usize = 1 << 24;
const CPU_LEN: usize = 5_000_211;

pub fn gpu<E: ExecutionSpace>(table: &mut Table<E>) {
    let peer = |name, request| ask(name, ORDERING, format!("{request} {LEN}"));
    table.add("merge_u32_2^26", peer("CUB", "merge"), merge_halves);
    table.add("merge_sort_pairs_u32_2^26", peer("CUB", "merge_sort_pairs"), |exec| {
        merge_sort_pairs(exec, LEN)
    });
    table.add("permute_f64_u32_2^26", peer("plain CUDA kernel", "permute"), permute_two);
    let pairs = ask("CUB on pairs", RADIX, format!("sort_pairs_u32 {LEN} {}", Uniform as u8));
    table.add("argsort_u32_2^26", pairs, |exec| sorting_order(exec, LEN));
    for bits in [14, 22] {
        let peer = ask("CUB + a kernel", ORDERING, format!("bin_sort {PARTICLES} {bits}"));
        table.add(format!("bin_sort_2^24_into_2^{bits}"), peer, move |exec| bin_sort(exec, bits));
    }
    let peer = ask("Thrust", ORDERING, format!("upper_bound_by {} {NEEDLES}", 1 << 20));
    table.add("upper_bound_by_2^20", peer, |exec| search_falling(exec, 1 << 20));
}

pub fn cpu<E: ExecutionSpace>(table: &mut Table<E>) {
    let best = |programs: &mut Programs| {
        cpu_sorts::best::<Pair>(programs, "sort_pairs_u32", Uniform, CPU_LEN)
    };
    table
        .add(format!("argsort_u32_{CPU_LEN}"), Box::new(best), |exec| sorting_order(exec, CPU_LEN));
    let stable = Box::new(|_: &mut _| Ok(("rayon's stable sort", rayon_sort_pairs(CPU_LEN)?)));
    table.add(format!("merge_sort_pairs_u32_{CPU_LEN}"), stable, |exec| {
        merge_sort_pairs(exec, CPU_LEN)
    });
}

fn merge_halves<E: ExecutionSpace>(exec: &E) -> Result<Outcome> {
    let (mut a, mut b) =
        (keys::<u32, E>(exec, Uniform, 0, LEN / 2)?, keys(exec, Uniform, 1, LEN / 2)?);
    sort(exec, &mut a)?;
    sort(exec, &mut b)?;
    let mut both = View::zeros(exec, "both", [LEN])?;
    let time = time(exec, || merge(exec, &a, &b, &mut both, kernel!(|a: u32, b: u32| a < b)))?;
    Ok(Outcome::new(time, digest(exec, &both)?))
}

fn merge_sort_pairs<E: ExecutionSpace>(exec: &E, len: usize) -> Result<Outcome> {
    let (keys, values) = (keys::<u32, E>(exec, Uniform, 0, len)?, indices(exec, len)?);
    let (mut sorted, mut moved) =
        (View::zeros(exec, "sorted", [len])?, View::zeros(exec, "moved", [len])?);
    let less = kernel!(|a: u32, b: u32| a < b);
    let time = time(exec, || {
        MergeSort::new((&keys, &mut sorted), less).values((&values, &mut moved)).run(exec)
    })?;
    Ok(Outcome::new(time, digest_pair(digest(exec, &sorted)?, digest(exec, &moved)?)))
}

fn rayon_sort_pairs(len: usize) -> Result<Outcome> {
    let pairs: Vec<(u32, u32)> =
        (0..len).into_par_iter().map(|i| (key(Uniform, 0, i, len), i as u32)).collect();
    let mut sorted = pairs.clone();
    let time = median(|| {
        sorted.copy_from_slice(&pairs);
        wall_time(|| {
            sorted.par_sort_by_key(|pair| pair.0);
            Ok(())
        })
    })?;
    let term =
        |&(key, value): &(u32, u32), i| digest_pair(digest_term(i, key), digest_term(i, value));
    Ok(Outcome::new(time, digest_by(&sorted, term)))
}

fn sorting_order<E: ExecutionSpace>(exec: &E, len: usize) -> Result<Outcome> {
    let (keys, mut order) = (keys::<u32, E>(exec, Uniform, 0, len)?, indices(exec, len)?);
    let time = time(exec, || argsort(exec, &keys, &mut order))?;
    let sorted = computed(len, kernel!(|i| keys[order[i] as usize]));
    Ok(Outcome::new(time, digest_pair(digest(exec, sorted)?, digest(exec, &order)?)))
}

fn permute_two<E: ExecutionSpace>(exec: &E) -> Result<Outcome> {
    let (mut order, mut ids, mut x) =
        (indices(exec, LEN)?, indices(exec, LEN)?, summands(exec, 0, LEN)?);
    argsort(exec, &keys::<u32, E>(exec, Uniform, 0, LEN)?, &mut order)?;
    permute(exec, &order, (&mut x, &mut ids))?;
    let digest = digest_pair(digest(exec, &x)?, digest(exec, &ids)?);
    Ok(Outcome::new(time(exec, || permute(exec, &order, (&mut x, &mut ids)))?, digest))
}

fn bin_sort<E: ExecutionSpace>(exec: &E, bits: u32) -> Result<Outcome> {
    let (keys, mut order) =
        (keys::<u32, E>(exec, Uniform, 0, PARTICLES)?, indices(exec, PARTICLES)?);
    let (bins, mut offsets) =
        (UniformBins::new(0..=u32::MAX, 1 << bits)?, indices(exec, (1 << bits) + 1)?);
    let time = time(exec, || BinSort::new(&keys, bins, &mut offsets, &mut order).run(exec))?;
    Ok(Outcome::new(time, digest_pair(digest(exec, &offsets)?, digest(exec, &order)?)))
}

fn search_falling<E: ExecutionSpace>(exec: &E, len: usize) -> Result<Outcome> {
    let falling = generate(exec, len, kernel!(|i| !ascending_key(i, len)))?;
    let (needles, mut ranks) =
        (keys::<u32, E>(exec, Uniform, 1, NEEDLES)?, indices(exec, NEEDLES)?);
    let greater = kernel!(|a: u32, b: u32| a > b);
    let time =
        time(exec, || Search::new(&falling, &needles).by(greater).upper_bound(exec, &mut ranks))?;
    Ok(Outcome::new(time, digest(exec, &ranks)?))
}
