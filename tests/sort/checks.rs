//! Inputs, and checks of a sort against the stable sort of `std`.

use std::cmp::Ordering;
use std::fmt::Debug;
use std::ops::Range;

use granum::algorithms::sort::{Order, RadixKey, Tune, Tuning};
use rand::rngs::StdRng;

use crate::*;

pub trait Key: RadixKey + Number + Sample {}
impl<K: RadixKey + Number + Sample> Key for K {}

/// Tiles of 192 items and digits of 4 bits, so that a few thousand items take every path. Up to
/// 8 tiles are merged.
pub const TINY: Tuning<4, 3> = Tuning::teams_of(64);

fn bits_of<K: Key>(key: K) -> u64 {
    granum::bit_cast::<K, K::Bits>(key).cast()
}

fn from_bits<K: Key>(bits: u64) -> K {
    granum::bit_cast::<K::Bits, K>(bits.cast())
}

/// NumPy's order.
fn compare<K: Key>(a: &K, b: &K) -> Ordering {
    let is_nan = |key: &K| key.partial_cmp(key).is_none();
    a.partial_cmp(b).unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)))
}

/// An order. Bit ranges are for unsigned keys.
#[derive(Clone, Debug, Default)]
pub struct By {
    pub descending: bool,
    pub bits: Option<Range<u32>>,
}

pub const UP: By = By { descending: false, bits: None };
pub const DOWN: By = By { descending: true, bits: None };

impl By {
    fn order(&self) -> Order {
        let order = if self.descending { Order::descending() } else { Order::ascending() };
        self.bits.clone().map_or(order, |bits| order.bits(bits))
    }

    /// Where each key of the sorted sequence comes from.
    pub fn origins<K: Key>(&self, keys: &[K]) -> Vec<u32> {
        let field =
            |key: K, bits: &Range<u32>| (u128::from(bits_of(key)) % (1 << bits.end)) >> bits.start;
        let mut origins: Vec<u32> = (0..keys.len() as u32).collect();
        origins.sort_by(|&a, &b| {
            let (a, b) = (keys[a as usize], keys[b as usize]);
            let by_bits = |bits| field(a, bits).cmp(&field(b, bits));
            let order = self.bits.as_ref().map_or_else(|| compare(&a, &b), by_bits);
            if self.descending { order.reverse() } else { order }
        });
        origins
    }
}

pub fn gather<T: Copy>(items: &[T], origins: &[u32]) -> Vec<T> {
    origins.iter().map(|&origin| items[origin as usize]).collect()
}

fn all_bits<K: Key>(keys: &[K]) -> Vec<u64> {
    keys.iter().map(|&key| bits_of(key)).collect()
}

/// Sorts keys alone, in place. Zeros, and NaNs, may change places among themselves.
pub fn check_keys<K: Key>(
    exec: &impl ExecutionSpace,
    keys: &[K],
    (by, tuning): (&By, impl Tune),
    case: impl Debug,
) -> Result<()> {
    let mut view = View::from_slice(exec, "keys", keys)?;
    RadixSort::new(&mut view).order(by.order()).tuning(tuning).run(exec)?;
    let canonical = |keys: Vec<K>| {
        let mut bits = all_bits(&keys);
        let mut rest = &mut bits[..];
        for ties in keys.chunk_by(|a, b| compare(a, b).is_eq()) {
            rest.split_off_mut(..ties.len()).expect("as many bits as keys").sort_unstable();
        }
        bits
    };
    let expected = canonical(gather(keys, &by.origins(keys)));
    assert_same(&canonical(view.to_vec()?), &expected, (std::any::type_name::<K>(), by, case));
    Ok(())
}

/// Sorts keys with their indices, out of place.
pub fn check_pairs<K: Key>(
    exec: &impl ExecutionSpace,
    keys: &[K],
    (by, tuning): (&By, impl Tune),
    case: impl Debug,
) -> Result<()> {
    let indices: Vec<u32> = (0..keys.len() as u32).collect();
    let (input, values) =
        (View::from_slice(exec, "keys", keys)?, View::from_slice(exec, "values", &indices)?);
    let mut sorted = View::zeros(exec, "sorted", [keys.len()])?;
    let mut moved = View::zeros(exec, "moved", [keys.len()])?;
    let sort = RadixSort::new((&input, &mut sorted)).values((&values, &mut moved));
    sort.order(by.order()).tuning(tuning).run(exec)?;
    let (origins, case) = (by.origins(keys), (std::any::type_name::<K>(), by, case));
    assert_same(&moved.to_vec()?, &origins, &case);
    assert_same(&all_bits(&sorted.to_vec()?), &all_bits(&gather(keys, &origins)), &case);
    assert_same(&all_bits(&input.to_vec()?), &all_bits(keys), &case);
    Ok(())
}

/// Keys that steer the sort down its different paths.
pub fn distributions<K: Key>(rng: &mut StdRng, len: usize) -> Vec<(&'static str, Vec<K>)> {
    let (uniform, width) = (samples::<K>(rng, len), 8 * size_of::<K>() as u32);
    let ascending = gather(&uniform, &UP.origins(&uniform));
    let pool: [u64; 256] = std::array::from_fn(|_| rng.random());
    let stray = |r: u64| if r >> 53 == 0 { (pool[0] ^ pool[r as usize % 3]) & 0xff } else { 0 };
    let mut draw =
        |bits: &dyn Fn(u64) -> u64| (0..len).map(|_| from_bits(bits(rng.random()))).collect();
    vec![
        ("any bits", draw(&|r| r)),
        ("all equal", draw(&|_| pool[0])),
        ("few distinct", draw(&|r| pool[r as usize % 5])),
        // The strays have no digit that the others lack, and a sample is likely to miss them.
        ("few and strays", draw(&|r| pool[r as usize % 3] ^ stray(r))),
        ("many repeats", draw(&|r| pool[r as usize % 256])),
        ("one common key", draw(&|r| if r >> 60 == 0 { pool[0] } else { r })),
        ("low byte", draw(&|r| r & 0xff)),
        ("constant middle", draw(&|r| r & !0xff00)),
        ("around zero", draw(&|r| (r as i64 >> (64 - width * 5 / 8)) as u64)),
        ("zipf", draw(&|r| u64::MAX / r.max(1))),
        // Each digit looks uniform, but the leading ones repeat each other: runs are far too long.
        ("echo", draw(&|r| ((r >> 60) * 0x1111_1111_1111_1100) | (r & 0xff))),
        ("byte echo", draw(&|r| ((r >> 56) * 0x0101_0101_0101_0000) | (r & 0xffff))),
        ("descending", ascending.iter().rev().copied().collect()),
        ("ascending", ascending),
        ("uniform", uniform),
    ]
}

/// The workspace of a sort of `len` contiguous keys `K` with values `V`.
pub fn workspace<K: Key, V: Plain>(exec: &impl ExecutionSpace, len: usize) -> usize {
    let keys = (constant(len, K::ZERO), consumer(len, kernel!(|_: usize, _: K| ())));
    let values =
        (constant(len, granum::zeroed::<V>()), consumer(len, kernel!(|_: usize, _: V| ())));
    let staging = |size: usize| (len * size).next_multiple_of(64);
    let all = RadixSort::new(keys).values(values).workspace_bytes(exec);
    all - staging(size_of::<K>()) - staging(size_of::<V>())
}
