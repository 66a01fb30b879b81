//! Safe writes: views divided so that each index gets a part of its own.

use std::marker::PhantomData;

use crate::language::Environment;
use crate::view::storage::Writable;
use crate::view::{Layout, Order, ViewBase, ViewIndex};
use crate::{DeviceType, Error, MemorySpace, Plain, RawView, Result, ViewMut, device};

/// Views borrowed for writing and divided into parts: `&mut view` for its elements,
/// [`rows_mut`](ViewBase::rows_mut), [`chunks_mut`](ViewBase::chunks_mut), or a tuple of those with
/// equally many parts.
///
/// # Safety
///
/// Nothing else can reach the parts for as long as they are borrowed.
#[device]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be divided among lanes",
    note = "pass `&mut view`, `view.rows_mut()`, `view.chunks_mut(n)` or a tuple of those"
)]
pub unsafe trait Split {
    /// The form that every lane can hold.
    type Parts: Parts;

    /// Gives up the borrow for that form.
    fn split(self) -> Self::Parts;
}

/// Disjoint parts of views, one for each index.
///
/// # Safety
///
/// If it [`is_consistent`](Self::is_consistent), the items at different positions below
/// [`count`](Self::count) are valid and share no memory.
#[device]
pub unsafe trait Parts: Environment {
    /// What names a part: `usize`, or `[usize; R]`.
    type Index: Plain + PartialEq + Coordinates;
    /// A part.
    type Item;
    /// The order in which positions run through the indices.
    const ORDER: Order;

    /// Whether an index has several numbers, so that finding one from a position takes divisions.
    const IS_NESTED: bool = false;

    /// How many indices there are in each dimension.
    fn shape(&self) -> Self::Index;

    /// How many parts there are.
    fn count(&self) -> usize;

    /// The index at a position.
    fn index_at(&self, position: usize) -> Self::Index;

    /// How many positions in a row differ only in their index's fastest number.
    fn run_len(&self) -> usize {
        self.count()
    }

    /// The index `steps` positions after `first`, which is at `position`, within one such run.
    fn index_after(&self, _first: Self::Index, position: usize, steps: usize) -> Self::Index {
        self.index_at(position + steps)
    }

    /// The part at `index`, which is at `position` in `order`.
    ///
    /// # Safety
    ///
    /// As for [`take`](Self::take).
    unsafe fn item(&self, index: Self::Index, position: usize, order: Order) -> Self::Item;

    /// The index and the part at `position`.
    ///
    /// # Safety
    ///
    /// The parts are consistent, `position` is below their count, and no other lane has that part.
    unsafe fn take(&self, position: usize) -> (Self::Index, Self::Item) {
        let index = self.index_at(position);
        // SAFETY: the caller vouches for it.
        (index, unsafe { self.item(index, position, Self::ORDER) })
    }

    /// Whether all its views have the same shape.
    fn is_consistent(&self) -> bool {
        true
    }

    /// [`is_consistent`](Self::is_consistent), with that shape being `expected`.
    ///
    /// # Errors
    ///
    /// Names the view that differs.
    #[host]
    fn check(&self, expected: Self::Index) -> Result<()>;
}

/// The numbers of an index, for messages.
pub trait Coordinates {
    fn numbers(&self) -> &[usize];
}

impl Coordinates for usize {
    fn numbers(&self) -> &[usize] {
        std::slice::from_ref(self)
    }
}

impl<const R: usize> Coordinates for [usize; R] {
    fn numbers(&self) -> &[usize] {
        self
    }
}

/// The elements of a view, named by `I`.
#[derive(Clone, Copy, DeviceType)]
pub struct Elements<'a, T, const R: usize, M, L, I>(RawView<'a, T, R, M, L>, PhantomData<I>);

// SAFETY: different positions are different indices, and so different elements.
#[device]
unsafe impl<'a, T, const R: usize, M, L, I> Parts for Elements<'a, T, R, M, L, I>
where
    T: Plain,
    M: MemorySpace,
    L: Layout,
    I: ViewIndex<R> + PartialEq + Coordinates,
{
    type Index = I;
    type Item = &'a mut T;
    const ORDER: Order = L::ORDER;
    const IS_NESTED: bool = R > 1;

    fn run_len(&self) -> usize {
        if R > 1 { self.0.extent(L::ORDER.dimension(0, R)) } else { self.count() }
    }

    fn index_after(&self, first: I, _: usize, steps: usize) -> I {
        let mut index = first.coordinates();
        if R > 0 {
            index[L::ORDER.dimension(0, R)] += steps;
        }
        I::from_coordinates(index)
    }

    fn shape(&self) -> I {
        I::from_coordinates(self.0.extents())
    }

    fn count(&self) -> usize {
        self.0.len()
    }

    fn index_at(&self, position: usize) -> I {
        I::from_coordinates(self.0.index_at(position))
    }

    unsafe fn item(&self, index: I, position: usize, order: Order) -> &'a mut T {
        // A kernel that ignores its index then needs no division to find it.
        let is_in_order =
            L::ORDER != Order::Unknown && (L::ORDER == Order::Columns) == (order == Order::Columns);
        let offset = if is_in_order { position } else { self.0.offset_of(index) };
        // SAFETY: the element is in range, and the caller has it alone.
        unsafe { self.0.element(offset).as_mut() }
    }

    #[host]
    fn check(&self, expected: I) -> Result<()> {
        Error::expect_shape(self.0.label(), self.shape().numbers(), expected.numbers())
    }
}

