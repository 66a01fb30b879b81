//! Teams, scratch memory and warps.

mod common;

use common::*;
use granum::prelude::*;

/// What each lane learns from each collective of its warp.
#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Seen {
    position: [usize; 4],
    shuffled: [(u64, i8); 5],
    broadcast: (u64, i8),
    ballot: u64,
    peers: u64,
    /// Decimal digits, in the order in which they were combined.
    scanned: [u64; 3],
}

/// Appends the digits of `b` to those of `a`, keeping the last nine. It does not commute.
#[device]
fn append(a: (u64, u64), b: (u64, u64)) -> (u64, u64) {
    ((a.0 * b.1 + b.0) % 1_000_000_000, a.1 * b.1 % 1_000_000_000)
}

fn digits(items: &[(u64, i8)]) -> u64 {
    items.iter().fold(0, |number, item| (number * 10 + item.0 % 10) % 1_000_000_000)
}

fn warps<const WIDTH: usize>(exec: &impl ExecutionSpace, team_size: usize) -> Result<()> {
    let (len, rng) = (3 * team_size, &mut rng(WIDTH as u64));
    let items: Vec<(u64, i8)> = (0..len).map(|_| rng.random()).collect();
    let (x, mut seen) =
        (View::from_slice(exec, "x", &items)?, View::<Seen, 1, _>::zeros(exec, "seen", [len])?);
    let (out, far) = (seen.raw(), 5);
    exec.parallel_for(
        Teams::new(3, team_size),
        kernel!(|team| {
            let mut values = team.map(|lane| x[team.rank() * team.size() + lane.rank()]);
            let mut results = team.private(granum::zeroed::<Seen>());
            team.update_warps(WIDTH, (&mut values, &mut results), |warp, (values, results)| {
                let any = warp.shuffle(values, &warp.map(|lane| (values[lane].0 >> 8) as usize));
                let (xor, up) = (warp.shuffle_xor(values, 33 % WIDTH), warp.shuffle_up(values, 3));
                let (down, by_variable) =
                    (warp.shuffle_down(values, 9), warp.shuffle_up(values, far));
                let broadcast = warp.broadcast(values, warp.rank() + 7);
                let ballot = warp.ballot(&warp.map(|lane| values[lane].1 < 0));
                let peers = warp.match_any(&warp.map(|lane| values[lane].0 as u32), 2);
                let digit = warp.map(|lane| (values[lane].0 % 10, 10));
                let (before, total) = warp.scan_lanes(&digit, (0, 1), |a, b| append(a, b));
                let reduced = warp.reduce_lanes(&digit, |a, b| append(a, b));
                warp.update(results, |lane, seen| {
                    *seen = Seen {
                        position: [lane.rank(), lane.team_rank(), warp.rank(), warp.count()],
                        shuffled: [any[lane], xor[lane], up[lane], down[lane], by_variable[lane]],
                        broadcast,
                        ballot,
                        peers: peers[lane],
                        scanned: [before[lane].0, total.0, reduced.0],
                    }
                });
            });
            // SAFETY: each lane writes an element of its own.
            team.for_each_lane(|lane| unsafe {
                out.write(team.rank() * team.size() + lane.rank(), results[lane])
            });
        }),
    )?;

    let expected = (0..len).map(|i| {
        let (rank, warp_rank, warp) =
            (i % WIDTH, i % team_size / WIDTH, &items[i / WIDTH * WIDTH..][..WIDTH]);
        let mask = |test: &dyn Fn(&(u64, i8)) -> bool| {
            (0..WIDTH).map(|j| u64::from(test(&warp[j])) << j).sum()
        };
        let sources = [
            (items[i].0 >> 8) as usize % WIDTH,
            rank ^ (33 % WIDTH),
            rank.wrapping_sub(3),
            rank + 9,
            rank.wrapping_sub(far),
        ];
        Seen {
            position: [rank, i % team_size, warp_rank, team_size / WIDTH],
            shuffled: sources.map(|source| *warp.get(source).unwrap_or(&items[i])),
            broadcast: warp[(warp_rank + 7) % WIDTH],
            ballot: mask(&|item| item.1 < 0),
            peers: mask(&|item| item.0 % 4 == items[i].0 % 4),
            scanned: [digits(&warp[..rank]), digits(warp), digits(warp)],
        }
    });
    assert_same(&seen.to_vec()?, &expected.collect::<Vec<_>>(), WIDTH);
    Ok(())
}

