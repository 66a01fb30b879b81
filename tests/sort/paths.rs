//! The lengths, keys and bits that lead down each of the sort's paths.

use granum::algorithms::sort::Automatic;
use rand::rngs::StdRng;

use crate::*;

/// Lengths on both sides of each switch of path, for keys `K` with values `V`.
fn switches<K: Key, V: Plain>(exec: &impl ExecutionSpace) -> Vec<usize> {
    // The shortest sorts need no workspace: one team does them, or a CPU's insertion sort.
    let lengths: Vec<usize> = (0..1 << 16).collect();
    let small = lengths.partition_point(|&len| workspace::<K, V>(exec, len) == 0) - 1;
    let kind = if is_slow(exec) { DeviceKind::Emulated } else { exec.properties().kind };
    let others: &[usize] = match kind {
        DeviceKind::Cpu => &[3, 64, 8191, 1 << 17],
        DeviceKind::Gpu => &[3, 8 * small, 1_000_000],
        DeviceKind::Emulated => &[3, 8 * small],
    };
    // Large GPUs take longer tiles from some millions of items on.
    let long = (exec.properties().kind == DeviceKind::Gpu).then_some(9_000_001);
    let both_sides = others.iter().chain([&small]).flat_map(|&len| [len, len + 1]);
    both_sides.chain([0, 1]).chain(long).collect()
}

