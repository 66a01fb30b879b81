//! The standard algorithms. Most are a [`Condition`] and one of three primitives: a reduction, a
//! search that ends early, and a compaction.

mod compaction;
mod condition;
mod count;
mod find;
mod histogram;
mod partition;
mod reduce_by_key;
mod reorder;
mod select;
mod tile;
mod transform;
mod tuning;

pub use condition::Condition;
pub use count::{Count, count, count_if};
pub use find::{Find, all, any, equal, find, find_if, is_sorted};
pub use histogram::{Histogram, histogram};
pub use partition::{Partition, partition};
pub use reduce_by_key::{ReduceByKey, reduce_by_key};
pub use reorder::{reverse, rotate};
pub use select::{Select, copy_if, remove_if, unique};
pub use transform::{adjacent_difference, fill, transform};

use granum::view::storage::Writable;
use granum::view::{Layout, ViewBase};
use granum::{ExecutionSpace, MemorySpace, RawView, Result, View};

/// Where a count or an index is left.
type Cell<'a, M> = RawView<'a, usize, 0, M>;

fn cell<M: MemorySpace>(
    view: &mut ViewBase<impl Writable, usize, 0, M, impl Layout>,
) -> Cell<'_, M> {
    // SAFETY: the view is borrowed exclusively, and all layouts are alike at rank 0.
    unsafe { view.with_parts(view.pointer(), [], []) }
}

/// Waits for the number that `run` leaves in a view.
fn read_back<E: ExecutionSpace>(
    exec: &E,
    label: &str,
    run: impl FnOnce(&mut View<usize, 0, E::Memory>) -> Result<()>,
) -> Result<usize> {
    let mut result = View::zeros(exec, label, [])?;
    run(&mut result)?;
    result.value()
}
