//! What reductions and scans compute.

mod extremes;
mod sum;
mod tuple;

pub use extremes::{ArgMax, ArgMin, Bounded, Extreme, Max, Min};
pub use sum::{Sum, Summand};
pub use tuple::{ArgMinMax, Both, MinMax};

use crate::language::Environment;
use crate::{DeviceType, Kernel, Plain, device};

/// An associative operation with an identity. Every operator is a [`Reducer`] of its values.
///
/// ```
/// # use granum::prelude::*;
/// #[derive(Clone, Copy, DeviceType)]
/// struct Product;
///
/// #[device]
/// impl Operator for Product {
///     type Value = u64;
///     const COMMUTATIVE: bool = true;
///
///     fn identity(&self) -> u64 {
///         1
///     }
///
///     fn combine(&self, a: u64, b: u64) -> u64 {
///         a * b
///     }
/// }
///
/// assert_eq!(Rayon::new().parallel_reduce(1..6, Product, kernel!(|i| i as u64))?, 120);
/// # Ok::<(), granum::Error>(())
/// ```
#[device]
pub trait Operator: Environment {
    /// What it combines.
    type Value: Plain;
    /// Whether operands may be swapped, which allows a faster order of reading.
    const COMMUTATIVE: bool = false;

    /// The value that changes nothing when it is combined with another.
    fn identity(&self) -> Self::Value;

    /// Combines the result of earlier items, `a`, with that of later ones.
    fn combine(&self, a: Self::Value, b: Self::Value) -> Self::Value;
}

/// The values that reducer `R` combines on its way from items `T` to a result.
pub type Partial<R, T> = <<R as Reducer<T>>::Operator as Operator>::Value;

/// A way to reduce items of type `T`: [`Sum`], [`Min`], [`Max`], [`ArgMin`], [`ArgMax`], a [`Fold`],
/// any [`Operator`], or a tuple of reducers for a tuple of items.
#[device]
#[diagnostic::on_unimplemented(message = "`{Self}` cannot reduce items of type `{T}`")]
pub trait Reducer<T>: Environment {
    /// How partial results combine.
    type Operator: Operator;
    /// The result in device code and in views.
    type Value: Plain;
    /// The result on the host.
    type Output;

    /// The operator.
    fn operator(&self) -> Self::Operator;

    /// The partial result of one item.
    fn lift(&self, index: usize, item: T) -> Partial<Self, T>;

    /// The result, from the partial result of all items.
    fn finish(&self, partial: Partial<Self, T>) -> Self::Value;

    /// The result as the host gets it.
    #[host]
    fn output(value: Self::Value) -> Self::Output;
}

#[device]
impl<O: Operator> Reducer<O::Value> for O {
    type Operator = O;
    type Value = O::Value;
    type Output = O::Value;

    fn operator(&self) -> O {
        *self
    }

    fn lift(&self, _: usize, item: O::Value) -> O::Value {
        item
    }

    fn finish(&self, partial: O::Value) -> O::Value {
        partial
    }

    #[host]
    fn output(value: O::Value) -> O::Value {
        value
    }
}

/// The [`Operator`] made of an identity and an associative kernel.
///
/// ```
/// # use granum::prelude::*;
/// let xor = Fold::new(0, kernel!(|a, b| a ^ b)).commutative();
/// assert_eq!(Rayon::new().parallel_reduce(0..7, xor, kernel!(|i| i))?, 7);
/// # Ok::<(), granum::Error>(())
/// ```
#[derive(Clone, Copy, DeviceType)]
pub struct Fold<T, K, const COMMUTATIVE: bool = false> {
    identity: T,
    combine: K,
}

impl<T: Plain, K: Kernel<(T, T), Output = T>> Fold<T, K> {
    /// The operator that calls `combine`, on items in order.
    pub fn new(identity: T, combine: K) -> Self {
        Self { identity, combine }
    }

    /// Declares that operands may be swapped, which allows a faster order of reading.
    pub fn commutative(self) -> Fold<T, K, true> {
        Fold { identity: self.identity, combine: self.combine }
    }
}

#[device]
impl<T: Plain, K: Kernel<(T, T), Output = T>, const COMMUTES: bool> Operator
    for Fold<T, K, COMMUTES>
{
    type Value = T;
    const COMMUTATIVE: bool = COMMUTES;

    fn identity(&self) -> T {
        self.identity
    }

    fn combine(&self, a: T, b: T) -> T {
        self.combine.call(a, b)
    }
}
