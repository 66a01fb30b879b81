//! What a process takes of a node that it shares with others, as the ranks of an MPI job do.

use std::num::NonZero;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

static SHARE: OnceLock<NodeShare> = OnceLock::new();
static ASKED: AtomicBool = AtomicBool::new(false);

/// This process's part of its node, which the default choice of a device and of threads follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeShare {
    /// Its position among the node's processes. They take the node's GPUs in turn.
    pub rank: usize,
    /// How many cores it may keep busy.
    pub cores: NonZero<usize>,
}

impl NodeShare {
    /// The share that was [claimed](Self::claim); none if the process has the node to itself.
    pub fn get() -> Option<Self> {
        let share = SHARE.get().copied();
        ASKED.fetch_or(share.is_none(), Ordering::Relaxed);
        share
    }

    /// Makes it the process's share, unless there is one. Returns false if it comes too late for a
    /// space that has already started.
    pub fn claim(self) -> bool {
        SHARE.set(self).is_err() || !ASKED.load(Ordering::Relaxed)
    }
}
