//! Other libraries' memory, streams and work, as the runtime orders them.

use std::ptr::NonNull;
use std::sync::Arc;

use granum_core::Result;
use granum_core::memory::Allocation;

use super::{Block, Context, Instance, Use};
use crate::driver::Buffer;
use crate::streams::Handle;

const HAS_STREAMS: &str = "the devices of a `StreamDriver` have streams";

/// Memory that lives as long as its owner.
struct Adopted<O> {
    address: u64,
    _owner: O,
}

impl<O: Send + Sync + 'static> Buffer for Adopted<O> {
    fn address(&self) -> u64 {
        self.address
    }

    fn mapped(&self) -> Option<NonNull<u8>> {
        None
    }
}

/// Counts what has been put on the stream as a command, even if the code that did so panics.
struct Lent<'a>(&'a Instance);

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        self.0.stream().lock().count_command();
    }
}

impl Instance {
    /// A new instance that queues its work on `stream`.
    ///
    /// # Safety
    ///
    /// As for [`Device::adopt_stream`](crate::driver::Device::adopt_stream), while it lives.
    pub(crate) unsafe fn on_stream(context: &'static Context, stream: Handle) -> Result<Self> {
        let instance = Self::new(context)?;
        instance.stream().tail().wait()?;
        // SAFETY: the caller's promise.
        let queue = unsafe { context.device.adopt_stream(stream) }.expect(HAS_STREAMS);
        instance.stream().lock().divert(queue);
        Ok(instance)
    }

    /// Orders whatever `enqueue` puts on the stream as a command with these uses.
    pub(crate) fn lend_stream<R>(
        &self,
        uses: &[Use<'_>],
        enqueue: impl FnOnce(Handle) -> R,
    ) -> Result<R> {
        self.refuse_capture("with_stream", "a graph records only Granum's own work")?;
        // The stream is unlocked meanwhile, so a replay could otherwise take the blocks away.
        let _holds: Vec<_> = uses.iter().map(|used| used.0.hold(used.1)).collect();
        let stream = self.ordered(self.blocks(uses), |locked| Ok(locked.queue().stream()))?;
        let _lent = Lent(self);
        Ok(enqueue(stream.expect(HAS_STREAMS)))
    }

    /// An allocation for `bytes` bytes at `address`, which drops `owner` when it is freed.
    pub(crate) fn adopt(
        &self,
        label: &str,
        address: u64,
        bytes: usize,
        owner: impl Send + Sync + 'static,
    ) -> Arc<Allocation> {
        let piece =
            self.context().memory.adopt(Arc::new(Adopted { address, _owner: owner }), bytes);
        Allocation::new(label, Block::new(piece, self.direct()))
    }
}
