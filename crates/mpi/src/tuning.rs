//! The numbers that bear only on speed.

use std::time::Duration;

/// The most bytes in a message: enough to hide its latency, and few enough to pin.
pub(crate) const PIECE_BYTES: usize = 32 << 20;

/// In a collective, a piece is divided among the peers, but at most this many ways.
pub(crate) const MOST_SHARES: usize = 64;

/// More items than fit in these bytes follow their envelope, and are never copied.
pub(crate) const INLINE_BYTES: usize = 16 << 10;

/// Tests of requests between looks for notices.
pub(crate) const TESTS_PER_LOOK: u32 = 256;

/// How long a rank waits before it asks whether it waits in vain.
pub(crate) const PATIENCE: Duration = Duration::from_millis(200);

/// A CPU's task copies this many of a halo's cells: enough to wake a thread for, and few enough to
/// stay in its cache.
pub(crate) const TASK_CELLS: usize = 4096;

/// A round of the search for a sort's splitters narrows each interval to one of this many parts.
pub(crate) const WAYS: usize = 16;

/// A halo's patches for one peer share a message up to this size. An MPI sends short messages
/// without a handshake, commonly up to 4 KiB with its header, so two of those beat one longer one.
pub(crate) const JOINED_HALO_BYTES: usize = 3 << 10;

/// A halo whose messages are all shorter is packed into pinned memory even for a GPU-aware MPI,
/// whose own copy on the device would cost more than it saves.
pub(crate) const DIRECT_HALO_BYTES: usize = 64 << 10;

/// A halo of this many bytes, sent and received, is packed in device memory and then copied to pinned
/// memory. A copy crosses the bus faster than a kernel's accesses do, but takes longer to start.
pub(crate) const STAGED_HALO_BYTES: usize = 512 << 10;
