//! Many lists of one capacity.

use granum::language::Capture;
use granum::space::Parts;
use granum::view::storage::{Borrowed, Kind};
use granum::view::{Order, ViewBase};
use granum::{
    DeviceType, Error, ExecutionSpace, Host, Max, MemorySpace, Plain, RawView, Result, RowMajor,
    Strided, View, ViewRef, device, kernel,
};

use super::append::put;
use super::{Exclusive, Runs, SegmentAppender, expect_count};

/// Lists that grow get this fraction more than they need, so that they seldom grow again.
const HEADROOM: usize = 4;

/// Lists that kernels append to, each with room for the same number of items: neighbour lists.
///
/// A full list drops further items but counts them, and reading it is then an error.
/// [`refill`](Self::refill) grows the lists until all fit. On a CPU each list is contiguous; on a
/// GPU the lists are interleaved, so that neighbouring lanes read neighbouring addresses.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let mut divisors = BoundedLists::new(&exec, "divisors", 7, 1)?;
/// divisors.refill(&exec, |lists| {
///     exec.parallel_for(lists.lists_mut(), kernel!(|n, mut list| {
///         for d in 1..=n {
///             if n % d == 0 {
///                 list.push(d);
///             }
///         }
///     }))
/// })?;
/// assert_eq!(divisors.items(6)?.to_vec()?, [1, 2, 3, 6]);
/// assert_eq!(exec.parallel_reduce(0..7, Sum, kernel!(|n| divisors.items(n).len()))?, 14);
/// # Ok::<(), granum::Error>(())
/// ```
#[derive(Debug)]
pub struct BoundedLists<T: Plain, M: MemorySpace = Host> {
    /// A row for each list on the host, otherwise a column.
    slots: View<T, 2, M>,
    /// How many items each was given.
    lengths: View<usize, 1, M>,
}

/// `[list, slot]` as an index of the slots, and the reverse.
#[device]
fn arranged<M: MemorySpace>([list, slot]: [usize; 2]) -> [usize; 2] {
    if M::HOST { [list, slot] } else { [slot, list] }
}

/// The first `len` slots of a list.
///
/// # Safety
///
/// There are such slots.
#[device]
unsafe fn slots_of<'a, K: Kind, T: Plain, M: MemorySpace>(
    slots: ViewBase<Borrowed<'a, K>, T, 2, M, RowMajor>,
    list: usize,
    len: usize,
) -> ViewBase<Borrowed<'a, K>, T, 1, M, Strided> {
    let first = slots.pointer().offset(slots.offset_of(arranged::<M>([list, 0])));
    // SAFETY: they are slots of this borrow, which is given up.
    unsafe { slots.with_parts(first, [len], [if M::HOST { 1 } else { slots.extent(1) }]) }
}

impl<T: Plain, M: MemorySpace> BoundedLists<T, M> {
    /// Allocates `count` empty lists.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`].
    pub fn new(
        exec: &impl ExecutionSpace<Memory = M>,
        label: &str,
        count: usize,
        capacity: usize,
    ) -> Result<Self> {
        let slots = View::zeros(exec, label, arranged::<M>([count, capacity]))?;
        Ok(Self { slots, lengths: View::zeros(exec, label, [count])? })
    }

    /// How many lists there are.
    pub fn count(&self) -> usize {
        self.lengths.len()
    }

    /// How many items each has room for.
    pub fn capacity(&self) -> usize {
        arranged::<M>(self.slots.extents())[1]
    }

    /// How many items each has been given, those that did not fit included.
    pub fn lengths(&self) -> ViewRef<'_, usize, 1, M> {
        self.lengths.view()
    }

    /// The capacity that all items would fit in. It waits for the launches that append.
    ///
    /// # Errors
    ///
    /// A fault in those launches.
    pub fn needed(&self, exec: &impl ExecutionSpace<Memory = M>) -> Result<usize> {
        exec.parallel_reduce(0..self.count(), Max, kernel!("longest list", |i| self.lengths[i]))
    }

    /// The items of one list. It waits for the launches that append.
    ///
    /// # Errors
    ///
    /// There is no such list, it has overflowed, or those launches have faulted.
    pub fn items(&self, list: usize) -> Result<ViewRef<'_, T, 1, M, Strided>> {
        let (len, capacity) = (self.lengths.subview::<0>(list)?.value()?, self.capacity());
        if len > capacity {
            let reason = format_args!("a list with room for {capacity} items was given {len}");
            return Err(Error::invalid(self.slots.label(), reason));
        }
        // SAFETY: the list and the length are checked.
        Ok(unsafe { slots_of(self.slots.view(), list, len) })
    }

    /// Empties every list, without waiting.
    ///
    /// # Errors
    ///
    /// As for a launch.
    pub fn clear(&mut self, exec: &impl ExecutionSpace<Memory = M>) -> Result<()> {
        self.lengths.fill(exec, 0)
    }

    /// Empties the lists and calls `fill`, again with more room if one overflows. It waits to find
    /// out. After growth, graphs that use the lists are [`Error::Resized`].
    ///
    /// # Errors
    ///
    /// Those of `fill` and its launches, [`Error::OutOfMemory`], or [`Error::NotCapturable`].
    pub fn refill(
        &mut self,
        exec: &impl ExecutionSpace<Memory = M>,
        mut fill: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        loop {
            self.clear(exec)?;
            fill(self)?;
            let needed = self.needed(exec)?;
            if needed <= self.capacity() {
                return Ok(());
            }
            let capacity = needed.saturating_add(needed / HEADROOM);
            let grown = Self::new(exec, self.slots.label(), self.count(), capacity)?;
            if let Some(outgrown) = std::mem::replace(self, grown).lengths.allocation() {
                outgrown.retire();
            }
        }
    }

    /// Divides them so that each index, or each team, appends to its own list, in order and with no
    /// atomic operation.
    pub fn lists_mut(&mut self) -> Exclusive<ListParts<'_, T, M>> {
        Exclusive(ListParts { slots: Slots(self.slots.raw()), lengths: self.lengths.raw() })
    }

    /// Borrows them so that a kernel, which captures the result, can append to any list.
    pub fn appender(&mut self) -> SegmentAppender<'_, Slots<'_, T, M>, M> {
        SegmentAppender { runs: Slots(self.slots.raw()), lengths: self.lengths.atomic() }
    }
}

