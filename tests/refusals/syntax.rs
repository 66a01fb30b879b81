//! What the macros refuse by its syntax.

use granum::prelude::*;

#[device]
fn factorial(n: u64) -> u64 {
    if n == 0 { 1 } else { n * factorial(n - 1) } //~ recursion cannot be used in device code
}

#[device]
fn virtual_call(f: &dyn Fn(f64) -> f64) {} //~ `dyn` and function pointers cannot be used

#[device]
fn conditional() {
    #[cfg(debug_assertions)] //~ write `if cfg!(...)`
    let checks = 1;
}

#[device]
impl Operator for Product {
    methods!(); //~ a macro here could override a method for the CPU alone
}

fn kernels() {
    kernel!(|i: usize| vec![i].len()); //~ device code cannot allocate
    kernel!(|i: usize| *Box::new(i)); //~ device code cannot allocate
    kernel!(|i: usize| line!()); //~ `line!` cannot be used in device code
    kernel!(|i: usize| "text".len()); //~ text cannot be used in device code
    kernel!(|i: usize| [1, 2, 3][1..2].len()); //~ slicing by a range
}
