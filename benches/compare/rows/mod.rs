//! The rows, one file a family.

mod grid;
mod overhead;
mod stream;

use granum::prelude::*;

use crate::table::Table;

pub fn gpu<E: ExecutionSpace>(table: &mut Table<E>) {
    stream::gpu(table);
    grid::gpu(table);
    overhead::gpu(table);
}

pub fn cpu<E: ExecutionSpace>(table: &mut Table<E>) {
    stream::cpu(table);
    grid::cpu(table);
}
