//! Compute pipelines, and the driver's cache data for them.

use std::io::Cursor;
use std::sync::Arc;

use ash::vk;
use granum_core::Result;
use granum_core::ir::Program;
use granum_gpu::driver::Function;

use crate::context::{Context, Owned};
use crate::error::{Check, failure};
use crate::profile::fills_subgroups;

pub(crate) struct Pipeline {
    pub raw: Owned<vk::Pipeline>,
    cache: Owned<vk::PipelineCache>,
}

impl Function for Pipeline {}

impl Pipeline {
    /// Builds the pipeline of `program`, taking its machine code from `cached` if it is there.
    ///
    /// # Safety
    ///
    /// `spirv` is the emitter's module for `program` on this device, and `cached` is empty or the
    /// [`cache_data`](Self::cache_data) of a pipeline.
    pub unsafe fn new(
        context: &Arc<Context>,
        program: &Program,
        spirv: &[u8],
        cached: &[u8],
    ) -> Result<Self> {
        let device = &context.raw;
        let words = ash::util::read_spv(&mut Cursor::new(spirv))
            .map_err(|cause| failure(format!("a kernel's SPIR-V is damaged: {cause}")))?;
        let module = vk::ShaderModuleCreateInfo::default().code(&words);
        let cache = vk::PipelineCacheCreateInfo::default().initial_data(cached);
        // SAFETY: the caller vouches for both inputs, and the device never uses these objects.
        let (module, cache) = unsafe {
            (
                context
                    .own(device.create_shader_module(&module, None).check("vkCreateShaderModule")?),
                context.own(
                    device.create_pipeline_cache(&cache, None).check("vkCreatePipelineCache")?,
                ),
            )
        };

        let mut stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(*module)
            .name(c"main");
        if fills_subgroups(program) {
            stage = stage.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS);
        }
        let mut size = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
            .required_subgroup_size(program.subgroup_size);
        if context.adapter.pins_subgroups {
            stage = stage.push_next(&mut size);
        }
        let info = [vk::ComputePipelineCreateInfo::default().stage(stage).layout(context.layout)];
        // SAFETY: the module fits the layout and the device, and the runtime keeps a function
        // alive while commands use it.
        let raw = unsafe {
            let made = device.create_compute_pipelines(*cache, &info, None);
            context.own(made.map_err(|(_, code)| code).check("vkCreateComputePipelines")?[0])
        };
        Ok(Self { raw, cache })
    }

    /// What lets the driver skip compiling this pipeline in another process.
    pub fn cache_data(&self, context: &Context) -> Result<Vec<u8>> {
        // SAFETY: the cache is this device's.
        unsafe { context.raw.get_pipeline_cache_data(*self.cache) }.check("vkGetPipelineCacheData")
    }
}
