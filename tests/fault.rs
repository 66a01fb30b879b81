//! Faults inside kernels: the same error on every backend, and a space that stays usable.

mod common;

use common::*;
use granum::FaultCause::{self, Assertion, DivisionByZero, IndexOutOfRange};
use granum::prelude::*;

/// Checks that `launched`, or the next fence, reports this fault, and that the space goes on.
#[track_caller]
fn expect_fault(exec: &impl ExecutionSpace, launched: Result<()>, cause: FaultCause, line: u32) {
    match launched.and_then(|()| exec.fence()) {
        Err(Error::Fault { fault, .. }) => {
            assert_eq!(
                (fault.cause, fault.location.file, fault.location.line),
                (cause, file!(), line)
            );
        }
        other => panic!("{other:?} is not a fault"),
    }
    assert_eq!(reduce(exec, constant(10, 1), Sum), Ok(10));
}

const RATIO_LINE: u32 = line!() + 3;
#[device]
fn ratio<T: Integer>(a: T, b: T) -> T {
    a / b
}

/// The mean of integers.
#[derive(Clone, Copy, DeviceType)]
struct Mean;

const MEAN_LINE: u32 = line!() + 16;
#[device]
impl granum::Reducer<usize> for Mean {
    type Operator = <Sum as granum::Reducer<Pair<usize>>>::Operator;
    type Value = usize;
    type Output = usize;

    fn operator(&self) -> Self::Operator {
        granum::Reducer::<Pair<usize>>::operator(&Sum)
    }

    fn lift(&self, _: usize, item: usize) -> Pair<usize> {
        Pair(item, 1)
    }

    fn finish(&self, Pair(sum, count): Pair<usize>) -> usize {
        sum / count
    }

    #[host]
    fn output(mean: usize) -> usize {
        mean
    }
}

