//! A driver that fails: once, for lack of memory, or for good.

use std::sync::atomic::Ordering::SeqCst;

use granum_core::Error;

use super::*;

const LARGE: usize = 1 << 20;

fn hiccup() -> Error {
    Error::Driver { backend: "lazy", message: "not now".into() }
}

fn no_room() -> Error {
    Error::OutOfMemory { label: "call".into(), bytes: 0, space: "lazy" }
}

fn loss() -> Error {
    Error::DeviceLost { backend: "lazy", message: "gone".into() }
}

/// Tries once more after a failure of the driver, as a user might.
fn again<T>(call: impl Fn() -> Result<T>) -> Result<T> {
    call().or_else(|error| if let Error::Fault { .. } = error { Err(error) } else { call() })
}

/// Uses every kind of call, and checks each result.
fn program(context: &'static Context) -> Result<()> {
    let (a, b) = (again(|| Instance::new(context))?, again(|| Instance::new(context))?);
    let x = again(|| a.allocate("x", LARGE, true))?;
    let y = again(|| b.allocate("y", LARGE, false))?;
    again(|| write(&b, &y, &1_u64.to_ne_bytes()))?;
    again(|| add(&a, &x, &y, 10))?;
    again(|| add(&b, &y, &x, 100))?;
    let graph = again(|| a.capture(|capturing| add(&capturing, &x, &y, 1000)))?;
    again(|| graph.replay())?;
    again(|| add(&b, &y, &y, 1))?;
    assert_eq!((again(|| read(&x))?, again(|| read(&y))?), (1111, 112));

    again(|| a.print_arguments())?;
    again(|| fault(&a, &x))?;
    match again(|| read(&x)).expect_err("the writer has faulted") {
        Error::Fault { .. } => again(|| add(&a, &x, &y, 1))?,
        other => return Err(other),
    }
    assert_eq!(again(|| read(&x))?, 113);
    again(|| a.fence().and(b.fence()))
}

/// Runs the program with `count` calls failing, from each of its calls in turn.
fn sweep(count: usize, error: &Error, expected: &Result<()>) {
    let (context, counters) = open_with(Settings::default());
    program(context).unwrap();
    for first in 0..counters.calls.load(SeqCst) {
        let (context, counters) = open_with(Settings::default());
        counters.fail(first, count, error);
        assert_eq!(&program(context), expected, "from call {first}");
        context.trim();
        assert!(counters.device_bytes.load(SeqCst) < LARGE, "a leak from call {first}");
    }
}

#[test]
fn a_call_that_fails_can_be_made_again() {
    sweep(1, &hiccup(), &Ok(()));
    sweep(1, &no_room(), &Ok(()));
}

#[test]
fn a_device_lost_at_any_call_is_an_error_and_frees_its_memory() {
    sweep(usize::MAX, &loss(), &Err(loss()));
}

#[test]
fn a_lost_device_stays_lost_even_if_its_driver_forgets() {
    let ([a], counters) = instances();
    let x = cell(&a, 1);
    counters.fail(0, 1, &loss());
    assert_eq!(a.fence(), Err(loss()));
    assert_eq!((read(&x), add(&a, &x, &x, 1)), (Err(loss()), Err(loss())));
}

#[test]
fn the_pool_yields_to_the_drivers_own_needs() {
    let ([a], counters) = instances();
    let (x, context) = (cell(&a, 1), a.context());
    let capture = || a.capture(|capturing| add(&capturing, &x, &x, 1)).map(drop);
    let needs: [&dyn Fn() -> Result<()>; 4] = [
        &|| kernel(context, "add").map(drop),
        &|| add(&a, &x, &x, 1),
        &|| Instance::new(context).map(drop),
        &capture,
    ];
    for need in needs {
        drop(a.allocate("hoard", LARGE, false).unwrap());
        counters.fail(0, 1, &no_room());
        need().unwrap();
        assert!(counters.device_bytes.load(SeqCst) < LARGE);
    }
    assert_eq!(read(&x), Ok(2));
}
