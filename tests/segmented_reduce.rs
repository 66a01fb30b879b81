//! Segmented reduction.

mod common;
#[path = "common/segments.rs"]
mod segments;

use common::*;
use granum::prelude::*;
use granum::{Reducer, Workspace};
use segments::*;

/// Lists that reach every method, each with its number of items.
fn lists(exec: &impl ExecutionSpace, seed: u64) -> Vec<(usize, List)> {
    let (mut rng, len) = (rng(seed), if is_reduced(exec) { 60_000 } else { 2_000_000 });
    let mut switches = [32, 256, 2048, 1 << 14, 1 << 18].into_iter().flat_map(|n| n - 1..=n + 1);
    let mix = mixed(&mut rng, len);
    vec![
        (0, vec![]),
        (0, vec![0..0, 0..0]),
        (100, vec![]),
        (len, covering(len, || len)),
        (len, covering(len, || switches.next().unwrap_or(len))),
        (len / 10, uniform(&mut rng, len / 10, 0..=10)),
        (len, uniform(&mut rng, len, 0..=1000)),
        (len, scattered(&mut rng, mix.clone())),
        (len, mix),
    ]
}

fn reduced<E: ExecutionSpace, T: Plain, R: Reducer<T>>(
    exec: &E,
    items: &[T],
    list: &List,
    reducer: R,
) -> Result<Vec<R::Value>> {
    let (items, [begins, ends]) =
        (View::from_slice(exec, "x", items)?, offsets::<E, u32>(exec, list)?);
    let mut results = View::zeros(exec, "results", [list.len()])?;
    segmented_reduce(exec, &items, Segments::new(&begins, &ends)?, &mut results, reducer)?;
    results.to_vec()
}

fn each<T, U>(items: &[T], list: &List, reduce: impl Fn(&[T]) -> U) -> Vec<U> {
    list.iter().map(|segment| reduce(&items[segment.clone()])).collect()
}

/// Composes affine maps, which do not commute.
#[device]
fn compose((a, b): (u32, u32), (c, d): (u32, u32)) -> (u32, u32) {
    (a * c, b * c + d)
}

