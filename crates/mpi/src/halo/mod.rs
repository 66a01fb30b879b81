//! Halo exchange.

mod copy;
mod plan;
mod side;

use std::array;
use std::marker::PhantomData;
use std::ops::Range;

use granum::view::storage::Writable;
use granum::view::{Layout, ViewBase};
use granum::{Error, ExecutionSpace, MemorySpace, Plain, Result, RowMajor, ViewRef};
use mpi::Tag;

use self::plan::Plan;
use self::side::{Buffer, Side, order};
use crate::envelope::type_of;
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
/// halo.exchange(exec, &mut u)?;
/// # Ok(()) }
/// ```
pub struct Halo<'c, T, const R: usize, M: MemorySpace, L = RowMajor> {
    comm: &'c Comm,
    tag: Tag,
    extents: [usize; R],
    ghosts: [usize; R],
    buffer: Buffer<T, M>,
    outgoing: Side<M>,
    incoming: Side<M>,
    layout: PhantomData<L>,
}

#[allow(clippy::missing_errors_doc, reason = "stated once, on the type")]
impl<'c, T: Plain, const R: usize, M: MemorySpace, L: Layout> Halo<'c, T, R, M, L> {
    /// The halo of a stencil that reaches so many cells along each axis. It leaves the ghosts at
    /// edges and corners as they are.
    pub fn faces(
        exec: &impl ExecutionSpace<Memory = M>,
        grid: &Decomposition<'c, R>,
        ghosts: [usize; R],
    ) -> Result<Self> {
        Self::new(exec, grid, ghosts, false)
    }

    /// The halo of a stencil that reaches diagonally too.
    pub fn with_corners(
        exec: &impl ExecutionSpace<Memory = M>,
        grid: &Decomposition<'c, R>,
        ghosts: [usize; R],
    ) -> Result<Self> {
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
    pub fn boundary(&self) -> impl Iterator<Item = [Range<usize>; R]> + use<T, R, M, L> {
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

    /// Fills the ghosts of `field`, in order with the launches of `exec`.
    #[inline]
    pub fn exchange(
        &mut self,
        exec: &impl ExecutionSpace<Memory = M>,
        field: &mut ViewBase<impl Writable, T, R, M, L>,
    ) -> Result<()> {
        self.exchange_while(exec, field, |_| Ok(()))
    }

    /// [`exchange`](Self::exchange) that calls `work` while the messages travel. That reads the
    /// field with its ghosts as they were, and so is the place to update the
    /// [`interior`](Self::interior). It may exchange another halo.
    #[inline]
    pub fn exchange_while<O>(
        &mut self,
        exec: &impl ExecutionSpace<Memory = M>,
        field: &mut ViewBase<impl Writable, T, R, M, L>,
        work: impl FnOnce(ViewRef<'_, T, R, M, L>) -> Result<O>,
    ) -> Result<O> {
        let Self { comm: Comm { link, .. }, tag, buffer, outgoing, incoming, .. } = self;
        link.begin(*tag);
        link.guard(|| {
            field.expect_extents(self.extents)?;
            if exec.is_capturing() {
                let reason = "a graph cannot wait for other ranks";
                return Err(Error::NotCapturable { label: "halo".into(), reason });
            }
            if !buffer.cells.is_empty() {
                // SAFETY: the field has the extents of the plan, and is borrowed exclusively.
                unsafe { outgoing.copy(exec, field, buffer, true) }?;
                exec.fence()?;
            }
            let (sends, receives) = (&outgoing.messages, &incoming.messages);
            // SAFETY: the fence has ended all work on the buffer, which is the halo's own. The
            // ranks have agreed on the plan and the type that go with this tag.
            let outcome = unsafe { link.transfer(*tag, sends, receives, || work(field.view())) }?;
            // SAFETY: as for packing.
            unsafe { incoming.copy(exec, field, buffer, false) }.map(|()| outcome)
        })
    }

    fn new(
        exec: &impl ExecutionSpace<Memory = M>,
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
            let (buffer, address) = Buffer::new(comm, exec, [&outgoing, &incoming])?;
            let incoming = Side::new::<T>(comm, exec, &incoming, address, outgoing.buffered())?;
            let outgoing = Side::new::<T>(comm, exec, &outgoing, address, 0)?;
            let (tag, layout) = (comm.halo_tag(), PhantomData);
            Ok(Self { comm, tag, extents, ghosts, buffer, outgoing, incoming, layout })
        })
    }
}

/// How often ghosts may go round a periodic grid. Each lap is a patch, so this bounds the plan.
const MOST_LAPS: usize = 64;
