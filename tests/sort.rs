//! The flat radix sort, against the stable sort of `std`.

mod common;

use std::cmp::Ordering;
use std::fmt::Debug;
use std::ops::Range;

use common::*;
use granum::Workspace;
use granum::algorithms::sort::{Automatic, RadixKey, Tune, Tuning};
use granum::algorithms::team::{Arrangement, radix_rank};
use granum::prelude::*;
use rand::rngs::StdRng;

trait Key: RadixKey + Number + Sample {}
impl<K: RadixKey + Number + Sample> Key for K {}

/// Tiles of 192 items and digits of 4 bits, so that a few thousand items take every path. Up to
/// 8 tiles are merged.
const TINY: Tuning<4, 3> = Tuning::teams_of(64);

fn bits_of<K: Key>(key: K) -> u64 {
    granum::bit_cast::<K, K::Bits>(key).cast()
}

fn from_bits<K: Key>(bits: u64) -> K {
    granum::bit_cast::<K::Bits, K>(bits.cast())
}

/// NumPy's order.
fn compare<K: Key>(a: &K, b: &K) -> Ordering {
    let is_nan = |key: &K| key.partial_cmp(key).is_none();
    a.partial_cmp(b).unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)))
}

/// An order. Bit ranges are for unsigned keys.
#[derive(Clone, Debug, Default)]
struct By {
    descending: bool,
    bits: Option<Range<u32>>,
}

const UP: By = By { descending: false, bits: None };
const DOWN: By = By { descending: true, bits: None };

impl By {
    fn order(&self) -> granum::algorithms::sort::Order {
        use granum::algorithms::sort::Order;
        let order = if self.descending { Order::descending() } else { Order::ascending() };
        self.bits.clone().map_or(order, |bits| order.bits(bits))
    }

    /// Where each key of the sorted sequence comes from.
    fn origins<K: Key>(&self, keys: &[K]) -> Vec<u32> {
        let field =
            |key: K, bits: &Range<u32>| (u128::from(bits_of(key)) % (1 << bits.end)) >> bits.start;
        let mut origins: Vec<u32> = (0..keys.len() as u32).collect();
        origins.sort_by(|&a, &b| {
            let (a, b) = (keys[a as usize], keys[b as usize]);
            let by_bits = |bits| field(a, bits).cmp(&field(b, bits));
            let order = self.bits.as_ref().map_or_else(|| compare(&a, &b), by_bits);
            if self.descending { order.reverse() } else { order }
        });
        origins
    }
}

fn gather<T: Copy>(items: &[T], origins: &[u32]) -> Vec<T> {
    origins.iter().map(|&origin| items[origin as usize]).collect()
}

fn all_bits<K: Key>(keys: &[K]) -> Vec<u64> {
    keys.iter().map(|&key| bits_of(key)).collect()
}

/// Sorts keys alone, in place. Zeros, and NaNs, may change places among themselves.
fn check_keys<K: Key>(
    exec: &impl ExecutionSpace,
    keys: &[K],
    (by, tuning): (&By, impl Tune),
    case: impl Debug,
) -> Result<()> {
    let mut view = View::from_slice(exec, "keys", keys)?;
    RadixSort::new(&mut view).order(by.order()).tuning(tuning).run(exec)?;
    let canonical = |keys: Vec<K>| {
        let mut bits = all_bits(&keys);
        let mut rest = &mut bits[..];
        for ties in keys.chunk_by(|a, b| compare(a, b).is_eq()) {
            rest.split_off_mut(..ties.len()).expect("as many bits as keys").sort_unstable();
        }
        bits
    };
    let expected = canonical(gather(keys, &by.origins(keys)));
    assert_same(&canonical(view.to_vec()?), &expected, (std::any::type_name::<K>(), by, case));
    Ok(())
}

