//! Several reductions in one pass.

use super::{Operator, Partial, Reducer};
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
