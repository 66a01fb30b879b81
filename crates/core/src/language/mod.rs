//! The kernel language: what a kernel is, and how its types and values reach a backend.
//!
//! Users need only [`Kernel`], [`DeviceType`] and [`Plain`], which the crate's root exports. The
//! rest is for those who write a backend.

pub(crate) mod capture;
pub(crate) mod closure;
mod device_type;
pub(crate) mod fault;
mod kernel;
mod placement;
mod standard_types;
pub(crate) mod syntax;
mod types;
pub(crate) mod witness;

pub use capture::Capture;
pub use device_type::{
    Compound, DeviceType, DeviceTypesCannotImplementDrop, Environment, Packer, Plain, pack_tag,
};
pub use fault::{catch_fault, check_index, check_room, run_on_host, spin_wait};
pub use kernel::{Entry, Kernel};
pub use placement::placement_hint;
pub use types::Type;
pub(crate) use types::{Enum, Record};
