//! Which CPU thread has which private copy.
//!
//! Any thread may run a kernel, so each has a token that no other ever has, and takes a seat in a
//! small hash table by it. Only that thread writes the seat from then on.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};

use granum::{AtomicView, DeviceType, MemorySpace, ViewRef, device};

use super::tuning::Copies;

/// Seats for each copy. With spare ones, a thread nearly always gets the one that it tries first.
const SPARE: usize = 4;
/// The words in a seat: a cache line.
const SEAT: usize = 8;

/// The words of a seat: its thread's token, and that again once the thread has a copy; the copy's
/// offset; the thread's updates until then.
const OWNER: usize = 0;
const READY: usize = 1;
const OFFSET: usize = 2;
const UPDATES: usize = 3;
/// The word, in the first seat, that counts the copies asked for.
const TAKEN: usize = 4;

/// No seat holds this, and free ones hold zero.
const NO_TOKEN: usize = usize::MAX;

thread_local! {
    static TOKEN: Cell<usize> = const { Cell::new(NO_TOKEN) };
}

fn token() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    if TOKEN.get() == NO_TOKEN {
        TOKEN.set(NEXT.fetch_add(1, Ordering::Relaxed));
    }
    TOKEN.get()
}

#[derive(Clone, Copy, DeviceType)]
pub(super) struct Seats<'a, M> {
    words: AtomicView<'a, usize, 1, M>,
    /// The number of seats, less one.
    mask: usize,
}

#[device]
impl<'a, M: MemorySpace> Seats<'a, M> {
    /// The zeros that the seats for so many copies take.
    #[host]
    pub fn words(copies: usize) -> usize {
        (copies * SPARE).next_power_of_two() * SEAT
    }

    #[host]
    pub fn new(words: AtomicView<'a, usize, 1, M>) -> Self {
        Self { words, mask: (words.len() / SEAT).wrapping_sub(1) }
    }

    /// How many copies threads took in earlier launches.
    pub fn taken(&self, copies: Copies) -> usize {
        // SAFETY: only a launch that takes no copy calls this.
        let words: ViewRef<'_, usize, 1, M> = unsafe { self.words.alias() };
        words[TAKEN].min(copies.count)
    }

    /// The offset of this thread's copy, if it has one by now. `start` fills a new one.
    #[host]
    #[inline(always)]
    pub fn own_copy(&self, copies: Copies, start: impl FnOnce(usize)) -> Option<usize> {
        let token = TOKEN.get();
        let seat = self.words.pointer().offset((token & self.mask) * SEAT);
        // SAFETY: the mask keeps the seat in range, and the words are accessed atomically.
        if unsafe { seat.offset(READY).load() } == token {
            // SAFETY: as above.
            return Some(unsafe { seat.offset(OFFSET).load() });
        }
        let (offset, is_new) = Self::look_further(self.words, copies)?;
        if is_new {
            start(offset);
        }
        Some(offset)
    }

    /// Finds or takes this thread's seat. Gives its copy's offset, and whether that is new.
    #[host]
    #[cold]
    #[inline(never)]
    fn look_further(words: AtomicView<'_, usize, 1, M>, copies: Copies) -> Option<(usize, bool)> {
        let (token, count) = (token(), words.len() / SEAT);
        let is_own = |seat: &usize| match words.load(seat + OWNER) {
            0 => words.compare_and_swap(seat + OWNER, 0, token) == 0,
            owner => owner == token,
        };
        let seat = (token..token + count).map(|seat| (seat & (count - 1)) * SEAT).find(is_own)?;
        if words.load(seat + READY) == token {
            return Some((words.load(seat + OFFSET), false));
        }
        let updates = words.load(seat + UPDATES);
        words.store(seat + UPDATES, updates + 1);
        let copy = (updates == copies.patience).then(|| words.fetch_add(TAKEN, 1));
        let offset = copy.filter(|&copy| copy < copies.count)? * copies.pitch;
        words.store(seat + OFFSET, offset);
        words.store(seat + READY, token);
        Some((offset, true))
    }
}
