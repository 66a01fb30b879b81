//! Recorded work.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::Result;
use crate::memory::{Access, Allocation};

/// A backend's form of recorded work.
pub trait Replay: Send + Sync {
    /// Runs the work, or submits it in order with its instance's.
    ///
    /// # Errors
    ///
    /// As for a launch.
    ///
    /// # Safety
    ///
    /// Its allocations are alive, and held for the replay until this returns.
    unsafe fn replay(&self) -> Result<()>;
}

/// Work that [`capture`](super::Backend::capture) recorded, to be run any number of times.
///
/// It keeps its views' memory alive, and sees what they hold at the time of each replay.
pub struct Graph {
    /// Dropped first, while the memory that it refers to is still there.
    work: Box<dyn Replay>,
    uses: Vec<(Arc<Allocation>, Access)>,
}

impl Graph {
    /// Wraps a backend's recorded work.
    ///
    /// # Safety
    ///
    /// `uses` lists, in any order and any number of times, every allocation that `work` accesses.
    pub unsafe fn new(
        work: impl Replay + 'static,
        uses: impl IntoIterator<Item = (Arc<Allocation>, Access)>,
    ) -> Self {
        let mut merged = BTreeMap::new();
        for (allocation, access) in uses {
            let (_, strongest) =
                merged.entry(Arc::as_ptr(&allocation)).or_insert((allocation, access));
            *strongest = access.max(*strongest);
        }
        Self { work: Box::new(work), uses: merged.into_values().collect() }
    }

    /// Runs the work, in order with the other work of the instance that captured it.
    ///
    /// # Errors
    ///
    /// [`Error::InUse`](crate::Error::InUse) if host code or another thread is using one of its
    /// views in a way that conflicts, or a fault.
    pub fn replay(&self) -> Result<()> {
        let holds =
            self.uses.iter().map(|(allocation, access)| allocation.hold_for_replay(*access));
        let _holds = holds.collect::<Result<Vec<_>>>()?;
        // SAFETY: the graph owns the allocations, and holds them.
        unsafe { self.work.replay() }
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph").field("uses", &self.uses).finish_non_exhaustive()
    }
}
