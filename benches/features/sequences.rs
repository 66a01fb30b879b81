//! Reductions, scans, random numbers and the standard algorithms.

use granum::Result;
use granum::prelude::*;

use crate::bench::Bench;

pub fn folds<E: ExecutionSpace>(bench: &mut Bench<'_, E>) -> Result<()> {
    let (exec, offsets) = (bench.exec, bench.offsets()?);
    let (mut x, mut y) = (bench.zeros::<f64>()?, bench.zeros::<f64>()?);
    fill_random(exec, &mut x, 0)?;
    bench.time("sum", || reduce(exec, &x, Sum));
    bench.time("min", || reduce(exec, &x, Min));
    bench.time("min_max", || reduce(exec, &x, MinMax));
    bench.time("arg_min", || reduce(exec, &x, ArgMin));
    bench.time("inclusive_scan", || inclusive_scan(exec, &x, &mut y, Sum));
    bench.time("exclusive_scan", || exclusive_scan(exec, &x, &mut y, Sum));
    let mut sums = View::zeros(exec, "sums", [offsets.len() - 1])?;
    bench.time("segmented_reduce", || segmented_reduce(exec, &x, &offsets, &mut sums, Sum));
    bench.time("fill_random", || fill_random(exec, &mut y, 1));
    let pool = RandomPool::new(1);
    bench.time("random_normal", || {
        exec.parallel_for(&mut y, kernel!(|i, y| *y = pool.stream(i).normal()))
    });
    Ok(())
}

pub fn standard<E: ExecutionSpace>(bench: &mut Bench<'_, E>) -> Result<()> {
    let (exec, len) = (bench.exec, bench.len);
    let (x, mut y, mut z) = (bench.keys(0)?, bench.zeros::<u32>()?, bench.zeros::<u32>()?);
    let odd = kernel!(|x: u32| x % 2 == 1);
    bench.time("fill", || fill(exec, &mut y, 1));
    bench.time("transform", || transform(exec, &x, &mut y, kernel!(|x| 3 * x)));
    bench.time("adjacent_difference", || adjacent_difference(exec, &x, &mut y));
    bench.time("reverse", || reverse(exec, &mut y));
    bench.time("rotate", || rotate(exec, &mut y, len / 3));
    bench.time("count", || count(exec, &x, 7));
    bench.time("count_if", || count_if(exec, &x, odd));
    bench.time("copy_if", || copy_if(exec, &x, &mut y, odd));
    bench.time_on_copy("remove_if", &x, |x| remove_if(exec, x, odd))?;
    bench.time_on_copy("partition", &x, |x| partition(exec, x, odd))?;
    let mut counts = View::<u32, 1, _>::zeros(exec, "counts", [256])?;
    bench.time("histogram", || histogram(exec, &x, 0..=u32::MAX, &mut counts));

    // Sorted runs of even numbers, on which no search ends early.
    let mut runs = bench.zeros::<u32>()?;
    exec.parallel_for(&mut runs, kernel!(|i, run| *run = 2 * (i as u32 / 7)))?;
    let twin = View::from_view(exec, "twin", &runs)?;
    bench.time("find", || find(exec, &runs, 1));
    bench.time("find_if", || find_if(exec, &runs, odd));
    bench.time("any", || any(exec, &runs, odd));
    bench.time("all", || all(exec, &runs, kernel!(|x| !odd.call(x))));
    bench.time("equal", || equal(exec, &runs, &twin));
    bench.time("is_sorted", || is_sorted(exec, &runs, Ascending));
    bench.time_on_copy("unique", &runs, |runs| unique(exec, runs))?;
    bench.time("reduce_by_key", || reduce_by_key(exec, (&runs, &mut y), (&x, &mut z), Sum));
    Ok(())
}
