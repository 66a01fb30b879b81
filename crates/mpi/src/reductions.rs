//! Reductions and scans across ranks, with Granum's reducers.

use std::fmt::{self, Arguments, Display};

use granum::ir::Constant;
use granum::language::{Environment, Packer};
use granum::memory::{Access, Allocation, Hold};
use granum::reducer::Partial;
use granum::space::Reduction;
use granum::view::storage::Writable;
use granum::view::{Layout, ViewBase};
use granum::{
    ExecutionSpace, Operator, Plain, Prefix, Reducer, Result, RowMajor, ViewRef, deep_copy, kernel,
};
use granum_algorithms::access::{IntoSink, IntoSource, Sink, Source};

use crate::Comm;
use crate::envelope::{Call, type_of};

/// Operands keep the order of their ranks, so operators need be associative only. For one number of
/// ranks the results repeat bit for bit, and every rank gets the same bits. The host combines the
/// ranks' partial results, so an operator cannot read device memory.
#[allow(clippy::missing_errors_doc, reason = "stated once, on the type")]
impl Comm {
    /// Reduces one item from each rank. An item's index, for `ArgMin` and `ArgMax`, is its rank.
    pub fn all_reduce<T: Environment, R: Reducer<T>>(
        &self,
        item: T,
        reducer: R,
    ) -> Result<R::Output> {
        let what = format_args!("an all-reduce of one {}", signature::<T, R>());
        self.reducing("all_reduce", what, (item, reducer), |call| {
            total(call, reducer, call.compute(|| reducer.lift(self.rank(), item))?)
        })
    }

    /// Replaces each element of `view` by the reduction of all ranks' elements at its index.
    pub fn all_reduce_each<
        E: ExecutionSpace,
        T: Plain,
        const N: usize,
        R: Reducer<T, Value = T>,
    >(
        &self,
        exec: &E,
        view: &mut ViewBase<impl Writable, T, N, E::Memory, impl Layout>,
        reducer: R,
    ) -> Result<()> {
        let (label, extents) = (view.label().to_owned(), view.extents());
        let what = format_args!("an all-reduce of {extents:?} {}", signature::<T, R>());
        self.reducing(&label, what, reducer, |call| {
            exec.fence()?;
            let lifted = view.to_vec()?.into_iter().map(|item| reducer.lift(self.rank(), item));
            let mut partials: Vec<_> = call.compute(|| lifted.collect())?;
            call.all_reduce(&mut partials, combiner(reducer))?;
            let finished = partials.into_iter().map(|partial| reducer.finish(partial));
            let items: Vec<_> = call.compute(|| finished.collect())?;
            deep_copy(exec, view, &ViewRef::from_shape(&items, extents, RowMajor)?)
        })
    }

    /// Scans one item from each rank: `comm.scan(len, Sum)?.exclusive` is where a rank's items start.
    pub fn scan<T: Environment, R: Reducer<T>>(
        &self,
        item: T,
        reducer: R,
    ) -> Result<Prefix<R::Value>> {
        let what = format_args!("a scan of one {}", signature::<T, R>());
        self.reducing("scan", what, (item, reducer), |call| {
            let mut own = [call.compute(|| reducer.lift(self.rank(), item))?];
            call.agree()?;
            let before = call.scan(&mut own, combiner(reducer))?;
            call.compute(|| {
                let before = before.map_or(reducer.operator().identity(), |before| before[0]);
                Prefix { exclusive: reducer.finish(before), inclusive: reducer.finish(own[0]) }
            })
        })
    }

    /// Reduces the sequence that all ranks' `items` make in the order of the ranks. An item's index
    /// is its position in that.
    pub fn reduce<E: ExecutionSpace, S: IntoSource<E::Memory>, R: Reducer<S::Item>>(
        &self,
        exec: &E,
        items: S,
        reducer: R,
    ) -> Result<R::Output> {
        let what = format_args!("a reduction of a sequence of {}", signature::<S::Item, R>());
        self.reducing("reduce", what, reducer, |call| {
            let (_, own) = reduce_own(call, exec, items.into_source(), reducer)?;
            total(call, reducer, own)
        })
    }

    /// Sets each output to the combination of all items up to its own, in the sequence that all
    /// ranks' `items` make in the order of the ranks.
    pub fn inclusive_scan<E: ExecutionSpace, S: IntoSource<E::Memory>, R: Reducer<S::Item>>(
        &self,
        exec: &E,
        items: S,
        output: impl IntoSink<E::Memory, Item = R::Value>,
        reducer: R,
    ) -> Result<()> {
        self.scan_sequence(exec, items.into_source(), output.into_sink(), reducer, true)
    }

