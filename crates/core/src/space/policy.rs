//! What a launch runs over, and the flat launches.

use std::marker::PhantomData;

use super::{Backend, Plan, Reduction, Work};
use crate::{Kernel, Operator, Reducer, Result, kernel};

/// What a launch runs over: flat [`Work`], an [`MdRange`](super::MdRange) or [`Teams`](super::Teams).
#[diagnostic::on_unimplemented(
    message = "a launch cannot run over `{Self}`",
    note = "pass a range of `usize`, an `MdRange`, `&mut view`, `view.rows_mut()`, a tuple of those, or `Teams`"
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

/// Where a reduction's result goes. Only this crate can make one, so only it can reduce over a
/// [`Plan`], and it does so once for each.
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
        // SAFETY: the plan is new, and is used once.
        unsafe { self.plan()?.launch(exec, label, kernel) }
    }

    #[inline]
    fn reduce<T, R: Reducer<T>, D: Destination<R::Operator>>(
        self,
        exec: &impl Backend,
        reducer: R,
        kernel: impl Kernel<W::Args, Output = T>,
        destination: D,
    ) -> Result<D::Output> {
        self.plan()?.reduce(exec, reducer, kernel, destination)
    }
}

/// Launches an index for each position.
///
/// # Safety
///
/// As for [`Plan::launch`].
#[inline]
pub(super) unsafe fn launch_flat<P: Plan>(
    plan: P,
    exec: &impl Backend,
    label: &'static str,
    kernel: impl Kernel<P::Args, Output = ()>,
) -> Result<()> {
    // SAFETY: each position comes once.
    let item = kernel!(|position| kernel.run(unsafe { plan.arguments(position) }));
    exec.launch_range(label, plan.count(), item)
}

/// Reduces an item for each position.
#[inline]
pub(super) fn reduce_flat<P: Plan, T, R: Reducer<T>, D: Destination<R::Operator>>(
    plan: P,
    exec: &impl Backend,
    label: &'static str,
    reducer: R,
    kernel: impl Kernel<P::Args, Output = T>,
    destination: D,
) -> Result<D::Output> {
    let item = kernel!(|position: usize| {
        // SAFETY: each position comes once.
        reducer.lift(plan.ordinal(position), kernel.run(unsafe { plan.arguments(position) }))
    });
    let (len, operator) = (plan.count(), reducer.operator());
    destination.receive(exec, Reduction { label, len, operator, item, workspace: None })
}
