//! Memory spaces, and the allocations behind views.

mod allocation;
mod host;
mod pointer;
mod workspace;

pub use allocation::{Access, Allocation, Claim, Hold, Memory, Region};
pub use host::Host;
pub use pointer::Pointer;
pub use workspace::{Arena, Workspace};

/// A kind of memory that views live in.
///
/// # Safety
///
/// [`HOST`](Self::HOST) may be true only if addresses in this space are host pointers.
pub unsafe trait MemorySpace: Copy + Send + Sync + 'static {
    /// Its name in messages.
    const NAME: &'static str;
    /// Whether native code can read and write it.
    const HOST: bool;
}