    /// [`inclusive_scan`](Self::inclusive_scan) of the items before each one.
    pub fn exclusive_scan<E: ExecutionSpace, S: IntoSource<E::Memory>, R: Reducer<S::Item>>(
        &self,
        exec: &E,
        items: S,
        output: impl IntoSink<E::Memory, Item = R::Value>,
        reducer: R,
    ) -> Result<()> {
        self.scan_sequence(exec, items.into_source(), output.into_sink(), reducer, false)
    }

    fn scan_sequence<S: Source, R: Reducer<S::Item>>(
        &self,
        exec: &impl ExecutionSpace,
        items: S,
        output: impl Sink<Item = R::Value>,
        reducer: R,
        is_inclusive: bool,
    ) -> Result<()> {
        let kind = if is_inclusive { "inclusive" } else { "exclusive" };
        let what = format_args!("an {kind} scan of a sequence of {}", signature::<S::Item, R>());
        self.reducing("scan", what, reducer, |call| {
            output.expect_len(items.len())?;
            let (first, own) = reduce_own(call, exec, items, reducer)?;
            let before = call.scan(&mut [own], combiner(reducer))?.map(|before| before[0]);
            // SAFETY: a scan asks for indices in range.
            let item = kernel!(|i: usize| reducer.lift(first + i, unsafe { items.get(i) }));
            let (len, operator) = (items.len(), reducer.operator());
            exec.launch_scan(
                Reduction { label: "scan", len, operator, item, workspace: None },
                before,
                false,
                kernel!(|i, prefix| {
                    let partial = if is_inclusive { prefix.inclusive } else { prefix.exclusive };
                    // SAFETY: each index is in range and comes once.
                    unsafe { output.set(i, reducer.finish(partial)) }
                }),
            )
        })
    }

    /// A collective in which the host [computes](Call::compute) with `operands`, and so keeps graphs
    /// away from the views in them, as a launch does.
    fn reducing<O>(
        &self,
        label: &str,
        what: Arguments<'_>,
        operands: impl Environment,
        work: impl FnOnce(&Call<'_>) -> Result<O>,
    ) -> Result<O> {
        self.collective(label, what, |call| {
            let mut holds = Holds(Vec::new());
            operands.pack(&mut holds);
            work(call)
        })
    }
}

/// Holds each view that is packed into it.
struct Holds<'a>(Vec<Hold<'a>>);

impl<'a> Packer<'a> for Holds<'a> {
    fn scalar(&mut self, _: Constant) {}

    fn view(&mut self, allocation: Option<&'a Allocation>, access: Access) {
        self.0.extend(allocation.map(|allocation| allocation.hold(access)));
    }
}

/// The position of this rank's first item among all ranks', and the combination of its items.
fn reduce_own<S: Source, R: Reducer<S::Item>>(
    call: &Call<'_>,
    exec: &impl ExecutionSpace,
    items: S,
    reducer: R,
) -> Result<(usize, Partial<R, S::Item>)> {
    let (len, operator) = (items.len(), reducer.operator());
    call.agree()?;
    let first = call.scan(&mut [len], |a, b| a + b)?.map_or(0, |before| before[0]);
    // SAFETY: a reduction asks for indices in range.
    let item = kernel!(|i: usize| reducer.lift(first + i, unsafe { items.get(i) }));
    let own =
        exec.reduce_to_host(Reduction { label: "reduce", len, operator, item, workspace: None });
    Ok((first, own?))
}

fn total<T, R: Reducer<T>>(call: &Call<'_>, reducer: R, own: Partial<R, T>) -> Result<R::Output> {
    let mut partial = [own];
    call.all_reduce(&mut partial, combiner(reducer))?;
    call.compute(|| reducer.finish(partial[0])).map(R::output)
}

fn combiner<T, R: Reducer<T>>(
    reducer: R,
) -> impl Fn(Partial<R, T>, Partial<R, T>) -> Partial<R, T> {
    move |a, b| reducer.operator().combine(a, b)
}

/// A reducer and its types, in a description. A kernel's type can name the backend, in which ranks
/// may differ, so the reducer's name stops where one begins.
fn signature<T, R: Reducer<T>>() -> impl Display {
    let name = std::any::type_name::<R>();
    let name = name.find("Fold<").map_or(name, |start| &name[..start + "Fold".len()]);
    fmt::from_fn(move |f| {
        write!(f, "{} by {name} as {}", std::any::type_name::<T>(), type_of::<Partial<R, T>>())
    })
}
