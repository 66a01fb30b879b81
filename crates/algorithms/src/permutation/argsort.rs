//! The permutation that sorts keys.

use std::marker::PhantomData;

use granum::{DeviceType, ExecutionSpace, Integer, MemorySpace, Plain, Result, device};

use crate::access::{Computed, Given, IntoSink, IntoSource, Sink, Source, computed, consumer};
use crate::search::holding;
use crate::sort::{RadixKey, RadixSort};

/// Sets each output to the index of the key that a stable sort would put there. The keys stay as
/// they are. For options, see [`RadixSort::indices`].
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let keys = View::from_slice(&exec, "keys", &[2.5, -1.0, 2.5, 0.0])?;
/// let mut order = View::<u32, 1, _>::zeros(&exec, "order", [4])?;
/// argsort(&exec, &keys, &mut order)?;
/// assert_eq!(order.to_vec()?, [1, 3, 0, 2]);
/// # Ok::<(), granum::Error>(())
/// ```
///
/// # Errors
///
/// As for [`RadixSort::indices`] and [`RadixSort::run`].
pub fn argsort<E: ExecutionSpace>(
    exec: &E,
    keys: impl IntoSource<E::Memory, Item: RadixKey>,
    output: impl IntoSink<E::Memory, Item: Integer>,
) -> Result<()> {
    RadixSort::indices(keys, output)?.run(exec)
}

/// The kernel that gives its index as an `I`.
#[derive(Clone, Copy, DeviceType)]
pub struct Identity<I>(PhantomData<I>);

#[device]
impl<I: Integer> Identity<I> {
    fn call(&self, index: usize) -> I {
        index.cast()
    }
}

pub(super) type Indices<I> = Computed<I, Identity<I>>;

/// `0..len`, which `I` can hold.
fn indices<I: Integer>(len: usize) -> Indices<I> {
    computed(len, Identity(PhantomData))
}

/// The kernel that ignores an item.
#[derive(Clone, Copy, DeviceType)]
pub struct Ignore<T>(PhantomData<T>);

#[device]
impl<T: Plain> Ignore<T> {
    fn call(&self, _index: usize, _item: T) {}
}

/// The output that drops `len` items.
pub(super) fn ignored<T: Plain>(len: usize) -> Computed<T, Ignore<T>> {
    consumer(len, Ignore(PhantomData))
}

/// A sort whose keys are dropped, and whose values are their indices.
type IndexSort<'a, M, S, K, I, D> = RadixSort<'a, M, S, Computed<K, Ignore<K>>, Indices<I>, D>;

impl<M: MemorySpace, S: Source<Item = K>, K: RadixKey, I: Integer, D: Sink<Item = I>>
    IndexSort<'_, M, S, K, I, D>
{
    /// The sort that writes only where each key came from: [`argsort`] with options.
    ///
    /// # Errors
    ///
    /// The output's type cannot hold the last index.
    pub fn indices(
        keys: impl IntoSource<M, Source = S>,
        output: impl IntoSink<M, Sink = D>,
    ) -> Result<Self> {
        let keys = keys.into_source();
        let (len, output) = (keys.len(), output.into_sink());
        let output = holding(len.saturating_sub(1), output)?;
        Ok(RadixSort::new((Given(keys), ignored(len))).origins(len, output))
    }
}

impl<'a, M: MemorySpace, KS, KD> RadixSort<'a, M, KS, KD> {
    /// Writes where each key came from to `output`, which is as long and can hold each index.
    pub(super) fn origins<D: Sink<Item: Integer>>(
        self,
        len: usize,
        output: D,
    ) -> RadixSort<'a, M, KS, KD, Indices<D::Item>, D> {
        let sort = self.values((indices(len), Given(output)));
        RadixSort { values: sort.values.counting(), ..sort }
    }
}
