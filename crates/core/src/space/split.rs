//! Safe writes: views divided so that each index gets a part of its own.

use std::marker::PhantomData;

use super::nest::Coordinates;
use crate::language::Environment;
use crate::view::storage::Writable;
use crate::view::{Layout, Order, ViewBase, ViewIndex};
use crate::{DeviceType, Error, MemorySpace, Plain, RawView, Result, device, zeroed};

/// Views borrowed for writing and divided into parts: `&mut view` for its elements,
/// [`rows_mut`](ViewBase::rows_mut), [`chunks_mut`](ViewBase::chunks_mut),
/// [`tiles_mut`](ViewBase::tiles_mut), [`MdRange::over`](super::MdRange::over) and the like, or a tuple
/// of those with the same indices.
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
    /// What names a part: a number, or an array of them that covers a box.
    type Index: Plain + PartialEq + Coordinates;
    /// A part.
    type Item;
    /// The order in which positions run through the indices.
    const ORDER: Order;

    /// The least index.
    fn origin(&self) -> Self::Index {
        zeroed()
    }

    /// How many indices there are in each dimension.
    fn shape(&self) -> Self::Index;

    /// How many parts there are.
    fn count(&self) -> usize;

    /// The index at a position.
    fn index_at(&self, position: usize) -> Self::Index;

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

    /// Whether all its views have the same indices.
    fn is_consistent(&self) -> bool {
        true
    }

    /// The extents of the tiles that a launch is asked to take them in.
    #[host]
    fn tile(&self) -> Option<Self::Index> {
        None
    }

    /// [`is_consistent`](Self::is_consistent), with that shape being `expected`.
    ///
    /// # Errors
    ///
    /// Names the view that differs.
    #[host]
    fn check(&self, expected: Self::Index) -> Result<()>;
}

/// The elements of a view, named by `I`.
#[derive(Clone, Copy, DeviceType)]
pub struct Elements<'a, T, const R: usize, M, L, I>(
    pub(crate) RawView<'a, T, R, M, L>,
    pub(crate) PhantomData<I>,
);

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
        self.0.expect_extents(expected.coordinates())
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

/// Parts that cannot be copied until a launch takes them.
#[derive(DeviceType)]
pub struct Exclusive<P>(pub(crate) P);

// SAFETY: it is made from an exclusive borrow, and cannot be copied.
#[device]
unsafe impl<P: Parts> Split for Exclusive<P> {
    type Parts = P;

    fn split(self) -> P {
        self.0
    }
}

#[inline]
fn expect_origin<I: Coordinates + PartialEq>(found: I, expected: I) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    let reason = format_args!("their indices start at both {expected:?} and {found:?}");
    Err(Error::invalid("the views of a launch", reason))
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

            fn origin(&self) -> A::Index {
                self.0.origin()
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
                self.0.is_consistent() $(
                    && self.$index.is_consistent()
                    && self.$index.shape() == self.shape()
                    && self.$index.origin() == self.origin()
                )*
            }

            #[host]
            fn tile(&self) -> Option<A::Index> {
                self.0.tile()$(.or(self.$index.tile()))*
            }

            #[host]
            fn check(&self, expected: A::Index) -> Result<()> {
                self.0.check(expected)?;
                $(
                    self.$index.check(expected)?;
                    expect_origin(self.$index.origin(), self.origin())?;
                )*
                Ok(())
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
