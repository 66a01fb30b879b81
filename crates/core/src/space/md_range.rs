//! Ranges of several dimensions.

use std::marker::PhantomData;
use std::ops::Range;

use super::nest::Coordinates;
use super::policy::Destination;
use super::split::Exclusive;
use super::{Backend, Parts, Policy, Split, Work};
use crate::view::{Contiguous, Layout, Order, Strided};
use crate::{DeviceType, Error, Integer, Kernel, Reducer, Result, device, kernel};

/// A box of `R` ranges of `I` to launch over: Kokkos's `MDRangePolicy`.
///
/// The kernel takes the index, `|[i, j]|`. [`over`](Self::over) also hands it the elements of views
/// there. Indices run in the order that suits the views, in tiles that suit the device.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let mut table = View::zeros(&exec, "table", [3, 3])?;
/// let corner = MdRange::new([1..3, 1..3]);
/// exec.parallel_for(corner.over(&mut table), kernel!(|[i, j], x| *x = i * j))?;
/// assert_eq!(table.to_vec()?, [0, 0, 0, 0, 1, 2, 0, 2, 4]);
///
/// let found = exec.parallel_reduce(corner, ArgMax, kernel!(|[i, j]| table[[i, j]]))?;
/// assert_eq!(found.map(|(position, x)| (corner.index_at(position), x)), Some(([2, 2], 4)));
/// # Ok::<(), granum::Error>(())
/// ```
#[derive(Clone, Copy, Debug, DeviceType)]
#[must_use]
pub struct MdRange<const R: usize, I = usize, L = Strided> {
    start: [I; R],
    end: [I; R],
    tile: Option<[I; R]>,
    order: PhantomData<L>,
}

#[device]
impl<const R: usize, I: Integer> MdRange<R, I> {
    /// The indices whose numbers lie in these ranges. A launch refuses a range that is reversed.
    pub fn new(ranges: [Range<I>; R]) -> Self {
        let start = std::array::from_fn(|axis| ranges[axis].start);
        let end = std::array::from_fn(|axis| ranges[axis].end);
        Self { start, end, tile: None, order: PhantomData }
    }
}

#[device]
impl<const R: usize, I: Integer, L: Layout> MdRange<R, I, L> {
    /// Sets the extents of the tiles that a CPU thread or a GPU team takes at once. A GPU cuts them
    /// down to about a thousand indices. A reduction keeps its own,
    /// so that tuning never changes how it rounds.
    pub fn tile(self, extents: [I; R]) -> Self {
        Self { start: self.start, end: self.end, tile: Some(extents), order: PhantomData }
    }

    /// Sets the order of the indices to that of a layout's elements.
    ///
    /// Otherwise it is that of the first view written or, failing that, of most views that the
    /// kernel reads. What a kernel reads never bears on a result, except by rounding: operators
    /// that do not commute, and the positions that [`ArgMin`](crate::ArgMin) gives, are then row-major.
    pub fn order<N: Contiguous>(self, _layout: N) -> MdRange<R, I, N> {
        MdRange { start: self.start, end: self.end, tile: self.tile, order: PhantomData }
    }

    /// The elements or tiles of `views` at these indices, which the kernel takes after the index.
    /// A launch refuses views that do not hold them all.
    pub fn over<S: Split<Parts: Parts<Index = [I; R]>>>(
        self,
        views: S,
    ) -> Exclusive<Within<S::Parts, R, I, L>> {
        Exclusive(Within { range: self, parts: views.split() })
    }

    /// The index at a position, such as [`ArgMin`](crate::ArgMin) gives.
    pub fn index_at(&self, position: usize) -> [I; R] {
        self.index_in(L::ORDER, position)
    }

    fn index_in(&self, order: Order, position: usize) -> [I; R] {
        let offsets = order.index_at(position, self.extents());
        std::array::from_fn(|axis| self.start[axis] + offsets[axis].cast::<I>())
    }

    fn extents(&self) -> [usize; R] {
        std::array::from_fn(|axis| self.end[axis].wrapping_sub(self.start[axis]).cast())
    }

    /// Whether no range is reversed, and the length of each is an `I`.
    fn is_ordered(&self) -> bool {
        (0..R).all(|axis| {
            self.start[axis] <= self.end[axis]
                && self.end[axis].wrapping_sub(self.start[axis]) >= I::ZERO
        })
    }

    #[host]
    fn error(&self, reason: impl std::fmt::Display) -> Error {
        let ranges: [_; R] = std::array::from_fn(|axis| self.start[axis]..self.end[axis]);
        Error::invalid(&format!("{ranges:?}"), reason)
    }
}

/// The parts whose indices lie in a range.
#[derive(Clone, Copy, DeviceType)]
pub struct Within<P, const R: usize, I, L> {
    range: MdRange<R, I, L>,
    parts: P,
}

#[device]
impl<P: Parts<Index = [I; R]>, const R: usize, I: Integer, L: Layout> Within<P, R, I, L> {
    fn is_inside(&self) -> bool {
        let (origin, shape) = (self.parts.origin(), self.parts.shape());
        (0..R).all(|axis| {
            let (start, end) = (self.range.start[axis], self.range.end[axis]);
            origin[axis] <= start && end <= origin[axis].saturating_add(shape[axis])
        })
    }
}

