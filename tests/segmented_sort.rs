//! Segmented radix sort.

mod common;
#[path = "common/segments.rs"]
mod segments;

use std::fmt::Debug;
use std::ops::{Range, RangeInclusive};

use common::*;
use granum::Workspace;
use granum::algorithms::sort::{Order, RadixKey, Tuning};
use granum::prelude::*;
use rand::rngs::StdRng;
use segments::*;

const SIZES: [usize; 15] =
    [0, 1, 10, 53, 211, 500, 1024, 1792, 2048, 2345, 4096, 11001, 34567, 64316, 1_000_000];

/// A key, with its place in the order worked out apart from the library.
trait Key: RadixKey + Sample {
    /// Its bits as they are stored.
    fn raw(self) -> u64;
    /// A number that orders it. For unsigned integers it is the key itself.
    fn rank(self) -> i128;
}

macro_rules! keys {
    ($($ty:ty),* => |$key:ident| $raw:expr, $rank:expr) => {$(
        impl Key for $ty {
            fn raw(self) -> u64 {
                let $key = self;
                $raw
            }

            fn rank(self) -> i128 {
                let $key = self;
                $rank
            }
        }
    )*};
}

keys!(i8, i16, i32, i64, u8, u16, u32, u64 => |key| key.cast(), key.into());
keys!(f16, bf16, f32, f64 => |key| key.to_bits().cast(), match key.cast::<f64>() {
    x if x.is_nan() => i64::MAX.into(),
    x if x < 0.0 => -i128::from(x.abs().to_bits()),
    x => x.abs().to_bits().into(),
});

/// A value that counts up with its index.
trait Value: Plain + PartialEq + Debug {
    fn at(index: usize) -> Self;
}

macro_rules! values {
    ($($ty:ty),* => |$index:ident| $value:expr) => {$(
        impl Value for $ty {
            fn at($index: usize) -> Self {
                $value
            }
        }
    )*};
}

values!(i8, i16, i32, u8, u32, f64 => |index| index.cast());
values!(f16, bf16 => |index| Self::from_bits((index % 0x7c00) as u16));
values!(Pair<i8>, Pair<f64> => |index| Pair(index.cast(), (index >> 8).cast()));
values!([u32; 5] => |index| [0, 1, 2, 3, 4].map(|step| (index + step) as u32));

#[derive(Clone, Debug)]
struct By {
    is_descending: bool,
    bits: Option<Range<u32>>,
}

const UP: By = By { is_descending: false, bits: None };
const DOWN: By = By { is_descending: true, bits: None };

impl By {
    fn bits(self, bits: Range<u32>) -> Self {
        Self { bits: Some(bits), ..self }
    }

    fn order(&self) -> Order {
        let order = if self.is_descending { Order::descending() } else { Order::ascending() };
        self.bits.clone().map_or(order, |bits| order.bits(bits))
    }

    /// For each position, where its item comes from in a stable sort of each segment.
    fn origins(&self, ranks: impl Iterator<Item = i128>, list: &List) -> Vec<usize> {
        let compared = |rank: i128| {
            let bits = self.bits.as_ref();
            let rank = bits.map_or(rank, |bits| (rank % (1 << bits.end)) >> bits.start);
            if self.is_descending { -rank } else { rank }
        };
        stable_origins(ranks.map(compared).collect(), list)
    }
}

fn stable_origins(ranks: Vec<i128>, list: &List) -> Vec<usize> {
    let mut origins: Vec<usize> = (0..ranks.len()).collect();
    list.iter().for_each(|segment| origins[segment.clone()].sort_by_key(|&index| ranks[index]));
    origins
}

/// Keys, segments, and the right result.
struct Case<K> {
    keys: Vec<K>,
    by: By,
    origins: Vec<usize>,
}

impl<K: Key> Case<K> {
    fn new(keys: Vec<K>, list: &List, by: By) -> Self {
        Self { origins: by.origins(keys.iter().map(|key| key.rank()), list), keys, by }
    }

    fn values<V: Value>(&self) -> Vec<V> {
        (0..self.keys.len()).map(V::at).collect()
    }

    /// Keys alone may order zeros, and NaNs, among themselves as they like.
    #[track_caller]
    fn check_keys(&self, found: Vec<K>, way: &str) {
        let expected: Vec<_> = self.origins.iter().map(|&from| self.keys[from].rank()).collect();
        let found: Vec<_> = found.into_iter().map(K::rank).collect();
        assert_same(&found, &expected, (way, &self.by));
    }

    #[track_caller]
    fn check_pairs<V: Value>(&self, keys: Vec<K>, values: Vec<V>, way: &str) {
        let pair = |&from: &usize| (self.keys[from].raw(), V::at(from));
        let found: Vec<_> = keys.into_iter().map(K::raw).zip(values).collect();
        assert_same(&found, &self.origins.iter().map(pair).collect::<Vec<_>>(), (way, &self.by));
    }
}

