//! Vulkan's failures as Granum's errors.

use ash::prelude::VkResult;
use granum_core::{Error, Result};
use granum_gpu::driver::Driver;

use crate::VulkanDriver;

pub(crate) fn unavailable(reason: String) -> Error {
    Error::Unavailable { backend: VulkanDriver::NAME, reason }
}

pub(crate) fn failure(message: String) -> Error {
    Error::Driver { backend: VulkanDriver::NAME, message }
}

pub(crate) trait Check<T> {
    /// Names the Vulkan function that gave this result.
    fn check(self, call: &str) -> Result<T>;
}

impl<T> Check<T> for VkResult<T> {
    fn check(self, call: &str) -> Result<T> {
        self.map_err(|code| {
            let message = format!("{call} failed with {code:?}: {code}");
            match code {
                ash::vk::Result::ERROR_DEVICE_LOST => {
                    Error::DeviceLost { backend: VulkanDriver::NAME, message }
                }
                _ => failure(message),
            }
        })
    }
}
