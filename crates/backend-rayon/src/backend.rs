//! [`Rayon`] as a [`Backend`].

use std::alloc::Layout;
use std::num::NonZero;
use std::sync::Arc;
use std::time::{Duration, Instant};

use granum::language::Packer;
use granum::lower::Grid;
use granum::memory::{Access, Allocation, Region, steady};
use granum::space::{Backend, Recorder, Reduction, Strategy};
use granum::{
    Error, Graph, Host, Kernel, Operator, Plain, Prefix, Properties, Result, Team, TeamShape,
    kernel,
};

use crate::reduce::reduce;
use crate::registry::{FLAT, admit};
use crate::scan::scan;
use crate::schedule::Schedule;
use crate::uses::{Uses, check_place};
use crate::{Rayon, bytes, loops};

impl Rayon {
    /// Refuses a call that needs its work done now, if this instance only records work.
    fn forbid_capture(&self, label: &str, reason: &'static str) -> Result<()> {
        match self.is_capturing() {
            true => Err(Error::NotCapturable { label: label.into(), reason }),
            false => Ok(()),
        }
    }
}

// SAFETY: all work is done, with its allocations held, before the call or replay that runs it
// returns. Each loop visits each index once.
unsafe impl Backend for Rayon {
    type Memory = Host;

    fn properties(&self) -> &Properties {
        &self.device.properties
    }

    fn instance(&self) -> Result<Self> {
        self.forbid_capture("instance", "a graph is the work of one instance")?;
        Ok(Self { device: Arc::clone(&self.device), recorder: None, chunk: None })
    }

    fn with_chunk(&self, items: usize) -> Self {
        Self { chunk: NonZero::new(items), ..self.clone() }
    }

    fn owner(allocation: Option<&Allocation>) -> Result<Self> {
        allocation.map_or(Ok(()), check_place).map(|()| Self::new())
    }

    fn fence(&self) -> Result<()> {
        self.forbid_capture("fence", "it waits")
    }

    fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        self.forbid_capture("time", "it waits")?;
        let start = Instant::now();
        work().map(|()| start.elapsed())
    }

    fn allocate(&self, label: &str, layout: Layout, zeroed: bool) -> Result<Arc<Allocation>> {
        let allocation = self.device.allocator.allocate(label, layout, zeroed)?;
        if zeroed && self.is_capturing() {
            let address = allocation.memory().address();
            // SAFETY: the allocation is that large, and nothing else refers to it yet.
            unsafe { self.zero(Region { allocation: Some(&allocation), address }, layout.size()) }?;
        }
        Ok(allocation)
    }

    fn allocate_workspace(&self, label: &str, layout: Layout) -> Result<Arc<Allocation>> {
        self.device.allocator.allocate_workspace(label, layout)
    }

    unsafe fn copy(&self, destination: Region<'_>, source: Region<'_>, bytes: usize) -> Result<()> {
        let mut uses = Uses::default();
        uses.view(destination.allocation, Access::Write);
        uses.view(source.allocation, Access::Read);
        let (from, to) = (source.address as usize, destination.address as usize);
        // SAFETY: the step touches only the two regions, for which the caller vouches.
        unsafe {
            self.submit_step("deep_copy", &uses, move |pool| {
                bytes::copy(pool, from, to, bytes);
                Ok(())
            })
        }
    }

    unsafe fn zero(&self, destination: Region<'_>, bytes: usize) -> Result<()> {
        let mut uses = Uses::default();
        uses.view(destination.allocation, Access::Write);
        let address = destination.address as usize;
        // SAFETY: the step touches only the region, for which the caller vouches.
        unsafe {
            self.submit_step("zero", &uses, move |pool| {
                bytes::zero(pool, address, bytes);
                Ok(())
            })
        }
    }

    #[inline]
    fn launch_range(
        &self,
        label: &'static str,
        len: usize,
        kernel: impl Kernel<(usize,), Output = ()>,
    ) -> Result<()> {
        let (cost, chunk) = (admit(label, &kernel, FLAT)?, self.chunk);
        self.submit(label, kernel, move |pool, kernel| {
            loops::range(&Schedule::new(pool, cost, len, chunk), kernel)
        })
    }

    #[inline]
    fn launch_teams(
        &self,
        label: &'static str,
        teams: usize,
        shape: TeamShape,
        kernel: impl Kernel<(Team,), Output = ()>,
    ) -> Result<()> {
        let (cost, chunk) = (admit(label, &kernel, Grid::Teams(shape))?, self.chunk);
        self.submit(label, kernel, move |pool, kernel| {
            loops::teams(&Schedule::new(pool, cost, teams, chunk), shape, kernel)
        })
    }

    fn reduce_workspace<V: Plain>(&self, _: usize) -> usize {
        0
    }

    fn launch_reduce<O: Operator>(
        &self,
        reduction: Reduction<'_, Host, O, impl Kernel<(usize,), Output = O::Value>>,
        sink: impl Kernel<(O::Value,), Output = ()>,
    ) -> Result<()> {
        let Reduction { label, len, operator, item, .. } = reduction;
        let whole = kernel!(|i: usize| {
            sink.run((operator.combine(operator.identity(), item.run((i,))),));
        });
        let (cost, chunk) = (admit(label, &whole, FLAT)?, self.chunk);
        self.submit(label, (operator, item, sink), move |pool, (operator, item, sink)| {
            let schedule = Schedule::new(pool, cost, len, chunk);
            let total = reduce(&schedule, operator, item)?;
            schedule.serial(|| sink.run((total,)))
        })
    }

    fn reduce_to_host<O: Operator>(
        &self,
        reduction: Reduction<'_, Host, O, impl Kernel<(usize,), Output = O::Value>>,
    ) -> Result<O::Value> {
        let Reduction { label, len, operator, item, .. } = reduction;
        self.forbid_capture(label, "its result goes to the host")?;
        let whole = kernel!(|i: usize| operator.combine(operator.identity(), item.run((i,))));
        let (cost, chunk) = (admit(label, &whole, FLAT)?, self.chunk);
        let mut total = None;
        self.run_now(label, &Uses::of(&(operator, item)), &mut |pool| {
            let schedule = Schedule::new(pool, cost, len, chunk);
            reduce(&schedule, operator, item).map(|value| total = Some(value))
        })?;
        Ok(total.expect("the reduction has run"))
    }

    fn scan_workspace<V: Plain>(&self, _: usize) -> usize {
        0
    }

    fn launch_scan<O: Operator>(
        &self,
        reduction: Reduction<'_, Host, O, impl Kernel<(usize,), Output = O::Value>>,
        initial: Option<O::Value>,
        _in_place: bool,
        sink: impl Kernel<(usize, Prefix<O::Value>), Output = ()>,
    ) -> Result<()> {
        let Reduction { label, len, operator, item, .. } = reduction;
        let whole = kernel!(|i: usize| {
            let exclusive = operator.identity();
            let inclusive = operator.combine(exclusive, item.run((i,)));
            sink.run((i, Prefix { exclusive, inclusive }));
        });
        let (cost, chunk) = (admit(label, &whole, FLAT)?, self.chunk);
        self.submit(label, (operator, item, sink), move |pool, (operator, item, sink)| {
            let schedule = Schedule::new(pool, cost, len, chunk);
            scan(&schedule, operator, initial, &loops::evaluate(item), &loops::emit(sink))
        })
    }

    fn capture(&self, record: impl FnOnce(&Self) -> Result<()>) -> Result<Graph> {
        self.forbid_capture("capture", "captures do not nest")?;
        Recorder::capture(|recorder| record(&Self { recorder: Some(recorder), ..self.clone() }))
            .map(|recording| recording.into_graph(Arc::clone(&self.device)))
    }

    fn is_capturing(&self) -> bool {
        self.recorder.as_deref().is_some_and(Recorder::intercepts)
    }

    fn dispatch<S: Strategy<Self>>(&self, strategy: S) -> S::Output {
        steady(|| strategy.on_host(self, self))
    }
}
