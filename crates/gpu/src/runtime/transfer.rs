//! Copies within a device, and through pinned staging memory to and from the host.
//!
//! The device never sees the caller's host memory: only the host's own copies touch that, and they
//! are over when a call returns. While the host copies one chunk, the device moves the others.

use std::collections::VecDeque;
use std::num::NonZero;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};
use std::thread;

use granum_core::Result;
use granum_core::memory::{Access, Allocation, Region};

use super::pool::Lease;
use super::step::Step;
use super::{Block, Instance};
use crate::driver::Placement;

/// Bytes in a staging chunk: long enough to hide a command's latency.
const CHUNK: usize = 2 << 20;
/// Chunks that one thread has in flight.
const DEPTH: usize = 3;
/// One core copies at a fraction of the bus's rate, so each share this large gets a thread.
const BYTES_PER_THREAD: usize = 16 << 20;
const MOST_THREADS: usize = 6;

/// A staging chunk, and the copy that is using it.
struct Staged<'a> {
    instance: &'a Instance,
    piece: Lease,
    /// Where it belongs in the transfer.
    offset: usize,
    bytes: usize,
}

impl<'a> Staged<'a> {
    fn new(instance: &'a Instance, offset: usize, bytes: usize) -> Result<Self> {
        let room = bytes.next_power_of_two();
        let piece = instance.context().take(Placement::Mapped, "staging", room, None)?;
        Ok(Self { instance, piece, offset, bytes })
    }

    /// Starts the copy to the block if `access` is a write, otherwise from it.
    ///
    /// # Safety
    ///
    /// This chunk of a transfer that starts at `address` lies in `block`.
    unsafe fn start(&mut self, block: &Block, address: u64, access: Access) -> Result<()> {
        let (device, staging) = (block.place_of(address + self.offset as u64), self.piece.at(0));
        let (destination, source) =
            if access == Access::Write { (device, staging) } else { (staging, device) };
        let step = Step::Copy { destination, source, bytes: self.bytes };
        self.instance.ordered(std::iter::once(Ok((block, access))), |locked| {
            // SAFETY: the pool keeps both pieces from others until the stream passes this command.
            let submitted = unsafe { locked.submit(&step) };
            let done = locked.stream.tail();
            self.piece.marks.push(done);
            submitted.and_then(|_| locked.event_after(done.command)).map(drop)
        })
    }

    fn wait(&self) -> Result<()> {
        self.piece.marks.iter().try_for_each(|mark| mark.wait())
    }
}

impl Instance {
    /// Copies `bytes` bytes between this device and itself or the host. Host memory is free on return.
    ///
    /// # Errors
    ///
    /// [`WrongDevice`](granum_core::Error::WrongDevice) if an end is on another; a fault in
    /// the work that wrote the source, if the destination is the host; or the driver fails.
    ///
    /// # Safety
    ///
    /// Both ranges are valid, do not overlap, and may be accessed so by the caller.
    pub unsafe fn copy(
        &self,
        destination: Region<'_>,
        source: Region<'_>,
        bytes: usize,
    ) -> Result<()> {
        let (to, from) = (self.block_of(destination)?, self.block_of(source)?);
        destination.allocation.into_iter().chain(source.allocation).for_each(Allocation::launched);
        if let (Some(to), Some(from)) = (to, from) {
            let uses = [(destination, Access::Write), (source, Access::Read)]
                .map(|(region, access)| (region.allocation.expect("it has a block"), access));
            let (destination, source) =
                (to.place_of(destination.address), from.place_of(source.address));
            let step = Step::Copy { destination, source, bytes };
            // SAFETY: the caller's promise.
            return if bytes == 0 { self.skip(&uses) } else { unsafe { self.run(step, &uses) } };
        }
        let outside = if to.is_some() { source } else { destination };
        self.refuse_capture(outside.label(), "a graph cannot copy to or from the host")?;
        let host = with_exposed_provenance_mut(outside.address as usize);
        // SAFETY: the caller's promise; the end without a block is a host pointer.
        unsafe {
            match (to, from) {
                (Some(to), _) => self.upload(to, destination.address, host, bytes),
                (_, Some(from)) => self.download(from, source.address, host, bytes),
                _ => {
                    let source = with_exposed_provenance(source.address as usize);
                    host.copy_from_nonoverlapping(source, bytes);
                    Ok(())
                }
            }
        }
    }

