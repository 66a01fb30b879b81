//! The rows, one file a family.

mod comparison;
mod first_call;
mod grid;
mod layouts;
mod ordering;
mod overhead;
mod random;
mod reductions;
mod search;
mod segmented;
mod sort;
mod spmv;
mod stream;
mod tiles;
mod writes;

use granum::prelude::*;

use crate::table::Table;

pub fn gpu<E: ExecutionSpace>(table: &mut Table<E>) {
    stream::gpu(table);
    grid::gpu(table);
    spmv::gpu(table);
    random::gpu(table);
    sort::gpu(table);
    layouts::gpu(table);
    segmented::gpu(table);
    comparison::gpu(table);
    search::gpu(table);
    ordering::gpu(table);
    tiles::gpu(table);
    reductions::gpu(table);
    writes::gpu(table);
    overhead::gpu(table);
    first_call::gpu(table);
}

pub fn cpu<E: ExecutionSpace>(table: &mut Table<E>) {
    stream::cpu(table);
    grid::cpu(table);
    spmv::cpu(table);
    sort::cpu(table);
    segmented::cpu(table);
    comparison::cpu(table);
    search::cpu(table);
    ordering::cpu(table);
    reductions::cpu(table);
    writes::cpu(table);
}
