//! Where the tiles of a compaction post their counts, and look back at those of earlier tiles
//! (Merrill and Garland's decoupled look-back).

use granum::memory::{Arena, Pointer};
use granum::{DeviceType, ExecutionSpace, MemorySpace, RawView, Result, device, spin_wait};

use crate::standard::tuning::POLLS_PER_CHECK;

/// The ticket counter has a cache line to itself, before the entries.
const TICKET_WORDS: usize = 16;
const POSTED: u64 = 1 << 62;
const COMPLETE: u64 = 1 << 63;

/// The kept items of some tiles in a row. It is *complete* if they start with the first.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Entry(u64);

#[device]
impl Entry {
    pub fn partial(count: usize) -> Self {
        Self(count as u64)
    }

    pub fn complete(count: usize) -> Self {
        Self(COMPLETE | count as u64)
    }

    pub fn is_complete(self) -> bool {
        self.0 & COMPLETE != 0
    }

    pub fn count(self) -> usize {
        (self.0 & !COMPLETE) as usize
    }

    /// Adds the tiles just before, unless there are none.
    pub fn extended(self, earlier: Self) -> Self {
        if self.is_complete() { self } else { Self(self.0 + earlier.0) }
    }
}

/// An [`Entry`] for each tile.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Ledger<'a, M: MemorySpace> {
    words: RawView<'a, u64, 1, M>,
    /// Whether a tile's reads before it posts must precede the writes of those that see the post.
    is_ordered: bool,
}

#[device]
impl<'a, M: MemorySpace> Ledger<'a, M> {
    #[host]
    pub fn bytes(tiles: usize) -> usize {
        Arena::<M>::footprint::<u64>(TICKET_WORDS + tiles)
    }

    /// An empty ledger for at least one tile.
    #[host]
    pub fn new(
        exec: &impl ExecutionSpace<Memory = M>,
        arena: &mut Arena<'a, M>,
        tiles: usize,
        is_ordered: bool,
    ) -> Result<Self> {
        // SAFETY: the words are cleared here, unless there is one tile, which reads none.
        unsafe {
            let words = arena.take::<u64>(TICKET_WORDS + tiles)?;
            if tiles > 1 {
                exec.zero(words.region(), words.len() * size_of::<u64>())?;
            }
            Ok(Self { words: words.into_raw(), is_ordered })
        }
    }

    pub fn tiles(&self) -> usize {
        self.words.len() - TICKET_WORDS
    }

    /// The next tile; of a single one, always that. Taking them in order means that every earlier
    /// tile is being worked on.
    pub fn take_ticket(&self) -> usize {
        // SAFETY: the first word is only used here.
        if self.tiles() == 1 { 0 } else { unsafe { self.words.pointer().fetch_add(1) as usize } }
    }

    fn word(&self, tile: usize) -> Pointer<u64> {
        self.words.pointer().offset(TICKET_WORDS + tile)
    }

    /// Sets the entry that ends with `tile`.
    ///
    /// # Safety
    ///
    /// There is such a tile.
    pub unsafe fn post(&self, tile: usize, entry: Entry) {
        let (word, bits) = (self.word(tile), POSTED | entry.0);
        // SAFETY: the word is in range, and all accesses are atomic.
        unsafe { if self.is_ordered { word.store_release(bits) } else { word.store(bits) } }
    }

    /// Waits for the entry of a tile before `end`, with `back` tiles between them.
    ///
    /// # Safety
    ///
    /// The tickets up to `end` are taken, and their holders wait only for earlier tiles.
    pub unsafe fn before(&self, end: usize, back: usize) -> Entry {
        if back >= end {
            return Entry::complete(0);
        }
        let (word, mut polls) = (self.word(end - 1 - back), 0_u32);
        // SAFETY: the word is in range, and all accesses are atomic.
        unsafe {
            let mut bits = word.load();
            while bits == 0 {
                polls += 1;
                if polls.is_multiple_of(POLLS_PER_CHECK) {
                    spin_wait();
                }
                bits = word.load();
            }
            Entry(if self.is_ordered { word.load_acquire() } else { bits } & !POSTED)
        }
    }
}