suite! {
    fn an_index_out_of_range_names_the_kernel_and_the_line(exec) {
        let x = View::<f64, 1, _>::zeros(exec, "x", [1000])?;
        let (line, kernel) = (line!(), kernel!("shifted", |i: usize| x[i + 1]));
        let error = exec.parallel_reduce(0..1000, Sum, kernel).unwrap_err();
        let expected = "kernel `shifted` faulted: index 1000 is out of range for extent 1000";
        assert_eq!(error.to_string(), format!("{expected} at {}:{line}", file!()));
    }

    fn each_dimension_array_and_atomic_is_checked(exec) {
        let mut matrix = View::<u32, 2, _>::zeros(exec, "matrix", [3, 4])?;
        let launched = exec.parallel_for(0..5, kernel!(|j| assert!(matrix[[0, j]] == 0)));
        expect_fault(exec, launched, IndexOutOfRange { index: 4, extent: 4 }, line!() - 1);
        let launched = exec.parallel_for(0..3, kernel!(|i| assert!([1, 2][i] > 0)));
        expect_fault(exec, launched, IndexOutOfRange { index: 2, extent: 2 }, line!() - 1);
        let cells = matrix.atomic();
        let launched = exec.parallel_for(0..1, kernel!(|i| cells.store([i - 1, 0], 1)));
        expect_fault(exec, launched, IndexOutOfRange { index: usize::MAX, extent: 3 }, line!() - 1);
    }

    fn a_bad_write_touches_no_neighbour(exec) {
        let mut x = View::<u8, 1, _>::zeros(exec, "x", [12])?;
        let mut middle = x.slice_mut(4..8)?;
        let launched = exec.parallel_for(middle.chunks_mut(4), kernel!(|_, mut chunk| chunk[4] = 1));
        expect_fault(exec, launched, IndexOutOfRange { index: 4, extent: 4 }, line!() - 1);
        assert_eq!(x.to_vec()?, [0; 12]);
    }

    fn division_by_zero_names_the_line_of_the_division(exec) {
        let mut y = View::zeros(exec, "y", [100])?;
        let launched = exec.parallel_for(&mut y, kernel!(|i, y| *y = ratio(7, i as i8 - 50)));
        expect_fault(exec, launched, DivisionByZero, RATIO_LINE);
        let launched = exec.parallel_for(&mut y, kernel!(|i, y| *y = y.rem_euclid(i as i8)));
        expect_fault(exec, launched, DivisionByZero, line!() - 1);
    }

    fn assertions_keep_their_text(exec) {
        let launched = exec.parallel_for(0..9, kernel!(|i| assert!(i != 4, "a \"quoted\" */ naïve\\")));
        expect_fault(exec, launched, Assertion("a \"quoted\" */ naïve\\"), line!() - 1);
        let launched = exec.parallel_for(0..9, kernel!(|i| assert_ne!(i, 8)));
        expect_fault(exec, launched, Assertion("`assert_ne!(i, 8)` failed"), line!() - 1);
        let launched = exec.parallel_for(0..9, kernel!(|i| { i.checked_sub(1).unwrap(); }));
        expect_fault(exec, launched, Assertion("called `unwrap` on `None`"), line!() - 1);
    }

    fn later_launches_do_nothing_until_the_fault_is_reported(exec) {
        let mut y = View::<u32, 1, _>::zeros(exec, "y", [500])?;
        let both = exec.parallel_for(0..1, kernel!(|_| panic!("first"))).and_then(|()| {
            y.fill(exec, 1)?;
            exec.parallel_for(Teams::over(&mut y, 8), kernel!(|_, y| *y = 2))
        });
        expect_fault(exec, both, Assertion("first"), line!() - 4);
        assert_eq!(y.to_vec()?, [0; 500]);
    }

    fn reading_a_view_reports_its_writers_fault(exec) {
        let mut y = View::zeros(exec, "y", [4])?;
        let read = exec.parallel_for(&mut y, kernel!(|i, y| *y = 1 / i)).and_then(|()| y.to_vec());
        expect_fault(exec, read.map(drop), DivisionByZero, line!() - 1);
    }

    fn a_faulting_lane_does_not_hang_its_team(exec) {
        for width in [8, 64] {
            let line = line!() + 5;
            let launched = exec.parallel_for(Teams::new(20, 128), kernel!(|team| {
                let mut done = team.scratch::<u32>(1);
                let flag = done.atomic();
                let check = |warp: Warp| {
                    warp.for_each_lane(|lane| assert!(lane.team_rank() != 77 || team.rank() != 3, "lane"));
                    flag.fetch_add(0, warp.reduce(0..warp.size(), Sum, |_| 1));
                };
                if width == 8 { team.for_each_warp(8, check) } else { team.for_each_warp(64, check) }
                // This never ends in a team that goes on without its faulted warp.
                while flag.load(0) != 128 {}
            }));
            expect_fault(exec, launched, Assertion("lane"), line);
        }
    }

    fn teams_that_wait_for_a_faulted_one_give_up(exec) {
        if exec.properties().forward_progress {
            let mut state = View::<u32, 1, _>::zeros(exec, "state", [2])?;
            let (state, line) = (state.atomic(), line!() + 6);
            let launched = exec.parallel_for(Teams::new(64, 32), kernel!(|_| {
                let ticket = state.fetch_add(0, 1);
                while state.load_acquire(1) != ticket {
                    granum::spin_wait();
                }
                assert!(ticket != 5, "chain");
                state.store_release(1, ticket + 1);
            }));
            expect_fault(exec, launched, Assertion("chain"), line);
        }
    }

    fn a_fault_in_a_scan_or_its_operator_is_reported(exec) {
        let mut y = View::zeros(exec, "y", [100_000])?;
        let launched = inclusive_scan(exec, computed(100_000, kernel!(|i| 9 / (i ^ 9000))), &mut y, Sum);
        expect_fault(exec, launched, DivisionByZero, line!() - 1);
        let bounded = Fold::new(0, kernel!(|a: usize, b: usize| { assert!(a + b < 50_000, "full"); a + b }));
        expect_fault(exec, inclusive_scan(exec, constant(100_000, 1), &mut y, bounded), Assertion("full"), line!() - 1);
        expect_fault(exec, reduce(exec, constant(100_000, 1), bounded).map(drop), Assertion("full"), line!() - 2);
    }

    fn a_fault_in_finishing_a_reduction_is_reported(exec) {
        assert_eq!(exec.parallel_reduce(0..5, Mean, kernel!(|i| i))?, 2);
        let of_nothing = exec.parallel_reduce(0..0, Mean, kernel!(|i| i));
        expect_fault(exec, of_nothing.map(drop), DivisionByZero, MEAN_LINE);
        expect_fault(exec, reduce(exec, constant(0, 1), Mean).map(drop), DivisionByZero, MEAN_LINE);
    }

    fn a_kernel_that_no_gpu_can_run_is_refused_on_every_backend(exec) {
        let mut y = View::from_slice(exec, "y", &[7])?;
        let error = exec.parallel_for(Teams::over(&mut y, 4), kernel!(|team, y| {
            *y = team.scratch::<u8>(team.rank() + 1).len();
        }));
        assert!(matches!(error, Err(Error::InvalidKernel { location, .. }) if location.line == line!() - 2));
        assert_eq!(y.to_vec()?, [7]);
    }
}

#[test]
#[should_panic(expected = "division by zero")]
fn outside_a_launch_a_fault_is_a_panic() {
    ratio(1, 0);
}
