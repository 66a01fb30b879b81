//! Reductions and scans across ranks.

use std::cell::RefCell;

use granum::mpi::Comm;
use granum::prelude::*;
use granum::{Graph, Reducer};

use crate::common::*;

/// The composition of maps `x ↦ a·x + b`, which does not commute.
#[derive(Clone, Copy, DeviceType)]
struct Compose;

type Map = (u64, u64);

#[device]
impl Operator for Compose {
    type Value = Map;

    fn identity(&self) -> Map {
        (1, 0)
    }

    fn combine(&self, first: Map, second: Map) -> Map {
        (first.0 * second.0, first.1 * second.0 + second.1)
    }
}

fn map(index: usize) -> Map {
    (2 * index as u64 + 3, (index as u64 + 5).pow(2))
}

fn composed(indices: impl Iterator<Item = usize>) -> Map {
    indices
        .map(map)
        .fold((1, 0), |(a, b), (c, d)| (a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)))
}

thread_local!(static GRAPH: RefCell<Option<Graph>> = const { RefCell::new(None) });

/// Composes the maps that a table has for its items. Its output is that of a replay meanwhile.
#[derive(Clone, Copy, DeviceType)]
struct LookUp<'a>(ViewRef<'a, Map>);

#[device]
impl Reducer<usize> for LookUp<'_> {
    type Operator = Compose;
    type Value = Map;
    type Output = Result<()>;

    fn operator(&self) -> Compose {
        Compose
    }

    fn lift(&self, _: usize, item: usize) -> Map {
        self.0[item]
    }

    fn finish(&self, partial: Map) -> Map {
        partial
    }

    #[host]
    fn output(_: Map) -> Result<()> {
        GRAPH.take().unwrap().replay()
    }
}

/// A graph cannot write a view while the host's part of a reduction reads it.
fn beside_a_graph(comm: &Comm) -> Result<()> {
    let exec = Rayon::new();
    let mut table = View::zeros(&exec, "table", [1])?;
    GRAPH.set(Some(exec.capture(|exec| table.fill(exec, map(0)))?));
    let replayed = comm.all_reduce(0, LookUp(table.view()))?;
    assert!(matches!(replayed, Err(Error::InUse { .. })), "{replayed:?}");
    Ok(())
}

pub fn of_items<E: ExecutionSpace>(_: &E, comm: &Comm) -> Result<()> {
    beside_a_graph(comm)?;
    let (rank, size) = (comm.rank(), comm.size());
    assert_eq!(comm.all_reduce(map(rank), Compose)?, composed(0..size));
    let prefix = comm.scan(map(rank), Compose)?;
    assert_eq!((prefix.exclusive, prefix.inclusive), (composed(0..rank), composed(0..rank + 1)));
    let last = Fold::new(0, kernel!(|a: usize, b: usize| if b == 0 { a } else { b }));
    assert_eq!(comm.all_reduce(rank + 1, last)?, size);

    let found = comm.all_reduce((rank, rank.min(1), rank as i8 - 2), (Sum, ArgMax, MinMax))?;
    let first_one = 1.min(size - 1);
    assert_eq!(found, (size * (size - 1) / 2, Some((first_one, first_one)), (-2, size as i8 - 3)));
    assert!(comm.all_reduce(if rank == size / 2 { f32::NAN } else { 1.0 }, Min)?.is_nan());
    // In 16 bits, 2048 + 1 is 2048.
    let half = |x: usize| f16::from_f32(x as f32);
    assert_eq!(comm.all_reduce(half(if rank == 0 { 2048 } else { 1 }), Sum)?, half(2047 + size));

    // The grouping shows in this sum, and is the same on every rank.
    let terms = [1e16, 1.0, -1e16, 1.0_f64];
    let expected = [1e16, 1e16, 0.0, 0.0_f64].get(size - 1).map(|sum| sum.to_bits());
    let bits = comm.all_reduce(terms[rank % 4], Sum)?.to_bits();
    assert_eq!(
        comm.all_reduce(bits, MinMax)?,
        (expected.unwrap_or(bits), expected.unwrap_or(bits))
    );
    Ok(())
}

pub fn of_views<E: ExecutionSpace>(exec: &E, comm: &Comm) -> Result<()> {
    let (rank, size) = (comm.rank(), comm.size());
    for len in [0, 7, 4099] {
        let own: Vec<_> = (0..len).map(|i| map(i * size + rank)).collect();
        let mut maps = View::from_slice(exec, "maps", &own)?;
        comm.all_reduce_each(exec, &mut maps, Compose)?;
        let expected: Vec<_> = (0..len).map(|i| composed(i * size..(i + 1) * size)).collect();
        assert_same(&maps.to_vec()?, &expected, len);
    }

    // Rank 1 has no items.
    let len = |rank: usize| if rank == 1 { 0 } else { 40 + rank };
    let (first, total): (usize, usize) = ((0..rank).map(len).sum(), (0..size).map(len).sum());
    let own = first..first + len(rank);
    let maps = View::from_slice(exec, "maps", &Vec::from_iter(own.clone().map(map)))?;
    assert_eq!(comm.reduce(exec, &maps, Compose)?, composed(0..total));
    let mut prefixes = View::zeros(exec, "prefixes", [own.len()])?;
    comm.inclusive_scan(exec, &maps, &mut prefixes, Compose)?;
    assert_eq!(prefixes.to_vec()?, Vec::from_iter(own.clone().map(|i| composed(0..i + 1))));
    comm.exclusive_scan(exec, &maps, &mut prefixes, Compose)?;
    assert_eq!(prefixes.to_vec()?, Vec::from_iter(own.clone().map(|i| composed(0..i))));
    let distances = computed(own.len(), kernel!(|i| (first + i).abs_diff(total - 3)));
    assert_eq!(comm.reduce(exec, distances, ArgMin)?, Some((total - 3, 0)));
    Ok(())
}
