//! `Rayon` keeps the promises of a backend.

extern crate granum_core as granum;

use std::alloc::Layout;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use granum::memory::{Allocation, Memory, Region};
use granum::prelude::*;
use granum::space::{Backend, HostLauncher};
use granum::{Error, FaultCause, Prefix, Result, Workers};
use granum_backend_rayon::Rayon;

const THREADS: [usize; 4] = [1, 2, 3, 16];
/// Either side of each change of method.
const SIZES: [usize; 13] =
    [0, 1, 2, 7, 129, 1000, 1024, 1025, 8193, 16383, 16385, 262_145, 1_000_003];

/// The composition of maps `x ↦ a·x + b`, which does not commute.
#[derive(Clone, Copy, DeviceType)]
struct Compose;

#[device]
impl Operator for Compose {
    type Value = (u32, u32);

    fn identity(&self) -> (u32, u32) {
        (1, 0)
    }

    fn combine(&self, f: (u32, u32), g: (u32, u32)) -> (u32, u32) {
        (f.0 * g.0, f.1 * g.0 + g.1)
    }
}

fn compose(f: (u32, u32), g: (u32, u32)) -> (u32, u32) {
    (f.0.wrapping_mul(g.0), f.1.wrapping_mul(g.0).wrapping_add(g.1))
}

