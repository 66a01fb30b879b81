//! `ScatterView`.

use granum::algorithms::containers::ScatterReducer;

use crate::*;

suite! {
    fn sums_match_whether_or_not_copies_are_taken(exec) {
        let (mut rng, many) = (rng(4), size(exec, 200_000));
        // Few updates of many elements stay atomic, and so do all in a view too large for copies.
        for (len, updates) in [(0, 0), (1, many), (300, many), (many, 50), (140_000, many)] {
            let places: Vec<usize> = (0..updates).map(|_| rng.random_range(0..len)).collect();
            let place = View::from_slice(exec, "places", &places)?;
            let mut sums = View::from_slice(exec, "sums", &vec![0.5; len])?;
            let mut add = |exec: &E, shift: usize| {
                ScatterView::scope(exec, &mut sums, Sum, |sums| {
                    let add = kernel!(|i: usize| sums.add(place[i] + shift, i as f64));
                    exec.parallel_for(0..updates / 2, add)?;
                    exec.parallel_for(updates / 2..updates, add)
                })
            };
            add(exec, 0)?;
            let graph = exec.capture(|exec| add(exec, 0))?;
            graph.replay()?;
            graph.replay()?;
            if updates > 0 {
                expect_error(exec, add(exec, len), "out of range");
            }
            let mut expected = vec![0.5; len];
            places.iter().enumerate().for_each(|(i, &at)| expected[at] += 3.0 * i as f64);
            assert_same(&sums.to_vec()?, &expected, (len, updates));
        }
    }

    fn extremes_of_two_views_of_any_layout_share_a_launch(exec) {
        let mut values: Vec<f32> = samples(&mut rng(5), size(exec, 100_000));
        values[7] = f32::NAN;
        let x = View::from_slice(exec, "x", &values)?;
        let mut least = View::<f32, 2, _, _>::zeros_in(exec, "least", [2, 3], ColumnMajor)?;
        let mut wide = View::<i32, 2, _>::zeros(exec, "wide", [2, 6])?;
        let mut greatest = wide.subview_mut((.., Step(.., 2)))?;
        greatest.fill(exec, i32::MIN)?;
        ScatterView::scope(exec, &mut least, Min, |least| {
            ScatterView::scope(exec, &mut greatest, Max, |greatest| {
                exec.parallel_for(0..x.len(), kernel!(|i| {
                    least.update([i % 6 / 3, i % least.extents()[1]], x[i]);
                    greatest.update([i % 6 / 3, i % 3], x[i] as i32 - 2000);
                }))
            })
        })?;
        let (least, wide) = (least.to_vec()?, wide.to_vec()?);
        for at in 0..6 {
            let own = || values.iter().skip(at).step_by(6);
            let expected = own().fold(0.0, |least, &x| x.min(least));
            assert!(if at == 7 % 6 { least[at].is_nan() } else { least[at] == expected });
            assert_eq!(wide[2 * at..][..2], [own().map(|&x| x as i32 - 2000).max().unwrap(), 0]);
        }
    }

    fn a_graph_captured_in_a_scope_replays_only_there(exec) {
        let mut sum = View::<u32, 1, _>::zeros(exec, "sum", [1])?;
        let graph = ScatterView::scope(exec, &mut sum, Sum, |sum| {
            let graph = exec.capture(|exec| exec.parallel_for(0..100, kernel!(|_| sum.add(0, 1))))?;
            graph.replay().map(|()| graph)
        })?;
        assert!(matches!(graph.replay(), Err(Error::Resized { .. })));
        assert_eq!(sum.to_vec()?, [100]);
    }
}

/// A reducer that cannot fill a copy, and shows whether one is read.
#[derive(Clone, Copy, DeviceType)]
struct NoNeutral;

#[device]
impl ScatterReducer<u32> for NoNeutral {
    fn neutral(self) -> u32 {
        panic!("it has none")
    }

    fn merge(self, _: u32, _: u32) -> u32 {
        7
    }
}

#[test]
fn a_copy_that_was_never_filled_is_not_read() -> Result<()> {
    let exec = &Rayon::new();
    let mut x = View::<u32>::zeros(exec, "x", [1])?;
    ScatterView::scope(exec, &mut x, NoNeutral, |x| {
        expect_error(exec, exec.parallel_for(0..1, kernel!(|i| x.update(i, 1))), "it has none");
        Ok(())
    })?;
    assert_eq!(x.to_vec()?, [0]);
    Ok(())
}

#[test]
fn more_threads_than_copies_and_seats_lose_nothing() -> Result<()> {
    let exec = &Rayon::with_threads(2);
    let mut counts = View::<u64>::zeros(exec, "counts", [5])?;
    ScatterView::scope(exec, &mut counts, Sum, |counts| {
        let count = || exec.parallel_for(0..5000, kernel!(|i| counts.add(i % 5, 1)));
        std::thread::scope(|threads| {
            let threads: Vec<_> = (0..20).map(|_| threads.spawn(count)).collect();
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })
    })?;
    assert_eq!(counts.to_vec()?, [20_000; 5]);
    Ok(())
}
