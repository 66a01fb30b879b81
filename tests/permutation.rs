//! `argsort`, `permute` and `BinSort`.

mod common;

use common::*;
use granum::prelude::*;
use granum::{FaultCause, Workspace};

/// The offsets and the permutation of `keys` in `bins` bins, made with a workspace of its own size.
fn binned<E: ExecutionSpace, T: Plain>(
    exec: &E,
    keys: &[T],
    bins: usize,
    binner: impl Kernel<(T,), Output = usize>,
) -> Result<(Vec<u32>, Vec<u32>)> {
    let mut offsets = View::zeros(exec, "offsets", [bins + 1])?;
    let mut permutation = View::zeros(exec, "permutation", [keys.len()])?;
    let keys = View::from_slice(exec, "keys", keys)?;
    let sort = BinSort::new(&keys, binner, &mut offsets, &mut permutation);
    let mut workspace = Workspace::new(exec, sort.workspace_bytes(exec))?;
    sort.workspace(&mut workspace).run(exec)?;
    Ok((offsets.to_vec()?, permutation.to_vec()?))
}

fn is_out_of_range(error: &Error, index: usize, extent: usize) -> bool {
    let cause = FaultCause::IndexOutOfRange { index, extent };
    matches!(error, Error::Fault { fault, .. } if fault.cause == cause)
}

suite! {
    fn argsort_and_permute_sort_several_views(exec) {
        for len in [0, 1, 1000, if is_reduced(exec) { 9001 } else { 300_007 }] {
            let keys: Vec<_> = samples::<u32>(&mut rng(1), len).iter().map(|k| k % 999).collect();
            let pairs = samples::<Pair<f64>>(&mut rng(2), len);
            let mut key_view = View::from_slice(exec, "keys", &keys)?;
            let mut order = View::<u32, 1, _>::zeros(exec, "order", [len])?;
            argsort(exec, &key_view, &mut order)?;
            let mut expected: Vec<_> = (0..len as u32).collect();
            expected.sort_by_key(|&i| keys[i as usize]);
            assert_same(&order.to_vec()?, &expected, len);

            let mut pair_view = View::from_slice(exec, "pairs", &pairs)?;
            let mut ids = View::from_slice(exec, "ids", &Vec::from_iter(0..len as u32))?;
            permute(exec, &order, (&mut key_view, &mut pair_view, &mut ids))?;
            let moved = |&i: &u32| (keys[i as usize], pairs[i as usize]);
            let (sorted_keys, sorted_pairs): (Vec<_>, Vec<_>) = expected.iter().map(moved).unzip();
            assert_same(&key_view.to_vec()?, &sorted_keys, len);
            assert_same(&pair_view.to_vec()?, &sorted_pairs, len);
            assert_same(&ids.to_vec()?, &expected, len);
        }
    }

    fn a_bad_permutation_changes_nothing(exec) {
        let mut items = View::from_slice(exec, "items", &[1, 2, 3])?;
        let mut longer = View::from_slice(exec, "longer", &[1, 2, 3, 4])?;
        let order = View::from_slice(exec, "order", &[2, -1, 0])?;
        let error = permute(exec, &order, (&mut items, &mut longer)).unwrap_err();
        assert!(matches!(&error, Error::ShapeMismatch { label, .. } if label == "longer"));
        let error = permute(exec, &order, &mut items).and_then(|()| exec.fence()).unwrap_err();
        assert!(is_out_of_range(&error, usize::MAX, 3), "{error}");
        assert_eq!(items.to_vec()?, [1, 2, 3]);
    }

    fn bins_list_their_keys_in_order(exec) {
        let most = if is_reduced(exec) { 40_009 } else { 200_003 };
        for (len, bins) in [(0, 3), (most, 1), (100, 1 << 16), (most, 257), (most, 70_001)] {
            let keys = samples::<u32>(&mut rng(3), len);
            let bin = |i: &u32| keys[*i as usize] as usize % bins;
            let mut order: Vec<_> = (0..len as u32).collect();
            order.sort_by_key(bin);
            let start = |first| order.partition_point(|i| bin(i) < first) as u32;
            let found = binned(exec, &keys, bins, kernel!(|key: u32| key as usize % bins))?;
            assert_same(&found.0, &(0..=bins).map(start).collect::<Vec<_>>(), (len, bins));
            assert_same(&found.1, &order, (len, bins));
        }
    }

    fn keys_at_their_types_extremes_are_in_the_outer_bins(exec) {
        let bins = UniformBins::new(i64::MIN..=i64::MAX, 4)?;
        let found = binned(exec, &[i64::MAX, 0, -1, i64::MIN], 4, bins)?;
        assert_eq!(found, (vec![0, 1, 2, 3, 4], vec![3, 2, 1, 0]));
        let bins = UniformBins::new(f32::MIN..=f32::MAX, 2)?;
        let found = binned(exec, &[f32::NAN, f32::MAX, f32::MIN, -f32::INFINITY], 2, bins)?;
        assert_eq!(found, (vec![0, 2, 4], vec![2, 3, 0, 1]));
    }

    fn a_bin_out_of_range_is_a_fault(exec) {
        let error = binned(exec, &[0, 3, 1], 2, UniformBins::new(0..=3_i64, 4)?).unwrap_err();
        assert!(is_out_of_range(&error, 3, 2), "{error}");
    }
}

#[test]
fn uniform_bins_cover_any_range() -> Result<()> {
    let top = UniformBins::new(u64::MAX - 3..=u64::MAX, 2)?;
    assert_eq!([0, u64::MAX - 2, u64::MAX - 1, u64::MAX].map(|key| top.call(key)), [0, 0, 1, 1]);
    assert_eq!(UniformBins::new(0..=u64::MAX, 1)?.call(u64::MAX), 0);
    let tiny = UniformBins::new(0.0..=f64::from_bits(4), 2)?;
    assert_eq!([1, 2, 4].map(|bits| tiny.call(f64::from_bits(bits))), [0, 1, 1]);
    assert_eq!(UniformBins::new(5.0..=5.0_f32, 3)?.call(5.0), 0);
    for (low, high, count) in [(0.0, 1.0, 0), (1.0, 0.0, 2), (0.0, f64::INFINITY, 2)] {
        assert!(UniformBins::new(low..=high, count).is_err());
    }
    Ok(())
}
