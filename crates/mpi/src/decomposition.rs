//! A grid of cells, cut into one block for each rank.

use std::array;
use std::ops::Range;

use granum::view::storage::Readable;
use granum::view::{Layout, ViewBase};
use granum::{Error, ExecutionSpace, Plain, Result, Strided, View, ViewMut, deep_copy, share};

use crate::Comm;
use crate::envelope::type_of;

/// A Cartesian decomposition of a grid of rank 1 to 3. Ranks have their blocks in row-major order,
/// as in MPI's own Cartesian communicators. A block may be empty.
///
/// All ranks make it together, and fail as a call of [`Comm`] does.
#[derive(Clone, Debug)]
pub struct Decomposition<'c, const R: usize> {
    pub(crate) comm: &'c Comm,
    /// In each dimension, where each block begins, and where the last one ends.
    pub(crate) cuts: [Vec<usize>; R],
    pub(crate) periodic: [bool; R],
}

#[allow(clippy::missing_errors_doc, reason = "stated once, on the type")]
impl<'c, const R: usize> Decomposition<'c, R> {
    /// Cuts a grid of these `extents` evenly, in the way that leaves the least surface between ranks.
    pub fn new(comm: &'c Comm, extents: [usize; R]) -> Result<Self> {
        Self::with_ranks(comm, extents, least_surface(extents, comm.size()))
    }

    /// Cuts each dimension evenly among that many `ranks`, whose product is the number of ranks.
    pub fn with_ranks(comm: &'c Comm, extents: [usize; R], ranks: [usize; R]) -> Result<Self> {
        let what = format_args!("a decomposition of {extents:?} among {ranks:?}");
        comm.collective("decomposition", what, |call| {
            expect_product(comm, ranks)?;
            call.agree()?;
            let cuts = array::from_fn(|d| {
                let ends = (0..ranks[d]).map(|block| share(extents[d], ranks[d], block).end);
                [0].into_iter().chain(ends).collect()
            });
            Ok(Self { comm, cuts, periodic: [false; R] })
        })
    }

    /// The decomposition that a program already has: so many `ranks` in each dimension, of which
    /// this one has a block of the extents `own`. Blocks that face each other must fit.
    pub fn of_blocks(comm: &'c Comm, own: [usize; R], ranks: [usize; R]) -> Result<Self> {
        comm.collective("decomposition", format_args!("a decomposition among {ranks:?}"), |call| {
            expect_product(comm, ranks)?;
            let coordinates = coordinates_of(comm.rank(), ranks);
            let mut cuts = [const { Vec::new() }; R];
            for d in 0..R {
                let mut extents = vec![0; ranks[d]];
                extents[coordinates[d]] = own[d];
                call.all_reduce(&mut extents, usize::max)?;
                let mut end = 0_usize;
                for extent in [0].into_iter().chain(extents) {
                    end = end
                        .checked_add(extent)
                        .ok_or_else(|| Error::invalid(call.label, "it is too large"))?;
                    cuts[d].push(end);
                }
            }
            let decomposition = Self { comm, cuts, periodic: [false; R] };
            Error::expect_shape("block", &own, &decomposition.block().map(|range| range.len()))?;
            call.agree().map(|()| decomposition)
        })
    }

    /// Joins the two ends of these dimensions.
    #[must_use]
    pub fn periodic(self, periodic: [bool; R]) -> Self {
        Self { periodic, ..self }
    }

    /// The extents of the whole grid.
    pub fn extents(&self) -> [usize; R] {
        self.cuts.each_ref().map(|cuts| cuts[cuts.len() - 1])
    }

    /// How many ranks share each dimension.
    pub fn ranks(&self) -> [usize; R] {
        self.cuts.each_ref().map(|cuts| cuts.len() - 1)
    }

    /// The position of this rank's block among the blocks.
    pub fn coordinates(&self) -> [usize; R] {
        coordinates_of(self.comm.rank(), self.ranks())
    }

    /// This rank's cells, by their indices in the whole grid.
    pub fn block(&self) -> [Range<usize>; R] {
        self.block_of(self.comm.rank())
    }

