//! Reordering views by a permutation.

use granum::memory::{Arena, steady};
use granum::view::storage::Writable;
use granum::view::{Layout, ViewBase};
use granum::{ExecutionSpace, Integer, MemorySpace, Plain, RawView, Result, Workspace, kernel};

use crate::access::{IntoSource, Sink, Source};
use crate::merge::Zipped;

/// Reorders views in place, so that item `i` of each is what item `permutation[i]` was.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let order = View::from_slice(&exec, "order", &[2_u32, 0, 1])?;
/// let mut ids = View::from_slice(&exec, "ids", &[10, 11, 12])?;
/// let mut positions = View::from_slice(&exec, "positions", &[[0.0; 3], [1.0; 3], [2.0; 3]])?;
/// permute(&exec, &order, (&mut ids, &mut positions))?;
/// assert_eq!(ids.to_vec()?, [12, 10, 11]);
/// assert_eq!(positions.to_vec()?[0], [2.0; 3]);
/// # Ok::<(), granum::Error>(())
/// ```
///
/// # Errors
///
/// As for [`Permute::run`].
pub fn permute<E: ExecutionSpace>(
    exec: &E,
    permutation: impl IntoSource<E::Memory, Item: Integer>,
    views: impl Permutable<E::Memory>,
) -> Result<()> {
    Permute::new(permutation, views).run(exec)
}

/// What [`permute`] reorders: `&mut view` of rank 1, or a tuple of up to eight, which may nest.
///
/// # Safety
///
/// The items are initialised, and nothing else accesses them while their sequence lives.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be permuted on this space",
    note = "pass `&mut view` of rank 1 in the space's memory, or a tuple of those"
)]
pub unsafe trait Permutable<M> {
    /// All its views as one sequence.
    type Items: Source + Sink;

    /// Gives it that form.
    fn into_items(self) -> Self::Items;
}

// SAFETY: the view is borrowed exclusively.
unsafe impl<'a, S: Writable, T: Plain, M: MemorySpace, L: Layout> Permutable<M>
    for &'a mut ViewBase<S, T, 1, M, L>
{
    type Items = RawView<'a, T, 1, M, L>;

    fn into_items(self) -> Self::Items {
        self.raw()
    }
}

macro_rules! tuples {
    ($first:ident $one:ident) => {
        // SAFETY: its part vouches for itself.
        unsafe impl<M, $first: Permutable<M>> Permutable<M> for ($first,) {
            type Items = $first::Items;

            fn into_items(self) -> Self::Items {
                self.0.into_items()
            }
        }
    };
    ($first:ident $one:ident $(, $rest:ident $other:ident)+) => {
        // SAFETY: its parts vouch for themselves.
        unsafe impl<M, $first: Permutable<M>, $($rest: Permutable<M>),+> Permutable<M>
            for ($first, $($rest),+)
        {
            type Items = Zipped<$first::Items, <($($rest,)+) as Permutable<M>>::Items>;

            fn into_items(self) -> Self::Items {
                let ($one, $($other),+) = self;
                Zipped($one.into_items(), ($($other,)+).into_items())
            }
        }

        tuples!($($rest $other),+);
    };
}

tuples!(A a, B b, C c, D d, E e, F f, G g, H h);

/// [`permute`] with options. It takes two launches for any number of views.
#[must_use]
pub struct Permute<'a, M: MemorySpace, P, V> {
    permutation: P,
    items: V,
    workspace: Option<&'a mut Workspace<M>>,
}

impl<'a, M: MemorySpace, P: Source<Item: Integer>, V: Source + Sink> Permute<'a, M, P, V> {
    /// The reordering of `views`. An index that comes twice copies its item.
    pub fn new(
        permutation: impl IntoSource<M, Source = P>,
        views: impl Permutable<M, Items = V>,
    ) -> Self {
        Self { permutation: permutation.into_source(), items: views.into_items(), workspace: None }
    }

    /// Uses `workspace` instead of the space's pool.
    pub fn workspace(self, workspace: &'a mut Workspace<M>) -> Self {
        Self { workspace: Some(workspace), ..self }
    }

    /// The size of the workspace that it needs: a tuple of the views' items for each index.
    pub fn workspace_bytes(&self, _: &impl ExecutionSpace<Memory = M>) -> usize {
        Arena::<M>::footprint::<V::Item>(self.permutation.len())
    }

    /// Runs it, without waiting.
    ///
    /// # Errors
    ///
    /// Lengths differ, the workspace is too small, memory runs out, or a launch has faulted. An
    /// index out of range is a fault, which leaves the views as they were.
    pub fn run(self, exec: &impl ExecutionSpace<Memory = M>) -> Result<()> {
        let bytes = self.workspace_bytes(exec);
        let Self { permutation, items, workspace } = self;
        let len = permutation.len();
        items.expect_len(len)?;
        steady(|| {
            Arena::with(exec, workspace.map(Workspace::arena), bytes, |mut arena| {
                // SAFETY: the first launch writes every item; if it faults, the second does not run.
                let mut copy = unsafe { arena.take::<V::Item>(len) }?;
                let slots = copy.raw();
                let origin = kernel!(|i: usize| {
                    // SAFETY: both launches have its indices.
                    let origin = unsafe { permutation.get(i) }.cast::<usize>();
                    granum::language::check_index(origin, len);
                    origin
                });
                // Packing first makes one random read serve all the views. It also checks the indices.
                // SAFETY: each index is in range and comes once.
                let pack = kernel!("permute: pack", |i: usize| unsafe {
                    let item = items.get(i);
                    origin.call(i);
                    slots.write_unchecked(i, item);
                });
                exec.parallel_for(0..len, pack)?;
                // SAFETY: as above, and the origin is checked.
                let gather = kernel!("permute: gather", |i: usize| unsafe {
                    items.set(i, copy.read_unchecked(origin.call(i)));
                });
                exec.parallel_for(0..len, gather)
            })
        })
    }
}
