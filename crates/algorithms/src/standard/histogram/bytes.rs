//! Histograms of bytes on a GPU.

use granum::memory::Pointer;
use granum::{Kernel, MemorySpace, Team, device};

use super::teams::Copies;
use super::{BYTE_VALUES, Binning, Totals};
use crate::access::Source;
use crate::standard::tuning::VECTOR_BATCH;

/// The widest load.
const VECTOR_WORDS: usize = 4;
const VECTOR_BYTES: usize = size_of::<[u32; VECTOR_WORDS]>();

#[device]
impl<S: Source, B: Kernel<(S::Item,), Output = usize>> Binning<S, B> {
    /// Counts each value of a byte, in vectors from the first aligned one on, and then bins those.
    ///
    /// # Safety
    ///
    /// `bytes` are the keys, and `copies` has zeros for each value.
    pub(super) unsafe fn count_bytes(
        &self,
        team: Team,
        bytes: Pointer<u8>,
        copies: Copies,
        totals: Totals<'_, impl MemorySpace>,
    ) {
        let (len, step) = (self.keys.len(), team.count() * team.size());
        let head = len.min((bytes.address().wrapping_neg() % VECTOR_BYTES as u64) as usize);
        let (words, vectors) = (bytes.offset(head).cast::<u32>(), (len - head) / VECTOR_BYTES);
        // SAFETY: keys and counters are in range; the first phase is atomic, and in the second a lane
        // has the counters of its value to itself.
        unsafe {
            team.for_each_lane(|lane| {
                let count = |byte: u8| {
                    copies.counter(usize::from(byte), lane.rank()).fetch_add(1);
                };
                let load = |vector: usize| {
                    words.offset(vector * VECTOR_WORDS).read_vector::<VECTOR_WORDS>()
                };
                let count_vector = |vector: [u32; VECTOR_WORDS]| {
                    #[unroll]
                    for byte in 0..VECTOR_BYTES {
                        count((vector[byte / 4] >> (byte % 4 * 8)) as u8);
                    }
                };
                let own = team.rank() * team.size() + lane.rank();
                let mut next = own;
                while next + (VECTOR_BATCH - 1) * step < vectors {
                    let batch: [[u32; VECTOR_WORDS]; VECTOR_BATCH] =
                        std::array::from_fn(|vector| load(next + vector * step));
                    #[unroll]
                    for vector in 0..VECTOR_BATCH {
                        count_vector(batch[vector]);
                    }
                    next += VECTOR_BATCH * step;
                }
                for vector in (next..vectors).step_by(step) {
                    count_vector(load(vector));
                }
                for rest in (own..len - vectors * VECTOR_BYTES).step_by(step) {
                    count(
                        *bytes
                            .offset(if rest < head { rest } else { rest + vectors * VECTOR_BYTES })
                            .as_ref(),
                    );
                }
            });
            team.for_each(0..BYTE_VALUES, |value| {
                let count = copies.total(value);
                if count > 0 {
                    let bin = self.bin_of_byte(value as u8, copies.counter(value, 0).cast());
                    if bin < self.bins {
                        totals.fetch_add(bin, count);
                    }
                }
            });
        }
    }
}
