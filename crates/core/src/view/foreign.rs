//! Views of memory that a backend has from elsewhere.

use std::alloc;
use std::sync::Arc;

use super::{Contiguous, View};
use crate::memory::Allocation;
use crate::{MemorySpace, Plain, Result};

impl<T: Plain, const R: usize, M: MemorySpace, L: Contiguous> View<T, R, M, L> {
    /// A view of the allocation that `allocate` gives, for a backend's own constructors.
    ///
    /// # Errors
    ///
    /// Those of `allocate`, or [`OutOfMemory`](crate::Error::OutOfMemory) if the size overflows.
    ///
    /// # Safety
    ///
    /// The allocation is in `M`, fits the layout that it is asked for, holds valid elements, and
    /// belongs to no other view.
    pub unsafe fn with_allocation(
        label: &str,
        extents: [usize; R],
        allocate: impl FnOnce(alloc::Layout) -> Result<Arc<Allocation>>,
    ) -> Result<Self> {
        Self::allocate(label, extents, allocate)
    }
}
