//! Reversal and rotation, in place and with no workspace.

use granum::memory::steady;
use granum::{Error, ExecutionSpace, Result, kernel};

use crate::access::{IntoSink, Sequence, Sink, Source};

/// Reverses the order of `items`.
///
/// # Errors
///
/// A launch has faulted.
pub fn reverse<E: ExecutionSpace>(
    exec: &E,
    items: impl IntoSink<E::Memory, Sink: Source>,
) -> Result<()> {
    let items = items.into_sink();
    reverse_part(exec, "reverse", items, 0, items.checked_len()?)
}

/// Moves the first `middle` items to the end, as [`slice::rotate_left`] does.
///
/// # Errors
///
/// `middle` is greater than the length, or a launch has faulted.
pub fn rotate<E: ExecutionSpace>(
    exec: &E,
    items: impl IntoSink<E::Memory, Sink: Source>,
    middle: usize,
) -> Result<()> {
    let items = items.into_sink();
    let len = items.checked_len()?;
    if middle > len {
        let reason = format_args!("{len} items cannot be rotated by {middle}");
        return Err(Error::invalid(items.label(), reason));
    }
    if middle == 0 || middle == len {
        return Ok(());
    }
    let parts = [(0, middle), (middle, len), (0, len)];
    let turn = |(begin, end)| reverse_part(exec, "rotate", items, begin, end);
    steady(|| parts.into_iter().try_for_each(turn))
}

/// Reverses the items `begin..end` of a sequence that has them and is borrowed exclusively.
fn reverse_part(
    exec: &impl ExecutionSpace,
    label: &'static str,
    items: impl Source + Sink,
    begin: usize,
    end: usize,
) -> Result<()> {
    // SAFETY: each step has two items of its own.
    let swap = kernel!(|step: usize| unsafe {
        let (front, back) = (begin + step, end - 1 - step);
        let (first, last) = (items.get(front), items.get(back));
        items.set(front, last);
        items.set(back, first);
    });
    exec.launch_range(label, (end - begin) / 2, swap)
}
