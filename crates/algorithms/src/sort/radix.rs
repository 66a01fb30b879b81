//! The radix sort of a whole sequence.

use std::ops::Range;

use granum::memory::{Arena, steady};
use granum::space::{HostLauncher, Strategy};
use granum::{ExecutionSpace, MemorySpace, Plain, Result, Workspace};

use super::column::{Buffers, Column, IntoColumn, NoValues};
use super::{Automatic, Coder, Order, RadixKey, Tune, device, host, native};
use crate::access::{IntoSink, Sink, Source};

/// Sorts integers or floats in place, smallest first. Floats are ordered as NumPy orders them.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let mut keys = View::from_slice(&exec, "keys", &[2.5, -1.0, 0.0])?;
/// sort(&exec, &mut keys)?;
/// assert_eq!(keys.to_vec()?, [-1.0, 0.0, 2.5]);
/// # Ok::<(), granum::Error>(())
/// ```
///
/// # Errors
///
/// As for [`RadixSort::run`].
pub fn sort<E: ExecutionSpace>(
    exec: &E,
    keys: impl IntoSink<E::Memory, Item: RadixKey, Sink: Source>,
) -> Result<()> {
    RadixSort::new(keys).run(exec)
}

/// Sorts keys in place, and their values with them. Equal keys keep their order.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let mut cells = View::from_slice(&exec, "cells", &[7, 2, 7, 1])?;
/// let mut masses = View::from_slice(&exec, "masses", &[0.1, 0.2, 0.3, 0.4])?;
/// sort_by_key(&exec, &mut cells, &mut masses)?;
/// assert_eq!(masses.to_vec()?, [0.4, 0.2, 0.1, 0.3]);
/// # Ok::<(), granum::Error>(())
/// ```
///
/// # Errors
///
/// As for [`RadixSort::run`].
pub fn sort_by_key<E: ExecutionSpace>(
    exec: &E,
    keys: impl IntoSink<E::Memory, Item: RadixKey, Sink: Source>,
    values: impl IntoSink<E::Memory, Sink: Source>,
) -> Result<()> {
    RadixSort::new(keys).values(values).run(exec)
}

/// A stable radix sort with options. Keys and values each take any form of [`IntoColumn`].
///
/// It reads nothing back to the host, so a graph can capture it. Its workspace is one copy of the
/// items and a few percent more, and a further copy of a sink that is not contiguous. A GPU moves
/// values of more than 16 bytes by their indices, which take 16 more bytes for each.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let keys = View::from_slice(&exec, "keys", &[0x1f_u32, 0x30, 0x12])?;
/// let mut sorted = View::zeros(&exec, "sorted", [3])?;
/// let mut origins = View::zeros(&exec, "origins", [3])?;
/// RadixSort::new((&keys, &mut sorted))
///     .values((computed(3, kernel!(|i| i)), &mut origins))
///     .descending()
///     .bits(4..8)
///     .run(&exec)?;
/// assert_eq!(sorted.to_vec()?, [0x30, 0x1f, 0x12]);
/// assert_eq!(origins.to_vec()?, [1, 0, 2]);
/// # Ok::<(), granum::Error>(())
/// ```
#[must_use]
pub struct RadixSort<'a, M: MemorySpace, KS, KD, VS = NoValues, VD = NoValues, U = Automatic> {
    pub(crate) keys: Column<'a, KS, KD>,
    pub(crate) values: Column<'a, VS, VD>,
    pub(crate) order: Order,
    pub(crate) tuning: U,
    pub(crate) workspace: Option<&'a mut Workspace<M>>,
}

impl<'a, M: MemorySpace, KS: Source<Item: RadixKey>, KD: Sink<Item = KS::Item>>
    RadixSort<'a, M, KS, KD>
{
    /// The ascending sort of `keys` on all their bits.
    pub fn new<Form>(keys: impl IntoColumn<'a, M, Form, Source = KS, Sink = KD>) -> Self {
        let keys = keys.into_column();
        let values = Column::none(keys.len());
        Self { keys, values, order: Order::ascending(), tuning: Automatic, workspace: None }
    }
}

impl<'a, M: MemorySpace, KS, KD, U> RadixSort<'a, M, KS, KD, NoValues, NoValues, U> {
    /// Moves `values`, of any plain type, with their keys.
    pub fn values<Form, V: IntoColumn<'a, M, Form>>(
        self,
        values: V,
    ) -> RadixSort<'a, M, KS, KD, V::Source, V::Sink, U> {
        let Self { keys, order, tuning, workspace, .. } = self;
        RadixSort { keys, values: values.into_column(), order, tuning, workspace }
    }
}

impl<'a, M: MemorySpace, K: RadixKey, V: Plain, KS, KD, VS, VD, U: Tune>
    RadixSort<'a, M, KS, KD, VS, VD, U>
