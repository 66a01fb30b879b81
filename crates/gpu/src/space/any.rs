//! One type for the GPUs of every driver.

use super::Gpu;
use crate::driver::Driver;

/// What a [`Gpu`]'s type says about its driver: which one it is, or nothing.
pub trait Family: Copy + Send + Sync + 'static {
    /// The driver's name.
    const DRIVER: Option<&'static str>;
}

impl<D: Driver> Family for D {
    const DRIVER: Option<&'static str> = Some(D::NAME);
}

/// The [`Family`] of all drivers.
#[derive(Clone, Copy, Debug)]
pub enum AnyDriver {}

impl Family for AnyDriver {
    const DRIVER: Option<&'static str> = None;
}

/// An execution space on a GPU of any backend, made with `into()`.
///
/// Generic code that runs on it is compiled once for all of them, and is as fast. Using one
/// backend's view on another is then an error at run time, and no longer at compile time.
pub type AnyGpu = Gpu<AnyDriver>;

impl<D: Driver> From<Gpu<D>> for AnyGpu {
    fn from(space: Gpu<D>) -> Self {
        Self::on(space.instance)
    }
}