fn double<E: ExecutionSpace, T: Plain>(
    exec: &E,
    items: &[T],
) -> Result<DoubleBuffer<T, E::Memory>> {
    let spare = View::zeros(exec, "spare", [items.len()])?;
    DoubleBuffer::new(View::from_slice(exec, "items", items)?, spare)
}

fn four_ways<E: ExecutionSpace, K: Key, V: Value>(
    exec: &E,
    by: &By,
    lengths: RangeInclusive<usize>,
) -> Result<()> {
    let mut rng = rng(*lengths.end() as u64);
    let mut sizes = SIZES.to_vec();
    sizes.extend((0..5).map(|_| rng.random_range(0..=100_000)));
    if is_reduced(exec) {
        sizes = vec![0, 53, 20_011];
    }
    for len in sizes {
        let list = uniform(&mut rng, len, lengths.clone());
        let ends = list.iter().map(|segment| segment.end as u32);
        let offsets: Vec<u32> = [0].into_iter().chain(ends).collect();
        let offsets = View::from_slice(exec, "offsets", &offsets)?;
        let (begins, ends) = (offsets.slice(..list.len())?, offsets.slice(1..)?);
        let (segments, order) = (Segments::new(&begins, &ends)?, by.order());
        let case = Case::new(samples::<K>(&mut rng, len), &list, by.clone());

        let (mut keys, mut values) =
            (double(exec, &case.keys)?, double(exec, &case.values::<V>())?);
        let mut sorted = View::zeros(exec, "sorted", [len])?;
        RadixSort::new((keys.current(), &mut sorted)).order(order).segments(segments).run(exec)?;
        case.check_keys(sorted.to_vec()?, "keys");

        let (mut sorted, mut moved) =
            (View::zeros(exec, "sorted", [len])?, View::zeros(exec, "moved", [len])?);
        let sort = RadixSort::new((keys.current(), &mut sorted));
        sort.values((values.current(), &mut moved)).order(order).segments(segments).run(exec)?;
        case.check_pairs(sorted.to_vec()?, moved.to_vec()?, "pairs");

        RadixSort::new(&mut keys).values(&mut values).order(order).segments(segments).run(exec)?;
        case.check_pairs(keys.current().to_vec()?, values.current().to_vec()?, "double pairs");

        let (mut keys, tuning) = (double(exec, &case.keys)?, Tuning::<7, 5>::teams_of(192));
        RadixSort::new(&mut keys).order(order).tuning(tuning).segments(segments).run(exec)?;
        case.check_keys(keys.current().to_vec()?, "double keys");
    }
    Ok(())
}

/// Rows that are marked `always` also run on emulated devices.
macro_rules! rows {
    ($($name:ident: $key:ty, $value:ty, $by:expr, $lengths:expr $(, $always:ident)?;)*) => {
        suite! {$(
            fn $name(exec) {
                if !skips_rows(exec) || stringify!($($always)?) == "always" {
                    four_ways::<E, $key, $value>(exec, &$by, $lengths)?;
                }
            }
        )*}
    };
}

rows! {
    i8_f64: i8, f64, DOWN, 0..=1000;
    i32_i16: i32, i16, UP, 0..=100;
    i16_i32: i16, i32, DOWN, 0..=10_000;
    i64_pair: i64, Pair<i8>, UP, 4000..=8000, always;
    f64_u32: f64, u32, UP, 2..=10;
    f32_i32: f32, i32, UP, 0..=1000;
    i8_down: i8, i8, DOWN, 2000..=10_000;
    u8_down: u8, u8, DOWN, 2000..=10_000;
    f16_down: f16, f16, DOWN, 2000..=10_000;
    bf16_down: bf16, bf16, DOWN, 2000..=10_000;
    i8_up: i8, i8, UP, 0..=1000;
    u8_up: u8, u8, UP, 0..=1000;
    f16_up: f16, f16, UP, 0..=1000;
    bf16_up: bf16, bf16, UP, 0..=1000;
    u8_bits_down: u8, u8, DOWN.bits(2..5), 0..=10_000, always;
    u8_bits_up: u8, u8, UP.bits(2..6), 1000..=10_000;
    u8_bits_i32: u8, i32, DOWN.bits(2..5), 0..=100;
    u16_bits_f16: u16, f16, DOWN.bits(4..10), 0..=10_000;
    u16_bits_bf16: u16, bf16, DOWN.bits(4..10), 0..=10_000;
    u16_bits_i32: u16, i32, DOWN.bits(4..10), 0..=10_000;
    u16_bits_pair: u16, Pair<f64>, UP.bits(8..11), 50..=200;
    u32_bits_i16: u32, i16, UP.bits(3..22), 1000..=10_000;
    u32_bits_f64: u32, f64, DOWN.bits(4..21), 100..=100_000;
    u32_bits_long: u32, i16, DOWN.bits(0..15), 100_000..=200_000;
    u64_bits_i8: u64, i8, UP.bits(8..20), 0..=1000;
}

