//! Launches over indices of several numbers.
//!
//! A CPU's task is a tile, whose rows are loops that vectorise. A GPU's team takes a tile too,
//! unless the box is so small or narrow that an index for each lane is better.

mod cpu;
mod gpu;
mod radix;
mod tiling;
mod tuning;

pub(crate) use radix::Radix;
pub(crate) use tiling::{Tiling, fill_tile, for_each_row};

use super::policy::{Destination, launch_flat, reduce_flat};
use super::work::Checked;
use super::{Backend, Parts};
use crate::ir::Constant;
use crate::language::Packer;
use crate::memory::{Access, Allocation};
use crate::view::Order;
use crate::{
    DeviceType, Integer, Kernel, MemorySpace, Number, Operator, Reducer, Result, device, kernel,
};

/// What names a part: a number, or an array of them. That decides how a launch is divided.
pub trait Coordinates: Sized + std::fmt::Debug {
    /// # Safety
    ///
    /// As for [`Plan::launch`](super::Plan::launch).
    #[inline]
    unsafe fn launch<P: Parts<Index = Self>>(
        plan: Checked<P>,
        exec: &impl Backend,
        label: &'static str,
        kernel: impl Kernel<(Self, P::Item), Output = ()>,
    ) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe { launch_flat(plan, exec, label, kernel) }
    }

    #[inline]
    fn reduce<P: Parts<Index = Self>, T, Q: Reducer<T>, D: Destination<Q::Operator>>(
        plan: Checked<P>,
        exec: &impl Backend,
        label: &'static str,
        reducer: Q,
        kernel: impl Kernel<(Self, P::Item), Output = T>,
        destination: D,
    ) -> Result<D::Output> {
        reduce_flat(plan, exec, label, reducer, kernel, destination)
    }
}

impl Coordinates for usize {}
impl Coordinates for isize {}

/// Returns `$body` with `$nest` in the order of `$parts`. If they have none and `$is_free`, that
/// is the order of most views in them and in `$kernel`. Only then is it compiled twice.
macro_rules! in_order {
    ($parts:ident, $kernel:ident, $is_free:expr, |$nest:ident| $body:expr) => {{
        if const { matches!(P::ORDER, Order::Columns) } {
            in_order!(true, $parts, $nest, $body)
        } else {
            if const { matches!(P::ORDER, Order::Unknown) && $is_free } {
                if Majority::is_column_major(&($parts, $kernel)) {
                    return in_order!(true, $parts, $nest, $body);
                }
            }
            in_order!(false, $parts, $nest, $body)
        }
    }};
    ($columns:literal, $parts:ident, $nest:ident, $body:expr) => {{
        let $nest = Nest::<P, R, $columns>::new($parts);
        $body
    }};
}

impl<I: Integer, const R: usize> Coordinates for [I; R] {
    #[inline]
    unsafe fn launch<P: Parts<Index = Self>>(
        plan: Checked<P>,
        exec: &impl Backend,
        label: &'static str,
        kernel: impl Kernel<(Self, P::Item), Output = ()>,
    ) -> Result<()> {
        if const { R == 0 } {
            // SAFETY: the contract is the same.
            return unsafe { launch_flat(plan, exec, label, kernel) };
        }
        let parts = plan.0;
        in_order!(parts, kernel, true, |nest| nest.launch(exec, label, kernel))
    }

    #[inline]
    fn reduce<P: Parts<Index = Self>, T, Q: Reducer<T>, D: Destination<Q::Operator>>(
        plan: Checked<P>,
        exec: &impl Backend,
        label: &'static str,
        reducer: Q,
        kernel: impl Kernel<(Self, P::Item), Output = T>,
        destination: D,
    ) -> Result<D::Output> {
        if const { R == 0 } {
            return reduce_flat(plan, exec, label, reducer, kernel, destination);
        }
        let parts = plan.0;
        in_order!(parts, kernel, <Q::Operator as Operator>::COMMUTATIVE, |nest| {
            nest.reduce(exec, label, reducer, kernel, destination)
        })
    }
}

/// Consistent parts as a box whose last axis is the fastest: with their axes reversed if `COLUMNS`.
///
/// The launches on CPUs and GPUs call a *cell*, a kernel that takes an index of that box
/// and its row-major position, once for each.
#[derive(Clone, Copy, DeviceType)]
struct Nest<P, const R: usize, const COLUMNS: bool> {
    parts: P,
    extents: [usize; R],
}

