//! Faults in native code: they unwind, silently, to the launch.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, Fault, FaultCause, Location, Result, device, lower};

thread_local! {
    /// The flag of the launch that this thread is running a part of, if any.
    static STOP: Cell<*const AtomicBool> = const { Cell::new(ptr::null()) };
}

/// What [`run_on_host`] installs in place of a launch's flag. Nothing sets it.
static NO_LAUNCH: AtomicBool = AtomicBool::new(false);

/// The payload that unwinds: a fault, or none if the thread gives up after another's.
struct Unwind(Option<Fault>);

/// Runs a part of a launch as native code, and returns its fault, if it has one.
///
/// All parts share `stop`. A fault or a panic sets it, which ends the others' [`spin_wait`]s; a
/// part that ends that way returns `None`. A panic that is no fault unwinds on.
///
/// # Safety
///
/// The part's views are not [admitted](crate::memory::Allocation::admit), so the caller holds them,
/// and no reference into them outlives that. Host code that holds nothing calls [`run_on_host`].
#[inline]
pub unsafe fn catch_fault(stop: &AtomicBool, part: impl FnOnce()) -> Option<Fault> {
    let payload = catch(stop, part).err()?;
    stop.store(true, Ordering::Relaxed);
    fault_in(payload)
}

/// Runs a kernel's device code on the host, outside its launch, as a reducer's `finish` runs.
///
/// # Errors
///
/// [`Error::Fault`], naming `label`.
#[inline]
pub fn run_on_host<R>(label: &str, code: impl FnOnce() -> R) -> Result<R> {
    catch(&NO_LAUNCH, code).map_err(|payload| Error::Fault {
        kernel: label.into(),
        fault: fault_in(payload).expect("no other part can stop it"),
    })
}

#[inline]
fn catch<R>(stop: &AtomicBool, code: impl FnOnce() -> R) -> std::thread::Result<R> {
    let outer = STOP.replace(stop);
    let result = panic::catch_unwind(AssertUnwindSafe(code));
    crate::memory::streaming::end();
    STOP.set(outer);
    result
}

/// The content of an [`Unwind`]. Any other payload unwinds on.
fn fault_in(payload: Box<dyn Any + Send>) -> Option<Fault> {
    payload.downcast::<Unwind>().unwrap_or_else(|other| panic::resume_unwind(other)).0
}

/// Whether this thread is running a part of a launch.
pub(crate) fn is_in_launch() -> bool {
    !STOP.get().is_null() && !ptr::eq(STOP.get(), &NO_LAUNCH)
}

/// Faults at the caller's line. Where nothing would report it, outside a launch or in a program
/// that cannot unwind, this panics.
#[cold]
#[inline(never)]
#[track_caller]
pub(crate) fn raise(cause: FaultCause) -> ! {
    assert!(!STOP.get().is_null() && cfg!(panic = "unwind"), "{cause}");
    let caller = panic::Location::caller();
    let location = Location { file: caller.file(), line: caller.line() };
    panic::resume_unwind(Box::new(Unwind(Some(Fault { cause, location }))))
}

/// What `panic!` and a failed `assert!` become.
#[doc(hidden)]
#[inline(always)]
#[track_caller]
pub fn fail(message: &'static str) -> ! {
    raise(FaultCause::Assertion(message))
}

/// Faults unless `index < extent`.
#[device]
#[intrinsic(lower::fault::check_index)]
#[track_caller]
pub fn check_index(index: usize, extent: usize) {
    #[cold]
    #[inline(never)]
    #[track_caller]
    fn out_of_range(index: usize, extent: usize) -> ! {
        raise(FaultCause::IndexOutOfRange { index, extent })
    }
    if index >= extent {
        out_of_range(index, extent);
    }
}

/// Faults unless an output of `room` items can take `needed` of them.
#[device]
#[intrinsic(lower::fault::check_room)]
#[track_caller]
pub fn check_room(needed: usize, room: usize) {
    if room < needed {
        raise(FaultCause::NoRoom { needed, room });
    }
}

/// One turn of a loop that waits for another team. It leaves the kernel if the launch has faulted,
/// since what it waits for may then never come.
#[device]
#[intrinsic(lower::fault::spin_wait)]
pub fn spin_wait() {
    // SAFETY: `catch` keeps the flag borrowed for as long as it is installed.
    if unsafe { STOP.get().as_ref() }.is_some_and(|stop| stop.load(Ordering::Relaxed)) {
        panic::resume_unwind(Box::new(Unwind(None)));
    }
    std::thread::yield_now();
}