/// Sorts pairs out of place and in place, with 64-bit offsets.
fn both_ways<E: ExecutionSpace, K: Key, V: Value>(
    exec: &E,
    keys: Vec<K>,
    list: &List,
    by: By,
) -> Result<()> {
    let (len, order, case) = (keys.len(), by.order(), Case::new(keys, list, by));
    let [begins, ends] = offsets::<E, u64>(exec, list)?;
    let segments = Segments::new(&begins, &ends)?;
    let mut keys = View::from_slice(exec, "keys", &case.keys)?;
    let mut values = View::from_slice(exec, "values", &case.values::<V>())?;
    let (mut sorted, mut moved) =
        (View::zeros(exec, "sorted", [len])?, View::zeros(exec, "moved", [len])?);
    let sort = RadixSort::new((&keys, &mut sorted)).values((&values, &mut moved));
    sort.order(order).segments(segments).run(exec)?;
    case.check_pairs(sorted.to_vec()?, moved.to_vec()?, "out of place");
    RadixSort::new(&mut keys).values(&mut values).order(order).segments(segments).run(exec)?;
    case.check_pairs(keys.to_vec()?, values.to_vec()?, "in place");
    Ok(())
}

fn large(exec: &impl ExecutionSpace) -> usize {
    if is_reduced(exec) { 30_000 } else { 600_000 }
}

const DISTRIBUTIONS: [fn(&mut StdRng, usize) -> u32; 8] = [
    |rng, _| rng.random(),
    |_, _| 7,
    |_, index| !(index as u32),
    |rng, index| 5000 * index as u32 + rng.random_range(0..300_000),
    |rng, _| rng.random_range(0..4_u32) * 0x4101_0101,
    |rng, _| rng.random::<u16>().into(),
    |rng, _| rng.random::<u32>() >> rng.random_range(0..32),
    |rng, _| if rng.random_ratio(1, 5000) { u32::MAX } else { rng.random_range(0..1000) },
];

