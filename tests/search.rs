//! Batched searches, against `partition_point`.

mod common;

use std::cmp::Ordering;

use common::*;
use granum::Workspace;
use granum::algorithms::sort::RadixKey;
use granum::prelude::*;

/// Needles at, beside and between the keys.
fn needles_for<T: Sample>(keys: &[T], count: usize, seed: u64) -> Vec<T> {
    let mut rng = rng(seed);
    let needle = |_| match rng.random() && !keys.is_empty() {
        true => keys[rng.random_range(0..keys.len())],
        false => T::sample(&mut rng),
    };
    (0..count).map(needle).collect()
}

/// Enough needles for teams to share the top of the tree.
fn many(exec: &impl ExecutionSpace) -> usize {
    exec.properties().compute_units * 8192 + 77
}

fn check<T: Sample + RadixKey>(
    exec: &impl ExecutionSpace,
    keys: &[T],
    needles: &[T],
    order: fn(&T, &T) -> Ordering,
) -> Result<()> {
    let case = (std::any::type_name::<T>(), keys.len(), needles.len());
    let (sorted, sought) =
        (View::from_slice(exec, "keys", keys)?, View::from_slice(exec, "needles", needles)?);
    let expected = |passes: fn(Ordering) -> bool| -> Vec<u32> {
        let position = |needle| keys.partition_point(|key| passes(order(key, needle))) as u32;
        needles.iter().map(position).collect()
    };
    let (lower, upper) = (expected(Ordering::is_lt), expected(Ordering::is_le));
    let mut positions = View::zeros(exec, "positions", [needles.len()])?;
    lower_bound(exec, &sorted, &sought, &mut positions)?;
    assert_same(&positions.to_vec()?, &lower, case);
    upper_bound(exec, &sorted, &sought, &mut positions)?;
    assert_same(&positions.to_vec()?, &upper, case);
    let mut found = View::zeros(exec, "found", [needles.len()])?;
    binary_search(exec, &sorted, &sought, &mut found)?;
    let present: Vec<_> = lower.iter().zip(&upper).map(|(lower, upper)| lower < upper).collect();
    assert_same(&found.to_vec()?, &present, case);
    Ok(())
}

fn check_integers<T: Sample + RadixKey + Integer>(
    exec: &impl ExecutionSpace,
    len: usize,
    count: usize,
) -> Result<()> {
    let mut keys = samples::<T>(&mut rng(len as u64), len);
    keys.sort();
    let mut needles = needles_for(&keys, count, 1);
    needles.extend([T::MIN, T::MAX].iter().chain(keys.first()).chain(keys.last()));
    check(exec, &keys, &needles, T::cmp)
}

