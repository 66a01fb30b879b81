//! Copies between views of any layouts and spaces.

use std::marker::PhantomData;

use super::relayout::{Relayout, copy_on_host};
use super::storage::{Borrowed, Kind, Readable, Storage, Writable};
use super::{Layout, Order, RawView, Strided, View, ViewBase, ViewRef};
use crate::memory::{Access, Allocation, Region};
use crate::space::{Backend, Policy};
use crate::{Error, Host, MdRange, MemorySpace, Plain, Result, kernel};

/// Copies `source` into `destination`, in order with the launches of `exec`.
///
/// The views have any layouts, and live anywhere. One on a device that `exec` cannot reach, of any
/// backend, is copied through the host, in order with the launches that use it. A copy that involves
/// host memory is done with that memory when the call returns.
///
/// # Errors
///
/// [`Error::ShapeMismatch`] if the extents differ, and, in a copy to or through the host, an earlier
/// launch's fault.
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
        if const { !M::HOST }
            && let Some(allocation) = out_of_reach(exec, self.region())?
        {
            return M::copy_on_owner(&allocation.share(), self, source);
        }
        let mut staged = None;
        if const { !N::HOST } {
            staged = out_of_reach(exec, source.region())?.map(|_| source.to_host()).transpose()?;
        }
        // SAFETY: the views come from an exclusive and a shared borrow, and `copy` looks at where
        // they really are before it touches them.
        unsafe {
            let from = staged.as_ref().map_or_else(|| source.erased(), |staged| staged.erased());
            copy(exec, self.erased(), from)
        }
    }
}

/// The allocation of `region`, if that is on another device than `exec`.
pub(super) fn out_of_reach<'a, E: Backend>(
    exec: &E,
    region: Region<'a>,
) -> Result<Option<&'a Allocation>> {
    // One type of space may stand for the GPUs of several backends.
    let device = |space: &E| (space.properties().backend, space.properties().ordinal);
    let is_own = |owner: E| device(&owner) == device(exec);
    if region.is_host() || E::owner(region.allocation).is_ok_and(is_own) {
        return Ok(None);
    }
    if exec.is_capturing() {
        let (label, reason) = (region.label().into(), "it is on another device");
        return Err(Error::NotCapturable { label, reason });
    }
    Ok(region.allocation)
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
    let is_foreign = |region: Region| region.is_host() && !E::Memory::HOST;
    let (to_foreign, from_foreign) = (is_foreign(to.region()), is_foreign(from.region()));
    if !to_foreign && !from_foreign {
        return exec.dispatch(Relayout { to, from });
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
        unsafe { copy_on_host(extents, (to.pointer, to.strides), (from.pointer, from.strides)) };
        return Ok(());
    }
    let staged: View<T, R, E::Memory, Strided> =
        View::allocate(label, extents, |layout| Host::allocate(label, layout, false))?;
    // SAFETY: the view is this function's own, and the first copy sets all that the second reads.
    let (write, read) = unsafe { (staged.restrided(Order::Rows), staged.restrided(Order::Rows)) };
    copy(exec, write, from).and_then(|()| copy(exec, to, read))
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
        if const { R > 1 && matches!(L::ORDER, Order::Unknown) } {
            // SAFETY: each index comes once, and is in range.
            let fill = kernel!(|index: [usize; R]| unsafe { view.write_unchecked(index, value) });
            return MdRange::new(view.extents.map(|extent| 0..extent)).launch(exec, "fill", fill);
        }
        let fill = kernel!(|position: usize| {
            let offset = if R == 1 { view.offset_of([position; R]) } else { position };
            // SAFETY: each position is a different element of the view.
            unsafe { view.element(offset).write(value) }
        });
        exec.launch_range("fill", view.len(), fill)
    }
}
