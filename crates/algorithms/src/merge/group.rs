//! The sorts that kernels call.

use granum::{Lane, Plain, Private, Team, Warp, device};

use super::tile::Tile;
use super::tuning::MEDIUM;
use super::warp;
use crate::comparator::{Ascending, Comparator};
use crate::sort::RadixKey;

/// Stable sorts of a [`Warp`]'s or a [`Team`]'s tile, in the
/// [`Blocked`](crate::team::Arrangement::Blocked) arrangement.
///
/// With a `valid` count only that many items are sorted; the others stay where they are and are
/// never compared, so they need hold no sentinel. `less(a, b)` says whether `a` goes strictly
/// before `b`. If it is inconsistent, the same items are left in an unspecified order.
///
/// A warp, of any width, uses shuffles and no scratch memory. A team, of any size, takes scratch
/// memory for one copy of its keys and values until the call returns; an odd `N` suits it best
/// if that is over 8.
///
/// ```
/// # use granum::prelude::*;
/// use granum::algorithms::team::Arrangement::Blocked;
/// # let exec = Rayon::new();
/// let x = View::from_slice(&exec, "x", &[3, 1, 4, 1, 5, 9, 2])?;
/// let mut y = View::zeros(&exec, "y", [7])?;
/// exec.parallel_for(Teams::over(y.chunks_mut(7), 4), kernel!(|team, mut y| {
///     let mut keys: Private<[i32; 2]> = Blocked.load(team, &x, 0, Some(7));
///     team.update_warps(4, &mut keys, |warp, keys| warp.sort_by(keys, Some(7), |a, b| a > b));
///     Blocked.store(team, &mut y, 0, Some(7), &keys);
/// }))?;
/// assert_eq!(y.to_vec()?, [9, 5, 4, 3, 2, 1, 1]);
/// # Ok::<(), granum::Error>(())
/// ```
#[device]
pub trait TileSort: Copy {
    /// Sorts keys in [`Ascending`] order. Zeros of either sign, and NaNs, may trade places.
    fn sort<K: RadixKey, const N: usize>(self, keys: &mut Private<[K; N]>, valid: Option<usize>) {
        self.sort_by(keys, valid, |a, b| Ascending.less(a, b));
    }

    /// Sorts keys in the order of `less`.
    fn sort_by<K: Plain, const N: usize>(
        self,
        keys: &mut Private<[K; N]>,
        valid: Option<usize>,
        less: impl Fn(K, K) -> bool,
    );

    /// Sorts keys in the order of `less`, and their values with them.
    fn sort_pairs_by<K: Plain, V: Plain, const N: usize>(
        self,
        keys: &mut Private<[K; N]>,
        values: &mut Private<[V; N]>,
        valid: Option<usize>,
        less: impl Fn(K, K) -> bool,
    );
}

/// A valid count, cut to a tile of `len` items.
#[device]
fn within(len: usize, valid: Option<usize>) -> Option<u32> {
    Some(valid?.min(len) as u32)
}

#[device]
impl TileSort for Warp {
    fn sort<K: RadixKey, const N: usize>(self, keys: &mut Private<[K; N]>, valid: Option<usize>) {
        let less = |a: K, b: K| Ascending.less(a, b);
        if K::IS_NUMBER {
            warp::sort_keys(self, keys, within(self.size() * N, valid), &less);
        } else {
            self.sort_by(keys, valid, less);
        }
    }

    fn sort_by<K: Plain, const N: usize>(
        self,
        keys: &mut Private<[K; N]>,
        valid: Option<usize>,
        less: impl Fn(K, K) -> bool,
    ) {
        warp::sort_tracked(self, keys, within(self.size() * N, valid), &less);
    }

    fn sort_pairs_by<K: Plain, V: Plain, const N: usize>(
        self,
        keys: &mut Private<[K; N]>,
        values: &mut Private<[V; N]>,
        valid: Option<usize>,
        less: impl Fn(K, K) -> bool,
    ) {
        let origins = warp::sort_tracked(self, keys, within(self.size() * N, valid), &less);
        warp::gather(self, values, &origins);
    }
}

#[device]
impl TileSort for Team {
    fn sort_by<K: Plain, const N: usize>(
        self,
        keys: &mut Private<[K; N]>,
        valid: Option<usize>,
        less: impl Fn(K, K) -> bool,
    ) {
        // Fewer lanes with more items each search less, and merge in fewer rounds.
        if const { N < MEDIUM.0 && size_of::<K>() <= MEDIUM.1 } {
            sort_in_scratch::<K, N, { MEDIUM.0 }>(self, keys, valid, less);
        } else {
            sort_in_scratch::<K, N, N>(self, keys, valid, less);
        }
    }

    fn sort_pairs_by<K: Plain, V: Plain, const N: usize>(
        self,
        keys: &mut Private<[K; N]>,
        values: &mut Private<[V; N]>,
        valid: Option<usize>,
        less: impl Fn(K, K) -> bool,
    ) {
        let mut pairs: Private<[(K, V); N]> =
            self.map(|lane| std::array::from_fn(|item| (keys[lane][item], values[lane][item])));
        self.sort_by(&mut pairs, valid, |a, b| less(a.0, b.0));
        self.update((keys, values), |lane, (keys, values)| {
            *keys = std::array::from_fn(|item| pairs[lane][item].0);
            *values = std::array::from_fn(|item| pairs[lane][item].1);
        });
    }
}

/// A team's sort, in which as many lanes as it takes merge `MERGED` items each, at least `N`.
#[device]
fn sort_in_scratch<K: Plain, const N: usize, const MERGED: usize>(
    team: Team,
    keys: &mut Private<[K; N]>,
    valid: Option<usize>,
    less: impl Fn(K, K) -> bool,
) {
    let len = team.size() * N;
    let valid = valid.unwrap_or(len).min(len) as u32;
    let unsorted = team.map(|lane| keys[lane]);
    let blocked = |lane: Lane| (lane.rank() * N, 1_usize);
    let sort = |tile: Tile<K, MERGED>| {
        tile.sort(team, &less);
        team.map(|lane| {
            let (first, is_sound) = ((lane.rank() * N) as u32, tile.is_sound());
            std::array::from_fn(|item| match is_sound && first + (item as u32) < valid {
                // SAFETY: the slot is the lane's own.
                true => unsafe { tile.get(first + item as u32) },
                false => unsorted[lane][item],
            })
        })
    };
    // SAFETY: the lanes' blocks cover the tile, which is not kept.
    *keys = unsafe { Tile::with(team, valid, blocked, |lane| unsorted[lane], sort) };
}
