//! How lanes get at the items of a striped tile: they hold them in registers, or stream the later ones.

use granum::{Lane, Plain, Private, Team, device, zeroed};

use super::TileSort;
use crate::sort::RadixKey;
use crate::sort::device::pass::Move;
use crate::sort::device::tuning::{HELD_PAST_HALF, STREAMED_ITEMS};
use crate::team::Arrangement;

#[device]
impl<'a, K: RadixKey, V: Plain> TileSort<'a, K, V, K::Bits> {
    /// How many of its `N` items a lane holds.
    fn held<const N: usize>(&self) -> usize {
        if self.is_streamed { N.min(N / 2 + HELD_PAST_HALF) } else { N }
    }

    fn is_valid<const N: usize>(&self, team: Team, lane: Lane, item: usize) -> bool {
        Arrangement::Striped.is_valid::<N>(team, (lane, item), Some(self.len as usize))
    }

    /// Reads the items of a column that lanes hold.
    pub(super) unsafe fn hold<T: Plain, const N: usize>(
        &self,
        team: Team,
        column: Move<'a, T>,
    ) -> Private<[T; N]> {
        team.map(|lane| {
            let own = column.from.at(self.first + lane.rank());
            std::array::from_fn(|item| {
                match item < self.held::<N>() && self.is_valid::<N>(team, lane, item) {
                    // SAFETY: the caller vouches for the items.
                    true => unsafe { *own.offset(item * team.size()).as_ref() },
                    false => zeroed(),
                }
            })
        })
    }

    /// Calls `f` with the index and the origin of each valid item that a lane holds.
    pub(super) fn each_held<const N: usize>(
        &self,
        team: Team,
        lane: Lane,
        mut f: impl FnMut(usize, u32),
    ) {
        #[unroll]
        for item in 0..self.held::<N>() {
            if !self.is_valid::<N>(team, lane, item) {
                break;
            }
            f(item, (lane.rank() + item * team.size()) as u32);
        }
    }

    /// Reads a lane's other items of a column a few at a time, and calls `f` with each and its origin.
    pub(super) unsafe fn stream<T: Plain, const N: usize>(
        &self,
        team: Team,
        lane: Lane,
        column: Move<'a, T>,
        mut f: impl FnMut(T, u32),
    ) {
        if self.held::<N>() == N || size_of::<T>() == 0 {
            return;
        }
        let size = team.size();
        let mut first = (lane.rank() + self.held::<N>() * size) as u32;
        while first < self.len {
            let own = column.from.at(self.first + first as usize);
            let is_valid = |item: usize| ((item * size) as u32) < self.len - first;
            let batch: [T; STREAMED_ITEMS] = std::array::from_fn(|item| match is_valid(item) {
                // SAFETY: the caller vouches for the items.
                true => unsafe { *own.offset(item * size).as_ref() },
                false => zeroed(),
            });
            #[unroll]
            for item in 0..STREAMED_ITEMS {
                if !is_valid(item) {
                    break;
                }
                f(batch[item], first + (item * size) as u32);
            }
            first += (STREAMED_ITEMS * size) as u32;
        }
    }

    /// Calls `f` with each of a lane's valid keys and its origin.
    pub(super) unsafe fn each_key<const N: usize>(
        &self,
        team: Team,
        lane: Lane,
        held: &Private<[K; N]>,
        mut f: impl FnMut(K, u32),
    ) {
        self.each_held::<N>(team, lane, |item, origin| f(held[lane][item], origin));
        // SAFETY: the caller vouches for the items.
        unsafe { self.stream::<K, N>(team, lane, self.keys, f) }
    }
}
