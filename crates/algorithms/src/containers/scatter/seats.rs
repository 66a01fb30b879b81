//! Which CPU thread has which private copy.
//!
//! Any thread may run a kernel, so each has a token that no other ever has, and takes a seat in a
//! small hash table by it. Only that thread writes the seat from then on.

use std::cell::Cell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use granum::language::{Packer, Type};
use granum::memory::Pointer;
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
/// A note that no thread takes for its own.
const NOBODY: (usize, usize) = (0, 0);

thread_local! {
    static TOKEN: Cell<usize> = const { Cell::new(NO_TOKEN) };
}

fn token() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    if TOKEN.get() == NO_TOKEN {
        TOKEN.set(NEXT.fetch_add(1, Relaxed));
    }
    TOKEN.get()
}

#[derive(Clone, Copy, DeviceType)]
pub(super) struct Seats<'a, M> {
    words: AtomicView<'a, usize, 1, M>,
    hall: Hall,
}

/// The seats as a CPU sees them. A GPU sees nothing.
#[derive(Clone, Copy)]
struct Hall {
    words: Pointer<usize>,
    /// The number of seats, less one; `None` if they are not in host memory.
    mask: Option<usize>,
    /// The token of the thread that has detached this, if it had a copy by then, and its offset.
    noted: (usize, usize),
}

impl Hall {
    /// The offset of the copy of the thread with this token, if it is in its first choice of seat.
    #[inline(always)]
    fn ready(&self, token: usize) -> Option<usize> {
        let seat = self.words.offset((token & self.mask?) * SEAT);
        // SAFETY: the mask keeps the seat in range, and the words are accessed atomically.
        unsafe { (seat.offset(READY).load() == token).then(|| seat.offset(OFFSET).load()) }
    }
}

// SAFETY: device code never looks into it.
unsafe impl DeviceType for Hall {
    fn device_type() -> Type {
        <()>::device_type()
    }

    fn pack<'p>(&'p self, _: &mut impl Packer<'p>) {}

    fn pack_absent<'p>(_: &mut impl Packer<'p>) {}

    /// Each native loop detaches its own copy of its kernel, and so looks the seat up only once.
    #[inline(always)]
    unsafe fn detach(&mut self) {
        let token = TOKEN.get();
        self.noted = self.ready(token).map_or(NOBODY, |offset| (token, offset));
    }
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
        let mask = (words.len() / SEAT).checked_sub(1).filter(|_| M::HOST);
        Self { words, hall: Hall { words: words.pointer(), mask, noted: NOBODY } }
    }

    /// How many copies threads took in earlier launches.
    ///
    /// # Safety
    ///
    /// This launch takes no copy.
    pub unsafe fn taken(&self, copies: Copies) -> usize {
        // SAFETY: the caller rules out a race.
        let words: ViewRef<'_, usize, 1, M> = unsafe { self.words.alias() };
        words[TAKEN].min(copies.count)
    }

    /// The offset of this thread's copy, if it has one by now. `start` fills a new one.
    #[host]
    #[inline(always)]
    pub fn own_copy(&self, copies: Copies, start: impl FnOnce(usize)) -> Option<usize> {
        let (token, Hall { words, mask, noted }) = (TOKEN.get(), self.hall);
        if noted.0 == token {
            return Some(noted.1);
        }
        if let Some(offset) = self.hall.ready(token) {
            return Some(offset);
        }
        let Copies { count, pitch, patience } = copies;
        // SAFETY: those are the words and their mask.
        let (offset, is_new) = unsafe { look_further(words, mask?, count, pitch, patience) }?;
        if is_new {
            start(offset);
        }
        Some(offset)
    }
}

/// Finds or takes this thread's seat. Gives its copy's offset, and whether that is new.
///
/// The arguments are scalars, since a kernel's loop would store structs for it at every update.
///
/// # Safety
///
/// `words` and `mask` are those of live [`Seats`] in host memory.
#[cold]
#[inline(never)]
unsafe fn look_further(
    words: Pointer<usize>,
    mask: usize,
    count: usize,
    pitch: usize,
    patience: usize,
) -> Option<(usize, bool)> {
    // SAFETY: there are that many words, and they are accessed only atomically.
    let words: &[AtomicUsize] =
        unsafe { std::slice::from_raw_parts(words.as_ptr().cast(), (mask + 1) * SEAT) };
    let token = token();
    let is_own = |seat: &&[AtomicUsize]| match seat[OWNER].load(Relaxed) {
        0 => seat[OWNER].compare_exchange(0, token, Relaxed, Relaxed).is_ok(),
        owner => owner == token,
    };
    let seat = (token..=token + mask).map(|seat| &words[(seat & mask) * SEAT..]).find(is_own)?;
    if seat[READY].load(Relaxed) == token {
        return Some((seat[OFFSET].load(Relaxed), false));
    }
    let updates = seat[UPDATES].load(Relaxed);
    seat[UPDATES].store(updates + 1, Relaxed);
    let copy = (updates == patience).then(|| words[TAKEN].fetch_add(1, Relaxed));
    let offset = copy.filter(|&copy| copy < count)? * pitch;
    seat[OFFSET].store(offset, Relaxed);
    seat[READY].store(token, Relaxed);
    Some((offset, true))
}