macro_rules! ranks {
    ($($rank:literal: $index:ty),*) => {$(
        // SAFETY: the borrow is exclusive.
        #[device]
        unsafe impl<'a, S: Writable, T: Plain, M: MemorySpace, L: Layout> Split for &'a mut ViewBase<S, T, $rank, M, L> {
            type Parts = Elements<'a, T, $rank, M, L, $index>;

            fn split(self) -> Self::Parts {
                Elements(self.raw(), PhantomData)
            }
        }
    )*};
}

ranks!(0: [usize; 0], 1: usize, 2: [usize; 2], 3: [usize; 3], 4: [usize; 4], 5: [usize; 5], 6: [usize; 6], 7: [usize; 7], 8: [usize; 8]);

/// The rows of a matrix, from [`rows_mut`](ViewBase::rows_mut).
pub type Rows<'a, T, M, L> = Exclusive<RowParts<'a, T, M, L>>;

/// The chunks of a vector, from [`chunks_mut`](ViewBase::chunks_mut).
pub type Chunks<'a, T, M, L> = Exclusive<ChunkParts<'a, T, M, L>>;

/// Parts that cannot be copied until a launch takes them.
#[derive(DeviceType)]
pub struct Exclusive<P>(P);

// SAFETY: it is made from an exclusive borrow, and cannot be copied.
#[device]
unsafe impl<P: Parts> Split for Exclusive<P> {
    type Parts = P;

    fn split(self) -> P {
        self.0
    }
}

#[derive(Clone, Copy, DeviceType)]
pub struct RowParts<'a, T, M, L>(RawView<'a, T, 2, M, L>);

#[derive(Clone, Copy, DeviceType)]
pub struct ChunkParts<'a, T, M, L> {
    view: RawView<'a, T, 1, M, L>,
    len: usize,
}

#[device]
impl<S: Writable, T: Plain, M: MemorySpace, L: Layout> ViewBase<S, T, 2, M, L> {
    /// Divides a matrix so that each index, or each team, writes its own row.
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
    pub fn rows_mut(&mut self) -> Rows<'_, T, M, L> {
        Exclusive(RowParts(self.raw()))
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

// SAFETY: different rows share no element.
#[device]
unsafe impl<'a, T: Plain, M: MemorySpace, L: Layout> Parts for RowParts<'a, T, M, L> {
    type Index = usize;
    type Item = ViewMut<'a, T, 1, M, L::Row>;
    const ORDER: Order = Order::Rows;

    fn shape(&self) -> usize {
        self.count()
    }

    fn count(&self) -> usize {
        self.0.extent(0)
    }

    fn index_at(&self, position: usize) -> usize {
        position
    }

    unsafe fn item(&self, row: usize, _: usize, _: Order) -> Self::Item {
        let first = self.0.pointer().offset(self.0.offset_of([row, 0]));
        // SAFETY: the row is in range, and the caller has it alone.
        unsafe { self.0.with_parts(first, [self.0.extent(1)], [self.0.strides()[1]]) }
    }

    #[host]
    fn check(&self, expected: usize) -> Result<()> {
        Error::expect_shape(self.0.label(), &self.0.extents(), &[expected, self.0.extent(1)])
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

macro_rules! tuples {
    ($((A 0 $(, $other:ident $index:tt)*))*) => {$(
        // SAFETY: each member is exclusive.
        #[device]
        unsafe impl<A: Split, $($other: Split<Parts: Parts<Index = <A::Parts as Parts>::Index>>),*> Split for (A, $($other),*) {
            type Parts = (A::Parts, $($other::Parts),*);

            fn split(self) -> Self::Parts {
                (self.0.split(), $(self.$index.split()),*)
            }
        }

        // SAFETY: the members come from different exclusive borrows, and have the same indices.
        #[device]
        unsafe impl<A: Parts, $($other: Parts<Index = A::Index>),*> Parts for (A, $($other),*) {
            type Index = A::Index;
            type Item = (A::Item, $($other::Item),*);
            const ORDER: Order = A::ORDER;
            const IS_NESTED: bool = A::IS_NESTED;

            fn run_len(&self) -> usize {
                self.0.run_len()
            }

            fn index_after(&self, first: A::Index, position: usize, steps: usize) -> A::Index {
                self.0.index_after(first, position, steps)
            }

            fn shape(&self) -> A::Index {
                self.0.shape()
            }

            fn count(&self) -> usize {
                self.0.count()
            }

            fn index_at(&self, position: usize) -> A::Index {
                self.0.index_at(position)
            }

            unsafe fn item(&self, index: A::Index, position: usize, order: Order) -> Self::Item {
                // SAFETY: the caller vouches for it.
                unsafe { (self.0.item(index, position, order), $(self.$index.item(index, position, order)),*) }
            }

            fn is_consistent(&self) -> bool {
                self.0.is_consistent() $(&& self.$index.is_consistent() && self.$index.shape() == self.shape())*
            }

            #[host]
            fn check(&self, expected: A::Index) -> Result<()> {
                self.0.check(expected) $(.and_then(|()| self.$index.check(expected)))*
            }
        }
    )*};
}

tuples! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}
