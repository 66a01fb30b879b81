//! The memory behind a view, and the hazards between the instances that use it.
//!
//! A block lists the instance that last wrote it and those that have read it since. An instance on
//! that list needs no further ordering to read, and one that is alone on it needs none to write, so
//! a program with one instance pays one load a view. Anyone else first waits, on the device, for
//! the streams that it conflicts with.

use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use granum_core::memory::{Access, Allocation, Memory};
use granum_core::profile::Footprint;
use granum_core::{Error, Result};
use parking_lot::Mutex;

use super::pool::Piece;
use super::step::Place;
use super::stream::{Locked, Stream};
use super::{Context, Instance};

/// Pooled device memory.
pub struct Block {
    piece: ManuallyDrop<Piece>,
    home: Instance,
    /// The stream of the only user, if there is just one.
    sole: AtomicPtr<Stream>,
    /// The last writer, then the readers since. Changed only under the crossing lock.
    users: Mutex<Vec<Instance>>,
    _footprint: Footprint,
}

impl Block {
    /// Wraps a piece that `home`'s stream may use.
    pub(super) fn new(piece: Piece, home: Instance) -> Self {
        Self {
            _footprint: Footprint::new(piece.bytes(), || home.context().place()),
            piece: ManuallyDrop::new(piece),
            sole: AtomicPtr::new(ptr::from_ref(home.stream()).cast_mut()),
            users: Mutex::new(vec![home.clone()]),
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
        self.users.lock()[0].clone()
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
            || access == Access::Read && self.users.lock().iter().any(|user| user.is_on(locked))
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
        let (first, newcomer) = (retired.len(), instance.direct());
        let mut users = self.users.lock();
        let sole = if access == Access::Write {
            retired.append(&mut users);
            ptr::from_ref(locked.stream)
        } else {
            retired.push(users[0].clone());
            ptr::null()
        };
        users.push(newcomer);
        self.sole.store(sole.cast_mut(), Ordering::Release);
        drop(users);
        for (index, user) in retired[first..].iter().enumerate() {
            if !user.is_on(locked) {
                // The lock waits for a thread that was admitted before the list changed.
                let tail = user.stream().lock().stream.tail();
                locked.wait_for(tail)?;
                if index == 0 {
                    locked.depend_on(tail);
                }
            }
        }
        Ok(())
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
        let marks = self.users.get_mut().iter().map(|user| user.stream().tail()).collect();
        // SAFETY: the field is not used again.
        let piece = unsafe { ManuallyDrop::take(&mut self.piece) };
        let Context { memory, mapped, .. } = self.home.context();
        if piece.is_mapped() { mapped } else { memory }.release(piece, marks);
    }
}
