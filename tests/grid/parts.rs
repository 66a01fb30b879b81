//! Rows, columns, tiles and halves.

use granum::prelude::*;

use crate::common::*;
use crate::{counting, indices, suite};

suite! {
    fn kernels_take_sections_of_what_they_read_and_write(exec) {
        let cube = counting(exec, [2, 3, 4], ColumnMajor)?;
        let mut planes = View::zeros(exec, "planes", [2, 4, 3])?;
        let mut columns = View::zeros(exec, "columns", [3, 2])?;
        exec.parallel_for((planes.rows_mut(), columns.columns_mut()), kernel!(|i, (mut plane, mut column)| {
            let source = cube.row(i);
            plane.row_mut(0).assign(source.column(3).to_array::<3>());
            plane.column_mut(2).span_mut(1..3).assign(source.row(1).span(2..4).to_array::<2>());
            plane.window_mut([2, 0], [2, 2]).index_axis_mut(i, 1)[1] = cube.index_axis(1, 2)[[i, 0]];
            column.assign(cube.window([i, 0, 1], [1, 3, 2]).column(1).row(0).to_array::<3>());
        }))?;
        let plane = |first: u32| [4, 8, 12, 0, 0, 7, 0, 0, 8, 0, 9, 0].map(|x| if x == 0 { 0 } else { first + x });
        assert_eq!(planes.to_vec()?, [plane(0), plane(12)].concat());
        assert_eq!(columns.to_vec()?, [3, 15, 7, 19, 11, 23]);
        assert_eq!(cube.row(1).column(2).to_vec()?, [15, 19, 23]);
    }

    fn a_section_outside_its_view_is_a_fault_at_the_callers_line(exec) {
        let x = counting(exec, [3, 4], RowMajor)?;
        for (row, start, end, cause) in [
            (3, 0, 2, "index 3 is out of range for extent 3"),
            (0, 3, 5, "a range is reversed or reaches outside its view"),
            (0, 2, 1, "a range is reversed or reaches outside its view"),
            (0, usize::MAX, 1, "a range is reversed or reaches outside its view"),
            (0, 1, 4, "the view and the array differ in length"),
        ] {
            let (line, read) = (line!(), kernel!(|_: usize| x.row(row).span(start..end).to_array::<2>()[1]));
            let error = exec.parallel_reduce(0..1, Sum, read).unwrap_err().to_string();
            assert!(error.ends_with(&format!("{cause} at {}:{line}", file!())), "{error}");
        }
    }

    fn each_team_writes_and_reduces_its_own_tile(exec) {
        let x = counting(exec, [7, 10], RowMajor)?;
        let mut y = View::zeros_in(exec, "y", [7, 10], ColumnMajor)?;
        let mut sizes = View::zeros(exec, "sizes", [3, 3])?;
        let mut run = |tile| {
            let teams = Teams::over((y.tiles_mut(tile), &mut sizes), 8);
            exec.parallel_reduce(teams, Sum, kernel!(|team, ((corner, mut tile), size)| {
                let source = x.window(corner, tile.extents());
                let lower = MdRange::new([1..tile.extent(0), 0..tile.extent(1)]);
                team.for_each_mut(lower.over(&mut tile), |index, y| *y = source[index]);
                *size = tile.len();
                corner[0] + corner[1]
            }))
        };
        assert_eq!(run([3, 4])?, 3 * (3 + 6) + 3 * (4 + 8));
        assert!(run([3, 0]).unwrap_err().to_string().ends_with("its tiles have no elements"));
        assert!(run([4, 4]).unwrap_err().to_string().contains("`sizes` has extents [3, 3]"));
        let expected = indices([7, 10]).zip(1..).map(|([i, _], x)| if i % 3 == 0 { 0 } else { x });
        assert_eq!(y.to_vec()?, expected.collect::<Vec<u32>>());
        assert_eq!(sizes.to_vec()?, [12, 12, 6, 12, 12, 6, 4, 4, 2]);
    }

    fn ghost_cells_and_colours_are_written_from_the_rest(exec) {
        let mut x = counting(exec, [2, 5], RowMajor)?;
        let (cells, mut ghosts) = x.view_mut().into_split_along(1, 4)?;
        deep_copy(exec, &mut ghosts, &cells.slice_along(1, ..1)?)?;
        let (red, mut black) = x.view_mut().into_even_odd(1)?;
        exec.parallel_for(&mut black, kernel!(|[i, j], x| *x = 10 * red[[i, j]] + red[[i, j + 1]]))?;
        assert_eq!(x.to_vec()?, [1, 13, 3, 31, 1, 6, 68, 8, 86, 6]);

        for (rows, halves) in [(0, (0, 0)), (1, (5, 0)), (2, (5, 5))] {
            let (even, odd) = x.slice(..rows)?.into_even_odd(0)?;
            assert_eq!((even.len(), odd.len()), halves);
        }
        let view = x.view();
        for error in [view.into_split_along(2, 0), view.into_split_along(1, 6), view.into_even_odd(2)] {
            assert!(matches!(error, Err(Error::InvalidArgument { .. })));
        }
    }
}
