//! How algorithms read and write: one random-access interface for views of any layout and for
//! computed sources and sinks.

use std::marker::PhantomData;

use granum::language::Environment;
use granum::memory::Pointer;
use granum::view::storage::{Borrowed, Kind, Readable, Writable};
use granum::view::{
    Chunked, DynamicMut, DynamicRaw, DynamicRef, DynamicView, Layout, Order, ViewBase,
};
use granum::{
    DeviceType, Error, Kernel, MemorySpace, Plain, RawView, Result, ViewMut, ViewRef, device,
};

/// Items at the indices `0..len`, in the form that kernels hold.
///
/// # Safety
///
/// Its length never changes, and a [`contiguous`](Self::contiguous) pointer leads to its items.
#[device]
pub unsafe trait Sequence: Environment {
    /// What it holds.
    type Item: Plain;

    /// The number of items.
    fn len(&self) -> usize;

    /// Whether there are none.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The first item's address, if the type lays its items side by side in memory. In device code
    /// the other case then costs nothing.
    fn contiguous(&self) -> Option<Pointer<Self::Item>> {
        None
    }

    /// Its name in errors.
    #[host]
    fn label(&self) -> &str;

    /// Checks the length.
    ///
    /// # Errors
    ///
    /// [`Error::ShapeMismatch`] unless it is `expected`.
    #[host]
    fn expect_len(&self, expected: usize) -> Result<()> {
        Error::expect_shape(self.label(), &[self.len()], &[expected])
    }

    /// The length, which all its parts have.
    ///
    /// # Errors
    ///
    /// [`Error::ShapeMismatch`] if it is a [`zip`](crate::zip) of different lengths.
    #[host]
    fn checked_len(&self) -> Result<usize> {
        self.expect_len(self.len()).map(|()| self.len())
    }
}

/// A sequence that can be read.
#[device]
pub trait Source: Sequence {
    /// The item at `index`.
    ///
    /// # Safety
    ///
    /// `index` is in range, and no other lane is writing that item.
    unsafe fn get(&self, index: usize) -> Self::Item;
}

/// A sequence that can be written.
#[device]
pub trait Sink: Sequence {
    /// Sets the item at `index`.
    ///
    /// # Safety
    ///
    /// `index` is in range, and no other lane is accessing that item.
    unsafe fn set(&self, index: usize, item: Self::Item);
}

/// An algorithm's input in memory space `M`: `&view` of rank 1, a [`constant`] or a [`computed`].
///
/// # Safety
///
/// Nothing writes the items while the source is in use.
#[diagnostic::on_unimplemented(
    message = "an algorithm cannot read `{Self}` on this space",
    note = "pass `&view` of rank 1 in the space's memory, `constant(..)` or `computed(..)`"
)]
pub unsafe trait IntoSource<M> {
    /// What it holds.
    type Item: Plain;
    /// The form that kernels hold.
    type Source: Source<Item = Self::Item>;

    /// Gives it that form.
    fn into_source(self) -> Self::Source;
}

/// An algorithm's output in memory space `M`: `&mut view` of rank 1, or a [`consumer`].
///
/// # Safety
///
/// Nothing else accesses the items while the sink is in use.
#[diagnostic::on_unimplemented(
    message = "an algorithm cannot write `{Self}` on this space",
    note = "pass `&mut view` of rank 1 in the space's memory, or `consumer(..)`"
)]
pub unsafe trait IntoSink<M> {
    /// What it holds.
    type Item: Plain;
    /// The form that kernels hold. That of a view is also a [`Source`], for work in place.
    type Sink: Sink<Item = Self::Item>;

    /// Gives it that form.
    fn into_sink(self) -> Self::Sink;
}

// SAFETY: a view's extents are fixed, and one of rank 1 has gaps only if it is strided.
#[device]
unsafe impl<K, T: Plain, M: MemorySpace, L: Layout> Sequence
    for ViewBase<Borrowed<'_, K>, T, 1, M, L>
where
    K: Kind + Copy,
{
    type Item = T;

    fn len(&self) -> usize {
        self.extent(0)
    }

    fn contiguous(&self) -> Option<Pointer<T>> {
        (L::ORDER != Order::Unknown).then_some(self.pointer())
    }

    #[host]
    fn label(&self) -> &str {
        ViewBase::label(self)
    }
}

#[device]
impl<K: Kind + Copy, T: Plain, M: MemorySpace, L: Layout> Source
    for ViewBase<Borrowed<'_, K>, T, 1, M, L>
{
    unsafe fn get(&self, index: usize) -> T {
        // SAFETY: the caller vouches for it.
        unsafe { self.read_unchecked(index) }
    }
}

#[device]
impl<T: Plain, M: MemorySpace, L: Layout> Sink for RawView<'_, T, 1, M, L> {
    unsafe fn set(&self, index: usize, item: T) {
        // SAFETY: the caller vouches for it.
        unsafe { self.write_unchecked(index, item) }
    }
}