/// Sorts keys with their indices, out of place.
fn check_pairs<K: Key>(
    exec: &impl ExecutionSpace,
    keys: &[K],
    (by, tuning): (&By, impl Tune),
    case: impl Debug,
) -> Result<()> {
    let indices: Vec<u32> = (0..keys.len() as u32).collect();
    let (input, values) =
        (View::from_slice(exec, "keys", keys)?, View::from_slice(exec, "values", &indices)?);
    let mut sorted = View::zeros(exec, "sorted", [keys.len()])?;
    let mut moved = View::zeros(exec, "moved", [keys.len()])?;
    let sort = RadixSort::new((&input, &mut sorted)).values((&values, &mut moved));
    sort.order(by.order()).tuning(tuning).run(exec)?;
    let (origins, case) = (by.origins(keys), (std::any::type_name::<K>(), by, case));
    assert_same(&moved.to_vec()?, &origins, &case);
    assert_same(&all_bits(&sorted.to_vec()?), &all_bits(&gather(keys, &origins)), &case);
    assert_same(&all_bits(&input.to_vec()?), &all_bits(keys), &case);
    Ok(())
}

/// Keys that steer the sort down its different paths.
fn distributions<K: Key>(rng: &mut StdRng, len: usize) -> Vec<(&'static str, Vec<K>)> {
    let (uniform, width) = (samples::<K>(rng, len), 8 * size_of::<K>() as u32);
    let ascending = gather(&uniform, &UP.origins(&uniform));
    let pool: [u64; 256] = std::array::from_fn(|_| rng.random());
    let stray = |r: u64| if r >> 53 == 0 { (pool[0] ^ pool[r as usize % 3]) & 0xff } else { 0 };
    let mut draw =
        |bits: &dyn Fn(u64) -> u64| (0..len).map(|_| from_bits(bits(rng.random()))).collect();
    vec![
        ("any bits", draw(&|r| r)),
        ("all equal", draw(&|_| pool[0])),
        ("few distinct", draw(&|r| pool[r as usize % 5])),
        // The strays have no digit that the others lack, and a sample is likely to miss them.
        ("few and strays", draw(&|r| pool[r as usize % 3] ^ stray(r))),
        ("many repeats", draw(&|r| pool[r as usize % 256])),
        ("one common key", draw(&|r| if r >> 60 == 0 { pool[0] } else { r })),
        ("low byte", draw(&|r| r & 0xff)),
        ("constant middle", draw(&|r| r & !0xff00)),
        ("around zero", draw(&|r| (r as i64 >> (64 - width * 5 / 8)) as u64)),
        ("zipf", draw(&|r| u64::MAX / r.max(1))),
        // Each digit looks uniform, but the leading ones repeat each other: runs are far too long.
        ("echo", draw(&|r| ((r >> 60) * 0x1111_1111_1111_1100) | (r & 0xff))),
        ("byte echo", draw(&|r| ((r >> 56) * 0x0101_0101_0101_0000) | (r & 0xffff))),
        ("descending", ascending.iter().rev().copied().collect()),
        ("ascending", ascending),
        ("uniform", uniform),
    ]
}

/// The workspace of a sort of `len` contiguous keys `K` with values `V`.
fn workspace<K: Key, V: Plain>(exec: &impl ExecutionSpace, len: usize) -> usize {
    let keys = (constant(len, K::ZERO), consumer(len, kernel!(|_: usize, _: K| ())));
    let values =
        (constant(len, granum::zeroed::<V>()), consumer(len, kernel!(|_: usize, _: V| ())));
    let staging = |size: usize| (len * size).next_multiple_of(64);
    let all = RadixSort::new(keys).values(values).workspace_bytes(exec);
    all - staging(size_of::<K>()) - staging(size_of::<V>())
}

/// Lengths on both sides of each switch of path, for keys `K` with values `V`.
fn switches<K: Key, V: Plain>(exec: &impl ExecutionSpace) -> Vec<usize> {
    // The shortest sorts need no workspace: one team does them, or a CPU's insertion sort.
    let lengths: Vec<usize> = (0..1 << 16).collect();
    let small = lengths.partition_point(|&len| workspace::<K, V>(exec, len) == 0) - 1;
    let others: &[usize] = match exec.properties().kind {
        DeviceKind::Cpu => &[3, 64, 8191, 1 << 17],
        DeviceKind::Gpu => &[3, 8 * small, 1_000_000],
        DeviceKind::Emulated => &[3, 8 * small],
    };
    // Large GPUs take longer tiles from some millions of items on.
    let long = (exec.properties().kind == DeviceKind::Gpu).then_some(9_000_001);
    let both_sides = others.iter().chain([&small]).flat_map(|&len| [len, len + 1]);
    both_sides.chain([0, 1]).chain(long).collect()
}

