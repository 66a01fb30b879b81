//! A bit for each index.

use granum::language::{Capture, check_index};
use granum::{
    AtomicView, DeviceType, ExecutionSpace, Host, MemorySpace, Min, Result, Sum, View, ViewRef,
    device, kernel,
};

const WORD: usize = u32::BITS as usize;

/// A fixed number of bits. A kernel that names it tests them; one that captures
/// [`atomic`](Self::atomic) sets and resets them.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let mut squares = Bitset::new(&exec, "squares modulo 10", 10)?;
/// let bits = squares.atomic();
/// exec.parallel_for(0..100, kernel!(|i| { bits.set(i * i % 10); }))?;
/// assert_eq!((squares.count(&exec)?, squares.find(&exec, false)?), (6, Some(2)));
/// # Ok::<(), granum::Error>(())
/// ```
#[derive(Debug)]
pub struct Bitset<M: MemorySpace = Host> {
    /// The bits past `len` are zero.
    words: View<u32, 1, M>,
    len: usize,
}

/// The word that holds a bit, and its mask there. Out of range, it is a fault.
#[device]
#[track_caller]
fn locate(index: usize, len: usize) -> (usize, u32) {
    check_index(index, len);
    (index / WORD, 1 << (index % WORD))
}

impl<M: MemorySpace> Bitset<M> {
    /// Allocates `len` bits, none set.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](granum::Error::OutOfMemory).
    pub fn new(exec: &impl ExecutionSpace<Memory = M>, label: &str, len: usize) -> Result<Self> {
        Ok(Self { words: View::zeros(exec, label, [len.div_ceil(WORD)])?, len })
    }

    /// How many bits it has, set or not.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no bits.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Borrows it so that a kernel, which captures the result, can change any bit.
    pub fn atomic(&mut self) -> AtomicBitset<'_, M> {
        AtomicBitset { words: self.words.atomic(), len: self.len }
    }

    /// Gives every bit this value, without waiting.
    ///
    /// # Errors
    ///
    /// As for a launch.
    pub fn fill(&mut self, exec: &impl ExecutionSpace<Memory = M>, value: bool) -> Result<()> {
        let len = self.len;
        let fill = kernel!("bitset: fill", |i: usize, word: &mut u32| {
            *word = if value { u32::MAX >> WORD.saturating_sub(len - i * WORD) } else { 0 };
        });
        exec.parallel_for(&mut self.words, fill)
    }

    /// How many bits are set.
    ///
    /// # Errors
    ///
    /// As for a reduction.
    pub fn count(&self, exec: &impl ExecutionSpace<Memory = M>) -> Result<usize> {
        let ones = kernel!("bitset: count", |i: usize| self.words[i].count_ones() as usize);
        exec.parallel_reduce(0..self.words.len(), Sum, ones)
    }

    /// The first bit that has this value.
    ///
    /// # Errors
    ///
    /// As for a reduction.
    pub fn find(
        &self,
        exec: &impl ExecutionSpace<Memory = M>,
        value: bool,
    ) -> Result<Option<usize>> {
        let bits = self.capture();
        let first = kernel!("bitset: find", |word: usize| {
            bits.find_in_word(word * WORD, value).unwrap_or(usize::MAX)
        });
        let first = exec.parallel_reduce(0..self.words.len(), Min, first)?;
        Ok((first < self.len).then_some(first))
    }

    /// The bits, once the launches that write them are done.
    ///
    /// # Errors
    ///
    /// A fault in those launches.
    pub fn to_vec(&self) -> Result<Vec<bool>> {
        let words = self.words.to_vec()?;
        let places = (0..self.len).map(|index| locate(index, self.len));
        Ok(places.map(|(word, mask)| words[word] & mask != 0).collect())
    }
}

/// A [`Bitset`] as a kernel that names it reads it.
#[derive(Clone, Copy, DeviceType)]
pub struct BitsetRef<'a, M> {
    words: ViewRef<'a, u32, 1, M>,
    len: usize,
}

impl<M: MemorySpace> Capture for Bitset<M> {
    type Handle<'a> = BitsetRef<'a, M>;

    fn capture(&self) -> Self::Handle<'_> {
        BitsetRef { words: self.words.view(), len: self.len }
    }
}

#[device]
impl<M: MemorySpace> BitsetRef<'_, M> {
    /// Whether a bit is set. Out of range, it is a fault.
    #[track_caller]
    pub fn test(&self, index: usize) -> bool {
        let (word, mask) = locate(index, self.len);
        self.words[word] & mask != 0
    }

    /// The first bit at or after `from` that has this value.
    pub fn find_from(&self, mut from: usize, value: bool) -> Option<usize> {
        while from < self.len {
            if let Some(found) = self.find_in_word(from, value) {
                return (found < self.len).then_some(found);
            }
            from += WORD - from % WORD;
        }
        None
    }

    /// The first such bit in the rest of the word, which may be past the end.
    fn find_in_word(&self, from: usize, value: bool) -> Option<usize> {
        let word = self.words[from / WORD];
        let rest = (if value { word } else { !word }) >> (from % WORD);
        (rest != 0).then_some(from + rest.trailing_zeros() as usize)
    }
}

/// A borrow of a [`Bitset`] through which any lane can change any bit. An index out of range is a
/// fault.
#[derive(Clone, Copy, DeviceType)]
pub struct AtomicBitset<'a, M> {
    words: AtomicView<'a, u32, 1, M>,
    len: usize,
}

#[device]
impl<M: MemorySpace> AtomicBitset<'_, M> {
    /// Sets a bit, and says whether that changed it.
    #[track_caller]
    pub fn set(&self, index: usize) -> bool {
        let (word, mask) = locate(index, self.len);
        self.words.fetch_or(word, mask) & mask == 0
    }

    /// Clears a bit, and says whether that changed it.
    #[track_caller]
    pub fn reset(&self, index: usize) -> bool {
        let (word, mask) = locate(index, self.len);
        self.words.fetch_and(word, !mask) & mask != 0
    }

    /// Whether a bit is set at this moment.
    #[track_caller]
    pub fn test(&self, index: usize) -> bool {
        let (word, mask) = locate(index, self.len);
        self.words.load(word) & mask != 0
    }
}
