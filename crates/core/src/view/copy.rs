//! Copies between views of any layouts and spaces.

use std::marker::PhantomData;

use super::host::copy_on_host;
use super::storage::{Borrowed, Kind, Readable, Storage, Writable};
use super::{Layout, Order, RawView, Strided, View, ViewBase, ViewRef};
use crate::memory::Access;
use crate::space::Backend;
use crate::{Error, Host, MemorySpace, Plain, Result, kernel};

/// Copies `source` into `destination`, in order with the launches of `exec`.
///
/// Each view is in host memory or in that of `exec`, and has any layout. A copy that involves host
/// memory is done with that memory when the call returns.
///
/// # Errors
///
/// [`Error::ShapeMismatch`] if the extents differ, [`Error::WrongDevice`] if a view is on another
/// device, and, in a copy to the host, an earlier launch's fault.
pub fn deep_copy<S>(
    exec: &impl Backend,
    destination: &mut impl CopyFrom<S>,
    source: &S,
) -> Result<()> {
    destination.copy_from(exec, source)
}

/// What [`deep_copy`] can copy a `S` into.
#[diagnostic::on_unimplemented(
    message = "`{S}` cannot be copied into `{Self}`",
    note = "both need the same element type and rank, and the destination must be writable"
)]
pub trait CopyFrom<S> {
    /// See [`deep_copy`].
    ///
    /// # Errors
    ///
    /// As for [`deep_copy`].
    fn copy_from(&mut self, exec: &impl Backend, source: &S) -> Result<()>;
}

impl<D, S, T, const R: usize, M, N, K, L> CopyFrom<ViewBase<S, T, R, N, L>>
    for ViewBase<D, T, R, M, K>
where
    D: Writable,
    S: Readable,
    T: Plain,
    M: MemorySpace,
    N: MemorySpace,
    K: Layout,
    L: Layout,
{
    fn copy_from(&mut self, exec: &impl Backend, source: &ViewBase<S, T, R, N, L>) -> Result<()> {
        self.expect_extents(source.extents)?;
        // SAFETY: the views come from an exclusive and a shared borrow, and `copy` looks at where
        // they really are before it touches them.
        copy(exec, unsafe { self.erased() }, unsafe { source.erased() })
    }
}

/// Both views claim to be in the memory of `exec`, but either may be in the host's.
fn copy<E: Backend, T: Plain, const R: usize>(
    exec: &E,
    to: RawView<'_, T, R, E::Memory, Strided>,
    from: ViewRef<'_, T, R, E::Memory, Strided>,
) -> Result<()> {
    let orders = [Order::Rows, Order::Columns];
    if orders.iter().any(|&order| to.is_packed(order) && from.is_packed(order)) {
        // SAFETY: both regions hold that many bytes, and the borrows keep them apart.
        return unsafe { exec.copy(to.region(), from.region(), to.len() * size_of::<T>()) };
    }
    let is_foreign = |region: crate::memory::Region| region.is_host() && !E::Memory::HOST;
    let (to_foreign, from_foreign) = (is_foreign(to.region()), is_foreign(from.region()));
    if !to_foreign && !from_foreign {
        return relayout(exec, to, from);
    }
    // A transfer has no gaps. The device rearranges its side if it can, since it is the faster.
    let host_order = orders
        .into_iter()
        .find(|&order| if to_foreign { to.is_packed(order) } else { from.is_packed(order) });
    let (label, extents) = (to.label(), to.extents);
    if let Some(order) = host_order.filter(|_| to_foreign != from_foreign) {
        let staged: View<T, R, E::Memory, Strided> =
            View::allocate(label, extents, |layout| exec.allocate(label, layout, true))?;
        // SAFETY: the view is this function's own, and the strides cover it without gaps.
        let (write, read) = unsafe { (staged.restrided(order), staged.restrided(order)) };
        return copy(exec, write, from).and_then(|()| copy(exec, to, read));
    }
    if exec.is_capturing() {
        return Err(Error::NotCapturable {
            label: label.into(),
            reason: "the host has to rearrange it",
        });
    }
    if to_foreign && from_foreign {
        let _holds = [(to.allocation(), Access::Write), (from.allocation(), Access::Read)]
            .map(|(allocation, access)| allocation.map(|allocation| allocation.hold(access)));
        // SAFETY: both views are in host memory, borrowed and held.
        unsafe {
            copy_on_host(
                extents,
                (to.pointer.as_ptr(), to.strides),
                (from.pointer.as_ptr(), from.strides),
            )
        };
        return Ok(());
    }
    let staged: View<T, R, E::Memory, Strided> =
        View::allocate(label, extents, |layout| Host::allocate(label, layout, false))?;
    // SAFETY: as above.
    let (write, read) = unsafe { (staged.restrided(Order::Rows), staged.restrided(Order::Rows)) };
    copy(exec, write, from).and_then(|()| copy(exec, to, read))
}

