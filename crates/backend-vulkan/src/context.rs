//! The logical device, and ownership of the objects made from it.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use ash::vk;
use granum_core::Result;
use parking_lot::Mutex;

use crate::adapter::Adapter;
use crate::error::{Check, unavailable};
use crate::features::Features;
use crate::instance::Instance;

/// A logical device. Everything made from it holds it, so it is destroyed last.
pub(crate) struct Context {
    pub raw: ash::Device,
    pub adapter: Adapter,
    /// The one hardware queue, locked because Vulkan requires its users to take turns.
    pub queue: Mutex<vk::Queue>,
    /// The layout of every pipeline: push constants and nothing else.
    pub layout: vk::PipelineLayout,
    /// How many allocations it has.
    pub allocations: AtomicU32,
}

impl Context {
    pub fn new(instance: &Instance, adapter: Adapter) -> Result<Arc<Self>> {
        let mut features = Features::of(instance, adapter.raw, &adapter.extensions);
        let mut features = features.chain(&adapter.extensions);
        let extensions: Vec<_> = adapter.extensions.iter().map(|name| name.as_ptr()).collect();
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(adapter.queue_family)
            .queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut features);
        // SAFETY: the device offers all that is asked for.
        let raw = unsafe { instance.raw.create_device(adapter.raw, &info, None) };
        let raw = raw.map_err(|code| {
            unavailable(format!("{} cannot be opened ({code:?})", adapter.properties.name))
        })?;
        // SAFETY: the device was created with this queue.
        let queue = Mutex::new(unsafe { raw.get_device_queue(adapter.queue_family, 0) });
        let (layout, allocations) = Default::default();
        let mut context = Self { raw, adapter, queue, layout, allocations };

        let ranges = [vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::COMPUTE)
            .size(context.adapter.profile.push_bytes)];
        let info = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&ranges);
        // SAFETY: the range is within the device's limit.
        let layout = unsafe { context.raw.create_pipeline_layout(&info, None) };
        context.layout = layout.check("vkCreatePipelineLayout")?;
        Ok(Arc::new(context))
    }

    /// Takes ownership of a new object.
    ///
    /// # Safety
    ///
    /// It is this device's, nothing else destroys it, and it is not in use when it is dropped.
    pub unsafe fn own<T: Object>(self: &Arc<Self>, raw: T) -> Owned<T> {
        Owned { raw, context: self.clone() }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: every other object of the device holds the context, so none is left.
        unsafe {
            self.raw.destroy_pipeline_layout(self.layout, None);
            self.raw.destroy_device(None);
        }
    }
}

/// A Vulkan object that is destroyed on drop.
pub(crate) struct Owned<T: Object> {
    raw: T,
    context: Arc<Context>,
}

impl<T: Object> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.raw
    }
}

impl<T: Object> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: promised to `Context::own`.
        unsafe { T::DESTROY(&self.context.raw, self.raw, None) }
    }
}

/// A handle type, with the function that destroys its objects.
pub(crate) trait Object: Copy {
    const DESTROY: unsafe fn(&ash::Device, Self, Option<&vk::AllocationCallbacks<'_>>);
}

macro_rules! objects {
    ($($object:ident => $destroy:ident,)*) => {$(
        impl Object for vk::$object {
            const DESTROY: unsafe fn(&ash::Device, Self, Option<&vk::AllocationCallbacks<'_>>) =
                ash::Device::$destroy;
        }
    )*};
}

objects! {
    Buffer => destroy_buffer,
    CommandPool => destroy_command_pool,
    DeviceMemory => free_memory,
    Fence => destroy_fence,
    Pipeline => destroy_pipeline,
    PipelineCache => destroy_pipeline_cache,
    QueryPool => destroy_query_pool,
    Semaphore => destroy_semaphore,
    ShaderModule => destroy_shader_module,
}
