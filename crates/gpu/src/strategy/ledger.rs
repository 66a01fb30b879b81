//! Where the tiles of a scan publish their totals, and look back at those of earlier tiles.
//!
//! The totals form a tree as wide as a warp: level 0 has one for each tile, and each level above
//! has one for each full group of the level below. What precedes a tile is, at each level, the
//! entries before its ancestor in that ancestor's group: one load for each lane of a warp.
//!
//! Unlike a chain of running prefixes, this fixes the order of every operation, keeps float sums
//! pairwise, and makes no tile wait for more hops than there are levels.

use std::marker::PhantomData;

use granum_core::memory::Pointer;
use granum_core::{DeviceType, MemorySpace, Operator, Plain, RawView, Warp, device};

use super::words::Pieces;

/// The ticket counter has a cache line to itself, before the entries.
const TICKET_WORDS: usize = 16;

/// The shape of the tree.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Tree {
    pub(super) tiles: usize,
    /// The binary logarithm of a group's size.
    pub(super) shift: usize,
    pub(super) levels: usize,
}

#[device]
impl Tree {
    #[host]
    pub(super) fn new(tiles: usize, width: usize) -> Self {
        let (shift, bits) = (width.ilog2() as usize, tiles.next_power_of_two().ilog2() as usize);
        Self { tiles, shift, levels: bits.div_ceil(shift) }
    }

    /// The words of a [`Ledger`] of this shape.
    #[host]
    pub(super) fn words<V: Plain>(self) -> usize {
        TICKET_WORDS
            .saturating_add(self.entries_below(self.levels).saturating_mul(Pieces::<V>::WORDS))
    }

    /// The entry at `level` that covers `tile`.
    pub(super) fn ancestor(self, tile: usize, level: usize) -> usize {
        tile >> (self.shift * level)
    }

    /// How many runs of entries cover what precedes a tile.
    pub(super) fn parts(self) -> usize {
        if self.levels > 1 { self.levels + 1 } else { self.levels }
    }

    /// The level, first entry and length of one of those runs, counted from the nearest.
    ///
    /// The group just before the tile's own is read entry by entry: its total is the one most likely
    /// to be still on its way, as it takes two hops.
    pub(super) fn part(self, tile: usize, part: usize) -> (usize, (usize, usize)) {
        let (width, level) = (1 << self.shift, part.max(1) - 1);
        let rank = |level: usize| self.ancestor(tile, level) & (width - 1);
        let (first, near) = (self.ancestor(tile, level) - rank(level), rank(1).min(1));
        match part {
            1 => (0, (first - near * width, near * width)),
            2 => (1, (first, rank(1) - near)),
            _ => (level, (first, rank(level))),
        }
    }

    fn entries_below(self, level: usize) -> usize {
        // Each level after the second gets half the room of the last, which is enough.
        let upper = 2 * self.ancestor(self.tiles, 1);
        if level == 0 { 0 } else { self.tiles + upper - (upper >> (level - 1)) }
    }
}

/// A [`Tree`] of totals, in words that start as zeros.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Ledger<'a, V, M> {
    pub(super) tree: Tree,
    words: RawView<'a, u64, 1, M>,
    value: PhantomData<V>,
}

/// Each method needs a warp of the tree's width, and `room` for each of its lanes.
#[device]
impl<'a, V: Plain, M: MemorySpace> Ledger<'a, V, M> {
    #[host]
    pub(super) fn new(tree: Tree, words: RawView<'a, u64, 1, M>) -> Self {
        assert_eq!(words.len(), tree.words::<V>());
        Self { tree, words, value: PhantomData }
    }

    /// The next tile. Taking them in the order in which teams start means that every earlier tile
    /// has a team running.
    pub(super) fn take_ticket(&self) -> usize {
        // SAFETY: the first word is only used here.
        unsafe { self.words.pointer().fetch_add(1) as usize }
    }

    fn entry(&self, level: usize, index: usize) -> Pointer<u64> {
        let entry = self.tree.entries_below(level) + index;
        self.words.pointer().offset(TICKET_WORDS + entry * Pieces::<V>::WORDS)
    }

    /// Sets an entry.
    ///
    /// # Safety
    ///
    /// It exists, and the warp has `room` to itself.
    pub(super) unsafe fn publish(
        &self,
        warp: Warp,
        room: Pointer<Pieces<V>>,
        level: usize,
        index: usize,
        total: V,
    ) {
        // SAFETY: the caller's promise.
        warp.single(|| unsafe { Pieces::send(room, total, self.entry(level, index)) });
    }

    /// Waits for `count` entries from `first` on, at most a group, and combines them.
    ///
    /// # Safety
    ///
    /// They exist, teams that have started publish them, and the warp has `room` to itself.
    pub(super) unsafe fn combine(
        &self,
        warp: Warp,
        room: Pointer<Pieces<V>>,
        level: usize,
        (first, count): (usize, usize),
        operator: impl Operator<Value = V>,
    ) -> V {
        let totals = warp.map(|lane| {
            if lane.rank() >= count {
                return operator.identity();
            }
            // SAFETY: the caller's promise.
            unsafe {
                Pieces::receive(room.offset(lane.rank()), self.entry(level, first + lane.rank()))
            }
        });
        warp.reduce_lanes(&totals, |a, b| operator.combine(a, b))
    }

    /// Publishes a tile's total, and that of each group below level `top` which the tile completes.
    ///
    /// # Safety
    ///
    /// As for [`combine`](Self::combine).
    pub(super) unsafe fn publish_upwards(
        &self,
        warp: Warp,
        room: Pointer<Pieces<V>>,
        tile: usize,
        mut total: V,
        top: usize,
        operator: impl Operator<Value = V>,
    ) {
        for level in 0..top {
            let index = self.tree.ancestor(tile, level);
            // SAFETY: the caller's promise.
            unsafe {
                self.publish(warp, room, level, index, total);
                if level + 1 == top || index % warp.size() != warp.size() - 1 {
                    break;
                }
                let others = (index + 1 - warp.size(), warp.size() - 1);
                total = operator.combine(self.combine(warp, room, level, others, operator), total);
            }
        }
    }
}