/// Copies element by element, in the order of the destination's memory.
fn relayout<E: Backend, T: Plain, const R: usize>(
    exec: &E,
    mut to: RawView<'_, T, R, E::Memory, Strided>,
    mut from: ViewRef<'_, T, R, E::Memory, Strided>,
) -> Result<()> {
    let mut dimensions: [usize; R] = std::array::from_fn(|dimension| dimension);
    dimensions.sort_by_key(|&dimension| std::cmp::Reverse(to.strides[dimension]));
    let permuted = |numbers: [usize; R]| dimensions.map(|dimension| numbers[dimension]);
    (to.extents, to.strides) = (permuted(to.extents), permuted(to.strides));
    (from.extents, from.strides) = (to.extents, permuted(from.strides));
    let copy = kernel!(|position| {
        let index = to.index_at(position);
        // SAFETY: each position is a different index, in range for both views.
        unsafe { to.write_unchecked(index, from.read_unchecked(index)) }
    });
    exec.launch_range("deep_copy", to.len(), copy)
}

impl<S: Storage, T: Plain, const R: usize, M: MemorySpace, L: Layout> ViewBase<S, T, R, M, L> {
    /// Checks the extents.
    ///
    /// # Errors
    ///
    /// [`Error::ShapeMismatch`] unless they are `expected`.
    pub fn expect_extents(&self, expected: [usize; R]) -> Result<()> {
        Error::expect_shape(self.label(), &self.extents, &expected)
    }

    /// Whether the elements lie in `order` without gaps.
    pub fn is_packed(&self, order: Order) -> bool {
        let strides = order.strides(self.extents);
        self.is_empty() || (0..R).all(|d| self.extents[d] == 1 || self.strides[d] == strides[d])
    }

    /// An [`alias`](Self::alias) that claims any memory space, so that a copy is compiled once.
    unsafe fn erased<'a, K: Kind, N>(&self) -> ViewBase<Borrowed<'a, K>, T, R, N, Strided> {
        let Self { pointer, extents, strides, .. } = *self;
        ViewBase {
            pointer,
            extents,
            strides,
            storage: Borrowed::of(&self.storage),
            marker: PhantomData,
        }
    }

    /// An [`alias`](Self::alias) of a view without gaps that lays its elements out in `order`.
    unsafe fn restrided<'a, K: Kind>(
        &self,
        order: Order,
    ) -> ViewBase<Borrowed<'a, K>, T, R, M, Strided> {
        // SAFETY: the caller vouches for it.
        unsafe { self.with_parts(self.pointer, self.extents, order.strides(self.extents)) }
    }
}

impl<S: Writable, T: Plain, const R: usize, M: MemorySpace, L: Layout> ViewBase<S, T, R, M, L> {
    /// Sets every element to `value`, in order with the launches of `exec`.
    ///
    /// # Errors
    ///
    /// [`Error::WrongDevice`] if the view is on another device.
    pub fn fill(&mut self, exec: &impl Backend<Memory = M>, value: T) -> Result<()> {
        let view = self.raw();
        let fill = kernel!(|position| {
            let offset = if L::ORDER == Order::Unknown {
                view.offset_of(view.index_at(position))
            } else {
                position
            };
            // SAFETY: each position is a different element of the view.
            unsafe { view.element(offset).write(value) }
        });
        exec.launch_range("fill", view.len(), fill)
    }
}
