//! A program with the backend starts anywhere: it finds GPUs, or says why it has none.
#![cfg(feature = "driver")]

use granum_backend_cuda::{Cuda, CudaDriver};
use granum_core::Error;
use granum_gpu::driver::Driver;

#[test]
fn a_missing_driver_is_an_error_that_says_what_to_do() {
    match CudaDriver::devices() {
        Ok(devices) => assert!(devices.iter().all(|device| device.warp_width == 32)),
        Err(Error::Unavailable { backend: "cuda", reason }) => {
            assert!(reason.contains("install") || reason.contains("nvidia-smi"), "{reason}");
        }
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn a_device_that_is_not_there_is_unavailable() {
    assert!(matches!(Cuda::new(usize::MAX), Err(Error::Unavailable { .. })));
}
