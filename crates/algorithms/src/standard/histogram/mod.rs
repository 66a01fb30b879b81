//! Counting the keys in each bin.

mod bytes;
mod host;
mod teams;

use std::ops::RangeInclusive;

use granum::memory::{Arena, Pointer};
use granum::space::{HostLauncher, Strategy};
use granum::{
    AtomicView, DeviceKind, DeviceType, Error, ExecutionSpace, Integer, Kernel, MemorySpace,
    Number, Result, Workspace, device, kernel,
};

use crate::access::{IntoSink, IntoSource, Sink, Source};
use crate::permutation::{Binnable, EvenBins};

const LABEL: &str = "histogram";
const BYTE_VALUES: usize = 1 << u8::BITS;

/// Sets each of `counts` to the number of keys in its bin, where the bins divide `range` evenly.
/// Keys outside it, and NaNs, are not counted. [`Histogram`] takes other bins.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let x = View::from_slice(&exec, "x", &[0.1, 0.5, 1.0, 7.0, 0.6])?;
/// let mut counts = View::<u32, 1, _>::zeros(&exec, "counts", [2])?;
/// histogram(&exec, &x, 0.0..=1.0, &mut counts)?;
/// assert_eq!(counts.to_vec()?, [1, 3]);
/// Histogram::new(&x, kernel!(|x| usize::from(x > 5.0)), &mut counts).run(&exec)?;
/// assert_eq!(counts.to_vec()?, [4, 1]);
/// # Ok::<(), granum::Error>(())
/// ```
///
/// # Errors
///
/// As for [`Histogram::even`] and [`Histogram::run`].
pub fn histogram<E: ExecutionSpace, T: Binnable>(
    exec: &E,
    keys: impl IntoSource<E::Memory, Item = T>,
    range: RangeInclusive<T>,
    counts: impl IntoSink<E::Memory, Item: Integer>,
) -> Result<()> {
    Histogram::even(keys, range, counts)?.run(exec)
}

/// A histogram with options. It has a bin for each of its counts, however many those are.
#[must_use]
pub struct Histogram<'a, M: MemorySpace, S, B, D> {
    binning: Binning<S, B>,
    counts: D,
    workspace: Option<&'a mut Workspace<M>>,
}

/// Borrowed keys, and how they fall into at least one bin.
#[derive(Clone, Copy, DeviceType)]
struct Binning<S, B> {
    keys: S,
    binner: B,
    bins: usize,
}

#[device]
impl<S: Source, B: Kernel<(S::Item,), Output = usize>> Binning<S, B> {
    /// The keys, if they are bytes in a row. It is then faster to count values, and bin those.
    #[inline]
    fn bytes(&self) -> Option<Pointer<u8>> {
        if const { size_of::<S::Item>() == 1 } {
            Some(self.keys.contiguous()?.cast())
        } else {
            None
        }
    }

    /// # Safety
    ///
    /// `byte` is one of the keys, and the caller has `room` to itself.
    unsafe fn bin_of_byte(&self, byte: u8, room: Pointer<u8>) -> usize {
        // SAFETY: the caller vouches for both.
        unsafe {
            room.write(byte);
            self.binner.call(*room.cast::<S::Item>().as_ref())
        }
    }
}

impl<M: MemorySpace, S: Source<Item: Binnable>, D: Sink<Item: Integer>>
    Histogram<'_, M, S, EvenBins<S::Item>, D>
{
    /// The histogram whose bins divide `range` evenly. Floats are binned by NumPy's rule, so the last
    /// bin includes the range's end. An integer is in bin `(key - start) * bins / (end - start + 1)`.
    ///
    /// # Errors
    ///
    /// There are no bins, or the range is reversed or not finite.
    pub fn even(
        keys: impl IntoSource<M, Source = S>,
        range: RangeInclusive<S::Item>,
        counts: impl IntoSink<M, Sink = D>,
    ) -> Result<Self> {
        let (keys, counts) = (keys.into_source(), counts.into_sink());
        let binning =
            Binning { keys, binner: EvenBins::new(range, counts.len())?, bins: counts.len() };
        Ok(Self { binning, counts, workspace: None })
    }
}