// SAFETY: the range's indices are different indices of the parts.
#[device]
unsafe impl<P: Parts<Index = [I; R]>, const R: usize, I: Integer, L: Layout> Parts
    for Within<P, R, I, L>
{
    type Index = [I; R];
    type Item = P::Item;
    const ORDER: Order = if matches!(L::ORDER, Order::Unknown) { P::ORDER } else { L::ORDER };

    fn origin(&self) -> [I; R] {
        self.range.start
    }

    fn shape(&self) -> [I; R] {
        std::array::from_fn(|axis| self.range.end[axis].wrapping_sub(self.range.start[axis]))
    }

    fn count(&self) -> usize {
        self.range.extents().iter().fold(1, |count, extent| count * *extent)
    }

    fn index_at(&self, position: usize) -> [I; R] {
        self.range.index_in(Self::ORDER, position)
    }

    unsafe fn item(&self, index: [I; R], _: usize, _: Order) -> P::Item {
        let (origin, shape) = (self.parts.origin(), self.parts.shape());
        let offsets: [usize; R] = std::array::from_fn(|axis| (index[axis] - origin[axis]).cast());
        let position = P::ORDER.position(offsets, std::array::from_fn(|axis| shape[axis].cast()));
        // SAFETY: the index is one of the parts', and the caller vouches for the rest.
        unsafe { self.parts.item(index, position, P::ORDER) }
    }

    fn is_consistent(&self) -> bool {
        self.parts.is_consistent() && self.range.is_ordered() && self.is_inside()
    }

    #[host]
    fn tile(&self) -> Option<[I; R]> {
        self.range.tile
    }

    #[host]
    fn check(&self, expected: [I; R]) -> Result<()> {
        let (range, origin, shape) = (&self.range, self.parts.origin(), self.parts.shape());
        let mut extents = range.extents().into_iter();
        let count = extents.try_fold(1_usize, |count, extent| count.checked_mul(extent.max(1)));
        if (0..R).any(|axis| range.start[axis] > range.end[axis]) {
            return Err(range.error("a range ends before it starts"));
        }
        if !range.is_ordered() || count.is_none_or(|count| count > isize::MAX as usize) {
            return Err(range.error("it has too many indices"));
        }
        if let Some(tile) = range.tile.filter(|tile| tile.iter().any(|&extent| extent <= I::ZERO)) {
            return Err(range.error(format_args!("a tile of {tile:?} has no indices")));
        }
        self.parts.check(shape)?;
        if !self.is_inside() {
            let bounds: [_; R] =
                std::array::from_fn(|axis| origin[axis]..origin[axis].saturating_add(shape[axis]));
            return Err(range.error(format_args!("the views that it writes span only {bounds:?}")));
        }
        if self.shape() != expected {
            return Err(range.error(format_args!("extents {expected:?} are needed")));
        }
        Ok(())
    }
}

/// Nothing, at each index of a range. Only [`Within`] that same range uses it.
#[derive(Clone, Copy, DeviceType)]
struct Nothing<const R: usize, I>(MdRange<R, I>);

// SAFETY: it hands out no memory.
#[device]
unsafe impl<const R: usize, I: Integer> Parts for Nothing<R, I> {
    type Index = [I; R];
    type Item = ();
    const ORDER: Order = Order::Unknown;

    fn origin(&self) -> [I; R] {
        self.0.start
    }

    fn shape(&self) -> [I; R] {
        std::array::from_fn(|axis| self.0.end[axis].wrapping_sub(self.0.start[axis]))
    }

    fn count(&self) -> usize {
        self.0.extents().iter().fold(1, |count, extent| count * *extent)
    }

    fn index_at(&self, position: usize) -> [I; R] {
        self.0.index_at(position)
    }

    unsafe fn item(&self, _: [I; R], _: usize, _: Order) {}

    #[host]
    fn check(&self, _: [I; R]) -> Result<()> {
        Ok(())
    }
}

impl<const R: usize, I: Integer, L: Layout> MdRange<R, I, L> {
    fn over_nothing(self) -> Exclusive<Within<Nothing<R, I>, R, I, L>> {
        let Self { start, end, .. } = self;
        self.over(Exclusive(Nothing(MdRange { start, end, tile: None, order: PhantomData })))
    }
}

impl<const R: usize, I: Integer, L: Layout> Policy for MdRange<R, I, L> {
    type Args = ([I; R],);

    #[inline]
    fn launch<E: Backend>(
        self,
        exec: &E,
        label: &'static str,
        kernel: impl Kernel<Self::Args, Output = ()>,
    ) -> Result<()> {
        self.over_nothing().launch(exec, label, kernel!(|index: [I; R], _: ()| kernel.call(index)))
    }

    #[inline]
    fn reduce<T, Q: Reducer<T>, D: Destination<Q::Operator>>(
        self,
        exec: &impl Backend,
        reducer: Q,
        kernel: impl Kernel<Self::Args, Output = T>,
        destination: D,
    ) -> Result<D::Output> {
        let item = kernel!(|index: [I; R], _: ()| kernel.call(index));
        let plan = self.over_nothing().plan()?;
        Coordinates::reduce(plan, exec, kernel.label(), reducer, item, destination)
    }
}
