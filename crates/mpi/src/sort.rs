//! A stable sort across ranks.
//!
//! Each rank sorts its own items. The ranks then search together for the exact places where each
//! one's share of the result begins, send each item once, and sort what arrives. Equal keys are
//! divided by rank and position like any others, so the balance does not depend on the keys.

use granum::memory::Arena;
use granum::view::storage::Readable;
use granum::view::{Layout, ViewBase};
use granum::{ExecutionSpace, Plain, Result, View, ViewMut, ViewRef, Workspace, share};
use granum_algorithms::sort::{RadixKey, RadixSort};

use crate::Comm;
use crate::collectives::parts;
use crate::envelope::type_of;
use crate::packing::bytes_of;
use crate::splitters::cut;

#[allow(clippy::missing_errors_doc, reason = "stated once, on the type")]
impl Comm {
    /// Sorts all ranks' `keys` as one sequence, and returns this rank's part of the result. That is
    /// [`share`]`(total, size, rank)` whatever the keys are, and however many each rank starts with.
    /// Floats are ordered as NumPy orders them.
    pub fn sort<E: ExecutionSpace, K: RadixKey>(
        &self,
        exec: &E,
        keys: &ViewBase<impl Readable, K, 1, E::Memory, impl Layout>,
    ) -> Result<View<K, 1, E::Memory>> {
        let nothing =
            self.link.guard(|| View::<(), 1, _>::zeros(exec, "values", keys.extents()))?;
        self.sort_by_key(exec, keys, &nothing).map(|(keys, _)| keys)
    }

    /// [`sort`](Self::sort) that moves `values` with their keys. Equal keys keep their order: by
    /// rank, and then by position.
    #[allow(clippy::type_complexity, reason = "a pair of views")]
    pub fn sort_by_key<E: ExecutionSpace, K: RadixKey, V: Plain>(
        &self,
        exec: &E,
        keys: &ViewBase<impl Readable, K, 1, E::Memory, impl Layout>,
        values: &ViewBase<impl Readable, V, 1, E::Memory, impl Layout>,
    ) -> Result<(View<K, 1, E::Memory>, View<V, 1, E::Memory>)> {
        let what = format_args!("a sort of {} with values {}", type_of::<K>(), type_of::<V>());
        self.collective(keys.label(), what, |call| {
            values.expect_extents(keys.extents())?;
            let mut total = [keys.len()];
            call.sum(&mut total)?;
            let (before, after) = (keys.len(), share(total[0], self.size(), self.rank()).len());
            let mut sorted_keys = View::zeros(exec, keys.label(), [after])?;
            let mut sorted_values = View::zeros(exec, values.label(), [after])?;
            if self.size() == 1 {
                // As on several ranks, this refuses a capture and reports a fault.
                exec.fence()?;
                let sort = RadixSort::new((keys, &mut sorted_keys));
                sort.values((values, &mut sorted_values)).run(exec)?;
                return Ok((sorted_keys, sorted_values));
            }
            let footprint = |len| {
                Arena::<E::Memory>::footprint::<K>(len) + Arena::<E::Memory>::footprint::<V>(len)
            };
            let mut memory = Workspace::new(exec, footprint(before) + footprint(after))?;
            let mut arena = memory.arena();
            // SAFETY: the first sort writes one pair, and the move the other, before either is read.
            let ((mut own_keys, mut own_values), (mut new_keys, mut new_values)) = unsafe {
                (
                    (arena.take(before)?, arena.take(before)?),
                    (arena.take(after)?, arena.take(after)?),
                )
            };
            RadixSort::new((keys, &mut own_keys)).values((values, &mut own_values)).run(exec)?;
            let leaving = cut(call, exec, own_keys.view(), total[0])?;
            let arriving = self.transpose(&leaving)?;
            // SAFETY: the ranks agree on the types and the counts, and the cuts divide the keys.
            unsafe {
                self.relocate(exec, (own_keys.view(), &leaving), (&mut new_keys, &arriving))?;
                self.relocate(exec, (own_values.view(), &leaving), (&mut new_values, &arriving))?;
            }
            let sort = RadixSort::new((&new_keys, &mut sorted_keys));
            sort.values((&new_values, &mut sorted_values)).run(exec)?;
            Ok((sorted_keys, sorted_values))
        })
    }

    /// `leaving` must add up to the length of `from`, and each rank must send as many items of this
    /// type as `arriving` says.
    unsafe fn relocate<E: ExecutionSpace, T: Plain>(
        &self,
        exec: &E,
        (from, leaving): (ViewRef<'_, T, 1, E::Memory>, &[usize]),
        (to, arriving): (&mut ViewMut<'_, T, 1, E::Memory>, &[usize]),
    ) -> Result<()> {
        to.expect_extents([arriving.iter().sum()])?;
        let [sends, receives] = [leaving, arriving].map(|counts| parts(counts, size_of::<T>()));
        // SAFETY: the caller's promise; the views have no gaps, and are borrowed as they are used.
        unsafe { self.shuffle(exec, (bytes_of(&from), &sends), (bytes_of(to), &receives)) }
    }
}
