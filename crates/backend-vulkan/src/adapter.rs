//! Finds the physical devices, their limits and their optional features.

use std::ffi::CStr;
use std::ops::RangeInclusive;

use ash::{amd, ext, khr, nv, vk};
use granum_core::{DeviceKind, Properties, Result};
use granum_gpu::driver::Driver;

use crate::VulkanDriver;
use crate::error::{Check, unavailable};
use crate::features::Features;
use crate::instance::{INSTALL_DRIVER, Instance};
use crate::profile::{Feature, Profile};

/// The compute units assumed of a GPU that does not tell. They only size grids.
const UNKNOWN_COMPUTE_UNITS: u32 = 32;
/// The first validation layer that accepts `VK_KHR_shader_maximal_reconvergence`.
const VALIDATES_RECONVERGENCE: u32 = vk::make_api_version(0, 1, 3, 276);

/// A scan's tree needs warps of several lanes, and a ballot has 64 bits.
const SUBGROUP_SIZES: [u32; 5] = [4, 8, 16, 32, 64];

/// A physical device that can run Granum.
pub(crate) struct Adapter {
    pub raw: vk::PhysicalDevice,
    pub properties: Properties,
    pub profile: Profile,
    /// The extensions that it has of those that Granum can use.
    pub extensions: Vec<&'static CStr>,
    pub queue_family: u32,
    pub queue: vk::QueueFamilyProperties,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    pub limits: vk::PhysicalDeviceLimits,
    pub max_allocation_bytes: u64,
    /// The largest buffer that can be pieced together from several allocations; 0 if none can.
    pub max_sparse_bytes: u64,
    /// Whether pipelines must ask for their subgroup size, because the device has several.
    pub pins_subgroups: bool,
    /// The driver's name and version, for people.
    pub driver: String,
    /// What the driver's pipeline cache data depends on.
    pub identity: String,
}

/// The usable devices, at least one: discrete GPUs, then other GPUs, then emulators.
pub(crate) fn list(instance: &Instance) -> Result<Vec<Adapter>> {
    // SAFETY: the instance is alive.
    let devices = unsafe { instance.raw.enumerate_physical_devices() };
    let mut reasons = devices.as_ref().err().map(|code| format!(" ({code:?})")).unwrap_or_default();
    let mut adapters = Vec::new();
    for device in devices.unwrap_or_default() {
        // SAFETY: the device is this instance's.
        let basics = unsafe { instance.raw.get_physical_device_properties(device) };
        match Adapter::new(instance, device, &basics)? {
            Ok(adapter) => adapters.push((basics.device_type, adapter)),
            Err(need) => {
                reasons += &format!("; {} lacks {need}", text(basics.device_name_as_c_str()))
            }
        }
    }
    if adapters.is_empty() {
        return Err(unavailable(format!("no usable Vulkan device{reasons}; {INSTALL_DRIVER}")));
    }
    adapters.sort_by_key(|&(kind, _)| {
        (kind == vk::PhysicalDeviceType::CPU, kind != vk::PhysicalDeviceType::DISCRETE_GPU)
    });
    let number = |(ordinal, (_, mut adapter)): (usize, (_, Adapter))| {
        adapter.properties.ordinal = ordinal;
        adapter
    };
    Ok(adapters.into_iter().enumerate().map(number).collect())
}

fn text<E>(name: Result<&CStr, E>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}

impl Adapter {
    /// The device's description, or what it lacks for any kernel to run.
    fn new(
        instance: &Instance,
        raw: vk::PhysicalDevice,
        basics: &vk::PhysicalDeviceProperties,
    ) -> Result<Result<Self, &'static str>> {
        if basics.api_version < vk::API_VERSION_1_3 {
            return Ok(Err("Vulkan 1.3"));
        }
        let extensions = extensions(instance, raw)?;
        let features = Features::of(instance, raw, &extensions);
        if let Some(need) = features.missing_essential() {
            return Ok(Err(need));
        }
        // SAFETY: the device is this instance's.
        let (families, memory) = unsafe {
            (
                instance.raw.get_physical_device_queue_family_properties(raw),
                instance.raw.get_physical_device_memory_properties(raw),
            )
        };
        let Some((queue_family, queue)) = compute_family(families) else {
            return Ok(Err("a compute queue"));
        };