suite! {
    fn warps_of_1(exec) { warps::<1>(exec, 7)? }
    fn warps_of_4(exec) { warps::<4>(exec, 44)? }
    fn warps_of_16(exec) { warps::<16>(exec, 48)? }
    fn warps_of_32(exec) { warps::<32>(exec, 96)? }
    fn warps_of_64(exec) { warps::<64>(exec, 128)? }

    fn warps_of_one_team_can_run_for_different_times(exec) {
        let mut steps = View::<usize, 1, _>::zeros(exec, "steps", [16])?;
        let out = steps.atomic();
        exec.parallel_for(Teams::new(1, 64), kernel!(|team| team.for_each_warp(4, |warp| {
            let mut values = warp.map(|lane| lane.rank());
            for _ in 0..warp.rank() {
                values = warp.shuffle_xor(&values, 1);
                out.fetch_add(warp.rank(), warp.broadcast(&values, 0) + 10);
            }
        })))?;
        assert_eq!(steps.to_vec()?, (0..16_usize).map(|n| 10 * n + n.div_ceil(2)).collect::<Vec<_>>());
    }

    fn teams_of_any_size_reduce_and_scan_in_order(exec) {
        let items: Vec<(u64, i8)> = (0..300).map(|i| (i * i / 7, 0)).collect();
        let x = View::from_slice(exec, "x", &items)?;
        let sizes: &[usize] = if is_reduced(exec) { &[3, 96] } else { &[1, 3, 32, 96, 250, 512] };
        for &size in sizes {
            let mut results = View::zeros(exec, "results", [2, 302])?;
            let order = Fold::new((0, 1), kernel!(|a, b| append(a, b)));
            exec.parallel_for(Teams::over(results.rows_mut(), size), kernel!(|team, mut row| {
                let (first, out) = (team.rank(), row.atomic());
                let digit = |i: usize| (x[i].0 % 10, 10);
                let total = team.scan(first..300, order, digit, |i, sum| out.store(i, sum.exclusive.0));
                (row[300], row[301]) = (total.0, team.reduce(first..300, order, digit).0);
            }))?;
            let expected = (0..2).flat_map(|first| (0..302).map(move |i| (first, i.clamp(first, 300))));
            let expected: Vec<_> = expected.map(|(first, i)| digits(&items[first..i])).collect();
            assert_same(&results.to_vec()?, &expected, size);
        }
    }

    fn uniform_code_has_its_effects_once(exec) {
        let mut tickets = View::<u32, 1, _>::zeros(exec, "tickets", [2])?;
        let mut results = View::from_slice(exec, "results", &[(5_u32, 0_u32); 40])?;
        let counter = tickets.atomic();
        exec.parallel_for(Teams::over(&mut results, 64), kernel!(|team, result| {
            result.0 += 1;
            result.0 *= 2;
            let ticket = counter.fetch_add(0, 1);
            let again = team.single(|| counter.fetch_add(1, 1) * 0 + ticket);
            result.1 = team.reduce(0..64, Max, |_| ticket + again) / 2;
        }))?;
        let mut results = results.to_vec()?;
        results.sort_unstable();
        assert_eq!((tickets.to_vec()?, results), (vec![40, 40], (0..40).map(|i| (12, i)).collect()));
    }

    fn scratch_starts_zeroed_and_is_shared(exec) {
        let mut results = View::zeros(exec, "results", [30])?;
        exec.parallel_for(Teams::over(&mut results, 48), kernel!(|team, result| {
            {
                let mut litter = team.scratch::<u64>(100);
                team.for_each_mut(&mut litter, |_, x| *x = u64::MAX);
            }
            let mut counts = team.scratch::<u32>(5);
            let mut weights = team.scratch::<f32>(1);
            let (bins, weight) = (counts.atomic(), weights.atomic());
            team.for_each(0..100 + team.rank(), |i| {
                bins.fetch_add(i % 5, 1);
                weight.fetch_add(0, 0.5);
            });
            *result = (counts[0], counts[4], weights[0]);
        }))?;
        let expected = (100..130_u32).map(|n| (n.div_ceil(5), n / 5, n as f32 / 2.0));
        assert_eq!(results.to_vec()?, expected.collect::<Vec<_>>());
    }

    fn scratch_buffers_can_be_swapped(exec) {
        let mut row = View::zeros(exec, "row", [11])?;
        exec.parallel_for(Teams::over(row.chunks_mut(11), 8), kernel!(|team, mut row| {
            let (mut old, mut new) = (team.scratch::<u32>(11), team.scratch(11));
            old[0] = 1;
            for _ in 0..10 {
                team.for_each_mut(&mut new, |k, x| *x = old[k] + if k > 0 { old[k - 1] } else { 0 });
                std::mem::swap(&mut old, &mut new);
            }
            team.for_each_mut(&mut row, |k, x| *x = old[k]);
        }))?;
        assert_eq!(row.to_vec()?, [1, 10, 45, 120, 210, 252, 210, 120, 45, 10, 1]);
    }

    fn vectors_move_whole(exec) {
        let items: Vec<u16> = (0..64).collect();
        let (x, mut y) = (View::from_slice(exec, "x", &items)?, View::<u16, 1, _>::zeros(exec, "y", [64])?);
        let out = y.raw();
        // SAFETY: each lane has eight elements of its own, at a multiple of 16 bytes.
        exec.parallel_for(Teams::new(1, 8), kernel!(|team| unsafe {
            let mut tile = team.uninitialized_scratch::<u16>(64);
            let tile = tile.raw();
            team.for_each(0..8, |i| tile.pointer_to(8 * i).write_vector(x.pointer_to(8 * i).read_vector::<8>()));
            team.for_each(0..8, |i| out.pointer_to(8 * i).write_vector(tile.pointer_to(56 - 8 * i).read_vector::<8>()));
        }))?;
        assert_eq!(y.to_vec()?, items.chunks(8).rev().flatten().copied().collect::<Vec<_>>());
    }

    fn a_gpu_refuses_teams_and_scratch_past_its_limits(exec) {
        assert!(exec.parallel_for(Teams::new(1, 0), kernel!(|_| ())).is_err());
        let properties = exec.properties();
        let large = kernel!(|team: Team| team.scratch::<u8>(60_000)[59_999]);
        let outcomes = [
            (exec.parallel_reduce(Teams::new(1, 64), Sum, large), 60_000 <= properties.scratch_bytes),
            (exec.parallel_reduce(Teams::new(1, 64).large_scratch(), Sum, large), 60_000 <= properties.large_scratch_bytes),
            (exec.parallel_reduce(Teams::new(1, 4096), Sum, kernel!(|_| 0)), 4096 <= properties.max_team_size),
        ];
        for (outcome, fits) in outcomes {
            let runs = fits || properties.kind == DeviceKind::Cpu;
            assert!(if runs { outcome == Ok(0) } else { matches!(outcome, Err(Error::Unsupported { .. })) }, "{outcome:?}");
        }
    }
}
