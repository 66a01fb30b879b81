//! The feature structures of a device: what it offers, and what Granum enables of that.

use std::ffi::CStr;

use ash::{ext, khr, vk};

use crate::instance::Instance;
use crate::profile::Feature;

#[derive(Clone, Copy, Default)]
pub(crate) struct Features {
    v10: vk::PhysicalDeviceFeatures,
    v11: vk::PhysicalDeviceVulkan11Features<'static>,
    v12: vk::PhysicalDeviceVulkan12Features<'static>,
    v13: vk::PhysicalDeviceVulkan13Features<'static>,
    float: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT<'static>,
    layout: vk::PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR<'static>,
    maximal: vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR<'static>,
    uniform: vk::PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR<'static>,
}

/// Lists each feature that Granum uses, once, as its field and its meaning.
macro_rules! used_features {
    (
        essential { $($group:ident.$field:ident => $name:literal,)* }
        optional { $($optional_group:ident.$optional_field:ident => $feature:ident,)* }
    ) => {
        impl Features {
            /// The name of a feature that every kernel needs and the device lacks.
            pub fn missing_essential(&self) -> Option<&'static str> {
                let essential = [$((self.$group.$field, $name)),*];
                essential.into_iter().find_map(|(has, name)| (has == vk::FALSE).then_some(name))
            }

            pub fn optional(&self) -> Vec<Feature> {
                let optional = [$((self.$optional_group.$optional_field, Feature::$feature)),*];
                optional.into_iter().filter_map(|(has, it)| (has == vk::TRUE).then_some(it)).collect()
            }

            /// Drops the rest, since some of it (robust access, for one) slows kernels down.
            fn used(&self) -> Self {
                let mut used = Self::default();
                $(used.$group.$field = self.$group.$field;)*
                $(used.$optional_group.$optional_field = self.$optional_group.$optional_field;)*
                used
            }
        }
    };
}

used_features! {
    essential {
        v10.shader_int64 => "shaderInt64",
        v12.buffer_device_address => "bufferDeviceAddress",
        v12.timeline_semaphore => "timelineSemaphore",
        v12.vulkan_memory_model => "vulkanMemoryModel",
        v13.compute_full_subgroups => "computeFullSubgroups",
        v13.maintenance4 => "maintenance4",
        v13.subgroup_size_control => "subgroupSizeControl",
    }
    optional {
        v10.shader_float64 => Float64,
        v10.shader_int16 => Int16,
        v10.sparse_binding => SparseBinding,
        v11.storage_buffer16_bit_access => Buffer16,
        v12.shader_buffer_int64_atomics => BufferAtomic64,
        v12.shader_int8 => Int8,
        v12.shader_shared_int64_atomics => ScratchAtomic64,
        v12.storage_buffer8_bit_access => Buffer8,
        v12.vulkan_memory_model_availability_visibility_chains => VisibilityChains,
        float.shader_buffer_float32_atomic_add => BufferAddF32,
        float.shader_buffer_float64_atomic_add => BufferAddF64,
        float.shader_shared_float32_atomic_add => ScratchAddF32,
        float.shader_shared_float64_atomic_add => ScratchAddF64,
        layout.workgroup_memory_explicit_layout => ScratchLayout,
        layout.workgroup_memory_explicit_layout16_bit_access => Scratch16,
        layout.workgroup_memory_explicit_layout8_bit_access => Scratch8,
        maximal.shader_maximal_reconvergence => MaximalReconvergence,
        uniform.shader_subgroup_uniform_control_flow => UniformControlFlow,
    }
}

impl Features {
    /// The features that Granum uses and a Vulkan 1.3 device with these extensions has.
    pub fn of(instance: &Instance, device: vk::PhysicalDevice, extensions: &[&CStr]) -> Self {
        let mut offered = Self::default();
        let mut chain = offered.chain(extensions);
        // SAFETY: the device knows each structure in the chain.
        unsafe { instance.raw.get_physical_device_features2(device, &mut chain) };
        offered.v10 = chain.features;
        offered.used()
    }

    /// Links the structures that a device with these extensions knows. Call it once on a value.
    pub fn chain(&mut self, extensions: &[&CStr]) -> vk::PhysicalDeviceFeatures2<'_> {
        let mut chain = vk::PhysicalDeviceFeatures2::default()
            .features(self.v10)
            .push_next(&mut self.v11)
            .push_next(&mut self.v12)
            .push_next(&mut self.v13);
        let optional: [(_, &mut dyn vk::ExtendsPhysicalDeviceFeatures2); 4] = [
            (ext::shader_atomic_float::NAME, &mut self.float),
            (khr::workgroup_memory_explicit_layout::NAME, &mut self.layout),
            (khr::shader_maximal_reconvergence::NAME, &mut self.maximal),
            (khr::shader_subgroup_uniform_control_flow::NAME, &mut self.uniform),
        ];
        for (extension, structure) in optional {
            if extensions.contains(&extension) {
                chain = chain.push_next(structure);
            }
        }
        chain
    }
}
