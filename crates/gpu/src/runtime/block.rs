//! The memory behind a view, and the hazards between the instances that use it.
//!
//! A block lists the instance that last wrote it and those that have read it since. An instance on
//! that list needs no further ordering to read, and one that is alone on it needs none to write, so
//! a program with one instance pays one load a view. Anyone else first waits, on the device, for
//! the streams that it conflicts with. The list keeps only the writer alive, so that an input which
//! many short-lived instances read does not collect their streams.

use std::sync::atomic::{AtomicPtr, Ordering};
use std::{iter, mem, ptr};

use granum_core::memory::{Access, Allocation, Memory};
use granum_core::profile::Footprint;
use granum_core::{Error, Result};
use parking_lot::Mutex;

use super::pool::Lease;
use super::step::Place;
use super::stream::{Locked, Stream, Tenancy};
use super::{Context, Instance};

/// Pooled device memory.
pub struct Block {
    piece: Lease,
    home: Instance,
    /// The stream of the only user, if there is just one.
    sole: AtomicPtr<Stream>,
    /// Changed only under the crossing lock.
    users: Mutex<Users>,
    _footprint: Footprint,
}

#[derive(Clone)]
struct Users {
    writer: Instance,
    /// The other instances that have read it since.
    readers: Vec<Tenancy>,
}

impl Users {
    fn only(writer: Instance) -> Self {
        Self { writer, readers: Vec::new() }
    }

    /// The streams that may still be using it, the writer's first.
    fn streams(&self) -> impl Iterator<Item = &'static Stream> {
        iter::once(self.writer.stream()).chain(self.readers.iter().filter_map(Tenancy::stream))
    }
}

impl Block {
    /// Wraps a piece that `home`'s stream may use.
    pub(super) fn new(piece: Lease, home: Instance) -> Self {
        Self {
            _footprint: Footprint::new(piece.bytes(), || home.context().place()),
            piece,
            sole: AtomicPtr::new(ptr::from_ref(home.stream()).cast_mut()),
            users: Mutex::new(Users::only(home.clone())),
            home,
        }
    }

    /// The block behind `allocation`, which must be on `context`'s device.
    #[inline]
    pub(super) fn on<'a>(context: &Context, allocation: &'a Allocation) -> Result<&'a Self> {
        let block = allocation.downcast::<Self>();
        block.filter(|block| ptr::eq(block.home.context(), context)).ok_or_else(|| {
            Error::WrongDevice {
                label: allocation.label().into(),
                expected: context.place(),
                found: allocation.memory().place(),
            }
        })
    }

    /// The instance that allocated it.
    pub fn home(&self) -> &Instance {
        &self.home
    }

    /// The instance that wrote it last.
    pub(super) fn writer(&self) -> Instance {
        self.users.lock().writer.clone()
    }

    /// The place of a device address in it.
    pub(super) fn place_of(&self, address: u64) -> Place {
        self.piece.at((address - self.piece.address()) as usize)
    }

    /// Whether the stream is already ordered after every conflicting use.
    ///
    /// The answer holds until the stream is unlocked: whoever takes the block away changes the
    /// list first, and then locks this stream to mark its tail.
    #[inline]
    pub(super) fn admits(&self, locked: &Locked, access: Access) -> bool {
        ptr::eq(self.sole.load(Ordering::Acquire), locked.stream)
            || access == Access::Read
                && self.users.lock().streams().any(|user| ptr::eq(user, locked.stream))
    }

    /// Orders `instance`, whose stream is `locked`, after every conflicting use. Needs the crossing
    /// lock. Former users go to `retired`, as dropping an instance can block.
    pub(super) fn admit(
        &self,
        instance: &Instance,
        locked: &mut Locked,
        access: Access,
        retired: &mut Vec<Instance>,
    ) -> Result<()> {
        if self.admits(locked, access) {
            return Ok(());
        }
        let mut users = self.users.lock();
        let (before, sole_before) = (users.clone(), self.sole.load(Ordering::Relaxed));
        retired.push(before.writer.clone());
        let (sole, conflicting) = if access == Access::Write {
            *users = Users::only(instance.direct());
            (ptr::from_ref(locked.stream), usize::MAX)
        } else {
            users.readers.retain(|reader| reader.stream().is_some());
            users.readers.push(locked.stream.tenancy());
            (ptr::null(), 1)
        };
        self.sole.store(sole.cast_mut(), Ordering::Release);
        drop(users);
        let waited =
            before.streams().take(conflicting).enumerate().try_for_each(|(index, user)| {
                if !ptr::eq(user, locked.stream) {
                    // The lock waits for a thread that was admitted before the list changed.
                    let tail = user.lock().stream.tail();
                    locked.wait_for(tail)?;
                    if index == 0 {
                        locked.depend_on(tail);
                    }
                }
                Ok(())
            });
        waited.inspect_err(|_| {
            // Left on the list, the instance would skip the wait at its next try.
            retired.push(mem::replace(&mut *self.users.lock(), before).writer);
            self.sole.store(sole_before, Ordering::Release);
        })
    }
}

// SAFETY: the piece goes back to the pool only on drop.
unsafe impl Memory for Block {
    fn address(&self) -> u64 {
        self.piece.address()
    }

    fn place(&self) -> String {
        self.home.context().place()
    }

    unsafe fn read(&self, address: u64, destination: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        unsafe { self.writer().download(self, address, destination, bytes) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        self.piece.marks = self.users.get_mut().streams().map(Stream::tail).collect();
    }
}
