//! Warp and team sorts, called from a user's kernel, against a stable sort.

mod common;

use std::any::type_name;

use common::*;
use granum::RawView;
use granum::algorithms::team::Arrangement::Blocked;
use granum::prelude::*;
use granum::team::{Group, Level};
use rand::seq::SliceRandom;

/// The `WIDTH` of a case in which the whole team sorts one tile.
const TEAM: usize = 0;

/// A sort of each tile of `WIDTH × N` items.
#[derive(Clone, Copy, Debug)]
struct Case<const WIDTH: usize, const N: usize> {
    team_size: usize,
    falls: bool,
}

impl<const WIDTH: usize, const N: usize> Case<WIDTH, N> {
    const fn rising(team_size: usize) -> Self {
        Self { team_size, falls: false }
    }

    fn tile_len(self) -> usize {
        N * if WIDTH == TEAM { self.team_size } else { WIDTH }
    }

    /// Sorts the first `counts` items of each tile, or all; the values only if `PAIRS`.
    fn launch<K, V: Plain, const PAIRS: bool>(
        self,
        exec: &impl ExecutionSpace,
        (keys, values): (&[K], &[V]),
        counts: Option<&[usize]>,
    ) -> Result<(Vec<K>, Vec<V>)>
    where
        K: Plain + granum::ops::PartialOrd,
    {
        let teams = Teams::new(keys.len() / (self.team_size * N), self.team_size);
        let mut sorted_keys = View::from_slice(exec, "keys", keys)?;
        let mut sorted_values = View::from_slice(exec, "values", values)?;
        let (keys, values, falls) = (sorted_keys.raw(), sorted_values.raw(), self.falls);
        let is_partial = counts.is_some();
        let counts = View::from_slice(exec, "counts", counts.unwrap_or_default())?;
        let tiles =
            Tiles::<_, _, _, N, PAIRS> { keys, values, counts: counts.view(), is_partial, falls };
        if const { WIDTH == TEAM } {
            exec.parallel_for(teams, kernel!(|team| tiles.sort(team, team.rank())))?;
        } else {
            exec.parallel_for(
                teams,
                kernel!(|team| team.for_each_warp(WIDTH, |warp| {
                    tiles.sort(warp, team.rank() * warp.count() + warp.rank());
                })),
            )?;
        }
        Ok((sorted_keys.to_vec()?, sorted_values.to_vec()?))
    }

    /// Runs keys and pairs, on full tiles and on partial ones.
    fn check<K, V: Sample + PartialEq>(self, exec: &impl ExecutionSpace) -> Result<()>
    where
        K: Sample + granum::ops::PartialOrd,
    {
        let (mut rng, tile_len) = (rng(self.tile_len() as u64), self.tile_len());
        for (teams, has_values, is_partial) in
            [(337, false, false), (269, true, false), (97, false, true), (97, true, true)]
        {
            let len = if is_reduced(exec) { 2 } else { teams } * self.team_size * N;
            let (mut keys, values) = (samples::<K>(&mut rng, len), samples::<V>(&mut rng, len));
            for tie in (1..len).step_by(3) {
                keys[tie] = keys[tie - rng.random_range(0..=tie % tile_len)];
            }
            let count = |_| if is_partial { rng.random_range(0..=tile_len) } else { tile_len };
            let counts: Vec<_> = (0..len / tile_len).map(count).collect();
            let mut pairs: Vec<_> = keys.iter().copied().zip(values.iter().copied()).collect();
            for (tile, &count) in pairs.chunks_mut(tile_len).zip(&counts) {
                tile[..count].sort_by(|a, b| {
                    let order = std::cmp::PartialOrd::partial_cmp(&a.0, &b.0).unwrap();
                    if self.falls { order.reverse() } else { order }
                });
            }
            let expected: (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
            let (items, counts) = ((&keys[..], &values[..]), is_partial.then_some(&counts[..]));
            let found = match has_values {
                true => self.launch::<K, V, true>(exec, items, counts)?,
                false => self.launch::<K, V, false>(exec, items, counts)?,
            };
            let case = (type_name::<(K, V, Self)>(), has_values, is_partial);
            assert_same(&found.0, &expected.0, case);
            assert_same(&found.1, if has_values { &expected.1 } else { &values }, case);
        }
        Ok(())
    }
}

#[derive(Clone, Copy, DeviceType)]
struct Tiles<'a, K: Plain, V: Plain, M: MemorySpace, const N: usize, const PAIRS: bool> {
    keys: RawView<'a, K, 1, M>,
    values: RawView<'a, V, 1, M>,
    counts: ViewRef<'a, usize, 1, M>,
    is_partial: bool,
    falls: bool,
}

