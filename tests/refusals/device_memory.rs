//! A device function that host code calls on device memory.

use granum::prelude::*;

#[derive(Clone, Copy)]
pub enum Remote {}

unsafe impl MemorySpace for Remote {
    const NAME: &'static str = "remote";
    const HOST: bool = false;
}

#[device]
fn first<M: MemorySpace>(x: ViewRef<f64, 1, M>) -> f64 {
    x[0]
}

#[inline(never)]
pub fn on_the_host(x: &View<f64, 1, Remote>) -> f64 {
    first(x.view()) //~? device memory is accessed by host code
}
