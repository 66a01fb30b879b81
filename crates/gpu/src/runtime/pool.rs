//! A stream-ordered memory pool.
//!
//! Memory is released while commands that use it are still queued. The stream that queued them may
//! have it again at once; the host and other streams may once those commands are done.

use std::collections::{BTreeMap, VecDeque};
use std::mem::{self, ManuallyDrop};
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::Arc;

use granum_core::{Error, Result};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::step::Place;
use super::stream::{Mark, Stream};
use crate::driver::{Buffer, Device, Placement};

/// The driver's alignment, and the smallest piece.
const GRAIN: usize = 256;
/// Sizes are rounded up, and free pieces are too large, by at most this fraction.
const SLACK_DIVISOR: usize = 8;
/// Rounding never adds more than a page of the device.
const PAGE: usize = 2 << 20;
/// Pieces up to this size are cut from shared slabs, since drivers allocate slowly and some limit
/// the number of allocations.
const LARGEST_SLAB_PIECE: usize = 64 << 10;
const PIECES_PER_SLAB: usize = 32;
/// The pool keeps at most this fraction of a device's memory unused.
const HOARD_DIVISOR: u64 = 4;
/// The limit for pinned memory, and for devices of unknown size.
const FIXED_HOARD: usize = 256 << 20;

/// A run of bytes in a buffer.
pub(super) struct Piece {
    buffer: Arc<dyn Buffer>,
    offset: usize,
    bytes: usize,
    /// Another library's memory is never handed out again.
    is_foreign: bool,
}

impl Piece {
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn address(&self) -> u64 {
        self.buffer.address() + self.offset as u64
    }

    /// Where the host sees a piece of a mapped pool.
    pub(super) fn host(&self) -> NonNull<u8> {
        let base = self.buffer.mapped().expect("drivers map what they are asked to");
        // SAFETY: the piece lies in its buffer.
        unsafe { base.add(self.offset) }
    }

    /// The place `offset` bytes into it.
    pub(super) fn at(&self, offset: usize) -> Place {
        debug_assert!(offset <= self.bytes);
        Place { buffer: Arc::clone(&self.buffer), offset: self.offset + offset }
    }

    fn buffer_id(&self) -> usize {
        Arc::as_ptr(&self.buffer).addr()
    }
}

/// A piece in use, which goes back to its pool on drop. No stream may be locked then.
pub(super) struct Lease {
    piece: ManuallyDrop<Piece>,
    pool: &'static Pool,
    /// The points after which no command uses it.
    pub(super) marks: Vec<Mark>,
}

impl Deref for Lease {
    type Target = Piece;

    fn deref(&self) -> &Piece {
        &self.piece
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let piece = unsafe { ManuallyDrop::take(&mut self.piece) };
        self.pool.release(piece, mem::take(&mut self.marks));
    }
}

struct Free {
    piece: Piece,
    /// The points after which no command uses it.
    marks: Vec<Mark>,
    /// The value of [`Shelves::clock`] at its release.
    released: u64,
}

#[derive(Default)]
struct Shelves {
    /// Free pieces by size, oldest first.
    by_size: BTreeMap<usize, VecDeque<Free>>,
    bytes: usize,
    /// Free bytes that the last eviction could not return, as they share slabs with live pieces.
    stranded: usize,
    clock: u64,
}

impl Shelves {
    fn put(&mut self, piece: Piece, marks: Vec<Mark>) {
        self.clock += 1;
        self.bytes += piece.bytes;
        let shelf = self.by_size.entry(piece.bytes).or_default();
        shelf.push_back(Free { piece, marks, released: self.clock });
    }

    fn take(&mut self, bytes: usize, stream: Option<&Stream>) -> Option<Piece> {
        let own = |mark: &Mark| stream.is_some_and(|stream| std::ptr::eq(mark.stream, stream));
        let largest =
            if bytes <= LARGEST_SLAB_PIECE { bytes } else { bytes + bytes / SLACK_DIVISOR };
        let free = self.by_size.range_mut(bytes..=largest).find_map(|(_, shelf)| {
            // Only the oldest piece is worth a question to the driver.
            let known = |free: &Free| free.marks.iter().all(|mark| own(mark) || mark.is_passed());
            let index = shelf.iter().rposition(known).or_else(|| {
                shelf.front()?.marks.iter().all(|mark| own(mark) || mark.poll()).then_some(0)
            })?;
            shelf.remove(index)
        })?;
        self.bytes -= free.piece.bytes;
        Some(free.piece)
    }

