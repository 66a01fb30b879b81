//! Writes to segments, and through unique indices.

use rand::seq::SliceRandom;

use crate::*;

const UNCHECKED: &str = "have not passed their check";

/// Adds one more than its segment's number to each item.
fn number<E: ExecutionSpace>(
    exec: &E,
    rows: &Offsets<i32, E::Memory>,
    items: &mut View<usize, 1, E::Memory>,
) -> Result<()> {
    let add = kernel!(|i: usize, mut row: ViewMut<'_, usize, 1, E::Memory>| {
        for k in 0..row.len() {
            row[k] += i + 1;
        }
    });
    exec.parallel_for(rows.segments_mut(items), add)
}

/// Adds one more than its position to the item that each index names.
fn place<E: ExecutionSpace>(
    exec: &E,
    indices: &UniqueIndices<i32, E::Memory>,
    items: &mut View<usize, 1, E::Memory>,
) -> Result<()> {
    exec.parallel_for(indices.select(items), kernel!(|i, item| *item += i + 1))
}

suite! {
    fn segments_are_written_once_each(exec) {
        let mut rng = rng(1);
        for count in [0, 1, size(exec, 50_000)] {
            let lengths: Vec<i32> = (0..count).map(|_| rng.random_range(0..7)).collect();
            let rows = Offsets::from_lengths(exec, "rows", &View::from_slice(exec, "n", &lengths)?)?;
            let runs = (1..).zip(&lengths).flat_map(|(i, &len)| vec![i; len as usize]);
            let expected: Vec<usize> = runs.chain([0]).collect();
            let mut items = View::zeros(exec, "items", [expected.len()])?;
            number(exec, &rows, &mut items)?;
            assert_same(&items.to_vec()?, &expected, count);
        }
    }

    fn bad_offsets_write_nothing_until_good_ones_come(exec) {
        let view = |offsets: &[i32]| View::from_slice(exec, "given", offsets);
        let mut rows = Offsets::new(exec, "rows", &view(&[0, 1, 2, 4])?)?;
        let mut items = View::zeros(exec, "items", [4])?;
        for (bad, cause) in [([0, 3, 1, 4], "ends before"), ([-1, 0, 1, 2], "out of range")] {
            expect_error(exec, rows.assign(exec, &view(&bad)?), cause);
            expect_error(exec, number(exec, &rows, &mut items), UNCHECKED);
        }
        expect_error(exec, rows.assign_lengths(exec, &view(&[i32::MAX, 1, 0])?), "out of range");
        rows.assign(exec, &view(&[5, 5, 6, 7])?)?;
        expect_error(exec, number(exec, &rows, &mut items), "out of range");
        rows.assign(exec, &view(&[1, 1, 3, 4])?)?;
        expect_error(exec, rows.assign(exec, &view(&[0, 1])?), "`given` has extents [2]");
        number(exec, &rows, &mut items)?;
        assert_eq!(items.to_vec()?, [0, 2, 2, 3]);
    }

    fn a_permutation_or_a_subset_is_written_through(exec) {
        let (mut rng, bound) = (rng(2), size(exec, 200_003));
        let mut all: Vec<i32> = (0..bound as i32).collect();
        for len in [0, bound / 3, bound] {
            all.shuffle(&mut rng);
            let given = View::from_slice(exec, "given", &all[..len])?;
            let mut items = View::zeros(exec, "items", [bound])?;
            place(exec, &UniqueIndices::new(exec, "indices", &given, bound)?, &mut items)?;
            let mut expected = vec![0; bound];
            (1..).zip(&all[..len]).for_each(|(i, &index)| expected[index as usize] = i);
            assert_same(&items.to_vec()?, &expected, len);
        }
    }

    fn a_replay_checks_the_indices_that_it_assigns(exec) {
        let mut given = View::from_slice(exec, "given", &[2, 0, 1])?;
        let mut indices = UniqueIndices::new(exec, "indices", &given, 3)?;
        let mut items = View::zeros(exec, "items", [3])?;
        let assign = exec.capture(|exec| indices.assign(exec, &given))?;
        let write = exec.capture(|exec| place(exec, &indices, &mut items))?;
        let mut replay = |new: [i32; 3]| {
            deep_copy(exec, &mut given, &ViewRef::from(&new[..])).and_then(|()| assign.replay())
        };
        write.replay()?;
        for (bad, cause) in [([1, 0, 1], "comes twice"), ([0, 3, 1], "index 3"), ([0, -1, 1], "range")] {
            expect_error(exec, replay(bad), cause);
            expect_error(exec, write.replay(), UNCHECKED);
            expect_error(exec, place(exec, &indices, &mut items), UNCHECKED);
        }
        replay([0, 1, 2])?;
        write.replay()?;
        assert_eq!(items.to_vec()?, [2 + 1, 3 + 2, 1 + 3]);
        let mut short = View::zeros(exec, "short", [indices.bound() - 1])?;
        expect_error(exec, place(exec, &indices, &mut short), "`short` has extents [2]");
    }

    fn indices_whose_check_has_not_run_are_refused(exec) {
        let given = View::from_slice(exec, "given", &[1, 0])?;
        let (mut indices, mut items) = (None, View::zeros(exec, "items", [2])?);
        let graph = exec.capture(|exec| {
            UniqueIndices::new(exec, "indices", &given, 2).map(|new| indices = Some(new))
        })?;
        let indices = indices.unwrap();
        expect_error(exec, place(exec, &indices, &mut items), UNCHECKED);
        graph.replay()?;
        place(exec, &indices, &mut items)?;
        assert_eq!(items.to_vec()?, [2, 1]);
    }

    fn every_kind_of_write_shares_one_launch(exec) {
        let rows = Offsets::new(exec, "rows", &View::from_slice(exec, "o", &[0, 1, 3])?)?;
        let swap = UniqueIndices::new(exec, "swap", &View::from_slice(exec, "s", &[1, 0])?, 2)?;
        let vector = |len| View::<usize, 1, _>::zeros(exec, "vector", [len]);
        let (mut items, mut chunks, mut swapped) = (vector(3)?, vector(4)?, vector(2)?);
        let (mut counter, mut sums) = (vector(1)?, vector(1)?);
        let mut matrix = View::zeros(exec, "matrix", [2, 2])?;
        let mut u = View::from_slice(exec, "u", &[5, 0, 7, 0])?;
        let mut log = BoundedList::new(exec, "log", 2)?;
        let mut bits = Bitset::new(exec, "bits", 3)?;
        let (red, mut black) = u.view_mut().into_even_odd(0)?;
        let (count, appender, seen) = (counter.atomic(), log.appender(), bits.atomic());
        let dense = (&mut black, matrix.rows_mut(), chunks.chunks_mut(2));
        let parts = (dense, rows.segments_mut(&mut items), swap.select(&mut swapped));
        ScatterView::scope(exec, &mut sums, Sum, |sums| {
            exec.parallel_for(parts, kernel!(|i, ((black, mut row, mut chunk), mut segment, other)| {
                let n = red[i];
                (*black, row[i], chunk[0], segment[i], *other) = (n, n, n, n, n);
                count.fetch_add(0, 1);
                sums.add(0, n);
                appender.push(n);
                seen.set(2 * i);
            }))
        })?;
        let found = [u, items, chunks, swapped, counter, sums].map(|view| view.to_vec().unwrap());
        assert_eq!(found, [&[5, 5, 7, 7][..], &[5, 0, 7], &[5, 0, 7, 0], &[7, 5], &[2], &[12]]);
        assert_eq!(matrix.to_vec()?, [5, 0, 0, 7]);
        assert_eq!(sorted(log.items()?.to_vec()?), [5, 7]);
        assert_eq!(bits.to_vec()?, [true, false, true]);
    }

    fn all_forms_combine_in_a_reduction_by_teams(exec) {
        let rows = Offsets::new(exec, "rows", &View::from_slice(exec, "o", &[0, 2, 2, 5])?)?;
        let chosen = View::from_slice(exec, "chosen", &[2, 0])?;
        let chosen = UniqueIndices::new(exec, "chosen", &chosen, 3)?;
        let mut items = View::zeros(exec, "items", [5])?;
        let mut own = View::zeros(exec, "own", [2])?;
        let mut lists = BoundedLists::new(exec, "lists", 3, 2)?;
        let mut log = BoundedList::new(exec, "log", 5)?;
        let appender = log.appender();
        let parts = (chosen.select((rows.segments_mut(&mut items), lists.lists_mut())), &mut own);
        let total = exec.parallel_reduce(
            Teams::over(parts, 8),
            Sum,
            kernel!(|team, ((mut row, mut list), own)| {
                team.for_each_mut(&mut row, |k, item| {
                    *item = 10 * (team.rank() + 1) + k;
                    appender.push(*item);
                });
                list.push(team.rank());
                list.push(row[1]);
                *own = chosen[team.rank()];
                row.len()
            }),
        )?;
        assert_eq!((total, own.to_vec()?), (5, vec![2, 0]));
        assert_eq!(items.to_vec()?, [20, 21, 10, 11, 12]);
        assert_eq!(sorted(log.items()?.to_vec()?), [10, 11, 12, 20, 21]);
        let lists = (0..3).map(|list| lists.items(list)?.to_vec()).collect::<Result<Vec<_>>>()?;
        assert_eq!(lists, [vec![1, 21], vec![], vec![0, 11]]);
    }
}
