//! The rows, columns, chunks and tiles of views, as parts.

use super::split::{Exclusive, Parts};
use crate::view::rank::{Above, Rank};
use crate::view::storage::Writable;
use crate::view::{Layout, Order, Strided, ViewBase};
use crate::{DeviceType, Error, MemorySpace, Plain, RawView, Result, ViewMut, device};

/// The rows, of rank `Q`, of a view of rank `R`, from [`rows_mut`](ViewBase::rows_mut).
pub type Rows<'a, T, M, L, const R: usize = 2, const Q: usize = 1> =
    Exclusive<Sections<'a, T, M, L, <L as Layout>::Row, R, Q, false>>;

/// The columns, of rank `Q`, of a view of rank `R`, from [`columns_mut`](ViewBase::columns_mut).
pub type Columns<'a, T, M, L, const R: usize = 2, const Q: usize = 1> =
    Exclusive<Sections<'a, T, M, L, <L as Layout>::Column, R, Q, true>>;

/// The chunks of a vector, from [`chunks_mut`](ViewBase::chunks_mut).
pub type Chunks<'a, T, M, L> = Exclusive<ChunkParts<'a, T, M, L>>;

/// The tiles of a view, from [`tiles_mut`](ViewBase::tiles_mut).
pub type Tiles<'a, T, const R: usize, M, L> = Exclusive<TileParts<'a, T, R, M, L>>;

/// The sections, with layout `N`, across the first axis or else the `LAST`.
#[derive(Clone, Copy, DeviceType)]
pub struct Sections<'a, T, M, L, N, const R: usize, const Q: usize, const LAST: bool>(
    RawView<'a, T, R, M, L>,
    std::marker::PhantomData<N>,
);

#[derive(Clone, Copy, DeviceType)]
pub struct ChunkParts<'a, T, M, L> {
    view: RawView<'a, T, 1, M, L>,
    len: usize,
}

#[derive(Clone, Copy, DeviceType)]
pub struct TileParts<'a, T, const R: usize, M, L> {
    view: RawView<'a, T, R, M, L>,
    tile: [usize; R],
    counts: [usize; R],
}

#[device]
impl<S: Writable, T: Plain, const R: usize, M: MemorySpace, L: Layout> ViewBase<S, T, R, M, L> {
    /// Divides it so that each index, or each team, writes its own [`row`](Self::row).
    ///
    /// ```
    /// # use granum::prelude::*;
    /// # let exec = Rayon::new();
    /// let mut powers = View::zeros(&exec, "powers", [2, 3])?;
    /// exec.parallel_for(powers.rows_mut(), kernel!(|i, mut row| {
    ///     for j in 0..row.len() {
    ///         row[j] = (i + 2).pow(j as u32);
    ///     }
    /// }))?;
    /// assert_eq!(powers.to_vec()?, [1, 2, 4, 1, 3, 9]);
    /// # Ok::<(), granum::Error>(())
    /// ```
    pub fn rows_mut<const Q: usize>(&mut self) -> Rows<'_, T, M, L, R, Q>
    where
        Rank<R>: Above<Q>,
    {
        Exclusive(Sections(self.raw(), std::marker::PhantomData))
    }

    /// Divides it so that each index, or each team, writes its own [`column`](Self::column).
    pub fn columns_mut<const Q: usize>(&mut self) -> Columns<'_, T, M, L, R, Q>
    where
        Rank<R>: Above<Q>,
    {
        Exclusive(Sections(self.raw(), std::marker::PhantomData))
    }

    /// Divides it so that each index, or each team, writes its own box of these extents. It is
    /// handed `(corner, tile)`, where the corner is the view's index of the tile's first element.
    /// The last tiles along an axis may be shorter. A launch refuses an extent of zero.
    pub fn tiles_mut(&mut self, extents: [usize; R]) -> Tiles<'_, T, R, M, L> {
        let counts = std::array::from_fn(|axis| self.extent(axis).div_ceil(extents[axis].max(1)));
        Exclusive(TileParts { view: self.raw(), tile: extents, counts })
    }
}

#[device]
impl<S: Writable, T: Plain, M: MemorySpace, L: Layout> ViewBase<S, T, 1, M, L> {
    /// Divides a vector so that each index, or each team, writes its own run of `len` elements. The
    /// last may be shorter. A launch refuses a `len` of zero.
    pub fn chunks_mut(&mut self, len: usize) -> Chunks<'_, T, M, L> {
        Exclusive(ChunkParts { view: self.raw(), len })
    }
}

