//! [`DeviceType`] for the types of `std` and `half`.

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::mem::offset_of;
use std::ops::Range;
use std::rc::Rc;

use half::{bf16, f16};

use super::{DeviceType, Packer, Plain, Type, pack_tag};
use crate::ir::{Constant, Scalar};

/// Implements the methods from a type, ways to pack a value and none, and a way to detach its parts.
macro_rules! device_type {
    ([$($generics:tt)*] $ty:ty: $description:expr, |$this:pat_param, $packer:ident| $pack:expr, $absent:expr $(, |$whole:ident| $detach:expr)?) => {
        // SAFETY: each use packs the scalars of its description, in order.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> DeviceType for $ty {
            fn device_type() -> Type {
                $description
            }

            #[inline(always)]
            #[allow(unused_variables, reason = "some types hold nothing")]
            fn pack<'p>(&'p self, $packer: &mut impl Packer<'p>) {
                let $this = self;
                $pack
            }

            #[inline(always)]
            #[allow(unused_variables, reason = "some types hold nothing")]
            fn pack_absent<'p>($packer: &mut impl Packer<'p>) {
                $absent
            }

            $(
                #[inline(always)]
                #[allow(unused, reason = "the empty tuple has no parts")]
                unsafe fn detach(&mut self) {
                    let $whole = self;
                    // SAFETY: the caller's promise covers each part.
                    unsafe { $detach }
                }
            )?
        }
    };
}

macro_rules! scalars {
    ($($ty:ty: $description:expr, $packed:ident, $bits:expr;)*) => {$(
        device_type!([] $ty: $description,
            |&value, packer| packer.scalar(Constant::new(Scalar::$packed, $bits(value) as u64)),
            packer.scalar(Constant::new(Scalar::$packed, 0)));
        // SAFETY: a scalar is its own layout, and zero is one of its values.
        unsafe impl Plain for $ty {}
    )*};
    ($($ty:ty: $scalar:ident),*) => {
        scalars!($($ty: Type::Scalar(Scalar::$scalar), $scalar, std::convert::identity;)*);
    };
}

const _: () = assert!(usize::BITS == 64, "Granum's indices are 64 bits wide");

scalars!(i8: I8, i16: I16, i32: I32, i64: I64, isize: I64);
scalars!(u8: U8, u16: U16, u32: U32, u64: U64, usize: U64);
scalars! {
    bool: Type::Scalar(Scalar::Bool), U8, u8::from;
    f32: Type::Scalar(Scalar::F32), F32, f32::to_bits;
    f64: Type::Scalar(Scalar::F64), F64, f64::to_bits;
    f16: half_type(crate::lower::HALF), U16, f16::to_bits;
    bf16: half_type(crate::lower::BRAIN_HALF), U16, bf16::to_bits;
}

fn half_type(name: &'static str) -> Type {
    Type::structure(name, [("0", 0, u16::device_type())])
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),*))*) => {$(
        device_type!([$($part: DeviceType),*] ($($part,)*):
            Type::structure("", [$((stringify!($index), offset_of!(Self, $index), $part::device_type())),*]),
            |tuple, packer| { $(tuple.$index.pack(packer);)* },
            { $($part::pack_absent(packer);)* },
            |tuple| { $(tuple.$index.detach();)* });
        // SAFETY: the description has each part's offset, and the parts are plain.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($part: Plain),*> Plain for ($($part,)*) {}
    )*};
}

tuples! {
    ()
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}

device_type!([T: DeviceType, const N: usize] [T; N]:
    Type::Array(Rc::new(T::device_type()), N, size_of::<T>()),
    |items, packer| items.iter().for_each(|item| item.pack(packer)),
    (0..N).for_each(|_| T::pack_absent(packer)),
    |items| items.iter_mut().for_each(|item| item.detach()));

// SAFETY: the elements are plain and lie side by side.
#[diagnostic::do_not_recommend]
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

device_type!([T: ?Sized] PhantomData<T>: Type::structure("PhantomData", []), |_, packer| (), ());

// SAFETY: it holds nothing.
unsafe impl<T: ?Sized + Send + Sync + 'static> Plain for PhantomData<T> {}

macro_rules! references {
    ($($ty:ty),*) => {$(
        device_type!([T: DeviceType] $ty: Type::Reference(Rc::new(T::device_type())),
            |target, packer| {
                packer.reference();
                T::pack(target, packer);
            },
            T::pack_absent(packer));
    )*};
}

references!(&T, &mut T);

device_type!([T: DeviceType] Range<T>:
    Type::structure(crate::lower::RANGE, [("start", 0, T::device_type()), ("end", 0, T::device_type())]),
    |range, packer| [&range.start, &range.end].into_iter().for_each(|end| end.pack(packer)),
    <[T; 2]>::pack_absent(packer),
    |range| [&mut range.start, &mut range.end].into_iter().for_each(|end| end.detach()));

device_type!([T: DeviceType] Option<T>:
    Type::enumeration(size_of::<Self>(), [
        (0, Type::structure("None", [])),
        (1, Type::structure("Some", [("0", 0, T::device_type())])),
    ]),
    |option, packer| {
        pack_tag(option.is_some().into(), packer);
        match option {
            Some(value) => value.pack(packer),
            None => T::pack_absent(packer),
        }
    },
    <(u32, T)>::pack_absent(packer),
    |option| option.iter_mut().for_each(|value| value.detach()));

device_type!([] Ordering:
    Type::enumeration(1, [(-1, "Less"), (0, "Equal"), (1, "Greater")].map(
        |(discriminant, name)| (discriminant, Type::structure(name, [])),
    )),
    |&ordering, packer| pack_tag((ordering as i32 + 1) as u32, packer),
    pack_tag(0, packer));
