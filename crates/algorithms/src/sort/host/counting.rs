//! The scalar heart of every pass: counting digits, and handing out places by digit.
//!
//! A processor that has seen a load hit an earlier store makes it wait for the addresses of all
//! earlier stores, and those addresses come from loads. Taking several places before storing to any
//! of them lets their latencies overlap.

use std::ops::AddAssign;

use super::tuning::BATCH;
use crate::cache;

/// Calls `take` with each digit, and then `put` with its index and what `take` gave. Each sees the
/// digits in order, but `take` runs up to [`BATCH`] digits ahead.
#[inline(always)]
pub(super) fn in_batches<P: Copy + Default>(
    digits: &[u32],
    mut take: impl FnMut(usize) -> P,
    mut put: impl FnMut(usize, P),
) {
    let (batches, rest) = digits.as_chunks::<BATCH>();
    for (number, &batch) in batches.iter().enumerate() {
        let mut places = [P::default(); BATCH];
        for member in 0..BATCH {
            places[member] = take(batch[member] as usize);
        }
        for (member, place) in places.into_iter().enumerate() {
            put(number * BATCH + member, place);
        }
    }
    for (member, &digit) in rest.iter().enumerate() {
        put(batches.len() * BATCH + member, take(digit as usize));
    }
}

/// Adds one to the count of each digit.
///
/// # Safety
///
/// Each digit has a count.
#[inline(never)]
pub(super) unsafe fn count<C: AddAssign + From<u8>>(digits: &[u32], counts: &mut [C]) {
    // SAFETY: the caller vouches for the index.
    in_batches(digits, |digit| *unsafe { counts.get_unchecked_mut(digit) } += 1.into(), |_, ()| {});
}

/// Moves `words[i]` to `to[cursors[digits[i]]]`, and advances that cursor.
///
/// # Safety
///
/// Each digit has a word and a cursor, which stays inside `to`.
#[inline(never)]
pub(super) unsafe fn distribute(
    digits: &[u32],
    words: &[u32],
    cursors: &mut [u32],
    to: &mut [u32],
) {
    // SAFETY: the caller vouches for the indices.
    unsafe {
        let take = |digit| {
            let cursor: &mut u32 = cursors.get_unchecked_mut(digit);
            std::mem::replace(cursor, *cursor + 1)
        };
        in_batches(digits, take, |index, place| {
            let place = to.as_mut_ptr().add(place as usize);
            cache::prefetch(place);
            place.write(*words.get_unchecked(index));
        });
    }
}
