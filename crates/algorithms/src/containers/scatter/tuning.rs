//! How many copies a view gets.

use granum::{DeviceType, MemorySpace};

/// The most memory in a CPU's copies. A thread touches its own only when it takes it.
const HOST_BYTES: usize = 1 << 30;
/// A thread's copy costs as much to fill and gather as one atomic update of this many elements.
const ELEMENTS_PER_ATOMIC: usize = 16;
/// The most memory in a GPU's copies. A view with room for none spreads its atomics well enough.
const DEVICE_BYTES: usize = 1 << 20;
/// More take longer to gather than they save.
const DEVICE_COPIES: usize = 64;
/// The copies that a gather reads at a time.
pub(super) const GATHERED_COPIES: usize = 16;
/// Copies are an odd number of these apart, so they share no cache line and use every cache set.
const LINE_BYTES: usize = 128;

/// The copies of one view.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Copies {
    /// On a GPU, zero or a power of two.
    pub count: usize,
    /// The elements from one to the next.
    pub pitch: usize,
    /// The atomic updates that a CPU's thread makes before it takes one.
    pub patience: usize,
}

impl Copies {
    pub fn of<T, M: MemorySpace>(len: usize, compute_units: usize) -> Self {
        let bytes = len * size_of::<T>();
        let count = match (M::HOST, bytes) {
            (_, 0) => 0,
            (true, _) => compute_units.min(HOST_BYTES / bytes),
            (false, _) => match DEVICE_COPIES.min(DEVICE_BYTES / bytes) {
                0 | 1 => 0,
                fitting => 1 << fitting.ilog2(),
            },
        };
        let pitch = (bytes.div_ceil(LINE_BYTES) | 1) * LINE_BYTES / size_of::<T>();
        Self { count, pitch, patience: len / ELEMENTS_PER_ATOMIC }
    }
}
