//! Where the items and the workspace lie, and who calls.

use std::ops::Range;

use granum::Workspace;
use granum::algorithms::sort::{Automatic, Tuning};

use crate::*;

suite! {
    fn strided_views_keep_their_gaps(exec) {
        for rows in [100, 20_000] {
            let items = samples::<u32>(&mut rng(4), 3 * rows);
            let sorted = |first, step| {
                let mut keys: Vec<_> = items.iter().copied().skip(first).step_by(step).collect();
                keys.sort_unstable();
                let mut all = items.clone();
                all.iter_mut().skip(first).step_by(step).zip(keys).for_each(|(at, key)| *at = key);
                all
            };
            let mut line = View::from_slice(exec, "line", &items)?;
            sort(exec, line.subview_mut::<1>(Step(1.., 2))?)?;
            assert_same(&line.to_vec()?, &sorted(1, 2), "stride 2");

            let shaped = ViewRef::from_shape(&items, [rows, 3], RowMajor)?;
            let mut matrix = View::from_view(exec, "matrix", &shaped)?;
            sort(exec, matrix.subview_mut::<1>((.., 2))?)?;
            assert_same(&matrix.to_vec()?, &sorted(2, 3), "column");
        }
    }

    fn each_column_has_its_own_placement(exec) {
        // Odd and even numbers of passes, with a finish and without.
        let long = [4, 8, 12, 20, 64].map(|end| (3500, end));
        for (len, end) in [(100, 64), (900, 8), (900, 16)].into_iter().chain(long) {
            let (keys, by) = (samples::<u64>(&mut rng(5), len), By { bits: Some(0..end), ..UP });
            let (origins, indices) = (by.origins(&keys), Vec::from_iter(0..len as u32));
            let double = || DoubleBuffer::new(
                View::from_slice(exec, "keys", &keys)?,
                View::zeros(exec, "other", [len])?,
            );
            let (mut buffers, mut values) = (double()?, View::from_slice(exec, "values", &indices)?);
            RadixSort::new(&mut buffers).values(&mut values).bits(0..end).tuning(TINY).run(exec)?;
            assert_same(&buffers.current().to_vec()?, &gather(&keys, &origins), &by);
            assert_same(&values.to_vec()?, &origins, &by);
            let expected = if end.div_ceil(8) % 2 == 1 { "other" } else { "keys" };
            assert_eq!(buffers.current().label(), expected);

            let mut in_place = View::from_slice(exec, "keys", &keys)?;
            let sort = RadixSort::new(&mut in_place).bits(0..end).tuning(TINY.per_unit(2));
            values.fill(exec, 0)?;
            sort.values((computed(len, kernel!(|i| i as u32)), &mut values)).run(exec)?;
            assert_same(&in_place.to_vec()?, &gather(&keys, &origins), &by);
            assert_same(&values.to_vec()?, &origins, &by);
        }
    }

    fn a_double_buffer_hands_out_its_views_by_role(exec) {
        let view = |items: &[u8]| View::from_slice(exec, "keys", items);
        let mut keys = DoubleBuffer::new(view(&[9, 9, 9])?, view(&[3, 1, 2])?)?;
        keys.swap();
        assert_eq!(keys.alternate().to_vec()?, [9; 3]);
        keys.current_mut().slice_mut(..1)?.fill(exec, 7)?;
        RadixSort::new(&mut keys).run(exec)?;
        assert_eq!(keys.into_views().0.to_vec()?, [1, 2, 7]);
        assert!(matches!(DoubleBuffer::new(view(&[1])?, view(&[])?), Err(Error::ShapeMismatch { .. })));
    }

    fn structs_of_any_size_follow_their_keys(exec) {
        fn check<V: Sample + PartialEq>(exec: &impl ExecutionSpace, len: usize) -> Result<()> {
            let (keys, values) = (samples::<i16>(&mut rng(6), len), samples::<V>(&mut rng(7), len));
            let mut key_view = View::from_slice(exec, "keys", &keys)?;
            let mut value_view = View::from_slice(exec, "values", &values)?;
            sort_by_key(exec, &mut key_view, &mut value_view)?;
            assert_same(&value_view.to_vec()?, &gather(&values, &UP.origins(&keys)), len);
            Ok(())
        }
        for len in [77, 10_001, 80_001] {
            check::<Pair<i8>>(exec, len)?;
            check::<Pair<Pair<f64>>>(exec, len)?;
        }
    }

    fn a_long_sorts_workspace_is_a_copy_and_a_tenth(exec) {
        for len in [1 << 24, 100_000_007, (1 << 32) + 1] {
            let needs = [
                (workspace::<u8, ()>(exec, len), 1),
                (workspace::<u32, ()>(exec, len), 4),
                (workspace::<f32, u32>(exec, len), 8),
            ];
            for (bytes, item_bytes) in needs {
                assert!(bytes <= len * item_bytes / 10 * 11, "{bytes} for {len} of {item_bytes}");
            }
        }
    }

    fn a_graph_sorts_new_keys_in_the_callers_workspace(exec) {
        let (len, rng) = (4000, &mut rng(8));
        let mut keys = View::<u32, 1, _>::zeros(exec, "keys", [len])?;
        let bytes = RadixSort::new(&mut keys).tuning(TINY).workspace_bytes(exec);
        let mut workspace = Workspace::new(exec, bytes)?;
        let graph = exec.capture(|exec| {
            RadixSort::new(&mut keys).tuning(TINY).workspace(&mut workspace).run(exec)
        })?;
        for (name, mut items) in distributions::<u32>(rng, len) {
            deep_copy(exec, &mut keys, &ViewRef::from(&items[..]))?;
            graph.replay()?;
            items.sort_unstable();
            assert_same(&keys.to_vec()?, &items, name);
        }
    }

    fn a_refused_sort_leaves_its_items(exec) {
        let items = samples::<u32>(&mut rng(9), 50_000);
        let mut keys = View::from_slice(exec, "keys", &items)?;
        let mut short = View::<u32, 1, _>::zeros(exec, "short", [7])?;
        let mut small = Workspace::new(exec, 1000)?;
        let mismatch = RadixSort::new((&keys, &mut short)).run(exec);
        assert!(matches!(mismatch, Err(Error::ShapeMismatch { label, .. }) if label == "short"));
        let mismatch = sort_by_key(exec, &mut keys, &mut short);
        assert!(matches!(mismatch, Err(Error::ShapeMismatch { label, .. }) if label == "short"));
        for refused in [
            RadixSort::new(&mut keys).bits(8..33).run(exec),
            RadixSort::new(&mut keys).bits(Range { start: 9, end: 8 }).run(exec),
            RadixSort::new(&mut keys).workspace(&mut small).run(exec),
            RadixSort::new(&mut keys).tuning(Tuning { team_size: 0, ..TINY }).run(exec),
        ] {
            assert!(matches!(refused, Err(Error::InvalidArgument { .. })), "{refused:?}");
        }
        assert_same(&keys.to_vec()?, &items, "refused");
    }

    fn host_threads_sort_at_once(exec) {
        let len = if is_reduced(exec) { 80_000 } else { 300_000 };
        let run = |seed: u64| {
            let own = if seed < 2 { exec.clone() } else { exec.instance()? };
            check_keys(&own, &samples::<u32>(&mut rng(seed), len), (&UP, Automatic), seed)
        };
        std::thread::scope(|scope| {
            let threads = [0, 1, 2, 3].map(|seed| scope.spawn(move || run(seed)));
            threads.into_iter().try_for_each(|thread| thread.join().expect("the sort is right"))
        })?;
    }
}
