//! Short segments as marks on the items, so that a team finds those of any stretch of items at once,
//! in whatever order they were listed.
//!
//! For every 32 items there is a word of *heads*, the first items of short segments, and then one
//! of *tails*, their last items.

use granum::{DeviceType, MemorySpace, ViewRef, device};

use crate::segmented::audit::{Counters, WORD};
use crate::segmented::tuning::{OVERHANG_EIGHTHS, SHORT_LIMITS, SHORT_SPREAD};

/// The division of the items into *windows*. Each has the short segments that begin in it.
#[derive(Clone, Copy, Debug, DeviceType)]
pub(super) struct Windows {
    /// The items of a window, in whole words.
    pub stride: usize,
    /// The items of the longest short segment, in whole words.
    pub longest: usize,
}

impl Windows {
    /// The windows whose segments end before the last of a tile's items, which are whole words.
    /// `average` is the most that the segments' mean length can be.
    pub fn new(tile: usize, average: usize) -> Self {
        let wanted = average.saturating_mul(SHORT_SPREAD).clamp(SHORT_LIMITS.0, SHORT_LIMITS.1);
        let longest = wanted.min(tile * OVERHANG_EIGHTHS / 8) / WORD * WORD;
        Self { stride: tile - longest, longest }
    }

    pub fn count(self, len: usize) -> usize {
        len.div_ceil(self.stride)
    }

    /// The words of marks that the tiles of all windows cover.
    pub fn mark_words(self, len: usize) -> usize {
        2 * (self.count(len) * self.stride + self.longest) / WORD
    }
}

/// One lane's marks in one word, which it publishes when it moves on to another.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Marker {
    word: usize,
    heads: u32,
    tails: u32,
}

#[device]
impl Marker {
    pub fn new() -> Self {
        Self { word: 0, heads: 0, tails: 0 }
    }

    /// Marks a short segment.
    pub fn mark<M: MemorySpace>(&mut self, marks: Counters<'_, M>, begin: usize, end: usize) {
        if begin < end {
            let head = self.move_to(marks, begin);
            self.heads |= head;
            let tail = self.move_to(marks, end - 1);
            self.tails |= tail;
        }
    }

    /// Makes the word of `item` the current one, and returns its bit.
    fn move_to<M: MemorySpace>(&mut self, marks: Counters<'_, M>, item: usize) -> u32 {
        if item / WORD != self.word {
            self.flush(marks);
            *self = Self { word: item / WORD, heads: 0, tails: 0 };
        }
        1 << (item % WORD) as u32
    }

    /// Publishes the current word. Returns whether any segment has been marked.
    pub fn flush<M: MemorySpace>(&self, marks: Counters<'_, M>) -> bool {
        if self.heads != 0 {
            marks.fetch_or(2 * self.word, self.heads);
        }
        if self.tails != 0 {
            marks.fetch_or(2 * self.word + 1, self.tails);
        }
        self.tails != 0
    }
}

/// The positions in a window's tile of an item's segment. It is empty for a *hole*: an item that is
/// in none of the window's segments.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Run(u32);

#[device]
impl Run {
    pub fn start(self) -> u32 {
        self.0 % (1 << u16::BITS)
    }

    pub fn len(self) -> u32 {
        self.0 >> u16::BITS
    }

    /// The greatest length among `runs`.
    pub fn longest<const N: usize>(runs: [Self; N]) -> u32 {
        let mut longest = Self(0);
        #[unroll]
        for item in 0..N {
            longest.0 = longest.0.max(runs[item].0);
        }
        longest.len()
    }

    /// The same run, if `zero` is zero.
    pub fn afresh(self, zero: u32) -> Self {
        Self(self.0 ^ zero)
    }

    pub fn is_hole(self) -> bool {
        self.0 == 0
    }
}

/// What 32 positions of a window's tile need to know their [`Run`]s.
#[derive(Clone, Copy, DeviceType)]
#[repr(align(16))]
pub(super) struct Stretch {
    /// The positions that are no holes.
    members: u32,
    /// The positions that are holes or heads.
    cuts: u32,
    /// Where the segment begins that reaches in from the left.
    before: u32,
    /// Where the segment ends that holds the last position.
    after: u32,
}

#[device]
impl Stretch {
    /// The stretch `own` of the tile of `window`.
    ///
    /// # Safety
    ///
    /// It is in that tile, and the marks are those of disjoint short segments.
    pub unsafe fn read<M: MemorySpace>(
        marks: ViewRef<'_, u32, 1, M>,
        (windows, window): (Windows, usize),
        own: u32,
    ) -> Self {
        let (first, width) = (window * (windows.stride / WORD), u32::BITS);
        let (owned, reach) = ((windows.stride / WORD) as u32, (windows.longest / WORD) as u32);
        // SAFETY: the marks cover the tile, and a segment that begins in the window ends in it.
        let read = |word: u32| unsafe {
            let at = 2 * (first + word as usize);
            (marks.read_unchecked(at), marks.read_unchecked(at + 1))
        };

        let (mut heads, mut tails) = read(own);
        let (mut earlier, mut latest) = (own, (0_u32, 0_u32));
        while latest.0 | latest.1 == 0 && earlier > own.saturating_sub(reach) {
            earlier -= 1;
            latest = read(earlier);
        }
        let is_open = earlier < owned && latest.0.leading_zeros() < latest.1.leading_zeros();
        let before = earlier * width + width - 1 - latest.0.leading_zeros();

        let first_tail = tails & tails.wrapping_neg();
        if own >= owned {
            (heads, tails) = (0, if is_open { first_tail } else { 0 });
        } else if !is_open && tails.trailing_zeros() < heads.trailing_zeros() {
            // It ends a segment of the window before.
            tails -= first_tail;
        }
        let members = (tails << 1) - heads - is_open as u32;

        let (mut later, mut after) = (own, own * width + width);
        if (members & !tails) >> (width - 1) != 0 {
            let mut next = 0_u32;
            while next == 0 {
                later += 1;
                next = read(later).1;
            }
            after = later * width + next.trailing_zeros() + 1;
        }
        Self { members, cuts: heads | !members, before, after }
    }

    /// The run of the tile's `position`, which is `bit` of this stretch.
    pub fn run(self, position: u32, bit: u32) -> Run {
        let (below, above) = (self.cuts << (u32::BITS - 1 - bit), self.cuts >> bit >> 1);
        let start = if below == 0 { self.before } else { position - below.leading_zeros() };
        let end = if above == 0 { self.after } else { position + 1 + above.trailing_zeros() };
        Run(if self.members & (1 << bit) == 0 { 0 } else { ((end - start) << u16::BITS) + start })
    }
}
