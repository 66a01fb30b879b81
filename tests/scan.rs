//! Scans.

mod common;

use common::*;
use granum::Workspace;
use granum::prelude::*;

fn lengths(exec: &impl ExecutionSpace) -> Vec<usize> {
    let large =
        [(1 << 16) - 1, 1 << 16, 1_000_003, 9_000_001].into_iter().filter(|_| !is_reduced(exec));
    [0, 1, 33, 4096, 20_011].into_iter().chain(large).collect()
}

fn running<T: Copy>(items: &[T], initial: T, combine: impl Fn(T, T) -> T) -> Vec<T> {
    let step = |total: &mut T, &item: &T| {
        *total = combine(*total, item);
        Some(*total)
    };
    [initial].into_iter().chain(items.iter().scan(initial, step)).collect()
}

suite! {
    fn sums_of_any_length(exec) {
        for len in lengths(exec) {
            let items: Vec<u32> = samples(&mut rng(len as u64), len);
            let sums = running(&items, 0, u32::wrapping_add);
            let mut x = View::from_slice(exec, "x", &items)?;
            let mut y = View::zeros(exec, "y", [len])?;
            inclusive_scan(exec, &x, &mut y, Sum)?;
            assert_same(&y.to_vec()?, &sums[1..], len);
            exclusive_scan(exec, &x, &mut y, Sum)?;
            assert_same(&y.to_vec()?, &sums[..len], len);

            let scan = Scan::in_place(&mut x, Sum);
            let mut workspace = Workspace::new(exec, scan.workspace_bytes(exec))?;
            scan.workspace(&mut workspace).run(exec)?;
            assert_same(&x.to_vec()?, &sums[1..], len);
        }
    }

    fn results_too_many_for_a_cache(exec) {
        /// Twelve bytes, some of them padding.
        type Padded = (u32, u16, f32);
        let len = if is_reduced(exec) { 1000 } else { (1 << 24) + 3 };
        let mut counts = View::<u32, 1, _>::zeros(exec, "counts", [len])?;
        inclusive_scan(exec, constant(len, 1), &mut counts, Sum)?;
        let mut sums = View::<u64, 1, _>::zeros(exec, "sums", [len])?;
        exclusive_scan(exec, constant(len, 3), &mut sums, Sum)?;
        let mut latest = View::<Padded, 1, _>::zeros(exec, "latest", [len])?;
        let items = computed(len, kernel!(|i: usize| (i as u32, i as u16, 0.5_f32)));
        let later = kernel!(|a: Padded, b: Padded| if b.2 > 0.0 { b } else { a });
        inclusive_scan(exec, items, &mut latest, Fold::new((0, 0, 0.0), later))?;
        let is_wrong = kernel!(|i: usize| {
            let (word, half, _) = latest[i];
            let is_right = counts[i] as usize == i + 1 && sums[i] as usize == 3 * i;
            !(is_right && word == i as u32 && half == i as u16) as usize
        });
        assert_eq!(exec.parallel_reduce(0..len, Sum, is_wrong)?, 0);
    }

    fn narrow_items_and_an_initial_value(exec) {
        let mut narrow = View::zeros(exec, "narrow", [10_000])?;
        inclusive_scan(exec, constant(10_000, 1_i16), &mut narrow, Sum)?;
        assert_same(&narrow.to_vec()?, &(1..=10_000).collect::<Vec<_>>(), "i16");
        let mut wide = View::zeros(exec, "wide", [10_000])?;
        Scan::new(constant(10_000, 1_i32), &mut wide, Sum).initial(5).run(exec)?;
        assert_same(&wide.to_vec()?, &(6..=10_005).collect::<Vec<_>>(), "i32");
    }

    fn an_operator_that_does_not_commute_sees_items_in_order(exec) {
        for len in lengths(exec).into_iter().filter(|&len| len < 2_000_000) {
            let rng = &mut rng(3);
            let maps: Vec<_> = (0..len).map(|_| (rng.random::<u64>() | 1, rng.random::<u8>())).collect();
            let compose = |f: (u64, u8), g: (u64, u8)| {
                (g.0.wrapping_mul(f.0), (g.0 as u8).wrapping_mul(f.1).wrapping_add(g.1))
            };
            let operator = Fold::new((1, 0), kernel!(|f: (u64, u8), g: (u64, u8)| {
                (g.0 * f.0, g.0 as u8 * f.1 + g.1)
            }));
            let mut x = View::from_slice(exec, "maps", &maps)?;
            let (mut y, expected) = (View::zeros(exec, "y", [len])?, running(&maps, (3, 7), compose));
            Scan::new(&x, &mut y, operator).initial((3, 7)).run(exec)?;
            assert_same(&y.to_vec()?, &expected[1..], len);
            Scan::in_place(&mut x, operator).initial((3, 7)).run(exec)?;
            assert_same(&x.to_vec()?, &expected[1..], len);
        }
    }

    fn float_scans_are_accurate_and_repeat(exec) {
        let len = if is_reduced(exec) { 50_000 } else { 5_000_000 };
        let items: Vec<f32> = samples::<f32>(&mut rng(5), len).into_iter().map(f32::abs).collect();
        let exact = running(&items.iter().map(|&x| f64::from(x)).collect::<Vec<_>>(), 0.0, |a, b| a + b);
        let (mut x, mut y) = (View::from_slice(exec, "x", &items)?, View::zeros(exec, "y", [len])?);
        inclusive_scan(exec, &x, &mut y, Sum)?;
        let first = y.to_vec()?;
        for (found, exact) in first.iter().zip(&exact[1..]) {
            assert!((f64::from(*found) - exact).abs() <= 1e-5 * exact, "{found} is not {exact}");
        }
        for round in 0..5 {
            inclusive_scan(exec, &x, &mut y, Sum)?;
            assert_same(&y.to_vec()?, &first, round);
        }
        // Here each tile's own team gives its total, where above a later one may stand in.
        Scan::in_place(&mut x, Sum).run(exec)?;
        assert_same(&x.to_vec()?, &first, "in place");
    }

    fn an_item_never_sees_what_is_written_for_its_own_index(exec) {
        let len = if is_reduced(exec) { 30_000 } else { 3_000_000 };
        let mut x = View::from_slice(exec, "x", &vec![1_u32; len])?;
        let cells = x.atomic();
        let write = kernel!(|i: usize, sum: granum::Prefix<u32>| cells.store(i, sum.inclusive));
        exec.parallel_scan(0..len, Sum, kernel!(|i| cells.load(i)), write)?;
        assert_same(&x.to_vec()?, &(1..=len as u32).collect::<Vec<_>>(), "through atomics");
    }

    fn a_matrix_column_is_scanned_into_a_strided_view(exec) {
        let len = 9000;
        let mut matrix = View::zeros(exec, "matrix", [len, 3])?;
        exec.parallel_for(&mut matrix, kernel!(|[_, j], x| *x = j as i64 + 1))?;
        let mut output = View::from_slice(exec, "output", &vec![-1; 2 * len])?;
        inclusive_scan(exec, matrix.subview((.., 2))?, output.subview_mut(Step(.., 2))?, Sum)?;
        let expected: Vec<_> = (1..=len as i64).flat_map(|i| [3 * i, -1]).collect();
        assert_same(&output.to_vec()?, &expected, "gaps");
    }

    fn a_launch_scans_kernels_and_hands_out_both_prefixes(exec) {
        let mut bounds = View::zeros(exec, "bounds", [5000])?;
        let write = kernel!(|_: usize, out: &mut [usize; 2], sum: granum::Prefix<usize>| {
            *out = [sum.exclusive, sum.inclusive];
        });
        exec.parallel_scan(&mut bounds, Sum, kernel!(|i| i), write)?;
        let expected: Vec<_> = (0..5000).map(|i| [i * (i + 1) / 2 - i, i * (i + 1) / 2]).collect();
        assert_same(&bounds.to_vec()?, &expected, "triangular numbers");

        let mut wrong = View::<u32, 1, _>::zeros(exec, "wrong", [1])?;
        let count = wrong.atomic();
        exec.parallel_scan(10..20, Max, kernel!(|i| i % 15), kernel!(|i, max| {
            count.fetch_add(0, u32::from(max.inclusive != i.min(14)));
        }))?;
        assert_eq!(wrong.to_vec()?, [0]);
    }

    fn wrong_lengths_and_small_workspaces_are_refused(exec) {
        let mut y = View::from_slice(exec, "y", &[7_u32; 3])?;
        let error = inclusive_scan(exec, constant(4, 1), &mut y, Sum).unwrap_err();
        assert_eq!(error, Error::ShapeMismatch { label: "y".into(), expected: vec![4], found: vec![3] });
        assert_eq!(y.to_vec()?, [7; 3]);

        let mut long = View::<u32, 1, _>::zeros(exec, "long", [1 << 20])?;
        let scan = Scan::new(constant(1 << 20, 1), &mut long, Sum);
        if let Some(short) = scan.workspace_bytes(exec).checked_sub(1) {
            let error = scan.workspace(&mut Workspace::new(exec, short)?).run(exec).unwrap_err();
            assert!(error.to_string().contains("workspace"), "{error}");
            assert_eq!(reduce(exec, &long, Max)?, 0);
        }
    }

    fn several_host_threads_share_a_space(exec) {
        let len = if is_reduced(exec) { 10_000 } else { 700_000 };
        let scan = |seed| {
            let items: Vec<u32> = samples(&mut rng(seed), len);
            let mut x = View::from_slice(exec, "x", &items)?;
            Scan::in_place(&mut x, Sum).run(exec)?;
            assert_same(&x.to_vec()?, &running(&items, 0, u32::wrapping_add)[1..], seed);
            Ok::<_, Error>(())
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..6).map(|seed| scope.spawn(move || scan(seed))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })?;
    }
}