#[device]
impl<I: Integer, P: Parts<Index = [I; R]>, const R: usize, const COLUMNS: bool>
    Nest<P, R, COLUMNS>
{
    const ORDER: Order = if COLUMNS { Order::Columns } else { Order::Rows };

    #[host]
    #[inline]
    fn new(parts: P) -> Self {
        Self { parts, extents: Self::arrange(parts.shape().map(Number::cast)) }
    }

    /// The parts' axis that is the box's last.
    fn fastest() -> usize {
        if COLUMNS { 0 } else { R - 1 }
    }

    /// Turns the parts' axes into the box's, and back.
    fn arrange(numbers: [usize; R]) -> [usize; R] {
        std::array::from_fn(|axis| numbers[if COLUMNS { R - 1 - axis } else { axis }])
    }

    /// # Safety
    ///
    /// `digits` is the box's index at `position`, and no other lane has that part. If `is_biased`,
    /// its last number includes the parts' origin.
    unsafe fn take(
        &self,
        digits: [usize; R],
        position: usize,
        is_biased: bool,
    ) -> ([I; R], P::Item) {
        let (mut origin, offsets) = (self.parts.origin(), Self::arrange(digits));
        if is_biased {
            origin[Self::fastest()] = I::ZERO;
        }
        let index = std::array::from_fn(|axis| origin[axis] + offsets[axis].cast::<I>());
        // SAFETY: the caller vouches for it.
        (index, unsafe { self.parts.item(index, position, Self::ORDER) })
    }

    /// The position in the parts' own order, by which reducers know a part.
    fn ordinal(&self, digits: [usize; R], position: usize) -> usize {
        if Self::ORDER.dimension(0, R) == P::ORDER.dimension(0, R) {
            position
        } else {
            P::ORDER.position(Self::arrange(digits), Self::arrange(self.extents))
        }
    }

    #[host]
    #[inline]
    fn launch<E: Backend>(
        self,
        exec: &E,
        label: &'static str,
        kernel: impl Kernel<([I; R], P::Item), Output = ()>,
    ) -> Result<()> {
        let (nest, extents) = (self, self.extents);
        let tile = self.parts.tile().map(|tile| {
            let tile = Self::arrange(tile.map(Number::cast));
            std::array::from_fn(|axis| tile[axis].min(extents[axis]).max(1))
        });
        let cell = kernel!(|digits: [usize; R], position: usize| {
            // SAFETY: a cell is called once for each index of the box.
            kernel.run(unsafe { nest.take(digits, position, E::Memory::HOST) });
        });
        if const { E::Memory::HOST } {
            let bias = self.parts.origin()[Self::fastest()].cast();
            cpu::launch(exec, label, (extents, bias), tile, cell)
        } else {
            gpu::launch(exec, label, extents, tile, cell)
        }
    }

    #[host]
    #[inline]
    fn reduce<E: Backend, T, Q: Reducer<T>, D: Destination<Q::Operator>>(
        self,
        exec: &E,
        label: &'static str,
        reducer: Q,
        kernel: impl Kernel<([I; R], P::Item), Output = T>,
        destination: D,
    ) -> Result<D::Output> {
        let nest = self;
        let cell = kernel!(|digits: [usize; R], position: usize| {
            // SAFETY: a cell is called once for each index of the box.
            let item = kernel.run(unsafe { nest.take(digits, position, false) });
            reducer.lift(nest.ordinal(digits, position), item)
        });
        if const { E::Memory::HOST } {
            cpu::reduce(exec, label, self.extents, reducer.operator(), cell, destination)
        } else {
            gpu::reduce(exec, label, self.extents, reducer.operator(), cell, destination)
        }
    }
}

/// How many more views are column-major than row-major.
struct Majority(isize);

impl Majority {
    #[inline]
    fn is_column_major(views: &impl DeviceType) -> bool {
        let mut majority = Self(0);
        views.pack(&mut majority);
        majority.0 > 0
    }
}

impl Packer<'_> for Majority {
    #[inline]
    fn scalar(&mut self, _: Constant) {}

    #[inline]
    fn view(&mut self, _: Option<&Allocation>, _: Access) {}

    #[inline]
    fn strides(&mut self, strides: &[usize]) {
        if let [first, .., last] = strides {
            self.0 += last.cmp(first) as isize;
        }
    }
}
