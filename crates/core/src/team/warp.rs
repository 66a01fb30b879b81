//! Warp phases, and the exchanges between a warp's lanes.

use super::{Lanewise, Private, Team, Warp};
use crate::ir::{ShuffleMode, Unary};
use crate::lower;
use crate::{Plain, device};

#[device]
#[intrinsic(lower::team::subgroup_size)]
fn hardware_width() -> usize {
    // A CPU has none, and this is the one that most code is written for.
    32
}

/// Keeps NVIDIA's optimiser from turning a bit's test into shifts. Its assembler then tests seven
/// bits in one instruction.
#[device]
#[intrinsic(|l, a| lower::arithmetic::unary(l, a, Unary::Opaque))]
fn opaque(bit: u32) -> u32 {
    bit
}

#[device]
impl Team {
    /// The widest warp that this device runs natively and that divides the team. It counts as a
    /// constant. Any other power of two up to 64 that divides the team works too.
    pub fn warp_width(self) -> usize {
        hardware_width().min(1 << self.size().trailing_zeros())
    }

    #[intrinsic(lower::warp::for_each_warp)]
    fn warp_phase(self, width: usize, mut f: impl FnMut(Warp)) {
        assert!(
            width.is_power_of_two() && self.size.is_multiple_of(width),
            "a warp does not divide its team"
        );
        for rank in 0..self.size / width {
            f(self.warp(rank, width));
        }
    }

    /// A phase that runs `f` as the uniform code of each warp of `width` lanes, a constant. The
    /// warp's own phases synchronise only that warp.
    pub fn for_each_warp(self, width: usize, f: impl Fn(Warp)) {
        self.warp_phase(width, f);
    }

    /// [`for_each_warp`](Self::for_each_warp) that hands each warp its lanes' share of one
    /// `&mut Private`, or of a tuple of them.
    pub fn update_warps<S: Lanewise>(
        self,
        width: usize,
        mut state: S,
        f: impl Fn(Warp, &mut S::Part),
    ) {
        self.warp_phase(width, |warp| {
            let mut part = state.part(warp);
            f(warp, &mut part);
            state.set_part(warp, part);
        });
    }
}

impl Warp {
    #[inline(always)]
    fn value<T: Plain>(self, values: &Private<T>, rank: usize) -> T {
        values.0[values.position(self.first_lane + rank)]
    }

    /// Each lane's read of the lane that `source` names, or of itself if there is none.
    #[inline(always)]
    fn gather<T: Plain>(
        self,
        values: &Private<T>,
        source: impl Fn(usize) -> Option<usize>,
    ) -> Private<T> {
        let source = |rank| source(rank).filter(|&source| source < self.size).unwrap_or(rank);
        Private((0..self.size).map(|rank| self.value(values, source(rank))).collect())
    }
}

#[device]
impl Warp {
    /// For each lane, the value of the lane that its `sources` names, modulo the width.
    #[intrinsic(|l, a| lower::warp::shuffle(l, a, ShuffleMode::Index))]
    pub fn shuffle<T: Plain>(self, values: &Private<T>, sources: &Private<usize>) -> Private<T> {
        self.gather(values, |rank| Some(self.value(sources, rank) % self.size))
    }

    /// For each lane, the value of the lane whose rank is its own XOR `mask`, or its own if there
    /// is none.
    #[intrinsic(|l, a| lower::warp::shuffle(l, a, ShuffleMode::Xor))]
    pub fn shuffle_xor<T: Plain>(self, values: &Private<T>, mask: usize) -> Private<T> {
        self.gather(values, |rank| Some(rank ^ mask))
    }

    /// For each lane, the value of the lane `distance` below it, or its own if there is none.
    #[intrinsic(|l, a| lower::warp::shuffle(l, a, ShuffleMode::Up))]
    pub fn shuffle_up<T: Plain>(self, values: &Private<T>, distance: usize) -> Private<T> {
        self.gather(values, |rank| rank.checked_sub(distance))
    }

    /// For each lane, the value of the lane `distance` above it, or its own if there is none.
    #[intrinsic(|l, a| lower::warp::shuffle(l, a, ShuffleMode::Down))]
    pub fn shuffle_down<T: Plain>(self, values: &Private<T>, distance: usize) -> Private<T> {
        self.gather(values, |rank| rank.checked_add(distance))
    }

    /// The value of lane `source`, modulo the width.
    #[intrinsic(lower::warp::broadcast)]
    pub fn broadcast<T: Plain>(self, values: &Private<T>, source: usize) -> T {
        self.value(values, source % self.size)
    }

    /// The mask in which bit `i` is the vote of lane `i`.
    #[intrinsic(lower::warp::ballot)]
    pub fn ballot(self, votes: &Private<bool>) -> u64 {
        (0..self.size).map(|rank| u64::from(self.value(votes, rank)) << rank).sum()
    }

    /// For each lane, the mask of the lanes whose keys agree with its own in their low `bits` bits,
    /// a constant up to 32.
    pub fn match_any(self, keys: &Private<u32>, bits: u32) -> Private<u64> {
        let mut peers = self.private(u64::MAX >> (64 - self.size()));
        // All ones, which NVIDIA's assembler does not know. It then subtracts from them in its
        // multipliers, and spares its logic units, which are what limits this.
        let ones = self.map(|lane| {
            // No GPU has teams that large.
            (opaque(__target!(lane.rank(), lane.team_rank()) as u32) >> 16) as u64 - 1
        });
        #[unroll]
        for bit in 0..bits {
            let is_set = self.map(|lane| opaque(keys[lane] & (1 << bit)) != 0);
            let set = self.ballot(&is_set);
            self.update(&mut peers, |lane, peers| {
                *peers &= if is_set[lane] { set } else { ones[lane] - set };
            });
        }
        peers
    }

    /// For each lane, `combine` of its own and all lower lanes' values, in order.
    pub fn inclusive_scan<T: Plain>(
        self,
        values: &Private<T>,
        combine: impl Fn(T, T) -> T,
    ) -> Private<T> {
        let mut sums = self.map(|lane| values[lane]);
        #[unroll]
        for step in 0..self.size().ilog2() {
            let lower = self.shuffle_up(&sums, 1 << step);
            self.update(&mut sums, |lane, sum| {
                if lane.rank() >= 1 << step {
                    *sum = combine(lower[lane], *sum);
                }
            });
        }
        sums
    }
}
