//! Views whose indices start anywhere.

use std::marker::PhantomData;
use std::ops::Range;

use super::storage::{Borrowed, Owned, Readable, Shared, Storage, Unique, Writable};
use super::{Layout, Order, RowMajor, View, ViewBase, ViewMut, ViewRef};
use crate::language::Capture;
use crate::memory::{Access, Pointer};
use crate::space::nest::Coordinates;
use crate::space::{Backend, Elements, Parts, Split};
use crate::{DeviceType, Error, Host, MdRange, MemorySpace, Plain, Result, device};

/// A [`View`] whose indices are `isize` and start anywhere, as in Fortran.
///
/// Kernels index it and launches write it like a view; all else is done on its [`base`](Offset::base).
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let mut x = OffsetView::zeros(&exec, "x", [-2..3])?;
/// exec.parallel_for(&mut x, kernel!(|i, x| *x = i * i))?;
/// assert_eq!(exec.parallel_reduce(MdRange::new([-2..0]), Sum, kernel!(|[i]| x[i]))?, 5);
/// assert_eq!(x.base().to_vec()?, [4, 1, 0, 1, 4]);
/// # Ok::<(), granum::Error>(())
/// ```
pub type OffsetView<T, const R: usize = 1, M = Host, L = RowMajor> = Offset<Owned, T, R, M, L>;

/// A shared borrow of an [`OffsetView`]: what a kernel reads.
pub type OffsetRef<'a, T, const R: usize = 1, M = Host, L = RowMajor> =
    Offset<Borrowed<'a, Shared>, T, R, M, L>;

/// A view with [`storage`](super::storage) `S` whose indices start anywhere. See [`OffsetView`].
#[derive(Clone, Copy, DeviceType)]
pub struct Offset<S, T, const R: usize, M, L> {
    base: ViewBase<S, T, R, M, L>,
    origin: [isize; R],
}

/// An index into an [`OffsetView`] of rank `R`: `[isize; R]`, or an `isize` if `R` is 1.
#[device]
#[diagnostic::on_unimplemented(
    message = "an offset view of rank {R} is indexed by `[isize; {R}]`, not `{Self}`"
)]
pub trait OffsetIndex<const R: usize>: Plain {
    /// One number for each dimension.
    fn signed(self) -> [isize; R];

    /// The index with these numbers.
    fn from_signed(numbers: [isize; R]) -> Self;
}

#[device]
impl<const R: usize> OffsetIndex<R> for [isize; R] {
    fn signed(self) -> Self {
        self
    }

    fn from_signed(numbers: Self) -> Self {
        numbers
    }
}

#[device]
impl OffsetIndex<1> for isize {
    fn signed(self) -> [isize; 1] {
        [self]
    }

    fn from_signed([index]: [isize; 1]) -> Self {
        index
    }
}

impl<S: Storage, T: Plain, const R: usize, M: MemorySpace, L: Layout> ViewBase<S, T, R, M, L> {
    /// The same view, as an [`OffsetView`] whose first element has the index `origin`.
    #[inline(always)]
    pub fn with_origin(self, origin: [isize; R]) -> Offset<S, T, R, M, L> {
        Offset { base: self, origin }
    }
}

impl<T: Plain, const R: usize, M: MemorySpace> OffsetView<T, R, M> {
    /// Allocates a row-major view of zeros at these indices, in the memory of `exec`.
    ///
    /// # Errors
    ///
    /// A range is reversed, or memory runs out.
    pub fn zeros(
        exec: &impl Backend<Memory = M>,
        label: &str,
        ranges: [Range<isize>; R],
    ) -> Result<Self> {
        if let Some(range) = ranges.iter().find(|range| range.start > range.end) {
            return Err(Error::invalid(label, format_args!("{range:?} ends before it starts")));
        }
        let base = View::zeros(exec, label, ranges.each_ref().map(Range::len))?;
        Ok(base.with_origin(ranges.map(|range| range.start)))
    }
}

#[device]
impl<S: Readable, T: Plain, const R: usize, M: MemorySpace, L: Layout> Offset<S, T, R, M, L> {
    /// The indices along one axis.
    #[track_caller]
    pub fn range(&self, axis: usize) -> Range<isize> {
        self.origin[axis]..self.origin[axis] + self.base.extent(axis) as isize
    }

    /// All its indices, to launch over.
    pub fn indices(&self) -> MdRange<R, isize> {
        MdRange::new(std::array::from_fn(|axis| self.range(axis)))
    }

    /// Borrows it for reading.
    pub fn view(&self) -> OffsetRef<'_, T, R, M, L> {
        Offset { base: self.base.view(), origin: self.origin }
    }

    /// The same elements, indexed from zero.
    pub fn base(&self) -> ViewRef<'_, T, R, M, L> {
        self.base.view()
    }

    /// [`base`](Self::base), for writing.
    pub fn base_mut(&mut self) -> ViewMut<'_, T, R, M, L>
    where
        S: Writable,
    {
        self.base.view_mut()
    }

    /// The index in the [`base`](Self::base) of the element at `index`.
    pub fn base_index(&self, index: impl OffsetIndex<R>) -> [usize; R] {
        from_origin(index.signed(), self.origin)
    }

    #[track_caller]
    fn pointer_to(&self, index: impl OffsetIndex<R>) -> Pointer<T> {
        let (index, mut is_inside) = (self.base_index(index), true);
        #[unroll]
        for axis in 0..R {
            is_inside &= index[axis] < self.base.extent(axis);
        }
        assert!(is_inside, "an index is outside the ranges of an offset view");
        self.base.element(self.base.offset_of(index))
    }
}