#[device]
impl<K: Plain + PartialOrd, V: Plain, M: MemorySpace, const N: usize, const PAIRS: bool>
    Tiles<'_, K, V, M, N, PAIRS>
{
    fn sort<L: Level>(&self, group: Group<L>, tile: usize)
    where
        Group<L>: TileSort,
    {
        let first = tile * group.size() * N;
        let valid = if self.is_partial { Some(self.counts[tile]) } else { None };
        let less = |a: K, b: K| if self.falls { a > b } else { a < b };
        // SAFETY: each group has a tile of its own, which is in range.
        unsafe {
            let mut keys: Private<[K; N]> = Blocked.load_unchecked(group, &self.keys, first, valid);
            if PAIRS {
                let mut values = Blocked.load_unchecked(group, &self.values, first, valid);
                group.sort_pairs_by(&mut keys, &mut values, valid, less);
                Blocked.store_unchecked(group, &self.values, first, valid, &values);
            } else {
                group.sort_by(&mut keys, valid, less);
            }
            Blocked.store_unchecked(group, &self.keys, first, valid, &keys);
        }
    }
}

fn sorted_bits(keys: &[f32]) -> Vec<u32> {
    let mut bits: Vec<_> = keys.iter().map(|key| key.to_bits()).collect();
    bits.sort();
    bits
}

suite! {
    fn warps_of_each_width_sort_one_item_a_lane(exec) {
        Case::<2, 1>::rising(256).check::<u32, i32>(exec)?;
        Case::<16, 1>::rising(64).check::<f32, i8>(exec)?;
        Case::<32, 1>::rising(32).check::<f64, i32>(exec)?;
        Case::<64, 1>::rising(512).check::<i16, i32>(exec)?;
    }

    fn warps_sort_structs(exec) {
        Case::<32, 2>::rising(256).check::<Pair<f32>, u64>(exec)?;
        if !skips_rows(exec) {
            Case::<32, 4>::rising(256).check::<Pair<f32>, i32>(exec)?;
            Case::<32, 8>::rising(256).check::<Pair<f32>, i32>(exec)?;
        }
    }

    fn warps_sort_any_number_of_items_a_lane(exec) {
        Case::<8, 4>::rising(256).check::<i64, i16>(exec)?;
        Case::<1, 5>::rising(3).check::<u8, i32>(exec)?;
        if !skips_rows(exec) {
            Case::<32, 7> { team_size: 256, falls: true }.check::<i32, Pair<i16>>(exec)?;
        }
    }

    fn teams_of_any_size_sort_their_tiles(exec) {
        for (team_size, falls) in [(1, false), (96, true)] {
            Case::<TEAM, 4> { team_size, falls }.check::<i16, Pair<f32>>(exec)?;
        }
        Case::<TEAM, 11>::rising(5).check::<i32, i16>(exec)?;
    }

    fn a_partial_warp_needs_no_sentinel(exec) {
        let keys: Vec<_> = (0..64).map(|i| if i % 5 == 0 { i16::MAX } else { 60 - i }).collect();
        let values: Vec<i32> = (0..64).collect();
        let case = Case::<64, 1>::rising(64);
        let found = case.launch::<_, _, true>(exec, (&keys, &values), Some(&[37]))?;
        let mut expected = values;
        expected[..37].sort_by_key(|&i| keys[i as usize]);
        assert_eq!(found.0, expected.iter().map(|&i| keys[i as usize]).collect::<Vec<_>>());
        assert_eq!(found.1, expected);
    }

    fn numbers_sort_in_numpys_order_and_keep_their_bits(exec) {
        let special = [f32::NAN, f32::INFINITY, 0.0, 1e-42].map(|x| [x, -x]).concat();
        let mut keys = [special.repeat(9), samples(&mut rng(1), 96 - 72)].concat();
        keys.shuffle(&mut rng(2));
        let x = View::from_slice(exec, "x", &keys)?;
        let mut y = View::zeros(exec, "y", [96])?;
        exec.parallel_for(Teams::over(y.chunks_mut(96), 16), kernel!(|team, mut y| {
            let mut tile: Private<[f32; 6]> = Blocked.load(team, &x, 0, None);
            team.update_warps(16, &mut tile, |warp, tile| warp.sort(tile, None));
            Blocked.store(team, &mut y, 0, None, &tile);
        }))?;
        let found = y.to_vec()?;
        assert!(found[..78].is_sorted() && found[78..].iter().all(|x| x.is_nan()), "{found:?}");
        assert_eq!(sorted_bits(&found), sorted_bits(&keys));
    }

    fn an_inconsistent_order_loses_no_item(exec) {
        let mut keys = samples::<f32>(&mut rng(3), 64 * 12);
        keys.iter_mut().step_by(3).for_each(|key| *key = f32::NAN);
        let items = (&keys[..], &vec![0_i8; keys.len()][..]);
        let by_warps = Case::<16, 1>::rising(64).launch::<_, _, false>(exec, items, None)?;
        let by_teams = Case::<TEAM, 3>::rising(64).launch::<_, _, false>(exec, items, None)?;
        assert_same(&sorted_bits(&by_warps.0), &sorted_bits(&keys), "warps");
        assert_same(&sorted_bits(&by_teams.0), &sorted_bits(&keys), "teams");
    }
}