// SAFETY: a borrow's length is fixed.
#[device]
unsafe impl<K: Kind + Copy, T: Plain, M: MemorySpace> Sequence for Chunked<'_, K, T, M> {
    type Item = T;

    fn len(&self) -> usize {
        Chunked::len(self)
    }

    #[host]
    fn label(&self) -> &str {
        Chunked::label(self)
    }
}

#[device]
impl<K: Kind + Copy, T: Plain, M: MemorySpace> Source for Chunked<'_, K, T, M> {
    unsafe fn get(&self, index: usize) -> T {
        // SAFETY: the caller vouches for it.
        unsafe { *self.pointer_to_unchecked(index).as_ref() }
    }
}

#[device]
impl<T: Plain, M: MemorySpace> Sink for DynamicRaw<'_, T, M> {
    unsafe fn set(&self, index: usize, item: T) {
        // SAFETY: the caller vouches for it.
        unsafe { self.pointer_to_unchecked(index).write(item) }
    }
}

/// A sequence whose items a kernel computes or consumes.
#[derive(Clone, Copy, DeviceType)]
pub struct Computed<T, K> {
    len: usize,
    kernel: K,
    item: PhantomData<T>,
}

/// The `len` items that `kernel` gives for each index. It may be called more than once for one.
pub fn computed<T: Plain, K: Kernel<(usize,), Output = T>>(
    len: usize,
    kernel: K,
) -> Computed<T, K> {
    Computed { len, kernel, item: PhantomData }
}

/// `len` copies of `item`.
pub fn constant<T: Plain>(len: usize, item: T) -> Computed<T, impl Kernel<(usize,), Output = T>> {
    computed(len, granum::kernel!("constant", |_| item))
}

/// An output of `len` items, each of which `kernel` is called with, after its index.
pub fn consumer<T: Plain, K: Kernel<(usize, T), Output = ()>>(
    len: usize,
    kernel: K,
) -> Computed<T, K> {
    Computed { len, kernel, item: PhantomData }
}

// SAFETY: its length is fixed, and it is not in memory.
#[device]
unsafe impl<T: Plain, K: Environment> Sequence for Computed<T, K> {
    type Item = T;

    fn len(&self) -> usize {
        self.len
    }

    #[host]
    fn label(&self) -> &str {
        "computed sequence"
    }
}

#[device]
impl<T: Plain, K: Kernel<(usize,), Output = T>> Source for Computed<T, K> {
    unsafe fn get(&self, index: usize) -> T {
        self.kernel.call(index)
    }
}

#[device]
impl<T: Plain, K: Kernel<(usize, T), Output = ()>> Sink for Computed<T, K> {
    unsafe fn set(&self, index: usize, item: T) {
        self.kernel.call(index, item);
    }
}

macro_rules! conversions {
    ($into:ident $form:ident $method:ident: $([$($generics:tt)*] $from:ty => $to:ty, |$value:ident| $convert:expr;)*) => {$(
        // SAFETY: a source comes from a shared borrow and a sink from an exclusive one, unless it
        // is a kernel, which is safe to call at any time.
        unsafe impl<'a, T: Plain, M: MemorySpace, $($generics)*> $into<M> for $from {
            type Item = T;
            type $form = $to;

            fn $method(self) -> $to {
                let $value = self;
                $convert
            }
        }
    )*};
}

conversions! { IntoSource Source into_source:
    [S: Readable, L: Layout] &'a ViewBase<S, T, 1, M, L> => ViewRef<'a, T, 1, M, L>, |view| view.view();
    [L: Layout] ViewRef<'a, T, 1, M, L> => Self, |view| view;
    [] &'a DynamicView<T, M> => DynamicRef<'a, T, M>, |view| view.view();
    [] DynamicRef<'a, T, M> => Self, |view| view;
    [K: Kernel<(usize,), Output = T>] Computed<T, K> => Self, |computed| computed;
}

conversions! { IntoSink Sink into_sink:
    [S: Writable, L: Layout] &'a mut ViewBase<S, T, 1, M, L> => RawView<'a, T, 1, M, L>, |view| view.raw();
    [L: Layout] ViewMut<'a, T, 1, M, L> => RawView<'a, T, 1, M, L>, |view| view.into_raw();
    [] &'a mut DynamicView<T, M> => DynamicRaw<'a, T, M>, |view| view.view_mut().into_raw();
    [] DynamicMut<'a, T, M> => DynamicRaw<'a, T, M>, |view| view.into_raw();
    [K: Kernel<(usize, T), Output = ()>] Computed<T, K> => Self, |consumer| consumer;
}

/// A source or a sink that is already in the form that kernels hold.
pub(crate) struct Given<S>(pub S);

// SAFETY: it is made only from what has already given itself this form for `M`.
unsafe impl<M, S: Source> IntoSource<M> for Given<S> {
    type Item = S::Item;
    type Source = S;

    fn into_source(self) -> S {
        self.0
    }
}

// SAFETY: as above.
unsafe impl<M, D: Sink> IntoSink<M> for Given<D> {
    type Item = D::Item;
    type Sink = D;

    fn into_sink(self) -> D {
        self.0
    }
}
