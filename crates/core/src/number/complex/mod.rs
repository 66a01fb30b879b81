//! `num_complex::Complex` in views and kernels.

pub(crate) mod methods;
mod operators;

use std::mem::offset_of;

use num_complex::Complex;
use num_traits::{Float, FloatConst, NumAssign};

use super::{Atomic, Real};
use crate::language::{Compound, Packer, Type};
use crate::memory::{Access, Pointer};
use crate::view::{Layout, ViewIndex};
use crate::{AtomicView, DeviceType, MemorySpace, Plain, device};

/// `f32` or `f64`: the bound under which generic code computes with a [`Complex<T>`].
///
/// ```
/// # use granum::prelude::*;
/// use granum::{Complex, ComplexPart};
///
/// #[device]
/// fn rotated<T: ComplexPart>(z: Complex<T>, angle: T) -> Complex<T> {
///     z * Complex::cis(angle)
/// }
///
/// let turn = kernel!(|k: usize| rotated(Complex::new(3.0, 4.0), k as f64 * f64::PI / 4.0));
/// assert!(Rayon::new().parallel_reduce(0..8, Sum, turn)?.norm() < 1e-14);
/// # Ok::<(), granum::Error>(())
/// ```
pub trait ComplexPart: Real + Atomic + Float + FloatConst + NumAssign {}

impl ComplexPart for f32 {}
impl ComplexPart for f64 {}

// SAFETY: the two fields are packed as described.
unsafe impl<T: DeviceType> DeviceType for Complex<T> {
    fn device_type() -> Type {
        let fields = [("re", offset_of!(Self, re)), ("im", offset_of!(Self, im))];
        Type::structure("Complex", fields.map(|(name, offset)| (name, offset, T::device_type())))
    }

    #[inline(always)]
    fn pack<'p>(&'p self, packer: &mut impl Packer<'p>) {
        self.re.pack(packer);
        self.im.pack(packer);
    }

    fn pack_absent<'p>(packer: &mut impl Packer<'p>) {
        <[T; 2]>::pack_absent(packer);
    }

    #[inline(always)]
    unsafe fn detach(&mut self) {
        // SAFETY: the caller's promise covers each part.
        [&mut self.re, &mut self.im].into_iter().for_each(|part| unsafe { part.detach() });
    }
}

// SAFETY: the description has each field's offset, and the fields are plain.
unsafe impl<T: Plain> Plain for Complex<T> {}

impl<T> Compound for Complex<T> {}

#[device]
impl<T: ComplexPart, const R: usize, M: MemorySpace, L: Layout>
    AtomicView<'_, Complex<T>, R, M, L>
{
    /// Adds to an element's real part and to its imaginary part, each atomically.
    #[track_caller]
    pub fn add_by_parts(&self, index: impl ViewIndex<R>, value: Complex<T>) {
        __target!(self.admit(Access::Write), ());
        let parts: Pointer<T> = self.pointer_to(index).cast();
        // SAFETY: the index is checked, a complex number is laid out as its two parts, and all
        // accesses through the view are atomic.
        unsafe {
            parts.fetch_add(value.re);
            parts.offset(1).fetch_add(value.im);
        }
    }
}