where
    KS: Source<Item = K>,
    KD: Sink<Item = K>,
    VS: Source<Item = V>,
    VD: Sink<Item = V>,
{
    /// Puts the largest key first. Equal keys still keep their order.
    pub fn descending(self) -> Self {
        Self { order: self.order.descend(), ..self }
    }

    /// Compares only these bits of [`RadixKey::to_ordered`]; bit 0 is the least significant.
    pub fn bits(self, bits: Range<u32>) -> Self {
        Self { order: self.order.bits(bits), ..self }
    }

    /// Sets the direction and the bits at once.
    pub fn order(self, order: Order) -> Self {
        Self { order, ..self }
    }

    /// Uses a [`Tuning`](super::Tuning) instead of the library's.
    pub fn tuning<T: Tune>(self, tuning: T) -> RadixSort<'a, M, KS, KD, VS, VD, T> {
        let Self { keys, values, order, workspace, .. } = self;
        RadixSort { keys, values, order, tuning, workspace }
    }

    /// Uses `workspace` instead of the space's pool.
    pub fn workspace(self, workspace: &'a mut Workspace<M>) -> Self {
        Self { workspace: Some(workspace), ..self }
    }

    /// The size of the workspace that it needs; 0 if it cannot run.
    pub fn workspace_bytes(&self, exec: &impl ExecutionSpace<Memory = M>) -> usize {
        self.need(exec).map_or(0, |need| need.bytes)
    }

    /// Runs it, without waiting.
    ///
    /// # Errors
    ///
    /// Lengths differ, the bits lie outside the key, the device cannot follow the tuning, the
    /// workspace is too small, memory runs out, or a launch has faulted.
    pub fn run(mut self, exec: &impl ExecutionSpace<Memory = M>) -> Result<()> {
        let arena = self.workspace.take().map(Workspace::arena);
        self.run_in(exec, arena)
    }

    /// Runs it in `arena`, or else in the space's pool.
    pub(crate) fn run_in(
        self,
        exec: &impl ExecutionSpace<Memory = M>,
        arena: Option<Arena<'_, M>>,
    ) -> Result<()> {
        let Need { bytes, spare } = self.need(exec)?;
        let Self { keys, values, order, tuning, .. } = self;
        let staging = (Coder::<K::Bits>::new(order)?.bits(), spare);
        steady(|| {
            Arena::with(exec, arena, bytes, |arena| {
                // The keys come last, since they are read first and may still be in a cache.
                values.stage(exec, arena, staging, |values, arena| {
                    keys.stage(exec, arena, staging, |keys, arena| {
                        exec.dispatch(Run { keys, values, order, tuning, arena })
                    })
                })
            })
        })
    }

    fn need(&self, exec: &impl ExecutionSpace<Memory = M>) -> Result<Need> {
        let (len, coder, tuning) = (self.keys.len(), self.check()?, self.tuning);
        Ok(self.with_columns(exec.dispatch(Measure::<K, V, U> {
            len,
            coder,
            tuning,
            values: [],
        })?))
    }

    /// Checks the arguments.
    pub(crate) fn check(&self) -> Result<Coder<K::Bits>> {
        self.keys.expect_len(self.keys.len())?;
        self.values.expect_len(self.keys.len())?;
        self.tuning.check()?;
        Coder::new(self.order)
    }

    /// Adds what the columns take to what a strategy asks for.
    pub(crate) fn with_columns(&self, Need { bytes, spare }: Need) -> Need {
        let columns =
            self.keys.workspace_bytes::<M>(spare) + self.values.workspace_bytes::<M>(spare);
        Need { bytes: bytes + columns, spare }
    }
}

/// What a strategy asks for.
pub(crate) struct Need {
    /// Its own workspace.
    pub bytes: usize,
    /// Whether it uses [`Buffers::spare`].
    pub spare: bool,
}

struct Measure<K: RadixKey, V, U> {
    len: usize,
    coder: Coder<K::Bits>,
    tuning: U,
    values: [V; 0],
}

impl<E: ExecutionSpace, K: RadixKey, V: Plain, U: Tune> Strategy<E> for Measure<K, V, U> {
    type Output = Result<Need>;

    fn on_teams(self, exec: &E) -> Result<Need> {
        let Self { len, coder, tuning, values: [] } = self;
        device::need::<E, K, V>(exec, len, coder, tuning)
    }

    fn on_host(self, _: &E, _: &impl HostLauncher) -> Result<Need> {
        let bytes = Arena::<E::Memory>::footprint::<u8>(host::scratch_bytes::<K, V>(self.len));
        Ok(Need { bytes, spare: false })
    }
}

struct Run<'a, M: MemorySpace, K, V, U> {
    keys: Buffers<'a, K>,
    values: Buffers<'a, V>,
    order: Order,
    tuning: U,
    arena: Arena<'a, M>,
}

impl<E: ExecutionSpace, K: RadixKey, V: Plain, U: Tune> Strategy<E>
    for Run<'_, E::Memory, K, V, U>
{
    type Output = Result<()>;

    fn on_teams(self, exec: &E) -> Result<()> {
        let Self { keys, values, order, tuning, arena } = self;
        // SAFETY: the columns are borrowed, have one length, and are staged as `Measure` asks.
        unsafe { device::sort(exec, (keys, values), Coder::new(order)?, tuning, arena) }
    }

    fn on_host(self, exec: &E, host: &impl HostLauncher) -> Result<()> {
        let columns = (self.keys, self.values.written(exec)?);
        // SAFETY: as above.
        unsafe { native::sort((exec, host), columns, self.order, self.arena) }
    }
}
