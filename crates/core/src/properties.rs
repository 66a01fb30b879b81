//! What a space tells algorithms about its device.

/// The kind of processor behind a space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceKind {
    /// The host's cores, running native code.
    Cpu,
    /// A real GPU.
    Gpu,
    /// A GPU interface that software implements, such as lavapipe.
    Emulated,
}

/// A device's identity and limits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Properties {
    /// The backend's name, as `GRANUM_BACKEND` spells it.
    pub backend: &'static str,
    /// The device's number within its backend.
    pub ordinal: usize,
    /// The device's name.
    pub name: String,
    /// Its kind.
    pub kind: DeviceKind,
    /// Multiprocessors, compute units or CPU threads.
    pub compute_units: usize,
    /// Lanes in a hardware warp (wavefront, subgroup).
    pub warp_width: usize,
    /// The most lanes in a team.
    pub max_team_size: usize,
    /// The most scratch bytes for a team that does not opt in to large scratch.
    pub scratch_bytes: usize,
    /// The most scratch bytes for a team that does.
    pub large_scratch_bytes: usize,
    /// The device's memory, where the backend knows it.
    pub memory_bytes: Option<u64>,
    /// Whether a team that has started keeps running while another waits for it.
    pub forward_progress: bool,
}

impl Properties {
    /// The team size that every desktop GPU accepts.
    pub const PORTABLE_TEAM_SIZE: usize = 1024;
    /// The scratch bytes that every desktop GPU offers a team.
    pub const PORTABLE_SCRATCH_BYTES: usize = 32 << 10;
}
