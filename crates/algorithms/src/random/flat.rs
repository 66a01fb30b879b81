//! Views of any rank as sequences.

use granum::memory::Pointer;
use granum::view::storage::Writable;
use granum::view::{DynamicRaw, DynamicView, Layout, Order, ViewBase};
use granum::{DeviceType, MemorySpace, Plain, RawView, device};

use crate::access::{IntoSink, Sequence, Sink};

/// What [`fill_random`](super::fill_random) fills: `&mut view` of any rank and layout, or a
/// [`DynamicView`].
///
/// # Safety
///
/// Nothing else accesses the items while the sink is in use.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be filled on this space",
    note = "pass `&mut view` in the space's memory"
)]
pub unsafe trait Fillable<M> {
    /// What it holds.
    type Item: Plain;
    /// Its elements, the last index varying fastest.
    type Sink: Sink<Item = Self::Item>;

    /// Gives it that form.
    fn into_flat(self) -> Self::Sink;
}

/// A view's elements in row-major order, whatever its layout.
#[derive(Clone, Copy, DeviceType)]
pub struct Flat<'a, T: Plain, const R: usize, M: MemorySpace, L: Layout>(RawView<'a, T, R, M, L>);

// SAFETY: a view's extents are fixed, and these layouts have no gaps and the right order.
#[device]
unsafe impl<T: Plain, const R: usize, M: MemorySpace, L: Layout> Sequence for Flat<'_, T, R, M, L> {
    type Item = T;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn contiguous(&self) -> Option<Pointer<T>> {
        let in_order = L::ORDER == Order::Rows || (L::ORDER == Order::Columns && R <= 1);
        in_order.then_some(self.0.pointer())
    }

    #[host]
    fn label(&self) -> &str {
        self.0.label()
    }
}

#[device]
impl<T: Plain, const R: usize, M: MemorySpace, L: Layout> Sink for Flat<'_, T, R, M, L> {
    unsafe fn set(&self, mut index: usize, item: T) {
        let mut indices = [0; R];
        #[unroll]
        for step in 0..R {
            let dimension = R - 1 - step;
            let extent = self.0.extent(dimension);
            indices[dimension] = if dimension == 0 { index } else { index % extent };
            index = if dimension == 0 { 0 } else { index / extent };
        }
        // SAFETY: an index in range gives indices in range, which no other index gives.
        unsafe { self.0.write_unchecked(indices, item) }
    }
}

// SAFETY: the view is borrowed exclusively.
unsafe impl<'a, S: Writable, T: Plain, const R: usize, M: MemorySpace, L: Layout> Fillable<M>
    for &'a mut ViewBase<S, T, R, M, L>
{
    type Item = T;
    type Sink = Flat<'a, T, R, M, L>;

    fn into_flat(self) -> Self::Sink {
        Flat(self.raw())
    }
}

// SAFETY: as above.
unsafe impl<'a, T: Plain, M: MemorySpace> Fillable<M> for &'a mut DynamicView<T, M> {
    type Item = T;
    type Sink = DynamicRaw<'a, T, M>;

    fn into_flat(self) -> Self::Sink {
        self.into_sink()
    }
}
