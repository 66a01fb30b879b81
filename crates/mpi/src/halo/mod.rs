//! Halo exchange.

mod copy;
mod plan;

use std::array;
use std::marker::PhantomData;
use std::ops::Range;

use granum::view::storage::{Readable, Writable};
use granum::view::{Layout, Order, ViewBase};
use granum::{Error, ExecutionSpace, Plain, Result, RowMajor, View, ViewRef};
use mpi::Tag;

use self::copy::Copier;
use self::plan::{Patch, Plan, padded};
use crate::envelope::type_of;
use crate::link::Message;
use crate::{Comm, Decomposition};

/// The plan and the buffers that fill the ghost cells of a rank's block from its neighbours.
///
/// It serves any view of its [`extents`](Self::extents): the block, with ghosts on every side.
/// Ghosts may be wider than a neighbour's block. Those beyond an end that is not periodic are left
/// as they are, for the boundary conditions. The element type and the layout are inferred.
///
/// All ranks make and exchange it together, and fail as a call of [`Comm`] does.
///
/// ```no_run
/// # use granum::prelude::*;
/// # use granum::mpi::{Comm, Decomposition, Halo};
/// # fn step(exec: &impl ExecutionSpace, comm: &Comm) -> granum::Result<()> {
/// let grid = Decomposition::new(comm, [512, 512])?.periodic([true, false]);
/// let mut halo = Halo::faces(exec, &grid, [1, 1])?;
/// let mut u = View::<f64, 2, _>::zeros(exec, "u", halo.extents())?;
/// halo.exchange(&mut u)?;
/// # Ok(()) }
/// ```
pub struct Halo<'c, E: ExecutionSpace, T, const R: usize, L = RowMajor> {
    comm: &'c Comm,
    exec: E,
    tag: Tag,
    extents: [usize; R],
    ghosts: [usize; R],
    outgoing: Side<E, T>,
    incoming: Side<E, T>,
    layout: PhantomData<L>,
}

/// What a rank sends, or what it receives: one message for each neighbour.
struct Side<E: ExecutionSpace, T> {
    patches: View<Patch, 1, E::Memory>,
    cells: usize,
    buffer: View<T, 1, E::Memory>,
    messages: Vec<Message>,
}

#[allow(clippy::missing_errors_doc, reason = "stated once, on the type")]
impl<'c, E: ExecutionSpace, T: Plain, const R: usize, L: Layout> Halo<'c, E, T, R, L> {
    /// The halo of a stencil that reaches so many cells along each axis. It leaves the ghosts at
    /// edges and corners as they are.
    pub fn faces(exec: &E, grid: &Decomposition<'c, R>, ghosts: [usize; R]) -> Result<Self> {
        Self::new(exec, grid, ghosts, false)
    }

    /// The halo of a stencil that reaches diagonally too.
    pub fn with_corners(exec: &E, grid: &Decomposition<'c, R>, ghosts: [usize; R]) -> Result<Self> {
        Self::new(exec, grid, ghosts, true)
    }

    /// The extents of this rank's views: its block's, and the ghosts at both ends.
    pub fn extents(&self) -> [usize; R] {
        self.extents
    }

    /// The cells of a view that are this rank's own.
    pub fn owned(&self) -> [Range<usize>; R] {
        array::from_fn(|d| self.ghosts[d]..self.extents[d] - self.ghosts[d])
    }

    /// The owned cells whose stencils reach no ghost.
    pub fn interior(&self) -> [Range<usize>; R] {
        let owned = self.owned();
        array::from_fn(|d| {
            let start = owned[d].end.min(owned[d].start + self.ghosts[d]);
            start..start.max(owned[d].end - self.ghosts[d])
        })
    }

    /// The other owned cells, in boxes that are apart and not empty.
    pub fn boundary(&self) -> impl Iterator<Item = [Range<usize>; R]> + use<E, T, R, L> {
        let (owned, interior) = (self.owned(), self.interior());
        let slab = move |number: usize| {
            let (across, is_low) = (number / 2, number.is_multiple_of(2));
            array::from_fn(|d| match d.cmp(&across) {
                std::cmp::Ordering::Less => interior[d].clone(),
                std::cmp::Ordering::Equal if is_low => owned[d].start..interior[d].start,
                std::cmp::Ordering::Equal => interior[d].end..owned[d].end,
                std::cmp::Ordering::Greater => owned[d].clone(),
            })
        };
        (0..2 * R).map(slab).filter(|slab| !slab.iter().any(Range::is_empty))
    }

    /// Fills the ghosts of `field`, in order with the launches of the halo's space.
    #[inline]
    pub fn exchange(
        &mut self,
        field: &mut ViewBase<impl Writable, T, R, E::Memory, L>,
    ) -> Result<()> {
        self.exchange_while(field, |_| Ok(()))
    }

