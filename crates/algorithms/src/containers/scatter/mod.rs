//! Accumulating anywhere in a view, by atomics or in private copies.

mod seats;
mod tuning;

use granum::language::placement_hint;
use granum::memory::{Access, Arena, Pointer};
use granum::reducer::Bounded;
use granum::view::storage::Writable;
use granum::view::{Layout, Order, ViewBase, ViewIndex};
use granum::{
    Atomic, AtomicView, DeviceType, ExecutionSpace, Max, MemorySpace, Min, Operator, Plain,
    RawView, Reducer, Result, Sum, View, device, kernel,
};

use self::seats::Seats;
use self::tuning::{Copies, GATHERED_COPIES};

/// How a [`ScatterView`] combines numbers: [`Sum`], [`Min`] or [`Max`].
#[device]
pub trait ScatterReducer<T: Atomic>: Plain {
    /// The number that changes nothing.
    fn neutral(self) -> T;

    /// Two numbers, combined.
    fn merge(self, a: T, b: T) -> T;

    /// Combines a number into an element that other lanes update too.
    fn merge_atomically<M: MemorySpace>(self, element: AtomicView<'_, T, 0, M>, value: T) {
        element.fetch_update([], |old| self.merge(old, value));
    }
}

#[device]
impl<T: Atomic> ScatterReducer<T> for Sum {
    fn neutral(self) -> T {
        T::ZERO
    }

    fn merge(self, a: T, b: T) -> T {
        a + b
    }

    fn merge_atomically<M: MemorySpace>(self, element: AtomicView<'_, T, 0, M>, value: T) {
        element.fetch_add([], value);
    }
}

macro_rules! extremes {
    ($($reducer:ident),*) => {$(
        #[device]
        impl<T: Atomic + Bounded> ScatterReducer<T> for $reducer {
            fn neutral(self) -> T {
                Reducer::<T>::operator(&self).identity()
            }

            fn merge(self, a: T, b: T) -> T {
                Reducer::<T>::operator(&self).combine(a, b)
            }
        }
    )*};
}

extremes!(Min, Max);

/// A borrow through which any lane can add to any element, or lower or raise it, faster than through
/// an [`AtomicView`] where many lanes meet. Floats add in no fixed order.
///
/// On a CPU each thread starts with atomics, and takes a private copy once it has made enough
/// updates to pay for one. A GPU spreads its atomics over copies of a small view, and updates a
/// large one in place.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let mut charge = View::<f64, 2, _>::zeros(&exec, "charge", [2, 2])?;
/// ScatterView::scope(&exec, &mut charge, Sum, |charge| {
///     exec.parallel_for(0..600, kernel!(|i| charge.add([i % 2, i % 3 / 2], 0.5)))
/// })?;
/// assert_eq!(charge.to_vec()?, [100.0, 50.0, 100.0, 50.0]);
/// # Ok::<(), granum::Error>(())
/// ```
#[derive(Clone, Copy, DeviceType)]
pub struct ScatterView<'a, T, const R: usize, M, L, O> {
    target: AtomicView<'a, T, R, M, L>,
    /// Each copy has the elements in the order of `index_at`.
    copies: RawView<'a, T, 1, M>,
    shape: Copies,
    /// Which thread has which copy, in host memory.
    seats: Seats<'a, M>,
    reducer: O,
}

