//! The hash table, in which no lane ever waits for another.
//!
//! A slot holds a key's id as a few *words*, each with 63 of its bits and a mark, so that none is
//! zero. An insertion goes through a slot's words in order, setting each that is still zero by a
//! compare-and-swap, and moves on to the next slot at the first that differs from its own. Whoever
//! sets a word goes on to the next, so every slot that is begun ends up as some lane's whole id,
//! and lanes with equal ids stop at the same slot. The lane that sets the last word owns the entry.
//!
//! Probing is linear and wraps within a *group* of slots. That bounds a search in a full table,
//! makes whether keys fit independent of their order, and lets one lane mend a group alone.

use granum::view::ViewBase;
use granum::view::storage::{Borrowed, Kind, Raw};
use granum::{DeviceType, MemorySpace, Plain, RowMajor, device, zeroed};

use super::{KeyBits, MapKey};

/// The slots in a group. One that is half full on average overflows less than once in 10²⁰.
pub(super) const GROUP: usize = 256;

const WORD_BITS: usize = 63;
const MARK: u64 = 1 << WORD_BITS;
const EMPTY: u64 = 0;
/// The first word of a slot whose key has been erased, until its group is mended.
const ERASED: u64 = 1;

/// The value comes first, so that its address is the entry's. It is zero in a free slot.
#[derive(Clone, Copy, Debug, DeviceType)]
#[repr(C)]
pub(super) struct Entry<K, V> {
    pub value: V,
    pub key: K,
}

/// The words in a slot.
pub(super) const fn width<K: MapKey>() -> usize {
    if K::Id::LEN == 0 { 1 } else { K::Id::LEN.div_ceil(WORD_BITS) }
}

/// Whether a slot whose first word is this has a key.
#[device]
pub(super) fn is_live(first_word: u64) -> bool {
    first_word >= MARK
}

#[device]
fn word_of(id: impl KeyBits, word: usize) -> u64 {
    id.shifted(-((word * WORD_BITS) as isize)) | MARK
}

/// SplitMix64's finaliser.
#[device]
fn mix(x: u64) -> u64 {
    let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}

/// The slot `steps` after this one in its group.
#[device]
fn after(slot: usize, steps: usize) -> usize {
    slot / GROUP * GROUP + (slot + steps) % GROUP
}

/// A map's memory, in a borrow of kind `B`.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Table<'a, B, K, V, M> {
    /// [`width`] for each entry.
    pub words: ViewBase<Borrowed<'a, B>, u64, 1, M, RowMajor>,
    /// At least one whole group.
    pub entries: ViewBase<Borrowed<'a, B>, Entry<K, V>, 1, M, RowMajor>,
}

#[device]
impl<B: Kind + Copy, K: MapKey, V: Plain, M: MemorySpace> Table<'_, B, K, V, M> {
    const WIDTH: usize = width::<K>();

    /// The slot where the search for the id with these words begins.
    fn home(&self, words: impl Fn(usize) -> u64) -> usize {
        let mut hash = 0;
        #[unroll]
        for word in 0..Self::WIDTH {
            hash = mix(hash ^ words(word));
        }
        hash.mul_high(self.entries.len() as u64) as usize
    }

    /// The slot of a key, given a way to read the words.
    pub fn find(&self, key: K, load: impl Fn(usize) -> u64) -> Option<usize> {
        let id = key.id();
        let home = self.home(|word| word_of(id, word));
        for steps in 0..GROUP {
            let slot = after(home, steps);
            let first = load(slot * Self::WIDTH);
            let mut matches = first == word_of(id, 0);
            #[unroll]
            for word in 1..Self::WIDTH {
                matches = matches && load(slot * Self::WIDTH + word) == word_of(id, word);
            }
            if matches {
                return Some(slot);
            }
            if first == EMPTY {
                break;
            }
        }
        None
    }

    /// Whether a slot has a key. Out of range, it is a fault.
    ///
    /// # Safety
    ///
    /// No lane is writing the slot's words.
    #[track_caller]
    pub unsafe fn is_live(&self, slot: usize) -> bool {
        __target!(self.words.admit(granum::memory::Access::Read), ());
        granum::language::check_index(slot, self.entries.len());
        // SAFETY: the slot is checked, and the caller rules out a race.
        is_live(unsafe { self.words.read_unchecked(slot * Self::WIDTH) })
    }
}

#[device]
impl<K: MapKey, V: Plain, M: MemorySpace> Table<'_, Raw, K, V, M> {
    /// The slot of a key, and whether this call has given it that slot. `None` if there is no room.
    pub fn claim(&self, key: K) -> Option<(usize, bool)> {
        let (id, words) = (key.id(), self.words.as_atomic());
        let home = self.home(|word| word_of(id, word));
        for steps in 0..GROUP {
            let slot = after(home, steps);
            let (mut matches, mut is_new) = (true, false);
            #[unroll]
            for word in 0..Self::WIDTH {
                if matches {
                    let (at, own) = (slot * Self::WIDTH + word, word_of(id, word));
                    let mut found = words.load(at);
                    if found == EMPTY {
                        found = words.compare_and_swap(at, EMPTY, own);
                    }
                    is_new = found == EMPTY;
                    matches = is_new || found == own;
                }
            }
            if matches {
                return Some((slot, is_new));
            }
        }
        None
    }

    /// Marks a key's slot as erased. Of the lanes that try, one gets the slot.
    pub fn erase(&self, key: K) -> Option<usize> {
        let words = self.words.as_atomic();
        let slot = self.find(key, |at| words.load(at))?;
        is_live(words.swap(slot * Self::WIDTH, ERASED)).then_some(slot)
    }

    /// Frees a group's erased slots, moving later keys back so that searches still reach them.
    ///
    /// # Safety
    ///
    /// No other lane accesses the group.
    pub unsafe fn mend(&self, group: usize) {
        // SAFETY: all slots below are in the group, which the caller has alone.
        unsafe {
            let read = |slot: usize, word: usize| self.words.read(slot * Self::WIDTH + word);
            for erased in group * GROUP..(group + 1) * GROUP {
                if read(erased, 0) != ERASED {
                    continue;
                }
                self.free(erased);
                let (mut hole, mut slot) = (erased, after(erased, 1));
                while read(slot, 0) != EMPTY {
                    let behind = |from: usize| (slot - from) % GROUP;
                    let home = self.home(|word| read(slot, word));
                    if is_live(read(slot, 0)) && behind(home) >= behind(hole) {
                        for word in 0..Self::WIDTH {
                            self.words.write(hole * Self::WIDTH + word, read(slot, word));
                        }
                        self.entries.write(hole, self.entries.read(slot));
                        self.free(slot);
                        hole = slot;
                    }
                    slot = after(slot, 1);
                }
            }
        }
    }

    /// Empties a slot.
    ///
    /// # Safety
    ///
    /// No other lane accesses it.
    pub unsafe fn free(&self, slot: usize) {
        // SAFETY: the caller vouches for it.
        unsafe {
            for word in 0..Self::WIDTH {
                self.words.write(slot * Self::WIDTH + word, EMPTY);
            }
            self.entries.write(slot, zeroed());
        }
    }
}
