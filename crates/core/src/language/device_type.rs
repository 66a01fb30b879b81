//! The traits of data that kernels can use.

use super::Type;
use crate::ir::{Constant, Scalar};
use crate::memory::{Access, Allocation};

/// A type that kernels can capture and compute with.
///
/// Numbers, `bool`, tuples, arrays, `Option`, ranges and borrowed views are device types, and
/// `#[derive(DeviceType)]` makes one of any struct or enum built from them.
///
/// ```
/// # use granum::prelude::*;
/// #[derive(Clone, Copy, DeviceType)]
/// struct Particle {
///     position: [f32; 3],
///     charge: i8,
/// }
/// ```
///
/// # Safety
///
/// The methods describe the type truthfully. Derive them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in device code",
    label = "not a device type",
    note = "put `#[derive(DeviceType)]` on a struct or an enum; keep arrays in a `View`"
)]
pub unsafe trait DeviceType {
    /// Its structure.
    fn device_type() -> Type;

    /// Hands over its scalars in the order of [`device_type`](Self::device_type). An enum gives
    /// its tag and then every variant's payload.
    fn pack<'p>(&'p self, packer: &mut impl Packer<'p>);

    /// Hands over as many scalars as [`pack`](Self::pack), all zero.
    fn pack_absent<'p>(packer: &mut impl Packer<'p>);

    /// Makes the views in it forget their allocations, so that native code indexes them without
    /// asking whether a graph [claims](Allocation::claim) them, and so that a graph's copy refers
    /// to nothing that it does not keep alive. A type that holds views passes the call on to them.
    ///
    /// # Safety
    ///
    /// The allocations are held for as long as it, or anything made from it, is used.
    #[inline(always)]
    unsafe fn detach(&mut self) {}
}

/// A device type that views can hold: it has no references or views in it, and all zeros is a value.
///
/// Numbers, `bool`, and tuples and arrays of plain types are plain. `#[derive(DeviceType)]` adds
/// this trait to `Copy` structs of plain fields, and to enums without fields that have a
/// discriminant 0 and are not `repr(align)` or 128 bits wide.
///
/// # Safety
///
/// As stated, and [`DeviceType::device_type`] gives its layout in memory.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored in a view or passed between lanes",
    label = "not plain data",
    note = "use numbers, or tuples, arrays and `#[derive(Clone, Copy, DeviceType)]` structs of them"
)]
pub unsafe trait Plain: Environment + 'static {}

/// What a launch can copy to every thread.
pub trait Environment: DeviceType + Copy + Send + Sync {}

#[diagnostic::do_not_recommend]
impl<T: DeviceType + Copy + Send + Sync> Environment for T {}

/// Marks the types that derive [`DeviceType`], so that blanket impls can leave numbers out.
#[doc(hidden)]
pub trait Compound {}

/// Conflicts with a derived type's `Drop`, which a CPU would run and a GPU would not.
#[doc(hidden)]
pub trait DeviceTypesCannotImplementDrop {}

#[expect(drop_bounds, reason = "it is about the impl, and fields may need dropping")]
impl<T: Drop> DeviceTypesCannotImplementDrop for T {}

/// Receives the contents of a kernel at launch.
///
/// A GPU's argument block is an [`ir::Header`](crate::ir::Header) followed by each scalar, in
/// order, at the next multiple of its size.
pub trait Packer<'p> {
    /// The next scalar. A `bool` comes as a `U8`, and a view's address as a `U64`.
    fn scalar(&mut self, scalar: Constant);

    /// A view that the kernel uses; without an allocation, it is a borrowed host slice.
    fn view(&mut self, allocation: Option<&'p Allocation>, access: Access);

    /// The strides of a view that the kernel uses.
    fn strides(&mut self, _strides: &[usize]) {}

    /// The kernel holds a Rust reference, so a copy of it must not outlive the launch.
    fn reference(&mut self) {}
}

/// Packs the position of an enum's variant.
#[doc(hidden)]
#[inline(always)]
pub fn pack_tag<'p>(tag: u32, packer: &mut impl Packer<'p>) {
    packer.scalar(Constant::new(Scalar::U32, tag.into()));
}