        let Details { v11, v12, v13, compute_units } = Details::of(instance, raw, &extensions);
        let (limits, emulated) = (basics.limits, basics.device_type == vk::PhysicalDeviceType::CPU);
        let pins_subgroups = v13.min_subgroup_size != v13.max_subgroup_size
            && v13.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE);
        let offered = pins_subgroups.then_some(v13.min_subgroup_size..=v13.max_subgroup_size);
        let Some(subgroup_size) = subgroup_size(v11.subgroup_size, offered) else {
            return Ok(Err("subgroups of 4 to 64 lanes"));
        };
        let mut team = limits.max_compute_work_group_invocations;
        team = team.min(limits.max_compute_work_group_size[0]);
        if pins_subgroups {
            team = team.min(v13.max_compute_workgroup_subgroups.saturating_mul(subgroup_size));
        }
        let profile = profile(features.optional(), &limits, &v11, &v12);
        let sparse = profile.has(Feature::SparseBinding)
            && queue.queue_flags.contains(vk::QueueFlags::SPARSE_BINDING);
        let local = |heap: &&vk::MemoryHeap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL);
        let compute_units = compute_units.map(|units| units as usize).unwrap_or_else(|| {
            let cores = std::thread::available_parallelism().ok().filter(|_| emulated);
            cores.map_or(UNKNOWN_COMPUTE_UNITS as usize, usize::from)
        });
        let driver = text(v12.driver_name_as_c_str()) + " " + &text(v12.driver_info_as_c_str());
        Ok(Ok(Self {
            raw,
            properties: Properties {
                backend: VulkanDriver::NAME,
                ordinal: 0,
                name: text(basics.device_name_as_c_str()),
                kind: if emulated { DeviceKind::Emulated } else { DeviceKind::Gpu },
                compute_units,
                warp_width: subgroup_size as usize,
                max_team_size: team as usize,
                scratch_bytes: limits.max_compute_shared_memory_size as usize,
                large_scratch_bytes: limits.max_compute_shared_memory_size as usize,
                memory_bytes: memory
                    .memory_heaps_as_slice()
                    .iter()
                    .filter(local)
                    .map(|h| h.size)
                    .max(),
                forward_progress: false,
            },
            profile,
            extensions,
            queue_family,
            queue,
            memory,
            limits,
            max_allocation_bytes: v11.max_memory_allocation_size.min(v13.max_buffer_size),
            max_sparse_bytes: u64::from(sparse)
                * v13.max_buffer_size.min(limits.sparse_address_space_size),
            pins_subgroups,
            identity: format!(
                "{driver} {:x}:{:x} {:x?}",
                basics.vendor_id, basics.device_id, basics.pipeline_cache_uuid
            ),
            driver,
        }))
    }
}

/// The usable subgroup size nearest to the device's `default`. A pipeline can ask for the `offered`.
fn subgroup_size(default: u32, offered: Option<RangeInclusive<u32>>) -> Option<u32> {
    let offered = offered.unwrap_or(default..=default);
    let usable = SUBGROUP_SIZES.into_iter().filter(|size| offered.contains(size));
    usable.min_by_key(|size| size.abs_diff(default))
}

/// The queue family to run on, with its index. One that cannot draw comes first: beside graphics,
/// NVIDIA's units offer teams far less scratch memory, so that few of them run at once.
fn compute_family(
    families: Vec<vk::QueueFamilyProperties>,
) -> Option<(u32, vk::QueueFamilyProperties)> {
    use vk::QueueFlags as Flags;
    let computing = (0..).zip(families).filter(|(_, it)| it.queue_flags.contains(Flags::COMPUTE));
    computing.min_by_key(|(_, it)| {
        let has = |flag| it.queue_flags.contains(flag);
        (it.timestamp_valid_bits == 0, !has(Flags::SPARSE_BINDING), has(Flags::GRAPHICS))
    })
}

fn extensions(instance: &Instance, device: vk::PhysicalDevice) -> Result<Vec<&'static CStr>> {
    // SAFETY: the device is this instance's.
    let offered = unsafe { instance.raw.enumerate_device_extension_properties(device) };
    let offered = offered.check("vkEnumerateDeviceExtensionProperties")?;
    let mut wanted = vec![
        ext::shader_atomic_float::NAME,
        khr::workgroup_memory_explicit_layout::NAME,
        khr::shader_subgroup_uniform_control_flow::NAME,
        nv::shader_sm_builtins::NAME,
        // The second needs the first.
        amd::shader_core_properties::NAME,
        amd::shader_core_properties2::NAME,
        // A device that has it may not be opened without it.
        khr::portability_subset::NAME,
    ];
    if instance.validator.is_none_or(|version| version >= VALIDATES_RECONVERGENCE) {
        wanted.push(khr::shader_maximal_reconvergence::NAME);
    }
    wanted.retain(|&name| offered.iter().any(|it| it.extension_name_as_c_str() == Ok(name)));
    Ok(wanted)
}

/// The properties that came after Vulkan 1.0.
#[derive(Default)]
struct Details {
    v11: vk::PhysicalDeviceVulkan11Properties<'static>,
    v12: vk::PhysicalDeviceVulkan12Properties<'static>,
    v13: vk::PhysicalDeviceVulkan13Properties<'static>,
    compute_units: Option<u32>,
}

