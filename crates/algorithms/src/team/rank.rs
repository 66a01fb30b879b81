//! The stable rank of a tile's items by a digit.

use granum::memory::Pointer;
use granum::{DeviceType, Lane, Plain, Private, Scratch, Team, Warp, device, zeroed};

use super::Arrangement;

/// For each item of a tile, its position in the tile's stable order by `digits`.
///
/// The arguments are as for [`RadixRank::count`].
///
/// ```
/// # use granum::prelude::*;
/// use granum::algorithms::team::{Arrangement, radix_rank};
/// # let exec = Rayon::new();
/// let digits = View::from_slice(&exec, "digits", &[3, 0, 3, 1, 0])?;
/// let mut ranks = View::zeros(&exec, "ranks", [5])?;
/// exec.parallel_for(Teams::over(ranks.chunks_mut(5), 64), kernel!(|team, mut ranks| {
///     let order = Arrangement::WarpStriped(team.warp_width());
///     let tile: Private<[u32; 2]> = order.load(team, &digits, 0, Some(5));
///     order.store(team, &mut ranks, 0, Some(5), &radix_rank(team, 2, &tile, Some(5)));
/// }))?;
/// assert_eq!(ranks.to_vec()?, [3, 0, 4, 2, 1]);
/// # Ok::<(), granum::Error>(())
/// ```
#[device]
pub fn radix_rank<const N: usize>(
    team: Team,
    bits: u32,
    digits: &Private<[u32; N]>,
    valid: Option<usize>,
) -> Private<[u32; N]> {
    let digit = |lane: Lane, item: usize| digits[lane][item];
    RadixRank::<N>::count(team, bits, valid, &digit).place(&digit, &|_, _, _| ())
}

/// [`radix_rank`] in two steps, between which the digits' counts are known. Neither needs the
/// digits or the ranks in registers.
///
/// It holds `4 << bits` bytes of scratch memory for each warp.
#[derive(DeviceType)]
pub struct RadixRank<const N: usize> {
    /// In lane `d`, how many valid items have digit `d`.
    pub counts: Private<u32>,
    /// In lane `d`, the first rank of digit `d`.
    pub starts: Private<u32>,
    /// For each warp and digit, the next rank.
    cursors: Scratch<u32>,
    team: Team,
    bits: u32,
    valid: Option<usize>,
    is_skewed: bool,
    /// Zero, which no compiler knows.
    zero: u32,
}

/// A tile is skewed if a digit has more than one in this many of its items.
const SKEW: usize = 12;
/// What a skewed digit adds to the sum of the counts, above any rank.
const SKEW_MARK: u32 = 1 << 24;

#[device]
impl<const N: usize> RadixRank<N> {
    /// Counts the low `bits` bits of `digit(lane, item)`. `bits` is a constant, and the team has a
    /// lane for each digit.
    ///
    /// The items are in [`Arrangement::WarpStriped`] at the team's `warp_width()`. Those past
    /// `valid`, which is at most the tile's size, are ranked last.
    pub fn count(
        team: Team,
        bits: u32,
        valid: Option<usize>,
        digit: &impl Fn(Lane, usize) -> u32,
    ) -> Self {
        let (radix, width) = (1_usize << bits, team.warp_width());
        assert!(bits < u32::BITS && radix <= team.size(), "a team has fewer lanes than digits");
        let (warps, tile) = (team.size() / width, team.size() * N);
        // SAFETY: the next phase writes every element.
        let cursors = unsafe { team.uninitialized_scratch::<u32>(warps * radix) };
        let table = cursors.pointer();
        // SAFETY: digits are masked, so each warp stays in its own row.
        team.for_each_warp(width, |warp| unsafe {
            let row = table.offset(warp.rank() * radix);
            warp.for_each_lane(|lane| {
                #[unroll]
                for round in 0..radix.div_ceil(width) {
                    if radix >= width || lane.rank() < radix {
                        row.offset(round * width + lane.rank()).write(0);
                    }
                }
            });
            warp.for_each_lane(|lane| {
                #[unroll]
                for item in 0..N {
                    let digit = Self::padded(team, bits, valid, (lane, item), digit);
                    row.offset(digit as usize).fetch_add(1);
                }
            });
        });
        let totals = team.map(|lane| {
            let mut total = 0;
            if lane.rank() < radix {
                #[unroll]
                for warp in 0..warps {
                    // SAFETY: it is in range, and nothing writes in this phase.
                    total += unsafe { *table.offset(warp * radix + lane.rank()).as_ref() };
                }
            }
            if total > (tile / SKEW) as u32 { total + SKEW_MARK } else { total }
        });
        let (sums, marks) = team.scan_lanes(&totals, 0, |a, b| a + b);
        let starts = team.map(|lane| {
            let start = sums[lane] % SKEW_MARK;
            if lane.rank() < radix {
                let mut next = start;
                #[unroll]
                for warp in 0..warps {
                    // SAFETY: each lane has a column of its own.
                    let cursor = unsafe { table.offset(warp * radix + lane.rank()).as_mut() };
                    next += std::mem::replace(cursor, next);
                }
            }
            start
        });
        let padding = (tile - valid.unwrap_or(tile)) as u32;
        let counts = team.map(|lane| {
            totals[lane] % SKEW_MARK - if lane.rank() == radix - 1 { padding } else { 0 }
        });
        let is_skewed = marks >= SKEW_MARK || padding > 0;
        let zero = marks % SKEW_MARK - tile as u32;
        let valid = valid.is_some().then_some(valid.unwrap_or(0) + zero as usize);
        Self { counts, starts, cursors, team, bits, valid, is_skewed, zero }
    }

