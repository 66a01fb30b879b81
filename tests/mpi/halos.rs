//! Halo exchange, against each ghost's place in the whole grid.

use std::array;
use std::ops::Range;

use granum::mpi::{Comm, Decomposition, Halo};
use granum::prelude::*;
use granum::view::Contiguous;

use crate::common::*;

/// What a ghost holds until an exchange sets it.
const STALE: u32 = u32::MAX;

/// Ghosts whose messages a GPU-aware MPI takes from the device.
const WIDE: usize = 1 << 14;

/// All indices in row-major order.
fn indices<const R: usize>(extents: [usize; R]) -> impl Iterator<Item = [usize; R]> {
    let index = move |i: usize| {
        array::from_fn(|d| i / extents[d + 1..].iter().product::<usize>() % extents[d])
    };
    (0..extents.iter().product()).map(index)
}

fn contains<const R: usize>(ranges: &[Range<usize>; R], index: [usize; R]) -> bool {
    (0..R).all(|d| ranges[d].contains(&index[d]))
}

/// A view's elements before and after an exchange. A cell holds its position in the whole grid.
fn expected<const R: usize>(
    grid: &Decomposition<'_, R>,
    (periodic, ghosts, has_corners): ([bool; R], [usize; R], bool),
) -> [Vec<u32>; 2] {
    let (whole, block) = (grid.extents(), grid.block());
    let element = |index: [usize; R], reach: usize| {
        let cell: [_; R] =
            array::from_fn(|d| (block[d].start + index[d]) as i64 - ghosts[d] as i64);
        let outside =
            (0..R).filter(|&d| !(block[d].start as i64..block[d].end as i64).contains(&cell[d]));
        let exists = (0..R)
            .all(|d| whole[d] > 0 && (periodic[d] || (0..whole[d] as i64).contains(&cell[d])));
        let place = |at: i64, d: usize| at * whole[d] as i64 + cell[d].rem_euclid(whole[d] as i64);
        if exists && outside.count() <= reach { (0..R).fold(0, place) as u32 } else { STALE }
    };
    let extents = array::from_fn(|d| block[d].len() + 2 * ghosts[d]);
    [0, if has_corners { R } else { 1 }]
        .map(|reach| indices(extents).map(|index| element(index, reach)).collect())
}

fn check<E: ExecutionSpace, const R: usize>(
    exec: &E,
    grid: Decomposition<'_, R>,
    options @ (periodic, ghosts, has_corners): ([bool; R], [usize; R], bool),
    layout: impl Contiguous,
) -> Result<()> {
    let grid = grid.periodic(periodic);
    let make = if has_corners { Halo::with_corners } else { Halo::faces };
    let mut halo = make(exec, &grid, ghosts)?;
    let (extents, [before, after]) = (halo.extents(), expected(&grid, options));
    let mut field = View::zeros_in(exec, "field", extents, layout)?;
    deep_copy(exec, &mut field, &ViewRef::from_shape(&before, extents, RowMajor)?)?;
    let seen = halo.exchange_while(exec, &mut field, |field| field.to_vec())?;
    assert_same(&seen, &before, (&grid, options));
    assert_same(&field.to_vec()?, &after, (&grid, options));

    let (owned, interior, boundary) =
        (halo.owned(), halo.interior(), Vec::from_iter(halo.boundary()));
    for index in indices(extents) {
        let boxes = boundary.iter().chain([&interior]).filter(|ranges| contains(ranges, index));
        assert_eq!(boxes.count(), usize::from(contains(&owned, index)));
        let reach = [
            array::from_fn(|d| index[d].wrapping_sub(ghosts[d])),
            array::from_fn(|d| index[d] + ghosts[d]),
        ];
        assert_eq!(contains(&interior, index), reach.iter().all(|&end| contains(&owned, end)));
    }
    Ok(())
}

