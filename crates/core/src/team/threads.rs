//! The middle of three levels: a team's threads, each of which has vector lanes.

use std::ops::Range;

use super::ranges::{Part, PartIndex, finished, parts_of, reduce_share};
use super::{Team, Warp, native};
use crate::space::{Parts, Split};
use crate::{DeviceType, Operator, Prefix, Reducer, device, lower};

/// A warp of the launch's [`vector_width`](crate::Teams::vector_width).
///
/// Its `for_each`, `reduce` and `scan` are Kokkos's `ThreadVectorRange`, and its `single` is
/// `single(PerThread)`.
pub type Thread = Warp;

/// A team, divided into [`Thread`]s: Kokkos's `TeamThreadRange`.
///
/// Each method is a phase of the team, like its namesake there. It deals the indices to threads
/// instead of lanes, and its closures are the uniform code of the thread that they are given.
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Threads(Team);

#[device]
impl Team {
    /// Its threads.
    pub fn threads(self) -> Threads {
        Threads(self)
    }

    /// The lanes of each of its threads. It counts as a constant.
    #[intrinsic(lower::team::vector_width)]
    pub fn vector_width(self) -> usize {
        self.vector_width
    }
}

#[device]
impl Threads {
    /// How many there are. It counts as a constant.
    pub fn count(self) -> usize {
        self.0.size() >> self.0.vector_width().trailing_zeros()
    }

    /// The thread that a GPU gives `position` to.
    #[host]
    #[inline(always)]
    fn at(self, position: usize) -> Thread {
        self.0.warp(position % self.count().max(1), self.0.vector_width)
    }

    /// Calls `f` for each index.
    pub fn for_each(self, indices: Range<usize>, f: impl Fn(Thread, usize)) {
        let (start, len) = (indices.start, indices.len());
        __target!(
            for position in 0..len {
                f(self.at(position), start + position);
            },
            self.0.for_each_warp(self.0.vector_width(), |thread| {
                let mut position = thread.rank();
                while position < len {
                    f(thread, start + position);
                    position += self.count();
                }
            })
        );
    }

    /// Hands `f` each element, row or chunk of views.
    #[track_caller]
    pub fn for_each_mut<S: Split>(self, views: S, f: impl Fn(Thread, PartIndex<S>, Part<S>)) {
        let parts = parts_of(views);
        self.for_each(0..parts.count(), |thread, position| {
            // SAFETY: each position comes once.
            let (index, part) = unsafe { parts.take(position) };
            f(thread, index, part);
        });
    }

    /// Reduces `f` over `indices`. The result repeats bit for bit on one device.
    pub fn reduce<T, R: Reducer<T>>(
        self,
        indices: Range<usize>,
        reducer: R,
        f: impl Fn(Thread, usize) -> T,
    ) -> R::Value {
        let (start, len) = (indices.start, indices.len());
        reducer.finish(self.reduce_positions(reducer.operator(), len, |thread, position| {
            reducer.lift(start + position, f(thread, start + position))
        }))
    }

    /// [`reduce`](Self::reduce) that hands `f` each element, row or chunk of views.
    #[track_caller]
    pub fn reduce_mut<S: Split, T, R: Reducer<T>>(
        self,
        views: S,
        reducer: R,
        f: impl Fn(Thread, PartIndex<S>, Part<S>) -> T,
    ) -> R::Value {
        let parts = parts_of(views);
        self.reduce(0..parts.count(), reducer, |thread, position| {
            // SAFETY: each position comes once.
            let (index, part) = unsafe { parts.take(position) };
            f(thread, index, part)
        })
    }

    /// Scans `f` over `indices` and gives `write` each index and its [`Prefix`]. Each is called
    /// once for an index. Returns the total.
    pub fn scan<T, R: Reducer<T>>(
        self,
        indices: Range<usize>,
        reducer: R,
        f: impl Fn(Thread, usize) -> T,
        write: impl Fn(Thread, usize, Prefix<R::Value>),
    ) -> R::Value {
        let (start, len) = (indices.start, indices.len());
        reducer.finish(self.scan_positions(
            reducer.operator(),
            len,
            |thread, position| reducer.lift(start + position, f(thread, start + position)),
            |thread, position, exclusive, inclusive| {
                write(thread, start + position, finished::<T, R>(reducer, exclusive, inclusive));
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
        f: impl Fn(Thread, PartIndex<S>, Part<S>) -> T,
        write: impl Fn(Thread, PartIndex<S>, Part<S>, Prefix<R::Value>),
    ) -> R::Value {
        let parts = parts_of(views);
        // SAFETY: each position comes once to each closure, and `f` has ended before `write`
        // starts. Device code has no cells in which `f` or the reducer could keep a part.
        unsafe {
            self.scan(
                0..parts.count(),
                reducer,
                |thread, position| {
                    let (index, part) = parts.take(position);
                    f(thread, index, part)
                },
                |thread, position, prefix| {
                    let (index, part) = parts.take(position);
                    write(thread, index, part, prefix);
                },
            )
        }
    }

    // On a GPU a thread's first lane stands for it in the team's collectives.

    fn reduce_positions<O: Operator>(
        self,
        operator: O,
        len: usize,
        item: impl Fn(Thread, usize) -> O::Value,
    ) -> O::Value {
        __target!(
            native::reduce_in_order(
                operator,
                len,
                #[inline(always)]
                |position| item(self.at(position), position),
            ),
            {
                let (team, identity) = (self.0, operator.identity());
                let mut partials = team.private(identity);
                team.update_warps(team.vector_width(), &mut partials, |thread, partials| {
                    let share = (thread.rank(), self.count());
                    let own = reduce_share(operator, len, share, |position| item(thread, position));
                    *partials = thread.map(|lane| if lane.rank() == 0 { own } else { identity });
                });
                team.reduce_lanes(&partials, |a, b| operator.combine(a, b))
            }
        )
    }

    fn scan_positions<O: Operator>(
        self,
        operator: O,
        len: usize,
        item: impl Fn(Thread, usize) -> O::Value,
        write: impl Fn(Thread, usize, O::Value, O::Value),
    ) -> O::Value {
        __target!(
            native::scan(
                operator,
                len,
                #[inline(always)]
                |position| item(self.at(position), position),
                #[inline(always)]
                |position, exclusive, inclusive| {
                    write(self.at(position), position, exclusive, inclusive)
                },
            ),
            {
                let (team, identity) = (self.0, operator.identity());
                let mut total = identity;
                for first in (0..len).step_by(self.count()) {
                    let mut values = team.private(identity);
                    team.update_warps(team.vector_width(), &mut values, |thread, values| {
                        let position = first + thread.rank();
                        let own = if position < len { item(thread, position) } else { identity };
                        *values = thread.map(|lane| if lane.rank() == 0 { own } else { identity });
                    });
                    let (before, sum) =
                        team.scan_lanes(&values, total, |a, b| operator.combine(a, b));
                    total = sum;
                    team.for_each_warp(team.vector_width(), |thread| {
                        let position = first + thread.rank();
                        if position < len {
                            let exclusive = thread.broadcast(&before, 0);
                            let own = thread.broadcast(&values, 0);
                            write(thread, position, exclusive, operator.combine(exclusive, own));
                        }
                    });
                }
                total
            }
        )
    }
}
