//! What Granum's GPU backends share.

extern crate granum_core as granum;

pub mod cpp;
pub mod driver;
pub mod rtc;
mod runtime;
mod space;
mod strategy;
pub mod streams;

pub use space::{AnyDriver, AnyGpu, DeviceMemory, Family, Gpu};
