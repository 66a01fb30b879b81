//! Filling a view with normally distributed floats.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2};
use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

use granum::{Error, ExecutionSpace, Real, Result, bit_cast, device, kernel};

use super::fill::GROUP_LANES;
use super::philox::join;
use super::{Fillable, RandomPool, Uniform};
use crate::access::{Sequence, Sink};

/// A lane takes several blocks, to share the key schedule and the constants among them.
const BLOCKS_PER_LANE: usize = 8;

/// A [`FillRandom`](super::FillRandom) from a normal distribution.
///
/// The elements depend on neither the layout nor the length, and agree between backends as closely
/// as `ln` does.
#[must_use]
pub struct FillNormal<M, F: Fillable<M>> {
    pub(super) output: F::Sink,
    pub(super) pool: RandomPool,
    pub(super) mean: F::Item,
    pub(super) deviation: F::Item,
    pub(super) is_limited: bool,
}

impl<M, T: Real, F: Fillable<M, Item = T>> FillNormal<M, F> {
    /// Runs it, without waiting.
    ///
    /// # Errors
    ///
    /// A range was given too, the mean or the deviation is not finite, the deviation is negative,
    /// or a launch has faulted.
    pub fn run(self, exec: &impl ExecutionSpace<Memory = M>) -> Result<()> {
        let Self { output, mean, deviation, .. } = self;
        if self.is_limited {
            return Err(Error::invalid(output.label(), "a normal distribution takes no range"));
        }
        if !(mean.is_finite() && deviation.is_finite() && deviation >= T::ZERO) {
            let reason =
                format_args!("no normal distribution has mean {mean} and deviation {deviation}");
            return Err(Error::invalid(output.label(), reason));
        }
        if const { size_of::<T>() == size_of::<f64>() } {
            self.fill::<f64, 2>(exec)
        } else {
            self.fill::<f32, 4>(exec)
        }
    }

    /// Computes in `W`, of which a block of stream 0 gives `N`.
    fn fill<W: Real + Uniform, const N: usize>(
        self,
        exec: &impl ExecutionSpace<Memory = M>,
    ) -> Result<()> {
        let (output, pool) = (self.output, self.pool);
        let (mean, deviation): (W, W) = (self.mean.cast(), self.deviation.cast());
        let draw = kernel!(|block: usize| {
            let words = pool.block(0, block as u64);
            let word = |slot: usize| -> W::Word {
                if N == 2 {
                    join(words[2 * slot], words[2 * slot + 1]).cast()
                } else {
                    words[slot].cast()
                }
            };
            let mut items = [T::ZERO; N];
            #[unroll]
            for pair in 0..N / 2 {
                let (x, y) = box_muller::<W>(word(2 * pair), word(2 * pair + 1));
                items[2 * pair] = x.mul_add(deviation, mean).cast();
                items[2 * pair + 1] = y.mul_add(deviation, mean).cast();
            }
            items
        });
        // SAFETY: the items are in range and this lane's, and a vector is aligned.
        let fill = kernel!("fill_random", |lane: usize| unsafe {
            let first = lane / GROUP_LANES * GROUP_LANES * BLOCKS_PER_LANE + lane % GROUP_LANES;
            let block = |step: usize| first + step * GROUP_LANES;
            if let Some(start) = output.contiguous()
                && (block(BLOCKS_PER_LANE - 1) < output.len() / N)
                    & start.address().is_multiple_of(size_of::<[T; N]>() as u64)
            {
                #[unroll]
                for step in 0..BLOCKS_PER_LANE {
                    start.offset(block(step) * N).write_vector(draw.call(block(step)));
                }
                return;
            }
            for step in 0..BLOCKS_PER_LANE {
                let (items, first) = (draw.call(block(step)), block(step) * N);
                #[unroll]
                for slot in 0..N {
                    if first + slot < output.len() {
                        output.set(first + slot, items[slot]);
                    }
                }
            }
        });
        let groups = output.len().div_ceil(N * GROUP_LANES * BLOCKS_PER_LANE);
        exec.parallel_for(0..groups * GROUP_LANES, fill)
    }
}

