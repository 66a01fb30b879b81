//! Running out of memory, and not using more of it with time.

use std::fmt::Debug;

use crate::meter::{live_bytes, refuse};
use crate::*;

/// Views this long are too large to share a GPU's buffer.
const LEN: usize = 20_011;
/// What bookkeeping and the test harness may add.
const SLACK: usize = 32 << 10;

/// Runs `call` on new `inputs` with memory ending at each of its allocations in turn. Each failure
/// must leave their `contents` as they were and leak nothing, and the end must be as without one.
#[track_caller]
fn starve<I, C: PartialEq + Debug>(
    exec: &Space,
    inputs: impl Fn() -> Result<I>,
    contents: impl Fn(&I) -> Result<C>,
    call: impl Fn(&mut I) -> Result<()>,
) -> Result<()> {
    let mut fed = inputs()?;
    let (before, after) = (contents(&fed)?, call(&mut fed).and_then(|()| contents(&fed))?);
    let mut starved = inputs()?;
    let kept = || exec.fence().map(|()| exec.trim()).map(|()| live_bytes());
    for allowed in 0.. {
        let live = kept()?;
        refuse(allowed, usize::MAX);
        let outcome = call(&mut starved);
        refuse(0, 0);
        if outcome.is_ok() {
            assert!(allowed > 0, "it allocates nothing");
            break;
        }
        assert!(matches!(outcome, Err(Error::OutOfMemory { .. })), "{outcome:?}");
        assert!(contents(&starved)? == before, "allocation {allowed} costs the inputs");
        assert!(kept()? < live + SLACK, "allocation {allowed} leaks");
    }
    assert!(contents(&starved)? == after);
    Ok(())
}

#[test]
fn an_algorithm_without_memory_leaves_its_inputs() -> Result<()> {
    alone(|exec| {
        let order: Vec<_> = (0..LEN).map(|i| (i * 7919 % LEN) as u32).collect();
        let view = || View::from_slice(exec, "x", &order);
        let views = || Ok([view()?, view()?]);
        let both = |[x, y]: &[View<u32, 1, Memory>; 2]| Ok((x.to_vec()?, y.to_vec()?));
        starve(exec, views, both, |[x, y]| sort_by_key(exec, x, y))?;
        starve(exec, views, both, |[x, _]| sort_by(exec, x, Descending))?;
        starve(exec, views, both, |[x, y]| permute(exec, &*x, y))?;
        starve(exec, views, both, |[x, _]| x.resize(exec, [2 * LEN]))
    })
}

#[test]
fn a_container_that_cannot_grow_keeps_its_contents() -> Result<()> {
    alone(|exec| {
        let chunked = || {
            let mut x = DynamicView::<u32, _>::new(exec, "x", 2, 9 * LEN)?;
            x.resize(exec, 3)?;
            deep_copy(exec, &mut x, &ViewRef::from(&[1, 2, 3][..])).map(|()| x)
        };
        starve(exec, chunked, DynamicView::to_vec, |x| x.resize(exec, LEN))?;

        let set = || {
            let mut set = UnorderedSet::<usize, _>::new(exec, "set", 9)?;
            let keys = set.inserter();
            exec.parallel_for(
                0..1,
                kernel!(|i| {
                    keys.insert(i + 7, ());
                }),
            )
            .map(|()| set)
        };
        starve(exec, set, |set| Ok((set.capacity(), set.to_vec()?)), |set| set.rehash(exec, LEN))
    })
}

#[test]
fn a_space_gives_back_what_it_hoards_before_it_fails() -> Result<()> {
    const HOARD: usize = 64 << 20;
    alone(|exec| {
        exec.trim();
        drop(granum::Workspace::new(exec, HOARD)?);
        let live = live_bytes();
        refuse(0, 1);
        View::<u32, 1, _>::zeros(exec, "x", [7 * LEN])?;
        assert!(live_bytes() < live - HOARD / 2);
        Ok(())
    })
}

#[test]
fn launches_allocations_and_instances_leave_memory_flat() -> Result<()> {
    alone(|exec| {
        let mut counter = View::zeros(exec, "counter", [1])?;
        let graph = exec.capture(|exec| increment(exec, &mut counter))?;
        // A round has a thousand launches and a hundred allocations.
        let mut round = |number: usize| {
            for step in 0..100 {
                let mut x = View::zeros(exec, "x", [1 + (number * 100 + step) % 200])?;
                (0..9).try_for_each(|_| increment(exec, &mut x))?;
                if step % 2 == 0 { graph.replay() } else { increment(exec, &mut counter) }?;
            }
            let other = exec.instance()?;
            let count = other.parallel_reduce(0..1, Sum, kernel!(|i| counter[i]))?;
            assert_eq!(count as usize, 100 * (number + 1));
            exec.fence()
        };
        (0..2).try_for_each(&mut round)?;
        let live = live_bytes();
        (2..2 + rounds(exec, 1000)).try_for_each(round)?;
        assert!(live_bytes() < live + SLACK, "{live} bytes have become {}", live_bytes());
        Ok(())
    })
}

#[test]
fn sizes_that_overflow_are_refused_at_once() -> Result<()> {
    alone(|exec| {
        for huge in [usize::MAX, usize::MAX / 2 + 1, 1 << 56] {
            let mut small = View::<u32, 2, _>::zeros(exec, "small", [1, 1])?;
            let outcomes = [
                View::<u8, 3, _>::zeros(exec, "x", [huge, 0, huge]).map(drop),
                View::<u8, 1, _>::zeros(exec, "x", [huge]).map(drop),
                small.resize(exec, [huge, 256]),
                granum::Workspace::new(exec, huge).map(drop),
                DualView::<f64, 2, _>::zeros(exec, "x", [huge, 256]).map(drop),
                DynamicView::<u32, _>::new(exec, "x", 64, huge)?.resize(exec, huge),
                BoundedLists::<u32, _>::new(exec, "x", 256, huge).map(drop),
                Bitset::new(exec, "x", huge).map(drop),
                UnorderedMap::<u64, u64, _>::new(exec, "x", huge).map(drop),
            ];
            for (case, outcome) in outcomes.iter().enumerate() {
                assert!(matches!(outcome, Err(Error::OutOfMemory { .. })), "{case}: {outcome:?}");
            }
            let teams = || Teams::new(1, 1);
            let refusals = [
                exec.parallel_for(Teams::new(1, huge), kernel!(|_| ())),
                exec.parallel_for(teams().scratch::<u64, 2>([huge, 256]), kernel!(|_, _| ())),
            ];
            for (case, outcome) in refusals.iter().enumerate() {
                assert!(matches!(outcome, Err(Error::Unsupported { .. })), "{case}: {outcome:?}");
            }
            assert_eq!(small.to_vec()?, [0]);
        }
        Ok(())
    })
}