#[device]
fn from_origin<const R: usize>(index: [isize; R], origin: [isize; R]) -> [usize; R] {
    std::array::from_fn(|axis| (index[axis] - origin[axis]) as usize)
}

#[device(mirror)]
impl<S: Readable, T: Plain, const R: usize, M: MemorySpace, L: Layout, I: OffsetIndex<R>> Index<I>
    for Offset<S, T, R, M, L>
{
    type Output = T;

    #[track_caller]
    fn index(&self, index: I) -> &T {
        __target!(self.base.admit(Access::Read), ());
        // SAFETY: the index is checked, and nothing writes while the view is borrowed.
        unsafe { self.pointer_to(index).as_ref() }
    }
}

#[device(mirror)]
impl<S: Writable, T: Plain, const R: usize, M: MemorySpace, L: Layout, I: OffsetIndex<R>>
    IndexMut<I> for Offset<S, T, R, M, L>
{
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut T {
        __target!(self.base.admit(Access::Write), ());
        // SAFETY: the index is checked, and the borrow is exclusive.
        unsafe { self.pointer_to(index).as_mut() }
    }
}

impl<S: Storage, T: Plain, const R: usize, M: MemorySpace, L: Layout> std::fmt::Debug
    for Offset<S, T, R, M, L>
{
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}, indexed from {:?}", self.base, self.origin)
    }
}

/// Lets `kernel!` borrow offset views for reading.
macro_rules! captured {
    ($([$($lifetime:lifetime)?] $storage:ty, $borrow:lifetime;)*) => {$(
        impl<$($lifetime,)? T: Plain, const R: usize, M: MemorySpace, L: Layout> Capture
            for Offset<$storage, T, R, M, L>
        {
            type Handle<'a> = OffsetRef<$borrow, T, R, M, L> where Self: 'a;

            #[inline(always)]
            fn capture(&self) -> Self::Handle<'_> {
                self.base.capture().with_origin(self.origin)
            }
        }
    )*};
}

captured! {
    [] Owned, 'a;
    ['b] Borrowed<'b, Unique>, 'a;
    ['b] Borrowed<'b, Shared>, 'b;
}

/// The elements of an offset view, named by `I`.
#[derive(Clone, Copy, DeviceType)]
pub struct OffsetElements<'a, T, const R: usize, M, L, I> {
    base: Elements<'a, T, R, M, L, [usize; R]>,
    origin: [isize; R],
    index: PhantomData<I>,
}

// SAFETY: they are the base's parts under other names.
#[device]
unsafe impl<'a, T, const R: usize, M, L, I> Parts for OffsetElements<'a, T, R, M, L, I>
where
    T: Plain,
    M: MemorySpace,
    L: Layout,
    I: OffsetIndex<R> + PartialEq + Coordinates,
{
    type Index = I;
    type Item = &'a mut T;
    const ORDER: Order = L::ORDER;

    fn origin(&self) -> I {
        I::from_signed(self.origin)
    }

    fn shape(&self) -> I {
        let extents = self.base.shape();
        I::from_signed(std::array::from_fn(|axis| extents[axis] as isize))
    }

    fn count(&self) -> usize {
        self.base.count()
    }

    fn index_at(&self, position: usize) -> I {
        let index = self.base.index_at(position);
        I::from_signed(std::array::from_fn(|axis| self.origin[axis] + index[axis] as isize))
    }

    unsafe fn item(&self, index: I, position: usize, order: Order) -> &'a mut T {
        // SAFETY: the caller vouches for it.
        unsafe { self.base.item(from_origin(index.signed(), self.origin), position, order) }
    }

    #[host]
    fn check(&self, expected: I) -> Result<()> {
        self.base.check(expected.signed().map(isize::cast_unsigned))
    }
}

macro_rules! ranks {
    ($($rank:literal: $index:ty),*) => {$(
        // SAFETY: the borrow is exclusive.
        #[device]
        unsafe impl<'a, S: Writable, T: Plain, M: MemorySpace, L: Layout> Split for &'a mut Offset<S, T, $rank, M, L> {
            type Parts = OffsetElements<'a, T, $rank, M, L, $index>;

            fn split(self) -> Self::Parts {
                let base = Elements(self.base.raw(), PhantomData);
                OffsetElements { base, origin: self.origin, index: PhantomData }
            }
        }
    )*};
}

ranks!(1: isize, 2: [isize; 2], 3: [isize; 3], 4: [isize; 4], 5: [isize; 5], 6: [isize; 6], 7: [isize; 7], 8: [isize; 8]);
