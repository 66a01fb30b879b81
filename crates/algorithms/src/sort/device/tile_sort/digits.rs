//! The sort of a tile digit by digit, which suits any keys.

use granum::{Integer, Lane, Plain, Private, Sum, Team, device};

use super::{Staged, TileSort};
use crate::sort::RadixKey;
use crate::sort::device::geometry::digit_bits;
use crate::sort::device::tuning::TRIAL_DIGITS;
use crate::team::{Arrangement, RadixRank};

#[device]
impl<K: RadixKey, V: Plain> TileSort<'_, K, V, K::Bits> {
    /// Sorts by a stable pass for each digit in which the codes' distances from the least differ.
    /// Of many digits it tries the leading few first, which are enough if crowds are of equal keys.
    pub(super) unsafe fn by_digits<const BITS: u32, const N: usize>(
        &self,
        team: Team,
        keys: &Private<[K; N]>,
        (least, greatest): (K::Bits, K::Bits),
        staged: Staged<K, V>,
    ) {
        let (bits, valid) = (digit_bits(team, BITS), Some(self.len as usize));
        let order = Arrangement::WarpStriped(team.warp_width());
        // SAFETY: all of the tile is staged, and each pass permutes it, its valid items first.
        unsafe {
            team.for_each_lane(|lane| {
                #[unroll]
                for item in 0..N {
                    let origin = (lane.rank() + item * team.size()) as u32;
                    staged.put(origin, keys[lane][item], origin);
                }
            });
            let end = <K::Bits as Integer>::BITS - (greatest - least).leading_zeros();
            let (lowest, trial) = (self.coder.lowest_bit(), TRIAL_DIGITS * bits);
            let mut is_trial = end.saturating_sub(lowest) >= 2 * trial;
            let mut shift = if is_trial { end - trial } else { lowest };
            while shift < end {
                let items = team.map(|lane| {
                    let (first, step) = order.stripe::<N>(team, lane);
                    std::array::from_fn::<_, N, _>(|item| staged.get((first + item * step) as u32))
                });
                let digit = |key: K| ((self.coder.code(key) - least) >> shift).cast::<u32>();
                let counted = |lane: Lane, item: usize| digit(items[lane][item].0);
                let rank = RadixRank::<N>::count(team, bits, valid, &counted);
                let items = rank.afresh(&items);
                rank.place(
                    &|lane: Lane, item: usize| digit(items[lane][item].0),
                    &|lane: Lane, item: usize, rank: u32| {
                        staged.put(rank, items[lane][item].0, items[lane][item].1);
                    },
                );
                shift += bits;
                if shift >= end && is_trial && !self.is_sorted(team, staged) {
                    (shift, is_trial) = (lowest, false);
                }
            }
            self.write_out(team, staged, |_, position| position);
        }
    }

    /// Whether the staged tile is in order.
    unsafe fn is_sorted(&self, team: Team, staged: Staged<K, V>) -> bool {
        // SAFETY: the caller has staged the tile.
        let code = |position: usize| self.coder.code(unsafe { staged.get(position as u32) }.0);
        team.reduce(1..self.len as usize, Sum, |at| (code(at) < code(at - 1)) as u32) == 0
    }
}
