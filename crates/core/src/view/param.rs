//! A scalar that can change between a graph's replays.

use super::{View, ViewRef};
use crate::language::Capture;
use crate::space::Backend;
use crate::{DeviceType, Host, MemorySpace, Plain, Result, device};

/// A value in a space's memory that kernels read with `get()`.
///
/// A graph fixes the scalars that its kernels capture, but sees the current value of a `Param`.
///
/// ```
/// # use granum::prelude::*;
/// # let exec = Rayon::new();
/// let mut step = Param::new(&exec, "step", 1.0)?;
/// let mut x = View::zeros(&exec, "x", [2])?;
/// let graph = exec.capture(|exec| exec.parallel_for(&mut x, kernel!(|_, x: &mut f64| *x += step.get())))?;
/// graph.replay()?;
/// step.set(&exec, 0.5)?;
/// graph.replay()?;
/// assert_eq!(x.to_vec()?, [1.5, 1.5]);
/// # Ok::<(), granum::Error>(())
/// ```
#[derive(Debug)]
pub struct Param<T: Plain, M: MemorySpace = Host>(View<T, 0, M>);

impl<T: Plain, M: MemorySpace> Param<T, M> {
    /// Allocates it in the memory of `exec`.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn new(exec: &impl Backend<Memory = M>, label: &str, value: T) -> Result<Self> {
        let mut param = Self(View::zeros(exec, label, [])?);
        param.set(exec, value).map(|()| param)
    }

    /// Sets it, in order with the launches and replays of `exec`.
    ///
    /// # Errors
    ///
    /// As for a launch.
    pub fn set(&mut self, exec: &impl Backend<Memory = M>, value: T) -> Result<()> {
        self.0.fill(exec, value)
    }
}

/// A [`Param`] as a kernel holds it.
#[derive(Clone, Copy, DeviceType)]
pub struct ParamRef<'a, T, M>(ViewRef<'a, T, 0, M>);

#[device]
impl<T: Plain, M: MemorySpace> ParamRef<'_, T, M> {
    /// The current value.
    pub fn get(self) -> T {
        self.0[[]]
    }
}

impl<T: Plain, M: MemorySpace> Capture for Param<T, M> {
    type Handle<'a> = ParamRef<'a, T, M>;

    fn capture(&self) -> Self::Handle<'_> {
        ParamRef(self.0.view())
    }
}
