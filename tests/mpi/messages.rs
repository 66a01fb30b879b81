//! Sends, receives and collectives of views.

use granum::mpi::Comm;
use granum::prelude::*;

use crate::common::*;

const WIDTH: usize = 3;

/// An element with padding, and with bytes that not every value is valid for.
type Item = (u32, bool);
type Matrix<E> = View<Item, 2, <E as granum::space::Backend>::Memory>;

fn items(rank: usize, rows: usize) -> Vec<Item> {
    (0..rows * WIDTH).map(|i| ((rank * 1_000_000 + i) as u32, i % 3 == 0)).collect()
}

fn matrix<E: ExecutionSpace>(exec: &E, items: &[Item]) -> Result<Matrix<E>> {
    let extents = [items.len() / WIDTH, WIDTH];
    View::from_view(exec, "matrix", &ViewRef::from_shape(items, extents, RowMajor)?)
}

/// The items as every other row of a matrix whose other rows are zero.
fn spread(items: &[Item]) -> Vec<Item> {
    items.chunks(WIDTH).flat_map(|row| [row, &[(0, false); WIDTH]].concat()).collect()
}

const EVEN_ROWS: (Step<std::ops::RangeFull>, std::ops::RangeFull) = (Step(.., 2), ..);

pub fn point_to_point<E: ExecutionSpace>(exec: &E, comm: &Comm) -> Result<()> {
    let (rank, size) = (comm.rank(), comm.size());
    let (next, previous) = ((rank + 1) % size, (rank + size - 1) % size);
    for rows in [0, 1, 5000] {
        // A launch on another instance writes what is sent, and nothing here waits for it.
        let mut own = Matrix::<E>::zeros(exec, "own", [rows, WIDTH])?;
        let other = exec.instance()?;
        let fill = kernel!(|[i, j]: [usize; 2], item: &mut Item| {
            *item = ((rank * 1_000_000 + i * WIDTH + j) as u32, j == 0);
        });
        other.parallel_for(&mut own, fill)?;
        let mut wide = Matrix::<E>::zeros(exec, "wide", [2 * rows, WIDTH])?;
        comm.send_receive(exec, &own, next, &mut wide.subview_mut(EVEN_ROWS)?, previous)?;
        assert_same(&wide.to_vec()?, &spread(&items(previous, rows)), rows);

        // Rank 1 takes all of rank 0's message before it answers.
        let mut columns = View::zeros_in(exec, "columns", [rows, WIDTH], ColumnMajor)?;
        if rank == 0 && size > 1 {
            comm.send_receive(exec, &wide.subview(EVEN_ROWS)?, 1, &mut own, 1)?;
            assert_same(&own.to_vec()?, &items(size - 1, rows), rows);
        } else if rank == 1 {
            comm.receive(exec, &mut columns, 0)?;
            assert_same(&columns.to_vec()?, &items(size - 1, rows), rows);
            comm.send(exec, &columns, 0)?;
        }
    }
    Ok(())
}

pub fn collectives<E: ExecutionSpace>(exec: &E, comm: &Comm) -> Result<()> {
    let (rank, size) = (comm.rank(), comm.size());
    for (root, rows) in [(0, 0), (size / 2, 2), (size - 1, 1500)] {
        assert_eq!(comm.broadcast_value((rank, true), root)?, (root, true));
        let mut wide = matrix(exec, &spread(&items(rank, rows)))?;
        comm.broadcast(exec, &mut wide.subview_mut(EVEN_ROWS)?, root)?;
        assert_same(&wide.to_vec()?, &spread(&items(root, rows)), "broadcast");

        // Rank 0 has no rows.
        let all: Vec<_> = (0..size).flat_map(|rank| items(rank, rank * rows)).collect();
        let wide = matrix(exec, &spread(&items(rank, rank * rows)))?;
        let own = wide.subview(EVEN_ROWS)?;
        let gathered = comm.gather(exec, &own, root)?.map(|all| all.to_vec()).transpose()?;
        assert!(gathered == (rank == root).then(|| all.clone()), "gather");
        let gathered = comm.all_gather(exec, &own)?;
        assert_eq!(gathered.extents(), [all.len() / WIDTH, WIDTH]);
        assert_same(&gathered.to_vec()?, &all, "all-gather");

        let between = |from: usize, to: usize, rows| items(from * size + to, rows);
        let outgoing: Vec<_> = (0..size).flat_map(|to| between(rank, to, rows)).collect();
        let expected: Vec<_> = (0..size).flat_map(|from| between(from, rank, rows)).collect();
        let mut wide = Matrix::<E>::zeros(exec, "wide", [2 * size * rows, WIDTH])?;
        comm.all_to_all(exec, &matrix(exec, &outgoing)?, &mut wide.subview_mut(EVEN_ROWS)?)?;
        assert_same(&wide.to_vec()?, &spread(&expected), "all-to-all");

        let count = |from: usize, to: usize| (2 * from + to + 1) % 3 * rows;
        let outgoing = (0..size).flat_map(|to| between(rank, to, count(rank, to)));
        let expected = (0..size).flat_map(|from| between(from, rank, count(from, rank)));
        let counts: Vec<_> = (0..size).map(|to| count(rank, to)).collect();
        let outgoing = matrix(exec, &Vec::from_iter(outgoing))?;
        let (incoming, counts) = comm.all_to_all_varying(exec, &outgoing, &counts)?;
        assert_same(&incoming.to_vec()?, &Vec::from_iter(expected), "varying");
        assert_eq!(counts, Vec::from_iter((0..size).map(|from| count(from, rank))));
    }
    // No memory could hold one of these rows.
    let vast = View::<u64, 2, _>::zeros(exec, "vast", [0, 1 << 62])?;
    assert_eq!(comm.all_gather(exec, &vast)?.extents(), vast.extents());
    comm.barrier()
}

/// More elements than an MPI count holds. It takes 4 GiB a rank, so it runs only by name.
pub fn huge<E: ExecutionSpace>(exec: &E, comm: &Comm) -> Result<()> {
    const LEN: usize = (1 << 31) + 12_345;
    let (rank, size) = (comm.rank(), comm.size());
    let wrong = |bytes: &View<u8, 1, E::Memory>, from: usize| {
        let is_wrong = kernel!(|i: usize| usize::from(bytes[i] != (i % 251 + from) as u8));
        exec.parallel_reduce(0..LEN, Sum, is_wrong)
    };
    let (mut own, mut other) =
        (View::zeros(exec, "own", [LEN])?, View::zeros(exec, "other", [LEN])?);
    exec.parallel_for(&mut own, kernel!(|i, byte| *byte = (i % 251 + rank) as u8))?;
    let previous = (rank + size - 1) % size;
    comm.send_receive(exec, &own, (rank + 1) % size, &mut other, previous)?;
    assert_eq!(wrong(&other, previous)?, 0);
    comm.broadcast(exec, &mut own, size - 1)?;
    assert_eq!(wrong(&own, size - 1)?, 0);
    Ok(())
}