/// Seeded grids, some smaller than the ranks or than their ghosts.
fn drawn<E: ExecutionSpace, const R: usize>(
    exec: &E,
    comm: &Comm,
    layout: impl Contiguous,
) -> Result<()> {
    let mut rng = rand::rngs::StdRng::seed_from_u64(R as u64);
    for case in 0..if is_reduced(exec) { 6 } else { 40 } {
        let extents: [usize; R] = array::from_fn(|_| rng.random_range(usize::from(case != 5)..9));
        let ghosts = array::from_fn(|_| rng.random_range(0..5));
        let options = (array::from_fn(|_| rng.random()), ghosts, rng.random());
        let along = rng.random_range(0..R);
        let grid = match case % 2 {
            0 => Decomposition::new(comm, extents)?,
            _ => Decomposition::with_ranks(
                comm,
                extents,
                array::from_fn(|d| if d == along { comm.size() } else { 1 }),
            )?,
        };
        check(exec, grid, options, layout)?;
    }
    Ok(())
}

pub fn all<E: ExecutionSpace>(exec: &E, comm: &Comm) -> Result<()> {
    let (rank, size) = (comm.rank(), comm.size());
    drawn::<E, 1>(exec, comm, RowMajor)?;
    drawn::<E, 2>(exec, comm, ColumnMajor)?;
    drawn::<E, 3>(exec, comm, RowMajor)?;
    if !is_reduced(exec) {
        // Faces that threads share.
        check(
            exec,
            Decomposition::new(comm, [40, 50, 60])?,
            ([true; 3], [2, 1, 3], true),
            RowMajor,
        )?;
    }

    // Faces that a GPU copies across the bus.
    let long = Decomposition::of_blocks(comm, [2, 40_000], [size, 1])?;
    check(exec, long, ([true, false], [1, 0], false), RowMajor)?;

    let uneven = Decomposition::of_blocks(comm, [3, 2 * rank + 1], [1, size])?;
    assert_eq!(uneven.block(), [0..3, rank * rank..(rank + 1) * (rank + 1)]);
    check(exec, uneven, ([false, true], [1, 2], true), ColumnMajor)?;

    // One halo serves fields on two instances, with nothing between them. Only rank 0 has cells.
    let grid = Decomposition::of_blocks(comm, [if rank == 0 { WIDE } else { 0 }], [size])?;
    let grid = grid.periodic([true]);
    let mut halo = Halo::faces(exec, &grid, [WIDE])?;
    let shifted = |cells: &[u32], by| Vec::from_iter(cells.iter().map(|c| c.saturating_add(by)));
    let [before, after] = expected(&grid, ([true], [WIDE], false));
    let instances = [exec.clone(), exec.instance()?];
    let field = |by: usize| View::from_slice(&instances[by], "field", &shifted(&before, by as u32));
    let mut fields = [field(0)?, field(1)?];
    for (exec, field) in instances.iter().zip(&mut fields) {
        halo.exchange(exec, field)?;
    }
    for (by, field) in (0..).zip(fields) {
        assert_same(&field.to_vec()?, &shifted(&after, by), by);
    }

    // Two strided fields, one exchanged while the other travels, and then the grid in one place.
    let grid = Decomposition::new(comm, [6, 7])?.periodic([true; 2]);
    let (mut outer, mut inner) =
        (Halo::faces(exec, &grid, [1; 2])?, Halo::with_corners(exec, &grid, [1; 2])?);
    let [[before, faces], [_, corners]] =
        [false, true].map(|c| expected(&grid, ([true; 2], [1; 2], c)));
    let twice: Vec<_> = before.iter().flat_map(|&cell| [cell; 2]).collect();
    let [rows, columns] = outer.extents();
    let twice = ViewRef::from_shape(&twice, [rows, columns, 2], RowMajor)?;
    let (mut a, mut b) = (View::from_view(exec, "a", &twice)?, View::from_view(exec, "b", &twice)?);
    let (mut first, mut second) = (a.subview_mut((.., .., 0))?, b.subview_mut((.., .., 1))?);
    outer.exchange_while(exec, &mut first, |_| inner.exchange(exec, &mut second))?;
    assert_eq!((first.to_vec()?, second.to_vec()?), (faces, corners));
    assert_eq!(a.subview::<2>((.., .., 1))?.to_vec()?, before);
    let whole = grid.gather(exec, &a.subview((1..rows - 1, 1..columns - 1, 0))?, size - 1)?;
    let whole = whole.map(|whole| whole.to_vec()).transpose()?;
    assert_eq!(whole, (rank == size - 1).then(|| Vec::from_iter(0..42)));
    Ok(())
}