suite! {
    fn integer_sums_are_exact(exec) {
        for (len, list) in lists(exec, 1) {
            let items = samples::<i64>(&mut rng(2), len);
            let sum = |part: &[i64]| part.iter().fold(0_i64, |sum, &x| sum.wrapping_add(x));
            assert_same(&reduced(exec, &items, &list, Sum)?, &each(&items, &list, sum), len);
        }
    }

    fn items_combine_in_order(exec) {
        for (len, list) in lists(exec, 3) {
            let odd = samples::<u32>(&mut rng(4), len).into_iter().map(|x| (x | 1, x >> 7));
            let (maps, fold) = (odd.collect::<Vec<_>>(), kernel!(|f, g| compose(f, g)));
            let expected = each(&maps, &list, |part| part.iter().copied().fold((1, 0), compose));
            assert_same(&reduced(exec, &maps, &list, Fold::new((1, 0), fold))?, &expected, len);
        }
    }

    fn float_sums_are_accurate_and_depend_on_the_segment_alone(exec) {
        for (len, list) in lists(exec, 5) {
            let items: Vec<f32> = samples::<f32>(&mut rng(6), len).iter().map(|x| x.abs()).collect();
            let sums = reduced(exec, &items, &list, Sum)?;
            let exact = each(&items, &list, |part| part.iter().map(|&x| f64::from(x)).sum::<f64>());
            for (&sum, exact) in sums.iter().zip(exact) {
                assert!((f64::from(sum) - exact).abs() <= 1e-6 * exact, "{sum} for {exact}");
            }
            let some: List = list.iter().rev().step_by(2).cloned().collect();
            let expected: Vec<f32> = sums.into_iter().rev().step_by(2).collect();
            assert_same(&reduced(exec, &items, &some, Sum)?, &expected, len);
        }
    }

    fn arg_min_gives_the_first_index_in_the_sequence(exec) {
        for (len, list) in lists(exec, 7) {
            let items = samples::<u8>(&mut rng(8), len);
            let found = reduced(exec, &items, &list, ArgMin)?;
            let found: Vec<_> = found.into_iter().map(<ArgMin as Reducer<u8>>::output).collect();
            let least = |part: &std::ops::Range<usize>| {
                part.clone().map(|i| (i, items[i])).min_by_key(|&(_, item)| item)
            };
            assert_same(&found, &list.iter().map(least).collect::<Vec<_>>(), len);
        }
    }

    fn a_graph_reads_new_offsets_at_each_replay(exec) {
        let len = 50_000;
        let mut bounds = View::<u64, 1, _>::zeros(exec, "offsets", [4])?;
        let mut table = View::<u32, 2, _>::zeros(exec, "table", [3, 2])?;
        let mut workspace = None;
        let graph = exec.capture(|exec| {
            let column = table.subview_mut((.., 1))?;
            let call = SegmentedReduce::new(constant(len, 1_u32), &bounds, column, Sum).initial(5);
            let workspace = workspace.insert(Workspace::new(exec, call.workspace_bytes(exec))?);
            call.workspace(workspace).run(exec)
        })?;
        for [a, b, c, d] in [[0, 3, 3, 50_000], [10, 40_000, 40_100, 40_101]] {
            deep_copy(exec, &mut bounds, &View::from_slice(exec, "new", &[a, b, c, d])?)?;
            graph.replay()?;
            let expected = [0, 5 + b - a, 0, 5 + c - b, 0, 5 + d - c];
            assert_eq!(table.to_vec()?, expected.map(|n| n as u32));
        }
    }

    fn an_operator_that_no_gpu_can_run_is_refused_on_every_backend(exec) {
        let add = Fold::new(0, kernel!(|mut a: u32, b: u32| {
            #[unroll]
            for _ in 0..b {
                a += 1;
            }
            a
        }));
        let x = View::from_slice(exec, "x", &[0_u32, 1])?;
        let (mut names, mut sums) = (View::zeros(exec, "names", [2])?, View::zeros(exec, "sums", [2])?);
        for refused in [
            segmented_reduce(exec, &x, &x, sums.slice_mut(..1)?, add),
            reduce_by_key(exec, (&x, &mut names), (&x, &mut sums), add).map(drop),
        ] {
            assert!(matches!(refused, Err(Error::InvalidKernel { .. })), "{refused:?}");
        }
    }

    fn bad_arguments_are_errors_and_write_nothing(exec) {
        let items = View::<i64, 1, _>::zeros(exec, "x", [BAD_LEN])?;
        for (list, words) in bad_lists() {
            let [begins, ends] = offsets::<E, i32>(exec, &list)?;
            let mut sums = View::from_slice(exec, "sums", &vec![7; list.len()])?;
            let segments = Segments::new(&begins, &ends)?;
            assert_refused(exec, segmented_reduce(exec, &items, segments, &mut sums, Sum), words);
            assert_same(&sums.to_vec()?, &vec![7; list.len()], words);
        }
        let bounds = View::from_slice(exec, "offsets", &[0, 1, 2])?;
        let mut sums = View::zeros(exec, "sums", [3])?;
        let too_many = segmented_reduce(exec, &items, &bounds, &mut sums, Sum);
        assert!(matches!(too_many, Err(Error::ShapeMismatch { .. })));
        assert!(matches!(Segments::new(&bounds, &bounds.slice(1..)?), Err(Error::ShapeMismatch { .. })));
        let mut small = Workspace::new(exec, 8)?;
        let call = SegmentedReduce::new(&items, Segments::new(&bounds, &bounds)?, &mut sums, Sum);
        assert!(matches!(call.workspace(&mut small).run(exec), Err(Error::InvalidArgument { .. })));
    }
}