    /// A copy of `items` to take digits from when placing. Compilers would otherwise keep each digit
    /// from the count on, which takes twice the registers.
    pub fn afresh<T: Plain>(&self, items: &Private<[T; N]>) -> Private<[T; N]> {
        self.team.map(|lane| {
            std::array::from_fn(|item| if self.zero == 0 { items[lane][item] } else { zeroed() })
        })
    }

    /// Calls `place(lane, item, rank)` for each item, valid or not, and returns the ranks. `digit`
    /// gives what it gave when the digits were counted.
    pub fn place(
        &self,
        digit: &impl Fn(Lane, usize) -> u32,
        place: &impl Fn(Lane, usize, u32),
    ) -> Private<[u32; N]> {
        let team = self.team;
        let mut ranks = team.private([0; N]);
        team.update_warps(team.warp_width(), &mut ranks, |warp, ranks| {
            let row = self.cursors.pointer().offset(warp.rank() << self.bits);
            #[unroll]
            for item in 0..N {
                let digits =
                    warp.map(|lane| Self::padded(team, self.bits, self.valid, (lane, item), digit));
                // SAFETY: the digits are masked, so they stay in the warp's row.
                let own = unsafe { advance(warp, row, &digits, self.bits) };
                warp.update(&mut *ranks, |lane, ranks| {
                    ranks[item] = own[lane];
                    place(lane, item, own[lane]);
                });
            }
        });
        ranks
    }

    /// [`place`](Self::place), which ranks the items of one digit in any order if `may_reorder`.
    /// That is faster, unless the tile is partial or has a very common digit.
    pub fn place_unstable_if(
        &self,
        may_reorder: bool,
        digit: &impl Fn(Lane, usize) -> u32,
        place: &impl Fn(Lane, usize, u32),
    ) {
        if !may_reorder || self.is_skewed {
            self.place(digit, place);
            return;
        }
        let (team, mask) = (self.team, (1_u32 << self.bits) - 1);
        team.for_each_lane(|lane| {
            let warp = lane.rank() / team.warp_width();
            let row = self.cursors.pointer().offset(warp << self.bits);
            #[unroll]
            for item in 0..N {
                // SAFETY: the digit is masked, so it stays in the warp's row.
                let rank = unsafe { row.offset((digit(lane, item) & mask) as usize).fetch_add(1) };
                place(lane, item, rank);
            }
        });
    }

    /// An item's digit, or the greatest one if it is not valid.
    fn padded(
        team: Team,
        bits: u32,
        valid: Option<usize>,
        (lane, item): (Lane, usize),
        digit: &impl Fn(Lane, usize) -> u32,
    ) -> u32 {
        let (mask, width) = ((1_u32 << bits) - 1, team.warp_width());
        let order = Arrangement::WarpStriped(width);
        let own = digit(lane, item) & mask;
        if order.is_valid::<N>(team, (lane.in_team(), item), valid) { own } else { mask }
    }
}

/// Gives each lane the next value of its digit's cursor, lower lanes first.
///
/// # Safety
///
/// The digits are indices of `cursors`, which only this warp uses.
#[device]
unsafe fn advance(
    warp: Warp,
    cursors: Pointer<u32>,
    digits: &Private<u32>,
    bits: u32,
) -> Private<u32> {
    let peers = warp.match_any(digits, bits);
    // SAFETY: the caller vouches for the cursors, and one lane writes each after all have read.
    unsafe {
        let cursor = |lane: Lane| cursors.offset(digits[lane] as usize);
        let ranks = warp.map(|lane| {
            *cursor(lane).as_ref() + ones(warp, peers[lane] & ((1 << lane.rank() as u32) - 1))
        });
        warp.for_each_lane(|lane| {
            let above = peers[lane] & (!1 << lane.rank() as u32);
            if if warp.size() <= 32 { above as u32 == 0 } else { above == 0 } {
                cursor(lane).write(ranks[lane] + 1);
            }
        });
        ranks
    }
}

/// How many lanes a mask names. Narrow warps need no 64-bit arithmetic.
#[device]
fn ones(warp: Warp, lanes: u64) -> u32 {
    if warp.size() <= 32 { (lanes as u32).count_ones() } else { lanes.count_ones() }
}
