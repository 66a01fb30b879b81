//! Views, execution spaces and the kernel language of Granum.

mod error;
pub mod ir;
pub mod memory;
mod properties;
mod workers;

pub use error::{Error, Fault, FaultCause, Location, Result};
pub use properties::{DeviceKind, Properties};
pub use workers::{Workers, share};
