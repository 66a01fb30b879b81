//! Several reductions in one pass.

use super::{ArgMax, ArgMin, Max, Min, Operator, Partial, Reducer};
use crate::{DeviceType, device};

/// A tuple of operators, on tuples of their values.
#[derive(Clone, Copy, DeviceType)]
pub struct Each<O>(O);

macro_rules! tuples {
    ($(($($part:ident $item:ident $index:tt),*))*) => {$(
        #[device]
        impl<$($part: Operator),*> Operator for Each<($($part,)*)> {
            type Value = ($($part::Value,)*);
            const COMMUTATIVE: bool = $($part::COMMUTATIVE)&&*;

            fn identity(&self) -> Self::Value {
                ($((self.0).$index.identity(),)*)
            }

            fn combine(&self, a: Self::Value, b: Self::Value) -> Self::Value {
                ($((self.0).$index.combine(a.$index, b.$index),)*)
            }
        }

        #[device]
        impl<$($item, $part: Reducer<$item>),*> Reducer<($($item,)*)> for ($($part,)*) {
            type Operator = Each<($($part::Operator,)*)>;
            type Value = ($($part::Value,)*);
            type Output = ($($part::Output,)*);

            fn operator(&self) -> Self::Operator {
                Each(($(self.$index.operator(),)*))
            }

            fn lift(&self, index: usize, item: ($($item,)*)) -> ($(Partial<$part, $item>,)*) {
                ($(self.$index.lift(index, item.$index),)*)
            }

            fn finish(&self, partial: ($(Partial<$part, $item>,)*)) -> Self::Value {
                ($(self.$index.finish(partial.$index),)*)
            }

            #[host]
            fn output(value: Self::Value) -> Self::Output {
                ($($part::output(value.$index),)*)
            }
        }
    )*};
}

tuples! {
    (A S 0, B T 1)
    (A S 0, B T 1, C U 2)
    (A S 0, B T 1, C U 2, D V 3)
    (A S 0, B T 1, C U 2, D V 3, E W 4)
    (A S 0, B T 1, C U 2, D V 3, E W 4, F X 5)
}

/// Two reducers of the same items, in one pass.
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Both<A, B>(pub A, pub B);

/// The least and the greatest item.
#[allow(non_upper_case_globals, reason = "it is used like the unit structs `Min` and `Max`")]
pub const MinMax: Both<Min, Max> = Both(Min, Max);

/// [`ArgMin`] and [`ArgMax`].
#[allow(non_upper_case_globals, reason = "it is used like the unit structs `Min` and `Max`")]
pub const ArgMinMax: Both<ArgMin, ArgMax> = Both(ArgMin, ArgMax);

#[device]
impl<T: Copy, A: Reducer<T>, B: Reducer<T>> Reducer<T> for Both<A, B> {
    type Operator = Each<(A::Operator, B::Operator)>;
    type Value = (A::Value, B::Value);
    type Output = (A::Output, B::Output);

    fn operator(&self) -> Self::Operator {
        Reducer::<(T, T)>::operator(&(self.0, self.1))
    }

    fn lift(&self, index: usize, item: T) -> (Partial<A, T>, Partial<B, T>) {
        (self.0, self.1).lift(index, (item, item))
    }

    fn finish(&self, partial: (Partial<A, T>, Partial<B, T>)) -> Self::Value {
        Reducer::<(T, T)>::finish(&(self.0, self.1), partial)
    }

    #[host]
    fn output(value: Self::Value) -> Self::Output {
        <(A, B) as Reducer<(T, T)>>::output(value)
    }
}
