//! Flat launches: policies, the safe ways to write, and sizes.

mod common;

use common::*;
use granum::prelude::*;

#[derive(Clone, Copy, DeviceType)]
struct Dot<'a, M: MemorySpace> {
    a: ViewRef<'a, i64, 1, M>,
    b: ViewRef<'a, i64, 1, M>,
}

#[device]
impl<M: MemorySpace> Dot<'_, M> {
    fn call(&self, i: usize) -> i64 {
        self.a[i] * self.b[i]
    }
}

struct Simulation<M: MemorySpace> {
    position: View<f64, 1, M>,
    velocity: View<f64, 1, M>,
    step: f64,
    log: Vec<String>,
}

impl<M: MemorySpace> Simulation<M> {
    fn advance(&mut self, exec: &impl ExecutionSpace<Memory = M>) -> Result<()> {
        self.log.push("advanced".into());
        exec.parallel_for(&mut self.position, kernel!(|i, x| *x += self.step * self.velocity[i]))
    }
}

suite! {
    fn each_element_is_written_once_at_any_length(exec) {
        for len in [0, 1, 31, 256, 257, 70_001] {
            let mut y = View::zeros(exec, "y", [len])?;
            exec.parallel_for(&mut y, kernel!(|i, y| *y += 3 * i + 1))?;
            assert_same(&y.to_vec()?, &(0..len).map(|i| 3 * i + 1).collect::<Vec<_>>(), len);
        }
    }

    fn a_range_starts_where_it_says(exec) {
        let found = exec.parallel_reduce(5..9, (Sum, Min, ArgMax), kernel!(|i| (i, i, i % 7)))?;
        assert_eq!(found, (26, 5, Some((6, 6))));
        let (start, end) = (9, 5);
        let error = exec.parallel_for(start..end, kernel!(|_| ())).unwrap_err();
        assert!(matches!(error, Error::InvalidArgument { .. }), "{error}");
    }

    fn a_struct_can_be_the_kernel(exec) {
        let (a, b) = (View::from_slice(exec, "a", &[1, 2, 3])?, View::from_slice(exec, "b", &[4, 5, -6])?);
        assert_eq!(exec.parallel_reduce(0..3, Sum, Dot { a: a.view(), b: b.view() })?, -4);
    }

    fn a_kernel_captures_only_the_fields_that_it_names(exec) {
        let (position, velocity) = (View::zeros(exec, "x", [2])?, View::from_slice(exec, "v", &[2.0, -4.0])?);
        let mut simulation = Simulation { position, velocity, step: 0.5, log: vec![] };
        simulation.advance(exec)?;
        assert_eq!(simulation.position.to_vec()?, [1.0, -2.0]);
    }

    fn elements_rows_and_chunks_combine(exec) {
        let mut totals = View::zeros(exec, "totals", [3])?;
        let mut matrix = View::zeros_in(exec, "matrix", [3, 2], ColumnMajor)?;
        let mut ragged = View::zeros(exec, "ragged", [7])?;
        let parts = (&mut totals, matrix.rows_mut(), ragged.chunks_mut(3));
        exec.parallel_for(parts, kernel!(|i, (total, mut row, mut chunk)| {
            (row[0], row[1], *total) = (i, 10 + i, chunk.len());
            for j in 0..chunk.len() {
                chunk[j] = 10 * i + j;
            }
        }))?;
        assert_eq!(totals.to_vec()?, [3, 3, 1]);
        assert_eq!(matrix.to_vec()?, [0, 10, 1, 11, 2, 12]);
        assert_eq!(ragged.to_vec()?, [0, 1, 2, 10, 11, 12, 20]);
    }

    fn views_of_different_layouts_are_written_at_the_same_index(exec) {
        let mut rows = View::zeros(exec, "rows", [2, 3])?;
        let mut columns = View::zeros_in(exec, "columns", [2, 3], ColumnMajor)?;
        exec.parallel_for((&mut columns, &mut rows), kernel!(|[i, j], (a, b)| (*a, *b) = (10 * i + j, 10 * i + j)))?;
        assert_eq!(rows.to_vec()?, [0, 1, 2, 10, 11, 12]);
        assert_eq!(columns.to_vec()?, rows.to_vec()?);
    }

    fn every_index_of_a_matrix_with_long_rows_comes_once(exec) {
        let mut rows = View::zeros(exec, "rows", [3, 5000])?;
        exec.parallel_for(&mut rows, kernel!(|[i, j], x| *x += 5000 * i + j))?;
        assert_same(&rows.to_vec()?, &(0..15_000).collect::<Vec<_>>(), "long rows");
    }

    fn views_of_different_shapes_are_refused_untouched(exec) {
        let (mut a, mut b) = (View::from_slice(exec, "a", &[1, 2])?, View::from_slice(exec, "b", &[3])?);
        let error = exec.parallel_for((&mut a, &mut b), kernel!(|_, (a, b)| (*a, *b) = (0, 0))).unwrap_err();
        assert_eq!(error, Error::ShapeMismatch { label: "b".into(), expected: vec![2], found: vec![1] });
        assert!(exec.parallel_for(a.chunks_mut(0), kernel!(|_, _| ())).is_err());
        assert_eq!((a.to_vec()?, b.to_vec()?), (vec![1, 2], vec![3]));
    }

    fn a_reduction_can_write_and_leave_its_result_in_a_view(exec) {
        let mut y = View::from_slice(exec, "y", &[1.0, 2.0, 3.0])?;
        let mut results = View::zeros(exec, "results", [3])?;
        let square = kernel!(|_: usize, y: &mut f64| {
            *y *= *y;
            *y
        });
        exec.parallel_reduce_into(&mut y, Sum, square, &mut results.subview_mut(1)?)?;
        assert_eq!((y.to_vec()?, results.to_vec()?), (vec![1.0, 4.0, 9.0], vec![0.0, 14.0, 0.0]));
    }

    fn atomics_lose_no_update(exec) {
        const N: usize = 3000;
        let mut small = View::from_slice(exec, "small", &[0_i32, i32::MAX, i32::MIN, -1, 0, 0, 0, 7])?;
        let mut large = View::from_slice(exec, "large", &[0_u64, u64::MAX, 0, 0])?;
        let mut singles = View::from_slice(exec, "singles", &[0.0_f32, f32::INFINITY])?;
        let mut doubles = View::<f64, 1, _>::zeros(exec, "doubles", [1])?;
        let (a, b, c, d) = (small.atomic(), large.atomic(), singles.atomic(), doubles.atomic());
        let winners = exec.parallel_reduce(0..N, Sum, kernel!(|i| {
            let signed = i as i32 - 100;
            a.fetch_sub(0, 2);
            a.fetch_min(1, signed);
            a.fetch_max(2, -signed);
            a.fetch_and(3, !(1 << (i % 8)));
            a.fetch_or(4, 1 << (i % 5));
            a.fetch_xor(5, i as i32 + 1);
            b.fetch_add(0, 1 << 33);
            b.fetch_min(1, (1 << 40) + i as u64);
            b.fetch_max(2, (1 << 40) + i as u64);
            b.store(3, 9);
            c.fetch_add(0, 0.5);
            c.fetch_update(1, |old| old.min(signed as f32));
            d.fetch_add(0, 0.25);
            u32::from(a.compare_and_swap(6, 0, 1) == 0) + u32::from(a.swap(7, 8) == 7)
        }))?;
        let xor = (1..=N as i32).fold(0, |a, b| a ^ b);
        assert_eq!(winners, 2);
        assert_eq!(small.to_vec()?, [-6000, -100, 100, !255, 31, xor, 1, 8]);
        assert_eq!(large.to_vec()?, [3000 << 33, 1 << 40, (1 << 40) + 2999, 9]);
        assert_eq!((singles.to_vec()?, doubles.to_vec()?), (vec![1500.0, -100.0], vec![750.0]));
    }

    fn instances_wait_for_each_other(exec) {
        let (other, len) = (exec.instance()?, if is_reduced(exec) { 5000 } else { 1 << 22 });
        let mut x = View::<u64, 1, _>::zeros(exec, "x", [len])?;
        for round in 1..=4 {
            let (writer, reader) = if round % 2 == 0 { (exec, &other) } else { (&other, exec) };
            writer.parallel_for(&mut x, kernel!(|_, x| *x += 1))?;
            assert_eq!(reduce(reader, &x, Sum)?, round * len as u64);
        }
    }

    fn each_index_of_a_huge_launch_comes_once(exec) {
        let (teams, len) = if is_reduced(exec) { (300, 100_000) } else { (52_428_800 / 256, (1 << 32) + 1000) };
        let mut visits = View::<u8, 1, _>::zeros(exec, "visits", [teams * 256])?;
        exec.parallel_for(Teams::over(visits.chunks_mut(256), 256), kernel!(|team, mut chunk| {
            team.for_each_mut(&mut chunk, |_, visit| *visit += 1);
        }))?;
        assert_eq!(exec.parallel_reduce(0..teams * 256, (Min, Max), kernel!(|i| (visits[i], visits[i])))?, (1, 1));

        let expected = (len as u128 * (len as u128 - 1) / 2) as usize;
        assert_eq!(exec.parallel_reduce(0..len, Sum, kernel!(|i| i))?, expected);
        let mut last = View::<u32, 1, _>::zeros(exec, "last", [2000])?;
        let counts = last.atomic();
        exec.parallel_for(0..len, kernel!(|i| if i >= len - 2000 { counts.fetch_add(len - 1 - i, 1); }))?;
        assert_eq!(last.to_vec()?, [1; 2000]);
    }
}
