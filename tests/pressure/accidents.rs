//! Safe code that forgets, drops, lies and races.

use std::{mem, thread};

use granum::memory::Host;
use granum::space::{HostLauncher, Strategy};

use crate::*;

#[test]
fn forgetting_costs_only_memory() -> Result<()> {
    alone(|exec| {
        let (other, mut x) = (exec.instance()?, View::zeros(exec, "x", [100])?);
        let graph = other.capture(|exec| increment(exec, &mut x))?;
        graph.replay()?;
        mem::forget((graph, other));
        increment(exec, &mut x)?;

        // A copy is over when its call returns, whatever becomes of the destination.
        let (mut source, mut y) = (vec![5; 100], View::zeros(exec, "y", [100])?);
        deep_copy(exec, &mut y, &ViewRef::from(&source[..]))?;
        source.fill(0);
        let mut mirror = y.to_host()?;
        mem::forget((y, mirror.host_mut()));
        assert_eq!((x.to_vec()?, mirror.to_vec()?), (vec![2; 100], vec![5; 100]));
        Ok(())
    })
}

#[test]
fn threads_share_a_space_and_drop_views_with_work_in_flight() -> Result<()> {
    alone(|exec| {
        let work = |thread: u32| {
            for round in 0..rounds(exec, 1000) as u32 + 2 {
                let own = if thread.is_multiple_of(2) { exec.clone() } else { exec.instance()? };
                let mut doomed = View::zeros(&own, "doomed", [1000])?;
                let mut kept = View::from_slice(exec, "kept", &[100 * thread + round; 1000])?;
                let graph = own.capture(|exec| {
                    increment(exec, &mut doomed).and_then(|()| increment(exec, &mut kept))
                })?;
                graph.replay()?;
                increment(&own, &mut doomed)?;
                drop((doomed, graph));
                let heir = View::<u32, 1, _>::zeros(exec, "heir", [1000])?;
                if round % 100 == thread {
                    exec.trim();
                }
                assert!(heir.to_vec()? == [0; 1000]);
                assert!(kept.to_vec()? == [100 * thread + round + 1; 1000]);
            }
            Ok(())
        };
        thread::scope(|scope| {
            let threads: Vec<_> = (0..4).map(|thread| scope.spawn(move || work(thread))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })
    })
}

#[test]
fn a_comparator_or_an_operator_that_changes_its_mind_stays_in_bounds() -> Result<()> {
    alone(|exec| {
        let items: Vec<u32> = (0..20_011).collect();
        let mut x = View::from_slice(exec, "x", &items)?;
        let mut calls = View::<u32, 1, _>::zeros(exec, "calls", [1])?;
        let calls = calls.atomic();
        let inner = 1..items.len() - 1;
        let coin = kernel!(|_: u32, _: u32| (calls.fetch_add(0, 1) * 2_654_435_761) >> 31 == 0);
        sort_by(exec, x.slice_mut(inner.clone())?, coin)?;
        let either = Fold::new(1, kernel!(|a: u32, b: u32| if coin.call(a, b) { a } else { b }));
        Scan::in_place(x.slice_mut(inner.clone())?, either).run(exec)?;
        let found = x.to_vec()?;
        assert_eq!((found[0], found[inner.end]), (0, inner.end as u32));
        assert!(found[inner.clone()].iter().all(|&item| inner.contains(&(item as usize))));
        Ok(())
    })
}

/// An algorithm whose two launches have a gap between them.
struct Gapped<'a>(&'a mut View<u32, 1, Memory>, &'a dyn Fn() -> Result<()>);

impl Strategy<Space> for Gapped<'_> {
    type Output = Result<Result<()>>;

    fn on_teams(self, exec: &Space) -> Self::Output {
        let in_the_gap = increment(exec, self.0).map(|()| self.1())?;
        increment(exec, self.0).map(|()| in_the_gap)
    }

    fn on_host(self, exec: &Space, _: &impl HostLauncher) -> Self::Output {
        self.on_teams(exec)
    }
}

#[test]
fn a_replay_cannot_change_an_algorithms_input_between_its_launches() -> Result<()> {
    alone(|exec| {
        let mut x = View::zeros(exec, "x", [1])?;
        let graph = exec.capture(|exec| increment(exec, &mut x))?;
        let elsewhere = || thread::scope(|scope| scope.spawn(|| graph.replay()).join().unwrap());
        assert!(matches!(exec.dispatch(Gapped(&mut x, &elsewhere))?, Err(Error::InUse { .. })));
        elsewhere()?;
        assert_eq!(x.to_vec()?, [3]);
        Ok(())
    })
}

#[test]
fn an_allocation_taken_out_of_its_count_cannot_be_shared() -> Result<()> {
    alone(|_| {
        let counted = Host::allocate("x", std::alloc::Layout::new::<u8>(), true)?;
        let moved = std::panic::AssertUnwindSafe(std::sync::Arc::into_inner(counted).unwrap());
        assert!(std::panic::catch_unwind(move || moved.share()).is_err());
        Ok(())
    })
}
