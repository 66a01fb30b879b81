//! Lists of segments for the tests of segmented algorithms.

use std::ops::{Range, RangeInclusive};

use granum::prelude::*;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use crate::common::{Error, Result, Rng};

pub type List = Vec<Range<usize>>;

/// Segments that cover `0..len`, with the lengths that `length` draws. The last is cut short.
pub fn covering(len: usize, mut length: impl FnMut() -> usize) -> List {
    let (mut list, mut begin) = (Vec::new(), 0);
    while begin < len {
        let end = len.min(begin + length());
        list.push(begin..end);
        begin = end;
    }
    list
}

pub fn uniform(rng: &mut StdRng, len: usize, lengths: RangeInclusive<usize>) -> List {
    covering(len, || rng.random_range(lengths.clone()))
}

/// Lengths of every magnitude up to a third of `len`.
pub fn mixed(rng: &mut StdRng, len: usize) -> List {
    covering(len, || {
        let magnitude = (len as f64 / 3.0).max(2.0).powf(rng.random::<f64>().powi(3));
        rng.random_range(0..=magnitude as usize)
    })
}

/// Most of `list`, in random order.
pub fn scattered(rng: &mut StdRng, mut list: List) -> List {
    list.retain(|_| rng.random_ratio(3, 4));
    list.shuffle(rng);
    list
}

/// The begin and end offsets of `list`.
pub fn offsets<E: ExecutionSpace, O: Integer>(
    exec: &E,
    list: &[Range<usize>],
) -> Result<[View<O, 1, E::Memory>; 2]> {
    let (begins, ends): (Vec<O>, Vec<O>) =
        list.iter().map(|segment| (segment.start.cast::<O>(), segment.end.cast::<O>())).unzip();
    Ok([View::from_slice(exec, "begins", &begins)?, View::from_slice(exec, "ends", &ends)?])
}

/// The items that [`bad_lists`] are for.
pub const BAD_LEN: usize = 20_000;

/// Bad segments, and what the error says of each.
#[allow(clippy::reversed_empty_ranges, reason = "a reversed segment is one of the faults")]
pub fn bad_lists() -> Vec<(List, &'static str)> {
    let minus_one = usize::MAX;
    vec![
        (vec![0..10, 30..20], "ends before it begins"),
        (vec![0..10, 10..BAD_LEN + 1], "out of range"),
        (vec![0..10, BAD_LEN + 1..BAD_LEN + 1], "out of range"),
        (vec![minus_one..5, 5..9], "out of range"),
        (vec![0..10, 9..20], "overlap"),
        (vec![7..8, 100..200, 7..8], "overlap"),
        (vec![10_000..10_001, 0..0, 0..BAD_LEN], "overlap"),
        (vec![9_000..BAD_LEN, 0..9_001], "overlap"),
        (vec![0..BAD_LEN; 300], "overlap"),
        (vec![0..2_000; 3_000], "overlap"),
    ]
}

/// Checks that `call`, or the fence after it, reports a fault with these words.
#[track_caller]
pub fn assert_refused(exec: &impl ExecutionSpace, call: Result<()>, words: &str) {
    match call.and_then(|()| exec.fence()) {
        Err(error @ Error::Fault { .. }) => assert!(error.to_string().contains(words), "{error}"),
        other => panic!("expected a fault with {words:?}, not {other:?}"),
    }
}
