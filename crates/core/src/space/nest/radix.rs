//! Division by numbers that the host knows, as multiplication.

use crate::{DeviceType, Integer, Number, device, zeroed};

/// Divides `u32` or `usize` numbers whose top bit is clear, by Granlund and Montgomery's method.
#[derive(Clone, Copy, DeviceType)]
struct Divisor<T> {
    value: T,
    multiplier: T,
    shift: u32,
}

#[device]
impl<T: Integer> Divisor<T> {
    /// `value` has its top bit clear as a `T`. Zero counts as one.
    #[host]
    fn new(value: usize) -> Self {
        let value = value.max(1);
        let shift = usize::BITS - (value - 1).leading_zeros();
        let multiplier =
            (1_u128 << (8 * size_of::<T>() as u32 - 1 + shift)).div_ceil(value as u128);
        Self { value: value.cast(), multiplier: (multiplier as u64).cast(), shift }
    }

    /// The quotient and the remainder.
    fn divide(self, number: T) -> (T, T) {
        let quotient = (number + number).mul_high(self.multiplier).wrapping_shr(self.shift);
        (quotient, number - quotient * self.value)
    }
}

/// The extents of a box, ready to turn row-major positions into indices.
#[derive(Clone, Copy, DeviceType)]
pub(crate) struct Radix<T, const R: usize>([Divisor<T>; R]);

#[device]
impl<T: Integer, const R: usize> Radix<T, R> {
    #[host]
    pub(crate) fn new(extents: [usize; R]) -> Self {
        Self(extents.map(Divisor::new))
    }

    /// The index at `position`. Past the box's end, its first number is past the first extent.
    pub(crate) fn digits(&self, mut position: T) -> [T; R] {
        let mut digits: [T; R] = zeroed();
        #[unroll]
        for axis in (1..R).rev() {
            let (quotient, remainder) = self.0[axis].divide(position);
            digits[axis] = remainder;
            position = quotient;
        }
        digits[0] = position;
        digits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The numbers around each power of two, and thrice it, below `2^bits`.
    fn edges(bits: u32) -> impl Iterator<Item = usize> + Clone {
        let centres = (0..=bits).flat_map(|power| [1_u128 << power, 3 << power]);
        let around = centres.flat_map(|centre| [centre - 1, centre, centre + 1]);
        around.filter(move |&n| n < 1 << bits).map(|n| n as usize)
    }

    fn check<T: Integer>(bits: u32) {
        for value in edges(bits).filter(|&value| value > 0) {
            let last_multiple = ((1 << bits) - 1) / value * value;
            for number in edges(bits).chain([last_multiple - 1, last_multiple]) {
                let expected = ((number / value).cast(), (number % value).cast());
                assert_eq!(Divisor::<T>::new(value).divide(number.cast()), expected);
            }
        }
    }

    #[test]
    fn quotients_are_exact_up_to_the_top_bit() {
        check::<u32>(31);
        check::<usize>(63);
    }
}
