//! The kernels as plain Rust, with overflow checks off. They note where backends may differ.

use std::cell::Cell;
use std::panic;

use granum::Real;

use crate::launch::{Input, Output};
use crate::library::Digest;

#[allow(warnings, clippy::all, reason = "generated")]
#[allow(unconditional_panic, arithmetic_overflow, overflowing_literals, reason = "on purpose")]
mod cases {
    use granum::{bf16, f16};

    use super::{rounded, signed, watch, watch_place};
    use crate::launch::{Input, Output};
    use crate::library::*;

    include!(concat!(env!("OUT_DIR"), "/plain.rs"));
}

pub use cases::*;

/// Where the guarantees promise one result for an input.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holds {
    Nowhere,
    OutsideVulkan,
    Everywhere,
}

thread_local! {
    /// That of the case which this thread is running, if any.
    static HOLDS: Cell<Option<Holds>> = const { Cell::new(None) };
}

fn limit<T>(value: T, is_limited: bool, holds: Holds) -> T {
    if is_limited {
        HOLDS.set(HOLDS.get().min(Some(holds)));
    }
    value
}

fn watch<T: Digest>(value: T) -> T {
    limit(value, value.has_denormal(), Holds::OutsideVulkan)
}

fn watch_place<T: Digest>(place: &mut T) -> &mut T {
    watch(*place);
    place
}

/// A quotient or a square root.
fn rounded<T>(value: T) -> T {
    limit(value, true, Holds::OutsideVulkan)
}

/// A number whose sign is used, which a NaN's is open.
fn signed<T: Real>(value: T) -> T {
    limit(value, value.is_nan(), Holds::Nowhere)
}

/// Keeps the cases' panics, which are results, from being printed.
pub fn silence_panics() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if HOLDS.get().is_none() {
            usual(panic);
        }
    }));
}

/// The output of `case`, or `None` if it panics.
pub fn run(case: fn(Input) -> Output, input: Input) -> (Option<Output>, Holds) {
    HOLDS.set(Some(Holds::Everywhere));
    let output = panic::catch_unwind(|| case(input));
    // Plain Rust panics at `MIN / -1` even without overflow checks, where device code wraps.
    let message = output.as_ref().err().and_then(|panic| panic.downcast_ref::<&str>());
    let overflows = message.is_some_and(|message| message.ends_with("with overflow"));
    (limit(output.ok(), overflows, Holds::Nowhere), HOLDS.take().expect("set above"))
}
