//! Allocation, with huge pages for large views and reuse for workspace.

use std::alloc::Layout;
use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};

use granum::memory::Allocation;
use granum::{Host, Result};
use parking_lot::Mutex;

use crate::tuning::{HUGE_PAGE_MIN_BYTES, KEPT_WORKSPACE_MIN_BYTES};

/// Keeps large workspaces, since faulting fresh pages in takes as long as sorting what they hold.
///
/// It never keeps more of them than were in use at once.
#[derive(Default)]
pub(crate) struct Allocator {
    /// A block is idle when this is its only reference.
    workspaces: Mutex<Vec<(Arc<Allocation>, Layout)>>,
}

fn is_idle(block: &Arc<Allocation>) -> bool {
    let is_idle = Arc::strong_count(block) == 1;
    // The last user's writes come before its release of the count.
    fence(Ordering::Acquire);
    is_idle
}

impl Allocator {
    pub fn allocate(&self, label: &str, layout: Layout, zeroed: bool) -> Result<Arc<Allocation>> {
        fresh(label, layout, zeroed).or_else(|_| {
            self.trim();
            fresh(label, layout, zeroed)
        })
    }

    pub fn allocate_workspace(&self, label: &str, layout: Layout) -> Result<Arc<Allocation>> {
        if layout.size() < KEPT_WORKSPACE_MIN_BYTES {
            return self.allocate(label, layout, false);
        }
        let mut kept = self.workspaces.lock();
        for (block, size) in &*kept {
            if size.size() >= layout.size() && size.align() >= layout.align() && is_idle(block) {
                return Ok(Arc::clone(block));
            }
        }
        kept.retain(|(block, _)| !is_idle(block));
        let block = fresh(label, layout, false)?;
        kept.push((Arc::clone(&block), layout));
        Ok(block)
    }

    /// Frees idle workspaces, and lets those in use go with their users.
    pub fn trim(&self) {
        self.workspaces.lock().clear();
    }
}

fn fresh(label: &str, layout: Layout, zeroed: bool) -> Result<Arc<Allocation>> {
    let allocation = Host::allocate(label, layout, zeroed)?;
    if layout.size() >= HUGE_PAGE_MIN_BYTES {
        prefer_huge_pages(allocation.memory().address() as usize, layout.size());
    }
    Ok(allocation)
}

/// Scatters and stencils touch more small pages at once than the address cache holds.
#[cfg(target_os = "linux")]
fn prefer_huge_pages(address: usize, bytes: usize) {
    /// A multiple of every base page size.
    const PAGE: usize = 64 << 10;
    let (start, end) = (address.next_multiple_of(PAGE), (address + bytes) / PAGE * PAGE);
    let pages = std::ptr::with_exposed_provenance_mut(start);
    // SAFETY: the pages lie inside the allocation, and the advice changes no contents. A kernel
    // that refuses it costs only speed.
    unsafe { libc::madvise(pages, end - start, libc::MADV_HUGEPAGE) };
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages(_: usize, _: usize) {}
