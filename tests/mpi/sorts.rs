//! The sort across ranks, against a stable sort of all ranks' items.

use granum::mpi::Comm;
use granum::prelude::*;
use granum::share;
use rand::rngs::StdRng;

use crate::common::*;

type Draw = fn(&mut StdRng, usize) -> f32;

const DRAWS: [(&str, Draw); 6] = [
    ("uniform", |rng, _| f32::sample(rng)),
    ("equal", |_, _| 3.0),
    ("greatest", |_, _| f32::NAN),
    ("skewed", |rng, _| (1.0 / rng.random::<f32>()).floor()),
    ("reversed", |_, i| -(i as f32)),
    ("special", |rng, _| {
        [0.0, -0.0, f32::NAN, -f32::NAN, f32::INFINITY, -1.0][rng.random_range(0..6)]
    }),
];

pub fn all<E: ExecutionSpace>(exec: &E, comm: &Comm) -> Result<()> {
    let (rank, size) = (comm.rank(), comm.size());
    let many = if is_reduced(exec) { 100 } else { 3000 };
    // How many items each rank starts with.
    let starts: [&dyn Fn(usize) -> usize; 4] = [
        &|rank| many + 7 * rank,
        &|rank| if rank == size - 1 { many } else { 0 },
        &|rank| rank % 2,
        &|_| 0,
    ];
    let mut rng = StdRng::seed_from_u64(7);
    for (start, len) in starts.iter().enumerate() {
        let (first, total): (usize, usize) = ((0..rank).map(len).sum(), (0..size).map(len).sum());
        let (own, part) = (first..first + len(rank), share(total, size, rank));
        for (name, draw) in DRAWS {
            let mut pairs: Vec<_> = (0..total).map(|i| (draw(&mut rng, i), i as u32)).collect();
            let (keys, values): (Vec<_>, Vec<_>) = pairs[own.clone()].iter().copied().unzip();
            let (keys, values) = (
                View::from_slice(exec, "keys", &keys)?,
                View::from_slice(exec, "values", &values)?,
            );
            let (keys, values) = comm.sort_by_key(exec, &keys, &values)?;
            pairs.sort_by(|(a, _), (b, _)| a.partial_cmp(b).unwrap_or(a.is_nan().cmp(&b.is_nan())));
            let bits = |(key, value): (f32, u32)| (key.to_bits(), value);
            let found: Vec<_> =
                keys.to_vec()?.into_iter().zip(values.to_vec()?).map(bits).collect();
            let expected: Vec<_> = pairs[part.clone()].iter().copied().map(bits).collect();
            assert_same(&found, &expected, (name, start));
        }

        // Keys alone, strided, and at both ends of 64 bits.
        let mut keys = samples::<i64>(&mut rng, total);
        keys.iter_mut()
            .step_by(2)
            .for_each(|key| *key = if *key < 0 { i64::MIN } else { i64::MAX });
        let spaced: Vec<_> = keys[own].iter().flat_map(|&key| [key, 0]).collect();
        let spaced = View::from_slice(exec, "keys", &spaced)?;
        let sorted = comm.sort(exec, &spaced.subview(Step(.., 2))?)?;
        keys.sort();
        assert_same(&sorted.to_vec()?, &keys[part], start);
    }
    Ok(())
}
