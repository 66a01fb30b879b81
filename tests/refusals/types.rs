//! What has no device definition.

use granum::prelude::*;

fn host_only(x: f64) -> f64 {
    x
}

#[derive(Clone, Copy, PartialEq, DeviceType)]
struct Meters(f64);

impl Meters {
    fn doubled(self) -> Self {
        Self(2.0 * self.0)
    }
}

impl std::ops::Add for Meters {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

#[device]
trait Potential {
    fn energy(&self) -> f64 {
        0.0
    }
}

impl Potential for Meters {} //~ THIS_IMPL_NEEDS_THE_DEVICE_ATTRIBUTE

#[device]
impl Potential for f64 {
    #[host]
    fn energy(&self) -> f64 { 1.0 } //~ `energy_is_host_code` is not a member
}

#[derive(Clone, Copy, DeviceType)]
#[repr(u8, align(4))]
enum Padded { Off, On }

#[derive(Clone, Copy, DeviceType)]
#[repr(u128)]
enum Wide { Off, On }

fn stores_enums(exec: &Rayon) {
    View::<Padded>::zeros(exec, "x", [1]); //~ its trait bounds were not satisfied
    View::<Wide>::zeros(exec, "x", [1]); //~ its trait bounds were not satisfied
}

#[derive(DeviceType)]
struct Named {
    name: String, //~ `String` cannot be used in device code
}

#[derive(DeviceType)] //~ DeviceTypesCannotImplementDrop
struct Guard(u32);

impl Drop for Guard {
    fn drop(&mut self) {}
}

fn kernels(exec: &Rayon, list: Vec<f64>, length: Meters) {
    kernel!(|i: usize| list[i]); //~ `Vec<f64>` cannot be used in device code
    kernel!(|_: usize| host_only(1.0)); //~ `host_only`
    kernel!(|_: usize| length.doubled()); //~ no method named `doubled_in_device_code`
    kernel!(|_: usize| length + length); //~ this operator on `Meters`
    kernel!(|_: usize| length == length); //~ `Meters` cannot be compared in device code
    exec.parallel_for(0..1, |i: usize| ()); //~ is not a kernel
    View::<Option<u8>>::zeros(exec, "x", [1]); //~ its trait bounds were not satisfied
}

fn host_code<M: MemorySpace>(x: &View<f64, 1, M>) {
    x[0]; //~ mismatched types
    x.host(); //~ no method named `host`
}