impl<T: Atomic, const R: usize, M: MemorySpace, L: Layout, O: ScatterReducer<T>>
    ScatterView<'_, T, R, M, L, O>
{
    /// Lends `view` to `work`, whose launches capture the borrow, and then combines what they gave
    /// with what the view held. It does not wait, and a graph can capture it as a whole. A graph that
    /// `work` captures is [`Error::Resized`](granum::Error::Resized) afterwards, since nothing would
    /// gather its updates.
    ///
    /// # Errors
    ///
    /// Memory for the copies runs out, a launch has faulted, or `work` fails. The view may then
    /// have received a part of the updates.
    pub fn scope<U>(
        exec: &impl ExecutionSpace<Memory = M>,
        view: &mut ViewBase<impl Writable, T, R, M, L>,
        reducer: O,
        work: impl FnOnce(ScatterView<'_, T, R, M, L, O>) -> Result<U>,
    ) -> Result<U> {
        let shape = Copies::of::<T, M>(view.len(), exec.properties().compute_units);
        let seat_words = if M::HOST { Seats::<M>::words(shape.count) } else { 0 };
        let mut seats = View::zeros(exec, view.label(), [seat_words])?;
        let len = shape.count * shape.pitch;
        let result = Arena::with(exec, None, Arena::<M>::footprint::<T>(len), |mut arena| {
            // SAFETY: a thread fills the copy that it takes, and a GPU's are filled here.
            let mut copies = unsafe { arena.take::<T>(len) }?;
            if !M::HOST {
                copies.fill(exec, reducer.neutral())?;
            }
            let (target, copies, seats) = (view.atomic(), copies.raw(), Seats::new(seats.atomic()));
            let scatter = ScatterView { target, copies, shape, seats, reducer };
            let result = work(scatter)?;
            if shape.count > 0 {
                // SAFETY: each position comes once, and `work` has given up the borrow.
                let gather = kernel!("scatter: gather", |at: usize| unsafe { scatter.gather(at) });
                exec.parallel_for(0..target.len(), gather)?;
            }
            Ok(result)
        });
        if !exec.is_capturing() {
            seats.allocation().inspect(|seats| seats.retire());
        }
        result
    }
}

#[device]
impl<T: Atomic, const R: usize, M: MemorySpace, L: Layout, O: ScatterReducer<T>>
    ScatterView<'_, T, R, M, L, O>
{
    /// The length of each dimension.
    pub fn extents(&self) -> [usize; R] {
        self.target.extents()
    }

    /// Combines a number into an element by the reducer. Out of range, it is a fault.
    #[track_caller]
    pub fn update(&self, index: impl ViewIndex<R>, value: T) {
        __target!(self.target.admit(Access::Write), ());
        // Asked once, so that the numbers which are checked are those which are used.
        let index = index.coordinates();
        let element = self.target.pointer_to(index);
        if self.shape.count == 0 {
            // SAFETY: it is an element of the target.
            return unsafe { self.update_atomically(element, value) };
        }
        let position = self.position(index);
        // SAFETY: the index is checked, so each copy has that position.
        unsafe {
            __target!(self.update_on_host(element, position, value), {
                let copy = placement_hint() & (self.shape.count - 1);
                let element = self.copies.pointer().offset(copy * self.shape.pitch + position);
                self.update_atomically(element, value);
            });
        }
    }

    /// The inverse of `index_at`.
    fn position(&self, index: [usize; R]) -> usize {
        if L::ORDER != Order::Unknown {
            return self.target.offset_of(index);
        }
        let mut position = 0;
        #[unroll]
        for dimension in 0..R {
            position = position * self.target.extent(dimension) + index[dimension];
        }
        position
    }

    /// # Safety
    ///
    /// It is an element of the target or of a GPU's copy.
    unsafe fn update_atomically(&self, element: Pointer<T>, value: T) {
        // SAFETY: all lanes access such elements atomically.
        self.reducer.merge_atomically(unsafe { self.target.with_parts(element, [], []) }, value);
    }

    /// # Safety
    ///
    /// `element` is the target's at `position`.
    #[host]
    #[inline(always)]
    unsafe fn update_on_host(&self, element: Pointer<T>, position: usize, value: T) {
        // Nothing may fault between taking a copy and filling it.
        let neutral = self.reducer.neutral();
        let start = |offset| {
            let copy = self.copies.pointer().offset(offset);
            // SAFETY: the copy is this thread's alone.
            (0..self.target.len()).for_each(|at| unsafe { copy.offset(at).write(neutral) });
        };
        // SAFETY: the copy is this thread's alone and is filled; the caller vouches for the rest.
        unsafe {
            match self.seats.own_copy(self.shape, start) {
                Some(offset) => {
                    let own = self.copies.pointer().offset(offset + position).as_mut();
                    *own = self.reducer.merge(*own, value);
                }
                None => self.update_atomically(element, value),
            }
        }
    }

    /// Combines the copies' elements at a position into the target's.
    ///
    /// # Safety
    ///
    /// The position is in range, no other lane accesses those elements, and this launch makes no update.
    unsafe fn gather(&self, position: usize) {
        // SAFETY: the caller's promise.
        let used = if M::HOST { unsafe { self.seats.taken(self.shape) } } else { self.shape.count };
        if used == 0 {
            return;
        }
        let offset = match L::ORDER {
            Order::Unknown => self.target.offset_of(self.target.index_at(position)),
            _ => position,
        };
        // SAFETY: the copies in use are filled; the caller vouches for the rest.
        unsafe {
            let element = self.target.pointer().offset(offset).as_mut();
            let mut total = *element;
            for first in (0..used).step_by(GATHERED_COPIES) {
                let parts: [T; GATHERED_COPIES] = std::array::from_fn(|step| {
                    let copy = (first + step).min(used - 1);
                    self.copies.read_unchecked(copy * self.shape.pitch + position)
                });
                #[unroll]
                for step in 0..GATHERED_COPIES {
                    if first + step < used {
                        total = self.reducer.merge(total, parts[step]);
                    }
                }
            }
            *element = total;
        }
    }
}

#[device]
impl<T: Atomic, const R: usize, M: MemorySpace, L: Layout> ScatterView<'_, T, R, M, L, Sum> {
    /// [`update`](Self::update), by its name for a sum.
    #[track_caller]
    pub fn add(&self, index: impl ViewIndex<R>, value: T) {
        self.update(index, value);
    }
}
