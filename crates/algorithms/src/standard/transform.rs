//! Algorithms that compute each output by itself.

use granum::{ExecutionSpace, Kernel, Plain, Result, kernel, ops};

use crate::access::{IntoSink, IntoSource, Sequence, Sink, Source};
use crate::random::Fillable;

/// Sets every element of a view, of any rank and layout, to `value`.
///
/// # Errors
///
/// A launch has faulted.
pub fn fill<E: ExecutionSpace, F: Fillable<E::Memory>>(
    exec: &E,
    output: F,
    value: F::Item,
) -> Result<()> {
    let output = output.into_flat();
    set_each(exec, "fill", output.len(), output, kernel!(|_| value))
}

/// Sets each output to what `function` gives for its item. For two inputs, [`zip`](crate::zip) them.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let x = View::from_slice(&exec, "x", &[1, 4, 9])?;
/// let (mut steps, mut y) = (View::zeros(&exec, "steps", [3])?, View::zeros(&exec, "y", [3])?);
/// adjacent_difference(&exec, &x, &mut steps)?;
/// transform(&exec, zip(&x, &steps), &mut y, kernel!(|(x, step)| 10 * x + step))?;
/// assert_eq!(y.to_vec()?, [11, 43, 95]);
/// # Ok::<(), granum::Error>(())
/// ```
///
/// # Errors
///
/// The lengths differ, or a launch has faulted.
pub fn transform<E: ExecutionSpace, S: IntoSource<E::Memory>, D: IntoSink<E::Memory>>(
    exec: &E,
    items: S,
    output: D,
    function: impl Kernel<(S::Item,), Output = D::Item>,
) -> Result<()> {
    let items = items.into_source();
    // SAFETY: the index is in range, and the items are borrowed.
    let item = kernel!(|index: usize| function.call(unsafe { items.get(index) }));
    set_each(exec, "transform", items.checked_len()?, output.into_sink(), item)
}

/// Sets each output to its item minus the one before, and the first to its item. It undoes an
/// inclusive sum.
///
/// # Errors
///
/// The lengths differ, or a launch has faulted.
pub fn adjacent_difference<E: ExecutionSpace, T: Plain + ops::Sub<Output = T>>(
    exec: &E,
    items: impl IntoSource<E::Memory, Item = T>,
    output: impl IntoSink<E::Memory, Item = T>,
) -> Result<()> {
    let items = items.into_source();
    // SAFETY: the indices are in range, and the items are borrowed.
    let difference = kernel!(|index: usize| unsafe {
        let item: T = items.get(index);
        if index == 0 { item } else { item - items.get(index - 1) }
    });
    set_each(exec, "adjacent_difference", items.checked_len()?, output.into_sink(), difference)
}

/// Sets the `len` items of a sink that is borrowed exclusively.
fn set_each<D: Sink>(
    exec: &impl ExecutionSpace,
    label: &'static str,
    len: usize,
    output: D,
    item: impl Kernel<(usize,), Output = D::Item>,
) -> Result<()> {
    output.expect_len(len)?;
    // SAFETY: each index is in range and comes once.
    let set = kernel!(|index: usize| unsafe { output.set(index, item.call(index)) });
    exec.launch_range(label, len, set)
}
