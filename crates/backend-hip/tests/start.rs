//! A program with the backend starts anywhere: it finds GPUs, or says why it has none.
#![cfg(feature = "driver")]

use granum_backend_hip::{Hip, HipDriver};
use granum_core::Error;
use granum_gpu::driver::Driver;

#[test]
fn devices_are_listed_or_the_error_says_what_to_check() {
    match HipDriver::devices() {
        Ok(devices) => assert!(devices.iter().all(|device| [32, 64].contains(&device.warp_width))),
        // The feature needs ROCm to build, so its runtime must load and answer.
        Err(Error::Unavailable { backend: "hip", reason }) => {
            assert!(reason.contains("hipErrorNoDevice") && reason.contains("/dev/kfd"), "{reason}");
        }
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn an_ordinal_past_the_last_device_is_unavailable() {
    let count = HipDriver::devices().map_or(0, |devices| devices.len());
    assert!(matches!(Hip::new(count), Err(Error::Unavailable { backend: "hip", .. })));
}
