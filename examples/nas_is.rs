//! The integer sort of the NAS Parallel Benchmarks: ten times over, it ranks every possible key by
//! a sort and a search, and compares five of the ranks with the published ones.
//!
//! ```sh
//! cargo run --release --example nas_is -- A
//! cargo run --release --example nas_is --features cuda -- A
//! ```

use std::process::ExitCode;
use std::time::Instant;

use granum::prelude::*;

const ITERATIONS: usize = 10;
const CHECKS: usize = 5;

/// The generator is x ← `MULTIPLIER` · x mod 2^`RANDOM_BITS`.
const SEED: u64 = 314_159_265;
const MULTIPLIER: u64 = 1_220_703_125;
const RANDOM_BITS: u32 = 46;
const DRAWS_PER_KEY: u32 = 4;

/// A problem size and its published results.
struct Class {
    name: &'static str,
    len: usize,
    key_bits: u32,
    indices: [usize; CHECKS],
    ranks: [i64; CHECKS],
    /// What iteration `t` adds to each rank.
    drift: fn(t: i64) -> [i64; CHECKS],
}

const CLASSES: [Class; 3] = [
    Class {
        name: "S",
        len: 1 << 16,
        key_bits: 11,
        indices: [48_427, 17_148, 23_627, 62_548, 4_431],
        ranks: [0, 18, 346, 64_917, 65_463],
        drift: |t| [t, t, t, -t, -t],
    },
    Class {
        name: "W",
        len: 1 << 20,
        key_bits: 16,
        indices: [357_773, 934_767, 875_723, 898_999, 404_505],
        ranks: [1_249, 11_698, 1_039_987, 1_043_896, 1_048_018],
        drift: |t| [t - 2, t - 2, -t, -t, -t],
    },
    Class {
        name: "A",
        len: 1 << 23,
        key_bits: 19,
        indices: [2_112_377, 662_041, 5_336_171, 3_642_833, 4_250_760],
        ranks: [104, 17_523, 123_928, 8_288_932, 8_388_264],
        drift: |t| [t - 1, t - 1, t - 1, 1 - t, 1 - t],
    },
];

/// The mean of a key's draws, scaled to `key_bits`. A power jumps the generator ahead to them.
#[device]
fn key(index: usize, key_bits: u32) -> u32 {
    let mut x = SEED.wrapping_mul(MULTIPLIER.wrapping_pow(DRAWS_PER_KEY * index as u32));
    let mut sum = 0;
    for _ in 0..DRAWS_PER_KEY {
        x = x.wrapping_mul(MULTIPLIER) % (1 << RANDOM_BITS);
        sum += x;
    }
    ((sum / DRAWS_PER_KEY as u64) >> (RANDOM_BITS - key_bits)) as u32
}

/// Runs the benchmark, and says whether every result is right.
fn run<E: ExecutionSpace>(exec: &E, class: &Class) -> granum::Result<bool> {
    let &Class { name, len, key_bits, indices, .. } = class;
    let (device, limit) = (exec.properties(), 1_usize << key_bits);
    println!("NAS IS class {name}: {len} keys below {limit}, {ITERATIONS} iterations");
    println!("device: {} ({}:{})", device.name, device.backend, device.ordinal);

    let mut keys = View::zeros(exec, "keys", [len])?;
    let mut sorted = View::zeros(exec, "sorted", [len])?;
    let mut ranks = View::<u32, 1, _>::zeros(exec, "ranks", [limit])?;
    let mut found = View::zeros(exec, "found", [ITERATIONS, CHECKS])?;
    exec.parallel_for(&mut keys, kernel!(|i, k| *k = key(i, key_bits)))?;

    let mut iterate = |t: usize| {
        exec.parallel_for(
            &mut keys.subview_mut::<1>(Step(t..=t + ITERATIONS, ITERATIONS))?,
            kernel!(|i, k| *k = if i == 0 { t } else { limit - t } as u32),
        )?;
        RadixSort::new((&keys, &mut sorted)).bits(0..key_bits).run(exec)?;
        lower_bound(exec, &sorted, computed(limit, kernel!(|k| k as u32)), &mut ranks)?;
        exec.parallel_for(
            &mut found.subview_mut::<1>((t - 1, ..))?,
            kernel!(|i, rank| *rank = ranks[keys[indices[i]] as usize]),
        )
    };
    // As in the reference code, an untimed iteration comes first. It compiles the kernels.
    iterate(1)?;
    exec.fence()?;
    let start = Instant::now();
    (1..=ITERATIONS).try_for_each(iterate)?;
    exec.fence()?;
    let seconds = start.elapsed().as_secs_f64();
    let rate = (ITERATIONS * len) as f64 / seconds / 1e6;
    println!("time: {:.3} ms\nrate: {rate:.0} million keys ranked a second", seconds * 1e3);

    let descents =
        exec.parallel_reduce(1..len, Sum, kernel!(|i| u32::from(sorted[i - 1] > sorted[i])))?;
    let matches = count_matches(class, &found.to_vec()?);
    println!("{matches} of {} published ranks match", ITERATIONS * CHECKS);
    println!("{descents} keys are out of order");
    Ok(matches == ITERATIONS * CHECKS && descents == 0)
}

fn count_matches(class: &Class, found: &[u32]) -> usize {
    let mut matches = 0;
    for (t, ranks) in (1..).zip(found.chunks(CHECKS)) {
        for (check, &rank) in ranks.iter().enumerate() {
            let (index, expected) =
                (class.indices[check], class.ranks[check] + (class.drift)(t)[check]);
            if i64::from(rank) == expected {
                matches += 1;
            } else {
                println!("iteration {t}: key {index} has rank {rank}, not {expected}");
            }
        }
    }
    matches
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let class = match &arguments[..] {
        [] => CLASSES.first(),
        [name] => CLASSES.iter().find(|class| name.eq_ignore_ascii_case(class.name)),
        _ => None,
    };
    let Some(class) = class else {
        eprintln!("usage: nas_is [CLASS], where CLASS is S (the default), W or A");
        return ExitCode::FAILURE;
    };
    match with_backend!(|exec| run(exec, class)) {
        Ok(true) => {
            println!("verified");
            return ExitCode::SUCCESS;
        }
        Ok(false) => println!("FAILED"),
        Err(error) => eprintln!("error: {error}"),
    }
    ExitCode::FAILURE
}

#[test]
fn the_published_ranks_pass_and_others_do_not() -> granum::Result<()> {
    let [mut class, ..] = CLASSES;
    assert!(with_backend!(|exec| run(exec, &class))?);
    class.ranks[3] += 1;
    assert!(!with_backend!(|exec| run(exec, &class))?);
    Ok(())
}
