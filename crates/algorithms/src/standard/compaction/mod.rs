//! Stable compaction: the items that meet a condition go to one output, and the others to another.
//!
//! The condition is asked once for each item, so whatever it does, each output has one writer.

mod host;
mod ledger;
mod one_pass;
mod two_passes;

use std::marker::PhantomData;

use granum::language::{Environment, check_room};
use granum::memory::Arena;
use granum::space::{HostLauncher, Strategy};
use granum::{DeviceKind, DeviceType, ExecutionSpace, MemorySpace, Plain, Result, device};

use self::one_pass::Plan;
use super::{Cell, Condition};
use crate::access::{Sequence, Sink, Source};

/// Where a compaction's results go.
#[device]
pub(super) trait Outputs<T>: Environment {
    /// What is written for an item.
    type Record: Plain;
    type Kept: Sink<Item = Self::Record>;
    type Rejected: Sink<Item = Self::Record>;

    fn record(&self, index: usize, item: T) -> Self::Record;
    fn kept(&self) -> Self::Kept;
    fn rejected(&self) -> Self::Rejected;

    /// Takes the number of items that are kept, for which there is room.
    ///
    /// # Safety
    ///
    /// One lane calls it, once.
    unsafe fn finish(&self, count: usize);
}

/// The items themselves, and their count.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Copies<'a, M: MemorySpace, D, R> {
    pub kept: D,
    pub rejected: R,
    pub count: Cell<'a, M>,
}

#[device]
impl<T: Plain, M: MemorySpace, D: Sink<Item = T>, R: Sink<Item = T>> Outputs<T>
    for Copies<'_, M, D, R>
{
    type Record = T;
    type Kept = D;
    type Rejected = R;

    #[inline]
    fn record(&self, _: usize, item: T) -> T {
        item
    }

    fn kept(&self) -> D {
        self.kept
    }

    fn rejected(&self) -> R {
        self.rejected
    }

    unsafe fn finish(&self, count: usize) {
        // SAFETY: the caller is the only writer.
        unsafe { self.count.write([], count) }
    }
}

/// The sink that drops any number of items. It is the only one of size zero.
#[derive(Clone, Copy, DeviceType)]
pub struct Nowhere<T>(pub(super) PhantomData<T>);

// SAFETY: its length is fixed, and it is not in memory.
#[device]
unsafe impl<T: Plain> Sequence for Nowhere<T> {
    type Item = T;

    fn len(&self) -> usize {
        usize::MAX
    }

    #[host]
    fn label(&self) -> &str {
        "nowhere"
    }
}

#[device]
impl<T: Plain> Sink for Nowhere<T> {
    unsafe fn set(&self, _: usize, _: T) {}
}

/// A compaction of borrowed items into outputs that are borrowed exclusively.
#[derive(Clone, Copy, DeviceType)]
pub(super) struct Compaction<S, C, O> {
    pub items: S,
    pub condition: C,
    pub outputs: O,
    /// Whether the kept items overwrite the source. No other outputs overlap it.
    pub in_place: bool,
}

/// The workspace of a compaction of `len` items `T` into records `R`.
pub(super) fn workspace_bytes<T: Plain, R: Plain, E: ExecutionSpace>(
    exec: &E,
    len: usize,
    in_place: bool,
) -> usize {
    match exec.properties().kind {
        DeviceKind::Cpu => host::workspace_bytes::<R, E>(exec, len),
        _ => match Plan::new::<T>(exec.properties(), len) {
            Some(plan) => plan.workspace_bytes::<E::Memory>(),
            None => two_passes::workspace_bytes::<T, E>(exec, len, in_place),
        },
    }
}

#[device]
impl<S: Source, C: Condition<S::Item>, O: Outputs<S::Item>> Compaction<S, C, O> {
    /// Queues it. An output that is too short is a fault.
    #[host]
    pub fn run<E: ExecutionSpace>(
        self,
        exec: &E,
        label: &'static str,
        arena: Arena<'_, E::Memory>,
    ) -> Result<()> {
        self.items.checked_len()?;
        exec.dispatch(Call { label, compaction: self, arena })
    }

    /// Whether a tile is to write its items, if it ends at `end` and `kept` are kept up to there.
    ///
    /// In place, the next tile may be reading this one's last item. That is overwritten from here
    /// only if no item has moved, so such a tile writes nothing.
    fn writes(&self, end: usize, kept: usize) -> bool {
        let fits = kept <= self.outputs.kept().len() && end - kept <= self.outputs.rejected().len();
        fits && !(self.in_place && kept == end)
    }

    /// # Safety
    ///
    /// As for [`Outputs::finish`].
    unsafe fn finish(&self, kept: usize) {
        check_room(kept, self.outputs.kept().len());
        check_room(self.items.len() - kept, self.outputs.rejected().len());
        // SAFETY: the caller vouches for it.
        unsafe { self.outputs.finish(kept) }
    }
}

struct Call<'a, M: MemorySpace, S, C, O> {
    label: &'static str,
    compaction: Compaction<S, C, O>,
    arena: Arena<'a, M>,
}

impl<E: ExecutionSpace, S: Source, C: Condition<S::Item>, O: Outputs<S::Item>> Strategy<E>
    for Call<'_, E::Memory, S, C, O>
{
    type Output = Result<()>;

    fn on_teams(self, exec: &E) -> Result<()> {
        match Plan::new::<S::Item>(exec.properties(), self.compaction.items.len()) {
            Some(plan) => one_pass::run(exec, self, plan),
            None => two_passes::run(exec, self),
        }
    }

    fn on_host(self, exec: &E, _: &impl HostLauncher) -> Result<()> {
        host::run(exec, self)
    }
}
