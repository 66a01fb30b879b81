//! The two ways to state a comparison: tables of expressions, and whole programs.

use std::fmt::Debug;

use granum::bit_cast;
use granum::prelude::*;

/// What every NaN is recorded as.
pub const NAN: u64 = u64::MAX;

/// A number's bits, in the form in which results are compared.
#[device]
#[allow(clippy::eq_op, reason = "the test for a NaN among all numbers")]
pub fn bits<T: Number>(x: T) -> u64 {
    let bits = match size_of::<T>() {
        1 => bit_cast::<T, u8>(x) as u64,
        2 => bit_cast::<T, u16>(x) as u64,
        4 => bit_cast::<T, u32>(x) as u64,
        _ => bit_cast::<T, u64>(x),
    };
    if x == x { bits } else { NAN }
}

/// Whether a result, the first of the bits, is acceptable beside the expected one.
pub trait Tolerance<I>: Fn(&I, u64, u64) -> bool {}
impl<I, F: Fn(&I, u64, u64) -> bool> Tolerance<I> for F {}

pub fn exactly<I>(_: &I, actual: u64, expected: u64) -> bool {
    actual == expected
}

/// The selected device.
pub fn properties() -> granum::Properties {
    fn of(exec: &impl ExecutionSpace) -> granum::Result<granum::Properties> {
        Ok(exec.properties().clone())
    }
    with_backend!(|exec| of(exec)).unwrap()
}

/// The results of `kernel` for each input.
pub fn evaluate<E: ExecutionSpace, I: Plain, const N: usize>(
    exec: &E,
    inputs: &[I],
    kernel: impl Kernel<(I,), Output = [u64; N]>,
) -> granum::Result<Vec<[u64; N]>> {
    let inputs = View::from_slice(exec, "inputs", inputs)?;
    let mut results = View::zeros(exec, "results", [inputs.len()])?;
    exec.parallel_for(
        &mut results,
        kernel!("differential", |i, row| *row = kernel.call(inputs[i])),
    )?;
    results.to_vec()
}

/// Fails with the first wrong result of each row.
pub fn compare<I: Copy + Debug, const N: usize>(
    rows: [&str; N],
    inputs: &[I],
    actual: &[[u64; N]],
    plain: impl Fn(I) -> [u64; N],
    tolerance: impl Tolerance<I>,
) {
    assert!(!inputs.is_empty() && actual.len() == inputs.len());
    let expected: Vec<_> = inputs.iter().copied().map(plain).collect();
    let mut report = String::new();
    for (row, text) in rows.into_iter().enumerate() {
        let cases = (0..inputs.len()).map(|i| (&inputs[i], actual[i][row], expected[i][row]));
        let wrong: Vec<_> = cases.filter(|&(input, a, b)| !tolerance(input, a, b)).collect();
        if let [(input, actual, expected), others @ ..] = &wrong[..] {
            report += &format!("\n`{text}` of {input:?} is {actual:#x}, not {expected:#x}");
            report += &format!(" (and {} more)", others.len());
        }
    }
    assert!(report.is_empty(), "the backend disagrees with plain Rust:{report}");
}

/// Declares a test for each type `T` of a list. One kernel, generic over `T`, computes all the rows
/// for every input. A row is an expression that gives a number, and is its own expected value
/// unless `=> plain` follows.
macro_rules! table {
    (
        $name:ident<T: $bound:path> for $($ty:ident),+;
        $inputs:expr, $tolerance:expr, |$pattern:tt: $input:ty| $rows:tt
    ) => {
        #[allow(clippy::all, reason = "rows spell out the forms that they test")]
        mod $name {
            use super::*;

            table!(@kernel $bound, $pattern, $input, $rows);
            $(
                #[test]
                fn $ty() -> granum::Result<()> {
                    type T = $ty;
                    let inputs: Vec<$input> = $inputs;
                    let actual = granum::with_backend!(|exec| on_device::<T>(exec, &inputs))?;
                    table!(@compare inputs, actual, $tolerance, $pattern, $input, $rows);
                    Ok(())
                }
            )+
        }
    };
    (@kernel $bound:path, $pattern:tt, $input:ty, [$($row:expr $(=> $plain:expr)?),+ $(,)?]) => {
        fn on_device<T: $bound>(
            exec: &impl ExecutionSpace,
            inputs: &[$input],
        ) -> granum::Result<Vec<[u64; [$(stringify!($row)),+].len()]>> {
            use $crate::harness::bits;
            $crate::harness::evaluate(exec, inputs, kernel!(|$pattern: $input| [$(bits($row)),+]))
        }
    };
    (
        @compare $inputs:ident, $actual:ident, $tolerance:expr, $pattern:tt, $input:ty,
        [$($row:expr $(=> $plain:expr)?),+ $(,)?]
    ) => {
        let plain = |$pattern: $input| [$($crate::harness::bits(table!(@last $row $(,
            $plain)?))),+];
        $crate::harness::compare([$(stringify!($row)),+], &$inputs, &$actual, plain, $tolerance)
    };
    (@last $row:expr) => { $row };
    (@last $row:expr, $plain:expr) => { $plain };
}

/// Compiles `code` twice, with `#[device]` on each item and without, each beside its own `types`.
/// Each function that `tests` names takes two small `i32`, and must give one number in both.
macro_rules! programs {
    (tests: $($test:ident),+; types { $($types:tt)* } code { $($item:item)* }) => {
        #[allow(clippy::all, reason = "programs spell out the forms that they test")]
        mod on_device {
            use granum::prelude::*;
            $($types)*
            $(#[device] $item)*
        }

        #[allow(clippy::all, reason = "as above")]
        mod plain {
            #[allow(unused_imports, reason = "only some programs have types")]
            use granum::{DeviceType, device};
            $($types)*
            $($item)*
        }

        $(
            #[test]
            fn $test() -> granum::Result<()> {
                use $crate::harness::{bits, compare, evaluate, exactly};
                let inputs = $crate::edges::pairs(&Vec::from_iter(-9..=20));
                let kernel = granum::kernel!(|(a, b): (i32, i32)| [bits(on_device::$test(a, b))]);
                let actual = granum::with_backend!(|exec| evaluate(exec, &inputs, kernel))?;
                compare([stringify!($test)], &inputs, &actual, |(a, b)| [bits(plain::$test(a, b))],
                    exactly);
                Ok(())
            }
        )+
    };
}
