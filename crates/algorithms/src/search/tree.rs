//! Sorted keys as an implicit search tree.
//!
//! A search settles the bits of a needle's position from the top. While `low` bits are open, the
//! position is a multiple of `1 << low`, and the last key of each block of that size separates it
//! from the next. One such key settles one bit; a *node* of eight, side by side, settles three for
//! the price of one cache miss. The keys themselves are the lowest level of nodes, and the *index*
//! holds copies for higher ones. Past the end, the last key stands in for the missing ones.

use granum::memory::Arena;
use granum::{DeviceType, ExecutionSpace, MemorySpace, Plain, Result, ViewRef, device, kernel};

use crate::access::Source;

/// The bits that a node settles.
pub(super) const NODE_BITS: u32 = 3;
const NODE: usize = 1 << NODE_BITS;
/// The bits that are open below the index: it samples one key in 16.
pub(super) const LEAF_BITS: u32 = 4;
/// Nodes are read by vectors of at most this many bytes.
const VECTOR_BYTES: u64 = 16;

/// The extent of a tree.
#[derive(Clone, Copy, Debug, DeviceType)]
pub(super) struct Shape {
    /// The position of the last key.
    pub last: usize,
    /// The levels of the index.
    pub levels: u32,
}

#[device]
impl Shape {
    /// The bits that positions of keys have.
    pub fn bits(&self) -> u32 {
        usize::BITS - self.last.leading_zeros()
    }

    /// The bits that are open below `level` of the index.
    pub fn bits_below(level: u32) -> u32 {
        LEAF_BITS + NODE_BITS * level
    }

    /// The entries of `level`: whole nodes.
    fn level_len(&self, level: u32) -> usize {
        ((self.last >> Self::bits_below(level)) | (NODE - 1)) + 1
    }

    /// The entries of all levels, of which the highest comes first.
    #[host]
    fn index_len(&self) -> usize {
        (0..self.levels).map(|level| self.level_len(level)).sum()
    }

    #[host]
    pub fn workspace_bytes<T: Plain, M: MemorySpace>(&self) -> usize {
        Arena::<M>::footprint::<T>(self.index_len())
    }
}

/// Sorted keys, of which there is at least one.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Keys<S> {
    sorted: S,
    pub shape: Shape,
}

impl<S: Source> Keys<S> {
    /// `None` if there are no keys.
    pub fn new(sorted: S, levels: u32) -> Option<Self> {
        Some(Self { sorted, shape: Shape { last: sorted.len().checked_sub(1)?, levels } })
    }

    /// Builds the index in `arena`.
    pub fn index<'a, M: MemorySpace>(
        self,
        exec: &impl ExecutionSpace<Memory = M>,
        arena: &mut Arena<'a, M>,
    ) -> Result<NodeIndex<'a, S::Item, M>> {
        let keys = self;
        // SAFETY: the launch writes every entry; if it faults, later ones do not run.
        let mut entries = unsafe { arena.take(keys.shape.index_len()) }?;
        let sample = kernel!("search index", |mut position: usize, entry: &mut S::Item| {
            let mut level = keys.shape.levels - 1;
            while position >= keys.shape.level_len(level) {
                position -= keys.shape.level_len(level);
                level -= 1;
            }
            *entry = keys.separator(position, Shape::bits_below(level));
        });
        exec.parallel_for(&mut entries, sample)?;
        // SAFETY: the exclusive borrow is given up for the result.
        Ok(NodeIndex { entries: unsafe { entries.alias() } })
    }
}

#[device]
impl<S: Source> Keys<S> {
    /// The key at `position`, or the last one.
    pub fn key(&self, position: usize) -> S::Item {
        // SAFETY: the position is in range, and a search does not write its keys.
        unsafe { self.sorted.get(position.min(self.shape.last)) }
    }

    /// The last key of block `block` of `1 << low` keys.
    pub fn separator(&self, block: usize, low: u32) -> S::Item {
        self.key(((block + 1) << low) - 1)
    }

    /// Settles bit `bit` of `position`.
    pub fn probe(&self, position: usize, bit: u32, passes: impl Fn(S::Item) -> bool) -> usize {
        position + ((passes(self.key(position + ((1 << bit) - 1))) as usize) << bit)
    }

    /// Settles the [`NODE_BITS`] bits of `position` above the `low` ones, with one wait for memory.
    pub fn fan(&self, position: usize, low: u32, passes: impl Fn(S::Item) -> bool) -> usize {
        let node = std::array::from_fn(|entry| self.separator((position >> low) + entry, low));
        position + (passed(node, passes) << low)
    }

    /// Whether [`leaf`](Self::leaf) may be called: the keys are whole nodes in memory, but for a
    /// few at the end.
    pub fn has_leaves(&self) -> bool {
        match self.sorted.contiguous() {
            Some(first) => first.address() % VECTOR_BYTES == 0 && self.shape.last >= NODE,
            None => false,
        }
    }

    /// Settles the last [`NODE_BITS`] bits of `position`.
    ///
    /// # Safety
    ///
    /// Those bits are zero, and the keys [have leaves](Self::has_leaves).
    pub unsafe fn leaf(&self, mut position: usize, passes: impl Fn(S::Item) -> bool) -> usize {
        if let Some(first) = self.sorted.contiguous() {
            if position + (NODE - 1) <= self.shape.last {
                // SAFETY: the node is in range, and as aligned as the first.
                return position + passed(unsafe { first.offset(position).read_vector() }, passes);
            }
        }
        for bit in (0..NODE_BITS).rev() {
            position = self.probe(position, bit, &passes);
        }
        position
    }
}

/// The levels above the keys.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct NodeIndex<'a, T: Plain, M: MemorySpace> {
    entries: ViewRef<'a, T, 1, M>,
}

/// A level of a [`NodeIndex`].
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Level {
    first: usize,
    last_node: usize,
    low: u32,
}

#[device]
impl<T: Plain, M: MemorySpace> NodeIndex<'_, T, M> {
    /// Calls `visit` with each level, from the top.
    pub fn for_each_level(shape: Shape, mut visit: impl FnMut(Level)) {
        let (mut first, mut level) = (0, shape.levels);
        while level > 0 {
            level -= 1;
            let len = shape.level_len(level);
            visit(Level { first, last_node: len - NODE, low: Shape::bits_below(level) });
            first += len;
        }
    }

    /// Settles the bits of `position` that `level` decides.
    ///
    /// # Safety
    ///
    /// The level is one of this index, and all lower bits of `position` are zero.
    pub unsafe fn descend(
        &self,
        level: Level,
        position: usize,
        passes: impl Fn(T) -> bool,
    ) -> usize {
        let node = (position >> level.low).min(level.last_node);
        // SAFETY: the node is in the level, and nodes are aligned as the arena's views are.
        let entries = unsafe { self.entries.pointer().offset(level.first + node).read_vector() };
        (node + passed(entries, passes)) << level.low
    }
}

/// Which of a node's blocks a needle belongs in.
#[device]
fn passed<T: Plain>(node: [T; NODE], passes: impl Fn(T) -> bool) -> usize {
    let mut count = 0_u32;
    #[unroll]
    for entry in 0..NODE - 1 {
        count += passes(node[entry]) as u32;
    }
    count as usize
}
