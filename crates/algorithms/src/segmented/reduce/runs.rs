//! Reduction of segments that an earlier launch has found, and whose number only the device knows.

use granum::memory::Arena;
use granum::reducer::Partial;
use granum::space::{HostLauncher, Strategy};
use granum::{
    DeviceKind, ExecutionSpace, Integer, MemorySpace, Plain, RawView, Reducer, Result, ViewRef,
    kernel,
};

use super::teams::{self, Chunks};
use super::{LABEL, Reduction, host};
use crate::access::{Sink, Source};
use crate::segmented::Segments;
use crate::segmented::audit::{Audit, audit_bytes, audit_words, take_counters};
use crate::segmented::tuning::WARP_REDUCE_MAX;

/// The runs that a lane looks at together, which most often shows that none is long.
const GROUP: usize = 64;

/// The segments between the first `count + 1` offsets.
pub(crate) struct Runs<'a, M: MemorySpace, O: Integer> {
    pub offsets: RawView<'a, O, 1, M>,
    pub count: RawView<'a, usize, 0, M>,
}

impl<M: MemorySpace, O: Integer> Runs<'_, M, O> {
    /// The workspace for `len` items with partial results `P`.
    pub fn workspace_bytes<P: Plain>(exec: &impl ExecutionSpace<Memory = M>, len: usize) -> usize {
        match exec.properties().kind {
            DeviceKind::Cpu => audit_bytes::<M>(0),
            _ => teams::workspace_bytes::<M, P>(len, 0),
        }
    }

    /// Sets the first outputs to the reductions of the runs.
    ///
    /// # Safety
    ///
    /// By the time that it runs, those offsets are written, rise and are in range, and each run has
    /// an output. The items are borrowed, and the output is borrowed exclusively.
    pub unsafe fn reduce<S: Source, R: Reducer<S::Item>>(
        self,
        exec: &impl ExecutionSpace<Memory = M>,
        items: S,
        output: impl Sink<Item = R::Value>,
        reducer: R,
        arena: Arena<'_, M>,
    ) -> Result<()> {
        // SAFETY: nothing writes them any more.
        let (offsets, count) = unsafe { (self.offsets.alias(), self.count.alias()) };
        let reduction = Reduction { items, output, reducer, initial: None };
        exec.dispatch(Call { offsets, count, reduction, arena })
    }
}

struct Call<'a, M: MemorySpace, O: Integer, S: Source, D, R: Reducer<S::Item>> {
    offsets: ViewRef<'a, O, 1, M>,
    count: ViewRef<'a, usize, 0, M>,
    reduction: Reduction<S, D, R, Partial<R, S::Item>>,
    arena: Arena<'a, M>,
}

impl<E: ExecutionSpace, O: Integer, S: Source, D: Sink<Item = R::Value>, R: Reducer<S::Item>>
    Strategy<E> for Call<'_, E::Memory, O, S, D, R>
{
    type Output = Result<()>;

    fn on_teams(self, exec: &E) -> Result<()> {
        let Self { offsets, count, reduction, mut arena } = self;
        let (segments, len) = (Segments::between(&offsets), reduction.items.len());
        let (chunks, state) = Chunks::new(exec, &mut arena, len, 0)?;
        let list = kernel!(|group: usize| {
            let (first, last) = (group * GROUP, count[[]].min(group * GROUP + GROUP));
            let offset = |run: usize| -> usize {
                // SAFETY: the caller of `Runs::reduce` vouches for the offsets up to the count.
                unsafe { offsets.read_unchecked(run.min(last)) }.cast()
            };
            if first >= last || offset(last) - offset(first) <= WARP_REDUCE_MAX {
                return;
            }
            // These reads overlap, unlike those between additions to the list.
            let mut longest = 0_usize;
            #[unroll]
            for step in 0..GROUP {
                longest = longest.max(offset(first + step + 1) - offset(first + step));
            }
            if longest > WARP_REDUCE_MAX {
                for run in first..last {
                    chunks.add(run, offset(run), offset(run + 1));
                }
            }
        });
        exec.launch_range(LABEL, segments.count().div_ceil(GROUP), list)?;
        let found = kernel!(|_| count[[]]);
        // SAFETY: the caller of `Runs::reduce` vouches for the runs, and the long ones are listed.
        unsafe {
            teams::reduce_listed(exec, Audit { segments, len, state }, found, chunks, reduction)
        }
    }

    fn on_host(self, exec: &E, launcher: &impl HostLauncher) -> Result<()> {
        let Self { offsets, count, reduction, mut arena } = self;
        host::check_portable(exec, reduction)?;
        let [state] = take_counters(exec, &mut arena, [audit_words(0)])?;
        // SAFETY: the job reaches only its arguments, in the host's memory. The caller of
        // `Runs::reduce` vouches for the runs.
        unsafe {
            launcher.launch_job(LABEL, (offsets, count, state, reduction), |job, workers| {
                let (offsets, count, state, reduction) = job;
                let found: ViewRef<'_, O, 1, E::Memory> =
                    offsets.with_parts(offsets.pointer(), [*count.pointer().as_ref() + 1], [1]);
                let (segments, len) = (Segments::between(&found), reduction.items.len());
                host::reduce_each(workers, Audit { segments, len, state }, reduction);
            })
        }
    }
}
