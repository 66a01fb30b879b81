//! The merge sort and merges, against a stable sort.

mod common;

use common::*;
use granum::prelude::*;
use granum::{FaultCause, Workspace};

/// Orders keys by all but their low byte, so that a sort of keys alone shows whether it is stable.
#[derive(Clone, Copy, DeviceType)]
struct Coarse;

#[device]
impl Coarse {
    fn call(&self, a: i32, b: i32) -> bool {
        a >> 8 < b >> 8
    }
}

fn coarsely_sorted(keys: &[i32]) -> Vec<i32> {
    let mut sorted = keys.to_vec();
    sorted.sort_by_key(|key| key >> 8);
    sorted
}

/// Uniform, few distinct, sorted, reversed, all equivalent, sawtooth and falling keys, and falling
/// ones with one tie at their end.
fn distributions(len: usize) -> [Vec<i32>; 8] {
    let uniform = samples::<i32>(&mut rng(len as u64), len);
    let masked = |mask: i32| uniform.iter().map(|key| key & mask).collect::<Vec<_>>();
    let sorted = coarsely_sorted(&uniform);
    let sawtooth = (0..len as i32).map(|i| (i % 1000) << 7).collect();
    let reversed = sorted.iter().rev().copied().collect();
    let falling = |least: i32| (0..len as i32).rev().map(|i| (i << 8).max(least)).collect();
    [masked(-1), masked(0x7ff), sorted, reversed, masked(0xff), sawtooth, falling(0), falling(257)]
}

/// A struct too large for the usual tiles.
#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Body {
    id: u64,
    position: [f64; 3],
}

