//! Hints to the cache. Where a processor lacks one, plain code gives the same result.

#[cfg(target_arch = "x86_64")]
use std::arch::{asm, x86_64};

use crate::access::Sequence;

/// The bytes in a cache line.
pub(crate) const LINE: usize = 64;

/// Asks for the line that holds `address`, which need not be valid.
///
/// Stores wait for their lines one at a time, whereas prefetches overlap. So even a prefetch just
/// before its store speeds a scatter up.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    cfg_select! {
        // SAFETY: a prefetch never faults, and every x86-64 processor has SSE.
        target_arch = "x86_64" => unsafe {
            x86_64::_mm_prefetch::<{ x86_64::_MM_HINT_T0 }>(address.cast());
        }
        _ => _ = address,
    }
}

/// Asks for an item, which need not exist, if the sequence lies in memory.
#[inline(always)]
pub(crate) fn prefetch_item(items: &impl Sequence, index: usize) {
    if let Some(first) = items.contiguous() {
        prefetch(first.offset(index).as_ptr());
    }
}

/// Asks for `bytes` bytes from `start`, which need not be valid, to be brought near.
#[inline]
pub(crate) fn prefetch_range(start: *const u8, bytes: usize) {
    for offset in (0..bytes).step_by(LINE) {
        let address = start.wrapping_add(offset);
        cfg_select! {
            // SAFETY: a prefetch never faults, and every x86-64 processor has SSE.
            target_arch = "x86_64" => unsafe {
                x86_64::_mm_prefetch::<{ x86_64::_MM_HINT_T1 }>(address.cast());
            }
            _ => _ = address,
        }
    }
}

/// Copies a line to memory without first reading its old contents into the cache.
///
/// # Safety
///
/// Both are valid, aligned lines, and this thread calls [`end_streaming`] before `to` is accessed.
#[inline(always)]
pub(crate) unsafe fn stream_line(from: *const u8, to: *mut u8) {
    // SAFETY: the caller vouches for both. Intrinsics would read padding bytes as integers.
    unsafe {
        cfg_select! {
            target_arch = "x86_64" => asm!(
                ".irp skip, 0, 16, 32, 48",
                "movaps {part}, [{from} + \\skip]",
                "movntps [{to} + \\skip], {part}",
                ".endr",
                from = in(reg) from,
                to = in(reg) to,
                part = out(xmm_reg) _,
                options(nostack, preserves_flags),
            ),
            _ => to.copy_from_nonoverlapping(from, LINE),
        }
    }
}

/// Orders this thread's streamed lines before its later writes.
pub(crate) fn end_streaming() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE.
    unsafe {
        x86_64::_mm_sfence();
    }
}
