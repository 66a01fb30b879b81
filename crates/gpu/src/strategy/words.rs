//! Values of any plain type, passed between teams or to the host without a fence.
//!
//! A value travels as 64-bit words that are zero beforehand. Each carries 32 bits of it under a set
//! flag, so a word shows by itself that it has arrived, and relaxed atomics are enough.

use granum_core::memory::Pointer;
use granum_core::{DeviceType, Plain, device, spin_wait};

use super::tuning::POLLS_PER_CHECK;

const ARRIVED: u64 = 1 << 32;
/// Words that are loaded before any is used, so that they take one round trip.
const BATCH: usize = 4;

/// Room in scratch memory for a `V`, seen also as 32-bit pieces: how a value is taken apart.
#[derive(Clone, Copy, DeviceType)]
#[repr(C, align(4))]
pub(super) struct Pieces<V>(V, [u32; 0]);

#[device]
impl<V: Plain> Pieces<V> {
    /// The words that a value travels as.
    pub(super) const WORDS: usize = size_of::<Self>() / size_of::<u32>();

    /// Sends `value` to `words`.
    ///
    /// # Safety
    ///
    /// The lane has `room` to itself, and `words` has [`WORDS`](Self::WORDS) elements.
    pub(super) unsafe fn send(room: Pointer<Self>, value: V, words: Pointer<u64>) {
        let (whole, pieces): (Pointer<V>, Pointer<u32>) = (room.cast(), room.cast());
        // SAFETY: the caller's promise. On a device, padding is just unspecified bits.
        unsafe {
            whole.write(value);
            for word in 0..Self::WORDS {
                words.offset(word).store(ARRIVED | *pieces.offset(word).as_ref() as u64);
            }
        }
    }

    /// Waits for the value that is sent to `words`, for at most `patience` further polls if that is
    /// given. Returns whether it has arrived, and is then in `room`.
    ///
    /// # Safety
    ///
    /// As for [`send`](Self::send).
    pub(super) unsafe fn receive(
        room: Pointer<Self>,
        words: Pointer<u64>,
        patience: Option<u32>,
    ) -> bool {
        let pieces: Pointer<u32> = room.cast();
        let mut polls: u32 = 0;
        loop {
            let mut arrived = ARRIVED;
            for batch in 0..Self::WORDS.div_ceil(BATCH) {
                let first = batch * BATCH;
                let fetch = |k| {
                    if first + k < Self::WORDS {
                        // SAFETY: the caller's promise.
                        unsafe { words.offset(first + k).load() }
                    } else {
                        0
                    }
                };
                let bits: [u64; BATCH] = std::array::from_fn(fetch);
                #[unroll]
                for k in 0..BATCH {
                    if first + k < Self::WORDS {
                        // SAFETY: as above.
                        unsafe { pieces.offset(first + k).write(bits[k] as u32) };
                        arrived &= bits[k];
                    }
                }
            }
            if arrived != 0 || patience.is_some_and(|most| polls == most) {
                return arrived != 0;
            }
            polls += 1;
            if polls % POLLS_PER_CHECK == 0 {
                spin_wait();
            }
        }
    }
}
