//! Memory spaces, and the allocations behind views.

mod allocation;
mod host;
mod pointer;
mod steady;
pub(crate) mod streaming;
mod workspace;

pub use allocation::{Access, Allocation, Claim, Hold, Memory, Region};
pub use host::Host;
pub use pointer::Pointer;
pub use steady::steady;
pub use workspace::{Arena, Workspace};

use crate::view::CopyFrom;
use crate::{Error, Result};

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

    /// [`deep_copy`](crate::deep_copy) on the instance that made `allocation`, the destination's.
    ///
    /// # Errors
    ///
    /// As for that, or [`WrongDevice`](Error::WrongDevice) if this space does not know its backend.
    fn copy_on_owner<S>(
        allocation: &Allocation,
        _destination: &mut impl CopyFrom<S>,
        _source: &S,
    ) -> Result<()> {
        let (label, found) = (allocation.label().into(), allocation.memory().place());
        Err(Error::WrongDevice { label, expected: "another device".into(), found })
    }
}
