//! The keys and the published ranks of the NAS integer sort.

use granum::prelude::*;

use crate::nas::{RANDOM_BITS, Random};

pub const ITERATIONS: usize = 10;
pub const CHECKS: usize = 5;

const SEED: u64 = 314_159_265;
const DRAWS_PER_KEY: u32 = 4;

/// A problem size and its published results.
pub struct Class {
    pub name: &'static str,
    pub len: usize,
    pub key_bits: u32,
    pub indices: [usize; CHECKS],
    pub ranks: [i64; CHECKS],
    /// What iteration `t` adds to each rank.
    drift: fn(t: i64) -> [i64; CHECKS],
}

pub const CLASSES: [Class; 3] = [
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

impl Class {
    /// The class that the command line names. Failing that, it prints how to call `program`.
    pub fn from_arguments(program: &str) -> Option<&'static Self> {
        let class = match &Vec::from_iter(std::env::args_os().skip(1))[..] {
            [] => CLASSES.first(),
            [name] => CLASSES.iter().find(|class| name.eq_ignore_ascii_case(class.name)),
            _ => None,
        };
        if class.is_none() {
            eprintln!("usage: {program} [CLASS], where CLASS is S (the default), W or A");
        }
        class
    }
}

/// Key `index`: the mean of its draws, scaled to `key_bits`.
#[device]
pub fn key(index: usize, key_bits: u32) -> u32 {
    let (mut random, mut sum) = (Random::new(SEED, DRAWS_PER_KEY * index as u32), 0);
    for _ in 0..DRAWS_PER_KEY {
        sum += random.draw();
    }
    ((sum / DRAWS_PER_KEY as u64) >> (RANDOM_BITS - key_bits)) as u32
}

/// How many of the ranks found, [`CHECKS`] for each iteration, are the published ones. It prints
/// the others.
pub fn count_matches(class: &Class, found: &[u32]) -> usize {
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
