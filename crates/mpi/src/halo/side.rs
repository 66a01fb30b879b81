//! A plan's patches in a space's memory, and the messages that carry them.

use std::array;
use std::ops::Range;

use granum::view::storage::Writable;
use granum::view::{Layout, Order, ViewBase};
use granum::{ExecutionSpace, MemorySpace, Plain, Result, View};

use super::copy::Copier;
use super::plan::{Patch, Plan, padded};
use crate::Comm;
use crate::link::Message;
use crate::tuning::DIRECT_HALO_BYTES;

/// What a rank sends, or what it receives.
pub(super) struct Side<M: MemorySpace> {
    patches: View<Patch, 1, M>,
    cells: usize,
    /// Its part of the buffer.
    part: Range<usize>,
    pub messages: Vec<Message>,
}

impl<M: MemorySpace> Side<M> {
    /// The side whose part begins at cell `start` of the buffer, which MPI finds at `address`.
    pub fn new<T>(
        comm: &Comm,
        exec: &impl ExecutionSpace<Memory = M>,
        plan: &Plan,
        address: usize,
        start: usize,
    ) -> Result<Self> {
        let messages = plan.messages(size_of::<T>()).into_iter().flat_map(|(peer, bytes)| {
            let address = address + start * size_of::<T>() + bytes.start;
            Message { peer, address, bytes: bytes.len() }.pieces(comm.link.piece)
        });
        Ok(Self {
            patches: View::from_slice(exec, "halo", &plan.patches)?,
            cells: plan.cells(),
            part: start..start + plan.buffered(),
            messages: messages.collect(),
        })
    }

    /// Packs or unpacks the patches.
    ///
    /// # Safety
    ///
    /// The field has the extents of the plan.
    #[inline]
    pub unsafe fn copy<T: Plain, const R: usize, L: Layout>(
        &self,
        exec: &impl ExecutionSpace<Memory = M>,
        field: &mut ViewBase<impl Writable, T, R, M, L>,
        buffer: &mut View<T, 1, M>,
        is_packing: bool,
    ) -> Result<()> {
        let ordered = |numbers: [usize; R]| padded(order::<L, R>().map(|d| numbers[d]), 1);
        // SAFETY: these are the field's own elements, and it is borrowed exclusively.
        let field = unsafe {
            field.with_parts(field.pointer(), ordered(field.extents()), ordered(field.strides()))
        };
        let (buffer, patches) = (buffer.raw().into_slice(self.part.clone())?, self.patches.view());
        exec.dispatch(Copier { field, buffer, patches, cells: self.cells, is_packing })
    }
}

/// A buffer for both `plans` that launches and MPI can reach, and its address for MPI.
pub(super) fn allocate<E: ExecutionSpace, T: Plain>(
    comm: &Comm,
    exec: &E,
    plans: [&Plan; 2],
) -> Result<(View<T, 1, E::Memory>, usize)> {
    let cells = plans[0].buffered().saturating_add(plans[1].buffered());
    let mut messages = plans.iter().flat_map(|plan| plan.messages(size_of::<T>()));
    let is_long = messages.any(|(_, bytes)| bytes.len() >= DIRECT_HALO_BYTES);
    // SAFETY: packing or MPI writes each cell, with a fence or a wait before the other reads it.
    unsafe {
        if is_long && comm.is_direct(exec) {
            let buffer = View::uninitialized(exec, "halo", [cells])?;
            let address = buffer.pointer().address() as usize;
            return Ok((buffer, address));
        }
        let (buffer, host) = View::<T, 1, _>::pinned(exec, "halo", [cells])?;
        Ok((buffer, host.expose_provenance()))
    }
}

/// The dimensions of layout `L`, from the one that varies slowest in memory.
pub(super) fn order<L: Layout, const R: usize>() -> [usize; R] {
    array::from_fn(|d| if L::ORDER == Order::Columns { R - 1 - d } else { d })
}
