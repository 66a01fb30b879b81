//! Reductions.

mod common;

use std::fmt::Debug;

use common::*;
use granum::Workspace;
use granum::algorithms::access::Source;
use granum::prelude::*;
use granum::reducer::{Bounded, Summand};

/// A conversion from an input type to its accumulator.
#[device]
trait Widen<A>: Plain {
    fn widen(self) -> A;
    #[host]
    fn draw(rng: &mut impl Rng) -> Self;
}

macro_rules! rows {
    ($($input:ty => $accumulator:ty),*) => {$(
        #[device]
        impl Widen<$accumulator> for $input {
            fn widen(self) -> $accumulator {
                self.cast()
            }
            #[host]
            fn draw(rng: &mut impl Rng) -> Self {
                rng.random_range(1..=100_i32).cast()
            }
        }
    )*};
}

rows!(u32 => u32, i64 => i64, i16 => i32, i32 => f32, f32 => f32, i8 => i8, u8 => u8, f16 => f16);

#[device]
impl<T: Widen<f32>> Widen<Pair<f32>> for Pair<T> {
    fn widen(self) -> Pair<f32> {
        Pair(self.0.widen(), self.1.widen())
    }
    #[host]
    fn draw(rng: &mut impl Rng) -> Self {
        Pair(T::draw(rng), T::draw(rng))
    }
}

/// The sum in plain Rust, and how close a result has to be.
trait Expected: Summand + Bounded + Debug {
    fn check_sum(found: Self, items: &[Self]);
}

macro_rules! expected {
    (exact $($ty:ty)*) => {$(
        impl Expected for $ty {
            fn check_sum(found: Self, items: &[Self]) {
                assert_eq!(found, items.iter().fold(0, |sum: Self, item| sum.wrapping_add(*item)));
            }
        }
    )*};
    (close $($ty:ty: $tolerance:expr),*) => {$(
        impl Expected for $ty {
            fn check_sum(found: Self, items: &[Self]) {
                let exact: f64 = items.iter().map(|&item| f64::from(item)).sum();
                // The conformance table sums `f16` only below 1024 items, where it cannot overflow.
                if size_of::<Self>() > 2 || items.len() < 1024 {
                    assert!((f64::from(found) - exact).abs() <= $tolerance * exact, "{found} is not {exact}");
                }
            }
        }
    )*};
}

expected!(exact u32 i64 i32 i8 u8);
expected!(close f32: 1e-6, f16: 1e-3);

impl Expected for Pair<f32> {
    fn check_sum(found: Self, items: &[Self]) {
        f32::check_sum(found.0, &items.iter().map(|item| item.0).collect::<Vec<_>>());
        f32::check_sum(found.1, &items.iter().map(|item| item.1).collect::<Vec<_>>());
    }
}

/// An item with its index, and the user-written operator that keeps the least.
#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Keyed<T> {
    index: i32,
    value: T,
}

#[derive(Clone, Copy, DeviceType)]
struct Least<T>(T);

#[device]
impl<T: Bounded> Operator for Least<T> {
    type Value = Keyed<T>;

    fn identity(&self) -> Keyed<T> {
        Keyed { index: i32::MAX, value: self.0 }
    }

    fn combine(&self, a: Keyed<T>, b: Keyed<T>) -> Keyed<T> {
        if b.value < a.value || (a.value == b.value && b.index < a.index) { b } else { a }
    }
}

fn sizes(exec: &impl ExecutionSpace, rng: &mut impl Rng) -> Vec<usize> {
    if is_reduced(exec) {
        return vec![53, 34567];
    }
    let fixed = [1, 10, 53, 211, 1024, 2048, 5096, 34567, (1 << 17) - 1220];
    fixed.into_iter().chain([(); 2].map(|()| rng.random_range(1..=16384))).collect()
}