/// Counts the keys that are less than the one before them, and sums all.
#[derive(Clone, Copy, DeviceType)]
struct Audit<'a, M: MemorySpace> {
    keys: ViewRef<'a, u32, 1, M>,
}

#[device]
impl<M: MemorySpace> Audit<'_, M> {
    fn call(&self, i: usize) -> (usize, f64) {
        ((i > 0 && self.keys[i] < self.keys[i - 1]) as usize, self.keys[i] as f64)
    }
}

fn audit<E: ExecutionSpace>(exec: &E, keys: &View<u32, 1, E::Memory>) -> Result<(usize, f64)> {
    exec.parallel_reduce(0..keys.len(), (Sum, Sum), Audit { keys: keys.view() })
}

fn check_extremes<K: Key>(exec: &impl ExecutionSpace, least: K, greatest: K) -> Result<()> {
    let borrowed = [greatest, least];
    let mut keys = View::from_view(exec, "keys", &ViewRef::from(&borrowed[..]))?;
    sort(exec, &mut keys)?;
    assert_eq!(keys.to_vec()?, [least, greatest]);
    Ok(())
}

suite! {
    fn a_cube_of_keys_loses_its_descents_and_keeps_its_sum(exec) {
        let len = if is_reduced(exec) { 171 * 171 } else { 171 * 171 * 171 };
        let mut keys = View::<u32, 1, _>::zeros(exec, "keys", [len])?;
        keys.fill(exec, 1)?;
        sort(exec, &mut keys)?;
        assert_eq!(audit(exec, &keys)?, (0, len as f64));

        fill_random(exec, &mut keys, 1931)?;
        let (mut expected, before) = (keys.to_vec()?, audit(exec, &keys)?);
        sort(exec, &mut keys)?;
        let after = audit(exec, &keys)?;
        assert!(before.0 > len / 3 && after.0 == 0, "descents: {before:?}, then {after:?}");
        assert!((after.1 / before.1 - 1.0).abs() < 1e-10, "sums: {before:?}, then {after:?}");
        expected.sort_unstable();
        assert_same(&keys.to_vec()?, &expected, "cube");
    }

    fn a_dynamic_view_sorts_over_any_range(exec) {
        let len = 171 * 171;
        let mut keys = DynamicView::<u32, _>::new(exec, "keys", 1024, 2 * len)?;
        keys.resize(exec, len)?;
        let mut flat = View::zeros(exec, "flat", [len])?;
        flat.fill(exec, 1)?;
        let ranges = [0..len, 0..len, 1000..1050, 1023..20_481, len - 5000..len, 2048..2048];
        for (round, range) in ranges.into_iter().enumerate() {
            if round > 0 {
                fill_random(exec, &mut flat, 1930 + round as u64)?;
            }
            let (mut expected, before) = (flat.to_vec()?, audit(exec, &flat)?);
            deep_copy(exec, &mut keys, &flat)?;
            sort(exec, keys.slice_mut(range.clone())?)?;
            deep_copy(exec, &mut flat, &keys)?;
            let after = audit(exec, &flat)?;
            assert_eq!(after.0 == 0, range.len() == len, "descents in {range:?}");
            assert!((after.1 / before.1 - 1.0).abs() < 1e-10, "sums: {before:?}, then {after:?}");
            expected[range.clone()].sort_unstable();
            assert_same(&flat.to_vec()?, &expected, range);
        }
    }

    fn the_least_integer_sorts_through_a_mirror(exec) {
        let mut keys = View::<i64, 1, _>::zeros(exec, "keys", [9])?;
        let mut mirror = keys.mirror()?;
        deep_copy(exec, &mut mirror, &ViewRef::from(&[i64::MIN, 0, 3, 2, 1, 3, 6, 4, 3][..]))?;
        deep_copy(exec, &mut keys, &mirror)?;
        sort(exec, &mut keys)?;
        deep_copy(exec, &mut mirror, &keys)?;
        assert_eq!(mirror.to_vec()?, [i64::MIN, 0, 1, 2, 3, 3, 3, 4, 6]);
    }

    fn every_type_orders_its_extremes(exec) {
        macro_rules! each {
            ($($ty:ty),*) => { $(check_extremes(exec, <$ty>::MIN, <$ty>::MAX)?;)* };
        }
        each!(u8, u32, i64, f16, f32);
        if !skips_rows(exec) {
            each!(i8, i16, u16, i32, u64, isize, usize, bf16, f64);
        }
    }

    fn an_empty_view_sorts_on_any_space(exec) {
        let mut keys = View::<u32, 1, _>::zeros(exec, "keys", [0])?;
        sort(exec, &mut keys)?;
        sort(&E::of(&keys)?, &mut keys)?;
        assert_eq!(keys.to_vec()?, []);
    }

    fn special_floats_have_one_order_at_every_length(exec) {
        let tiny = f32::from_bits(1);
        let positive = [f32::NAN, f32::from_bits(0x7f80_0001), 0.0, f32::INFINITY, tiny, 1e-40];
        let rng = &mut rng(1);
        let mut draw = |len| -> Vec<f32> {
            let special = |rng: &mut StdRng| positive.get(rng.random_range(0..24)).copied();
            let key = |rng: &mut StdRng| special(rng).unwrap_or_else(|| f32::sample(rng));
            (0..len).map(|_| if rng.random() { key(rng) } else { -key(rng) }).collect()
        };
        for len in switches::<f32, ()>(exec) {
            check_keys(exec, &draw(len), (&UP, Automatic), len)?;
        }
        for len in switches::<f32, u32>(exec) {
            check_pairs(exec, &draw(len), (if len % 2 == 0 { &UP } else { &DOWN }, Automatic), len)?;
        }
    }

    fn keys_of_any_distribution_sort_at_every_length(exec) {
        for len in switches::<u32, ()>(exec) {
            let is_long = len > if is_reduced(exec) { 20_000 } else { 1_000_000 };
            let all = distributions::<u32>(&mut rng(len as u64), len);
            for (name, keys) in all.into_iter().step_by(if is_long { 7 } else { 1 }) {
                check_keys(exec, &keys, (if len % 2 == 0 { &DOWN } else { &UP }, Automatic), name)?;
            }
        }
    }

    fn tiny_tiles_take_every_path(exec) {
        for len in [192, 193, 1536, 1537, if is_reduced(exec) { 3000 } else { 40_000 }] {
            let (rng, by) = (&mut rng(len as u64), if len % 2 == 0 { &DOWN } else { &UP });
            for (name, keys) in distributions::<u32>(rng, len) {
                check_keys(exec, &keys, (by, TINY), name)?;
            }
            for (name, keys) in distributions::<u64>(rng, len) {
                check_pairs(exec, &keys, (by, TINY), name)?;
            }
        }
    }

    fn reals_sort_whatever_lies_outside_their_usual_range(exec) {
        let (len, rng) = (if is_reduced(exec) { 3000 } else { 40_000 }, &mut rng(12));
        let strays = [f32::NAN, -f32::NAN, f32::INFINITY, f32::MIN, -0.0, 0.0, 1e-42, 1001.0];
        for (name, mut keys) in distributions::<f32>(rng, len) {
            check_pairs(exec, &keys, (&UP, TINY), name)?;
            strays.iter().for_each(|&stray| keys[rng.random_range(0..len)] = stray);
            check_pairs(exec, &keys, (&DOWN, TINY), name)?;
        }
    }

    fn a_long_sorts_workspace_is_a_copy_and_a_tenth(exec) {
        for len in [1 << 24, 100_000_007, (1 << 32) + 1] {
            let needs = [
                (workspace::<u8, ()>(exec, len), 1),
                (workspace::<u32, ()>(exec, len), 4),
                (workspace::<f32, u32>(exec, len), 8),
            ];
            for (bytes, item_bytes) in needs {
                assert!(bytes <= len * item_bytes / 10 * 11, "{bytes} for {len} of {item_bytes}");
            }
        }
    }

    fn keys_of_every_width_sort_alone_and_in_pairs(exec) {
        let len = if is_reduced(exec) { 80_001 } else { 300_001 };
        let (rng, step) = (&mut rng(2), if is_reduced(exec) { 14 } else { 1 });
        macro_rules! each {
            ($($check:ident $ty:ty, $by:ident;)*) => {$(
                for (name, keys) in distributions::<$ty>(rng, len).into_iter().step_by(step) {
                    $check(exec, &keys, (&$by, Automatic), name)?;
                }
            )*};
        }
        each!(check_keys u8, UP; check_keys i64, DOWN;);
        if !skips_rows(exec) {
            each!(check_keys f16, DOWN; check_keys f64, UP; check_keys i32, UP;);
            each!(check_pairs i16, DOWN; check_pairs u32, UP; check_pairs u64, DOWN;);
        }
    }

    fn only_the_chosen_bits_count(exec) {
        let rng = &mut rng(3);
        if !skips_rows(exec) {
            let (keys, by) = (samples::<u64>(rng, 1_000_000), By { bits: Some(7..64), ..UP });
            check_pairs(exec, &keys, (&by, Automatic), "a million")?;
            check_keys(exec, &keys, (&by, Automatic), "a million")?;
        }
        for (bits, descending) in [(7..64, false), (3..22, true), (9..10, false), (64..64, true)] {
            let by = By { descending, bits: Some(bits.clone()) };
            let low = By { descending, bits: Some(bits.start / 2..bits.end / 2) };
            for len in [150, 1000, 3500] {
                check_pairs(exec, &samples::<u64>(rng, len), (&by, TINY), len)?;
                check_keys(exec, &samples::<u32>(rng, len), (&low, TINY), len)?;
            }
        }
    }

    fn strided_views_keep_their_gaps(exec) {
        for rows in [100, 20_000] {
            let items = samples::<u32>(&mut rng(4), 3 * rows);
            let sorted = |first, step| {
                let mut keys: Vec<_> = items.iter().copied().skip(first).step_by(step).collect();
                keys.sort_unstable();
                let mut all = items.clone();
                all.iter_mut().skip(first).step_by(step).zip(keys).for_each(|(at, key)| *at = key);
                all
            };
            let mut line = View::from_slice(exec, "line", &items)?;
            sort(exec, line.subview_mut::<1>(Step(1.., 2))?)?;
            assert_same(&line.to_vec()?, &sorted(1, 2), "stride 2");

            let shaped = ViewRef::from_shape(&items, [rows, 3], RowMajor)?;
            let mut matrix = View::from_view(exec, "matrix", &shaped)?;
            sort(exec, matrix.subview_mut::<1>((.., 2))?)?;
            assert_same(&matrix.to_vec()?, &sorted(2, 3), "column");
        }
    }

    fn each_column_has_its_own_placement(exec) {
        // Odd and even numbers of passes, with a finish and without.
        let long = [4, 8, 12, 20, 64].map(|end| (3500, end));
        for (len, end) in [(100, 64), (900, 8), (900, 16)].into_iter().chain(long) {
            let (keys, by) = (samples::<u64>(&mut rng(5), len), By { bits: Some(0..end), ..UP });
            let (origins, indices) = (by.origins(&keys), Vec::from_iter(0..len as u32));
            let double = || DoubleBuffer::new(
                View::from_slice(exec, "keys", &keys)?,
                View::zeros(exec, "other", [len])?,
            );
            let (mut buffers, mut values) = (double()?, View::from_slice(exec, "values", &indices)?);
            RadixSort::new(&mut buffers).values(&mut values).bits(0..end).tuning(TINY).run(exec)?;
            assert_same(&buffers.current().to_vec()?, &gather(&keys, &origins), &by);
            assert_same(&values.to_vec()?, &origins, &by);
            let expected = if end.div_ceil(8) % 2 == 1 { "other" } else { "keys" };
            assert_eq!(buffers.current().label(), expected);

            let mut in_place = View::from_slice(exec, "keys", &keys)?;
            let sort = RadixSort::new(&mut in_place).bits(0..end).tuning(TINY);
            values.fill(exec, 0)?;
            sort.values((computed(len, kernel!(|i| i as u32)), &mut values)).run(exec)?;
            assert_same(&in_place.to_vec()?, &gather(&keys, &origins), &by);
            assert_same(&values.to_vec()?, &origins, &by);
        }
    }

    fn structs_of_any_size_follow_their_keys(exec) {
        fn check<V: Sample + PartialEq>(exec: &impl ExecutionSpace, len: usize) -> Result<()> {
            let (keys, values) = (samples::<i16>(&mut rng(6), len), samples::<V>(&mut rng(7), len));
            let mut key_view = View::from_slice(exec, "keys", &keys)?;
            let mut value_view = View::from_slice(exec, "values", &values)?;
            sort_by_key(exec, &mut key_view, &mut value_view)?;
            assert_same(&value_view.to_vec()?, &gather(&values, &UP.origins(&keys)), len);
            Ok(())
        }
        for len in [77, 10_001, 80_001] {
            check::<Pair<i8>>(exec, len)?;
            check::<Pair<Pair<f64>>>(exec, len)?;
        }
    }

    fn a_graph_sorts_new_keys_in_the_callers_workspace(exec) {
        let (len, rng) = (4000, &mut rng(8));
        let mut keys = View::<u32, 1, _>::zeros(exec, "keys", [len])?;
        let bytes = RadixSort::new(&mut keys).tuning(TINY).workspace_bytes(exec);
        let mut workspace = Workspace::new(exec, bytes)?;
        let graph = exec.capture(|exec| {
            RadixSort::new(&mut keys).tuning(TINY).workspace(&mut workspace).run(exec)
        })?;
        for (name, mut items) in distributions::<u32>(rng, len) {
            deep_copy(exec, &mut keys, &ViewRef::from(&items[..]))?;
            graph.replay()?;
            items.sort_unstable();
            assert_same(&keys.to_vec()?, &items, name);
        }
    }

    fn a_refused_sort_leaves_its_items(exec) {
        let items = samples::<u32>(&mut rng(9), 50_000);
        let mut keys = View::from_slice(exec, "keys", &items)?;
        let mut short = View::<u32, 1, _>::zeros(exec, "short", [7])?;
        let mut small = Workspace::new(exec, 1000)?;
        let mismatch = RadixSort::new((&keys, &mut short)).run(exec);
        assert!(matches!(mismatch, Err(Error::ShapeMismatch { label, .. }) if label == "short"));
        let mismatch = sort_by_key(exec, &mut keys, &mut short);
        assert!(matches!(mismatch, Err(Error::ShapeMismatch { label, .. }) if label == "short"));
        for refused in [
            RadixSort::new(&mut keys).bits(8..33).run(exec),
            RadixSort::new(&mut keys).bits(Range { start: 9, end: 8 }).run(exec),
            RadixSort::new(&mut keys).workspace(&mut small).run(exec),
            RadixSort::new(&mut keys).tuning(Tuning { team_size: 0, ..TINY }).run(exec),
        ] {
            assert!(matches!(refused, Err(Error::InvalidArgument { .. })), "{refused:?}");
        }
        assert_same(&keys.to_vec()?, &items, "refused");
    }

    fn host_threads_sort_at_once(exec) {
        let len = if is_reduced(exec) { 80_000 } else { 300_000 };
        let run = |seed: u64| {
            let own = if seed < 2 { exec.clone() } else { exec.instance()? };
            check_keys(&own, &samples::<u32>(&mut rng(seed), len), (&UP, Automatic), seed)
        };
        std::thread::scope(|scope| {
            let threads = [0, 1, 2, 3].map(|seed| scope.spawn(move || run(seed)));
            threads.into_iter().try_for_each(|thread| thread.join().expect("the sort is right"))
        })?;
    }

    fn tiles_change_arrangement_and_spare_what_is_not_valid(exec) {
        let items = samples::<u32>(&mut rng(10), 300);
        let input = View::from_slice(exec, "input", &items)?;
        // Lanes whose items are aligned move them as vectors.
        for (first, valid) in [(0, 256), (1, 256), (4, 101), (7, 0)] {
            let mut output = View::<u32, 2, _>::zeros(exec, "output", [2, 300])?;
            exec.parallel_for(Teams::over(output.rows_mut(), 64), kernel!(|team, mut row| {
                let (blocked, striped) = (Arrangement::Blocked, Arrangement::Striped);
                let tile: Private<[u32; 4]> = blocked.load(team, &input, first, Some(valid));
                match team.rank() {
                    0 => blocked.store(team, &mut row, first, Some(valid), &tile),
                    _ => striped.store(team, &mut row, first, None, &tile),
                }
            }))?;
            let mut expected = [0; 600];
            for at in 0..valid {
                expected[first + at] = items[first + at];
                expected[300 + first + at % 4 * 64 + at / 4] = items[first + at];
            }
            assert_same(&output.to_vec()?, &expected, (first, valid));
        }
        let past_the_end = exec.parallel_for(Teams::new(1, 64), kernel!(|team| {
            let _: Private<[u32; 4]> = Arrangement::Striped.load(team, &input, 45, None);
        }));
        assert!(matches!(past_the_end.and_then(|()| exec.fence()), Err(Error::Fault { .. })));
    }

    fn a_teams_radix_rank_is_stable(exec) {
        for len in [1_usize, 200, 320] {
            let digits = samples::<u32>(&mut rng(11), len);
            let input = View::from_slice(exec, "digits", &digits)?;
            let mut ranks = View::<u32, 1, _>::zeros(exec, "ranks", [len])?;
            exec.parallel_for(Teams::over(ranks.chunks_mut(len), 64), kernel!(|team, mut ranks| {
                let (order, valid) = (Arrangement::WarpStriped(team.warp_width()), Some(len));
                let tile: Private<[u32; 5]> = order.load(team, &input, 0, valid);
                order.store(team, &mut ranks, 0, valid, &radix_rank(team, 3, &tile, valid));
            }))?;
            let origins = By { bits: Some(0..3), ..UP }.origins(&digits);
            assert_same(&gather(&ranks.to_vec()?, &origins), &Vec::from_iter(0..len as u32), len);
        }
    }

    #[ignore = "needs 9 GB of memory"]
    fn more_bytes_than_a_word_counts(exec) {
        const LEN: usize = (1 << 32) + (1 << 20) + 77;
        // With a period of 1 all keys differ from their neighbours. With the other, more keys than a
        // word counts are 200.
        for period in [1_usize, 1 << 14] {
            let mut keys = View::<u8, 1, _>::zeros(exec, "keys", [LEN])?;
            exec.parallel_for(&mut keys, kernel!(|i, key| {
                *key = if i % period == 0 { (i / period * 77) as u8 } else { 200 };
            }))?;
            sort(exec, &mut keys)?;
            let (mut counts, cycling) = ([0; 256], LEN.div_ceil(period));
            (0..256).for_each(|step| counts[step * 77 % 256] = (cycling - step).div_ceil(256));
            counts[200] += LEN - cycling;
            let bounds: Vec<usize> = (0..=256).map(|key| counts[..key].iter().sum()).collect();
            let bounds = View::from_slice(exec, "bounds", &bounds)?;
            let is_misplaced = kernel!(|i: usize| {
                (i < bounds[keys[i] as usize] || i >= bounds[keys[i] as usize + 1]) as usize
            });
            assert_eq!(exec.parallel_reduce(0..LEN, Sum, is_misplaced)?, 0, "period {period}");
        }
    }

    #[ignore = "needs 36 GB of memory"]
    fn more_keys_than_a_word_counts(exec) {
        // An odd multiplier permutes the words, so each comes once, and the first `EXTRA` twice.
        const EXTRA: usize = 12_345;
        let scramble = kernel!(|i: usize| (i as u32).wrapping_mul(0x9e37_79b1));
        let mut twice: Vec<u32> = (0..EXTRA).map(|i| scramble.run((i,))).collect();
        twice.sort_unstable();
        let twice = View::from_slice(exec, "twice", &twice)?;
        let mut keys = View::<u32, 1, _>::zeros(exec, "keys", [(1 << 32) + EXTRA])?;
        exec.parallel_for(&mut keys, kernel!(|i, key| *key = scramble.call(i)))?;
        sort(exec, &mut keys)?;
        let steps = kernel!(|i: usize| (keys[i + 1] == keys[i] + 1) as usize);
        assert_eq!(exec.parallel_reduce(0..keys.len() - 1, Sum, steps)?, u32::MAX as usize);
        let repeated = kernel!(|i: usize| (keys[twice[i] as usize + i + 1] == twice[i]) as usize);
        assert_eq!(exec.parallel_reduce(0..EXTRA, Sum, repeated)?, EXTRA);
    }
}
