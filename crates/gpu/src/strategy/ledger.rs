//! Where the tiles of a scan publish their totals, and look back at those of earlier tiles.
//!
//! The totals form a tree as wide as a warp: level 0 has one for each tile, and each level above
//! has one for each full group of the level below. What precedes a tile is, at each level, the
//! entries before its ancestor in that ancestor's group: one load for each lane of a warp.
//!
//! Unlike a chain of running prefixes, this fixes the order of every operation, keeps float sums
//! pairwise, and makes no tile wait for more hops than there are levels.
//!
//! It also lets any warp compute any entry, to the same bits. So where a team may never get to run
//! while another waits for it, the waiting one loses patience and fills the entry in itself.

use std::marker::PhantomData;

use granum_core::memory::Pointer;
use granum_core::{DeviceType, MemorySpace, Operator, Plain, RawView, Warp, device};

use super::words::Pieces;

/// The ticket counter has a cache line to itself, before the entries.
const TICKET_WORDS: usize = 16;

/// Neighbouring entries: their level, the first one and how many they are.
type Run = (usize, (usize, usize));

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

    /// One of those runs, counted from the nearest.
    ///
    /// The group just before the tile's own is read entry by entry: its total is the one most likely
    /// to be still on its way, as it takes two hops.
    pub(super) fn part(self, tile: usize, part: usize) -> Run {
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
    /// The polls after which an entry is given up on; `None` to wait for good.
    patience: Option<u32>,
    value: PhantomData<V>,
}

/// Each method needs a warp of the tree's width, and `room` for each of its lanes.
#[device]
impl<'a, V: Plain, M: MemorySpace> Ledger<'a, V, M> {
    #[host]
    pub(super) fn new(tree: Tree, words: RawView<'a, u64, 1, M>, patience: Option<u32>) -> Self {
        assert_eq!(words.len(), tree.words::<V>());
        Self { tree, words, patience, value: PhantomData }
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

    /// Waits for `count` entries from `first` on, at most a group. Returns the mask of those that
    /// did not come and, if that is empty, their combination.
    ///
    /// # Safety
    ///
    /// They exist, and the warp has `room` to itself.
    pub(super) unsafe fn gather(
        &self,
        warp: Warp,
        room: Pointer<Pieces<V>>,
        (level, (first, count)): Run,
        operator: impl Operator<Value = V>,
    ) -> (u64, V) {
        let polled = warp.map(|lane| {
            let (room, entry) = (room.offset(lane.rank()), self.entry(level, first + lane.rank()));
            // SAFETY: the caller's promise, and what has arrived is a value.
            unsafe {
                if lane.rank() < count && Pieces::receive(room, entry, self.patience) {
                    (false, *room.cast::<V>().as_ref())
                } else {
                    (lane.rank() < count, operator.identity())
                }
            }
        });
        let totals = warp.map(|lane| polled[lane].1);
        let missing = warp.ballot(&warp.map(|lane| polled[lane].0));
        (missing, warp.reduce_lanes(&totals, |a, b| operator.combine(a, b)))
    }

    /// Combines the entries of `run`. It publishes those that do not come, from the entries below
    /// them, and at level 0 from `tile_total`.
    ///
    /// # Safety
    ///
    /// As for [`gather`](Self::gather).
    pub(super) unsafe fn combine(
        &self,
        warp: Warp,
        room: Pointer<Pieces<V>>,
        run: Run,
        operator: impl Operator<Value = V>,
        tile_total: impl Fn(usize) -> V,
    ) -> V {
        let (mut ledger, mut current) = (*self, run);
        loop {
            let (level, (first, _)) = current;
            // SAFETY: the caller's promise, and an entry that exists has a whole group below it.
            unsafe {
                let (missing, total) = ledger.gather(warp, room, current, operator);
                let absent = first + missing.trailing_zeros() as usize;
                if missing == 0 && level == run.0 {
                    return total;
                } else if missing == 0 {
                    self.publish(warp, room, level + 1, first / warp.size(), total);
                    current = run;
                } else if level == 0 {
                    self.publish(warp, room, 0, absent, tile_total(absent));
                } else {
                    current = (level - 1, (absent * warp.size(), warp.size()));
                }
            }
            ledger.patience = Some(0);
        }
    }

    /// Publishes a tile's total, and that of each group below level `top` which the tile completes.
    /// A group with an entry that does not come is left to whoever needs its total.
    ///
    /// # Safety
    ///
    /// As for [`gather`](Self::gather).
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
                let group = (index + 1 - warp.size(), warp.size());
                let (missing, of_group) = self.gather(warp, room, (level, group), operator);
                if missing != 0 {
                    break;
                }
                total = of_group;
            }
        }
    }
}
