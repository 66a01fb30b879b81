//! `DualView`.

use crate::*;

fn double<E: ExecutionSpace>(exec: &E, x: &mut DualView<i32, 2, E, ColumnMajor>) -> Result<()> {
    exec.parallel_for(&mut x.device_mut()?, kernel!(|_, x| *x *= 2))
}

suite! {
    fn only_a_stale_side_is_copied(exec) {
        let has_sides = !<E::Memory as MemorySpace>::HOST;
        let stale = |x: &DualView<_, 2, E, _>| (x.is_host_stale(), x.is_device_stale());
        let source = ViewRef::from_shape(&[1, 2, 3, 4], [2, 2], ColumnMajor)?;
        let mut x = DualView::from_view(exec, "x", &source)?;
        x.modify_host(|x| x[[0, 1]] += 10)?;
        assert_eq!(stale(&x), (false, has_sides));
        assert_eq!(x.device()?.to_vec()?, [1, 13, 2, 4]);
        assert_eq!(stale(&x), (false, false));
        double(exec, &mut x)?;
        assert_eq!(stale(&x), (has_sides, false));
        assert_eq!(*x.host()?, [2, 4, 26, 8]);
        assert_eq!(stale(&x), (false, false));
        let address = x.device()?.pointer().address();
        assert_eq!(x.host()?.as_ptr() as u64 != address, has_sides);
    }

    fn replays_see_the_host_and_the_host_sees_replays(exec) {
        let mut x = DualView::zeros_in(exec, "x", [1, 2], ColumnMajor)?;
        x.modify_host(|x| x.fill(1))?;
        let graph = exec.capture(|exec| double(exec, &mut x))?;
        assert_eq!(*x.host()?, [1, 1]);
        graph.replay()?;
        assert_eq!(*x.host()?, [2, 2]);
        assert!(!x.is_host_stale());
        graph.replay()?;
        let replayed = x.modify_host(|x| {
            x[[0, 0]] += 1;
            graph.replay()
        })?;
        assert!(matches!(replayed, Err(Error::InUse { .. })));
        graph.replay()?;
        drop(graph);
        assert_eq!(*x.host()?, [10, 8]);
    }
}
