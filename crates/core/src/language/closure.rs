//! The kernels that `kernel!` makes.

#![allow(missing_docs, reason = "only the macro's output names these items")]

use super::witness::{Call, Defined, Slot, never};
use super::{DeviceType, Environment, Kernel, Packer, Type};

/// Captured values `C`, a function `F` of them that captures nothing, and its definition `D`.
pub struct Closure<C, F, D> {
    label: &'static str,
    captures: C,
    function: F,
    _shape: Shape<C, F, D>,
}

/// The three types of a [`Closure`] in the making.
pub struct Shape<C, F, D>(Slot<(C, F, D)>);

impl<C, F, D> Shape<C, F, D> {
    pub const NEW: Self = Self(Slot::NEW);

    pub fn placeholder(self, _: Slot<C>) -> Closure<C, F, D> {
        never()
    }

    #[inline(always)]
    pub fn build(self, label: &'static str, captures: C, function: F, _: D) -> Closure<C, F, D> {
        const { assert!(size_of::<F>() == 0, "variables of device code need lower-case names") };
        Closure { label, captures, function, _shape: self }
    }
}

impl<C, F, D> Clone for Shape<C, F, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C, F, D> Copy for Shape<C, F, D> {}

impl<C: Copy, F: Copy, D> Clone for Closure<C, F, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C: Copy, F: Copy, D> Copy for Closure<C, F, D> {}

// SAFETY: on a device, a closure is its captures.
unsafe impl<C: DeviceType, F, D> DeviceType for Closure<C, F, D> {
    fn device_type() -> Type {
        C::device_type()
    }

    #[inline(always)]
    fn pack<'p>(&'p self, packer: &mut impl Packer<'p>) {
        self.captures.pack(packer);
    }

    #[inline(always)]
    fn pack_absent<'p>(packer: &mut impl Packer<'p>) {
        C::pack_absent(packer);
    }

    #[inline(always)]
    unsafe fn detach(&mut self) {
        // SAFETY: the caller's promise.
        unsafe { self.captures.detach() }
    }
}

macro_rules! arities {
    ($(($($argument:ident $index:tt),*))*) => {$(
        impl<C, F, D, R, $($argument),*> Kernel<($($argument,)*)> for Closure<C, F, D>
        where
            C: Environment,
            F: Fn(C, $($argument),*) -> R + Copy + Send + Sync,
            D: Defined,
        {
            type Output = R;

            fn label(&self) -> &'static str {
                self.label
            }

            #[inline(always)]
            fn call_in_device_code(&self, _arguments: ($($argument,)*)) -> Call<R, impl Defined> {
                Call::defined_by(Slot::<D>::NEW, (self.function)(self.captures, $(_arguments.$index),*))
            }
        }
    )*};
}

arities! {
    ()
    (A0 0)
    (A0 0, A1 1)
    (A0 0, A1 1, A2 2)
    (A0 0, A1 1, A2 2, A3 3)
    (A0 0, A1 1, A2 2, A3 3, A4 4)
    (A0 0, A1 1, A2 2, A3 3, A4 4, A5 5)
}
