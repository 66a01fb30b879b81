//! Ranks beyond those whose indices are checked.

use granum::prelude::*;

#[inline(never)]
pub fn borrows_a_slice_at_rank_nine(items: &[u8]) -> bool {
    ViewRef::from_shape(items, [1; 9], RowMajor).is_ok() //~? check_rank::<9>
}

#[inline(never)]
pub fn asks_for_scratch_of_rank_ten(team: Team) -> usize {
    team.scratch_view::<u8, 10>([1; 10]).len() //~? check_rank::<10>
}
