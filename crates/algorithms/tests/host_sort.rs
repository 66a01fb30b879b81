//! The host radix sort against `std`'s stable sort.

use std::cmp::Ordering;
use std::mem::MaybeUninit;

use bytemuck::Pod;
use granum_algorithms::sort::RadixKey;
use granum_algorithms::sort::host::{Items, Order, scratch_bytes};
use granum_backend_rayon::Pool;
use granum_core::Error;
use half::{bf16, f16};
use rand::prelude::*;

/// Either side of each change of method, up to the parallel one.
const SIZES: [usize; 17] =
    [0, 1, 2, 16, 17, 33, 64, 65, 200, 1000, 4097, 8191, 8192, 29241, 7, 31, 48];

/// The shapes of input, as raw bits.
const SHAPES: [fn(&mut StdRng, usize) -> u64; 12] = [
    |random, _| random.random(),
    |_, _| 1,
    |_, index| index as u64 / 3,
    |_, index| !(index as u64 / 3),
    |_, index| !(index as u64),
    |random, _| random.random_range(0..5_u64).wrapping_mul(0x9e37_79b9_7f4a_7c15),
    |random, _| random.random::<u16>().into(),
    |random, _| random.random::<u64>() >> random.random_range(0..64),
    |random, _| if random.random_ratio(1, 3000) { random.random() } else { 1 << 20 },
    |random, _| random.random::<u64>() & 0xc000_0300_c000_03ff,
    |random, index| if random.random_ratio(1, 5000) { 0 } else { index as u64 },
    |random, _| random.random_range(-1000.0..1000.0_f64).to_bits(),
];

fn keys<K: Pod>(shape: usize, len: usize) -> Vec<K> {
    let mut random = StdRng::seed_from_u64((shape * 1_000_003 + len) as u64);
    let key = |bits: u64| bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<K>()]);
    (0..len).map(|index| key(SHAPES[shape](&mut random, index))).collect()
}

/// NumPy's order, which is the usual one for integers.
fn numpy_order<K: PartialOrd>(a: &K, b: &K) -> Ordering {
    let is_nan = |key: &K| key.partial_cmp(key).is_none();
    a.partial_cmp(b).unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)))
}

/// Sorts keys and pairs, in place and not, serially and on `pool`, with misaligned scratch.
#[track_caller]
fn check<K: RadixKey + Pod, V: Copy + Send + Sync + PartialEq>(
    pool: &Pool,
    case: &str,
    keys: &[K],
    value: fn(usize) -> V,
    order: Order,
    compare: &dyn Fn(&K, &K) -> Ordering,
) {
    let case = format!("{case}, {} {} keys, {order:?}", keys.len(), std::any::type_name::<K>());
    let values: Vec<V> = (0..keys.len()).map(value).collect();
    let mut indices: Vec<usize> = (0..keys.len()).collect();
    indices.sort_by(|&a, &b| compare(&keys[a], &keys[b]));
    let expected_keys: Vec<K> = indices.iter().map(|&index| keys[index]).collect();
    let expected_keys: &[u8] = bytemuck::cast_slice(&expected_keys);
    let expected_values: Vec<V> = indices.into_iter().map(value).collect();

    let mut scratch = vec![MaybeUninit::new(0xa5); 1 + scratch_bytes::<K, V>(keys.len())];
    let scratch = &mut scratch[1..];
    for way in 0..4 {
        let (mut sorted, mut moved) = (keys.to_vec(), values.clone());
        if way >= 2 {
            sorted.fill(K::zeroed());
            moved.fill(value(0));
        }
        match way {
            0 => Items::keys(&mut sorted).sort(order, pool, scratch),
            1 => Items::pairs(&mut sorted, &mut moved).unwrap().sort_serial(order, scratch),
            2 => Items::keys_into(keys, &mut sorted).unwrap().sort_serial(order, scratch),
            _ => Items::pairs_into(keys, &values, &mut sorted, &mut moved)
                .and_then(|items| items.sort(order, pool, scratch)),
        }
        .unwrap();
        assert!(bytemuck::cast_slice::<K, u8>(&sorted) == expected_keys, "keys, way {way}: {case}");
        assert!(way % 2 == 0 || moved == expected_values, "values, way {way}: {case}");
    }
}

fn check_both_ways<K: RadixKey + Pod + PartialOrd>(pool: &Pool, case: &str, keys: &[K]) {
    check(pool, case, keys, |i| i as u32, Order::ascending(), &numpy_order);
    check(pool, case, keys, |i| i as u32, Order::descending(), &|a, b| numpy_order(b, a));
}

fn check_shapes<K: RadixKey + Pod + PartialOrd>(threads: usize, sizes: &[usize]) {
    let pool = Pool::new(threads);
    for &len in sizes {
        for shape in 0..SHAPES.len() {
            check_both_ways(&pool, &format!("shape {shape}"), &keys::<K>(shape, len));
        }
    }
}

macro_rules! every_shape_and_size {
    ($($name:ident: $key:ty, $threads:literal;)*) => {$(
        #[test]
        fn $name() {
            check_shapes::<$key>($threads, &SIZES);
        }
    )*};
}

