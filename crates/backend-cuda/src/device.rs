//! Finding and opening GPUs.

use std::sync::Arc;

use cust::CudaApiVersion;
use cust::device::{Device as Gpu, DeviceAttribute};
use cust::sys::{self, CUdevice_attribute};
use granum_core::ir::Program;
use granum_core::{DeviceKind, Error, Properties, Result};
use granum_gpu::cpp;
use granum_gpu::driver::{Buffer, Device, Driver, Function, Placement, Queue};

use crate::api::{self, BACKEND, check, failure};
use crate::buffer::CudaBuffer;
use crate::context::Context;
use crate::dialect::{Compiler, CudaDialect};
use crate::function::CudaFunction;
use crate::queue::CudaQueue;

/// The size of a kernel's parameters that every supported driver takes.
const MAX_ARGUMENT_BYTES: usize = 4096;

/// NVIDIA's CUDA driver.
#[derive(Clone, Copy, Debug)]
pub struct CudaDriver;

impl Driver for CudaDriver {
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

    fn open(ordinal: usize) -> Result<Box<dyn Device>> {
        api::start()?;
        let gpu = find(ordinal)?;
        let architecture = 10 * attribute(gpu, DeviceAttribute::ComputeCapabilityMajor)?
            + attribute(gpu, DeviceAttribute::ComputeCapabilityMinor)?;
        let driver = CudaApiVersion::get().map_err(failure)?;
        let compiler = Compiler::find(architecture as u32, driver.major() as u32)?;
        let (properties, context) = (describe(ordinal)?, Context::retain(gpu)?);
        Ok(Box::new(CudaDevice { properties, context, compiler }))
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

struct CudaDevice {
    properties: Properties,
    context: Context,
    compiler: Compiler,
}

impl Device for CudaDevice {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn max_argument_bytes(&self) -> usize {
        MAX_ARGUMENT_BYTES
    }

    fn compiler_identity(&self) -> String {
        self.compiler.identity()
    }

    fn translate(&self, _label: &str, program: &Program) -> Result<Vec<u8>> {
        Ok(cpp::emit(&CudaDialect, program).into_bytes())
    }

    fn compile(&self, label: &str, _program: &Program, source: &[u8]) -> Result<Vec<u8>> {
        Ok(self.compiler.compile(label, source)?.binary)
    }

    unsafe fn load(
        &self,
        program: &Program,
        _source: &[u8],
        binary: &[u8],
    ) -> Result<Arc<dyn Function>> {
        Ok(Arc::new(self.context.with(|| CudaFunction::load(program, binary))?))
    }

    fn allocate(&self, bytes: usize, placement: Placement) -> Result<Option<Arc<dyn Buffer>>> {
        Ok(CudaBuffer::new(self.context, bytes, placement)?.map(|buffer| Arc::new(buffer) as _))
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(CudaQueue::new(self.context)?))
    }
}