suite! {
    fn items_outside_the_segments_are_copied_through(exec) {
        for list in [vec![0..128, 512..640], vec![512..700, 700..1024], vec![600..900, 3..300], vec![]] {
            both_ways::<E, u32, i16>(exec, samples(&mut rng(1), 1024), &list, UP)?;
        }
    }

    fn any_mix_of_lengths_and_keys_is_sorted(exec) {
        for (seed, draw) in (0..).zip(DISTRIBUTIONS) {
            let (mut rng, len) = (rng(seed), large(exec));
            let keys: Vec<u32> = (0..len).map(|index| draw(&mut rng, index)).collect();
            let list = mixed(&mut rng, len);
            both_ways::<E, u32, i16>(exec, keys.clone(), &scattered(&mut rng, list), UP)?;
            both_ways::<E, u32, i16>(exec, keys.clone(), &uniform(&mut rng, len, 0..=100), DOWN)?;
            let tiny = uniform(&mut rng, len / 4, 0..=20);
            both_ways::<E, u32, i16>(exec, keys[..len / 4].to_vec(), &scattered(&mut rng, tiny), UP)?;
            both_ways::<E, u32, i16>(exec, keys, &covering(len, || len), DOWN)?;
        }
    }

    fn lengths_around_each_switch_are_sorted(exec) {
        let mut rng = rng(2);
        let multiples = if is_reduced(exec) { 1..=8 } else { 1..=72 };
        let switches = [1, 16, 32, 64].into_iter().chain(multiples.map(|n| 256 * n));
        let lengths: Vec<usize> = switches.flat_map(|n| n - 1..=n + 1).collect();
        let (len, mut lengths) = (lengths.iter().sum(), lengths.into_iter());
        let list = covering(len, || lengths.next().unwrap());
        both_ways::<E, u32, i16>(exec, samples(&mut rng, len), &list, UP)?;
        both_ways::<E, u32, i16>(exec, samples(&mut rng, len), &list, UP.bits(9..9))?;
    }

    fn special_floats_have_one_order_at_every_length(exec) {
        let (mut rng, len) = (rng(3), large(exec));
        let special = [f32::NAN, 0.0, f32::INFINITY, 1e-45, f32::MAX, f32::from_bits(0x7f80_0001)];
        for by in [UP, DOWN] {
            let mut draw = |_| match special.get(rng.random_range(0..12)) {
                Some(&key) => if rng.random() { key } else { -key },
                None => f32::sample(&mut rng),
            };
            let keys = (0..len).map(&mut draw).collect();
            both_ways::<E, f32, i32>(exec, keys, &mixed(&mut rng, len), by)?;
        }
    }

    fn large_values_follow_their_keys(exec) {
        let (mut rng, len) = (rng(4), large(exec));
        let list = mixed(&mut rng, len);
        both_ways::<E, u8, [u32; 5]>(exec, samples(&mut rng, len), &scattered(&mut rng, list), UP)?;
    }

    fn a_matrix_column_is_sorted_and_its_neighbours_kept(exec) {
        let mut table = View::<u32, 2, _>::zeros(exec, "table", [5, 2])?;
        exec.parallel_for(&mut table, kernel!(|[i, j], key| *key = (50 - 10 * i + j) as u32))?;
        let offsets = View::from_slice(exec, "offsets", &[1_u32, 3, 5])?;
        segmented_sort(exec, table.subview_mut((.., 1))?, &offsets)?;
        assert_eq!(table.to_vec()?, [50, 51, 40, 31, 30, 41, 20, 11, 10, 21]);
    }

    fn a_graph_reads_new_keys_and_offsets_at_each_replay(exec) {
        let (mut rng, len, count) = (rng(5), large(exec), 30);
        let (mut keys, mut values) =
            (View::zeros(exec, "keys", [len])?, View::zeros(exec, "values", [len])?);
        let [mut begins, mut ends] = offsets::<E, u32>(exec, &vec![0..0; count])?;
        let mut workspace = None;
        let graph = exec.capture(|exec| {
            let sort = RadixSort::new(&mut keys).values(&mut values);
            let sort = sort.segments(Segments::new(&begins, &ends)?);
            let workspace = workspace.insert(Workspace::new(exec, sort.workspace_bytes(exec))?);
            sort.workspace(workspace).run(exec)
        })?;
        for longest in [len / 5, 100, len / 30] {
            let mut list = uniform(&mut rng, len, 0..=longest);
            list.resize(count, 0..0);
            let case = Case::new(samples::<u32>(&mut rng, len), &list, UP);
            let [new_begins, new_ends] = offsets::<E, u32>(exec, &list)?;
            deep_copy(exec, &mut begins, &new_begins)?;
            deep_copy(exec, &mut ends, &new_ends)?;
            deep_copy(exec, &mut keys, &View::from_slice(exec, "new", &case.keys)?)?;
            deep_copy(exec, &mut values, &View::from_slice(exec, "new", &case.values::<i16>())?)?;
            graph.replay()?;
            case.check_pairs(keys.to_vec()?, values.to_vec()?, "replay");
        }
    }

    fn bad_offsets_are_errors_and_damage_nothing(exec) {
        let case = Case::new(samples::<u8>(&mut rng(6), BAD_LEN), &vec![], UP);
        let (mut keys, mut values) = (double(exec, &case.keys)?, double(exec, &case.values::<u8>())?);
        let mut sorted = View::zeros(exec, "sorted", [BAD_LEN])?;
        for (list, words) in bad_lists() {
            let [begins, ends] = offsets::<E, i32>(exec, &list)?;
            let segments = Segments::new(&begins, &ends)?;
            let sort = RadixSort::new(&mut keys).values(&mut values);
            assert_refused(exec, sort.segments(segments).run(exec), words);
            case.check_pairs(keys.current().to_vec()?, values.current().to_vec()?, words);
            let sort = RadixSort::new((constant(BAD_LEN, 1_u8), &mut sorted));
            assert_refused(exec, sort.segments(segments).run(exec), words);
            assert_same(&sorted.to_vec()?, &[0; BAD_LEN], words);
        }
    }

    fn bad_arguments_are_refused_at_once(exec) {
        let mut keys = View::from_slice(exec, "keys", &[3_u8, 2, 1])?;
        let mut values = View::<u8, 1, _>::zeros(exec, "values", [2])?;
        let offsets = View::from_slice(exec, "offsets", &[0_u32, 3])?;
        let short = segmented_sort_by_key(exec, &mut keys, &mut values, &offsets);
        assert!(matches!(short, Err(Error::ShapeMismatch { .. })));
        let wide = RadixSort::new(&mut keys).bits(0..9).segments(&offsets).run(exec);
        assert!(matches!(wide, Err(Error::InvalidArgument { .. })));
        let mut small = Workspace::new(exec, 8)?;
        let cramped = RadixSort::new(&mut keys).segments(&offsets).workspace(&mut small).run(exec);
        assert!(matches!(cramped, Err(Error::InvalidArgument { .. })));
        assert_eq!(keys.to_vec()?, [3, 2, 1]);
    }
}