fn noise(index: usize) -> u32 {
    ((index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_pow(3) >> 32) as u32
}

fn cause<T: std::fmt::Debug>(result: Result<T>) -> FaultCause {
    match result {
        Err(Error::Fault { fault, .. }) => fault.cause,
        other => panic!("expected a fault, got {other:?}"),
    }
}

#[test]
fn ranges_and_teams_visit_each_index_once() -> Result<()> {
    for exec in THREADS.map(Rayon::with_threads) {
        for len in SIZES {
            let mut x = View::<usize>::zeros(&exec, "x", [len])?;
            // Repeats take the paths that a known cost selects.
            for _ in 0..3 {
                exec.parallel_for(&mut x, kernel!(|i, x| *x += i))?;
            }
            exec.parallel_for(
                Teams::over(x.chunks_mut(100), 32),
                kernel!(|team, mut chunk| {
                    team.for_each_mut(&mut chunk, |_, x| *x += team.rank());
                }),
            )?;
            assert!(
                x.to_vec()?.into_iter().eq((0..len).map(|i| 3 * i + i / 100)),
                "{exec:?} {len}"
            );
        }
    }
    Ok(())
}

#[test]
fn operators_that_do_not_commute_apply_in_order() -> Result<()> {
    for exec in THREADS.map(Rayon::with_threads) {
        for len in SIZES {
            let maps: Vec<_> = (0..len).map(|i| (noise(i) | 1, noise(i + len))).collect();
            let mut total = (1, 0);
            let step = |&map| {
                let before = total;
                total = compose(total, map);
                (before, total)
            };
            let expected: Vec<_> = maps.iter().map(step).collect();

            let x = View::from_slice(&exec, "maps", &maps)?;
            assert_eq!(exec.parallel_reduce(0..len, Compose, kernel!(|i| x[i]))?, total);
            let mut prefixes = View::zeros(&exec, "prefixes", [len])?;
            let write =
                kernel!(|_: usize, both: &mut ((u32, u32), (u32, u32)), p: Prefix<(u32, u32)>| {
                    *both = (p.exclusive, p.inclusive);
                });
            exec.parallel_scan(&mut prefixes, Compose, kernel!(|i| x[i]), write)?;
            assert!(prefixes.to_vec()? == expected, "{exec:?} {len}");
        }
    }
    Ok(())
}

fn sum_and_scan(exec: &Rayon, items: &[f32]) -> Result<(f32, Vec<f32>)> {
    let x = View::from_slice(exec, "x", items)?;
    let mut prefixes = View::zeros(exec, "prefixes", [x.len()])?;
    let write = kernel!(|_: usize, y: &mut f32, prefix: Prefix<f32>| *y = prefix.inclusive);
    exec.parallel_scan(&mut prefixes, Sum, kernel!(|i| x[i]), write)?;
    Ok((exec.parallel_reduce(0..x.len(), Sum, kernel!(|i| x[i]))?, prefixes.to_vec()?))
}

#[test]
fn float_sums_are_accurate_and_the_same_at_any_thread_count() -> Result<()> {
    let spaces = THREADS.map(Rayon::with_threads);
    for len in SIZES {
        let items: Vec<f32> = (0..len).map(|i| 0.1 + (noise(i) % 1000) as f32 * 1e-6).collect();
        let (sum, prefixes) = sum_and_scan(&spaces[0], &items)?;
        let mut exact = 0.0;
        for (&item, &prefix) in items.iter().zip(&prefixes) {
            exact += f64::from(item);
            assert!((f64::from(prefix) - exact).abs() <= 1e-6 * exact, "{prefix} for {exact}");
        }
        assert!((f64::from(sum) - exact).abs() <= 3e-7 * exact, "{sum} for {exact}");
        for exec in &spaces {
            assert!(sum_and_scan(exec, &items)? == (sum, prefixes.clone()), "{exec:?} {len}");
        }
    }
    Ok(())
}

/// Plain scalar code gives the same bits, so the vector width cannot matter.
#[test]
fn a_float_sum_follows_a_fixed_tree() -> Result<()> {
    fn by_halves(mut items: Vec<f32>) -> f32 {
        while items.len() > 1 {
            let back = items.split_off(items.len() / 2);
            items.iter_mut().zip(back).for_each(|(a, b)| *a += b);
        }
        items[0]
    }
    let items: Vec<f32> = (0..1 << 16).map(|i| noise(i) as i32 as f32).collect();
    let expected = by_halves(items.chunks(1024).map(|group| by_halves(group.into())).collect());
    assert_eq!(sum_and_scan(&Rayon::new(), &items)?.0.to_bits(), expected.to_bits());
    Ok(())
}

#[test]
fn a_fault_stops_any_launch_and_leaves_the_space_usable() -> Result<()> {
    let out_of_range = FaultCause::IndexOutOfRange { index: 3, extent: 3 };
    for exec in THREADS.map(Rayon::with_threads) {
        let x = View::from_slice(&exec, "x", &[1_u64, 2, 3])?;
        // Running these to their end would take days.
        let endless = 1_usize << 50;
        let item = kernel!(|i: usize| x[if i == 70_000 { 3 } else { i % 3 }]);
        assert_eq!(cause(exec.parallel_reduce(0..endless, Sum, item)), out_of_range);
        let each = kernel!(|i: usize| assert!(item.call(i) > 0));
        assert_eq!(cause(exec.parallel_for(0..endless, each)), out_of_range);
        let team = kernel!(|team: Team| each.call(team.rank()));
        assert_eq!(cause(exec.parallel_for(Teams::new(endless, 4), team)), out_of_range);
        let ignore = kernel!(|_: usize, _: Prefix<u64>| {});
        assert_eq!(cause(exec.parallel_scan(0..1 << 26, Sum, item, ignore)), out_of_range);
        assert_eq!(exec.parallel_reduce(0..3, Sum, item)?, 6);
    }
    Ok(())
}

#[test]
fn a_fault_in_a_task_ends_its_job() -> Result<()> {
    static PASSES: AtomicUsize = AtomicUsize::new(0);
    fn job(divide: impl Kernel<(usize,), Output = usize>, workers: &dyn Workers) {
        for first in [1, 0] {
            workers.run(40, &|task| assert!(divide.run((first + task,)) > 0));
            PASSES.fetch_add(1, Relaxed);
        }
    }
    let divide = kernel!(|i: usize| 100 / i);
    // SAFETY: the job has no views.
    let result = unsafe { Rayon::with_threads(3).launch_job("job", divide, job) };
    assert_eq!(cause(result), FaultCause::DivisionByZero);
    assert_eq!(PASSES.load(Relaxed), 1);
    Ok(())
}

#[test]
fn a_kernel_that_no_gpu_can_run_is_refused_every_time() -> Result<()> {
    let exec = Rayon::new();
    let mut x = View::<usize>::zeros(&exec, "x", [2])?;
    for _ in 0..2 {
        let sized_at_run_time = kernel!(|team: Team, mut chunk: ViewMut<usize>| {
            let scratch = team.scratch::<u8>(team.rank() + 1);
            team.for_each_mut(&mut chunk, |_, x| *x = scratch.len());
        });
        let result = exec.parallel_for(Teams::over(x.chunks_mut(1), 4), sized_at_run_time);
        assert!(matches!(result, Err(Error::InvalidKernel { .. })), "{result:?}");
    }
    assert_eq!(x.to_vec()?, [0, 0]);
    Ok(())
}

#[test]
fn a_graph_owns_its_kernels_and_views() -> Result<()> {
    let exec = Rayon::with_threads(3);
    let len = 50_000;
    let mut x = View::from_slice(&exec, "x", &vec![1_u64; len])?;
    let mut total = View::<u64, 0>::zeros(&exec, "total", [])?;
    let graph = exec.capture(|exec| {
        let mut doubled = View::<u64>::zeros(exec, "doubled", [len])?;
        exec.parallel_for(&mut doubled, kernel!(|i, y| *y += 2 * x[i]))?;
        exec.parallel_reduce_into(0..len, Sum, kernel!(|i| doubled[i]), &mut total)?;
        deep_copy(exec, &mut x, &doubled)
    })?;
    assert_eq!(total.to_vec()?, [0]);
    for factor in [2, 4, 8] {
        graph.replay()?;
        assert_eq!(total.to_vec()?, [factor * len as u64]);
    }
    drop(x);
    graph.replay()?;
    assert_eq!(total.to_vec()?, [16 * len as u64]);
    Ok(())
}

#[test]
fn what_cannot_outlive_a_call_is_not_captured() -> Result<()> {
    let exec = Rayon::new();
    let mut slice = [0_u32; 4];
    let mut borrowed = ViewMut::from(&mut slice[..]);
    let refused = [
        exec.capture(|exec| exec.parallel_for(&mut borrowed, kernel!(|_, x| *x = 1))),
        exec.capture(|exec| View::from_slice(exec, "copy", &[1]).map(drop)),
        exec.capture(|exec| exec.parallel_reduce(0..4, Sum, kernel!(|i: usize| i)).map(drop)),
        exec.capture(|exec| exec.capture(|_| Ok(())).map(drop)),
        exec.capture(|exec| exec.instance().map(drop)),
        exec.capture(Rayon::fence),
    ];
    for result in refused {
        assert!(matches!(result, Err(Error::NotCapturable { .. })), "{result:?}");
    }
    assert_eq!(slice, [0; 4]);
    Ok(())
}

#[test]
fn threads_share_a_space() -> Result<()> {
    let exec = Rayon::with_threads(4);
    let items: Vec<f32> = (0..100_000).map(|i| noise(i) as f32).collect();
    let expected = sum_and_scan(&exec, &items)?;
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                (0..20).for_each(|_| assert!(sum_and_scan(&exec, &items) == Ok(expected.clone())))
            });
        }
    });
    Ok(())
}

