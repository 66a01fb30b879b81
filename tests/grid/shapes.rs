//! Resizing, reshaping and constant extents.

use granum::prelude::*;

use crate::common::*;
use crate::{counting, suite};

suite! {
    fn resizing_keeps_what_is_still_in_range(exec) {
        let mut x = counting(exec, [2, 3], RowMajor)?;
        let graph = exec.capture(|exec| x.fill(exec, 0))?;
        x.resize(exec, [3, 2])?;
        assert_eq!((x.label(), x.to_vec()?), ("counting", vec![1, 2, 4, 5, 0, 0]));
        assert!(matches!(graph.replay(), Err(Error::Resized { .. })));

        assert!(matches!(x.resize(exec, [1 << 40, 1 << 40]), Err(Error::OutOfMemory { .. })));
        assert!(matches!(exec.capture(|exec| x.resize(exec, [1, 1])), Err(Error::NotCapturable { .. })));
        // A GPU reports the fault late, and drops the copy that follows it.
        let faulty = exec.parallel_for(0..1, kernel!(|i| assert!(i > 0)));
        assert!(matches!(faulty.and_then(|()| x.resize(exec, [4, 4])), Err(Error::Fault { .. })));
        assert_eq!(x.to_vec()?, [1, 2, 4, 5, 0, 0]);

        x.resize(exec, [0, 2])?;
        x.resize(exec, [1, 2])?;
        assert_eq!(x.to_vec()?, [0, 0]);
    }

    fn other_shapes_share_the_memory(exec) {
        let mut x = counting(exec, [2, 6], RowMajor)?;
        let mut points = x.view_mut().into_shape([4, 3])?.into_arrays()?;
        exec.parallel_for(&mut points, kernel!(|_, point: &mut [u32; 3]| point[1] = 0))?;
        assert_eq!(points.subview(Step(1.., 2))?.into_components().to_vec()?, [4, 0, 6, 10, 0, 12]);
        assert_eq!(points.view().into_components().strides(), [3, 1]);
        assert_eq!(x.to_vec()?, [1, 0, 3, 4, 0, 6, 7, 0, 9, 10, 0, 12]);

        let columns = counting(exec, [2, 3], ColumnMajor)?;
        assert_eq!(columns.view().into_shape([6])?.to_vec()?, [1, 4, 2, 5, 3, 6]);
        let view = x.view();
        let errors = [view.into_shape([5, 2]).err(), view.into_arrays::<3, 1>().err(), view.into_fixed::<3>().err()];
        for error in errors {
            assert!(matches!(error, Some(Error::ShapeMismatch { .. })), "{error:?}");
        }
    }

    fn a_fixed_extent_is_a_constant_in_both_orders(exec) {
        let structures = counting(exec, [2, 3], RowMajor)?;
        let structures = structures.view().into_fixed::<3>()?;
        let mut arrays = View::zeros_in(exec, "arrays", [2, 3], Fixed::<3>::last(ColumnMajor))?;
        exec.parallel_for(arrays.rows_mut(), kernel!(|i, mut row| {
            // Only a loop of constant length can be unrolled.
            #[unroll]
            for c in 0..structures.row(i).extent(0) {
                row[c] = structures[[1 - i, 2 - c]];
            }
        }))?;
        assert_eq!((arrays.strides(), arrays.to_vec()?), ([1, 2], vec![6, 5, 4, 3, 2, 1]));
        let error = View::<u32, 2, _, _>::zeros_in(exec, "wide", [2, 4], Fixed::<3>::last(ColumnMajor)).unwrap_err();
        assert_eq!(error.to_string(), "`wide` has extents [2, 4], but [2, 3] are needed");
        assert!(ViewRef::from_shape(&[0; 4], [2, 2], Fixed::<3>::last(RowMajor)).is_err());
    }
}
