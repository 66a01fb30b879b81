//! Finding and opening GPUs.

use cust::CudaApiVersion;
use cust::device::{Device as Gpu, DeviceAttribute};
use cust::sys::{self, CUdevice_attribute};
use granum_core::{DeviceKind, Error, Properties, Result};
use granum_gpu::driver::{Device, Driver};
use granum_gpu::streams::{StreamDevice, StreamDriver};

use crate::api::{self, BACKEND, check, failure};
use crate::context::Context;
use crate::dialect::Compiler;

/// NVIDIA's CUDA driver.
#[derive(Clone, Copy, Debug)]
pub struct CudaDriver;

impl StreamDriver for CudaDriver {}

// SAFETY: a `StreamDevice` keeps the contracts, given that each `Call` is the function of that name.
unsafe impl Driver for CudaDriver {
    const NAME: &'static str = BACKEND;

    fn devices() -> Result<Vec<Properties>> {
        api::start()?;
        match Gpu::num_devices().map_err(failure)? {
            0 => Err(Error::Unavailable {
                backend: BACKEND,
                reason: "the driver sees no GPU".into(),
            }),
            count => (0..count as usize).map(describe).collect(),
        }
    }

    unsafe fn open(ordinal: usize) -> Result<Box<dyn Device>> {
        api::start()?;
        let gpu = find(ordinal)?;
        let architecture = 10 * attribute(gpu, DeviceAttribute::ComputeCapabilityMajor)?
            + attribute(gpu, DeviceAttribute::ComputeCapabilityMinor)?;
        let driver = CudaApiVersion::get().map_err(failure)?;
        let compiler = Compiler::find(architecture as u32, driver.major() as u32)?;
        let (properties, context) = (describe(ordinal)?, Context::retain(gpu)?);
        Ok(Box::new(StreamDevice { api: context, compiler, properties }))
    }
}

fn find(ordinal: usize) -> Result<Gpu> {
    Gpu::get_device(ordinal.try_into().unwrap_or(u32::MAX)).map_err(failure)
}

fn attribute(gpu: Gpu, attribute: DeviceAttribute) -> Result<usize> {
    Ok(gpu.get_attribute(attribute).map_err(failure)? as usize)
}

fn describe(ordinal: usize) -> Result<Properties> {
    let gpu = find(ordinal)?;
    // cust's list of attributes ends before this one.
    let opt_in = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
    let mut large_scratch_bytes = 0;
    // SAFETY: the call writes one live local.
    check(unsafe { sys::cuDeviceGetAttribute(&mut large_scratch_bytes, opt_in, gpu.as_raw()) })?;
    Ok(Properties {
        backend: BACKEND,
        ordinal,
        name: gpu.name().map_err(failure)?,
        kind: DeviceKind::Gpu,
        compute_units: attribute(gpu, DeviceAttribute::MultiprocessorCount)?,
        warp_width: attribute(gpu, DeviceAttribute::WarpSize)?,
        max_team_size: attribute(gpu, DeviceAttribute::MaxThreadsPerBlock)?,
        scratch_bytes: attribute(gpu, DeviceAttribute::MaxSharedMemoryPerBlock)?,
        large_scratch_bytes: large_scratch_bytes as usize,
        memory_bytes: Some(gpu.total_memory().map_err(failure)? as u64),
        forward_progress: true,
    })
}
