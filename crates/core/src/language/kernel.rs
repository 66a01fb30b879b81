//! What a launch runs.

use super::witness::{Call, Callee, Defined, Slot, callee, never, value_of};
use super::{Environment, Type};

/// Device code with its data, called with the tuple `Args`.
///
/// [`kernel!`](crate::kernel) makes one from a closure. So does `#[device]` from a struct with a
/// method `call`. Device code calls a kernel as `k.call(a, b)`.
///
/// ```
/// # use granum::prelude::*;
/// #[derive(Clone, Copy, DeviceType)]
/// struct Scale(f64);
///
/// #[device]
/// impl Scale {
///     fn call(&self, i: usize) -> f64 {
///         self.0 * i as f64
///     }
/// }
///
/// fn sum(exec: &impl ExecutionSpace, f: impl Kernel<(usize,), Output = f64>) -> granum::Result<f64> {
///     exec.parallel_reduce(0..4, Sum, kernel!(|i| f.call(i) + 1.0))
/// }
///
/// assert_eq!(sum(&Rayon::new(), Scale(0.5))?, 7.0);
/// # Ok::<(), granum::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel that takes `{Args}`",
    note = "wrap a closure in `kernel!(...)`, or give a struct a `#[device]` method `call(&self, ...)`"
)]
pub trait Kernel<Args>: Environment {
    /// What it returns.
    type Output;

    /// Its name in errors and profiles.
    fn label(&self) -> &'static str {
        std::any::type_name::<Self>()
    }

    /// Calls it with a tuple of arguments. On the host this instantiates its native code, which
    /// compiles only if its views are in host memory.
    #[inline(always)]
    fn run(&self, arguments: Args) -> Self::Output {
        self.call_in_device_code(arguments).into_value()
    }

    #[doc(hidden)]
    #[inline(always)]
    fn run_in_device_code(&self, arguments: Args) -> Call<Self::Output, impl Defined> {
        self.call_in_device_code(arguments)
    }

    #[doc(hidden)]
    fn call_in_device_code(&self, arguments: Args) -> Call<Self::Output, impl Defined>;
}

/// A kernel's type, as the compiler needs it: see [`lower`](crate::lower::lower).
#[derive(Clone, Copy, Debug)]
pub struct Entry(fn() -> (Type, Callee));

impl Entry {
    /// The entry of `K`. This instantiates no native code.
    // Inlined, it could have another key at each call.
    #[inline(never)]
    pub fn of<Args, K: Kernel<Args>>() -> Self {
        Self(|| {
            let slot = Slot::NEW;
            #[allow(unreachable_code, reason = "a type witness")]
            if false {
                never();
                value_of::<K>(Slot::NEW).call_in_device_code(value_of(Slot::NEW)).witness(slot);
            }
            (K::device_type(), callee(slot))
        })
    }

    /// A key for caches: entries with equal keys lower to equal programs.
    #[inline(always)]
    pub fn key(self) -> usize {
        self.0 as usize
    }

    pub(crate) fn describe(self) -> (Type, Callee) {
        self.0()
    }
}
