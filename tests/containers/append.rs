//! Bounded appending.

use granum::algorithms::writes::Appender;

use crate::*;

fn push_thirds<E: ExecutionSpace>(
    exec: &E,
    len: usize,
    list: Appender<'_, usize, E::Memory>,
) -> Result<()> {
    exec.parallel_for(
        0..len,
        kernel!(|i| if i % 3 == 0 {
            list.push(i);
        }),
    )
}

suite! {
    fn a_list_counts_what_does_not_fit_and_grows(exec) {
        let len = size(exec, 300_000);
        let expected: Vec<_> = (0..len).step_by(3).collect();
        let mut list = BoundedList::new(exec, "thirds", expected.len() - 1)?;
        let last = |list: &BoundedList<usize, _>| {
            exec.parallel_reduce(0..expected.len(), Max, kernel!(|k| list.items()[k]))
        };
        let graph = exec.capture(|exec| {
            list.clear(exec).and_then(|()| push_thirds(exec, len, list.appender()))
        })?;
        for _ in 0..2 {
            graph.replay()?;
            assert_eq!(list.needed()?, expected.len());
        }
        expect_error(exec, list.items(), &format!("was given {}", expected.len()));
        expect_error(exec, last(&list), "overflowed");

        list.refill(exec, |list| push_thirds(exec, len, list))?;
        assert_same(&sorted(list.items()?.to_vec()?), &expected, "grown");
        assert_eq!(last(&list)?, expected[expected.len() - 1]);
        assert!(matches!(graph.replay(), Err(Error::Resized { .. })));
    }

    fn any_lane_appends_to_any_list(exec) {
        let (mut rng, count) = (rng(3), 37);
        let owners: Vec<usize> = (0..size(exec, 50_000)).map(|_| rng.random_range(1..count)).collect();
        let owner = View::from_slice(exec, "owners", &owners)?;
        let mut lists = BoundedLists::new(exec, "lists", count, 0)?;
        lists.refill(exec, |lists| {
            let lists = lists.appender();
            exec.parallel_for(0..owner.len(), kernel!(|i| { lists.push(owner[i], i); }))
        })?;
        for list in 0..count {
            let expected: Vec<_> = (0..owners.len()).filter(|&i| owners[i] == list).collect();
            assert_same(&sorted(lists.items(list)?.to_vec()?), &expected, list);
        }
        expect_error(exec, lists.items(count), "not within");

        exec.parallel_for(lists.lists_mut(), kernel!(|i, mut list| {
            list.clear();
            list.push(i);
        }))?;
        assert_eq!(lists.lengths().to_vec()?, vec![1; count]);
        let last = kernel!(|_| lists.items(lists.count() - 1)[0]);
        assert_eq!(exec.parallel_reduce(0..1, Sum, last)?, count - 1);
    }

    fn a_full_segment_leaves_the_next_alone(exec) {
        let rows = Offsets::new(exec, "rows", &View::from_slice(exec, "o", &[0, 2, 8, 8])?)?;
        let mut items = View::zeros(exec, "items", [9])?;
        let mut lengths = View::from_slice(exec, "lengths", &[0, 1, 0])?;
        let appender = rows.appender(&mut items, &mut lengths)?;
        let push = kernel!(|i: usize| u32::from(appender.push(i % 3, i % 3 + 1).is_some()));
        assert_eq!(exec.parallel_reduce(0..12, Sum, push)?, 2 + 4);
        assert_eq!(lengths.to_vec()?, [4, 5, 4]);
        assert_eq!(items.to_vec()?, [1, 1, 0, 2, 2, 2, 2, 0, 0]);
    }
}
