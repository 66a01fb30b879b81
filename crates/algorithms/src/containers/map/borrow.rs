//! What kernels do with a map. Each kind of borrow allows what cannot race.

use granum::view::storage::{Raw, Shared};
use granum::{Atomic, AtomicView, DeviceType, MemorySpace, Plain, device};

use super::MapKey;
use super::table::{Entry, Table};

/// An [`UnorderedMap`](super::UnorderedMap) as a kernel that names it reads it.
#[derive(Clone, Copy, DeviceType)]
pub struct MapRef<'a, K, V, M>(pub(super) Table<'a, Shared, K, V, M>);

#[device]
impl<K: MapKey, V: Plain, M: MemorySpace> MapRef<'_, K, V, M> {
    /// The value of a key.
    pub fn get(&self, key: K) -> Option<V> {
        Some(self.0.entries[self.find(key)?].value)
    }

    /// Whether it has a key.
    pub fn contains(&self, key: K) -> bool {
        self.find(key).is_some()
    }

    /// The slot of a key, which stays the same until the next erasure or rehash.
    pub fn find(&self, key: K) -> Option<usize> {
        self.0.find(key, |at| self.0.words[at])
    }

    /// The key and the value in a slot, if it has them. Out of range, it is a fault.
    #[track_caller]
    pub fn entry(&self, slot: usize) -> Option<(K, V)> {
        // SAFETY: the borrow is shared.
        unsafe { self.0.is_live(slot) }.then(|| {
            let Entry { key, value } = self.0.entries[slot];
            (key, value)
        })
    }
}

/// What came of [`Inserter::try_insert`].
#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, DeviceType)]
pub enum Insertion {
    /// The key is new, and has the value given.
    New,
    /// The key was there, or another lane has put it there. Its value stays.
    Existing,
    /// There is no room for the key.
    Failed,
}

/// A borrow through which any lane can insert into an [`UnorderedMap`](super::UnorderedMap).
#[derive(Clone, Copy, DeviceType)]
pub struct Inserter<'a, K, V, M> {
    pub(super) table: Table<'a, Raw, K, V, M>,
    pub(super) failures: AtomicView<'a, usize, 0, M>,
}

#[device]
impl<K: MapKey, V: Plain, M: MemorySpace> Inserter<'_, K, V, M> {
    /// Inserts a key unless it is there, and says whether it did. Of the lanes that insert a new
    /// key, exactly one does. It is a fault if there is no room.
    #[track_caller]
    pub fn insert(&self, key: K, value: V) -> bool {
        let insertion = self.try_insert(key, value);
        assert!(insertion != Insertion::Failed, "the map is full");
        insertion == Insertion::New
    }

    /// [`insert`](Self::insert) that counts a lack of room in
    /// [`failed_inserts`](super::UnorderedMap::failed_inserts) instead.
    pub fn try_insert(&self, key: K, value: V) -> Insertion {
        match self.table.claim(key) {
            Some((slot, true)) => {
                // SAFETY: one lane gets the slot, and no lane reads entries through this borrow.
                unsafe { self.table.entries.write(slot, Entry { value, key }) };
                Insertion::New
            }
            Some(_) => Insertion::Existing,
            None => {
                self.failures.fetch_add([], 1);
                Insertion::Failed
            }
        }
    }
}

/// A borrow through which any lane can update the value of any key atomically. A key that is
/// missing is inserted with the value zero; it is a fault if there is no room.
#[derive(Clone, Copy, DeviceType)]
pub struct AtomicMap<'a, K, V, M>(pub(super) Table<'a, Raw, K, V, M>);

#[device]
impl<'a, K: MapKey, V: Atomic, M: MemorySpace> AtomicMap<'a, K, V, M> {
    const KEY_OFFSET: usize = std::mem::offset_of!(Entry<K, V>, key);

    /// Adds to the value of a key, and returns the old value.
    #[track_caller]
    pub fn fetch_add(&self, key: K, value: V) -> V {
        self.value(key).fetch_add([], value)
    }

    /// The value of a key, for any atomic operation.
    #[track_caller]
    pub fn value(&self, key: K) -> AtomicView<'a, V, 0, M> {
        let Some((slot, is_new)) = self.0.claim(key) else { panic!("the map is full") };
        let entry = self.0.entries.pointer_to(slot);
        // SAFETY: one lane gets the slot and writes only its key, which no lane reads through this
        // borrow. All access the value atomically.
        unsafe {
            if is_new {
                entry.cast::<u8>().offset(Self::KEY_OFFSET).cast::<K>().write(key);
            }
            self.0.entries.with_parts(entry.cast::<V>(), [], [])
        }
    }
}

/// A borrow through which any lane can erase from an [`UnorderedMap`](super::UnorderedMap).
#[derive(Clone, Copy, DeviceType)]
pub struct Eraser<'a, K, V, M>(pub(super) Table<'a, Raw, K, V, M>);

#[device]
impl<K: MapKey, V: Plain, M: MemorySpace> Eraser<'_, K, V, M> {
    /// Erases a key. Of the lanes that erase one that is there, exactly one gets its value.
    pub fn erase(&self, key: K) -> Option<V> {
        let slot = self.0.erase(key)?;
        // SAFETY: no lane writes entries through this borrow.
        Some(unsafe { self.0.entries.read(slot) }.value)
    }
}
