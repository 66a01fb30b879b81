//! A fault is reported at the line where plain Rust reports the panic.

use std::ops::Index;

use granum::Error;
use granum::prelude::*;

use crate::harness::evaluate;

#[derive(Clone, Copy, DeviceType)]
struct Single(u64);

#[device]
impl Index<usize> for Single {
    type Output = u64;

    fn index(&self, index: usize) -> &u64 {
        assert!(index == 0);
        &self.0
    }
}

#[device]
trait Checked {
    #[track_caller]
    fn tracked(&self) -> u64;
    fn untracked(&self) -> u64;
}

const UNTRACKED_LINE: u32 = line!() + 4;
#[device]
impl Checked for Single {
    fn untracked(&self) -> u64 {
        1 / self.0
    }

    fn tracked(&self) -> u64 {
        1 / self.0
    }
}

#[test]
fn a_method_inherits_track_caller_from_its_trait() {
    let first = line!() + 2;
    let kernel = kernel!(|case: usize| match case {
        0 => [Single(0)[1]],
        1 => [Single(0).tracked()],
        _ => [Single(0).untracked()],
    });
    for (case, line) in [first, first + 1, UNTRACKED_LINE].into_iter().enumerate() {
        let result = with_backend!(|exec| evaluate(exec, &[case], kernel));
        let Err(Error::Fault { fault, .. }) = result else { panic!("no fault: {result:?}") };
        assert_eq!((fault.location.file, fault.location.line), (file!(), line));
    }
}
