//! Granum's Vulkan backend: kernels become SPIR-V and run on any Vulkan 1.3 device.
//!
//! The loader is opened at run time, so building needs no SDK and a machine without a driver gets
//! an error value. `GRANUM_VULKAN_VALIDATE=1` turns on the Khronos validation layer, with
//! synchronisation checks, and aborts the process at its first message.

extern crate granum_core as granum;

mod adapter;
mod assembler;
mod buffer;
mod context;
mod device;
mod error;
mod features;
mod function;
mod instance;
mod math;
mod memory;
mod probe;
mod profile;
mod queue;
mod record;
mod spirv;
mod stream;
#[cfg(all(test, feature = "device-tests"))]
mod tests;
mod timestamp;

use std::collections::BTreeMap;

use granum_core::{Properties, Result};
use granum_gpu::driver::{Device, Driver};
use parking_lot::Mutex;

pub use probe::Floats;

/// An execution space on a Vulkan device.
pub type Vulkan = granum_gpu::Gpu<VulkanDriver>;

/// The Vulkan interface to GPUs.
#[derive(Clone, Copy, Debug)]
pub struct VulkanDriver;

/// What each device that has been opened does with floats, by ordinal.
static MEASURED: Mutex<BTreeMap<usize, Floats>> = Mutex::new(BTreeMap::new());

impl VulkanDriver {
    /// How a device treats the cases of float arithmetic that Vulkan leaves open, as measured by
    /// running a small kernel on it.
    ///
    /// ```no_run
    /// use granum_backend_vulkan::VulkanDriver;
    ///
    /// if !VulkanDriver::floats(0)?.f32_denormals {
    ///     eprintln!("f32 arithmetic flushes denormals to zero on this device");
    /// }
    /// # Ok::<(), granum_core::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// There is no such device, or its driver fails.
    pub fn floats(ordinal: usize) -> Result<Floats> {
        // Opening a second device while the first is at work can hang NVIDIA's driver.
        Vulkan::new(ordinal)?;
        Ok(MEASURED.lock()[&ordinal])
    }
}

// SAFETY: one stream runs all commands in order, and buffers live until they are dropped.
unsafe impl Driver for VulkanDriver {
    const NAME: &'static str = "vulkan";

    fn devices() -> Result<Vec<Properties>> {
        let adapters = adapter::list(&*instance::Instance::shared()?)?;
        Ok(adapters.into_iter().map(|adapter| adapter.properties).collect())
    }

    unsafe fn open(ordinal: usize) -> Result<Box<dyn Device>> {
        let device = device::VulkanDevice::open(ordinal)?;
        MEASURED.lock().insert(ordinal, device.floats);
        Ok(Box::new(device))
    }
}
