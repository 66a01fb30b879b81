//! The host's own memory.

use std::alloc::{self, Layout};
use std::sync::Arc;

use super::{Allocation, Memory, MemorySpace};
use crate::profile::Footprint;
use crate::{Error, Result};

/// Ordinary memory of the process: where CPU spaces, mirrors and borrowed slices live.
#[derive(Clone, Copy, Debug)]
pub enum Host {}

// SAFETY: host allocations and borrowed slices are addressed by host pointers.
unsafe impl MemorySpace for Host {
    const NAME: &'static str = "host";
    const HOST: bool = true;
}

impl Host {
    /// Allocations start on a cache line, which is also the widest vector.
    const ALIGNMENT: usize = 64;

    /// Allocates host memory, filled with zeros if `zeroed`.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`].
    pub fn allocate(label: &str, layout: Layout, zeroed: bool) -> Result<Arc<Allocation>> {
        let out_of_memory = || Error::OutOfMemory {
            label: label.into(),
            bytes: layout.size() as u128,
            space: Self::NAME,
        };
        // Aligning by hand lets a zeroed block come from `calloc`, whose fresh pages stay
        // untouched until the threads that use them write to them.
        let alignment = layout.align().max(Self::ALIGNMENT);
        let padded = layout.size().checked_add(alignment).ok_or_else(out_of_memory)?;
        let layout = Layout::from_size_align(padded, 1).map_err(|_| out_of_memory())?;
        // SAFETY: the padding makes the size non-zero.
        let base =
            unsafe { if zeroed { alloc::alloc_zeroed(layout) } else { alloc::alloc(layout) } };
        if base.is_null() {
            return Err(out_of_memory());
        }
        let _footprint = Footprint::new(padded - alignment, || Self::NAME.into());
        let base = base.expose_provenance();
        Ok(Allocation::new(label, HostBlock { base, layout, alignment, _footprint }))
    }

    /// Whether `allocation` is host memory.
    #[inline]
    pub fn owns(allocation: &Allocation) -> bool {
        allocation.downcast::<HostBlock>().is_some()
    }
}

struct HostBlock {
    base: usize,
    layout: Layout,
    alignment: usize,
    _footprint: Footprint,
}

// SAFETY: the block is freed only on drop.
unsafe impl Memory for HostBlock {
    fn address(&self) -> u64 {
        self.base.next_multiple_of(self.alignment) as u64
    }

    fn place(&self) -> String {
        "host memory".into()
    }

    unsafe fn read(&self, address: u64, destination: *mut u8, bytes: usize) -> Result<()> {
        let source = std::ptr::with_exposed_provenance(address as usize);
        // SAFETY: the caller vouches for both ranges, and host launches have finished on return.
        unsafe { destination.copy_from_nonoverlapping(source, bytes) };
        Ok(())
    }
}

impl Drop for HostBlock {
    fn drop(&mut self) {
        // SAFETY: `allocate` got `base` from the global allocator with this layout.
        unsafe { alloc::dealloc(std::ptr::with_exposed_provenance_mut(self.base), self.layout) }
    }
}
