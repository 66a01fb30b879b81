//! Sorts, merges, permutations and searches.

use granum::Result;
use granum::algorithms::team::Arrangement::Blocked;
use granum::prelude::*;

use crate::bench::Bench;

const TEAM: usize = 256;
const PER_LANE: usize = 4;

pub fn all<E: ExecutionSpace>(bench: &mut Bench<'_, E>) -> Result<()> {
    let (exec, len, less) = (bench.exec, bench.len, kernel!(|a: u32, b: u32| a < b));
    let (keys, offsets, mut out) = (bench.keys(0)?, bench.offsets()?, bench.zeros::<u32>()?);
    bench.time_on_copy("sort", &keys, |keys| sort(exec, keys))?;
    bench.time_on_copy("sort_by_key", &keys, |keys| sort_by_key(exec, keys, &mut out))?;
    bench.time_on_copy("sort_by", &keys, |keys| sort_by(exec, keys, less))?;
    bench.time_on_copy("segmented_sort", &keys, |keys| segmented_sort(exec, keys, &offsets))?;
    bench.time_on_copy("segmented_sort_by_key", &keys, |keys| {
        segmented_sort_by_key(exec, keys, &mut out, &offsets)
    })?;
    for (name, by_warps) in [("warp_sort", true), ("team_sort", false)] {
        bench.time(name, || {
            exec.parallel_for(
                Teams::over(out.chunks_mut(TEAM * PER_LANE), TEAM),
                kernel!(|team, mut chunk| {
                    let first = team.rank() * TEAM * PER_LANE;
                    let mut tile: Private<[u32; PER_LANE]> = Blocked.load(team, &keys, first, None);
                    if by_warps {
                        team.update_warps(32, &mut tile, |warp, tile| warp.sort(tile, None));
                    } else {
                        team.sort(&mut tile, None);
                    }
                    Blocked.store(team, &mut chunk, 0, None, &tile);
                }),
            )
        });
    }

    let mut order = bench.zeros::<u32>()?;
    bench.time("argsort", || argsort(exec, &keys, &mut order));
    argsort(exec, &keys, &mut order)?;
    bench.time("permute", || permute(exec, &order, &mut out));
    let bins = UniformBins::new(0..=u32::MAX, len / 16)?;
    let mut starts = View::<u32, 1, _>::zeros(exec, "starts", [len / 16 + 1])?;
    bench.time("bin_sort", || BinSort::new(&keys, bins, &mut starts, &mut order).run(exec));

    let (mut sorted, mut halves) = (bench.keys(1)?, bench.keys(2)?);
    sort(exec, &mut sorted)?;
    let (mut first, mut second) = halves.view_mut().into_split_at(len / 2)?;
    sort(exec, &mut first)?;
    sort(exec, &mut second)?;
    bench.time("merge", || merge(exec, &first, &second, &mut out, less));
    bench.time("lower_bound", || lower_bound(exec, &sorted, &keys, &mut out));
    bench.time("upper_bound", || upper_bound(exec, &sorted, &keys, &mut out));
    bench.time("binary_search", || binary_search(exec, &sorted, &keys, &mut out));
    bench.time("lower_bound_by", || {
        Search::new(&sorted, &keys).by(less).lower_bound(exec, &mut out)
    });
    Ok(())
}
