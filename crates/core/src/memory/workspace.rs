//! Temporary memory for algorithms.

use std::alloc::Layout;

use super::MemorySpace;
use crate::space::Backend;
use crate::{Error, Plain, Result, View, ViewMut};

const LABEL: &str = "workspace";

/// Memory that a caller owns and lends to algorithms, in place of the space's pool.
///
/// One workspace can serve any number of calls, one after another, if it is as large as the largest
/// need that they report.
#[derive(Debug)]
pub struct Workspace<M: MemorySpace>(View<u8, 1, M>);

impl<M: MemorySpace> Workspace<M> {
    /// Allocates `bytes` bytes in the memory of `exec`.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`].
    pub fn new(exec: &impl Backend<Memory = M>, bytes: usize) -> Result<Self> {
        // The bytes are uninitialised: only `Arena::take` gives access, and it passes the duty on.
        View::allocate(LABEL, [bytes], |layout| exec.allocate_workspace(LABEL, layout)).map(Self)
    }

    /// Its size.
    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    /// All of it, to be divided into views.
    pub fn arena(&mut self) -> Arena<'_, M> {
        Arena(self.0.view_mut())
    }
}

/// The part of a [`Workspace`] that is not yet given out.
#[derive(Debug)]
pub struct Arena<'a, M: MemorySpace>(ViewMut<'a, u8, 1, M>);

/// Each view that an arena gives out is aligned to this many bytes.
const ALIGNMENT: usize = 64;

impl<'a, M: MemorySpace> Arena<'a, M> {
    /// The bytes that [`take`](Self::take) uses for `len` elements of `T`.
    pub fn footprint<T: Plain>(len: usize) -> usize {
        // No allocation can be this large, so a need that overflows fails as out of memory.
        const TOO_LARGE: usize = 1 << 56;
        const { assert!(align_of::<T>() <= ALIGNMENT, "the type is aligned beyond a cache line") };
        Layout::array::<T>(len)
            .map_or(TOO_LARGE, |all| all.size().min(TOO_LARGE))
            .next_multiple_of(ALIGNMENT)
    }

    /// Runs `work` on `bytes` bytes of the caller's arena or, if there is none, of the pool's.
    ///
    /// # Errors
    ///
    /// The caller's arena is too small, memory runs out, or `work` fails.
    pub fn with<R>(
        exec: &impl Backend<Memory = M>,
        given: Option<Self>,
        bytes: usize,
        work: impl FnOnce(Arena<'_, M>) -> Result<R>,
    ) -> Result<R> {
        match given {
            Some(mut arena) => work(arena.split(bytes)?),
            None => work(Workspace::new(exec, bytes)?.arena()),
        }
    }

    /// The bytes that are left.
    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    /// What is left, for a shorter time.
    pub fn reborrow(&mut self) -> Arena<'_, M> {
        Arena(self.0.view_mut())
    }

    /// Splits off `bytes` bytes, and the padding that keeps the rest aligned.
    ///
    /// # Errors
    ///
    /// Fewer are left.
    pub fn split(&mut self, bytes: usize) -> Result<Self> {
        let left = self.bytes();
        if bytes > left {
            return Err(Error::invalid(
                LABEL,
                format_args!("{bytes} bytes are needed, but it has {left}"),
            ));
        }
        // SAFETY: `self` is replaced by the second half, so nothing else covers the first.
        let whole: ViewMut<'a, u8, 1, M> = unsafe { self.0.alias() };
        let (first, rest) = whole.into_split_at(bytes.next_multiple_of(ALIGNMENT).min(left))?;
        self.0 = rest;
        Ok(Self(first))
    }

    /// Splits off a view of `len` elements, aligned to a cache line.
    ///
    /// # Errors
    ///
    /// Too little is left.
    ///
    /// # Safety
    ///
    /// No element is read before it is written.
    pub unsafe fn take<T: Plain>(&mut self, len: usize) -> Result<ViewMut<'a, T, 1, M>> {
        let Self(bytes) = self.split(Self::footprint::<T>(len))?;
        // SAFETY: the bytes are exclusive, aligned and enough; the caller initialises them.
        Ok(unsafe { bytes.with_parts(bytes.pointer().cast(), [len], [1]) })
    }
}