/// [`BoundedLists`] as a kernel that names them reads them.
#[derive(Clone, Copy, DeviceType)]
pub struct ListsRef<'a, T, M> {
    slots: ViewRef<'a, T, 2, M>,
    lengths: ViewRef<'a, usize, 1, M>,
}

impl<T: Plain, M: MemorySpace> Capture for BoundedLists<T, M> {
    type Handle<'a> = ListsRef<'a, T, M>;

    fn capture(&self) -> Self::Handle<'_> {
        ListsRef { slots: self.slots.view(), lengths: self.lengths.view() }
    }
}

#[device]
impl<'a, T: Plain, M: MemorySpace> ListsRef<'a, T, M> {
    /// How many lists there are.
    pub fn count(&self) -> usize {
        self.lengths.len()
    }

    /// The items of one list. It is a fault if there is no such list, or if it has overflowed.
    #[track_caller]
    pub fn items(&self, list: usize) -> ViewRef<'a, T, 1, M, Strided> {
        let len = self.lengths[list];
        assert!(len <= arranged::<M>(self.slots.extents())[1], "the list has overflowed");
        // SAFETY: the list and the length are checked.
        unsafe { slots_of(self.slots, list, len) }
    }
}

/// The slots of all lists.
#[derive(Clone, Copy, DeviceType)]
pub struct Slots<'a, T, M>(RawView<'a, T, 2, M>);

#[device]
impl<'a, T: Plain, M: MemorySpace> Slots<'a, T, M> {
    /// # Safety
    ///
    /// There is such a list.
    unsafe fn of(&self, list: usize) -> RawView<'a, T, 1, M, Strided> {
        // SAFETY: the caller vouches for the list, and that is its capacity.
        unsafe { slots_of(self.0, list, arranged::<M>(self.0.extents())[1]) }
    }
}

#[device]
impl<T: Plain, M: MemorySpace> Runs for Slots<'_, T, M> {
    type Item = T;

    unsafe fn put(&self, run: usize, slot: usize, item: T) -> bool {
        // SAFETY: the caller vouches for it.
        unsafe { put(self.of(run), slot, item) }
    }
}

/// Each of several lists, from [`BoundedLists::lists_mut`].
#[derive(Clone, Copy, DeviceType)]
pub struct ListParts<'a, T, M> {
    slots: Slots<'a, T, M>,
    lengths: RawView<'a, usize, 1, M>,
}

// SAFETY: different lists share neither a slot nor a length.
#[device]
unsafe impl<'a, T: Plain, M: MemorySpace> Parts for ListParts<'a, T, M> {
    type Index = usize;
    type Item = ListMut<'a, T, M>;
    const ORDER: Order = Order::Rows;

    fn shape(&self) -> usize {
        self.count()
    }

    fn count(&self) -> usize {
        self.lengths.len()
    }

    fn index_at(&self, position: usize) -> usize {
        position
    }

    unsafe fn item(&self, list: usize, _: usize, _: Order) -> Self::Item {
        // SAFETY: there is such a list, and the caller has it alone.
        unsafe {
            let stored = self.lengths.pointer_to(list).as_mut();
            ListMut { slots: self.slots.of(list), len: *stored, stored }
        }
    }

    #[host]
    fn check(&self, expected: usize) -> Result<()> {
        expect_count(self.lengths.label(), "lists", self.count(), expected)
    }
}

/// The list that an index or a team has for itself.
#[derive(DeviceType)]
pub struct ListMut<'a, T, M> {
    slots: RawView<'a, T, 1, M, Strided>,
    /// A copy of `stored` that can stay in a register.
    len: usize,
    stored: &'a mut usize,
}

#[device]
impl<T: Plain, M: MemorySpace> ListMut<'_, T, M> {
    /// Appends, and returns the item's position. If the list is full, the item is only counted.
    pub fn push(&mut self, item: T) -> Option<usize> {
        let slot = self.len;
        self.len += 1;
        *self.stored = self.len;
        // SAFETY: the list is borrowed exclusively.
        unsafe { put(self.slots, slot, item) }.then_some(slot)
    }

    /// Empties it.
    pub fn clear(&mut self) {
        self.len = 0;
        *self.stored = 0;
    }
}