suite! {
    fn special_floats_have_one_order_at_every_length(exec) {
        let tiny = f32::from_bits(1);
        let positive = [f32::NAN, f32::from_bits(0x7f80_0001), 0.0, f32::INFINITY, tiny, 1e-40];
        let rng = &mut rng(1);
        let mut draw = |len| -> Vec<f32> {
            let special = |rng: &mut StdRng| positive.get(rng.random_range(0..24)).copied();
            let key = |rng: &mut StdRng| special(rng).unwrap_or_else(|| f32::sample(rng));
            (0..len).map(|_| if rng.random() { key(rng) } else { -key(rng) }).collect()
        };
        for len in switches::<f32, ()>(exec) {
            check_keys(exec, &draw(len), (&UP, Automatic), len)?;
        }
        for len in switches::<f32, u32>(exec) {
            check_pairs(exec, &draw(len), (if len % 2 == 0 { &UP } else { &DOWN }, Automatic), len)?;
        }
    }

    fn keys_of_any_distribution_sort_at_every_length(exec) {
        for len in switches::<u32, ()>(exec) {
            let is_long = len > if is_reduced(exec) { 20_000 } else { 1_000_000 };
            let all = distributions::<u32>(&mut rng(len as u64), len);
            for (name, keys) in all.into_iter().step_by(if is_long { 7 } else { 1 }) {
                check_keys(exec, &keys, (if len % 2 == 0 { &DOWN } else { &UP }, Automatic), name)?;
            }
        }
    }

    fn tiny_tiles_take_every_path(exec) {
        for len in [192, 193, 1536, 1537, if is_reduced(exec) { 3000 } else { 40_000 }] {
            let (rng, by) = (&mut rng(len as u64), if len % 2 == 0 { &DOWN } else { &UP });
            for (name, keys) in distributions::<u32>(rng, len) {
                check_keys(exec, &keys, (by, TINY), name)?;
            }
            for (name, keys) in distributions::<u64>(rng, len) {
                check_pairs(exec, &keys, (by, TINY), name)?;
            }
        }
    }

    fn reals_sort_whatever_lies_outside_their_usual_range(exec) {
        let (len, rng) = (if is_reduced(exec) { 3000 } else { 40_000 }, &mut rng(12));
        let strays = [f32::NAN, -f32::NAN, f32::INFINITY, f32::MIN, -0.0, 0.0, 1e-42, 1001.0];
        for (name, mut keys) in distributions::<f32>(rng, len) {
            check_pairs(exec, &keys, (&UP, TINY), name)?;
            strays.iter().for_each(|&stray| keys[rng.random_range(0..len)] = stray);
            check_pairs(exec, &keys, (&DOWN, TINY), name)?;
        }
    }

    fn keys_of_every_width_sort_alone_and_in_pairs(exec) {
        let len = if is_reduced(exec) { 80_001 } else { 300_001 };
        let (rng, step) = (&mut rng(2), if is_reduced(exec) { 14 } else { 1 });
        macro_rules! each {
            ($($check:ident $ty:ty, $by:ident;)*) => {$(
                for (name, keys) in distributions::<$ty>(rng, len).into_iter().step_by(step) {
                    $check(exec, &keys, (&$by, Automatic), name)?;
                }
            )*};
        }
        each!(check_keys u8, UP; check_keys i64, DOWN;);
        if !skips_rows(exec) {
            each!(check_keys f16, DOWN; check_keys f64, UP; check_keys i32, UP;);
            each!(check_pairs i16, DOWN; check_pairs u32, UP; check_pairs u64, DOWN;);
        }
    }

    fn only_the_chosen_bits_count(exec) {
        let rng = &mut rng(3);
        if !skips_rows(exec) {
            let (keys, by) = (samples::<u64>(rng, 1_000_000), By { bits: Some(7..64), ..UP });
            check_pairs(exec, &keys, (&by, Automatic), "a million")?;
            check_keys(exec, &keys, (&by, Automatic), "a million")?;
        }
        for (bits, descending) in [(7..64, false), (3..22, true), (9..10, false), (64..64, true)] {
            let by = By { descending, bits: Some(bits.clone()) };
            let low = By { descending, bits: Some(bits.start / 2..bits.end / 2) };
            for len in [150, 1000, 3500] {
                check_pairs(exec, &samples::<u64>(rng, len), (&by, TINY), len)?;
                check_keys(exec, &samples::<u32>(rng, len), (&low, TINY), len)?;
            }
        }
    }

    #[ignore = "needs 9 GB of memory"]
    fn more_bytes_than_a_word_counts(exec) {
        const LEN: usize = (1 << 32) + (1 << 20) + 77;
        // With a period of 1 all keys differ from their neighbours. With the other, more keys than a
        // word counts are 200.
        for period in [1_usize, 1 << 14] {
            let mut keys = View::<u8, 1, _>::zeros(exec, "keys", [LEN])?;
            exec.parallel_for(&mut keys, kernel!(|i, key| {
                *key = if i % period == 0 { (i / period * 77) as u8 } else { 200 };
            }))?;
            sort(exec, &mut keys)?;
            let (mut counts, cycling) = ([0; 256], LEN.div_ceil(period));
            (0..256).for_each(|step| counts[step * 77 % 256] = (cycling - step).div_ceil(256));
            counts[200] += LEN - cycling;
            let bounds: Vec<usize> = (0..=256).map(|key| counts[..key].iter().sum()).collect();
            let bounds = View::from_slice(exec, "bounds", &bounds)?;
            let is_misplaced = kernel!(|i: usize| {
                (i < bounds[keys[i] as usize] || i >= bounds[keys[i] as usize + 1]) as usize
            });
            assert_eq!(exec.parallel_reduce(0..LEN, Sum, is_misplaced)?, 0, "period {period}");
        }
    }

    #[ignore = "needs 36 GB of memory"]
    fn more_keys_than_a_word_counts(exec) {
        // An odd multiplier permutes the words, so each comes once, and the first `EXTRA` twice.
        const EXTRA: usize = 12_345;
        let scramble = kernel!(|i: usize| (i as u32).wrapping_mul(0x9e37_79b1));
        let mut twice: Vec<u32> = (0..EXTRA).map(|i| scramble.run((i,))).collect();
        twice.sort_unstable();
        let twice = View::from_slice(exec, "twice", &twice)?;
        let mut keys = View::<u32, 1, _>::zeros(exec, "keys", [(1 << 32) + EXTRA])?;
        exec.parallel_for(&mut keys, kernel!(|i, key| *key = scramble.call(i)))?;
        sort(exec, &mut keys)?;
        let steps = kernel!(|i: usize| (keys[i + 1] == keys[i] + 1) as usize);
        assert_eq!(exec.parallel_reduce(0..keys.len() - 1, Sum, steps)?, u32::MAX as usize);
        let repeated = kernel!(|i: usize| (keys[twice[i] as usize + i + 1] == twice[i]) as usize);
        assert_eq!(exec.parallel_reduce(0..EXTRA, Sum, repeated)?, EXTRA);
    }
}
