//! The buffers that each thread keeps between sorts, so that they are in its cache already.

use std::cell::Cell;

use super::combine::Combiner;
use super::rank::Ranker;

/// They grow on demand, up to sizes that the tuning table bounds.
#[derive(Default)]
pub(super) struct ThreadBuffers {
    pub ranker: Ranker,
    /// One for the keys and one for the values.
    pub combiners: [Combiner; 2],
}

thread_local!(static BUFFERS: Cell<Option<Box<ThreadBuffers>>> = const { Cell::new(None) });

/// Lends `work` this thread's buffers, or fresh ones if the thread is ending.
pub(super) fn with_thread_buffers<R>(work: impl FnOnce(&mut ThreadBuffers) -> R) -> R {
    let mut buffers = BUFFERS.try_with(Cell::take).ok().flatten().unwrap_or_default();
    let result = work(&mut buffers);
    _ = BUFFERS.try_with(|slot| slot.set(Some(buffers)));
    result
}
