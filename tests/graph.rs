//! Algorithms captured in graphs.

mod common;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Barrier;
use std::thread;

use common::*;
use granum::Workspace;
use granum::prelude::*;
use rand::seq::{IndexedRandom, SliceRandom};

/// Captures a merge sort and a search of its output, and replays them on new data.
fn sort_and_search(exec: &impl ExecutionSpace, len: usize, replays: u64) -> Result<()> {
    const NEEDLES: usize = 100;
    let exec = &exec.instance()?;
    let mut keys = View::from_slice(exec, "keys", &vec![1; len])?;
    let mut needles = View::from_slice(exec, "needles", &[1; NEEDLES])?;
    let mut sorted = View::zeros(exec, "sorted", [len])?;
    let mut found = View::<i32, 1, _>::zeros(exec, "found", [NEEDLES])?;
    let less = kernel!(|a: i32, b: i32| a < b);

    let sort_bytes = MergeSort::new((&keys, &mut sorted), less).workspace_bytes(exec);
    let search_bytes = Search::new(&sorted, &needles).by(less).workspace_bytes(exec);
    let mut workspace = Workspace::new(exec, sort_bytes.max(search_bytes))?;
    let graph = exec.capture(|exec| {
        let sort = MergeSort::new((&keys, &mut sorted), less);
        assert_eq!(sort.workspace_bytes(exec), sort_bytes);
        sort.workspace(&mut workspace).run(exec)?;
        let search = Search::new(&sorted, &needles).by(less);
        assert_eq!(search.workspace_bytes(exec), search_bytes);
        search.workspace(&mut workspace).binary_search(exec, &mut found)
    })?;
    drop(workspace);
    assert_same(&sorted.to_vec()?, &vec![0; len], "nothing runs during capture");
    assert_eq!(found.to_vec()?, [0; NEEDLES]);

    for mut rng in (0..replays).map(rng) {
        let mut data: Vec<i32> = (0..len).map(|_| rng.random_range(-10_000..=10_000)).collect();
        let needle = |i| match i % 2 {
            0 => *data.choose(&mut rng).unwrap(),
            _ => rng.random_range(10_000..20_000),
        };
        let mut sought: Vec<_> = (0..NEEDLES).map(needle).collect();
        sought.shuffle(&mut rng);
        deep_copy(exec, &mut keys, &ViewRef::from(&data[..]))?;
        deep_copy(exec, &mut needles, &ViewRef::from(&sought[..]))?;
        graph.replay()?;
        data.sort();
        assert_same(&sorted.to_vec()?, &data, len);
        let expected: Vec<_> = sought.iter().map(|x| i32::from(data.contains(x))).collect();
        assert_eq!(found.to_vec()?, expected);
    }
    Ok(())
}

#[device]
fn scramble(x: u32) -> u32 {
    (x ^ x >> 15).wrapping_mul(0x2c1b_3c6d).wrapping_add(1)
}

suite! {
    fn a_replay_keeps_its_place_among_launches(exec) {
        let (rounds, work) = if is_reduced(exec) { (3, 10) } else { (50, 20_000) };
        let mut x = View::<u32, 1, _>::zeros(exec, "x", [1])?;
        // It reads at once and writes late, so any overlap with a neighbour loses a step.
        let advance = kernel!(|_: usize, x: &mut u32| *x = (0..work).fold(*x, |x, _| scramble(x)));
        let graph = exec.capture(|exec| exec.parallel_for(&mut x, advance))?;
        for _ in 0..rounds {
            exec.parallel_for(&mut x, advance)?;
            graph.replay()?;
            graph.replay()?;
        }
        assert_eq!(x.to_vec()?, [(0..3 * rounds * work).fold(0, |x, _| scramble(x))]);
    }

    fn no_thread_runs_the_rest_of_what_it_began_to_record(exec) {
        let (mut x, turn) = (View::<u32, 1, _>::zeros(exec, "x", [1])?, &Barrier::new(2));
        let outcomes = thread::scope(|scope| {
            let (x, mut other) = (&mut x, None);
            let graph = exec.capture(|exec| {
                let exec = exec.clone();
                other = Some(scope.spawn(move || {
                    let first = x.fill(&exec, 1);
                    turn.wait();
                    turn.wait();
                    (first, x.fill(&exec, 2))
                }));
                turn.wait();
                Ok(())
            });
            turn.wait();
            graph.map(|_| other.unwrap().join().unwrap())
        })?;
        assert!(matches!(outcomes, (Ok(()), Err(Error::NotCapturable { .. }))), "{outcomes:?}");
        assert_eq!(x.to_vec()?, [0]);
    }

    fn a_graph_over_an_empty_view_learns_of_a_resize(exec) {
        let empty = View::<u32, 1, _>::zeros(exec, "empty", [0])?;
        let mut x = View::<u32, 1, _>::zeros(exec, "x", [0])?;
        let graphs = [
            exec.capture(|exec| exec.parallel_for(&mut x, kernel!(|_, x| *x += 1)))?,
            exec.capture(|exec| x.fill(exec, 0))?,
            exec.capture(|exec| deep_copy(exec, &mut x, &empty))?,
        ];
        graphs.iter().try_for_each(granum::Graph::replay)?;
        x.resize(exec, [4])?;
        for graph in graphs {
            assert_eq!(graph.replay(), Err(Error::Resized { label: "x".into() }));
        }
    }

    fn a_panic_ends_a_capture(exec) {
        let (mut x, mut kept) = (View::<u32, 1, _>::zeros(exec, "x", [1])?, None);
        let record = |exec: &E| {
            x.fill(kept.insert(exec.clone()), 1)?;
            resume_unwind(Box::new(()))
        };
        assert!(catch_unwind(AssertUnwindSafe(|| exec.capture(record))).is_err());
        x.fill(&kept.unwrap(), 2)?;
        assert_eq!(x.to_vec()?, [2]);
    }

    fn a_sort_and_a_search_replay_on_new_data(exec) {
        sort_and_search(exec, 4096, 5)?;
    }

    fn a_sort_of_several_passes_replays_too(exec) {
        sort_and_search(exec, 20_011, 2)?;
    }

    fn two_reductions_replay_amid_allocations_and_other_work(exec) {
        const LEN: usize = 50_021;
        let mut x = View::<i64, 1, _>::zeros(exec, "x", [LEN])?;
        let mut y = View::<i64, 1, _>::zeros(exec, "y", [LEN])?;
        let (mut sum, mut least) = (View::zeros(exec, "sum", [])?, View::zeros(exec, "least", [])?);
        let graph = exec.capture(|exec| {
            exec.parallel_reduce_into(0..LEN, Sum, kernel!(|i| x[i]), &mut sum)?;
            exec.parallel_reduce_into(0..LEN, Min, kernel!(|i| y[i]), &mut least)
        })?;
        for round in 1..=5_i64 {
            exec.parallel_for((&mut x, &mut y), kernel!(|i, (x, y)| {
                (*x, *y) = (round, -round * i as i64);
            }))?;
            let other = View::from_slice(exec, "other", &vec![-1_i64; 16 << (2 * round)])?;
            graph.replay()?;
            let total = exec.parallel_reduce(0..other.len(), Sum, kernel!(|i| other[i]))?;
            assert_eq!(total, -(16 << (2 * round)));
            assert_eq!(sum.to_vec()?, [round * LEN as i64]);
            assert_eq!(least.to_vec()?, [-round * (LEN as i64 - 1)]);
        }
    }
}

