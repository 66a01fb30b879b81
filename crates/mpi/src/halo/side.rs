//! A plan's patches in a space's memory, and the messages that carry them.

use std::array;
use std::ops::Range;

use granum::view::storage::Writable;
use granum::view::{Layout, Order, ViewBase};
use granum::{ExecutionSpace, MemorySpace, Plain, Result, View, deep_copy};

use super::copy::Copier;
use super::plan::{Patch, Plan, padded};
use crate::Comm;
use crate::link::Message;
use crate::tuning::{DIRECT_HALO_BYTES, STAGED_HALO_BYTES};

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
        buffer: &mut Buffer<T, M>,
        is_packing: bool,
    ) -> Result<()> {
        let ordered = |numbers: [usize; R]| padded(order::<L, R>().map(|d| numbers[d]), 1);
        // SAFETY: these are the field's own elements, and it is borrowed exclusively.
        let field = unsafe {
            field.with_parts(field.pointer(), ordered(field.extents()), ordered(field.strides()))
        };
        let (Buffer { cells, stage }, part) = (buffer, || self.part.clone());
        if !is_packing && let Some(stage) = stage {
            deep_copy(exec, &mut cells.slice_mut(part())?, &stage.slice(part())?)?;
        }
        let (buffer, patches) = (cells.raw().into_slice(part())?, self.patches.view());
        exec.dispatch(Copier { field, buffer, patches, cells: self.cells, is_packing })?;
        if is_packing && let Some(stage) = stage {
            deep_copy(exec, &mut stage.slice_mut(part())?, &cells.slice(part())?)?;
        }
        Ok(())
    }
}

/// Both sides' cells. In one allocation, packing follows the last unpacking on any instance.
pub(super) struct Buffer<T, M: MemorySpace> {
    /// What launches reach.
    pub cells: View<T, 1, M>,
    /// Its copy in pinned memory, if MPI cannot reach it.
    stage: Option<View<T, 1, M>>,
}

impl<T: Plain, M: MemorySpace> Buffer<T, M> {
    /// The buffer for both `plans`, and its address for MPI.
    pub fn new(
        comm: &Comm,
        exec: &impl ExecutionSpace<Memory = M>,
        plans: [&Plan; 2],
    ) -> Result<(Self, usize)> {
        let len = plans[0].buffered().saturating_add(plans[1].buffered());
        let mut messages = plans.iter().flat_map(|plan| plan.messages(size_of::<T>()));
        let is_long = messages.any(|(_, bytes)| bytes.len() >= DIRECT_HALO_BYTES);
        // SAFETY: packing or MPI writes each cell, with a fence or a wait before the other reads it.
        let on_device = || unsafe { View::uninitialized(exec, "halo", [len]) };
        if is_long && comm.is_direct(exec) {
            let cells = on_device()?;
            let address = cells.pointer().address() as usize;
            return Ok((Self { cells, stage: None }, address));
        }
        // SAFETY: as above.
        let (pinned, host) = unsafe { View::<T, 1, _>::pinned(exec, "halo", [len]) }?;
        let buffer = match !M::HOST && len * size_of::<T>() >= STAGED_HALO_BYTES {
            true => Self { cells: on_device()?, stage: Some(pinned) },
            false => Self { cells: pinned, stage: None },
        };
        Ok((buffer, host.expose_provenance()))
    }
}

/// The dimensions of layout `L`, from the one that varies slowest in memory.
pub(super) fn order<L: Layout, const R: usize>() -> [usize; R] {
    array::from_fn(|d| if L::ORDER == Order::Columns { R - 1 - d } else { d })
}