suite! {
    fn keys_sort_stably_either_side_of_each_path_switch(exec) {
        let small = [0, 1, 2, 7, 8, 9, 17, 18, 100, 2047, 2048, 4096, 4536, 4537];
        let tiles = [4284, 4285, 8568, 8569, 17_137, 34_272, 34_273, 100_003, 1_000_000];
        let (all, covering) = ([&small[..], &tiles].concat(), vec![0, 1, 100, 2049, 4609, 40_011]);
        for len in if is_reduced(exec) { covering } else { all } {
            let kinds = if is_reduced(exec) { 3 } else { usize::MAX };
            for (kind, keys) in distributions(len).iter().enumerate().take(kinds) {
                let mut view = View::from_slice(exec, "keys", keys)?;
                sort_by(exec, &mut view, Coarse)?;
                assert_same(&view.to_vec()?, &coarsely_sorted(keys), (len, kind));
            }
        }
    }

    fn pairs_sort_out_of_place_with_a_callers_workspace(exec) {
        let longest = if is_reduced(exec) { 10_007 } else { 300_007 };
        for len in [5, 3000, longest] {
            let keys: Vec<_> = samples::<i8>(&mut rng(1), len);
            let view = View::from_slice(exec, "keys", &keys)?;
            let mut sorted = View::zeros(exec, "sorted", [len])?;
            let mut origins = View::zeros(exec, "origins", [len])?;
            let sort = MergeSort::new((&view, &mut sorted), Descending)
                .values((computed(len, kernel!(|i| i as u32)), &mut origins));
            let bytes = sort.workspace_bytes(exec);
            assert!(bytes <= 5 * len * 101 / 100 + 256, "{bytes} bytes for {len} pairs");
            sort.workspace(&mut Workspace::new(exec, bytes)?).run(exec)?;
            let mut expected: Vec<_> = (0..len as u32).collect();
            expected.sort_by_key(|&i| std::cmp::Reverse(keys[i as usize]));
            assert_same(&origins.to_vec()?, &expected, len);
            let expected: Vec<_> = expected.iter().map(|&i| keys[i as usize]).collect();
            assert_same(&sorted.to_vec()?, &expected, len);
            assert_same(&view.to_vec()?, &keys, len);
        }
    }

    fn large_structs_sort_by_a_table_that_may_fault(exec) {
        let ranks = samples::<u8>(&mut rng(2), 3001);
        let body = |id| Body { id, position: [id as f64, 0.5, -1.0] };
        let mut bodies: Vec<_> = (1..3001).map(body).collect();
        let table = View::from_slice(exec, "ranks", &ranks)?;
        // Id 0 stands for the zeros that pad a tile, which must never be compared.
        let by_rank = kernel!(|a: Body, b: Body| {
            assert!(a.id != 0 && b.id != 0);
            table[a.id as usize] < table[b.id as usize]
        });
        let mut stray = View::from_slice(exec, "stray", &[&bodies[..], &[body(9999)]].concat())?;
        let error = sort_by(exec, &mut stray, by_rank).and_then(|()| exec.fence()).unwrap_err();
        let cause = FaultCause::IndexOutOfRange { index: 9999, extent: 3001 };
        assert!(matches!(error, Error::Fault { fault, .. } if fault.cause == cause), "{error}");

        let mut view = View::from_slice(exec, "bodies", &bodies)?;
        sort_by(exec, &mut view, by_rank)?;
        bodies.sort_by_key(|body| ranks[body.id as usize]);
        assert_same(&view.to_vec()?, &bodies, "after a fault");
    }

    fn a_strided_view_and_a_double_buffer_sort(exec) {
        let mut keys = samples::<i32>(&mut rng(3), 20_001);
        let mut view = View::from_slice(exec, "keys", &keys)?;
        let alternate = View::zeros(exec, "alternate", [keys.len()])?;
        let mut buffer = DoubleBuffer::new(View::from_slice(exec, "current", &keys)?, alternate)?;
        MergeSort::new(&mut buffer, Coarse).run(exec)?;
        assert_same(&buffer.current().to_vec()?, &coarsely_sorted(&keys), "double buffer");

        sort_by(exec, view.subview_mut::<1>(Step(.., 2))?, Coarse)?;
        let sorted = coarsely_sorted(&keys.iter().step_by(2).copied().collect::<Vec<_>>());
        keys.iter_mut().step_by(2).zip(sorted).for_each(|(key, sorted)| *key = sorted);
        assert_same(&view.to_vec()?, &keys, "stride 2");
    }

    fn an_inconsistent_comparator_loses_no_item(exec) {
        let lens = [2049, if is_reduced(exec) { 20_011 } else { 200_003 }];
        // Scrambled keys compare as usual, except for the pairs that a mask picks: all, half or
        // few.
        for (len, rule) in [0, 1 << 20, 0xfff << 12].into_iter().flat_map(|r| lens.map(|n| (n, r))) {
            let (keys, scramble) = (Vec::from_iter(0..len), 1_640_531_527);
            let less = kernel!(|a: i32, b: i32| {
                (a * scramble < b * scramble) | (((a + b) * scramble) & rule == 0)
            });
            let mut view = View::from_slice(exec, "keys", &keys)?;
            sort_by(exec, &mut view, less)?;
            let mut found = view.to_vec()?;
            found.sort();
            assert_same(&found, &keys, (len, rule));
        }
    }

    fn merges_are_stable_at_any_balance_and_keep_unsorted_items(exec) {
        let long = if is_reduced(exec) { 9001 } else { 200_003 };
        let lens = [(0, 0), (0, 5), (5, 0), (1, long), (long, 3), (long, long)];
        for (first_len, second_len) in lens {
            for is_sorted in [true, false] {
                let len = first_len + second_len;
                let mut keys = distributions(len)[1].clone();
                if is_sorted {
                    keys = [&keys[..first_len], &keys[first_len..]].map(coarsely_sorted).concat();
                }
                let view = View::from_slice(exec, "keys", &keys)?;
                let (first, second) = (view.slice(..first_len)?, view.slice(first_len..)?);
                let mut merged = View::zeros(exec, "merged", [len])?;
                let mut origins = View::zeros(exec, "origins", [len])?;
                let from = |start: usize, len| computed(len, kernel!(|i| start + i));
                Merge::new(first, second, &mut merged, Coarse)
                    .values(from(0, first_len), from(first_len, second_len), &mut origins)
                    .run(exec)?;
                let (mut origins, case) = (origins.to_vec()?, (first_len, second_len, is_sorted));
                let moved: Vec<_> = origins.iter().map(|&origin| keys[origin]).collect();
                assert_same(&merged.to_vec()?, &moved, case);
                let mut expected: Vec<_> = (0..len).collect();
                if is_sorted {
                    expected.sort_by_key(|&origin| keys[origin] >> 8);
                    merge(exec, first, second, &mut merged, Coarse)?;
                    assert_same(&merged.to_vec()?, &moved, case);
                } else {
                    origins.sort();
                }
                assert_same(&origins, &expected, case);
            }
        }
    }

    fn a_refused_call_changes_nothing(exec) {
        let keys = samples::<i32>(&mut rng(4), 10_000);
        let mut view = View::from_slice(exec, "keys", &keys)?;
        let mut short = View::<i32, 1, _>::zeros(exec, "short", [3])?;
        let error = MergeSort::new((&view, &mut short), Coarse).run(exec).unwrap_err();
        assert!(matches!(error, Error::ShapeMismatch { .. }), "{error}");
        let two = view.slice(..2)?;
        let error = merge(exec, two, two, &mut short, Coarse).unwrap_err();
        assert!(matches!(error, Error::ShapeMismatch { .. }), "{error}");
        let mut small = Workspace::new(exec, 100)?;
        let error = MergeSort::new(&mut view, Coarse).workspace(&mut small).run(exec).unwrap_err();
        assert!(matches!(error, Error::InvalidArgument { .. }), "{error}");
        assert_same(&view.to_vec()?, &keys, "keys");
        assert_eq!(short.to_vec()?, [0; 3]);
    }
}
