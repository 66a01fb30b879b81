//! What a team does to a tile in a user's kernel, with its load and store.

use anyhow::Result;
use granum::algorithms::team::Arrangement::{Blocked, WarpStriped};
use granum::algorithms::team::radix_rank;
use granum::prelude::*;

use crate::input::Distribution::Uniform;
use crate::input::keys;
use crate::measure::{Outcome, digest, time};
use crate::programs::TILES;
use crate::table::{Table, ask};

const LEN: usize = 1 << 26;
const TEAM: usize = 256;

type Words<E> = View<u32, 1, <E as granum::space::Backend>::Memory>;
type Launch<E> = fn(&E, &Words<E>, &mut Words<E>) -> granum::Result<()>;

pub fn gpu<E: ExecutionSpace>(table: &mut Table<E>) {
    let rows: [(_, _, Launch<E>); _] = [
        ("team_sort_256x4", LEN, sort::<4, E>),
        ("team_sort_256x8", LEN, sort::<8, E>),
        ("team_sum_256x8", LEN / TEAM / 8, sum::<8, E>),
        ("team_scan_256x4", LEN, scan::<4, E>),
        ("team_rank_256x8", LEN, rank::<8, E>),
    ];
    for (name, outputs, launch) in rows {
        let peer = ask("CUB", TILES, format!("{name} {LEN}"));
        table.add(format!("{name}_2^26"), peer, move |exec| measure(exec, outputs, launch));
    }
}

fn measure<E: ExecutionSpace>(exec: &E, outputs: usize, launch: Launch<E>) -> Result<Outcome> {
    let (keys, mut output) =
        (keys(exec, Uniform, 0, LEN)?, View::zeros(exec, "output", [outputs])?);
    let time = time(exec, || launch(exec, &keys, &mut output))?;
    Ok(Outcome::new(time, digest(exec, &output)?))
}

fn sort<const N: usize, E: ExecutionSpace>(
    exec: &E,
    keys: &Words<E>,
    output: &mut Words<E>,
) -> granum::Result<()> {
    exec.parallel_for(
        Teams::over(output.chunks_mut(TEAM * N), TEAM),
        kernel!(|team, mut chunk| {
            let mut tile: Private<[u32; N]> =
                Blocked.load(team, &keys, team.rank() * TEAM * N, None);
            team.sort_by(&mut tile, None, |a, b| a < b);
            Blocked.store(team, &mut chunk, 0, None, &tile);
        }),
    )
}

#[device]
fn running_sums<const N: usize>(mut items: [u32; N], mut sum: u32) -> [u32; N] {
    #[unroll]
    for item in 0..N {
        sum += items[item];
        items[item] = sum;
    }
    items
}

fn sum<const N: usize, E: ExecutionSpace>(
    exec: &E,
    keys: &Words<E>,
    output: &mut Words<E>,
) -> granum::Result<()> {
    exec.parallel_for(
        Teams::over(output, TEAM),
        kernel!(|team, total| {
            let tile: Private<[u32; N]> = Blocked.load(team, &keys, team.rank() * TEAM * N, None);
            let sums = team.map(|lane| running_sums(tile[lane], 0)[N - 1]);
            *total = team.reduce_lanes(&sums, |a, b| a + b);
        }),
    )
}

fn scan<const N: usize, E: ExecutionSpace>(
    exec: &E,
    keys: &Words<E>,
    output: &mut Words<E>,
) -> granum::Result<()> {
    exec.parallel_for(
        Teams::over(output.chunks_mut(TEAM * N), TEAM),
        kernel!(|team, mut chunk| {
            let tile: Private<[u32; N]> = Blocked.load(team, &keys, team.rank() * TEAM * N, None);
            let sums = team.map(|lane| running_sums(tile[lane], 0)[N - 1]);
            let (before, _) = team.scan_lanes(&sums, 0, |a, b| a + b);
            let scanned = team.map(|lane| running_sums(tile[lane], before[lane]));
            Blocked.store(team, &mut chunk, 0, None, &scanned);
        }),
    )
}

fn rank<const N: usize, E: ExecutionSpace>(
    exec: &E,
    keys: &Words<E>,
    output: &mut Words<E>,
) -> granum::Result<()> {
    exec.parallel_for(
        Teams::over(output.chunks_mut(TEAM * N), TEAM),
        kernel!(|team, mut chunk| {
            let order = WarpStriped(team.warp_width());
            let tile: Private<[u32; N]> = order.load(team, &keys, team.rank() * TEAM * N, None);
            order.store(team, &mut chunk, 0, None, &radix_rank(team, 8, &tile, None));
        }),
    )
}
