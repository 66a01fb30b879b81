//! An open device.

use std::sync::Arc;

use granum_core::ir::Program;
use granum_core::lower::Target;
use granum_core::{Error, Properties, Result};
use granum_gpu::driver::{Buffer, Device, Function, Placement, Queue};

use crate::buffer::VulkanBuffer;
use crate::context::Context;
use crate::error::unavailable;
use crate::function::Pipeline;
use crate::instance::Instance;
use crate::probe::{self, Floats};
use crate::queue::VulkanQueue;
use crate::record::MAX_ARGUMENT_BYTES;
use crate::{adapter, math, spirv};

pub(crate) struct VulkanDevice {
    pub context: Arc<Context>,
    queue: VulkanQueue,
    pub floats: Floats,
}

impl VulkanDevice {
    pub fn open(ordinal: usize) -> Result<Self> {
        let instance = Instance::shared()?;
        let adapters = adapter::list(&instance)?;
        let count = adapters.len();
        let adapter = adapters.into_iter().nth(ordinal).ok_or_else(|| {
            unavailable(format!("there is no device {ordinal}: the last is {}", count - 1))
        })?;
        let context = Context::new(&instance, adapter)?;
        let queue = VulkanQueue::new(&context)?;
        let mut device = Self { context, queue, floats: Floats::default() };
        device.floats = probe::run(&device)?;
        Ok(device)
    }
}

impl Device for VulkanDevice {
    fn properties(&self) -> &Properties {
        &self.context.adapter.properties
    }

    fn target(&self) -> Target {
        math::target(self.properties().warp_width as u32, self.floats)
    }

    fn max_argument_bytes(&self) -> usize {
        MAX_ARGUMENT_BYTES
    }

    fn compiler_identity(&self) -> String {
        self.context.adapter.identity.clone()
    }

    fn translate(&self, label: &str, program: &Program) -> Result<Vec<u8>> {
        let words = spirv::emit(program, &self.context.adapter.profile).map_err(|need| {
            Error::Unsupported {
                kernel: label.into(),
                need,
                device: self.properties().name.clone(),
            }
        })?;
        Ok(bytemuck::cast_slice(&words).to_vec())
    }

    fn compile(&self, _: &str, program: &Program, source: &[u8]) -> Result<Vec<u8>> {
        // SAFETY: whoever opened the device promised that `source` is `translate`'s output.
        unsafe { Pipeline::new(&self.context, program, source, &[]) }?.cache_data(&self.context)
    }

    unsafe fn load(
        &self,
        program: &Program,
        source: &[u8],
        binary: &[u8],
    ) -> Result<Arc<dyn Function>> {
        // SAFETY: passed on from the caller.
        Ok(Arc::new(unsafe { Pipeline::new(&self.context, program, source, binary) }?))
    }

    fn allocate(&self, bytes: usize, placement: Placement) -> Result<Option<Arc<dyn Buffer>>> {
        let buffer = VulkanBuffer::new(&self.context, bytes as u64, placement)?;
        Ok(buffer.map(|buffer| Arc::new(buffer) as _))
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(self.queue.clone()))
    }
}
