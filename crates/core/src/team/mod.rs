//! Teams and warps: lanes that share memory and work in phases.
//!
//! A team's kernel is *uniform* code: it runs as if once for the team. It starts *phases*, which run
//! a closure for each lane, index or warp, and end when all are done. On a GPU a lane is a thread
//! and a phase ends in a barrier; on a CPU a phase is a loop. So barriers cannot diverge.
//!
//! A team divides indices among its lanes, or among its [`Threads`], each of which divides further
//! indices among its own lanes.
//!
//! ```
//! # use granum::prelude::*;
//! # let exec = Rayon::new();
//! let x = View::from_slice(&exec, "x", &[1, 2, 3, 4, 5, 6])?;
//! let mut y = View::zeros(&exec, "y", [6])?;
//! // Each team reverses three elements through scratch memory.
//! exec.parallel_for(Teams::over(y.chunks_mut(3), 32), kernel!(|team, mut chunk| {
//!     let mut tile = team.scratch::<i32>(3);
//!     team.for_each_mut(&mut tile, |i, item| *item = x[3 * team.rank() + i]);
//!     team.for_each_mut(&mut chunk, |i, item| *item = tile[2 - i]);
//! }))?;
//! assert_eq!(y.to_vec()?, [3, 2, 1, 6, 5, 4]);
//! # Ok::<(), granum::Error>(())
//! ```

mod collective;
mod native;
mod private;
mod ranges;
pub(crate) mod scratch;
mod threads;
mod warp;

use std::marker::PhantomData;

pub use private::{Lanewise, Private};
pub use scratch::{Local, Scratch, TeamMemory};
pub use threads::{Thread, Threads};

use crate::lower::{self, place};
use crate::view::storage::sealed::Sealed;
use crate::{DeviceType, Plain, TeamShape, device};

/// The lanes that one call of a [`Teams`](crate::Teams) kernel has.
pub type Team = Group<TeamLevel>;

/// A logical warp: an aligned run of 1 to 64 of a team's lanes, on any hardware.
pub type Warp = Group<WarpLevel>;

/// A [`Team`] or a [`Warp`].
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Group<L> {
    rank: usize,
    count: usize,
    first_lane: usize,
    size: usize,
    vector_width: usize,
    level: PhantomData<(L, ThreadBound)>,
}

/// Keeps groups and lanes from being plain data, which could be stored, sent or made up.
type ThreadBound = *const ();

/// Which of the two a [`Group`] is.
pub trait Level: Sealed + Copy {
    /// Whether it is a warp.
    const IS_WARP: bool;
}

/// The level of a [`Team`].
#[derive(Clone, Copy, Debug)]
pub enum TeamLevel {}

/// The level of a [`Warp`].
#[derive(Clone, Copy, Debug)]
pub enum WarpLevel {}

impl Sealed for TeamLevel {}
impl Sealed for WarpLevel {}

impl Level for TeamLevel {
    const IS_WARP: bool = false;
}

impl Level for WarpLevel {
    const IS_WARP: bool = true;
}

/// The lane that a phase's closure is running for. It is the key to that lane's [`Private`] values.
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Lane {
    rank: usize,
    team_rank: usize,
    local: PhantomData<ThreadBound>,
}

#[device]
impl Lane {
    /// Its position in the team or warp whose phase this is.
    pub fn rank(self) -> usize {
        self.rank
    }

    /// Its position in the team.
    pub fn team_rank(self) -> usize {
        self.team_rank
    }

    /// The same lane, as a phase of its team would name it.
    pub fn in_team(self) -> Self {
        Self { rank: self.team_rank, team_rank: self.team_rank, local: PhantomData }
    }
}

#[device]
impl Team {
    /// Whether a team that has started keeps running while another waits for it:
    /// [`Properties::forward_progress`](crate::Properties::forward_progress), as a constant.
    #[intrinsic(lower::team::forward_progress)]
    pub fn has_forward_progress(self) -> bool {
        true
    }
}

impl Team {
    /// Team `rank` of `count`, for a backend that runs native code.
    ///
    /// # Safety
    ///
    /// It goes only to a kernel that [`lower`](lower::lower) accepts for `shape`. Host code could
    /// keep the references that a phase hands out, and device code cannot.
    #[inline(always)]
    pub unsafe fn native(rank: usize, count: usize, shape: TeamShape) -> Self {
        let (size, vector_width) = (shape.size as usize, shape.vector_width as usize);
        Self { rank, count, first_lane: 0, size, vector_width, level: PhantomData }
    }

    /// Its warp `rank`, of `width` lanes, in native code.
    #[inline(always)]
    fn warp(self, rank: usize, width: usize) -> Warp {
        let (count, first_lane) = (self.size >> width.trailing_zeros(), rank * width);
        Group { rank, count, first_lane, size: width, ..self.at_level() }
    }
}

#[device]
impl<L: Level> Group<L> {
    /// Its position among the launch's teams, or the team's warps: Kokkos's league rank.
    pub fn rank(self) -> usize {
        self.rank
    }

    /// How many teams the launch has, or warps the team.
    pub fn count(self) -> usize {
        self.count
    }

    /// How many lanes it has. It counts as a constant, for scratch sizes and unrolled loops.
    #[intrinsic(|l, a| lower::team::size(l, a, L::IS_WARP))]
    pub fn size(self) -> usize {
        self.size
    }

    #[intrinsic(|l, a| lower::team::map(l, a, L::IS_WARP))]
    fn phase<T>(self, mut f: impl FnMut(Lane) -> T) -> Private<T> {
        Private(
            (0..self.size)
                .map(|rank| f(Lane { rank, team_rank: self.first_lane + rank, local: PhantomData }))
                .collect(),
        )
    }

    #[intrinsic(place::first)]
    fn at_level<N>(self) -> Group<N> {
        let Self { rank, count, first_lane, size, vector_width, .. } = self;
        Group { rank, count, first_lane, size, vector_width, level: PhantomData }
    }

    /// A phase that calls `f` for each lane.
    pub fn for_each_lane(self, f: impl Fn(Lane)) {
        self.phase(f);
    }

    /// A phase that computes a private value for each lane.
    pub fn map<T: Plain>(self, f: impl Fn(Lane) -> T) -> Private<T> {
        self.phase(f)
    }

    /// A private copy of `value` for each lane.
    pub fn private<T: Plain>(self, value: T) -> Private<T> {
        self.phase(|_| value)
    }

    /// A phase in which each lane modifies its own value of one `&mut Private`, or of a tuple of
    /// them. It yields what `f` returns, like [`map`](Self::map).
    pub fn update<S: Lanewise, T: Plain>(
        self,
        mut state: S,
        f: impl Fn(Lane, S::Item) -> T,
    ) -> Private<T> {
        // SAFETY: `f` cannot keep the reference: it is `Fn`, returns plain data, and is device code,
        // which has no cells.
        self.phase(|lane| f(lane, unsafe { state.item(lane) }))
    }

    /// A phase in which one lane calls `f`. All get its result.
    #[intrinsic(|l, a| lower::team::single(l, a, L::IS_WARP))]
    pub fn single<T: Plain>(self, f: impl Fn() -> T) -> T {
        f()
    }
}