#[test]
fn a_workspace_is_reused_only_once_it_is_free() -> Result<()> {
    let exec = Rayon::with_threads(1);
    let layout = Layout::new::<[u8; 1 << 20]>();
    let allocate = || exec.allocate_workspace("workspace", layout);
    let (first, second) = (allocate()?, allocate()?);
    assert_ne!(first.memory().address(), second.memory().address());
    let address = second.memory().address();
    drop(second);
    assert_eq!(allocate()?.memory().address(), address);
    exec.trim();
    assert_eq!(std::sync::Arc::strong_count(&first), 1);
    Ok(())
}

#[test]
fn a_views_label_does_not_make_it_a_workspace() -> Result<()> {
    let exec = &Rayon::with_threads(1);
    let bytes = vec![1_u8; 1 << 20];
    View::from_slice(exec, "workspace", &bytes)?.resize(exec, [1])?;
    let mut workspace = granum::Workspace::new(exec, bytes.len())?;
    // SAFETY: nothing reads it.
    let mut part = unsafe { workspace.arena().take::<u8>(1) }?;
    exec.capture(|exec| part.fill(exec, 0))?.replay()
}

#[test]
fn values_too_large_for_the_stack_reduce_and_scan() -> Result<()> {
    #[derive(Clone, Copy, DeviceType)]
    struct AddBins;

    #[device]
    impl Operator for AddBins {
        type Value = [u64; 40];
        const COMMUTATIVE: bool = true;

        fn identity(&self) -> [u64; 40] {
            [0; 40]
        }

        fn combine(&self, a: [u64; 40], b: [u64; 40]) -> [u64; 40] {
            let mut sum = a;
            for bin in 0..40 {
                sum[bin] += b[bin];
            }
            sum
        }
    }

    let exec = Rayon::with_threads(3);
    let one_hot = kernel!(|i: usize| {
        let mut bins = [0_u64; 40];
        bins[i % 40] = 1;
        bins
    });
    for each in [1, 100, 5000] {
        assert_eq!(exec.parallel_reduce(0..40 * each, AddBins, one_hot)?, [each as u64; 40]);
        let check = kernel!(|i: usize, prefix: Prefix<[u64; 40]>| {
            assert!(prefix.exclusive[i % 40] == (i / 40) as u64);
        });
        exec.parallel_scan(0..40 * each, AddBins, one_hot, check)?;
    }
    Ok(())
}

#[test]
fn memory_of_another_device_is_refused() {
    struct Foreign;

    // SAFETY: it has no bytes.
    unsafe impl Memory for Foreign {
        fn address(&self) -> u64 {
            64
        }

        fn place(&self) -> String {
            "elsewhere".into()
        }

        unsafe fn read(&self, _: u64, _: *mut u8, _: usize) -> Result<()> {
            Ok(())
        }
    }

    let foreign = Allocation::new("foreign", Foreign);
    // SAFETY: the region is empty.
    let zeroed =
        unsafe { Rayon::new().zero(Region { allocation: Some(&foreign), address: 64 }, 0) };
    for result in [zeroed, Rayon::owner(Some(&foreign)).map(drop)] {
        assert!(matches!(result, Err(Error::WrongDevice { .. })), "{result:?}");
    }
}
