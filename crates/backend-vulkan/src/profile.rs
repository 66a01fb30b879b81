//! What the emitter must know about a device.

use granum_core::ir::Program;

/// Something that Vulkan lets a device lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Feature {
    Int8,
    Int16,
    Float64,
    Buffer8,
    Buffer16,
    BufferAtomic64,
    BufferAddF32,
    BufferAddF64,
    ScratchLayout,
    Scratch8,
    Scratch16,
    ScratchAtomic64,
    ScratchAddF32,
    ScratchAddF64,
    Ballot,
    Shuffle,
    ShuffleRelative,
    VisibilityChains,
    MaximalReconvergence,
    UniformControlFlow,
    SparseBinding,
}

impl Feature {
    /// Its name in the Vulkan specification.
    pub fn name(self) -> &'static str {
        match self {
            Self::Int8 => "shaderInt8",
            Self::Int16 => "shaderInt16",
            Self::Float64 => "shaderFloat64",
            Self::Buffer8 => "storageBuffer8BitAccess",
            Self::Buffer16 => "storageBuffer16BitAccess",
            Self::BufferAtomic64 => "shaderBufferInt64Atomics",
            Self::BufferAddF32 => "shaderBufferFloat32AtomicAdd",
            Self::BufferAddF64 => "shaderBufferFloat64AtomicAdd",
            Self::ScratchLayout => "workgroupMemoryExplicitLayout",
            Self::Scratch8 => "workgroupMemoryExplicitLayout8BitAccess",
            Self::Scratch16 => "workgroupMemoryExplicitLayout16BitAccess",
            Self::ScratchAtomic64 => "shaderSharedInt64Atomics",
            Self::ScratchAddF32 => "shaderSharedFloat32AtomicAdd",
            Self::ScratchAddF64 => "shaderSharedFloat64AtomicAdd",
            Self::Ballot => "VK_SUBGROUP_FEATURE_BALLOT_BIT",
            Self::Shuffle => "VK_SUBGROUP_FEATURE_SHUFFLE_BIT",
            Self::ShuffleRelative => "VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT",
            Self::VisibilityChains => "vulkanMemoryModelAvailabilityVisibilityChains",
            Self::MaximalReconvergence => "shaderMaximalReconvergence",
            Self::UniformControlFlow => "shaderSubgroupUniformControlFlow",
            Self::SparseBinding => "sparseBinding",
        }
    }
}

/// A device's optional features, and the limits that shape a module.
#[derive(Clone, Debug, Default)]
pub(crate) struct Profile {
    pub features: Vec<Feature>,
    /// The float widths that can be told to keep denormals.
    pub denormals: Vec<u32>,
    /// The float widths that can be told to keep signed zeros, infinities and NaNs.
    pub special_values: Vec<u32>,
    /// The float widths that can be told to round to nearest even.
    pub nearest_even: Vec<u32>,
    /// Whether the driver's rounding to integers cannot be trusted. Lavapipe's leaves an `f64`
    /// above 2²⁴ as it is.
    pub misrounds: bool,
    /// Whether lanes run in lockstep, and the driver takes a subgroup's barrier for the team's.
    /// Lavapipe does, and then stops subgroups that pass more barriers than others.
    pub conflates_barriers: bool,
    /// Whether 64-bit subtraction cannot be trusted. NVIDIA's driver leaves garbage in the high
    /// word of a difference that is also tested for a borrow.
    pub missubtracts: bool,
    /// Whether the driver tests each atomic addition of a uniform number for lanes that all have one
    /// address. NVIDIA's does, after which a lane's additions run one by one.
    pub merges_atomics: bool,
    pub push_bytes: u32,
    pub scratch_bytes: u32,
}

impl Profile {
    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// Where a block of `argument_bytes` is cut if it overflows the push constants. What lies past
    /// the cut goes to a buffer, and that buffer's address is pushed at the cut.
    pub fn argument_cut(&self, argument_bytes: u32) -> Option<u32> {
        (argument_bytes > self.push_bytes).then_some(self.push_bytes - size_of::<u64>() as u32)
    }
}

/// Whether the pipeline can demand that no subgroup has an empty lane.
pub(crate) fn fills_subgroups(program: &Program) -> bool {
    program.threads.is_multiple_of(program.subgroup_size)
}
