//! Memory that a team's lanes share.

use std::mem::MaybeUninit;

use super::Team;
use crate::lower;
use crate::memory::{Allocation, Pointer};
use crate::view::ViewBase;
use crate::view::storage::{Readable, Storage, Writable, sealed::Sealed};
use crate::{MemorySpace, Plain, RowMajor, device, zeroed};

/// A view in a team's scratch memory: shared memory, on a GPU.
///
/// It is freed at the end of its block or function, and later scratch reuses the space.
pub type Scratch<T> = ViewBase<Local, T, 1, TeamMemory, RowMajor>;

/// The memory space of [`Scratch`].
#[derive(Clone, Copy, Debug)]
pub enum TeamMemory {}

// SAFETY: native code makes its scratch memory on the heap.
unsafe impl MemorySpace for TeamMemory {
    const NAME: &'static str = "scratch";
    const HOST: bool = true;
}

/// The storage of [`Scratch`].
pub struct Local {
    _memory: Vec<MaybeUninit<Line>>,
}

#[repr(align(64))]
struct Line {
    _bytes: [u8; 64],
}

impl Sealed for Local {}
impl Readable for Local {}
impl Writable for Local {}

impl Storage for Local {
    #[inline(always)]
    fn allocation(&self) -> Option<&Allocation> {
        None
    }
}

#[device]
impl Team {
    /// Allocates `len` zeros that the team's lanes share, aligned to 16 bytes. `len` must follow
    /// from constants and the team's size.
    pub fn scratch<T: Plain>(self, len: usize) -> Scratch<T> {
        // SAFETY: the next phase writes every element.
        let mut scratch = unsafe { self.uninitialized_scratch(len) };
        let raw = scratch.raw();
        // SAFETY: each index is in range and comes once.
        self.for_each(0..len, |i| unsafe { raw.write_unchecked(i, zeroed()) });
        scratch
    }

    /// [`scratch`](Self::scratch) without the phase that clears it.
    ///
    /// # Safety
    ///
    /// No element is read before it is written.
    pub unsafe fn uninitialized_scratch<T: Plain>(self, len: usize) -> Scratch<T> {
        Scratch::in_scratch(self.allocate(len), len)
    }

    #[intrinsic(|l, a| lower::team::allocate_scratch(l, a, size_of::<T>()))]
    fn allocate<T: Plain>(self, len: usize) -> (Pointer<T>, Local) {
        const {
            assert!(
                align_of::<T>() <= align_of::<Line>(),
                "the type is aligned beyond a cache line"
            )
        };
        let mut memory: Vec<MaybeUninit<Line>> =
            Vec::with_capacity(len.saturating_mul(size_of::<T>()).div_ceil(size_of::<Line>()));
        (Pointer::from_host(memory.as_mut_ptr().cast()), Local { _memory: memory })
    }
}
