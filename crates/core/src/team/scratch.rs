//! Memory that a team's lanes share.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::Team;
use crate::language::Environment;
use crate::language::fault::fail;
use crate::lower::scratch::{self, SCRATCH_ALIGN};
use crate::memory::{Allocation, Pointer};
use crate::space::Append;
use crate::view::ViewBase;
use crate::view::rank::check_rank;
use crate::view::storage::{Readable, Storage, Writable, sealed::Sealed};
use crate::{DeviceType, MemorySpace, Plain, RowMajor, device, zeroed};

/// A view in a team's scratch memory: shared memory, on a GPU.
///
/// [`Teams::scratch`](crate::Teams::scratch) hands one of any size to a kernel. One of a constant
/// size can also come from [`Team::scratch`]; that is freed at the end of its block or function,
/// and later scratch reuses the space.
pub type Scratch<T, const R: usize = 1> = ViewBase<Local, T, R, TeamMemory, RowMajor>;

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

/// The size of an array, or `usize::MAX` if that overflows.
fn bytes_of<T>(extents: &[usize]) -> usize {
    extents.iter().fold(size_of::<T>(), |bytes, &extent| bytes.saturating_mul(extent))
}

fn on_heap<T: Plain, const R: usize>(extents: &[usize; R]) -> (Pointer<T>, Local) {
    check_rank::<R>();
    const { assert!(align_of::<T>() <= align_of::<Line>(), "the type is aligned beyond a cache line") };
    let mut memory: Vec<MaybeUninit<Line>> = Vec::new();
    if memory.try_reserve_exact(bytes_of::<T>(extents).div_ceil(size_of::<Line>())).is_err() {
        fail("the host has no memory for a team's scratch");
    }
    (Pointer::from_host(memory.as_mut_ptr().cast()), Local { _memory: memory })
}

#[device]
impl Team {
    /// Allocates `len` zeros that the team's lanes share, aligned to 16 bytes. `len` must follow
    /// from constants and the team's size.
    pub fn scratch<T: Plain>(self, len: usize) -> Scratch<T> {
        self.scratch_view([len])
    }

    /// [`scratch`](Self::scratch) of any rank.
    pub fn scratch_view<T: Plain, const R: usize>(self, extents: [usize; R]) -> Scratch<T, R> {
        self.cleared(Scratch::in_scratch(self.allocate(extents), extents))
    }

    /// [`scratch`](Self::scratch) without the phase that clears it.
    ///
    /// # Safety
    ///
    /// No element is read before it is written.
    pub unsafe fn uninitialized_scratch<T: Plain>(self, len: usize) -> Scratch<T> {
        Scratch::in_scratch(self.allocate([len]), [len])
    }

    fn cleared<T: Plain, const R: usize>(self, scratch: Scratch<T, R>) -> Scratch<T, R> {
        let first = scratch.pointer();
        // SAFETY: the elements lie side by side, and each comes once.
        self.for_each(0..scratch.len(), |i| unsafe { first.offset(i).write(zeroed()) });
        scratch
    }

    #[intrinsic(|l, a| scratch::allocate(l, a, size_of::<T>()))]
    fn allocate<T: Plain, const R: usize>(self, extents: [usize; R]) -> (Pointer<T>, Local) {
        on_heap(&extents)
    }

    #[intrinsic(scratch::reserved)]
    fn reserved<T: Plain, const R: usize>(
        self,
        extents: [usize; R],
        _offset: u32,
    ) -> (Pointer<T>, Local) {
        on_heap(&extents)
    }
}

/// A [`Scratch`] that a launch is to hand to each team.
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Request<T, const R: usize> {
    extents: [usize; R],
    /// Where it starts in the launch's reserve.
    offset: u32,
    element: PhantomData<T>,
}

impl<T, const R: usize> Request<T, R> {
    /// Adds it to a reserve of `bytes`. A launch refuses one whose offsets do not fit.
    pub(crate) fn after(bytes: &mut usize, extents: [usize; R]) -> Self {
        let offset = bytes.checked_next_multiple_of(SCRATCH_ALIGN as usize).unwrap_or(usize::MAX);
        *bytes = offset.saturating_add(bytes_of::<T>(&extents));
        Self { extents, offset: offset as u32, element: PhantomData }
    }
}

/// A launch's [`Request`]s, in nested pairs, for a kernel whose other arguments are `A`.
#[device]
pub trait Requests<A>: Environment {
    /// All its arguments.
    type Output;

    /// Appends each [`Scratch`] to `arguments`.
    ///
    /// # Safety
    ///
    /// It is called once for a team, whose shape reserves the bytes that the requests add up to.
    unsafe fn allot(&self, team: Team, arguments: A) -> Self::Output;
}

#[device]
impl<A> Requests<A> for () {
    type Output = A;

    unsafe fn allot(&self, _: Team, arguments: A) -> A {
        arguments
    }
}

#[device]
impl<A, S, T: Plain, const R: usize> Requests<A> for (S, Request<T, R>)
where
    S: Requests<A, Output: Append<Scratch<T, R>>>,
{
    type Output = <S::Output as Append<Scratch<T, R>>>::Output;

    unsafe fn allot(&self, team: Team, arguments: A) -> Self::Output {
        // SAFETY: the contract is the same.
        let arguments = unsafe { self.0.allot(team, arguments) };
        let Request { extents, offset, .. } = self.1;
        arguments.append(team.cleared(Scratch::in_scratch(team.reserved(extents, offset), extents)))
    }
}
