//! What a sort's kernels share: the items, and the counters and the plan in the workspace.

use granum::memory::{Arena, Pointer};
use granum::{DeviceType, ExecutionSpace, MemorySpace, Plain, Result, device};

use super::finish::Cut;
use super::geometry::Geometry;
use super::levels::Levels;
use super::plan::Plan;
use crate::access::Sequence;
use crate::sort::column::Buffers;
use crate::sort::span::Span;
use crate::sort::{Coder, Digit, RadixBits, RadixKey};
use crate::stage::Stage;

/// A word that teams meet at. Each has a cache line of its own, and starts as zero.
#[derive(Clone, Copy, DeviceType)]
pub enum Signal {
    /// The teams that have counted their digits.
    Counted,
    /// Not zero if the finish has left items out of order.
    Unsorted,
    /// Not zero if any tile is marked.
    Marked,
}

const SIGNAL_WORDS: usize = 32;
const ALL_SIGNAL_WORDS: usize = (Signal::Marked as usize + 1) * SIGNAL_WORDS;
/// The most stages of a round: two for each place in a mask, and for a copy.
const STAGES: usize = 2 * (u64::BITS as usize + 1);
const HEADER_WORDS: usize = ALL_SIGNAL_WORDS + (2 * 2 * STAGES).next_multiple_of(SIGNAL_WORDS);

/// One sort.
#[derive(Clone, Copy, DeviceType)]
pub struct Job<'a, K, V, B> {
    pub keys: Buffers<'a, K>,
    pub values: Buffers<'a, V>,
    pub coder: Coder<B>,
    pub digit_bits: u32,
    pub places: u32,
    /// The places that are counted: those of a code, and then any of a level.
    pub all_places: u32,
    pub tiles: usize,
    /// Whether passes are [`chunked`](super::chunked).
    pub is_chunked: bool,
    /// The teams that count every place have chunks of a multiple of this many items.
    pub chunk_step: usize,
    /// The signals, the stages, the low and the high words of each place's counts, and the ledger.
    words: Span<'a, u32>,
    pub plan: Span<'a, Plan>,
    pub cuts: Span<'a, Cut<B>>,
    /// If the finish is streamed first: for each tile, whether that has left it unsorted.
    pub marks: Span<'a, u32>,
}

/// The words of a job, and how many of them start as zeros.
fn words(geometry: &Geometry) -> (usize, usize) {
    let &Geometry { digit_bits, all_places, tiles, is_onesweep, pass, .. } = geometry;
    let counters = HEADER_WORDS + ((2 * all_places as usize) << digit_bits);
    let all = counters
        + (if is_onesweep { tiles } else { pass.teams * all_places as usize } << digit_bits);
    (all, if is_onesweep { all } else { counters })
}

#[device]
impl<'a, K: RadixKey<Bits = B>, V: Plain, B: RadixBits> Job<'a, K, V, B> {
    /// The workspace that [`new`](Self::new) takes.
    #[host]
    pub fn bytes<M: MemorySpace>(geometry: &Geometry) -> usize {
        Arena::<M>::footprint::<u32>(words(geometry).0)
            + Arena::<M>::footprint::<Plan>(1)
            + Arena::<M>::footprint::<Cut<B>>(geometry.cuts)
            + Arena::<M>::footprint::<u32>(geometry.marks())
    }

    /// Lays out the workspace, and clears its counters.
    #[host]
    pub fn new<E: ExecutionSpace>(
        exec: &E,
        (keys, values): (Buffers<'a, K>, Buffers<'a, V>),
        coder: Coder<B>,
        geometry: &Geometry,
        mut arena: Arena<'a, E::Memory>,
    ) -> Result<Self> {
        let &Geometry {
            digit_bits, places, all_places, tiles, is_onesweep, chunk_step, cuts, ..
        } = geometry;
        let (all, zeros) = words(geometry);
        let words = Span::take(&mut arena, all)?;
        let (plan, cuts) = (Span::take(&mut arena, 1)?, Span::take(&mut arena, cuts)?);
        let marks = Span::take(&mut arena, geometry.marks())?;
        // SAFETY: the span has that many words, and the arena gives them to nobody else.
        unsafe { exec.zero(words.region(), zeros * size_of::<u32>()) }?;
        Ok(Self {
            keys,
            values,
            coder,
            digit_bits,
            places,
            all_places,
            tiles,
            is_chunked: !is_onesweep,
            chunk_step,
            words,
            plan,
            cuts,
            marks,
        })
    }

    pub fn len(&self) -> usize {
        self.keys.source.len()
    }

    /// The digit at `place`, and how many bits of its [source](Digit::source) are below it.
    pub fn digit(&self, levels: Levels, place: u32) -> (Digit, u32) {
        if K::IS_REAL && place >= self.places {
            let first = (place - self.places) * self.digit_bits;
            return (self.coder.level_digit(levels, first, self.digit_bits), first);
        }
        (self.coder.digit(place * self.digit_bits, self.digit_bits), place * self.digit_bits)
    }

    /// The word of `signal`.
    pub fn signal(&self, signal: Signal) -> Pointer<u32> {
        self.words.at(signal as usize * SIGNAL_WORDS)
    }

    /// Stage `number` of a round, which has so many `tasks`.
    pub fn stage(&self, is_retry: bool, number: u32, tasks: u32) -> Stage {
        let taken = self.words.at(ALL_SIGNAL_WORDS + is_retry as usize * STAGES + number as usize);
        Stage { taken, done: taken.offset(2 * STAGES), tasks }
    }

    /// The low and the high word of how many keys have a digit: `place << digit_bits | digit`.
    pub fn count(&self, index: usize) -> (Pointer<u32>, Pointer<u32>) {
        let low = self.words.at(HEADER_WORDS + index);
        (low, low.offset((self.all_places as usize) << self.digit_bits))
    }

    /// A row of a word for each digit, for each tile of a onesweep or else each chunk and place.
    pub fn ledger(&self) -> Pointer<u32> {
        self.words.at(HEADER_WORDS + ((2 * self.all_places as usize) << self.digit_bits))
    }

    /// A chunk's row of the ledger for the digit at `place`.
    pub fn chunk_counts(&self, chunk: usize, place: u32) -> Pointer<u32> {
        self.ledger().offset((chunk * self.all_places as usize + place as usize) << self.digit_bits)
    }
}
