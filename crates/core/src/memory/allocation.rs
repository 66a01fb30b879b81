//! A counted block of memory, and who is using it.

use std::any::Any;
use std::fmt;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use crate::language::fault::is_in_launch;
use crate::{Error, Result};

/// A backend's block of memory. Dropping it frees the block once pending work is done with it.
///
/// # Safety
///
/// The block stays valid at [`address`](Self::address) until it is dropped.
pub unsafe trait Memory: Any + Send + Sync {
    /// The address of its first byte: a host pointer with exposed provenance, or a device address.
    fn address(&self) -> u64;

    /// Where it lives, for messages: "host memory", "cuda:0".
    fn place(&self) -> String;

    /// Copies `bytes` bytes from `address` to the host, once the work that writes them is done.
    ///
    /// # Errors
    ///
    /// A fault in that work, or a driver failure.
    ///
    /// # Safety
    ///
    /// The source lies in this block, and `destination` is valid for `bytes` bytes of writes.
    unsafe fn read(&self, address: u64, destination: *mut u8, bytes: usize) -> Result<()>;
}

/// How a launch, copy or host borrow uses memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// It only reads.
    Read,
    /// It writes, and may read.
    Write,
}

/// The labelled memory that a view, and any graph that captured the view, keep alive.
pub struct Allocation {
    this: Weak<Self>,
    label: Box<str>,
    /// Counts of the current holders, in the fields that `unit` and `conflicts` describe.
    holders: AtomicU64,
    /// How many recorded launches read it, in the low half, and write it, in the high half.
    claims: AtomicU64,
    retired: AtomicBool,
    replayed_writes: AtomicU64,
    memory: Box<dyn Memory>,
}

/// The borrow checker keeps views' uses apart from each other, but not from a graph's replay.
#[derive(Clone, Copy)]
enum Holder {
    View,
    Replay,
}

const WRITING_CLAIM: u64 = 1 << 32;

const VIEW_READERS: u64 = (1 << 24) - 1;
const VIEW_WRITERS: u64 = ((1 << 24) - 1) << 24;
const REPLAY_READERS: u64 = ((1 << 15) - 1) << 48;
const REPLAY_WRITER: u64 = 1 << 63;

impl Holder {
    /// The field that counts such holders, and the fields that exclude them.
    fn fields(self, access: Access) -> (u64, u64) {
        match (self, access) {
            (Self::View, Access::Read) => (VIEW_READERS, REPLAY_WRITER),
            (Self::View, Access::Write) => (VIEW_WRITERS, REPLAY_READERS | REPLAY_WRITER),
            (Self::Replay, Access::Read) => (REPLAY_READERS, VIEW_WRITERS | REPLAY_WRITER),
            (Self::Replay, Access::Write) => (REPLAY_WRITER, u64::MAX),
        }
    }
}

impl Allocation {
    /// Labels `memory`.
    pub fn new(label: &str, memory: impl Memory) -> Arc<Self> {
        Arc::new_cyclic(|this| Self {
            this: this.clone(),
            label: label.into(),
            holders: AtomicU64::new(0),
            claims: AtomicU64::new(0),
            retired: AtomicBool::new(false),
            replayed_writes: AtomicU64::new(0),
            memory: Box::new(memory),
        })
    }

    /// The label of the view that it was made for.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The memory.
    pub fn memory(&self) -> &dyn Memory {
        &*self.memory
    }

    /// The memory, if it is of type `M`.
    pub fn downcast<M: Memory>(&self) -> Option<&M> {
        (&*self.memory as &dyn Any).downcast_ref()
    }

    /// Another counted reference.
    ///
    /// # Panics
    ///
    /// If it has been moved out of its `Arc`.
    pub fn share(&self) -> Arc<Self> {
        self.this.upgrade().expect("an allocation stays in its `Arc`")
    }