    /// The block of a region on this device; `None` for host memory.
    fn block_of<'a>(&self, region: Region<'a>) -> Result<Option<&'a Block>> {
        let allocation = region.allocation.filter(|_| !region.is_host());
        allocation.map(|allocation| Block::on(self.context(), allocation)).transpose()
    }

    /// # Safety
    ///
    /// `bytes` bytes at `address` lie in `block`, and as many at `source` can be read.
    unsafe fn upload(
        &self,
        block: &Block,
        address: u64,
        source: *const u8,
        bytes: usize,
    ) -> Result<()> {
        let source = source.expose_provenance();
        in_shares(bytes, &|chunks| {
            let mut in_flight = VecDeque::<Staged<'_>>::new();
            for (offset, bytes) in chunks {
                if in_flight.len() == DEPTH {
                    in_flight.pop_front().map_or(Ok(()), |oldest| oldest.wait())?;
                }
                let mut staged = Staged::new(self, offset, bytes)?;
                // SAFETY: the chunk is idle and large enough; the caller vouches for the rest.
                unsafe {
                    let source = with_exposed_provenance(source + offset);
                    staged.piece.host().as_ptr().copy_from_nonoverlapping(source, bytes);
                    staged.start(block, address, Access::Write)?;
                }
                in_flight.push_back(staged);
            }
            Ok(())
        })
    }

    /// Copies to the host, unless the work before it faulted.
    ///
    /// # Safety
    ///
    /// `bytes` bytes at `address` lie in `block`, and as many at `destination` can be written.
    pub(super) unsafe fn download(
        &self,
        block: &Block,
        address: u64,
        destination: *mut u8,
        bytes: usize,
    ) -> Result<()> {
        let destination = destination.expose_provenance();
        // The first chunk is alone, so that a fault leaves all of the destination as it was.
        let first = bytes.min(CHUNK);
        let fetch = |(offset, bytes)| {
            let mut staged = Staged::new(self, offset, bytes)?;
            // SAFETY: the caller's promise.
            unsafe { staged.start(block, address, Access::Read) }.map(|()| staged)
        };
        let deliver = |staged: Staged<'_>| {
            staged.wait()?;
            if staged.offset == 0 {
                self.stream().check()?;
            }
            let destination = with_exposed_provenance_mut::<u8>(destination + staged.offset);
            // SAFETY: the device is done with the chunk; the caller vouches for the destination.
            unsafe {
                destination.copy_from_nonoverlapping(staged.piece.host().as_ptr(), staged.bytes)
            };
            Ok(())
        };
        if first == 0 {
            return self.fence();
        }
        deliver(fetch((0, first))?)?;
        in_shares(bytes - first, &|chunks| {
            let mut in_flight = VecDeque::new();
            for (offset, bytes) in chunks {
                if in_flight.len() == DEPTH {
                    in_flight.pop_front().map_or(Ok(()), deliver)?;
                }
                in_flight.push_back(fetch((first + offset, bytes))?);
            }
            in_flight.into_iter().try_for_each(deliver)
        })
    }
}

/// The offsets and lengths of the chunks that one thread moves.
type Chunks<'a> = &'a mut dyn Iterator<Item = (usize, usize)>;

/// Deals the chunks of `bytes` bytes out to threads, the caller's among them.
fn in_shares(bytes: usize, work: &(dyn Fn(Chunks<'_>) -> Result<()> + Sync)) -> Result<()> {
    let threads = match bytes / BYTES_PER_THREAD {
        0 | 1 => 1,
        shares => {
            shares.min(MOST_THREADS).min(thread::available_parallelism().map_or(1, NonZero::get))
        }
    };
    let share = |index: usize| {
        let offsets = (index * CHUNK..bytes).step_by(threads * CHUNK);
        work(&mut offsets.map(|offset| (offset, CHUNK.min(bytes - offset))))
    };
    thread::scope(|scope| {
        let spawn = |index| thread::Builder::new().spawn_scoped(scope, move || share(index));
        let helpers: Vec<_> = (1..threads).map(|index| (index, spawn(index))).collect();
        share(0)?;
        helpers.into_iter().try_for_each(|(index, helper)| match helper {
            Ok(helper) => helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(_) => share(index),
        })
    })
}
