//! `DynamicView` and `Param`.

mod common;

use common::*;
use granum::ir::Constant;
use granum::language::Packer;
use granum::memory::{Access, Allocation};
use granum::prelude::*;
use granum::space::HostLauncher;
use granum::view::DynamicRef;

suite! {
    fn growing_keeps_the_contents_and_adds_zeros(exec) {
        let mut x = DynamicView::<u32, _>::new(exec, "x", 100, 50_000)?;
        assert_eq!((x.chunk_len(), x.len(), x.bound()), (128, 0, 50_000));
        let mut expected = Vec::new();
        for (round, len) in (1..).zip([1, 128, 129, 1000, 130, 700, 0, 20_000, 20_001, 9000, 50_000]) {
            x.resize(exec, len)?;
            exec.parallel_for(&mut x, kernel!(|i, x| *x = *x * 3 + i as u32 + round))?;
            expected.resize(len, 0_u32);
            (0..).zip(&mut expected).for_each(|(i, x)| *x = *x * 3 + i + round);
            assert_same(&x.to_vec()?, &expected, len);
        }
        let sum: u64 = expected.iter().map(|&x| u64::from(x)).sum();
        assert_eq!(exec.parallel_reduce(0..x.len(), Sum, kernel!(|i| u64::from(x[i])))?, sum);
    }

    fn growing_past_the_bound_keeps_the_contents(exec) {
        let mut x = DynamicView::new(exec, "x", 2, 5)?;
        x.resize(exec, 3)?;
        deep_copy(exec, &mut x, &ViewRef::from(&[7, 8, 9][..]))?;
        let error = x.resize(exec, 6).unwrap_err();
        assert_eq!(error.to_string(), "`x`: 6 elements are past its bound of 5");
        assert_eq!(x.to_vec()?, [7, 8, 9]);

        let mut unbounded = DynamicView::<u64, _>::new(exec, "unbounded", 1 << 10, usize::MAX)?;
        for len in [1 << 50, usize::MAX] {
            assert!(matches!(unbounded.resize(exec, len), Err(Error::OutOfMemory { .. })));
        }
        let read = exec.parallel_reduce(0..4, Sum, kernel!(|i| x[i]));
        assert!(matches!(read, Err(Error::Fault { .. })), "{read:?}");
    }

    fn copies_and_algorithms_cross_chunk_borders(exec) {
        let items: Vec<i64> = (0..3000).collect();
        let mut x = DynamicView::new(exec, "x", 64, 6000)?;
        for len in [100, 1100, 3000] {
            x.resize(exec, len)?;
        }
        deep_copy(exec, &mut x, &View::from_slice(exec, "items", &items)?)?;
        assert_eq!(reduce(exec, x.slice(60..2000)?, Sum)?, (60..2000).sum());
        Scan::in_place(x.slice_mut(10..2990)?, Max).initial(1500).run(exec)?;
        let mut mirror = x.mirror()?;
        deep_copy(exec, &mut mirror, &x)?;
        let expected = items.iter().map(|&i| if i < 10 { i } else { i.max(1500) });
        assert_same(&mirror.host(), &expected.collect::<Vec<_>>(), "scanned");
        assert!(deep_copy(exec, &mut x, &mirror.slice(1..)?).is_err());
    }

    fn a_graph_sees_new_params_but_not_a_resized_view(exec) {
        let (mut x, mut step) = (DynamicView::new(exec, "x", 2, 9)?, Param::new(exec, "step", 1)?);
        x.resize(exec, 3)?;
        let advance = kernel!(|_: usize, x: &mut i32| *x += step.get());
        let graph = exec.capture(|exec| exec.parallel_for(&mut x, advance))?;
        graph.replay()?;
        step.set(exec, 10)?;
        graph.replay()?;
        let inside = exec.capture(|exec| x.resize(exec, 9));
        assert!(matches!(inside, Err(Error::NotCapturable { .. })));
        x.resize(exec, 4)?;
        assert_eq!(graph.replay(), Err(Error::Resized { label: "x".into() }));
        assert_eq!(x.to_vec()?, [11, 11, 11, 0]);
    }

    fn a_graph_that_only_copies_is_out_of_date_after_a_resize_too(exec) {
        let (mut x, mut flat) = (DynamicView::new(exec, "x", 4, 4)?, View::from_slice(exec, "flat", &[7; 4])?);
        x.resize(exec, 4)?;
        let inwards = exec.capture(|exec| deep_copy(exec, &mut x, &flat))?;
        let outwards = exec.capture(|exec| deep_copy(exec, &mut flat, &x))?;
        inwards.replay().and_then(|()| outwards.replay())?;
        x.resize(exec, 1)?;
        for graph in [inwards, outwards] {
            assert_eq!(graph.replay(), Err(Error::Resized { label: "x".into() }));
        }
        x.resize(exec, 4)?;
        assert_eq!(x.to_vec()?, [7, 0, 0, 0]);
    }
}

#[cfg(any(feature = "cuda", feature = "hip", feature = "vulkan"))]
#[test]
fn another_device_cannot_resize_it() -> Result<()> {
    let Some(exec) = granum::AnySpace::from_env()?.to_gpu() else { return Ok(()) };
    let own = exec.properties();
    let next = granum::AnySpace::named(&format!("{}:{}", own.backend, own.ordinal + 1));
    let Some(other) = next.ok().and_then(|space| space.to_gpu()) else { return Ok(()) };
    let mut x = DynamicView::<u32, _>::new(&exec, "x", 2, 9)?;
    x.resize(&exec, 1)?;
    assert!(matches!(x.resize(&other, 9), Err(Error::WrongDevice { .. })));
    exec.parallel_for(&mut x, kernel!(|_, x| *x = 5))?;
    assert_eq!(x.to_vec()?, [5]);
    Ok(())
}

#[derive(Clone, Copy, DeviceType)]
enum Input<'a> {
    Chunked(DynamicRef<'a, u32, Host>),
}

/// Fails if it is shown an allocation.
struct Detached;

impl Packer<'_> for Detached {
    fn scalar(&mut self, _: Constant) {}

    fn view(&mut self, allocation: Option<&Allocation>, _: Access) {
        assert!(allocation.is_none());
    }
}

#[test]
fn a_replayed_job_does_not_look_into_a_dropped_view() -> Result<()> {
    let exec = Rayon::new();
    let mut x = DynamicView::<u32>::new(&exec, "x", 2, 9)?;
    x.resize(&exec, 3)?;
    let inputs = (x.view(), Input::Chunked(x.view()));
    // A launch inside the job would pack them too.
    let graph =
        // SAFETY: the job only looks at its arguments.
        exec.capture(|exec| unsafe { exec.launch_job("job", inputs, |all, _| all.pack(&mut Detached)) })?;
    drop(x);
    graph.replay()
}