/// The result on the host with the pool's workspace, and in a view with a queried one.
fn both_ways<
    'w,
    E: ExecutionSpace,
    S: Source,
    R: granum::Reducer<S::Item, Value = S::Item, Output = S::Item>,
>(
    exec: &E,
    reduction: impl Fn() -> Reduce<'w, E::Memory, S, R>,
) -> Result<[S::Item; 2]> {
    let mut workspace = Workspace::new(exec, reduction().workspace_bytes(exec))?;
    let mut result = View::zeros(exec, "result", [])?;
    reduction().workspace(&mut workspace).run_into(exec, &mut result)?;
    Ok([reduction().run(exec)?, result.value()?])
}

fn row<T: Widen<A> + Bounded + Debug, A: Expected>(exec: &impl ExecutionSpace) -> Result<()> {
    for seed in 0..if is_reduced(exec) { 1 } else { 3 } {
        let rng = &mut rng(seed);
        for len in sizes(exec, rng) {
            let input: Vec<T> = (0..len).map(|_| T::draw(rng)).collect();
            let wide: Vec<A> = input.iter().map(|item| item.widen()).collect();
            let view = View::from_slice(exec, "input", &input)?;
            let items = computed(len, kernel!(|i| -> A { view[i].widen() }));
            for sum in both_ways(exec, || Reduce::new(items, Sum))? {
                A::check_sum(sum, &wide);
            }

            let least = wide.iter().fold(A::GREATEST, |a, &b| if b < a { b } else { a });
            assert_eq!(
                both_ways(exec, || Reduce::new(items, Min).initial(A::GREATEST))?,
                [least; 2]
            );

            let first = (0..len).fold(0, |best, i| if input[i] < input[best] { i } else { best });
            let keyed = computed(len, kernel!(|i| Keyed { index: i as i32, value: view[i] }));
            let found = both_ways(exec, || Reduce::new(keyed, Least(T::GREATEST)))?;
            assert_eq!(found, [Keyed { index: first as i32, value: input[first] }; 2]);
        }
    }
    Ok(())
}

/// `x -> a * x + b`. Composing such maps is associative, but does not commute.
#[device]
fn compose(f: (u32, u32), g: (u32, u32)) -> (u32, u32) {
    (g.0 * f.0, g.0 * f.1 + g.1)
}