// SAFETY: different sections across one axis share no element.
#[device]
unsafe impl<'a, T, M, L, N, const R: usize, const Q: usize, const LAST: bool> Parts
    for Sections<'a, T, M, L, N, R, Q, LAST>
where
    T: Plain,
    M: MemorySpace,
    L: Layout,
    N: Layout,
{
    type Index = usize;
    type Item = ViewMut<'a, T, Q, M, N>;
    const ORDER: Order = Order::Rows;

    fn shape(&self) -> usize {
        self.count()
    }

    fn count(&self) -> usize {
        self.0.extent(if LAST { Q } else { 0 })
    }

    fn index_at(&self, position: usize) -> usize {
        position
    }

    unsafe fn item(&self, index: usize, _: usize, _: Order) -> Self::Item {
        // SAFETY: the section is in range and has that layout, and the caller has it alone.
        unsafe { self.0.section(if LAST { Q } else { 0 }, index) }
    }

    #[host]
    fn check(&self, expected: usize) -> Result<()> {
        let mut extents = self.0.extents();
        extents[if LAST { Q } else { 0 }] = expected;
        self.0.expect_extents(extents)
    }
}

// SAFETY: different chunks share no element.
#[device]
unsafe impl<'a, T: Plain, M: MemorySpace, L: Layout> Parts for ChunkParts<'a, T, M, L> {
    type Index = usize;
    type Item = ViewMut<'a, T, 1, M, L>;
    const ORDER: Order = Order::Rows;

    fn shape(&self) -> usize {
        self.count()
    }

    fn count(&self) -> usize {
        self.view.len().div_ceil(self.len.max(1))
    }

    fn index_at(&self, position: usize) -> usize {
        position
    }

    unsafe fn item(&self, chunk: usize, _: usize, _: Order) -> Self::Item {
        let start = chunk * self.len;
        let first = self.view.pointer().offset(self.view.offset_of(start));
        // SAFETY: the chunk is in range, and the caller has it alone.
        unsafe {
            self.view.with_parts(
                first,
                [self.len.min(self.view.len() - start)],
                self.view.strides(),
            )
        }
    }

    fn is_consistent(&self) -> bool {
        self.len != 0
    }

    #[host]
    fn check(&self, expected: usize) -> Result<()> {
        if self.len == 0 {
            return Err(Error::invalid(self.view.label(), "its chunks have no elements"));
        }
        if self.count() == expected {
            return Ok(());
        }
        let counts = format_args!("it has {} chunks, but {expected} are needed", self.count());
        Err(Error::invalid(self.view.label(), counts))
    }
}

// SAFETY: different tiles share no element.
#[device]
unsafe impl<'a, T: Plain, const R: usize, M: MemorySpace, L: Layout> Parts
    for TileParts<'a, T, R, M, L>
{
    type Index = [usize; R];
    type Item = ([usize; R], ViewMut<'a, T, R, M, Strided>);
    const ORDER: Order = L::ORDER;

    fn shape(&self) -> [usize; R] {
        self.counts
    }

    fn count(&self) -> usize {
        self.counts.iter().fold(1, |count, along| count * *along)
    }

    fn index_at(&self, position: usize) -> [usize; R] {
        L::ORDER.index_at(position, self.counts)
    }

    unsafe fn item(&self, index: [usize; R], _: usize, _: Order) -> Self::Item {
        let corner: [usize; R] = std::array::from_fn(|axis| index[axis] * self.tile[axis]);
        let extents =
            std::array::from_fn(|axis| self.tile[axis].min(self.view.extent(axis) - corner[axis]));
        // SAFETY: the tile is in range, and the caller has it alone.
        (corner, unsafe { self.view.block(corner, extents) })
    }

    fn is_consistent(&self) -> bool {
        self.tile.iter().all(|extent| *extent != 0)
    }

    #[host]
    fn check(&self, expected: [usize; R]) -> Result<()> {
        if !self.is_consistent() {
            return Err(Error::invalid(self.view.label(), "its tiles have no elements"));
        }
        if self.counts == expected {
            return Ok(());
        }
        let counts = format_args!("it has {:?} tiles, but {expected:?} are needed", self.counts);
        Err(Error::invalid(self.view.label(), counts))
    }
}
