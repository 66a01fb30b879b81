//! Choosing vector instructions at run time.

/// Runs `work` compiled for the best instruction set that this processor has.
///
/// Only code that is inlined into `work` benefits, so mark it `#[inline(always)]`. Results do not
/// depend on the choice: Rust never reorders or fuses float operations. Other architectures have
/// their vectors in the baseline.
#[multiversion::multiversion(targets(
    "x86_64+avx512f+avx512bw+avx512cd+avx512dq+avx512vl+bmi1+bmi2+fma+lzcnt+popcnt",
    "x86_64+avx2+bmi1+bmi2+f16c+fma+lzcnt+popcnt",
))]
pub(crate) fn vectorised<R, F: FnOnce() -> R>(work: F) -> R {
    work()
}
