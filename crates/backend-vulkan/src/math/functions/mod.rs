//! The functions, written once for the float type `F` and the constants of the enclosing module.
//!
//! Each reduces its argument, evaluates a polynomial, and carries the leading terms as a
//! [`Wide`](wide::Wide), so that little but the final rounding remains. Denormals are taken apart
//! and put together in integers, and every quotient and root is corrected, so neither a device that
//! flushes nor one with loose division changes the bounds.

mod angle;
mod bits;
mod exact;
mod exponential;
mod hyperbolic;
mod logarithm;
mod power;
mod trig;
mod wide;

use super::*;

pub use angle::{acos, asin, atan, atan2};
pub use exact::{fmod, mul_add};
pub use exponential::{exp, exp2, expm1};
pub use hyperbolic::{acosh, asinh, atanh, cosh, sinh, tanh};
pub use logarithm::{log, log1p, log2, log10};
pub use power::{cbrt, hypot, pow};
pub use trig::{cos, sin, tan};
