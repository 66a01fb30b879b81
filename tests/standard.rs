//! The standard algorithms, against `std`.

mod common;

use common::*;
use granum::prelude::*;
use granum::{FaultCause, Workspace};

type Column<E> = View<u32, 2, <E as granum::space::Backend>::Memory>;

/// Seeded items in runs, at lengths around a tile's and from distinct to all equal.
fn cases(exec: &impl ExecutionSpace) -> impl Iterator<Item = (Vec<u32>, (usize, u32))> {
    let large = [
        (15_871, 2),
        (15_872, 1),
        (15_873, 40),
        (16_383, 2),
        (16_384, 1),
        (16_385, 40),
        (1_000_003, u32::MAX),
        (5_000_211, 5),
        (3_000_001, 30_000),
    ];
    let large = large.into_iter().filter(|_| !is_reduced(exec)).collect::<Vec<_>>();
    [(0, 1), (1, 1), (77, 3), (33_001, 1), (40_003, 4), (35_000, 5000)]
        .into_iter()
        .chain(large)
        .map(|(len, run)| {
            let (rng, mut item) = (&mut rng(len as u64), 7);
            let next = |_| {
                item = if rng.random_ratio(1, run) { rng.random() } else { item };
                item
            };
            ((0..len).map(next).collect(), (len, run))
        })
}

/// A matrix whose column 0, a strided view, has the items, with 9s between them.
fn column<E: ExecutionSpace>(exec: &E, items: &[u32]) -> Result<Column<E>> {
    let rows: Vec<u32> = items.iter().flat_map(|&item| [item, 9]).collect();
    View::from_view(exec, "column", &ViewRef::from_shape(&rows, [items.len(), 2], RowMajor)?)
}

fn column_items<E: ExecutionSpace>(matrix: &Column<E>) -> Result<Vec<u32>> {
    let rows = matrix.to_vec()?;
    assert!(rows.chunks(2).all(|row| row[1] == 9), "a gap is overwritten");
    Ok(rows.into_iter().step_by(2).collect())
}

#[derive(Clone, Copy, DeviceType)]
struct Below(u32);

#[device]
impl Below {
    fn call(&self, item: u32) -> bool {
        item < self.0
    }
}

const LIMITS: [u32; 4] = [0, 1 << 22, 1 << 31, u32::MAX];

#[track_caller]
fn assert_no_room<T: std::fmt::Debug>(result: Result<T>, needed: usize, room: usize) {
    match result.unwrap_err() {
        Error::Fault { fault, .. } => assert_eq!(fault.cause, FaultCause::NoRoom { needed, room }),
        other => panic!("{other}"),
    }
}

fn tally(bins: usize, indices: impl Iterator<Item = usize>) -> Vec<u32> {
    let mut counts = vec![0; bins];
    indices.filter(|&bin| bin < bins).for_each(|bin| counts[bin] += 1);
    counts
}

