//! Phases that divide indices, or the parts of views, among the lanes of a team or a warp.

use std::ops::Range;

use super::{Group, Level, native};
use crate::reducer::Partial;
use crate::space::{Parts, Split};
use crate::{Operator, Prefix, Reducer, device, lower};

/// What names a part of `S`.
pub(super) type PartIndex<S> = <<S as Split>::Parts as Parts>::Index;
/// An element, row or chunk of `S`.
pub(super) type Part<S> = <<S as Split>::Parts as Parts>::Item;

/// The parts of `views`, which are consistent.
#[device]
#[track_caller]
pub(super) fn parts_of<S: Split>(views: S) -> S::Parts {
    let parts = views.split();
    assert!(parts.is_consistent(), "the views of a phase differ in shape");
    parts
}

/// Combines the share of `0..len` that falls to member `rank` of `count`.
#[device]
pub(super) fn reduce_share<O: Operator>(
    operator: O,
    len: usize,
    (rank, count): (usize, usize),
    item: impl Fn(usize) -> O::Value,
) -> O::Value {
    // An operator that does not commute gives each member a run of positions.
    let run = len.div_ceil(count);
    let (first, step, end) = if O::COMMUTATIVE {
        (rank, count, len)
    } else {
        (rank * run, 1, len.min((rank + 1) * run))
    };
    let mut partial = operator.identity();
    feed(first, end, step, item, |value| partial = operator.combine(partial, value));
    partial
}

/// Gives `consume` the item of each `step`th position, in order. No item may depend on another's
/// having been made or consumed, which lets a GPU read for several at once.
#[device]
#[intrinsic(lower::batch::feed)]
fn feed<T>(
    first: usize,
    end: usize,
    step: usize,
    item: impl Fn(usize) -> T,
    consume: impl FnMut(T),
) {
    (first..end).step_by(step).map(item).for_each(consume);
}

/// A scan's partial results as the user gets them.
#[device]
pub(super) fn finished<T, R: Reducer<T>>(
    reducer: R,
    exclusive: Partial<R, T>,
    inclusive: Partial<R, T>,
) -> Prefix<R::Value> {
    Prefix { exclusive: reducer.finish(exclusive), inclusive: reducer.finish(inclusive) }
}

#[device]
impl<L: Level> Group<L> {
    /// A phase that calls `f` for each index. Neighbouring lanes take neighbouring indices.
    pub fn for_each(self, indices: Range<usize>, f: impl Fn(usize)) {
        __target!(
            for index in indices {
                f(index);
            },
            {
                let len = indices.len();
                self.for_each_lane(|lane| {
                    let mut position = lane.rank();
                    while position < len {
                        f(indices.start + position);
                        position += self.size();
                    }
                });
            }
        );
    }

    /// A phase that hands `f` each element, row or chunk of views, as a launch does.
    #[track_caller]
    pub fn for_each_mut<S: Split>(self, views: S, f: impl Fn(PartIndex<S>, Part<S>)) {
        let parts = parts_of(views);
        self.for_each(0..parts.count(), |position| {
            // SAFETY: each position comes once.
            let (index, part) = unsafe { parts.take(position) };
            f(index, part);
        });
    }

    /// A phase that reduces `f` over `indices`. The result repeats bit for bit on one device.
    ///
    /// ```
    /// # use granum::prelude::*;
    /// # let exec = Rayon::new();
    /// let mut sums = View::zeros(&exec, "sums", [3])?;
    /// exec.parallel_for(Teams::over(&mut sums, 32), kernel!(|team, sum| {
    ///     *sum = team.reduce(0..100, Sum, |i| i * team.rank());
    /// }))?;
    /// assert_eq!(sums.to_vec()?, [0, 4950, 9900]);
    /// # Ok::<(), granum::Error>(())
    /// ```
    pub fn reduce<T, R: Reducer<T>>(
        self,
        indices: Range<usize>,
        reducer: R,
        f: impl Fn(usize) -> T,
    ) -> R::Value {
        let (start, len) = (indices.start, indices.len());
        reducer.finish(self.reduce_positions(reducer.operator(), len, |position| {
            reducer.lift(start + position, f(start + position))
        }))
    }

    /// [`reduce`](Self::reduce) that hands `f` each element, row or chunk of views.
    #[track_caller]
    pub fn reduce_mut<S: Split, T, R: Reducer<T>>(
        self,
        views: S,
        reducer: R,
        f: impl Fn(PartIndex<S>, Part<S>) -> T,
    ) -> R::Value {
        let parts = parts_of(views);
        self.reduce(0..parts.count(), reducer, |position| {
            // SAFETY: each position comes once.
            let (index, part) = unsafe { parts.take(position) };
            f(index, part)
        })
    }

    /// Phases that scan `f` over `indices` and give `write` each index and its [`Prefix`]. Each is
    /// called once for an index. Returns the total.
    pub fn scan<T, R: Reducer<T>>(
        self,
        indices: Range<usize>,
        reducer: R,
        f: impl Fn(usize) -> T,
        write: impl Fn(usize, Prefix<R::Value>),
    ) -> R::Value {
        let (start, len) = (indices.start, indices.len());
        reducer.finish(self.scan_positions(
            reducer.operator(),
            len,
            |position| reducer.lift(start + position, f(start + position)),
            |position, exclusive, inclusive| {
                write(start + position, finished::<T, R>(reducer, exclusive, inclusive));
            },
        ))
    }

    /// [`scan`](Self::scan) that hands each element, row or chunk of views first to `f` and then to
    /// `write`, so it can work in place.
    #[track_caller]
    pub fn scan_mut<S: Split, T, R: Reducer<T>>(
        self,
        views: S,
        reducer: R,
        f: impl Fn(PartIndex<S>, Part<S>) -> T,
        write: impl Fn(PartIndex<S>, Part<S>, Prefix<R::Value>),
    ) -> R::Value {
        let parts = parts_of(views);
        // SAFETY: each position comes once to each closure, and `f` has ended before `write`
        // starts. Device code has no cells in which `f` or the reducer could keep a part.
        unsafe {
            self.scan(
                0..parts.count(),
                reducer,
                |position| {
                    let (index, part) = parts.take(position);
                    f(index, part)
                },
                |position, prefix| {
                    let (index, part) = parts.take(position);
                    write(index, part, prefix);
                },
            )
        }
    }

    fn reduce_positions<O: Operator>(
        self,
        operator: O,
        len: usize,
        item: impl Fn(usize) -> O::Value,
    ) -> O::Value {
        __target!(native::reduce(operator, len, item), {
            let partials =
                self.map(|lane| reduce_share(operator, len, (lane.rank(), self.size()), &item));
            self.reduce_lanes(&partials, |a, b| operator.combine(a, b))
        })
    }

    fn scan_positions<O: Operator>(
        self,
        operator: O,
        len: usize,
        item: impl Fn(usize) -> O::Value,
        write: impl Fn(usize, O::Value, O::Value),
    ) -> O::Value {
        __target!(native::scan(operator, len, item, write), {
            let mut total = operator.identity();
            for first in (0..len).step_by(self.size()) {
                let values = self.map(|lane| {
                    let position = first + lane.rank();
                    if position < len { item(position) } else { operator.identity() }
                });
                let (before, sum) = self.scan_lanes(&values, total, |a, b| operator.combine(a, b));
                total = sum;
                self.for_each_lane(|lane| {
                    let position = first + lane.rank();
                    if position < len {
                        write(position, before[lane], operator.combine(before[lane], values[lane]));
                    }
                });
            }
            total
        })
    }
}