impl Details {
    fn of(instance: &Instance, device: vk::PhysicalDevice, extensions: &[&CStr]) -> Self {
        let mut details = Self::default();
        let mut nvidia = vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV::default();
        let mut radeon = vk::PhysicalDeviceShaderCoreProperties2AMD::default();
        let mut chain = vk::PhysicalDeviceProperties2::default()
            .push_next(&mut details.v11)
            .push_next(&mut details.v12)
            .push_next(&mut details.v13);
        if extensions.contains(&nv::shader_sm_builtins::NAME) {
            chain = chain.push_next(&mut nvidia);
        }
        if extensions.contains(&amd::shader_core_properties2::NAME) {
            chain = chain.push_next(&mut radeon);
        }
        // SAFETY: the device has Vulkan 1.3 and the extension of each structure in the chain.
        unsafe { instance.raw.get_physical_device_properties2(device, &mut chain) };
        let counts = [nvidia.shader_sm_count, radeon.active_compute_unit_count];
        Self { compute_units: counts.into_iter().find(|&count| count > 0), ..details }
    }
}

fn profile(
    mut features: Vec<Feature>,
    limits: &vk::PhysicalDeviceLimits,
    v11: &vk::PhysicalDeviceVulkan11Properties<'_>,
    v12: &vk::PhysicalDeviceVulkan12Properties<'_>,
) -> Profile {
    for (operation, feature) in [
        (vk::SubgroupFeatureFlags::BALLOT, Feature::Ballot),
        (vk::SubgroupFeatureFlags::SHUFFLE, Feature::Shuffle),
        (vk::SubgroupFeatureFlags::SHUFFLE_RELATIVE, Feature::ShuffleRelative),
    ] {
        features.extend(v11.subgroup_supported_operations.contains(operation).then_some(feature));
    }
    let is_lavapipe = v12.driver_id == vk::DriverId::MESA_LLVMPIPE;
    let is_nvidia = v12.driver_id == vk::DriverId::NVIDIA_PROPRIETARY;
    Profile {
        features,
        denormals: widths(
            v12.denorm_behavior_independence,
            [
                v12.shader_denorm_preserve_float16,
                v12.shader_denorm_preserve_float32,
                v12.shader_denorm_preserve_float64,
            ],
        ),
        nearest_even: widths(
            v12.rounding_mode_independence,
            [
                v12.shader_rounding_mode_rte_float16,
                v12.shader_rounding_mode_rte_float32,
                v12.shader_rounding_mode_rte_float64,
            ],
        ),
        special_values: widths(
            vk::ShaderFloatControlsIndependence::ALL,
            [
                vk::FALSE,
                v12.shader_signed_zero_inf_nan_preserve_float32,
                v12.shader_signed_zero_inf_nan_preserve_float64,
            ],
        ),
        misrounds: is_lavapipe,
        conflates_barriers: is_lavapipe,
        missubtracts: is_nvidia,
        merges_atomics: is_nvidia,
        push_bytes: limits.max_push_constants_size,
        scratch_bytes: limits.max_compute_shared_memory_size,
    }
}

/// The widths to name in a float execution mode, given which of 16, 32 and 64 bits support it.
/// Widths that the device cannot set apart are named together or not at all.
fn widths(independence: vk::ShaderFloatControlsIndependence, support: [vk::Bool32; 3]) -> Vec<u32> {
    let groups: &[&[u32]] = match independence {
        vk::ShaderFloatControlsIndependence::ALL => &[&[32], &[64]],
        vk::ShaderFloatControlsIndependence::TYPE_32_ONLY => &[&[32], &[16, 64]],
        _ => &[&[16, 32, 64]],
    };
    let supported = |width: &u32| support[(width / 16).ilog2() as usize] == vk::TRUE;
    groups.iter().filter(|group| group.iter().all(supported)).flat_map(|g| g.to_vec()).collect()
}

#[cfg(test)]
mod tests {
    use super::subgroup_size;

    #[test]
    fn the_subgroup_size_is_the_usable_one_nearest_the_default() {
        let fixed = [1, 2, 4, 32, 64, 128].map(|size| subgroup_size(size, None));
        assert_eq!(fixed, [None, None, Some(4), Some(32), Some(64), None]);
        assert_eq!(subgroup_size(16, Some(8..=32)), Some(16));
        assert_eq!(subgroup_size(128, Some(64..=128)), Some(64));
        assert_eq!(subgroup_size(1, Some(1..=32)), Some(4));
        assert_eq!(subgroup_size(1, Some(1..=2)), None);
    }
}