suite! {
    fn neighbouring_items_keep_their_own_indices(exec) {
        let words: Vec<u64> = (0..1500).map(|i| i * i).collect();
        let triples: Vec<_> = words.iter().map(|&word| [word, word + 1, 3 * word]).collect();
        let bytes: Vec<_> = words.iter().map(|&word| [word as u8, 5, (word >> 8) as u8]).collect();
        let mut wrong = Vec::new();
        macro_rules! check {
            ($(|$i:ident, $($table:ident),*| $item:expr;)*) => {$({
                let expected: u64 = (0..10_007_usize).map(|$i| $item).sum();
                $(let $table = View::from_slice(exec, "table", &$table)?;)*
                let sum = exec.parallel_reduce(0..10_007, Sum, kernel!(|$i: usize| $item))?;
                wrong.extend((sum != expected).then_some((stringify!($item), sum, expected)));
            })*};
        }
        check! {
            |i, words| words[i % 31] * words[i / 7] + words[i % words.len()];
            |i, words| words[i % 31 * 3] + words[i % 31 * 5 + i % 3];
            |i, words| words[i / 7 % 31] + words[i % 1000 / 3] + words[i % 100 % 7];
            |i, words| words[(i as u32 % 31 * 3) as usize] + words[(i as i32 % 29) as usize];
            |i, triples| triples[i % 31][0] * triples[i / 7][2] + triples[i % triples.len()][1];
            |i, triples| triples[(i as u32 % 31) as usize][i % 3];
            |i, bytes| bytes[i % 31][0] as u64 * bytes[(i as u16 % 1001) as usize][2] as u64;
            |i, words| words[(i / 7).div_ceil(3)] + words[i - i / 31 * 31] + words[(i as i64 - 900).rem_euclid(31) as usize];
            |i, words| words[i % 1024] + 3 * words[i / 8] + 5 * words[(i >> 5) & 127] + 7 * words[(i & 0x1f0) | 1];
            |i, triples| triples[i % 512][0] + triples[i / 16 % 64 * 3][2] + triples[(i * i) % 1024][1];
            |i, words| words[i.min(700)] + 3 * words[i.clamp(600, 1400)] + 5 * words[1400_usize.saturating_sub(i)];
            |i, triples| triples[i.abs_diff(300) / 8][0] + triples[if i < 600 { i } else { i / 8 }][2];
            |i, words| words[(i * 3 / 2) as u8 as usize] + 3 * words[((i * 3) as u8 as i8 as isize + 128) as usize];
        }
        assert_eq!(wrong, []);
    }

    fn u32_items(exec) { row::<u32, u32>(exec)? }
    fn i64_items(exec) { row::<i64, i64>(exec)? }
    fn i16_items_into_i32(exec) { row::<i16, i32>(exec)? }
    fn i32_items_into_f32(exec) { row::<i32, f32>(exec)? }
    fn i8_items(exec) { row::<i8, i8>(exec)? }
    fn u8_items(exec) { row::<u8, u8>(exec)? }
    fn f16_items(exec) { row::<f16, f16>(exec)? }
    fn pairs_of_f32(exec) { row::<Pair<f32>, Pair<f32>>(exec)? }
    fn pairs_of_i32_into_f32(exec) { row::<Pair<i32>, Pair<f32>>(exec)? }

    fn a_computed_sink_gets_the_result_once(exec) {
        let rng = &mut rng(4);
        for len in sizes(exec, rng) {
            let input: Vec<i64> = (0..len).map(|_| Widen::draw(rng)).collect();
            let view = View::from_slice(exec, "input", &input)?;
            let mut results = View::zeros(exec, "results", [3])?;
            let out = results.atomic();
            let to = |slot: usize| kernel!(|value: i64| { out.fetch_add(slot, -value); });
            Reduce::new(&view, Sum).run_with(exec, to(0))?;
            Reduce::new(&view, Min).initial(i64::MAX).run_with(exec, to(1))?;
            let keyed = computed(len, kernel!(|i| Keyed { index: i as i32, value: view[i] }));
            let index = kernel!(|least: Keyed<i64>| { out.fetch_add(2, least.index.into()); });
            Reduce::new(keyed, Least(i64::MAX)).run_with(exec, index)?;
            let least = *input.iter().min().unwrap();
            let first = input.iter().position(|&item| item == least).unwrap();
            assert_eq!(results.to_vec()?, [-input.iter().sum::<i64>(), -least, first as i64]);
        }
    }

    fn no_items_give_the_initial_value_or_the_identity(exec) {
        let nothing = constant(0, 345);
        assert_eq!(both_ways(exec, || Reduce::new(nothing, Min).initial(1234))?, [1234; 2]);
        let all = (Sum, Min, Max, ArgMin);
        let identities = (0.0, f32::INFINITY, i8::MIN, None);
        assert_eq!(exec.parallel_reduce(7..7, all, kernel!(|_| (1.0, 1.0, 1, 1)))?, identities);
        assert_eq!(exec.parallel_reduce(Teams::new(0, 8), Sum, kernel!(|_| 1))?, 0);
    }

    fn both_extremes_come_from_one_pass(exec) {
        let x = View::from_slice(exec, "x", &[3_i16, -7, 9, -7, 9])?;
        assert_eq!(reduce(exec, &x, MinMax)?, (-7, 9));
        assert_eq!(reduce(exec, &x, ArgMinMax)?, (Some((1, -7)), Some((2, 9))));
        // The least is among the items that fill no vector, and the greatest has ties.
        let mut items: Vec<i16> = (0..70_003).map(|i| (i % 30_011) as i16).collect();
        items[70_002] = -1;
        let x = View::from_slice(exec, "x", &items)?;
        assert_eq!(reduce(exec, &x, ArgMinMax)?, (Some((70_002, -1)), Some((30_010, 30_010))));
        let both = exec.parallel_reduce(0..70_003, (Sum, Sum), kernel!(|i| (1_usize, i)))?;
        assert_eq!(both, (70_003, 70_003 * 70_002 / 2), "each item counts once");
    }

    fn an_initial_value_counts_once(exec) {
        assert_eq!(Reduce::new(constant(100_000, 1), Sum).initial(5).run(exec)?, 100_005);
    }

    fn extremes_handle_infinities_nans_and_ties(exec) {
        let extremes = |items: &[f64]| {
            let x = View::from_slice(exec, "x", items)?;
            let all = (Min, Max, ArgMin, ArgMax);
            exec.parallel_reduce(0..x.len(), all, kernel!(|i| (x[i], x[i], x[i], x[i])))
        };
        let infinity = f64::INFINITY;
        let at_first = |value| (value, value, Some((0, value)), Some((0, value)));
        assert_eq!(extremes(&[infinity; 10])?, at_first(infinity));
        assert_eq!(extremes(&[1.0; 20])?, at_first(1.0));
        assert_eq!(extremes(&vec![-infinity; 50_000])?, at_first(-infinity));

        let mut items: Vec<f64> = samples(&mut rng(1), 50_000);
        (items[31_000], items[47_000]) = (f64::NAN, f64::NAN);
        let (least, greatest, at_least, at_greatest) = extremes(&items)?;
        assert!(least.is_nan() && greatest.is_nan());
        assert_eq!([at_least, at_greatest].map(|at| at.unwrap().0), [31_000; 2]);
    }

    fn an_operator_that_does_not_commute_sees_items_in_order(exec) {
        for len in [1, 33, 4097, if is_reduced(exec) { 40_001 } else { 3_000_001 }] {
            let rng = &mut rng(len as u64);
            let maps: Vec<_> = (0..len).map(|_| (rng.random::<u32>() | 1, rng.random())).collect();
            let expected = maps.iter().fold((1_u32, 0_u32), |f, g| {
                (g.0.wrapping_mul(f.0), g.0.wrapping_mul(f.1).wrapping_add(g.1))
            });
            let composition = Fold::new((1, 0), kernel!(|f, g| compose(f, g)));
            assert_eq!(reduce(exec, &View::from_slice(exec, "maps", &maps)?, composition)?, expected);
        }
    }

    fn float_sums_are_accurate_and_repeat(exec) {
        // Adding these one by one in `f32` is wrong in the second digit.
        let len = if is_reduced(exec) { 1 << 17 } else { 1 << 26 };
        let sum = reduce(exec, constant(len, 0.1_f32), Sum)?;
        let exact = f64::from(0.1_f32) * len as f64;
        assert!((f64::from(sum) - exact).abs() < 1e-6 * exact, "{sum} is not {exact}");

        let x = View::from_slice(exec, "x", &samples::<f32>(&mut rng(2), len / 64 + 1))?;
        let first = reduce(exec, &x, Sum)?;
        for _ in 0..5 {
            assert_eq!(reduce(exec, &x, Sum)?.to_bits(), first.to_bits());
        }
    }

    fn teams_reduce_what_each_returns(exec) {
        let kernel = kernel!(|team: Team| {
            let sum = team.reduce(0..100, Sum, |i| i * (team.rank() % 7));
            (sum, sum)
        });
        let expected = (0..300).map(|rank| 4950 * (rank % 7)).sum();
        let found = exec.parallel_reduce(Teams::new(300, 32), (Sum, ArgMax), kernel)?;
        assert_eq!(found, (expected, Some((6, 4950 * 6))));
    }
}
