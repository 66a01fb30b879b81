//! Random numbers: the published vectors, one stream everywhere, and the right distributions.

mod common;

use std::collections::HashSet;
use std::ops::Range;

use common::*;
use granum::algorithms::random::{Generator, Uniform, philox4x32_10};
use granum::prelude::*;
use granum::view::DynamicView;

const VECTORS: [([u32; 4], [u32; 2], [u32; 4]); 3] = [
    ([0; 4], [0; 2], [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]),
    ([u32::MAX; 4], [u32::MAX; 2], [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]),
    (
        [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
        [0xa4093822, 0x299f31d0],
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ),
];
const SEED: u64 = 1931;

/// Checks that `count` of `len` trials is within five standard deviations of `probability`.
#[track_caller]
fn assert_likely(count: usize, len: usize, probability: f64) {
    let mean = len as f64 * probability;
    let deviation = (mean * (1.0 - probability)).sqrt();
    assert!((count as f64 - mean).abs() < 5.0 * deviation, "{count} of {len}, not about {mean}");
}

fn filled<T: Uniform>(
    exec: &impl ExecutionSpace,
    len: usize,
    range: Option<Range<T>>,
) -> Result<Vec<T>> {
    let mut x = View::zeros(exec, "x", [len])?;
    match range {
        Some(range) => FillRandom::new(&mut x, SEED).range(range).run(exec),
        None => fill_random(exec, &mut x, SEED),
    }?;
    x.to_vec()
}

/// Checks a fill without a range against the stream's bytes, and one with a range against the CPU.
fn check_fill<T: Uniform>(
    exec: &impl ExecutionSpace,
    range: Range<T>,
    from_bytes: fn(&[u8]) -> T,
) -> Result<()> {
    const LEN: usize = 20_003;
    let mut bytes = vec![0; LEN * size_of::<T>()];
    Generator::seed_from_u64(SEED).fill(&mut bytes[..]);
    let expected: Vec<_> = bytes.chunks(size_of::<T>()).map(from_bytes).collect();
    assert_same(&filled(exec, LEN, None)?, &expected, &range);

    let items = filled(exec, LEN, Some(range.clone()))?;
    assert!(items.iter().all(|item| range.contains(item)), "{range:?}");
    assert_same(&items[..LEN - 7], &filled(&Rayon::new(), LEN - 7, Some(range.clone()))?, &range);
    let third = range.start.cast::<f64>() / 1.5 + range.end.cast::<f64>() / 3.0;
    assert_likely(items.iter().filter(|x| x.cast::<f64>() < third).count(), LEN, 1.0 / 3.0);
    Ok(())
}

fn word(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

fn fraction<T: Real, const DIGITS: usize>(bytes: &[u8]) -> T {
    T::from_f64((word(bytes) >> (8 * bytes.len() - DIGITS)) as f64 / (1_u64 << DIGITS) as f64)
}

#[device]
fn draw_seven(pool: RandomPool, index: usize) -> ((u32, u64, i8, i64, f32, f64), f64) {
    let mut random = pool.stream(index);
    let whole = (random.uniform(), random.uniform());
    let ranged = (random.range(-100..100), random.range(i64::MIN..1 << 62));
    let floats = (random.uniform(), random.range(-1000.0..1000.0));
    ((whole.0, whole.1, ranged.0, ranged.1, floats.0, floats.1), random.normal())
}

#[test]
fn a_stream_is_the_philox_blocks_of_its_index() {
    let mut stream = RandomPool::new(0x0000_0002_0000_0001).stream(7);
    for block in 0..3 {
        let words: [u32; 4] = std::array::from_fn(|_| stream.random());
        assert_eq!(words, philox4x32_10([block, 0, 7, 0], [1, 2]));
    }
    assert_eq!(Generator::from_seed([0; 8]).random::<u64>(), 0xe169c58d_6627e8d5);
}

#[test]
fn forks_differ_from_their_pool_and_from_each_other() {
    let pools = (0..100).map(RandomPool::new);
    let forks = pools.clone().flat_map(|pool| (0..100).map(move |label| pool.fork(label)));
    let firsts: HashSet<_> = pools.chain(forks).map(|pool| pool.stream(0).next_u64()).collect();
    assert_eq!(firsts.len(), 100 + 100 * 100);
}

#[test]
fn every_number_of_a_range_takes_equally_many_words() {
    for span in 1..=u8::MAX {
        let mut counts = vec![0; span.into()];
        let numbers = (0..=u8::MAX).filter_map(|bits| u8::between(bits, 0, span));
        numbers.for_each(|number| counts[usize::from(number)] += 1);
        assert_eq!(counts, vec![256 / usize::from(span); span.into()]);
    }
}

suite! {
    fn philox_gives_the_published_vectors(exec) {
        let vectors = View::from_slice(exec, "vectors", &VECTORS)?;
        let mut outputs = View::zeros(exec, "outputs", [VECTORS.len()])?;
        exec.parallel_for(&mut outputs, kernel!(|i, output| {
            *output = philox4x32_10(vectors[i].0, vectors[i].1);
        }))?;
        assert_eq!(outputs.to_vec()?, VECTORS.map(|vector| vector.2));
    }

    fn a_pool_seeded_zero_gives_the_hosts_draws_and_no_two_items_alike(exec) {
        let (pool, len) = (RandomPool::new(0), if is_reduced(exec) { 10_000 } else { 1_000_000 });
        let mut draws = View::zeros(exec, "draws", [len])?;
        exec.parallel_for(&mut draws, kernel!(|i, draws| *draws = draw_seven(pool, i)))?;
        let draws = draws.to_vec()?;
        for (index, &(exact, normal)) in draws.iter().enumerate() {
            let expected = draw_seven(pool, index);
            assert_eq!(exact, expected.0, "item {index}");
            assert!((normal - expected.1).abs() < 1e-13, "item {index}: {normal}");
        }
        assert_eq!(draws.iter().map(|draws| draws.0.1).collect::<HashSet<_>>().len(), len);
    }

    fn normal_floats_have_the_normal_distribution(exec) {
        let (pool, len) = (RandomPool::new(SEED), if is_reduced(exec) { 10_000 } else { 300_000 });
        let mut draws = View::<(f32, f64), 1, _>::zeros(exec, "draws", [len])?;
        exec.parallel_for(&mut draws, kernel!(|i, draws| {
            let mut random = pool.stream(i);
            *draws = (random.normal(), random.normal());
        }))?;
        let (singles, doubles): (Vec<f64>, Vec<f64>) =
            draws.to_vec()?.into_iter().map(|(a, b)| (f64::from(a), b)).unzip();
        for draws in [singles, doubles] {
            assert!(draws.iter().all(|x| x.is_finite()));
            for (x, below) in [(-2.0, 0.022_750), (0.0, 0.5), (1.0, 0.841_345), (3.0, 0.998_650)] {
                assert_likely(draws.iter().filter(|&&draw| draw < x).count(), len, below);
            }
        }
    }

    fn a_normal_fill_has_independent_normal_items(exec) {
        let len = if is_reduced(exec) { 10_001 } else { 300_001 };
        let mut singles = View::<f32, 1, _>::zeros(exec, "singles", [len + 1])?;
        let mut doubles = View::<f64, 1, _>::zeros(exec, "doubles", [len])?;
        FillRandom::new(&mut singles, SEED).normal(0.0, 1.0).run(exec)?;
        let aligned = singles.to_vec()?;
        FillRandom::new(&mut singles.slice_mut(1..)?, SEED).normal(0.0, 1.0).run(exec)?;
        assert_same(&singles.to_vec()?[1..], &aligned[..len], "unaligned");
        FillRandom::new(&mut doubles, SEED).normal(10.0, 4.0).run(exec)?;
        let doubles: Vec<_> = doubles.to_vec()?.into_iter().map(|x| (x - 10.0) / 4.0).collect();

        let mut stream = RandomPool::new(SEED).stream(0);
        for pair in doubles.chunks_exact(2) {
            let (u, v) = (stream.uniform::<f64>(), stream.uniform::<f64>());
            let radius = (-2.0 * (1.0 - u).ln()).sqrt();
            let (sine, cosine) = ((v - 0.5) * std::f64::consts::FRAC_PI_2).sin_cos();
            let (near, far) = (pair[0].abs().min(pair[1].abs()), pair[0].abs().max(pair[1].abs()));
            assert!((near - radius * sine.abs()).abs() + (far - radius * cosine).abs() < 2e-14);
        }
        for draws in [aligned[..len].iter().map(|&x| f64::from(x)).collect(), doubles] {
            for (x, below) in [(-2.0, 0.022_750), (0.0, 0.5), (1.0, 0.841_345), (3.0, 0.998_650)] {
                assert_likely(draws.iter().filter(|&&draw| draw < x).count(), len, below);
                let both = draws.chunks_exact(2).filter(|pair| pair[0] < x && pair[1] > 0.0);
                assert_likely(both.count(), len / 2, below / 2.0);
            }
        }
        for (mean, deviation) in [(0.0, -1.0), (f32::NAN, 1.0), (0.0, f32::INFINITY)] {
            assert!(FillRandom::new(&mut singles, SEED).normal(mean, deviation).run(exec).is_err());
        }
    }

    fn a_fill_uses_every_bit_and_keeps_to_its_range(exec) {
        // Spans of three quarters of a type reject the most bits.
        check_fill::<u8>(exec, 10..202, |bytes| word(bytes).cast())?;
        check_fill::<i16>(exec, i16::MIN..1 << 14, |bytes| word(bytes).cast())?;
        check_fill::<i32>(exec, -3..3, |bytes| word(bytes).cast())?;
        check_fill::<u64>(exec, 0..3 << 62, word)?;
        check_fill(exec, f16::NEG_ONE..f16::MAX, fraction::<_, 11>)?;
        check_fill(exec, bf16::NEG_ONE..bf16::from_f32(2.0), fraction::<_, 8>)?;
        check_fill(exec, f32::MIN..f32::MAX, fraction::<_, 24>)?;
        check_fill(exec, -1000.0..1000.0_f64, fraction::<_, 53>)?;
    }

    fn a_fill_is_the_same_in_any_layout_and_leaves_gaps_alone(exec) {
        let expected = filled::<i32>(exec, 35, None)?;
        let mut columns = View::<i32, 2, _, _>::zeros_in(exec, "columns", [5, 7], ColumnMajor)?;
        fill_random(exec, &mut columns, SEED)?;
        assert_eq!(columns.to_vec()?, expected);

        let mut x = View::<i32, 1, _>::zeros(exec, "x", [70])?;
        fill_random(exec, &mut x.subview_mut::<1>(Step(.., 2))?, SEED)?;
        assert_eq!(x.to_vec()?, expected.iter().flat_map(|&x| [x, 0]).collect::<Vec<_>>());

        let mut unaligned = View::<i32, 1, _>::zeros(exec, "unaligned", [2002])?;
        fill_random(exec, &mut unaligned.slice_mut(1..2001)?, SEED)?;
        fill_random(exec, &mut unaligned.slice_mut(0..0)?, SEED)?;
        assert_eq!(unaligned.to_vec()?, [&[0], &filled(exec, 2000, None)?[..], &[0]].concat());

        let mut chunked = DynamicView::<i32, _>::new(exec, "chunked", 2, 100)?;
        chunked.resize(exec, 35)?;
        fill_random(exec, &mut chunked, RandomPool::new(SEED))?;
        assert_eq!(chunked.to_vec()?, expected);
    }

    fn ranges_reach_their_ends_and_no_further(exec) {
        let mut x = View::<u8, 1, _>::zeros(exec, "x", [5000])?;
        let ends = |x: Vec<u8>| (x.iter().copied().min(), x.iter().copied().max());
        FillRandom::new(&mut x, SEED).range(250..=255).run(exec)?;
        assert_eq!(ends(x.to_vec()?), (Some(250), Some(255)));
        FillRandom::new(&mut x, SEED).range(..).run(exec)?;
        assert_eq!(ends(x.to_vec()?), (Some(0), Some(255)));
        assert_eq!(filled(exec, 100, Some(1.0..1.0 + f32::EPSILON))?, [1.0; 100]);
    }

    fn an_empty_or_infinite_range_is_refused(exec) {
        let mut x = View::from_slice(exec, "x", &[5.0_f32])?;
        for range in [1.0..1.0, 2.0..1.0, 0.0..f32::INFINITY, f32::NAN..1.0] {
            let error = FillRandom::new(&mut x, SEED).range(range).run(exec).unwrap_err();
            assert!(matches!(error, Error::InvalidArgument { .. }), "{error}");
        }
        assert_eq!(x.to_vec()?, [5.0]);
        assert!(matches!(filled(exec, 1, Some(0..0_u8)), Err(Error::InvalidArgument { .. })));
        let pool = RandomPool::new(SEED);
        let drawn = exec.parallel_reduce(0..2, Sum, kernel!(|i| pool.stream(i).range(0..i)));
        assert!(matches!(drawn, Err(Error::Fault { .. })), "{drawn:?}");
    }
}
