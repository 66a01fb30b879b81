//! Vulkan's failures as Granum's errors.

use std::time::Duration;

use ash::prelude::VkResult;
use ash::vk;
use granum_core::{Error, Result};
use granum_gpu::driver::Driver;

use crate::VulkanDriver;

pub(crate) fn unavailable(reason: String) -> Error {
    Error::Unavailable { backend: VulkanDriver::NAME, reason }
}

pub(crate) fn failure(message: String) -> Error {
    Error::Driver { backend: VulkanDriver::NAME, message }
}

/// The error of a call that must not be made again.
pub(crate) fn for_good(call: &str, code: vk::Result) -> Error {
    let message = format!("{call} failed with {code:?}: {code}");
    match code {
        vk::Result::ERROR_DEVICE_LOST => Error::DeviceLost { backend: VulkanDriver::NAME, message },
        _ => failure(message),
    }
}

pub(crate) trait Check<T> {
    /// Names the Vulkan function that gave this result. If that ran out of device memory, nothing
    /// has been done, and the runtime tries again with its pools trimmed.
    fn check(self, call: &str) -> Result<T>;
}

impl<T> Check<T> for VkResult<T> {
    fn check(self, call: &str) -> Result<T> {
        self.map_err(|code| match code {
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => {
                Error::OutOfMemory { label: call.into(), bytes: 0, space: VulkanDriver::NAME }
            }
            _ => for_good(call, code),
        })
    }
}

/// Whether `code` says that something ran out, so that the call may succeed later.
pub(crate) fn is_shortage(code: vk::Result) -> bool {
    matches!(
        code,
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
            | vk::Result::ERROR_OUT_OF_HOST_MEMORY
            | vk::Result::ERROR_MEMORY_MAP_FAILED
            | vk::Result::ERROR_TOO_MANY_OBJECTS
    )
}

/// Repeats a wait that fails for want of memory. It then returns only when the work is over or the
/// device is lost, and either way what that work uses may be destroyed.
pub(crate) fn insist<T>(wait: impl Fn() -> VkResult<T>) -> VkResult<T> {
    const PAUSE: Duration = Duration::from_millis(1);
    loop {
        match wait() {
            Err(code) if is_shortage(code) => std::thread::sleep(PAUSE),
            outcome => return outcome,
        }
    }
}
