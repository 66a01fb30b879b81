//! What a launch runs over, and the flat launches.

use std::marker::PhantomData;

use super::{Backend, Plan, Reduction, Work};
use crate::{Kernel, MemorySpace, Operator, Reducer, Result, kernel};

/// What a launch runs over: flat [`Work`] or [`Teams`](super::Teams).
#[diagnostic::on_unimplemented(
    message = "a launch cannot run over `{Self}`",
    note = "pass a range of `usize`, `&mut view`, `view.rows_mut()`, a tuple of those, or `Teams`"
)]
pub trait Policy: Sized {
    /// What the kernel is called with.
    type Args;

    #[doc(hidden)]
    fn launch<E: Backend>(
        self,
        exec: &E,
        label: &'static str,
        kernel: impl Kernel<Self::Args, Output = ()>,
    ) -> Result<()>;

    #[doc(hidden)]
    fn reduce<T, R: Reducer<T>, D: Destination<R::Operator>>(
        self,
        exec: &impl Backend,
        reducer: R,
        kernel: impl Kernel<Self::Args, Output = T>,
        destination: D,
    ) -> Result<D::Output>;
}

/// Where a reduction's result goes.
pub trait Destination<O: Operator> {
    type Output;

    fn receive<E: Backend>(
        self,
        exec: &E,
        reduction: Reduction<'_, E::Memory, O, impl Kernel<(usize,), Output = O::Value>>,
    ) -> Result<Self::Output>;
}

pub struct ToHost;

impl<O: Operator> Destination<O> for ToHost {
    type Output = O::Value;

    #[inline]
    fn receive<E: Backend>(
        self,
        exec: &E,
        reduction: Reduction<'_, E::Memory, O, impl Kernel<(usize,), Output = O::Value>>,
    ) -> Result<O::Value> {
        exec.reduce_to_host(reduction)
    }
}

pub struct ToSink<V, K>(K, PhantomData<V>);

impl<V, K: Kernel<(V,), Output = ()>> ToSink<V, K> {
    pub fn new(sink: K) -> Self {
        Self(sink, PhantomData)
    }
}

impl<O: Operator, K: Kernel<(O::Value,), Output = ()>> Destination<O> for ToSink<O::Value, K> {
    type Output = ();

    #[inline]
    fn receive<E: Backend>(
        self,
        exec: &E,
        reduction: Reduction<'_, E::Memory, O, impl Kernel<(usize,), Output = O::Value>>,
    ) -> Result<()> {
        exec.launch_reduce(reduction, self.0)
    }
}

impl<W: Work> Policy for W {
    type Args = W::Args;

    #[inline]
    fn launch<E: Backend>(
        self,
        exec: &E,
        label: &'static str,
        kernel: impl Kernel<W::Args, Output = ()>,
    ) -> Result<()> {
        let plan = self.plan()?;
        if const { W::Plan::HAS_RUNS && E::Memory::HOST } {
            return launch_runs(exec, label, plan, kernel);
        }
        // SAFETY: each position comes once.
        let item = kernel!(|position| kernel.run(unsafe { plan.arguments(position) }));
        exec.launch_range(label, plan.count(), item)
    }

    #[inline]
    fn reduce<T, R: Reducer<T>, D: Destination<R::Operator>>(
        self,
        exec: &impl Backend,
        reducer: R,
        kernel: impl Kernel<W::Args, Output = T>,
        destination: D,
    ) -> Result<D::Output> {
        let (plan, label) = (self.plan()?, kernel.label());
        let item = kernel!(|position: usize| {
            // SAFETY: each position comes once.
            reducer.lift(plan.ordinal(position), kernel.run(unsafe { plan.arguments(position) }))
        });
        destination.receive(
            exec,
            Reduction {
                label,
                len: plan.count(),
                operator: reducer.operator(),
                item,
                workspace: None,
            },
        )
    }
}

/// Gives a CPU each piece of a row as a loop, which finds its first index once and can vectorise.
fn launch_runs<P: Plan>(
    exec: &impl Backend,
    label: &'static str,
    plan: P,
    kernel: impl Kernel<P::Args, Output = ()>,
) -> Result<()> {
    /// Long rows are cut, so that a few of them still occupy every core.
    const PIECE: usize = 2048;
    let run = plan.run_len().max(1);
    let pieces = run.div_ceil(PIECE);
    let piece = kernel!(|number: usize| {
        let (row, start) =
            if pieces == 1 { (number, 0) } else { (number / pieces, number % pieces * PIECE) };
        let len = PIECE.min(run - start);
        // SAFETY: the pieces divide the runs, and each comes once.
        unsafe { plan.for_each_in_run(row * run + start, len, |arguments| kernel.run(arguments)) }
    });
    exec.launch_range(label, plan.count() / run * pieces, piece)
}
