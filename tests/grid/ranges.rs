//! `MdRange`, and launches over views of several dimensions.

use granum::FaultCause;
use granum::prelude::*;

use crate::common::*;
use crate::{counting, indices, suite};

/// Boxes that are empty, narrow, short, and long enough for a GPU's default tiles.
fn boxes(exec: &impl ExecutionSpace) -> Vec<[usize; 3]> {
    let planes = (exec.properties().compute_units * 8192).div_ceil(7 * 131) + 1;
    let mut boxes = vec![[3, 0, 2], [1, 1, 1], [50, 2, 3], [6, 9, 33], [planes, 7, 131]];
    if !is_reduced(exec) {
        boxes.extend([[2, 700, 900], [1, 3, 400_003], [130, 125, 101]]);
    }
    boxes
}

/// Composes affine maps, which do not commute.
#[derive(Clone, Copy, DeviceType)]
struct Compose;

#[device]
impl Operator for Compose {
    type Value = (u32, u32);

    fn identity(&self) -> (u32, u32) {
        (1, 0)
    }

    fn combine(&self, a: (u32, u32), b: (u32, u32)) -> (u32, u32) {
        (a.0 * b.0, a.1 * b.0 + b.1)
    }
}

suite! {
    fn a_stencil_writes_each_inner_cell_once_in_any_tiles(exec) {
        for [l, m, n] in boxes(exec) {
            let extents = [l + 2, m + 2, n + 2];
            let x = counting(exec, extents, RowMajor)?;
            let expected: Vec<u32> = indices(extents).zip(1..).map(|([i, j, k], own)| {
                let is_inner = (1..=l).contains(&i) && (1..=m).contains(&j) && (1..=n).contains(&k);
                if is_inner { 3 * own + (n as u32 + 2) * (m as u32 + 1) + 1 } else { 0 }
            }).collect();
            let inner = MdRange::new([1..l + 1, 1..m + 1, 1..n + 1]);
            for range in [inner, inner.tile([7, 5, 30]), inner.tile([usize::MAX, 9, 1 << 40])] {
                let mut y = View::zeros(exec, "y", extents)?;
                exec.parallel_for(range.over(&mut y), kernel!(|[i, j, k], y| {
                    *y += x[[i + 1, j, k]] + x[[i, j - 1, k]] + x[[i, j, k + 1]];
                }))?;
                assert_same(&y.to_vec()?, &expected, range);
            }
        }
    }

    fn reductions_see_each_index_once_and_keep_their_order(exec) {
        for extents @ [l, m, n] in boxes(exec) {
            let x = counting(exec, extents, ColumnMajor)?;
            let range = MdRange::new([0..l, 0..m, 0..n]);
            let len = x.len() as u64;
            let (sum, least) = exec.parallel_reduce(range, (Sum, ArgMin), kernel!(|index| {
                (u64::from(x[index]), u32::from(x[index] % 5 != 0))
            }))?;
            assert_eq!(sum, len * (len + 1) / 2);
            let first = indices(extents).enumerate().min_by_key(|(at, _)| (at + 1) % 5 != 0);
            assert_eq!(least.map(|(at, _)| (at, range.index_at(at))), first);

            let composed = exec.parallel_reduce(range, Compose, kernel!(|index| (3, x[index])))?;
            let expected = (1..=len as u32).fold(0_u32, |total, x| total.wrapping_mul(3).wrapping_add(x));
            assert_eq!(composed.1, expected, "{extents:?}");
        }
    }

    fn a_float_sum_over_a_box_is_as_accurate_as_a_pairwise_one(exec) {
        let n = if is_reduced(exec) { 300 } else { 3000 };
        let sum = exec.parallel_reduce(MdRange::new([0..n, 0..n]), Sum, kernel!(|_| 0.1_f32))?;
        let exact = f64::from(0.1_f32) * f64::from(n * n);
        assert!((f64::from(sum) / exact - 1.0).abs() < 1e-6, "{sum} for {exact}");
    }

    fn views_of_different_orders_and_shapes_share_a_launch(exec) {
        let mut columns = View::zeros_in(exec, "columns", [40, 9], ColumnMajor)?;
        let mut faces = View::zeros(exec, "faces", [38, 10])?;
        let range = MdRange::new([2..37, 1..9]).tile([32, 6]);
        let mut part = columns.subview_mut((..39, ..))?;
        exec.parallel_for((range.over(&mut part), range.over(&mut faces)), kernel!(|[i, j], (a, b)| {
            (*a, *b) = ((100 * i + j) as u32, (100 * j + i) as u32);
        }))?;
        let inside = |[i, j]: [usize; 2], value| if (2..37).contains(&i) && (1..9).contains(&j) { value as u32 } else { 0 };
        assert_eq!(columns.to_vec()?, indices([40, 9]).map(|[i, j]| inside([i, j], 100 * i + j)).collect::<Vec<_>>());
        assert_eq!(faces.to_vec()?, indices([38, 10]).map(|[i, j]| inside([i, j], 100 * j + i)).collect::<Vec<_>>());
    }

    fn six_signed_ranges_run_in_the_order_asked_for(exec) {
        let range = MdRange::new([-1..1, 0..3, -5..-4, 2..7, 0..2, -3..0_isize]).order(ColumnMajor);
        let mut visits = View::<u32, 1, _>::zeros(exec, "visits", [180])?;
        let counts = visits.atomic();
        exec.parallel_for(range.tile([2, 2, 1, 4, 2, 2]), kernel!(|[a, b, c, d, e, f]| {
            counts.fetch_add((a + 1 + 2 * (b + 3 * (c + 5 + d - 2 + 5 * (e + 2 * (f + 3))))) as usize, 1);
        }))?;
        assert_eq!(visits.to_vec()?, [1; 180]);
        assert_eq!([1, 2].map(|at| range.index_at(at)), [[0, 0, -5, 2, 0, -3], [-1, 1, -5, 2, 0, -3]]);
    }

    fn bad_ranges_are_refused_and_the_first_bad_index_is_reported(exec) {
        let mut y = counting(exec, [6, 40], RowMajor)?;
        let x = counting(exec, [6, 40], RowMajor)?;
        let (line, mut run) = (line!(), |range: MdRange<2>| exec.parallel_for(range.over(&mut y), kernel!(|[i, j], y| {
            *y = x[[i, j]]
                + x[[i + 1, j]]
                + x[[i + 2, j]];
        })).and_then(|()| exec.fence()));
        let (two, one) = (2, 1);
        for (range, reason) in [
            (MdRange::new([0..1, two..one]), "`[0..1, 2..1]`: a range ends before it starts"),
            (MdRange::new([0..7, 0..1]), "the views that it writes span only [0..6, 0..40]"),
            (MdRange::new([0..1 << 32, 0..1 << 32]), "it has too many indices"),
            (MdRange::new([0..1, 0..1]).tile([1, 0]), "a tile of [1, 0] has no indices"),
        ] {
            let error = run(range).unwrap_err().to_string();
            assert!(error.ends_with(reason), "{error}");
        }
        // The last two reads both fail at the last row.
        for (rows, offset) in [(5..6, 2), (1..5, 3)] {
            let error = run(MdRange::new([rows, 0..40]).tile([4, 40])).unwrap_err();
            let Error::Fault { fault, .. } = error else { panic!("{error}") };
            let cause = FaultCause::IndexOutOfRange { index: 6, extent: 6 };
            assert_eq!((fault.cause, fault.location.line), (cause, line + offset));
        }
    }

    fn a_range_is_checked_against_indices_that_pass_the_greatest(exec) {
        const LAST: isize = isize::MAX - 1;
        let mut y = View::<u32, 2, _>::zeros(exec, "y", [1, 3])?.with_origin([0, LAST]);
        let mut run = |range: MdRange<2, isize>| exec.parallel_for(range.over(&mut y), kernel!(|_, y| *y = 1));
        let error = run(MdRange::new([0..1, 0..1])).unwrap_err().to_string();
        assert!(error.ends_with(&format!("span only [0..1, {LAST}..{}]", isize::MAX)), "{error}");
        run(MdRange::new([0..1, LAST..isize::MAX]))?;
        assert_eq!(y.base().to_vec()?, [1, 0, 0]);
    }

    #[allow(clippy::single_range_in_vec_init, reason = "a range for each axis")]
    fn offset_views_are_indexed_and_written_from_their_origin(exec) {
        let x = counting(exec, [4, 5], RowMajor)?.with_origin([-1, -2]);
        let mut y = OffsetView::<u32, 2, _>::zeros(exec, "y", [-1..3, -2..3])?;
        let shift = |y: &mut OffsetView<u32, 2, _>, range: MdRange<2, isize>| {
            exec.parallel_for(range.over(&mut *y), kernel!(|[i, j], y| *y = x[[i - 1, j + 1]]))?;
            y.base().to_vec()
        };
        let shifted = shift(&mut y, MdRange::new([0..2, -2..1]))?;
        assert_eq!(shifted, [0, 0, 0, 0, 0, 2, 3, 4, 0, 0, 7, 8, 9, 0, 0, 0, 0, 0, 0, 0]);
        assert_eq!((y.range(1), y.base_index([0, -2])), (-2..3, [1, 0]));
        let outside = shift(&mut y, MdRange::new([-1..0, 0..1])).unwrap_err().to_string();
        assert!(outside.contains("outside the ranges of an offset view at tests/grid/ranges.rs"), "{outside}");
        assert!(matches!(shift(&mut y, MdRange::new([-2..0, 0..1])), Err(Error::InvalidArgument { .. })));
        deep_copy(exec, &mut y.base_mut(), &x.base())?;
        assert_eq!(exec.parallel_reduce(0..1, Sum, kernel!(|_| y[[0, -2]]))?, 6);

        let (mut a, mut b) = (OffsetView::zeros(exec, "a", [-2..1])?, OffsetView::zeros(exec, "b", [-1..2])?);
        let error = exec.parallel_for((&mut a, &mut b), kernel!(|i, (a, b)| (*a, *b) = (i, i))).unwrap_err();
        assert!(error.to_string().ends_with("their indices start at both -2 and -1"), "{error}");
    }
}