every_shape_and_size! {
    sorts_u8: u8, 2;
    sorts_i8: i8, 3;
    sorts_u16: u16, 4;
    sorts_i16: i16, 2;
    sorts_u32: u32, 16;
    sorts_i32: i32, 1;
    sorts_u64: u64, 5;
    sorts_i64: i64, 2;
    sorts_isize: isize, 2;
    sorts_f16: f16, 3;
    sorts_bf16: bf16, 2;
    sorts_f32: f32, 7;
    sorts_f64: f64, 4;
}

#[test]
fn sorts_more_than_fits_in_cache() {
    check_shapes::<u64>(3, &[1 << 17, 300_007]);
}

#[test]
fn sorts_enough_to_stream_past_the_cache() {
    let (pool, order) = (Pool::new(3), Order::ascending());
    check(&pool, "uniform", &keys::<u32>(0, 2_200_001), |i| i as u16, order, &u32::cmp);
    check(&pool, "skewed", &keys::<u64>(7, 1_100_003), |i| [i as u8; 8], order, &u64::cmp);
    check(&pool, "wide", &keys::<u8>(0, 300_001), |i| [i as u64; 4], order, &u8::cmp);
    check(&pool, "odd", &keys::<u16>(0, 400_001), |i| [i as u32; 5], order, &u16::cmp);
}

#[test]
fn special_floats_have_one_order_at_every_size() {
    let magnitudes = [0.0, f32::from_bits(1), f32::MIN_POSITIVE, 1.0, f32::MAX, f32::INFINITY];
    let nans = [f32::NAN, f32::from_bits(0x7f80_0001), f32::from_bits(0x7fff_ffff)];
    let special: Vec<f32> = magnitudes.into_iter().chain(nans).flat_map(|x| [x, -x]).collect();
    let (pool, mut random) = (Pool::new(3), StdRng::seed_from_u64(1));
    for len in SIZES {
        let keys: Vec<f32> = (0..len).map(|_| *special.choose(&mut random).unwrap()).collect();
        check_both_ways(&pool, "special", &keys);
        check_both_ways(&pool, "special", &keys.iter().map(|&x| x.into()).collect::<Vec<f64>>());
        check_both_ways(&pool, "special", &keys.into_iter().map(f16::from_f32).collect::<Vec<_>>());
    }
}

#[test]
fn only_the_chosen_bits_count() {
    let pool = Pool::new(3);
    for bits in [0..0, 64..64, 0..1, 63..64, 7..64, 8..20, 3..40, 0..64] {
        let field = |key: &u64| (u128::from(*key) % (1 << bits.end)) >> bits.start;
        for len in SIZES {
            let (keys, value) = (keys::<u64>(0, len), |i| i as u32);
            let (up, down) = (Order::ascending(), Order::descending());
            check(&pool, "bits", &keys, value, up.bits(bits.clone()), &|a, b| {
                field(a).cmp(&field(b))
            });
            check(&pool, "bits", &keys, value, down.bits(bits.clone()), &|a, b| {
                field(b).cmp(&field(a))
            });
        }
    }
}

#[test]
fn values_of_any_layout_follow_their_keys() {
    #[derive(Clone, Copy, PartialEq)]
    #[repr(align(128))]
    struct Aligned(usize);

    let (pool, order) = (Pool::new(2), Order::ascending());
    for len in SIZES {
        let keys = keys::<u32>(9, len);
        check(&pool, "padded", &keys, |i| (i as u8, i as u64), order, &u32::cmp);
        check(&pool, "three bytes", &keys, |i| [i as u8; 3], order, &u32::cmp);
        check(&pool, "reference", &keys, |i| ["a", "b", "c"][i % 3], order, &u32::cmp);
        check(&pool, "aligned", &keys, Aligned, order, &u32::cmp);
        check(&pool, "empty", &keys, |_| [0_u64; 0], order, &u32::cmp);
    }
}

#[test]
fn threads_sort_at_once_on_one_pool() {
    let pool = Pool::new(4);
    std::thread::scope(|scope| {
        for shape in [0, 5, 7, 9] {
            let pool = &pool;
            scope.spawn(move || check_both_ways(pool, "concurrent", &keys::<u64>(shape, 50_000)));
        }
    });
}

#[test]
fn scratch_is_at_most_a_copy_and_a_tenth() {
    for len in (0..200).chain([1 << 20, 1 << 26]) {
        assert!(scratch_bytes::<u8, ()>(len) * 10 <= len * 11);
        assert!(scratch_bytes::<f64, u32>(len) * 10 <= len * 12 * 11);
    }
}

#[test]
fn bad_arguments_are_refused_before_any_write() {
    let original = keys::<u32>(0, 100);
    let mut keys = original.clone();
    let mut scratch = Box::new_uninit_slice(scratch_bytes::<u32, ()>(100));
    let up = Order::ascending();
    let backwards = std::ops::Range { start: 9, end: 8 };
    for (order, skip) in [(up, 1), (up.bits(0..33), 0), (up.bits(backwards), 0)] {
        let result = Items::keys(&mut keys).sort_serial(order, &mut scratch[skip..]);
        assert!(matches!(result, Err(Error::InvalidArgument { .. })), "{result:?}");
    }
    assert!(matches!(Items::pairs(&mut keys, &mut [0; 99]), Err(Error::ShapeMismatch { .. })));
    assert!(matches!(Items::keys_into(&keys, &mut [0; 99]), Err(Error::ShapeMismatch { .. })));
    assert_eq!(keys, original);
}
