//! Results that a kernel writes straight into host memory.
//!
//! Polling for them saves a copy command and the driver's own synchronisation, which together cost
//! more than a small reduction does.

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use granum_core::{Error, Result};

use super::Instance;
use super::pool::Lease;
use crate::driver::Placement;

/// How long to poll before leaving the wait to the driver, which notices a lost device.
const PATIENCE: Duration = Duration::from_micros(500);
/// Polls between looks at the clock.
const POLLS: usize = 64;

/// Mapped memory for one result. Each 64-bit word carries 32 bits of it under a non-zero upper
/// half, so a word shows by itself that it has arrived.
pub struct Mailbox<'a> {
    instance: &'a Instance,
    piece: Lease,
    words: usize,
    /// Whether the device has written all that it will.
    delivered: bool,
}

impl Instance {
    /// An empty mailbox for `bytes` bytes that kernel `label` computes.
    ///
    /// # Errors
    ///
    /// [`Error::NotCapturable`], [`Error::OutOfMemory`], or the driver fails.
    pub fn mailbox(&self, label: &str, bytes: usize) -> Result<Mailbox<'_>> {
        self.refuse_capture(label, "a graph cannot return a result to the host")?;
        let words = bytes.div_ceil(size_of::<u32>());
        let piece =
            self.context().take(Placement::Mapped, label, words * size_of::<u64>(), None)?;
        let mailbox = Mailbox { instance: self, piece, words, delivered: false };
        mailbox.words().iter().for_each(|word| word.store(0, Ordering::Relaxed));
        Ok(mailbox)
    }
}

impl Mailbox<'_> {
    /// The device address of its first word.
    pub fn address(&self) -> u64 {
        self.piece.address()
    }

    /// Waits for the launch that writes each word once, and puts the result together.
    ///
    /// # Errors
    ///
    /// A fault in that launch or before it, or the driver fails.
    ///
    /// # Safety
    ///
    /// The mailbox was made for the size of a `T`, and the launch sends one.
    pub unsafe fn receive<T>(self) -> Result<T> {
        let mut value = MaybeUninit::<T>::zeroed();
        // SAFETY: the bytes are the value's and all zero, until the caller's kernel makes them a `T`.
        unsafe {
            self.receive_bytes(std::slice::from_raw_parts_mut(
                value.as_mut_ptr().cast(),
                size_of::<T>(),
            ))?;
            Ok(value.assume_init())
        }
    }

    fn receive_bytes(mut self, bytes: &mut [u8]) -> Result<()> {
        let stream = self.instance.stream();
        stream.lock().queue().flush()?;
        if self.words == 0 {
            return self.instance.fence();
        }
        let arrived = || self.words().iter().all(|word| word.load(Ordering::Acquire) >> 32 != 0);
        let start = Instant::now();
        while !(0..POLLS).any(|_| arrived()) {
            if stream.faults.is_raised() || start.elapsed() > PATIENCE {
                stream.tail().wait()?;
                break;
            }
            std::hint::spin_loop();
        }
        stream.check()?;
        if !arrived() {
            let backend = self.instance.context().properties().backend;
            return Err(Error::Driver { backend, message: "a kernel left no result".into() });
        }
        for (bytes, word) in bytes.chunks_mut(size_of::<u32>()).zip(self.words()) {
            bytes.copy_from_slice(&word.load(Ordering::Relaxed).to_le_bytes()[..bytes.len()]);
        }
        self.delivered = true;
        Ok(())
    }

    fn words(&self) -> &[AtomicU64] {
        // SAFETY: the piece is this large and aligned, and both sides access it atomically.
        unsafe { std::slice::from_raw_parts(self.piece.host().cast().as_ptr(), self.words) }
    }
}

impl Drop for Mailbox<'_> {
    fn drop(&mut self) {
        if !self.delivered {
            self.piece.marks.push(self.instance.stream().tail());
        }
    }
}
