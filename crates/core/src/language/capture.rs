//! How `kernel!` captures a variable.

use super::{DeviceType, Environment};

/// A container that kernels capture by a handle. Everything else is captured by copy.
pub trait Capture {
    /// What the kernel sees under the container's name.
    type Handle<'a>: Environment
    where
        Self: 'a;

    /// Borrows it for a kernel.
    fn capture(&self) -> Self::Handle<'_>;
}

impl<'b, T: Capture> Capture for &'b T {
    type Handle<'a>
        = T::Handle<'b>
    where
        Self: 'a;

    #[inline(always)]
    fn capture(&self) -> T::Handle<'b> {
        T::capture(self)
    }
}

impl<T: Capture> Capture for &mut T {
    type Handle<'a>
        = T::Handle<'a>
    where
        Self: 'a;

    #[inline(always)]
    fn capture(&self) -> T::Handle<'_> {
        T::capture(self)
    }
}

/// Chooses by method resolution: the inherent `grab` where it applies, otherwise [`GrabValue`]'s.
pub struct Grab<'a, T>(pub &'a T);

impl<'a, T: Capture> Grab<'a, T> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn grab(self) -> T::Handle<'a> {
        self.0.capture()
    }
}

#[doc(hidden)]
pub trait GrabValue<T> {
    fn grab(self) -> T
    where
        T: DeviceType + Copy;
}

impl<T> GrabValue<T> for Grab<'_, T> {
    #[inline(always)]
    fn grab(self) -> T
    where
        T: DeviceType + Copy,
    {
        *self.0
    }
}
