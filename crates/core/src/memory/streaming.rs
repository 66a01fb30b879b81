//! Native writes that go around the cache. Where a processor has none, plain ones stand in.

/// # Safety
///
/// `to` is valid and aligned, and this thread calls [`end`] before anything accesses it.
#[inline(always)]
pub(super) unsafe fn write<T: Copy>(to: *mut T, value: T) {
    #[cfg(target_arch = "x86_64")]
    {
        // The words may hold padding, which intrinsics would read as integers.
        macro_rules! in_words {
            ($word:ty, $instruction:literal) => {
                if size_of::<T>().is_multiple_of(size_of::<$word>()) {
                    let words = (&raw const value).cast::<std::mem::MaybeUninit<$word>>();
                    for index in 0..size_of::<T>() / size_of::<$word>() {
                        // SAFETY: both have that word, and the instruction needs no alignment.
                        unsafe {
                            std::arch::asm!(
                                $instruction,
                                in(reg) to.cast::<$word>().add(index),
                                in(reg) words.add(index).read_unaligned(),
                                options(nostack, preserves_flags),
                            );
                        }
                    }
                    return;
                }
            };
        }
        in_words!(u64, "movnti [{}], {:r}");
        in_words!(u32, "movnti [{}], {:e}");
    }
    // SAFETY: the caller vouches for the address.
    unsafe { to.write(value) }
}

/// Orders this thread's streamed writes before its later ones.
#[inline(always)]
pub(crate) fn end() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE.
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}