impl<'a, M: MemorySpace, S: Source, B: Kernel<(S::Item,), Output = usize>, D: Sink<Item: Integer>>
    Histogram<'a, M, S, B, D>
{
    /// The histogram of the bins that `binner` gives. A key whose bin has no count is not counted.
    /// Equal keys may share one call.
    pub fn new(
        keys: impl IntoSource<M, Source = S>,
        binner: B,
        counts: impl IntoSink<M, Sink = D>,
    ) -> Self {
        let (keys, counts) = (keys.into_source(), counts.into_sink());
        Self { binning: Binning { keys, binner, bins: counts.len() }, counts, workspace: None }
    }

    /// Uses `workspace` instead of the space's pool.
    pub fn workspace(self, workspace: &'a mut Workspace<M>) -> Self {
        Self { workspace: Some(workspace), ..self }
    }

    /// The size of the workspace that it needs: an index for each bin, or on a CPU one for each
    /// thread and bin.
    pub fn workspace_bytes(&self, exec: &impl ExecutionSpace<Memory = M>) -> usize {
        let (device, Binning { keys, bins, .. }) = (exec.properties(), self.binning);
        Arena::<M>::footprint::<usize>(match device.kind {
            DeviceKind::Cpu => host::Tables::plan::<S::Item>(device, keys.len(), bins)
                .map_or(bins, host::Tables::len),
            _ => bins,
        })
    }

    /// Runs it, without waiting.
    ///
    /// # Errors
    ///
    /// The counts' type cannot hold the number of keys, the workspace is too small, memory runs
    /// out, or a launch has faulted.
    pub fn run(self, exec: &impl ExecutionSpace<Memory = M>) -> Result<()> {
        let bytes = self.workspace_bytes(exec);
        let Self { binning, counts, workspace } = self;
        let (len, greatest) = (binning.keys.checked_len()?, <D::Item as Integer>::MAX);
        if greatest.cast::<u64>() < len as u64 {
            let reason =
                format_args!("counts go up to {len}, but its type holds at most {greatest}");
            return Err(Error::invalid(counts.label(), reason));
        }
        if binning.bins == 0 {
            return Ok(());
        }
        Arena::with(exec, workspace.map(Workspace::arena), bytes, |arena| {
            exec.dispatch(Call { binning, counts, arena })
        })
    }
}

struct Call<'a, M: MemorySpace, S, B, D> {
    binning: Binning<S, B>,
    counts: D,
    arena: Arena<'a, M>,
}

/// A total for each bin, which any lane may add to.
type Totals<'a, M> = AtomicView<'a, usize, 1, M>;

impl<M: MemorySpace, S, B, D: Sink<Item: Integer>> Call<'_, M, S, B, D> {
    /// Sets the counts to what `add` makes of zeros.
    fn with_totals(
        mut self,
        exec: &impl ExecutionSpace<Memory = M>,
        add: impl FnOnce(Totals<'_, M>) -> Result<()>,
    ) -> Result<()> {
        let (bins, counts) = (self.binning.bins, self.counts);
        // SAFETY: they are cleared before anything reads them.
        let mut totals = unsafe { self.arena.take::<usize>(bins) }?;
        // SAFETY: the range is the view's.
        unsafe { exec.zero(totals.region(), bins * size_of::<usize>()) }?;
        add(totals.atomic())?;
        // SAFETY: each index is in range and comes once.
        let write = kernel!("histogram: counts", |bin: usize| unsafe {
            counts.set(bin, totals[bin].cast())
        });
        exec.parallel_for(0..bins, write)
    }
}

impl<E: ExecutionSpace, S: Source, B: Kernel<(S::Item,), Output = usize>, D: Sink<Item: Integer>>
    Strategy<E> for Call<'_, E::Memory, S, B, D>
{
    type Output = Result<()>;

    fn on_teams(self, exec: &E) -> Result<()> {
        let binning = self.binning;
        self.with_totals(exec, |totals| teams::add(exec, binning, totals))
    }

    fn on_host(self, exec: &E, _: &impl HostLauncher) -> Result<()> {
        let binning = self.binning;
        match host::Tables::plan::<S::Item>(exec.properties(), binning.keys.len(), binning.bins) {
            Some(tables) => tables.run(exec, self),
            None => self.with_totals(exec, |totals| host::add(exec, binning, totals)),
        }
    }
}
