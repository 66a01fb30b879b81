//! The team primitives that the sort is made of.

use granum::algorithms::team::{Arrangement, radix_rank};

use crate::*;

suite! {
    fn tiles_change_arrangement_and_spare_what_is_not_valid(exec) {
        let items = samples::<u32>(&mut rng(10), 300);
        let input = View::from_slice(exec, "input", &items)?;
        // Lanes whose items are aligned move them as vectors.
        for (first, valid) in [(0, 256), (1, 256), (4, 101), (7, 0)] {
            let mut output = View::<u32, 2, _>::zeros(exec, "output", [2, 300])?;
            exec.parallel_for(Teams::over(output.rows_mut(), 64), kernel!(|team, mut row| {
                let (blocked, striped) = (Arrangement::Blocked, Arrangement::Striped);
                let tile: Private<[u32; 4]> = blocked.load(team, &input, first, Some(valid));
                match team.rank() {
                    0 => blocked.store(team, &mut row, first, Some(valid), &tile),
                    _ => striped.store(team, &mut row, first, None, &tile),
                }
            }))?;
            let mut expected = [0; 600];
            for at in 0..valid {
                expected[first + at] = items[first + at];
                expected[300 + first + at % 4 * 64 + at / 4] = items[first + at];
            }
            assert_same(&output.to_vec()?, &expected, (first, valid));
        }
        let past_the_end = exec.parallel_for(Teams::new(1, 64), kernel!(|team| {
            let _: Private<[u32; 4]> = Arrangement::Striped.load(team, &input, 45, None);
        }));
        assert!(matches!(past_the_end.and_then(|()| exec.fence()), Err(Error::Fault { .. })));
    }

    fn a_teams_radix_rank_is_stable(exec) {
        for len in [1_usize, 200, 320] {
            let digits = samples::<u32>(&mut rng(11), len);
            let input = View::from_slice(exec, "digits", &digits)?;
            let mut ranks = View::<u32, 1, _>::zeros(exec, "ranks", [len])?;
            exec.parallel_for(Teams::over(ranks.chunks_mut(len), 64), kernel!(|team, mut ranks| {
                let (order, valid) = (Arrangement::WarpStriped(team.warp_width()), Some(len));
                let tile: Private<[u32; 5]> = order.load(team, &input, 0, valid);
                order.store(team, &mut ranks, 0, valid, &radix_rank(team, 3, &tile, valid));
            }))?;
            let origins = By { bits: Some(0..3), ..UP }.origins(&digits);
            assert_same(&gather(&ranks.to_vec()?, &origins), &Vec::from_iter(0..len as u32), len);
        }
    }
}