    /// The whole grid on rank `root`, from each rank's `block` without ghosts. `None` on the others.
    pub fn gather<E: ExecutionSpace, T: Plain>(
        &self,
        exec: &E,
        block: &ViewBase<impl Readable, T, R, E::Memory, impl Layout>,
        root: usize,
    ) -> Result<Option<View<T, R, E::Memory>>> {
        let (comm, cuts) = (self.comm, &self.cuts);
        let what = format_args!("a gather of {} cut at {cuts:?} to {root}", type_of::<T>());
        comm.collective(block.label(), what, |call| {
            comm.expect_rank(call.label, root)?;
            block.expect_extents(self.block().map(|range| range.len()))?;
            // Even a root that hears from no other rank refuses a capture and reports a fault.
            exec.fence()?;
            call.agree()?;
            if comm.rank() != root {
                return comm.send_tagged(call.tag, exec, block, root).map(|()| None);
            }
            let whole = View::zeros(exec, block.label(), self.extents())?;
            for rank in 0..comm.size() {
                let cells = self.block_of(rank);
                let (corner, extents) =
                    (cells.clone().map(|range| range.start), cells.map(|range| range.len()));
                let first = whole.pointer().offset(whole.offset_of(corner));
                // SAFETY: the block lies in the view, which nothing else borrows.
                let mut part: ViewMut<'_, T, R, _, Strided> =
                    unsafe { whole.with_parts(first, extents, whole.strides()) };
                match rank == root {
                    true => deep_copy(exec, &mut part, block)?,
                    false => comm.receive_tagged(call.tag, exec, &mut part, rank)?,
                }
            }
            Ok(Some(whole))
        })
    }

    fn block_of(&self, rank: usize) -> [Range<usize>; R] {
        let at = coordinates_of(rank, self.ranks());
        array::from_fn(|d| self.cuts[d][at[d]]..self.cuts[d][at[d] + 1])
    }
}

fn expect_product<const R: usize>(comm: &Comm, ranks: [usize; R]) -> Result<()> {
    const { assert!(1 <= R && R <= 3, "a decomposition has 1 to 3 dimensions") };
    if ranks.into_iter().try_fold(1, usize::checked_mul) == Some(comm.size()) {
        return Ok(());
    }
    let reason = format_args!("{ranks:?} do not multiply to the {} ranks", comm.size());
    Err(Error::invalid("decomposition", reason))
}

/// The indices of a row-major position.
pub(crate) fn coordinates_of<const R: usize>(position: usize, extents: [usize; R]) -> [usize; R] {
    array::from_fn(|d| position / extents[d + 1..].iter().product::<usize>() % extents[d])
}

/// The factors of `size` that make the cuts' area smallest, and leave no block empty if
/// any do. Ties go to cutting earlier dimensions, whose faces lie closer together in memory.
fn least_surface<const R: usize>(extents: [usize; R], size: usize) -> [usize; R] {
    let divisors: Vec<_> = (1..=size).rev().filter(|&n| size.is_multiple_of(n)).collect();
    let choices = [divisors.len(); R];
    let all =
        (0..choices.iter().product()).map(|i| coordinates_of(i, choices).map(|j| divisors[j]));
    let cost = |ranks: &[usize; R]| {
        let face =
            |d: usize| (0..R).filter(|&e| e != d).map(|e| extents[e] as f64).product::<f64>();
        let surface: f64 = (0..R).map(|d| (ranks[d] - 1) as f64 * face(d)).sum();
        ((0..R).any(|d| ranks[d] > extents[d]), surface as u128)
    };
    let fitting =
        all.filter(|ranks| ranks.iter().try_fold(1_usize, |a, &b| a.checked_mul(b)) == Some(size));
    fitting.min_by_key(cost).expect("one dimension can have all ranks")
}

#[test]
fn the_cuts_leave_the_least_surface() {
    assert_eq!(least_surface([64; 3], 8), [2, 2, 2]);
    assert_eq!(least_surface([64; 3], 12), [3, 2, 2]);
    assert_eq!(least_surface([8, 1000], 4), [1, 4]);
    assert_eq!(least_surface([1, 2, 2], 4), [1, 2, 2]);
    assert_eq!(least_surface([2], 5), [5]);
}