    /// Removes wholly free buffers, those unused for longest first, until `keep` bytes are left.
    fn evict(&mut self, keep: usize) -> Vec<Free> {
        let mut buffers = FxHashMap::<usize, Vec<Free>>::default();
        for free in mem::take(&mut self.by_size).into_values().flatten() {
            buffers.entry(free.piece.buffer_id()).or_default().push(free);
        }
        let mut buffers: Vec<_> = buffers.into_values().collect();
        buffers.sort_by_key(|pieces| pieces.last().map(|free| free.released));
        let mut evicted = Vec::new();
        for pieces in buffers {
            let Piece { bytes, .. } = pieces[0].piece;
            if self.bytes > keep && pieces.len() == pieces_in_buffer(bytes) {
                self.bytes -= bytes * pieces.len();
                evicted.extend(pieces);
            } else {
                self.by_size.entry(bytes).or_default().extend(pieces);
            }
        }
        self.stranded = self.bytes.saturating_sub(keep);
        evicted
    }
}

/// The memory of one placement on one device.
pub(super) struct Pool {
    device: &'static dyn Device,
    placement: Placement,
    /// The most free bytes to keep.
    hoard: usize,
    shelves: Mutex<Shelves>,
}

impl Pool {
    pub(super) fn new(device: &'static dyn Device, placement: Placement) -> Self {
        let memory = device.properties().memory_bytes.filter(|_| placement == Placement::Device);
        let hoard = memory.map_or(FIXED_HOARD, |bytes| (bytes / HOARD_DIVISOR) as usize);
        Self { device, placement, hoard, shelves: Mutex::default() }
    }

    /// At least `bytes` bytes that later commands of `stream` may use, or with `None`, anyone now.
    pub(super) fn take(
        &'static self,
        label: &str,
        bytes: usize,
        stream: Option<&Stream>,
    ) -> Result<Lease> {
        let out_of_memory = || Error::OutOfMemory {
            label: label.into(),
            bytes: bytes as u128,
            space: match self.placement {
                Placement::Device => self.device.properties().backend,
                Placement::Mapped => "pinned host",
            },
        };
        let size = size_class(bytes).ok_or_else(out_of_memory)?;
        let kept = self.shelves.lock().take(size, stream);
        let piece = if kept.is_some() { kept } else { self.grow(size)? };
        Ok(self.lease(piece.ok_or_else(out_of_memory)?))
    }

    /// A lease on another library's memory.
    pub(super) fn adopt(&'static self, buffer: Arc<dyn Buffer>, bytes: usize) -> Lease {
        self.lease(Piece { buffer, offset: 0, bytes, is_foreign: true })
    }

    fn lease(&'static self, piece: Piece) -> Lease {
        Lease { piece: ManuallyDrop::new(piece), pool: self, marks: Vec::new() }
    }

    /// Takes back a piece that no command after `marks` uses.
    fn release(&self, piece: Piece, marks: Vec<Mark>) {
        if piece.is_foreign {
            return free(vec![Free { piece, marks, released: 0 }]);
        }
        let mut shelves = self.shelves.lock();
        shelves.put(piece, marks);
        if shelves.bytes > self.hoard + shelves.stranded {
            // Going well under the limit keeps evictions rare.
            let evicted = shelves.evict(self.hoard - self.hoard / HOARD_DIVISOR as usize);
            drop(shelves);
            free(evicted);
        }
    }

    /// Returns every free buffer to the driver.
    pub(super) fn trim(&self) {
        let evicted = self.shelves.lock().evict(0);
        free(evicted);
    }

    fn grow(&self, bytes: usize) -> Result<Option<Piece>> {
        let count = pieces_in_buffer(bytes);
        let Some(buffer) = self.device.allocate(bytes * count, self.placement)? else {
            return Ok(None);
        };
        let piece = |index| Piece {
            buffer: Arc::clone(&buffer),
            offset: index * bytes,
            bytes,
            is_foreign: false,
        };
        let mut shelves = self.shelves.lock();
        (1..count).for_each(|index| shelves.put(piece(index), Vec::new()));
        Ok(Some(piece(0)))
    }
}

fn free(evicted: Vec<Free>) {
    for free in evicted {
        // If the driver cannot say that the memory is idle, leaking it is the safe course.
        if !free.marks.iter().all(Mark::outwait) {
            mem::forget(free);
        }
    }
}

/// `bytes` rounded up so that similar requests share pieces; `None` past any address space.
fn size_class(bytes: usize) -> Option<usize> {
    isize::try_from(bytes).ok()?;
    let bytes = bytes.max(GRAIN);
    let step = ((1 << bytes.ilog2()) / SLACK_DIVISOR).clamp(GRAIN, PAGE);
    Some(bytes.next_multiple_of(step))
}

fn pieces_in_buffer(piece_bytes: usize) -> usize {
    if piece_bytes <= LARGEST_SLAB_PIECE { PIECES_PER_SLAB } else { 1 }
}