    /// [`exchange`](Self::exchange) that calls `work` while the messages travel. That reads the
    /// field with its ghosts as they were, and so is the place to update the
    /// [`interior`](Self::interior). It may exchange another halo.
    #[inline]
    pub fn exchange_while<O>(
        &mut self,
        field: &mut ViewBase<impl Writable, T, R, E::Memory, L>,
        work: impl FnOnce(ViewRef<'_, T, R, E::Memory, L>) -> Result<O>,
    ) -> Result<O> {
        let Self { comm: Comm { link, .. }, exec, tag, outgoing, incoming, .. } = self;
        link.begin(*tag);
        link.guard(|| {
            field.expect_extents(self.extents)?;
            if outgoing.cells + incoming.buffer.len() > 0 {
                // SAFETY: the field has the extents of the plan, and is borrowed exclusively.
                unsafe { outgoing.copy(exec, field, true) }?;
                exec.fence()?;
            }
            let (sends, receives) = (&outgoing.messages, &incoming.messages);
            // SAFETY: the fence has ended all work on the buffers, which are the halo's own. The
            // ranks have agreed on the plan and the type that go with this tag.
            let outcome = unsafe { link.transfer(*tag, sends, receives, || work(field.view())) }?;
            // SAFETY: as for packing.
            unsafe { incoming.copy(exec, field, false) }.map(|()| outcome)
        })
    }

    fn new(
        exec: &E,
        grid: &Decomposition<'c, R>,
        ghosts: [usize; R],
        has_corners: bool,
    ) -> Result<Self> {
        let Decomposition { comm, cuts, periodic } = grid;
        let (kind, order) = (if has_corners { "corners" } else { "faces" }, order::<L, R>());
        let what = format_args!(
            "a halo with {kind} of {ghosts:?} {} in the order {order:?}, cut at {cuts:?}, periodic in {periodic:?}",
            type_of::<T>()
        );
        comm.collective("halo", what, |call| {
            call.agree()?;
            let (block, whole) = (grid.block(), grid.extents());
            let grown = |cells: usize, d: usize| cells.saturating_add(ghosts[d].saturating_mul(2));
            if (0..R).any(|d| {
                grown(whole[d], d) > isize::MAX as usize
                    || periodic[d] && ghosts[d] / MOST_LAPS > whole[d].max(1)
            }) {
                let reason =
                    format_args!("ghosts of {ghosts:?} are far too wide for a grid of {whole:?}");
                return Err(Error::invalid(call.label, reason));
            }
            let extents: [usize; R] = array::from_fn(|d| grown(block[d].len(), d));
            if extents.into_iter().try_fold(size_of::<T>().max(1), usize::checked_mul).is_none() {
                return Err(Error::invalid(
                    call.label,
                    format_args!("no view has the extents {extents:?}"),
                ));
            }
            let [outgoing, incoming] = Plan::pair(grid, ghosts, has_corners, order);
            let (outgoing, incoming) =
                (Side::new(comm, exec, outgoing)?, Side::new(comm, exec, incoming)?);
            let (exec, tag) = (exec.clone(), comm.halo_tag());
            Ok(Self { comm, exec, tag, extents, ghosts, outgoing, incoming, layout: PhantomData })
        })
    }
}

/// How often ghosts may go round a periodic grid. Each lap is a patch, so this bounds the plan.
const MOST_LAPS: usize = 64;

impl<E: ExecutionSpace, T: Plain> Side<E, T> {
    fn new(comm: &Comm, exec: &E, plan: Plan) -> Result<Self> {
        let (label, extents) = ("halo", [plan.buffered()]);
        // SAFETY: packing or MPI writes all of a buffer, with a fence or a wait before it is read.
        let (buffer, address) = unsafe {
            if comm.is_direct(exec) {
                let buffer = View::uninitialized(exec, label, extents)?;
                let address = buffer.pointer().address() as usize;
                (buffer, address)
            } else {
                let (buffer, host) = View::<T, 1, _>::pinned(exec, label, extents)?;
                (buffer, host.expose_provenance())
            }
        };
        let messages = plan.parts.iter().flat_map(|(peer, part)| {
            let (address, bytes) =
                (address + part.start * size_of::<T>(), part.len() * size_of::<T>());
            Message { peer: *peer, address, bytes }.pieces(comm.link.piece)
        });
        let patches = View::from_slice(exec, label, &plan.patches)?;
        Ok(Self { patches, cells: plan.cells(), buffer, messages: messages.collect() })
    }

    /// The field must have the extents of the plan, and be borrowed exclusively.
    #[inline]
    unsafe fn copy<const R: usize, L: Layout>(
        &mut self,
        exec: &E,
        field: &ViewBase<impl Readable, T, R, E::Memory, L>,
        is_packing: bool,
    ) -> Result<()> {
        let ordered = |numbers: [usize; R]| padded(order::<L, R>().map(|d| numbers[d]), 1);
        // SAFETY: these are the field's own elements, and the caller's borrow covers them.
        let field = unsafe {
            field.with_parts(field.pointer(), ordered(field.extents()), ordered(field.strides()))
        };
        let (buffer, patches) = (self.buffer.raw(), self.patches.view());
        exec.dispatch(Copier { field, buffer, patches, cells: self.cells, is_packing })
    }
}

/// The dimensions of layout `L`, from the one that varies slowest in memory.
fn order<L: Layout, const R: usize>() -> [usize; R] {
    array::from_fn(|d| if L::ORDER == Order::Columns { R - 1 - d } else { d })
}
