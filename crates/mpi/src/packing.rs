//! Views of any layout as runs of bytes. Elements travel in row-major order.

use granum::view::storage::{Borrowed, Kind, Readable, Storage, Writable};
use granum::view::{Layout, Order, ViewBase};
use granum::{
    ExecutionSpace, MemorySpace, Plain, RawView, Result, RowMajor, View, ViewRef, deep_copy,
};

/// Memory that is only ever copied, since it may hold padding.
pub(crate) type Bytes<'a, K, M> = ViewBase<Borrowed<'a, K>, u8, 1, M, RowMajor>;

/// Calls `work` with the bytes of `view`, or of a copy without gaps. It must fence before the host
/// or MPI reads them.
pub(crate) fn reading<E: ExecutionSpace, T: Plain, const R: usize, O>(
    exec: &E,
    view: &ViewBase<impl Readable, T, R, E::Memory, impl Layout>,
    work: impl FnOnce(ViewRef<'_, u8, 1, E::Memory>) -> Result<O>,
) -> Result<O> {
    if view.is_packed(Order::Rows) {
        // SAFETY: the view has no gaps, and is borrowed for reading.
        return work(unsafe { bytes_of(view) });
    }
    // SAFETY: the copy writes every element, or else the fence in `work` reports a fault.
    let mut packed = unsafe { View::uninitialized(exec, view.label(), view.extents()) }?;
    deep_copy(exec, &mut packed, view)?;
    // SAFETY: the copy has no gaps, and is this function's own.
    work(unsafe { bytes_of(&packed) })
}

/// Lets `work` fill the bytes of `view`, or of a view without gaps that is then copied into it.
///
/// # Safety
///
/// It writes only bytes of valid elements, and all of them unless it fails.
pub(crate) unsafe fn writing<E: ExecutionSpace, T: Plain, const R: usize>(
    exec: &E,
    view: &mut ViewBase<impl Writable, T, R, E::Memory, impl Layout>,
    work: impl FnOnce(RawView<'_, u8, 1, E::Memory>) -> Result<()>,
) -> Result<()> {
    if view.is_packed(Order::Rows) {
        // SAFETY: the view has no gaps, and is borrowed exclusively.
        return work(unsafe { bytes_of(view) });
    }
    // SAFETY: the caller's promise.
    let packed = unsafe { creating::<E, T, R>(exec, view.label(), view.extents(), work) }?;
    deep_copy(exec, view, &packed)
}

/// A new view whose bytes `work` fills.
///
/// # Safety
///
/// As for [`writing`].
pub(crate) unsafe fn creating<E: ExecutionSpace, T: Plain, const R: usize>(
    exec: &E,
    label: &str,
    extents: [usize; R],
    work: impl FnOnce(RawView<'_, u8, 1, E::Memory>) -> Result<()>,
) -> Result<View<T, R, E::Memory>> {
    // SAFETY: the view is new, and is returned only once `work` has written it.
    unsafe {
        let view = View::uninitialized(exec, label, extents)?;
        work(bytes_of(&view)).map(|()| view)
    }
}

/// # Safety
///
/// The view has no gaps, and nothing conflicts with a `K` borrow of it while the result is used.
pub(crate) unsafe fn bytes_of<K: Kind, T: Plain, const R: usize, M: MemorySpace>(
    view: &ViewBase<impl Storage, T, R, M, impl Layout>,
) -> Bytes<'_, K, M> {
    // SAFETY: the caller's promise.
    unsafe { view.with_parts(view.pointer().cast(), [view.len() * size_of::<T>()], [1]) }
}
