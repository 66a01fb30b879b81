//! Arithmetic and bit operators.

use crate::device;
use crate::ir::{Binary, Unary};
use crate::lower::arithmetic::{binary, unary, update};
use crate::number::{Arithmetic, Integer, Number, Operand, Primitive};

/// Declares the twins of an operator and of its assigning form, and implements them for the
/// scalars that `$kind` bounds. `$amount` bounds the right operand.
macro_rules! operators {
    ($($symbol:literal $name:ident $method:ident $assign:ident $assign_method:ident $op:ident,
       $kind:path, [$($amount:tt)*], |$a:ident, $b:ident| $native:expr;)*) => {$(
        #[doc = concat!("`a ", $symbol, " b` in device code.")]
        #[device(mirror)]
        #[diagnostic::on_unimplemented(
            message = "this operator on `{Self}` and `{R}` cannot be used in device code",
            note = "put `#[device]` on its impl, or bound a generic type by `Number` or a trait of `granum::ops`"
        )]
        pub trait $name<R = Self>: std::ops::$name<R> + Sized {
            #[track_caller]
            fn $method(self, other: R) -> Self::Output;
        }

        #[doc = concat!("`a ", $symbol, "= b` in device code.")]
        #[device(mirror)]
        #[diagnostic::on_unimplemented(
            message = "this operator on `{Self}` and `{R}` cannot be used in device code",
            note = "put `#[device]` on its impl, or bound a generic type by `Number` or a trait of `granum::ops`"
        )]
        pub trait $assign<R = Self>: std::ops::$assign<R> {
            #[track_caller]
            fn $assign_method(&mut self, other: R);
        }

        #[device(mirror)]
        #[diagnostic::do_not_recommend]
        impl<T: $kind, L, R> $name<R> for L
        where
            L: Operand<Scalar = T> + std::ops::$name<R, Output = T>,
            R: Operand<$($amount)*>,
        {
            #[track_caller]
            #[intrinsic(|lowerer, arguments| binary(lowerer, arguments, Binary::$op))]
            fn $method(self, other: R) -> T {
                let ($a, $b) = (L::scalar(self), R::scalar(other));
                $native
            }
        }

        #[device(mirror)]
        #[diagnostic::do_not_recommend]
        impl<T: $kind + std::ops::$assign<R>, R: Operand<$($amount)*>> $assign<R> for T {
            #[track_caller]
            #[intrinsic(|lowerer, arguments| update(lowerer, arguments, Binary::$op))]
            fn $assign_method(&mut self, other: R) {
                let ($a, $b) = (*self, R::scalar(other));
                *self = $native;
            }
        }
    )*};
}

/// An integer or a `bool`.
#[doc(hidden)]
pub trait Bits:
    Primitive
    + std::ops::BitAnd<Output = Self>
    + std::ops::BitOr<Output = Self>
    + std::ops::BitXor<Output = Self>
    + std::ops::Not<Output = Self>
{
}

impl<T> Bits for T where
    T: Primitive
        + std::ops::BitAnd<Output = T>
        + std::ops::BitOr<Output = T>
        + std::ops::BitXor<Output = T>
        + std::ops::Not<Output = T>
{
}

/// A shift's amount, modulo the width of `T`.
#[inline(always)]
fn amount<T: Integer, A: Primitive>(amount: A) -> u32 {
    u32::narrow(A::widen(amount)) % T::BITS
}

operators! {
    "+" Add add AddAssign add_assign Add, Number, [Scalar = T], |a, b| T::native_add(a, b);
    "-" Sub sub SubAssign sub_assign Sub, Number, [Scalar = T], |a, b| T::native_sub(a, b);
    "*" Mul mul MulAssign mul_assign Mul, Number, [Scalar = T], |a, b| T::native_mul(a, b);
    "/" Div div DivAssign div_assign Div, Number, [Scalar = T], |a, b| T::native_div(a, b);
    "%" Rem rem RemAssign rem_assign Rem, Number, [Scalar = T], |a, b| T::native_rem(a, b);
    "&" BitAnd bitand BitAndAssign bitand_assign And, Bits, [Scalar = T], |a, b| a & b;
    "|" BitOr bitor BitOrAssign bitor_assign Or, Bits, [Scalar = T], |a, b| a | b;
    "^" BitXor bitxor BitXorAssign bitxor_assign Xor, Bits, [Scalar = T], |a, b| a ^ b;
    "<<" Shl shl ShlAssign shl_assign Shl, Integer, [], |a, b| a << amount::<T, _>(b);
    ">>" Shr shr ShrAssign shr_assign Shr, Integer, [], |a, b| a >> amount::<T, _>(b);
}

macro_rules! unary_operators {
    ($($symbol:literal $name:ident $method:ident, $kind:path, $native:expr;)*) => {$(
        #[doc = concat!("`", $symbol, "a` in device code.")]
        #[device(mirror)]
        #[diagnostic::on_unimplemented(note = "put `#[device]` on the operator's impl")]
        pub trait $name: std::ops::$name + Sized {
            fn $method(self) -> Self::Output;
        }

        #[device(mirror)]
        impl<T: $kind, L: Operand<Scalar = T> + std::ops::$name<Output = T>> $name for L {
            #[intrinsic(|lowerer, arguments| unary(lowerer, arguments, Unary::$name))]
            fn $method(self) -> T {
                $native(L::scalar(self))
            }
        }
    )*};
}

unary_operators! {
    "-" Neg neg, Number, T::native_neg;
    "!" Not not, Bits, std::ops::Not::not;
}
