//! Reductions and scans across the borders of tiles, teams and look-back groups, for values of
//! every size.

mod common;

use std::fmt::Debug;

use common::*;
use granum::Prefix;
use granum::prelude::*;

/// Lengths within one tile, over a few, and over more than a warp of tiles; and, where the device
/// is fast enough, over a warp of those.
fn lengths(exec: &impl ExecutionSpace, long: usize) -> Vec<usize> {
    let mut lengths = vec![0, 1, 31, 257, 2048, 4097, 5888, 24_064, 24_065, long];
    if !is_reduced(exec) {
        lengths.push(101 * long + 1);
    }
    lengths
}

/// Checks a reduction, and both prefixes at each index, against a sequential fold.
fn check<V: Plain + PartialEq + Debug>(
    exec: &impl ExecutionSpace,
    long: usize,
    operator: impl Operator<Value = V>,
    item: impl Kernel<(usize,), Output = V>,
) -> Result<()> {
    for len in lengths(exec, long) {
        let mut prefixes = View::zeros(exec, "prefixes", [len])?;
        let write = kernel!(|_: usize, own: &mut Prefix<V>, prefix: Prefix<V>| *own = prefix);
        exec.parallel_scan(&mut prefixes, operator, item, write)?;
        let mut total = operator.identity();
        for (index, prefix) in prefixes.to_vec()?.into_iter().enumerate() {
            let inclusive = operator.combine(total, item.run((index,)));
            assert_eq!(prefix, Prefix { exclusive: total, inclusive }, "{index} of {len}");
            total = inclusive;
        }
        assert_eq!(exec.parallel_reduce(0..len, operator, item)?, total, "{len} items");
    }
    Ok(())
}

suite! {
    /// Long enough for a GPU to give each thread several indices, and ending inside a round.
    fn a_long_flat_launch_visits_each_index_once(exec) {
        let len = (exec.properties().compute_units << 16) + 777;
        let mut visits = View::<u8, 1, _>::zeros(exec, "visits", [len + 1])?;
        let raw = visits.raw();
        // SAFETY: each index has an element of its own.
        exec.parallel_for(0..len, kernel!(|i| unsafe { raw.write(i, raw.read(i) + 1) }))?;
        let expected: Vec<u8> = (0..=len).map(|i| (i < len).into()).collect();
        assert_same(&visits.to_vec()?, &expected, len);
    }

    fn bytes_that_commute(exec) {
        let sum = Fold::new(0_u8, kernel!(|a, b| a + b)).commutative();
        check(exec, 250_000, sum, kernel!(|i: usize| (i % 251) as u8))?;
    }

    /// The composition of maps `x ↦ a x + b`, which does not commute, in a value with padding.
    fn padded_pairs_in_order(exec) {
        let compose = Fold::new((1_u16, 0_u32), kernel!(|f, g| (f.0 * g.0, (f.1 * g.0 as u32 + g.1) & 0xffff)));
        let item = kernel!(|i: usize| ((2 * i + 1) as u16, (i % 65_521) as u32));
        check(exec, 140_000, compose, item)?;
    }

    fn values_too_large_for_a_full_team(exec) {
        let add = Fold::new([0_u64; 24], kernel!(|a, b| std::array::from_fn(|k| a[k] + b[k])));
        let item = kernel!(|i: usize| -> [u64; 24] { std::array::from_fn(|k| (i * k) as u64) });
        check(exec, 9_001, add, item)?;
    }

    /// A running `f32` sum of this many tenths is wrong in its second digit.
    fn float_sums_are_pairwise_and_repeat(exec) {
        let len = if is_reduced(exec) { 1 << 18 } else { 1 << 25 };
        let item = kernel!(|i: usize| 0.1_f32 + (i % 2) as f32);
        let sums = || -> Result<(f32, Vec<f32>)> {
            let mut sums = View::zeros(exec, "sums", [len])?;
            let write = kernel!(|_: usize, own: &mut f32, sum: Prefix<f32>| *own = sum.inclusive);
            exec.parallel_scan(&mut sums, Sum, item, write)?;
            Ok((exec.parallel_reduce(0..len, Sum, item)?, sums.to_vec()?))
        };
        let first = sums()?;
        let exact = (f64::from(0.1_f32) + f64::from(1.1_f32)) * (len / 2) as f64;
        for sum in [first.0, first.1[len - 1]] {
            assert!((f64::from(sum) / exact - 1.0).abs() < 1e-6, "{sum} is not {exact}");
        }
        assert!(sums()? == first);
    }

    fn a_fault_in_one_tile_ends_the_others_and_leaves_the_space_usable(exec) {
        let len = 50_000;
        let mut sums = View::zeros(exec, "sums", [len])?;
        for bad in [0, 20_000, len - 1, len] {
            let item = kernel!(|i: usize| {
                assert!(i != bad, "a bad item");
                1_u32
            });
            let write = kernel!(|_: usize, own: &mut u32, sum: Prefix<u32>| *own = sum.inclusive);
            let scanned = exec.parallel_scan(&mut sums, Sum, item, write).and_then(|()| sums.to_vec());
            for total in [scanned.map(|sums| sums[len - 1]), exec.parallel_reduce(0..len, Sum, item)] {
                match total {
                    Err(Error::Fault { fault, .. }) => assert!(bad < len && fault.to_string().starts_with("a bad")),
                    total => assert_eq!((bad, total?), (len, len as u32)),
                }
            }
        }
    }
}
