//! One list that all lanes append to.

use granum::language::Capture;
use granum::{
    DeviceType, ExecutionSpace, Host, MemorySpace, Plain, Result, Strided, ViewRef, device,
};

use super::{Appender, BoundedLists, ListsRef};

/// A list that kernels append to, with room for a fixed number of items.
///
/// When it is full it drops further items but counts them, and reading it is then an error.
/// [`refill`](Self::refill) grows it until all fit.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let mut multiples = BoundedList::new(&exec, "multiples", 10)?;
/// let list = multiples.appender();
/// exec.parallel_for(0..100, kernel!(|i| if i % 7 == 0 { list.push(i); }))?;
/// assert_eq!(multiples.needed()?, 15);
/// assert!(multiples.items().is_err());
/// # Ok::<(), granum::Error>(())
/// ```
#[derive(Debug)]
pub struct BoundedList<T: Plain, M: MemorySpace = Host>(BoundedLists<T, M>);

/// The only list's slots have no gaps in either arrangement.
#[device]
fn contiguous<'a, T: Plain, M: MemorySpace>(
    items: ViewRef<'a, T, 1, M, Strided>,
) -> ViewRef<'a, T, 1, M> {
    // SAFETY: they are the same elements.
    unsafe { items.with_parts(items.pointer(), items.extents(), [1]) }
}

impl<T: Plain, M: MemorySpace> BoundedList<T, M> {
    /// Allocates an empty list.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](granum::Error::OutOfMemory).
    pub fn new(
        exec: &impl ExecutionSpace<Memory = M>,
        label: &str,
        capacity: usize,
    ) -> Result<Self> {
        BoundedLists::new(exec, label, 1, capacity).map(Self)
    }

    /// How many items it has room for.
    pub fn capacity(&self) -> usize {
        self.0.capacity()
    }

    /// How many items it has been given, those that did not fit included. It waits for the launches
    /// that append.
    ///
    /// # Errors
    ///
    /// A fault in those launches.
    pub fn needed(&self) -> Result<usize> {
        Ok(self.0.lengths().to_vec()?[0])
    }

    /// Its items. It waits for the launches that append.
    ///
    /// # Errors
    ///
    /// It has overflowed, or those launches have faulted.
    pub fn items(&self) -> Result<ViewRef<'_, T, 1, M>> {
        self.0.items(0).map(contiguous)
    }

    /// Empties it, without waiting.
    ///
    /// # Errors
    ///
    /// As for a launch.
    pub fn clear(&mut self, exec: &impl ExecutionSpace<Memory = M>) -> Result<()> {
        self.0.clear(exec)
    }

    /// Empties it and calls `fill`, again with more room if it overflows.
    ///
    /// # Errors
    ///
    /// As for [`BoundedLists::refill`].
    pub fn refill(
        &mut self,
        exec: &impl ExecutionSpace<Memory = M>,
        mut fill: impl FnMut(Appender<'_, T, M>) -> Result<()>,
    ) -> Result<()> {
        self.0.refill(exec, |lists| fill(Appender(lists.appender())))
    }

    /// Borrows it so that a kernel, which captures the result, can append to it.
    pub fn appender(&mut self) -> Appender<'_, T, M> {
        Appender(self.0.appender())
    }
}

/// A [`BoundedList`] as a kernel that names it reads it.
#[derive(Clone, Copy, DeviceType)]
pub struct ListRef<'a, T, M>(ListsRef<'a, T, M>);

impl<T: Plain, M: MemorySpace> Capture for BoundedList<T, M> {
    type Handle<'a> = ListRef<'a, T, M>;

    fn capture(&self) -> Self::Handle<'_> {
        ListRef(self.0.capture())
    }
}

#[device]
impl<'a, T: Plain, M: MemorySpace> ListRef<'a, T, M> {
    /// Its items. It is a fault if it has overflowed.
    #[track_caller]
    pub fn items(&self) -> ViewRef<'a, T, 1, M> {
        contiguous(self.0.items(0))
    }
}
