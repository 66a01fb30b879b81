//! A hash map that kernels fill and search.

mod borrow;
mod key;
mod table;

pub use borrow::{AtomicMap, Eraser, Inserter, Insertion, MapRef};
use granum::language::Capture;
use granum::view::storage::Raw;
use granum::{Atomic, ExecutionSpace, Host, Kernel, MemorySpace, Plain, Result, Sum, View, kernel};
pub use key::{KeyBits, MapKey};

use self::table::{Entry, GROUP, Table, is_live, width};

/// Slots for each key of the capacity.
const SPARE: usize = 2;

/// A hash map of fixed capacity. A kernel that names it searches it; one that captures a borrow
/// inserts, updates or erases. No lane ever waits for another.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let mut roots = UnorderedMap::new(&exec, "roots", 100)?;
/// let map = roots.inserter();
/// exec.parallel_for(0..100, kernel!(|i| { map.insert(i * i, i); }))?;
/// let sum = exec.parallel_reduce(0..10, Sum, kernel!(|i| roots.get(i).unwrap_or(0)))?;
/// assert_eq!((roots.len(&exec)?, sum), (100, 1 + 2 + 3));
/// # Ok::<(), granum::Error>(())
/// ```
#[derive(Debug)]
pub struct UnorderedMap<K: MapKey, V: Plain, M: MemorySpace = Host> {
    words: View<u64, 1, M>,
    entries: View<Entry<K, V>, 1, M>,
    failures: View<usize, 0, M>,
}

/// An [`UnorderedMap`] of keys alone.
pub type UnorderedSet<K, M = Host> = UnorderedMap<K, (), M>;

impl<K: MapKey, V: Plain, M: MemorySpace> UnorderedMap<K, V, M> {
    /// Allocates an empty map with room for at least `capacity` keys.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](granum::Error::OutOfMemory).
    pub fn new(
        exec: &impl ExecutionSpace<Memory = M>,
        label: &str,
        capacity: usize,
    ) -> Result<Self> {
        let slots = capacity.div_ceil(GROUP / SPARE).max(1).saturating_mul(GROUP);
        Ok(Self {
            words: View::zeros(exec, label, [slots.saturating_mul(width::<K>())])?,
            entries: View::zeros(exec, label, [slots])?,
            failures: View::zeros(exec, label, [])?,
        })
    }

    /// How many keys it has room for. More may fit, but searches then slow down.
    pub fn capacity(&self) -> usize {
        self.slots() / SPARE
    }

    /// How many slots it has. A launch over them sees each key once, through [`MapRef::entry`].
    pub fn slots(&self) -> usize {
        self.entries.len()
    }

    /// Counts its keys.
    ///
    /// # Errors
    ///
    /// As for a reduction.
    pub fn len(&self, exec: &impl ExecutionSpace<Memory = M>) -> Result<usize> {
        let map = self.capture();
        let live = kernel!("map: count", |slot: usize| usize::from(map.entry(slot).is_some()));
        exec.parallel_reduce(0..self.slots(), Sum, live)
    }

    /// How many calls of [`Inserter::try_insert`] have found no room since the last
    /// [`rehash`](Self::rehash) or [`clear`](Self::clear). It waits for the launches that insert.
    ///
    /// # Errors
    ///
    /// A fault in those launches.
    pub fn failed_inserts(&self) -> Result<usize> {
        self.failures.value()
    }

    /// Its keys and values in no fixed order, once the launches that write them are done.
    ///
    /// # Errors
    ///
    /// A fault in those launches.
    pub fn to_vec(&self) -> Result<Vec<(K, V)>> {
        let first_words = self.words.to_vec()?.into_iter().step_by(width::<K>());
        let live = first_words.zip(self.entries.to_vec()?).filter(|(word, _)| is_live(*word));
        Ok(live.map(|(_, Entry { key, value })| (key, value)).collect())
    }

