//! Counting live bytes, and refusing allocations for views.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

/// The bytes that the heap, and a GPU's driver, have given out.
pub static LIVE: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// How many allocations to allow, and how many to refuse after those.
    static PLAN: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

/// Refuses `count` of this thread's allocations for views, after `allowed` more.
pub fn refuse(allowed: usize, count: usize) {
    PLAN.set((allowed, count));
}

/// Whether the next allocation for a view succeeds.
pub fn grants() -> bool {
    let (allowed, refused) = PLAN.get();
    PLAN.set(if allowed > 0 { (allowed - 1, refused) } else { (0, refused.saturating_sub(1)) });
    allowed > 0 || refused == 0
}

struct Heap;

#[global_allocator]
static HEAP: Heap = Heap;

// SAFETY: the system's allocator does the work, and null is a valid answer.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // A host view's memory is asked for as bytes, and little else this large is.
        let is_view = layout.align() == 1 && layout.size() >= 32 << 10;
        if is_view && <crate::Memory as granum::MemorySpace>::HOST && !grants() {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's promise.
        let block = unsafe { System.alloc(layout) };
        LIVE.fetch_add(if block.is_null() { 0 } else { layout.size() }, SeqCst);
        block
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), SeqCst);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

pub fn live_bytes() -> usize {
    #[cfg(any(feature = "cuda", feature = "hip", feature = "vulkan"))]
    crate::driver::count_freed();
    LIVE.load(SeqCst)
}
