//! A team's share of a sequence, and which of its items meet a condition.

use granum::{DeviceType, Lane, Plain, Private, Team, device};

use super::Condition;
use crate::access::{Sink, Source};
use crate::team::Arrangement;

/// `N` items, at most 32, for each lane of a team. Each warp has a run, striped across its lanes.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Tile<const N: usize> {
    pub first: usize,
    pub len: usize,
}

#[device]
impl<const N: usize> Tile<N> {
    /// Tile `number` of `len` items. It starts at or before their end.
    pub fn new(team: Team, number: usize, len: usize) -> Self {
        let first = number * team.size() * N;
        Self { first, len: (len - first).min(team.size() * N) }
    }

    /// The index in the sequence of a lane's `item`.
    pub fn index(self, team: Team, lane: Lane, item: usize) -> usize {
        let (own, step) = arrangement(team).stripe::<N>(team, lane.in_team());
        self.first + own + item * step
    }

    /// Whether the sequence reaches a lane's `item`.
    pub fn has(self, team: Team, lane: Lane, item: usize) -> bool {
        arrangement(team).is_valid::<N>(team, (lane.in_team(), item), Some(self.len))
    }

    /// # Safety
    ///
    /// [`Source::get`] may read the tile's items.
    pub unsafe fn load<T: Plain>(
        self,
        team: Team,
        source: &impl Source<Item = T>,
    ) -> Private<[T; N]> {
        // SAFETY: the caller vouches for it.
        unsafe { arrangement(team).load_unchecked(team, source, self.first, Some(self.len)) }
    }

    /// # Safety
    ///
    /// [`Sink::set`] may write the tile's items.
    pub unsafe fn store<T: Plain>(
        self,
        team: Team,
        sink: &impl Sink<Item = T>,
        items: &Private<[T; N]>,
    ) {
        // SAFETY: the caller vouches for it.
        unsafe { arrangement(team).store_unchecked(team, sink, self.first, Some(self.len), items) }
    }

    /// For each lane, a bit for each of its `items` that meets `condition`.
    ///
    /// # Safety
    ///
    /// [`Source::get`] may read the tile's items, and the one before.
    pub unsafe fn marks<T: Plain>(
        self,
        team: Team,
        source: &impl Source<Item = T>,
        items: &Private<[T; N]>,
        condition: &impl Condition<T>,
    ) -> Private<u32> {
        team.map(|lane| {
            let mut marks = 0;
            #[unroll]
            for item in 0..N {
                let index = self.index(team, lane, item);
                // SAFETY: the caller vouches for the items that the tile has.
                let holds = || unsafe { condition.holds(source, index, items[lane][item]) };
                if self.has(team, lane, item) && holds() {
                    marks |= 1 << item;
                }
            }
            marks
        })
    }
}

#[device]
fn arrangement(team: Team) -> Arrangement {
    Arrangement::WarpStriped(team.warp_width())
}