    fn raw(&mut self) -> Table<'_, Raw, K, V, M> {
        self.inserter().table
    }

    /// Borrows it so that a kernel, which captures the result, can insert.
    pub fn inserter(&mut self) -> Inserter<'_, K, V, M> {
        let table = Table { words: self.words.raw(), entries: self.entries.raw() };
        Inserter { table, failures: self.failures.atomic() }
    }

    /// Borrows it so that a kernel, which captures the result, can accumulate by key.
    pub fn atomic(&mut self) -> AtomicMap<'_, K, V, M>
    where
        V: Atomic,
    {
        AtomicMap(self.raw())
    }

    /// Lends it to `work`, whose launches capture the borrow and erase, and then frees the slots in
    /// a pass over all of them. It does not wait.
    ///
    /// # Errors
    ///
    /// A launch has faulted, or `work` fails. The next erasure then frees the slots.
    pub fn erase_with<U>(
        &mut self,
        exec: &impl ExecutionSpace<Memory = M>,
        work: impl FnOnce(Eraser<'_, K, V, M>) -> Result<U>,
    ) -> Result<U> {
        let (groups, table) = (self.slots() / GROUP, self.raw());
        let result = work(Eraser(table))?;
        // SAFETY: each group comes once.
        let mend = kernel!("map: mend", |group: usize| unsafe { table.mend(group) });
        exec.parallel_for(0..groups, mend).map(|()| result)
    }

    /// Calls `visit` in parallel with each key and its value, without waiting.
    ///
    /// # Errors
    ///
    /// As for a launch.
    pub fn for_each<'a>(
        &'a mut self,
        exec: &impl ExecutionSpace<Memory = M>,
        visit: impl Kernel<(K, &'a mut V), Output = ()>,
    ) -> Result<()> {
        let (slots, table) = (self.slots(), self.raw());
        // SAFETY: each slot comes once, and no lane writes words.
        let each = kernel!(|slot: usize| unsafe {
            if table.is_live(slot) {
                let entry: &'a mut Entry<K, V> = table.entries.pointer_to(slot).as_mut();
                visit.call(entry.key, &mut entry.value);
            }
        });
        exec.launch_range(visit.label(), slots, each)
    }

    /// Removes every key, without waiting.
    ///
    /// # Errors
    ///
    /// As for a launch.
    pub fn clear(&mut self, exec: &impl ExecutionSpace<Memory = M>) -> Result<()> {
        let (slots, table) = (self.slots(), self.raw());
        // SAFETY: each slot comes once.
        exec.parallel_for(0..slots, kernel!("map: clear", |slot| unsafe { table.free(slot) }))?;
        self.failures.fill(exec, 0)
    }

    /// Moves its keys to a table with room for `capacity` keys, or for those that it has if they are
    /// more. It waits. Graphs that use the map are then
    /// [`Error::Resized`](granum::Error::Resized).
    ///
    /// # Errors
    ///
    /// Memory runs out, or a launch has faulted. The map is then as it was.
    pub fn rehash(
        &mut self,
        exec: &impl ExecutionSpace<Memory = M>,
        capacity: usize,
    ) -> Result<()> {
        let mut new = Self::new(exec, self.words.label(), capacity.max(self.len(exec)?))?;
        let (from, to) = (self.capture(), new.inserter());
        let copy = kernel!("map: rehash", |slot: usize| {
            if let Some((key, value)) = from.entry(slot) {
                to.insert(key, value);
            }
        });
        exec.parallel_for(0..self.slots(), copy)?;
        exec.fence()?;
        if let Some(replaced) = std::mem::replace(self, new).words.allocation() {
            replaced.retire();
        }
        Ok(())
    }
}

impl<K: MapKey, V: Plain, M: MemorySpace> Capture for UnorderedMap<K, V, M> {
    type Handle<'a> = MapRef<'a, K, V, M>;

    fn capture(&self) -> Self::Handle<'_> {
        MapRef(Table { words: self.words.view(), entries: self.entries.view() })
    }
}