    /// Keeps conflicting replays away while native code accesses the memory through a view.
    /// Waits for one that another thread is running.
    #[inline]
    pub fn hold(&self, access: Access) -> Hold<'_> {
        loop {
            match self.try_hold(Holder::View, access) {
                Some(hold) => return hold,
                None => std::thread::yield_now(),
            }
        }
    }

    /// Notes, until the result is dropped, that a replay can access it at any time.
    pub fn claim(&self, access: Access) -> Claim {
        let unit = if access == Access::Write { WRITING_CLAIM } else { 1 };
        self.claims.fetch_add(unit, Ordering::Relaxed);
        Claim { allocation: self.share(), unit }
    }

    /// Notes that a launch, a copy or a fill uses it. Inside [`steady`](super::steady), no replay can
    /// then write it.
    #[inline]
    pub fn launched(&self) {
        if self.claims.load(Ordering::Acquire) >= WRITING_CLAIM {
            super::steady::keep(self);
        }
    }

    /// Lets native device code access an element. Called from host code, such code holds nothing,
    /// and may return a reference, so it must keep away from memory that graphs [claim](Self::claim).
    ///
    /// # Panics
    ///
    /// Outside a launch, if a claim conflicts with `access`.
    #[inline]
    #[track_caller]
    pub fn admit(&self, access: Access) {
        let conflicting = if access == Access::Write { 1 } else { WRITING_CLAIM };
        if self.claims.load(Ordering::Acquire) >= conflicting {
            self.expect_launch();
        }
    }

    #[cold]
    #[track_caller]
    fn expect_launch(&self) {
        assert!(
            is_in_launch(),
            "a graph uses `{}`, so host code must reach it through `host()` or `host_mut()`, \
             whose `view()` and `view_mut()` can be passed to device functions",
            self.label
        );
    }

    /// Notes that a resize has replaced it, so that graphs which still hold it are out of date.
    pub fn retire(&self) {
        self.retired.store(true, Ordering::Relaxed);
    }

    /// Takes the access that a graph's replay needs.
    ///
    /// # Errors
    ///
    /// [`Error::InUse`] if a host borrow, a launch or another replay conflicts with it, and
    /// [`Error::Resized`] if its view has moved on.
    pub fn hold_for_replay(&self, access: Access) -> Result<Hold<'_>> {
        if self.retired.load(Ordering::Relaxed) {
            return Err(Error::Resized { label: self.label().into() });
        }
        let hold = self.try_hold(Holder::Replay, access);
        let hold = hold.ok_or_else(|| Error::InUse { label: self.label().into() })?;
        if access == Access::Write {
            self.replayed_writes.fetch_add(1, Ordering::Relaxed);
        }
        Ok(hold)
    }

    /// How many replays may have written it. It does not change while a view [holds](Self::hold) it.
    pub fn replayed_writes(&self) -> u64 {
        self.replayed_writes.load(Ordering::Relaxed)
    }

    #[inline]
    fn try_hold(&self, holder: Holder, access: Access) -> Option<Hold<'_>> {
        let (field, conflicts) = holder.fields(access);
        let unit = field & field.wrapping_neg();
        let enter = |holders: u64| {
            (holders & conflicts == 0).then(|| {
                assert!(holders & field != field, "too many leaked borrows of `{}`", self.label);
                holders + unit
            })
        };
        self.holders.fetch_update(Ordering::Acquire, Ordering::Relaxed, enter).ok()?;
        Some(Hold { holders: &self.holders, unit })
    }
}

impl fmt::Debug for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} in {}", self.label, self.memory.place())
    }
}

/// A current use of an [`Allocation`]. Leaking it only makes later replays fail.
#[derive(Debug)]
pub struct Hold<'a> {
    holders: &'a AtomicU64,
    unit: u64,
}

impl Drop for Hold<'_> {
    #[inline]
    fn drop(&mut self) {
        self.holders.fetch_sub(self.unit, Ordering::Release);
    }
}

/// A [`Hold`] for reading that keeps its allocation alive.
pub(super) struct SharedHold(Arc<Allocation>, u64);

impl SharedHold {
    pub fn new(allocation: &Allocation) -> Self {
        Self(allocation.share(), ManuallyDrop::new(allocation.hold(Access::Read)).unit)
    }
}

impl Drop for SharedHold {
    fn drop(&mut self) {
        drop(Hold { holders: &self.0.holders, unit: self.1 });
    }
}

/// A recorded launch's use of an [`Allocation`]: see [`Allocation::claim`].
#[derive(Debug)]
pub struct Claim {
    allocation: Arc<Allocation>,
    unit: u64,
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.allocation.claims.fetch_sub(self.unit, Ordering::Release);
    }
}

/// One end of a copy.
#[derive(Clone, Copy, Debug)]
pub struct Region<'a> {
    /// The allocation that holds it; `None` for host memory borrowed from the caller.
    pub allocation: Option<&'a Allocation>,
    /// The address of its first byte.
    pub address: u64,
}

impl<'a> Region<'a> {
    /// The label of its allocation.
    pub fn label(&self) -> &'a str {
        self.allocation.map_or("borrowed slice", Allocation::label)
    }

    /// Whether its address is a host pointer.
    pub fn is_host(&self) -> bool {
        self.allocation.is_none_or(super::Host::owns)
    }
}
