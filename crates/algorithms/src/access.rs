//! How algorithms read and write: one random-access interface for views of any layout and for
//! computed sources and sinks.

use std::marker::PhantomData;

use granum::language::Environment;
use granum::memory::Pointer;
use granum::view::storage::{Borrowed, Kind, Readable, Writable};
use granum::view::{Layout, Order, ViewBase};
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
        if self.len() == expected {
            return Ok(());
        }
        Err(Error::ShapeMismatch {
            label: self.label().into(),
            expected: vec![expected],
            found: vec![self.len()],
        })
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

// SAFETY: the borrow is shared.
unsafe impl<'a, S: Readable, T: Plain, M: MemorySpace, L: Layout> IntoSource<M>
    for &'a ViewBase<S, T, 1, M, L>
{
    type Item = T;
    type Source = ViewRef<'a, T, 1, M, L>;

    fn into_source(self) -> Self::Source {
        self.view()
    }
}

// SAFETY: the borrow is shared.
unsafe impl<T: Plain, M: MemorySpace, L: Layout> IntoSource<M> for ViewRef<'_, T, 1, M, L> {
    type Item = T;
    type Source = Self;

    fn into_source(self) -> Self {
        self
    }
}

// SAFETY: the borrow is exclusive.
unsafe impl<'a, S: Writable, T: Plain, M: MemorySpace, L: Layout> IntoSink<M>
    for &'a mut ViewBase<S, T, 1, M, L>
{
    type Item = T;
    type Sink = RawView<'a, T, 1, M, L>;

    fn into_sink(self) -> Self::Sink {
        self.raw()
    }
}

// SAFETY: the borrow is exclusive.
unsafe impl<'a, T: Plain, M: MemorySpace, L: Layout> IntoSink<M> for ViewMut<'a, T, 1, M, L> {
    type Item = T;
    type Sink = RawView<'a, T, 1, M, L>;

    fn into_sink(self) -> Self::Sink {
        // SAFETY: the exclusive borrow is given up for the result.
        unsafe { self.alias() }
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

// SAFETY: a kernel is safe to call.
unsafe impl<M, T: Plain, K: Kernel<(usize,), Output = T>> IntoSource<M> for Computed<T, K> {
    type Item = T;
    type Source = Self;

    fn into_source(self) -> Self {
        self
    }
}

// SAFETY: a kernel is safe to call.
unsafe impl<M, T: Plain, K: Kernel<(usize, T), Output = ()>> IntoSink<M> for Computed<T, K> {
    type Item = T;
    type Sink = Self;

    fn into_sink(self) -> Self {
        self
    }
}