fn numpy(a: &f32, b: &f32) -> Ordering {
    a.partial_cmp(b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
}

suite! {
    fn a_few_needles_are_found_among_any_number_of_keys(exec) {
        for len in (0..20).chain([63, 64, 65, 1000, 4096, 100_003]) {
            check_integers::<i32>(exec, len, 61)?;
        }
        check_integers::<i32>(exec, 70_001, 2000)?;
        check_integers::<u8>(exec, 3000, 500)?;
        check::<i32>(exec, &[1, 2], &[], i32::cmp)?;
    }

    fn many_needles_are_found_either_side_of_each_depth_of_index(exec) {
        let all = [1, 7, 4096, 8192, 8193, 65_536, 65_537, 1 << 17, 1 << 20, (1 << 20) + 1];
        let covering = [7, 8193, (1 << 17) + 1];
        for &len in if is_reduced(exec) { &covering[..] } else { &all } {
            check_integers::<i32>(exec, len, many(exec))?;
        }
        if !is_reduced(exec) {
            check_integers::<i32>(exec, 9_000_001, many(exec).max(1 << 18))?;
            check_integers::<u8>(exec, 1_000_003, many(exec))?;
            check_integers::<u64>(exec, 600_011, many(exec))?;
        }
    }

    fn floats_are_in_numpys_order(exec) {
        let special = [f32::NAN, f32::INFINITY, 0.0, 1e-42, f32::MAX].map(|x| [x, -x]).concat();
        let mut keys = special.repeat(3);
        keys.sort_by(numpy);
        check(exec, &keys, &special, numpy)?;
    }

    fn a_comparator_orders_structs_between_strided_views(exec) {
        let mut keys = samples::<Pair<i64>>(&mut rng(2), 5000);
        keys.sort_by(|a, b| b.partial_cmp(a).unwrap());
        let spread: Vec<_> = keys.iter().flat_map(|&key| [key, Pair(0, 0)]).collect();
        let spread = View::from_slice(exec, "keys", &spread)?;
        for count in [100, many(exec)] {
            let needles = needles_for(&keys, count, 3);
            let sought = View::from_slice(exec, "needles", &needles)?;
            let mut matrix = View::zeros(exec, "matrix", [count, 2])?;
            exec.parallel_for(&mut matrix, kernel!(|_, x| *x = -1_i16))?;
            Search::new(spread.subview::<1>(Step(.., 2))?, &sought)
                .by(kernel!(|a, b| a > b))
                .upper_bound(exec, matrix.subview_mut::<1>((.., 1))?)?;
            let row = |needle| [-1, keys.partition_point(|key| key >= needle) as i16];
            let expected: Vec<_> = needles.iter().flat_map(row).collect();
            assert_same(&matrix.to_vec()?, &expected, count);
        }
    }

    fn keys_may_start_at_any_address(exec) {
        let keys = View::from_slice(exec, "keys", &Vec::from_iter((0..280_000).step_by(2)))?;
        let needles: Vec<_> = (0..many(exec) as i32).map(|i| i % 9001 * 31).collect();
        let sought = View::from_slice(exec, "needles", &needles)?;
        let mut positions = View::zeros(exec, "positions", [needles.len()])?;
        lower_bound(exec, keys.slice(1..)?, &sought, &mut positions)?;
        let expected: Vec<_> = needles.iter().map(|&x| (x - 1).max(0) as u32 / 2).collect();
        assert_same(&positions.to_vec()?, &expected, "from the second key");
    }

    fn a_few_needles_need_no_index_and_positions_have_64_bits(exec) {
        let keys = computed(1 << 40, kernel!(|i| 3 * i));
        let needles = View::from_slice(exec, "needles", &[0, 3 << 35, usize::MAX])?;
        let mut positions = View::<u64, 1, _>::zeros(exec, "positions", [3])?;
        let search = Search::new(keys, &needles);
        assert_eq!(search.workspace_bytes(exec), 0);
        search.lower_bound(exec, &mut positions)?;
        assert_eq!(positions.to_vec()?, [0, 1 << 35, 1 << 40]);
    }

    fn unsorted_keys_give_positions_in_range_with_a_callers_workspace(exec) {
        let keys = View::from_slice(exec, "keys", &samples::<i32>(&mut rng(4), 140_001))?;
        let needles = View::from_slice(exec, "needles", &samples(&mut rng(5), many(exec)))?;
        let mut positions = View::<u32, 1, _>::zeros(exec, "positions", [needles.len()])?;
        let search = || Search::new(&keys, &needles);
        let bytes = search().workspace_bytes(exec);
        let mut small = Workspace::new(exec, bytes - 1)?;
        let error = search().workspace(&mut small).lower_bound(exec, &mut positions).unwrap_err();
        assert!(matches!(error, Error::InvalidArgument { .. }), "{error}");
        let mut enough = Workspace::new(exec, bytes)?;
        Search::new(&keys, &needles).workspace(&mut enough).lower_bound(exec, &mut positions)?;
        assert!(positions.to_vec()?.iter().all(|&position| position <= 140_001));
    }

    fn outputs_that_cannot_hold_the_answers_are_refused(exec) {
        let keys = View::<i32, 1, _>::zeros(exec, "keys", [128])?;
        let needles = View::from_slice(exec, "needles", &[1])?;
        let mut narrow = View::from_slice(exec, "narrow", &[5_i8])?;
        let error = lower_bound(exec, &keys, &needles, &mut narrow).unwrap_err();
        assert!(error.to_string().contains("`narrow`: positions go up to 128"), "{error}");
        let error = binary_search(exec, &keys, &keys, &mut narrow).unwrap_err();
        assert!(matches!(error, Error::ShapeMismatch { .. }), "{error}");
        assert_eq!(narrow.to_vec()?, [5]);
        lower_bound(exec, keys.slice(1..)?, &needles, &mut narrow)?;
        assert_eq!(narrow.to_vec()?, [127]);
    }

    fn zipped_inputs_of_different_lengths_are_refused(exec) {
        let x = View::from_slice(exec, "x", &[1, 2, 3])?;
        let (even, uneven) = (zip(x.view(), x.view()), zip(x.view(), x.slice(..2)?));
        for (sorted, needles, outputs) in [(uneven, even, 3), (even, uneven, 2)] {
            let mut positions = View::<u32, 1, _>::zeros(exec, "positions", [outputs])?;
            let search = Search::new(sorted, needles).by(kernel!(|a: (i32, i32), b: (i32, i32)| a.0 < b.0));
            assert!(matches!(search.lower_bound(exec, &mut positions), Err(Error::ShapeMismatch { .. })));
        }
    }
}
