//! Views of several dimensions: launches over boxes, parts of views, copies and changes of shape.

#[path = "../common/mod.rs"]
mod common;
mod copies;
mod neighbours;
mod parts;
mod ranges;
mod shapes;

use granum::prelude::*;
use granum::view::Contiguous;

/// Every index below `extents`, in row-major order.
fn indices<const R: usize>(extents: [usize; R]) -> impl Iterator<Item = [usize; R]> {
    (0..extents.iter().product()).map(move |position: usize| {
        std::array::from_fn(|axis| {
            position / extents[axis + 1..].iter().product::<usize>() % extents[axis]
        })
    })
}

/// A view whose elements are 1, 2, 3 and so on in row-major order.
fn counting<E: ExecutionSpace, const R: usize, L: Contiguous>(
    exec: &E,
    extents: [usize; R],
    layout: L,
) -> granum::Result<View<u32, R, E::Memory, L>> {
    let numbers: Vec<u32> = (1..=extents.iter().product::<usize>() as u32).collect();
    let mut view = View::zeros_in(exec, "counting", extents, layout)?;
    deep_copy(exec, &mut view, &ViewRef::from_shape(&numbers, extents, RowMajor)?).map(|()| view)
}
