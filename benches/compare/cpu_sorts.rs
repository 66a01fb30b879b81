//! The best CPU sort: the fastest of ips4o, rdst, voracious, rayon, `std` and NumPy on a row's
//! input. Granum is stable; these need not be.

use std::cmp::Ordering;
use std::io::Write;
use std::time::Duration;

use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use rdst::{RadixKey, RadixSort as _};
use voracious_radix_sort::{RadixSort as _, Radixable};

use crate::input::{Distribution, Key, key};
use crate::measure::{Outcome, digest_pair, digest_term, median_within, wall_time};
use crate::programs::{IPS4O, NUMPY, Programs};

/// A sort whose first run takes this many times the best so far is not repeated.
const HOPELESS: f64 = 3.0;
/// Above this length, sorts on one thread are left to NumPy, the fastest of them.
const SERIAL_LIMIT: usize = 1 << 20;

/// A key and its value, ordered by the key. As a little-endian `u64`, the key is the high half.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Pair {
    pub value: u32,
    pub key: u32,
}

impl PartialEq for Pair {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl PartialOrd for Pair {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.key.partial_cmp(&other.key)
    }
}

impl RadixKey for Pair {
    const LEVELS: usize = u32::LEVELS;

    fn get_level(&self, level: usize) -> u8 {
        self.key.get_level(level)
    }
}

impl Radixable<u32> for Pair {
    type Key = u32;

    fn key(&self) -> u32 {
        self.key
    }
}

/// What the peers sort.
pub trait Item: Pod + RadixKey + Send + Sync {
    type Key: Key + Ord;

    fn new(key: Self::Key, index: usize) -> Self;
    fn sort_key(&self) -> Self::Key;
    fn digest_term(&self, index: usize) -> u64;
    fn voracious(items: &mut [Self], threads: usize);
}

macro_rules! items {
    ($($ty:ty: $key:ty, $new:expr, $sort_key:expr, $term:expr;)*) => {$(
        impl Item for $ty {
            type Key = $key;

            fn new(key: $key, index: usize) -> Self {
                $new(key, index)
            }

            fn sort_key(&self) -> $key {
                $sort_key(*self)
            }

            fn digest_term(&self, index: usize) -> u64 {
                $term(index, *self)
            }

            fn voracious(items: &mut [Self], threads: usize) {
                if threads > 1 { items.voracious_mt_sort(threads) } else { items.voracious_sort() }
            }
        }
    )*};
}

items! {
    u32: u32, |key, _| key, |key| key, digest_term;
    u64: u64, |key, _| key, |key| key, digest_term;
    Pair: u32, |key, index| Pair { key, value: index as u32 }, |pair: Pair| pair.key,
        |index, pair: Pair| digest_pair(digest_term(index, pair.key), digest_term(index, pair.value));
}

pub fn generate<T: Item>(distribution: Distribution, len: usize) -> Vec<T> {
    (0..len).into_par_iter().map(|i| T::new(key(distribution, 0, i, len), i)).collect()
}

pub fn digest_by<T: Sync>(items: &[T], term: impl Fn(&T, usize) -> u64 + Sync) -> u64 {
    items.par_iter().enumerate().map(|(i, item)| term(item, i)).reduce(|| 0, u64::wrapping_add)
}

/// Times `sort` on copies of `input`, the last of which it leaves in `items`.
pub fn time_sort<T: Item>(
    cutoff: Duration,
    input: &[T],
    items: &mut [T],
    sort: &dyn Fn(&mut [T]),
) -> Result<Duration> {
    median_within(cutoff, &mut || {
        let blocks = items.par_chunks_mut(SERIAL_LIMIT).zip(input.par_chunks(SERIAL_LIMIT));
        blocks.for_each(|(to, from)| to.copy_from_slice(from));
        wall_time(|| {
            sort(items);
            Ok(())
        })
    })
}

type Contender<T> = (&'static str, fn(&mut [T]));

/// The fastest sort's name and time, with the digest of a stable sort.
pub fn best<T: Item>(
    programs: &mut Programs,
    workload: &str,
    distribution: Distribution,
    len: usize,
) -> Result<(&'static str, Outcome)> {
    let input = generate::<T>(distribution, len);
    let mut items = input.clone();
    items.par_sort_by_key(T::sort_key);
    let digest = Some(digest_by(&items, T::digest_term));
    let keys_digest = |items: &[T]| digest_by(items, |item, i| digest_term(i, item.sort_key()));
    let sorted_keys = Some(keys_digest(&items));

    let request = format!("{workload} {len} {} {}", distribution as u8, u32::MAX);
    let first = programs.ask(IPS4O, &request)?;
    ensure!(first.digest == sorted_keys, "ips4o sorted wrongly");
    let mut best = ("ips4o", first.microseconds);

    let parallel: [Contender<T>; 3] = [
        ("rdst", |items| items.radix_sort_unstable()),
        ("voracious", |items| T::voracious(items, rayon::current_num_threads())),
        ("rayon", |items| items.par_sort_unstable_by_key(T::sort_key)),
    ];
    let serial: [Contender<T>; 3] = [
        ("rdst, one thread", |items| {
            items.radix_sort_builder().with_parallel(false).with_single_threaded_tuner().sort();
        }),
        ("voracious, one thread", |items| T::voracious(items, 1)),
        ("std", |items| items.sort_unstable_by_key(T::sort_key)),
    ];
    let serial = serial.into_iter().filter(|_| len <= SERIAL_LIMIT);
    // A short sort's first run is mostly start-up, so it is always repeated.
    let cutoff = |best: f64| Duration::from_secs_f64((best * HOPELESS / 1e6).max(0.05));
    for (name, sort) in parallel.into_iter().chain(serial) {
        let time = Outcome::checked(time_sort(cutoff(best.1), &input, &mut items, &sort)?);
        ensure!(Some(keys_digest(&items)) == sorted_keys, "{name} sorted wrongly");
        if time.microseconds < best.1 {
            best = (name, time.microseconds);
        }
    }

    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(bytemuck::cast_slice(&input))?;
    let (bytes, cutoff) = (size_of::<T>(), cutoff(best.1).as_micros());
    let numpy = programs.ask(NUMPY, &format!("u{bytes} {cutoff} {}", file.path().display()))?;
    if numpy.microseconds < best.1 {
        best = ("NumPy", numpy.microseconds);
    }
    Ok((best.0, Outcome { microseconds: best.1, digest }))
}

/// Times a stable sort of each segment of uniform pairs, with rayon over the segments.
pub fn each_segment(offsets: &[u32]) -> Result<Outcome> {
    let input = generate::<Pair>(Distribution::Uniform, offsets[offsets.len() - 1] as usize);
    let mut items = input.clone();
    let time = time_sort(Duration::MAX, &input, &mut items, &|mut rest| {
        let lengths = offsets.windows(2).map(|ends| (ends[1] - ends[0]) as usize);
        let segments: Vec<_> = lengths.filter_map(|len| rest.split_off_mut(..len)).collect();
        segments.into_par_iter().for_each(|segment| segment.sort_by_key(Pair::sort_key));
    })?;
    Ok(Outcome::new(time, digest_by(&items, Pair::digest_term)))
}