suite! {
    fn items_are_mapped_and_reordered(exec) {
        for (mut items, case) in cases(exec) {
            let (len, x) = (items.len(), View::from_slice(exec, "x", &items)?);
            let (mut y, mut z) = (column(exec, &items)?, View::zeros(exec, "z", [len])?);
            adjacent_difference(exec, &x, &mut z)?;
            let before: Vec<u32> = [0].iter().chain(&items).copied().take(len).collect();
            transform(exec, zip(&x, &z), y.subview_mut((.., 0))?, kernel!(|(x, step)| x - step))?;
            assert_same(&column_items::<E>(&y)?, &before, case);
            fill(exec, &mut y, 9)?;
            assert_same(&column_items::<E>(&y)?, &vec![9; len], case);

            y = column(exec, &items)?;
            reverse(exec, y.subview_mut((.., 0))?)?;
            items.reverse();
            for middle in [0, len / 3, len.min(1), len] {
                rotate(exec, y.subview_mut((.., 0))?, middle)?;
                items.rotate_left(middle);
            }
            let error = rotate(exec, y.subview_mut((.., 0))?, len + 1).unwrap_err();
            assert!(error.to_string().contains("cannot be rotated"), "{error}");
            assert_same(&column_items::<E>(&y)?, &items, case);
        }
    }

    fn counts_and_first_matches(exec) {
        for (items, case) in cases(exec) {
            let matrix = column(exec, &items)?;
            let x = matrix.subview((.., 0))?;
            for limit in LIMITS {
                let first = items.iter().position(|&item| item < limit);
                let below = items.iter().filter(|&&item| item < limit).count();
                assert_eq!(count_if(exec, x, Below(limit))?, below, "{case:?}");
                assert_eq!(find_if(exec, x, Below(limit))?, first, "{case:?}");
                assert_eq!(any(exec, x, Below(limit))?, first.is_some(), "{case:?}");
                assert_eq!(all(exec, x, Below(limit))?, below == items.len(), "{case:?}");
            }
            let last = items.last().copied().unwrap_or(0);
            assert_eq!(find(exec, x, last)?, items.iter().position(|&item| item == last), "{case:?}");
            assert_eq!(count(exec, x, last)?, items.iter().filter(|&&item| item == last).count());
        }
    }

    fn one_wrong_item_is_found_anywhere(exec) {
        let len = if is_reduced(exec) { 17_000 } else { 3_000_001 };
        let items: Vec<f64> = (0..len).map(|i| (i / 2) as f64).collect();
        let x = View::from_slice(exec, "x", &items)?;
        assert!(is_sorted(exec, &x, Ascending)? && is_sorted(exec, x.slice(..0)?, Ascending)?);
        assert!(equal(exec, &x, &x)? && equal(exec, x.slice(..0)?, x.slice(5..5)?)?);
        assert!(!equal(exec, &x, x.slice(..len - 1)?)?);
        let mut index = View::zeros(exec, "index", [])?;
        for at in [1, 32, 4096, 8192, len / 2, len - 1] {
            let mut y = View::from_view(exec, "y", &x)?;
            fill(exec, &mut y.slice_mut(at..=at)?, -1.0)?;
            assert!(!equal(exec, &x, &y)? && !is_sorted(exec, &y, Ascending)?);
            assert_eq!(Find::mismatch(&x, &y).run(exec)?, Some(at));
            Find::unsorted(&y, Ascending).run_into(exec, &mut index)?;
            assert_eq!(index.value()?, at);
        }
    }

    fn selections_are_stable_and_leave_the_rest(exec) {
        for (items, case) in cases(exec) {
            let x = View::from_slice(exec, "x", &items)?;
            for limit in LIMITS {
                let (below, others): (Vec<u32>, Vec<u32>) = items.iter().partition(|&&item| item < limit);
                let case = (case, limit);
                let mut y = column(exec, &vec![5; below.len() + 1])?;
                assert_eq!(copy_if(exec, &x, y.subview_mut((.., 0))?, Below(limit))?, below.len());
                assert_same(&column_items::<E>(&y)?, &[&below[..], &[5]].concat(), case);

                y = column(exec, &items)?;
                assert_eq!(remove_if(exec, y.subview_mut((.., 0))?, Below(limit))?, others.len());
                assert_same(&column_items::<E>(&y)?, &[&others, &items[others.len()..]].concat(), case);

                let mut z = View::from_view(exec, "z", &x)?;
                assert_eq!(partition(exec, &mut z, Below(limit))?, below.len());
                assert_same(&z.to_vec()?, &[below, others].concat(), case);
            }
            let (mut y, mut firsts) = (View::from_view(exec, "y", &x)?, items.clone());
            firsts.dedup();
            assert_eq!(unique(exec, &mut y)?, firsts.len());
            assert_same(&y.to_vec()?, &[&firsts, &items[firsts.len()..]].concat(), case);
        }
    }

    fn zipped_views_are_split_by_a_predicate_that_never_repeats(exec) {
        let (len, wanted) = (20_011, 7001);
        let ids = View::from_slice(exec, "ids", &(0..len).collect::<Vec<_>>())?;
        let tags = View::from_slice(exec, "tags", &(0..len).map(|id| id as u8).collect::<Vec<_>>())?;
        let mut calls = View::<usize, 0, _>::zeros(exec, "calls", [])?;
        let (mut kept_ids, mut kept_tags) = (View::zeros(exec, "ids", [wanted])?, View::zeros(exec, "tags", [wanted])?);
        let mut others = View::zeros(exec, "others", [len - wanted])?;
        let counter = calls.atomic();
        let select = Select::new(zip(&ids, &tags), zip(&mut kept_ids, &mut kept_tags)).rejected(&mut others);
        assert_eq!(select.when(kernel!(|_| counter.fetch_add([], 1) < wanted)).run(exec)?, wanted);
        assert_eq!(calls.value()?, len);
        let mut found: Vec<_> = kept_ids.to_vec()?.into_iter().zip(kept_tags.to_vec()?).collect();
        assert!(found.is_sorted() && others.to_vec()?.is_sorted());
        found.extend(others.to_vec()?);
        found.sort();
        assert_same(&found, &(0..len).map(|id| (id, id as u8)).collect::<Vec<_>>(), "both parts");

        let error = reduce(exec, zip(&ids, &kept_ids), (Sum, Sum)).unwrap_err();
        assert!(matches!(error, Error::ShapeMismatch { .. }), "{error}");
    }

    fn narrow_and_wide_items_are_selected(exec) {
        fn keep_odd<const N: usize>(exec: &impl ExecutionSpace, len: usize) -> Result<()> {
            let items: Vec<[u8; N]> = samples::<u8>(&mut rng(3), len).iter().map(|&x| [x; N]).collect();
            let mut x = View::from_slice(exec, "x", &items)?;
            let count = remove_if(exec, &mut x, kernel!(|x: [u8; N]| x[N - 1].is_multiple_of(2)))?;
            let odd: Vec<_> = items.into_iter().filter(|x| x[0] % 2 == 1).collect();
            assert_same(&x.to_vec()?[..count], &odd, N);
            Ok(())
        }
        keep_odd::<1>(exec, 40_003)?;
        keep_odd::<8>(exec, 20_011)?;
        keep_odd::<32>(exec, 6007)?;
        keep_odd::<100>(exec, 1500)?;
    }

    fn runs_are_reduced_in_order(exec) {
        let compose = Fold::new((1, 0), kernel!(|f: (u32, u32), g: (u32, u32)| (g.0 * f.0, g.0 * f.1 + g.1)));
        for (keys, case) in cases(exec) {
            let values: Vec<u32> = samples(&mut rng(1), keys.len());
            let pairs: Vec<_> = keys.iter().copied().zip(values.iter().copied()).collect();
            let runs = || pairs.chunk_by(|a, b| a.0 == b.0);
            let (x, v) = (View::from_slice(exec, "keys", &keys)?, column(exec, &values)?);
            let (v, found) = (v.subview((.., 0))?, runs().count());

            let (mut names, mut sums) = (View::zeros(exec, "names", [found + 1])?, View::zeros(exec, "sums", [found + 1])?);
            assert_eq!(reduce_by_key(exec, (&x, &mut names), (v, &mut sums), Sum)?, found);
            let sum = |run: &[(u32, u32)]| run.iter().fold(0, |sum, pair| pair.1.wrapping_add(sum));
            assert_same(&names.to_vec()?, &runs().map(|run| run[0].0).chain([0]).collect::<Vec<_>>(), case);
            assert_same(&sums.to_vec()?, &runs().map(sum).chain([0]).collect::<Vec<_>>(), case);

            let maps = computed(keys.len(), kernel!(|i| (3_u32, v[i])));
            let mut composed = View::zeros(exec, "composed", [found])?;
            ReduceByKey::new((&x, names.slice_mut(..found)?), (maps, &mut composed), compose).run(exec)?;
            let step = |f: (u32, u32), pair: &(u32, u32)| (f.0.wrapping_mul(3), f.1.wrapping_mul(3).wrapping_add(pair.1));
            assert_same(&composed.to_vec()?, &runs().map(|run| run.iter().fold((1, 0), step)).collect::<Vec<_>>(), case);
        }
    }

    fn a_kernel_may_say_which_neighbours_share_a_run(exec) {
        let x = View::from_slice(exec, "x", &[11, 12, 25, 13, 14, 19])?;
        let (mut firsts, mut sums) = (View::zeros(exec, "firsts", [3])?, View::zeros(exec, "sums", [3])?);
        let same_tens = kernel!(|a: i32, b: i32| a / 10 == b / 10);
        assert_eq!(Select::new(&x, &mut sums).unique_by(same_tens).run(exec)?, 3);
        assert_eq!(sums.to_vec()?, [11, 25, 13]);
        assert_eq!(ReduceByKey::new((&x, &mut firsts), (&x, &mut sums), Sum).by(same_tens).run(exec)?, 3);
        assert_eq!((firsts.to_vec()?, sums.to_vec()?), (vec![11, 25, 13], vec![23, 25, 46]));
    }

    fn histograms_of_any_number_of_bins(exec) {
        for (keys, case) in cases(exec) {
            let matrix = column(exec, &keys)?;
            let x = matrix.subview((.., 0))?;
            let many = [4096, 16_383, 16_384, 1 << 21].into_iter().filter(|_| !is_reduced(exec));
            for bins in [1, 256, 1000, 20_011].into_iter().chain(many) {
                let (low, high) = (5, u32::MAX / 7 * 6);
                let mut counts = View::from_slice(exec, "counts", &vec![1_u32; bins])?;
                histogram(exec, x, low..=high, &mut counts)?;
                let inside = keys.iter().filter(|key| (low..=high).contains(key));
                let even = inside.map(|key| (key - low) as usize * bins / (high - low + 1) as usize);
                assert_same(&counts.to_vec()?, &tally(bins, even), (case, bins));
                Histogram::new(x, kernel!(|key| key as usize % (bins + 1)), &mut counts).run(exec)?;
                let residues = keys.iter().map(|&key| key as usize % (bins + 1));
                assert_same(&counts.to_vec()?, &tally(bins, residues), (case, bins));
            }
        }
    }

    fn bins_whose_width_is_a_power_of_two(exec) {
        let mut keys: Vec<i32> = samples(&mut rng(9), 20_011);
        keys.iter_mut().enumerate().for_each(|(at, key)| *key >>= at / 700 % 32);
        keys[3000..5000].sort_unstable();
        let x = View::from_slice(exec, "x", &keys)?;
        for (bits, bins) in [(32, 1), (32, 2), (32, 1024), (20, 256), (9, 512), (9, 256)] {
            let (low, high) = (i32::MIN >> (32 - bits), i32::MAX >> (32 - bits));
            let mut counts = View::<u32, 1, _>::zeros(exec, "counts", [bins])?;
            histogram(exec, &x, low..=high, &mut counts)?;
            let inside = keys.iter().filter(|key| (low..=high).contains(key));
            let even = inside.map(|key| (key.abs_diff(low) as usize * bins) >> bits);
            assert_same(&counts.to_vec()?, &tally(bins, even), (bits, bins));
        }
    }

    fn bytes_are_counted_at_any_alignment(exec) {
        let len = if is_reduced(exec) { 70_001 } else { 20_000_003 };
        let mut keys: Vec<i8> = samples(&mut rng(8), len);
        keys[1000..60_000].sort_unstable();
        keys[60_000..65_000].fill(9);
        keys[62_001] = -90;
        let (x, mut counts) = (View::from_slice(exec, "x", &keys)?, View::<u32, 1, _>::zeros(exec, "counts", [7])?);
        for part in [0..0, 3..9, 5..40, 0..len, 17..len - 2] {
            histogram(exec, x.slice(part.clone())?, -100..=39, &mut counts)?;
            let bins = keys[part.clone()].iter().map(|&key| (i32::from(key) + 100).div_euclid(20) as usize);
            assert_eq!(counts.to_vec()?, tally(7, bins), "{part:?}");
        }
        let flags = View::from_slice(exec, "flags", &keys.iter().map(|&key| key < 5).collect::<Vec<_>>())?;
        Histogram::new(&flags, kernel!(|flag| 3 * usize::from(flag)), &mut counts).run(exec)?;
        assert_eq!(counts.to_vec()?, tally(7, keys.iter().map(|&key| 3 * usize::from(key < 5))));
    }

    fn keys_at_the_edges_of_bins(exec) {
        let odd = [f32::NAN, f32::INFINITY, -0.5, 100.5, -0.0];
        let x = View::from_slice(exec, "x", &(0..=100).map(|i| i as f32).chain(odd).collect::<Vec<_>>())?;
        let mut counts = View::<u32, 1, _>::zeros(exec, "counts", [100])?;
        histogram(exec, &x, 0.0..=100.0, &mut counts)?;
        assert_eq!(counts.to_vec()?, tally(100, (0..100).chain([0, 99])));
        histogram(exec, &x, f32::MIN..=f32::MAX, counts.slice_mut(..3)?)?;
        assert_eq!(counts.to_vec()?[..3], [0, 104, 0]);
        histogram(exec, &x, 7.0..=7.0, counts.slice_mut(..3)?)?;
        assert_eq!(counts.to_vec()?[..3], [1, 0, 0]);

        for (low, high) in [(i64::MIN, i64::MAX), (-3, i64::MAX - 11), (-20, 20)] {
            let span = i128::from(high) - i128::from(low) + 1;
            let edge = |bin: i128| i128::from(low) + (bin * span + 99) / 100;
            let keys: Vec<_> = (0..=100).flat_map(|bin| [edge(bin) - 1, edge(bin)]).map(|key| key as i64).collect();
            histogram(exec, &View::from_slice(exec, "keys", &keys)?, low..=high, &mut counts)?;
            let bins = keys.iter().map(|&key| ((i128::from(key) - i128::from(low)) * 100).div_euclid(span) as usize);
            assert_eq!(counts.to_vec()?, tally(100, bins), "{low}..={high}");
        }
        assert!(histogram(exec, &x, 1.0..=0.0, &mut counts).is_err());
        assert!(histogram(exec, &x, 0.0..=1.0, counts.slice_mut(..0)?).is_err());
        let error = histogram(exec, constant(256, 0.5), 0.0..=1.0, &mut View::<u8, 1, _>::zeros(exec, "narrow", [1])?);
        assert!(error.unwrap_err().to_string().contains("`narrow`: counts go up to 256"));
    }

    fn short_outputs_report_the_size_needed(exec) {
        let items: Vec<u32> = (0..40_000).map(|i| i / 2).collect();
        let (x, mut y) = (View::from_slice(exec, "x", &items)?, column(exec, &items)?);
        assert_no_room(copy_if(exec, &x, y.subview_mut((..29_999, 0))?, Below(15_000)), 30_000, 29_999);
        assert_no_room(copy_if(exec, x.slice(2..)?, y.subview_mut((..0, 0))?, Below(2)), 2, 0);
        assert_same(&column_items::<E>(&y)?, &items, "nothing else is written");

        let (mut names, mut sums) = (View::zeros(exec, "names", [9])?, View::zeros(exec, "sums", [9])?);
        let values = y.subview((.., 0))?;
        assert_no_room(reduce_by_key(exec, (&x, &mut names), (values, &mut sums), Sum), 20_000, 9);
        let error = reduce_by_key(exec, (&x, &mut names), (y.subview((1.., 0))?, &mut sums), Sum).unwrap_err();
        assert!(matches!(error, Error::ShapeMismatch { .. }), "{error}");
        assert_eq!(sums.to_vec()?, [0; 9]);
    }

    fn a_fault_in_a_predicate_ends_the_tiles_that_wait_for_it(exec) {
        let mut x = View::from_slice(exec, "x", &(0..100_000_u32).collect::<Vec<_>>())?;
        let error = remove_if(exec, &mut x, kernel!(|item: u32| 7 / (item ^ 20_000) == 1)).unwrap_err();
        assert!(error.to_string().contains("division by zero"), "{error}");
        assert_eq!(partition(exec, &mut x, Below(u32::MAX))?, 100_000);
    }

    fn a_graph_replays_them_in_one_workspace(exec) {
        let len = 40_003;
        let zeros = |label, len| View::<u32, 1, _>::zeros(exec, label, [len]);
        let (mut x, mut names, mut sums) = (zeros("x", len)?, zeros("names", len)?, zeros("sums", len)?);
        let (values, mut counts) = (column(exec, &vec![1; len])?, zeros("counts", 4)?);
        let (mut results, values) = (View::zeros(exec, "results", [5])?, values.subview((.., 0))?);
        let (mut input, half) = (column(exec, &vec![0; len])?, Below(1 << 31));
        let needs = [
            Count::new(values, half).workspace_bytes(exec),
            Histogram::even(values, 0..=1, &mut counts)?.workspace_bytes(exec),
            ReduceByKey::new((&x, &mut names), (values, &mut sums), Sum).workspace_bytes(exec),
            Partition::new(&mut x, half).workspace_bytes(exec),
            Select::in_place(&mut x).unique().workspace_bytes(exec),
        ];
        let room = &mut Workspace::new(exec, needs.into_iter().max().unwrap())?;
        let graph = exec.capture(|exec| {
            let input = input.subview((.., 0))?;
            deep_copy(exec, &mut x, &input)?;
            Find::new(input, half).run_into(exec, &mut results.subview_mut(0)?)?;
            Count::new(input, half).workspace(room).run_into(exec, &mut results.subview_mut(1)?)?;
            Histogram::even(input, 0..=u32::MAX, &mut counts)?.workspace(room).run(exec)?;
            let runs = ReduceByKey::new((&x, &mut names), (values, &mut sums), Sum);
            runs.workspace(room).run_into(exec, &mut results.subview_mut(2)?)?;
            Partition::new(&mut x, half).workspace(room).run_into(exec, &mut results.subview_mut(3)?)?;
            Select::in_place(&mut x).unique().workspace(room).run_into(exec, &mut results.subview_mut(4)?)
        })?;
        for repeats in [3, 7] {
            let items: Vec<u32> = samples(&mut rng(repeats as u64), len);
            let items: Vec<_> = (0..len).map(|i| items[i / repeats]).collect();
            deep_copy(exec, &mut input, &column(exec, &items)?)?;
            graph.replay()?;
            let (low, high): (Vec<u32>, Vec<u32>) = items.iter().partition(|&&item| item < half.0);
            let (first, runs) = (items.iter().position(|&item| item < half.0).unwrap(), len.div_ceil(repeats));
            assert_eq!(results.to_vec()?, [first, low.len(), runs, low.len(), runs]);
            assert_eq!(counts.to_vec()?, tally(4, items.iter().map(|item| (item >> 30) as usize)));
            assert_eq!(sums.to_vec()?[runs - 2], repeats as u32);
            let firsts: Vec<_> = [low, high].concat().chunk_by(|a, b| a == b).map(|run| run[0]).collect();
            assert_same(&x.to_vec()?[..runs], &firsts, repeats);
        }
        let small = &mut Workspace::new(exec, needs[3] - 1)?;
        let error = Partition::new(&mut x, half).workspace(small).run(exec).unwrap_err();
        assert!(error.to_string().contains("workspace"), "{error}");
    }
}