/// Two independent standard normal floats: a point at a random distance in a random direction.
#[device]
#[inline]
pub(super) fn box_muller<W: Real + Uniform>(distance: W::Word, direction: W::Word) -> (W, W) {
    let digits = if const { size_of::<W>() == size_of::<f64>() } {
        f64::MANTISSA_DIGITS
    } else {
        f32::MANTISSA_DIGITS
    };
    let (unit, quarter_turn) =
        (W::from_f64(1.0 / (1_u64 << digits) as f64), W::from_f64(FRAC_PI_2));
    let high = |bits: W::Word| -> W { (bits >> (W::Word::BITS - digits)).cast() };
    // The logarithm's argument is exact and never 0.
    let fraction = high(distance).mul_add(-unit, W::ONE);
    let radius = if const { size_of::<W>() == size_of::<f64>() } {
        (W::from_f64(-2.0) * fraction.ln()).sqrt()
    } else {
        squared_radius(fraction.cast()).sqrt().cast()
    };
    let (sine, cosine) =
        sin_cos_near_zero(high(direction).mul_add(unit * quarter_turn, W::from_f64(-FRAC_PI_4)));
    // The two lowest bits pick the quarter of the circle.
    let radius: W = bit_cast(bit_cast::<W, W::Word>(radius) ^ direction << (W::Word::BITS - 1));
    let (x, y) = if direction.cast::<u32>() & 2 == 0 { (cosine, sine) } else { (sine, cosine) };
    (radius * x, radius * y)
}

/// A minimax fit of (2 f − 2 ln(1 + f)) / f² for 1 + f in √½..√2, from the highest power down.
const LOGARITHM: [f32; 8] = [
    -0.174_696_82,
    0.286_150_52,
    -0.298_359_5,
    0.331_410_17,
    -0.399_241_45,
    0.500_035_1,
    -0.666_679,
    0.999_999_8,
];

/// −2 ln x for a normal, positive x, which spares it the special cases of `ln`.
#[device]
#[inline]
fn squared_radius(x: f32) -> f32 {
    let bits = x.to_bits() as i32;
    let exponent = (bits - const { FRAC_1_SQRT_2.to_bits() as i32 }) & -(1 << 23);
    let (f, mut fit) = (f32::from_bits((bits - exponent) as u32) - 1.0, LOGARITHM[0]);
    #[unroll]
    for term in 1..LOGARITHM.len() {
        fit = fit.mul_add(f, LOGARITHM[term]);
    }
    (exponent as f32).mul_add(const { -2.0 * LN_2 / (1 << 23) as f32 }, fit.mul_add(f, -2.0) * f)
}

/// 1/n!, for the terms that reach an `f64`'s precision at π/4.
const TAYLOR: [f64; 18] = {
    let (mut terms, mut n) = ([1.0; 18], 1);
    while n < terms.len() {
        terms[n] = terms[n - 1] / n as f64;
        n += 1;
    }
    terms
};

/// The sine and cosine of an angle within ±π/4, which needs no reduction and so no branch.
#[device]
#[inline]
fn sin_cos_near_zero<W: Real>(angle: W) -> (W, W) {
    let terms = if const { size_of::<W>() == size_of::<f64>() } { 9_usize } else { 5 };
    let (step, mut sine, mut cosine) =
        (-angle * angle, W::from_f64(TAYLOR[2 * terms - 1]), W::from_f64(TAYLOR[2 * terms - 2]));
    #[unroll]
    for done in 1..terms {
        let power = 2 * (terms - 1 - done);
        sine = sine.mul_add(step, W::from_f64(TAYLOR[power + 1]));
        cosine = cosine.mul_add(step, W::from_f64(TAYLOR[power]));
    }
    (sine * angle, cosine)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_squared_radius_is_within_two_ulp() {
        assert_eq!(squared_radius(1.0), 0.0);
        for step in 1..1 << f32::MANTISSA_DIGITS {
            let x = step as f32 / (1 << f32::MANTISSA_DIGITS) as f32;
            let (found, exact) = (f64::from(squared_radius(x)), -2.0 * f64::from(x).ln());
            assert!((found - exact).abs() < 2.0 * f64::from(f32::EPSILON) * exact, "{x}: {found}");
        }
    }
}