#[device]
fn first<'a>(x: &'a ViewRef<'_, u32>) -> &'a u32 {
    &x[0]
}

#[device]
fn clear(mut x: ViewMut<'_, u32>) {
    x[0] = 0;
}

#[test]
fn host_calls_of_device_code_keep_clear_of_replays() -> Result<()> {
    let panics = |call: &mut dyn FnMut()| catch_unwind(AssertUnwindSafe(call)).is_err();
    let exec = Rayon::new();
    let (mut x, mut y) = (View::from_slice(&exec, "x", &[1])?, View::from_slice(&exec, "y", &[2])?);
    let mut chunked = DynamicView::<u32, _>::new(&exec, "chunked", 4, 8)?;
    chunked.resize(&exec, 1)?;
    let graph = exec.capture(|exec| {
        let step = &x.view();
        exec.parallel_for((&mut y, &mut chunked), kernel!(|_, (y, _)| *y += first(&step)))?;
        assert!(panics(&mut || assert_eq!(*first(&y.view()), 2)), "a reference could outlive this");
        Ok(())
    })?;
    graph.replay()?;

    assert_eq!(*first(&x.view()), 1);
    assert!(panics(&mut || clear(x.view_mut())));
    assert!(panics(&mut || y.atomic().store(0, 9)));
    assert!(panics(&mut || _ = kernel!(|| y[0]).run(())));
    assert!(panics(&mut || _ = kernel!(|| chunked[0]).run(())));
    let guard = y.host();
    assert_eq!(*first(&guard.view()), 3);
    assert!(matches!(graph.replay(), Err(Error::InUse { .. })));
    drop(guard);
    clear(x.host_mut().view_mut());

    graph.replay()?;
    drop(graph);
    assert_eq!(*first(&y.view()), 3);
    Ok(())
}

/// Calls `check` many times on one thread, while this one replays `graph` whenever it can.
fn amid_replays(graph: &granum::Graph, mut check: impl FnMut() -> Result<()> + Send) -> Result<()> {
    thread::scope(|scope| {
        let checks = scope.spawn(move || (0..2000).try_for_each(|_| check()));
        while !checks.is_finished() {
            assert!(matches!(graph.replay(), Ok(()) | Err(Error::InUse { .. })));
        }
        checks.join().unwrap()
    })
}

#[test]
fn no_replay_moves_the_bound_that_find_searches_up_to() -> Result<()> {
    let exec = &Rayon::new();
    let (x, mut index) = (View::from_slice(exec, "x", &[1, 2])?, View::zeros(exec, "index", [])?);
    let graph = exec.capture(|exec| index.fill(exec, usize::MAX))?;
    let items = computed(2, kernel!(|i| x[i]));
    amid_replays(&graph, || Find::unsorted(items, Ascending).run_into(exec, &mut index))
}

#[test]
fn no_replay_overwrites_a_workspace_between_an_algorithms_launches() -> Result<()> {
    let exec = &Rayon::new();
    let (room, order) =
        (&mut Workspace::new(exec, 1024)?, View::from_slice(exec, "order", &[1, 0])?);
    let (mut x, mut other) =
        (View::zeros(exec, "x", [2])?, View::<i32>::zeros(exec, "other", [2])?);
    let graph = exec.capture(|exec| Permute::new(&order, &mut other).workspace(room).run(exec))?;
    amid_replays(&graph, || {
        // A sink that is not contiguous is filled from the workspace.
        let (keys, sink) = (constant(2, 7), x.view_mut().into_strided());
        RadixSort::new((keys, sink)).workspace(room).run(exec)?;
        MergeSort::new(x.view_mut().into_strided(), Ascending).workspace(room).run(exec)?;
        Permute::new(&order, &mut x).workspace(room).run(exec)?;
        assert_eq!(x.to_vec()?, [7, 7]);
        Ok(())
    })
}
